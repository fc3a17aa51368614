"""Each kind of predictor as ONNX: from its matrix of inputs to its scores, [n, outputs]."""

from functools import singledispatch

import numpy as np

from eout.arrays import Floats
from eout.errors import InputError
from eout.export.onnx.graph import ML_DOMAIN, Value
from eout.model.links import LARGEST_LOG, LARGEST_SCORE, LEAST_PROBABILITY
from eout.model.predictors import Kernel, Linear, Link, Quadratic, Trees

# At about 50 bytes a node, this keeps well below the 2 GB that a file of ONNX can hold.
MOST_NODES = 10_000_000


@singledispatch
def scores(predictor: object, X: Value) -> Value:
    raise InputError(
        "this model holds a kind of predictor that has no ONNX form. Fit again with --models "
        "readable, or use eout predict."
    )


def _offsets(X: Value, centre: Floats) -> Value:
    return X.op("IsNaN").choose(0.0, X - centre)


@scores.register
def _linear(predictor: Linear, X: Value) -> Value:
    gaps = _offsets(X, predictor.centre)
    total = gaps @ predictor.weights + predictor.intercept
    if predictor.squares is not None:
        total += (gaps * gaps) @ predictor.squares
    if predictor.if_missing is not None:
        total += X.op("IsNaN").cast(float) @ predictor.if_missing
    return total


@scores.register
def _quadratic(predictor: Quadratic, X: Value) -> Value:
    gaps, classes = (
        _offsets(X, predictor.centre),
        zip(predictor.means, predictor.whiteners, strict=True),
    )
    whitened = [(gaps - mean) @ whitener for mean, whitener in classes]
    return X.graph.beside([(own * own).row_sum() for own in whitened]) * -0.5 + predictor.offsets


@scores.register
def _kernel(predictor: Kernel, X: Value) -> Value:
    reach, landmarks = predictor.reach, predictor.landmarks
    Z = (_offsets(X, predictor.centre) / predictor.scale).clip(-reach, reach)
    distances = Z @ (-2 * landmarks.T) + (Z * Z).row_sum() + np.square(landmarks).sum(axis=1)
    similarity: Value = (distances.at_least(0) * -predictor.gamma).op("Exp")
    return similarity @ predictor.weights + predictor.intercept


@scores.register
def _trees(trees: Trees, X: Value) -> Value:
    """A leaf of ONNX adds to one output, so trees whose leaves add to several are repeated."""
    outputs, copies = len(trees.intercept), trees.value.shape[1]
    if len(trees.column) * copies > MOST_NODES:
        raise InputError(
            f"this model's trees would need {len(trees.column) * copies:,} nodes in ONNX, and the "
            f"limit is {MOST_NODES:,}. Fit again with --models readable,boosted."
        )
    is_leaf, tree = trees.column < 0, np.zeros(len(trees.column), int)
    tree[trees.roots] = np.arange(len(trees.roots))
    nodes = trees.roots
    while len(nodes := nodes[~is_leaf[nodes]]):
        tree[trees.left[nodes]] = tree[trees.right[nodes]] = tree[nodes]
        nodes = np.union1d(trees.left[nodes], trees.right[nodes])
    # A tree must start with a split, so a lone leaf gets one that leads to it either way.
    split = ~is_leaf
    split[trees.roots] = True
    splits, leaves = np.flatnonzero(split), np.flatnonzero(is_leaf)
    split_place, leaf_place = np.cumsum(split) - 1, np.cumsum(is_leaf) - 1
    copy = np.arange(copies)[:, None]
    branches = {}
    for side, children in {"true": trees.left, "false": trees.right}.items():
        child = np.where(is_leaf[splits], splits, children[splits])
        as_leaf, as_split = (
            leaf_place[child] + copy * len(leaves),
            split_place[child] + copy * len(splits),
        )
        places = np.where(is_leaf[child], as_leaf, as_split)
        branches[f"nodes_{side}nodeids"] = places.ravel().tolist()
        branches[f"nodes_{side}leafs"] = is_leaf[child].astype(int).tolist() * copies
    targets = copy.repeat(len(leaves)) if copies == outputs else tree[leaves] % outputs
    summed = (
        X.op("IsNaN")
        .choose(trees.centre, X)
        .op(
            "TreeEnsemble",
            domain=ML_DOMAIN,
            n_targets=outputs,
            tree_roots=(split_place[trees.roots] + copy * len(splits)).ravel().tolist(),
            nodes_featureids=trees.column[splits].clip(0).tolist() * copies,
            nodes_splits=np.tile(trees.threshold[splits], copies),
            nodes_modes=np.zeros(len(splits) * copies, np.uint8),  # "at most"
            leaf_targetids=targets.tolist(),
            leaf_weights=trees.value[leaves].T.ravel(),
            **branches,
        )
    )
    return summed + trees.intercept


def linked(scores: Value, link: Link, width: int, n_classes: int, sharpness: float) -> Value:
    """As `model.links` turns `width` scores into outputs."""
    if not n_classes:
        return scores.clip(-LARGEST_LOG, LARGEST_LOG).op("Exp") if link == "log" else scores
    if link != "identity" and width < n_classes:
        scores = scores.op("Pad", [0, 1, 0, 0])
    if link == "sign":
        return scores.op("ArgMax", axis=1).op("Equal", np.arange(n_classes)).cast(float)
    if link == "identity":
        weights = scores.at_least(LEAST_PROBABILITY)
    else:
        scores = scores.clip(-LARGEST_SCORE, LARGEST_SCORE)
        weights = (scores - scores.row_max()).op("Exp")
    if sharpness != 1:
        weights = (weights / weights.row_sum()).op("Pow", float(sharpness))
    return weights / weights.row_sum()
