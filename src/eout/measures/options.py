"""The options that say what is to be claimed. `fit` and `certify` share them."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, get_args

from eout.checks import as_number, check_confidence, non_negative
from eout.errors import InputError
from eout.options import option
from eout.results import Task
from eout.table.options import as_strings
from eout.text import did_you_mean, quoted

THRESHOLD_GUARANTEES = ("recall", "specificity", "precision", "flagged")
GUARANTEES = (*THRESHOLD_GUARANTEES, "error", "coverage")
# For these the nearest spelling would be another measure.
_OTHER_NAMES = {
    "sensitivity": "recall",
    "tpr": "recall",
    "tnr": "specificity",
    "ppv": "precision",
    "c_statistic": "auc",
}
_COMPLEMENTS = {"accuracy": "error", "fpr": "specificity", "fnr": "recall"}


def parse_pairs(
    flag: str, form: str, example: str, typed: Iterable[str] | None
) -> dict[str, float] | None:
    """Numbers by name, from a repeated option. A name may hold `=`, so the last one splits.

    >>> parse_pairs("--cost", "LABEL=COST", "yes=5", ["<=50K=2", "yes=0.5"])
    {'<=50K': 2.0, 'yes': 0.5}
    """
    pairs: dict[str, float] = {}
    for pair in typed or ():
        name, _, number = pair.rpartition("=")
        try:
            value = float(number)
        except ValueError:
            name = ""
        if not name:
            raise InputError(f"{flag} {quoted(pair)} is not {form}, as in {flag} {example}.")
        noun = form.partition("=")[2].lower()
        if pairs.setdefault(name, non_negative(value, f"the {noun} of {quoted(name)}")) != value:
            raise InputError(f"{flag} gives {quoted(name)} two different {noun}s. Keep one.")
    return pairs or None


parse_costs = partial(parse_pairs, "--cost", "LABEL=COST", "yes=5")


def _measure_name(typed: str) -> str:
    return typed.strip().lower().replace("-", "_").replace(" ", "_")


def measure_advice(name: str, choices: Sequence[str]) -> str:
    """A sentence for a name that is not among the `choices`.

    >>> measure_advice("sensitivity", GUARANTEES), measure_advice("accuracy", GUARANTEES)
    ('It is called "recall" here.', 'Use "error", which is 1 minus that.')
    """
    if _OTHER_NAMES.get(name) in choices:
        return f"It is called {quoted(_OTHER_NAMES[name])} here."
    if _COMPLEMENTS.get(name) in choices:
        return f"Use {quoted(_COMPLEMENTS[name])}, which is 1 minus that."
    return did_you_mean(name, choices)


def _named_values(flag: str, given: Any) -> dict[str, float] | None:
    if given is None:
        return None
    if not isinstance(given, Mapping):
        raise InputError(f'{flag[2:]} must map names to numbers, as in {{"recall": 0.9}}.')
    pairs = given.items()
    return {
        _measure_name(str(name)): non_negative(x, f"{flag} {name}") for name, x in pairs
    } or None


@dataclass(frozen=True)
class ClaimOptions:
    task: Task | None = option(
        None, "Whether the target is classes or an amount. Inferred by default."
    )
    confidence: float = option(0.95, "The probability with which the limits hold.")
    cost: Mapping[Any, float] | None = option(
        None,
        "The cost of getting a row of that true class wrong; others cost 1. Repeatable.",
        "LABEL=COST",
        typed=list[str] | None,
        parse=parse_costs,
        hyphen=True,
    )
    groups: str | None = option(
        None, "The column that ties rows together, such as a patient's id.", "COL"
    )
    tolerance: float | None = option(None, "Regression: certify the share of errors above T.", "T")
    range: Sequence[float] | None = option(
        None,
        "Regression: certify the mean squared error of a target that lies from LO to HI.",
        "LO HI",
        typed=tuple[float, float] | None,
    )
    max_error: float | None = option(
        None, "Exit with status 3 unless the certified limit is at most E.", "E"
    )
    positive: str | None = option(
        None,
        "The positive class. By default the costlier one, the yes of a yes-or-no pair, or in "
        "fit the rarer one.",
        "LABEL",
        hyphen=True,
    )
    measure: tuple[str, ...] = option(
        (),
        "A measure to certify: recall, specificity, precision, npv, f1, balanced_accuracy, auc, "
        "brier, flagged or mae. Repeatable. Two classes get auc and the first three "
        "by default.",
        "NAME",
    )
    require: Mapping[str, float] | None = option(
        None,
        "Exit with status 3 unless this measure, or error or cost, is certified to be at least as "
        "good as VALUE. Repeatable.",
        "NAME=VALUE",
        typed=list[str] | None,
        parse=partial(parse_pairs, "--require", "NAME=VALUE", "recall=0.8"),
    )
    by: tuple[str, ...] = option(
        (), "Also give the measures within each level or band of this column. Repeatable.", "COL"
    )
    guarantee: Mapping[str, float] | None = option(
        None,
        "Find a rule that is certified to meet this: a threshold for recall, specificity, "
        "precision or flagged; abstention for error; intervals or label sets for coverage.",
        "NAME=VALUE",
        typed=list[str] | None,
        parse=partial(parse_pairs, "--guarantee", "NAME=VALUE", "recall=0.9"),
    )
    threshold: float | None = option(
        None, "Predict the positive class wherever its probability is at least P.", "P"
    )

    def __post_init__(self) -> None:
        check_confidence(self.confidence)
        if self.task is not None and self.task not in get_args(Task):
            advice = did_you_mean(str(self.task), get_args(Task))
            raise InputError(f"--task has no {quoted(self.task)}. {advice}")
        names = (name for typed in as_strings(self.measure) for name in typed.split(","))
        parsed = {
            "cost": dict(self.cost) if isinstance(self.cost, Mapping) else self.cost,
            "positive": None if self.positive is None else str(self.positive),
            "measure": tuple(dict.fromkeys(map(_measure_name, names))),
            "require": _named_values("--require", self.require),
            "by": as_strings(self.by),
            "guarantee": _named_values("--guarantee", self.guarantee),
        }
        for name, value in parsed.items():
            object.__setattr__(self, name, value)
        if self.threshold is not None and not math.isfinite(as_number(self.threshold)):
            raise InputError(f"--threshold takes a number, such as 0.3, not {self.threshold!r}.")
        self._check_guarantee()

    def _check_guarantee(self) -> None:
        if len(self.guarantee or ()) > 1:
            raise InputError("a run takes one --guarantee. Gate on the others with --require.")
        for name, value in (self.guarantee or {}).items():
            if name not in GUARANTEES:
                raise InputError(
                    f"--guarantee has no {quoted(name)}. {measure_advice(name, GUARANTEES)}"
                )
            if not 0 < value < 1:
                raise InputError(
                    f"--guarantee {name} takes a share between 0 and 1, not {value:g}."
                )
            if self.threshold is not None or (self.cost and name != "coverage"):
                other = "--cost" if self.threshold is None else "--threshold"
                raise InputError(
                    f"--guarantee {name} and {other} both say how the model decides. Give only one."
                )

    def check_probability_threshold(self) -> None:
        """Refuse a threshold that no probability could be compared with."""
        if self.threshold is not None and not 0 <= self.threshold <= 1:
            raise InputError(f"--threshold is a probability from 0 to 1, not {self.threshold:g}.")

    @property
    def seeks_threshold(self) -> bool:
        """Whether a guarantee is asked for that changes the predictions."""
        return any(name in THRESHOLD_GUARANTEES for name in self.guarantee or ())

    @property
    def names_regression(self) -> bool:
        """Whether an option was given that only a regression can have."""
        return self.tolerance is not None or self.range is not None
