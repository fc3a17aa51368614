"""How often do limits fail? The study draws many test sets from sources whose truth is known.

A module here may define `CASES`, a list that `all_cases` finds by itself.
"""

import importlib
import pkgutil
import sys
import time

from benchmarks.coverage.study import measure


def all_cases():
    names = (module.name for module in pkgutil.iter_modules(__path__))
    modules = (importlib.import_module(f"{__name__}.{name}") for name in names if name[0] != "_")
    return [case for module in modules for case in getattr(module, "CASES", ())]


def run(place, draws, seed):
    """Cases hold closures, so a process is sent only a case's place in the list."""
    case, start = all_cases()[place], time.process_time()
    found = measure(case, draws, seed)
    print(
        f"{case.name}: {found.failures:,} of {draws:,} failed ({found.failures / draws:.1%}), "
        f"mean slack {found.slack:.3g}, {time.process_time() - start:.1f} s",
        file=sys.stderr,
    )
    return found
