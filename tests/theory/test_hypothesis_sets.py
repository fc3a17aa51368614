import math
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog

from eout import InputError
from eout.theory import (
    Bounds,
    ConvexSets,
    Perceptrons,
    PositiveIntervals,
    PositiveRays,
    Rectangles,
    Stumps,
    bounding_function,
)
from eout.theory.hypothesis_set import ends

SETS = [
    (PositiveRays(), 1),
    (PositiveIntervals(), 1),
    (ConvexSets(), 2),
    *((kind(d), d) for kind in (Stumps, Rectangles, Perceptrons) for d in (1, 2, 3)),
    (Perceptrons(6), 6),
]


def grid_points(d, most):
    """So coarse that repeats, ties and points on one line are the rule."""
    return st.lists(st.tuples(*[st.integers(0, 2)] * d), min_size=1, max_size=most)


def feasible(**constraints):
    width = np.shape(constraints.get("A_ub", constraints.get("A_eq")))[1]
    return linprog(np.zeros(width), **constraints).status == 0


@pytest.mark.parametrize(("family", "d"), SETS, ids=str)
@settings(max_examples=20)
@given(st.data())
def test_all_the_questions_agree_on_degenerate_points(family, d, draw):
    points = draw.draw(grid_points(d, 6))
    found = family.dichotomies(points)
    every = product((-1, 1), repeat=len(points))
    assert found == [labels for labels in every if family.realises(points, labels)]
    assert len(found) <= ends(family.growth(len(points)))[1]
    assert len(found) <= bounding_function(len(points), family.break_point or 99)
    assert family.shatters(points) == (len(found) == 2 ** len(points))
    assert family.impossible_labelling(points) not in found


@settings(max_examples=12)
@given(st.integers(1, 4).flatmap(lambda d: grid_points(d, 6)))
def test_perceptrons_match_linear_programming(points):
    rows = np.c_[np.ones(len(points)), points]
    plain = [
        labels
        for labels in product((-1, 1), repeat=len(points))
        if feasible(A_ub=-np.c_[list(labels)] * rows, b_ub=-rows[:, 0], bounds=(None, None))
    ]
    assert Perceptrons(len(points[0])).dichotomies(points) == plain


@settings(max_examples=30)
@given(grid_points(2, 6), grid_points(2, 1))
def test_convex_sets_match_linear_programming(inside, outside):
    mixed = feasible(A_eq=np.c_[np.ones(len(inside)), inside].T, b_eq=[1, *outside[0]])
    assert ConvexSets().realises(inside + outside, [1] * len(inside) + [-1]) != mixed


@settings(max_examples=30)
@given(st.integers(1, 5), st.integers(1, 11), st.integers(0, 999))
def test_points_in_general_position_reach_the_growth_function(d, n, seed):
    points = np.random.default_rng(seed).normal(size=(n, d))
    assert len(Perceptrons(d).dichotomies(points)) == Perceptrons(d).growth(n)
    for family in (PositiveRays(), PositiveIntervals(), Stumps(1), Rectangles(1)):
        assert len(family.dichotomies(points[:, 0])) == family.growth(n)
    circle = np.c_[np.cos(range(n)), np.sin(range(n))]
    assert len(ConvexSets().dichotomies(circle)) == ConvexSets().growth(n) == 2**n


def test_eight_points_in_the_plane_have_58_dichotomies_at_any_scale():
    parabola = np.array([(x, x * x) for x in range(8)], dtype=float)
    for points in (parabola, parabola * 1e-200, parabola + 1e12, parabola * [1e150, 1e-150]):
        assert len(Perceptrons(2).dichotomies(points)) == 58


def test_a_line_is_a_line_whether_written_or_computed():
    written = [(0.1, 0.2), (0.2, 0.3), (0.3, 0.4)]
    t = np.random.default_rng(0).normal(size=3)
    for points in (written, np.float32(written), np.c_[t, 2 * t]):
        assert len(Perceptrons(2).dichotomies(points)) == 6
        assert not Perceptrons(2).shatters(points)
        assert not ConvexSets().shatters(points)
    assert Perceptrons(2).shatters([(0, 0), (1, 1), (2, 2.00000000000001)])


