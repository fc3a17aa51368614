"""Gates, which pass only on certified limits: `--max-error`, `--require` and `--guarantee`."""

from collections.abc import Sequence

from eout.checks import non_negative
from eout.errors import InputError
from eout.measures.loss import Loss
from eout.measures.registry import MEASURES
from eout.results import Certificate, Guarantee, Requirement
from eout.text import exact_percent


def check_max_error(max_error: float | None, loss: Loss) -> None:
    """Refuse a gate that makes no sense, such as 5 for 5%, which every model would pass."""
    if max_error is not None and non_negative(max_error, "--max-error") >= 1 and loss.is_share:
        raise InputError(
            f"--max-error is a share of rows here, so {max_error:g} would pass any model. "
            f"For {max_error:g}%, write {max_error / 100:g}."
            + (" For the size of errors, give --task regression." if loss.classifies else "")
        )


def unmet(
    certificate: Certificate | None,
    max_error: float | None,
    requirements: Sequence[Requirement],
    guarantee: Guarantee | None,
) -> tuple[str, ...]:
    """A sentence for each condition that the user set and that is not met."""
    failed = [gate(certificate, max_error), *(_refusal(one) for one in requirements if not one.met)]
    if guarantee is not None and not guarantee.met:
        failed.append(f"--guarantee {guarantee.name}={guarantee.value:g} is not met.")
    return tuple(filter(None, failed))


def conditions(
    loss: str,
    max_error: float | None,
    certificate: Certificate | None,
    requirements: Sequence[Requirement],
) -> list[Requirement]:
    """All the conditions of a gate, with `--max-error` as one on the `loss`."""
    if max_error is None:
        return list(requirements)
    limit = None if certificate is None else certificate.upper
    met = limit is not None and limit <= max_error
    return [Requirement(loss, max_error, limit, met), *requirements]


def _refusal(requirement: Requirement) -> str:
    measure, limit = MEASURES[requirement.name], requirement.limit
    cause = (
        "has no certified limit"
        if limit is None
        else f"is certified only as {measure.bound(limit)}"
    )
    asked = f"--require {requirement.name}={requirement.value:.15g}"
    return f"{asked} is not met: {measure.title} {cause}."


def gate(certificate: Certificate | None, max_error: float | None) -> str | None:
    """None if the gate is met (or there is none), else a sentence that says why not."""
    if max_error is None:
        return None
    if certificate is None:
        return f"--max-error {max_error:.15g} is not met: there is no certificate."
    if certificate.upper is None:
        return f"--max-error {max_error:.15g} is not met: there is no finite limit."
    if certificate.upper <= max_error:
        return None
    loss = MEASURES[certificate.loss]
    allowed = exact_percent(max_error) if loss.is_share else f"{max_error:.15g}"
    limit = loss.amount(certificate.upper, up=True)
    return f"--max-error is not met: the certified limit, {limit}, is above {allowed}."
