"""All that can be said of a whole table without fitting anything."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from eout.errors import InputError
from eout.findings.columns import screen_columns
from eout.findings.duplicates import repeated_rows, row_hashes
from eout.findings.target import check_classes, judge_task, label_variants, missing_target
from eout.findings.wild_cells import fences, wild_cells
from eout.results import Finding
from eout.table.cells import Cells
from eout.table.labels import as_text
from eout.table.long_form import stacks
from eout.table.typed.notices import MOST_ALIKE
from eout.table.typed.types import ColumnType, convert, infer_types
from eout.tallies import worded
from eout.text import capitalised, figure, listed, quoted


@dataclass(frozen=True)
class ColumnSummary:
    """One column: its kind, how many cells are missing, and whether `fit` would learn from it."""

    name: str
    kind: str
    missing: int
    usable: bool


@dataclass(frozen=True)
class Inspection:
    """How a table was read, and what looks wrong with it."""

    rows: int
    columns: tuple[ColumnSummary, ...]
    findings: tuple[Finding, ...]
    target: str | None
    task: str | None
    read_as: dict[str, str | bool]


def inspect_cells(cells: Cells, target: str | None) -> tuple[Inspection, pl.DataFrame]:
    """The inspection of a table, and its typed rows."""
    task, kinds, doubts = None, {}, list[Finding]()
    if target is not None:
        target = cells.column(target)
        task, doubts = judge_task(cells, target)
        kinds[target] = "category" if task == "classification" else "number"
    types = infer_types(cells, kinds)
    typed = convert(cells, types)
    frame = typed.frame
    positions = np.arange(cells.n_rows)
    screening = screen_columns(
        frame, types, target, task=task, positions=positions, marked=cells.roles
    )
    findings = [*screening.findings, *cells.findings, *typed.findings]
    fenced = fences(frame, [*kinds, *screening.usable], cells.n_rows)
    findings += worded(wild_cells(cells, frame, fenced, cells.name))
    if target is not None:
        findings += [*doubts, *_target_findings(cells, types[target], frame[target], task)]
    features = [name for name in screening.usable if types[name].kind == "category"]
    for name in _respelled(cells, frame, features)[:MOST_ALIKE]:
        findings += [
            Finding("level_variants", name, found.message)
            for found in label_variants(cells, types[name])
        ]
    if screening.usable:
        compared = [*screening.compared, *kinds]
        findings += repeated_rows(row_hashes(frame, compared))
    usable = set(screening.usable)
    columns = tuple(
        ColumnSummary(c.name, types[c.name].kind, c.null_count(), c.name in usable)
        for c in frame.get_columns()
    )
    read_as: dict[str, str | bool] = {**cells.form, "header": cells.has_header}
    if any(t.kind == "number" and t.decimal == "," for t in types.values()):
        read_as["decimal"] = ","
    return Inspection(cells.n_rows, columns, tuple(findings), target, task, read_as), frame


def _target_findings(
    cells: Cells, type_: ColumnType, column: pl.Series, task: str | None
) -> list[Finding]:
    findings = [missing_target(column.null_count(), column.name)] if column.has_nulls() else []
    if task == "classification":
        findings += label_variants(cells, type_)
        try:
            check_classes(column, column.name)
        except InputError as error:
            findings.append(Finding("too_many_classes", column.name, capitalised(str(error))))
    if column.drop_nulls().n_unique() == 1:
        message = f"The target {quoted(column.name)} has one value, so there is nothing to learn."
        findings.append(Finding("constant_column", column.name, message))
    return findings


def _respelled(cells: Cells, frame: pl.DataFrame, names: list[str]) -> list[str]:
    """The columns that have more spellings, spaces aside, than levels."""
    written = stacks([as_text(cells.frame.get_column(name)) for name in names])
    levels = stacks([frame.get_column(name) for name in names])
    found = []
    for (batch, texts), (_, keys) in zip(written, levels, strict=True):
        owners = np.repeat(np.arange(len(batch)), cells.n_rows)
        pairs = pl.DataFrame({"owner": owners, "key": keys, "text": texts.str.strip_chars()})
        several = pairs.drop_nulls().unique().filter(pl.len().over("owner", "key") > 1)
        found += [batch[owner] for owner in several["owner"].unique().sort()]
    return found


def describe_values(column: pl.Series) -> str:
    """A typed column's range, or its commonest values."""
    values = column.drop_nulls()
    if values.is_empty():
        return ""
    if values.dtype == pl.String:
        counts = values.alias("key").value_counts().sort("count", "key", descending=[True, False])
        first = [quoted(key, 16) for key in counts["key"].head(3)]
        return listed(first, total=counts.height)
    ends = values.gather([values.arg_min() or 0, values.arg_max() or 0])
    shown = [figure(end, 4) for end in ends] if values.dtype == pl.Float64 else as_text(ends)
    return " to ".join(dict.fromkeys(shown))
