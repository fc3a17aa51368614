"""The options of `fit`, checked once so that the rest of the workflow can trust them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, get_args

from eout.errors import InputError
from eout.losses import check_confidence
from eout.model.model import Task
from eout.search.selection import Select
from eout.table.options import ReadOptions, TableSource
from eout.text import did_you_mean, quoted


@dataclass(frozen=True)
class Options:
    """See `eout.fit` for what each means."""

    target: str
    task: Task | None
    models: tuple[Any, ...] | None
    select: Select
    max_features: int | None
    keep: tuple[str, ...]
    drop: tuple[str, ...]
    cv: int | float | str
    holdout: float | None
    certify: bool
    confidence: float
    seed: int
    cost: Mapping[Any, float] | None
    groups: str | None
    time: str | None
    tolerance: float | None
    range: Sequence[float] | None
    unlabeled: TableSource | None
    max_error: float | None
    jobs: int | None
    memory: int | None
    scheduler: Any
    reading: ReadOptions

    def __post_init__(self) -> None:
        check_confidence(self.confidence)
        for option, value, known in (
            ("--task", self.task, get_args(Task)),
            ("--select", self.select, get_args(Select)),
        ):
            if value not in known and (option, value) != ("--task", None):
                advice = did_you_mean(str(value), known)
                raise InputError(f"{option} has no {quoted(value)}. {advice}")
        _check_whole("--seed", self.seed, 0, 2**63)
        for option, count in (("--max-features", self.max_features), ("--jobs", self.jobs)):
            if count is not None:
                _check_whole(option, count, 1, 2**31)
        share = self.holdout
        if share is not None and not (isinstance(share, Real) and 0 <= share < 1):
            raise InputError(f"--holdout is a share from 0 to below 1, such as 0.4, not {share!r}.")
        if self.unlabeled is not None:
            for option, given in (
                ("--holdout 0", share == 0),
                ("--no-certify", not self.certify),
                ("--time", self.time is not None),
            ):
                if given:
                    raise InputError(
                        f"--unlabeled extends the hold-out's certificate, and {option} leaves "
                        "none. Give only one of the two."
                    )


def _check_whole(option: str, value: Any, least: int, above: int) -> None:
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral)
        or not least <= int(value) < above
    ):
        raise InputError(f"{option} must be a whole number of {least} or more, not {value!r}.")


def parse_models(given: Any) -> tuple[Any, ...] | None:
    """
    >>> parse_models("logistic, LDA"), parse_models(["naive-bayes"])
    (('logistic', 'lda'), ('naive_bayes',))
    """
    if given is None:
        return None
    models: list[Any] = []
    for model in given if isinstance(given, list | tuple | set) else [given]:
        if isinstance(model, str):
            models += [name.strip().lower().replace("-", "_") for name in model.split(",")]
        else:
            models.append(model)
    if not (models := [model for model in models if not isinstance(model, str) or model]):
        raise InputError("--models names no learner. Name one, such as logistic, or leave it out.")
    return tuple(models)


def parse_cv(given: Any) -> int | float | str:
    """
    >>> parse_cv("5"), parse_cv("0.3"), parse_cv("LOO")
    (5, 0.3, 'loo')
    """
    if isinstance(given, str) and given.lower() == "loo":
        return "loo"
    try:
        number = float(given)
    except (TypeError, ValueError):
        number = 0.0
    if 0 < number < 1:
        return number
    if number >= 2 and number.is_integer():
        return int(number)
    raise InputError(f"--cv takes 2 or more folds, loo, or a share such as 0.3, not {given!r}.")
