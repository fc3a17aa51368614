"""A guarantee as a record: what it promises, and what it costs in the user's words."""

import numpy as np

from eout.arrays import Array
from eout.holdout.guarantees.kinds import Request, Search
from eout.holdout.guarantees.search import GRID_DIGITS, Shortfall
from eout.holdout.wording import draws_counted, rounded_up
from eout.measures.outcomes import Outcomes
from eout.model.decisions import Decision, LabelSets
from eout.results import Guarantee
from eout.text import exact_percent, figure, percent, quoted


def guarantee_of(
    request: Request, search: Search, *, timed: bool = False, column: str | None = None
) -> Guarantee:
    """Rows in time order are no sample of the future, so a `timed` guarantee is an estimate.
    `column` names the model where a run has several."""
    whose = "" if column is None else f" for {quoted(column, 40)}"
    name, value, decision, outcomes = request.name, request.value, search.decision, search.outcomes
    if decision is None:
        assert search.shortfall is not None
        statement = _unmet(request, search.shortfall, outcomes, timed, whose)
        return Guarantee(name, value, False, None, statement, False, None)
    if timed:
        promise = _promise(request, decision, outcomes, "the latest")
        statement = (
            f"By the latest rows, {promise}. This is an estimate, not a guarantee: no limit covers "
            "the future."
        )
    else:
        promise = _promise(request, decision, outcomes, "new")
        counted = ", where each group counts once" if outcomes.draws.unit == "groups" else ""
        sure = f"{exact_percent(request.confidence)} confidence{whose}"
        statement = f"With {sure}, {promise}{counted}."
    price = _price(request, decision, outcomes)
    return Guarantee(name, value, True, decision.threshold, statement, not timed, price)


def threshold_text(name: str | None, threshold: float, outcomes: Outcomes) -> str:
    """The threshold, rounded in the direction that keeps the guarantee of this name, and with
    enough digits to decide every test row as the exact one does."""
    if name == "error":
        return figure(threshold, GRID_DIGITS)
    assert outcomes.scores is not None
    up, down = name in ("specificity", "flagged"), name == "recall"
    flagged = outcomes.predicted == outcomes.positive
    for digits in range(4 if up or down else GRID_DIGITS, 17):
        text = figure(threshold, digits, up=up, down=down)
        if np.array_equal(outcomes.scores >= float(text.replace(",", "")), flagged):
            return text
    return repr(threshold)


def _promise(request: Request, decision: Decision, outcomes: Outcomes, which: str) -> str:
    share = exact_percent(request.value)
    if request.name == "coverage":
        holder = "set of labels" if outcomes.labels else "interval"
        if outcomes.labels and request.development is None:
            # No model keeps this rule, so the sentence must give it.
            least = figure(decision.threshold, 4, down=True)
            holder += f" (the prediction, and any label at a probability of {least} or more)"
        return f"at least {share} of {which} rows have the truth in their {holder}"
    cut = threshold_text(request.name, decision.threshold, outcomes)
    if decision.kind == "abstention":
        return (
            f"answering only at a probability of {cut} or more is wrong on at most {share} of "
            f"{which} rows that are answered"
        )
    label = quoted(outcomes.labels[outcomes.positive or 0], 30)
    score = "score" if outcomes.probabilities is None else "probability"
    does = {
        "recall": f"catches at least {share} of {which} {label} rows",
        "specificity": f"leaves at least {share} of {which} rows that are not {label} unflagged",
        "precision": f"is right on at least {share} of {which} rows that it flags",
        "flagged": f"flags at most {share} of {which} rows",
    }
    return f"flagging {label} at a {score} of {cut} or more {does[request.name]}"


def _price(request: Request, decision: Decision, outcomes: Outcomes) -> str:
    """What the rule gave up, as observed on the test rows."""
    weights, probabilities = outcomes.draws.weights, outcomes.probabilities

    def share(rows: Array, among: Array | slice = slice(None)) -> str:
        total = weights[among].sum()
        return percent(float(weights[among] @ rows[among] / total)) if total else "none"

    if decision.kind == "threshold":
        flagged, positive = outcomes.flagged, outcomes.is_positive
        label = quoted(outcomes.labels[outcomes.positive or 0], 30)
        return (
            f"it flags {share(flagged)} of the test rows: {share(flagged, positive)} of those that "
            f"are {label}, and {share(flagged, ~positive)} of the others"
        )
    if decision.kind == "abstention":
        left = outcomes.sureness < decision.threshold * (1 - request.tie)
        return f"it leaves {share(left)} of the test rows to a person"
    if probabilities is not None:
        sizes = (
            LabelSets(decision, request.base, outcomes.labels).members(probabilities).sum(axis=1)
        )
        if (sizes == 1).all():
            return "each set of the test rows has just one label"
        mean = figure(float(np.average(sizes, weights=weights)))
        return f"a set has {mean} labels on average, and {share(sizes == 1)} of sets have just one"
    ends = decision.rule(request.base, (), None).columns(outcomes.predicted[:, None])
    narrow, usual, wide = np.nanquantile(ends["upper"] - ends["lower"], [0.1, 0.5, 0.9])
    if figure(narrow) == figure(wide):
        # Users apply this width, so it rounds up, though not for the noise in its last digits.
        return f"each interval is {figure(float(f'{usual:.8g}'), up=True)} wide"
    return (
        f"the typical interval is {figure(usual)} wide, and most are from {figure(narrow)} to "
        f"{figure(wide)} wide"
    )


def _unmet(
    request: Request, shortfall: Shortfall, outcomes: Outcomes, timed: bool, whose: str
) -> str:
    draws, at_most = outcomes.draws, request.name in ("flagged", "error")
    reached = shortfall.attainable if at_most else 1 - shortfall.attainable
    best = figure(reached, up=at_most, down=not at_most)
    remedy = f"More {draws.unit} are unlikely to help; that takes a better model or a lower aim."
    if shortfall.draws is not None:
        more = draws_counted(rounded_up(shortfall.draws - draws.n), draws.unit, "more test")
        remedy = f"It would take about {more}."
        if request.name in ("precision", "error"):
            remedy += " That assumes the best rate seen here, so it can take far more."
    return (
        f"The guarantee {request.name}={request.value:g} is not met{whose}, so no rule is kept. "
        f"These {draws_counted(draws.n, draws.unit, 'test')} could "
        f"{'support' if timed else 'certify'} only about {request.name}={best}. {remedy}"
    )
