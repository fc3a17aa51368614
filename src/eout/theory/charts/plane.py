"""Labelled points in the plane: with a dividing line, or as a sheet of dichotomies."""

import math
from collections.abc import Collection, Sequence

import numpy as np
from matplotlib.axes import Axes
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
    points: Floats,
    labellings: Sequence[tuple[int, ...]],
    impossible: Collection[tuple[int, ...]],
    title: str,
) -> None:
    """A small copy of the points for each labelling, shaded where the labelling cannot be had."""
    spread = np.ptp(points, axis=0)
    unit = np.where(spread > 0, (points - points.min(axis=0)) / np.where(spread, spread, 1), 0.5)
    if points.shape[1] == 1:
        unit = np.column_stack([unit, np.full(len(unit), 0.5)])
    height = 0.45 if points.shape[1] == 1 else 1.0
    columns = math.ceil(math.sqrt(len(labellings) * height * 1.7))
    rows = math.ceil(len(labellings) / columns)
    copies, named = [], False
    for place, labelling in enumerate(labellings):
        left, bottom = place % columns, -(place // columns + 1) * height
        cell = Rectangle(
            (left + 0.04, bottom + 0.04), 0.92, height - 0.08, fc="none", ec=GREY, lw=0.6
        )
        if labelling in impossible:
            cell.set(facecolor=(ORANGE, 0.3), edgecolor=INK, linewidth=1.6)
            cell.set_label("_" if named else "cannot be had")
            named = True
        axis.add_patch(cell)
        copies.append((0.18 + 0.64 * unit) * (1, height) + (left, bottom))
    _marks(
        axis, np.vstack(copies), np.ravel(labellings).astype(float), min(80, 1800 / columns**2 + 2)
    )
    axis.set(xlim=(0, columns), ylim=(-rows * height, 0), xticks=[], yticks=[])
    dress(axis, title, grid=False)
    axis.spines[:].set_visible(False)
    legend(axis, 3, drop=0.05)
