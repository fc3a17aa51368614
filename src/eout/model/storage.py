"""`model.json`: a model as plain, versioned JSON, and back."""

import hashlib
import os
from contextlib import suppress
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, Literal

import msgspec
import numpy as np

from eout.errors import InputError
from eout.features.inputs import Input
from eout.model.decisions import Decision
from eout.model.model import LabelType, Model, Part
from eout.model.predictors import KINDS
from eout.model.usual import Usual
from eout.results import Task
from eout.table.labels import EXACT_BELOW
from eout.table.schema import Schema
from eout.text import printable, quoted

FILE_NAME = "model.json"
FORMAT = "eout-model"
# Format 2 only adds to format 1. Each addition has a default that leaves an older file's meaning
# as it was, so one reader serves both.
VERSION = 2
LARGEST_FILE = 2**29


class _Header(msgspec.Struct):
    format: str
    version: int


class _Part(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True, kw_only=True):
    learner: str
    setting: dict[str, float]
    sharpness: float = 1.0
    weight: float = 1.0
    inputs: tuple[Input, ...]
    terms: list[str] = []  # for the reader: what each row of a linear predictor's weights is
    predictor: dict[str, Any]


class _File(_Header, omit_defaults=True, forbid_unknown_fields=True, kw_only=True):
    task: Task
    classes: tuple[str, ...] = ()
    class_keys: tuple[str, ...] = ()
    label_type: LabelType = "text"
    costs: dict[str, float] | None = None
    tolerance: float | None = None
    range: tuple[float, float] | None = None
    groups: str | None = None
    positive: str | None = None
    decision: Decision | None = None
    never_negative: bool = False
    monotone: dict[str, Literal["up", "down"]] | None = None
    spellings: dict[str, dict[str, str]] | None = None
    schema: Schema
    usual: tuple[Usual, ...] = ()
    parts: tuple[_Part, ...]


_PLAIN_FIELDS = [name for name in _File.__struct_fields__[2:] if name != "parts"]


def storable(model: Model) -> bool:
    return all(part.predictor.kind in KINDS for part in model.parts)


def as_saved(model: Model) -> Model:
    """The model as it will load from its file, with that file's digest.

    This is the model to certify, so that the saved model cannot differ from the certified one.
    """
    return loads(dumps(model), "the new model") if storable(model) else model


def dumps(model: Model) -> bytes:
    if not storable(model):
        raise InputError(
            f"{FILE_NAME} cannot hold {model.learner}: it stores plain numbers, never code. Use "
            "the result in this process, or fit again with eout's own learners to get a file."
        )
    document = _File(
        FORMAT,
        VERSION,
        **{name: getattr(model, name) for name in _PLAIN_FIELDS},
        parts=tuple(map(_stored, model.parts)),
    )
    return _indented(msgspec.to_builtins(document, enc_hook=np.ndarray.tolist)) + b"\n"


def _stored(part: Part) -> _Part:
    predictor = part.predictor
    arrays = {field.name: getattr(predictor, field.name) for field in fields(predictor)}
    return _Part(
        learner=part.learner,
        setting={name: float(value) for name, value in part.setting.items()},
        sharpness=part.sharpness,
        weight=part.weight,
        inputs=part.inputs,
        terms=[term for entry in part.inputs for term in entry.terms()]
        if predictor.lists_terms
        else [],
        predictor={"kind": predictor.kind} | {k: x for k, x in arrays.items() if x is not None},
    )


def _indented(value: Any, indent: bytes = b"\n") -> bytes:
    """JSON with a line for each key and each record, but not for each number."""
    inner = indent + b"  "
    if isinstance(value, dict) and any(isinstance(x, dict | list | tuple) for x in value.values()):
        items = [msgspec.json.encode(key) + b": " + _indented(x, inner) for key, x in value.items()]
        return b"{" + inner + (b"," + inner).join(items) + indent + b"}"
    if isinstance(value, list | tuple) and value and isinstance(value[0], dict):
        return (
            b"[" + inner + (b"," + inner).join(_indented(x, inner) for x in value) + indent + b"]"
        )
    return msgspec.json.encode(value)


