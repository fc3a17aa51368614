import numpy as np
import pytest
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold

from eout.solvers.sparse_logistic import sparse_logistic_fold_paths, sparse_logistic_path

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

COLUMNS = {
    "plain": lambda X: X,
    "offset": lambda X: X + 100,
    "units": lambda X: X * np.geomspace(1e-3, 1e3, X.shape[1]),
    "repeated": lambda X: np.hstack([X, X[:, :2], np.ones((len(X), 1))]),
    "flags": lambda X: np.hstack([X > 0, X <= 0]) * 1.0,
    "heavy tails": lambda X: X**5,
}


def problem(seed, shape, classes, noise=1.0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=shape)
    scores = X[:, :classes] * 1.5 + noise * rng.gumbel(size=(len(X), classes))
    return X, scores.argmax(axis=1), rng.integers(4, size=len(X)) / 2


def probabilities(X, coef, intercept):
    scores = X @ coef.T + intercept
    return softmax(np.hstack([0 * scores, scores]) if len(coef) == 1 else scores, axis=1)


@pytest.mark.parametrize("kind", COLUMNS)
@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize(("shape", "noise"), [((120, 6), 1), ((60, 6), 0), ((40, 150), 1)])
def test_the_optimality_conditions_hold_at_every_alpha(kind, classes, shape, noise):
    alphas = np.array([1, 100, 1e-3, 0.1])
    for seed, (ratio, fit_intercept) in enumerate([(1, True), (0.5, True), (1, False)]):
        X, codes, weights = problem(seed, shape, classes, noise)
        X = COLUMNS[kind](X)
        path = sparse_logistic_path(
            X, codes, classes, alphas, ratio, weights=weights, fit_intercept=fit_intercept
        )
        for alpha, coef, intercept in zip(alphas, *path, strict=True):
            residuals = (probabilities(X, coef, intercept) - np.eye(classes)[codes]).T * weights
            slopes = residuals[-len(coef) :] @ X + alpha * (1 - ratio) * coef
            pull = alpha * ratio * np.sign(coef)
            gaps = np.where(coef == 0, abs(slopes) - alpha * ratio, abs(slopes + pull))
            assert (gaps <= 1e-6 * np.sqrt(np.mean(X**2, axis=0)) + 1e-9).all()
            assert abs(residuals.sum(axis=1) if fit_intercept else intercept).max() < 1e-6


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("ratio", [1, 0.3])
def test_the_objective_is_scikit_learns(classes, ratio):
    X, codes, weights = problem(0, (80, 5), classes)
    peer = LogisticRegression(C=1 / 3, l1_ratio=ratio, solver="saga", tol=1e-11, max_iter=10**5)
    peer.set_params(random_state=0).fit(X, codes, sample_weight=weights)
    coef, intercept = sparse_logistic_path(X, codes, classes, np.array([3]), ratio, weights=weights)
    np.testing.assert_allclose(coef[0], peer.coef_, atol=1e-6)
    np.testing.assert_allclose(intercept[0], peer.intercept_, atol=1e-6)


@pytest.mark.parametrize("kind", ["plain", "units", "flags"])
@pytest.mark.parametrize(
    ("shape", "classes", "folds"), [((1200, 20), 2, 18), ((150, 5), 3, 3), ((40, 150), 2, 3)]
)
def test_folds_solved_together_match_folds_solved_alone(kind, shape, classes, folds):
    X, codes, weights = problem(1, shape, classes)
    X, alphas = COLUMNS[kind](X), np.geomspace(30, 0.1, 4)
    splits = list(StratifiedKFold(folds).split(X, codes))
    together = sparse_logistic_fold_paths(X, codes, classes, alphas, 1, splits, weights=weights)
    for (train, _), *ours in zip(splits, *together, strict=True):
        alone = sparse_logistic_path(
            X[train], codes[train], classes, alphas, 1, weights=weights[train]
        )
        for a in range(len(alphas)):
            seen = X[train][weights[train] > 0]
            expected = probabilities(seen, alone[0][a], alone[1][a])
            np.testing.assert_allclose(
                probabilities(seen, ours[0][a], ours[1][a]), expected, atol=1e-4
            )


def test_no_columns_give_the_log_odds():
    _, intercept = sparse_logistic_path(np.empty((4, 0)), np.array([0, 1, 1, 1]), 2, np.ones(1), 1)
    assert intercept[0, 0] == pytest.approx(np.log(3))


@pytest.mark.parametrize(("codes", "classes"), [([0, 0, 2, 2], 3), ([1, 1, 1, 1], 2)])
def test_a_class_without_rows_gets_no_probability(codes, classes):
    X = np.arange(4.0)[:, None]
    coef, intercept = sparse_logistic_path(X, np.array(codes), classes, np.array([1.0, 0.1]), 1)
    assert probabilities(X, coef[1], intercept[1])[:, classes - 2].max() < 1e-6
