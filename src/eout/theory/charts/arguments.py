"""Charts of four arguments: no free lunch, the VC proof, the posterior, and PLA's convergence."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes

from eout.arrays import Floats
from eout.palette import BLUE, GREEN, GREY, INK, ORANGE, PALETTE, RED
from eout.theory.charts.curves import E_IN, E_OUT, decades, logarithmic, shade_vacuous, whole_ticks
from eout.theory.charts.style import dress, legend

MOST_DOTS = 2000


def unseen_errors(axis: Axes, counts: Mapping[str, Sequence[int]], title: str) -> None:
    """For each learner, on how many targets it gets 0, 1, 2, ... unseen inputs wrong."""
    width = 0.84 / len(counts)
    for place, (name, targets) in enumerate(counts.items()):
        at = np.arange(len(targets)) + (place + 0.5) * width - 0.42
        axis.bar(at, targets, width, color=PALETTE[place], label=name)
    whole_ticks(axis, 13)
    axis.locator_params(axis="y", integer=True)
    dress(axis, title, "unseen inputs that the learner gets wrong", "targets")
    axis.grid(False, axis="x")
    legend(axis)


def tracking(axis: Axes, e_in: Floats, e_out: Floats, epsilon: float, title: str) -> None:
    """Each run's E_out against its E_in, with the band in which they are within epsilon."""
    ends = np.array([0, max(0.6, e_in.max(), e_out.max())])
    band = f"within ε = {epsilon:g}"
    axis.fill_between(
        ends, ends - epsilon, ends + epsilon, color=GREEN, alpha=0.13, lw=0, label=band
    )
    axis.plot(ends, ends, color=INK, linewidth=1, label=f"{E_OUT} = {E_IN}")
    shown = e_in[:MOST_DOTS], e_out[:MOST_DOTS]
    axis.scatter(*shown, 12, color=BLUE, alpha=0.4, linewidths=0, label="one target")
    axis.set(xlim=ends, ylim=ends)
    dress(axis, title, E_IN, E_OUT)
    legend(axis, 3)


def proof_steps(
    axis: Axes,
    epsilons: Floats,
    chances: Floats,
    penalties: Sequence[float | None],
    delta: float,
    title: str,
) -> None:
    """The chance of a gap above epsilon and its bound after each step, marked where it is delta."""
    names = (
        "the true chance, simulated",
        "1. with a ghost sample",
        "2. with m(2N) dichotomies",
        "3. with Hoeffding: the VC bound",
    )
    looks = zip((BLUE, GREEN, ORANGE, RED), "osD^", names, strict=True)
    for values, penalty, (colour, mark, name) in zip(chances, penalties, looks, strict=True):
        shown = np.where(values > 0, values, np.nan)  # a logarithmic axis has no 0
        axis.plot(epsilons, shown, color=colour, linewidth=2)
        at = np.nan if penalty is None else penalty, delta
        axis.plot(*at, marker=mark, color=colour, mec="white", ms=9, lw=2, label=name)
        axis.annotate(f"{at[0]:.2g}", at, xytext=(4, 5), textcoords="offset points", color=INK)
    axis.axhline(delta, color=INK, linewidth=1, linestyle=":", label=f"δ = {delta:g}")
    axis.set(yscale="log", xlim=(0, epsilons[-1]), ylim=(delta / 50, 3 * chances[-1, 0]))
    decades(axis.yaxis)
    shade_vacuous(axis)
    dress(axis, title, "ε", "chance that some gap is above ε")
    legend(axis)


def predictions(axis: Axes, three: Floats, band: Floats, mu: float, title: str) -> None:
    """The probability of a head by maximum likelihood, the mode and the full posterior."""
    flips = np.arange(1, three.shape[1] + 1)
    looks = (
        ("maximum likelihood", RED, ":"),
        ("posterior's mode", GREEN, "--"),
        ("full posterior", BLUE, "-"),
    )
    dots = "o" if len(flips) <= 15 else ""
    for values, (name, colour, style) in zip(three, looks, strict=True):
        axis.plot(flips, values, style, color=colour, marker=dots, linewidth=2, label=name)
    axis.fill_between(flips, *band, color=BLUE, alpha=0.12, lw=0, label="90% of the posterior")
    axis.axhline(mu, color=INK, linewidth=1, label=f"the truth, {mu:g}")
    axis.set_ylim(-0.03, 1.03)
    whole_ticks(axis, 10)
    if len(flips) > 20:  # the three differ most in the first few flips
        axis.set_xscale("log")
        decades(axis.xaxis)
    dress(axis, title, "flips seen", "probability that the next is a head")
    legend(axis)


def prior_as_penalty(
    axis: Axes, w: Floats, loss: Floats, penalty: Floats, mode: float, name: str, title: str
) -> None:
    """The log loss, the penalty that the prior makes, and their sum, which is least at the mode."""
    total = loss + penalty
    least = float(np.interp(mode, w, total))
    axis.plot(w, loss, ":", color=RED, linewidth=2, label="log loss: −ln likelihood")
    axis.plot(w, penalty, "-", color=GREY, linewidth=2, label=f"{name} penalty: −ln prior")
    axis.plot(w, total, "--", color=GREEN, linewidth=2.5, label="their sum: −ln posterior")
    axis.plot(mode, least, "o", color=GREEN, mec="white", ms=10, label="posterior's mode")
    axis.set(xlim=(w[0], w[-1]), ylim=(0, 2 * least + 2))
    dress(axis, title, "w, the log-odds of a head", "loss")
    legend(axis)


def convergence(
    axis: Axes, along: Floats, length: Floats, margin: float, radius: float, title: str
) -> None:
    """After 0, 1, 2, ... updates: the weights' inner product with the best separator above its
    floor, and their length below its ceiling. The two limits meet at R^2 / rho^2."""
    meeting, made = (radius / margin) ** 2, np.arange(len(along))
    # Where the run ends long before the limits meet, only logarithmic axes can show both.
    far = meeting > 8 * made[-1]
    t = np.geomspace(1, 1.3 * meeting, 200) if far else 1.1 * meeting * np.linspace(0, 1, 200) ** 2
    run, dots = slice(int(far), None), "o" if len(made) <= 25 else ""
    axis.plot(made[run], length[run], color=RED, marker=dots, ms=3.5, lw=2, label="length ‖w‖")
    axis.plot(
        t, radius * np.sqrt(t), "--", color=RED, linewidth=1.5, label=r"its ceiling, $R\sqrt{t}$"
    )
    inner = "inner product w · w*"
    axis.plot(made[run], along[run], color=BLUE, marker=dots, ms=3.5, lw=2, label=inner)
    axis.plot(t, margin * t, "--", color=BLUE, linewidth=1.5, label=r"its floor, $\rho\,t$")
    between = t <= meeting
    floor, ceiling = margin * t[between], radius * np.sqrt(t[between])
    axis.fill_between(t[between], floor, ceiling, color=GREY, alpha=0.1, linewidth=0)
    axis.plot(meeting, margin * meeting, "o", color=INK, label=r"$t = R^2/\rho^2$")
    if far:
        logarithmic(axis)
    else:
        axis.set(xlim=(0, t[-1]), ylim=(0, None))
        whole_ticks(axis, 8)
    dress(axis, title, "updates, t", "size of the weights")
    legend(axis, 3)
