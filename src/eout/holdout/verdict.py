"""Whether the hold-out shows that anything was learned."""

from dataclasses import replace

import numpy as np

from eout.arrays import Floats, Ints
from eout.bounds.betting import gain_p_value
from eout.bounds.paired import association_p_value, sign_p_value
from eout.checks import check_confidence
from eout.holdout.details import root_mean_square
from eout.holdout.wording import draws_counted, p_text
from eout.measures.loss import Loss
from eout.measures.outcomes import Outcomes
from eout.text import quoted


def judge(
    outcomes: Outcomes, loss: Loss, constant: float, confidence: float, seed: int
) -> tuple[bool, str]:
    """Whether the model learned, and why. `constant` is the development rows' best constant."""
    delta = check_confidence(confidence)
    if loss.classifies:
        return _judge_classes(outcomes, loss, delta)
    clipped = replace(outcomes, predicted=loss.clipped(outcomes.predicted))
    return _judge_numbers(clipped, float(constant), delta, seed)


def _against_constant(constant: int, right: Ints, wrong: Ints, costs: Floats, known: int) -> float:
    """The p-value against "always answering `constant` costs no more than the model".

    The model gains a class's cost on each row of another class that it gets right, and loses the
    constant's cost on each row of that class that it gets wrong. Only the `known` classes, which
    the model can predict, can bring a gain.
    """
    others = np.flatnonzero((np.arange(known) != constant) & (costs[:known] > 0))
    wins, stake = int(right[others].sum()), float(costs[constant])
    if wins == 0:
        return 1.0
    prizes = costs[others]
    if stake == 0 or prizes.min() == prizes.max():
        losses = int(wrong[constant]) if stake else 0
        return sign_p_value(wins, losses, stake / (stake + float(prizes[0])))
    gains = np.repeat([*prizes, -stake], [*right[others], wrong[constant]])
    return gain_p_value(gains, stake, float(prizes.max()))


def _judge_classes(outcomes: Outcomes, loss: Loss, delta: float) -> tuple[bool, str]:
    """Whether the model beats every constant answer, and why.

    If some constant is as good as the model, the test against that one passes with probability at
    most delta. So each test runs at the full delta.
    """
    draws, classes = outcomes.draws, outcomes.labels
    truth, predicted = draws.one_each(outcomes.truth), draws.one_each(outcomes.predicted)
    known = max(len(classes), int(predicted.max(initial=0)) + 1)
    count = max(known, int(truth.max(initial=0)) + 1)
    right = np.bincount(truth[truth == predicted], minlength=count)
    wrong = np.bincount(truth[truth != predicted], minlength=count)
    costs = loss.per_row(np.arange(count), np.full(count, -1))
    p_values = [_against_constant(c, right, wrong, costs, known) for c in range(count)]
    # Among equally hard constants, name the one that does best.
    hardest = max(range(count), key=lambda c: (p_values[c], costs[c] * (right[c] + wrong[c])))
    p_value = p_values[hardest]
    sample = draws_counted(draws.n, draws.unit, "held-out")
    if p_value <= delta:
        return True, f"On {sample} the model beats every constant answer ({p_text(p_value)})."
    answer = quoted(classes[hardest]) if hardest < len(classes) else "a label that it never saw"
    return False, (
        f"On {sample} the model is not clearly better than always answering {answer} "
        f"({p_text(p_value)})."
    )


def _judge_numbers(outcomes: Outcomes, mean: float, delta: float, seed: int) -> tuple[bool, str]:
    """Whether predictions rise with the target and beat the development `mean`, and why."""
    truth, draws = outcomes.truth, outcomes.draws
    predicted = np.where(np.isfinite(outcomes.predicted), outcomes.predicted, mean)
    # A target that could not be read favours neither side.
    known = np.isfinite(truth)
    x, y = draws.one_each(predicted), draws.one_each(truth)
    rng = np.random.default_rng(seed % 2**64)
    p_value = association_p_value(x[np.isfinite(y)], y[np.isfinite(y)], delta, rng)
    sample = draws_counted(draws.n, draws.unit, "held-out")
    evidence = p_text(p_value)
    if p_value > delta:
        return False, f"On {sample} predictions do not clearly rise with the target ({evidence})."
    ours, constant = (
        root_mean_square(np.where(known, guess - truth, 0.0), draws) for guess in (predicted, mean)
    )
    rising = f"On {sample} predictions rise with the target ({evidence})"
    if ours < constant:
        return True, f"{rising} and have less squared error than the development mean."
    return False, f"{rising}, but have no less squared error than the development mean."
