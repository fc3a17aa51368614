"""How often do limits fail? The study draws many test sets from sources whose truth is known.

A module here may define `CASES`, a list that `all_cases` finds by itself.
"""

import importlib
import pkgutil


def all_cases():
    names = (module.name for module in pkgutil.iter_modules(__path__))
    modules = (importlib.import_module(f"{__name__}.{name}") for name in names if name[0] != "_")
    return [case for module in modules for case in getattr(module, "CASES", ())]
