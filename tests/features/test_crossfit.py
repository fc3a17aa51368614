"""No row's numbers see its own target, its group's or, in time, a later row's."""

from datetime import datetime, timedelta
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

import eout
from eout.features import crossfit
from eout.features.crossfit import Scores
from eout.features.training import Training
from eout.fitting import profile
from eout.fitting.background import _capacity
from eout.source.streamed import Streamed
from tests.features.orders import fit, fitted, new_orders, orders

FRAME = (
    orders()
    .drop("two", "three")
    .with_columns(step=pl.int_range(pl.len()), family=pl.int_range(pl.len()) % 57)
)


def sample_of(frame, **options):
    drop = [name for name in ("step", "family") if name not in options.values()]
    result = eout.fit(frame, "amount", models="ridge", select="none", drop=drop, **options)
    return result._workings.development.problem.plain.sample.rows.sample


def moved(rows, **options):
    """The sample, which of its targets are changed in `rows`, and whose numbers then change."""
    changed = FRAME.with_columns(pl.col("amount") + 3.0 * rows)
    before, after = (sample_of(frame, **options) for frame in (FRAME, changed))
    return before, before.y != after.y, (before.X != after.X).any(axis=1)


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        *[(pl.col("step") == row, {"holdout": 0, "certify": False}) for row in (0, 333)],
        (pl.col("family") == 5, {"groups": "family", "holdout": 0, "certify": False}),
    ],
)
def test_a_target_moves_other_rows_numbers_but_not_its_own_or_its_groups(rows, options):
    _, changed, affected = moved(rows, **options)
    assert changed.any() and affected.mean() > 0.5
    assert not affected[changed].any()


@pytest.mark.parametrize("cv", [10, 3, 0.3])
def test_in_time_a_target_moves_only_the_numbers_of_later_folds(cv):
    sample, changed, affected = moved(pl.col("step") == 330, time="step", cv=cv)
    (fold,) = sample.fold[changed]
    assert fold > 0
    assert not affected[sample.fold <= fold].any()
    assert fold == sample.fold.max() or affected[sample.fold > fold].mean() > 0.9


def noise(seed, n=900):
    """A latitude tells the towns apart, which lets trees undo cross-fitting that is done once."""
    rng = np.random.default_rng(seed)
    town = rng.integers(45, size=n)
    return pl.DataFrame(
        {
            "town": [f"town {i}" for i in town],
            "latitude": rng.random(45)[town],
            "street": [f"street {i}" for i in rng.integers(300, size=n)],
            "note": [" ".join(f"w{i}" for i in rng.integers(400, size=8)) for _ in range(n)],
            "day": [datetime(2020, 1, 1) + timedelta(int(i)) for i in rng.integers(900, size=n)],
            "y": rng.normal(size=n),
        }
    )


def explained(frame, learner, **options):
    result = eout.fit(frame, "y", models=learner, holdout=0, certify=False, **options)
    return 1 - min(line.score for line in result.leaderboard) / frame["y"].var(ddof=0)


@pytest.mark.parametrize("learner", ["ridge", "spline", "boosted"])
def test_cross_validation_finds_nothing_in_noise(learner):
    assert np.mean([explained(noise(seed), learner, select="none") for seed in range(3)]) < 0.005


def test_a_linear_model_finds_nothing_in_noise_whose_levels_nest_in_flagged_ones():
    def nested(seed):
        rng = np.random.default_rng(seed)
        town = rng.integers(60, size=900)
        names = {"town": [f"t {i}" for i in town], "county": [f"c {i // 3}" for i in town]}
        return pl.DataFrame({**names, "y": rng.normal(size=900)})

    assert np.mean([explained(nested(seed), "ridge", select="none") for seed in range(8)]) < 0.005


def test_trees_gain_from_noise_only_if_effects_are_not_learned_inside_the_folds(monkeypatch):
    frame = noise(0).select("town", "latitude", "y")
    assert explained(frame, "forest") < 0.005
    monkeypatch.setattr(Scores, "in_fold", lambda self, X, *_: X)
    assert explained(frame, "forest") > 0.02


def towns(effect, rows=1200):
    rng = np.random.default_rng(0)
    town = rng.integers(40, size=rows)
    y = effect * rng.normal(size=40)[town] + rng.normal(size=rows)
    return pl.DataFrame({"town": [f"t {i}" for i in town], "family": town, "y": y})


def training_of(frame, fold, **options):
    drop = [] if "groups" in options else ["family"]
    result = eout.fit(frame, "y", models="tree", holdout=0, certify=False, drop=drop, **options)
    return Training(result._workings.development.problem.plain.sample, fold, (0,))


@pytest.mark.parametrize("fold", [None, 3])
def test_a_level_whose_effect_is_settled_has_one_value_in_training(fold):
    assert len(np.unique(training_of(towns(2), fold).X, axis=0)) == 40
    assert len(np.unique(training_of(towns(0), fold).X, axis=0)) > 300


