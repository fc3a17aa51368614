"""The look of every chart: palette, figures, labels that are never markup, and saving.

Nothing here touches pyplot or leaves rcParams changed, so a user's own figures are unaffected.
"""

import io
import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.transforms import ScaledTranslation

from eout.errors import InputError
from eout.files import replacing
from eout.text import printable

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
BLUE = "#0072b2"
RED = "#d55e00"
GREEN = "#009e73"
ORANGE = "#e69f00"
PURPLE = "#cc79a7"
SKY = "#56b4e9"
PALETTE = (BLUE, RED, GREEN, ORANGE, PURPLE, SKY)
INK = "#222222"
GREY = "#767676"
FAINT = "#e6e6e6"

PANEL = (6.4, 4.2)
DOTS_PER_INCH = 150


def new_figure(columns: int = 1, size: tuple[float, float] = PANEL) -> tuple[Figure, list[Axes]]:
    """A figure of `columns` panels side by side, each of `size` inches."""
    figure = Figure(figsize=(size[0] * columns, size[1]), facecolor="white")
    figure.set_layout_engine("constrained", w_pad=0.1, h_pad=0.08)
    FigureCanvasAgg(figure)
    return figure, list(figure.subplots(1, columns, squeeze=False)[0])


def label(text: object, limit: int = 40) -> str:
    r"""A user's text as a label: one line, cut to `limit` characters, with `$` starting no math.

    >>> print(label("from $5 to $10"))
    from \$5 to \$10
    """
    shown = printable(str(text))
    if len(shown) > limit:
        shown = shown[: limit - 3] + "..."
    return shown.replace("$", r"\$")


def dress(axis: Axes, title: str = "", x: str = "", y: str = "", *, grid: bool = True) -> None:
    """Give a panel its title, its axis labels and the common look."""
    axis.set_title(title, loc="left", fontsize=12, color=INK, fontweight="bold")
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


def picture_format(path: str | os.PathLike[str], formats: Sequence[str] = ("png", "svg")) -> str:
    """The format that a file's name asks for. Call it before long work, to fail early."""
    file = Path(path)
    kind = file.suffix.lower().removeprefix(".")
    if kind not in formats:
        endings = " or ".join(f".{name}" for name in formats)
        raise InputError(f"cannot draw to {file}: give a file name that ends in {endings}.")
    if not file.parent.is_dir():
        raise InputError(f"cannot write {file}: there is no folder {file.parent}.")
    return kind


@contextmanager
def rendering(**settings: Any) -> Iterator[None]:
    """Draw repeatably, and without a warning for each character that the font lacks."""
    chosen: Any = {"svg.hashsalt": "eout"} | {f"svg.{k}": v for k, v in settings.items()}
    with matplotlib.rc_context(chosen), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def save(figure: Figure, path: str | os.PathLike[str]) -> None:
    """Write a PNG or an SVG, whole or not at all. The same figure gives the same bytes."""
    kind = picture_format(path)
    metadata = {"Date": None} if kind == "svg" else None
    with replacing(path) as draft, rendering():
        figure.savefig(draft, format=kind, dpi=DOTS_PER_INCH, metadata=metadata)


def inline_svg(figure: Figure) -> str:
    """The figure as an `<svg>` element for a web page. Its text stays text, in any script."""
    buffer = io.StringIO()
    with rendering(fonttype="none"):
        blank = dict.fromkeys(("Date", "Creator", "Format", "Type"))
        figure.savefig(buffer, format="svg", metadata=blank)
    document = buffer.getvalue()
    return document[document.index("<svg") :]
