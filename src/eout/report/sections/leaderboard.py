"""The learners that were compared, and why one was chosen."""

from eout.learners.registry import title
from eout.report import facts
from eout.report.blocks import Cell, Panel, Row, Section, Table
from eout.report.run import FitRun
from eout.text import capitalised, counted, figure

SCORES = {
    "log_loss": "log loss (of the probability given to the true class)",
    "squared_error": "mean squared error",
    "zero_one": "the error rate",
    "cost": "the cost per row",
}


def leaderboard_section(run: FitRun, score: str) -> Section:
    board, measure = run.leaderboard, facts.measure(run)
    rows = []
    for line in board:
        notes = {
            "chosen": line.chosen,
            "readable": line.readable,
            f"dropped after {counted(line.folds, 'fold')}": line.folds < board[0].folds,
        }
        behind = f"+{figure(line.behind, 2)}" if line.behind > 0 else figure(line.behind, 2)
        gap = "best" if line is board[0] else f"{behind} ± {figure(line.standard_error, 2)}"
        cells: list[Cell | str] = [
            Cell(title(line.learner), ", ".join(note for note, holds in notes.items() if holds)),
            f"{line.features:,}",
            facts.standing_error(run, line),
            Cell(figure(line.score), gap),
        ]
        rows.append(Row(cells, marked=line.chosen))
    chosen = next(line for line in board if line.chosen)
    sentence = "The chosen model had the best score."
    if cost := facts.readable_cost(run):
        sentence = f"{capitalised(cost)}."
    elif len(board) == 1:
        sentence = "Only one model was tried."
    elif chosen is not board[0]:
        sentence = "The chosen model is simpler than the best one, and scores almost as well."
    note = (
        "These are cross-validated estimates from the same folds of the development rows, and the "
        "winner's are optimistic. Models are ranked by the score, which is "
        f"{SCORES.get(score, 'lower for a better model')}. Below each score is its gap "
        "to the best, with a standard error."
    )
    table = Table(["Learner", "Columns", capitalised(measure), "Score"], rows)
    return Section("Leaderboard", [Panel(sentence=sentence, tables=[table], note=note)])
