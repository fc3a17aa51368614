"""`certify --score` and `--correct`: columns that hold no predictions, but scores or marks."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from eout.arrays import Floats
from eout.certifying.answers import Answers
from eout.certifying.columns import digest_of, read_numbers
from eout.errors import InputError
from eout.findings.duplicates import repeats_beyond_chance
from eout.measures.error_rate import ErrorRate
from eout.measures.marks import LostMarks
from eout.results import Finding
from eout.table.cells import Cells
from eout.table.labels import FALSE_KEYS, TRUE_KEYS, as_text, canonical_series
from eout.text import counted, listed, quoted

# A target of more values than this is more likely an amount than classes.
MOST_CLASSES = 20

_PASSES = (*TRUE_KEYS, "pass", "passed", "correct", "right", "ok", "success", "✓", "✔")
_FAILS = (*FALSE_KEYS, "fail", "failed", "incorrect", "wrong", "failure", "✗", "✘")
_MARKS = dict.fromkeys(_PASSES, 1.0) | dict.fromkeys(_FAILS, 0.0)


def with_scores(answers: Answers, cells: Cells, names: Sequence[str]) -> Answers:
    """The answers with a model for each column of scores. Scores from 0 to 1 are probabilities."""
    if len(answers.classes) < 2:
        raise InputError(f"{cells.name} has only one class, so scores can tell nothing apart.")
    if (positive := answers.positive) is None:
        if len(answers.classes) > MOST_CLASSES:
            raise InputError(
                f"--score is for a target of classes, and this one has {len(answers.classes):,} "
                "values. Give predicted numbers with --pred, or name a class with --positive."
            )
        labels = listed([quoted(label, 30) for label in answers.classes], most=3)
        raise InputError(f"--score needs the class that it scores. Give --positive: {labels}.")
    columns, findings = read_numbers(cells, names)
    scores, probabilities, notes = {}, {}, list(findings)
    for name, values in zip(names, columns, strict=True):
        missing = np.isnan(values)
        if missing.all():
            raise InputError(
                f"{cells.name}, column {quoted(name)} holds no numbers. Name a column of scores, "
                "or give labels with --pred."
            )
        if absent := int(np.sum(missing & (answers.truth >= 0))):
            message = f"{quoted(name)} has no score for {counted(absent, 'row')}: counted as wrong."
            notes.append(Finding("missing_prediction", name, message))
        scores[name] = np.where(
            missing, np.where(answers.truth == positive, -1, 1) * np.inf, values
        )
        notes += _backwards(name, values, answers)
        if len(answers.classes) == 2 and 0 <= np.nanmin(values) <= np.nanmax(values) <= 1:
            chance = scores[name].clip(0, 1)
            probabilities[name] = np.column_stack([1 - chance, chance][:: 1 if positive else -1])
    return replace(
        answers,
        scores=scores,
        probabilities=probabilities,
        digests=answers.digests | {name: digest_of(cells, name) for name in names},
        findings=(*answers.findings, *notes),
    )


def _backwards(name: str, scores: Floats, answers: Answers) -> list[Finding]:
    """A finding if the positive rows clearly score lower, as bad loans do on a credit score."""
    known = np.isfinite(scores) & (answers.truth >= 0)
    scores, positive = scores[known], answers.truth[known] == answers.positive
    if not len(scores):
        return []
    middle = np.median(scores)
    high = scores > middle if middle < scores.max() else scores >= middle
    below, above = positive[~high], positive[high]
    if not repeats_beyond_chance(below.sum(), len(below), above.sum(), len(above), margin=1):
        return []
    label = quoted(answers.classes[answers.positive or 0])
    message = (
        f"High values of {quoted(name)} are taken to mean {label}, but those rows mostly have low "
        "ones. If the score runs the other way, put 1 minus it in a column and certify that."
    )
    return [Finding("reversed_score", name, message)]


def marked_answers(cells: Cells, names: Sequence[str]) -> Answers:
    """Graded answers, as models whose truth is the full mark. A row without a mark gets 0."""
    marks, findings = {}, list(cells.findings)
    for name in names:
        values = _marks(cells, name)
        if absent := int(np.isnan(values).sum()):
            message = f"{quoted(name)} has no mark for {counted(absent, 'row')}: counted as failed."
            findings.append(Finding("missing_prediction", name, message))
        marks[name] = np.nan_to_num(values)
    graded = any(np.any(values % 1) for values in marks.values())
    digests = {name: digest_of(cells, name) for name in names}
    loss = LostMarks() if graded else ErrorRate()
    return Answers(np.ones(cells.n_rows, int), marks, digests, loss, findings=tuple(findings))


def _marks(cells: Cells, name: str) -> Floats:
    written, present = cells.frame.get_column(name), cells.present(name)
    words = canonical_series(written).replace_strict(_MARKS, default=None, return_dtype=pl.Float64)
    values = np.where(words.is_null(), read_numbers(cells, [name])[0][0], words.to_numpy())
    unfit = np.flatnonzero(present & ~((values >= 0) & (values <= 1)))
    if len(unfit) or not present.any():
        found = f"holds {quoted(as_text(written)[int(unfit[0])])}" if len(unfit) else "is empty"
        place = f", {cells.places(unfit[:1])}" if len(unfit) else ""
        raise InputError(
            f"{cells.name}{place}: column {quoted(name)} {found}. --correct takes pass or fail, "
            "true or false, or marks from 0 to 1; divide other marks by the highest possible."
        )
    return np.where(present, values, np.nan)
