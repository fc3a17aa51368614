"""The `--out FILE` of a command that applies a saved model."""

import glob
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from eout.cli.output import send, write
from eout.errors import InputError
from eout.files import replacing
from eout.model.storage import FILE_NAME


@contextmanager
def text_destination(out: str | None) -> Iterator[Callable[[bytes], None]]:
    """Yields a function that writes UTF-8 text to `out`, or to standard output if that is None."""
    if out is None:
        yield send
        return
    with replacing(out) as draft, draft.open("wb") as file:
        yield partial(write, file)


def check_destination(out: str, example: str, model: str, table: str | None = None) -> None:
    """Refuse a folder, and any file that the command reads: writing it would destroy it."""
    path = Path(out)
    if not (os.path.isfile(out) or os.path.isdir(out)):  # noqa: PTH112, PTH113 (these never raise)
        return
    taken = {"a folder": [path]} if path.is_dir() else {}
    taken["the model itself"] = [Path(model), Path(model, FILE_NAME)]
    if table is not None:
        pattern = glob.escape(table) + "/**" if Path(table).is_dir() else table
        parts = glob.glob(pattern, recursive=True)  # noqa: PTH207 (the pattern may be absolute)
        taken["the table being read"] = [Path(table), *map(Path, parts)]
    for what, files in taken.items():
        if any(file.exists() and path.samefile(file) for file in files):
            raise InputError(f"--out {out} is {what}. Name a new file, such as {example}.")
