"""The least-squares quadratic of a wide table, computed piece by piece from its rows.

The slopes of all columns take most of a lasso's time, which goes on reading the table. So they are
first found from a copy in 16 bits, and again exactly only where the rounding could matter.
"""

import numpy as np

from eout.arrays import Array, Floats, Ints
from eout.solvers.compiled import vector_kernel

_LEVELS = 2**15 - 1


class RowQuadratic:
    """An `active_set.Quadratic` whose G is X'X / n, and whose `cross` is X'y / n."""

    def __init__(self, X: Floats, y: Floats) -> None:
        self._columns, self._y = np.ascontiguousarray(X.T, np.float64), np.array(y, np.float64)
        self.cross: Floats = self._columns @ self._y / len(y)
        self._squares: Floats = np.vecdot(self._columns, self._columns) / len(y)
        # Each column is rounded to a whole number of its own units.
        self._units = np.sqrt(self._squares * len(y)) / _LEVELS
        self._rounded = np.zeros(self._columns.shape, np.int16)
        _round(self._columns, self._units, self._rounded)

    def diagonal(self) -> Floats:
        return self._squares

    def border(self, columns: Ints, first: int) -> Floats:
        border = np.empty((len(columns) - first, len(columns)))
        _products(self._columns, columns[first:], columns, border)
        return border

    def slopes(self, active: Ints, weights: Floats, bar: Floats) -> Floats:
        residuals, slopes = self._y.copy(), bar.copy()
        _subtract(self._columns, active, weights, residuals)
        residuals /= len(residuals)
        slopes[active] = np.inf
        single = np.empty(len(residuals), np.float32)
        _slopes(self._columns, self._rounded, self._units, residuals, single, slopes)
        return slopes


@vector_kernel
def _round(columns: Floats, units: Floats, out: Array) -> None:
    for j in range(len(columns)):
        if units[j] > 0:
            column, rounded, inverse = columns[j], out[j], 1 / units[j]
            for i in range(len(column)):
                rounded[i] = np.int32(np.floor(column[i] * inverse + 0.5))


@vector_kernel
def _slopes(
    columns: Floats, rounded: Array, units: Floats, residuals: Floats, single: Array, bars: Floats
) -> None:
    """Overwrite each column's bar with its product with the residuals; `single` is scratch."""
    n, length, total = len(residuals), 0.0, 0.0
    for i in range(n):
        length += residuals[i] * residuals[i]
        total += abs(residuals[i])
    length = np.sqrt(length)
    for i in range(n):
        single[i] = residuals[i] / length if length else 0.0
    # A rounded cell errs by half a unit. A sum of n products in single precision errs by at most
    # n roundings of the product of the two vectors' lengths.
    error = total / 2 + (n + 4) * 2.0**-23 * _LEVELS * length
    for j in range(len(columns)):
        column, cells, rough = columns[j], rounded[j], np.float32(0)
        for i in range(n):
            rough += np.float32(cells[i]) * single[i]
        slope = float(rough * length * units[j])
        if abs(slope) + error * units[j] > bars[j]:
            slope = 0.0
            for i in range(n):
                slope += column[i] * residuals[i]
        bars[j] = slope


@vector_kernel
def _subtract(columns: Floats, chosen: Ints, weights: Floats, out: Floats) -> None:
    for at in range(len(chosen)):
        column, weight = columns[chosen[at]], weights[at]
        for i in range(len(column)):
            out[i] -= weight * column[i]


@vector_kernel
def _products(columns: Floats, few: Ints, many: Ints, out: Floats) -> None:
    """The mean products of two sets of columns, two by two so that each load serves twice."""
    n = columns.shape[1]
    for c in range(0, len(many), 2):
        d = min(c + 1, len(many) - 1)
        u, v = columns[many[c]], columns[many[d]]
        for a in range(0, len(few), 2):
            b = min(a + 1, len(few) - 1)
            x, y = columns[few[a]], columns[few[b]]
            xu = xv = yu = yv = 0.0
            for i in range(n):
                xu, xv = xu + x[i] * u[i], xv + x[i] * v[i]
                yu, yv = yu + y[i] * u[i], yv + y[i] * v[i]
            out[a, c], out[a, d], out[b, c], out[b, d] = xu / n, xv / n, yu / n, yv / n
