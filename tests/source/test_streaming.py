"""A streamed table gives what the same table gives in memory."""

import gzip
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

import eout
from eout.fitting import division, examination, profile
from eout.keys import row_keys
from eout.search import ranking
from eout.source.cutting import find_parts
from eout.source.keyed import KeyedRows, in_key_order
from eout.source.memory import Budget, available_memory
from eout.source.opening import opened
from eout.source.parts import FilePart
from eout.source.resources import Resources
from eout.source.streamed import Streamed
from eout.table.options import ReadOptions
from tests.source.patients import ROWS, table

BUDGETS = ("1500KB", "4MB")


@pytest.fixture(autouse=True)
def _small_sample(monkeypatch):
    """So that a small table has more development rows than its sample."""
    for module in (division, profile):
        monkeypatch.setattr(module, "SAMPLE_ROWS", 600)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """The same rows as Parquet parts, of which one has another order of columns, and as one CSV."""
    folder, frame = tmp_path_factory.mktemp("tables"), table()
    (folder / "parts").mkdir()
    for i, part in enumerate([frame[:1300], frame[:0], frame[1300:].select(frame.columns[::-1])]):
        part.write_parquet(folder / "parts" / f"{i}.parquet", row_group_size=700)
    frame.write_csv(folder / "one.csv")
    return folder


def fit(path, target, **options):
    used = (target, options.get("groups"), options.get("time"))
    unused = [name for name in ("amount", "label", "patient", "day") if name not in used]
    return eout.fit(path, target, drop=unused, **options)


def assert_same(ours, theirs):
    assert isinstance(ours._workings.job.source, Streamed)
    assert not isinstance(theirs._workings.job.source, Streamed)
    np.testing.assert_array_equal(ours.holdout_rows, theirs.holdout_rows)
    assert (ours.rows, ours.model.features) == (theirs.rows, theirs.model.features)
    assert ours.provenance.data_digest == theirs.provenance.data_digest
    for part, other in zip(ours.model.parts, theirs.model.parts, strict=True):
        assert (part.setting, part.inputs) == (other.setting, other.inputs)
        for name, value in vars(part.predictor).items():
            if isinstance(value, np.ndarray):
                pair = value, getattr(other.predictor, name)
                # Whiteners are unique only up to a rotation.
                pair = [one @ one.mT for one in pair] if value.ndim == 3 else pair
                np.testing.assert_allclose(*pair, 1e-8, 1e-8)
    claim, other = (asdict(r.certificate or r.estimate) for r in (ours, theirs))
    for name in set(claim) - {"model_digest"}:
        close = isinstance(other[name], float)
        assert claim[name] == (pytest.approx(other[name], rel=1e-8) if close else other[name])


@pytest.mark.parametrize(
    ("name", "target", "options"),
    [
        ("parts", "amount", {"models": "ridge", "select": "forward"}),
        ("one.csv", "amount", {"models": "ridge", "select": "backward", "groups": "patient"}),
        ("parts", "amount", {"models": "lasso", "time": "day"}),
        ("parts", "amount", {"models": "spline", "cv": 0.3, "range": (-20, 20)}),
        ("parts", "label", {"models": "logistic", "select": "forward", "groups": "patient"}),
        ("one.csv", "label", {"models": "lda", "select": "forward", "cv": 3, "cost": {"yes": 3}}),
        ("parts", "label", {"models": "qda", "select": "none"}),
        ("parts", "label", {"models": "naive_bayes", "select": "filter", "cv": 3}),
    ],
)
def test_every_chunk_size_gives_the_model_and_certificate_of_memory(files, name, target, options):
    loaded = fit(files / name, target, **options)
    for memory in BUDGETS:
        streamed = fit(files / name, target, memory=memory, **options)
        assert_same(streamed, loaded)
        assert streamed.findings == loaded.findings


def test_the_budgets_cut_the_table_in_different_places(files):
    sizes = [Budget(size).chunk_bytes for size in (1_500_000, 4_000_000)]
    many, few = (len(find_parts(files / "one.csv", ReadOptions(), size).parts) for size in sizes)
    assert many > few > 1


