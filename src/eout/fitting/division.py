"""Which rows are labelled, and which of those are held out. No label's value is read here."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from eout.arrays import Array, Ints
from eout.errors import InputError
from eout.findings.lopsided import lopsided_split, overlap_in_time
from eout.findings.target import missing_target
from eout.fitting.ids import Ids, id_keys
from eout.fitting.options import Options
from eout.fitting.times import read_times
from eout.holdout.split import group_keys, group_names, holdout_size, missing_group, split_rows
from eout.keys import row_keys
from eout.results import Finding, RowCounts
from eout.source.keyed import KeyedRows
from eout.source.memory import SAMPLE_ROWS
from eout.source.source import Source, Subset
from eout.table.cells import Cells
from eout.text import counted, quoted

FEWEST_ROWS = 10
FEWEST_UNITS = 3


@dataclass(frozen=True)
class Side:
    """Rows of the table, in key order or time order.

    `groups` holds each row's group key. Neighbours with equal `ties` stay in one fold: they share
    a group or a moment.

    `listed` holds the rows' positions. On a long side in key order it holds only the sample's, and
    `keyed` describes all `size` rows, so that most runs never have to sort or store them.
    """

    listed: Ints
    groups: Array | None = None
    ties: Array | None = None
    keyed: KeyedRows | None = None
    size: int | None = None

    def __len__(self) -> int:
        return len(self.listed) if self.size is None else self.size

    @cached_property
    def positions(self) -> Ints:
        """Every row's position. This lists a long side, which `at` and `members` avoid."""
        return self.listed if self.keyed is None else self.keyed.positions()

    @property
    def units(self) -> Array:
        """Neighbours with equal units stay in one fold."""
        return self.positions if self.ties is None else self.ties

    @property
    def members(self) -> Ints | KeyedRows:
        """The rows, in the form that is cheapest as the `others` of a subset."""
        return self.listed if self.keyed is None else self.keyed

    def at(self, rows: Ints) -> Ints:
        """The positions of some of the rows."""
        return (self.listed if rows.max(initial=-1) < len(self.listed) else self.positions)[rows]

    def subset(self, source: Source) -> Subset:
        """The rows, for a pass that needs no tags."""
        return source.subset(self.listed[:0], others=self.members)

    def take(self, rows: Ints) -> "Side":
        groups, ties = (None if x is None else x[rows] for x in (self.groups, self.ties))
        return Side(self.at(rows), groups, ties)

    def __add__(self, other: "Side") -> "Side":
        groups = None
        if self.groups is not None and other.groups is not None:
            groups = np.concatenate([self.groups, other.groups])
        positions = np.concatenate([self.positions, other.positions])
        return Side(positions, groups, np.concatenate([self.units, other.units]))

    @property
    def n_units(self) -> int:
        return len(self) if self.ties is None else _runs(self.ties)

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
    """What the split needs of one chunk's labelled rows, which are all but the `unlabelled`."""

    rows: int
    unlabelled: Ints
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
    if (units := development.n_units) < FEWEST_UNITS:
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
    starts = np.cumsum([0, *(chunk.rows for chunk in chunks)]).tolist()
    unlabelled = np.concatenate([c.unlabelled + n for c, n in zip(chunks, starts, strict=False)])
    labelled = KeyedRows(range(starts[-1]), options.split.seed, unlabelled)
    if (count := starts[-1] - len(unlabelled)) < fewest:
        raise InputError(
            f"{source.head.name} has {counted(count, 'row')} with a value of "
            f"{quoted(target)}, too few to {purpose}. Bring at least {fewest}."
        )
    findings = []
    if len(unlabelled):
        findings.append(missing_target(len(unlabelled), target))
    if options.claims.groups is not None and (unnamed := sum(chunk.unnamed for chunk in chunks)):
        findings.append(missing_group(unnamed, options.claims.groups))
    if options.claims.groups is None and options.split.time is None and options.split.id is None:
        development, holdout = _keyed_sides(labelled, count, options.split.holdout)
    else:
        development, holdout, notes = _listed_sides(source, labelled, chunks, options)
        findings += notes
    return Division(starts[-1], development, holdout, tuple(findings))


def _keyed_sides(labelled: KeyedRows, count: int, share: float | None) -> tuple[Side, Side]:
    """The development rows and the hold-out of `count` rows whose keys follow from their
    positions. Only the hold-out and the sample are sorted."""
    size = holdout_size(count, share)
    held, sample = np.split(labelled.first(min(size + SAMPLE_ROWS, count)), [size])
    if size + len(sample) == count:
        return Side(sample), Side(held)
    return Side(sample, keyed=labelled.after(held), size=count - size), Side(held)


def _listed_sides(
    source: Source, labelled: KeyedRows, chunks: list[_Marks], options: Options
) -> tuple[Side, Side, list[Finding]]:
    """The same with ids, groups or times. The `chunks` are used up, to free their memory."""
    rows = len(labelled.span)
    positions = np.delete(
        np.arange(rows, dtype=np.int32 if rows < 2**31 else int), labelled.skipped
    )
    ids = None
    if (column := options.split.id) is not None:
        ids = id_keys(source, column, positions, [c.ids for c in chunks if c.ids is not None])
        if options.claims.groups is None and options.split.time is None:
            chunks.clear()
            size = holdout_size(len(positions), options.split.holdout)
            held, rest = np.split(positions[ids.argsort()], [size])
            return Side(rest), Side(held), []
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
        # Sorting by id first makes the order within a group independent of the file's order.
        order = ids.argsort()
        positions, keys = positions[order], keys[order]
        times = None if times is None else times[order]
    split = split_rows(keys, options.split.holdout, times=times, start=start)

    def side(rows: Ints) -> Side:
        if options.claims.groups is None and times is not None:
            # Too few distinct times to fold by, as with yearly vintages, are cut between rows.
            coarse = _runs(times[rows]) < FEWEST_UNITS
            return Side(positions[rows], None, None if coarse else times[rows])
        own = keys[rows]
        return Side(positions[rows], own, own)

    notes = []
    if times is not None and (groups := options.claims.groups) is not None:
        notes = overlap_in_time(times[split.development], times[split.holdout], groups)
    return side(split.development), side(split.holdout), notes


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
    return [_Marks(len(labelled), np.flatnonzero(~labelled), keys, unnamed, times, ids)]


def _runs(values: Array) -> int:
    return int(np.count_nonzero(values[1:] != values[:-1])) + bool(len(values))
