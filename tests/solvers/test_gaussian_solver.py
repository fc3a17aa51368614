import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax

from benchmarks.workloads import correlated
from eout.solvers.gaussian import class_discriminants, class_moments, shared_discriminant

pytestmark = pytest.mark.filterwarnings("error")


def shared_chances(X, moments, shrinkage=None):
    coef, intercept = shared_discriminant(moments, shrinkage)
    scores = X @ coef.T + intercept
    return softmax(scores if len(coef) > 1 else np.hstack([0 * scores, scores]), axis=1)


def class_chances(X, moments, shrinkage=None):
    means, whiteners, offsets = class_discriminants(moments, shrinkage)
    white = (X - means[:, None]) @ whiteners
    return softmax(offsets - (white**2).sum(axis=2).T / 2, axis=1)


def by_the_book(X, codes, shrinkage, shared):
    groups = [X[codes == k] for k in range(codes.max() + 1)]
    own = [np.cov(rows.T, ddof=0) for rows in groups]
    pooled = np.average(own, axis=0, weights=np.bincount(codes))
    scores = []
    for rows, covariance in zip(groups, own, strict=True):
        covariance = (1 - shrinkage) * (pooled if shared else covariance)
        covariance += shrinkage * np.diag(X.var(axis=0))
        gaps = X - rows.mean(axis=0)
        distances = (gaps @ np.linalg.inv(covariance) * gaps).sum(axis=1)
        scores.append(np.log(len(rows)) - (np.linalg.slogdet(covariance)[1] + distances) / 2)
    return softmax(scores, axis=0).T


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("shrinkage", [None, 0.3, 1])
@pytest.mark.parametrize("chances", [shared_chances, class_chances])
def test_probabilities_follow_bayes_rule(classes, shrinkage, chances):
    X, codes = correlated(300, 4, classes)
    expected = by_the_book(X, codes, shrinkage or 0, chances is shared_chances)
    assert_allclose(chances(X, class_moments(X, codes, classes), shrinkage), expected, atol=1e-11)


def test_a_singular_covariance_is_shrunk_by_one_row_for_each_direction():
    X, codes = correlated(12, 11, 2)
    expected = by_the_book(X, codes, 11 / (11 + 12), shared=True)
    assert_allclose(shared_chances(X, class_moments(X, codes, 2)), expected, atol=1e-9)


@pytest.mark.parametrize("chances", [shared_chances, class_chances])
@pytest.mark.parametrize(("present", "classes"), [([0, 2], 3), ([0, 1, 3], 4), ([1], 2)])
def test_a_class_without_rows_leaves_the_model_of_the_others(chances, present, classes):
    X, ranks = correlated(100, 3, max(len(present), 2))
    ranks %= len(present)
    expected = np.zeros((len(X), classes))
    expected[:, present] = by_the_book(X, ranks, 0, chances is shared_chances)
    moments = class_moments(X, np.array(present)[ranks], classes)
    assert_allclose(chances(X, moments), expected, atol=1e-11)


@pytest.mark.parametrize("chances", [shared_chances, class_chances])
def test_no_columns_give_the_priors(chances):
    X = np.empty((4, 0))
    assert_allclose(chances(X, class_moments(X, np.array([0, 1, 1, 1]), 2))[0], [0.25, 0.75])


def test_an_outlier_in_one_class_does_not_make_the_other_singular():
    X, codes = correlated(100, 3, 2)
    X[np.argmax(codes), 0] = 1e10
    _, whiteners, _ = class_discriminants(class_moments(X, codes, 2))
    covariance = np.cov(X[codes == 0].T, ddof=0)
    assert_allclose(whiteners[0] @ whiteners[0].T @ covariance, np.eye(3), atol=1e-10)


@pytest.mark.parametrize("seed", range(6))
def test_rounding_never_passes_a_singular_covariance_as_regular(seed):
    X, codes = correlated(6, 7, seed=seed)[0], np.arange(6) % 2
    X[0] *= 1e4
    expected = by_the_book(X, codes, 5 / (5 + 6), shared=True)
    assert_allclose(shared_chances(X, class_moments(X, codes, 2)), expected, atol=1e-8)
