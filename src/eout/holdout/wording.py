"""How certificates and their figures are put into words."""

from eout.losses import QUANTILE, Loss
from eout.text import counted, figure, percent


def exact_percent(share: float) -> str:
    """A share that the user chose, such as a confidence, with none of its digits lost.

    >>> exact_percent(0.95), exact_percent(0.99999)
    ('95%', '99.999%')
    """
    return f"{100 * share:.15g}%"


def is_share(kind: str) -> bool:
    """Whether a loss of this kind is a share of rows."""
    return kind in ("zero_one", "tolerance")


def amount(value: float | None, kind: str, *, up: bool = False) -> str:
    """A loss in its own units. Limits are printed with `up`."""
    if value is None:
        return "unbounded"
    return percent(value, up=up) if is_share(kind) else figure(value, up=up)


def p_text(p_value: float) -> str:
    """A p-value for a sentence.

    >>> p_text(0.04321), p_text(1e-30)
    ('p = 0.044', 'p < 0.0001')
    """
    return "p < 0.0001" if p_value < 1e-4 else f"p = {figure(p_value, 2, up=True)}"


def draws_counted(n: int, unit: str, adjective: str = "") -> str:
    """A number of rows or groups.

    >>> draws_counted(1, "groups"), draws_counted(1200, "rows", "test")
    ('1 group', '1,200 test rows')
    """
    return counted(n, f"{adjective} {unit[:-1]}".strip())


def measure(loss: Loss) -> str:
    """The name of what a loss measures."""
    if loss.tolerance is not None:
        return f"share of errors above {loss.tolerance:.15g}"
    return {
        "zero_one": "error rate",
        "cost": "cost per row",
        "squared_error": "mean squared error",
        "absolute_error_quantile": f"{100 * QUANTILE:g}th percentile of absolute error",
    }[loss.kind]


def claim(loss: Loss, unit: str, upper: float, subject: str) -> str:
    """What a finite limit says about `subject`."""
    limit = amount(upper, loss.kind, up=True)
    grouped = unit == "groups"
    rows = "the rows of a new group, on average" if grouped else "new rows"
    if loss.kind == "zero_one":
        return f"{subject} is wrong on at most {limit} of {rows}"
    if loss.kind == "tolerance":
        return f"{subject} is off by more than {loss.tolerance:.15g} on at most {limit} of {rows}"
    if loss.kind == "cost":
        row = "row of a new group" if grouped else "new row"
        return f"{subject} costs at most {limit} per {row}, on average"
    if loss.range is not None:
        return (
            f"{subject}, clipped to [{loss.range[0]:.15g}, {loss.range[1]:.15g}], has a mean "
            f"squared error of at most {limit} (RMSE {figure(upper**0.5, up=True)}) on {rows}"
        )
    return f"{subject} is off by at most {limit} on at least {percent(QUANTILE)} of {rows}"


def assumptions(loss: Loss, unit: str) -> tuple[str, ...]:
    """All that a certificate takes on trust."""
    stated = [
        f"The test {unit} are independent draws from the same source as future {unit}.",
        f"The test {unit} played no part in training or choosing the model or this certificate.",
    ]
    if loss.range is not None:
        stated.append(f"Every future target lies in [{loss.range[0]:.15g}, {loss.range[1]:.15g}].")
    return tuple(stated)


_METHODS = {
    "clopper_pearson": "exact binomial (Clopper-Pearson)",
    "clopper_pearson_steps": "exact binomial (Clopper-Pearson) for each step of cost",
    "order_statistic": "order statistic (Wilks)",
    "betting": "betting bound",
}


def method_name(method: str) -> str:
    """A certificate's method in words."""
    first = method.removesuffix("_plus_disagreement")
    return _METHODS[first] + (" plus a limit on disagreement" if first != method else "")