def most_stump_dichotomies(n, d):
    """Add the coordinate that gives most new dichotomies, d times; best of some tries."""
    random, best = np.random.default_rng(0), 0
    orders = np.unique(random.permuted(np.tile(np.arange(n), (1500, 1)), axis=1), axis=0)
    masks = np.cumsum(1 << orders, axis=1)
    masks = np.minimum(masks, 2**n - 1 - masks)
    for _ in range(40):
        chosen = []
        for _ in range(d):
            fresh = (~np.isin(masks, masks[chosen])).sum(axis=1)
            chosen.append((fresh + random.random(len(fresh))).argmax())
        best = max(best, len(Stumps(d).dichotomies(orders[chosen].argsort(axis=1).T)))
        if best >= ends(Stumps(d).growth(n))[1]:
            break
    return best


@pytest.mark.parametrize("n", range(2, 8))
def test_the_stumps_formula_is_reached_on_up_to_seven_points(n):
    for d in range(1, math.comb(n, n // 2) // 2 + 2):
        assert most_stump_dichotomies(n, d) == Stumps(d).growth(n)
        assert (Stumps(d).growth(n) == 2**n) == (n <= Stumps(d).vc_dimension)


@pytest.mark.parametrize(("n", "d"), [(8, 4), (9, 4), (20, 3), (9, 7), (12, 9)])
def test_zigzag_orders_reach_the_stumps_lower_bound(n, d):
    zigzag = np.array([(k + 1) // 2 * (-1) ** k for k in range(n)])
    points = np.array([np.argsort((zigzag + j) % n) for j in range(d)]).T
    lower, upper = ends(Stumps(d).growth(n))
    assert lower <= len(Stumps(d).dichotomies(points)) <= upper
    assert (lower == upper) == (n >= 2 * d)


@pytest.mark.parametrize(("n", "d"), [(4, 2), (5, 2), (11, 2), (6, 3), (10, 3)])
def test_points_on_the_half_axes_reach_the_rectangles_lower_bound(n, d):
    arms = np.r_[np.eye(d), -np.eye(d)]
    points = [arms[i % (2 * d)] * (1 + i // (2 * d)) for i in range(n)]
    assert len(Rectangles(d).dichotomies(points)) == ends(Rectangles(d).growth(n))[0]
    assert isinstance(Rectangles(d).growth(n), Bounds) == (n > 2 * d)


def test_dimensions_and_break_points():
    sets = [PositiveRays(), PositiveIntervals(), Stumps(), Rectangles(3), Perceptrons(10)]
    assert [(s.vc_dimension, s.break_point) for s in sets] == [
        (1, 2),
        (2, 3),
        (2, 3),
        (6, 7),
        (11, 12),
    ]
    assert (ConvexSets().vc_dimension, ConvexSets().break_point) == (math.inf, None)


def test_shattering_needs_no_enumeration():
    random = np.random.default_rng(0)
    assert Perceptrons(200).shatters(random.normal(size=(201, 200)))
    assert not Perceptrons(200).shatters(random.normal(size=(202, 200)))
    assert Rectangles(40).shatters(np.r_[np.eye(40), -np.eye(40)])
    assert ConvexSets().shatters([(x, x * x) for x in range(500)])
    for family, d in SETS:
        points = random.normal(size=(300, d))
        assert not family.realises(points, family.impossible_labelling(points))


@pytest.mark.parametrize(("family", "d"), SETS, ids=str)
def test_enumeration_refuses_past_its_limit(family, d):
    with pytest.raises(InputError, match="4,000,000 labels"):
        family.dichotomies(np.random.default_rng(0).normal(size=(5000, d)))


def test_repeats_do_not_count_toward_the_limit():
    assert len(ConvexSets().dichotomies([(0, 0), (1, 1)] * 100)) == 4


@pytest.mark.parametrize(
    ("points", "words"),
    [
        ([], "one or more rows"),
        ([1, 2, 3], "need 2 coordinates each, but have 1"),
        ([(1, 2), (3,)], "equally many"),
        ([("a", "b")], "real numbers"),
        ([(0, 0), (1, math.nan)], "row 1"),
    ],
)
def test_bad_points_get_one_clear_line(points, words):
    with pytest.raises(InputError, match=words):
        Perceptrons(2).dichotomies(points)


@pytest.mark.parametrize("d", [4, 10, 17, 40])
def test_the_least_count_of_stumps_never_falls(d):
    lowers = [ends(Stumps(d).growth(n))[0] for n in range(1, 2 * d + 3)]
    assert lowers == sorted(lowers)
