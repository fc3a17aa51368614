"""The output folder of `eout certify`, which is never shared with a model's."""

import os
from collections.abc import Iterable
from pathlib import Path

import msgspec

from eout.certifying.certification import Certified
from eout.errors import InputError
from eout.folders import OutputFolder, check_result_version, is_page, opening
from eout.measures.options import ClaimOptions
from eout.model.storage import FILE_NAME

RESULT_NAME = "result.json"


class _Result(msgspec.Struct):
    certificates: dict[str, msgspec.Raw]
    best: str
    comparisons: msgspec.Raw


def _is_result(path: Path) -> bool:
    check_result_version(path)
    try:
        return bool(opening(path) and msgspec.json.decode(path.read_bytes(), type=_Result))
    except (ValueError, msgspec.MsgspecError, RecursionError):
        return False


_FOLDER = OutputFolder(
    "eout certify",
    {
        RESULT_NAME: _is_result,
        "report.html": lambda path: is_page(path) and _is_result(path.with_name(RESULT_NAME)),
    },
)


def check_folder(out: str | os.PathLike[str], reads: Iterable[object]) -> None:
    """Call this before any work. A result beside a model would be taken for that of its fit."""
    if os.path.lexists(Path(out, FILE_NAME)):
        raise InputError(
            f"{out} holds a model ({FILE_NAME}), and eout certify would mix its files with that "
            "model's own. Give another --out."
        )
    _FOLDER.check(out, reads)


def save(
    out: str | os.PathLike[str], certified: Certified, claims: ClaimOptions, target: str
) -> None:
    """Write `result.json` and `report.html`: both, or neither."""
    from eout.report.certify_page import report

    result, outcomes = certified.result, certified.outcomes
    page = report(result, certified.loss, claims, outcomes, target, certified.guaranteed)
    files = {
        "report.html": page.encode(errors="replace"),
        RESULT_NAME: msgspec.json.format(msgspec.json.encode(result)) + b"\n",
    }
    _FOLDER.write(out, files)
