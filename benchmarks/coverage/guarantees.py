"""Each kind of guarantee, and the limits that are printed beside a threshold."""

import numpy as np
from scipy import stats

from benchmarks.coverage.scored import Scored, against, worst
from benchmarks.coverage.study import CONFIDENCE, ZERO_ONE, case
from eout.certifying.answers import Answers
from eout.holdout.certificate import issue_certificate
from eout.holdout.guarantees.kinds import Request, find_rule
from eout.holdout.measuring import Measuring
from eout.measures.error_quantile import ErrorQuantile
from eout.measures.options import ClaimOptions
from eout.measures.outcomes import Outcomes
from eout.measures.registry import gated_measures
from eout.model.decisions import TIE, Decision
from eout.model.rules import Clipped, LeastCost

PLAIN, RARE, TIED = Scored(), Scored(share=0.05), Scored(levels=12)
NOTHING_CLAIMED = (np.nan, 0)


def searched(rng, name, value, source, n, developed=False, raw=False, **sample):
    development = source.sample(rng, n) if developed else None
    outcomes = source.raw(rng, n) if raw else source.sample(rng, n, **sample)
    return find_rule(Request(name, value, CONFIDENCE, LeastCost(), development), outcomes)


def cut(decision, options):
    """The least score that is flagged. A model that eout trained also flags ties."""
    return decision.threshold * (1 - TIE * options.get("developed", False))


def guaranteed(rng, name, value, source=PLAIN, n=400, **options):
    if (decision := searched(rng, name, value, source, n, **options).decision) is None:
        return NOTHING_CLAIMED
    least = cut(decision, options)
    if name == "error":
        return value, true_of_rule("abstention", least, source)
    if name == "coverage":
        return -value, -true_of_rule("label_sets", least, source)
    sign = 1 if name == "flagged" else -1
    return sign * value, sign * source.truth(least)[name]


def beside(rng, name, value, what, source=PLAIN, n=400, **options):
    """The certificate, or the measures, of the rule that was found."""
    search = searched(rng, name, value, source, n, **options)
    outcomes = search.outcomes
    truth = source.truth(0.5 if search.decision is None else cut(search.decision, options))
    if what == "certificate":
        return issue_certificate(outcomes, ZERO_ONE, CONFIDENCE).upper, truth["error"]
    found, _ = Measuring(ZERO_ONE, ClaimOptions(measure=what)).measures(outcomes)
    return worst(*against(found, [truth[one.name] for one in found]))


def beside_gate(rng, others, n=2000):
    """A recall guarantee and a gate on specificity. Thresholds that keep the recall are just too
    low for the gate, so every run that passes is wrong about one of the two."""
    edge = PLAIN.chance[np.searchsorted(np.cumsum(PLAIN.mass[1]), 0.1 * PLAIN.share)]
    options = ClaimOptions(
        require={"specificity": PLAIN.truth(edge)["specificity"] + 1e-9, **others}
    )
    request = Request(
        "recall", 0.9, CONFIDENCE, LeastCost(), gate=gated_measures(options, ZERO_ONE)
    )
    search = find_rule(request, PLAIN.sample(rng, n))
    met = all(one.met for one in Measuring(ZERO_ONE, options).requirements(search.outcomes))
    return -1 if met and search.decision is not None else np.nan, 0


def true_of_rule(kind, threshold, source):
    """The error among the answers of an abstention, or the coverage of label sets."""
    chances = np.array([1 - source.chance, source.chance])
    if kind == "label_sets":
        return source.mass[(chances >= threshold) | (chances >= 0.5)].sum()
    answered, wrong = chances.max(axis=0) >= threshold, np.where(source.chance >= 0.5, *source.mass)
    return wrong[answered].sum() / (source.mass[:, answered].sum() or 1)


def saved_rule(rng, kind, threshold, n, **sample):
    """What `certify --model` measures of a rule that was fixed without these rows."""
    drawn = PLAIN.sample(rng, n, **sample)
    answers = Answers(
        drawn.truth,
        {"m": drawn.predicted},
        {"m": ""},
        ZERO_ONE,
        drawn.labels,
        groups=drawn.draws.group,
        probabilities={"m": drawn.probabilities},
        stored=Decision(kind, threshold).rule(LeastCost(), drawn.labels, None),
    )
    options = ClaimOptions(measure="coverage" if kind == "label_sets" else "answered_error")
    found, _ = Measuring(ZERO_ONE, options).measures(answers.outcomes()["m"])
    return against(found, [true_of_rule(kind, threshold, PLAIN)])


def saved_intervals(rng, n=300, radius=6.0):
    rule = Decision("intervals", radius).rule(Clipped(), (), None)
    loss, truth = ErrorQuantile(), rng.standard_cauchy(n)
    answers = Answers(truth, {"m": np.zeros(n)}, {"m": ""}, loss, stored=rule)
    found, _ = Measuring(loss, ClaimOptions()).measures(answers.outcomes()["m"])
    return against(found, [1 - 2 * stats.cauchy.sf(radius)])


