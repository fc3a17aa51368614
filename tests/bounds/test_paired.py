import numpy as np
import pytest
from scipy import stats

from eout.bounds.paired import association_p_value, holm, sign_p_value


@pytest.mark.parametrize(("wins", "losses", "chance"), [(9, 2, 0.5), (3, 40, 0.01), (0, 4, 0.5)])
def test_the_sign_test_is_the_exact_binomial_test(wins, losses, chance):
    expected = stats.binomtest(wins, wins + losses, chance, alternative="greater").pvalue
    assert sign_p_value(wins, losses, chance) == pytest.approx(expected)


def test_holm_keeps_the_order_and_stops_at_one():
    assert holm([0.6, 0.001, 0.02, 0.7]) == pytest.approx([1, 0.004, 0.06, 1])
    assert holm([]) == []


def test_the_permutation_p_value_is_near_spearmans_with_ties():
    rng = np.random.default_rng(0)
    x = rng.integers(5, size=300).astype(float)
    y = np.round(0.05 * x + rng.normal(size=300))
    expected = stats.spearmanr(x, y, alternative="greater").pvalue
    assert association_p_value(x, y, 0.002, rng) == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("delta", [0.05, 1e-6])
def test_both_forms_hold_their_level_on_skewed_noise_and_find_a_signal(delta):
    rng = np.random.default_rng(0)
    noise = [association_p_value(*rng.lognormal(size=(2, 20)), delta, rng) for _ in range(400)]
    assert np.mean(np.array(noise) <= 0.05) < 0.075
    x = rng.normal(size=500)
    assert association_p_value(x, x + rng.normal(size=500), delta, rng) <= delta
    assert association_p_value(x, -x, delta, rng) == 1
    assert association_p_value(np.zeros(500), x, delta, rng) == 1
