import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm

from eout.solvers.naive_bayes import Tallies, expanded, gaussians, level_terms, variance_floor

pytestmark = pytest.mark.filterwarnings("error")


def test_gaussian_terms_are_the_log_density_for_any_batch_axes():
    rng = np.random.default_rng(0)
    counts, means, variances = np.ones((5, 3)), rng.normal(size=(5, 3, 4)), rng.random((5, 3, 4))
    constant, linear, quadratic = expanded(*gaussians(counts, means, variances, 0.1)[1:])
    expected = norm.logpdf(0.7, means, np.sqrt(variances + 0.1))
    assert_allclose(constant + linear * 0.7 + quadratic * 0.49, expected)


def test_the_floor_follows_each_column_or_else_the_widest():
    summary = np.array([1.0, 1.0]), np.array([[0, 5.0], [2, 5]]), np.array([[1, 8.0], [1, 8]])
    assert_allclose(variance_floor(*summary), [[2e-9, 8e-9]])
    assert_allclose(variance_floor(*summary, var_smoothing=0.5), [[4, 4]])


def test_a_constant_column_is_no_evidence_even_with_an_empty_class():
    summary = np.array([3.0, 0, 7]), np.array([[0.1], [0], [0.1]]), np.zeros((3, 1))
    assert not np.any(expanded(*gaussians(*summary, variance_floor(*summary))[1:]))


def test_level_terms_work_on_each_batch_alone():
    counts = np.array([[[2.0, 0], [0, 0]], [[1, 3], [0, 2]]])
    assert_allclose(
        np.exp(level_terms(counts, 2)), [[[1, 1], [1, 1]], [[3 / 8, 5 / 8], [1 / 3, 2 / 3]]]
    )


def test_merged_tallies_equal_the_tallies_of_all_rows():
    rng = np.random.default_rng(0)
    numbers = np.where(rng.random((60, 3)) < 0.3, np.nan, rng.normal(size=(60, 3)) + 1e8)
    levels, codes, weights = rng.integers(-1, 3, (60, 2)), rng.integers(3, size=60), rng.random(60)

    def tally(rows):
        return Tallies.of(numbers[rows], levels[rows], (3, 3), codes[rows], 3, weights[rows])

    merged, whole = tally(slice(2)) + tally(slice(2, None)), tally(slice(None))
    for name in ("sizes", "counts", "means", "squares", "levels"):
        assert_allclose(getattr(merged, name), getattr(whole, name), rtol=1e-7)
