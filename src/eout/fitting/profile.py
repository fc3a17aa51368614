"""What the development rows say about the table: types, target, and the columns to learn from."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from eout.arrays import Ints
from eout.errors import InputError
from eout.features.inputs import EffectInput, TextInput, input_for, numbers
from eout.features.inputs.effect import has_many_levels
from eout.findings.columns import screen_columns
from eout.findings.target import judge_task, label_variants
from eout.findings.wild_cells import Fence, fences, wild_cells
from eout.fitting.division import Side
from eout.fitting.options import Options
from eout.fitting.target import Target, amounts_of, classes_of
from eout.results import Finding, Task
from eout.source.memory import SAMPLE_ROWS
from eout.source.source import Source, gather
from eout.table.cells import Cells
from eout.table.labels import spellings
from eout.table.typed.types import ColumnType, convert, infer_types
from eout.tallies import worded
from eout.text import quoted

FEWEST_SAMPLE_ROWS = 2_000
# Sums of squares of anything larger overflow.
LARGEST_NUMBER = 1e140

MOST_SPELLED_COLUMNS = 200


@dataclass(frozen=True)
class Profile:
    """`frame` holds the typed `sample`, which numbers rows of the development side.

    Unless the rows were `sampled`, it has every one whose target can be read.
    """

    sample: Ints
    frame: pl.DataFrame
    types: dict[str, ColumnType]
    target: Target
    usable: tuple[str, ...]
    findings: tuple[Finding, ...]
    sampled: bool
    # For the report: how the table spells each key of a category.
    spelled: dict[str, dict[str, str]]
    # The usable columns that are read as words, and not as categories.
    prose: frozenset[str]
    # The columns in which rows must agree to be duplicates.
    compared: tuple[str, ...]
    fences: dict[str, Fence]


def profile(source: Source, rows: Side, options: Options, task: Task | None = None) -> Profile:
    name = options.target
    sample = _sample(source, rows, options)
    apart = {*options.search.drop, options.claims.groups, options.split.id} - {name}
    wanted = [column for column in source.head.columns if column not in apart]
    cells = gather(source, rows.at(sample), wanted)
    task, doubts = task or options.claims.task, list[Finding]()
    if task is None:
        task, doubts = _implied_task(cells, options)
    types = infer_types(cells, {name: "category" if task == "classification" else "number"})
    if (time := options.split.time) != name and time in types and types[time].kind != "date":
        del types[time]
    typed = convert(cells, types)
    findings = [*doubts, *typed.findings]
    if task == "classification":
        more = None if len(sample) == len(rows) else rows.subset(source)
        target = classes_of(types[name], cells, typed.frame.get_column(name), more)
        findings += label_variants(cells, types[name])
    else:
        target = amounts_of(types[name], cells, typed.frame.get_column(name))
    known = np.flatnonzero(typed.frame.get_column(name).is_not_null().to_numpy())
    frame = typed.frame if len(known) == len(sample) else typed.frame[known]
    screening = screen_columns(
        frame,
        types,
        name,
        task=task,
        positions=rows.at(sample[known]),
        keep=options.search.keep,
        groups=options.claims.groups,
        time=options.split.time,
        words="readable" not in (options.search.models or ()),
        marked=cells.roles,
    )
    check_magnitudes(cells, frame, [*screening.usable, name])
    fenced = fences(frame, [name, *screening.usable], len(rows))
    findings += worded(wild_cells(cells, typed.frame, fenced, cells.name))
    findings += screening.findings
    usable, sampled = screening.usable, len(sample) < len(rows)
    prose = screening.prose
    named = [x for x in usable if types[x].kind in ("category", "text") and x not in prose]
    spelled = {c: spellings(cells.frame[c], types[c].keys) for c in named[:MOST_SPELLED_COLUMNS]}
    seen = Profile(
        sample[known],
        frame,
        types,
        target,
        usable,
        tuple(findings),
        sampled,
        spelled,
        prose,
        screening.compared,
        fenced,
    )
    return _thinned(seen, source, options)


def moved(seen: Profile, source: Source, rows: Side, options: Options) -> Profile:
    """The same decisions, with the sample taken from other rows."""
    sample = _sample(source, rows, options)
    frame = convert(gather(source, rows.at(sample), list(seen.types)), seen.types).frame
    values = seen.target.values(frame)
    known = np.flatnonzero(values >= 0 if seen.target.keys else ~np.isnan(values))
    seen = replace(seen, sample=sample[known], frame=frame[known], sampled=len(sample) < len(rows))
    return _thinned(seen, source, options)


def _sample(source: Source, rows: Side, options: Options) -> Ints:
    """The first rows, where they are a random sample. Otherwise a seeded draw: in time order,
    with groups (whose rows are adjacent), or with one validation set (which is the last rows)."""
    head = source.head
    size = _affordable(source, head.frame.estimated_size() / 8 / max(head.n_rows, 1))
    mixed = (
        options.split.time is None
        and options.claims.groups is None
        and not isinstance(options.search.cv, float)
    )
    if len(rows) <= size or mixed:
        return np.arange(min(size, len(rows)))
    return np.sort(np.random.default_rng(options.split.seed).choice(len(rows), size, replace=False))


def _affordable(source: Source, width: float) -> int:
    """The size of a sample whose rows each take as much memory as `width` numbers."""
    if source.cells_at_once is None:
        return SAMPLE_ROWS
    rows = int(source.cells_at_once / max(width, len(source.head.columns)))
    return min(max(rows, FEWEST_SAMPLE_ROWS), SAMPLE_ROWS)


def _thinned(seen: Profile, source: Source, options: Options) -> Profile:
    """A category or a date is several numbers, which may leave room for fewer rows."""
    if source.cells_at_once is None:
        return seen
    size = _affordable(source, sum(_width(seen, name) for name in seen.usable))
    if size >= len(seen.sample):
        return seen
    kept = np.sort(np.random.default_rng(options.split.seed).choice(len(seen.sample), size, False))
    return replace(seen, sample=seen.sample[kept], frame=seen.frame[kept], sampled=True)


def _width(seen: Profile, name: str) -> int:
    """About how many numbers a column becomes."""
    cells = seen.frame.get_column(name)
    if cells.dtype == pl.Float64:
        return 1
    if name in seen.prose or (cells.dtype == pl.String and has_many_levels(cells)):
        kind = TextInput if name in seen.prose else EffectInput
        return min(len(seen.target.keys), kind.most_outputs) + 3
    return input_for(cells, splines=False).width


def _implied_task(cells: Cells, options: Options) -> tuple[Task, list[Finding]]:
    """An option of regression settles a target of numbers, which could be classes too."""
    name = options.target
    if options.claims.names_regression and infer_types(cells.select([name]))[name].looks_numeric:
        return "regression", []
    return judge_task(cells, name)


def check_magnitudes(cells: Cells, frame: pl.DataFrame, columns: list[str]) -> None:
    for column in map(frame.get_column, columns):
        if column.dtype == pl.Float64 and (huge := np.abs(numbers(column)) > LARGEST_NUMBER).any():
            raise InputError(
                f"{cells.name}, column {quoted(column.name)} has numbers beyond "
                f"{LARGEST_NUMBER:g}, too large to compute with. Rescale the column, or "
                f"give --missing {numbers(column)[huge][0]!s} if that stands for no value."
            )
