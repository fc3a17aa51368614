"""How a memory budget is spent: on the whole table, or on a sample and a few chunks.

A row of the sample counts once for each number that it becomes, so a category or a date counts
several times. A budget of 1 GB holds 100,000 rows of 66 numbers.
"""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

# Python and the libraries, before any row is read.
BASE_BYTES = 250_000_000
# Working on rows takes about this many times the size of their cells.
TABLE_COPIES, CHUNK_COPIES, SAMPLE_COPIES, TASK_COPIES = 8, 4, 14, 5
LARGEST_CHUNK, SMALLEST_CHUNK = 2**26, 2**14
CHUNKS_AT_ONCE = 3
# Types, levels, knots and the comparison of learners rest on at most this many rows, whether or
# not the table fits in memory. So streaming changes none of them, unless its sample is smaller.
SAMPLE_ROWS = 100_000
# No budget cuts the sample below this, so a narrow table has the same sample under all budgets.
FEWEST_SAMPLE_CELLS = 2**22


@dataclass(frozen=True)
class Budget:
    """Chunk and sample sizes depend only on the budget, so the core count changes no result.

    >>> budget = Budget(1_000_000_000)
    >>> budget.holds(50_000_000), budget.holds(500_000_000), budget.threads(64, budget.chunk_bytes)
    (True, False, 3)
    """

    total: int

    @classmethod
    def of(cls, given: int | None) -> "Budget":
        """By default, half of the memory that is free now."""
        return cls(available_memory() // 2 if given is None else given)

    @property
    def _room(self) -> int:
        return max(self.total - BASE_BYTES, self.total // 2)

    def holds(self, table_bytes: int) -> bool:
        return table_bytes * TABLE_COPIES <= self._room

    @property
    def chunk_bytes(self) -> int:
        share = self._room // (CHUNK_COPIES * CHUNKS_AT_ONCE)
        return min(max(share, SMALLEST_CHUNK), LARGEST_CHUNK)

    @property
    def sample_cells(self) -> int:
        return max(self._room // (8 * SAMPLE_COPIES), FEWEST_SAMPLE_CELLS)

    def threads(self, jobs: int, chunk_bytes: int) -> int:
        """How many chunks of this size may be worked on at once."""
        return min(max(self._room // (CHUNK_COPIES * max(chunk_bytes, 1)), 1), jobs)

    def tasks(self, jobs: int, sample_cells: int) -> int:
        """How many models may be fitted at once on a sample of this size."""
        return min(max(self._room // (8 * TASK_COPIES * sample_cells) - 1, 1), jobs)


def available_memory(root: Path = Path("/")) -> int:
    """The bytes that this process can take, within any limit of its container."""
    import psutil

    found = [int(psutil.virtual_memory().available)]
    # psutil sees the whole machine, so the limits of cgroup v2 and v1 are read here.
    for limit in ("memory.max", "memory/memory.limit_in_bytes"):
        with suppress(OSError, ValueError):
            found.append(int((root / "sys/fs/cgroup" / limit).read_text()))
    return min(found)
