"""A frozen model's predictions for rows that played no part in making it."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from eout.arrays import Array, Bools, Ints
from eout.features.inputs import numbers
from eout.findings.duplicates import row_hashes
from eout.model.model import Model
from eout.results import Finding
from eout.table.cells import Cells
from eout.table.types import ColumnType, convert
from eout.text import counted, listed, quoted
from eout.workflow.answers import codes_of
from eout.workflow.development import Development, Job
from eout.workflow.splitting import Side, group_names


@dataclass(frozen=True)
class Examined:
    """The `rows` whose target could be read, in their order, with class codes or numbers.

    `keys` and `classes` go on past the model's own with the labels that it never saw. `twins` marks
    rows that also stand among the development rows.
    """

    rows: Side
    truth: Array
    predicted: Array
    keys: tuple[str, ...]
    classes: tuple[str, ...]
    group_names: pl.Series | None
    twins: Bools
    findings: tuple[Finding, ...]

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
    others: Array  # the hashes of the rows that are not tested
    findings: tuple[Finding, ...]


def examine(job: Job, development: Development, rows: Side, others: Ints | None = None) -> Examined:
    """One pass. It also looks for twins of `rows` among the rows at positions `others`."""
    model, seen, groups = development.model, development.profile, job.options.groups
    others = np.empty(0, rows.positions.dtype) if others is None else others
    tags = np.full(len(rows) + len(others), -1, rows.positions.dtype)
    tags[: len(rows)] = np.arange(len(rows))
    types = {name: seen.types[name] for name in (*seen.usable, model.target)}
    chunks = job.source.subset(np.concatenate([rows.positions, others]), tags).map_merge(
        partial(_examine, model, types, groups), [*types, *([groups] if groups else [])]
    )
    tested = pl.concat([chunk.tested for chunk in chunks]).sort("order")
    # Each chunk words its own count, so a finding that several make is given once.
    findings = list({(f.code, f.column): f for c in chunks[::-1] for f in c.findings}.values())
    if unreadable := tested.get_column("truth").null_count():
        tested = tested.drop_nulls("truth")
        message = (
            f"Left out {counted(unreadable, 'held-out row')} whose {quoted(model.target)} could not "
            "be read. The certificate is about rows that have a target."
        )
        findings.append(Finding("missing_target", model.target, message))
    truth, keys, classes = tested.get_column("truth"), model.class_keys, model.classes
    if keys:
        unseen = tuple(sorted(set(truth.unique().to_list()) - set(keys)))
        keys, classes = keys + unseen, classes + unseen
        if unseen:
            message = (
                f"The hold-out has {listed([quoted(label) for label in unseen], most=3)}, which the "
                "development rows lack. The model can never give it, so those rows count as wrong."
            )
            findings.append(Finding("rare_class", model.target, message))
    hashes = tested.get_column("hash")
    known = hashes.unique().implode()
    repeated = [own.filter(own.is_in(known)) for own in (pl.Series(c.others) for c in chunks)]
    return Examined(
        rows.take(tested.get_column("order").to_numpy()),
        codes_of(truth, keys) if keys else numbers(truth),
        tested.get_column("prediction").to_numpy(),
        keys,
        classes,
        tested.get_column("group") if groups else None,
        hashes.is_in(pl.concat(repeated).implode()).to_numpy(),
        tuple(findings),
    )


def _examine(
    model: Model, types: dict[str, ColumnType], groups: str | None, cells: Cells, tags: Ints
) -> list[_Chunk]:
    tested = np.flatnonzero(tags >= 0)
    own = cells.take(tested)
    typed = convert(own, types)
    predictions = model.apply(typed.frame)
    columns = {
        "order": tags[tested],
        "truth": typed.frame.get_column(model.target),
        "prediction": predictions.values,
        "hash": row_hashes(typed.frame, list(types)),
    }
    if groups is not None:
        columns["group"] = group_names(own, groups)
    others = row_hashes(convert(cells.take(np.flatnonzero(tags < 0)), types).frame, list(types))
    strays = [f for f in typed.findings if f.code == "stray_cells" and f.column in model.features]
    return [_Chunk(pl.DataFrame(columns), others, (*strays, *predictions.findings))]
