"""Development rows as the matrices that learners read."""

import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce

import numpy as np
import polars as pl

from eout.arrays import Ints
from eout.costs import Costs
from eout.errors import InputError
from eout.features.basis import Basis
from eout.features.crossfit import MOST_PARTS
from eout.features.folds import Folds
from eout.features.inputs.number import SPLINE_PIECES
from eout.features.rows import Batch, Rows
from eout.features.schemes import deal
from eout.fitting.division import Side
from eout.fitting.encoding import Encoding
from eout.fitting.options import Options
from eout.fitting.profile import LARGEST_NUMBER, Profile, check_magnitudes
from eout.fitting.target import Target
from eout.learners.learner import Learner
from eout.results import Finding
from eout.search.problem import Problem, View
from eout.search.ranking import class_totals
from eout.source.source import Source, Subset
from eout.stats.moments import Summary
from eout.table.cells import Cells
from eout.table.typed.types import ColumnType, convert

BLOCK_CELLS = 2**19
FEWEST_BLOCK_ROWS = 2048
# Rows of text take far more memory on their way to the matrix than in it.
MOST_SCORED_ROWS = 8192
MOST_STREAMED_FOLDS = 1000


@dataclass(frozen=True)
class Encoder:
    """A row's tag is its mark in the scheme of folds, times `stride`, plus its cross-fitting part.
    Where no input is learned from the target, there are no parts and the stride is 1."""

    types: dict[str, ColumnType]
    basis: Basis
    target: Target
    stride: int = 1

    def of_frame(self, frame: pl.DataFrame, tags: Ints) -> Batch:
        marks, parts = np.divmod(tags, self.stride) if self.stride > 1 else (tags, None)
        batch = Batch(self.basis.matrix(frame, parts), self.target.training_values(frame), marks)
        readable = batch.y >= 0 if self.target.keys else ~np.isnan(batch.y)
        return batch if readable.all() else batch.take(np.flatnonzero(readable))

    def of_cells(self, cells: Cells, tags: Ints) -> Batch:
        return self._checked(cells, convert(cells, self.types).frame, tags)

    def blocks(self, cells: Cells, tags: Ints) -> Iterator[Batch]:
        """The same rows a few at a time, since levels and splines make a matrix of many times the
        size of its cells. Small blocks also stay in the cache."""
        frame = convert(cells, self.types).frame
        step = max(BLOCK_CELLS // max(len(self.basis.layout.flag), 1), FEWEST_BLOCK_ROWS)
        step = min(step, MOST_SCORED_ROWS) if self.basis.crossed else step
        for first in range(0, max(frame.height, 1), step):
            yield self._checked(cells, frame.slice(first, step), tags[first : first + step])

    def _checked(self, cells: Cells, frame: pl.DataFrame, tags: Ints) -> Batch:
        batch = self.of_frame(frame, tags)
        with np.errstate(over="ignore"):
            if np.vdot(batch.X, batch.X) + np.vdot(batch.y, batch.y) > LARGEST_NUMBER**2:
                check_magnitudes(cells, frame, list(self.types))
        return batch


@dataclass(frozen=True)
class StreamedRows:
    """Rows that are read and encoded again, chunk by chunk, in every pass."""

    subset: Subset
    encoder: Encoder
    sample: Batch

    def map_merge(self, summarise: Callable[[Batch], Summary]) -> Summary:
        work = partial(_encoded, self.encoder, summarise)
        return self.subset.map_merge(work, list(self.encoder.types))

    def narrowed(self, features: Sequence[int], columns: Ints) -> "StreamedRows":
        whole = self.encoder
        basis = whole.basis.take(features)
        names = (*(entry.column for entry in basis.inputs), whole.target.type.name)
        encoder = replace(whole, types={name: whole.types[name] for name in names}, basis=basis)
        return StreamedRows(self.subset, encoder, self.sample.narrowed(features, columns))


def _encoded(
    encoder: Encoder, summarise: Callable[[Batch], Summary], cells: Cells, tags: Ints
) -> Summary:
    return reduce(operator.add, map(summarise, encoder.blocks(cells, tags)))


def affordable(
    learners: list[Learner], options: Options, profile: Profile, source: Source
) -> tuple[list[Learner], list[Finding]]:
    """Of the default learners, those whose matrix of the sample fits a streamed table's budget."""
    room = source.cells_at_once
    if room is None or options.search.models is not None:
        return learners, []

    def fits(learner: Learner) -> bool:
        width = SPLINE_PIECES * len(profile.usable) if learner.splines else 0
        return len(profile.sample) * (width + learner.row_memory) <= room

    untried = [learner.name for learner in learners if not fits(learner)]
    message = (
        f"To keep within the memory budget, {' and '.join(untried)} models were not tried. "
        "Give a larger --memory, or name them in --models."
    )
    findings = [Finding("untried_models", None, message)] if untried else []
    return list(filter(fits, learners)), findings


def problem_of(
    source: Source,
    rows: Side,
    encoding: Encoding,
    options: Options,
    costs: Costs | None,
    *,
    splines: bool,
) -> Problem:
    profile, cv = encoding.profile, options.search.cv
    listed, others = rows.listed, None
    if rows.keyed and isinstance(cv, int) and cv <= len(listed) and encoding.parts is None:
        # Dealing rows in turn takes a sort of them all. Past the sample, the key gives the fold.
        scheme, marks = deal(listed, cv)
        others = replace(rows.keyed.after(listed), folds=cv)
    else:
        scheme, marks = deal(rows.units, cv, forward=options.split.time is not None)
        listed = rows.positions
    room, n_classes = source.cells_at_once, len(profile.target.keys)
    if room is not None and profile.sampled and len(scheme) > MOST_STREAMED_FOLDS:
        raise InputError(
            f"--cv {options.search.cv} makes {len(scheme):,} folds, too many for a streamed table. "
            f"Give at most {MOST_STREAMED_FOLDS:,}, such as --cv 10."
        )
    types = {name: profile.types[name] for name in (*profile.usable, options.target)}
    tags, stride, parts = marks, 1, None
    if encoding.parts is not None:
        tags, stride = marks * MOST_PARTS + encoding.parts, MOST_PARTS
        parts = encoding.parts[profile.sample]
    everything = source.subset(listed, tags, others) if profile.sampled else None

    def view(basis: Basis, *, counted: bool = False) -> View:
        encoder = Encoder(types, basis, profile.target, stride)
        batch = Batch(
            basis.matrix(profile.frame, parts, encoding.scorings),
            profile.target.training_values(profile.frame),
            marks[profile.sample],
            basis.placed(encoding.scorings),
        )
        sample = Folds(batch, basis.layout, scheme, n_classes, costs, options.split.seed)
        # Every fold keeps a square of moments, which a very wide table cannot afford.
        if everything is None or (room is not None and len(scheme) * sample.width**2 > room):
            return View(basis, sample, sample)
        every: Rows = StreamedRows(everything, encoder, batch)
        if room is None:
            every = everything.map_merge(lambda *chunk: [encoder.of_cells(*chunk)], list(types))[0]
        folds = replace(sample, rows=every)
        if (
            options.search.select == "filter"
            and n_classes
            and counted
            and basis.layout.levels.any()
        ):
            counts = folds.summaries(partial(class_totals, n_classes))
            sample = replace(sample, class_totals=counts)
        return View(basis, folds, sample)

    units = None
    if rows.groups is not None:
        units = np.unique(rows.groups[profile.sample], return_inverse=True)[1]
    return Problem(
        view(encoding.basis(splines=False), counted=True),
        view(encoding.basis(splines=True)) if splines else None,
        units,
        tuple(profile.usable.index(name) for name in options.search.keep),
    )
