"""The task, the classes and the loss, as the development rows show them."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from eout.arrays import Array, Floats, Ints
from eout.errors import InputError
from eout.features.inputs import numbers
from eout.findings.target import check_classes
from eout.fitting.division import Side
from eout.fitting.options import Options
from eout.measures.loss import Loss
from eout.measures.options import ClaimOptions
from eout.measures.positive import positive_class
from eout.measures.registry import loss_for
from eout.model.model import LabelType
from eout.results import Finding, Task
from eout.source.source import Source, Subset
from eout.table.cells import Cells
from eout.table.labels import EXACT_BELOW, canonical, codes_of, spellings
from eout.table.typed.types import ColumnType, convert
from eout.text import figure, quoted

# An amount is wild if it is this many times as far from the median as any other. Among fewer
# distinct amounts than this, none is.
WILD_RATIO = 8
FEWEST_AMOUNTS = 20


class NothingToLearn(InputError):
    """The development rows all have the same target."""


@dataclass(frozen=True)
class Target:
    """`keys`, `classes` (their spellings) and `counts` are in code order; empty in regression.

    `wild` is an amount far from all the others, with the amount that training takes in its place.
    """

    type: ColumnType
    keys: tuple[str, ...] = ()
    classes: tuple[str, ...] = ()
    counts: tuple[int, ...] = ()
    wild: tuple[float, float] | None = None

    @property
    def task(self) -> Task:
        return "classification" if self.keys else "regression"

    def values(self, frame: pl.DataFrame) -> Array:
        """Class codes (-1 for any other label), or numbers (NaN where unreadable)."""
        column = frame.get_column(self.type.name)
        return codes_of(column, self.keys) if self.keys else numbers(column)

    def training_values(self, frame: pl.DataFrame) -> Array:
        values = self.values(frame)
        return (
            values if self.wild is None else np.where(values == self.wild[0], self.wild[1], values)
        )

    def findings(self) -> Iterator[Finding]:
        if self.wild is not None:
            wild, held = (figure(amount, 7) for amount in self.wild)
            message = (
                f"One development row has {wild} for {quoted(self.type.name)}, so far from all the "
                f"others that it would decide the model. Training took it as {held}, the nearest "
                "other value. If it is right, the model predicts too little of such extremes. "
                "The hold-out is never changed."
            )
            yield Finding("target_held", self.type.name, message)

    def label_type(self, *, words: bool) -> LabelType:
        """What `predict` should give. `words` says that the user's frame held text."""
        if words or not self.keys:
            return "text"
        if set(self.keys) == {"false", "true"}:
            return "boolean"
        values = pl.Series(self.keys).cast(pl.Float64, strict=False)
        if self.type.codes and list(self.keys) != list(map(canonical, self.keys)):
            return "text"
        if (
            self.type.codes == "exact"
            or values.has_nulls()
            or not (values.abs() < EXACT_BELOW).all()
        ):
            return "text"
        return "integer" if (values % 1 == 0).all() else "number"


def classes_of(type_: ColumnType, sample: Cells, typed: pl.Series, rows: Subset | None) -> Target:
    """The classes of the `sample`, and of all development `rows` if there are more."""
    check_classes(typed, type_.name)
    counts, spelled = _count(type_, sample, np.empty(0, int))[0]
    if rows is not None:
        counts = Counter()
        for more, spelling in rows.map_merge(partial(_count, type_), [type_.name]):
            counts, spelled = counts + more, spelling | spelled
    if len(counts) < 2:
        only = quoted(spelled.get(key := next(iter(counts), ""), key))
        if sample.frame.get_column(type_.name).filter(typed.is_not_null()).n_unique() > 1:
            only += " (spellings such as its upper and lower case count as one)"
        raise NothingToLearn(
            f"{quoted(type_.name)} is {only} in every development row of {sample.name}, so there "
            "is nothing to tell apart. Bring rows of another class, or name another --target."
        )
    as_numbers = pl.Series(list(counts)).cast(pl.Float64, strict=False)
    order = list(counts) if as_numbers.has_nulls() else as_numbers.to_list()
    keys = tuple(key for _, key in sorted(zip(order, counts, strict=True)))
    classes = tuple(spelled.get(key, key) for key in keys)
    return Target(type_, keys, classes, tuple(counts[key] for key in keys))


def amounts_of(type_: ColumnType, sample: Cells, typed: pl.Series) -> Target:
    values = numbers(typed)
    values = values[~np.isnan(values)]
    if len(values) <= len(typed) / 2:
        raise InputError(
            f"{sample.name}, column {quoted(type_.name)} mostly holds no numbers, so it cannot be "
            "the target of a regression. Give --task classification, or another --target."
        )
    if values.min() == values.max():
        raise NothingToLearn(
            f"{quoted(type_.name)} is {values[0] + 0.0:g} in every development row of "
            f"{sample.name}, so there is nothing to learn. Bring other rows, or name another "
            "--target."
        )
    return Target(type_, wild=_wild(values))


def _wild(values: Floats) -> tuple[float, float] | None:
    """The one amount, if any, that lies so far out that its square would rule every fit.

    >>> _wild(np.append(np.arange(40.0), 5000)), _wild(np.append(np.arange(40.0), 100))
    ((5000.0, 39.0), None)
    """
    if len(np.unique(values)) < FEWEST_AMOUNTS:
        return None
    distances = np.abs(values - np.median(values))
    furthest = int(distances.argmax())
    others = np.delete(values, furthest)
    if distances[furthest] <= WILD_RATIO * np.delete(distances, furthest).max():
        return None
    return float(values[furthest]), float(values[furthest].clip(others.min(), others.max()))


def loss_of(target: Target, options: Options, source: Source, rows: Side, held: Side) -> Loss:
    """The loss that the options ask for.

    A cost may name a class that only the hold-out has, and a range must hold there too. Checking
    either reads held-out labels, but can only stop the run, never change the model.
    """
    type_, key = target.type, target.type.label_key
    known = list(target.keys)

    def labelled() -> Subset:
        return source.subset(held.positions, others=rows.members)

    named = set(map(key, options.claims.cost)) if isinstance(options.claims.cost, dict) else set()
    if target.keys and not named <= set(known):
        chunks = labelled().map_merge(partial(_count, type_), [type_.name])
        known += sorted({label for counts, _ in chunks for label in counts} & (named - set(known)))
    loss = loss_for(target.task, options.claims, known, key)
    if options.claims.range is not None:
        amounts = labelled().map_merge(partial(_amounts, type_), [type_.name])
        loss.check_targets(np.concatenate(amounts))
    return loss


def positive_of(target: Target, claims: ClaimOptions, loss: Loss) -> int | None:
    """The code of the class of interest, if there is one."""
    key = target.type.label_key
    return positive_class(claims.positive, target.keys, key, loss.costs, target.counts)


def _count(type_: ColumnType, cells: Cells, _: Ints) -> list[tuple[Counter[str], dict[str, str]]]:
    keys = convert(cells, {type_.name: type_}).frame.get_column(type_.name).drop_nulls()
    counts = Counter(dict(keys.rename("key").value_counts().rows()))
    return [(counts, spellings(cells.frame[type_.name], type_.keys))]


def _amounts(type_: ColumnType, cells: Cells, _: Ints) -> list[Array]:
    return [numbers(convert(cells, {type_.name: type_}).frame.get_column(type_.name))]
