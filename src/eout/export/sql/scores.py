"""Each kind of predictor as SQL, in the user's own columns, levels and units."""

from collections.abc import Sequence
from dataclasses import replace
from functools import singledispatch

import numpy as np

from eout.arrays import Floats
from eout.export.sql.dialects import Dialect
from eout.export.sql.inputs import Branch, Known, branch_test, linear_terms
from eout.export.sql.layout import case, total
from eout.features.inputs import Input, blocks
from eout.learners.registry import named
from eout.model.model import Part
from eout.model.predictors import Linear, Predictor, Trees


def refusal(part: Part) -> str:
    """Why a part has no SQL, or nothing if it has."""
    if size.dispatch(type(part.predictor)) is size.dispatch(object):
        return "has no SQL"
    return learner.no_sql if (learner := named(part.learner)) else ""


@singledispatch
def scores(predictor: Predictor, inputs: Sequence[Input], levels: Known, sql: Dialect) -> list[str]:
    """An expression of the inputs for each of the predictor's outputs."""
    raise NotImplementedError


@singledispatch
def size(predictor: Predictor) -> float:
    """How many weights or leaves the SQL would spell out."""
    raise NotImplementedError


@size.register
def _weights(linear: Linear) -> float:
    return linear.weights.size


@scores.register
def _linear(linear: Linear, inputs: Sequence[Input], levels: Known, sql: Dialect) -> list[str]:
    intercept = linear.intercept.copy()
    terms: list[list[str]] = [[] for _ in intercept]
    for entry, block in zip(inputs, blocks(inputs), strict=True):
        own = replace(linear.take(block), intercept=np.zeros_like(intercept))
        if own.used().any():
            written, constant = linear_terms(entry, own, levels, sql)
            intercept += constant
            for known, term in zip(terms, written, strict=True):
                known += [term] if term else []
    return [total([sql.double(b), *known]) for b, known in zip(intercept, terms, strict=True)]


@size.register
def _leaves(trees: Trees) -> float:
    leaves = _leaves_below(trees)
    return float(sum(leaves[root] for root in trees.roots) * trees.value.shape[1])


@scores.register
def _trees(trees: Trees, inputs: Sequence[Input], levels: Known, sql: Dialect) -> list[str]:
    places = [(entry, place) for entry in inputs for place in range(entry.width)]
    leaves, outputs = _leaves_below(trees), len(trees.intercept)

    def tree(node: int, values: Floats) -> str:
        """Only the smaller side of each split nests, so the depth is at most log2(leaves)."""
        branches = []
        while (column := trees.column[node]) >= 0:
            left, right = trees.left[node], trees.right[node]
            goes_left = leaves[left] <= leaves[right]
            inner, rest = (left, right) if goes_left else (right, left)
            result = sql.number(values[inner]) if trees.column[inner] < 0 else tree(inner, values)
            entry, place = places[column]
            branch = Branch(place, trees.centre[column], trees.threshold[node], goes_left)
            branches.append((branch_test(entry, branch, levels, sql), result))
            node = rest
        return case(branches, sql.double(values[node]))

    shared, written = trees.value.shape[1] == outputs, []
    for k, intercept in enumerate(trees.intercept):
        roots = trees.roots if shared else trees.roots[k::outputs]
        values = trees.value[:, k if shared else 0]
        start = [sql.double(intercept)] if intercept or not len(roots) else []
        written.append(total([*start, *(tree(root, values) for root in roots)]))
    return written


def _leaves_below(trees: Trees) -> list[float]:
    """The leaves under each node, as floats: nodes that share children can give huge counts."""
    leaves = [1.0] * len(trees.column)
    for node in np.flatnonzero(trees.column >= 0)[::-1]:
        leaves[node] = leaves[trees.left[node]] + leaves[trees.right[node]]
    return leaves
