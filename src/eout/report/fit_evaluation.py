"""The rows on which the page of `fit` shows the model: the hold-out, or else development rows."""

from dataclasses import replace

from eout.measures.calibration import equal_count_edges, forecasts
from eout.measures.outcomes import Outcomes
from eout.model.model import positive_code, rule_of
from eout.report.evaluation import Evaluation, rows_text
from eout.report.run import Background, FitRun


def evaluation(run: FitRun, background: Background) -> Evaluation:
    outcomes, held, known = background.held, run.assessment, background.validated
    if outcomes is None or held is None:
        tested = _out_of_fold(run, background)
    else:
        where = f"On the {rows_text(outcomes, 'held-out' if held.certificate else 'latest')}"
        tested = Evaluation(
            outcomes,
            run.loss,
            run.claims,
            run.model.target,
            where + (", by the model before its refit." if run.refitted else "."),
            certified=held.certificate is not None and not run.refitted,
            certificate=held.certificate,
            details=held,
            measures=held.measures,
            gaps=held.gaps,
            guarantee=held.guarantee,
            decision=run.model.decision,
        )
    if known.probabilities is not None:
        edges = equal_count_edges(forecasts(known)[0], tested.outcomes.draws.n)
        tested = replace(tested, edges=edges)
    return replace(tested, requirements=run.gate)


def _out_of_fold(run: FitRun, background: Background) -> Evaluation:
    model, diagnosis = background.tested, background.diagnosis
    truth, outputs, fair = diagnosis.out_of_fold()
    outcomes = Outcomes.of(
        truth, rule_of(model).decide(outputs), diagnosis.out_of_fold_groups(), model.classes
    ).with_probabilities(outputs if model.has_probabilities else None, positive_code(model))
    chosen = "The learner was" if fair else "The learner and its columns were"
    where = (
        f"On {rows_text(outcomes, 'development')}, predicted out of fold. {chosen} chosen on these "
        "rows, so this is optimistic."
    )
    return Evaluation(
        outcomes, run.loss, run.claims, model.target, where, held_out=False, certified=False
    )
