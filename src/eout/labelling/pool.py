"""What is known of each unlabelled row: the models' answers, and a guess that they are wrong."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from eout.applying.fresh import Trained, predict_fresh
from eout.arrays import Floats, Ints
from eout.errors import InputError
from eout.holdout.origin import Origin
from eout.labelling.labels import BLANK, UNKNOWN, coded
from eout.model.model import Model
from eout.results import Finding
from eout.source.source import Source, whole_columns
from eout.table.cells import Cells
from eout.table.labels import code_keys, spellings
from eout.table.size_checks import MAX_CLASSES
from eout.table.typed.codes import CodeStyle, shared_style
from eout.table.typed.types import convert, infer_types
from eout.text import listed, quoted

# The error rate that is assumed where nothing says more. It can shape a design, never a limit.
USUAL_ERROR = 0.1
# Predictions with more distinct fractional values than this are taken for amounts.
MOST_FRACTIONS = 20


@dataclass(frozen=True)
class Advisers:
    """The user's names for the columns, and any saved model, that know something of each row.

    `origin` knows the model's training rows, if the pool's rows must be new to it.
    """

    origin: Origin | None
    model: Model | None
    pred: tuple[str, ...]
    score: str | None
    judge: str | None
    judge_error: float

    @property
    def columns(self) -> list[str]:
        return [name for name in (*self.pred, self.score, self.judge) if name is not None]


@dataclass(frozen=True)
class Pool:
    """Each model's `answers` as codes of `labels`, with BLANK for none. `doubt` is the first
    model's own chance of being wrong, if it has one, and `judged` holds a judge's answers."""

    labels: tuple[str, ...]
    style: CodeStyle
    answers: dict[str, Ints]
    digests: dict[str, str]
    doubt: Floats | None
    judged: Ints | None
    findings: tuple[Finding, ...]

    def guesses(self, judge_error: float) -> Floats:
        """Each row's chance that the first model is wrong. A judge that disagrees multiplies its
        odds by (1 - j) / j, and one that agrees divides them."""
        answers = next(iter(self.answers.values()))
        guesses = np.full(len(answers), USUAL_ERROR) if self.doubt is None else self.doubt
        if self.judged is not None:
            odds = guesses.clip(1e-4, 1 - 1e-4) / (1 - guesses.clip(1e-4, 1 - 1e-4))
            sign = np.where(self.judged == BLANK, 0, np.where(self.judged == answers, -1, 1))
            odds = odds * ((1 - judge_error) / judge_error) ** sign
            guesses = odds / (1 + odds)
        return np.where(answers == BLANK, 1.0, guesses)


def read_pool(source: Source, advisers: Advisers) -> Pool:
    cells = whole_columns(source, advisers.columns) if advisers.columns else source.head
    names = list(dict.fromkeys(map(cells.column, advisers.pred)))
    answers, digests, doubt, findings = dict[str, Ints](), {}, None, list(source.head.findings)
    score = None if advisers.score is None else _probabilities(cells, cells.column(advisers.score))
    if (model := advisers.model) is not None:
        fresh = predict_fresh(Trained(model, advisers.origin), source, ())
        labels, findings = model.classes, fresh.findings
        style = CodeStyle(model.schema.target.codes, model.schema.target.digits)
        answers["model"], digests["model"] = fresh.values, str(model.digest)
        if fresh.probabilities is not None:
            doubt = 1 - fresh.probabilities[np.arange(len(fresh.values)), fresh.values]
    elif names:
        first, *others = map(cells.frame.get_column, names)
        style = shared_style(first, others, declared=not set(names).isdisjoint(cells.categorical))
        labels = _labels_in(cells, names, style)
    else:
        assert score is not None
        labels, style, name = ("0", "1"), CodeStyle(), cells.column(str(advisers.score))
        answers[name] = np.where(np.isnan(score), BLANK, score >= 0.5)
        digests[name] = "predictions:" + cells.select([name]).digest()
    judge = None if advisers.judge is None else cells.column(advisers.judge)
    if judge is not None and model is None and len(labels) == 1:
        labels = _labels_in(cells, [*names, judge], style)
    for name in names:
        answers[name] = _answers(cells, name, labels, style).clip(BLANK)
        digests[name] = "predictions:" + cells.select([name]).digest()
    if score is not None:
        # Of two classes, it does not matter whose probability the score is.
        own = np.minimum(score, 1 - score) if len(labels) <= 2 else 1 - score
        doubt = np.nan_to_num(own, nan=0.5)
    judged = None if judge is None else _answers(cells, judge, labels, style)
    return Pool(tuple(labels), style, answers, digests, doubt, judged, tuple(findings))


def _labels_in(cells: Cells, names: Sequence[str], style: CodeStyle) -> tuple[str, ...]:
    """Every label that these columns give, each in its commonest spelling."""
    labels: list[str] = []
    for name in names:
        column = cells.frame.get_column(name).filter(cells.present(name))
        spelled = sorted(spellings(column, lambda own: code_keys(own, *style)).values())
        if not 0 < len(spelled) <= MAX_CLASSES:
            raise InputError(
                f"{cells.name}, column {quoted(name)} has {len(spelled):,} distinct values, so it "
                "holds no class labels. Name a column of predicted classes."
            )
        if not style.codes and _are_amounts(spelled):
            raise InputError(
                f"{cells.name}, column {quoted(name)} holds amounts, and eout label is for "
                "classifiers. Give probabilities as --score, or --categorical if these are classes."
            )
        new = (
            coded(pl.Series(spelled), labels, style) == UNKNOWN if labels else [True] * len(spelled)
        )
        labels += [label for label, is_new in zip(spelled, new, strict=True) if is_new]
    return tuple(labels)


def _are_amounts(distinct: Sequence[str]) -> bool:
    numbers = pl.Series(distinct).cast(pl.Float64, strict=False)
    return (numbers % 1 > 0).sum() > MOST_FRACTIONS


def _answers(cells: Cells, name: str, labels: Sequence[str], style: CodeStyle) -> Ints:
    codes = coded(cells.frame.get_column(name), labels, style)
    codes = np.where((codes == UNKNOWN) & ~cells.present(name), BLANK, codes)
    if not (codes >= 0).any():
        raise InputError(
            f"{cells.name}, column {quoted(name)} shares no label with the model "
            f"({listed([quoted(label, 30) for label in labels], most=3)}). Write both alike."
        )
    return codes


def _probabilities(cells: Cells, name: str) -> Floats:
    own = cells.select([name])
    values = convert(own, infer_types(own, {name: "number"})).frame.to_series().to_numpy()
    if np.isnan(values).all() or not 0 <= np.nanmin(values) <= np.nanmax(values) <= 1:
        raise InputError(
            f"{cells.name}, column {quoted(name)} holds no probabilities. eout label needs a "
            "--score from 0 to 1, to tell how sure the model is."
        )
    return values
