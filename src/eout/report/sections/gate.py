"""The gate: each condition of `--max-error` and `--require`, beside its certified limit."""

from collections.abc import Sequence

from eout.measures.registry import MEASURES
from eout.report.blocks import Cell, Panel, Row, Section, Table
from eout.report.evaluation import Evaluation
from eout.report.measures import required_amount
from eout.results import Requirement
from eout.text import capitalised, listed


def gate_outcome(gate: Sequence[Requirement]) -> str:
    """Whether it is met, with the conditions that failed, or else with all of them."""
    failed = [one for one in gate if not one.met]
    asked = listed([f"{MEASURES[one.name].title} of {_asked(one)}" for one in failed or gate])
    return f"not met: it needs a certified {asked}" if failed else f"met: certified {asked}"


def gate_section(tested: Evaluation) -> Section | None:
    if not tested.requirements:
        return None
    rows = [
        Row(
            [
                capitalised(MEASURES[one.name].title),
                _asked(one),
                "no limit" if one.limit is None else MEASURES[one.name].bound(one.limit),
                Cell("met" if one.met else "not met", shade=0.5, tone="good" if one.met else "bad"),
            ]
        )
        for one in tested.requirements
    ]
    note = (
        "A condition is met only if the certified limit meets it, whatever was observed. The gate "
        f"needs all of them, so each is tested on its own with {tested.sure}. Its limits can "
        "therefore be tighter than those in the table of measures."
    )
    table = Table(["Measure", "Required", "Certified", "Outcome"], rows)
    met = all(one.met for one in tested.requirements)
    lead = "The gate is met." if met else "The gate is not met."
    return Section("Gate", [Panel(tables=[table], note=note)], lead)


def _asked(condition: Requirement) -> str:
    measure = MEASURES[condition.name]
    side = "least" if measure.higher_is_better else "most"
    return f"at {side} {required_amount(condition)}{measure.qualifier}"
