"""A guarantee: its statement for the top of a page, and the picture of its trade-off."""

import numpy as np

from eout.holdout.guarantees.tradeoff import Tradeoff, tradeoff
from eout.holdout.guarantees.words import threshold_text
from eout.model.rules import Clipped
from eout.palette import BLUE, INK, RED
from eout.report.blocks import Callout, Chart, Panel, Section
from eout.report.evaluation import Evaluation
from eout.report.svg.axes import Scale
from eout.report.svg.charts import chart, in_percent, share_scale, thinned
from eout.report.svg.plot import Series
from eout.results import Guarantee
from eout.text import capitalised, exact_percent, figure, percent

MOST_POINTS = 200


def guarantee_callout(guarantee: Guarantee | None) -> Callout | None:
    if guarantee is None:
        return None
    if not guarantee.met:
        first, _, rest = guarantee.statement.partition(". ")
        return Callout("failed", "Guarantee not met", f"{first}.", rest)
    price = f"In return, {guarantee.price}." if guarantee.price else ""
    if guarantee.certified:
        return Callout("learned", "Guaranteed", guarantee.statement, price)
    return Callout("untested", "Estimated, not guaranteed", guarantee.statement, price)


def guarantee_section(tested: Evaluation) -> Section | None:
    if (guarantee := tested.guarantee) is None:
        return None
    base = Clipped(tested.loss.settings.get("range"))
    found = tradeoff(guarantee, tested.outcomes, base, tested.decision)
    side = "at most" if guarantee.name in ("flagged", "error") else "at least"
    facts = [("Asked for", f"{found.aim} of {side} {exact_percent(guarantee.value)}")]
    if (at := found.chosen) is None or guarantee.threshold is None:
        sentence = (
            "No rule was kept. The curve may reach the dashed line and still certify nothing, "
            "since a limit needs a margin for chance."
        )
    else:
        sentence = (
            "The ring marks the rule that was kept. Its distance from the dashed line is the "
            "margin that allows for chance."
        )
        aim = "none" if np.isnan(found.aims[at]) else percent(found.aims[at])
        price = (percent if found.price_is_share else figure)(found.prices[at])
        if guarantee.name != "coverage":
            cut = threshold_text(guarantee.name, guarantee.threshold, tested.outcomes)
            facts.append(("Threshold", cut))
        facts.append(("Observed", f"{found.aim} {aim}; {found.price} {price}"))
    note = f"{tested.where} The curve shows what each rule did on them, and is an estimate."
    if not tested.outcomes.labels and tested.decision is None:
        note += " It is for intervals of one width."
    about = f"{capitalised(found.aim)} against {found.price}"
    picture = Panel("The trade-off", charts=[_chart(found, guarantee, about)], wide=False)
    return Section(
        "Guarantee", [picture, Panel("The choice", sentence, facts=facts, note=note, wide=False)]
    )


def _chart(found: Tradeoff, guarantee: Guarantee, about: str) -> Chart:
    x, y = share_scale(found.price), share_scale(found.aim)
    chosen = np.array([] if found.chosen is None else [found.chosen], int)
    if not found.price_is_share:
        # Covering the last few rows can take every label, which would hide the choice.
        near = found.aims <= max(0.99, (1 + guarantee.value) / 2)
        shown = np.concatenate([found.prices[: near.sum() + 1], found.prices[chosen]])
        x = Scale.linear(found.price, shown)
    if guarantee.name in ("error", "coverage"):
        end = 0.0 if guarantee.name == "error" else 1.0
        # The error among the first few answers is mostly chance.
        steady = found.aims[(found.prices < 0.95) | (guarantee.name != "error")]
        ends = np.nan_to_num([end, guarantee.value, *steady, *found.aims[chosen]])
        y = Scale.linear(found.aim, ends, in_percent) if np.ptp(ends) < 0.75 else y
    across, up = x.place(found.prices), y.place(found.aims)
    kept = np.union1d(thinned(across, up, MOST_POINTS), chosen)
    aims = np.where((across > 1) | (up > 1), np.nan, found.aims)
    series = [
        Series([x.low, x.high], [guarantee.value] * 2, RED, "dashed", "asked for"),
        Series(found.prices[kept], aims[kept], BLUE, "line", "observed"),
    ]
    if len(chosen):
        series.append(Series(found.prices[chosen], found.aims[chosen], INK, "ring", "chosen"))
    numbers = {
        "threshold": found.thresholds[kept],
        found.price: found.prices[kept],
        found.aim: found.aims[kept],
        "chosen": np.isin(kept, chosen),
    }
    return chart(series, x, y, about, numbers=numbers)
