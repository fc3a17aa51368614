"""The classical generalisation bounds, worked in logarithms. Standard library only.

A *bound* is a limit on the probability that E_in and E_out differ by more than epsilon for some
hypothesis. A *penalty* is the epsilon at which that limit is delta. Neither is clipped at 1.
"""

import math
from fractions import Fraction

from eout.errors import InputError
from eout.theory.checks import LARGEST, choice, real, risk, tolerance, whole
from eout.theory.counting import LN2, binomial_sum, log_binomial_sum

GROWTHS = ("sauer", "power")
ROWS_PER_DIMENSION = 10  # the rule of thumb


def _exp(log: float) -> float:
    try:
        return math.exp(log)
    except OverflowError:
        return math.inf


def _log_union(hypotheses: int) -> float:
    return math.log(2 * whole("hypotheses", hypotheses, most=None))


def log_hoeffding(n: int, epsilon: float, hypotheses: int = 1) -> float:
    """The natural logarithm of `hoeffding`, finite where that is too small or large for a float."""
    return _log_union(hypotheses) - 2 * tolerance(epsilon) ** 2 * whole("n", n)


def hoeffding(n: int, epsilon: float, hypotheses: int = 1) -> float:
    """2 M exp(-2 epsilon^2 n): Hoeffding's bound, with the union bound over M hypotheses.

    >>> round(hoeffding(1000, 0.05), 4), round(hoeffding(1000, 0.05, hypotheses=100), 2)
    (0.0135, 1.35)
    """
    return _exp(log_hoeffding(n, epsilon, hypotheses))


def finite_penalty(n: int, hypotheses: int, delta: float) -> float:
    """sqrt(ln(2 M / delta) / 2n): with probability 1 - delta, no gap among M is wider.

    The hypothesis of least E_in is then within twice this of the best of the M.

    >>> round(finite_penalty(1000, 100, 0.05), 4)
    0.0644
    """
    return math.sqrt((_log_union(hypotheses) - math.log(risk(delta))) / (2 * whole("n", n)))


def finite_sample_size(hypotheses: int, epsilon: float, delta: float) -> int:
    """The least n at which `hoeffding` is at most delta. It is sufficient, not necessary.

    >>> finite_sample_size(100, 0.1, 0.05)
    415
    """
    log = _log_union(hypotheses) - math.log(risk(delta))
    return math.ceil(Fraction(log) / (2 * Fraction(tolerance(epsilon)) ** 2))


def bounding_function(n: int, k: int) -> int:
    """B(n, k): the most dichotomies that n points can have if no k of them are shattered.

    >>> bounding_function(4, 3)
    11
    """
    return binomial_sum(whole("n", n, 0), whole("the break point k", k) - 1)


def _log_growth(n: int, d_vc: int, growth: str) -> float:
    d = whole("the VC dimension", d_vc, 0)
    if choice("growth", growth, GROWTHS) == "sauer" or d == 0:
        return log_binomial_sum(n, d)
    if n == 1 or d == 1:
        return math.log(n + 1)
    return d * math.log(n)


def log_growth_bound(n: int, d_vc: int, growth: str = "sauer") -> float:
    """The natural logarithm of a limit on the growth function m(n) of any set of that dimension.

    "sauer" is C(n, 0) + ... + C(n, d_vc). "power" is n^d_vc, as courses have it; where n or d_vc
    is 1 that is too small to be true, and n^d_vc + 1 stands in.

    >>> round(math.exp(log_growth_bound(100, 3))), round(math.exp(log_growth_bound(9, 1, "power")))
    (166751, 10)
    """
    return _log_growth(whole("n", n), d_vc, growth)


def log_vc_bound(n: int, d_vc: int, epsilon: float, growth: str = "sauer") -> float:
    """The natural logarithm of `vc_bound`, finite where that is too small or large for a float."""
    n = whole("n", n)
    return 2 * LN2 + _log_growth(2 * n, d_vc, growth) - tolerance(epsilon) ** 2 * n / 8


def vc_bound(n: int, d_vc: int, epsilon: float, growth: str = "sauer") -> float:
    """4 m(2n) exp(-epsilon^2 n / 8). Past 1e308 it is inf: see `log_vc_bound`.

    >>> round(vc_bound(29_300, 3, 0.1, growth="power"), 4)
    0.0999
    """
    return _exp(log_vc_bound(n, d_vc, epsilon, growth))


