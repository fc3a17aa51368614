"""What it takes to repeat a run."""

import os
import platform
import shlex
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.metadata import version
from numbers import Real
from typing import Any

from eout import __version__
from eout.fitting.options import Options
from eout.options import keywords
from eout.results import Provenance

_LIBRARIES = ("numpy", "scipy", "polars", "scikit-learn")
_version = cache(version)


def provenance(
    table: object, options: Options, data_digest: str, order: Sequence[str]
) -> Provenance:
    """The command names its options in this `order`. Of the resources it names only the memory,
    since the others change how long a run takes and never its result."""
    groups = options.search, options.split, options.claims, options.reading
    defaults = keywords(*(type(group)() for group in groups))
    given = {
        name: value
        for name, value in keywords(*groups).items()
        if defaults[name] is None or value != defaults[name]
    }
    given |= {"target": options.target, "seed": options.split.seed}
    given |= {"memory": options.resources.memory_bytes}
    words = ["eout", "fit", _path(table)]
    for name in order:
        if given.get(name) is not None:
            words += _flags(name.replace("_", "-"), given[name])
    versions = {"python": platform.python_version(), "eout": __version__}
    versions |= {name: _version(name) for name in _LIBRARIES}
    return Provenance(shlex.join(words), int(options.split.seed), data_digest, versions)


def _path(table: object) -> str:
    return str(table) if isinstance(table, str | os.PathLike) else "TABLE"


def _flags(name: str, value: Any) -> list[str]:
    if isinstance(value, bool):
        return [f"--{name}" if value else f"--no-{name}"]
    if name in ("unlabeled", "test"):
        return [f"--{name}", _path(value)]
    if name == "range":
        return ["--range", *map(str, value)]
    if name == "models":
        value = ",".join(m if isinstance(m, str) else type(m).__name__ for m in value)
    if isinstance(value, Mapping):
        value = tuple(
            f"{key}={x:.15g}" if isinstance(x, Real) else f"{key}={x}" for key, x in value.items()
        )
    words = []
    for one in map(str, value if isinstance(value, tuple | list) else [value]):
        words += [f"--{name}={one}"] if one.startswith("-") else [f"--{name}", one]
    return words
