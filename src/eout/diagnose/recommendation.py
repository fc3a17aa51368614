"""The one thing to do next, from the learning curve and the bias and variance."""

from dataclasses import dataclass
from typing import Literal

from eout.diagnose.curve import LearningCurve, RowsNeeded
from eout.diagnose.decomposition import BiasVariance
from eout.diagnose.yardstick import RMSE, round_count, title_of, worded
from eout.text import percent

Action = Literal[
    "more_rows", "more_test_rows", "better_columns", "simpler_model", "richer_model", "threshold"
]

FACTOR = 4
# More rows are worth getting if four times as many should cut the error by this share.
WORTHWHILE = 0.1
# A model whose variance is this share of its error is too rich for its rows.
UNSTEADY = 0.4
# With fewer rows than this, finding no pattern is no evidence that the columns are useless.
FEW_ROWS = 100


@dataclass(frozen=True)
class Recommendation:
    """`advice` is one clause for the summary, and `reason` gives the figures behind it."""

    action: Action
    advice: str
    reason: str


@dataclass(frozen=True)
class Circumstances:
    """What else is known without opening the hold-out.

    `signal` says whether the model clearly beats a constant. `slack` is how far above the error a
    certificate on this many test rows can be expected to lie. `simpler` and `richer` are options
    that would let in models which the search was not allowed to try.
    """

    signal: bool
    features: int
    slack: float | None
    simpler: str | None
    richer: str | None
    needed: RowsNeeded | None
    ranks: bool  # whether its probabilities tell the classes apart, whatever it decides


def recommend(
    curve: LearningCurve, parts: BiasVariance | None, known: Circumstances
) -> Recommendation:
    now, later = curve.forecast(1), curve.forecast(FACTOR)
    if now is None or later is None:
        return Recommendation(
            "more_rows",
            "get more rows: these are too few to say how many",
            f"{curve.rows:,} development rows are too few for a learning curve of this model.",
        )
    measure = f"validation {title_of(curve.loss)}"
    before, after = worded(now.error, curve.loss), worded(later.error, curve.loss)
    likely = f"{worded(later.lower, curve.loss)} to {worded(later.upper, curve.loss)}"
    rows = f"about {round_count(later.rows):,} training rows ({FACTOR} times as many)"
    change = f"leave the {measure} near {before}"
    if before != after:
        change = f"take the {measure} from about {before} to {after}"
    outlook = f"{rows} might {change} (likely {likely})"
    forecast = f"By the learning curve, {outlook}."
    gain = now.error - later.error
    # Halving the RMSE takes a quarter of the squared error, so its gains count double.
    falling = gain > WORTHWHILE * now.error / (2 if curve.loss == RMSE else 1)
    if not known.signal:
        return _without_signal(curve, known, outlook if falling else None)

    needed = known.needed
    short = needed is not None and needed.lower is not None and needed.lower > curve.rows
    if falling and known.simpler and parts and parts.variance > UNSTEADY * parts.error:
        advice = f"try a simpler model ({known.simpler}): this one has a high variance"
        return Recommendation("simpler_model", advice, f"{_variance(parts)} {forecast}")
    if short or (falling and (known.slack is None or 2 * gain >= known.slack)):
        advice = f"get more rows: {outlook}"
        return Recommendation(
            "more_rows", advice, f"The learning curve is still falling. {forecast}"
        )
    if known.slack is not None and known.slack > max(gain, WORTHWHILE * now.error):
        rows_help = "do less to lower the limit" if falling else "change little"
        if falling or not known.richer or known.slack > now.error / 2:
            return Recommendation(
                "more_test_rows",
                f"get more test rows: more training rows would {rows_help}",
                f"{forecast} A hold-out of this size puts the limit about "
                f"{worded(known.slack, curve.loss).replace('%', ' points')} above the error, which "
                "is more than those rows would gain.",
            )
    flat = "more training rows would change little"
    if known.richer:
        advice = f"try a richer model ({known.richer}): {flat}"
        reason = f"{forecast} What remains is bias or noise, and no richer model was tried."
        return Recommendation("richer_model", advice, reason)
    if now.error == 0:
        reason = f"The model made no mistakes in validation, so {flat}."
        return Recommendation("more_test_rows", f"test on fresh rows: {flat}", reason)
    reason = f"{forecast} What remains is noise, or something that these columns do not hold."
    return Recommendation("better_columns", f"look for better columns: {flat}", reason)


def _without_signal(
    curve: LearningCurve, known: Circumstances, outlook: str | None
) -> Recommendation:
    if known.ranks:
        advice = "say what each mistake costs (--cost), or ask for a threshold (--guarantee)"
        reason = (
            f"On the {curve.rows:,} development rows the model's probabilities tell the classes "
            "apart, but its decisions are not clearly better than a constant answer. That is usual "
            "where one class is rare and all mistakes cost the same."
        )
        return Recommendation("threshold", advice, reason)
    reason = (
        f"On the {curve.rows:,} development rows the model is not clearly better than a constant "
        "answer, so its curve says little. A weak pattern could still show in many more rows."
    )
    if curve.rows < max(FEW_ROWS, known.features):
        advice = f"get more rows: {curve.rows:,} are too few to tell a pattern from chance"
        advice += f"; if there is one, {outlook}" if outlook else ""
        return Recommendation("more_rows", advice, reason)
    if known.richer:
        advice = f"try a richer model ({known.richer}): this one finds no clear pattern"
        return Recommendation("richer_model", advice, reason)
    advice = "look for better columns: these show no clear pattern in the development rows"
    return Recommendation("better_columns", advice, reason)


def _variance(parts: BiasVariance) -> str:
    spread = f"their variance is {parts.variance / parts.error:.0%} of their error"
    if parts.loss == "zero_one":
        spread = f"each differs from their majority vote on about {percent(parts.variance)} of rows"
    return f"Models trained on different rows disagree: {spread}. No simpler model was tried."
