"""`eout theory simulate`: seeded experiments, each beside its bound or its exact value."""

from typing import Annotated, Any, Literal

from cyclopts import App, Group, Parameter

from eout import theory
from eout.cli.counts import Count, count_in
from eout.cli.output import say_json
from eout.cli.theory import free_lunch, ghost, options, posterior, wording
from eout.cli.theory.options import Json, Plot, Runs, Seed
from eout.text import counted, figure, percent

command = App(
    name="simulate",
    help="Run seeded experiments, each beside its bound or its exact value.\n\n"
    "Example: eout theory simulate coins --coins 1000 --flips 10",
    help_epilogue="",
    group_parameters=Group("Options", sort_key=0),
    sort_key=5,
)
command.command(free_lunch.command, name="free-lunch", sort_key=3)
command.command(ghost.command, name="ghost", sort_key=4)
command.command(posterior.command, name="posterior", sort_key=5)


def _coin(coin: Any) -> dict[str, Any]:
    shares = {"shares": coin.shares.tolist(), "exact_shares": coin.exact_shares.tolist()}
    return dict(vars(coin)) | shares


@command.command(sort_key=0)
def coins(
    *,
    coins: Count = 1000,
    flips: Count = 10,
    mu: float = 0.5,
    epsilon: float = 0.35,
    runs: Runs = 10_000,
    seed: Seed = 0,
    plot: Plot = None,
    json: Json = False,
) -> int:
    """One coin against the one with the fewest heads among many.

    A coin is a hypothesis, and a head is an error.

    Example: eout theory simulate coins --coins 1000 --flips 10 --plot coins.png

    Parameters
    ----------
    coins
        The number of coins.
    flips
        The flips of each coin.
    mu
        The chance of a head.
    epsilon
        A share of heads further than this from mu is a miss.
    """
    options.check_picture(plot)
    done = theory.simulate_coins(coins, flips, mu=mu, epsilon=epsilon, runs=runs, seed=seed)
    options.draw(plot, lambda axis: theory.plot_coins(axis, done))
    if json:
        say_json(vars(done) | {"first": _coin(done.first), "best": _coin(done.best)})
        return 0
    rows = [["Coin", "Share of heads", "Exact", "Misses", "Exact", "Hoeffding's bound"]]
    for name, coin, among in (("first", done.first, 1), ("best", done.best, coins)):
        found = (coin.mean, coin.exact_mean, coin.miss, coin.exact_miss)
        bound = wording.chance(theory.log_hoeffding(flips, epsilon, among))
        rows.append([name, *(figure(value, 4) for value in found), bound])
    wording.answer(
        f"In {counted(runs, 'run')} of {counted(flips, 'flip')}, the first coin missed {mu:g} by "
        f"more than {epsilon:g} in {percent(done.first.miss)}; the best of {coins:,}, in "
        f"{percent(done.best.miss)}.",
        wording.table(rows, words=1),
    )
    return 0


@command.command(sort_key=1)
def gap(
    name: Annotated[options.SetName, Parameter(name="set")] = "perceptrons",
    /,
    *,
    dimension: options.Dimension = None,
    n: Annotated[
        tuple[str, ...], Parameter(consume_multiple=True, metavar="N...", show_default=False)
    ] = (),
    label_noise: float = 0.1,
    delta: options.Delta = None,
    confidence: options.Confidence = None,
    runs: Runs = 200,
    seed: Seed = 0,
    plot: Plot = None,
    json: Json = False,
) -> int:
    """The gap between E_in and E_out as the rows grow, beside the VC penalty.

    Example: eout theory simulate gap intervals --n 10 100 1000 --plot gap.png

    Parameters
    ----------
    name
        The hypothesis set. The target function is drawn from it too.
    n
        The numbers of rows. [default: 10 30 100 300 1000 3000 10000]
    label_noise
        The chance that a label is flipped.
    """
    from eout.theory.gap import SIZES

    options.check_picture(plot)
    done = theory.simulate_gap(
        options.hypothesis_set(name, dimension),
        [count_in(size, "--n") for size in n] or SIZES,
        noise=label_noise,
        delta=options.delta_of(delta, confidence),
        runs=runs,
        seed=seed,
    )
    options.draw(plot, lambda axis: theory.plot_gap(axis, done))
    if json:
        say_json(done)
        return 0
    updates = "" if done.sizes[0].median_updates is None else "Median updates"
    within = f"{100 * (1 - done.delta):.10g}% within"
    rows = [["N", "E_in", "E_out", "E_out - E_in", "Std error", within, "VC penalty", updates]]
    for size in done.sizes:
        found = (size.e_in, size.e_out, size.gap, size.standard_error, size.quantile)
        made = "" if size.median_updates is None else figure(size.median_updates)
        rows.append(
            [f"{size.n:,}", *(f"{v:.4f}" for v in found), wording.limit(size.penalty), made]
        )
    broken = round(sum(size.broken for size in done.sizes) * runs)
    wording.answer(
        f"For {done.name} with {percent(label_noise)} label noise, the gap passed the VC penalty "
        f"in {broken:,} of {runs * len(done.sizes):,} runs.",
        wording.table(rows),
    )
    return 0


@command.command(sort_key=2)
def bias_variance(
    *,
    function: Literal["sine", "square"] = "sine",
    degree: int = 1,
    n: Count = 2,
    noise: float = 0.0,
    intercept: Annotated[bool, Parameter(negative="--no-intercept")] = True,
    penalty: float = 0.0,
    runs: Runs = 10_000,
    seed: Seed = 0,
    plot: Plot = None,
    json: Json = False,
) -> int:
    """Bias, variance and noise of polynomial fits to a known function on [-1, 1].

    Example: eout theory simulate bias-variance --degree 1 --n 2 --plot fits.png

    Parameters
    ----------
    function
        The target function: sin(pi x), or x^2.
    degree
        The degree of the polynomial to fit.
    n
        The rows in each data set.
    noise
        The standard deviation of the Gaussian noise on each y.
    intercept
        Leave out the constant term, so that every fit passes through the origin.
    penalty
        Weight decay: this times the sum of the squared coefficients is added to the squared errors.
    """
    options.check_picture(plot)
    done = theory.simulate_bias_variance(
        function, degree, n, noise=noise, intercept=intercept, penalty=penalty, runs=runs, seed=seed
    )
    options.draw(plot, lambda axis: theory.plot_bias_variance(axis, done))
    if json:
        say_json(wording.without_curves(done))
        return 0
    columns = {"Simulated": done.simulated, "Std error": done.standard_error, "Exact": done.exact}
    known = {head: parts for head, parts in columns.items() if parts is not None}
    rows = [["", *known]]
    for part in ("bias", "variance", "noise", "error"):
        values = (round(getattr(parts, part), 12) for parts in known.values())
        rows.append([part.capitalize(), *(figure(value, 4) for value in values)])
    error = figure(round((done.exact or done.simulated).error, 12), 4)
    outcome = f"an expected squared error of {'' if done.exact else 'about '}{error}."
    if done.heavy_tailed:
        outcome = (
            "infinite variance: noisy rows close together throw the fit arbitrarily far. "
            "The figures below will not settle; raise --n."
        )
    fit = f"A fit of degree {degree}" + ("" if intercept else " through the origin")
    decay = f", with a penalty of {penalty:g}," if penalty else ""
    wording.answer(
        f"{fit} to {counted(n, 'row')} of the {function}{decay} has {outcome}",
        wording.table(rows, words=1),
    )
    return 0
