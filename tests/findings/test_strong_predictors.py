import numpy as np
import polars as pl
import pytest
from sklearn.datasets import load_breast_cancer, load_iris, load_wine

from eout.findings.inspection import inspect_cells
from eout.table.reading import read_cells

N = 1000
X, NOISE = np.random.default_rng(0).normal(size=(2, N))
COIN = np.random.default_rng(1).random(N)


def near(source, target="y"):
    seen = inspect_cells(read_cells(source), target)[0]
    names = [f.column for f in seen.findings if f.code == "strong_predictor"]
    assert set(names) <= {column.name for column in seen.columns if column.usable}
    return names


@pytest.mark.parametrize("y", [X > 0, X > 1.5], ids=["balanced", "rare"])
def test_near_copies_of_a_class_are_named_and_merely_good_predictors_are_not(y):
    called = y | (COIN < 0.06)
    table = {
        "ever": called,
        "status": np.where(called, "closed", np.where(NOISE > 0, "open", "new")),
        "refund": np.where(y & (np.arange(N) % 15 > 0), np.exp(NOISE), 0),
        "closed_at": np.where(y | (COIN < 0.03), NOISE, np.nan),
        "test": y ^ (COIN < 0.1),
        "score": X + 0.4 * NOISE,
    }
    assert near(pl.DataFrame(table | {"y": y})) == ["ever", "status", "refund", "closed_at"]


def test_near_copies_of_a_number_are_named_and_merely_good_predictors_are_not():
    y = np.exp(X)
    table = {
        "billed": y * (1 + 0.05 * NOISE),
        "paid": np.where(COIN < 0.9, y, 100 * NOISE),
        "band": [f"b{band}" for band in np.round(8 * (X + 0.03 * NOISE)).astype(int)],
        "quote": y * np.exp(0.2 * NOISE),
    }
    assert near(pl.DataFrame(table | {"y": y})) == ["billed", "paid", "band"]


def test_shared_zeros_and_chance_among_many_columns_are_no_leaks():
    claims = {name: np.exp(x) * (x > 1.4) for name, x in [("before", NOISE), ("y", X)]}
    assert near(pl.DataFrame(claims)) == []
    wide = pl.DataFrame(np.random.default_rng(0).integers(0, 3, (40, 3000)))
    assert near(wide.with_columns(y=np.arange(40) % 2)) == []


@pytest.mark.parametrize("load", [load_iris, load_wine, load_breast_cancer])
def test_well_known_good_predictors_are_not_named(load):
    X, y = load(return_X_y=True)
    assert near(pl.DataFrame(X).with_columns(y=y)) == []


def test_the_finding_does_not_claim_a_leak():
    table = pl.DataFrame({"odour": (X > 0) ^ (COIN < 0.03), "y": X > 0})
    (finding,) = (f for f in inspect_cells(read_cells(table), "y")[0].findings if f.column)
    assert "balanced accuracy is 9" in finding.message
    assert "That may be real" in finding.message
