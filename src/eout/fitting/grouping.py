"""Looking among the development rows for groups that `--groups` does not name."""

import polars as pl

from eout.findings.near_copies import near_copies
from eout.fitting.development import Job
from eout.fitting.division import Side
from eout.fitting.profile import Profile
from eout.results import Finding
from eout.source.source import gather
from eout.table.typed.types import infer_types, parse_cells


def with_unnamed_groups(
    findings: list[Finding], job: Job, rows: Side, seen: Profile
) -> list[Finding]:
    """The findings, with any about rows that are near-copies. Such a finding replaces a
    `repeated_id` finding that was only guessed from the same column's values."""
    options, frame = job.options, seen.frame
    if options.claims.groups is not None or options.split.time is not None:
        return findings
    # A dropped column may still name the cases that repeat. In a streamed table it is skipped,
    # because reading it would take another pass.
    dropped = [name for name in options.search.drop if name not in seen.types]
    if dropped and job.source.cells_at_once is None:
        cells = gather(job.source, rows.at(seen.sample), dropped)
        frame = pl.DataFrame([*frame, *parse_cells(cells, infer_types(cells)).frame])
    found = near_copies(frame, options.target, seen.usable, len(rows))
    guessed = {("repeated_id", one.column) for one in found}
    return [*found, *(one for one in findings if (one.code, one.column) not in guessed)]
