"""`eout export`: a saved model as SQL, ONNX or a scorecard."""

from importlib.util import find_spec
from typing import Literal

from eout.cli.output import notify, notify_of
from eout.errors import InputError

Dialect = Literal["sqlite", "postgres", "duckdb"]


def command(
    model: str,
    /,
    *,
    to: Literal["sql", "onnx", "scorecard"] = "sql",
    dialect: Dialect = "sqlite",
    table: str = "data",
    out: str | None = None,
) -> int:
    """Write a saved model as SQL, ONNX or a scorecard.

    The SQL is one SELECT that gives every column of the table, then prediction,
    then probability_<label> for each class if the model has probabilities.

    The ONNX graph takes one input for each column, and gives prediction,
    probabilities and any columns that a guarantee adds. A model that reads free
    text can be written neither as SQL nor as ONNX.

    A scorecard is CSV with column, case and points, for a model that was fitted
    with --models scorecard.

    Example: eout export eout-out --to sql --dialect postgres --table applicants

    Parameters
    ----------
    model
        The output folder of eout fit, or its model.json.
    to
        The format to write.
    dialect
        For SQL: the database that will run the query.
    table
        For SQL: the table or view that holds the rows, as name or schema.name.
    out
        A file to write. ONNX needs one; the others go to standard output by default.
    """
    if to == "onnx":
        _write_onnx(model, out)
    elif to == "scorecard":
        _write_scorecard(model, out)
    else:
        _write_sql(model, dialect, table, out)
    return 0


def _write_sql(model: str, dialect: Dialect, table: str, out: str | None) -> None:
    from eout.cli.destination import check_destination, text_destination
    from eout.export.sql.query import to_sql
    from eout.model.storage import load

    query = to_sql(load(model), dialect, table)
    if out is not None:
        check_destination(out, "model.sql", model)
        if out.lower().endswith(".onnx"):
            notify(f"{out} will hold SQL. For ONNX, give --to onnx.")
    notify_of(query.findings)
    with text_destination(out) as write:
        write(query.text.encode())


def _write_scorecard(model: str, out: str | None) -> None:
    from eout.cli.destination import check_destination, text_destination
    from eout.export.scorecard import to_scorecard
    from eout.model.card import card_of
    from eout.model.storage import load

    text, findings = to_scorecard(card_of(load(model)))
    if out is not None:
        check_destination(out, "card.csv", model)
    notify_of(findings)
    with text_destination(out) as write:
        write(text)


def _write_onnx(model: str, out: str | None) -> None:
    if out is None:
        raise InputError("ONNX is a binary format, so name a file for it: --out model.onnx.")
    if find_spec("onnx") is None:
        raise InputError("--to onnx needs the extra eout[onnx]. Add it: pip install onnx")
    from eout.cli.destination import check_destination
    from eout.export.onnx.file import to_onnx
    from eout.files import replacing
    from eout.model.storage import load

    check_destination(out, "model.onnx", model)
    exported = to_onnx(load(model))
    notify_of(exported.findings)
    with replacing(out) as draft:
        draft.write_bytes(exported.content)
