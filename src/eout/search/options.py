"""The options that say which learners and columns a search may choose among."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, get_args

from eout.checks import check_whole, non_negative
from eout.errors import InputError
from eout.options import option
from eout.table.options import as_strings
from eout.text import did_you_mean, quoted

Select = Literal["auto", "forward", "backward", "filter", "none"]


def _parse_monotone(typed: Iterable[str] | None) -> dict[str, str] | None:
    """
    >>> _parse_monotone(["debt=up", "a=b=Down"])
    {'debt': 'up', 'a=b': 'down'}
    """
    pairs = [pair.rpartition("=") for pair in typed or ()]
    for name, sign, way in pairs:
        if not name:
            raise InputError(f"--monotone {quoted(sign + way)} is not COL=up or COL=down.")
    return directions((name, way) for name, _, way in pairs)


def directions(pairs: Iterable[tuple[str, Any]]) -> dict[str, str] | None:
    """Each column's direction, checked."""
    found: dict[str, str] = {}
    for name, given in pairs:
        if (way := str(given).strip().lower()) not in ("up", "down"):
            raise InputError(f"--monotone takes up or down for {quoted(name)}, not {given!r}.")
        if found.setdefault(name, way) != way:
            raise InputError(f"--monotone gives {quoted(name)} both up and down. Keep one.")
    return found or None


@dataclass(frozen=True)
class SearchOptions:
    """`models` holds names of learners and, from Python, scikit-learn estimators."""

    models: tuple[Any, ...] | None = option(
        None,
        "The learners to compare; by default, a set that suits the table.",
        "A,B",
        typed=list[str] | None,
    )
    select: Select = option("auto", "How to search for columns.")
    max_features: int | None = option(None, "The most columns that the model may use.", "K")
    keep: tuple[str, ...] = option(
        (), "A column that must stay, even if it looks like an id or a leak. Repeatable.", "COL"
    )
    drop: tuple[str, ...] = option((), "A column to leave out. Repeatable.", "COL")
    cv: int | float | str = option(
        10,
        "A number of folds, loo for leave-one-out, or the share of one validation set.",
        "FOLDS",
        typed=str,
    )
    monotone: Mapping[str, str] | None = option(
        None,
        "As this column rises, the positive class's probability, or the amount, may only go up, or "
        "only down. Repeatable.",
        "COL=up|down",
        typed=list[str] | None,
        parse=_parse_monotone,
    )
    penalty: float | None = option(
        None, "Fix the penalty of the linear learners; 0 is maximum likelihood.", "P"
    )

    def __post_init__(self) -> None:
        if not isinstance(self.monotone, Mapping | None):
            raise InputError('monotone must map columns to directions, as in {"debt": "up"}.')
        object.__setattr__(self, "monotone", directions((self.monotone or {}).items()))
        if self.penalty is not None:
            object.__setattr__(self, "penalty", non_negative(self.penalty, "--penalty"))
        parsers = {"models": _parse_models, "keep": as_strings, "drop": as_strings, "cv": _parse_cv}
        for name, parse in parsers.items():
            object.__setattr__(self, name, parse(getattr(self, name)))
        if self.select not in get_args(Select):
            advice = did_you_mean(str(self.select), get_args(Select))
            raise InputError(f"--select has no {quoted(self.select)}. {advice}")
        if self.max_features is not None:
            check_whole(self.max_features, "--max-features", 1)


def _parse_models(given: Any) -> tuple[Any, ...] | None:
    """
    >>> _parse_models("logistic, LDA"), _parse_models(["naive-bayes"])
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


def _parse_cv(given: Any) -> int | float | str:
    """
    >>> _parse_cv("5"), _parse_cv("0.3"), _parse_cv("LOO")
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
