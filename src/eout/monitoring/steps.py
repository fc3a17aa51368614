"""Running totals over the rows of a batch, in memory that does not grow with the batch."""

import numpy as np

from eout.arrays import Array, Floats, Ints

FIRST_STEP, MOST_STEPS = 10, 256


class Steps:
    """The totals of some quantities at up to `MOST_STEPS` evenly spaced rows. The step doubles as
    rows come, so the result does not depend on how they were cut into chunks.

    >>> steps = Steps(1)
    >>> steps.add(np.ones((1, 7))), steps.add(np.ones((1, 18)))
    (None, None)
    >>> steps.ends.tolist(), steps.totals.tolist()
    ([10, 20, 25], [[10.0], [20.0], [25.0]])
    """

    def __init__(self, quantities: int) -> None:
        self.rows, self._step = 0, FIRST_STEP
        self._sums = np.zeros((MOST_STEPS, quantities))

    def add(self, values: Array) -> None:
        """`values` has each quantity for the next rows, in the shape (quantities, rows)."""
        first, self.rows = self.rows, self.rows + values.shape[1]
        while self.rows > self._step * MOST_STEPS:
            halved = self._sums[::2] + self._sums[1::2]
            self._sums, self._step = np.vstack([halved, np.zeros_like(halved)]), 2 * self._step
        for place in range(first // self._step, -(-self.rows // self._step)):
            start = place * self._step - first
            self._sums[place] += values[:, max(start, 0) : start + self._step].sum(axis=1)

    @property
    def ends(self) -> Ints:
        """The number of rows up to the end of each step."""
        return np.arange(self._step, self.rows + self._step, self._step).clip(max=self.rows)

    @property
    def totals(self) -> Floats:
        """The totals up to the end of each step, in the shape (steps, quantities)."""
        return self._sums[: len(self.ends)].cumsum(axis=0)
