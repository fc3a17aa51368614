"""Write this version's files into `stored/<version>/`: `python tests/surface/store.py`.

Run it for each release, and again if a format changes before that release is out. It replaces the
folder of `eout.__version__` and no other. The folder of a published release is never rewritten.
"""

import json
import shutil
import tempfile
from contextlib import chdir
from pathlib import Path

import polars as pl
from reading import STORED, answers_of, fill_sheet
from tables import generated, judged, orders

import eout
from eout.model.storage import dumps


def models():
    """The name, the table and the options of each kind of learner, column and rule."""
    small = {task: generated(task) for task in ("two", "three", "numbers", "amounts")}
    two, three, numbers, amounts = (generated(task, 400) for task in small)
    for learner, task in [
        *(("additive", task) for task in ("two", "three", "numbers")),
        *((f"log_{name}", "amounts") for name in ("additive", "boosted", "spline")),
        ("scorecard", "two"),
    ]:
        yield f"{learner}-{task}", small[task], {"models": learner}
    yield "boosted", generated("two", seed=1), {"models": "boosted"}
    yield "average", small["two"], {"models": "qda,kernel,additive,tree"}
    yield "never-negative", small["amounts"], {"models": "ridge"}
    yield "monotone", small["two"], {"models": "additive", "monotone": {"debt": "up"}}
    yield "unpenalised", small["two"], {"models": "logistic", "penalty": 0}

    sold = orders(400)
    yield "dates", sold.select("seen", "y"), {"models": "spline"}
    yield "many-levels", sold.select("shop", "y"), {"models": "ridge"}
    yield "text", sold.select("remark", "y"), {"models": "ridge"}
    yield "codes-and-units", sold.select("zone", "wait", "size", "y"), {"models": "ridge"}
    classes = sold.with_columns(y=(pl.col("y") / 2.5).floor().clip(0, 2).cast(pl.Int64))
    yield "every-column-three", classes, {"models": "logistic"}

    logistic = {"models": "logistic"}
    yield "own-threshold", two, logistic | {"threshold": 0.3, "positive": "no"}
    for name, value in {
        "recall": 0.8,
        "specificity": 0.8,
        "precision": 0.7,
        "flagged": 0.4,
    }.items():
        yield f"guarantee-{name}", two, logistic | {"guarantee": {name: value}}
    yield "abstention", three, logistic | {"guarantee": {"error": 0.12}}
    yield "label-sets", three, logistic | {"guarantee": {"coverage": 0.9}}
    yield "intervals", numbers, {"models": "ridge", "guarantee": {"coverage": 0.8}}
    yield "scaled-intervals", amounts, {"models": "log_spline", "guarantee": {"coverage": 0.8}}


def write_models():
    Path("models").mkdir()
    strange = pl.DataFrame({"debt": [None, 30.0], "town": ["Paris", " HULL"], "shop": ["new", ""]})
    rows = generated("two", 10, seed=1).drop("y").hstack(orders(10, seed=1).drop("y"))
    pl.concat([rows, strange], how="diagonal").write_csv("new-rows.csv")
    for name, table, options in models():
        result = eout.fit(table, "y", select="none", **options)
        assert not result.unmet, (name, result.unmet)
        Path(f"models/{name}.json").write_bytes(dumps(result.model))


def write_results():
    generated("two", 300).with_row_index("case").write_csv("training.csv")
    eout.fit(
        "training.csv",
        "y",
        models="logistic",
        select="none",
        id="case",
        by=["town"],
        measure=["auc", "recall", "brier"],
        require={"auc": 0.5},
        guarantee={"recall": 0.7},
        monotone={"debt": "up"},
    ).save("fit", report=False)
    eout.certify_table(judged(100, 1), "y", pred=["a", "b"], by=["town"], out="certify")


def write_sheets():
    pool = judged(400, 2)
    pool.select("y").write_csv("pool-labels.csv")
    for name, options, filled in [
        ("uniform", {"pred": ["a"]}, None),
        ("judged", {"model": "fit", "judge": "judge", "seed": 1}, None),
        ("judged-part-way", {"model": "fit", "judge": "judge"}, 15),
        ("stop-early-part-way", {"model": "fit", "stop_early": True}, 15),
        ("comparing", {"pred": ["a", "b"]}, None),
        ("training", {"model": "fit", "for_": "training"}, 0),
    ]:
        eout.label(pool.drop("y"), 30, f"labelling/{name}", **options)
        fill_sheet(Path("labelling", name), filled)


def write_records():
    generated("two", 100, 3).write_csv("counted-batch.csv")
    flipped = pl.col("y").replace({"yes": "no", "no": "yes"})
    worse = generated("two", 100, 4).with_columns(flipped, town=pl.lit("Hull"))
    worse.write_csv("next-batch.csv")
    for name in ("quiet", "alarmed"):
        eout.monitor("fit", "counted-batch.csv", out=f"monitoring/{name}")
    eout.monitor("fit", worse.with_columns(pl.col("debt") + 0.5), out="monitoring/alarmed")


def write():
    with tempfile.TemporaryDirectory() as scratch:
        written, used = Path(scratch, "written"), Path(scratch, "used")
        written.mkdir()
        with chdir(written):
            write_models()
            write_results()
            write_sheets()
            write_records()
        for unread in [*written.rglob("report.html"), *written.rglob(".*.lock")]:
            unread.unlink()
        with chdir(shutil.copytree(written, used)):
            lines = [f"{json.dumps(key)}: {json.dumps(one)}" for key, one in answers_of().items()]
        (written / "answers.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
        shutil.rmtree(STORED / eout.__version__, ignore_errors=True)
        shutil.copytree(written, STORED / eout.__version__)


if __name__ == "__main__":
    write()
