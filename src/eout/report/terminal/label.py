"""The summary that `eout label` prints."""

import shlex
from pathlib import Path

from eout.report.terminal.lines import line
from eout.results import Sheet
from eout.text import counted, wrapped


def sheet_summary(sheet: Sheet, *, stop_early: bool) -> str:
    certify = f"run eout certify {shlex.quote(str(Path(sheet.path).parent))}"
    then = "add those rows to the training table" if sheet.purpose == "training" else certify
    order = " from the top" if stop_early else ""
    steps = f'fill in the column "label"{order}, and then {then}'
    steps += " as often as you like" if stop_early else ""
    headline = f"Chose {counted(sheet.rows, 'row')} of {sheet.pool:,} to label. {sheet.statement}"
    return "\n".join([wrapped(headline), "", line("Sheet", sheet.path), line("Next", steps)])
