"""Each measure on its own, the sets of them that are shown together, and subgroups."""

from dataclasses import replace

import numpy as np
import polars as pl
from scipy import stats

from benchmarks.coverage.scored import Scored, against, worst
from benchmarks.coverage.study import DELTA, ZERO_ONE, case
from eout.holdout.measuring import Measuring
from eout.holdout.verdict import judge
from eout.measures.error_quantile import ErrorQuantile
from eout.measures.options import ClaimOptions
from eout.measures.outcomes import Outcomes
from eout.measures.subgroups import own_subgroups
from eout.table.cells import Cells

PLAIN, RARE, TIED = Scored(), Scored(share=0.02), Scored(levels=6)
SHARP = Scored(share=0.4, shift=3.0)
RATES = ("recall", "specificity", "precision", "npv", "f1", "flagged")


def measured(rng, names, n, source=PLAIN, interval=False, **sample):
    found, _ = Measuring(ZERO_ONE, ClaimOptions(measure=names)).measures(
        source.sample(rng, n, **sample)
    )
    truths = [source.truth()[one.name] for one in found]
    if interval:
        low, high = found[0].interval or (np.nan, np.nan)
        return (-low, high), (-truths[0], truths[0])
    return against(found, truths)


def delong(rng, n=40):
    outcomes = SHARP.sample(rng, n)
    wins = outcomes.scores[outcomes.is_positive, None] > outcomes.scores[~outcomes.is_positive]
    variance = sum(wins.mean(axis=axis).var(ddof=1) / wins.shape[1 - axis] for axis in (0, 1))
    return stats.norm.isf(DELTA) * variance**0.5 - wins.mean(), -SHARP.truth()["auc"]


def many_classes(rng, n=200):
    rates = np.array([0.95, 0.7, 0.5])
    truth = rng.choice(3, size=n, p=[0.8, 0.17, 0.03])
    outcomes = Outcomes.of(truth, (truth + (rng.random(n) > rates[truth])) % 3, labels=tuple("abc"))
    found, _ = Measuring(ZERO_ONE, ClaimOptions(measure="balanced_accuracy")).measures(outcomes)
    return against(found, [rates.mean()])


def capped_errors(rng, n=150, cap=10.0):
    """Cauchy errors, which have no mean until they are capped."""
    outcomes = replace(Outcomes.of(np.zeros(n), rng.standard_cauchy(n)), error_cap=cap)
    found, _ = Measuring(ErrorQuantile(), ClaimOptions(measure="mae")).measures(outcomes)
    above = 2 * stats.cauchy.sf(cap)
    return against(found, [np.log1p(cap**2) / np.pi + cap * above, above])


def in_subgroups(rng, names, sources, shares, n, gaps_only=False, grouped=False):
    parts = [
        s.sample(rng, k, grouped) for s, k in zip(sources, rng.multinomial(n, shares), strict=True)
    ]
    level = np.repeat(np.arange(len(parts)), [len(part.truth) for part in parts])
    truth, predicted, probabilities = (
        np.concatenate([getattr(part, name) for part in parts])
        for name in ("truth", "predicted", "probabilities")
    )
    groups = np.concatenate([part.draws.group for part in parts]) + n * level if grouped else None
    outcomes = Outcomes.of(truth, predicted, groups, ("no", "yes")).with_probabilities(
        probabilities, 1
    )
    outcomes = replace(outcomes, columns=pl.DataFrame({"by": level.astype(str)}))
    found, gaps = Measuring(ZERO_ONE, ClaimOptions(measure=names)).measures(outcomes)
    found = [] if gaps_only else [one for one in found if one.by is not None]
    truths = [sources[int(one.by.level)].truth()[one.name] for one in found]
    for gap in gaps:
        compared = zip(sources, parts, strict=True)
        truths.append(
            np.ptp([s.truth()[gap.name] for s, part in compared if part.is_positive.any()])
        )
    return worst(*against([*found, *gaps], truths))


def in_bands(rng, values, n=200):
    """`certify` cuts the bands on test rows. Errors occur at every other one of the column's
    `values`, so that where a band ends matters, and most rows tie with others."""
    rates, x = 0.05 + 0.9 * (np.arange(values) % 2), rng.integers(values, size=n)
    outcomes = Outcomes.of(np.zeros(n, int), -1 * (rng.random(n) < rates[x]), labels=("a",))
    cells = Cells("t", pl.DataFrame({"x": x}), np.arange(n))
    columns, cut_on = own_subgroups(cells, outcomes.draws)
    outcomes = replace(outcomes, columns=columns, cut_on=cut_on)
    found, _ = Measuring(ZERO_ONE, ClaimOptions()).measures(outcomes)
    ends = [float(one.by.level.split()[-1]) for one in found[:-1]]
    band = np.searchsorted(ends, np.arange(values))
    return worst(*against(found, np.bincount(band, rates) / np.bincount(band)))


