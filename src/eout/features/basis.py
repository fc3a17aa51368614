"""The fixed numeric encoding of the development rows. No row's numbers see its own target."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import polars as pl

from eout.arrays import Bools, Floats, Ints
from eout.features.crossfit import Scores, Scoring, scores_by_part
from eout.features.inputs import Input, blocks, encode, input_for
from eout.features.inputs.scored import ScoredInput


@dataclass(frozen=True)
class Layout:
    """What each column of a matrix is.

    `blocks[j]` holds the columns of feature j. `levels` is the width of a category's block, and 0
    outside categories. A column that is `scaled` is standardised in each fold. Where a number
    is missing it holds `fill`, and column `flag` (-1 if there is none) holds 1. `gaps` marks every
    flag for a missing cell, and `known` counts a category's levels. As a column of `direction` 1
    or -1 rises, the score may only rise or only fall.
    """

    blocks: tuple[Ints, ...]
    levels: Ints
    scaled: Bools
    flag: Ints
    fill: Floats
    gaps: Bools
    known: Ints
    direction: Ints

    @classmethod
    def raw(cls, width: int) -> Self:
        """One feature a column, taken as it is."""
        own, none = tuple(np.arange(width)[:, None]), np.full(width, -1)
        zeros, no = np.zeros(width, int), np.zeros(width, bool)
        return cls(own, zeros, no, none, np.zeros(width), no, zeros, zeros)

    def columns(self, features: Sequence[int]) -> Ints:
        """The columns of these features, in their order."""
        return np.concatenate([np.empty(0, int), *(self.blocks[j] for j in features)])

    def with_gaps(self, X: Floats) -> Floats:
        """Rows as a predictor takes them, with NaN for `fill` in missing cells. Overwrites `X`."""
        holed = np.flatnonzero(self.flag >= 0)
        X[:, holed] = np.where(X[:, self.flag[holed]] == 1, np.nan, X[:, holed])
        return X

    def take(self, features: Sequence[int]) -> "Layout":
        """The layout of a matrix that holds only these features."""
        columns = self.columns(features)
        moved = np.full(len(self.flag) + 1, -1)
        moved[columns] = np.arange(len(columns))
        return Layout(
            tuple(moved[self.blocks[j]] for j in features),
            self.levels[columns],
            self.scaled[columns],
            moved[self.flag[columns]],
            self.fill[columns],
            self.gaps[columns],
            self.known[columns],
            self.direction[columns],
        )


@dataclass(frozen=True)
class Basis:
    """The inputs of every usable column, and the layout of the matrix that they make.

    For each column whose input is learned from the target, `crossed` has the weights of each part.
    """

    inputs: tuple[Input, ...]
    layout: Layout
    crossed: Mapping[str, Floats] = field(default_factory=dict)

    @classmethod
    def of(cls, frame: pl.DataFrame, columns: Sequence[str], *, splines: bool = False) -> Self:
        """Without the kinds of input that need a target."""
        return cls.of_inputs(frame, [input_for(frame[name], splines=splines) for name in columns])

    @classmethod
    def of_inputs(
        cls,
        frame: pl.DataFrame,
        inputs: Sequence[Input],
        crossed: Mapping[str, Floats] | None = None,
    ) -> Self:
        own, width = blocks(inputs), sum(entry.width for entry in inputs)
        levels, scaled, flag = np.zeros(width, int), np.zeros(width, bool), np.full(width, -1)
        gaps, known = np.zeros(width, bool), np.zeros(width, int)
        for entry, block in zip(inputs, own, strict=True):
            gaps[block[-1]], known[block] = entry.missing, len(entry.known or ())
            if entry.indicators:
                levels[block] = len(block)
                continue
            scaled[block] = entry.scaled()
            if entry.missing:
                scaled[block[-1]], flag[block[:-1]] = False, block[-1]
        # A score lies near 0, and one taken from the rows would have seen their targets.
        plain = [entry for entry in inputs if not isinstance(entry, ScoredInput)]
        scored = np.repeat([isinstance(x, ScoredInput) for x in inputs], list(map(len, own)))
        fill = np.zeros(width)
        fill[~scored.astype(bool)] = _middles(encode(plain, frame[:1000]))
        fill[~scaled] = 0
        layout = Layout(own, levels, scaled, flag, fill, gaps, known, np.zeros(width, int))
        return cls(tuple(inputs), layout, crossed or {})

    def take(self, features: Sequence[int]) -> "Basis":
        inputs = tuple(self.inputs[j] for j in features)
        crossed = {x.column: self.crossed[x.column] for x in inputs if x.column in self.crossed}
        return Basis(inputs, self.layout.take(features), crossed)

    def placed(self, scorings: Mapping[str, Scoring]) -> Scores:
        """Where the scores of these columns stand in the matrix."""
        pairs = zip(self.inputs, self.layout.blocks, strict=True)
        return Scores(
            tuple((int(own[0]), scorings[x.column]) for x, own in pairs if x.column in scorings)
        )

    def matrix(
        self,
        frame: pl.DataFrame,
        parts: Ints | None = None,
        scorings: Mapping[str, Scoring] | None = None,
    ) -> Floats:
        """Development rows of these `parts` as numbers, with `fill` where a cell is missing.
        The `scorings` of these very rows, if given, save reading their text again."""
        matrix = np.empty((len(self.layout.flag), frame.height)).T
        for entry, block in zip(self.inputs, self.layout.blocks, strict=True):
            cells, out = frame.get_column(entry.column), matrix.T[block[0] : block[-1] + 1]
            if isinstance(entry, ScoredInput):
                assert parts is not None
                design = scorings[entry.column].design if scorings else entry.design(cells)
                entry.write(cells, scores_by_part(design, self.crossed[entry.column], parts), out)
            else:
                entry.encode(cells, out)
        np.copyto(matrix, self.layout.fill, where=np.isnan(matrix))
        return np.ascontiguousarray(matrix)


def _middles(matrix: Floats) -> Floats:
    """A value from the middle of each column. Each fold's imputation cancels the fill exactly, so
    any would do, but 0 would cost a column near 1e8 all its precision."""
    seen = (~np.isnan(matrix)).sum(axis=0)
    return np.asarray(np.nan_to_num(np.sort(matrix, axis=0)[seen // 2, np.arange(len(seen))]))
