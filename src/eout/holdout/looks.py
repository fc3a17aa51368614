"""The record, kept in an output folder, of which models a table's hold-out has been spent on."""

import os
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import ROUND_DOWN, Context, Decimal
from pathlib import Path
from typing import Any

import msgspec

from eout.holdout.fingerprints import Fingerprints
from eout.holdout.options import SplitOptions
from eout.results import Finding
from eout.text import counted, exact_percent

# A result that is absent or damaged records nothing.
_UNREADABLE = (OSError, ValueError, LookupError, TypeError, msgspec.MsgspecError)


@dataclass(frozen=True)
class Look:
    """One run on a table. `model_digest` is None if it left the hold-out sealed, and `split` names
    the options that decide which rows those are."""

    data_digest: str
    model_digest: str | None
    split: str


def split_name(split: SplitOptions, groups: str | None) -> str:
    given = {"seed": split.seed, "holdout": split.holdout, "groups": groups, "time": split.time}
    return ", ".join(f"{name}={value}" for name, value in given.items() if value is not None)


def _stored(folder: Path) -> Any:
    return msgspec.json.decode((folder / "result.json").read_bytes())


def earlier_looks(
    folder: str | os.PathLike[str], look: Look, command: str, holdout: bytes | None
) -> list[Look]:
    """The folder's record. If the same `command` made its model, with the same predictions in
    `holdout`, that run is this `look`: other library versions change a model's last bits."""
    looks: list[Look] = []
    with suppress(*_UNREADABLE):
        result = _stored(Path(folder))
        looks = msgspec.convert(result["looks"], list[Look])
        same = result["provenance"]["command"] == command
        if same and Path(folder, "holdout.csv").read_bytes() == holdout:
            last = replace(look, model_digest=result["model"]["digest"])
            looks = [look if one == last else one for one in looks]
    return looks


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
        result = _stored(folder)
        if result["model"]["digest"] != model_digest:
            return None
        prints = msgspec.convert(result["fingerprints"], Fingerprints)
        return Origin(result["rows"]["read"], result["provenance"]["data_digest"], prints)
    except _UNREADABLE:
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
