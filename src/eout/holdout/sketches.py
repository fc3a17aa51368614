"""A small sketch of a split, by which a later run recognises its rows in an edited table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import polars as pl

from eout.arrays import Array, Ints
from eout.holdout.fingerprints import view_prints
from eout.holdout.overlap import BUCKETS, Matches, bucket_counts, chi_square, too_alike
from eout.holdout.views import View, choose_views
from eout.source.keyed import KeyedRows
from eout.source.source import Loaded, Source, gather
from eout.table.cells import Cells
from eout.table.names import match_names
from eout.table.typed.types import ColumnType, parse_cells

DEVELOPMENT_PRINTS, HOLDOUT_PRINTS = 192, 64
CONTROL_ROWS = 20_000
# Once a table is recognised, weaker evidence shows that its rows have crossed the cut.
CROSSING_LEVEL = 1e-3


@dataclass(frozen=True)
class Prints:
    """The 32-bit prints of some rows from each side of the split, in one view.

    Where many rows have twins, `counts` holds each side's number of rows in each bucket.
    """

    columns: View
    development: bytes
    holdout: bytes = b""
    counts: bytes = b""


@dataclass(frozen=True)
class Sketch:
    """`positions` says where each column of the views stood, in case it is renamed."""

    views: tuple[Prints, ...]
    positions: dict[str, int]


@dataclass(frozen=True)
class Pile:
    """The rows of one side of the split, and the types of the columns that they have.

    The rows are those that are `listed`, unless `keyed` describes them.
    """

    source: Source
    listed: Ints
    types: Mapping[str, ColumnType]
    keyed: KeyedRows | None = None

    @cached_property
    def positions(self) -> Ints:
        return self.listed if self.keyed is None else self.keyed.positions()

    def sample(self, size: int, columns: Sequence[str]) -> pl.DataFrame:
        """Some typed rows. A streamed table gives those of its head, which is in memory, or if
        that has too few, those of three places, so that few parts are read."""
        source, positions = self.source, self.positions
        if source.cells_at_once is not None:
            early = positions[positions < source.head.n_rows]
            if len(early) >= min(size / 4, len(positions)):
                source, positions = Loaded(source.head), early
        if len(positions) > size and source.cells_at_once is None:
            positions = np.random.default_rng(0).choice(positions, size, replace=False)
        elif len(positions) > size:
            thirds = np.array_split(np.sort(positions), 3)
            positions = np.concatenate([third[-(size // 3) :] for third in thirds])
        types = {name: self.types[name] for name in columns}
        return parse_cells(gather(source, positions, columns), types).frame

    def census(self, known: Mapping[View, Array], ignored: int = 0) -> dict[View, "Census"]:
        """One pass that counts the `known` prints of each view. The last `ignored` rows count in
        `every` but not in `inner`."""
        types = {name: self.types[name] for name in _columns(list(known))}
        tags = np.ones(len(self.positions), np.int8)
        tags[len(tags) - ignored :] = 0
        subset = self.source.subset(self.positions, tags)
        flat = subset.map_merge(partial(_count, types, known), list(types))
        ends = np.cumsum([2 * len(prints) + BUCKETS for prints in known.values()])
        return {
            view: Census(prints, *np.split(counts, [len(prints), 2 * len(prints)]))
            for (view, prints), counts in zip(known.items(), np.split(flat, ends), strict=False)
        }


@dataclass(frozen=True)
class Census:
    """How often each of some sorted `prints` stands in a pile, and the pile's bucket counts."""

    prints: Array
    every: Ints
    inner: Ints
    buckets: Ints

    def copies(self, prints: Array, *, inner: bool = False) -> Ints:
        return (self.inner if inner else self.every)[self.prints.searchsorted(prints)]


def _count(
    types: Mapping[str, ColumnType], known: Mapping[View, Array], cells: Cells, tags: Ints
) -> Ints:
    counts: list[Array] = []
    for view, prints in view_prints(parse_cells(cells, types).frame, known).items():
        wanted = known[view]
        for chosen in (np.sort(prints), np.sort(prints[tags > 0])):
            counts.append(chosen.searchsorted(wanted, "right") - chosen.searchsorted(wanted))
        counts.append(bucket_counts(prints))
    return np.concatenate(counts)


@dataclass(frozen=True)
class Sides:
    """Both sides of one run's split.

    With a `random` split they are samples of one source. The last `edge` held-out rows are so near
    the cut that adding or deleting other rows may move them across it.
    """

    development: Pile
    holdout: Pile
    random: bool
    edge: int

    @property
    def columns(self) -> list[str]:
        return [name for name in self.development.types if name in self.holdout.types]


def sketch(sides: Sides, frame: pl.DataFrame, columns: Sequence[str], used: View) -> Sketch:
    """Sketch a split by these columns. `frame` holds typed development rows, and `used` names the
    model's features and target, which an edited table is the least likely to lose."""
    rows = np.random.default_rng(0).choice(frame.height, min(frame.height, CONTROL_ROWS), False)
    views = choose_views(frame, columns)
    if len(used) > 1 and not any(set(view) <= set(used) for view in views):
        views.append(used)
    names = _columns(views)
    sample = pl.DataFrame([frame.get_column(name) for name in names])[rows if names else []]
    held = view_prints(sides.holdout.sample(HOLDOUT_PRINTS, names), views)
    prints = view_prints(sample, views)
    counts: dict[View, bytes] = {}
    repeating = [v for v, own in prints.items() if pl.Series(own).n_unique() < 0.7 * len(own)]
    # Counting takes a pass, which a long table gets only if no view can do without.
    if repeating == views or (repeating and len(sides.development.listed) <= CONTROL_ROWS):
        nothing = dict.fromkeys(repeating, np.empty(0, "<u4"))
        both = [pile.census(nothing) for pile in (sides.development, sides.holdout)]
        counts = {v: np.array([one[v].buckets for one in both], "<u4").tobytes() for v in nothing}
    stored = (
        Prints(
            view,
            np.unique(prints[view][:DEVELOPMENT_PRINTS]).tobytes(),
            np.unique(held[view]).tobytes(),
            counts.get(view, b""),
        )
        for view in views
    )
    place = {name: i for i, name in enumerate(sides.development.source.head.columns)}
    return Sketch(tuple(stored), {name: place[name] for name in names})


