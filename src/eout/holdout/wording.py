"""How certificates and their figures are put into words."""

from typing import TYPE_CHECKING

from eout.text import counted, figure

if TYPE_CHECKING:
    # `eout plan` needs none of the result records, which are slow to import.
    from eout.results import Details


def p_text(p_value: float, *, shuffled: bool = False) -> str:
    """A p-value for a sentence. That of a permutation test, which is `shuffled`, gets "<=",
    since it cannot be below 1 over the number of shuffles.

    >>> p_text(0.04321), p_text(1e-30)
    ('p = 0.044', 'p < 0.0001')
    """
    sign = "<=" if shuffled else "="
    return "p < 0.0001" if p_value < 1e-4 else f"p {sign} {figure(p_value, 2, up=True)}"


def draws_counted(n: int, unit: str, adjective: str = "") -> str:
    """A number of rows or groups.

    >>> draws_counted(1, "groups"), draws_counted(1200, "rows", "test")
    ('1 group', '1,200 test rows')
    """
    return counted(n, f"{adjective} {unit[:-1]}".strip())


def rounded_up(count: int) -> int:
    """A forecast count, rounded up to two significant digits.

    >>> rounded_up(5123), rounded_up(59)
    (5200, 59)
    """
    step: int = 10 ** max(len(str(count)) - 2, 0)
    return -(-count // step) * step


def assumptions(unit: str, *, chose_threshold: bool = False) -> tuple[str, str]:
    """What every certificate takes on trust."""
    apart = ", apart from the threshold, for which the limit is widened" if chose_threshold else ""
    return (
        f"The test {unit} are independent draws from the same source as future {unit}.",
        f"The test {unit} played no part in training or choosing the model or this certificate"
        f"{apart}.",
    )


_METHODS = {
    "clopper_pearson": "exact binomial (Clopper-Pearson)",
    "order_statistic": "order statistic (Wilks)",
    "gaffke_dealt_pairs": "Gaffke's limit on independent pairs",
    "gaffke_weighted": "Gaffke's limit on weighted labels",
    "anytime_betting": "a betting limit that allows stopping at any time",
    "buehler": "exact limit on two rates (Buehler)",
    "gaffke": "Gaffke's limit on a bounded mean",
}


def method_name(method: str) -> str:
    """A certificate's method in words. A stored result may name one that is no longer used."""
    first = method.removesuffix("_plus_disagreement")
    return _METHODS.get(first, first.replace("_", " ")) + (
        " plus a limit on disagreement" if first != method else ""
    )


def rmse_and_r2(details: "Details") -> str:
    r2 = "" if details.r2 is None else f", R2 {figure(details.r2)}"
    return f"RMSE {figure(details.rmse or 0)}{r2}"
