"""Matching labels as people type them to the labels that a model gives."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from eout.arrays import Ints
from eout.table.labels import FALSE_KEYS, TRUE_KEYS, as_text, code_keys, folded, truth_pair
from eout.table.typed.codes import CodeStyle

BLANK, UNKNOWN = -1, -2


def coded(written: pl.Series, labels: Sequence[str], style: CodeStyle) -> Ints:
    """Each cell's position among `labels`, or else BLANK or UNKNOWN.

    Case and spaces never matter. `1.0` matches `1` unless the labels are codes of a `style` that
    tells them apart. Where the labels are a yes-or-no pair, any word for yes or no matches.
    """
    text, known = folded(as_text(written).fill_null("")), pl.Series(labels, dtype=pl.String)
    keys = code_keys(known, *style).to_list()
    by_key = {key: code for code, key in enumerate(keys) if keys.count(key) == 1}
    for key, words in zip(truth_pair(keys) or (), (FALSE_KEYS, TRUE_KEYS), strict=False):
        by_key = dict.fromkeys(words, keys.index(key)) | by_key
    by_text = {"": BLANK} | {label: code for code, label in enumerate(folded(known))}
    exact = text.replace_strict(by_text, default=None, return_dtype=pl.Int64)
    alike = code_keys(text, *style).replace_strict(by_key, default=UNKNOWN, return_dtype=pl.Int64)
    return np.asarray(exact.fill_null(alike).fill_null(UNKNOWN).to_numpy())
