import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from eout.bounds.binomial import (
    at_least,
    at_most,
    binomial_lower,
    binomial_upper,
    quantile_upper,
)


def test_no_errors_in_fifty_is_not_a_limit_of_zero():
    assert binomial_upper(0, 50, 0.05) == pytest.approx(0.0582, abs=5e-5)


def test_limits_match_the_reference_values(data):
    entries = json.loads((data / "oracles.json").read_text())
    cases = [entry for entry in entries if entry["name"] == "clopper_pearson_upper"]
    assert len(cases) > 20
    for case in cases:
        k, n, delta = (float(case["inputs"][name]) for name in ("k", "n", "delta"))
        tolerance = 1e-3 if delta < 1e-200 else 1e-10
        assert binomial_upper(k, n, delta) == pytest.approx(float(case["value"]), tolerance, 0)


@pytest.mark.parametrize("n", [0, 1, 2, 7, 100])
def test_tails_match_scipy_at_and_past_the_ends(n):
    k = np.arange(-1, n + 2)
    for p in (0.0, 0.3, 1.0):
        np.testing.assert_allclose(at_most(k, n, p), stats.binom.cdf(k, n, p))
        np.testing.assert_allclose(at_least(k, n, p), stats.binom.sf(k - 1, n, p))


@pytest.mark.parametrize("n", [1, 5, 60, 400])
def test_no_true_rate_breaks_a_limit_more_often_than_delta(n):
    k = np.arange(n + 1)
    rates = np.linspace(0.0005, 0.9995, 1000)[:, None]
    chances = stats.binom.pmf(k, n, rates)
    uppers = np.array([binomial_upper(errors, n, 0.05) for errors in k])
    lowers = np.array([binomial_lower(errors, n, 0.05) for errors in k])
    for broken in (uppers < rates, lowers > rates):
        assert 0.045 < (chances * broken).sum(axis=1).max() <= 0.05


@given(st.integers(0, 50), st.integers(0, 50), st.floats(1e-300, 0.5))
def test_a_limit_lies_between_the_observed_rate_and_one(errors, right, delta):
    n = errors + right
    assert errors / max(n, 1) <= binomial_upper(errors, n, delta) <= 1


@pytest.mark.parametrize(("n", "rank"), [(29, 29), (45, 45), (46, 45), (61, 59), (100, 96)])
def test_the_quantile_limit_is_the_order_statistic_of_wilks(n, rank):
    values = np.random.default_rng(0).permutation(n) + 1.0
    assert quantile_upper(values, 0.9, 0.05) == rank
    assert (
        stats.beta.cdf(0.9, rank, n - rank + 1)
        <= 0.05
        < stats.beta.cdf(0.9, rank - 1, n - rank + 2)
    )


@pytest.mark.parametrize("n", [0, 1, 28])
def test_too_few_values_limit_no_quantile(n):
    assert quantile_upper(np.ones(n), 0.9, 0.05) == np.inf
