"""A model's predictions as a table."""

import polars as pl

from eout.model.model import Model
from eout.results import Finding
from eout.table.options import ReadOptions, TableSource
from eout.table.schema import read_with_schema


def predict_table(
    model: Model, table: TableSource, reading: ReadOptions, *, spelled: bool
) -> tuple[pl.DataFrame, list[Finding]]:
    """Labels are `spelled` as in the training table, or else have their own type."""
    typed = read_with_schema(table, model.schema, reading)
    predictions = model.apply(typed.frame)
    columns = {"prediction": pl.Series(predictions.values)}
    if model.classes:
        labels = pl.Series(model.classes if spelled else model.labels.tolist())
        columns["prediction"] = labels.gather(predictions.values)
    if predictions.probabilities is not None:
        for label, values in zip(model.classes, predictions.probabilities.T, strict=True):
            columns[f"probability_{label}"] = pl.Series(values)
    return pl.DataFrame(columns), [*typed.findings, *predictions.findings]
