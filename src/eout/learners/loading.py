"""Importing LightGBM without the libraries that only its own wrappers need.

LightGBM imports scikit-learn and pandas if it finds them, which takes longer than a default fit of
a small table. Without them it has no `LGBMClassifier`, so only the `eout` command, whose process
runs no other program, may hide them.
"""

import importlib
import platform
import sys
from dataclasses import dataclass

_OPTIONAL = ("sklearn", "pandas", "dask", "matplotlib", "pyarrow")


@dataclass
class _Process:
    is_the_command: bool = False


PROCESS = _Process()


def import_lightgbm() -> None:
    # On some platforms scikit-learn's OpenMP library fails to load after LightGBM's.
    alone = PROCESS.is_the_command and (sys.platform, platform.machine()) == ("linux", "x86_64")
    hidden = [name for name in _OPTIONAL if alone and name not in sys.modules]
    # Python refuses to import a name whose entry is None.
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        importlib.import_module("lightgbm")
    finally:
        for name in hidden:
            del sys.modules[name]
