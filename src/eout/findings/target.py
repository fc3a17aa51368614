"""What the target column says about the task, and what may be wrong with its labels."""

from typing import Literal

import numpy as np
import polars as pl

from eout.errors import InputError
from eout.results import Finding, Task
from eout.table.cells import Cells
from eout.table.labels import FALSE_KEYS, canonical, spelling_counts, truth_pair
from eout.table.size_checks import MAX_CLASSES
from eout.table.typed.clues import Clues
from eout.table.typed.inference import Styles
from eout.table.typed.types import ColumnType, clues_of, parse_cells
from eout.text import counted, listed, quoted, suggested

MOST_NUMBERED_CLASSES = 10
MOST_DOUBTFUL_CLASSES = 30
"""Up to this many whole numbers that repeat could well be classes."""
RARE_BELOW = 5


def judge_task(cells: Cells, target: str) -> tuple[Task, list[Finding]]:
    """The task that the target's values imply, with a finding if it was a close call.

    Classes are words, two values, codes that repeat, or up to ten whole numbers that repeat.
    """
    if target in cells.declared | cells.categorical:
        return "classification", []
    if target in cells.numeric:
        return "regression", []
    task, doubt = _task_and_doubt(cells.select([target]), target)
    if doubt is None:
        return task, []
    taken, other = "amounts", "classes, give --task classification"
    if task == "classification":
        taken, other = "classes", "amounts, give --task regression"
    message = f"{quoted(target)} holds {doubt}, which were taken for {taken}. If they are {other}."
    return task, [Finding("task_guessed", target, message)]


def _task_and_doubt(cells: Cells, target: str) -> tuple[Task, str | None]:
    seen = clues_of(cells).get(target, Clues())
    styles = Styles(cells, {target: seen} if seen.filled else {})
    kind = styles.kind(target) if seen.filled or cells.frame.dtypes[0] != pl.String else "category"
    if styles.holds_codes(target):
        repeat = seen.distinct <= min(MAX_CLASSES, max(2, seen.filled / RARE_BELOW))
        doubt = f"{seen.distinct:,} different numbers that look like codes"
        return "classification" if repeat else "regression", doubt if seen.distinct > 2 else None
    if kind != "number":
        mixed = seen.distinct_numbers > MOST_NUMBERED_CLASSES and 2 * seen.numbers > seen.filled
        if not mixed or styles.holds_boxes(target):
            return "classification", None
        task: Task = "regression" if seen.distinct_numbers > 50 else "classification"
        return task, "numbers among other words"
    decimal: Literal[".", ","] = "," if seen.only_comma else "."
    missing = tuple(map(canonical, cells.options.missing))
    type_ = ColumnType(target, "number", decimal, missing=missing, **styles.notation(target))
    values = parse_cells(cells, {target: type_}).frame.to_series().drop_nulls().to_numpy()
    distinct = np.unique(values)
    if len(distinct) <= 2:
        return "classification", None
    whole = bool((distinct == np.floor(distinct)).all())
    doubt = f"{len(distinct)} different {'whole numbers' if whole else 'numbers'}"
    if whole and len(distinct) <= min(MOST_NUMBERED_CLASSES, len(values) / 2):
        return "classification", doubt
    most = MOST_DOUBTFUL_CLASSES if whole else MOST_NUMBERED_CLASSES
    return "regression", doubt if len(distinct) <= min(most, len(values) / RARE_BELOW) else None


def missing_target(count: int, target: str) -> Finding:
    """The finding for rows that have no target."""
    message = (
        f"{quoted(target)} is missing in {counted(count, 'row')}. Such rows are left out of "
        'training and testing. If "NA" is one of its classes, give '
        f"{suggested('--categorical', target)}."
    )
    return Finding("missing_target", target, message)


def label_variants(cells: Cells, type_: ColumnType) -> list[Finding]:
    """A finding if any class or level of a column is spelled in more than one way."""
    target = type_.name
    if cells.frame.get_column(target).dtype != pl.String:
        return []
    cells = cells.select([target])
    labels = cells.frame.to_series().filter(pl.Series(cells.present(target)))
    counts = spelling_counts(labels, type_.keys)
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
        "where they are missed. Add rows, merge classes, or correct the label if it is mistyped."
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
