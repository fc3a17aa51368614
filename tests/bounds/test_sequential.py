import numpy as np
import pytest
from scipy import stats

from eout.bounds.sequential import grown, loss_factors, normal_scores, share_factors


@pytest.mark.parametrize("size", [3, 40, 3000])
def test_normal_scores_agree_with_the_hypergeometric_distribution(size):
    rng = np.random.default_rng(size)
    n, before, share = rng.integers(size, size=200), rng.integers(1, size, 200), rng.random(200)
    marked, earlier, uniform = rng.binomial(n, share), rng.binomial(before, share), rng.random(200)
    law = stats.hypergeom(n + before, marked + earlier, n)
    expected = law.cdf(marked - 1) + uniform * law.pmf(marked)
    found = stats.norm.cdf(normal_scores(marked, n, earlier, before, uniform))
    np.testing.assert_allclose(found, expected, atol=1e-9)


def test_a_count_far_in_either_tail_keeps_its_size():
    low, high = normal_scores([0, 10**6], 10**6, 500, 1000, 0.5)
    assert high == pytest.approx(-low) and 80 < high < 100
    assert np.isfinite(share_factors(0, 10**6, 500, 1000, 0.5, 0.5)).all()


def test_the_scores_of_successive_batches_are_independent_standard_normals():
    """Tiny batches and a tiny reference make the counts as coarse and as dependent as can be."""
    rng, sizes = np.random.default_rng(0), np.array([[2], [3], [1], [4]])
    counts = rng.binomial(sizes, 0.3, (4, 40_000))
    before = counts.cumsum(axis=0)[:-1], sizes.cumsum(axis=0)[:-1]
    z = normal_scores(counts[1:], sizes[1:], *before, rng.random((3, 40_000)))
    cells = np.histogramdd(stats.norm.cdf(z.T), 4, [(0, 1)] * 3)[0]
    assert stats.chisquare(cells.ravel()).pvalue > 0.001


def test_a_loss_factor_has_mean_one_at_the_limit_and_less_for_fractional_losses():
    errors = np.arange(31)
    assert stats.binom.pmf(errors, 30, 0.1) @ loss_factors(errors, 30, 0.1) == pytest.approx(1)
    assert (stats.binom.pmf(errors, 30, 0.2) @ loss_factors(errors / 2, 30, 0.1) < 1).all()


def test_the_deposits_of_any_batches_sum_to_at_most_one():
    wealth, seen = np.zeros(1), 0
    for n in [1, 0, 500, 9499, 10**12]:
        wealth, seen = grown(wealth, seen, n, np.ones(1)), seen + n
        assert wealth[0] == pytest.approx(seen / (10_000 + seen))
