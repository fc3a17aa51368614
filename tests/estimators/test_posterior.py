"""The Bayesian view of `Ridge` and `Logistic`, against numerical integration and plain algebra."""

import pickle

import numpy as np
import pytest
from scipy import integrate, sparse, stats
from scipy.special import expit, log_softmax, softmax
from sklearn.exceptions import NotFittedError

from eout import InputError, Logistic, Ridge
from eout.solvers import posterior


def grid(*axes):
    return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, len(axes))


def amounts(n, p, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(1, 1, (n, p))
    return X, X @ rng.normal(size=p) + 2 + rng.normal(size=n)


def labels(n, p, K, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(0.5, 1, (n, p))
    return X, (X @ rng.normal(size=(p, K)) / p + rng.gumbel(size=(n, K))).argmax(axis=1)


def plain_ridge(X, y, alpha, intercept):
    """The noise variance and the covariance of (coef, intercept), from dense inverses."""
    A = np.column_stack([X, np.ones(len(X))])[:, : X.shape[1] + intercept]
    inverse = np.linalg.inv(A.T @ A + alpha * np.diag(np.arange(A.shape[1]) < X.shape[1]))
    hat = A @ inverse @ A.T
    noise = np.square(y - hat @ y).sum() / (len(y) - hat.trace())
    return noise, noise * inverse


@pytest.mark.parametrize("alpha", [0, 3])
def test_ridge_equals_the_integral_of_prior_times_likelihood(alpha):
    X, y = amounts(12, 2)
    model, new = Ridge(alpha).fit(X, y), np.array([[1.0, 1.0], [6.0, -4.0]])
    noise, _ = plain_ridge(X, y, alpha, True)
    axes = (np.linspace(at - 6, at + 6, 81) for at in (*model.coef_, model.intercept_))
    points = grid(*axes)
    w, b = points[:, :2], points[:, 2:]
    squares = np.square(y - w @ X.T - b).sum(axis=1) + alpha * np.square(w).sum(axis=1)
    density, lines = softmax(-squares / 2 / noise), w @ new.T + b
    mean, deviation = model.predict_posterior(new)
    assert mean == pytest.approx(density @ lines, rel=1e-6)
    assert deviation**2 == pytest.approx(noise + density @ (lines - mean) ** 2, rel=1e-6)
    assert model.coef_covariance_ == pytest.approx(np.cov(w.T, aweights=density, ddof=0), rel=1e-6)


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("shape", ["tall", "wide", "collinear"])
def test_ridge_keeps_the_prior_in_directions_that_it_never_saw(shape, intercept):
    X, y = amounts(*((8, 15) if shape == "wide" else (30, 4)))
    if shape == "collinear":
        X[:, 3], X[:, 2] = X[:, 0] - X[:, 1], 5
    model, p = Ridge(0.5, fit_intercept=intercept).fit(X, y), X.shape[1]
    noise, covariance = plain_ridge(X, y, 0.5, intercept)
    new = amounts(5, p, seed=1)[0]
    A = np.column_stack([new, np.ones(5)])[:, : p + intercept]
    assert model.coef_covariance_ == pytest.approx(covariance[:p, :p], abs=1e-10)
    expected = np.sqrt(noise + np.diag(A @ covariance @ A.T))
    assert model.predict_posterior(sparse.csr_array(new))[1] == pytest.approx(expected)


def test_ridge_intervals_cover_new_targets_drawn_from_the_prior():
    inside = []
    for seed in range(300):
        X, y = amounts(80, 25, seed)
        mean, deviation = Ridge(1).fit(X[:60], y[:60]).predict_posterior(X[60:])
        inside.append(np.abs(y[60:] - mean) < 1.96 * deviation)
    assert np.mean(inside) == pytest.approx(0.945, abs=0.012)


def test_ridge_treats_each_of_several_targets_on_its_own():
    X, y = amounts(30, 3)
    both, second = Ridge().fit(X, np.column_stack([y, y**2])), Ridge().fit(X, y**2)
    assert both.coef_covariance_[1] == pytest.approx(second.coef_covariance_)
    assert both.predict_posterior(X)[1][:, 1] == pytest.approx(second.predict_posterior(X)[1])


@pytest.mark.parametrize(
    ("estimator", "rows"),
    [(Ridge, amounts(40, 3)), (Logistic, labels(40, 3, 2)), (Logistic, labels(40, 3, 3))],
)
def test_a_weight_counts_rows_and_units_do_not_matter(estimator, rows):
    (X, y), counts = rows, np.arange(40) % 3
    weighted = estimator().fit(X, y, sample_weight=counts)
    repeated = estimator().fit(X.repeat(counts, axis=0), y.repeat(counts))
    assert weighted.coef_covariance_ == pytest.approx(repeated.coef_covariance_, abs=1e-7)
    assert np.allclose(weighted.predict_posterior(X), repeated.predict_posterior(X), atol=1e-6)
    moved = X * [1e-8, 1, 1e8] + [0, 1e6, 0]
    found = estimator(0).fit(moved, y).predict_posterior(moved)
    assert np.allclose(found, estimator(0).fit(X, y).predict_posterior(X), atol=1e-6)


@pytest.mark.parametrize("deviation", [0.01, 0.9, 1.1, 8, 300])
@pytest.mark.parametrize("mean", [-15, 0.3, 4])
def test_the_mean_of_a_logistic_equals_adaptive_quadrature(mean, deviation):
    def integrand(z):
        return expit(mean + deviation * z) * stats.norm.pdf(z)

    steep = np.clip((np.array([-30, 0, 30]) - mean) / deviation, -10, 10)
    expected = integrate.quad(integrand, -12, 12, points=steep, epsabs=1e-14, epsrel=1e-12)[0]
    found = posterior.mean_logistic(np.array([float(mean)]), np.array([float(deviation)]))
    assert found == pytest.approx(expected, abs=1e-12)


def plain_laplace(model, X, alpha):
    """The covariance of every class's (coef, intercept), from the textbook Hessian."""
    A, C = np.column_stack([X, np.ones(len(X))]), len(model.coef_)
    chances = model.predict_proba(X)[:, -C:]
    H = sum(
        np.kron(np.diag(p) - np.outer(p, p), np.outer(a, a))
        for a, p in zip(A, chances, strict=True)
    )
    H += np.diag(np.tile([alpha] * X.shape[1] + [0.0 if model.fit_intercept else 1e12], C))
    if C == 1:
        return np.linalg.inv(H)
    centring = np.kron(np.eye(C) - 1 / C, np.eye(A.shape[1]))
    return centring @ np.linalg.inv(H + np.eye(len(H)) - centring) @ centring


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize(("n", "p", "alpha"), [(80, 3, 0), (80, 3, 2), (12, 20, 2)])
@pytest.mark.parametrize("K", [2, 3])
def test_logistic_averages_over_the_gaussian_at_the_mode(K, n, p, alpha, intercept):
    X, y = labels(n, p, K)
    model = Logistic(alpha, fit_intercept=intercept).fit(X, y)
    covariance, C = plain_laplace(model, X, alpha), len(model.coef_)
    slopes = np.arange(len(covariance)) % (p + 1) < p
    assert model.coef_covariance_ == pytest.approx(covariance[np.ix_(slopes, slopes)], abs=1e-7)
    new = 3 * labels(3, p, K, seed=1)[0]
    z = grid(*[np.linspace(-7, 7, 201)] * (K - 1))
    density = softmax(-np.square(z).sum(axis=1) / 2)
    for row, found in zip(new, model.predict_posterior(new), strict=True):
        reader = np.kron(np.eye(C), np.append(row, 1))
        values, vectors = np.linalg.eigh(reader @ covariance @ reader.T)
        root = (vectors * np.sqrt(np.abs(values)))[:, 1 - K :]
        scores = model.coef_ @ row + model.intercept_ + z @ root.T
        expected = density @ softmax(np.pad(scores, ((0, 0), (K - C, 0))), axis=1)
        assert found == pytest.approx(expected, abs=1e-7 if K == 2 else 1e-3)


@pytest.mark.parametrize("K", [2, 3])
def test_logistic_is_close_to_the_true_posterior_and_closer_than_the_mode(K):
    X, y = labels(150, 1, K, seed=3)
    model, new = Logistic(1).fit(X, y), np.array([[-6.0], [0.5], [6.0]])
    mode = np.column_stack([model.coef_, model.intercept_])
    mode = mode if K == 2 else mode[1:] - mode[0]
    points = grid(*(np.linspace(at - 1.6, at + 1.6, 13 if K == 3 else 81) for at in mode.ravel()))
    theta = np.pad(points.reshape(len(points), K - 1, 2), ((0, 0), (1, 0), (0, 0)))
    w = theta[..., 0] - (K > 2) * theta[..., 0].mean(axis=1, keepdims=True)

    def log_chances(X):
        return log_softmax(theta[..., :1] * X.T + theta[..., 1:], axis=1)

    likelihood = log_chances(X)[:, y, np.arange(len(y))].sum(axis=1)
    density = softmax(likelihood - np.square(w).sum(axis=1) / 2)
    truth = np.tensordot(density, np.exp(log_chances(new)), 1).T
    error = np.abs(model.predict_posterior(new) - truth).max()
    assert error < 0.012
    assert error < np.abs(model.predict_proba(new) - truth).max() / 2


def test_a_class_without_weight_leaves_the_others_as_they_would_be():
    X, y = labels(60, 2, 3)
    model = Logistic().fit(X, y, sample_weight=y != 1)
    without = Logistic().fit(X[y != 1], y[y != 1])
    assert model.predict_posterior(X)[:, [0, 2]] == pytest.approx(without.predict_posterior(X))
    assert model.coef_covariance_[4:, 4:] == pytest.approx(without.coef_covariance_ / 4)


def test_fitting_forms_no_hessian_and_a_pickle_holds_no_rows(monkeypatch):
    X, y = labels(5000, 4, 2)
    expected = Logistic().fit(X, y).coef_covariance_
    with monkeypatch.context() as patch:
        patch.setattr(posterior, "hessian", None)
        model = Logistic().fit(X, y)
        model.predict_proba(X)
    X[:] = 0
    stored = pickle.dumps(model)
    assert len(stored) < 3000
    assert pickle.loads(stored).coef_covariance_ == pytest.approx(expected)


@pytest.mark.parametrize("estimator", [Ridge, Logistic])
def test_an_estimator_pickled_by_release_1_predicts_and_says_why_it_has_no_posterior(estimator):
    X, y = labels(30, 2, 2)
    with pytest.raises(NotFittedError):
        estimator().predict_posterior(X)
    model = estimator().fit(X, y)
    expected = model.predict(X)
    del model._posterior
    old = pickle.loads(pickle.dumps(model))
    assert (old.predict(X) == expected).all()
    with pytest.raises(InputError, match="Fit it again"):
        old.predict_posterior(X)


@pytest.mark.parametrize(
    ("model", "columns", "weight", "cause"),
    [
        (Logistic(l1_ratio=0.5), [0, 1], 1, "l1_ratio=0"),
        (Logistic(0), [0, 0], 1, "collinear"),
        (Ridge(0), [0, 0], 1, "collinear"),
        (Ridge(0), [0, 1], 1 / 30, "weights that count rows"),
    ],
)
def test_a_fit_without_a_posterior_says_why(model, columns, weight, cause):
    X, y = labels(30, 2, 2)
    model = pickle.loads(pickle.dumps(model.fit(X[:, columns], y, sample_weight=weight)))
    assert not hasattr(model, "coef_covariance_")
    with pytest.raises(InputError, match=cause):
        model.predict_posterior(X)
