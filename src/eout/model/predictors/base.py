"""What every kind of predictor declares, and how one is rebuilt from a model file."""

from collections.abc import Iterator, Mapping
from dataclasses import fields
from typing import Any, ClassVar, Literal, Self, get_args

import numpy as np

from eout.arrays import Bools, Floats, Ints
from eout.results import Finding

Link = Literal["identity", "logit", "sign", "log"]


class Predictor:
    """A frozen dataclass that maps the matrix of `features.inputs.encode` to scores.

    The matrix is in the user's units, and NaN in it means "no evidence". `link` says what the
    scores are:

    - `identity`: the predicted number, or each class's probability;
    - `logit`: each class's log-probability up to a constant, or the log-odds of the second of two;
    - `sign`: as `logit`, but only their order means anything;
    - `log`: the logarithm of the predicted number.

    Each stored field is `Annotated` with a letter for each axis: `p` counts columns, `m` outputs,
    and other letters need only agree. "positive" or "positions" after that restricts its values.
    """

    __dataclass_fields__: ClassVar[dict[str, Any]]
    kind: ClassVar[str] = ""  # its name in the model file, if a file can hold it
    lists_terms: ClassVar[bool] = False  # whether the file names each column for its reader

    link: Link
    centre: Floats  # each column's training mean

    def scores(self, X: Floats) -> Floats:
        """(rows, outputs)."""
        raise NotImplementedError

    def used(self) -> Bools:
        """The columns that can change a score. A kind that leaves any out also defines `take`."""
        return np.ones(len(self.centre), bool)

    def take(self, columns: Ints) -> Self:
        """The same predictor for a matrix of only these columns, which include all it uses."""
        return self

    def findings(self) -> Iterator[Finding]:
        """What the user should know about a model that holds this predictor."""
        yield from ()

    def check(self) -> None:
        """Raises ValueError if arrays of the right shapes could still crash or loop."""

    @classmethod
    def from_file(cls, given: Mapping[str, Any], width: int, n_classes: int) -> Self:
        """The predictor for a matrix of `width` columns. Raises ValueError or TypeError if the
        file is damaged."""
        declared = {one.name: get_args(one.type)[1:] for one in fields(cls)}
        if given.get("link") not in get_args(Link) or not given.keys() <= {"kind", *declared}:
            raise ValueError("a predictor is of an unknown kind")
        sizes, values = {"p": width}, {"link": given["link"]}
        for name, spec in declared.items():
            if name in given and name != "link":
                values[name] = _array(name, given[name], sizes, *spec)
        predictor = cls(**values)
        one_score = n_classes == 0 or (n_classes == 2 and predictor.link != "identity")
        if sizes["m"] not in ({n_classes, 1} if one_score else {n_classes}) - {0}:
            raise ValueError("a predictor's outputs do not match the labels")
        if predictor.link == "log" and n_classes:
            raise ValueError("a predictor's link does not suit classes")
        predictor.check()
        return predictor


def _array(name: str, lists: Any, sizes: dict[str, int], axes: str, holds: str = "") -> Any:
    """One field's checked value. Adds to `sizes` the length of each axis that is new."""
    array = np.array(lists, float)
    if array.size == 0 and axes == "pm":
        array = array.reshape(0, sizes.get("m", 1))
    shape = tuple(sizes.setdefault(a, n) for a, n in zip(axes, array.shape, strict=False))
    if array.ndim != len(axes) or array.shape != shape or not np.isfinite(array).all():
        raise ValueError(f"`{name}` has the wrong shape, or a missing number")
    if holds == "positive" and (array <= 0).any():
        raise ValueError(f"`{name}` is not positive")
    if holds == "positions":
        if (array % 1).any() or (array < -1).any() or (array >= 2**31).any():
            raise ValueError(f"`{name}` holds an invalid position")
        return array.astype(int)
    return array if axes else float(array)


def offsets(X: Floats, centre: Floats) -> Floats:
    """Each cell's distance from its column's training mean, which is 0 where it is missing."""
    gaps = X - centre
    gaps[np.isnan(gaps)] = 0
    return gaps
