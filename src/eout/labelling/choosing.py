"""`eout.label`: from a pool of unlabelled rows to a sheet for a person to fill."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from eout.applying.fresh import ModelSource, Trained
from eout.arrays import Ints
from eout.checks import as_number, check_confidence, check_whole
from eout.errors import InputError
from eout.labelling import teaching
from eout.labelling.design import level_of, select
from eout.labelling.folder import FORMAT, SHEET, VERSION, Drawing, check_folder, write_folder
from eout.labelling.pool import Advisers, Pool, read_pool
from eout.results import Sheet
from eout.source.opening import opened
from eout.source.resources import Resources
from eout.source.source import Source, gather
from eout.table.names import match_names
from eout.table.options import ReadOptions, TableSource, as_strings
from eout.table.typed.types import convert, infer_types
from eout.tallies import worded
from eout.text import counted, exact_percent, percent, quoted

Purpose = Literal["testing", "training"]


def label(
    pool: TableSource,
    budget: int,
    out: str | os.PathLike[str],
    *,
    model: ModelSource | None = None,
    pred: str | list[str] | tuple[str, ...] = (),
    score: str | None = None,
    judge: str | None = None,
    judge_error: float = 0.1,
    stop_early: bool = False,
    for_: Purpose = "testing",
    confidence: float = 0.95,
    seed: int = 0,
    jobs: int | None = None,
    memory: str | int | None = None,
    scheduler: Any = None,
    **reading: Any,
) -> Sheet:
    """Choose at most `budget` rows of `pool` for a person to label, and write `out/to_label.csv`.

    The keywords are the options of `eout label`, with `for_` for `--for`. Once the sheet is filled,
    `eout.certify_table(out)` gives the certificate.
    """
    for_, delta = reading.pop("for", for_), check_confidence(confidence)
    check_whole(budget, "--budget", 1)
    check_whole(seed, "--seed", 0, 2**63)
    trained = None if model is None else Trained.of(model)
    saved = None if trained is None else trained.model
    origin = trained.origin if trained is not None and for_ == "testing" else None
    advisers = Advisers(origin, saved, as_strings(pred), score, judge, as_number(judge_error))
    purpose = _purpose(advisers, for_, stop_early)
    check_folder(out, [pool, model])
    options, resources = ReadOptions(**reading), Resources(jobs, memory, scheduler)
    with opened(pool, options, resources, None if saved is None else saved.schema) as (source, _):
        known, rng = read_pool(source, advisers), np.random.default_rng(seed)
        hidden = set(map(source.head.column, advisers.columns))
        shown = [name for name in source.head.columns if name not in hidden]
        size = len(next(iter(known.answers.values())))
        if not size:
            raise InputError(f"{source.head.name} has no rows to choose from.")
        drawing = Drawing(
            FORMAT,
            VERSION,
            purpose=purpose,
            pool=size,
            seed=int(seed),
            stop_early=bool(stop_early),
            labels=known.labels,
            style=known.style,
            digests=known.digests,
            rows=[],
            answers={},
        )
        sheet = Sheet(str(Path(out, SHEET)), purpose, 0, size, "")
        if purpose == "testing":
            rows, sheet = _to_test(drawing, sheet, known, advisers, budget, delta, rng)
        elif purpose == "comparing":
            rows, sheet = _to_compare(drawing, sheet, known, budget, rng)
        else:
            rows, sheet = _to_train(sheet, known, source, advisers, shown, budget, rng)
        drawing.rows = rows.tolist()
        drawing.answers = {name: own[rows].tolist() for name, own in known.answers.items()}
        formulas = write_folder(out, drawing, gather(source, rows).frame.select(shown))
    return replace(sheet, rows=len(rows), findings=(*known.findings, *worded(formulas)))


def _purpose(
    advisers: Advisers, for_: str, stop_early: bool
) -> Literal["testing", "comparing", "training"]:
    saved, models = advisers.model, len(advisers.pred) + (advisers.model is not None)
    training = for_ == "training"
    faults = {
        f"--for takes testing or training, not {quoted(for_)}.": not (
            training or for_ == "testing"
        ),
        "give --model MODEL, --pred COL or --score COL, so that eout knows the model's answers.": (
            not models and advisers.score is None
        ),
        "--for training takes one model. Give one --pred or one --model.": training and models > 1,
        "eout label takes one model, or two to compare. Give --pred less often.": models > 2,
        "--judge-error is the share of rows on which the judge is wrong, between 0 and 0.5.": (
            not 0 < advisers.judge_error < 0.5
        ),
        "two models are compared on all rows where they disagree. Leave out --score and --judge.": (
            models == 2 and (advisers.score is not None or advisers.judge is not None)
        ),
        "--stop-early is for certifying, and rows chosen for training never certify.": (
            training and stop_early
        ),
        "eout label is for classifiers. For a regression, label random rows and give them to "
        "eout certify --model.": saved is not None and not saved.classes,
        "this model's rows come in groups, and eout label needs independent rows. Label random "
        "whole groups, and give them to eout certify --model.": (
            saved is not None and saved.groups is not None and not training
        ),
    }
    for message, applies in faults.items():
        if applies:
            raise InputError(message)
    return "training" if training else "comparing" if models == 2 else "testing"


def _to_test(
    drawing: Drawing,
    sheet: Sheet,
    known: Pool,
    advisers: Advisers,
    budget: int,
    delta: float,
    rng: np.random.Generator,
) -> tuple[Ints, Sheet]:
    levels = level_of(known.guesses(advisers.judge_error))
    found = select(levels, budget, delta, rng, stop_early=drawing.stop_early)
    drawing.levels = levels[found.chosen].tolist()
    drawing.guesses, drawing.chances = found.design.guesses.tolist(), found.design.chances.tolist()
    drawing.passed, drawing.surplus = found.passed.tolist(), found.surplus.tolist()
    basis = "the model errs on a tenth of rows"
    if known.doubt is not None or known.judged is not None:
        basis = "the guesses of where it errs are right"
    statement = (
        f"If {basis}, these labels should certify an error rate of about "
        f"{percent(found.forecast)} at {exact_percent(1 - delta)} confidence"
    )
    if found.forecast < found.uniform:
        statement += f", where the same budget on random rows would give {percent(found.uniform)}."
    else:
        statement += ". The rows are a uniform sample, since no other choice promised more."
    chosen = replace(sheet, statement=statement, forecast=found.forecast)
    return found.chosen, replace(chosen, uniform_forecast=found.uniform)


def _to_compare(
    drawing: Drawing, sheet: Sheet, known: Pool, budget: int, rng: np.random.Generator
) -> tuple[Ints, Sheet]:
    if len(known.answers) < 2:
        raise InputError("--pred names one column twice. Name two to compare them.")
    (a, first), (b, second) = known.answers.items()
    differing = np.flatnonzero(first != second)
    if not len(differing):
        raise InputError(
            f"{quoted(a)} and {quoted(b)} agree on every row, so no label could tell them apart."
        )
    drawing.disagreements, rows = len(differing), rng.permutation(differing)[:budget]
    as_many = round(len(rows) * drawing.pool / len(differing))
    statement = (
        f"{quoted(a)} and {quoted(b)} disagree on {percent(len(differing) / drawing.pool)} of the "
        f"rows, and only those can tell them apart. These labels say as much as "
        f"{counted(as_many, 'label')} on random rows would."
    )
    return rows, replace(sheet, statement=statement)


def _to_train(
    sheet: Sheet,
    known: Pool,
    source: Source,
    advisers: Advisers,
    shown: list[str],
    budget: int,
    rng: np.random.Generator,
) -> tuple[Ints, Sheet]:
    if known.doubt is None:
        raise InputError(
            "--for training picks the rows that a model is least sure of. Give a --model that has "
            "probabilities, or --score COL."
        )
    ranked = teaching.candidates(known.guesses(advisers.judge_error), budget)
    if advisers.model is not None and advisers.model.features:
        shown = list(match_names(advisers.model.features, shown).values()) or shown
    cells = gather(source, ranked, shown)
    rows = ranked[teaching.spread_out(convert(cells, infer_types(cells)).frame, budget, rng)]
    statement = (
        "These are the rows that the model is least sure of, without near-copies. Add them to the "
        "training table and fit again. They are no sample of the source, so they can never certify."
    )
    return rows, replace(sheet, statement=statement)
