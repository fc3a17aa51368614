"""What the table's owner should know, but for the warnings that stand at the top."""

from collections.abc import Sequence

from eout.report.blocks import Panel, Section
from eout.report.facts import LOUD
from eout.results import Finding

MOST_FINDINGS = 40


def findings_section(findings: Sequence[Finding]) -> Section:
    messages = [one.message for one in findings if one.code not in LOUD]
    if not messages:
        other = " else" if findings else ""
        return Section(
            "Findings", [], f"eout's checks of the table found nothing{other} to report."
        )
    left_out = len(messages) - MOST_FINDINGS
    note = f"{left_out:,} more are in result.json." if left_out > 0 else ""
    return Section("Findings", [Panel(items=messages[:MOST_FINDINGS], note=note)])
