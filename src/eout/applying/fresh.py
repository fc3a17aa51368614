"""A saved model's outputs for rows that must be new to it, as `certify` and `label` need them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from eout.applying.application import Application, Applied
from eout.arrays import Array, Floats
from eout.errors import InputError
from eout.holdout.fingerprints import Fingerprints
from eout.holdout.looks import Origin, origin_of
from eout.model.model import Model
from eout.results import Finding
from eout.source.source import Source, kept
from eout.table.cells import Cells


@dataclass(frozen=True)
class Fresh:
    """Every row's prediction and probabilities, and its cells in the columns asked for."""

    values: Array
    probabilities: Floats | None
    cells: Cells
    findings: list[Finding]


def predict_fresh(path: str | None, model: Model, source: Source, columns: Sequence[str]) -> Fresh:
    """Rows that the model was trained on are refused, if a result beside its `path` knows them."""
    origin = None if path is None else origin_of(path, model.digest)
    application = Application(source, model)
    finish = partial(_kept, columns, origin.fingerprints if origin else None, model.features)
    values, chances, chunks, counts = zip(*application.chunks(finish, columns), strict=True)
    if origin:
        _check_fresh(origin, source, sum(map(len, values)), sum(counts))
    probabilities = np.concatenate(chances) if model.has_probabilities else None
    cells = source.joined(chunks) if columns else source.head
    return Fresh(np.concatenate(values), probabilities, cells, application.findings())


def _kept(
    columns: Sequence[str], prints: Fingerprints | None, features: Sequence[str], chunk: Applied
) -> tuple[Array, Floats | None, Cells, int]:
    matches = prints.matches(chunk.parsed.frame, features) if prints else 0
    given = chunk.predictions
    return given.values, given.probabilities, kept(chunk.cells.select(columns)), matches


def _check_fresh(origin: Origin, source: Source, rows: int, matches: int) -> None:
    name = source.head.name
    if rows == origin.rows and source.digest() == origin.data_digest:
        raise InputError(
            f"{name} is the table that this model was fitted on, so it cannot certify it. "
            "Give fresh rows, or use the certificate of eout fit."
        )
    if origin.fingerprints.too_many(matches, rows):
        raise InputError(
            f"{name} repeats rows that this model was fitted on (at least {matches:,}), far more "
            "than chance explains, which would void the certificate. Leave the old rows out. If "
            "they are fresh and merely alike, give --model a copy of model.json in another folder."
        )