@pytest.mark.skipif(pl.__version__.startswith("1."), reason="Polars 1 does not list row groups")
def test_parquet_is_cut_between_its_row_groups():
    table().write_parquet("t.parquet", row_group_size=500)
    whole = find_parts("t.parquet", ReadOptions(), 10**9).memory
    parts = find_parts("t.parquet", ReadOptions(), int(whole / 2.5)).parts
    assert [part.read().n_rows for part in parts] == [1000, 1000, 1000]


def test_an_empty_first_part_does_not_hide_the_size_of_the_table():
    table()[:0].write_parquet("0.parquet")
    table().write_parquet("1.parquet")
    result = fit("*.parquet", "amount", models="ridge", memory="2MB")
    assert_same(result, fit(table(), "amount", models="ridge"))


def test_streamed_ridge_is_least_squares_on_all_development_rows(files):
    result = eout.fit(
        files / "parts", "amount", models="ridge", select="none", memory="1MB",
        drop=["b", "town", "patient", "day", "label"],
    )  # fmt: skip
    rows = table().with_row_index().filter(~pl.col("index").is_in(result.holdout_rows.tolist()))
    rows = rows.drop_nulls("amount")
    X, y = rows.select("a", "c").to_numpy(), rows["amount"].to_numpy()
    Z, alpha = (X - X.mean(axis=0)) / X.std(axis=0), result.model.parts[0].setting["alpha"]
    weights = np.linalg.solve(Z.T @ Z + alpha * np.eye(2), Z.T @ y)
    np.testing.assert_allclose(result.model.predict(rows), Z @ weights + y.mean(), atol=1e-8)


def test_cores_change_no_bit_of_the_model(files):
    one, two = (
        fit(files / "parts", "amount", models="ridge", memory="1MB", jobs=n) for n in (1, 2)
    )
    assert one.model.digest == two.model.digest


def test_ridge_takes_two_whole_passes_and_two_narrow_ones(files, monkeypatch):
    widths, read = [], FilePart.read

    def counted(part, columns=None):
        cells = read(part, columns)
        widths.append((len(cells.columns), cells.n_rows))
        return cells

    monkeypatch.setattr(FilePart, "read", counted)
    # As in a long table, the first chunk has enough held-out rows to recognise them by.
    monkeypatch.setattr("eout.fitting.recording.PRINTED_ROWS", 40)
    fit(files / "parts", "amount", models="ridge", max_features=2, memory="4MB")
    passes = {width: sum(n for own, n in widths if own == width) / ROWS for width, _ in widths}
    assert passes == {1: 1, 8: 1, 5: 1, 3: 1}


def test_twins_in_the_features_alone_are_no_duplicates():
    copies = table()[:12]
    unlike = copies[:6].with_columns(pl.col("c") + 1)
    pl.concat([table(), unlike, copies[6:]]).write_parquet("t.parquet")
    options = {"models": "ridge", "max_features": 1}
    streamed = fit("t.parquet", "amount", memory="4MB", **options)
    assert examination._features_suffice(
        streamed._workings.job.source, streamed._workings.development
    )
    assert streamed._workings.examined.twins.any()
    assert streamed.findings == fit("t.parquet", "amount", **options).findings
    assert "duplicate_rows" in [finding.code for finding in streamed.findings]


def sampled(result):
    return next(finding.message for finding in result.findings if finding.code == "sampled")


def test_the_result_names_what_was_sampled(files):
    tree = fit(files / "parts", "label", models="tree", select="none", cv=2, memory="4MB")
    assert "600 of the 1,800" in sampled(tree)
    assert "the training of tree" in sampled(tree)
    assert tree.certificate.n == 1200
    ridge = fit(files / "parts", "amount", models="ridge", select="forward", memory="2MB")
    assert "training of" not in sampled(ridge)
    assert "feature search" not in sampled(ridge)


def test_a_table_too_wide_for_moments_is_trained_on_the_sample(files, monkeypatch):
    monkeypatch.setattr(Budget, "sample_cells", 100)
    result = fit(files / "parts", "amount", models="ridge", select="forward", memory="2MB")
    assert "the feature search" in sampled(result)
    assert "the training of ridge" in sampled(result)


