"""Free text that says nothing about the target, or that gives it away."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy.special import chdtri

from eout.arrays import Floats
from eout.features.crossfit import Scoring, scores_by_part
from eout.results import Finding
from eout.text import quoted, suggested

# In standard errors. Cross-fitting doubles the variance, so noise passes about one time in twelve.
LEAST_EVIDENCE = 2.0
CHANCE = 0.01
FEWEST_CLASS_ROWS = 15


def says_something(scoring: Scoring, crossed: Floats, cells: pl.Series) -> bool:
    """Whether the text's cross-fitted scores, its length or its gaps go with the part of the
    target that the plain columns leave unexplained."""
    targets = scoring.targets.unexplained(np.arange(len(cells)))
    agreement = (scores_by_part(scoring.design, crossed, scoring.parts) * targets).sum(axis=1)
    if agreement.sum() > LEAST_EVIDENCE * np.linalg.norm(agreement):
        return True
    length = cells.str.len_chars().log1p().fill_null(strategy="mean").to_numpy()
    for values in (length, scoring.filled * 1.0):
        if np.ptp(values) > 0:
            products = (values - values.mean())[:, None] * targets
            variances = np.square(products).sum(axis=0).clip(min=np.finfo(float).tiny)
            if (np.square(products.sum(axis=0)) / variances).sum() > chdtri(len(variances), CHANCE):
                return True
    return False


def idle_message(name: str) -> str:
    return (
        f"{quoted(name)} is free text that shows no link to the target beyond the other columns, "
        f"and is left out. To use it anyway, give {suggested('--keep', name)}."
    )


def telltale_words(scoring: Scoring, vocabulary: Sequence[str]) -> list[Finding]:
    """A warning if all classes, or all but one, have a word that is in their rows and no others."""
    if scoring.targets.codes is None:
        return []
    y, name = scoring.targets.y, scoring.entry.column
    sizes = np.bincount(y)
    totals = np.bincount(scoring.design.indices, minlength=len(vocabulary))
    words = []
    for code, size in enumerate(map(int, sizes)):
        if len(vocabulary) and (smaller := min(size, len(y) - size)) >= FEWEST_CLASS_ROWS:
            own = np.bincount(scoring.design[y == code].indices, minlength=len(vocabulary))
            wrong = size - own + totals - own
            if int(wrong.min()) <= min(len(y) // 100, smaller // 20):
                words.append(vocabulary[int(wrong.argmin())])
    if len(words) < max(int(np.count_nonzero(sizes)) - 1, 1):
        return []
    message = (
        f"{quoted(name)} alone all but decides the target: words such as {quoted(words[0], 30)} "
        "occur in the rows of one class and in hardly any other. It stays in use. If it is "
        f"written only after the outcome, give {suggested('--drop', name)}."
    )
    return [Finding("perfect_predictor", name, message)]
