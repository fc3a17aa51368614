"""The order in which summaries are added. It fixes their rounding, wherever they are added."""

import operator
from collections.abc import Iterable, Iterator
from functools import reduce
from itertools import chain, islice
from typing import Any

# Summaries are added pairwise within blocks of this many, and then block by block. It must be a
# power of two. A larger block would keep more partial sums in memory.
BLOCK = 16


def merged(summaries: Iterable[Any], run: int = 1) -> Any:
    """The sum of one or more summaries.

    Each may already be the sum of a `run` of them, where `run` divides `BLOCK`. That makes the
    same additions, so a worker may merge such a run without changing a bit of the total.
    """
    return reduce(operator.add, map(_pairwise, _blocks(iter(summaries), BLOCK // run)))


def run_length(items: int, tasks: int) -> int:
    """The longest run that `merged` allows and that still leaves this many tasks.

    >>> run_length(80, 8), run_length(8000, 400), run_length(5, 8)
    (8, 16, 1)
    """
    return min(1 << max((items // tasks).bit_length() - 1, 0), BLOCK)


def _blocks(summaries: Iterator[Any], size: int) -> Iterator[Iterator[Any]]:
    for first in summaries:
        yield chain([first], islice(summaries, size - 1))


def _pairwise(summaries: Iterable[Any]) -> Any:
    """Two partial sums are added as soon as they cover equally many summaries."""
    sums: list[Any] = []
    for count, summary in enumerate(summaries, 1):
        sums.append(summary)
        while len(sums) > count.bit_count():
            sums[-2:] = [sums[-2] + sums[-1]]
    return reduce(lambda later, earlier: earlier + later, reversed(sums))
