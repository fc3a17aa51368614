"""A result in a few lines of text, the answer first."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from eout.holdout.wording import amount, draws_counted, method_name
from eout.report.units import cut
from eout.results import Estimate, Finding
from eout.search.choice import Standing
from eout.text import counted, figure, listed, percent, quoted, wrapped

if TYPE_CHECKING:
    from eout.diagnose.diagnosis import Diagnosis
    from eout.fitting.result import Result

MOST_FINDINGS = 8
MOST_CLASSES = 6
MOST_STANDINGS = 6
# Findings that can make the headline a lie stand above it.
LOUD = ("target_leak", "repeated_look")
TITLES = {
    "pla": "perceptron",
    "pocket": "pocket perceptron",
    "stump": "decision stump",
    "logistic": "logistic regression",
    "ridge": "ridge regression",
    "lda": "linear discriminant",
    "qda": "quadratic discriminant",
    "naive_bayes": "naive Bayes",
    "spline": "additive splines",
    "tree": "decision tree",
    "kernel": "kernel ridge",
    "boosted": "boosted trees",
    "forest": "extra trees",
}


def summary(result: "Result", last: tuple[str, str] | None = None) -> str:
    """`last` is one more line, such as where the files are."""
    loud = [finding for finding in result.findings if finding.code in LOUD]
    quiet = [finding for finding in result.findings if finding.code not in LOUD]
    blocks = [
        *(wrapped(f"WARNING: {finding.message}") for finding in loud),
        wrapped(headline(result)),
        "\n".join(_line(name, text) for name, text in facts(result)),
        _leaderboard(result),
        _basis(result),
        _findings(quiet),
        _line(*last) if last else "",
    ]
    return "\n\n".join(block for block in blocks if block)


def headline(result: "Result") -> str:
    if result.certificate is None:
        estimate = known_estimate(result)
        return f"Untested: {_lowered(estimate.statement)}"
    statement = result.certificate.statement
    if result.verdict == "learned":
        return f"Learned: {_lowered(statement)}"
    return f"No evidence that anything was learned. {statement}"


def known_estimate(result: "Result") -> Estimate:
    """The estimate if it has been worked out. Printing a result should not start a long search."""
    waiting = result.assessment is None and "estimate" not in vars(result)
    return (None if waiting else result.estimate) or result.search_estimate


def title(learner: str) -> str:
    """A learner's name, or an average's, in words."""
    titles = [TITLES.get(name, name) for name in learner.split("+")]
    if len(titles) == 1:
        return titles[0]
    return f"average of {', '.join(titles[:-1])} and {titles[-1]}"


def describe_model(result: "Result") -> str:
    features, offered = result.model.features, result.columns_offered
    if not features:
        return "one constant answer, since no column helped"
    used = f"{len(features):,} of {counted(offered, 'column')}"
    if len(features) == offered > 1:
        return f"{title(result.model.learner)} on all {offered:,} columns"
    names = listed([cut(name, 60) for name in features], most=10)
    return f"{title(result.model.learner)} on {used}: {names}"


def readable_cost(result: "Result") -> str | None:
    """What the best readable model gives up, if it was not the one chosen."""
    chosen = next(line for line in result.leaderboard if line.chosen)
    readable = next((line for line in result.leaderboard if line.readable), None)
    if chosen.readable or readable is None:
        return None
    figures = f"{standing_error(result, readable)} against {standing_error(result, chosen)}"
    if readable.error <= chosen.error and result.model.classes:
        figures += ", but worse probabilities"
    return (
        f"the best readable model, {title(readable.learner)}, has {measure(result)} {figures} "
        "(--models readable)"
    )


def describe_task(result: "Result") -> str:
    labels = [quoted(label, 30) for label in result.model.classes]
    return f"{result.task} ({listed(labels, most=4)})" if labels else result.task


def facts(result: "Result") -> Iterator[tuple[str, str]]:
    """Named lines. One without a name continues the line above."""
    rows = result.rows
    yield "Target", f"{quoted(result.target)}, {describe_task(result)}"
    sides = [(rows.development, rows.development_groups), (rows.holdout, rows.holdout_groups)]
    shown = [f"{n:,}" + (f" in {counted(g, 'group')}" if g else "") for n, g in sides]
    sealed = f"{shown[1]} held out{'' if result.assessment else ' and still sealed'}"
    sealed = sealed if rows.holdout else "none held out"
    yield "Rows", f"{rows.read:,} read: {shown[0]} for development, {sealed}"
    yield "Model", describe_model(result)
    if cost := readable_cost(result):
        yield "Readable", cost
    yield from _tested(result)
    yield from _next(result)


def _tested(result: "Result") -> Iterator[tuple[str, str]]:
    held = result.assessment
    if held is None:
        own = result.search_estimate
        if known_estimate(result) is not own:
            yield "Search", f"its own score, {amount(own.value, own.loss)}, is optimistic"
        return
    yield "Hold-out", ("before the refit: " if _refitted(result) else "") + held.summary
    if result.verdict != "learned":
        yield "Why", _lowered(held.verdict_reason)
    if held.rmse is not None:
        r2 = "" if held.r2 is None else f", R2 {figure(held.r2)}"
        yield "Estimates", f"RMSE {figure(held.rmse)}{r2}"
    rates = [rate for rate in held.class_rates if rate.observed is not None]
    worst = sorted(rates, key=lambda rate: -(rate.observed or 0))[:MOST_CLASSES]
    for i, rate in enumerate(rate for rate in rates if rate in worst):
        limit = "" if rate.upper is None else f", at most {percent(rate.upper, up=True)}"
        wrong = f"{rate.errors:,} wrong of {rate.n:,} ({percent(rate.observed or 0)}{limit})"
        yield "" if i else "By class", f"{quoted(rate.label, 30)}: {wrong}"
    if len(rates) > len(worst):
        yield "", f"and {len(rates) - len(worst):,} more with fewer errors"
    if rates and result.rows.holdout_groups:
        yield "", "counted on one row of each group"
    if rates and _refitted(result):
        yield "", "these too are of the model before the refit"


def _refitted(result: "Result") -> bool:
    return result.certificate is not None and result.certificate.unlabeled is not None


def _basis(result: "Result") -> str:
    """What the certificate rests on."""
    certificate = result.certificate
    if certificate is None:
        return ""
    method = (
        f"{method_name(certificate.method)} on {draws_counted(certificate.n, certificate.unit)}"
    )
    lines = [
        _line("Method", method),
        *(_line("" if i else "Assumes", text) for i, text in enumerate(certificate.assumptions)),
    ]
    if certificate.model_digest:
        lines.append(_line("Digest", certificate.model_digest))
    return "\n".join(lines)


def _next(result: "Result") -> Iterator[tuple[str, str]]:
    """With the recommendation only if it has been worked out, which printing should not start."""
    held, diagnosis = result.assessment, vars(result).get("diagnosis")
    clauses, needed = [], None
    if diagnosis is not None and "recommendation" in vars(diagnosis):
        clauses.append(diagnosis.recommendation.advice)
        needed = diagnosis.rows_needed
        if result.certificate is not None and diagnosis.recommendation.action.endswith("_model"):
            clauses.append("another model's certificate needs fresh rows")
    # A tighter limit on a model that is no better than a constant is worth nothing.
    worthwhile = not _refitted(result) and (result.verdict == "learned" or not clauses)
    if held is not None and held.advice and worthwhile:
        clauses.append(held.advice)
    certificate = result.certificate
    if certificate is not None and 0 < (certificate.unlabeled or 0) < certificate.n:
        clauses.insert(0, "get more unlabelled rows: so few loosen the limit")
    if diagnosis is not None and clauses and _drifted(result, diagnosis):
        clauses.insert(0, "look into drift: the latest rows fare over twice as badly as validation")
    if clauses:
        yield "Next", "; ".join(clauses)
    limit = None if certificate is None else certificate.upper
    if needed is not None and (limit is None or limit > needed.max_error):
        goal = _lowered(needed.statement).removesuffix(".")
        enough = needed.upper is not None and needed.upper <= result.rows.development
        yield "Goal", goal + ", but this hold-out does not certify it" * (enough and bool(limit))


def _drifted(result: "Result", diagnosis: "Diagnosis") -> bool:
    """Whether a hold-out of the latest rows belies the learning curve."""
    held, curve = result.assessment, diagnosis.learning_curve
    if held is None or held.estimate is None or not curve.validation:
        return False
    latest = held.rmse if curve.loss == "rmse" else held.estimate.lower
    return latest is not None and latest > 2 * curve.validation[-1]


def measure(result: "Result") -> str:
    return "RMSE" if not result.model.classes else "cost" if result.model.costs else "error"


def standing_error(result: "Result", line: Standing) -> str:
    return percent(line.error) if measure(result) == "error" else figure(line.error)


def _leaderboard(result: "Result") -> str:
    board = result.leaderboard
    if len({line.learner for line in board}) < 2:
        return ""
    lines = [line for i, line in enumerate(board) if i < MOST_STANDINGS or line.chosen]
    width = max(len(line.learner) for line in lines) + 2
    text = [f"  {'Compared':<11}{'':<{width}}columns{measure(result):>9}{'score':>10}"]
    for line in lines:
        note = "chosen" if line.chosen else "dropped early" * (line.folds < board[0].folds)
        figures = f"{line.features:>7,}{standing_error(result, line):>9}{figure(line.score):>10}"
        text.append(f"{'':<13}{line.learner:<{width}}{figures}  {note}".rstrip())
    return "\n".join(text)


def _findings(findings: list[Finding]) -> str:
    lines = [finding.message for finding in findings[:MOST_FINDINGS]]
    if len(findings) > MOST_FINDINGS:
        lines.append(f"{len(findings) - MOST_FINDINGS:,} more are in result.json.")
    return "\n".join(_line("" if i else "Findings", text, "- ") for i, text in enumerate(lines))


def _line(name: str, text: str, bullet: str = "") -> str:
    return wrapped(text, f"  {name:<11}{bullet}")


def _lowered(sentence: str) -> str:
    return sentence[:1].lower() + sentence[1:]
