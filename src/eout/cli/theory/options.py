"""Options that several theory commands share."""

from collections.abc import Callable
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

from eout import theory
from eout.cli.counts import Count, MaybeCount
from eout.cli.output import notify
from eout.errors import InputError
from eout.theory.checks import real, risk

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Growth = Annotated[
    Literal["sauer", "power"],
    Parameter(help="The limit on the growth function: Sauer's sum, or the N^d that courses use."),
]
Delta = Annotated[float | None, Parameter(help="The chance that a bound fails. [default: 0.05]")]
Confidence = Annotated[float | None, Parameter(help="1 - delta, in place of --delta.")]
Dimension = Annotated[
    MaybeCount,
    Parameter(help="The dimension of stumps (default 1), rectangles or perceptrons (default 2)."),
]
Seed = Annotated[int, Parameter(help="The random seed.")]
Runs = Annotated[Count, Parameter(help="How many times to repeat the experiment.")]
Plot = Annotated[Path | None, Parameter(help="Draw a picture to this .png, .svg or .pdf file.")]
Json = Annotated[bool, Parameter(help="Print one JSON document.")]
Target = Annotated[str, Parameter(help="The column of labels; the one that sorts last is +1.")]
Drop = Annotated[
    tuple[str, ...], Parameter(help="A column to leave out. Repeatable.", show_default=False)
]
SetName = Literal["rays", "intervals", "convex", "stumps", "rectangles", "perceptrons"]


def delta_of(delta: float | None, confidence: float | None) -> float:
    """Delta, whichever way it was given."""
    if confidence is None:
        return 0.05 if delta is None else risk(delta)
    if delta is not None:
        raise InputError("--delta and --confidence say the same thing. Give one of them.")
    return float(1 - Decimal(repr(real("--confidence", confidence, 0, 1, "()"))))


def hypothesis_set(name: str, dimension: int | None, usual: int | None = None) -> Any:
    """The named set. Where no dimension is given, `usual` comes before the set's own default."""
    fixed = {
        "rays": (theory.PositiveRays, 1),
        "intervals": (theory.PositiveIntervals, 1),
        "convex": (theory.ConvexSets, 2),
    }
    if name in fixed:
        kind, own = fixed[name]
        if dimension not in (None, own):
            raise InputError(f"{kind.name} have dimension {own}. Leave out --dimension.")
        return kind()
    free = getattr(theory, name.capitalize())
    chosen = usual if dimension is None else dimension
    return free() if chosen is None else free(chosen)


def check_picture(path: Path | None, *more_formats: str) -> None:
    """Refuse a picture that could not be written, before any long work."""
    if path is not None:
        from eout.theory.charts.style import FORMATS, picture_format

        picture_format(path, (*FORMATS, *more_formats))


def draw(path: Path | None, *panels: Callable[["Axes"], None]) -> None:
    """Draw the panels into the file, if there is one."""
    if path is None:
        return
    from eout.theory.charts.style import PANEL, new_figure, save

    figure, axes = new_figure(len(panels), PANEL if len(panels) == 1 else (5.6, 4.6))
    for panel, axis in zip(panels, axes, strict=True):
        panel(axis)
    save(figure, path)
    notify(f"wrote {path}")
