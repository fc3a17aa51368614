"""`eout theory simulate posterior`."""

from dataclasses import astuple
from typing import Literal

from eout import theory
from eout.cli.counts import Count
from eout.cli.output import say_json
from eout.cli.theory import options, wording
from eout.cli.theory.options import Json, Plot, Runs, Seed
from eout.text import counted, figure, wrapped

WAYS = ["Maximum likelihood", "Posterior's mode", "Full posterior"]


def command(
    *,
    n: Count = 50,
    prior: Literal["gaussian", "laplace"] = "gaussian",
    scale: float = 1.5,
    mu: float = 0.8,
    runs: Runs = 10_000,
    seed: Seed = 0,
    plot: Plot = None,
    json: Json = False,
) -> int:
    """Maximum likelihood, the posterior's mode and the full posterior, as a coin's flips arrive.

    The unknown is w, the log-odds of a head. The mode is the fit with a penalty on w.

    Example: eout theory simulate posterior --prior laplace --plot posterior.png

    Parameters
    ----------
    n
        The number of flips.
    prior
        The prior on w. A Gaussian prior is the L2 penalty, and a Laplace prior is the L1 penalty.
    scale
        The Gaussian prior's standard deviation, or the Laplace prior's mean |w|.
    mu
        The true chance of a head.
    """
    options.check_picture(plot)
    done = theory.simulate_posterior(n, prior=prior, scale=scale, mu=mu, runs=runs, seed=seed)
    options.draw(
        plot,
        lambda axis: theory.plot_posterior(axis, done),
        lambda axis: theory.plot_prior(axis, done),
    )
    if json:
        say_json(wording.without_curves(done))
        return 0
    predicted, errors = [["Flips", "Heads", *WAYS]], [["Flips", *WAYS]]
    for size in done.sizes:
        chances = (f"{value:.3f}" for value in astuple(size.predicted))
        predicted.append([f"{size.n:,}", f"{size.heads:,}", *chances])
        pairs = zip(astuple(size.simulated), astuple(size.exact), strict=True)
        errors.append([f"{size.n:,}", *(f"{found:.5f} ({exact:.5f})" for found, exact in pairs)])
    last, term = done.sizes[-1], "w^2" if done.penalty == "L2" else "|w|"
    wording.answer(
        f"After {counted(last.heads, 'head')} in {counted(n, 'flip')}, the full posterior gives "
        f"another head the probability {last.predicted.full_posterior:.3f}. The truth is {mu:g}.",
        wording.table(predicted),
        wrapped(
            f"The {prior.title()} prior is an {done.penalty} penalty: the mode is the log-odds w "
            f"with the least summed log loss + {figure(done.strength)} {term}."
        ),
        wrapped(
            f"The mean squared error of each probability, over {runs:,} coins that are drawn from "
            "the prior, with the exact value in brackets:"
        ),
        wording.table(errors),
    )
    return 0
