"""`--test`: a second table as the hold-out."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from eout.arrays import Array, Bools, Ints
from eout.errors import InputError
from eout.fitting.development import Development, Job
from eout.fitting.division import Division, Side, all_labelled
from eout.fitting.examination import Examined, examine
from eout.fitting.profile import Profile
from eout.fitting.second_table import SecondTable, second_table
from eout.holdout.freshness import Sample, rounded_hashes, shared_rows
from eout.holdout.split import group_keys, group_names
from eout.keys import Keys
from eout.results import Assessment, Finding
from eout.source.memory import SAMPLE_ROWS
from eout.source.source import Source
from eout.table.cells import Cells
from eout.table.typed.types import ColumnType, parse_cells
from eout.text import counted, quoted


@dataclass(frozen=True)
class TestTable:
    """The test table's labelled `rows`, and what was noticed in finding them."""

    table: SecondTable
    rows: Side
    findings: tuple[Finding, ...]

    def examine(self, job: Job, development: Development, rest: Side, by: Cells | None) -> Examined:
        """As `examine` does for a hold-out of the first table, whose rows are the `rest`."""
        table, model, seen = self.table, development.model, development.profile
        table.require_features(model.features)
        # Only the columns that the model uses are read, as in `eout predict`.
        there = replace(seen, types=seen.types | table.types, usable=tuple(model.features))
        examined = examine(
            replace(job, source=table.source), replace(development, profile=there), self.rows, by=by
        )
        if not len(examined.rows):
            raise InputError(
                f"{table.name} has no readable value of {quoted(model.target)}. Write it as the "
                "first table does."
            )
        if model.classes and (examined.outcomes.truth >= len(model.classes)).all():
            raise InputError(
                f"{table.name} has labels such as {quoted(examined.outcomes.unseen[0], 30)} in "
                f"{quoted(model.target)}, and none of the first table's, such as "
                f"{quoted(model.classes[0], 30)}. Write the labels alike in both tables."
            )
        own = _hashes(table.source, examined.rows.positions, table.types)
        types = {name: seen.types[name] for name in table.types}
        twins = rest.subset(job.source).map_merge(partial(_among, types, own), list(types))
        notes = table.findings([*model.features, model.target])
        return replace(examined, twins=twins, findings=(*self.findings, *notes, *examined.findings))

    def assuming(self, assessment: Assessment) -> Assessment:
        """With a certificate that says which source it is about."""
        if (certificate := assessment.certificate) is None:
            return assessment
        unit = certificate.unit
        first = (
            f"The {unit} of the test table ({self.table.name}) are independent draws from the same "
            f"source as future {unit}. The limit is about that source, not the first table's."
        )
        assumptions = (first, *certificate.assumptions[1:])
        return replace(assessment, certificate=replace(certificate, assumptions=assumptions))


@contextmanager
def opened_test(job: Job, seen: Profile, division: Division) -> Iterator[TestTable | None]:
    """Open and check the test table before any training. That can stop the run, but cannot change
    the model."""
    options, rest = job.options, division.development
    if options.split.test is None:
        yield None
        return
    with second_table(job, seen, options.split.test, labelled=True) as table:
        table.require([options.target], ", the target. A test table needs its labels.")
        named = [options.claims.groups, options.split.id, *options.claims.by]
        table.require(named, ", which --groups, --id or --by names. Both tables need it.")
        rows, findings = all_labelled(table.source, options)
        table.refuse_shared_groups(rows.groups, rest.groups, options.split.seed)
        some = rows.take(np.arange(min(len(rows), SAMPLE_ROWS)))
        new = table.sample(some.positions, some.groups).hashes(list(table.types))
        known = Sample(seen.frame, rest.take(seen.sample).groups).hashes(list(table.types))
        if shared := shared_rows(known, new):
            raise InputError(
                f"{table.name} repeats rows of the first table in at least "
                f"{counted(shared, 'row')}, far more than chance explains, which would void the "
                "certificate. Leave those rows out of one of the two tables."
            )
        if options.split.id is not None:
            findings += _shared_ids(job.source, rest, table, rows, options.split.id)
        yield TestTable(table, rows, tuple(findings))


def _shared_ids(
    source: Source, rest: Side, table: SecondTable, rows: Side, column: str
) -> list[Finding]:
    known, own = (
        np.concatenate(one.subset(side.positions).map_merge(partial(_ids, column), [column]))
        for one, side in ((source, rest), (table.source, rows))
    )
    if not (shared := int(np.isin(own, known).sum())):
        return []
    message = (
        f"{table.name} shares {counted(shared, 'value')} of {quoted(column)} with the first table. "
        "If they name the same cases, the model was trained on them and the limit is void: leave "
        "them out of one table."
    )
    return [Finding("shared_ids", column, message)]


def _ids(column: str, cells: Cells, _: Ints) -> list[Keys]:
    return [group_keys(group_names(cells, column), 0)]


def _hashes(source: Source, positions: Ints, types: Mapping[str, ColumnType]) -> Keys:
    """The hashes of the rows at these positions, in their order."""
    subset = source.subset(positions, np.arange(len(positions)))
    hashes = np.empty(len(positions), np.uint64)
    for tags, chunk in subset.map_merge(partial(_hashed, types), list(types)):
        hashes[tags] = chunk
    return hashes


def _hashed(types: Mapping[str, ColumnType], cells: Cells, tags: Ints) -> list[tuple[Ints, Keys]]:
    return [(tags, rounded_hashes(parse_cells(cells, types).frame, list(types)))]


def _among(types: Mapping[str, ColumnType], hashes: Array, cells: Cells, tags: Ints) -> Bools:
    """Which `hashes` stand in this chunk. Adding such flags takes their union."""
    return np.isin(hashes, _hashed(types, cells, tags)[0][1])
