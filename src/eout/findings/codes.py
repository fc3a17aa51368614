"""Numbers such as -999 that stand for a missing value."""

from collections.abc import Iterator

import numpy as np

from eout.arrays import Floats
from eout.findings.profiles import Block

_NINES = [10.0**digits - 1 for digits in range(2, 10)]
LOW_CODES = [-1, -9, -200, -888, -99.9, -99.99, -999.9, -999.25, -32768, *(-n for n in _NINES)]
HIGH_CODES = [999.9, 9999.9, *_NINES]


def missing_codes(block: Block) -> Iterator[tuple[str, float]]:
    """The columns whose least or greatest value is a usual code, and far from all the others."""
    for sign, codes, extremes in (
        (-1, LOW_CODES, np.fmin.reduce(block.values, axis=1)),
        (1, HIGH_CODES, np.fmax.reduce(block.values, axis=1)),
    ):
        for index in np.flatnonzero(np.isin(extremes, codes) & (block.distinct > 2)):
            values, code = block.values[index], float(extremes[index])
            others = values[sign * values < sign * code]
            count = int(block.filled[index]) - len(others)
            if _stands_out(code, count, others, int(block.distinct[index])):
                yield block.names[index], code


def _stands_out(code: float, count: int, others: Floats, distinct: int) -> bool:
    low, high = float(others.min()), float(others.max())
    gap = max(low - code, code - high)
    if code == -1:
        # A real -1, unlike a code, is no more frequent than the next value.
        return low >= 0 and distinct > 20 and count >= 5 * max(1, (others == low).sum())
    return gap > high - low or (code < 0 <= low and count > 1)
