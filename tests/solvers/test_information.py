import itertools

import numpy as np
import pytest
from scipy.special import digamma
from sklearn.feature_selection import mutual_info_classif, mutual_info_regression
from sklearn.metrics import mutual_info_score

from eout.solvers import information, neighbour_information
from eout.solvers.information import column_information, information_from_counts

KINDS = list(itertools.product([True, False], repeat=2))


def measure(X, y, discrete, classes):
    return column_information(X, y, discrete=np.full(X.shape[1], discrete), classes=classes)


def table(seed, rows, discrete, classes):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 4))
    y = X @ [2, 1, 0.5, 0] + rng.normal(size=rows)
    X = np.clip(X, -1, 1).round() if discrete else X * [1, 1e4, 1e-4, 1]
    return X, np.digitize(y, [-1, 1]) if classes else y


@pytest.mark.parametrize(("discrete", "classes"), KINDS)
@pytest.mark.parametrize("rows", [60, 700])
def test_without_ties_the_values_are_scikit_learns(discrete, classes, rows):
    X, y = table(0, rows, discrete, classes)
    peer = mutual_info_classif if classes else mutual_info_regression
    expected = peer(X, y, discrete_features=discrete, random_state=0)
    np.testing.assert_allclose(measure(X, y, discrete, classes), expected, atol=1e-12)


@pytest.mark.parametrize("layout", ["C", "F"])
def test_counting_in_one_pass_survives_cells_that_its_sample_missed(layout, monkeypatch):
    monkeypatch.setattr(information, "WORTH_COMPILING", 0)
    monkeypatch.setattr(information, "TABLE_CELLS", 200)
    rng = np.random.default_rng(0)
    X, y = rng.integers(-2, 3, size=(1000, 10)).astype(float), rng.integers(3, size=1000)
    X[1, :6] = [0.5, 900, -900, 1e300, np.nan, np.inf]
    X[:, 6], X[:, 7], X[::2, 8] = X[:, 6] / 3, np.nan, np.nan
    levels = [np.unique(np.nan_to_num(x, nan=77), return_inverse=True)[1] for x in X.T]
    expected = [mutual_info_score(x, y) for x in levels]
    np.testing.assert_allclose(measure(X.copy(layout), y, True, True), expected, atol=1e-13)


def test_merged_counts_give_the_information_of_all_rows():
    tables = np.random.default_rng(0).integers(3, size=(5, 4, 3))
    expected = [mutual_info_score(None, None, contingency=table) for table in tables]
    np.testing.assert_allclose(information_from_counts(tables), expected, atol=1e-14)
    assert information_from_counts(np.zeros((2, 2))) == 0


def test_ties_are_averaged_over_every_order():
    x = np.array([0, 0, 1, 2, 2, 2, 3, 4, 4, 5, 5, 5, 5, 5, 7, 9]) / 10
    labels = np.array([0, 1, 0, 0, 1, 1, 0, 1, 2, 0, 0, 1, 0, 0, 2, 1])
    terms = []
    for i, own in enumerate(labels):
        gaps, same = np.delete(abs(x - x[i]).round(9), i), np.delete(labels == own, i)
        k = min(3, same.sum())
        radius = np.sort(gaps[same])[k - 1]
        needed, rim = k - same[gaps < radius].sum(), same[gaps == radius]
        orders = itertools.combinations(range(1, len(rim) + 1), rim.sum())
        places = [(gaps < radius).sum() + order[needed - 1] for order in orders]
        terms.append(digamma(16) - digamma(same.sum() + 1) + digamma(k) - digamma(places).mean())
    found = neighbour_information.against_classes(x[None], labels[None], digamma(np.arange(18)))
    assert found[0] == pytest.approx(np.mean(terms), abs=1e-13)


@pytest.mark.parametrize("grids", [(1, 1), (3, 3), (8, 8), (3, 1e6), (1e6, 2)])
@pytest.mark.parametrize("classes", [True, False])
def test_ties_do_not_make_noise_look_informative(grids, classes):
    rng = np.random.default_rng(0)
    X, psi = (rng.normal(size=(300, 150)) * grids[0]).round() / grids[0], digamma(np.arange(152))
    y = np.sort((rng.normal(size=150) * grids[1]).round() / grids[1])
    ranks = np.argsort(X, axis=1, kind="stable")
    if classes:
        values = neighbour_information.against_classes(
            np.sort(X), (y > 0.5).astype(np.intp)[ranks], psi
        )
    else:
        values = neighbour_information.between_numbers(np.sort(X), ranks, y, psi)
    assert abs(values.mean()) < 0.01


def test_rounded_gaussians_keep_their_information():
    x, noise = np.random.default_rng(0).normal(size=(2, 5000))
    found = measure(x.round(1)[:, None], (0.8 * x + 0.6 * noise).round(1), False, False)
    assert found[0] == pytest.approx(-np.log(0.6), abs=0.03)


@pytest.mark.parametrize(("discrete", "classes"), KINDS)
def test_row_order_units_and_blocks_change_nothing(discrete, classes, monkeypatch):
    X, y = table(1, 200, discrete, classes)
    X, y = X.round(1), y.round(1)
    X[::7, 0] = np.nan
    expected, order = measure(X, y, discrete, classes), np.random.default_rng(0).permutation(200)
    monkeypatch.setattr(information, "BLOCK_CELLS", 200)
    for unit in (1, -3.7, 1e200, 1e-200):
        found = measure(X[order] * unit, y[order], discrete, classes)
        np.testing.assert_allclose(found, expected, atol=1e-11)


@pytest.mark.parametrize(("discrete", "classes"), KINDS)
def test_being_missing_is_information(discrete, classes):
    X, y = table(2, 2000, discrete, False)
    holed = np.where(y > np.median(y), np.nan, X[:, 3])[:, None]
    found = measure(holed, y > np.median(y) if classes else y, discrete, classes)
    assert found[0] == pytest.approx(np.log(2), abs=0.03)


@pytest.mark.parametrize(("discrete", "classes"), KINDS)
def test_tiny_tables_give_finite_values_within_their_range(discrete, classes):
    rng = np.random.default_rng(0)
    for rows in [1, 2, 3, 4, 5, 9] * 5:
        X, y = rng.choice([0, 1, 2.5, np.nan], size=(rows, 30)), rng.integers(3, size=rows)
        X[:, 0], X[:, 1] = 0.1, np.nan
        values = measure(X, y, discrete, classes)
        assert values[0] == values[1] == 0
        assert (values >= 0).all()
        assert (values <= (mutual_info_score(y, y) + 1e-15 if classes else 10)).all()
