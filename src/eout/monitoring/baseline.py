"""What a model's run left for monitoring to start from: a limit, and the hold-out's counts."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from eout.errors import InputError
from eout.holdout.origin import UNREADABLE, Origin, origin_of, stored_result
from eout.model.model import Model
from eout.model.reference import Reference
from eout.model.storage import load

if TYPE_CHECKING:
    from eout.fitting.result import Result


class Limit(msgspec.Struct, frozen=True):
    """A limit on a loss. `confidence` is its certificate's, or None if the user chose the limit."""

    loss: str
    upper: float | None
    confidence: float | None = None


class _Named(msgspec.Struct):
    digest: str | None


class _Provenance(msgspec.Struct):
    command: str


class _Result(msgspec.Struct):
    model: _Named
    provenance: _Provenance
    certificate: Limit | None
    reference: Reference | None = None


@dataclass(frozen=True)
class Baseline:
    """`command` is that of the model's run, or None if its result is not at hand."""

    model: Model
    command: str | None = None
    certificate: Limit | None = None
    reference: Reference | None = None
    origin: Origin | None = None

    @property
    def timed(self) -> bool:
        return any(word.partition("=")[0] == "--time" for word in (self.command or "").split())


def baseline_of(given: "str | os.PathLike[str] | Model | Result") -> Baseline:
    if isinstance(given, str | os.PathLike):
        return _saved(Path(given))
    if isinstance(given, Model):
        baseline = Baseline(given)
    elif isinstance(getattr(given, "model", None), Model):
        claim = given.certificate
        limit = None if claim is None else Limit(claim.loss, claim.upper, claim.confidence)
        command = given.provenance.command
        baseline = Baseline(given.model, command, limit, given._reference(), given._origin())
    else:
        raise InputError(
            f"cannot monitor a {type(given).__name__}. Give the output folder of eout fit, or "
            "the result that it returned."
        )
    if baseline.model.digest is None:
        raise InputError(
            f"cannot monitor {baseline.model.learner}: a record knows its model by the digest of "
            "its file, and no file can hold this one. Fit again with eout's own learners."
        )
    return baseline


def _saved(path: Path) -> Baseline:
    model = load(path)
    origin = origin_of(path, model.digest)
    with suppress(*UNREADABLE):
        content = stored_result(path if path.is_dir() else path.parent)
        result = msgspec.json.decode(content, type=_Result)
        if result.model.digest == model.digest:
            command = result.provenance.command
            return Baseline(model, command, result.certificate, result.reference, origin)
    return Baseline(model)
