"""The weights that ARFF and SVMlight files may give their rows."""

from collections.abc import Iterable

from eout.results import Finding
from eout.text import figure


def ignored_weights(weights: Iterable[float], name: str) -> tuple[Finding, ...]:
    """A finding if rows have unequal weights, since eout counts every row once."""
    distinct = set(weights)
    if len(distinct) < 2:
        return ()
    message = (
        f"{name} gives its rows weights from {figure(min(distinct))} to {figure(max(distinct))}, "
        "which are ignored: each row counts once, in training and in the certificate. If the "
        "weights stand for the costs of errors, give --cost."
    )
    return (Finding("weights_ignored", None, message),)
