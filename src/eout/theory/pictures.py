"""Pictures of the theory. Each `plot_` function draws on the matplotlib axis that it is given."""

import math
import os
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes

from eout.arrays import Floats
from eout.errors import InputError
from eout.text import capitalised, counted, figure, percent
from eout.theory import bounds
from eout.theory.charts import arguments, curves, plane
from eout.theory.charts.animation import save_gif
from eout.theory.charts.style import new_figure
from eout.theory.checks import LARGEST, risk, whole
from eout.theory.counting import binomial_sum
from eout.theory.hypothesis_set import HypothesisSet, ends
from eout.theory.pla import Runs, errors
from eout.theory.points import as_points, as_signs
from eout.theory.regions import FRAME, region

if TYPE_CHECKING:
    from eout.theory.coins import CoinSimulation
    from eout.theory.decomposition import BiasVarianceSimulation
    from eout.theory.free_lunch import FreeLunchSimulation
    from eout.theory.gap import GapSimulation
    from eout.theory.ghost import GhostSimulation
    from eout.theory.posterior import PosteriorSimulation
    from eout.theory.risk import RiskCurve

MOST_GROWTH_POINTS = 200
MOST_CELLS = 64
MOST_FRAMES = 50


def _checked(axis: Any) -> Axes:
    if not isinstance(axis, Axes):
        raise InputError("the first argument must be a matplotlib axis, as from plt.subplots().")
    return axis


def _in_the_plane(points: Floats) -> Floats:
    if points.shape[1] != 2:
        raise InputError(f"this picture takes rows of two columns, not {points.shape[1]}.")
    return points


def plot_penalties(
    axis: Axes,
    d_vc: int | None = None,
    delta: float = 0.05,
    growth: str = "sauer",
    *,
    hypotheses: int = 1,
    n: int | None = None,
) -> None:
    """Penalties against N: the four for `d_vc`, if given, and Hoeffding's. `n` is marked."""
    confidence = f"δ = {figure(risk(delta))}"
    mark = None if n is None else whole("n", n)
    many = whole("hypotheses", hypotheses, most=None)
    size = math.log(many) if d_vc is None else whole("the VC dimension", d_vc, 0)
    last = max(1e5 * max(1, size), 10.0 * (mark or 0))
    sizes = [min(int(n), LARGEST) for n in np.geomspace(min(10, mark or 10), last, 120).round()]
    lines = {}
    if d_vc is not None:
        lines = {
            name: [f(n, d_vc, delta, growth) for n in sizes] for name, f in bounds.PENALTIES.items()
        }
    if many > 1:
        shown = f"{many:,}" if many < 10**9 else f"$10^{{{math.log10(many):.4g}}}$"
        lines[f"{shown} hypotheses"] = [bounds.finite_penalty(n, many, delta) for n in sizes]
    if many == 1 or d_vc is None:
        lines["one hypothesis"] = [bounds.finite_penalty(n, 1, delta) for n in sizes]
    subject = "Hoeffding's penalty" if d_vc is None else f"Penalties for VC dimension {size:,.9g}"
    curves.penalties(
        _checked(axis), list(map(float, sizes)), lines, f"{subject}, {confidence}", mark
    )


def plot_growth(axis: Axes, hypothesis_set: HypothesisSet, n: int = 12) -> None:
    """The growth function on 1 to `n` points, against 2^N and Sauer's limit."""
    sizes = range(1, whole("the number of points to draw", n, most=MOST_GROWTH_POINTS) + 1)
    known = [ends(hypothesis_set.growth(size)) for size in sizes]
    point = hypothesis_set.break_point
    exact = point if isinstance(point, int) else None
    curves.growth(
        _checked(axis),
        [lower for lower, _ in known],
        [upper or 2**size for size, (_, upper) in zip(sizes, known, strict=True)],
        None if exact is None else [binomial_sum(size, exact - 1) for size in sizes],
        exact,
        f"Growth of {hypothesis_set.name}",
    )


