"""Which columns of X an option means."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np

from eout.errors import InputError
from eout.text import counted, did_you_mean, quoted


def column_positions(option: str, given: Any, names: Sequence[Any], width: int) -> tuple[int, ...]:
    """The distinct columns, of `width` in all, that are `given` by name, position or mask.

    >>> column_positions("keep", ["b", -1], ["a", "b", "c"], 3)
    (1, 2)
    >>> column_positions("keep", [True, False, True], [], 3)
    (0, 2)
    """
    if given is None:
        return ()
    items = list(given) if isinstance(given, list) or np.ndim(given) else [given]
    if items and all(isinstance(item, bool | np.bool_) for item in items):
        if len(items) != width:
            raise InputError(
                f"{option} is a mask of length {len(items)}: {counted(len(items), 'flag')} for "
                f"{counted(width, 'column')}. Give one for each, or the columns' names."
            )
        return tuple(j for j, flag in enumerate(items) if flag)
    found = []
    for item in items:
        if isinstance(item, Integral) and -width <= int(item) < width:
            found.append(int(item) % width)
        elif item in names:
            found.append(names.index(item))
        else:
            remedy = f"Give positions from 0 to {width - 1}."
            if any(isinstance(name, str) for name in names):
                remedy = did_you_mean(str(item), map(str, names))
            raise InputError(f"{option} names {quoted(item)}, which is no column of X. {remedy}")
    return tuple(dict.fromkeys(found))
