import json

import numpy as np
import polars as pl
import pytest

import eout
from eout import InputError
from eout.cli.app import main
from eout.table.options import ReadOptions
from eout.table.reading import read_cells
from eout.table.schema import Schema, read_with_schema
from eout.table.typed.types import ColumnType, infer_types


def one_column(cells):
    return "a,n\n" + "".join(f'"{cell}",{i % 7}\n' for i, cell in enumerate(cells))


def test_among_codes_numbers_that_look_equal_differ(read):
    codes = ["250.1", "250.10", "038.0", "38.0", "38", "V10"]
    assert read(one_column(codes * 5))["a"] == codes * 5


def test_a_categorical_column_keeps_zeros_and_still_joins_1_and_1_point_0(read):
    cells = ["7", "1", "1"] * 60 + ["007", "1.0"]
    assert read(one_column(cells), categorical="a")["a"] == [*cells[:-1], "1"]


def test_a_categorical_column_keeps_trailing_zeros_that_come_late(read):
    cells = ["250.1", "401.9"] * 100 + ["250.10"]
    assert read(one_column(cells), categorical="a")["a"] == cells


@pytest.mark.parametrize(
    "cells",
    [
        ["02134", "10001", "94110"] * 9,
        [str(90_000 + i) for i in range(300)] + ["02134"],
        ["01", "02", "11", "12"] * 9,
        ["250.1", "250.10", "401.9"] * 50 + ["V10"],
        ["00000"] * 9 + [f"{code:05d}" for code in range(2134, 99_000, 3001)],
        [f"{i}.{i % 90 + 1}" for i in range(100, 200)] + ["V10", "V57", "E849"],
        ["12345678901234567890", "12345678901234567891"] * 9,
        ["4000000000000001", "4000000000000002"] * 9,
    ],
)
def test_codes_keep_every_digit_and_the_way_back_is_named(read, cells):
    table = read(one_column(cells))
    assert table["a"] == cells
    assert "--numeric" in table.notes


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["0012.50", "0130.00"] * 9, [12.5, 130] * 9),
        ([*map(str, range(10, 90)), "07"], [*range(10, 90), 7]),
        (["-05", "-04", "-03", "02"] * 9, [-5, -4, -3, 2] * 9),
        ([f"{n:05d}" for n in (0,) * 9 + (*range(5, 200, 9),)], [0] * 9 + [*range(5, 200, 9)]),
        (["12.5", "12.50", "3"] * 9, [12.5, 12.5, 3] * 9),
        (["0", "0.5", "10"] * 9, [0, 0.5, 10] * 9),
    ],
)
def test_padded_amounts_and_one_slip_stay_numbers(read, cells, values):
    table = read(one_column(cells))
    assert (table["a"], table.notes) == (values, "")


def test_numeric_overrules_codes_and_boxes(read):
    table = read(one_column(["0530", "1215"]), numeric="A")
    assert (table["a"], table.notes) == ([530, 1215], "")
    assert read('a,b\n"2,5",0.25\n1,0.5\n', numeric="a")["a"] == [2.5, 1]
    with pytest.raises(InputError, match="both --categorical and --numeric"):
        read("a\n1\n", numeric="a", categorical="a")
    with pytest.raises(InputError, match='no column "b"'):
        read("a\n1\n", numeric="b")


def test_long_whole_numbers_are_codes_in_a_frame_too():
    cells = read_cells(pl.DataFrame({"a": [2**60, 2**60 + 1] * 9, "b": [1, 2**60] * 9}))
    assert [type_.kind for type_ in infer_types(cells).values()] == ["category", "number"]


@pytest.mark.parametrize(
    "content",
    [
        'a,b\n1,0.25\n"2,5",1.5\n3,2\n',
        "a;b\n1;0.25\n2,5;1.5\n3;2\n",
        'a,b\n1,1.234\n"2,5",5.678\n"1,2,10",2\n',
        'a,b\n1,1.234\n"2, 5",5.678\n3,2\n',
    ],
)
def test_ticked_boxes_are_no_decimals_and_do_not_recast_other_columns(read, content):
    table = read(content)
    assert table["a"][1].replace(" ", "") == "2,5"
    assert max(table["b"]) < 6
    assert "ticked boxes" in table.notes


def test_boxes_that_may_be_decimals_are_named_unless_the_file_has_decimal_commas(read):
    table = read(one_column(["1", "2,5", "3"]))
    assert table["a"] == [1, 2.5, 3]
    assert "--categorical" in table.notes
    assert read(one_column(["1", "2", "1,10", "1,1"]), categorical="a")["a"][0] == "1"
    for content in ("a;b\n1;4\n2,5;5\n3;6\n", 'a,b\n1,"0,75"\n"2,5",5\n3,6\n'):
        table = read(content)
        assert (table["a"], table.notes) == ([1, 2.5, 3], "")


