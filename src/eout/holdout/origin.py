"""What a result records of the rows that made its model, so that later commands can refuse them."""

import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np
import polars as pl

from eout.arrays import Array
from eout.folders import check_result_version
from eout.holdout.fingerprints import Fingerprints, row_prints
from eout.source.source import Source

# A result that is absent or damaged records nothing.
UNREADABLE = (OSError, ValueError, LookupError, TypeError, RecursionError, msgspec.MsgspecError)


def stored_result(folder: str | os.PathLike[str]) -> bytes:
    """The `result.json` in a folder; nothing if it is absent, or a pipe that would block."""
    path = Path(folder, "result.json")
    return path.read_bytes() if path.is_file() else b""


def outcomes_digest(truth: Array, predicted: Array) -> str:
    """The same for the same pairs of truth and prediction, in any order."""
    pairs = np.column_stack([truth, predicted]).astype("<f4")
    return hashlib.sha256(np.sort(pairs.view("<u8").ravel()).tobytes()).hexdigest()[:16]


@dataclass(frozen=True)
class HeldOut:
    """The marks by which a run's hold-out is recognised: the prints of some rows, the digest of
    its `outcomes`, and that of the `--test` table if it was one.

    `shaped_model` says whether these rows chose the saved model's rule, or trained it in a refit.
    """

    fingerprints: Fingerprints
    outcomes: str
    table_digest: str | None
    shaped_model: bool


@dataclass(frozen=True)
class Origin:
    """The table that a model was fitted on, and its hold-out if that was opened."""

    rows: int
    data_digest: str
    fingerprints: Fingerprints
    held: HeldOut | None = None

    def known_prints(self, frame: pl.DataFrame, features: tuple[str, ...]) -> Array:
        """The prints of those typed rows that match a development row or a held-out one."""
        prints = row_prints(frame, features)
        held = [] if self.held is None else [self.held.fingerprints]
        return prints[np.any([one.knows(prints) for one in (self.fingerprints, *held)], axis=0)]

    def trained_on(self, source: Source, rows: int, prints: Array) -> str | None:
        """A clause that says so, if a table of so many `rows`, which has these `known_prints`,
        holds development rows."""
        if rows == self.rows and source.digest() == self.data_digest:
            return "is the table that this model was fitted on"
        return _repeats(self.fingerprints, rows, prints, "fitted")

    def tested_on(self, source: Source, rows: int, prints: Array) -> str | None:
        """The same for held-out rows."""
        if self.held is None:
            return None
        if self.held.table_digest and source.digest() == self.held.table_digest:
            return "is the test table of this model's run"
        return _repeats(self.held.fingerprints, rows, prints, "tested")


def _repeats(known: Fingerprints, rows: int, prints: Array, how: str) -> str | None:
    if not known.too_many(matches := int(known.knows(prints).sum()), rows):
        return None
    return (
        f"repeats rows that this model was {how} on (at least {matches:,}, far more than chance "
        "explains)"
    )


def origin_of(model_path: str | os.PathLike[str], model_digest: str | None) -> Origin | None:
    """From the `result.json` beside a model, if there is one and it is that model's."""
    path = Path(model_path)
    folder = path if path.is_dir() else path.parent
    check_result_version(folder / "result.json")
    with suppress(*UNREADABLE):
        result = msgspec.json.decode(stored_result(folder))
        if result["model"]["digest"] == model_digest:
            return Origin(
                result["rows"]["read"],
                result["provenance"]["data_digest"],
                msgspec.convert(result["fingerprints"], Fingerprints),
                msgspec.convert(result.get("holdout_marks"), HeldOut | None),
            )
    return None
