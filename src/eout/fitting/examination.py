"""A frozen model's predictions for rows that played no part in making it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from eout.arrays import Array, Bools, Ints
from eout.features.inputs import numbers
from eout.findings.duplicates import row_hashes
from eout.fitting.development import Development, Job
from eout.fitting.division import Side
from eout.holdout.split import group_names
from eout.model.model import Model
from eout.model.unseen import Unseen, unseen_findings
from eout.results import Finding
from eout.source.source import Source
from eout.source.totals import Strays, stray_totals
from eout.table.cells import Cells
from eout.table.labels import codes_of
from eout.table.typed.types import ColumnType, convert
from eout.text import counted, listed, quoted


@dataclass(frozen=True)
class Examined:
    """The `rows` whose target could be read, in their order, with class codes or numbers.

    `keys` and `classes` go on past the model's own with the labels that it never saw. `twins` marks
    rows that also stand among the development rows, and `other_strays` counts the cells that did
    not fit in all of those.
    """

    rows: Side
    truth: Array
    predicted: Array
    keys: tuple[str, ...]
    classes: tuple[str, ...]
    group_names: pl.Series | None
    twins: Bools
    findings: tuple[Finding, ...]
    other_strays: tuple[Finding, ...]

    def table(self) -> pl.DataFrame:
        """The rows of `holdout.csv`."""
        columns = {"truth": pl.Series(self.truth), "prediction": pl.Series(self.predicted)}
        if self.classes:
            columns = {name: pl.Series(self.classes).gather(x) for name, x in columns.items()}
        if self.group_names is not None:
            columns["group"] = self.group_names
        return pl.DataFrame({"row": self.rows.positions.astype(np.int64), **columns})


@dataclass(frozen=True)
class _Chunk:
    tested: pl.DataFrame  # order, truth, prediction, hash and any group
    others: Array  # the hashes of the rows that are not tested, sorted
    strays: list[Strays]
    other_strays: list[Strays]
    unseen: Unseen


def examine(job: Job, development: Development, rows: Side, others: Ints | None = None) -> Examined:
    """One pass, as a rule. It also looks for twins of `rows` among the rows at `others`."""
    if _features_suffice(job.source, development):
        # Twins are twins in the model's features too, so where those show none, there are none.
        examined = _pass(job, development, rows, others, development.model.features)
        if not examined.twins.any():
            return examined
    return _pass(job, development, rows, others, development.profile.usable)


def _features_suffice(source: Source, development: Development) -> bool:
    """Whether the other columns are dear to read, and will most likely show nothing."""
    model, seen, head = development.model, development.profile, source.head
    unread = set(seen.usable).difference(model.features)
    if source.cells_at_once is None or head.form.get("format") != "Parquet" or not unread:
        return False
    written = (name for name in unread if seen.types[name].kind in ("number", "date"))
    if any(head.frame.schema[name] == pl.String for name in written):
        return False
    hashes = row_hashes(seen.frame, [*model.features, model.target])
    clean = all(finding.code != "stray_cells" for finding in seen.findings)
    return clean and len(np.unique(hashes)) == len(hashes)


def _pass(
    job: Job, development: Development, rows: Side, others: Ints | None, compared: Sequence[str]
) -> Examined:
    model, seen, groups = development.model, development.profile, job.options.groups
    order = np.arange(len(rows), dtype=rows.positions.dtype)
    types = {name: seen.types[name] for name in (*compared, model.target)}
    subset = job.source.subset(rows.positions, order, others)
    columns = [*types, *([groups] if groups else [])]
    chunks = subset.map_merge(partial(_examine, model, types, groups), columns)
    head = job.source.head
    findings = stray_totals([one for chunk in chunks for one in chunk.strays], types, head)
    findings += unseen_findings(model.features, [chunk.unseen for chunk in chunks])
    other_strays = stray_totals([one for c in chunks for one in c.other_strays], types, head)
    tested = pl.concat([chunk.tested for chunk in chunks])
    twins = _twins(tested.get_column("hash").to_numpy(), (chunk.others for chunk in chunks))
    del chunks
    tested = tested.drop("hash").with_columns(twin=twins).sort("order")
    if unreadable := tested.get_column("truth").null_count():
        tested = tested.drop_nulls("truth")
        message = (
            f"Left out {counted(unreadable, 'held-out row')} whose {quoted(model.target)} could "
            "not be read. The certificate is about rows that have a target."
        )
        findings.append(Finding("missing_target", model.target, message))
    truth, keys, classes = tested.get_column("truth"), model.class_keys, model.classes
    if keys:
        unseen = tuple(sorted(set(truth.unique().to_list()) - set(keys)))
        keys, classes = keys + unseen, classes + unseen
        if unseen:
            message = (
                f"The hold-out has {listed([quoted(label) for label in unseen], most=3)}, which "
                "the development rows lack. The model can never give it, so those rows count as "
                "wrong."
            )
            findings.append(Finding("rare_class", model.target, message))
    return Examined(
        rows.take(tested.get_column("order").to_numpy()),
        codes_of(truth, keys) if keys else numbers(truth),
        tested.get_column("prediction").to_numpy(),
        keys,
        classes,
        tested.get_column("group") if groups else None,
        tested.get_column("twin").to_numpy(),
        tuple(findings),
        tuple(other_strays),
    )


def _twins(hashes: Array, others: Iterable[Array]) -> Bools:
    """Which `hashes` stand in any of the sorted `others`."""
    known, found = np.sort(hashes), np.zeros(len(hashes), bool)
    # A table of their leading bits rules out most others, far more quickly than a search.
    bits = len(known).bit_length() + 3
    shift, leading = np.uint64(64 - bits), np.zeros(2**bits, bool)
    leading[(known >> shift).view(np.int64)] = True
    for every in others:
        own = every[leading[(every >> shift).view(np.int64)]]
        places = known.searchsorted(own).clip(max=len(known) - 1)
        found[places[known[places] == own]] = True
    return found[known.searchsorted(hashes)] if found.any() else found


def _examine(
    model: Model, types: dict[str, ColumnType], groups: str | None, cells: Cells, tags: Ints
) -> list[_Chunk]:
    held, typed = tags >= 0, convert(cells, types)
    hashes = row_hashes(typed.frame, list(types))
    frame = pl.DataFrame(list(map(typed.frame.get_column, [*model.features, model.target])))
    frame = frame.filter(pl.Series(held))
    predictions = model.apply(frame)
    columns = {
        "order": tags[held],
        "truth": frame.get_column(model.target),
        "prediction": predictions.values,
        "hash": hashes[held],
    }
    if groups is not None:
        columns["group"] = group_names(cells.select([groups]).take(np.flatnonzero(held)), groups)
    chunk = _Chunk(
        pl.DataFrame(columns),
        np.sort(hashes[~held]),
        Strays.of(cells, {name: types[name] for name in model.features}, typed, held),
        Strays.of(cells, types, typed, ~held),
        predictions.unseen,
    )
    return [chunk]
