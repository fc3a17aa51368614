from dataclasses import dataclass

import pytest

from eout.parallel.merging import BLOCK, merged


@dataclass(frozen=True)
class Sum:
    """It records the order of its additions, which is all that rounding depends on."""

    written: str

    def __add__(self, other):
        return Sum(f"({self.written} {other.written})")


@pytest.mark.parametrize("run", [2, 4, 8, BLOCK])
def test_runs_that_were_merged_elsewhere_make_the_same_additions(run):
    for count in range(1, 3 * BLOCK + 2):
        terms = [Sum(str(i)) for i in range(count)]
        runs = [merged(terms[first : first + run]) for first in range(0, count, run)]
        assert merged(runs, run) == merged(terms)


def test_summaries_keep_their_order():
    assert merged([i] for i in range(50)) == list(range(50))
