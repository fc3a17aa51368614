"""From the table that `certify` is given to the answers of each model in it."""

import math
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from eout.applying.fresh import ModelSource, Trained
from eout.certifying.answers import Answers, completed
from eout.certifying.columns import answers_in_columns
from eout.certifying.saved_model import answers_of_saved
from eout.certifying.scores import marked_answers, with_scores
from eout.errors import InputError
from eout.findings.columns import repeated_id_findings
from eout.findings.identifiers import repeating_ids
from eout.holdout.origin import UNREADABLE, stored_result
from eout.measures.options import THRESHOLD_GUARANTEES, ClaimOptions
from eout.source.opening import opened
from eout.source.resources import Resources
from eout.source.source import Source, whole_columns
from eout.table.cells import Cells
from eout.table.options import ReadOptions, TableSource
from eout.text import quoted

GROUPED_HOLDOUT = {"row", "truth", "prediction", "group"}


@dataclass(frozen=True)
class Subjects:
    """What is to be certified: columns of predictions and scores, of marks, or a saved model."""

    target: str | None
    pred: tuple[str, ...]
    score: tuple[str, ...]
    correct: tuple[str, ...]
    model: ModelSource | None

    def __post_init__(self) -> None:
        if sum(map(bool, (self.pred or self.score, self.correct, self.model))) != 1:
            raise InputError(
                "give either --pred COL or --score COL for a model's outputs, --correct COL for "
                "graded answers, or --model for a saved model."
            )
        if self.target is None and (self.pred or self.score):
            raise InputError("give --target COL, the column of true values.")


def read_answers(
    table: TableSource,
    subjects: Subjects,
    claims: ClaimOptions,
    resources: Resources,
    reading: ReadOptions,
) -> Answers:
    saved = None if subjects.model is None else Trained.of(subjects.model)
    schema = None if saved is None else saved.model.schema
    with opened(table, reading, resources, schema) as (source, _):
        if saved is None:
            answers = _in_columns(table, source, subjects, claims)
        else:
            answers = answers_of_saved(saved, source, subjects.target, claims)
        if claims.groups is not None or (saved and saved.model.groups is not None):
            return answers
        # Of a streamed table, only the first rows are looked at.
        ids = repeated_id_findings(repeating_ids(source.head.frame))
        return replace(answers, findings=(*answers.findings, *ids))


def _in_columns(
    table: TableSource, source: Source, subjects: Subjects, claims: ClaimOptions
) -> Answers:
    named = [subjects.target, *subjects.pred, *subjects.score, *subjects.correct, claims.groups]
    cells = whole_columns(source, [name for name in (*named, *claims.by) if name is not None])
    _check_holdout_file(table, source.head.columns, _named(cells, subjects.pred), claims)
    if subjects.correct:
        return _graded(cells, _named(cells, subjects.correct), claims)
    target, scores = cells.column(str(subjects.target)), _named(cells, subjects.score)
    if both := set(scores).intersection([target, *_named(cells, subjects.pred)]):
        raise InputError(f"{quoted(both.pop())} is named by --score and by another option too.")
    if scores and claims.task == "regression":
        raise InputError("--score is for a target of classes. Give predicted numbers with --pred.")
    options = replace(claims, task="classification") if scores else claims
    answers = answers_in_columns(cells, target, subjects.pred, options)
    return completed(
        with_scores(answers, cells, scores) if scores else answers, cells, target, claims
    )


def _check_holdout_file(
    table: TableSource, columns: list[str], pred: Sequence[str], claims: ClaimOptions
) -> None:
    """Refuse what a run's `holdout.csv` cannot certify, even if its columns have been moved."""
    path = Path(table) if isinstance(table, str | os.PathLike) else Path()
    named = path.name == "holdout.csv"
    if claims.groups is None and set(columns if named else columns[:4]) >= GROUPED_HOLDOUT:
        raise InputError(f"{table} is the hold-out of a run with groups. Add --groups group.")
    if not named or (chosen := _chosen_threshold(path.parent)) is None:
        return
    # Reports give a threshold to four digits or more.
    typed = claims.threshold is not None and math.isclose(claims.threshold, chosen, rel_tol=1e-3)
    if typed or "prediction" in pred:
        which = "that --threshold" if typed else 'the threshold behind its "prediction"'
        raise InputError(
            f"the rows of {table} chose {which}, so a plain limit on them would be too low. Use "
            "the limits of eout fit, which allow for that, or give the probability as --score "
            "with the same --guarantee."
        )


def _chosen_threshold(folder: Path) -> float | None:
    """The threshold that the run in this folder found for a guarantee, if it found one."""
    with suppress(*UNREADABLE):
        guarantee = msgspec.json.decode(stored_result(folder))["guarantee"]
        if guarantee["met"] and guarantee["name"] in THRESHOLD_GUARANTEES:
            return float(guarantee["threshold"])
    return None


def _named(cells: Cells, names: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(map(cells.column, names)))


def _graded(cells: Cells, names: Sequence[str], claims: ClaimOptions) -> Answers:
    for name in ("cost", "tolerance", "range", "positive", "guarantee", "threshold"):
        if getattr(claims, name) is not None:
            raise InputError(f"--{name} needs a target, and --correct has none. Leave it out.")
    return completed(marked_answers(cells, names), cells, names[0], claims)
