"""The `--out FILE` of a command that applies a saved model."""

import glob
from pathlib import Path

from eout.errors import InputError
from eout.model.storage import FILE_NAME


def check_destination(out: str, example: str, model: str, table: str | None = None) -> None:
    """Refuse a folder, and any file that the command reads: writing it would destroy it."""
    path = Path(out)
    if not path.exists():
        return
    read = {"the model itself": [Path(model), Path(model, FILE_NAME)]}
    if table is not None:
        pattern = glob.escape(table) + "/**" if Path(table).is_dir() else table
        parts = glob.glob(pattern, recursive=True)  # noqa: PTH207 (the pattern may be absolute)
        read["the table being read"] = [Path(table), *map(Path, parts)]
    for what, files in {"a folder": [path] * path.is_dir(), **read}.items():
        if any(file.exists() and path.samefile(file) for file in files):
            raise InputError(f"--out {out} is {what}. Name a new file, such as {example}.")
