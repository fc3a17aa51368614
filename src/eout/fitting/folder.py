"""The output folder of `eout fit`, and how its files are told from a user's own."""

import csv
import hashlib
import re
from pathlib import Path

import msgspec

from eout.folders import OutputFolder, check_result_version, is_page, opening
from eout.model.storage import FILE_NAME, FORMAT
from eout.table.names import name_key

RESULT_NAME = "result.json"
_HOLDOUT_COLUMNS = {"row", "truth", "prediction"}
_FURTHER_COLUMNS = re.compile(r"group|id|abstain|lower|upper|labels|probability_.*", re.DOTALL)


class _Provenance(msgspec.Struct):
    command: str
    data_digest: str


class _Result(msgspec.Struct):
    version: int
    provenance: _Provenance
    looks: msgspec.Raw
    holdout: msgspec.Raw
    holdout_digest: str | None = None


def table_digest(content: bytes) -> str:
    """The digest of `holdout.csv`. It ignores line endings, which Git may change."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()


def _result(path: Path) -> _Result | None:
    try:
        return msgspec.json.decode(path.read_bytes(), type=_Result) if opening(path) else None
    except (ValueError, msgspec.MsgspecError, RecursionError):
        return None


def _is_model(path: Path) -> bool:
    return bool(re.match(rb'\s*{\s*"format":\s*"%b"' % FORMAT.encode(), opening(path)))


def _is_result(path: Path) -> bool:
    """Its first keys identify a result that was cut short, too."""
    check_result_version(path)
    start = rb'(?s){\s*"version":\s*\d+,\s*"task":\s*"\w+",\s*"target":.*?"rows":\s*{\s*"read"'
    return bool(re.match(start, opening(path))) or _result(path) is not None


def _beside_a_run(path: Path) -> bool:
    return _is_model(path.with_name(FILE_NAME)) or _is_result(path.with_name(RESULT_NAME))


def _is_holdout(path: Path) -> bool:
    """The file must have the digest that the result beside it records.

    Release 1 recorded none. Its run must have opened its hold-out, and no column may have been
    added to the file. A column that the run's command names, such as an id, is the run's own.
    """
    result = _result(path.with_name(RESULT_NAME))
    if result is not None and result.holdout_digest is not None:
        return table_digest(path.read_bytes()) == result.holdout_digest
    header = set(next(csv.reader(opening(path).decode(errors="replace").splitlines(True)), []))
    if not (header >= _HOLDOUT_COLUMNS and _beside_a_run(path)):
        return False
    command = _letters(result.provenance.command) if result else ""
    return (result is None or bytes(result.holdout) != b"null") and all(
        _FURTHER_COLUMNS.fullmatch(name) or _letters(name.removeprefix("by_")) in command
        for name in header - _HOLDOUT_COLUMNS
    )


def _letters(text: str) -> str:
    """A command quotes names, and may give them in another case."""
    return re.sub(r"\W", "", name_key(text))


RUN_FOLDER = OutputFolder(
    "eout fit",
    {
        FILE_NAME: _is_model,
        RESULT_NAME: _is_result,
        "holdout.csv": _is_holdout,
        "report.html": lambda path: is_page(path) and _beside_a_run(path),
    },
)
