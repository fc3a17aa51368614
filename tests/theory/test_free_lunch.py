import math
from itertools import product

import numpy as np
import pytest
from scipy.stats import binom

from eout import theory
from eout.theory.free_lunch import bit_strings, learn_from_draws, one_bit_rules


@pytest.mark.parametrize(("bits", "n", "seed"), [(1, 1, 0), (3, 5, 1), (4, 6, 2), (5, 20, 3)])
def test_every_learner_has_the_binomial_counts_over_all_targets(bits, n, seed):
    lunch = theory.simulate_free_lunch(bits, n, runs=1, seed=seed)
    unseen = 2**bits - n
    assert lunch.targets == 2**unseen
    for learner in lunch.learners:
        assert learner.counts == tuple(math.comb(unseen, k) for k in range(unseen + 1))
        assert learner.mean_error == 0.5


def test_on_one_target_the_learners_do_differ():
    errors = {one.name: one.simple_error for one in theory.simulate_free_lunch(5, 20).learners}
    assert errors["best single bit"] == 0
    assert errors["nearest neighbour"] + errors["opposite of nearest"] == pytest.approx(1)


def test_both_errors_are_those_of_a_plain_search_on_every_target_and_sample_of_two_bits():
    rules = one_bit_rules(bit_strings(2))
    cases = list(product(product([False, True], repeat=4), product(range(4), repeat=3)))
    counts = np.array([np.bincount(rows, minlength=4) for _, rows in cases])
    found = learn_from_draws(rules, np.array([target for target, _ in cases]), counts)
    for (target, rows), e_in, e_out in zip(cases, *found, strict=True):
        mistakes = [[rule[i] != target[i] for i in range(4)] for rule in rules.T]
        best = min(mistakes, key=lambda wrong: sum(wrong[i] for i in rows))
        assert (e_in, e_out) == (sum(best[i] for i in rows) / 3, sum(best) / 4)


def test_with_one_draw_the_chosen_rule_fits_it_and_with_many_the_gap_is_that_of_a_coin():
    assert theory.simulate_free_lunch(draws=1, runs=50).tracking.mean_e_in == 0
    runs = theory.simulate_free_lunch(draws=2000, runs=3000).tracking
    # The first bit is then chosen, except where the target has hardly any pattern.
    clear, k = runs.e_out < 0.4, np.arange(2001)
    e_out = runs.e_out[clear, None]
    exact = (binom.pmf(k, 2000, e_out[:500]) * abs(k / 2000 - e_out[:500])).sum(axis=1).mean()
    assert abs(runs.e_in - runs.e_out)[clear].mean() == pytest.approx(exact, rel=0.08)


@pytest.mark.parametrize(("draws", "epsilon"), [(30, 0.3), (100, 0.2), (1000, 0.06)])
def test_misses_are_rarer_than_their_bound(draws, epsilon):
    runs = theory.simulate_free_lunch(draws=draws, epsilon=epsilon).tracking
    assert runs.miss <= runs.bound == pytest.approx(44 * math.exp(-2 * epsilon**2 * draws))
    assert runs.bound < 1


def test_the_seed_fixes_the_runs():
    a, b, c = (theory.simulate_free_lunch(runs=9, seed=seed).tracking.e_in for seed in (1, 1, 2))
    assert a.tolist() == b.tolist() != c.tolist()
