"""The record, kept in an output folder, of which models a table's hold-out has been spent on."""

import os
from dataclasses import dataclass
from decimal import ROUND_DOWN, Context, Decimal
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from eout.holdout.wording import exact_percent
from eout.results import Finding
from eout.text import counted
from eout.workflow.fingerprints import Fingerprints

if TYPE_CHECKING:
    from eout.workflow.options import Options


@dataclass(frozen=True)
class Look:
    """One run on a table. `model_digest` is None if it left the hold-out sealed, and `split` names
    the options that decide which rows those are."""

    data_digest: str
    model_digest: str | None
    split: str


class _Record(msgspec.Struct):
    looks: list[Look] = []


def split_name(options: "Options") -> str:
    given = {name: getattr(options, name) for name in ("seed", "holdout", "groups", "time")}
    return ", ".join(f"{name}={value}" for name, value in given.items() if value is not None)


def earlier_looks(folder: str | os.PathLike[str]) -> list[Look]:
    try:
        return msgspec.json.decode((Path(folder) / "result.json").read_bytes(), type=_Record).looks
    except (OSError, ValueError, msgspec.MsgspecError):
        return []


def rerun_of(folder: str | os.PathLike[str], command: str, holdout: bytes | None) -> str | None:
    """The digest of the folder's model, if this same command gave it and it made these same
    predictions. Other library versions change a model's last bits, and that is no second look."""
    try:
        result = msgspec.json.decode((Path(folder) / "result.json").read_bytes())
        same = result["provenance"]["command"] == command
        if same and (Path(folder) / "holdout.csv").read_bytes() == holdout:
            return str(result["model"]["digest"])
    except (OSError, ValueError, LookupError, TypeError, msgspec.MsgspecError):
        pass
    return None


@dataclass(frozen=True)
class Origin:
    """What a result records of the table that its model was fitted on."""

    rows: int
    data_digest: str
    fingerprints: Fingerprints


def origin_of(model_path: str, model_digest: str | None) -> Origin | None:
    """From the `result.json` beside a model, if there is one and it is that model's."""
    folder = Path(model_path) if Path(model_path).is_dir() else Path(model_path).parent
    try:
        result = msgspec.json.decode((folder / "result.json").read_bytes())
        if result["model"]["digest"] != model_digest:
            return None
        prints = msgspec.convert(result["fingerprints"], Fingerprints)
        return Origin(result["rows"]["read"], result["provenance"]["data_digest"], prints)
    except (OSError, ValueError, LookupError, TypeError, msgspec.MsgspecError):
        return None


def repeated_look(
    earlier: list[Look], look: Look, folder: str | os.PathLike[str], confidence: float
) -> list[Finding]:
    """A finding if another model was tested on the same table, or its hold-out was explored."""
    alike = {one for one in earlier if one.data_digest == look.data_digest} - {look}
    others = {one for one in alike if one.model_digest is not None}
    if look.model_digest is None or not (others or any(one.split != look.split for one in alike)):
        return []
    if not others:
        message = (
            f"{folder} has seen this table explored under another split, so some rows that are "
            "held out now were development rows then. If that run shaped any option of this one, "
            "the limit is void. Keep --seed, --holdout, --groups and --time the same throughout."
        )
        return [Finding("repeated_look", None, message)]
    runs = len(others) + 1
    each = 1 - Context(2, ROUND_DOWN).divide(1 - Decimal(repr(float(confidence))), runs)
    message = (
        f"{folder} has seen {counted(len(others), 'other model')} tested on this table. A limit "
        "picked as the best of several runs is void. Explore with --no-certify and one seed, then "
        f"certify once. To pick among {runs} runs, all planned before the first, each needs "
        f"--confidence {each} to keep {exact_percent(confidence)}."
    )
    return [Finding("repeated_look", None, message)]
