"""Partial sums of binomial coefficients: exactly, or as logarithms at any size."""

import math

from eout.errors import InputError

LN2 = math.log(2)
MOST_DIGITS = 300_000


def _stirling_error(n: int) -> float:
    """ln n! less Stirling's formula, to full precision from n = 30."""
    x = 1 / n
    return x * (1 / 12 - x * x * (1 / 360 - x * x * (1 / 1260 - x * x / 1680)))


def _log_binomial(n: int, k: int) -> float:
    """ln C(n, k) for k up to n / 2. Differences of lgamma would cancel to nothing for large n."""
    if k < 30:
        return math.log(math.comb(n, k))
    return (
        k * math.log(n / k)
        - (n - k) * math.log1p(-k / n)
        + math.log(n / (n - k) / (2 * math.pi * k)) / 2
        + _stirling_error(n)
        - _stirling_error(k)
        - _stirling_error(n - k)
    )


def log_binomial_sum(n: int, d: int) -> float:
    """ln of C(n, 0) + ... + C(n, d). Any error beyond rounding is upward and under 1e-9 of it."""
    if d >= n or (2 * d >= n and n > 10**9):
        return n * LN2
    if 2 * d >= n:
        return n * LN2 + math.log1p(-math.exp(log_binomial_sum(n, n - d - 1) - n * LN2))
    # Terms relative to the largest. Each ratio is below the last, so a geometric series bounds
    # whatever is left when the loop ends.
    total = term = 1.0
    i = d
    while i > max(0, d - 200_000) and term > 1e-22:
        term *= i / (n - i + 1)
        total += term
        i -= 1
    return _log_binomial(n, d) + math.log(total + term * (i / (n - 2 * i + 1)))


def binomial_sum(n: int, d: int) -> int:
    """C(n, 0) + ... + C(n, d), exactly.

    >>> binomial_sum(4, 2), binomial_sum(4, 9)
    (11, 16)
    """
    digits = log_binomial_sum(n, d) / math.log(10)
    terms = max(0, min(d, n - d - 1))
    if digits > MOST_DIGITS or digits * terms > 1e10:
        raise InputError(
            f"that count has about {digits:,.0f} digits, too many to work out exactly. "
            "Give smaller numbers; log_growth_bound and eout theory bound work in logarithms."
        )
    if d >= n:
        return 1 << n
    total = term = 1
    for i in range(terms):
        term = term * (n - i) // (i + 1)
        total += term
    return total if terms == d else (1 << n) - total
