"""Whether a column of true values holds classes or amounts, where the user did not say.

The choice reads the test rows, so where it could have gone either way, chance picks which of two
certificates is printed. In such a close call each is issued at half of delta.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eout.arrays import Floats
from eout.measures.evidence import Rate

# Numbers with more distinct values than this are classes only on strong evidence.
FEW_CLASSES = 20
# A share is clearly on one side of its threshold if a test at this level says so.
CLEAR = 1e-5
# So few fractions might all have been absent from another sample of the same source.
FEW_FRACTIONS = 12


@dataclass(frozen=True)
class InferredTask:
    task: str
    close_call: bool = False


def infer_from_numbers(truth: Floats, columns: Sequence[Floats]) -> InferredTask:
    """Numbers are classes if they recur and the predictions are drawn from among them."""
    against, plain, towards = (_are_classes(truth, columns, lean) for lean in (-1, 0, 1))
    return InferredTask(
        "classification" if plain else "regression", not against == plain == towards
    )


def _are_classes(truth: Floats, columns: Sequence[Floats], lean: int) -> bool:
    """With a `lean` of 1 or -1, every count is first moved towards or away from classes by as much
    as chance might have moved it."""
    known = ~np.isnan(truth)
    values, counts = np.unique(truth[known], return_counts=True)
    guesses = np.concatenate(columns)
    guesses = guesses[~np.isnan(guesses)]
    if len(guesses) == 0 or len(values) <= min(2, known.sum() / 2):
        return True

    def share(count: int, n: int) -> float:
        if lean == 0 or count == 0:
            return count / n
        return Rate(count, n).limit(CLEAR, "upper" if lean > 0 else "lower")

    distinct = len(values) - lean * 4 * math.sqrt(np.count_nonzero(counts <= 2))
    recur = distinct <= known.sum() / 2
    shared = share(int(np.isin(guesses, values).sum()), len(guesses))
    fractions = np.count_nonzero(truth[known] % 1) + np.count_nonzero(guesses % 1)
    whole = fractions <= (min(FEW_FRACTIONS, len(guesses) / 2) if lean > 0 else 0)
    exact = share(max(int(np.sum(column == truth)) for column in columns), len(truth))
    if_few = (whole and (recur or shared >= 0.5)) or (recur and shared >= 0.9)
    if_many = whole and exact >= 0.25
    # Where the number of values could fall on either side of the limit, both tests are in play.
    unsure = abs(len(values) - FEW_CLASSES - 0.5) < abs(distinct - len(values))
    if unsure:
        return bool(if_few or if_many) if lean > 0 else bool(if_few and if_many)
    return bool(if_few if len(values) <= FEW_CLASSES else if_many)
