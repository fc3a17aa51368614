"""Which rows are labelled, and which of those are sealed. No label's value is read here."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from eout.arrays import Array, Bools, Ints
from eout.errors import InputError
from eout.findings.lopsided import lopsided_split
from eout.findings.target import missing_target
from eout.fitting.ids import Ids, id_keys
from eout.fitting.options import Options
from eout.fitting.times import read_times
from eout.holdout.split import group_keys, group_names, holdout_size, missing_group, split_rows
from eout.keys import Keys, row_keys
from eout.results import Finding, RowCounts
from eout.source.source import Source
from eout.table.cells import Cells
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
    """With `--test`, every labelled row of this table is a development row."""
    name, split = source.head.name, options.split
    if split.test is not None:
        options = replace(options, split=replace(split, test=None, holdout=0))
    division = _divided(source, options, FEWEST_ROWS, "learn from")
    development, holdout = division.development, division.holdout
    if (units := _runs(development.units)) < FEWEST_UNITS:
        unit = "group" if options.claims.groups else "row"
        remedy = "a smaller --holdout" if split.test_from is None else "a later --test-from"
        raise InputError(
            f"{name} leaves {counted(units, unit)} for development, too few to cross-validate. "
            f"Bring more {unit}s{f', or give {remedy}' if len(holdout) else ''}."
        )
    if split.holdout and not len(holdout):
        raise InputError(
            f"--holdout {split.holdout:g} of so few rows holds none out. Give a larger "
            "share, or 0 for an estimate."
        )
    if options.claims.groups is None:
        return division
    sizes = len(development), len(holdout), development.n_groups, holdout.n_groups
    lopsided = lopsided_split(RowCounts(division.read, *sizes), options.claims.groups)
    return replace(division, findings=(*division.findings, *lopsided))


def all_labelled(source: Source, options: Options) -> tuple[Side, list[Finding]]:
    """Every labelled row of a test table, in key order."""
    split = replace(options.split, test=None, time=None, holdout=0)
    division = _divided(source, replace(options, split=split), 1, "test on")
    notes = (
        replace(one, message=f"{source.head.name}: {one.message}") for one in division.findings
    )
    return division.development, list(notes)


def _divided(source: Source, options: Options, fewest: int, purpose: str) -> Division:
    target = options.target
    roles = target, options.claims.groups, options.split.time, options.split.id
    columns = list(dict.fromkeys(column for column in roles if column is not None))
    chunks = source.scan(partial(_marks, *roles, options.split.seed), columns)
    labelled = np.concatenate([chunk.labelled for chunk in chunks])
    positions: Ints = np.arange(len(labelled), dtype=np.int32 if len(labelled) < 2**31 else int)
    positions = positions if labelled.all() else positions[labelled]
    if len(positions) < fewest:
        raise InputError(
            f"{source.head.name} has {counted(len(positions), 'row')} with a value of "
            f"{quoted(target)}, too few to {purpose}. Bring at least {fewest}."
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
    times = start = None
    if options.split.time is not None:
        cells = Cells.concat([chunk.times for chunk in chunks if chunk.times is not None])
        times, start = read_times(cells, options.split.time, options.split.test_from)
    chunks.clear()
    if ids is not None:
        # The rows of one group then stand in an order that the file's does not affect.
        order = ids.argsort()
        positions, keys = positions[order], keys[order]
        times = None if times is None else times[order]
    split = split_rows(keys, options.split.holdout, times=times, start=start)

    def side(rows: Ints) -> Side:
        if options.claims.groups is None and times is not None:
            # Too few distinct times to fold by, as with yearly vintages, are cut between rows.
            coarse = _runs(times[rows]) < FEWEST_UNITS
            return Side(positions[rows], None, positions[rows] if coarse else times[rows])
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


def _runs(values: Array) -> int:
    return int(np.count_nonzero(values[1:] != values[:-1])) + bool(len(values))