@pytest.mark.parametrize("cv", [10, 3])
def test_validation_rows_get_the_settled_values_without_their_own_targets(cv):
    frame = towns(2)
    training = training_of(frame, 1, cv=cv)
    X, y = training.validation()
    assert {*map(tuple, X)} <= {*map(tuple, training.X)}
    changed = frame.with_columns(pl.col("y") + 1e-9 * pl.col("y").is_in(y.tolist()))
    moved = training_of(changed, 1, cv=cv)
    own = np.isin(moved.validation()[1], y + 1e-9)
    assert own.all()
    np.testing.assert_array_equal(moved.validation()[0], X)


def test_the_rows_of_one_group_settle_nothing():
    assert not training_of(towns(2), None, groups="family").X.any()


def test_boosted_trees_tell_apart_levels_of_like_effect():
    """Each town has a slope of its own, and no town has a level of its own."""
    rng = np.random.default_rng(0)
    sizes = np.arange(1, 26) ** 2
    town, x = rng.choice(25, 2500, p=sizes / sizes.sum()), rng.normal(size=2500)
    y = x * np.where(town // 3 % 2, 1, -1) + 0.3 * rng.normal(size=2500)
    frame = pl.DataFrame({"town": [f"t {i}" for i in town], "x": x, "y": y})
    assert explained(frame, "boosted", cv=0.3) > 0.5


def test_the_learning_curve_learns_the_scores_again_from_its_own_rows():
    rng = np.random.default_rng(0)
    town = rng.integers(300, size=1500)
    frame = pl.DataFrame({"town": [f"t {i}" for i in town], "y": rng.normal(size=300)[town]})
    recipe = eout.fit(frame, "y", models="ridge").diagnosis._case.recipe
    tested = np.arange(700, 900)

    def error(rows):
        outputs = recipe.predict(np.arange(rows), tested, search=False)
        return np.square(outputs[:, 0] - recipe.y[tested]).mean()

    assert error(100) > 2 * error(700)


@pytest.mark.parametrize("options", [{}, {"time": "when"}])
def test_a_streamed_table_gives_the_model_of_memory(options, tmp_path, monkeypatch):
    monkeypatch.setattr(profile, "SAMPLE_ROWS", 600)
    orders(0, 3000).drop("two", "three").drop_nulls("when").write_csv(tmp_path / "orders.csv")
    ours, theirs = (
        eout.fit(tmp_path / "orders.csv", "amount", models="ridge", memory=memory, **options)
        for memory in ("1500KB", None)
    )
    assert isinstance(ours._workings.job.source, Streamed)
    assert ours.model.parts[0].inputs == theirs.model.parts[0].inputs
    rows = orders(1, 80)
    assert ours.model.predict(rows) == pytest.approx(theirs.model.predict(rows), abs=1e-8)
    assert ours.assessment.r2 > 0.6
    # The rows of the sample get the same numbers in a pass as they have in memory.
    view = ours._workings.development.problem.plain
    passed = np.vstack(view.folds.rows.map_merge(lambda batch: [batch.X]))
    assert {*map(tuple, view.sample.rows.sample.X.round(9))} <= {*map(tuple, passed.round(9))}


def test_the_vc_bound_pays_for_every_level_and_word():
    result = fitted("lda", "two")
    town, _, note = result.model.parts[0].inputs
    development = result._workings.development
    capacity = _capacity(SimpleNamespace(leaderboard=result.leaderboard), development)
    assert capacity.dimension > len(town.levels) + len(note.vocabulary) + 19
    assert capacity.beyond == ("a vocabulary taken from the text",)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_refit_for_unlabelled_rows_learns_the_scores_from_every_labelled_row():
    first, refit = fitted("lda", "two"), fit("lda", "two", unlabeled=orders(2, 300))
    counted = [sum(one.model.parts[0].inputs[0].rows) for one in (first, refit)]
    assert counted[0] < counted[1] == orders()["town"].count()
    assert (refit.model.predict(new_orders()) == new_orders()["two"].to_numpy()).mean() > 0.7


@pytest.mark.parametrize(("added", "affordable"), [(0, 0), (2, crossfit.AFFORDABLE_PRODUCTS)])
def test_a_flexible_learner_finds_nothing_in_noise_whose_texts_recur(
    monkeypatch, added, affordable
):
    """Their lengths tell stock phrases apart. Exact repeats are noticed on a table of any size."""
    monkeypatch.setattr(crossfit, "AFFORDABLE_PRODUCTS", affordable)

    def phrases(seed):
        rng = np.random.default_rng(seed)

        def words(count):
            return [f"w{i}" for i in rng.integers(100, 600, size=count)]

        stock = [words(4 + i) for i in range(40)]
        notes = [stock[rng.integers(40)] + words(added or 3 * (i % 4 == 0)) for i in range(900)]
        return pl.DataFrame({"note": [" ".join(note) for note in notes], "y": rng.normal(size=900)})

    assert np.mean([explained(phrases(seed), "kernel", select="none") for seed in range(3)]) < 0.005