def plot_dichotomies(axis: Axes, hypothesis_set: HypothesisSet, points: Any) -> None:
    """A few points on a line or in the plane under each labelling, with a shape that makes it.

    Up to 6 points get all 2^N, with the impossible shaded; more get the possible, if 64 or fewer.
    """
    table = as_points(points)
    if table.shape[1] > 2:
        raise InputError(f"only points of one or two coordinates are drawn, not {table.shape[1]}.")
    possible = labellings = hypothesis_set.dichotomies(points)
    if 2 ** len(table) <= MOST_CELLS:
        labellings = list(product((-1, 1), repeat=len(table)))
    if not 0 < len(labellings) <= MOST_CELLS:
        raise InputError(
            f"these points have {len(possible):,} dichotomies, and a picture holds {MOST_CELLS}. "
            "Give fewer points."
        )
    total = f"{2 ** len(table):,}" if len(table) < 14 else f"2^{len(table)}"
    title = f"{capitalised(hypothesis_set.name)}: {len(possible)} of {total} labellings"
    spread = np.ptp(table, axis=0)
    unit = np.where(spread > 0, (table - table.min(axis=0)) / np.where(spread, spread, 1), 0.5)
    regions = {
        labels: region(hypothesis_set, unit, np.array(labels) > 0) if labels in possible else None
        for labels in labellings
    }
    plane.dichotomies(_checked(axis), unit, regions, FRAME, title)


def plot_separability(axis: Axes, X: Any, y: Any) -> None:
    """Rows of two columns, with the separator of largest margin or the rows that forbid one."""
    from eout.theory.separation import separability

    points = _in_the_plane(as_points(X, name="X"))
    found = separability(points, y)
    signs = as_signs(y, len(points))
    if found.weights is None or found.margin is None:
        ringed = "rows that no line separates", found.rows
        plane.divided(_checked(axis), points, signs, "Not separable", ringed=ringed)
    else:
        title = f"Separable, with margin {figure(found.margin, 4)}"
        line, ringed = ("separator", found.weights), ("rows that set the margin", found.rows)
        plane.divided(_checked(axis), points, signs, title, line=line, ringed=ringed)


def plot_risk(axis: Axes, curve: "RiskCurve") -> None:
    """E_in, the penalty and their sum against VC dimension."""
    tested = [level.e_out for level in curve.levels if level.e_out is not None]
    curves.risk(
        _checked(axis),
        [level.d_vc for level in curve.levels],
        [level.e_in for level in curve.levels],
        [level.penalty for level in curve.levels],
        tested or None,
        curve.best,
    )


def plot_coins(axis: Axes, simulation: "CoinSimulation") -> None:
    """How many heads the first coin showed, and the best, beside the exact distributions."""
    first, best = simulation.first, simulation.best
    shares = {
        "a coin chosen beforehand": (first.shares, first.exact_shares),
        f"fewest heads of {simulation.coins:,}": (best.shares, best.exact_shares),
    }
    flips = counted(simulation.flips, "flip")
    title = f"One coin against the best of {simulation.coins:,}, {flips} each"
    curves.coins(_checked(axis), shares, title)


def plot_gap(axis: Axes, simulation: "GapSimulation") -> None:
    """The simulated gap against N, under the VC penalty."""
    sizes = simulation.sizes
    curves.gap(
        _checked(axis),
        [size.n for size in sizes],
        [size.absolute_gap for size in sizes],
        [size.quantile for size in sizes],
        [size.penalty for size in sizes],
        f"{100 * (1 - simulation.delta):.10g}%",
        f"{capitalised(simulation.name)}, {percent(simulation.noise)} label noise",
    )


def plot_bias_variance(axis: Axes, simulation: "BiasVarianceSimulation") -> None:
    """The target, some fits, and the mean fit with its spread."""
    s, parts = simulation, simulation.exact or simulation.simulated
    variance = "infinite" if s.heavy_tailed else figure(round(parts.variance, 12))
    fitted = f"Degree {s.degree} on {counted(s.n, 'row')}"
    if not s.intercept:
        fitted += ", through the origin"
    if s.penalty:
        fitted += f", penalty {s.penalty:g}"
    gap = " " if s.intercept and not s.penalty else "\n"
    title = f"{fitted}:{gap}bias {figure(round(parts.bias, 12))}, variance {variance}"
    curves.bias_variance(_checked(axis), s.x, s.target, s.mean, s.spread, s.fits, title)


def plot_free_lunch(axis: Axes, simulation: "FreeLunchSimulation") -> None:
    """Each learner's errors on the unseen inputs, over all targets that agree with the rows."""
    counts = {learner.name: learner.counts for learner in simulation.learners}
    title = f"Over all {simulation.targets:,} targets, no learner is better"
    arguments.unseen_errors(_checked(axis), counts, title)


def plot_tracking(axis: Axes, simulation: "FreeLunchSimulation") -> None:
    """E_out against E_in, for many targets, when the rows are drawn at random."""
    runs = simulation.tracking
    title = f"{counted(runs.draws, 'random row')}: mean gap {figure(runs.mean_gap, 2)}"
    arguments.tracking(_checked(axis), runs.e_in, runs.e_out, runs.epsilon, title)


