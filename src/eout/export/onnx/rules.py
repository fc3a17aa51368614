"""Each kind of rule as ONNX: from a model's outputs, [n, k], to its answers, [n]."""

from dataclasses import dataclass, field
from functools import singledispatch

import numpy as np

from eout.errors import InputError
from eout.export.onnx.graph import Value
from eout.model.decisions import LABEL_SEPARATOR, Abstention, Intervals, LabelSets, Threshold
from eout.model.points import LOG_FLOOR, POINT, WithPoints, log_odds
from eout.model.rules import Clipped, LeastCost

# A runtime adds up trees in another order than NumPy, which must not break a tie between classes.
TIE = 1e-13


@dataclass(frozen=True)
class Answers:
    """Class codes or numbers, and any further outputs with their types."""

    prediction: Value
    columns: dict[str, tuple[Value, type]] = field(default_factory=dict)


@singledispatch
def answers(rule: object, outputs: Value) -> Answers:
    raise InputError(
        "this model's decision rule has no ONNX form. Fit again without --guarantee, or use eout "
        "predict."
    )


@answers.register
def _least_cost(rule: LeastCost, outputs: Value) -> Answers:
    at_stake = outputs if rule.costs is None else outputs * np.array(rule.costs.stakes(), float)
    best = at_stake >= at_stake.row_max() * (1 - TIE)
    return Answers(best.cast(float).op("ArgMax", axis=1, keepdims=0))


@answers.register
def _clipped(rule: Clipped, outputs: Value) -> Answers:
    amounts = outputs.column(0).at_least(0) if rule.never_negative else outputs.column(0)
    return Answers(amounts if rule.range is None else amounts.clip(*rule.range))


@answers.register
def _threshold(rule: Threshold, outputs: Value) -> Answers:
    reached = outputs.column(rule.positive) >= rule.cut
    return Answers(reached.choose(rule.positive, 1 - rule.positive))


@answers.register
def _abstention(rule: Abstention, outputs: Value) -> Answers:
    unsure = outputs.row_max().column(0) < rule.cut
    return Answers(answers(rule.base, outputs).prediction, {"abstain": (unsure, bool)})


@answers.register
def _label_sets(rule: LabelSets, outputs: Value) -> Answers:
    code = answers(rule.base, outputs).prediction
    members = (outputs >= rule.cut) | code.as_column().op("Equal", np.arange(len(rule.classes)))
    earlier = members.column(0)
    labels = earlier.cast(int).look_up(["", rule.classes[0]])
    for k, label in enumerate(rule.classes[1:], 1):
        form = members.column(k).choose(earlier.choose(2, 1), 0)
        labels = labels.op("StringConcat", form.look_up(["", label, LABEL_SEPARATOR + label]))
        earlier |= members.column(k)
    return Answers(code, {"labels": (labels, object)})


@answers.register
def _intervals(rule: Intervals, outputs: Value) -> Answers:
    centre, decision = answers(rule.base, outputs).prediction, rule.decision
    points, radii = (
        np.array(decision.predictions),
        decision.threshold * np.array(decision.scales or [1.0]),
    )
    radius: Value | float = float(radii[0])
    if len(points) > 1:
        ramps = ((centre.as_column() - points[:-1]) / np.diff(points)).clip(0, 1)
        radius = (ramps * np.diff(radii)).row_sum().column(0) + radius
    ends = {"lower": centre - radius, "upper": centre + radius}
    held = {name: answers(rule.base, end.as_column()).prediction for name, end in ends.items()}
    return Answers(centre, {name: (end, float) for name, end in held.items()})


@answers.register
def _with_points(rule: WithPoints, outputs: Value) -> Answers:
    found, logs = answers(rule.base, outputs), outputs.at_least(LOG_FLOOR).op("Log")
    against = logs.column(1 - rule.positive) - logs.column(rule.positive)
    points = ((against + log_odds(0)) / POINT).op("Round").cast(int)
    return Answers(found.prediction, found.columns | {"points": (points, int)})
