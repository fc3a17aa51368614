import numpy as np
import pandas as pd
import pytest

import eout

QUICK = {"models": "lda", "select": "none", "cv": 2}


def table(index):
    """Sorted by class, so that the index would give the class away in part."""
    x = np.random.default_rng(0).normal(size=len(index))
    return pd.DataFrame({"x": x, "y": np.arange(len(index)) % 100 < 50}, index=index)


@pytest.mark.parametrize("label", [None, "Unnamed: 0", "__null_dask_index__"])
@pytest.mark.parametrize(
    "index", [np.arange(300) % 100, np.arange(300) ** 2], ids=["restarts", "filtered"]
)
def test_a_stored_index_in_a_csv_file_is_left_out(index, label):
    table(index).to_csv("t.csv", index_label=label)
    result, name = eout.fit("t.csv", "y", **QUICK), label or "x1"
    assert list(result.model.features) == ["x"]
    assert [f.column for f in result.findings if f.code == "id_column"] == [name]
    assert name in eout.fit("t.csv", "y", keep=name, **QUICK).model.features


@pytest.mark.parametrize(
    ("index", "label"), [(np.arange(300) % 100, "x1"), (np.arange(300) / 7, None)]
)
def test_a_named_or_measured_first_column_is_no_index(index, label):
    table(index).to_csv("t.csv", index_label=label)
    assert "x1" in eout.fit("t.csv", "y", **QUICK).model.features