def uncorrected_threshold(rng, n=400):
    outcomes = PLAIN.sample(rng, n)
    threshold = np.quantile(outcomes.scores[outcomes.is_positive], 0.1)
    return -0.9, -PLAIN.truth(threshold)["recall"]


def intervals(rng, n=200, developed=True, group_size=1):
    """Errors have heavy tails and grow with the prediction. A group's rows share most of theirs."""

    def sample(size):
        groups = np.repeat(np.arange(n), rng.integers(1, size + 1, n))
        predicted = rng.uniform(1, 10, len(groups))
        noise = 0.8 * rng.standard_cauchy(n)[groups] + 0.2 * rng.standard_cauchy(len(groups))
        return Outcomes.of(predicted * (1 + 0.1 * noise), predicted, groups if size > 1 else None)

    request = Request("coverage", 0.9, CONFIDENCE, Clipped(), sample(1) if developed else None)
    decision, at = (
        find_rule(request, sample(group_size)).decision,
        np.linspace(1.0025, 9.9975, 1800),
    )
    return -0.9, -np.mean(
        1 - 2 * stats.cauchy.sf(decision.threshold * decision.scale(at) / (0.1 * at))
    )


def ask(name, value, words, **settings):
    title = f"Guarantee: {name} {value}, {words}"
    return case(title, lambda rng: guaranteed(rng, name, value, **settings), quick=40)


def ask_beside(title, name, value, what, **settings):
    return case(title, lambda rng: beside(rng, name, value, what, **settings), quick=20)


CASES = [
    ask("recall", 0.9, "400 rows"),
    ask("recall", 0.8, "5% positives", source=RARE),
    ask("recall", 0.9, "12 tied scores", source=TIED),
    ask("recall", 0.8, "200 unequal groups", n=200, grouped=True),
    ask("specificity", 0.95, "400 rows"),
    ask("specificity", 0.9, "12 tied scores", source=TIED, developed=True),
    ask("flagged", 0.2, "sorted rows", ordered=True),
    ask("precision", 0.75, "in fit", developed=True),
    ask("precision", 0.75, "in fit, 12 tied scores", source=TIED, developed=True),
    ask("precision", 0.75, "probabilities in certify", n=1000),
    ask("precision", 0.75, "raw scores in certify", raw=True),
    ask("precision", 0.6, "in fit, 150 unequal groups", n=150, developed=True, grouped=True),
    ask("error", 0.1, "in fit", developed=True),
    ask("error", 0.1, "probabilities in certify", n=1000),
    ask("coverage", 0.95, "label sets"),
    ask("coverage", 0.92, "label sets, 150 unequal groups", n=150, grouped=True),
    case("Guarantee: coverage 0.9, intervals that widen", intervals, quick=40),
    case(
        "Guarantee: coverage 0.9, intervals, 200 groups",
        intervals,
        developed=False,
        group_size=5,
        quick=20,
    ),
    ask_beside("Beside a recall of 0.9: the certificate", "recall", 0.9, "certificate"),
    ask_beside("Beside a recall of 0.9: specificity alone", "recall", 0.9, "specificity"),
    ask_beside("Beside a recall of 0.9: the default four", "recall", 0.9, ()),
    ask_beside(
        "Beside a recall of 0.8: the certificate, groups",
        "recall",
        0.8,
        "certificate",
        n=150,
        grouped=True,
    ),
    ask_beside(
        "Beside a precision of 0.75: the certificate",
        "precision",
        0.75,
        "certificate",
        developed=True,
    ),
    ask_beside(
        "Beside a precision of 0.75: the default four", "precision", 0.75, (), developed=True
    ),
    ask_beside("Beside a share flagged of 0.2: the default four", "flagged", 0.2, (), source=TIED),
    case("Gate: on specificity, beside a recall guarantee", beside_gate, others={}, quick=40),
    case(
        "Gate: on specificity and NPV, beside a recall guarantee",
        beside_gate,
        others={"npv": 0.5},
        quick=40,
    ),
    *(
        case(f"Saved rule: {words}{how}", saved_rule, kind=kind, threshold=at, quick=30, **sample)
        for words, kind, at in (
            ("answered_error", "abstention", 0.85),
            ("coverage", "label_sets", 0.1),
        )
        for how, sample in (
            (", 400 rows", {"n": 400}),
            (", 150 groups", {"n": 150, "grouped": True}),
        )
    ),
    case("Saved rule: coverage of intervals, Cauchy errors", saved_intervals, quick=30),
    case("Invalid: a threshold at the observed recall of 0.9", uncorrected_threshold, valid=False),
]