@pytest.mark.parametrize(
    ("truth", "predicted", "error"),
    [
        (["250.1", "250.10", "038.0", "V10"], ["250.10", "250.1", "38.0", "V10"], 0.75),
        (["7", "A12", "8", "9"], ["007", "a12", "8", "9"], 0.25),
        (["007", "7", "1", "2"], ["7", "7", "1.0", "2"], 0.25),
        (["1", "0", "2", "1"], ["1.0", "0.0", "2.0", "1e0"], 0),
        (["1", "0", "2", "1"], ["1.0", "0.0", "2.0", "e404"], 0.25),
        (["0.5", "1.5", "0.5", "1"], ["0.50", "1.50", "0.50", "1.00"], 0),
        (["00110", "00120", "00130", "00110"], [110, 120, 130, 120], 0.25),
    ],
)
@pytest.mark.filterwarnings("ignore")
def test_certify_compares_codes_by_spelling_and_numbers_by_value(truth, predicted, error):
    assert eout.certify(truth * 25, predicted * 25, task="classification").observed == error


def test_predictions_without_a_letter_code_are_still_read_as_written(save):
    rows = ["250.1,250.1", "401.9,401.9", "V10,250.1"] * 50 + ["250.1,250.10"]
    assert read_cells(save("t,p\n" + "\n".join(rows))).frame["p"][-1] == "250.10"


def coded_table(codes, n=300):
    rng = np.random.default_rng(0)
    which = rng.integers(len(codes), size=n)
    return pl.DataFrame({"a": np.array(codes)[which], "y": which + rng.normal(0, 0.05, n)})


def test_a_model_tells_codes_apart_in_a_file_that_looks_like_numbers(save):
    table = coded_table(["250.1", "250.10", "V10"])
    model = eout.fit(table, "y", models="ridge").model
    rows = "a,n\n" + "250.1,1\n" * 150 + "250.10,1\n"
    assert model.predict(save(rows))[-2:] == pytest.approx([0, 1], abs=0.1)


def test_codes_that_lost_their_zeros_get_them_back_with_a_word():
    model = eout.fit(coded_table(["02134", "00501", "94110"]), "y", models="ridge").model
    with pytest.warns(UserWarning, match="leading zeros"):
        predicted = model.predict(pl.DataFrame({"a": [2134.0, 501.0, 94110.0]}))
    assert predicted == pytest.approx([0, 1, 2], abs=0.1)


def test_padded_classes_are_predicted_with_their_zeros(save):
    codes = [f"{code:04d}" for code in range(10, 130, 10)]
    table = coded_table(codes, 600)
    result = eout.fit(save(table.write_csv()), "a", models="lda", keep="y")
    assert result.model.predict(pl.DataFrame({"y": [0.0, 11.0]})).tolist() == ["0010", "0120"]
    assert "--task regression" in " ".join(finding.message for finding in result.findings)


@pytest.mark.filterwarnings("ignore")
def test_an_option_of_regression_or_fractional_predictions_make_padded_numbers_amounts():
    table = coded_table([f"{amount:04d}" for amount in range(10, 130, 10)])
    assert eout.fit(table, "a", models="ridge", keep="y", tolerance=5).task == "regression"
    assert eout.certify(table["a"], 10 + 10 * table["y"]).loss == "absolute_error_quantile"


@pytest.mark.filterwarnings("ignore")
def test_a_saved_model_is_certified_on_labels_as_they_are_written(save, tmp_path, capsys):
    table = coded_table(["250.1", "250.10", "V10"], 600)
    eout.fit(table, "a", models="lda", keep="y").save(tmp_path / "out")
    fresh = save("y,a\n" + "".join(f"{i / 1e4},250.1\n" for i in range(150)) + "0,250.10\n" * 50)
    assert main(["certify", str(fresh), "--model", str(tmp_path / "out"), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["certificates"]["model"]["observed"] == 0.25


def test_a_type_of_format_1_compares_numbers_by_value():
    stored = json.loads('{"name": "a", "kind": "category"}')
    schema = Schema((ColumnType(**stored),), ColumnType("y", "number"))
    typed = read_with_schema(pl.DataFrame({"a": ["007", "250.10", "V10"]}), schema)
    assert typed.frame["a"].to_list() == ["7", "250.1", "v10"]


def test_long_timestamps_still_serve_as_the_time():
    table = coded_table(["x", "y"]).with_columns(t=pl.int_range(300) * 10**9 + 17 * 10**17)
    assert min(eout.fit(table, "y", models="ridge", time="t").holdout_rows) == 180


@pytest.mark.parametrize(("declared", "level"), [((), "007"), ("a", "7")])
def test_a_declared_column_never_gets_zeros_back(save, declared, level):
    cells = read_cells(
        save(one_column(["007", "120", "033"] * 20)), ReadOptions(categorical=declared)
    )
    assert infer_types(cells)["a"].keys(pl.Series(["7"])).to_list() == [level]
