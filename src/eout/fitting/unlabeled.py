"""`--unlabeled`: a model trained on every labelled row, certified through fresh unlabelled rows."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from eout.applying.application import Application, Applied
from eout.arrays import Array
from eout.errors import InputError
from eout.fitting.development import Development, Job, retrain
from eout.fitting.division import Division
from eout.fitting.examination import Examined
from eout.fitting.profile import Profile
from eout.fitting.second_table import SecondTable, second_table
from eout.holdout.disagreement import certify_refit
from eout.holdout.freshness import Sample, repeats_itself, shared_rows, shift
from eout.holdout.split import group_keys, group_names
from eout.measures.loss import Loss
from eout.measures.outcomes import Outcomes
from eout.model.model import Model
from eout.results import Certificate, Finding
from eout.source.memory import SAMPLE_ROWS
from eout.source.source import gather
from eout.table.cells import Cells
from eout.table.typed.types import parse_cells
from eout.text import counted, percent, quoted

# A significant shift of a column's values is reported from the first size, and refused from the
# second.
NOTABLE_SHIFT, PLAIN_SHIFT = 0.05, 0.3


@dataclass(frozen=True)
class Unlabeled:
    """The table with each row's group, a sample of its rows, and one of the development rows."""

    table: SecondTable
    groups: Array | None
    sample: Sample
    known: Sample


@contextmanager
def opened_unlabeled(job: Job, seen: Profile, division: Division) -> Iterator[Unlabeled | None]:
    """Open and check the table before any training, so that a wrong file costs no time."""
    options, column = job.options, job.options.claims.groups
    if options.split.unlabeled is None:
        yield None
        return
    if seen.target.task != "classification":
        raise InputError(
            "--unlabeled counts how often two classifiers disagree, so it cannot serve regression. "
            "Leave it out, or give --holdout 0 to train on every row with an estimate."
        )
    with second_table(job, seen, options.split.unlabeled, labelled=False) as table:
        table.require([column], ". With --groups the unlabelled rows need it too.")
        if not table.trained:
            table.require_features(seen.usable)
        read = [column] if column else list(table.source.names)[:1]
        keys = np.concatenate(table.source.scan(partial(_keys, column, options.split.seed), read))
        groups = None if column is None else keys
        labelled = division.development + division.holdout
        table.refuse_shared_groups(groups, labelled.groups, options.split.seed)
        some = np.random.default_rng(0).choice(len(keys), min(len(keys), SAMPLE_ROWS), False)
        sample = table.sample(some, None if groups is None else groups[some])
        known = Sample(seen.frame, division.development.take(seen.sample).groups)
        fresh = Unlabeled(table, groups, sample, known)
        if table.trained:
            _refuse_repeats(job, seen, division, fresh)
        yield fresh


def _keys(groups: str | None, seed: int, cells: Cells) -> list[Array]:
    """Each row's group key, or without groups a placeholder by which to count the rows."""
    if groups is None:
        return [np.zeros(cells.n_rows, bool)]
    return [group_keys(group_names(cells, groups), seed)]


def _refuse_repeats(job: Job, seen: Profile, division: Division, fresh: Unlabeled) -> None:
    name, columns = fresh.table.name, list(fresh.table.types)
    held = division.holdout.take(np.arange(min(len(division.holdout), SAMPLE_ROWS)))
    types = {column: seen.types[column] for column in columns}
    tested = Sample(parse_cells(gather(job.source, held.positions), types).frame, held.groups)
    new, trained = fresh.sample.hashes(columns), fresh.known.hashes(columns)
    if all(column.null_count() == len(column) for column in fresh.sample.frame):
        raise InputError(f"{name} has no values in the columns to learn from. Check its header.")
    for side, known in (("development", trained), ("held-out", tested.hashes(columns))):
        if shared := shared_rows(known, new):
            raise InputError(
                f"{name} repeats {side} rows in at least {counted(shared, 'row')}, far more than "
                "chance explains, which would void the certificate. Give --unlabeled only rows "
                "that are not in the labelled table."
            )
    # Blank columns make rows alike, and are reported as what they are once the model is known.
    filled = [one.name for one in fresh.sample.frame if one.null_count() < len(one)]
    if repeats_itself(fresh.known.hashes(filled), fresh.sample.hashes(filled)):
        raise InputError(
            f"{name} repeats its own rows far more than independent rows would: "
            f"{len(np.unique(new)):,} distinct among {len(new):,}. That would void the "
            "certificate. Give --unlabeled each case once."
        )


def refit_and_certify(
    job: Job, first: Development, division: Division, held: Examined, fresh: Unlabeled, loss: Loss
) -> tuple[Model, Certificate, tuple[Finding, ...]]:
    labelled, table = division.development + division.holdout, fresh.table
    model = retrain(job, first, labelled, loss)
    features = list(dict.fromkeys([*first.model.features, *model.features]))
    table.require_features(features)
    shifted = _source_findings(fresh, [one for one in features if one not in first.profile.prose])
    old, new = (Application(table.source.table, one) for one in (first.model, model))
    answers = [np.concatenate(list(one.chunks(_answers))) for one in (old, new)]
    disagreement = Outcomes.of(answers[0], answers[1], fresh.groups)
    confidence = job.options.claims.confidence
    certificate = certify_refit(held.outcomes, disagreement, loss, confidence, model.digest)
    message = (
        f"The saved model was trained again on all {len(labelled):,} labelled rows. The hold-out "
        "figures, the verdict and holdout.csv are of the first model, which never saw those rows; "
        f"the limit adds how often the two disagree on {table.name}."
    )
    return model, certificate, (*shifted, *new.findings(), Finding("refitted", None, message))


def _answers(chunk: Applied) -> Array:
    return chunk.predictions.values


def _source_findings(fresh: Unlabeled, features: list[str]) -> list[Finding]:
    """Refuse rows that are plainly from another source, and warn of a smaller difference. Only the
    models' columns matter, since no others can make them disagree."""
    pairs = {name: (fresh.known.draws(name), fresh.sample.draws(name)) for name in features}
    shifts = {name: shift(*pair, len(pairs)) for name, pair in pairs.items()}
    column = max(shifts, key=shifts.__getitem__, default=None)
    if column is None or shifts[column] < NOTABLE_SHIFT:
        return []
    before, now = map(_blank, pairs[column])
    how = f"{percent(shifts[column])} of its values would have to move to match the labelled rows'"
    if abs(now - before) > shifts[column] / 2:
        how = f"it is blank or unreadable in {percent(now)} of rows, against {percent(before)}"
    cause = f"{fresh.table.name} differs from the labelled rows in {quoted(column)}: {how}."
    if shifts[column] >= PLAIN_SHIFT:
        raise InputError(
            f"{cause} That would void the certificate. Give --unlabeled rows from the same source, "
            "with the same columns and units."
        )
    message = f"{cause} The limit holds only if both tables come from one source."
    return [Finding("different_source", column, message)]


def _blank(values: pl.Series) -> float:
    return values.null_count() / len(values)
