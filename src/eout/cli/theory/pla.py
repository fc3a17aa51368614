"""`eout theory pla`: PLA and pocket as the textbook runs them."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

from eout import theory
from eout.cli.counts import Count, MaybeCount
from eout.cli.flags import Reading
from eout.cli.output import notify, say_json
from eout.cli.theory import weighted, wording
from eout.cli.theory.options import Drop, Json, Seed, Target, check_picture, draw
from eout.errors import InputError
from eout.measures.options import parse_costs
from eout.table.options import ReadOptions
from eout.text import counted, figure

if TYPE_CHECKING:
    from eout.theory import Runs, Separability

ORDERS = {
    "cyclic": "cyclic: the rows as given, again and again",
    "shuffled": "shuffled: one random order for each run",
    "random": "random: any current mistake at each update",
}
MEASURES = {
    "updates": "Updates",
    "e_in": "E_in",
    "e_out": "Test error",
    "last_e_in": "E_in, last weights",
    "last_e_out": "Test error, last weights",
}


def command(
    train: Annotated[str, Parameter(allow_leading_hyphen=True)],
    /,
    *,
    test: str | None = None,
    target: Target = "last",
    drop: Drop = (),
    pocket: bool = False,
    cost: Annotated[
        tuple[str, ...],
        Parameter(metavar="LABEL=COST", allow_leading_hyphen=True, show_default=False),
    ] = (),
    runs: Count = 1,
    order: Literal["cyclic", "shuffled", "random"] | None = None,
    max_updates: MaybeCount = None,
    seed: Seed = 0,
    plot: Path | None = None,
    json: Json = False,
    reading: Reading | None = None,
) -> int:
    """Run PLA or pocket as the textbook does.

    The numbers are not scaled, the weights start at 0, and no rows are held out.

    Example: eout theory pla train.dat --plot pla.gif
    Example: eout theory pla train.dat --test test.dat --pocket --runs 2000
    Example: eout theory pla train.dat --cost -1=10 --runs 200

    Parameters
    ----------
    train
        Rows of numbers, with a column of labels.
    test
        A table with the same columns, to measure the error on.
    pocket
        Return the weights of least training error, not the last.
    cost
        The cost of getting a row of that class wrong; the other costs 1. Repeatable. This runs the
        weighted pocket, beside the plain pocket on copies of the rows.
    runs
        How many times to run; the results are then means.
    order
        By default cyclic for one run of PLA, shuffled for several, and random for pocket.
    max_updates
        Stop after this many updates. [default: 100,000, or 50 for pocket]
    plot
        Draw the first run, and on separable rows the proof that it halts, to a .png, .svg or .pdf
        file. With two columns, a .gif animates the run.
    """
    from eout.cli.theory.tables import read_labelled

    check_picture(plot, "gif")
    costs = parse_costs(cost)
    data = read_labelled(train, reading or ReadOptions(), target, drop, test)
    run = partial(
        theory.run_pla,
        data.X,
        data.y,
        test=data.test,
        pocket=pocket or bool(costs),
        order=order,
        max_updates=max_updates,
        runs=runs,
        seed=seed,
    )
    done = run(cost=costs)
    proof = None
    with suppress(InputError):  # The runs are reported even if this cannot be decided.
        proof = theory.separability(data.X, data.y)
    _draw(plot, done, separable=proof is not None and proof.separable)
    compared = weighted.compare(done, run, costs, data) if costs else None
    if json:
        document = _document(done, proof) | {"columns": data.columns}
        say_json(document | ({} if compared is None else {"cost": compared}))
    elif compared is not None:
        weighted.answer(compared, done)
    else:
        wording.answer(_headline(done), wording.facts(_facts(done, proof)))
    return 0


def _draw(plot: Path | None, done: "Runs", separable: bool) -> None:
    if plot is not None and plot.suffix.lower() == ".gif":
        theory.animate_pla(done, plot)
        notify(f"wrote {plot}")
        return
    if plot is not None:
        panels: list[Callable[..., None]] = [theory.plot_pla] if done.points.shape[1] == 2 else []
        panels += [theory.plot_pla_errors, *([theory.plot_pla_proof] if separable else [])]
        draw(plot, *(partial(panel, runs=done) for panel in panels))


def _document(done: "Runs", proof: "Separability | None") -> dict[str, Any]:
    """Measures are means over the runs; the weights are the first run's."""
    runs = len(done.updates)
    measured = {key: getattr(done, key) for key in MEASURES}
    means = {key: None if v is None else v.mean().item() for key, v in measured.items()}
    if runs == 1:
        means["updates"] = int(done.updates[0])
    spreads = {k: v.std(ddof=1).item() for k, v in measured.items() if v is not None and runs > 1}
    return {
        "algorithm": "pocket" if done.pocket else "pla",
        "order": done.order,
        "runs": runs,
        "converged": int(done.converged.sum()),
        **means,
        "standard_deviations": spreads,
        "weights": done.weights[0].tolist(),
        "separable": proof and proof.separable,
        "update_bound": proof and proof.update_bound,
    }


def _headline(done: "Runs") -> str:
    runs, halted = len(done.updates), int(done.converged.sum())
    name, most = "Pocket" if done.pocket else "PLA", counted(int(done.updates.max()), "update")
    if halted == runs == 1:
        return f"{name} halted after {most}, with no mistake left."
    if halted == runs:
        mean = done.updates.mean()
        return f"{name} halted in all {runs:,} runs, after {mean:,.1f} updates on average."
    if not done.pocket:
        which = f" in {runs - halted:,} of {runs:,} runs" if runs > 1 else ""
        return f"PLA had not halted after {most}{which}."
    tested = "" if done.e_out is None else f" and test error {figure(done.e_out.mean(), 4)}"
    over = f", on average over {runs:,} runs" if runs > 1 else ""
    return f"After {most}, the pocket has E_in {figure(done.e_in.mean(), 4)}{tested}{over}."


def _facts(done: "Runs", proof: "Separability | None") -> list[tuple[str, str]]:
    runs = len(done.updates)
    facts = [("Order", ORDERS[done.order])]
    for key, name in MEASURES.items():
        values = getattr(done, key)
        if values is not None and (done.pocket or not key.startswith("last")):
            spread = values.std(ddof=1) if runs > 1 and values.min() < values.max() else 0
            beside = f" (standard deviation {figure(spread)})" if spread else ""
            facts.append((name, figure(values.mean(), 4) + beside))
    facts.append(
        ("Weights, first run" if runs > 1 else "Weights", wording.weights(done.weights[0]))
    )
    if proof is not None and proof.update_bound is not None:
        more = "" if done.converged.all() else "; raise --max-updates to see it halt"
        facts.append(("Bound", f"at most {wording.count(proof.update_bound)} updates{more}"))
    elif proof is not None and not done.pocket:
        facts.append(("Bound", "none: the rows are not separable. Try --pocket"))
    return facts
