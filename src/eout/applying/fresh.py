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
from eout.holdout.origin import Origin, origin_of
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
    application = Application(source, model)
    finish = partial(_kept, columns, origin, tuple(model.features))
    values, chances, chunks, prints = zip(*application.chunks(finish, columns), strict=True)
    if origin:
        _check_fresh(origin, source, sum(map(len, values)), np.concatenate(prints))
    probabilities = np.concatenate(chances) if model.has_probabilities else None
    cells = source.joined(chunks) if columns else source.head
    return Fresh(np.concatenate(values), probabilities, cells, application.findings())


def _kept(
    columns: Sequence[str], origin: Origin | None, features: tuple[str, ...], chunk: Applied
) -> tuple[Array, Floats | None, Cells, Array]:
    prints = origin.known_prints(chunk.parsed.frame, features) if origin else np.empty(0)
    given = chunk.predictions
    return given.values, given.probabilities, kept(chunk.cells.select(columns)), prints


def _check_fresh(origin: Origin, source: Source, rows: int, prints: Array) -> None:
    if cause := origin.trained_on(source, rows, prints):
        raise not_fresh(source, cause)
    shaped = origin.held is not None and origin.held.shaped_model
    if shaped and (cause := origin.tested_on(source, rows, prints)):
        raise not_fresh(source, f"{cause}, and those rows shaped the saved model")


def not_fresh(source: Source, cause: str) -> InputError:
    return InputError(
        f"{source.head.name} {cause}, so it cannot certify it. Give fresh rows, or use the limits "
        "of eout fit. If they are new rows that only look alike, copy model.json to another "
        "folder and give that as --model."
    )
