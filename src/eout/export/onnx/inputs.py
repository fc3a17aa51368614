"""Each kind of input as ONNX: from a column's cells to its block of numbers, [n, width]."""

from collections.abc import Iterable
from functools import singledispatch

import numpy as np

from eout.errors import InputError
from eout.export.onnx.cells import Levels, Numbers
from eout.export.onnx.graph import Value
from eout.features.inputs import (
    DateInput,
    EffectInput,
    Input,
    LevelInput,
    NumberInput,
    TextInput,
    encode,
)
from eout.features.inputs.date import HOUR_SLACK, Reading
from eout.table.typed.dates import FIRST_DAY
from eout.text import listed, quoted, suggested


def check_inputs(inputs: Iterable[Input]) -> None:
    """Refuses free text, and names all its columns at once."""
    if names := dict.fromkeys(entry.column for entry in inputs if isinstance(entry, TextInput)):
        without = " ".join(suggested("--drop", name) for name in names)
        raise InputError(
            f"this model reads the words of {listed([*map(quoted, names)])}, and ONNX cannot split "
            f"text as eout does. Fit again with {without}, or use eout predict."
        )


@singledispatch
def block(entry: object, cells: object) -> Value:
    raise InputError("this model reads a kind of column that has no ONNX form. Use eout predict.")


@block.register
def _levels(entry: LevelInput | EffectInput, cells: Levels) -> Value:
    """eout encodes each level once, here, and the graph looks it up."""
    blocks = encode([entry], cells.cells.to_frame())
    # Rare levels share a block. NaN would keep equal blocks apart, so they are compared as bytes.
    keys = np.ascontiguousarray(blocks).view(f"V{blocks.itemsize * entry.width}").ravel()
    _, firsts, which = np.unique(keys, return_index=True, return_inverse=True)
    return cells.places.look_up(which).look_up(blocks[firsts])


@block.register
def _number(entry: NumberInput, cells: Numbers) -> Value:
    values, knots = cells.values, np.array(entry.knots)
    # The same operations as eout's give the same bits, so a tree sends each row the same way.
    own = ((values - knots[:-1]) / np.diff(knots)).clip(0, 1) if entry.knots else values
    return values.graph.beside([own, values.op("IsNaN").cast(float)] if entry.missing else [own])


@block.register
def _date(entry: DateInput, cells: Numbers) -> Value:
    pieces = zip(entry.pieces(), entry.readings, strict=True)
    blocks = [_number(piece, Numbers(_read(reading, cells.values))) for piece, reading in pieces]
    return cells.values.graph.beside(blocks)


def _read(reading: Reading, days: Value) -> Value:
    if reading == "days":
        return days
    whole = days.op("Floor")
    if reading == "hour":
        return ((days - whole) * 24.0 + HOUR_SLACK).op("Floor")
    if reading == "weekday":
        return _without_periods(whole + 3.0, 7) + 1.0
    # The calendar repeats in 400 years. The last century of those, and the last of each four
    # years, is one day longer than the others.
    day = _without_periods(whole - float(FIRST_DAY), 146_097)
    day = _without_periods(_without_periods(day, 36_524, most=3), 1461)
    return _without_periods(day, 365, most=3) + 1.0


def _without_periods(days: Value, length: int, most: int | None = None) -> Value:
    periods = (days / float(length)).op("Floor")
    return days - (periods if most is None else periods.clip(0, most)) * float(length)
