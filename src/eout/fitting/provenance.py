"""What it takes to repeat a run."""

import os
import platform
import shlex
from dataclasses import dataclass, fields
from importlib.metadata import version
from typing import Any

from eout.fitting.options import Options
from eout.table.options import ReadOptions

_LIBRARIES = ("eout", "numpy", "scipy", "polars", "scikit-learn")
_DEFAULTS = {"select": "auto", "cv": 10, "confidence": 0.95, "certify": True}
# These change how long a run takes, and never its result.
_UNRECORDED = ("jobs", "scheduler", "reading")


@dataclass(frozen=True)
class Provenance:
    """`command` gives the same result on a table with the same `data_digest`."""

    command: str
    seed: int
    data_digest: str
    versions: dict[str, str]


def provenance(table: object, options: Options, data_digest: str) -> Provenance:
    words = ["eout", "fit", _path(table)]
    given = {f.name: getattr(options, f.name) for f in fields(options) if f.name not in _UNRECORDED}
    given |= {f.name: getattr(options.reading, f.name) for f in fields(ReadOptions)}
    for name, value in given.items():
        if name == "unlabeled" and value is not None:
            words += ["--unlabeled", _path(value)]
        elif value is not None and (name not in _DEFAULTS or value != _DEFAULTS[name]):
            words += _flags(name.replace("_", "-"), value)
    versions = {"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES}
    return Provenance(shlex.join(words), int(options.seed), data_digest, versions)


def _path(table: object) -> str:
    return str(table) if isinstance(table, str | os.PathLike) else "TABLE"


def _flags(name: str, value: Any) -> list[str]:
    if isinstance(value, bool):
        return [f"--{name}" if value else f"--no-{name}"]
    if name == "range":
        return ["--range", *map(str, value)]
    if name == "models":
        value = ",".join(m if isinstance(m, str) else type(m).__name__ for m in value)
    if name == "cost":
        value = tuple(f"{label}={cost:.15g}" for label, cost in value.items())
    words = []
    for one in map(str, value if isinstance(value, tuple | list) else [value]):
        words += [f"--{name}={one}"] if one.startswith("-") else [f"--{name}", one]
    return words