@dataclass(frozen=True)
class Reuse:
    """Whether a hold-out has rows that an earlier run `explored`, and rows that it `held` out."""

    explored: bool = False
    held: bool = False


def reuse(sides: Sides, sketches: Sequence[Sketch]) -> list[Reuse]:
    """What each earlier sketch shows about this hold-out."""
    found = [_located(one, sides) for one in sketches]
    views = list(dict.fromkeys(view for pairs in found for view, _ in pairs))
    if not views:
        return [Reuse()] * len(sketches)
    piles = sides.development, sides.holdout
    samples = [view_prints(pile.sample(CONTROL_ROWS, _columns(views)), views) for pile in piles]
    controls = {view: [sample[view] for sample in samples] for view in views}
    wanted = {view: list(own) for view, own in controls.items()}
    for view, old in (pair for pairs in found for pair in pairs):
        wanted[view] += [_numbers(old.development), _numbers(old.holdout)]
    known = {view: np.unique(np.concatenate(prints)) for view, prints in wanted.items()}
    rest, held = sides.development.census(known), sides.holdout.census(known, sides.edge)

    def judged(pairs: list[tuple[View, Prints]]) -> Reuse:
        signs = [_by_counts(old, rest[v], held[v]) for v, old in pairs]
        # The view in which the fewest rows have twins is the one in which a match means most.
        for v, old in sorted(pairs, key=lambda pair: -len(np.unique(controls[pair[0]][0]))):
            if sign := _by_prints(old, rest[v], held[v], controls[v], sides):
                signs = [*signs, sign] if old.counts else [sign]
                break
        shown = [sign for sign in signs if sign is not None]
        return Reuse(any(sign.explored for sign in shown), any(sign.held for sign in shown))

    return list(map(judged, found))


def _located(old: Sketch, sides: Sides) -> list[tuple[View, Prints]]:
    """The old views that the table still has, each under its columns' present names."""
    header, usable = sides.development.source.head.columns, set(sides.columns)
    names = match_names(_columns([one.columns for one in old.views]), header)
    spare = set(header).difference(names.values())
    for name, position in old.positions.items():
        if name not in names and 0 <= position < len(header) and header[position] in spare:
            names[name] = header[position]
    return [
        (tuple(names[name] for name in one.columns), one)
        for one in old.views
        if one.columns and all(names.get(name) in usable for name in one.columns)
    ]


def _by_prints(
    old: Prints, rest: Census, held: Census, controls: Sequence[Array], sides: Sides
) -> Reuse | None:
    """None unless the old rows are in this table. If they were fresh ones, they would have a twin
    among its rows about as often as its own rows do."""
    explored, tested = _numbers(old.development), _numbers(old.holdout)
    own = controls[:1] if sides.random else controls

    def copies(prints: Array) -> Ints:
        return rest.copies(prints) + held.copies(prints)

    present = Matches.of(copies(np.concatenate([explored, tested])) > 0)
    if not all(present.exceed(Matches.of(copies(prints) > 1)) for prints in own):
        return None
    # A held-out row is not its own twin.
    usual = [Matches.of(held.copies(prints, inner=True) > i) for i, prints in enumerate(own)]
    crossed = Matches.of(held.copies(explored, inner=True) > 0)
    again = Matches.of(held.copies(tested) > 0)
    # If no development row has a held-out twin, an old one that has must have crossed the cut.
    complete = sides.random and usual[0].rows == len(sides.development.positions)
    # An old row with one copy, which is held out, has crossed too, unless it was deleted and left
    # a twin. That is rarer than an old row of which no copy is left.
    lone = np.count_nonzero((copies(explored) == 1) & (held.copies(explored, inner=True) == 1))
    gone = np.count_nonzero(copies(explored) == 0)
    return Reuse(
        bool(lone > 3 + gone + 3 * np.sqrt(gone))
        or (complete and usual[0].found == 0 < crossed.found)
        or all(crossed.exceed(control, CROSSING_LEVEL) for control in usual),
        sides.random or all(again.exceed(control, CROSSING_LEVEL) for control in usual),
    )


def _by_counts(old: Prints, rest: Census, held: Census) -> Reuse | None:
    """None unless the counts show the same table. Its hold-out's counts then agree about as well as
    the whole table's do, unless the rows have been dealt anew."""
    counts = _numbers(old.counts).astype(np.int64)
    if len(counts) != 2 * BUCKETS:
        return None
    old_rest, old_held = counts.reshape(2, -1)
    tables = old_rest + old_held, rest.buckets + held.buckets
    if not too_alike(*tables):
        return None
    whole, freedom = chi_square(*tables)
    dealt = not old_held.any() or chi_square(old_held, held.buckets)[0] > 3 * whole + freedom / 8
    return Reuse(dealt, True)


def _columns(views: Sequence[View]) -> list[str]:
    return list(dict.fromkeys(name for view in views for name in view))


def _numbers(stored: bytes) -> Array:
    return np.frombuffer(stored, "<u4", len(stored) // 4)
