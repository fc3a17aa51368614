"""Labelled points in the plane: with a dividing line, or as a sheet of dichotomies."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.patches import Rectangle

from eout.arrays import Floats
from eout.palette import BLUE, GREEN, GREY, INK, ORANGE, RED
from eout.theory.charts.style import dress, legend


def _marks(axis: Axes, points: Floats, signs: Floats, size: float) -> None:
    """The classes differ in shape as well as in colour."""
    width = min(2, size**0.5 / 3.5)
    (x, y), (u, v) = points[signs > 0].T, points[signs < 0].T
    axis.scatter(x, y, size, color=BLUE, linewidths=0, label="+1", zorder=3)
    axis.scatter(u, v, 0.8 * size, color=RED, marker="x", linewidths=width, label="−1", zorder=3)


def _halves(axis: Axes, weights: Floats) -> None:
    """Tint each side of the line with its class's colour."""
    (left, right), (bottom, top) = axis.get_xlim(), axis.get_ylim()
    x, y = np.meshgrid([left, right], [bottom, top])
    scores = weights[0] + weights[1] * x + weights[2] * y
    if far := 2 * np.abs(scores).max():
        axis.contourf(x, y, scores, levels=[-far, 0, far], colors=[RED, BLUE], alpha=0.08)


def _line(axis: Axes, weights: Floats, colour: str, style: str, name: str | None) -> None:
    ends = np.full((2, 2), np.nan)
    limits = np.array([axis.get_xlim(), axis.get_ylim()])
    if weights[1:].any():
        solved = int(np.abs(weights[1:] * np.ptp(limits, axis=1)).argmax())
        ends[1 - solved] = limits[1 - solved]
        ends[solved] = -(weights[0] + weights[2 - solved] * ends[1 - solved]) / weights[1 + solved]
    axis.plot(
        *ends, style, color=colour, linewidth=2 if style == "-" else 1.3, label=name, zorder=4
    )


def divided(
    axis: Axes,
    points: Floats,
    signs: Floats,
    title: str,
    *,
    line: tuple[str, Floats] | None = None,
    pocket: Floats | None = None,
    ringed: tuple[str, Sequence[int]] | None = None,
) -> None:
    """Points of two classes, with a named line (w0, w1, w2), the pocket's line and ringed rows."""
    size = float(np.clip(3000 / len(points), 5, 45))
    _marks(axis, points, signs, size)
    for limit, values in ((axis.set_xlim, points[:, 0]), (axis.set_ylim, points[:, 1])):
        room = 0.1 * (float(np.ptp(values)) or max(1, abs(values[0])))
        limit(values.min() - room, values.max() + room)
    if line is not None:
        _halves(axis, line[1] if pocket is None else pocket)
        _line(axis, line[1], INK, "-" if pocket is None else "--", line[0])
    if pocket is not None:
        _line(axis, pocket, GREEN, "-", "in the pocket")
    if ringed is not None:
        rows = np.array(ringed[1], dtype=int)
        rings = points[rows].T
        if line is None:  # with no line to show, show that the two classes' hulls meet
            for sign, colour in ((1, BLUE), (-1, RED)):
                corners = points[rows[signs[rows] == sign]]
                axis.fill(*corners.T, facecolor=(colour, 0.12), edgecolor=colour, linewidth=1.5)
        axis.plot(*rings, "o", mfc="none", mec=ORANGE, ms=13, mew=2.2, label=ringed[0], zorder=5)
    dress(axis, title, "$x_1$", "$x_2$", grid=False)
    legend(axis, 3 if pocket is not None and ringed is not None else 4)


def dichotomies(
    axis: Axes,
    unit: Floats,
    regions: Mapping[tuple[int, ...], Floats | None],
    frame: float,
    title: str,
) -> None:
    """A small copy of the points for each labelling, with the region that is +1 under it.

    The points lie in the unit square, and the regions within `frame` of it. An impossible
    labelling has None, and is shaded.
    """
    height = 1.0
    if unit.shape[1] == 1:
        unit, height = np.column_stack([unit, np.full(len(unit), 0.5)]), 0.45
    columns = math.ceil(math.sqrt(len(regions) * height * 1.7))
    rows = math.ceil(len(regions) / columns)
    size = np.array([0.92, height - 0.08])
    copies, shapes, named = [], [], False
    for place, region in enumerate(regions.values()):
        left, bottom = place % columns + 0.04, 0.04 - (place // columns + 1) * height
        cell = Rectangle((left, bottom), size[0], size[1], fc="none", ec=GREY, lw=0.6)
        scale = size / (1 + 2 * frame)
        if region is None:
            cell.set(facecolor=(ORANGE, 0.3), edgecolor=INK, linewidth=1.6)
            cell.set_label("_" if named else "impossible")
            named = True
        elif len(region):
            shapes.append((region + frame) * scale + (left, bottom))
        axis.add_patch(cell)
        copies.append((unit + frame) * scale + (left, bottom))
    signs = np.ravel(list(regions)).astype(float)
    _marks(axis, np.vstack(copies), signs, min(70, 1500 / columns**2 + 2))
    if shapes:
        drawn = PolyCollection(shapes, facecolors=[(BLUE, 0.16)], edgecolors=BLUE, linewidths=0.9)
        drawn.set_label("a hypothesis says +1")
        axis.add_collection(drawn)
    axis.set(xlim=(0, columns), ylim=(-rows * height, 0), xticks=[], yticks=[])
    dress(axis, title, grid=False)
    axis.spines[:].set_visible(False)
    legend(axis, 4, drop=0.05)
