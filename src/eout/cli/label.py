"""`eout label`: choose the rows that a person should label."""

from typing import Annotated, Literal

from cyclopts import Parameter

from eout.cli.flags import READING, RUNNING, Reading, Running
from eout.cli.help import OUTPUT, section
from eout.cli.output import notify_of, say, say_json
from eout.options import keywords

SHEET = section("The sheet", 1)
KNOWN = section("What is known about each row", 2)


def command(
    pool: Annotated[str, Parameter(allow_leading_hyphen=True)],
    /,
    *,
    budget: Annotated[int, SHEET, Parameter(metavar="N")],
    out: Annotated[str, OUTPUT, Parameter(metavar="PATH")],
    model: Annotated[str | None, KNOWN] = None,
    pred: Annotated[list[str] | None, KNOWN] = None,
    score: Annotated[str | None, KNOWN] = None,
    judge: Annotated[str | None, KNOWN, Parameter(metavar="COL")] = None,
    judge_error: Annotated[float, KNOWN, Parameter(metavar="J")] = 0.1,
    stop_early: Annotated[bool, SHEET] = False,
    for_: Annotated[Literal["testing", "training"], SHEET, Parameter(name="--for")] = "testing",
    confidence: Annotated[float, SHEET] = 0.95,
    seed: Annotated[int, SHEET] = 0,
    json: Annotated[bool, OUTPUT] = False,
    running: Running = RUNNING,
    reading: Reading = READING,
) -> int:
    """Choose the rows that a person should label.

    Writes the sheet to_label.csv. Fill in its "label" column, and then run eout
    certify on the folder. Good scores or a good judge make the limit tighter, and
    poor ones never make it invalid.

    Example: eout label pool.csv --model eout-out --budget 300 --out labels
    Example: eout label pool.csv --pred old --pred new --budget 80 --out duel

    Parameters
    ----------
    pool
        Unlabelled rows from the source of future rows, which the model was not trained on.
    budget
        The most rows that the sheet may have.
    out
        The folder for the sheet, and for the record of how it was drawn.
    model
        A saved model (an output folder or its model.json).
    pred
        A column of predictions. Give two to compare them where they disagree.
    score
        A column of probabilities. By itself, it is the probability of yes (or 1), and the model
        answers yes from 0.5. Beside --pred, it is that of the predicted class, or of either of two.
    judge
        A column of cheap but imperfect labels, such as a language model's.
    judge_error
        The share of rows on which the judge is thought to be wrong.
    stop_early
        Let you certify after every few labels and stop when you like. The limit is a little looser.
    for_
        Choose rows to test the model on, or the rows that would teach it most. Rows chosen for
        training cannot give a certificate.
    confidence
        The confidence for which the limit is forecast.
    seed
        The random seed, which decides which rows are drawn.
    json
        Print one JSON document.
    """
    from eout.labelling.choosing import label
    from eout.report.terminal.label import sheet_summary

    sheet = label(
        pool,
        budget,
        out,
        model=model,
        pred=pred or (),
        score=score,
        judge=judge,
        judge_error=judge_error,
        stop_early=stop_early,
        for_=for_,
        confidence=confidence,
        seed=seed,
        **keywords(running, reading),
    )
    notify_of(sheet.findings)
    if json:
        say_json(sheet)
    else:
        say(sheet_summary(sheet, stop_early=stop_early))
    return 0
