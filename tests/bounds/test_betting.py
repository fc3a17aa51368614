import itertools
import math

import numpy as np
import pytest
from scipy import stats

from eout.bounds.betting import gain_p_value, mean_upper, mean_upper_in_any_order


def best_wealth(values, m, delta):
    wealth = best = 1.0
    total, squares = 0.5, 0.25
    for seen, value in enumerate(values, start=1):
        bet = math.sqrt(2 * math.log(1 / delta) / (len(values) * squares / seen))
        wealth *= 1 + min(bet, 0.9 / (1 - m)) * (m - value)
        best = max(best, wealth)
        total += value
        squares += (value - total / (seen + 1)) ** 2
    return best


def test_the_limit_is_where_a_gambler_betting_row_by_row_reaches_one_over_delta():
    values = np.random.default_rng(0).beta(1, 4, size=80)
    upper = mean_upper(values, 0.05)
    assert best_wealth(values, upper, 0.05) >= 20 > best_wealth(values, upper - 1e-6, 0.05)


@pytest.mark.parametrize("limit", [mean_upper, mean_upper_in_any_order])
def test_no_coin_breaks_the_limit_more_often_than_delta_over_all_its_outcomes(limit):
    outcomes = np.array(list(itertools.product([0.0, 1.0], repeat=8)))
    uppers = np.array([limit(outcome, 0.1) for outcome in outcomes])
    heads, p = outcomes.sum(axis=1), np.linspace(0.01, 0.99, 197)[:, None]
    failing = (p**heads * (1 - p) ** (8 - heads) * (uppers < p)).sum(axis=1)
    assert 0.03 < failing.max() <= 0.1


@pytest.mark.parametrize("limit", [mean_upper, mean_upper_in_any_order])
def test_a_small_variance_beats_hoeffding(limit):
    values = np.random.default_rng(0).beta(2, 30, size=500)
    assert values.mean() < limit(values, 0.05) < values.mean() + math.sqrt(math.log(20) / 1000) / 3


@pytest.mark.parametrize("limit", [mean_upper, mean_upper_in_any_order])
def test_no_values_or_the_worst_values_give_one(limit):
    assert limit(np.empty(0), 0.05) == limit(np.ones(30), 0.05) == 1


def test_constant_stakes_ignore_the_order():
    values = np.random.default_rng(0).random(100)
    assert mean_upper_in_any_order(np.sort(values), 0.05) == mean_upper_in_any_order(values, 0.05)


@pytest.mark.parametrize(("worst", "best"), [(1, 1), (1, 20), (20, 1)])
def test_a_fair_gamble_is_rarely_called_a_gain(worst, best):
    n, chance = 300, worst / (worst + best)
    wins = np.arange(n + 1)
    p_values = [
        gain_p_value(np.repeat([best, -worst, 0.0], [k, n - k, 9]), worst, best) for k in wins
    ]
    called = np.array(p_values) <= 0.05
    assert stats.binom.pmf(wins, n, chance) @ called <= 0.05
    assert stats.binom.pmf(wins, n, min(chance + 0.15, 1)) @ called > 0.9
