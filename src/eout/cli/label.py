"""`eout label`: choose the rows that a person should label."""

from typing import Annotated, Literal

from cyclopts import Parameter

from eout.cli.flags import READING, RUNNING, Reading, Running
from eout.cli.output import notify, say, say_json
from eout.options import keywords


def command(
    pool: Annotated[str, Parameter(allow_leading_hyphen=True)],
    /,
    *,
    budget: Annotated[int, Parameter(metavar="N")],
    out: Annotated[str, Parameter(metavar="PATH")],
    model: str | None = None,
    pred: list[str] | None = None,
    score: str | None = None,
    judge: Annotated[str | None, Parameter(metavar="COL")] = None,
    judge_error: Annotated[float, Parameter(metavar="J")] = 0.1,
    stop_early: bool = False,
    for_: Annotated[Literal["testing", "training"], Parameter(name="--for")] = "testing",
    confidence: float = 0.95,
    seed: int = 0,
    json: bool = False,
    running: Running = RUNNING,
    reading: Reading = READING,
) -> int:
    """Choose the rows that a person should label.

    Writes to_label.csv. Fill its column label, and then run eout certify on the
    folder. The limit is valid however poor the scores or the judge are.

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
        A column of probabilities: of either of two classes, or else of the predicted class.
    judge
        A column of cheap answers, such as a language model's.
    judge_error
        The share of rows on which the judge is thought to be wrong.
    stop_early
        Allow certifying after every few labels, and stopping at will. It costs some slack.
    for_
        Testing certifies. Training picks the rows that would teach most, which never certify.
    confidence
        The confidence for which the limit is forecast.
    seed
        Decides which rows are drawn.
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
    for finding in sheet.findings:
        notify(finding.message)
    if json:
        say_json(sheet)
    else:
        say(sheet_summary(sheet, stop_early=stop_early))
    return 0
