"""All that test rows show of one model, in the order in which a page gives it."""

from collections.abc import Sequence

from eout.report.blocks import Panel, Section
from eout.report.evaluation import Evaluation
from eout.report.sections.calibration import calibration_panels
from eout.report.sections.confusion import confusion_panel
from eout.report.sections.gains import gains_panel, ks_panel
from eout.report.sections.gate import gate_section
from eout.report.sections.guarantee import guarantee_section
from eout.report.sections.measures import measures_panel
from eout.report.sections.net_benefit import net_benefit_panels
from eout.report.sections.ranking import precision_recall_panel, roc_panel
from eout.report.sections.residuals import residual_panels
from eout.report.sections.subgroups import subgroups_section


def performance_sections(tested: Evaluation) -> list[Section]:
    """The sections that apply to this model."""
    residuals = [] if tested.loss.classifies else residual_panels(tested)
    errors = [confusion_panel(tested), *residuals]
    ranking = [one(tested) for one in (roc_panel, precision_recall_panel, gains_panel, ks_panel)]
    probabilities = [*calibration_panels(tested), *net_benefit_panels(tested)]
    sections = [
        guarantee_section(tested),
        gate_section(tested),
        _section("Performance", [measures_panel(tested), *errors], tested.where),
        _section("Ranking", ranking, f"{tested.where} These figures are estimates."),
        _section("Probabilities", probabilities, tested.where),
        subgroups_section(tested),
    ]
    return list(filter(None, sections))


def _section(title: str, panels: Sequence[Panel | None], lead: str) -> Section | None:
    return Section(title, list(filter(None, panels)), lead) if any(panels) else None
