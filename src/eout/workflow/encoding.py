"""Development rows as the matrices that learners read."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from eout.arrays import Ints
from eout.features.basis import Basis
from eout.features.folds import Folds
from eout.features.rows import Batch, Rows
from eout.features.schemes import deal
from eout.search.problem import Problem, View
from eout.stats.moments import Part
from eout.table.cells import Cells
from eout.table.types import ColumnType, convert
from eout.workflow.options import Options
from eout.workflow.profile import Profile
from eout.workflow.sources import Source, Subset
from eout.workflow.splitting import Side
from eout.workflow.target import Target


@dataclass(frozen=True)
class Encoder:
    types: dict[str, ColumnType]
    basis: Basis
    target: Target

    def of_frame(self, frame: pl.DataFrame, marks: Ints) -> Batch:
        batch = Batch(self.basis.matrix(frame), self.target.values(frame), marks)
        readable = batch.y >= 0 if self.target.keys else ~np.isnan(batch.y)
        return batch if readable.all() else batch.take(np.flatnonzero(readable))

    def of_cells(self, cells: Cells, marks: Ints) -> Batch:
        return self.of_frame(convert(cells, self.types).frame, marks)


@dataclass(frozen=True)
class StreamedRows:
    """Rows that are read and encoded again, chunk by chunk, in every pass."""

    subset: Subset
    encoder: Encoder
    sample: Batch

    def map_merge(self, summarise: Callable[[Batch], Part]) -> Part:
        work = partial(_encoded, self.encoder, summarise)
        return self.subset.map_merge(work, list(self.encoder.types))


def _encoded(
    encoder: Encoder, summarise: Callable[[Batch], Part], cells: Cells, marks: Ints
) -> Part:
    return summarise(encoder.of_cells(cells, marks))


def problem_of(
    source: Source,
    rows: Side,
    profile: Profile,
    options: Options,
    costs: tuple[float, ...] | None,
    *,
    splines: bool,
) -> Problem:
    scheme, marks = deal(rows.units, options.cv, forward=options.time is not None)
    types = {name: profile.types[name] for name in (*profile.usable, options.target)}
    everything = source.subset(rows.positions, marks) if len(profile.sample) < len(rows) else None

    def view(basis: Basis) -> View:
        encoder = Encoder(types, basis, profile.target)
        batch = encoder.of_frame(profile.frame, marks[profile.sample])
        sample = Folds(batch, basis.layout, scheme, len(profile.target.keys), costs, options.seed)
        if everything is None:
            return View(basis, sample, sample)
        every: Rows = StreamedRows(everything, encoder, batch)
        if source.rows_at_once is None:
            every = everything.map_merge(lambda *chunk: [encoder.of_cells(*chunk)], list(types))[0]
        return View(basis, replace(sample, rows=every), sample)

    units = None
    if rows.groups is not None:
        units = np.unique(rows.groups[profile.sample], return_inverse=True)[1]
    return Problem(
        view(Basis.of(profile.frame, profile.usable)),
        view(Basis.of(profile.frame, profile.usable, splines=True)) if splines else None,
        units,
        tuple(profile.usable.index(name) for name in options.keep),
    )
