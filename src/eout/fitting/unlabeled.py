"""`--unlabeled`: a model trained on every labelled row, certified through fresh unlabelled rows."""

import numpy as np

from eout.arrays import Array
from eout.errors import InputError
from eout.findings.duplicates import repeats_beyond_chance, row_hashes
from eout.fitting.development import Development, Job, retrain
from eout.fitting.division import Division
from eout.fitting.examination import Examined
from eout.holdout.disagreement import certify_refit
from eout.holdout.split import group_keys, group_names
from eout.measures.draws import Draws
from eout.measures.loss import Loss
from eout.measures.outcomes import Outcomes
from eout.model.model import Model
from eout.results import Certificate, Finding
from eout.source.memory import SAMPLE_ROWS
from eout.source.source import gather
from eout.table.cells import Cells
from eout.table.names import match_names
from eout.table.reading import read_cells
from eout.table.schema import make_schema, read_with_schema
from eout.text import counted, quoted

# Unlabelled rows may repeat one side of the split a tenth more often than the other side does.
MARGIN = 1.1


def read_unlabeled(job: Job, task: str) -> Cells | None:
    """Read before any training, so that a wrong file costs no time."""
    options = job.options
    if options.split.unlabeled is None:
        return None
    if task != "classification":
        raise InputError(
            "--unlabeled counts how often two classifiers disagree, so it cannot serve regression. "
            "Leave it out, or give --holdout 0 to train on every row with an estimate."
        )
    cells = read_cells(options.split.unlabeled, options.reading)
    if options.claims.groups is not None and not match_names(
        [options.claims.groups], cells.columns
    ):
        raise InputError(
            f"{cells.name} has no column {quoted(options.claims.groups)}. With --groups the "
            "unlabelled rows need it too, and must be of new groups."
        )
    return cells


def refit_and_certify(
    job: Job, first: Development, division: Division, held: Examined, fresh: Cells, loss: Loss
) -> tuple[Model, Certificate, tuple[Finding, ...]]:
    options, labelled = job.options, division.development + division.holdout
    model = retrain(job, first, labelled, loss)
    old, new = (read_with_schema(fresh, m.schema, options.reading) for m in (first.model, model))
    keys = None
    if options.claims.groups is not None:
        keys = group_keys(
            group_names(fresh, fresh.column(options.claims.groups)), options.split.seed
        )
        assert labelled.groups is not None
        if shared := len(np.intersect1d(keys, labelled.groups)):
            raise InputError(
                f"{fresh.name} shares {counted(shared, 'group')} with the labelled rows, which "
                "would void the certificate. Leave those groups out of it."
            )
    _check_fresh(job, first, fresh, keys, division)
    answers = first.model.apply(old.frame).values, model.apply(new.frame).values
    certificate = certify_refit(
        held.outcomes, Outcomes.of(*answers, keys), loss, options.claims.confidence, model.digest
    )
    message = (
        f"The saved model was trained again on all {len(labelled):,} labelled rows. The hold-out "
        "figures, the verdict and holdout.csv are of the first model, which never saw those rows; "
        f"the limit adds how often the two disagree on {fresh.name}."
    )
    return model, certificate, (*new.findings, Finding("refitted", None, message))


def _check_fresh(
    job: Job, first: Development, fresh: Cells, groups: Array | None, division: Division
) -> None:
    """Refuse labelled rows passed off as fresh. Truly fresh rows repeat one side of the split about
    as often as the other side does."""
    seen, source = first.profile, job.source
    columns = list(match_names(seen.usable, fresh.columns))
    if not columns:
        return
    schema = make_schema(source.head, seen.types, columns, first.model.target)

    def hashes(cells: Cells) -> Array:
        return row_hashes(read_with_schema(cells, schema, job.options.reading).frame, columns)

    development = division.development.take(seen.sample)
    held = division.holdout.take(np.arange(min(len(division.holdout), SAMPLE_ROWS)))
    trained, tested = row_hashes(seen.frame, columns), hashes(gather(source, held.positions))
    new = hashes(fresh)
    for name, known, others, side in (
        ("development", trained, tested, held),
        ("held-out", tested, trained, development),
    ):
        twins = np.isin(new, known)
        found = Draws.of(len(new), groups).means(twins.astype(float))
        usual = Draws.of(len(others), side.groups).means(np.isin(others, known).astype(float))
        if repeats_beyond_chance(found.sum(), len(found), usual.sum(), len(usual), MARGIN):
            raise InputError(
                f"{fresh.name} repeats {name} rows in at least {counted(int(twins.sum()), 'row')}, "
                "far more than chance explains, which would void the certificate. Give "
                "--unlabeled only rows that are not in the labelled table."
            )
