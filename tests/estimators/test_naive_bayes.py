import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.utils.estimator_checks import check_estimator

from benchmarks.workloads import correlated
from eout import InputError, NaiveBayes

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

COLUMNS = {
    "age": [20, 25, None, 40, 50, 61, 33, 47],
    "town": ["a", "a", "b", None, "c", "c", "b", "a"],
    "owner": [True, False, False, None, True, True, False, True],
}
LABELS = list("nnnnyyyy")


def test_passes_the_estimator_checks():
    results = check_estimator(NaiveBayes(), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


@pytest.mark.parametrize("classes", [2, 4])
def test_equals_gaussian_and_categorical_scikit_learn_multiplied(classes):
    X, y = correlated(300, 5, classes)
    X[:, 3:] = np.digitize(X[:, 3:], [-1, 0, 1])
    weights = np.random.default_rng(0).integers(1, 4, 300)
    gaussian = GaussianNB(var_smoothing=0).fit(X[:, :3], y, weights)
    levels = CategoricalNB(alpha=0.5, fit_prior=False).fit(X[:, 3:], y, weights)
    expected = gaussian.predict_log_proba(X[:, :3]) + levels.predict_log_proba(X[:, 3:])
    for categorical in ([3, -1], np.arange(5) >= 3):
        model = NaiveBayes(categorical, smoothing=0.5).fit(X, y, weights)
        assert_allclose(model.predict_proba(X), softmax(expected, axis=1), atol=1e-7)


def test_a_constant_column_gives_the_priors():
    model = NaiveBayes().fit(np.full((4, 1), 2.0), [0, 1, 1, 1])
    assert_allclose(model.predict_proba([[2.0], [9.0]]), [[0.25, 0.75]] * 2)


def test_units_and_offsets_change_no_prediction():
    X, y = correlated(100, 3, 3)
    odd = X * [1e12, 1e-12, 1] + [0, 0, 1e8]
    plain, changed = (NaiveBayes().fit(table, y).predict_proba(table) for table in (X, odd))
    assert_allclose(changed, plain, atol=1e-7)


@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame(COLUMNS),
        pd.DataFrame(COLUMNS).convert_dtypes(),
        pd.DataFrame(COLUMNS).convert_dtypes().to_numpy(),
        pd.DataFrame(COLUMNS).astype({"town": "category"}),
        pl.DataFrame(COLUMNS),
        pl.DataFrame(COLUMNS).cast({"town": pl.Categorical, "age": pl.Decimal(5, 1)}),
        [list(row) for row in zip(*COLUMNS.values(), strict=True)],
    ],
)
def test_text_category_and_boolean_columns_hold_levels_by_themselves(table):
    coded = np.array([COLUMNS["age"], [0, 0, 1, None, 2, 2, 1, 0], COLUMNS["owner"]], float).T
    expected = NaiveBayes([1, 2]).fit(coded, LABELS).predict_proba(coded)
    model = NaiveBayes().fit(table, LABELS)
    assert model.is_categorical_.tolist() == [False, True, True]
    assert model.levels_ == [["a", "b", "c"], [True, False]]
    assert_allclose(model.predict_proba(table), expected)


def test_missing_cells_and_new_levels_are_no_evidence():
    table = pl.DataFrame(COLUMNS)
    rows = pl.DataFrame({"age": [None, None], "town": ["zed", None], "owner": [True, True]})
    with pytest.warns(UserWarning, match='column "town" has "zed"') as notices:
        found = NaiveBayes().fit(table, LABELS).predict_proba(rows)
    expected = NaiveBayes().fit(table[["owner"]], LABELS).predict_proba(rows[["owner"]])
    assert_allclose(found, expected)
    assert len(notices) == 1


def test_a_class_that_never_shows_a_column_takes_the_gaussian_of_all():
    model = NaiveBayes().fit([[1.0, np.nan], [3.0, np.nan], [np.nan, np.nan]], [0, 0, 1])
    assert_allclose(model.predict_proba([[2.5, 7.0]]), [[2 / 3, 1 / 3]])


def test_a_class_without_weight_is_never_predicted():
    model = NaiveBayes().fit([[0.0], [1], [5], [6]], [0, 0, 1, 1], [1, 1, 0, 0])
    assert model.predict_proba([[1e9]]).tolist() == [[1, 0]]


@pytest.mark.parametrize(
    ("model", "columns", "words"),
    [
        (NaiveBayes(["twon"]), {}, 'Did you mean "town"'),
        (NaiveBayes([True]), {}, "mask of length 1"),
        (NaiveBayes(smoothing=0), {}, "above 0"),
        (NaiveBayes(), {"size": [np.inf] * 8}, '"size" holds infinity'),
        (NaiveBayes(), {"day": [datetime.date(2020, 1, 1)] * 8}, '"day" holds datetime'),
    ],
)
def test_bad_input_is_explained(model, columns, words):
    with pytest.raises(InputError, match=words):
        model.fit(pl.DataFrame(COLUMNS | columns), LABELS)


def test_text_in_a_column_that_held_numbers_is_explained():
    model = NaiveBayes().fit(pl.DataFrame(COLUMNS), LABELS)
    with pytest.raises(InputError, match='"age" should hold numbers'):
        model.predict(pl.DataFrame(COLUMNS).with_columns(age=pl.lit("old")))
