"""`eout theory bound`: what the classical bounds say of N rows, or of a wanted epsilon."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

from eout import theory
from eout.cli.counts import MaybeCount
from eout.cli.output import say_json
from eout.cli.theory import wording
from eout.cli.theory.options import (
    Confidence,
    Delta,
    Growth,
    Json,
    Plot,
    check_picture,
    delta_of,
    draw,
)
from eout.errors import InputError
from eout.text import figure
from eout.theory import bounds
from eout.theory.checks import LARGEST, real, whole

MOST_LOG = 9000  # B(N, k) is worked out exactly up to about 4,000 digits


@dataclass
class Answer:
    """What was asked, and all that follows from it; the rest is None."""

    n: int | None
    vc_dimension: int | None
    hypotheses: int | None
    growth: str | None
    delta: float
    epsilon: float | None
    e_in: float | None
    penalty: float | None = None
    vacuous: bool | None = None
    penalties: dict[str, float] = field(default_factory=dict)
    interval: tuple[float, float] | None = None
    bound: float | None = None
    log_bound: float | None = None
    bounding_function: int | None = None
    log_bounding_function: float | None = None
    sample_size: int | None = None
    rule_of_thumb: int | None = None


def command(
    *,
    n: MaybeCount = None,
    vc_dimension: MaybeCount = None,
    break_point: MaybeCount = None,
    hypotheses: MaybeCount = None,
    epsilon: float | None = None,
    delta: Delta = None,
    confidence: Confidence = None,
    e_in: float | None = None,
    growth: Growth = "sauer",
    plot: Plot = None,
    json: Json = False,
) -> int:
    """Hoeffding's bound, the VC bound and related bounds, with sample sizes.

    Example: eout theory bound --n 1000 --hypotheses 100 --epsilon 0.05
    Example: eout theory bound --n 10000 --vc-dimension 3 --plot bounds.png
    Example: eout theory bound --vc-dimension 3 --epsilon 0.1 --growth power

    Parameters
    ----------
    n
        The number of training rows, such as 1000 or 1e12. This gives the penalties.
    vc_dimension
        The VC dimension of the hypothesis set.
    break_point
        The set's break point k, which is its VC dimension plus 1.
    hypotheses
        The size M of a finite set. Without this, --vc-dimension or --break-point, M is 1.
    epsilon
        A gap between E_in and E_out. This gives the sample size and, with --n, the bound.
    e_in
        A training error. With --n, this gives the interval for E_out.
    """
    check_picture(plot)
    if sum(size is not None for size in (vc_dimension, break_point, hypotheses)) > 1:
        raise InputError("give only one of --vc-dimension, --break-point and --hypotheses.")
    if n is None and (epsilon is None or e_in is not None):
        raise InputError(
            "give --n for the penalties and the interval, or --epsilon for a sample size."
        )
    if break_point is not None:
        vc_dimension = whole("--break-point", break_point) - 1
    if vc_dimension is None and hypotheses is None:
        hypotheses = 1
    form = None if vc_dimension is None else growth
    found = Answer(n, vc_dimension, hypotheses, form, delta_of(delta, confidence), epsilon, e_in)
    if vc_dimension is not None:
        _by_dimension(found, vc_dimension, growth)
    elif hypotheses is not None:
        _by_count(found, hypotheses)
    _conclude(found)
    many, mark = hypotheses or 1, n or min(found.sample_size or 1, LARGEST)
    draw(
        plot,
        lambda axis: theory.plot_penalties(
            axis, vc_dimension, found.delta, growth, hypotheses=many, n=mark
        ),
    )
    if json:
        say_json(found)
    else:
        wording.answer(_headline(found), wording.facts(_facts(found)))
    return 0


def _by_count(found: Answer, hypotheses: int) -> None:
    if found.n is not None:
        found.penalties["hoeffding"] = bounds.finite_penalty(found.n, hypotheses, found.delta)
    if found.epsilon is not None:
        found.sample_size = bounds.finite_sample_size(hypotheses, found.epsilon, found.delta)
        if found.n is not None:
            found.log_bound = bounds.log_hoeffding(found.n, found.epsilon, hypotheses)


def _by_dimension(found: Answer, d: int, growth: str) -> None:
    found.rule_of_thumb = bounds.ROWS_PER_DIMENSION * d
    if found.n is not None:
        for function in bounds.PENALTIES.values():
            found.penalties[_key(function)] = function(found.n, d, found.delta, growth)
        found.log_bounding_function = bounds.log_growth_bound(found.n, d)
        if found.log_bounding_function < MOST_LOG:
            found.bounding_function = bounds.bounding_function(found.n, d + 1)
    if found.epsilon is not None:
        found.sample_size = bounds.vc_sample_size(d, found.epsilon, found.delta, growth)
        if found.n is not None:
            found.log_bound = bounds.log_vc_bound(found.n, d, found.epsilon, growth)


def _key(function: Callable[..., float]) -> str:
    return function.__name__.removesuffix("_penalty")


def _conclude(found: Answer) -> None:
    if found.penalties:
        found.penalty = penalty = next(iter(found.penalties.values()))
        found.vacuous = penalty >= 1
        if found.e_in is not None:
            e_in = real("--e-in", found.e_in, 0, 1)
            found.interval = max(0.0, e_in - penalty), e_in + penalty
    if found.log_bound is not None and abs(found.log_bound) < 700:
        found.bound = math.exp(found.log_bound)


def _headline(found: Answer) -> str:
    if found.vc_dimension is not None:
        subject = f"every hypothesis in a set of VC dimension {wording.count(found.vc_dimension)}"
    elif found.hypotheses and found.hypotheses > 1:
        subject = f"each of {wording.count(found.hypotheses)} hypotheses"
    else:
        subject = "one hypothesis, fixed beforehand"
    if found.n is not None and found.penalty is not None:
        gap = wording.limit(found.penalty)
        rows = f"on {wording.count(found.n)} row{'s' if found.n > 1 else ''}"
    else:
        gap, rows = f"{found.epsilon!r}", f"given {wording.count(found.sample_size or 0)} rows"
    return f"{wording.surely(found.delta)}, {rows}, E_out is within {gap} of E_in for {subject}."


def _facts(found: Answer) -> list[tuple[str, str]]:
    names = {_key(function): name for name, function in bounds.PENALTIES.items()}
    facts = [
        (f"{names.get(key, 'Hoeffding')} penalty", wording.limit(value))
        for key, value in found.penalties.items()
    ]
    if found.penalty is not None and (found.hypotheses or 0) > 1:
        excess = wording.limit(2 * found.penalty)
        facts.append(("Least E_in", f"has an E_out within {excess} of the best hypothesis's"))
    if found.interval is not None:
        low, high = found.interval
        facts.append(("E_out", f"from {math.floor(low * 1e4) / 1e4:g} to {wording.limit(high)}"))
    if found.log_bound is not None:
        event = f"P[some gap > {found.epsilon!r}]"
        facts.append(("Bound", f"{event} <= {wording.chance(found.log_bound)}"))
    if found.sample_size is not None:
        rows = wording.count(found.sample_size)
        facts.append(("Sample size", f"{rows} rows suffice for a gap of {found.epsilon!r}"))
    if found.vc_dimension is not None:
        usual = wording.count(found.rule_of_thumb or 0)
        facts.append(
            ("Rule of thumb", f"{usual} rows, or 10 for each dimension; this is no guarantee")
        )
        if found.log_bounding_function is not None:
            most = wording.from_log(found.log_bounding_function)
            if found.bounding_function is not None:
                most = wording.count(found.bounding_function)
            name = f"B(N, {figure(found.vc_dimension + 1)})"
            facts.append(("Bounding function", f"{name} = {most} dichotomies at most"))
    return facts
