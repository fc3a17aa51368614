"""Tables as the raw numbers that the textbook algorithms take: nothing filled, scaled or coded."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from eout.arrays import Array, Floats
from eout.cli.output import notify_of
from eout.errors import InputError
from eout.table.cells import Cells
from eout.table.names import match_names
from eout.table.options import ReadOptions
from eout.table.reading import expected_of, read_cells, renamed
from eout.table.typed.types import ColumnType, convert, infer_types
from eout.text import counted, listed, quoted


@dataclass(frozen=True, eq=False)
class Labelled:
    """A table's numbers and labels, and any test rows as a pair (X, y)."""

    cells: Cells
    columns: list[str]
    X: Floats
    y: Array
    test: tuple[Floats, Array] | None


def _number_types(cells: Cells, left_out: Sequence[str]) -> dict[str, ColumnType]:
    skipped = {cells.column(name) for name in left_out}
    types = {name: kind for name, kind in infer_types(cells).items() if name not in skipped}
    if words := [quoted(name) for name, type_ in types.items() if type_.kind != "number"]:
        raise InputError(
            f"{cells.name} has text or dates in {listed(words)}, and the theory commands "
            "take raw numbers. Leave columns out with --drop, or use eout fit."
        )
    if not types:
        raise InputError(f"{cells.name} has no column of numbers left. Give it at least one.")
    return types


def _complete(cells: Cells, types: dict[str, ColumnType]) -> Any:
    """The typed columns, in which no cell may be missing."""
    typed = convert(cells, types)
    for column in typed.frame.get_columns():
        if len(gaps := np.flatnonzero(column.is_null().to_numpy())):
            raise InputError(
                f"{cells.name}, {cells.places(gaps)}: no usable value in {quoted(column.name)}. "
                "The theory commands fill nothing in: correct or remove those rows."
            )
    notify_of((*cells.findings, *typed.findings))
    return typed.frame


def read_points(source: str, options: ReadOptions, drop: Sequence[str]) -> Floats:
    """A table whose rows are points."""
    cells = read_cells(source, options)
    return np.asarray(_complete(cells, _number_types(cells, drop)).to_numpy())


def read_labelled(
    source: str, options: ReadOptions, target: str, drop: Sequence[str], test: str | None = None
) -> Labelled:
    """A table of numbers with a column of two classes; and a `test` table, read the same way."""
    cells = read_cells(source, options)
    target = cells.column(target)
    types = _number_types(cells, [target, *drop])
    columns = list(types)
    types |= infer_types(cells.select([target]))

    def arrays(own: Cells) -> tuple[Floats, Array]:
        frame = _complete(own, types)
        labels = frame.get_column(target)
        if labels.n_unique() > 2:
            raise InputError(
                f"{own.name}: {quoted(target)} has {labels.n_unique():,} different values, but "
                "this takes two classes. Name the column of labels with --target."
            )
        return frame.drop(target).to_numpy(), labels.to_numpy()

    X, y = arrays(cells)
    if test is None:
        return Labelled(cells, columns, X, y, None)
    others = read_cells(test, options, expected_of(cells))
    if not others.n_rows:
        raise InputError(f"{others.name} has no rows. Give --test a table like {cells.name}.")
    return Labelled(cells, columns, X, y, arrays(_like(others, cells, list(types))))


def _like(test: Cells, train: Cells, wanted: list[str]) -> Cells:
    """The test table under the training table's names."""
    advice = "Give --test a table with the same columns."
    if not test.has_header:
        if len(test.columns) != len(train.columns):
            raise InputError(
                f"{test.name} has {counted(len(test.columns), 'column')}, but {train.name} has "
                f"{len(train.columns):,}. {advice}"
            )
        return renamed(test, dict(zip(train.columns, test.columns, strict=True)))
    found = match_names(wanted, test.columns)
    if lacking := [quoted(name) for name in wanted if name not in found]:
        raise InputError(f"{test.name} lacks {listed(lacking)}, which {train.name} has. {advice}")
    return renamed(test, found)
