"""The options that say what is to be claimed. `fit` and `certify` share them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, get_args

from eout.checks import check_confidence, non_negative
from eout.errors import InputError
from eout.options import option
from eout.results import Task
from eout.text import did_you_mean, quoted


def parse_costs(options: Iterable[str] | None) -> dict[str, float] | None:
    """Costs by label. A label may hold `=` itself, so each option is split at its last one.

    >>> parse_costs(["<=50K=2", "yes=0.5"])
    {'<=50K': 2.0, 'yes': 0.5}
    """
    costs: dict[str, float] = {}
    for typed in options or ():
        label, _, number = typed.rpartition("=")
        try:
            value = float(number)
        except ValueError:
            label = ""
        if not label:
            raise InputError(f"--cost {quoted(typed)} is not LABEL=COST, as in --cost yes=5.")
        if costs.setdefault(label, non_negative(value, f"the cost of {quoted(label)}")) != value:
            raise InputError(f"--cost gives {quoted(label)} two different costs. Keep one.")
    return costs or None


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

    def __post_init__(self) -> None:
        check_confidence(self.confidence)
        if self.task is not None and self.task not in get_args(Task):
            advice = did_you_mean(str(self.task), get_args(Task))
            raise InputError(f"--task has no {quoted(self.task)}. {advice}")
        if isinstance(self.cost, Mapping):
            object.__setattr__(self, "cost", dict(self.cost))

    @property
    def names_regression(self) -> bool:
        """Whether an option was given that only a regression can have."""
        return self.tolerance is not None or self.range is not None