def test_default_learners_that_would_break_the_budget_are_left_out_and_named(files, monkeypatch):
    monkeypatch.setattr(Budget, "sample_cells", 10_000)
    result = fit(files / "parts", "amount", memory="2MB", cv=2)
    tried = {name for line in result.leaderboard for name in line.learner.split("+")}
    assert tried == {"ridge", "additive", "boosted"}
    said = {finding.code: finding.message for finding in result.findings}
    assert "spline and kernel" in said["untried_models"]


def test_levels_are_ranked_by_their_counts_in_all_rows(files, monkeypatch):
    result = fit(files / "parts", "label", models="lda", select="filter", cv=2, memory="4MB")
    scores = []
    monkeypatch.setattr(ranking, "_descending", lambda found: scores.append(found) or [])
    ranking.rank("information", result._workings.development.problem.plain.sample, None)
    rows = table().with_row_index().filter(~pl.col("index").is_in(result.holdout_rows.tolist()))
    counts = rows.pivot("label", index="town", values="c", aggregate_function="len")
    p = counts.drop("town").to_numpy() / len(rows)
    exact = (p * np.log(p / np.outer(p.sum(axis=1), p.sum(axis=0)))).sum()
    assert scores[0][3] == pytest.approx(exact, rel=1e-9)


def test_the_nested_estimate_streams_too(files):
    options = {"models": "ridge", "holdout": 0, "cv": 3}
    streamed = fit(files / "parts", "amount", memory="4MB", **options)
    assert_same(streamed, fit(files / "parts", "amount", **options))


def test_findings_count_the_whole_table():
    frame = table(3000).drop("patient", "day", "label").with_columns(pl.col("a").cast(str))
    frame = frame.with_columns(frame["a"].scatter(np.arange(3, 3000, 100), "broken"))
    lines = pl.concat([frame, frame[:200]]).write_csv().splitlines()
    for line in (2500, 1500, 40):
        lines.insert(line, lines[0])
    Path("odd.csv").write_text("\n".join(lines))
    loaded, streamed = (
        eout.fit("odd.csv", "amount", models="ridge", memory=m) for m in (None, "700KB")
    )
    assert_same(streamed, loaded)
    assert streamed.findings == loaded.findings
    said = [(finding.code, finding.message) for finding in streamed.findings]
    assert any(message.startswith("Skipped 3 rows") for _, message in said)
    assert "duplicate_rows" in dict(said)
    strays = [message.split("except in ")[1] for code, message in said if code == "stray_cells"]
    assert sum(int(message.split()[0]) for message in strays) == 32


def digest(path, memory=None):
    with opened(path, ReadOptions(), Resources(1, memory)) as (source, _):
        return source.digest()


def test_the_digest_follows_the_cells_and_not_their_form(files):
    frame = table()
    same = {digest(files / name, size) for name in ("parts", "one.csv") for size in (None, 500_000)}
    assert same == {digest(frame)}
    changed = [
        frame.reverse(),
        frame.rename({"c": "d"}),
        frame.with_columns(-pl.col("c")),
        frame.with_columns(frame["day"].scatter(2999, 1000)),
        frame.with_columns(frame["town"].scatter(3, "Ely")),
    ]
    assert len(same | set(map(digest, changed))) == 6


def test_every_row_past_the_sample_is_in_the_fold_that_its_key_gives(files):
    result = fit(files / "parts", "amount", models="ridge", select="none", memory="1MB", cv=3)
    labelled = np.flatnonzero(table()["amount"].is_not_null())
    ordered = labelled[row_keys(labelled, 0).argsort()]
    held, rest = np.split(ordered, [result.rows.holdout])
    np.testing.assert_array_equal(result.holdout_rows, held)
    marks = np.concatenate([np.arange(600) % 3, row_keys(rest[600:], 0) % np.uint64(3)])
    amounts, folds = table()["amount"].to_numpy()[rest], result._workings.development.problem
    for fold in range(3):
        moments = folds.plain.folds.raw_moments(fold)
        assert moments.weight == np.count_nonzero(marks != fold)
        assert moments.mean[-1] == pytest.approx(amounts[marks != fold].mean())


