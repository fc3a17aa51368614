"""For pictures: the region in which some hypothesis that gives a labelling says +1.

Points lie in the unit square, or on the unit interval. A region is a polygon within a frame
around them, and keeps clear of the points on both sides of its edge.
"""

from itertools import combinations_with_replacement

import numpy as np

from eout.arrays import Bools, Floats
from eout.errors import InputError
from eout.theory.hypothesis_set import HypothesisSet
from eout.theory.shapes import ConvexSets, Perceptrons, hull_corners
from eout.theory.thresholds import PositiveIntervals, PositiveRays, Rectangles, Stumps

FRAME = 0.22  # how far the frame stands from the unit square
CLEARANCE = 0.13
NOTHING = np.empty((0, 2))


def _box(low: Floats, high: Floats) -> Floats:
    """On a line, a box takes the frame's whole height."""
    (left, bottom), (right, top) = np.r_[low, -FRAME][:2], np.r_[high, 1 + FRAME][:2]
    return np.array([(left, bottom), (right, bottom), (right, top), (left, top)])


def _frame() -> Floats:
    return _box(np.array([-FRAME]), np.array([1 + FRAME]))


def _half_plane(weights: Floats) -> Floats:
    """The part of the frame where w0 + w1 x1 + w2 x2 is not negative."""
    corners = _frame()
    scores = weights[0] + corners[:, : len(weights) - 1] @ weights[1:]
    kept = []
    for i in range(4):
        before, here = scores[i - 1], scores[i]
        if (before < 0) != (here < 0):
            kept.append(corners[i - 1] + (corners[i] - corners[i - 1]) * before / (before - here))
        if here >= 0:
            kept.append(corners[i])
    return np.reshape(kept, (-1, 2))


def _threshold(inside: Floats, outside: Floats) -> Floats:
    """The stump that leaves the widest gap between the classes."""
    normals = np.vstack([np.eye(inside.shape[1]), -np.eye(inside.shape[1])])
    low, high = (outside @ normals.T).max(axis=0), (inside @ normals.T).min(axis=0)
    best = (high - low).argmax()
    return _half_plane(np.r_[-(low[best] + high[best]) / 2, normals[best]])


def _line(points: Floats, positive: Bools) -> Floats:
    from eout.theory.separation import separability

    # Beside such small points x0 = 1 is large, so the margin is nearly the one that the eye sees.
    try:
        weights = separability((points - 0.5) / 64, positive).weights
    except InputError:
        weights = None
    if weights is None:  # the margin was thinner than the rounding of the drawn points
        return NOTHING
    return _half_plane(np.r_[64 * weights[0] - weights[1:].sum() / 2, weights[1:]])


def _boxed(inside: Floats, outside: Floats) -> Floats:
    low, high = inside.min(axis=0), inside.max(axis=0)
    distances = np.maximum(low - outside, outside - high).max(axis=1)
    room = distances.min(initial=2 * CLEARANCE) / 2
    return _box(low - room, high + room)


def _rounded_hull(inside: Floats, outside: Floats) -> Floats:
    nearest = 2 * CLEARANCE
    for a, b in combinations_with_replacement(inside, 2):
        along = np.clip((outside - a) @ (b - a) / ((b - a) @ (b - a) or 1), 0, 1)
        nearest = np.hypot(*(outside - a - along[:, None] * (b - a)).T).min(initial=nearest)
    angles = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    discs = inside[:, None] + nearest / 2 * np.column_stack([np.cos(angles), np.sin(angles)])
    return np.array(hull_corners([(x, y) for x, y in discs.reshape(-1, 2).tolist()]))


def region(hypothesis_set: HypothesisSet, points: Floats, positive: Bools) -> Floats:
    """The corners of the region for a labelling that the set can give. There are none if the
    region is empty, or if the set is a user's own, whose shapes are unknown."""
    inside, outside = points[positive], points[~positive]
    if not len(inside):
        return NOTHING
    match hypothesis_set:
        case PositiveRays() | Stumps() | Perceptrons() if not len(outside):
            return _frame()
        case PositiveRays() | Stumps():
            return _threshold(inside, outside)
        case Perceptrons():
            return _line(points, positive)
        case PositiveIntervals() | Rectangles():
            return _boxed(inside, outside)
        case ConvexSets():
            return _rounded_hull(inside, outside)
    return NOTHING
