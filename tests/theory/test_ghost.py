import math
from itertools import combinations, product

import numpy as np
import pytest

from eout import InputError, theory
from eout.theory.ghost import split_tails, widest_ghost_gap, widest_true_gap

SETS = [theory.PositiveRays(), theory.PositiveIntervals()]


@pytest.mark.parametrize("intervals", [False, True])
@pytest.mark.parametrize("noise", [0, 0.2, 0.5])
def test_the_widest_gap_is_that_of_a_search_over_the_ends(intervals, noise):
    random = np.random.default_rng(0)
    x, y = random.random((30, 5)), random.choice([-1.0, 1.0], (30, 5))
    for xs, ys, found in zip(x, y, widest_true_gap(x, y, noise, intervals), strict=True):
        cuts = np.sort(np.r_[np.linspace(0, 1, 11), xs - 1e-12, xs + 1e-12])
        gaps = []
        for a, b in combinations(cuts, 2) if intervals else product(cuts, [1]):
            differ = (b - a) + 0.5 - 2 * max(0, b - max(a, 0.5))
            e_in = (((a < xs) & (xs < b)) != (ys > 0)).mean()
            gaps.append(abs(e_in - noise - (1 - 2 * noise) * differ))
        assert found == pytest.approx(max(gaps))


def plain_ghost_gap(family, x, y):
    wrong = np.array(family.dichotomies(x)) != y
    first, ghost = np.split(wrong, 2, axis=1)
    return abs(first.sum(axis=1) - ghost.sum(axis=1)).max()


@pytest.mark.parametrize("family", SETS, ids=str)
def test_the_widest_ghost_gap_is_that_of_the_listed_dichotomies(family):
    random = np.random.default_rng(0)
    x, y = random.random((50, 10)), random.choice([-1.0, 1.0], (50, 10))
    plain = [plain_ghost_gap(family, *run) for run in zip(x, y, strict=True)]
    assert widest_ghost_gap(x, y, family is SETS[1]).tolist() == plain


@pytest.mark.parametrize("n", [1, 2, 5, 6])
def test_the_worst_dichotomys_tail_is_that_of_all_splits(n):
    halves = np.array(list(combinations(range(2 * n), n)))
    apart = [abs(2 * (halves < wrong).sum(axis=1) - wrong) for wrong in range(2 * n + 1)]
    tails, worst = split_tails(n)
    for d in range(n + 1):
        chances = [(gaps > d).mean() for gaps in apart]
        assert tails[d] == pytest.approx(max(chances)) == chances[worst[d]]


@pytest.mark.parametrize("family", SETS, ids=str)
def test_the_ghost_chance_is_that_of_all_labels_and_splits(family):
    # With pure noise, every order of the rows and every labelling is equally likely.
    orders = [[*half, *sorted({*range(6)} - {*half})] for half in combinations(range(6), 3)]
    gaps = [plain_ghost_gap(family, x, y) for x in orders for y in product((-1, 1), repeat=6)]
    step = theory.simulate_ghost(family, 3, epsilon=0.9, noise=0.5, runs=40_000).steps[1]
    assert step.simulated == pytest.approx(np.mean(np.array(gaps) > 1), abs=4 * step.standard_error)


def test_the_true_chance_on_one_clean_row_is_its_closed_form():
    # A ray that starts just past the row has E_in = 1 and E_out = |x - 1/2|.
    step = theory.simulate_ghost(n=1, epsilon=0.8, noise=0, runs=40_000).steps[0]
    assert step.simulated == pytest.approx(0.4, abs=4 * step.standard_error)
    assert step.bound is None


@pytest.mark.parametrize("family", SETS, ids=str)
@pytest.mark.parametrize(("n", "epsilon", "noise"), [(8, 0.5, 0.5), (50, 0.2, 0), (200, 0.3, 0.3)])
def test_each_step_holds_and_together_they_are_the_vc_bound(family, n, epsilon, noise):
    done = theory.simulate_ghost(family, n, epsilon=epsilon, noise=noise, runs=2000)
    assert all(step.simulated <= step.bound for step in done.steps)
    last = done.steps[-1]
    assert last.simulated == pytest.approx(last.exact, abs=4 * math.sqrt(last.exact / 2000))
    assert last.exact <= last.bound
    assert 2 * done.dichotomies * last.bound == pytest.approx(done.vc_bound)
    assert list(done.penalties) == sorted(done.penalties)
    assert done.penalties[-1] == pytest.approx(theory.vc_penalty(n, family.vc_dimension, 0.05))
    for chances, penalty in zip(done.chances, done.penalties, strict=True):
        assert chances[done.epsilons > penalty][0] <= 0.05


def test_a_delta_too_small_for_the_runs_gets_no_simulated_penalty():
    penalties = theory.simulate_ghost(n=9, delta=1e-6, runs=200).penalties
    assert [penalty is None for penalty in penalties] == [True, True, False, False]


def test_the_seed_fixes_the_runs_and_other_sets_are_refused():
    a, b, c = (theory.simulate_ghost(n=9, runs=200, seed=seed).penalties for seed in (1, 1, 2))
    assert a == b != c
    with pytest.raises(InputError, match="PositiveRays"):
        theory.simulate_ghost(theory.Perceptrons(2))