def vc_penalty(n: int, d_vc: int, delta: float, growth: str = "sauer") -> float:
    """sqrt(8/n ln(4 m(2n) / delta)): with probability 1 - delta, no gap is wider.

    >>> round(vc_penalty(10_000, 50, 0.05), 3)
    0.53
    """
    n = whole("n", n)
    return math.sqrt(8 / n * (2 * LN2 + _log_growth(2 * n, d_vc, growth) - math.log(risk(delta))))


def vc_interval(
    e_in: float, n: int, d_vc: int, delta: float, growth: str = "sauer"
) -> tuple[float, float]:
    """E_in minus and plus `vc_penalty`. E_out lies in this interval with probability 1 - delta.

    The lower end stops at 0. The upper end is left as it is: from 1 on it is vacuous.

    >>> [round(end, 3) for end in vc_interval(0.1, 100_000, 3, 0.05)]
    [0.044, 0.156]
    """
    e_in = real("E_in", e_in, 0, 1)
    penalty = vc_penalty(n, d_vc, delta, growth)
    return max(0.0, e_in - penalty), e_in + penalty


def vc_sample_size(d_vc: int, epsilon: float, delta: float, growth: str = "sauer") -> int:
    """The least n at which `vc_bound` is at most delta. It is sufficient, not necessary.

    >>> vc_sample_size(3, 0.1, 0.1), vc_sample_size(3, 0.1, 0.1, growth="power")
    (27735, 29300)
    """
    goal = math.log(risk(delta))
    # The bound's logarithm is concave in n and starts above 0, so it crosses the goal once.
    low, high = 1, 2
    while log_vc_bound(high, d_vc, epsilon, growth) > goal:
        low, high = high, 2 * high
        if high > LARGEST:
            raise InputError("that takes more than 1e99 rows. Give a larger epsilon.")
    while high - low > 1:
        middle = (low + high) // 2
        if log_vc_bound(middle, d_vc, epsilon, growth) > goal:
            low = middle
        else:
            high = middle
    return high


def rademacher_penalty(n: int, d_vc: int, delta: float, growth: str = "sauer") -> float:
    """sqrt(2 ln(2n m(n)) / n) + sqrt(2/n ln(1 / delta)) + 1/n.

    >>> round(rademacher_penalty(10_000, 50, 0.05, growth="power"), 3)
    0.331
    """
    n = whole("n", n)
    complexity = math.log(2 * n) + _log_growth(n, d_vc, growth)
    return math.sqrt(2 * complexity / n) + math.sqrt(-2 * math.log(risk(delta)) / n) + 1 / n


def parrondo_penalty(n: int, d_vc: int, delta: float, growth: str = "sauer") -> float:
    """Parrondo and Van den Broek's: the positive root of e^2 = (2e + ln(6 m(2n) / delta)) / n.

    >>> round(parrondo_penalty(10_000, 50, 0.05, growth="power"), 3)
    0.224
    """
    n = whole("n", n)
    log = math.log(6) + _log_growth(2 * n, d_vc, growth) - math.log(risk(delta))
    return 1 / n + math.sqrt((1 / n + log) / n)


def devroye_penalty(n: int, d_vc: int, delta: float, growth: str = "sauer") -> float:
    """Devroye's: the positive root of e^2 = (4e (1 + e) + ln(4 m(n^2) / delta)) / 2n.

    There is none for one or two rows, where the result is inf.

    >>> round(devroye_penalty(10_000, 50, 0.05, growth="power"), 3)
    0.215
    """
    n = whole("n", n)
    log = 2 * LN2 + _log_growth(n * n, d_vc, growth) - math.log(risk(delta))
    if n <= 2:
        return math.inf
    return 1 / (n - 2) + math.sqrt((1 / (n - 2) + log / 2) / (n - 2))


PENALTIES = {
    "VC": vc_penalty,
    "Rademacher": rademacher_penalty,
    "Parrondo-Van den Broek": parrondo_penalty,
    "Devroye": devroye_penalty,
}
