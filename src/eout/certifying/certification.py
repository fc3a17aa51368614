"""`eout certify`: certificates and comparisons for the predictions in a table."""

from collections.abc import Sequence

from eout.certifying.answers import Answers, answers_in_columns
from eout.certifying.saved_model import answers_of_saved
from eout.errors import InputError
from eout.holdout.advice import advise
from eout.holdout.certificate import issue_certificate
from eout.holdout.comparison import compare, ranked
from eout.holdout.details import details
from eout.holdout.gate import check_max_error
from eout.measures.options import ClaimOptions
from eout.model.storage import load
from eout.results import Certification
from eout.source.opening import opened
from eout.source.resources import Resources
from eout.source.source import whole_columns
from eout.table.options import ReadOptions, TableSource
from eout.text import quoted


def read_answers(
    table: TableSource,
    target: str | None,
    pred: Sequence[str],
    model: str | None,
    claims: ClaimOptions,
    resources: Resources,
    reading: ReadOptions,
) -> Answers:
    """The truth, beside the columns `pred` or beside what a saved `model` predicts."""
    if (model is None) == (not pred):
        raise InputError("give either --pred COL for predictions, or --model for a saved model.")
    if model is not None:
        saved = load(model)
        with opened(table, reading, resources, saved.schema) as (source, _):
            return answers_of_saved(model, saved, source, target, claims)
    if target is None:
        raise InputError("give --target COL, the column of true values.")
    with opened(table, reading, resources) as (source, _):
        cells = whole_columns(source, [target, *pred, claims.groups or target])
    answers = answers_in_columns(cells, target, pred, claims)
    if claims.groups is None and source.head.columns == ["row", "truth", "prediction", "group"]:
        raise InputError(f"{table} is the hold-out of a run with groups. Add --groups group.")
    return answers


def certify_all(answers: Answers, claims: ClaimOptions) -> Certification:
    """Certify every model, allowing for their number, and compare each pair."""
    loss, outcomes, confidence = answers.loss, answers.outcomes(), claims.confidence
    check_max_error(claims.max_error, loss)
    models = len(outcomes)
    certificates = {
        name: issue_certificate(
            own,
            loss,
            confidence,
            model_digest=answers.digests[name],
            models=models,
            subject="this model" if models == 1 else quoted(name),
        )
        for name, own in outcomes.items()
    }
    best = ranked(certificates)[0]
    return Certification(
        task="classification" if loss.classifies else "regression",
        certificates=certificates,
        best=best,
        comparisons=compare(outcomes, loss, confidence),
        details={n: details(own, loss, confidence, models=models) for n, own in outcomes.items()},
        advice=advise(outcomes[best], loss, certificates[best], claims.max_error),
        findings=answers.findings,
    )
