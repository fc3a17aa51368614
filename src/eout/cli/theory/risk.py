"""`eout theory risk`: structural risk minimisation over the degree of a polynomial."""

from typing import Annotated

from cyclopts import Parameter

from eout import theory
from eout.cli.flags import Reading
from eout.cli.output import say_json
from eout.cli.theory import options, wording
from eout.table.options import ReadOptions


def command(
    table: Annotated[str, Parameter(allow_leading_hyphen=True)],
    /,
    *,
    max_degree: int | None = None,
    test: str | None = None,
    target: options.Target = "last",
    drop: options.Drop = (),
    delta: options.Delta = None,
    confidence: options.Confidence = None,
    growth: options.Growth = "sauer",
    seed: options.Seed = 0,
    plot: options.Plot = None,
    json: options.Json = False,
    reading: Reading | None = None,
) -> int:
    """Choose a polynomial degree by structural risk minimisation.

    For each degree: the training error of a polynomial's sign, the VC penalty,
    and their sum.

    Example: eout theory risk train.dat --max-degree 4 --plot risk.png

    Parameters
    ----------
    table
        Rows of numbers, with a column of labels.
    max_degree
        The highest degree to try. [default: 6, or the highest with at most 500 terms]
    test
        A table with the same columns, to measure each degree's error on.
    """
    from eout.cli.theory.tables import read_labelled

    options.check_picture(plot)
    delta = options.delta_of(delta, confidence)
    data = read_labelled(table, reading or ReadOptions(), target, drop, test)
    curve = theory.polynomial_risk(
        data.X, data.y, max_degree, delta=delta, growth=growth, test=data.test, seed=seed
    )
    options.draw(plot, lambda axis: theory.plot_risk(axis, curve))
    if json:
        say_json(curve)
        return 0
    rows = [["Degree", "VC dimension", "E_in", "Penalty", "Bound", "Test error" if test else ""]]
    for degree, level in enumerate(curve.levels):
        penalty = wording.limit(level.penalty).split()[0]
        tested = "" if level.e_out is None else f"{level.e_out:.4f}"
        found = [f"{level.e_in:.4f}", penalty, wording.limit(level.bound), tested]
        rows.append([str(degree), f"{level.d_vc:,}", *found])
    bound = curve.levels[curve.best].bound
    claim = f"{wording.surely(delta)}, its E_out is at most {wording.limit(bound)}."
    if bound >= 1:
        claim = "But every bound is vacuous: these rows are too few for the VC bound to choose."
    wording.answer(f"Degree {curve.best} has the least bound. {claim}", wording.table(rows))
    return 0
