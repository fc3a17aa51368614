"""What the table's owner should know, apart from the warnings that stand at the top."""

from collections.abc import Sequence

from eout.report.blocks import Panel, Row, Section, Table
from eout.report.findings import loud_and_quiet, ranked
from eout.results import Finding

MOST_FINDINGS = 12
MOST_LISTED = 200


def findings_section(findings: Sequence[Finding]) -> Section:
    loud, quiet = loud_and_quiet(findings)
    shown, tables, note = quiet[:MOST_FINDINGS], [], ""
    if len(findings) > len(loud) + len(shown):
        rows = [Row([one.code, one.message]) for one in ranked(findings)[:MOST_LISTED]]
        tables = [Table(["Code", "Finding"], rows, 2, f"{len(rows):,} findings, one by one")]
        if len(findings) > len(rows):
            note = f"{len(findings) - len(rows):,} more are in result.json."
    other = " else" if findings else ""
    lead = "" if quiet else f"eout's checks of the table found nothing{other} to report."
    panels = [Panel(items=shown, tables=tables, note=note)] if shown or tables else []
    return Section("Findings", panels, lead)
