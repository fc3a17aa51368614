"""An input turns one of the user's columns into a block of numbers. Each kind is one module.

A kind has its `column`, the `width` of its block and a name for each number (`terms`). It can
`encode` cells, check that it `fits` its column's kind when a file is loaded, and give `findings`.
A block of 0/1 `indicators` is left as it is; others are imputed and standardised in each fold.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl

from eout.arrays import Floats, Ints
from eout.features.inputs.level import LevelInput
from eout.features.inputs.number import NumberInput, numbers

__all__ = ["Input", "LevelInput", "NumberInput", "blocks", "encode", "input_for", "numbers"]

Input = NumberInput | LevelInput


def input_for(cells: pl.Series, *, splines: bool) -> Input:
    if cells.dtype == pl.String:
        return LevelInput.of(cells)
    return NumberInput.of(cells, splines=splines)


def blocks(inputs: Sequence[Input]) -> tuple[Ints, ...]:
    """Each input's columns in the matrix of `encode`."""
    ends = np.cumsum([0, *(entry.width for entry in inputs)])
    return tuple(map(np.arange, ends[:-1], ends[1:]))


def encode(inputs: Sequence[Input], frame: pl.DataFrame) -> Floats:
    """The blocks of `inputs` side by side, in the user's units. NaN stands for "no evidence"."""
    matrix = np.empty((sum(entry.width for entry in inputs), frame.height))
    start = 0
    for entry in inputs:
        entry.encode(frame.get_column(entry.column), matrix[start : start + entry.width])
        start += entry.width
    return matrix.T
