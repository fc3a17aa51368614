"""Labels that look like equal numbers are told apart on a sheet, as `certify` tells them apart."""

import numpy as np
import polars as pl
import pytest

import eout


def observed(predicted, truth, **options):
    pool = pl.DataFrame({"n": range(30 * len(predicted)), "pred": predicted * 30})
    sheet = pl.read_csv(eout.label(pool, len(pool), "out", pred="pred", **options).path)
    labels = pl.Series(truth * 30).gather(sheet["row"])
    sheet.with_columns(label=labels).write_csv("out/to_label.csv")
    return eout.certify_table("out").certificates["pred"].observed


@pytest.mark.parametrize(
    ("predicted", "truth", "error"),
    [
        (["250.1", "250.10", "038.0", "38.0"], ["250.10", "250.1", "038.0", "38.0"], 0.5),
        (["007", "7"], ["007", "007"], 0.5),
        (["1", "2"], ["1.0", "2.00"], 0),
        (["007", "012"], ["7", "12"], 0),  # A spreadsheet has dropped the zeros.
    ],
)
def test_codes_are_wrong_unless_written_alike(predicted, truth, error):
    assert observed(predicted, truth) == pytest.approx(error)


@pytest.mark.parametrize(
    ("predicted", "truth", "options"),
    [
        (["250.1", "V10"], ["250.10", "V10"], {}),
        (["250.1", "250.1"], ["250.10", "250.1"], {}),
        (["7", "12"], ["007", "12"], {"categorical": "pred"}),
    ],
)
def test_a_code_that_the_model_never_gives_is_named(predicted, truth, options):
    with pytest.raises(eout.InputError, match=f'has the label "{truth[0]}"'):
        observed(predicted, truth, **options)


def test_amounts_are_no_predicted_classes():
    with pytest.raises(eout.InputError, match="holds amounts"):
        eout.label(pl.DataFrame({"price": np.arange(50) + 0.25}), 10, "out", pred="price")
