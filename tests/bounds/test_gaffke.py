import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from eout.bounds import gaffke
from eout.bounds.binomial import binomial_upper
from eout.bounds.gaffke import (
    dirichlet_quantile,
    dirichlet_tail,
    mean_upper,
    negative_mean_p_value,
    ratio_upper,
)


def test_limits_match_the_reference_values(data):
    entries = json.loads((data / "limit_oracles.json").read_text())
    cases = [entry for entry in entries if entry["method"] == "gaffke_upper"]
    assert len(cases) == 4
    for case in cases:
        values, counts, top, delta = case["input"].values()
        rows = np.repeat(np.array(values, float), counts)
        exact = dirichlet_quantile(*gaffke._tallied(rows, top), delta)
        assert exact == pytest.approx(case["output"], rel=1e-6)
        assert exact <= mean_upper(rows, top, delta) <= 1.003 * exact


@pytest.mark.parametrize(
    ("levels", "counts"),
    [
        ([0, 0.5, 1], [1, 1, 1]),
        ([0, 1, 1000], [360, 40, 1]),
        ([0, 0.999, 1], [3, 50, 1]),
        (np.linspace(0, 1, 40) ** 6, np.ones(40)),
    ],
)
@pytest.mark.parametrize("delta", [0.2, 0.01])
def test_the_tail_is_that_of_dirichlet_draws(levels, counts, delta):
    levels, counts = np.array(levels, float), np.array(counts, float)
    t = dirichlet_quantile(levels, counts, delta)
    sums = np.random.default_rng(0).dirichlet(counts, 100_000) @ levels
    assert np.mean(sums > t) == pytest.approx(delta, abs=4 * (delta / 100_000) ** 0.5)


@pytest.mark.parametrize("n", [1, 2, 30, 10_000, 10**8])
@pytest.mark.parametrize("delta", [0.3, 0.05, 1e-10])
@pytest.mark.parametrize("share", [0, 0.1, 0.9])
def test_the_quadrature_is_within_its_margin_where_the_tail_is_known(n, delta, share):
    k = int(share * n)
    gaps = np.array([0, 1]) - binomial_upper(k, n, delta)
    tail = dirichlet_tail(gaps, np.array([n - k, k + 1.0]))
    assert tail == pytest.approx(delta, rel=0.005)


@given(st.integers(0, 40), st.integers(0, 40))
def test_on_zeros_and_ones_it_is_the_exact_binomial_limit(zeros, ones):
    values, exact = np.repeat([0.0, 1.0], [zeros, ones]), binomial_upper(ones, zeros + ones, 0.05)
    assert mean_upper(values, 1, 0.05) == pytest.approx(exact)
    assert ratio_upper(values, np.ones(len(values)), 0.05) == pytest.approx(exact, rel=1e-5)


def test_order_and_units_change_nothing():
    values = np.random.default_rng(0).beta(0.3, 3, 200)
    limit = mean_upper(values, 1, 0.05)
    assert mean_upper(np.sort(values), 1, 0.05) == limit
    assert mean_upper(1e200 * values - 3e200, -2e200, 0.05) == pytest.approx(1e200 * (limit - 3))


def test_rounding_to_levels_only_raises_the_limit_and_by_little(monkeypatch):
    values = np.random.default_rng(0).beta(0.3, 3, 3000)
    rounded = mean_upper(values, 1, 0.05)
    monkeypatch.setattr(gaffke, "MOST_LEVELS", 3000)
    assert 0 < rounded - mean_upper(values, 1, 0.05) < 5e-4


def test_the_test_of_two_unequal_stakes_is_binomial():
    values = np.repeat([-5.0, 0, 1], [14, 400, 36])
    assert negative_mean_p_value(values, 1) == pytest.approx(stats.binom.sf(13, 50, 1 / 6))
    assert negative_mean_p_value(np.zeros(9), 1) == 1


def test_the_limit_on_a_ratio_is_the_quantile_of_the_weighted_ratio():
    rng = np.random.default_rng(0)
    wholes = rng.random(50)
    parts = wholes * rng.beta(0.5, 2, 50)
    weights = rng.dirichlet(np.ones(51), 100_000)
    ratios = (weights @ np.append(parts, 1)) / (weights @ np.append(wholes, 1))
    assert np.mean(ratios > ratio_upper(parts, wholes, 0.05)) == pytest.approx(0.0495, abs=0.003)


def test_the_margin_covers_the_quadrature_far_out_in_the_tail():
    # With only the pseudo-observation above 0, the tail is a product.
    counts = np.array([5e5, 5e5, 1])
    for depth in np.linspace(2, 60, 120):
        gaps = np.array([-1.1e-6 * depth, -0.9e-6 * depth, 1])
        exact = np.exp(-counts[:2] @ np.log1p(-gaps[:2]))
        assert dirichlet_tail(gaps, counts) / exact == pytest.approx(1, abs=0.005)
