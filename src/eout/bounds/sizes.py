"""How many test rows a claim needs. Each answer is None where no number of rows would do."""

import math

import numpy as np
from scipy.special import gammaln, ndtri, xlog1py, xlogy

from eout.arrays import Array, Floats, Ints
from eout.bounds.binomial import at_least, at_most, least_integer

# Beyond any real test set, and near where floats stop counting whole rows.
MOST_ROWS = 10**14
# Above this many expected errors or disagreements, exact sums are slow and change little.
MOST_EXACT_ERRORS = 10**7
MOST_EXACT_DISAGREEMENTS = 20_000
# Above this many rows of a class, a margin of under 4% takes the place of the exact average.
MOST_EXACT_CLASS_ROWS = 20_000


def _rows_that_allow(errors: Array, target: float, delta: float) -> Floats:
    """The real n at which so many errors have an upper limit of exactly `target`."""
    low = errors.astype(float)
    # By Chernoff's bound, a mean of 2 (k + ln(1 / delta)) + 1 is always enough.
    high: Floats = (2 * (low - math.log(delta)) + 1) / target
    for _ in range(60):
        middle = (low + high) / 2
        enough = at_most(errors, middle, target) <= delta
        low, high = np.where(enough, low, middle), np.where(enough, middle, high)
    return high


def _normal_rows(null: float, true: float, delta: float, assurance: float) -> float:
    """The normal approximation, continuity corrected, to the rows that tell two rates apart."""
    gap = abs(null - true)
    spread = max(
        -ndtri(delta) * math.sqrt(null * (1 - null))
        + ndtri(assurance) * math.sqrt(true * (1 - true)),
        0.0,
    )
    root = float(spread + math.sqrt(spread**2 + 4 * gap)) / (2 * gap)
    return root * root


def rows_to_certify(expected: float, target: float, delta: float, assurance: float) -> int | None:
    """The least n from which the exact limit is at most `target` with probability `assurance`.

    That probability is a sawtooth in n: it jumps up whenever one more error is allowed, and then
    sinks. So the answer is the first n after the last tooth whose low end is under `assurance`.

    >>> rows_to_certify(0.03, 0.05, 0.05, 0.8), rows_to_certify(0, 0.05, 0.05, 0.8)
    (694, 59)
    """
    if expected >= target:
        return None
    if target >= 1:
        return 1
    rough = _normal_rows(target, expected, delta, assurance)
    if rough > MOST_ROWS:
        return None
    if rough * target > MOST_EXACT_ERRORS:
        return math.ceil(rough)

    def tooth_is_safe(k: int) -> bool:
        end = _rows_that_allow(np.array(k + 1), target, delta)
        return bool(at_most(k, end, expected) >= assurance)

    # The chance at a tooth's real-valued end is below that at its last whole n. So this tooth and
    # all later ones stay above `assurance`, and only earlier ones are checked at whole numbers.
    top = least_integer(tooth_is_safe)
    while True:
        errors = np.arange(max(top - 32, -1), top)
        next_start = np.ceil(_rows_that_allow(errors + 1, target, delta) * (1 - 1e-15))
        failing = np.flatnonzero(at_most(errors, next_start - 1, expected) < assurance)
        if len(failing):
            return int(next_start[failing[-1]])
        top = int(errors[0])


def _likely_counts(n: int, share: float) -> tuple[Ints, Floats]:
    """The likely values of Binomial(n, share), and their probabilities up to a constant."""
    mean = n * share
    reach = 7 * math.sqrt(mean * (1 - share)) + 10
    m = np.arange(max(0, int(mean - reach)), min(n, int(mean + reach)) + 1)
    # The running sum stays precise for a huge n.
    log_weights = np.r_[0, np.cumsum(np.log(n - m[:-1]))] - gammaln(m + 1)
    log_weights += xlogy(m, share) + xlog1py(m[-1] - m, -share)
    return m, np.exp(log_weights - log_weights.max())


def rows_to_certify_class(
    expected: float, target: float, share: float, delta: float, assurance: float
) -> int | None:
    """Like `rows_to_certify`, for the error rate within a class that is a `share` of all rows.

    The class's count is binomial, so the chance of success is averaged over it.

    >>> rows_to_certify_class(0, 0.05, 0.1, 0.05, 0.8)
    650
    """
    own = rows_to_certify(expected, target, delta, assurance)
    if own is None or share == 1:
        return own
    # With this many rows the class all but surely has its `own` number.
    plenty = (own + 5 * math.sqrt(own * (1 - share)) + 10) / share
    if plenty > MOST_ROWS:
        return None
    if own > MOST_EXACT_CLASS_ROWS:
        return math.ceil(plenty)
    counts = np.arange(int(_likely_counts(int(plenty), share)[0][-1]) + 1)
    low, high = np.full(len(counts), -1), counts + 1
    while np.any(high - low > 1):
        middle = (low + high) // 2
        allowed = at_most(middle, counts, target) <= delta
        low, high = np.where(allowed, middle, low), np.where(allowed, high, middle)
    success = at_most(low, counts, expected) if target < 1 else np.ones(len(counts))

    def enough(n: int) -> bool:
        m, weights = _likely_counts(n, share)
        return bool(weights @ success[np.minimum(m, counts[-1])] >= assurance * weights.sum())

    # The sawtooth survives the averaging where the share is large, so look for its last dip.
    fewer = range(int(plenty), 0, -max(1, int(0.25 / share)))
    return least_integer(enough, next((n for n in fewer if not enough(n)), 1))


def _sign_test_power(disagreements: Array, win_rate: float, delta: float) -> Floats:
    """The chance that the two-sided sign test names the better model, given the disagreements."""
    low, high = disagreements // 2, disagreements + 1
    while np.any(high - low > 1):
        middle = (low + high) // 2
        significant = 2 * at_least(middle, disagreements, 0.5) <= delta
        low, high = np.where(significant, low, middle), np.where(significant, middle, high)
    return at_least(high, disagreements, win_rate)


def rows_to_compare(
    difference: float, disagreement: float, delta: float, assurance: float
) -> int | None:
    """The least n from which the sign test finds the better model with probability `assurance`.

    The models' error rates differ by `difference`; on a share `disagreement` of rows exactly one
    of the two is wrong.
    """
    if not 0 < difference <= disagreement:
        return None
    win_rate = (1 + difference / disagreement) / 2
    events = _normal_rows(0.5, win_rate, delta / 2, assurance) if win_rate > 0.5 else math.inf
    if events / disagreement > MOST_ROWS:
        return None
    if events > MOST_EXACT_DISAGREEMENTS:
        return math.ceil(events / disagreement)
    known: dict[int, float] = {}

    def enough(n: int) -> bool:
        m, weights = _likely_counts(n, disagreement)
        new = np.array([count for count in m.tolist() if count not in known], dtype=int)
        known.update(zip(new.tolist(), _sign_test_power(new, win_rate, delta), strict=True))
        return bool(weights @ [known[count] for count in m.tolist()] >= assurance * weights.sum())

    near = events / disagreement * (1 - 8 / math.sqrt(events))
    start = int(near) if near > 1 and not enough(int(near)) else 1
    n = least_integer(enough, start)
    # The test is discrete, so its power can dip again within about sqrt(events) further
    # disagreements. Later dips average out, since the number of disagreements is random.
    span = 4 * math.sqrt(events) * disagreement + 10
    later = range(n + int(span / disagreement), n, -max(1, int(0.25 / disagreement)))
    dip = next((rows for rows in later if not enough(rows)), None)
    return n if dip is None else least_integer(enough, dip)
