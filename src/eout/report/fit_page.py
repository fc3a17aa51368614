"""A run of `fit` as HTML: the whole page, or its head for a notebook."""

from dataclasses import replace

from eout.report.page import document, fragment
from eout.report.run import Background, FitRun
from eout.report.sections.findings import findings_section
from eout.report.sections.head import head
from eout.report.sections.leaderboard import leaderboard_section


def card(run: FitRun) -> str:
    """What is known already. It starts no diagnosis and draws no chart."""
    sections = [findings_section(run.findings)] if run.findings else []
    if len(run.leaderboard) > 1:
        sections.append(leaderboard_section(run, ""))
    return fragment(replace(head(run), sections=sections))


def report(run: FitRun, background: Background) -> str:
    from eout.report.fit_evaluation import evaluation
    from eout.report.sections.classical_bounds import bounds_section
    from eout.report.sections.diagnosis import diagnosis_section
    from eout.report.sections.model import model_section
    from eout.report.sections.performance import performance_sections
    from eout.report.sections.provenance import provenance_section

    diagnosis = diagnosis_section(
        background.diagnosis, background.tested.features, run.rows.development
    )
    if run.claims.seeks_threshold and run.model.decision is not None:
        caveat = "The errors here and in the leaderboard are without the guarantee's threshold."
        diagnosis = replace(diagnosis, lead=f"{diagnosis.lead} {caveat}")
    sections = [
        findings_section(run.findings),
        *performance_sections(evaluation(run, background)),
        model_section(run, background),
        leaderboard_section(run, background.score),
        diagnosis,
        bounds_section(run, background.capacity),
        provenance_section(run),
    ]
    return document(replace(head(run), sections=list(filter(None, sections))))
