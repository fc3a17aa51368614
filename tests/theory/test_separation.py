from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog, minimize

from eout import InputError
from eout.theory import exact, run_pla, separability
from eout.theory.points import as_integers


def signed(X, y):
    return np.where(np.asarray(y) > 0, 1, -1)[:, None] * np.c_[np.ones(len(X)), X]


def programmable(z):
    return linprog(0 * z[0], A_ub=-z, b_ub=-np.ones(len(z)), bounds=(None, None)).status == 0


def split_by_a_plane(n, d, seed):
    random = np.random.default_rng(seed)
    X = random.uniform(-1, 1, (n, d))
    return X, np.where(X @ random.normal(size=d) > 0.1, 1, -1)


def test_the_course_file_has_its_known_margin(data):
    table = np.loadtxt(data / "course/hw1_15_train.dat")
    found = separability(table[:, :-1], table[:, -1])
    assert (round(found.margin, 5), round(found.radius, 4)) == (0.06646, 2.0505)
    assert found.update_bound == 952


@given(st.integers(1, 4), st.integers(1, 12), st.integers(0, 9999))
def test_either_answer_comes_with_its_proof(d, n, seed):
    random = np.random.default_rng(seed)
    X, y = random.integers(0, 3, (n, d)), random.choice([-1, 1], n)
    found, z = separability(X, y), signed(X, y)
    assert found.separable == programmable(z)
    if found.separable:
        assert (z @ found.weights).min() == pytest.approx(found.margin)
        point, _ = exact.nearest_point(as_integers(z.astype(float)), [])
        assert found.margin**2 == pytest.approx(float(sum(v * v for v in point)))
    else:
        assert len(found.rows) <= d + 2
        assert not programmable(z[list(found.rows)])


@pytest.mark.parametrize("seed", range(5))
def test_the_margin_is_that_of_a_quadratic_program(seed):
    X, y = split_by_a_plane(40, 3, seed)
    z = signed(X, y)
    rule = {"type": "ineq", "fun": lambda w: z @ w - 1, "jac": lambda _: z}
    best = minimize(lambda w: w @ w / 2, np.zeros(4), jac=lambda w: w, constraints=rule, tol=1e-12)
    found = separability(X, y)
    assert found.optimal
    assert found.margin == pytest.approx(1 / np.linalg.norm(best.x), rel=1e-6)
    assert np.linalg.norm(found.weights) == pytest.approx(1)


@settings(max_examples=60)
@given(st.integers(1, 40), st.integers(1, 5), st.integers(0, 9999), st.floats(0.3, 5))
def test_pla_never_exceeds_its_bound(n, d, seed, scale):
    X, y = split_by_a_plane(n, d, seed)
    bound = separability(X * scale, y).update_bound
    for order in ("cyclic", "shuffled", "random"):
        runs = run_pla(X * scale, y, order=order, runs=3, seed=seed, max_updates=10**7)
        assert runs.converged.all()
        assert runs.updates.max() <= bound


def test_the_bound_is_met_by_one_row():
    assert separability([[3, 4]], [1]).update_bound == run_pla([[3, 4]], [1]).updates[0] == 1


@pytest.mark.parametrize(
    ("scale", "offset"), [(1e-12, 0), (1e12, 0), (1, 1e9), ([1e-9, 1, 1e9], 0), (1e-90, 0)]
)
def test_units_and_offsets_never_change_the_answer(scale, offset):
    X, y = split_by_a_plane(200, 3, 0)
    X = X * scale + offset
    found = separability(X, y)
    assert found.separable and found.optimal
    exactly = np.vectorize(Fraction, otypes=[object])
    scores = exactly(signed(X, y)) @ exactly(found.weights)
    assert float(scores.min()) == pytest.approx(found.margin, rel=1e-3, abs=0)
    y[:20] *= -1
    assert not separability(X, y).separable


def test_a_hair_decides():
    assert not separability([(0.1, 0.2), (0.2, 0.3), (0.3, 0.4)], [1, 0, 1]).separable
    assert separability([(0.1, 0.2), (0.2, 0.3000000000001), (0.3, 0.4)], [1, 0, 1]).separable


def test_twins_with_different_labels_are_the_proof():
    X, y = split_by_a_plane(30, 40, 0)
    assert separability(np.r_[X, X[7:8]], np.r_[y, -y[7]]).rows == (7, 30)


def test_wide_tables_are_settled_without_exact_arithmetic(monkeypatch):
    monkeypatch.setattr(exact, "MOST_WORK", 0)
    random = np.random.default_rng(0)
    X, y = random.normal(size=(400, 100)), random.integers(0, 2, 400)
    assert len(separability(np.c_[X, X[:, 0], np.ones(400), np.zeros(400)], y).rows) == 102
    assert separability(X[:120], y[:120]).optimal


def test_a_margin_not_shown_to_be_largest_says_so(monkeypatch):
    monkeypatch.setattr(exact, "MOST_WORK", 0)
    X, y = split_by_a_plane(200, 3, 0)
    found = separability(X + 1e9, y)
    assert found.separable and not found.optimal
    with pytest.raises(InputError, match="neither answer can be proved"):
        separability([(0.1, 0.2), (0.2, 0.3), (0.3, 0.4)], [1, 0, 1])


def test_labels_may_be_words_and_the_last_is_positive():
    assert separability([1, 2], ["no", "yes"]).weights[1] > 0


@pytest.mark.parametrize(
    ("X", "y", "words"),
    [
        ([1, 2, 3], [0, 1, 2], "two classes, not 3"),
        ([1, 2, 3], [0, 1], "one label for each of 3 rows"),
        ([1, 2], [1, np.nan], "labels are missing"),
        ([1, np.inf], [0, 1], "row 1"),
        ([1, 1e300], [0, 1], "Rescale"),
    ],
)
def test_bad_tables_get_one_clear_line(X, y, words):
    with pytest.raises(InputError, match=words):
        separability(X, y)
