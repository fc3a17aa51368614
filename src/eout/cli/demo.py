"""`eout demo`: the main job, on a table that ships inside scikit-learn."""

from dataclasses import replace
from typing import Annotated

from cyclopts import Parameter

from eout.cli.fit import show
from eout.cli.output import notify
from eout.cli.progress import progress_bar


def command(
    *,
    out: str = "eout-out",
    seed: int = 0,
    report: Annotated[bool, Parameter(negative="--no-report")] = True,
    json: bool = False,
) -> int:
    """Fit and certify a model on the built-in Wisconsin breast cancer table.

    Example: eout demo

    Parameters
    ----------
    out
        The folder for model.json, result.json, holdout.csv and report.html.
    seed
        The random seed, which decides the split and the folds.
    report
        Do not write report.html, nor compute the diagnostics that only it shows.
    json
        Print the contents of result.json in place of the summary.
    """
    import polars as pl
    from sklearn.datasets import load_breast_cancer

    from eout.fitting.fit import fit
    from eout.fitting.folder import RUN_FOLDER

    RUN_FOLDER.check(out)
    data = load_breast_cancer()
    table = pl.DataFrame(data.data, schema=data.feature_names.tolist()).with_columns(
        diagnosis=pl.Series(data.target_names[data.target].tolist())
    )
    notify("fitting the Wisconsin breast cancer table (Wolberg, Street and Mangasarian, 1995).")
    with progress_bar() as progress:
        result = fit(table, "diagnosis", seed=seed, progress=progress)
        again = replace(result.provenance, command=f"eout demo --seed {seed}")
        result = replace(result, provenance=again)
        result.save(out, report=report)
    show(result, out, json=json, report=report)
    return 0
