"""Line and bar charts of learning theory, drawn from plain arrays."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullFormatter

from eout.arrays import Floats
from eout.palette import BLUE, GREEN, GREY, INK, PALETTE, RED
from eout.theory.charts.style import dress, legend

E_IN = r"$E_\mathrm{in}$"
E_OUT = r"$E_\mathrm{out}$"
Values = Sequence[float] | Floats


def decades(side: Axis) -> None:
    """Label a logarithmic axis with plain numbers, or with powers of 10 if any would be long."""

    def write(value: float, _: object) -> str:
        low, high = side.get_view_interval()
        if low > 1e-5 and high < 1e6:
            return f"{value:,g}"
        return f"$10^{{{math.log10(value):.3g}}}$"

    side.set_major_formatter(FuncFormatter(write))
    side.set_minor_formatter(NullFormatter())


def whole_ticks(axis: Axes, most: int) -> None:
    axis.xaxis.set_major_locator(MaxNLocator(most, integer=True, steps=[1, 2, 5, 10]))


def logarithmic(axis: Axes) -> None:
    axis.set(xscale="log", yscale="log")
    decades(axis.xaxis)
    decades(axis.yaxis)


def shade_vacuous(axis: Axes) -> None:
    """Mark where a limit on an error rate says nothing."""
    low, high = axis.get_ylim()
    if high > 1:
        axis.axhspan(1, high, color=GREY, alpha=0.13, linewidth=0, label="vacuous: above 1")
        axis.set_ylim(low, high)


def penalties(
    axis: Axes, n: Values, curves: Mapping[str, Values], title: str, mark: int | None
) -> None:
    """Each bound's penalty against the number of rows."""
    styles = ("-", "--", "-.", ":", (0, (6, 2, 1, 2, 1, 2)))
    for (name, values), colour, style in zip(curves.items(), PALETTE, styles, strict=False):
        axis.plot(n, values, color=colour, linestyle=style, linewidth=2, label=name)
    if mark is not None:
        shown = f"{mark:,}" if mark < 10**9 else f"{mark:.3g}"
        axis.axvline(mark, color=INK, linewidth=1, label=f"N = {shown}")
    logarithmic(axis)
    axis.margins(x=0)
    shade_vacuous(axis)
    dress(axis, title, "rows, N", f"limit on |{E_OUT} − {E_IN}|")
    legend(axis, 3)


def growth(
    axis: Axes,
    lower: Sequence[int],
    upper: Sequence[int],
    sauer: Sequence[int] | None,
    break_point: int | None,
    title: str,
) -> None:
    """A growth function at n = 1, 2, ..., known to lie from `lower` to `upper`, against 2^n."""
    n = np.arange(1, len(lower) + 1)
    low, high = np.array(lower, dtype=float), np.array(upper, dtype=float)
    dots = "o" if len(n) <= 30 else ""
    axis.plot(n, 2.0**n, color=GREY, linestyle="--", linewidth=2, label="$2^N$: every labelling")
    if lower == upper:
        if sauer is not None and sauer != upper:
            limit = np.array(sauer, dtype=float)
            axis.plot(n, limit, color=GREEN, linestyle=":", linewidth=2, label="Sauer's limit")
        axis.plot(n, low, color=BLUE, marker=dots, linewidth=2, label="growth function m(N)")
    else:
        axis.fill_between(n, low, high, color=BLUE, alpha=0.15, linewidth=0)
        axis.plot(n, high, color=BLUE, marker=dots and "v", label="upper bound on m(N)")
        axis.plot(n, low, color=BLUE, marker=dots and "^", label="lower bound on m(N)")
    if break_point is not None and break_point <= len(n):
        axis.axvline(break_point, color=RED, linewidth=1.2, label=f"break point: {break_point}")
    axis.set_yscale("log")
    axis.set_ylim(1, max(12, min(2.0 ** len(n), high[-1] ** 2) * 1.6))
    decades(axis.yaxis)
    whole_ticks(axis, 13)
    dress(axis, title, "points, N", "dichotomies")
    legend(axis)


def risk(
    axis: Axes, d_vc: Sequence[int], e_in: Values, penalty: Values, e_out: Values | None, best: int
) -> None:
    """E_in, the penalty and their sum against VC dimension, with the least sum ringed."""
    total = np.add(e_in, penalty)
    axis.plot(d_vc, e_in, "o-", color=BLUE, linewidth=2, markersize=5, label=E_IN)
    axis.plot(d_vc, penalty, "s--", color=GREEN, linewidth=2, markersize=5, label="VC penalty")
    axis.plot(d_vc, total, "D-", color=RED, linewidth=2, markersize=5, label="their sum: the bound")
    if e_out is not None:
        axis.plot(d_vc, e_out, "x:", color=INK, linewidth=1.5, label="test error")
    least = f"least bound, at {d_vc[best]}"
    axis.plot(d_vc[best], total[best], "o", mfc="none", mec=INK, ms=15, mew=1.5, label=least)
    axis.set_ylim(0, total.max() * 1.12)
    whole_ticks(axis, 13)
    shade_vacuous(axis)
    dress(axis, "Structural risk minimisation", "VC dimension", "error")
    legend(axis, 3)


