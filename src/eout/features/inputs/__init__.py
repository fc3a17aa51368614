"""An input turns one of the user's columns into a block of numbers. Each kind is one module.

`base.py` says what a kind declares. Effects and text are learned from the target (`scored.py`).
"""

from collections.abc import Sequence

import numpy as np
import polars as pl

from eout.arrays import Floats, Ints
from eout.features.inputs.date import DateInput
from eout.features.inputs.effect import EffectInput
from eout.features.inputs.level import LevelInput
from eout.features.inputs.number import NumberInput, numbers
from eout.features.inputs.text import TextInput

__all__ = [
    "DateInput",
    "EffectInput",
    "Input",
    "LevelInput",
    "NumberInput",
    "TextInput",
    "blocks",
    "encode",
    "input_for",
    "numbers",
]

Input = NumberInput | LevelInput | DateInput | EffectInput | TextInput


def input_for(cells: pl.Series, *, splines: bool, trend: bool = True) -> Input:
    """The input of a column, among the kinds that need no target."""
    if cells.dtype == pl.String:
        return LevelInput.of(cells)
    if cells.dtype == pl.Float64:
        return NumberInput.of(cells, splines=splines)
    return DateInput.of(cells, splines=splines, trend=trend)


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
