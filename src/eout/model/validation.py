"""Predictors from a file's lists, checked so that a damaged one can neither crash nor loop."""

from typing import Any, get_args

import numpy as np

from eout.model.predictors import Kernel, Linear, Link, Predictor, Quadratic, Trees

KINDS: dict[str, type] = {
    "linear": Linear,
    "quadratic": Quadratic,
    "kernel": Kernel,
    "trees": Trees,
}

# The axes of each array. p counts columns and m outputs; other letters need only agree.
_AXES = {
    "linear": {
        "intercept": "m",
        "centre": "p",
        "weights": "pm",
        "squares": "pm",
        "if_missing": "pm",
    },
    "quadratic": {"offsets": "m", "centre": "p", "means": "mp", "whiteners": "mpr"},
    "kernel": {
        "intercept": "m",
        "centre": "p",
        "scale": "p",
        "reach": "",
        "gamma": "",
        "landmarks": "np",
        "weights": "nm",
    },
    "trees": {
        "intercept": "m",
        "centre": "p",
        "roots": "t",
        "column": "n",
        "threshold": "n",
        "left": "n",
        "right": "n",
        "value": "nv",
    },
}
_WHOLE_NUMBERS = ("roots", "column", "left", "right")
_POSITIVE = ("scale", "reach", "gamma")


def predictor_from(stored: dict[str, Any], width: int, n_classes: int) -> Predictor:
    """The predictor for a matrix of `width` columns. Raises ValueError or TypeError if unsound."""
    given = dict(stored)
    kind, link = given.pop("kind", None), given.pop("link", None)
    if kind not in KINDS or link not in get_args(Link) or not given.keys() <= _AXES[kind].keys():
        raise ValueError("a predictor is of no known kind")
    sizes, arrays = {"p": width}, {}
    for name, axes in _AXES[kind].items():
        if name not in given:
            continue
        array = np.array(given[name], float)
        if array.size == 0 and axes == "pm":
            array = array.reshape(0, sizes.get("m", 1))
        shape = tuple(sizes.setdefault(a, n) for a, n in zip(axes, array.shape, strict=False))
        if array.ndim != len(axes) or array.shape != shape or not np.isfinite(array).all():
            raise ValueError(f"`{name}` has the wrong shape, or a gap")
        if name in _POSITIVE and (array <= 0).any():
            raise ValueError(f"`{name}` is not positive")
        if name in _WHOLE_NUMBERS:
            if (array % 1).any() or (array < -1).any() or (array >= 2**31).any():
                raise ValueError(f"`{name}` holds what is no position")
            array = array.astype(int)
        arrays[name] = array if axes else float(array)
    predictor: Predictor = KINDS[kind](link=link, **arrays)
    one_score = n_classes == 0 or (n_classes == 2 and link != "identity")
    if sizes["m"] not in ({n_classes, 1} if one_score else {n_classes}) - {0}:
        raise ValueError("a predictor's outputs do not match the labels")
    if isinstance(predictor, Trees):
        _check_trees(predictor, sizes)
    return predictor


def _check_trees(trees: Trees, sizes: dict[str, int]) -> None:
    nodes, inner = sizes["n"], np.flatnonzero(trees.column >= 0)
    children = np.stack([trees.left[inner], trees.right[inner]])
    sound = (
        ((children > inner) & (children < nodes)).all()
        and ((trees.roots >= 0) & (trees.roots < nodes)).all()
        and (trees.column < sizes["p"]).all()
        and (sizes["v"] == sizes["m"] or (sizes["v"] == 1 and sizes["t"] % sizes["m"] == 0))
    )
    if not sound:
        raise ValueError("a tree's nodes do not connect")
