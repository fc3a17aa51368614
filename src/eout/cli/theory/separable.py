"""`eout theory separable`: whether a plane separates a table's two classes."""

from typing import Annotated

from cyclopts import Parameter

from eout import theory
from eout.cli.flags import Reading
from eout.cli.output import say_json
from eout.cli.theory import wording
from eout.cli.theory.options import Drop, Json, Plot, Target, check_picture, draw
from eout.table.options import ReadOptions
from eout.text import counted, figure

MOST_PLACES = 200


def command(
    table: Annotated[str, Parameter(allow_leading_hyphen=True)],
    /,
    *,
    target: Target = "last",
    drop: Drop = (),
    plot: Plot = None,
    json: Json = False,
    reading: Reading | None = None,
) -> int:
    """Whether a plane separates a table's two classes, with proof.

    Gives the separator of largest margin, or a few rows that already cannot be
    separated.

    Example: eout theory separable train.dat

    Parameters
    ----------
    table
        Rows of numbers, with a column of labels. A picture takes two columns of numbers.
    """
    import numpy as np

    from eout.cli.theory.tables import read_labelled

    check_picture(plot)
    data = read_labelled(table, reading or ReadOptions(), target, drop)
    found = theory.separability(data.X, data.y)
    draw(plot, lambda axis: theory.plot_separability(axis, data.X, data.y))
    weights = None if found.weights is None else found.weights.tolist()
    if json:
        say_json(vars(found) | {"weights": weights, "n": len(data.y), "columns": data.columns})
        return 0
    size = f"{counted(len(data.y), 'row')} of {counted(len(data.columns), 'column')}"
    places = data.cells.places(np.array(found.rows), MOST_PLACES)
    radius = ("Radius", f"{figure(found.radius, 5)}, counting x0 = 1")
    if weights is None or found.margin is None or found.update_bound is None:
        proof = f"{places}: the convex hulls of their two classes meet"
        wording.answer(
            f"Not separable: no plane gets all {size} right, so PLA never halts.",
            wording.facts([("Proof", proof), radius]),
        )
        return 0
    best = "the largest possible" if found.optimal else "a larger one may exist"
    facts = [
        ("Margin", f"{figure(found.margin, 4)}, {best}"),
        radius,
        ("Weights", wording.weights(weights, short=found.margin > 1e-6 * found.radius)),
        ("Nearest rows", places),
    ]
    wording.answer(
        f"Separable: on {size}, PLA halts within {wording.count(found.update_bound)} "
        f"update{'' if found.update_bound == 1 else 's'}.",
        wording.facts(facts),
    )
    return 0
