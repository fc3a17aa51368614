"""Every measure by its name, and the measures and the loss that a user's options ask for."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from eout.checks import non_negative
from eout.errors import InputError
from eout.measures.answered_error import AnsweredError
from eout.measures.auc import Auc
from eout.measures.balanced_accuracy import BalancedAccuracy
from eout.measures.brier import Brier
from eout.measures.class_error import ClassError
from eout.measures.cost import Cost
from eout.measures.coverage import Coverage
from eout.measures.error_quantile import ErrorQuantile
from eout.measures.error_rate import ErrorRate
from eout.measures.f1 import F1
from eout.measures.flagged import Flagged
from eout.measures.loss import Loss
from eout.measures.mae import AboveCap, MeanAbsoluteError
from eout.measures.marks import LostMarks
from eout.measures.measure import Measure
from eout.measures.npv import NegativePredictiveValue
from eout.measures.options import ClaimOptions, measure_advice
from eout.measures.outcomes import Outcomes
from eout.measures.precision import Precision
from eout.measures.recall import Recall
from eout.measures.specificity import Specificity
from eout.measures.squared_error import SquaredError
from eout.measures.tolerance import BeyondTolerance
from eout.text import quoted

# These are named by --measure and --require. Each is built without arguments.
OFFERED: tuple[type[Measure], ...] = (
    Recall,
    Specificity,
    Precision,
    NegativePredictiveValue,
    F1,
    BalancedAccuracy,
    Auc,
    Brier,
    Flagged,
    MeanAbsoluteError,
)
# These are chosen by other options, or shown beside another measure.
_OTHERS: tuple[type[Measure], ...] = (
    ErrorRate,
    Cost,
    ErrorQuantile,
    BeyondTolerance,
    SquaredError,
    LostMarks,
    ClassError,
    AboveCap,
)
# These check the rule of a saved model, wherever it has one.
_OF_RULES: tuple[type[Measure], ...] = (AnsweredError, Coverage)
MEASURES = {one.name: one for one in (*OFFERED, *_OTHERS, *_OF_RULES)}
MEASURES["error"] = ErrorRate
TWO_CLASS_DEFAULTS = ("auc", "recall", "specificity", "precision")


def measure_named(name: str, loss: Loss) -> Measure:
    """The measure that a user names. In regression, `error` is the certificate's own loss."""
    if name == "error":
        return loss if loss.costs is None else ErrorRate()
    if name == "cost":
        if loss.costs is None:
            raise InputError("there is no cost to measure. Give --cost LABEL=COST, or name error.")
        return loss
    offered = {one.name: one for one in (*OFFERED, *_OF_RULES)}
    if name not in offered:
        advice = measure_advice(name, [*offered, "error", "cost"])
        raise InputError(f"there is no measure {quoted(name)}. {advice}")
    return offered[name]()


def measures_for(options: ClaimOptions, loss: Loss, outcomes: Outcomes) -> list[Measure]:
    """The measures to report: those named, or else the defaults, and any that a gate needs."""
    two_sided = len(outcomes.labels) == 2 or options.positive is not None
    defaults = TWO_CLASS_DEFAULTS if two_sided else ()
    gated = (name for name in options.require or () if name not in ("error", "cost"))
    ruled = (kind.name for kind in _OF_RULES if kind().lacks(outcomes) is None)
    named = (
        measure_named(name, loss)
        for name in dict.fromkeys([*ruled, *(options.measure or defaults), *gated])
    )
    return [one for measure in named for one in (measure, *measure.companions(outcomes))]


def gated_measures(options: ClaimOptions, loss: Loss) -> tuple[Measure, ...]:
    """The measures on which `--require` and `--max-error` set conditions."""
    required = tuple(measure_named(name, loss) for name in options.require or ())
    return required if options.max_error is None else (loss, *required)


def check_measures(options: ClaimOptions, loss: Loss, models: Iterable[Outcomes]) -> None:
    """Refuse a measure that the user named and that applies to none of the models."""
    outcomes = list(models)
    for name in (*options.measure, *(options.require or ())):
        measure = measure_named(name, loss)
        if all(reasons := [measure.lacks(one) for one in outcomes]):
            raise InputError(f"{measure.title} cannot be measured: {reasons[0]}.")
        value = (options.require or {}).get(name, 0)
        if value > 1 and (measure.is_share or measure.higher_is_better):
            raise InputError(
                f"--require {name} takes a value from 0 to 1. "
                f"For {value:g}%, write {value / 100:g}."
            )


def loss_for(
    task: str, options: ClaimOptions, keys: Sequence[str] = (), key: Callable[[Any], str] = str
) -> Loss:
    """The loss to certify.

    `keys` are the label keys in the order of the class codes, and `key` turns a label that the
    user typed into its key. Labels that only the test rows have come last in `keys`.

    >>> loss_for("classification", ClaimOptions(cost={"yes": 5}), ["no", "yes"]).costs.values
    (1.0, 5.0)
    """
    cost, tolerance, ends = options.cost, options.tolerance, options.range
    if cost is not None and not isinstance(cost, Mapping):
        raise InputError('cost must map labels to costs, as in {"yes": 5}.')
    if task == "classification":
        for option, value in (("--tolerance", tolerance), ("--range", ends)):
            if value is not None:
                raise InputError(
                    f"{option} is for regression, but the target is read as classes. "
                    "Leave it out, or add --task regression."
                )
        return Cost.of(cost, keys, key) if cost else ErrorRate()
    if options.positive is not None:
        raise InputError(
            "--positive names a class, but the target is read as a number. "
            "Leave it out, or add --task classification."
        )
    if cost:
        raise InputError(
            "--cost is for classification, but the target is read as a number. "
            "Leave it out, or add --task classification."
        )
    if tolerance is not None and ends is not None:
        raise InputError("--tolerance and --range ask for different certificates. Give only one.")
    if tolerance is not None:
        return BeyondTolerance(non_negative(tolerance, "--tolerance"))
    return ErrorQuantile() if ends is None else SquaredError.within(ends)