@pytest.mark.parametrize(("target", "model"), [("amount", "ridge"), ("label", "logistic")])
def test_a_streamed_fit_never_lists_all_development_rows(files, target, model, monkeypatch):
    listed, positions = [], KeyedRows.positions
    monkeypatch.setattr(
        KeyedRows, "positions", lambda *a: listed.append(positions(*a)) or listed[-1]
    )
    fit(files / "parts", target, models=model, memory="1MB", holdout=0.1, out="out")
    assert len(listed) == 1
    assert len(listed[0]) < ROWS / 2


@pytest.mark.parametrize("fault", ["lacks", "damaged"])
@pytest.mark.parametrize("command", ["fit", "predict", "certify"])
def test_a_bad_part_stops_the_run_and_is_named(cli, saved, command, fault):
    Path("parts").mkdir()
    table().write_parquet("parts/0.parquet")
    table().drop("c" if fault == "lacks" else []).write_parquet("parts/1.parquet")
    if fault == "damaged":
        Path("parts/1.parquet").write_bytes(Path("parts/1.parquet").read_bytes()[:-900])
    arguments = {
        "fit": ["parts", "--target", "label", "--out", "out"],
        "predict": [saved, "parts", "--out", "out"],
        "certify": ["parts", "--model", saved],
    }
    run = cli(command, *arguments[command], "--memory", "1MB")
    assert (run.status, run.err.count("\n")) == (2, 1)
    assert "1.parquet" in run.err
    assert [path.name for path in Path().iterdir()] == ["parts"]


def test_a_file_that_changes_between_passes_stops_the_run():
    table().write_csv("t.csv")

    def grow(doing, done):
        if doing == "Training":
            table(ROWS + 1).write_csv("t.csv")

    with pytest.raises(eout.InputError, match=r"t\.csv changed"):
        fit("t.csv", "amount", models="ridge", memory="2MB", progress=grow)


def test_a_huge_number_outside_the_sample_is_refused(files):
    result = fit(files / "one.csv", "amount", models="ridge")
    frame = table()
    last = in_key_order(np.flatnonzero(frame["amount"].is_not_null()), 0)[-1]
    assert last not in result.holdout_rows
    frame.with_columns(frame["c"].scatter(int(last), 1e200)).write_parquet("t.parquet")
    with pytest.raises(eout.InputError, match='"c" has numbers beyond'):
        fit("t.parquet", "amount", models="ridge", memory="1MB")


def test_leave_one_out_is_refused_on_a_streamed_table(files):
    with pytest.raises(eout.InputError, match="too many for a streamed table"):
        fit(files / "parts", "amount", models="ridge", cv="loo", memory="2MB")


def test_a_file_that_cannot_be_cut_is_loaded_with_a_notice(files):
    Path("t.csv.gz").write_bytes(gzip.compress((files / "one.csv").read_bytes(), 1))
    result = fit("t.csv.gz", "amount", models="ridge", memory="1MB")
    assert "over_budget" in [finding.code for finding in result.findings]


def test_the_default_budget_keeps_to_a_container_s_limit(tmp_path, monkeypatch):
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=5_120_000))
    (limit := tmp_path / "sys/fs/cgroup/memory.max").parent.mkdir(parents=True)
    limit.write_text("max\n")
    assert available_memory(tmp_path) == 5_120_000
    limit.write_text("3000000\n")
    assert available_memory(tmp_path) == 3_000_000


@pytest.fixture(scope="module")
def saved(files):
    out = files / "model"
    fit(table(), "label", models="logistic", select="none").save(out, report=False)
    return out


def test_streamed_predict_loads_no_heavy_library(files, saved):
    script = (
        "import sys; from eout.cli.app import main; status = main(sys.argv[1:]); "
        "assert not {'sklearn', 'numba', 'matplotlib', 'distributed'} & set(sys.modules); "
        "sys.exit(status)"
    )
    arguments = ["predict", saved, files / "parts", "--memory", "1MB", "--out", "p.csv"]
    subprocess.run([sys.executable, "-c", script, *arguments], check=True, capture_output=True)
    assert pl.read_csv("p.csv").height == ROWS