def plot_ghost(axis: Axes, simulation: "GhostSimulation") -> None:
    """The chance of a wide gap against epsilon, under its bound after each step of the proof."""
    s = simulation
    title = f"The VC proof for {s.name} on {counted(s.n, 'row')}"
    arguments.proof_steps(_checked(axis), s.epsilons, s.chances, s.penalties, s.delta, title)


def plot_posterior(axis: Axes, simulation: "PosteriorSimulation") -> None:
    """The three predictions of the next flip, as the flips arrive."""
    s = simulation
    arguments.predictions(
        _checked(axis), s.predictions, s.band, s.mu, "Three ways to predict a coin"
    )


def plot_prior(axis: Axes, simulation: "PosteriorSimulation", n: int | None = None) -> None:
    """The prior as a penalty on the log loss of the first n flips. By default n is at most 5."""
    from eout.theory.posterior import Prior, log_loss

    s, prior = simulation, Prior(simulation.prior, simulation.scale)
    n = min(5, s.n) if n is None else whole("n", n, most=s.n)
    heads = int(s.heads[n - 1])
    mode = float(prior.mode(np.array([heads]), np.array([n]))[0])
    w = np.linspace(-1, 1, 401) * (abs(mode) + 3)
    title = f"A {s.prior.title()} prior, after {counted(heads, 'head')} in {counted(n, 'flip')}"
    loss = log_loss(w, heads, n)
    arguments.prior_as_penalty(_checked(axis), w, loss, prior.penalty(w), mode, s.penalty, title)


def _draw_update(
    axis: Axes, runs: Runs, path: Floats, e_in: Floats, update: int, ring: bool
) -> None:
    kept = int(e_in[: update + 1].argmin()) if runs.pocket else update
    name = "Pocket" if runs.pocket else "PLA"
    score = f"mean cost {figure(e_in[kept])}" if runs.costs else f"{percent(e_in[kept])} wrong"
    plane.divided(
        axis,
        runs.points,
        runs.signs,
        f"{name} after {counted(update, 'update')}: {score}",
        line=("PLA's weights", path[update]),
        pocket=path[kept] if runs.pocket else None,
        ringed=("next mistake", runs.corrected[update : update + 1].tolist()) if ring else None,
    )


def plot_pla(axis: Axes, runs: Runs, update: int | None = None) -> None:
    """The first run's line on rows of two columns: at the end, or after that many updates."""
    _in_the_plane(runs.points)
    path = runs.path()
    last = len(path) - 1
    update = last if update is None else whole("the update", update, 0, last)
    e_in = errors(path[: update + 1], runs.points, runs.signs, runs.costs)
    _draw_update(_checked(axis), runs, path, e_in, update, ring=update < last)


def plot_pla_errors(axis: Axes, runs: Runs) -> None:
    """The first run's E_in, or its mean cost, after each update, in any number of columns."""
    e_in = errors(runs.path(), runs.points, runs.signs, runs.costs)
    curves.errors_by_update(_checked(axis), e_in, runs.pocket, costly=bool(runs.costs))
    if len(runs.updates) > 1:
        axis.set_xlabel(f"updates in the first of {len(runs.updates):,} runs")


def plot_pla_proof(axis: Axes, runs: Runs) -> None:
    """Why PLA halts, along the first run on separable rows.

    The weights' inner product with the best separator w* grows by at least the margin at each
    update, and their length at most as a square root. The first can never pass the second.
    """
    from eout.theory.separation import separability

    best, path = separability(runs.points, runs.signs), runs.path()
    if best.weights is None or best.margin is None or best.update_bound is None:
        raise InputError("these rows are not separable, so PLA's proof does not apply to them.")
    most = figure(min(best.update_bound, 10**300), up=True)
    title = f"{counted(len(path) - 1, 'update')}; the proof allows {most}"
    along, length = path @ best.weights, np.linalg.norm(path, axis=1)
    arguments.convergence(_checked(axis), along, length, best.margin, best.radius, title)


def animate_pla(runs: Runs, path: str | os.PathLike[str]) -> None:
    """Write a GIF of the first run on rows of two columns, beside its E_in.

    It has a frame for each update, or for 50 of them, evenly spaced, if there are more.
    """
    _in_the_plane(runs.points)
    weights = runs.path()
    e_in = errors(weights, runs.points, runs.signs, runs.costs)
    picture, (left, right) = new_figure(2, (4.8, 4.4))

    def draw(update: int) -> None:
        _draw_update(left, runs, weights, e_in, update, ring=True)
        curves.errors_by_update(right, e_in, runs.pocket, update, costly=bool(runs.costs))

    steps = np.linspace(0, len(weights) - 1, min(len(weights), MOST_FRAMES)).round()
    save_gif(picture, draw, steps.astype(int).tolist(), path)
