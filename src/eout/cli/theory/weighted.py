"""`eout theory pla --cost`: the weighted pocket, beside copied rows and beside ignoring costs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from eout.cli.output import notify
from eout.cli.theory import wording
from eout.errors import InputError
from eout.text import counted, figure, quoted

if TYPE_CHECKING:
    from eout.cli.theory.tables import Labelled
    from eout.theory import Runs


@dataclass(frozen=True)
class Pocket:
    """One kind of pocket, which held that many `rows`. The rest are means over the runs.

    `standard_error` is that of `cost_in`. Copies never count in a cost or an error.
    """

    rows: int
    cost_in: float
    standard_error: float | None
    cost_out: float | None
    e_in: float


@dataclass(frozen=True)
class Pockets:
    """Three pockets under the same `costs`. `copied` is None if the copies would be too many."""

    costs: dict[str, float]
    weighted: Pocket
    copied: Pocket | None
    unweighted: Pocket


def compare(
    done: "Runs", run: Callable[..., "Runs"], cost: Mapping[str, float], data: "Labelled"
) -> Pockets:
    """Repeat the weighted run `done` on copied rows, and without its costs."""
    from eout.table.labels import canonical
    from eout.theory.copying import copied_rows
    from eout.theory.pla import errors
    from eout.theory.points import as_test_rows, classes_of

    costs, (n, columns) = done.costs, done.points.shape
    assert costs is not None
    test = None if data.test is None else as_test_rows(data.test, columns, data.y)

    def scored(runs: "Runs", rows: int) -> Pocket:
        paid = errors(runs.weights, done.points, done.signs, costs)
        spread = float(paid.std(ddof=1) / len(paid) ** 0.5) if len(paid) > 1 else None
        tested = None if test is None else float(errors(runs.weights, *test, costs).mean())
        return Pocket(rows, float(paid.mean()), spread, tested, float(runs.e_in.mean()))

    try:
        copies = len(copied_rows((done.signs > 0).astype(int), costs, columns))
    except InputError as error:
        notify(f"the rows were not copied: {error}")
        copied = None
    else:
        copied = scored(run(cost=cost, copy_rows=True), copies)
    pairs = zip(classes_of(data.y), costs, strict=True)
    named = {canonical(str(label)): value for label, value in pairs if label is not None}
    return Pockets(named, scored(done, n), copied, scored(run(), n))


def answer(pockets: Pockets, done: "Runs") -> None:
    """Print the three pockets in one table."""
    weighted, runs = pockets.weighted, len(done.updates)
    heads = {"cost_in": "Mean cost", "standard_error": "Std error", "cost_out": "Test cost"}
    heads = {key: head for key, head in heads.items() if getattr(weighted, key) is not None}
    heads["e_in"] = "E_in"
    rows = [["Pocket", "Rows held", *heads.values()]]
    for name, pocket in (
        ("weighted", weighted),
        ("on copied rows", pockets.copied),
        ("ignoring costs", pockets.unweighted),
    ):
        if pocket is not None:
            rows.append([name, f"{pocket.rows:,}", *(f"{getattr(pocket, k):.4f}" for k in heads)])
    costs = (f"{value:g} for a wrong {quoted(label)} row" for label, value in pockets.costs.items())
    facts = [
        ("Costs", ", ".join(costs)),
        ("Weights, first run" if runs > 1 else "Weights", wording.weights(done.weights[0])),
        (
            "Bounds",
            f"N is still {weighted.rows:,}, because copies are not new draws. Hoeffding's "
            f"inequality applies to the cost divided by {max(pockets.costs.values()):g}, "
            "which lies in [0, 1].",
        ),
    ]
    over = f", on average over {runs:,} runs" if runs > 1 else ""
    wording.answer(
        f"After {counted(int(done.updates.max()), 'update')}, the weighted pocket has a mean cost "
        f"of {figure(weighted.cost_in, 4)} on the training rows{over}.",
        wording.table(rows, words=1),
        wording.facts(facts),
    )
