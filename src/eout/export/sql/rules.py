"""Each kind of decision rule as SQL, from the expressions of a model's outputs."""

from collections.abc import Sequence
from functools import singledispatch
from itertools import pairwise

from eout.errors import InputError
from eout.export.sql.dialects import Dialect
from eout.export.sql.layout import case, total
from eout.model.decisions import (
    LABEL_SEPARATOR,
    Abstention,
    Intervals,
    LabelSets,
    Stored,
    Threshold,
)
from eout.model.points import LOG_FLOOR, POINT, WithPoints, log_odds
from eout.model.rules import Clipped, LeastCost, Rule

# A smaller cost times a small probability could underflow.
SMALLEST_COST = 1e-9


@singledispatch
def decision(rule: Rule, outputs: Sequence[str], labels: Sequence[str], sql: Dialect) -> str:
    """The prediction that a rule makes from the expressions of a model's outputs."""
    raise InputError("this model's decision rule has no SQL. Use eout predict.")


@decision.register
def _clipped(rule: Clipped, outputs: Sequence[str], labels: Sequence[str], sql: Dialect) -> str:
    amount = sql.greatest([outputs[0], sql.double(0)]) if rule.never_negative else outputs[0]
    return sql.clipped(amount, *rule.range) if rule.range else amount


@decision.register
def _cheapest(rule: LeastCost, outputs: Sequence[str], labels: Sequence[str], sql: Dialect) -> str:
    if rule.costs is not None:
        pairs = zip(rule.costs.stakes(SMALLEST_COST), outputs, strict=True)
        outputs = [times(cost, share, sql) for cost, share in pairs]
    return first_greatest(outputs, labels, sql)


@decision.register
def _as_before(
    rule: Stored | WithPoints, outputs: Sequence[str], labels: Sequence[str], sql: Dialect
) -> str:
    return decision(rule.base, outputs, labels, sql)


@decision.register
def _flagged(rule: Threshold, outputs: Sequence[str], labels: Sequence[str], sql: Dialect) -> str:
    reached = f"{outputs[rule.positive]} >= {sql.number(rule.cut)}"
    return case([(reached, labels[rule.positive])], labels[1 - rule.positive])


@singledispatch
def further(rule: Rule, outputs: Sequence[str], sql: Dialect) -> dict[str, str]:
    """The answers that a rule gives besides the prediction, by name."""
    return {}


@further.register
def _abstain(rule: Abstention, outputs: Sequence[str], sql: Dialect) -> dict[str, str]:
    return {"abstain": f"({sql.greatest(outputs)} < {sql.number(rule.cut)})"}


@further.register
def _label_set(rule: LabelSets, outputs: Sequence[str], sql: Dialect) -> dict[str, str]:
    predicted = decision(rule, outputs, [str(code) for code in range(len(outputs))], sql)
    members = (
        case(
            [
                (
                    f"{share} >= {sql.number(rule.cut)} OR ({predicted}) = {code}",
                    sql.text(LABEL_SEPARATOR + label),
                )
            ],
            sql.text(""),
        )
        for code, (share, label) in enumerate(zip(outputs, rule.classes, strict=True))
    )
    joined = "\n|| ".join(members)
    return {"labels": f"substr({joined}, {len(LABEL_SEPARATOR) + 1})"}


@further.register
def _interval(rule: Intervals, outputs: Sequence[str], sql: Dialect) -> dict[str, str]:
    stored, centre = rule.decision, f"({decision(rule, outputs, (), sql)})"
    points = list(zip(stored.predictions, stored.scales, strict=True)) or [(0.0, 1.0)]
    ramps = [
        f"{sql.number((y1 - y0) / (x1 - x0))} * "
        f"({sql.clipped(centre, x0, x1)} - ({sql.number(x0)}))"
        for (x0, y0), (x1, y1) in pairwise(points)
    ]
    radius = f"{sql.double(stored.threshold)} * ({total([sql.double(points[0][1]), *ramps])})"
    ends = {"lower": f"{centre} - {radius}", "upper": f"{centre} + {radius}"}
    return {name: decision(rule, [end], (), sql) for name, end in ends.items()}


@further.register
def _points(rule: WithPoints, outputs: Sequence[str], sql: Dialect) -> dict[str, str]:
    logs = [f"ln({sql.greatest([share, sql.double(LOG_FLOOR)])})" for share in outputs]
    against = f"{logs[1 - rule.positive]} - {logs[rule.positive]}"
    score = f"({against} + {sql.number(log_odds(0))}) / {sql.number(POINT)}"
    return further(rule.base, outputs, sql) | {"points": f"CAST(round({score}) AS INTEGER)"}


def first_greatest(items: Sequence[str], results: Sequence[str], sql: Dialect) -> str:
    if len(items) == 2:
        return case([(f"{items[1]} > {items[0]}", results[1])], results[0])
    branches = list(zip(items, results, strict=True))
    return case(branches[:-1], results[-1], sql.greatest(items))


def times(factor: float, item: str, sql: Dialect) -> str:
    return item if factor == 1 else f"{sql.number(factor)} * {item}"
