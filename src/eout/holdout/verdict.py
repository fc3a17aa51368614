"""Whether the hold-out shows any signal, and whether the model beats every constant answer.

`learned` is tested only once `signal` is found, so on pure noise the chance of either is at most
delta in all.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from eout.arrays import Floats
from eout.bounds.gaffke import negative_mean_p_value
from eout.bounds.independence import class_p_value, fisher_p_value, rank_p_value
from eout.holdout.claims import delta_of, paid_p_value
from eout.holdout.details import root_mean_square
from eout.holdout.wording import draws_counted, p_text
from eout.measures.loss import Loss
from eout.measures.outcomes import Outcomes
from eout.text import quoted

# In comparing squared errors, this share of the largest errors is capped.
WILD_SHARE = 0.01


@dataclass(frozen=True)
class Judgement:
    signal: bool
    learned: bool
    reason: str


def judge(outcomes: Outcomes, loss: Loss, constant: float, confidence: float) -> Judgement:
    """`constant` is the best constant answer on the development rows."""
    sample = draws_counted(outcomes.draws.n, outcomes.draws.unit, "held-out")
    if not loss.classifies:
        clipped = replace(outcomes, predicted=loss.clipped(outcomes.predicted))
        return _judge_numbers(clipped, float(constant), confidence, sample)
    p_signal = _signal_in_classes(outcomes, confidence)
    if p_signal > delta_of(outcomes, confidence, decisions=outcomes.probabilities is None):
        reason = f"On {sample} the model's answers are not clearly related to the truth"
        return Judgement(False, False, f"{reason} ({p_text(p_signal)}).")
    hardest, p_value = _hardest_constant(outcomes.without(outcomes.pivot), loss)
    p_value = paid_p_value(p_value, outcomes)
    if p_value <= delta_of(outcomes, confidence, decisions=False):
        reason = f"On {sample} the model beats every constant answer ({p_text(p_value)})."
        return Judgement(True, True, reason)
    rival = "the constant answer that suits those rows best"
    if hardest == constant:
        rival = f"always answering {quoted(outcomes.labels[hardest])}"
    reason = (
        f"On {sample} the model tells the classes apart ({p_text(p_signal, shuffled=True)}), but "
        f"its decisions are not clearly better than {rival} ({p_text(p_value)})."
    )
    return Judgement(True, False, reason)


def _signal_in_classes(outcomes: Outcomes, confidence: float) -> float:
    """The p-value against "the outputs and the truth are independent". It uses probabilities where
    there are any, since a model that flags nobody may still rank well."""
    k, outputs = len(outcomes.labels), outcomes.probabilities
    delta = delta_of(outcomes, confidence, decisions=outputs is None)
    if outputs is None:
        outputs = (outcomes.predicted[:, None] == np.arange(k)).astype(float)
    rows = outcomes.draws.one_row_each(outputs[:, -1])
    outputs, truth = outputs[rows], outcomes.truth[rows]
    rng = outcomes.draws.random(truth)
    if k > 2:
        return class_p_value(outputs, truth, delta, rng)
    if outcomes.probabilities is not None:
        return rank_p_value(outputs[:, 1], (truth == 1).astype(float), delta, rng)
    return fisher_p_value(*np.bincount(2 * (truth != 1) + (outputs[:, 1] == 0), minlength=4))


def _hardest_constant(outcomes: Outcomes, loss: Loss) -> tuple[int, float]:
    """The constant answer that the model beats least clearly, and the p-value of that test.

    If some constant is as good as the model, the test against that one passes with probability at
    most delta. So each test runs at the full delta.
    """
    truth, draws = outcomes.truth, outcomes.draws
    codes = np.arange(max(len(outcomes.labels), int(truth.max(initial=0)) + 1))
    costs = loss.per_row(codes, np.full(len(codes), -1))
    at_stake = costs[truth]
    saved = at_stake - loss.per_row(truth, outcomes.predicted)
    # The model's loss less the constant's is at most the cost of the constant's own class.
    p_values = [
        negative_mean_p_value(draws.means(at_stake * (truth == code) - saved), costs[code])
        for code in codes
    ]
    worth = np.bincount(truth, at_stake * draws.weights, len(codes))
    hardest = max(codes.tolist(), key=lambda code: (p_values[code], worth[code]))
    return hardest, p_values[hardest]


def _judge_numbers(outcomes: Outcomes, mean: float, confidence: float, sample: str) -> Judgement:
    """Signal is that predictions rise with the target. Learning also beats the `mean`."""
    delta, outcomes = delta_of(outcomes, confidence), outcomes.where(np.isfinite(outcomes.truth))
    truth, draws = outcomes.truth, outcomes.draws
    predicted = np.where(np.isfinite(outcomes.predicted), outcomes.predicted, mean)
    rows = draws.one_row_each(predicted)
    p_value = rank_p_value(predicted[rows], truth[rows], delta, draws.random(np.argsort(truth)))
    if p_value > delta:
        reason = f"On {sample} predictions do not clearly rise with the target ({p_text(p_value)})."
        return Judgement(False, False, reason)
    cap = _usual_largest(np.abs(mean - truth))
    ours, constant = (
        root_mean_square(np.minimum(np.abs(guess - truth), cap), draws)
        for guess in (predicted, mean)
    )
    learned = ours < constant
    than = " and have less" if learned else ", but have no less"
    rising = f"On {sample} predictions rise with the target ({p_text(p_value, shuffled=True)})"
    return Judgement(True, learned, f"{rising}{than} squared error than the development mean.")


def _usual_largest(errors: Floats) -> float:
    """Twice the largest error but for a few, so that one wild cell cannot decide a comparison."""
    rank = max(len(errors) - 1 - math.ceil(WILD_SHARE * len(errors)), 0)
    return 2 * float(np.partition(errors, rank)[rank]) or math.inf
