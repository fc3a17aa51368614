"""Structural risk minimisation: among nested sets, choose the least E_in plus penalty."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
from numpy.polynomial.chebyshev import chebvander

from eout.arrays import Floats
from eout.errors import InputError
from eout.solvers.pocket import fit_pocket
from eout.text import counted
from eout.theory.bounds import vc_penalty
from eout.theory.checks import real, risk, whole
from eout.theory.pla import errors, weights_of
from eout.theory.points import as_points, as_signs, as_test_rows, check_scale, with_constant
from eout.theory.separation import separability

USUAL_DEGREE = 6
MOST_TERMS = 500
MOST_CELLS = 50_000_000
Rows = tuple[Floats, Floats]


@dataclass(frozen=True)
class RiskLevel:
    """One of the nested sets. Its hypothesis has E_out of at most `bound` = `e_in` + `penalty`."""

    d_vc: int
    e_in: float
    penalty: float
    bound: float
    e_out: float | None = None


@dataclass(frozen=True)
class RiskCurve:
    """`best` is the place in `levels` of the least bound; for polynomials, that is the degree.

    Delta is shared among the levels, so all their bounds hold at once, the chosen one too.
    """

    n: int
    delta: float
    levels: tuple[RiskLevel, ...]
    best: int


def structural_risk(
    e_in: Sequence[float], d_vc: Sequence[int], n: int, delta: float = 0.05, growth: str = "sauer"
) -> RiskCurve:
    """The risk curve of any sets fixed before the n rows were seen, from their E_in and dimension.

    >>> structural_risk([0.30, 0.10, 0.09], [3, 6, 10], n=50_000).best
    1
    """
    if np.ndim(e_in) != 1 or np.shape(e_in) != np.shape(d_vc) or not len(e_in):
        raise InputError("give two lists of one length: each set's E_in, and its VC dimension.")
    levels = []
    for error, dimension in zip(e_in, d_vc, strict=True):
        error = real("E_in", error, 0, 1)
        penalty = vc_penalty(n, dimension, risk(delta) / len(e_in), growth)
        levels.append(RiskLevel(int(dimension), error, penalty, error + penalty))
    best = min(range(len(levels)), key=lambda place: levels[place].bound)
    return RiskCurve(int(n), delta, tuple(levels), best)


def _on_a_line(train: Rows, test: Rows, max_degree: int) -> Iterator[tuple[float, float]]:
    """Exact: the polynomials of degree q give just the labellings with up to q changes of sign."""
    values, place = np.unique(train[0][:, 0], return_inverse=True)
    # wrong[s, i]: the errors on the first i values, if all of them are given sign s.
    wrong = np.zeros((2, len(values) + 1))
    for side, mistaken in enumerate((train[1] > 0, train[1] < 0)):
        wrong[side, 1:] = np.bincount(place, mistaken).cumsum()
    cuts = np.r_[-np.inf, (values[1:] + values[:-1]) / 2, np.inf]
    least = [wrong]  # the same, with up to q changes before a last stretch of sign s
    for _ in range(max_degree):
        least.append(wrong + np.minimum.accumulate(least[-1][::-1] - wrong, axis=1))
    for degree in range(max_degree + 1):
        side, end = int(least[degree][:, -1].argmin()), len(values)
        positive = np.full(len(test[1]), side == 1)
        for earlier in reversed(least[:degree]):
            end = int((earlier[1 - side] - wrong[side])[: end + 1].argmin())
            positive ^= test[0][:, 0] <= cuts[end]
            side = 1 - side
        yield least[degree][:, -1].min() / len(place), (positive != (test[1] > 0)).mean()


def _terms(points: Floats, training: Floats, max_degree: int) -> Floats:
    """A well-conditioned basis of the polynomials, lowest degree first, without the constant."""
    low, high = training.min(axis=0), training.max(axis=0)
    basis = chebvander((2 * points - low - high) / np.where(high > low, high - low, 1), max_degree)
    columns = np.arange(points.shape[1])
    terms = [
        basis[:, columns, np.bincount(factors, minlength=len(columns))].prod(axis=1)
        for degree in range(1, max_degree + 1)
        for factors in combinations_with_replacement(columns, degree)
    ]
    return np.column_stack(terms)


def _candidates(terms: Floats, signs: Floats, earlier: Floats, seed: int) -> Iterator[Floats]:
    """Weights to try. Finding the least E_in is NP-hard, unless it is 0."""
    yield earlier
    with suppress(InputError):
        if (separator := separability(terms, signs).weights) is not None:
            yield separator
            return
    regression = np.linalg.lstsq(with_constant(terms), signs, rcond=None)[0]
    for start in (regression, earlier):
        # Pocket takes steps of 1, so longer starting weights make its search finer.
        for length in (10, 100):
            w = start * length / (np.linalg.norm(start) or 1)
            yield weights_of(fit_pocket(terms, signs > 0, 2, seed=seed, start=(w[1:], w[:1])))


def _in_space(train: Rows, test: Rows, max_degree: int, seed: int) -> Iterator[tuple[float, float]]:
    (points, signs), d = train, train[0].shape[1]
    terms, test_terms = (_terms(rows, points, max_degree) for rows in (points, test[0]))
    best: Floats = np.array([1.0 if signs.sum() > 0 else -1.0])
    e_in = 1.0
    for degree in range(max_degree + 1):
        width = math.comb(degree + d, d) - 1
        own = np.ascontiguousarray(terms[:, :width])
        best = np.pad(best, (0, width + 1 - len(best)))
        if degree and e_in:
            tried = np.array(list(_candidates(own, signs, best, seed)))
            best = tried[errors(tried, own, signs).argmin()]
        e_in = errors(best[None], own, signs)[0]
        yield e_in, errors(best[None], test_terms[:, :width], test[1])[0]


def polynomial_risk(
    X: Any,
    y: Any,
    max_degree: int | None = None,
    *,
    delta: float = 0.05,
    growth: str = "sauer",
    test: Any = None,
    seed: int = 0,
) -> RiskCurve:
    """The risk curve of the signs of polynomials, of degree 0 to `max_degree`, on two classes.

    Degree q in d columns has VC dimension C(q + d, d). With one column E_in is the least possible.
    With more it is the least that pocket finds; the bound holds for that hypothesis all the same.
    `max_degree` is by default 6, or the highest with at most 500 terms.
    `test`, a pair (X, y), adds each level's error on those rows.

    >>> x = np.linspace(-1, 1, 5001)
    >>> polynomial_risk(x, abs(x) < 0.5).best
    2
    """
    points = check_scale(as_points(X, name="X"))
    train = points, as_signs(y, len(points))
    n, d = points.shape
    unseen = train if test is None else as_test_rows(test, d, y)
    most = min(MOST_TERMS, MOST_CELLS // max(n, len(unseen[0])))
    if max_degree is None:
        max_degree = max(1, sum(math.comb(q + d, d) <= most for q in range(1, USUAL_DEGREE + 1)))
    max_degree = whole("the highest degree", max_degree, most=MOST_TERMS - 1)
    seed = whole("the seed", seed, 0)
    dimensions = [math.comb(degree + d, d) for degree in range(max_degree + 1)]
    if dimensions[-1] > most:
        fitting = sum(dimension <= most for dimension in dimensions) - 1
        raise InputError(
            f"degree {max_degree} in {counted(d, 'column')} has more than {most} terms, the limit. "
            + (f"Give a highest degree of {fitting} or less." if fitting > 0 else "Use less data.")
        )
    vc_penalty(n, 1, delta, growth)  # refuses bad settings before the work
    fits = (
        _on_a_line(train, unseen, max_degree)
        if d == 1
        else _in_space(train, unseen, max_degree, seed)
    )
    e_in, e_out = zip(*fits, strict=True)
    curve = structural_risk(e_in, dimensions, n, delta, growth)
    if test is None:
        return curve
    tested = (replace(level, e_out=float(e)) for level, e in zip(curve.levels, e_out, strict=True))
    return replace(curve, levels=tuple(tested))
