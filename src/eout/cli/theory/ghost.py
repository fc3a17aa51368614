"""`eout theory simulate ghost`."""

from typing import Annotated, Literal

from cyclopts import Parameter

from eout import theory
from eout.cli.counts import Count
from eout.cli.output import say_json
from eout.cli.theory import options, wording
from eout.cli.theory.options import Json, Plot, Runs, Seed
from eout.text import counted, figure, wrapped

STAGES = ("in truth", "after step 1", "after step 2", "after step 3")


def command(
    name: Annotated[Literal["rays", "intervals"], Parameter(name="set")] = "rays",
    /,
    *,
    n: Count = 200,
    epsilon: float = 0.1,
    label_noise: float = 0.1,
    delta: options.Delta = None,
    confidence: options.Confidence = None,
    runs: Runs = 10_000,
    seed: Seed = 0,
    plot: Plot = None,
    json: Json = False,
) -> int:
    """The three steps of the VC proof, with each probability beside its bound.

    A ghost sample replaces E_out, dichotomies replace hypotheses, and Hoeffding's inequality
    without replacement limits each dichotomy.

    Example: eout theory simulate ghost intervals --n 500 --plot ghost.png

    Parameters
    ----------
    name
        The hypothesis set.
    n
        The rows in the sample, and in the ghost sample.
    epsilon
        The gap between E_in and E_out whose probability the proof bounds.
    label_noise
        The chance that a label is flipped.
    """
    options.check_picture(plot)
    family = options.hypothesis_set(name, None)
    done = theory.simulate_ghost(
        family,
        n,
        epsilon=epsilon,
        noise=label_noise,
        delta=options.delta_of(delta, confidence),
        runs=runs,
        seed=seed,
    )
    options.draw(plot, lambda axis: theory.plot_ghost(axis, done))
    if json:
        say_json(wording.without_curves(done))
        return 0
    events = (
        f"A: some |E_in - E_out| > {epsilon:g}",
        f"B: some |E_in - E_ghost| > {epsilon / 2:g}",
        "C: the same, for one dichotomy",
    )
    reasons = ("2 P[B]", f"{done.dichotomies:,} P[C]", "2 exp(-eps^2 N / 8)")
    rows = [["Step", "Event", "Is at most", "Chance", "Bound"]]
    for number, (step, event, reason) in enumerate(zip(done.steps, events, reasons, strict=True)):
        chance = figure(step.simulated if step.exact is None else step.exact)
        bound = "none" if step.bound is None else figure(step.bound, 4, up=True)
        rows.append([f"{number + 1}. {step.name}", event, reason, chance, bound])
    unproved = " Step 1 needs N eps^2 >= 2." if done.steps[0].bound is None else ""
    gaps = ["too few runs to tell" if gap is None else wording.limit(gap) for gap in done.penalties]
    total = wording.chance(theory.log_vc_bound(n, family.vc_dimension, epsilon))
    wording.answer(
        f"For {done.name} on {counted(n, 'row')}, some hypothesis had a gap above {epsilon:g} in "
        f"{round(done.steps[0].simulated * runs):,} of {runs:,} runs. The VC bound on that chance "
        f"is {total}.",
        wording.table(rows, words=3),
        wrapped(
            f"P[A] and P[B] are simulated, and P[C] is exact for the worst dichotomy.{unproved} "
            f"Each step widens the gap that can be ruled out at delta = {done.delta:g}:"
        ),
        wording.facts(list(zip(STAGES, gaps, strict=True))),
    )
    return 0
