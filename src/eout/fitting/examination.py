"""A frozen model's predictions for rows that played no part in making it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
import polars as pl

from eout.applying.application import Binding, apply
from eout.arrays import Array, Bools, Floats, Ints
from eout.features.inputs import numbers
from eout.findings.duplicates import row_hashes
from eout.findings.wild_cells import Fence, wild_cells
from eout.fitting.development import Development, Job
from eout.fitting.division import Side
from eout.holdout.split import group_names
from eout.measures.draws import Draws
from eout.measures.outcomes import Outcomes
from eout.measures.subgroups import subgroups
from eout.model.model import positive_code
from eout.model.reference import Reference, one_of_each
from eout.model.rules import Rule
from eout.results import Finding
from eout.source.keyed import KeyedRows
from eout.source.source import Source
from eout.table.cells import Cells
from eout.table.labels import codes_of
from eout.tallies import Tally, added_up, worded_by_column
from eout.text import counted, listed, quoted


@dataclass(frozen=True)
class Examined:
    """The `rows` whose target could be read, in their order, and the model's outcomes on them.

    `keys` are the model's, followed by any labels that it never saw. `twins` marks
    the rows that duplicate a development row. `other_strays` reports the stray cells in all
    development rows, and `wild` the wild cells on both sides.
    `reference` counts the model's usual marks, in one row of each group.
    """

    rows: Side
    outcomes: Outcomes
    keys: tuple[str, ...]
    group_names: pl.Series | None
    twins: Bools
    findings: tuple[Finding, ...]
    other_strays: tuple[Finding, ...]
    wild: tuple[Finding, ...]
    reference: Reference

    def table(self, rule: Rule) -> pl.DataFrame:
        """The rows of `holdout.csv`, with any further answers of the model's `rule`."""
        held = self.outcomes
        columns = {"truth": pl.Series(held.truth), "prediction": pl.Series(held.predicted)}
        if labels := (*held.labels, *held.unseen):
            columns = {name: pl.Series(labels).gather(x) for name, x in columns.items()}
        if self.group_names is not None:
            columns["group"] = self.group_names
        outputs = held.predicted[:, None] if held.probabilities is None else held.probabilities
        columns |= {name: pl.Series(own) for name, own in rule.columns(outputs).items()}
        if held.probabilities is not None:
            for label, chances in zip(held.labels, held.probabilities.T, strict=True):
                columns[f"probability_{label}"] = pl.Series(chances)
        for levels in held.columns:
            taken = levels.name in ("row", "group", *columns)
            columns[f"by_{levels.name}" if taken else levels.name] = levels.cast(pl.String)
        return pl.DataFrame({"row": self.rows.positions.astype(np.int64), **columns})


@dataclass(frozen=True)
class _Seen:
    """What a pass found in some chunks in a row. A list has one entry for each chunk."""

    tested: pl.DataFrame  # order, truth, prediction, hash and any group
    probabilities: list[Floats]
    by: list[Cells]  # the tested rows' cells in any --by columns
    others: list[Array]  # the hashes of the rows that are not tested, sorted
    strays: Sequence[Tally[Any]]
    tallies: Sequence[Tally[Any]]  # those of the predictions
    other_strays: Sequence[Tally[Any]]
    wild: Sequence[Tally[Any]]
    reference: Reference

    def __add__(self, other: Self) -> Self:
        return type(self)(
            pl.concat([self.tested, other.tested], rechunk=False),
            self.probabilities + other.probabilities,
            self.by + other.by,
            self.others + other.others,
            added_up([*self.strays, *other.strays]),
            added_up([*self.tallies, *other.tallies]),
            added_up([*self.other_strays, *other.other_strays]),
            added_up([*self.wild, *other.wild]),
            self.reference + other.reference,
        )


def examine(
    job: Job,
    development: Development,
    rows: Side,
    others: Ints | KeyedRows | None = None,
    by: Cells | None = None,
) -> Examined:
    """Predict `rows`, and find which duplicate a row at `others`. It usually takes one pass.

    `by` holds development rows of the columns whose subgroups are wanted.
    """
    if _features_suffice(job.source, development):
        # Duplicate rows agree on the model's features, so if no rows agree there, none exist.
        examined = _pass(job, development, rows, others, by, development.model.features)
        if not examined.twins.any():
            return examined
    return _pass(job, development, rows, others, by, development.profile.compared)


def _features_suffice(source: Source, development: Development) -> bool:
    """Whether the unused columns are costly to read, and unlikely to change any finding."""
    model, seen, head = development.model, development.profile, source.head
    unread = set(seen.compared).difference(model.features)
    if source.cells_at_once is None or head.form.get("format") != "Parquet" or not unread:
        return False
    written = (name for name in unread if seen.types[name].kind in ("number", "date"))
    if any(head.frame.schema[name] == pl.String for name in written):
        return False
    hashes = row_hashes(seen.frame, [*model.features, model.target])
    clean = all(finding.code not in ("stray_cells", "wild_cell") for finding in seen.findings)
    return clean and len(np.unique(hashes)) == len(hashes)


