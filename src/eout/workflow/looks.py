"""The record, kept in an output folder, of which models a table's hold-out has been spent on."""

import os
from dataclasses import dataclass
from decimal import ROUND_DOWN, Context, Decimal
from pathlib import Path

import msgspec

from eout.holdout.wording import exact_percent
from eout.results import Finding
from eout.text import counted


@dataclass(frozen=True)
class Look:
    data_digest: str
    model_digest: str
    seed: int


class _Record(msgspec.Struct):
    looks: list[Look] = []


def earlier_looks(folder: str | os.PathLike[str]) -> list[Look]:
    try:
        return msgspec.json.decode((Path(folder) / "result.json").read_bytes(), type=_Record).looks
    except (OSError, ValueError, msgspec.MsgspecError):
        return []


def repeated_look(
    earlier: list[Look], look: Look, folder: str | os.PathLike[str], confidence: float
) -> list[Finding]:
    """A finding if another model was tested on the same table."""
    others = {one for one in earlier if one.data_digest == look.data_digest} - {look}
    if not others:
        return []
    runs = len(others) + 1
    each = 1 - Context(2, ROUND_DOWN).divide(1 - Decimal(repr(float(confidence))), runs)
    message = (
        f"{folder} has seen {counted(len(others), 'other model')} tested on this table. A limit "
        "picked as the best of several runs is void. Explore with --no-certify and one seed, then "
        f"certify once. To pick among {runs} runs, all planned before the first, each needs "
        f"--confidence {each} to keep {exact_percent(confidence)}."
    )
    return [Finding("repeated_look", None, message)]
