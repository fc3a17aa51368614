"""A column of free text, as its length and what its words say about the target."""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np
import polars as pl

from eout.arrays import Floats
from eout.features.inputs.scored import ScoredInput
from eout.results import Finding
from eout.text import counted, quoted, suggested

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# Thai, Lao, Tibetan, Myanmar, Khmer, kana, Han and Hangul, in which spaces do not delimit words.
UNSPACED = (
    r"[\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af"
    r"\U00020000-\U0003ffff]"
)
# These two are part of the model format.
TOKEN = rf"[\p{{L}}\p{{M}}\p{{N}}--{UNSPACED}]+|\S"
MOST_CHARACTERS = 5000

MOST_TERMS = 50_000
MOST_WEIGHTS = 2**19
BYTES_AT_ONCE = 2**19
VOCABULARY_BYTES = 2**22
PENALTY = 1.0
TOLERANCE = 1e-2
MOST_STEPS = 200


def is_prose(cells: pl.Series) -> bool:
    """Whether at least half of the filled cells have several words.

    >>> [is_prose(pl.Series([cell])) for cell in ("came late", "快递太慢了", "leeds", "王小明")]
    [True, True, False, False]
    """
    worded = cells.drop_nulls().str.contains(rf" |(?:{UNSPACED}.*){{4}}")
    return 2 * int(worded.sum()) >= max(len(worded), 1)


