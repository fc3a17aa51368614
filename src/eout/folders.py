"""Output folders, in which a command replaces only the files that its own earlier run left."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import msgspec

from eout.errors import InputError
from eout.files import write_together
from eout.results import RESULT_VERSION, Task

OPENING_BYTES = 2**16


@dataclass(frozen=True)
class OutputFolder:
    """The files that one command writes into its `--out` folder.

    `files` maps each name to a test of whether the file at a path is this command's own. The test
    may look at the files beside it. Call `check` before any work, and `write` at the end.
    """

    command: str
    files: Mapping[str, Callable[[Path], bool]]

    def check(self, folder: str | os.PathLike[str], reads: Iterable[object] = ()) -> None:
        """Refuse a folder that cannot be written to, or in which writing would destroy a file.

        `reads` are the run's inputs. Those that are paths are never replaced, whoever wrote them.
        """
        inputs = [Path(one) for one in reads if isinstance(one, str | os.PathLike)]
        try:
            _check_writable(folder)
            for name, is_own in self.files.items():
                if fault := self._fault(Path(folder, name), is_own, inputs):
                    raise InputError(
                        f"{Path(folder, name)} {fault}, and this run would replace it. "
                        "Give another --out, or move it."
                    )
        except OSError as error:
            raise InputError(
                f"cannot write to {folder}: {error.strerror or error}. Give another --out."
            ) from error

    def write(self, folder: str | os.PathLike[str], contents: Mapping[str, bytes | None]) -> None:
        """Write all of these files or none. One whose content is None is removed."""
        OutputFolder(self.command, {name: self.files[name] for name in contents}).check(folder)
        write_together(folder, contents)

    def _fault(self, path: Path, is_own: Callable[[Path], bool], inputs: list[Path]) -> str | None:
        if path.is_dir():
            return "is a folder"
        # A pipe or an empty file holds nothing that could be lost.
        if not path.is_file() or not path.stat().st_size:
            return None
        if any(os.path.exists(one) and path.samefile(one) for one in inputs):  # noqa: PTH110
            return "is one of the inputs"
        if not is_own(path):
            return f"was not written by {self.command} or has been changed since"
        return None if os.access(path, os.W_OK) else "is read-only"


def opening(path: Path) -> bytes:
    """The first bytes of a regular file; none if there is no such file."""
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(OPENING_BYTES).removeprefix(b"\xef\xbb\xbf")


def is_page(path: Path) -> bool:
    """Whether a file is a page that one of eout's commands wrote."""
    return bool(re.match(rb"(?s)<!DOCTYPE html>.*?: eout report</title>", opening(path)))


class _ResultHeader(msgspec.Struct):
    version: int
    task: Task


def check_result_version(path: Path) -> None:
    """Refuse a `result.json` of a later format, which this eout might misread or replace."""
    try:
        content = path.read_bytes() if path.is_file() else b""
        version = msgspec.json.decode(content, type=_ResultHeader).version
    except (OSError, ValueError, msgspec.MsgspecError, RecursionError):
        return
    if version > RESULT_VERSION:
        raise InputError(
            f"{path} has result format {version}, but this eout reads up to {RESULT_VERSION}. "
            "Upgrade eout."
        )


def _check_writable(folder: str | os.PathLike[str]) -> None:
    home = Path(os.path.realpath(folder))
    nearest = next(path for path in (home, *home.parents) if os.path.lexists(path))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK | os.X_OK):
        cause = "not writable" if nearest.is_dir() else "a file"
        raise InputError(f"cannot write to {folder}: {nearest} is {cause}. Give another --out.")
