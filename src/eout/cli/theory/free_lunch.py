"""`eout theory simulate free-lunch`."""

from eout import theory
from eout.cli.counts import Count
from eout.cli.output import say_json
from eout.cli.theory import options, wording
from eout.cli.theory.options import Json, Plot, Runs, Seed
from eout.text import counted, figure, percent, wrapped


def command(
    *,
    bits: Count = 4,
    n: Count = 6,
    draws: Count = 100,
    epsilon: float = 0.2,
    runs: Runs = 2000,
    seed: Seed = 0,
    plot: Plot = None,
    json: Json = False,
) -> int:
    """Every learner is as good as any other on unseen inputs, yet E_in tracks E_out.

    The first part goes through every target that agrees with the training rows. The second draws
    rows at random from 1,024 inputs, for a new target in each run.

    Example: eout theory simulate free-lunch --bits 3 --n 5 --plot lunch.png

    Parameters
    ----------
    bits
        The length of an input in the first part.
    n
        The training rows in the first part. They may leave at most 22 inputs unseen.
    draws
        The random rows in each run of the second part.
    epsilon
        A gap between E_in and E_out above this is a miss.
    """
    options.check_picture(plot)
    done = theory.simulate_free_lunch(bits, n, draws=draws, epsilon=epsilon, runs=runs, seed=seed)
    options.draw(
        plot,
        lambda axis: theory.plot_free_lunch(axis, done),
        lambda axis: theory.plot_tracking(axis, done),
    )
    tracking = done.tracking
    if json:
        say_json(vars(done) | {"tracking": wording.without_curves(tracking)})
        return 0
    rows = [["Learner", "If the target is the first bit", "Mean over all targets"]]
    rows += [
        [one.name, percent(one.simple_error), percent(one.mean_error)] for one in done.learners
    ]
    bound = wording.chance(theory.log_hoeffding(draws, epsilon, tracking.hypotheses))
    facts = [
        ("Mean E_in", figure(tracking.mean_e_in)),
        ("Mean E_out", figure(tracking.mean_e_out)),
        ("Mean gap", figure(tracking.mean_gap)),
        (f"Gap above {epsilon:g}", f"{figure(tracking.miss)} of the runs; the bound is {bound}"),
    ]
    wording.answer(
        f"{done.targets:,} targets agree with the {counted(n, 'training row')}. Averaged over "
        f"them, every learner has the error {percent(done.learners[0].mean_error)} on the "
        f"{counted(done.unseen, 'unseen input')}.",
        wording.table(rows, words=1),
        wrapped(
            f"With rows drawn at random, E_in tracks E_out whatever the target. Here the best of "
            f"{tracking.hypotheses} hypotheses is chosen on {counted(draws, 'draw')} from "
            f"{tracking.inputs:,} inputs, for {counted(runs, 'target')}:"
        ),
        wording.facts(facts),
    )
    return 0
