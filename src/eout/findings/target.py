"""What the target column says about the task, and what may be wrong with its labels."""

from typing import Literal

import numpy as np
import polars as pl

from eout.errors import InputError
from eout.results import Finding
from eout.table.cells import Cells
from eout.table.labels import FALSE_KEYS, spelling_counts, truth_pair
from eout.table.size_checks import MAX_CLASSES
from eout.table.typed.inference import kind_of
from eout.table.typed.numbers import parse_numbers
from eout.table.typed.types import clues_of
from eout.text import counted, listed, quoted, suggested

MOST_NUMBERED_CLASSES = 10
RARE_BELOW = 5


def infer_task(cells: Cells, target: str) -> Literal["classification", "regression"]:
    """Classes are words, two values, or up to ten whole numbers that repeat. Else, regression."""
    if target in cells.declared | cells.categorical:
        return "classification"
    cells = cells.select([target])
    column = cells.take(np.flatnonzero(cells.present(target))).frame.to_series()
    if column.dtype == pl.String:
        seen = clues_of(cells)[target]
        kind = kind_of(seen)
        if kind != "number" and seen.distinct_numbers > 50 and 2 * seen.numbers > seen.filled:
            return "regression"
        if kind != "number":
            return "classification"
        values = parse_numbers(column, "," if seen.only_comma else ".", seen.unit.strip("%"))
    elif column.dtype.is_numeric():
        values = column.to_numpy()
    else:
        return "classification"
    distinct = np.unique(values[~np.isnan(values)])
    few = len(distinct) <= min(MOST_NUMBERED_CLASSES, len(values) / 2)
    labels = len(distinct) <= 2 or (few and (distinct == np.floor(distinct)).all())
    return "classification" if labels else "regression"


def missing_target(count: int, target: str) -> Finding:
    """The finding for rows that have no target."""
    message = (
        f"{quoted(target)} has no value in {counted(count, 'row')}, left out of training and "
        'testing. If it holds classes and "NA" is one, give '
        f"{suggested('--categorical', target)}."
    )
    return Finding("missing_target", target, message)


def label_variants(cells: Cells, target: str) -> list[Finding]:
    """A finding if any class or level of a column is spelled in more than one way."""
    if cells.frame.get_column(target).dtype != pl.String:
        return []
    cells = cells.select([target])
    counts = spelling_counts(cells.frame.to_series().filter(pl.Series(cells.present(target))))
    keys = counts["key"].unique(maintain_order=True).to_list()
    if len(keys) <= MOST_NUMBERED_CLASSES and target not in cells.categorical and truth_pair(keys):
        counts = counts.with_columns(pl.col("key").is_in(list(FALSE_KEYS)))
    spelled = counts.group_by("key", maintain_order=True).agg("spelling")["spelling"]
    merged = [
        " = ".join(quoted(spelling, 30) for spelling in group[:4])
        for group in spelled.filter(spelled.list.len() > 1).to_list()
    ]
    if not merged:
        return []
    message = (
        f"In {quoted(target)}, these spellings are read as one: {listed(merged, 3)}. "
        "If they differ in meaning, rename them in the file."
    )
    return [Finding("label_variants", target, message)]


def rare_classes(labels: pl.Series, target: str) -> list[Finding]:
    """A finding if any class has too few of these rows to be learned."""
    counts = labels.drop_nulls().alias("label").value_counts(name="rows").sort("rows", "label")
    rare = counts.filter(pl.col("rows") < RARE_BELOW)
    if rare.is_empty():
        return []
    shown = listed([f"{quoted(label, 30)} ({counted(n, 'row')})" for label, n in rare.rows()])
    message = (
        f"{quoted(target)} has too few rows to learn {shown}. The rows stay, and count as errors "
        "where they are missed. Add rows, merge classes, or correct the label if it is a slip."
    )
    return [Finding("rare_class", target, message)]


def check_classes(labels: pl.Series, target: str) -> None:
    """Refuse a target with too many classes, or with a class of its own for nearly every row."""
    labels = labels.drop_nulls()
    classes = labels.n_unique()
    if classes > MAX_CLASSES:
        cause = f"the limit is {MAX_CLASSES:,}"
    elif classes > max(20, 0.9 * len(labels)):
        cause = f"that is nearly one for each of {len(labels):,} rows"
    else:
        return
    raise InputError(
        f"the target {quoted(target)} has {classes:,} classes; {cause}. If it is a number, give "
        "--task regression; otherwise merge its classes, or check --target."
    )
