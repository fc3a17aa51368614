import json
import math
import subprocess
import sys
from decimal import Decimal
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eout import InputError, theory
from eout.theory.bounds import PENALTIES
from eout.theory.counting import binomial_sum, log_binomial_sum


def growth(case):
    return "sauer" if case.m == "sauer" else "power"


def penalty(function):
    return lambda c: function(c.N, c.dvc, c.delta, growth(c))


ORACLES = {
    "hoeffding_delta": lambda c: Decimal(theory.log_hoeffding(c.N, c.eps)).exp(),
    "finite_class_eps": lambda c: theory.finite_penalty(c.N, c.M, c.delta),
    "finite_class_erm_excess": lambda c: 2 * theory.finite_penalty(c.N, c.M, c.delta),
    "finite_class_N": lambda c: theory.finite_sample_size(c.M, c.gamma, c.delta),
    "growth_positive_rays": lambda c: theory.PositiveRays().growth(c.N),
    "growth_positive_intervals": lambda c: theory.PositiveIntervals().growth(c.N),
    "growth_convex_sets": lambda c: theory.ConvexSets().growth(c.N),
    "growth_stumps_1d": lambda c: theory.Stumps(1).growth(c.N),
    "growth_perceptron": lambda c: theory.Perceptrons(c.d).growth(c.N),
    "bounding_function": lambda c: theory.bounding_function(c.N, c.k),
    "log_sauer": lambda c: theory.log_growth_bound(c.N, c.dvc),
    "vc_delta": lambda c: theory.vc_bound(c.N, c.dvc, c.eps, growth(c)),
    "vc_log_delta": lambda c: theory.log_vc_bound(c.N, c.dvc, c.eps, growth(c)),
    "vc_omega": penalty(theory.vc_penalty),
    "vc_sample_complexity": lambda c: theory.vc_sample_size(c.dvc, c.eps, c.delta, growth(c)),
    "rademacher_penalty": penalty(theory.rademacher_penalty),
    "parrondo_van_den_broek": penalty(theory.parrondo_penalty),
    "devroye": penalty(theory.devroye_penalty),
}


@pytest.mark.parametrize("name", ORACLES)
def test_formulas_agree_with_high_precision_values(data, name):
    cases = [o for o in json.loads((data / "oracles.json").read_text()) if o["name"] == name]
    assert cases
    for case in cases:
        inputs = {
            key: float(value) if isinstance(value, str) and key != "m" else value
            for key, value in case["inputs"].items()
        }
        ours = ORACLES[name](SimpleNamespace(**inputs))
        if isinstance(ours, int):
            assert ours == int(case["value"]), case
        else:
            assert abs(Decimal(ours) / Decimal(case["value"]) - 1) < 1e-9, case


@given(st.integers(1, 400) | st.integers(1, 10**24), st.integers(0, 420))
def test_sauers_sum_and_its_logarithm_match_plain_integers(n, d):
    plain = sum(math.comb(n, i) for i in range(d + 1))
    assert binomial_sum(n, d) == plain
    assert log_binomial_sum(n, d) == pytest.approx(math.log(plain), rel=1e-13)


@pytest.mark.parametrize("n", [10**6 + 1, 10**9 - 1, 10**14 + 1])
def test_half_of_the_binomials_sum_to_half(n):
    assert log_binomial_sum(n, n // 2) == pytest.approx((n - 1) * math.log(2), rel=1e-12)


@given(st.integers(1, 60), st.integers(2, 60))
def test_the_bounding_function_obeys_its_recursion(n, k):
    B = theory.bounding_function
    assert B(n, k) == B(n - 1, k) + B(n - 1, k - 1)


def test_the_power_form_is_never_below_sauers_sum():
    for n in range(1, 12):
        for d in range(12):
            assert theory.log_growth_bound(n, d, "power") >= theory.log_growth_bound(n, d) - 1e-12


@given(
    st.integers(0, 10**4),
    st.floats(1e-3, 1),
    st.floats(1e-300, 0.99),
    st.sampled_from(["sauer", "power"]),
)
def test_the_sample_size_is_where_the_penalty_reaches_epsilon(d, epsilon, delta, form):
    n = theory.vc_sample_size(d, epsilon, delta, form)
    assert theory.vc_penalty(n, d, delta, form) <= epsilon * (1 + 1e-14)
    assert theory.vc_penalty(n - 1, d, delta, form) > epsilon * (1 - 1e-14)


def test_huge_numbers_neither_overflow_nor_are_clipped():
    for function in PENALTIES.values():
        assert 0 < function(1e12, 1e4, 1e-300) < 0.002
        assert 0 < function(10**100, 10**50, 5e-324) < 1e-20
    assert theory.log_vc_bound(1e12, 1e4, 0.001) == pytest.approx(76134.141397)
    assert theory.vc_bound(1e12, 1e4, 0.001) == math.inf
    assert theory.hoeffding(1, 0.1, 10**400) == math.inf
    assert theory.vc_bound(100, 3, 0.1, "power") == pytest.approx(28239900.8827)
    assert theory.finite_sample_size(1, 1e-200, 0.5) > 10**399
    exact = theory.bounding_function(1e12, 10_001)
    assert math.log(exact) == pytest.approx(theory.log_growth_bound(1e12, 1e4), rel=1e-13)
    assert theory.vc_interval(0.1, 10, 3, 0.05)[1] > 1
    assert theory.devroye_penalty(2, 1, 0.05) == math.inf


@pytest.mark.parametrize(
    ("function", "arguments", "words"),
    [
        (theory.hoeffding, (0, 0.1), "n must be a whole number of at least 1, not 0"),
        (theory.hoeffding, (2.5, 0.1), "not 2.5"),
        (theory.hoeffding, (True, 0.1), "not True"),
        (theory.hoeffding, ("10", 0.1), 'not "10"'),
        (theory.hoeffding, (10**5000, 0.1), "5,001 digits"),
        (theory.hoeffding, (10, math.nan), "epsilon must be above 0 and at most 1"),
        (theory.hoeffding, (10, 0.1, math.inf), "hypotheses"),
        (theory.vc_penalty, (10, -1, 0.1), "VC dimension"),
        (theory.vc_penalty, (10, 3, 1), "delta must be above 0 and below 1"),
        (theory.vc_bound, (10, 3, 0.1, "saur"), 'Did you mean "sauer"'),
        (theory.vc_sample_size, (3, 1e-200, 0.1), "larger epsilon"),
        (theory.bounding_function, (10, 0), "break point"),
        (theory.bounding_function, (10**12, 10**11), "too many to work out"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_invalid_numbers_get_one_clear_line(function, arguments, words):
    with pytest.raises(InputError, match=words):
        function(*arguments)


def test_the_bounds_need_only_the_standard_library():
    code = "import sys, eout; eout.theory.vc_penalty(9, 3, .1); sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_every_public_name_loads_as_a_function_or_class():
    assert all(callable(getattr(theory, name)) for name in theory.__all__)
    assert dir(theory) == sorted(theory.__all__)
