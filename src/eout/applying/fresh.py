"""A saved model's outputs for rows that must be new to it, as `certify` and `label` need them."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Protocol

import numpy as np

from eout.applying.application import Application, Applied
from eout.arrays import Array, Floats
from eout.errors import InputError
from eout.holdout.fingerprints import Fingerprints
from eout.holdout.looks import Origin, origin_of
from eout.model.model import Model
from eout.model.storage import load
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


class Fitted(Protocol):
    """The result of `eout.fit`."""

    @property
    def model(self) -> Model: ...

    def _origin(self) -> Origin: ...


ModelSource = str | os.PathLike[str] | Model | Fitted


@dataclass(frozen=True)
class Trained:
    """A model, what is known of the rows that made it, and its name in messages."""

    model: Model
    origin: Origin | None
    name: str = "this"

    @classmethod
    def of(cls, given: ModelSource) -> "Trained":
        if isinstance(given, str | os.PathLike):
            model = load(given)
            return cls(model, origin_of(str(given), model.digest), str(given))
        if isinstance(given, Model):
            trained = cls(given, None)
        elif isinstance(getattr(given, "model", None), Model):
            trained = cls(given.model, given._origin())
        else:
            raise InputError(
                f"model cannot be a {type(given).__name__}. Give the output folder of eout fit or "
                "its result, or put your own model's predictions into a column and name it as pred."
            )
        if trained.model.digest is None:
            raise InputError(
                f"no model file can hold {trained.model.learner}, so it has no digest to certify. "
                "Put its predictions into a column, and name that as pred."
            )
        return trained


def predict_fresh(trained: Trained, source: Source, columns: Sequence[str]) -> Fresh:
    """Rows that made the model are refused, if its origin is known."""
    model, origin = trained.model, trained.origin
    if origin and model.decision and model.decision.guarantee:
        _check_unspent(origin, source)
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


def _check_unspent(origin: Origin, source: Source) -> None:
    if origin.was_tested_on(source.digest):
        raise InputError(
            f"{source.head.name} is the test table on which this model's rule was chosen, so it "
            "cannot certify it again. Give fresh rows, or use the limits of eout fit."
        )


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
            "they are new rows that only look alike, copy model.json to another folder and give "
            "that as --model."
        )
