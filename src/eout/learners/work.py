"""Estimates of the work of one fit. One unit is roughly one small ridge fit."""

import math
from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class FitSize:
    rows: float
    width: float
    n_classes: int
    setting: Mapping[str, float]

    @property
    def cells(self) -> float:
        return self.rows * self.width

    @property
    def outputs(self) -> int:
        return self.n_classes if self.n_classes > 2 else 1


def moments_work(size: FitSize) -> float:
    """A fit in closed form, from the rows' moments."""
    return 1 + size.cells * (2e-5 + min(size.width, size.rows) * 1.5e-7)


def linear_work(size: FitSize) -> float:
    """Least squares for a number, and Newton's method for classes."""
    if not size.n_classes:
        return moments_work(size)
    weights = size.outputs * min(size.width, size.rows)
    return 3 + size.cells * size.outputs * 3e-5 + weights**2 * (2 * size.rows + weights) * 2e-7


def forest_work(size: FitSize) -> float:
    return 20 + size.rows * 0.06 * (1 + math.sqrt(size.width) / 30)
