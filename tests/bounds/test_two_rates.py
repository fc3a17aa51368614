import numpy as np
import pytest
from scipy import stats

from eout.bounds.binomial import binomial_upper
from eout.bounds.two_rates import sum_upper


def test_the_limits_match_the_reference_values():
    assert 1 - sum_upper(141, 210, 60, 1598, 0.05) / 2 == pytest.approx(0.6121868914678141)
    assert sum_upper(120, 200, 18, 36, 0.05) - 1 == pytest.approx(0.28)


def test_the_exact_chance_of_failing_is_at_most_delta_at_every_pair_of_rates():
    n1, n2 = 7, 12
    limits = np.array(
        [[sum_upper(a, n1, b, n2, 0.05) for b in range(n2 + 1)] for a in range(n1 + 1)]
    )
    rates = np.linspace(0, 1, 38)
    first, second = (stats.binom.pmf(np.arange(n + 1), n, rates[:, None]) for n in (n1, n2))
    failing = limits < np.add.outer(rates, rates)[:, :, None, None] - 1e-12
    assert 0.03 < np.einsum("ia,jb,ijab->ij", first, second, failing).max() <= 0.05


def test_it_is_tighter_than_two_separate_limits():
    apart = binomial_upper(30, 100, 0.025) + binomial_upper(40, 200, 0.025)
    assert sum_upper(30, 100, 40, 200, 0.05) < apart - 0.02
