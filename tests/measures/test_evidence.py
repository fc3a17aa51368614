import numpy as np
import pytest
from scipy import stats

import eout
from eout.measures.draws import Draws
from eout.measures.evidence import Quantile, rate


def test_the_lower_quantile_limit_matches_scipy():
    values = np.random.default_rng(0).exponential(size=200)
    interval = stats.quantile_test(values, p=0.9, alternative="greater").confidence_interval(0.95)
    assert Quantile(values, 0.9, Draws.of(200, None)).limit(0.05, "lower") == interval.low


@pytest.mark.parametrize("side", ["lower", "upper"])
def test_groups_of_one_row_give_the_limits_of_independent_rows(side):
    values, chance = np.random.default_rng(0).random((2, 120))
    rows, groups = Draws.of(120, None), Draws.of(120, np.arange(120))
    for evidence in (
        lambda draws: Quantile(values, 0.9, draws, chance < 0.8),
        lambda draws: rate(values < 0.2, draws, chance < 0.8),
    ):
        assert evidence(groups).observed() == evidence(rows).observed()
        limit = evidence(rows).limit(0.05, side)
        assert evidence(groups).limit(0.05, side) == pytest.approx(limit, rel=1e-5)


@pytest.mark.parametrize("period", [2, 3, 5])
def test_rows_that_come_in_cycles_give_the_limit_of_any_other_order(period):
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(60), 30)
    errors = np.tile([5.0] + [1.0] * (period - 1), 1800 // period) * rng.normal(size=1800)
    order, truth = rng.permutation(1800), rng.normal(size=1800)
    limit = eout.certify(truth, truth + errors, groups=groups).upper
    assert limit == eout.certify(truth[order], (truth + errors)[order], groups=groups[order]).upper
    assert limit > np.quantile(np.abs(errors), 0.9)


def test_the_random_row_of_each_group_favours_no_place_even_under_one_seed():
    rng, group = np.random.default_rng(0), np.tile(np.arange(20), 3)
    picks = np.array([Draws.of(60, group).one_row_each(rng.random(60)) for _ in range(300)])
    assert (group[picks] == np.arange(20)).all()
    assert stats.chisquare(np.bincount(picks.ravel())).pvalue > 0.01
