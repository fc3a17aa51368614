"""The options that say what a run may use: cores, memory and a cluster."""

import re
from dataclasses import dataclass
from typing import Any

from eout.checks import check_whole
from eout.errors import InputError
from eout.options import option

_UNITS = {"": 1, "k": 1e3, "m": 1e6, "g": 1e9, "t": 1e12}


@dataclass(frozen=True)
class Resources:
    """`memory` is a number of bytes or a size such as "2GB". `scheduler` is a Dask client, an
    address or "local".

    >>> Resources(memory="1.5GB").memory_bytes, Resources(memory="512 MiB").memory_bytes
    (1500000000, 536870912)
    """

    jobs: int | None = option(
        None, "The cores to use; all by default. Results are the same for any number."
    )
    memory: str | int | None = option(
        None,
        "A budget such as 1GB. A table that would not fit is streamed.",
        "SIZE",
        typed=str | None,
    )
    scheduler: Any = option(
        None,
        "The address of a Dask scheduler, or local to start a cluster on this machine.",
        "ADDRESS",
        typed=str | None,
    )

    def __post_init__(self) -> None:
        _parse_memory(self.memory)
        if self.jobs is not None:
            check_whole(self.jobs, "--jobs", 1)

    @property
    def memory_bytes(self) -> int | None:
        return _parse_memory(self.memory)

    @property
    def cores(self) -> int:
        """`jobs`, or by default every core that this process may use."""
        if self.jobs is not None:
            return self.jobs
        import joblib

        return int(joblib.cpu_count())


def _parse_memory(given: str | int | None) -> int | None:
    if given is None:
        return None
    found = re.fullmatch(r"(\d{1,18}(?:\.\d*)?) *(?:([kmgt])(i?))?b?", str(given).strip().lower())
    size = 0.0
    if found:
        unit = found[2] or ""
        size = float(found[1]) * (1024 ** list(_UNITS).index(unit) if found[3] else _UNITS[unit])
    if size < 1000:
        raise InputError(f"--memory takes a size such as 500MB or 2GB, not {given!r}.")
    return int(size)
