import numpy as np
import pytest

from eout.diagnose.decomposition import decompose
from eout.diagnose.forecast import Curves, with_range
from eout.diagnose.resampling import Replicate, Resampler


def plain(n, groups=None):
    return Resampler(np.arange(n) if groups is None else groups, np.arange(n), groups, 0)


@pytest.mark.parametrize("share", [0.1, 0.5, 0.8])
def test_a_group_is_never_on_both_sides(share):
    groups = np.repeat(np.arange(40), np.arange(40) % 5 + 1)
    for draw in plain(len(groups), groups).draws(share, 7):
        assert len(set(groups[draw.training])) == round(40 * share)
        assert not set(groups[draw.training]) & set(groups[draw.validation])
        assert len(draw.training) + len(draw.validation) == len(groups)


@pytest.mark.parametrize(("share", "count"), [(0.5, 2), (0.8, 5)])
def test_one_shuffle_validates_every_row_once(share, count):
    validated = np.concatenate([draw.validation for draw in plain(100).draws(share, count)])
    assert sorted(validated) == list(range(100))


def test_in_time_order_training_comes_before_validation():
    resampler = Resampler.in_time(150, np.arange(150, 200), 200, None, 0)
    for share in (0.125, 0.5, 1.0):
        for draw in resampler.draws(share, 4):
            assert draw.training.max() < draw.validation.min()
            assert len(draw.training) == pytest.approx(150 * share, abs=4)


def test_each_group_counts_once():
    resampler = plain(5, np.array([0, 0, 0, 0, 1]))
    assert resampler.mean([np.arange(5)], [np.array([0, 0, 0, 0, 1.0])]) == 0.5


def test_domingos_decomposition_of_a_small_case():
    # Row 0 is right 3 times in 4; row 1 once, with class 2 the consensus.
    votes = [[0, 2], [0, 2], [0, 1], [1, 0]]
    trials = [Replicate(9, 0.0, np.arange(2), np.array(vote)) for vote in votes]
    parts = decompose(trials, np.array([0, 1]), 3, plain(2))
    assert (parts.error, parts.bias, parts.variance) == (0.5, 0.5, 0.375)
    assert (parts.harmful, parts.helpful) == (0.125, 0.125)


def test_a_curve_of_the_assumed_form_is_recovered():
    sizes = np.array([25.0, 50, 100, 200])
    curves = Curves.through(sizes, 0.1 + 2 / sizes**0.5, np.zeros((4, 1)), 0)
    error, lower, upper = with_range(curves.at(1600))
    assert error == pytest.approx(0.15)
    assert lower < error < upper
    assert curves.rows_for(0.15)[0] == pytest.approx(1600)
    assert curves.rows_for(0.09)[0] == np.inf


@pytest.mark.parametrize("errors", [[0.1, 0.2, 0.3], [0.9, 0.1, 0.0], [0.0, 0.0, 0.0]])
def test_no_forecast_rises_or_goes_below_zero(errors):
    curves = Curves.through(np.array([10.0, 20, 40]), np.array(errors), np.eye(3) / 10, 0)
    assert (curves.at(100) >= curves.at(1e6)).all()
    assert (curves.at(1e6) >= 0).all()