def coins(axis: Axes, shares: Mapping[str, tuple[Floats, Floats]], title: str) -> None:
    """For each coin, how often it showed 0, 1, 2, ... heads: simulated, and exactly."""
    seen = np.flatnonzero(sum(exact > 1e-4 * exact.max() for _, exact in shares.values()))
    heads = np.arange(seen[0], seen[-1] + 1)
    few = len(heads) <= 30
    for place, (name, (simulated, exact)) in enumerate(shares.items()):
        colour, at = PALETTE[place], heads + few * (0.4 * place - 0.2)
        if few:
            axis.bar(at, simulated[heads], 0.38, color=colour, label=name)
        else:
            axis.fill_between(at, simulated[heads], step="mid", color=colour, alpha=0.7, label=name)
        style = "o" if few else "-"
        visible = np.where(exact[heads] > 1e-3 * exact.max(), exact[heads], np.nan)
        axis.plot(at, visible, style, color=INK, ms=4, lw=1, label="exact" if place else None)
    axis.set_ylim(bottom=0)
    whole_ticks(axis, 13)
    dress(axis, title, "heads", "share of runs")
    axis.grid(False, axis="x")
    legend(axis, 3)


def gap(
    axis: Axes, n: Values, mean: Values, quantile: Values, penalty: Values, level: str, title: str
) -> None:
    """The simulated gap against the number of rows, under the penalty that limits it."""
    axis.plot(n, penalty, "s--", color=RED, linewidth=2, label=f"VC penalty at {level}")
    for values, style, colour, name in (
        (quantile, "o-", BLUE, f"gap that {level} of runs stay within"),
        (mean, "^:", GREEN, "mean gap"),
    ):
        shown = np.where(np.asarray(values) > 0, values, np.nan)  # a logarithmic axis has no 0
        axis.plot(n, shown, style, color=colour, linewidth=2, label=name)
    logarithmic(axis)
    axis.set_ylim(bottom=min(0.09, axis.get_ylim()[0]))
    shade_vacuous(axis)
    dress(axis, title, "rows, N", f"gap, |{E_OUT} − {E_IN}|")
    legend(axis)


def bias_variance(
    axis: Axes, x: Floats, target: Floats, mean: Floats, spread: Floats, fits: Floats, title: str
) -> None:
    """The target, some fits, and the mean fit with one standard deviation on each side."""
    for line in axis.plot(x, fits.T, color=GREY, alpha=0.3, linewidth=0.7)[:1]:
        line.set_label("fits to single data sets")
    band = "± one standard deviation"
    axis.fill_between(x, mean - spread, mean + spread, color=RED, alpha=0.16, lw=0, label=band)
    axis.plot(x, target, color=BLUE, linewidth=3, label="target")
    axis.plot(x, mean, color=RED, linewidth=2.5, linestyle="--", label="mean fit")
    room = 0.75 * (float(np.ptp(target)) or 1)
    axis.set(xlim=(x[0], x[-1]), ylim=(target.min() - room, target.max() + room))
    dress(axis, title, "x", "y", grid=False)
    legend(axis)


def errors_by_update(
    axis: Axes, errors: Floats, pocket: bool, at: int | None = None, *, costly: bool = False
) -> None:
    """E_in or the mean cost after each update up to `at`, on axes that fit the whole run."""
    shown = errors[: None if at is None else at + 1]
    thin = pocket or len(errors) > 200
    axis.plot(shown, color=GREY if pocket else BLUE, lw=1 if thin else 2, label="PLA's weights")
    last = shown[-1]
    if pocket:
        kept = np.minimum.accumulate(shown)
        axis.plot(kept, color=GREEN, linewidth=2.5, drawstyle="steps-post", label="in the pocket")
        last = kept[-1]
    axis.plot(len(shown) - 1, last, "o", color=GREEN if pocket else BLUE, clip_on=False, zorder=3)
    axis.set(xlim=(0, max(1, len(errors) - 1)), ylim=(0, max(0.1, errors.max() * 1.05)))
    whole_ticks(axis, 6)
    if len(errors) > 2000:  # or the early updates would vanish in a solid band
        axis.set_xscale("symlog", linthresh=1, linscale=0.4)
    measure, name = ("cost", "mean cost of a row") if costly else ("error", E_IN)
    dress(axis, f"Training {measure} by update", "updates", name)
    legend(axis)
