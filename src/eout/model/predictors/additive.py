"""A sum of lookup tables."""

from dataclasses import dataclass

from eout.model.predictors.trees import Trees


@dataclass(frozen=True)
class Additive(Trees):
    """Trees of which each is one term: a lookup table on one column, or on a pair of columns."""

    kind = "additive"
