"""What every kind of input declares."""

from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar, Self

import msgspec
import polars as pl

from eout.arrays import Floats
from eout.results import Finding


class BaseInput(msgspec.Struct, frozen=True, omit_defaults=True, tag_field="kind"):
    """Turns `column` into a block of numbers. Each kind also has a field `missing`, which says
    that the block ends in a 0/1 flag for a missing cell."""

    # A block of 0/1 indicators is left as it is. Others are imputed in each fold.
    indicators: ClassVar[bool] = False
    # What the kind learns that no `dimension` can bound, in words for the VC bound's panel.
    unbounded: ClassVar[str] = ""

    column: str

    @property
    def width(self) -> int:
        raise NotImplementedError

    @property
    def dimension(self) -> int:
        """The dimension of the linear functions of the column that training could have chosen."""
        return self.width

    @property
    def known(self) -> Sequence[str] | None:
        """Every level that training saw, if the column is read as a category."""
        return None

    @property
    def pooled(self) -> Sequence[str]:
        """The known levels that all make the same block."""
        return ()

    def scaled(self) -> list[bool]:
        """Whether each number that is no flag is also standardised."""
        return [True] * self.width

    def terms(self) -> list[str]:
        """A name for each number of the block."""
        raise NotImplementedError

    def encode(self, cells: pl.Series, out: Floats) -> None:
        """Writes the block to `out`, which is (width, cells). NaN stands for "no evidence"."""
        raise NotImplementedError

    def fits(self, kind: str | None) -> bool:
        """Whether the fields from a model file are sound, and suit a column of this kind."""
        raise NotImplementedError

    def respelled(self, spellings: Mapping[str, str]) -> Self:
        """The same input for cells that hold these spellings in place of their keys."""
        return self

    def findings(self) -> Iterator[Finding]:
        """What the user should know about a model that holds this input."""
        yield from ()
