"""The `--cost LABEL=COST` option."""

from collections.abc import Iterable

from eout.errors import InputError
from eout.losses import non_negative
from eout.text import quoted


def parse_costs(options: Iterable[str] | None) -> dict[str, float]:
    """Costs by label. A label may hold `=` itself, so each option is split at its last one.

    >>> parse_costs(["<=50K=2", "yes=0.5"])
    {'<=50K': 2.0, 'yes': 0.5}
    """
    costs: dict[str, float] = {}
    for option in options or ():
        label, _, number = option.rpartition("=")
        try:
            value = float(number)
        except ValueError:
            label = ""
        if not label:
            raise InputError(f"--cost {quoted(option)} is not LABEL=COST, as in --cost yes=5.")
        if costs.setdefault(label, non_negative(value, f"the cost of {quoted(label)}")) != value:
            raise InputError(f"--cost gives {quoted(label)} two different costs. Keep one.")
    return costs
