"""The record, kept in an output folder, of which models a table's hold-out has been spent on."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from decimal import ROUND_DOWN, Context, Decimal
from pathlib import Path
from typing import Any

import msgspec

from eout.holdout.fingerprints import Fingerprints
from eout.holdout.options import SplitOptions
from eout.holdout.origin import UNREADABLE, stored_result
from eout.holdout.sketches import Prints, Reuse, Sides, Sketch, reuse
from eout.results import Finding
from eout.text import counted, exact_percent

MOST_SKETCHES = 8


@dataclass(frozen=True)
class Look:
    """One run on a table. `model_digest` is None if it left the hold-out sealed, and `split` names
    the options that decide which rows those are.

    `outcomes` is a digest of the hold-out's truths and predictions, in no order. Of the runs on one
    split of one table, only the latest keeps a `sketch`.
    """

    data_digest: str
    model_digest: str | None
    split: str
    outcomes: str | None = field(default=None, compare=False)
    sketch: Sketch | None = field(default=None, compare=False)

    @property
    def division(self) -> tuple[str, str]:
        """Equal for runs that held out the same rows of the same table."""
        return self.data_digest, self.split

    def repeats(self, other: "Look") -> bool:
        """Whether both runs tested the same model with the same result."""
        alike = (self.model_digest, self.outcomes) == (other.model_digest, other.outcomes)
        return self == other or (alike and self.outcomes is not None)


def split_name(split: SplitOptions, groups: str | None, test_digest: str | None = None) -> str:
    if test_digest is not None:
        return f"test={test_digest}"
    given: dict[str, object] = {
        "seed": split.seed,
        "holdout": split.holdout,
        "groups": groups,
        "time": split.time,
    }
    given["test_from"] = split.test_from
    # Groups and times decide the split by themselves.
    given["id"] = split.id if groups is None and split.time is None else None
    return ", ".join(f"{name}={value}" for name, value in given.items() if value is not None)


def earlier_looks(
    folder: str | os.PathLike[str], look: Look, command: str, holdout: bytes | None
) -> list[Look]:
    """The folder's record. An earlier run counts as this `look` if it had the same `command` and
    the same predictions in `holdout`, since other library versions change a model's last bits."""
    looks: list[Look] = []
    with suppress(*UNREADABLE):
        result, table = msgspec.json.decode(stored_result(folder)), Path(folder, "holdout.csv")
        looks = msgspec.convert(result["looks"], list[Look])
        with suppress(*UNREADABLE):
            looks = _with_fingerprints(looks, result)
        same = result["provenance"]["command"] == command
        if same and table.is_file() and table.read_bytes() == holdout:
            last = replace(look, model_digest=result["model"]["digest"])
            looks = [look if one == last else one for one in looks]
    return looks


def _with_fingerprints(looks: list[Look], result: Any) -> list[Look]:
    """Release 1 kept no sketches, but the fingerprints of its last run serve as one view."""
    if any(one.sketch for one in looks):
        return looks
    prints = msgspec.convert(result["fingerprints"], Fingerprints).prints
    view = Prints(msgspec.convert(result["model"]["features"], tuple[str, ...]), prints)
    last = [one for one in looks if one.data_digest == result["provenance"]["data_digest"]][-1]
    return [replace(one, sketch=Sketch((view,), {})) if one == last else one for one in looks]


def extended(earlier: Sequence[Look], look: Look) -> list[Look]:
    """The record with one more look. It keeps the first sketch and the latest few."""
    looks = list(dict.fromkeys([*earlier, look]))
    sketches = {one.division: one.sketch for one in earlier if one.sketch}
    sketches.pop(look.division, None)
    for division in list(sketches)[1 : 2 - MOST_SKETCHES]:
        del sketches[division]
    sketches |= {look.division: look.sketch} if look.sketch else {}
    latest = {one.division: one for one in looks}
    return [
        replace(
            look if one == look else one,
            sketch=sketches.get(one.division) if one == latest[one.division] else None,
        )
        for one in looks
    ]


def recognised(earlier: Sequence[Look], look: Look, sides: Sides) -> dict[tuple[str, str], Reuse]:
    """What the sketches show about each earlier division that the digests do not settle."""
    sketched = {
        one.division: one.sketch
        for one in earlier
        if one.sketch and one.division != look.division and look.model_digest is not None
        if not (sides.random and one.data_digest == look.data_digest)
    }
    return dict(zip(sketched, reuse(sides, list(sketched.values())), strict=True))


def repeated_look(
    earlier: Sequence[Look],
    look: Look,
    folder: str | os.PathLike[str],
    confidence: float,
    signs: dict[tuple[str, str], Reuse] | None = None,
) -> list[Finding]:
    """A finding if another model was tested on these held-out rows, or some of them were explored.

    `signs` is what `recognised` found. Where it is silent, the same table counts as the same rows.
    """
    if look.model_digest is None:
        return []
    others, explored, edited = set(), False, False
    for one in earlier:
        same = one.data_digest == look.data_digest
        sign = (signs or {}).get(one.division, Reuse(same and one.split != look.split, same))
        if one.split == look.split and look.split.startswith("test="):
            sign = replace(sign, held=True)
        if sign.held and one.model_digest is not None and not one.repeats(look):
            others.add(one)
        explored |= sign.explored
        edited |= sign.explored and not same
    if edited:
        message = (
            f"Some rows that are held out now were development rows in an earlier run in {folder}, "
            "on another version of this table. If that run shaped any option or edit of this one, "
            "the limit is void: certify on rows that no run has seen. A table that is sorted or "
            "edited keeps its split only if every run gives the same --id or --groups, and --seed."
        )
    elif others:
        runs = len(others) + 1
        each = 1 - Context(2, ROUND_DOWN).divide(1 - Decimal(repr(float(confidence))), runs)
        same = all(one.data_digest == look.data_digest for one in others)
        message = (
            f"{folder} has seen {counted(len(others), 'other model')} tested on "
            f"{'this table' if same else 'these rows'}. A limit picked as the best of several runs "
            "is void. Explore with --no-certify and one seed, then certify once. To pick among "
            f"{runs} runs, all planned before the first, each needs --confidence {each} to keep "
            f"{exact_percent(confidence)}."
        )
    elif explored:
        message = (
            f"{folder} has seen this table explored under another split, so some rows that are "
            "held out now were development rows then. If that run shaped any option of this one, "
            "the limit is void. Keep --seed, --holdout, --id, --groups and --time the same "
            "throughout."
        )
    else:
        return []
    return [Finding("repeated_look", None, message)]
