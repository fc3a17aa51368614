"""`eout plan`: how many rows a claim needs, before any are collected."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Annotated, Literal

from eout.checks import check_confidence
from eout.cli.counts import MaybeCount
from eout.cli.help import section
from eout.cli.output import say, say_json
from eout.errors import InputError
from eout.holdout.wording import draws_counted
from eout.text import counted, exact_percent, wrapped

CERTIFY = section("Test rows to certify an error rate", 1)
COMPARE = section("Test rows to tell two models apart", 2)
TRAIN = section("Training rows by the classical bounds", 3)
SHARED = section("For every plan", 4)


@dataclass(frozen=True)
class Plan:
    """`rows` is None where no number would do. The classical sizes have no `assurance`."""

    rows: int | None
    method: str
    confidence: float
    assurance: float | None
    statement: str


def command(
    *,
    max_error: Annotated[float | None, CERTIFY] = None,
    expected_error: Annotated[float | None, CERTIFY] = None,
    class_share: Annotated[float | None, CERTIFY] = None,
    difference: Annotated[float | None, COMPARE] = None,
    disagreement: Annotated[float | None, COMPARE] = None,
    hypotheses: Annotated[MaybeCount, TRAIN] = None,
    vc_dimension: Annotated[MaybeCount, TRAIN] = None,
    growth: Annotated[Literal["sauer", "power"] | None, TRAIN] = None,
    epsilon: Annotated[float | None, TRAIN] = None,
    confidence: Annotated[float, SHARED] = 0.95,
    assurance: Annotated[float, SHARED] = 0.8,
    json: Annotated[bool, SHARED] = False,
) -> int:
    """Work out how many rows a claim needs.

    Example: eout plan --max-error 0.05 --expected-error 0.03
    Example: eout plan --max-error 0.2 --expected-error 0.1 --class-share 0.05
    Example: eout plan --difference 0.02 --disagreement 0.1
    Example: eout plan --vc-dimension 3 --epsilon 0.1

    Parameters
    ----------
    max_error
        The error rate to certify, such as 0.05. Needs --expected-error.
    expected_error
        The error rate that you expect the model really has.
    class_share
        The two error rates are those of one class, such as 1 - recall, and the class is this
        share of all rows.
    difference
        The gap between two models' error rates to detect. Needs --disagreement.
    disagreement
        The share of rows on which exactly one of the two models is wrong.
    hypotheses
        The size of a finite class of hypotheses, such as 100 or 1e30. Needs --epsilon.
    vc_dimension
        The VC dimension of a class of hypotheses. Needs --epsilon.
    growth
        With --vc-dimension: Sauer's sum (the default), or the power N^d that courses use.
    epsilon
        The largest gap to allow between training error and true error.
    confidence
        The confidence of the certificate, test or bound.
    assurance
        The chance that a test set of the planned size succeeds.
    json
        Print one JSON document.
    """
    check_confidence(confidence)
    check_confidence(assurance, "--assurance")
    options = {
        "--max-error": max_error,
        "--expected-error": expected_error,
        "--class-share": class_share,
        "--difference": difference,
        "--disagreement": disagreement,
        "--hypotheses": hypotheses,
        "--vc-dimension": vc_dimension,
        "--growth": growth,
        "--epsilon": epsilon,
    }
    given = [name for name, value in options.items() if value is not None]
    rates = 2 if class_share is None else 3
    if max_error is not None and expected_error is not None and len(given) == rates:
        plan = _to_certify(max_error, expected_error, class_share, confidence, assurance)
    elif difference is not None and disagreement is not None and len(given) == 2:
        plan = _to_compare(difference, disagreement, confidence, assurance)
    elif hypotheses is not None and epsilon is not None and len(given) == 2:
        plan = _finite_class(hypotheses, epsilon, confidence)
    elif vc_dimension is not None and epsilon is not None and len(given) == 2 + bool(growth):
        plan = _vc_class(vc_dimension, epsilon, confidence, growth or "sauer")
    else:
        raise InputError(
            (f"cannot plan from {' and '.join(given)}. " if given else "nothing to plan. ")
            + "Give one pair: --max-error and --expected-error, --difference and --disagreement, "
            "--hypotheses and --epsilon, or --vc-dimension and --epsilon."
            + ("" if class_share is None else " --class-share goes with the first pair.")
        )
    if json:
        say_json(plan)
    else:
        say(wrapped(plan.statement))
    return 0


def _check_share(value: float, name: str) -> None:
    if not 0 <= value <= 1:
        raise InputError(f"{name} must be a share from 0 to 1, such as 0.05, not {value:g}.")


def _to_certify(
    target: float, expected: float, share: float | None, confidence: float, assurance: float
) -> Plan:
    from eout.bounds.sizes import rows_to_certify_class

    _check_share(target, "--max-error")
    _check_share(expected, "--expected-error")
    if share is not None and not 0 < share <= 1:
        raise InputError(
            f"--class-share must be above 0 and at most 1, such as 0.05, not {share:g}."
        )
    rows = rows_to_certify_class(expected, target, share or 1, 1 - confidence, assurance)
    whose = "rows" if share is None else "one class's rows"
    model = f"a model that is wrong on {exact_percent(expected)} of {whose}"
    limit = f"a limit of {exact_percent(target)}"
    if share is not None:
        limit += f" (a recall or specificity of {100 - 100 * target:.12g}%)"
    if rows is not None:
        statement = (
            f"{draws_counted(rows, 'rows', 'test')}: with that many or more, {model} has at least "
            f"{_a(exact_percent(assurance))} chance of certifying {limit} with "
            f"{exact_percent(confidence)} confidence."
        )
        if share is not None:
            statement += (
                f" About {round(rows * share):,} of them will be of that class, and the plan "
                "allows for chance in that number. It is for this limit alone, as --require "
                "tests it."
            )
    else:
        statement = (
            f"No {'realistic ' if expected < target else ''}number of test rows can be counted on "
            f"to certify {limit} for {model}: the limit must lie clearly above the true error. "
            "Raise --max-error, or improve the model."
        )
    return Plan(rows, "clopper_pearson", confidence, assurance, statement)


def _to_compare(
    difference: float, disagreement: float, confidence: float, assurance: float
) -> Plan:
    from eout.bounds.sizes import rows_to_compare

    _check_share(difference, "--difference")
    _check_share(disagreement, "--disagreement")
    if difference > disagreement:
        raise InputError(
            "--difference cannot exceed --disagreement: error rates differ only through rows on "
            "which one model alone is wrong."
        )
    rows = rows_to_compare(difference, disagreement, 1 - confidence, assurance)
    if rows is not None:
        statement = (
            f"{draws_counted(rows, 'rows', 'test')}: with that many or more, there is at least "
            f"{_a(exact_percent(assurance))} chance of telling apart, with "
            f"{exact_percent(confidence)} confidence, two models whose error rates are "
            f"{100 * difference:.15g} percentage points apart, if exactly one of them is wrong on "
            f"{exact_percent(disagreement)} of rows."
        )
    else:
        statement = (
            "No realistic number of test rows can tell apart two models whose error rates are "
            "equal, or as good as equal."
        )
    return Plan(rows, "sign_test", confidence, assurance, statement)


def _a(share: str) -> str:
    """A percentage with its article.

    >>> _a("80%"), _a("90%"), _a("11%")
    ('an 80%', 'a 90%', 'an 11%')
    """
    return f"an {share}" if share.startswith(("8", "11", "18")) else f"a {share}"


def _sufficient(rows: int, method: str, family: str, epsilon: float, confidence: float) -> Plan:
    statement = (
        f"{counted(rows, 'training row')}: with that many, every hypothesis in {family} has a "
        f"training error within {epsilon:.15g} of its true error, with "
        f"{exact_percent(confidence)} confidence. This is sufficient; far fewer often do."
    )
    return Plan(rows, method, confidence, None, statement)


def _finite_class(hypotheses: int, epsilon: float, confidence: float) -> Plan:
    from eout.theory.bounds import finite_sample_size

    if hypotheses < 1:
        raise InputError(f"--hypotheses must be at least 1, not {hypotheses}.")
    rows = finite_sample_size(hypotheses, epsilon, 1 - confidence)
    size = f"{hypotheses:,}" if hypotheses < 10**15 else f"{Decimal(hypotheses):.3g}"
    return _sufficient(rows, "hoeffding_union", f"a class of {size}", epsilon, confidence)


def _vc_class(dimension: int, epsilon: float, confidence: float, growth: str) -> Plan:
    from eout.theory.bounds import vc_sample_size

    rows = vc_sample_size(dimension, epsilon, 1 - confidence, growth)
    family = f"a class of VC dimension {dimension:,}"
    return _sufficient(rows, f"vc_{growth}", family, epsilon, confidence)
