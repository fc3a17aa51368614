import numpy as np
import pytest
from scipy import sparse

from eout.solvers import pocket
from eout.solvers.perceptron import ORDERS, fit_perceptron, weight_path
from eout.solvers.pocket import fit_pocket


def whole_path(X, codes, run):
    return next(weight_path(X, codes, run, run.n_updates + 1))


def table(seed, classes, rows=60, columns=4, flipped=0.1, whole=False):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns)) * (rng.random((rows, columns)) < 0.7)
    X = X.round() if whole else X  # Whole numbers make scores of exactly 0, and ties.
    codes = (X @ rng.normal(size=(columns, classes))).argmax(axis=1)
    return X, np.where(rng.random(rows) < flipped, rng.integers(classes, size=rows), codes)


def plain_cycle(X, codes, classes, epochs, steps):
    """Every weight matrix on the way, the intercept in the last column."""
    rows = np.column_stack([X, np.ones(len(X))])
    path = [np.zeros((1 if classes == 2 else classes, rows.shape[1]))]
    for x, own, step in list(zip(rows, codes, steps, strict=True)) * epochs:
        W = path[-1].copy()
        scores = np.cumsum(W * x, axis=1)[:, -1]
        if classes == 2:
            mistake = (2 * own - 1) * scores[0] <= 0
            W[0] += (2 * own - 1) * step * x
        else:
            rival = np.where(np.arange(classes) == own, -np.inf, scores).argmax()
            mistake = scores[own] <= scores[rival]
            W[own] += step * x
            W[rival] -= step * x
        if mistake and step:
            path.append(W)
    return np.array(path)


def predict(X, coef, intercept):
    scores = X @ coef.T + intercept
    return scores[:, 0] > 0 if len(coef) == 1 else scores.argmax(axis=1)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("whole", [False, True])
@pytest.mark.parametrize("layout", [np.asarray, np.asfortranarray, sparse.csr_array])
def test_a_cycle_takes_the_path_of_the_plain_loop(classes, whole, layout):
    for seed in range(4):
        X, codes = table(seed, classes, columns=(4, 40)[seed // 2], whole=whole)
        weights = np.random.default_rng(seed).integers(4, size=60) / 3 if seed % 2 else None
        expected = plain_cycle(X, codes, classes, 5, np.ones(60) if weights is None else weights)
        run = fit_perceptron(layout(X), codes, classes, max_epochs=5, weights=weights, record=True)
        coef, intercept = whole_path(layout(X), codes, run)
        np.testing.assert_array_equal(np.dstack([coef, intercept]), expected)
        np.testing.assert_array_equal(np.column_stack([run.coef, run.intercept]), expected[-1])


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("classes", [2, 3])
def test_every_order_halts_without_mistakes_on_separable_rows(order, classes):
    X, codes = table(1, classes, flipped=0)
    run = fit_perceptron(X, codes, classes, order=order, max_epochs=None)
    assert run.converged
    assert (predict(X, run.coef, run.intercept) == codes).all()
    for limit, converged in [(run.n_updates, True), (run.n_updates - 1, False)]:
        cut = fit_perceptron(X, codes, classes, order=order, max_epochs=None, max_updates=limit)
        assert (cut.n_updates, cut.converged) == (limit, converged)


def test_a_mistake_is_drawn_in_proportion_to_its_weight():
    # From these weights only the first three rows are mistakes. They weigh so little that the
    # draws often miss them all, so both ways of choosing are in play.
    X, codes = np.ones((8, 1)), np.array([0, 0, 0, 1, 1, 1, 1, 1])
    weights, start = np.array([1.0, 3, 0, 9, 9, 9, 9, 9]), (np.ones((1, 1)), np.zeros(1))
    options = {"order": "random", "max_updates": 1, "weights": weights, "start": start}
    runs = [fit_perceptron(X, codes, 2, seed=s, record=True, **options) for s in range(3000)]
    shares = np.bincount([run.corrections.rows[0] for run in runs]) / 3000
    assert shares == pytest.approx([0.25, 0.75], abs=0.025)
    assert all(run.coef[0, 0] == 0 for run in runs)  # The step stays 1.


def test_a_shuffled_run_keeps_one_cycle():
    X, codes = table(0, 2)
    run = fit_perceptron(X, codes, 2, order="shuffled", max_epochs=7, seed=5)
    cycle = np.random.default_rng(5).permutation(len(X))
    same = fit_perceptron(X[cycle], codes[cycle], 2, max_epochs=7)
    np.testing.assert_array_equal(run.coef, same.coef)


def test_a_long_run_is_recorded_whole():
    X, codes = table(0, 2, flipped=1)
    run = fit_perceptron(X, codes, 2, order="random", max_epochs=3000, record=True)
    assert run.n_updates > 2**16
    np.testing.assert_array_equal(whole_path(X, codes, run)[0][-1], run.coef)


def test_repeated_sparse_entries_are_summed_and_the_input_is_left_alone():
    X = sparse.csr_array(([1.0, 2.0, -1.0], [0, 0, 0], [0, 2, 3]), shape=(2, 1))
    assert fit_perceptron(X, np.array([1, 0]), 2).coef.tolist() == [[3.0]]
    assert X.nnz == 3
    assert X.data.flags.writeable


@pytest.mark.parametrize(
    ("classes", "change"),
    [
        (2, lambda X: X),
        (2, np.round),
        (2, lambda X: X.astype(np.float32)),
        (2, lambda X: X * [1e9, 1, 1e-9, 1]),
        (2, lambda X: X * 1e60),
        (2, sparse.csr_array),
        (3, lambda X: X),
    ],
)
@pytest.mark.parametrize("order", ["cyclic", "random"])
@pytest.mark.parametrize("held_at_once", [pocket.PATH_CELLS, 1000])
def test_the_pocket_holds_the_first_weights_of_least_error(
    classes, change, order, held_at_once, monkeypatch
):
    monkeypatch.setattr(pocket, "PATH_CELLS", held_at_once)
    X, codes = table(2, classes, rows=3000)
    X = change(X)
    for weights in (None, np.random.default_rng(0).integers(4, size=3000).astype(float)):
        options = {"order": order, "max_updates": 400, "weights": weights}
        run = fit_perceptron(X, codes, classes, record=True, **options)
        path = list(zip(*whole_path(X, codes, run), strict=True))
        errors = [
            np.average(predict(X, coef.astype(float), b) != codes, weights=weights)
            for coef, b in path
        ]
        best = fit_pocket(X, codes, classes, **options)
        assert (best.best_update, best.error) == (np.argmin(errors), pytest.approx(min(errors)))
        np.testing.assert_array_equal(best.coef, path[best.best_update][0])
