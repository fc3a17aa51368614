"""`eout export`: a saved model as SQL."""

from typing import Literal

from eout.cli.output import notify


def command(
    model: str,
    /,
    *,
    to: Literal["sql", "scorecard"] = "sql",
    dialect: Literal["sqlite", "postgres", "duckdb"] = "sqlite",
    table: str = "data",
    out: str | None = None,
) -> int:
    """Write a saved model as SQL.

    One SELECT gives every row and column of the table, then prediction, and
    probability_<label> for each class if the model has probabilities. Every
    readable model has SQL, and so do boosted trees; kernel, qda and forest
    models have none.

    A scorecard is CSV with column, case and points, for a model that was fitted
    with --models scorecard.

    Example: eout export eout-out --to sql --dialect postgres --table applicants

    Parameters
    ----------
    model
        The output folder of eout fit, or its model.json.
    to
        What to write.
    dialect
        The database that will run the query.
    table
        The table or view that holds the rows, or schema.table.
    out
        A file to write. By default the query goes to standard output.
    """
    if to == "scorecard":
        _write_scorecard(model, out)
        return 0
    from eout.cli.destination import check_destination, text_destination
    from eout.export.sql.query import to_sql
    from eout.model.storage import load

    query = to_sql(load(model), dialect, table)
    if out is not None:
        check_destination(out, "model.sql", model)
    for finding in query.findings:
        notify(finding.message)
    with text_destination(out) as write:
        write(query.text.encode())
    return 0


def _write_scorecard(model: str, out: str | None) -> None:
    from eout.cli.destination import check_destination, text_destination
    from eout.export.scorecard import to_scorecard
    from eout.model.card import card_of
    from eout.model.storage import load

    text, findings = to_scorecard(card_of(load(model)))
    if out is not None:
        check_destination(out, "card.csv", model)
    for finding in findings:
        notify(finding.message)
    with text_destination(out) as write:
        write(text)
