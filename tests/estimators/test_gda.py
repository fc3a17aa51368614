import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.utils.estimator_checks import check_estimator

from benchmarks.workloads import correlated
from eout import GDA, InputError
from eout.estimators.recognise import SAME_LDA

both = pytest.mark.parametrize("covariance", ["shared", "per_class"])


@both
def test_passes_the_estimator_checks(covariance):
    results = check_estimator(GDA(covariance), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


@pytest.mark.skipif(not SAME_LDA, reason="older versions use the unbiased covariance")
@pytest.mark.parametrize("classes", [2, 4])
def test_equals_scikit_learn_where_covariances_are_regular(classes):
    X, y = correlated(300, 5, classes)
    ours, theirs = GDA().fit(X, y), LinearDiscriminantAnalysis().fit(X, y)
    assert_allclose(ours.coef_, theirs.coef_, atol=1e-11)
    assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=1e-11)
    expected = QuadraticDiscriminantAnalysis().fit(X, y).predict_proba(X)
    assert_allclose(GDA("per_class").fit(X, y).predict_proba(X), expected, atol=1e-11)


@both
def test_a_copied_column_changes_no_prediction(covariance):
    X = np.random.default_rng(0).normal(size=(30, 3))
    c = X[:, 2] > 0
    plain, copied = (
        GDA(covariance).fit(T, c).predict_proba(T) for T in (X[:, [0, 2]], X[:, [0, 2, 2]])
    )
    assert_allclose(copied, plain, atol=1e-10)


@both
@pytest.mark.parametrize("rows", [100, 14, 7])
@pytest.mark.parametrize("shrinkage", [None, 0.2])
def test_units_and_constant_columns_change_no_prediction(covariance, rows, shrinkage):
    X, y = correlated(rows + 20, 9, 3)
    model = GDA(covariance, shrinkage=shrinkage)
    expected = model.fit(X[:rows], y[:rows]).predict_proba(X)
    odd = np.column_stack([(X + 100) * np.logspace(-12, 12, 9), np.full(len(X), 0.1)])
    odd[rows:, -1] = 55
    assert_allclose(model.fit(odd[:rows], y[:rows]).predict_proba(odd), expected, atol=1e-8)


@both
def test_a_wide_table_gives_the_model_of_its_full_moments(covariance):
    X, y = correlated(40, 30, 3)
    # With each row twice the table is tall, and goes the plain way.
    tall = GDA(covariance).fit(np.vstack([X[:20]] * 2), np.tile(y[:20], 2))
    wide = GDA(covariance).fit(X[:20], y[:20], np.full(20, 2))
    assert_allclose(wide.predict_proba(X), tall.predict_proba(X), atol=1e-9)
    assert_allclose(wide.means_, tall.means_, atol=1e-10)


@both
def test_a_column_that_is_constant_within_classes_decides(covariance):
    X, _ = correlated(60, 2)
    y = np.arange(60) % 2
    X = np.column_stack([X, y])
    assert GDA(covariance).fit(X, y).score(X, y) == 1


@both
def test_a_class_of_one_row_fits(covariance):
    X, _ = correlated(30, 3)
    X[-1] = 9
    model = GDA(covariance).fit(X, np.repeat(["a", "b", "c"], [15, 14, 1]))
    assert_allclose(model.predict_proba(X).sum(axis=1), 1)
    assert model.predict(X[-1:]).tolist() == ["c"]


@pytest.mark.parametrize(
    ("model", "words"),
    [(GDA("perclass"), 'Did you mean "per_class"'), (GDA(shrinkage=2), "not a share")],
)
def test_bad_settings_are_explained(model, words):
    with pytest.raises(InputError, match=words):
        model.fit(*correlated(20, 2, 2))