def load(path: str | os.PathLike[str]) -> Model:
    """The model in an output folder of `eout fit`, or in its `model.json`."""
    file = Path(path)
    try:
        if file.is_dir():
            file /= FILE_NAME
        with file.open("rb") as stream:
            too_large = os.fstat(stream.fileno()).st_size > LARGEST_FILE
            content = b"" if too_large else stream.read(LARGEST_FILE + 1)
    except FileNotFoundError:
        raise InputError(f"there is no {file}{_why_absent(file)}") from None
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}.") from error
    if too_large or len(content) > LARGEST_FILE:
        raise InputError(f"{file} is over 512 MB, the limit for a model. Is it the right file?")
    return loads(content, str(file))


def _why_absent(file: Path) -> str:
    """The result of a user's own estimator is saved without a model, and records no digest."""
    with suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
        model = msgspec.json.decode(file.with_name("result.json").read_bytes())["model"]
        if file.name == FILE_NAME and model["digest"] is None:
            return (
                f", because that run's model, {quoted(model['learner'])}, holds a scikit-learn "
                "estimator, and eout stores no code. Predict with result.model in Python, or fit "
                "again with eout's own learners."
            )
    return f". Give the output folder of eout fit, or its {FILE_NAME}."


def loads(content: bytes, name: str) -> Model:
    remedy = "Restore it from a copy, or run eout fit again."
    try:
        header = msgspec.json.decode(content, type=_Header)
    except (ValueError, msgspec.MsgspecError, RecursionError) as error:
        raise InputError(f"{name} is damaged, or is not an eout model. {remedy}") from error
    if header.format != FORMAT or header.version < 1:
        raise InputError(f"{name} is not an eout model. Give the {FILE_NAME} that eout fit wrote.")
    if header.version > VERSION:
        raise InputError(
            f"{name} has model format {header.version}, but this eout reads up to {VERSION}. "
            "Upgrade eout."
        )
    try:
        model = _model(msgspec.json.decode(content, type=_File))
    except (ValueError, TypeError, OverflowError, msgspec.MsgspecError, RecursionError) as error:
        raise InputError(f"{name} is damaged: {printable(str(error))}. {remedy}") from error
    return replace(model, digest=hashlib.sha256(content).hexdigest())


def _model(file: _File) -> Model:
    n_classes = len(file.classes)
    fitting = n_classes > 1 if file.task == "classification" else n_classes == 0
    if len(file.class_keys) != n_classes or not fitting:
        raise ValueError("its labels do not fit its task")
    if not file.parts:
        raise ValueError("it has no parts")
    if min(0, file.tolerance or 0, *(file.costs or {}).values()) < 0:
        raise ValueError("a cost or the tolerance is negative")
    if file.range is not None and not file.range[0] < file.range[1]:
        raise ValueError("its range is empty")
    if any(len(type_.truth) not in (0, 2) for type_ in (*file.schema.columns, file.schema.target)):
        raise ValueError("a yes-or-no column does not have two answers")
    kinds = {column.name: column.kind for column in file.schema.columns}
    described = [usual.column for usual in file.usual]
    if described and described != [*kinds, None]:
        raise ValueError("its usual values do not fit its columns")
    parts = []
    for part in file.parts:
        for entry in part.inputs:
            if not entry.fits(kinds.get(entry.column)):
                raise ValueError(f"the input {entry.column!r} does not fit its column")
        if not part.sharpness > 0:
            raise ValueError("a sharpness is not positive")
        if not 1e-6 <= part.weight <= 1e6:
            raise ValueError("a part's weight is out of range")
        width = sum(entry.width for entry in part.inputs)
        if part.predictor.get("kind") not in KINDS:
            raise ValueError("a predictor is of an unknown kind")
        predictor = KINDS[part.predictor["kind"]].from_file(part.predictor, width, n_classes)
        parts.append(
            Part(part.learner, part.setting, part.inputs, predictor, part.sharpness, part.weight)
        )
    model = Model(parts=tuple(parts), **{name: getattr(file, name) for name in _PLAIN_FIELDS})
    if model.label_type in ("integer", "number") and not all(
        abs(float(key)) < EXACT_BELOW for key in model.class_keys
    ):
        raise ValueError("a label is not a number")
    if model.positive not in (None, *model.class_keys):
        raise ValueError("its positive class is not among its labels")
    if model.decision is not None and not model.decision.fits(
        n_classes, probabilities=model.has_probabilities, positive=model.positive is not None
    ):
        raise ValueError("its decision rule does not fit its task")
    if any(len(set(names)) != n_classes for names in (model.classes, model.labels.tolist())):
        raise ValueError("its labels repeat")
    return model
