"""The look of every matplotlib figure, and saving it.

Nothing here touches pyplot or leaves rcParams changed, so a user's own figures are unaffected.
"""

import os
from collections.abc import Sequence
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.transforms import ScaledTranslation

from eout.errors import InputError
from eout.files import replacing
from eout.palette import FAINT, GREY, INK

PANEL = (6.4, 4.2)
DOTS_PER_INCH = 150
FORMATS = ("png", "svg", "pdf")
# Without these, each file would hold the time at which it was written.
UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


def new_figure(panels: int = 1, size: tuple[float, float] = PANEL) -> tuple[Figure, list[Axes]]:
    """A figure of panels of `size` inches, two in a row. An odd one out takes a whole row."""
    columns, rows = min(panels, 2), (panels + 1) // 2
    figure = Figure(figsize=(size[0] * columns, size[1] * rows), facecolor="white")
    figure.set_layout_engine("constrained", w_pad=0.1, h_pad=0.08)
    FigureCanvasAgg(figure)
    places = [(i, i) for i in range(1, panels)] + [(panels, rows * columns)]
    return figure, [figure.add_subplot(rows, columns, place) for place in places]


def dress(axis: Axes, title: str = "", x: str = "", y: str = "", *, grid: bool = True) -> None:
    """Give a panel its title, its axis labels and the common look."""
    # The title may hold the name of a user's own hypothesis set, where `$` starts no math.
    axis.set_title(title, loc="left", fontsize=12, color=INK, fontweight="bold", parse_math=False)
    axis.set_xlabel(x, fontsize=11, color=INK)
    axis.set_ylabel(y, fontsize=11, color=INK)
    axis.spines[["top", "right"]].set_visible(False)
    axis.spines[["left", "bottom"]].set_color(GREY)
    axis.tick_params(which="both", color=GREY, labelcolor=INK, labelsize=10)
    axis.set_axisbelow(True)
    if grid:
        axis.grid(color=FAINT, linewidth=0.8)


def legend(axis: Axes, columns: int = 2, drop: float = 0.55) -> None:
    """A legend `drop` inches under the panel, where it can hide no data."""
    below = axis.transAxes + ScaledTranslation(0, -drop, axis.figure.dpi_scale_trans)
    axis.legend(
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        bbox_transform=below,
        borderaxespad=0,
        ncols=columns,
        frameon=False,
        fontsize=10,
        labelcolor=INK,
    )


def picture_format(path: str | os.PathLike[str], formats: Sequence[str] = FORMATS) -> str:
    """The format that a file's name asks for. Call it before long work, to fail early."""
    file = Path(path)
    kind = file.suffix.lower().removeprefix(".")
    if kind not in formats:
        *others, last = (f".{name}" for name in formats)
        endings = f"{', '.join(others)} or {last}" if others else last
        raise InputError(f"cannot draw to {file}: give a file name that ends in {endings}.")
    if not file.parent.is_dir():
        raise InputError(f"cannot write {file}: there is no folder {file.parent}.")
    return kind


def save(figure: Figure, path: str | os.PathLike[str]) -> None:
    """Write a PNG, SVG or PDF, whole or not at all. The same figure gives the same bytes."""
    kind = picture_format(path)
    with replacing(path) as draft, matplotlib.rc_context({"svg.hashsalt": "eout"}):
        figure.savefig(draft, format=kind, dpi=DOTS_PER_INCH, metadata=UNDATED.get(kind))