def _pass(
    job: Job,
    development: Development,
    rows: Side,
    others: Ints | KeyedRows | None,
    by: Cells | None,
    compared: Sequence[str],
) -> Examined:
    model, seen, groups = development.model, development.profile, job.options.claims.groups
    order = np.arange(len(rows), dtype=rows.positions.dtype)
    types = {name: seen.types[name] for name in (*compared, model.target)}
    subset = job.source.subset(rows.positions, order, others)
    wanted = [] if by is None else by.columns
    columns = list(dict.fromkeys([*types, *([groups] if groups else []), *wanted]))
    binding = Binding(model, job.source.head.name, {name: name for name in types}, types)
    drawn = None if rows.groups is None else one_of_each(rows.groups, job.options.split.seed)
    found = subset.map_merge(
        partial(_examine, binding, seen.fences, groups, wanted, drawn), columns
    )
    findings = worded_by_column(found.strays, types)
    findings += worded_by_column(found.tallies, model.features)
    other_strays = worded_by_column(found.other_strays, types)
    wild = worded_by_column(found.wild, seen.fences)
    tested, chances, reference = found.tested, found.probabilities, found.reference
    twins = _twins(tested.get_column("hash").to_numpy(), found.others)
    levels = None if by is None else subgroups(Cells.concat(found.by), by)
    del found
    # Where each row came in the pass. Inverting the permutation is quicker than sorting by it.
    read = np.empty_like(order)
    read[tested.get_column("order").to_numpy()] = order
    tested = tested.drop("hash", "order").with_columns(twin=twins).rechunk()[read]
    tested = tested.with_columns(order=order, read=read)
    if unreadable := tested.get_column("truth").null_count():
        tested = tested.drop_nulls("truth")
        message = (
            f"Left out {counted(unreadable, 'held-out row')} whose {quoted(model.target)} could "
            "not be read. The certificate is about rows that have a target."
        )
        findings.append(Finding("missing_target", model.target, message))
    truth, keys, unseen = tested.get_column("truth"), model.class_keys, tuple[str, ...]()
    if keys:
        unseen = tuple(sorted(set(truth.unique().to_list()) - set(keys)))
        keys += unseen
        if unseen:
            message = (
                f"The hold-out has {listed([quoted(label) for label in unseen], most=3)}, which "
                "the development rows lack. The model can never give it, so those rows count as "
                "wrong."
            )
            findings.append(Finding("rare_class", model.target, message))
    rows = rows.take(tested.get_column("order").to_numpy())
    read = tested.get_column("read").to_numpy()
    outcomes = Outcomes(
        codes_of(truth, keys) if keys else numbers(truth),
        tested.get_column("prediction").to_numpy(),
        Draws.of(len(rows), rows.groups, job.options.split.seed),
        model.classes,
        unseen,
        columns=pl.DataFrame() if levels is None else levels[read],
    ).with_probabilities(np.concatenate(chances)[read] if chances else None, positive_code(model))
    return Examined(
        rows,
        outcomes,
        keys,
        tested.get_column("group") if groups else None,
        tested.get_column("twin").to_numpy(),
        tuple(findings),
        tuple(other_strays),
        tuple(wild),
        reference,
    )


def _twins(hashes: Array, others: Iterable[Array]) -> Bools:
    """Which `hashes` stand in any of the sorted `others`."""
    # Tables of their leading and trailing bits rule out most others far more quickly than a search.
    bits = len(hashes).bit_length() + 3
    shift, mask = np.uint64(64 - bits), np.uint64(2**bits - 1)
    leading, trailing = np.zeros((2, 2**bits), bool)
    known, found = np.sort(hashes), np.zeros(len(hashes), bool)
    leading[(known >> shift).view(np.int64)] = trailing[(known & mask).view(np.int64)] = True
    for every in others:
        own = every.compress(leading.take((every >> shift).view(np.int64)))
        own = own.compress(trailing.take((own & mask).view(np.int64)))
        places = known.searchsorted(own).clip(max=len(known) - 1)
        found[places[known[places] == own]] = True
    return found[known.searchsorted(hashes)] if found.any() else found


def _examine(
    binding: Binding,
    fences: Mapping[str, Fence],
    groups: str | None,
    by: Sequence[str],
    drawn: Bools | None,
    cells: Cells,
    tags: Ints,
) -> _Seen:
    held = tags >= 0
    applied = apply(binding, cells, held)
    parsed = applied.parsed
    hashes = row_hashes(parsed.frame, list(binding.types))
    columns = {
        "order": tags[held],
        "truth": parsed.frame.get_column(binding.model.target).filter(held),
        "prediction": applied.predictions.values,
        "hash": hashes[held],
    }
    if groups is not None:
        columns["group"] = group_names(cells.select([groups]).take(np.flatnonzero(held)), groups)
    tallies = (
        applied.strays,
        applied.predictions.tallies,
        parsed.tallies(binding.table, among=~held),
        wild_cells(cells, parsed.frame, fences, binding.table),
    )
    counted_rows = held[held] if drawn is None else drawn[tags[held]]
    reference = Reference.of(binding.model, applied.rows, applied.predictions, counted_rows)
    chances = applied.predictions.probabilities
    return _Seen(
        pl.DataFrame(columns),
        [] if chances is None else [chances],
        [cells.select(by).take(np.flatnonzero(held)).detached()] if by else [],
        [np.sort(hashes[~held])],
        *tallies,
        reference,
    )
