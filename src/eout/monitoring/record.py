"""`record.json`: all that monitoring remembers, and the folder that holds it."""

import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Annotated

import msgspec
from filelock import FileLock

from eout.errors import InputError
from eout.files import remove_leftovers
from eout.folders import OutputFolder, is_page, opening
from eout.monitoring.alarms import ERROR_PART, Alarm
from eout.monitoring.drift import Count, DriftWatch, deltas
from eout.monitoring.error import ErrorWatch
from eout.monitoring.history import Period
from eout.text import printable

RECORD_NAME, PAGE_NAME, LOCK_NAME = "record.json", "report.html", ".record.lock"
FORMAT, VERSION = "eout-monitor", 1


class _Header(msgspec.Struct, frozen=True):
    format: str
    version: int


class Record(_Header, frozen=True, kw_only=True):
    """`counted` holds the keys of the latest batches, end to end, and `labelled` those whose labels
    were counted too. `error` is None while there is no limit, and `drift` is empty without cuts."""

    model_digest: str
    confidence: Annotated[float, msgspec.Meta(gt=0, lt=1)]
    rows: Count = 0
    batches: Count = 0
    alarms: list[Alarm] = []
    error: ErrorWatch | None = None
    drift: list[DriftWatch] = []
    history: list[Period] = []
    counted: bytes = b""
    labelled: bytes = b""

    @property
    def error_delta(self) -> float:
        return (1 - self.confidence) * ERROR_PART

    @property
    def drift_deltas(self) -> list[float]:
        return deltas(self.drift, (1 - self.confidence) * (1 - ERROR_PART))


def _is_record(path: Path) -> bool:
    return bool(re.match(rb'\s*{\s*"format":\s*"%b"' % FORMAT.encode(), opening(path)))


FOLDER = OutputFolder(
    "eout monitor",
    {
        RECORD_NAME: _is_record,
        PAGE_NAME: lambda path: is_page(path) and b"<title>Monitoring " in opening(path),
    },
)


@contextmanager
def locked(folder: str | os.PathLike[str]) -> Iterator[None]:
    """Wait until no other run uses the folder. The system frees a killed run's lock."""
    with ExitStack() as stack:
        try:
            home = Path(folder).resolve()
            home.mkdir(parents=True, exist_ok=True)
            stack.enter_context(FileLock(home / LOCK_NAME))
        except OSError as error:
            raise InputError(
                f"cannot write to {folder}: {error.strerror or error}. Give another --out."
            ) from error
        yield


def load(folder: str | os.PathLike[str]) -> Record | None:
    path = Path(folder, RECORD_NAME)
    try:
        if not path.is_file():
            return None
        content = path.read_bytes()
        version = msgspec.json.decode(content, type=_Header).version
        if version <= VERSION:
            return msgspec.json.decode(content, type=Record)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}.") from error
    except (ValueError, msgspec.MsgspecError, RecursionError) as error:
        raise InputError(
            f"{path} is damaged: {printable(str(error))}. Restore it from a copy, or start a new "
            "record with another --out."
        ) from error
    raise InputError(
        f"{path} has record format {version}, but this eout reads up to {VERSION}. Upgrade eout."
    )


def save(folder: str | os.PathLike[str], record: Record, page: str) -> None:
    """The record is one file and is renamed first, so a kill can at most leave the page behind."""
    content = msgspec.json.encode(record) + b"\n"
    FOLDER.write(folder, {RECORD_NAME: content, PAGE_NAME: page.encode(errors="replace")})
    with suppress(OSError):
        for name in FOLDER.files:
            remove_leftovers(Path(folder, name))
