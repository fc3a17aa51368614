"""Which rows are labelled, and which of those are sealed. No label's value is read here."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from eout.arrays import Array, Bools, Ints
from eout.errors import InputError
from eout.features.inputs import numbers
from eout.findings.target import missing_target
from eout.fitting.ids import Ids, id_keys
from eout.fitting.options import Options
from eout.holdout.split import group_keys, group_names, holdout_size, missing_group, split_rows
from eout.keys import Keys, row_keys
from eout.results import Finding
from eout.source.source import Source
from eout.table.cells import Cells
from eout.table.typed.dates import order_unknown
from eout.table.typed.types import convert, infer_types
from eout.text import counted, quoted

FEWEST_ROWS = 10
FEWEST_UNITS = 3


@dataclass(frozen=True)
class Side:
    """Rows by their `positions` in the table, in key order or time order.

    `groups` holds each row's group key. Neighbours with equal `units` stay in one fold: they share
    a group or a moment.
    """

    positions: Ints
    groups: Array | None
    units: Array

    def __len__(self) -> int:
        return len(self.positions)

    def take(self, rows: Ints) -> "Side":
        groups = None if self.groups is None else self.groups[rows]
        return Side(self.positions[rows], groups, self.units[rows])

    def __add__(self, other: "Side") -> "Side":
        groups = None
        if self.groups is not None and other.groups is not None:
            groups = np.concatenate([self.groups, other.groups])
        positions = np.concatenate([self.positions, other.positions])
        return Side(positions, groups, np.concatenate([self.units, other.units]))

    @property
    def n_groups(self) -> int | None:
        return None if self.groups is None else _runs(self.groups)


@dataclass(frozen=True)
class Division:
    read: int
    development: Side
    holdout: Side
    findings: tuple[Finding, ...]


@dataclass(frozen=True)
class _Marks:
    """What the split needs of one chunk's labelled rows."""

    labelled: Bools
    groups: Array | None
    unnamed: int
    times: Cells | None
    ids: Ids | None


def divide(source: Source, options: Options) -> Division:
    name, target = source.head.name, options.target
    roles = target, options.claims.groups, options.split.time, options.split.id
    columns = list(dict.fromkeys(column for column in roles if column is not None))
    chunks = source.scan(partial(_marks, *roles, options.split.seed), columns)
    labelled = np.concatenate([chunk.labelled for chunk in chunks])
    positions: Ints = np.arange(len(labelled), dtype=np.int32 if len(labelled) < 2**31 else int)
    positions = positions if labelled.all() else positions[labelled]
    if len(positions) < FEWEST_ROWS:
        raise InputError(
            f"{name} has {counted(len(positions), 'row')} with a value of {quoted(target)}, "
            f"too few to learn from. Bring at least {FEWEST_ROWS}."
        )
    findings = []
    if len(positions) < len(labelled):
        findings.append(missing_target(len(labelled) - len(positions), target))
    if options.claims.groups is not None and (unnamed := sum(chunk.unnamed for chunk in chunks)):
        findings.append(missing_group(unnamed, options.claims.groups))
    ids = None
    if options.split.id is not None:
        marked = [chunk.ids for chunk in chunks if chunk.ids is not None]
        ids = id_keys(source, options.split.id, positions, marked)
    development, holdout = _sides(positions, ids, chunks, options)
    if (units := _runs(development.units)) < FEWEST_UNITS:
        unit = (
            "group" if options.claims.groups else "distinct time" if options.split.time else "row"
        )
        raise InputError(
            f"{name} leaves {counted(units, unit)} for development, too few to cross-validate. "
            f"Bring more {unit}s, or give a smaller --holdout."
        )
    if options.split.holdout and not len(holdout):
        raise InputError(
            f"--holdout {options.split.holdout:g} of so few rows holds none out. Give a larger "
            "share, or 0 for an estimate."
        )
    return Division(len(labelled), development, holdout, tuple(findings))


def _sides(
    positions: Ints, ids: Keys | None, chunks: list[_Marks], options: Options
) -> tuple[Side, Side]:
    """The development rows and the hold-out. The `chunks` are used up, to free their memory."""
    if options.claims.groups is None and options.split.time is None:
        chunks.clear()
        seed = options.split.seed
        ordered = in_key_order(positions, seed) if ids is None else positions[ids.argsort()]
        held, rest = np.split(ordered, [holdout_size(len(ordered), options.split.holdout)])
        return Side(rest, None, rest), Side(held, None, held)
    if options.claims.groups is None:
        keys = row_keys(positions, options.split.seed) if ids is None else ids
    else:
        keys = np.concatenate([chunk.groups for chunk in chunks if chunk.groups is not None])
    times = None
    if options.split.time is not None:
        times = _times(
            Cells.concat([c.times for c in chunks if c.times is not None]), options.split.time
        )
    chunks.clear()
    if ids is not None:
        # The rows of one group then stand in an order that the file's does not affect.
        order = ids.argsort()
        positions, keys = positions[order], keys[order]
        times = None if times is None else times[order]
    split = split_rows(keys, options.split.holdout, times=times)

    def side(rows: Ints) -> Side:
        if options.claims.groups is None and times is not None:
            return Side(positions[rows], None, times[rows])
        own = keys[rows]
        return Side(positions[rows], own, own)

    return side(split.development), side(split.holdout)


def in_key_order(positions: Ints, seed: int) -> Ints:
    """Rising positions, in the order that `split_rows` gives their keys, in half its memory.

    Each position takes the place of its key's low bits, so that one sort in place orders both.
    """
    low = np.uint64(2 ** int(positions[-1]).bit_length() - 1)
    packed = row_keys(positions, seed)
    packed &= ~low
    np.bitwise_or(packed, positions, out=packed, dtype=np.uint64, casting="unsafe")
    packed.sort()
    ordered = np.empty_like(positions)
    np.bitwise_and(packed, low, out=ordered, casting="unsafe")
    packed &= ~low
    ties = np.flatnonzero(packed[1:] == packed[:-1])
    tied = np.union1d(ties, ties + 1)
    ordered[tied] = ordered[tied][row_keys(ordered[tied], seed).argsort()]
    return ordered


def _marks(
    target: str, groups: str | None, time: str | None, id_: str | None, seed: int, cells: Cells
) -> list[_Marks]:
    labelled = cells.present(target)
    keys, unnamed = None, 0
    if groups is not None:
        named = group_names(cells, groups).filter(labelled)
        keys, unnamed = group_keys(named, seed), int((named == "").sum())
    times = None if time is None else cells.select([time]).take(np.flatnonzero(labelled))
    ids = None if id_ is None else Ids.of(cells, id_, labelled, seed)
    return [_Marks(labelled, keys, unnamed, times, ids)]


def _times(cells: Cells, column: str) -> Array:
    types = infer_types(cells)
    if types[column].kind != "date" and types[column].guessed:
        # Long timestamps and padded counters look like codes.
        types = infer_types(cells, {column: "number"})
    if types[column].kind not in ("date", "number"):
        raise InputError(
            f"--time needs dates or numbers, but {quoted(column)} holds words. Name another "
            "column, or write its dates as 2024-01-31."
        )
    if types[column].kind == "date" and types[column].guessed:
        raise order_unknown(f"{cells.name}, column {quoted(column)}")
    return numbers(convert(cells, types).frame.get_column(column))


def _runs(values: Array) -> int:
    return int(np.count_nonzero(values[1:] != values[:-1])) + bool(len(values))
