"""`eout demo`: the main job, on a table that ships inside scikit-learn."""

from typing import Annotated

from cyclopts import Parameter

from eout.cli.fit import run
from eout.cli.output import notify


def command(
    *,
    out: str = "eout-out",
    seed: int = 0,
    report: Annotated[bool, Parameter(negative="--no-report")] = True,
    json: bool = False,
) -> int:
    """Fit and certify a model on the Wisconsin breast cancer table. Nothing is downloaded.

    Example: eout demo

    Parameters
    ----------
    out
        The folder for model.json, result.json, holdout.csv and report.html.
    seed
        Decides the split, the folds and all else that is random.
    report
        With --no-report, skip report.html and the diagnostics that only it shows.
    json
        Print one JSON document, that of result.json.
    """
    import polars as pl
    from sklearn.datasets import load_breast_cancer

    data = load_breast_cancer()
    table = pl.DataFrame(data.data, schema=data.feature_names.tolist()).with_columns(
        diagnosis=pl.Series(data.target_names[data.target].tolist())
    )
    notify("fitting the Wisconsin breast cancer table (Wolberg, Street and Mangasarian, 1995).")
    return run(table, out, json, target="diagnosis", seed=seed, report=report)
