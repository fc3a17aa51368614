import json

import numpy as np
import pytest
from scipy import stats

from eout.bounds import sizes
from eout.bounds.sizes import rows_to_certify, rows_to_compare


def chance_of_certifying(n, expected, target, delta):
    allowed = stats.binom.ppf(delta, n, target)
    allowed -= stats.binom.cdf(allowed, n, target) > delta
    return stats.binom.cdf(allowed, n, expected)


@pytest.mark.parametrize(
    ("expected", "target"), [(0.03, 0.05), (0, 0.02), (0.001, 0.01), (0.4, 0.47), (0.5, 0.99)]
)
@pytest.mark.parametrize(
    ("delta", "assurance"), [(0.05, 0.8), (0.001, 0.95), (0.2, 0.5), (0.05, 0.2)]
)
def test_the_planned_size_follows_the_last_that_falls_short(expected, target, delta, assurance):
    planned = rows_to_certify(expected, target, delta, assurance)
    n = np.arange(1, 3 * planned + 50)
    short = n[chance_of_certifying(n, expected, target, delta) < assurance]
    assert planned == short.max(initial=0) + 1


def test_sizes_match_the_reference_values(data):
    checked = 0
    for case in json.loads((data / "oracles.json").read_text()):
        if case["name"] in ("planner_stable_n", "zero_error_N"):
            given = {name: float(value) for name, value in case["inputs"].items()}
            planned = rows_to_certify(given.get("p", 0), given["eps"], given["delta"], 0.8)
            assert planned == int(case["value"])
            checked += 1
    assert checked >= 5


@pytest.mark.parametrize(
    ("difference", "disagreement"), [(0.1, 0.2), (0.1, 0.1), (0.2, 1.0), (0.25, 0.95), (0.2, 0.6)]
)
def test_the_size_for_a_comparison_follows_the_last_that_falls_short(difference, disagreement):
    planned = rows_to_compare(difference, disagreement, 0.05, 0.8)
    m = np.arange(2 * planned)
    win_rate = (1 + difference / disagreement) / 2
    given_m = stats.binom.sf(stats.binom.isf(0.025, m, 0.5), m, win_rate)
    power = stats.binom.pmf(m, m[:, None], disagreement) @ given_m
    assert planned == m[power < 0.8].max() + 1


def test_huge_plans_are_close_to_the_exact_answer(monkeypatch):
    exact = rows_to_certify(0.3, 0.301, 0.05, 0.8), rows_to_compare(0.01, 0.2, 0.05, 0.8)
    monkeypatch.setattr(sizes, "MOST_EXACT_ERRORS", 0)
    monkeypatch.setattr(sizes, "MOST_EXACT_DISAGREEMENTS", 0)
    rough = rows_to_certify(0.3, 0.301, 0.05, 0.8), rows_to_compare(0.01, 0.2, 0.05, 0.8)
    assert rough == pytest.approx(exact, rel=0.02)
