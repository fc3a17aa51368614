"""A run of `certify` as HTML, with the same sections for each model as the page of `fit` has."""

from collections.abc import Mapping
from dataclasses import replace
from importlib.metadata import version

from eout.holdout.comparison import ranked
from eout.holdout.gate import conditions
from eout.holdout.wording import assumptions
from eout.measures.loss import Loss
from eout.measures.options import ClaimOptions
from eout.measures.outcomes import Outcomes
from eout.report.blocks import Page, Panel, Row, Section, Table
from eout.report.evaluation import Evaluation, rows_text
from eout.report.findings import loud_and_quiet
from eout.report.measures import ranking_statement
from eout.report.page import document
from eout.report.sections.findings import findings_section
from eout.report.sections.gate import gate_outcome
from eout.report.sections.guarantee import guarantee_callout
from eout.report.sections.performance import performance_sections
from eout.report.sections.tiles import certificate_tiles, constant_tiles, main_measure_tiles
from eout.report.units import cut
from eout.results import Certification
from eout.text import capitalised, counted, figure, quoted

MOST_PAIRS = 45


def report(
    result: Certification,
    loss: Loss,
    claims: ClaimOptions,
    outcomes: Mapping[str, Outcomes],
    target: str,
    guaranteed: str | None,
) -> str:
    """`guaranteed` names the model that a guarantee was sought for."""
    names = dict.fromkeys([result.best, *ranked(result.certificates), *outcomes])
    models = {
        name: Evaluation(
            outcomes[name],
            loss,
            claims,
            target,
            f"On the {rows_text(outcomes[name], 'test')}.",
            models=len(outcomes),
            certificate=result.certificates.get(name),
            details=result.details.get(name),
            measures=result.measures[name],
            gaps=result.gaps[name],
            requirements=conditions(
                loss.name,
                claims.max_error,
                result.certificates.get(name),
                result.requirements[name],
            ),
            guarantee=result.guarantee if name == guaranteed else None,
        )
        for name in names
    }
    several = len(models) > 1
    sections = [findings_section(result.findings)] if result.findings else []
    sections += [_comparison(result, models)] if several else []
    for name, tested in models.items():
        own = performance_sections(tested)
        whose = f" of {quoted(name, 40)}" if several else ""
        sections += [replace(section, title=section.title + whose) for section in own]
    return document(replace(_head(result, models), sections=[*sections, _provenance(result)]))


def _head(result: Certification, models: Mapping[str, Evaluation]) -> Page:
    best = models[result.best]
    certificate, loss = best.certificate, best.loss
    graded = best.graded
    figures = [] if certificate is None else certificate_tiles(certificate, loss, "test")
    figures += constant_tiles(result.baseline if certificate else None, loss)
    figures += main_measure_tiles(best.measures, best.details, best.guarantee)
    reason = ""
    if len(models) > 1:
        reason = (
            f"{quoted(result.best)} did best of {counted(len(models), 'model')} on these rows, "
            "which may be luck. The figures below are for that model."
        )
    facts = [("Rows", rows_text(best.outcomes, "test"))]
    facts += [("Positive class", quoted(result.positive))] if result.positive is not None else []
    gated = {name: own.requirements for name, own in models.items() if own.requirements}
    for i, (name, gate) in enumerate(gated.items()):
        whose = f"for {quoted(name, 40)}, " if len(models) > 1 else ""
        facts.append(("" if i else "Gate", whose + gate_outcome(gate)))
    warnings = loud_and_quiet(result.findings)[0]
    if gated and not any(all(one.met for one in gate) for gate in gated.values()):
        warnings.append("No model meets the gate." if len(models) > 1 else "The gate is not met.")
    facts += [("Next", result.advice)] if result.advice else []
    return Page(
        title="Graded answers" if graded else f"Predictions of {quoted(cut(best.target), 100)}",
        subtitle="eout certificate" + ("" if graded else f" · {result.task}"),
        verdict="untested",
        verdict_words="Ranking only" if certificate is None else "Certificate",
        statement=ranking_statement(result.best) if certificate is None else certificate.statement,
        reason=reason,
        warnings=warnings,
        figures=figures,
        facts=facts,
        assumptions=certificate.assumptions
        if certificate
        else assumptions(best.outcomes.draws.unit),
        callout=guarantee_callout(result.guarantee),
    )


def _comparison(result: Certification, models: Mapping[str, Evaluation]) -> Section:
    loss, rows = models[result.best].loss, []
    aucs = {
        name: figure(one.observed)
        for name, tested in models.items()
        for one in tested.measures
        if one.name == "auc" and one.by is None and one.observed is not None
    }
    for name, tested in models.items():
        own = tested.certificate
        cells = ["no decisions", ""]
        if own is not None:
            cells = [loss.amount(own.observed), loss.amount(own.upper, up=True)]
        cells += [aucs.get(name, "")] if aucs else []
        rows.append(Row([cut(name), *cells], marked=name == result.best))
    head = ["Model", capitalised(loss.title), "At most", *(["AUC"] if aucs else [])]
    note = f"The limits hold together with {models[result.best].sure}."
    panels = [Panel(tables=[Table(head, rows)], note=note)]
    if pairs := sorted(result.comparisons, key=lambda pair: result.best not in (pair.a, pair.b)):
        more = len(pairs) - MOST_PAIRS
        note = f"{counted(more, 'more pair')} can be found in result.json." if more > 0 else ""
        items = [pair.statement for pair in pairs[:MOST_PAIRS]]
        panels.append(Panel("Paired tests", items=items, note=note))
    return Section("Models compared", panels)


def _provenance(result: Certification) -> Section:
    facts = [("Seed", str(result.seed)), ("Version", f"eout {version('eout')}")]
    facts += [
        ("Digest", f"{quoted(name, 40)}: {own.model_digest}")
        for name, own in result.certificates.items()
    ]
    return Section("What was certified", [Panel(facts=facts)])
