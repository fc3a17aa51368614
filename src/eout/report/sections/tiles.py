"""The few figures at the top of a page, each as (label, value, note)."""

from collections.abc import Sequence

from eout.holdout.wording import draws_counted
from eout.measures.loss import Loss
from eout.measures.registry import MEASURES
from eout.results import Baseline, Certificate, Details, Guarantee, Measured
from eout.text import capitalised, exact_percent, figure, quoted

Tile = tuple[str, str, str]


def certificate_tiles(
    certificate: Certificate, loss: Loss, tested: str, more: str = ""
) -> list[Tile]:
    """`tested` is the adjective for the test rows, and `more` is said after them."""
    rows = draws_counted(certificate.n, certificate.unit, tested)
    sure = f"{loss.title}, at {exact_percent(certificate.confidence)} confidence"
    return [
        ("Certified limit", loss.amount(certificate.upper, up=True), sure),
        ("Observed", loss.amount(certificate.observed), f"on {rows}{more}"),
    ]


def constant_tiles(constant: Baseline | None, loss: Loss) -> list[Tile]:
    if constant is None:
        return []
    answer = figure(constant.value or 0) if constant.label is None else quoted(constant.label, 30)
    return [("Without a model", loss.amount(constant.observed), f"always answering {answer}")]


def main_measure_tiles(
    measures: Sequence[Measured], details: Details | None, guarantee: Guarantee | None
) -> list[Tile]:
    """The first measure that the guarantee does not state already, or else a regression's RMSE."""
    stated = None if guarantee is None or not guarantee.met else guarantee.name
    for one in measures:
        if one.by is None and one.observed is not None and one.name != stated:
            measure = MEASURES[one.name]
            note = "an estimate" if one.limit is None else f"certified {measure.bound(one.limit)}"
            note += f"; {one.reason}" if one.limit is not None and one.reason else ""
            return [(capitalised(measure.title), measure.amount(one.observed), note)]
    if details is None or details.rmse is None:
        return []
    r2 = "" if details.r2 is None else f"; R² {figure(details.r2)}"
    return [("RMSE", figure(details.rmse), f"an estimate{r2}")]
