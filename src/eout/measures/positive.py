"""The positive class: the one to which recall, precision, AUC and thresholds refer."""

from collections.abc import Callable, Sequence

from eout.costs import Costs
from eout.errors import InputError
from eout.table.labels import truth_pair
from eout.text import did_you_mean, quoted


def positive_class(
    given: str | None,
    keys: Sequence[str],
    key: Callable[[str], str],
    costs: Costs | None,
    counts: Sequence[int] = (),
) -> int | None:
    """The code of the label `given`, or else of the costliest class, the yes of a yes-or-no pair,
    or the rarer of two classes by their development `counts`. None if nothing settles it.

    Test rows are never counted, since they must not choose what is claimed about them.

    >>> [positive_class(None, keys, str, None, (9, 80)) for keys in (["no", "yes"], ["a", "b"])]
    [1, 0]
    """
    if given is not None:
        if key(given) not in keys:
            raise InputError(
                f"--positive names {quoted(given)}, but the target has no such label. "
                + did_you_mean(given, keys)
            )
        return keys.index(key(given))
    prices = () if costs is None else costs.for_classes(keys).values
    if prices and prices.count(max(prices)) == 1:
        return prices.index(max(prices))
    if len(keys) != 2:
        return None
    if pair := truth_pair(list(keys)):
        return keys.index(pair[1])
    return int(counts[1] <= counts[0]) if counts else None