def gate(rng, n=300):
    """One condition is just out of reach, and another is easily met."""
    required = {"recall": PLAIN.truth()["recall"] + 1e-9, "specificity": 0.5}
    found = Measuring(ZERO_ONE, ClaimOptions(require=required)).requirements(PLAIN.sample(rng, n))
    return -1 if all(one.met for one in found) else np.nan, 0


def signal_on_noise(rng, source, n, **sample):
    """The scores are those of other rows. Fails on `signal` or `learned`."""
    outcomes = source.sample(rng, n, **sample)
    other = rng.random(outcomes.draws.n) < source.share
    truth = (other if outcomes.draws.group is None else other[outcomes.draws.group]).astype(int)
    found = judge(replace(outcomes, truth=truth), ZERO_ONE, 0, 1 - DELTA)
    return -1 if found.signal or found.learned else np.nan, 0


def signal_among_classes(rng, n=100):
    probabilities, truth = (
        rng.dirichlet([5, 2, 1, 1], n),
        rng.choice(4, n, p=[0.7, 0.2, 0.07, 0.03]),
    )
    outcomes = Outcomes.of(truth, probabilities.argmax(axis=1), labels=tuple("abcd"))
    found = judge(outcomes.with_probabilities(probabilities, None), ZERO_ONE, 0, 1 - DELTA)
    return -1 if found.signal or found.learned else np.nan, 0


UNEQUAL = {"sources": [PLAIN, TIED, SHARP], "shares": [0.75, 0.23, 0.02], "n": 400}
CASES = [
    *(case(f"Measure: {name}, 300 rows", measured, names=name, n=300, quick=100) for name in RATES),
    case(
        "Measure: recall, 2% positives in 400 rows",
        measured,
        names="recall",
        n=400,
        source=RARE,
        quick=100,
    ),
    case(
        "Measure: balanced accuracy, 100 rows", measured, names="balanced_accuracy", n=100, quick=20
    ),
    case("Measure: balanced accuracy, 3 classes", many_classes, quick=100),
    case("Measure: Brier score, 100 rows", measured, names="brier", n=100, quick=20),
    case("Measure: capped MAE and its share, Cauchy errors", capped_errors, quick=10),
    case("AUC: 40 rows, nearly separated", measured, names="auc", n=40, source=SHARP, quick=60),
    case("AUC: 1,000 rows", measured, names="auc", n=1000, quick=60),
    case("AUC: 2% positives in 2,000 rows", measured, names="auc", n=2000, source=RARE, quick=30),
    case("AUC: 6 tied scores, 600 rows", measured, names="auc", n=600, source=TIED, quick=60),
    case(
        "AUC: sorted by class and score, 600 rows",
        measured,
        names="auc",
        n=600,
        ordered=True,
        quick=60,
    ),
    case("AUC: 300 unequal groups", measured, names="auc", n=300, grouped=True, quick=30),
    case(
        "AUC: the two-sided interval, 600 rows",
        measured,
        names="auc",
        n=600,
        interval=True,
        quick=60,
    ),
    case("Together: the default four, 500 rows", measured, names=(), n=500, quick=60),
    case(
        "Together: the default four, 2% positives", measured, names=(), n=800, source=RARE, quick=30
    ),
    case("Together: six rates, tied scores", measured, names=RATES, n=300, source=TIED, quick=60),
    case(
        "Together: the default four, 120 unequal groups",
        measured,
        names=(),
        n=120,
        grouped=True,
        quick=10,
    ),
    case(
        "Subgroups: AUC and recall in 3, one of 8 rows",
        in_subgroups,
        names=("auc", "recall"),
        quick=10,
        **UNEQUAL,
    ),
    case(
        "Subgroups: recall in 2, with groups",
        in_subgroups,
        names="recall",
        sources=[PLAIN, SHARP],
        shares=[0.5, 0.5],
        n=120,
        grouped=True,
        quick=10,
    ),
    case(
        "Subgroups: the gap in recall between 2",
        in_subgroups,
        names="recall",
        sources=[PLAIN, SHARP],
        shares=[0.7, 0.3],
        n=400,
        gaps_only=True,
        quick=10,
    ),
    case("Subgroups: bands cut on test rows, 16 values", in_bands, values=16, quick=5),
    case("Gate: two conditions, one just out of reach", gate, quick=100),
    case("Noise: signal, 2% positives in 200 rows", signal_on_noise, source=RARE, n=200, quick=20),
    case("Noise: signal, tied scores", signal_on_noise, source=TIED, n=60, quick=30),
    case(
        "Noise: signal, 60 unequal groups",
        signal_on_noise,
        source=PLAIN,
        n=60,
        grouped=True,
        quick=30,
    ),
    case("Noise: signal, 4 classes", signal_among_classes, quick=30),
    case("Invalid: DeLong's limit on AUC, 40 rows", delong, valid=False),
]