class TextInput(ScoredInput, frozen=True, tag="text"):
    """For each output, the score of a ridge regression on the cell's TF-IDF vector; then the
    logarithm of 1 + its length; then a flag for a missing cell, if training saw any.

    The `vocabulary` holds the tokens, and the pairs of neighbouring tokens, of two or more rows.
    """

    cheap: ClassVar[bool] = False
    most_outputs: ClassVar[int] = 128
    unbounded: ClassVar[str] = "a vocabulary taken from the text"

    vocabulary: tuple[str, ...]
    idf: tuple[float, ...]
    missing: bool = False

    @classmethod
    def of(cls, cells: pl.Series, outputs: tuple[str, ...]) -> Self:
        """The input without its weights."""
        filled = cells.drop_nulls().str.head(MOST_CHARACTERS)
        filled = filled.gather_every(int(_sizes(filled).sum()) // VOCABULARY_BYTES + 1)
        counts = pl.concat(
            _terms(some).unique().group_by("term").len() for some in _batches(filled)
        )
        common = (
            counts.group_by("term")
            .sum()
            .filter(pl.col("len") > 1)
            .sort("len", "term", descending=[True, False])
            .head(min(MOST_TERMS, MOST_WEIGHTS // len(outputs)))
        )
        idf = 1 + np.log((1 + len(filled)) / (1 + common["len"].to_numpy()))
        vocabulary = tuple(common["term"].to_list())
        return cls(cells.name, outputs, (), vocabulary, tuple(idf.tolist()), cells.has_nulls())

    @property
    def width(self) -> int:
        return len(self.outputs) + 1 + self.missing

    @property
    def dimension(self) -> int:
        return len(self.vocabulary) + 1 + self.missing

    def terms(self) -> list[str]:
        scores = [f"score of {self.column} for {output}" for output in self.outputs]
        flag = [f"{self.column} is missing"] * self.missing
        return [*scores, f"log(1 + length of {self.column})", *flag]

    @cached_property
    def _look_up(self) -> tuple[pl.Enum, Floats]:
        return pl.Enum(self.vocabulary), np.array(self.idf)

    def design(self, cells: pl.Series) -> "csr_array":
        from scipy.sparse import vstack

        return vstack([self._vectors(some) for some in _batches(cells)], format="csr")

    def _vectors(self, cells: pl.Series) -> "csr_array":
        """(1 + log count) * idf of each known term, scaled so that each row has length 1."""
        from scipy.sparse import csr_array

        codes, idf = self._look_up
        known = pl.col("term").cast(codes, strict=False).to_physical()
        found = _terms(cells).with_columns(known).drop_nulls()
        places = tuple(found[name].to_numpy().astype(np.int32) for name in ("row", "term"))
        vectors = csr_array((np.ones(found.height), places), (len(cells), len(idf)))
        vectors.data = (1 + np.log(vectors.data)) * idf[vectors.indices]
        row = np.repeat(np.arange(len(cells)), np.diff(vectors.indptr))
        vectors.data /= np.sqrt(np.bincount(row, np.square(vectors.data)))[row]
        return vectors

    def solve(self, design: "csr_array", targets: Floats) -> Floats:
        """Minimises |targets - design @ w|^2 + PENALTY |w|^2 by conjugate gradients."""

        def dot(a: Floats, b: Floats) -> Floats:
            return np.asarray(np.einsum("ij,ij->j", a, b))

        def ratio(a: Floats, b: Floats) -> Floats:
            return np.asarray(np.divide(a, b, out=np.zeros_like(a), where=b > 0))

        transposed = design.T
        residual = transposed @ targets
        weights, direction = np.zeros_like(residual), residual.copy()
        size = first = dot(residual, residual)
        for _ in range(MOST_STEPS):
            if (size <= TOLERANCE**2 * first).all():
                break
            image = transposed @ (design @ direction) + PENALTY * direction
            step = ratio(size, dot(direction, image))
            weights += step * direction
            residual -= step * image
            before, size = size, dot(residual, residual)
            direction = residual + ratio(size, before) * direction
        return np.asarray(weights)

    def write(self, cells: pl.Series, scores: Floats, out: Floats) -> None:
        length = cells.str.len_chars().cast(pl.Float64).to_numpy()
        out[: len(self.outputs)] = np.where(np.isnan(length), np.nan, scores.T)
        out[len(self.outputs)] = np.log1p(length)
        if self.missing:
            out[-1] = np.isnan(length)

    def fits(self, kind: str | None) -> bool:
        count = len(self.vocabulary)
        shaped = self._has_weights(count) and len(self.idf) == len(set(self.vocabulary)) == count
        return kind == "text" and shaped and all(1 <= idf < 1000 for idf in self.idf)

    def findings(self) -> Iterator[Finding]:
        shown, without = quoted(self.column), suggested("--drop", self.column)
        message = (
            f"The model's file lists {counted(len(self.vocabulary), 'word')} and word pairs from "
            f"{shown}, each found in two or more rows, and they can include names. A model that "
            f"reads text also has no SQL. To avoid both, give {without}."
        )
        yield Finding("stored_words", self.column, message)


def _terms(cells: pl.Series) -> pl.DataFrame:
    """A `row` and a `term` for each token, and for each pair of neighbouring tokens.

    >>> _terms(pl.Series(["no way!", "太慢"]))["term"].to_list()
    ['no', 'way', '!', '太', '慢', 'no way', 'way !', '太 慢']
    """
    lists = cells.str.head(MOST_CHARACTERS).str.extract_all(TOKEN)
    tokens = lists.to_frame("term").with_row_index("row").explode("term").drop_nulls()
    row, term = pl.col("row"), pl.col("term")
    pairs = tokens.with_columns(term + " " + term.shift(-1)).filter(row == row.shift(-1))
    return pl.concat([tokens, pairs])


def _sizes(cells: pl.Series) -> Floats:
    return cells.str.len_bytes().fill_null(0).to_numpy().astype(float)


def _batches(cells: pl.Series) -> Iterator[pl.Series]:
    """The cells a few at a time, since terms take some twenty times the memory of their text."""
    batch = np.cumsum(_sizes(cells)) // BYTES_AT_ONCE
    cuts = [0, *(np.flatnonzero(np.diff(batch)) + 1).tolist(), len(cells)]
    return (cells[first:last] for first, last in pairwise(cuts))
