"""The confusion matrix, with each class's error rate."""

import numpy as np

from eout.arrays import Ints
from eout.measures.outcomes import Outcomes
from eout.report.blocks import Cell, Panel, Row, Table
from eout.report.downloads import numbers_csv
from eout.report.evaluation import Evaluation
from eout.report.svg.heat_map import heat_map
from eout.report.units import cut
from eout.text import counted, percent, quoted

MOST_MATRIX_CLASSES = 12
MOST_LISTED_CLASSES = 50
NO_ANSWER = "(no label)"


def confusion_counts(outcomes: Outcomes) -> Ints:
    """Rows by their truth and their answer. The last column counts those without a valid answer."""
    k = len(outcomes.labels) + len(outcomes.unseen)
    cells = outcomes.truth.astype(np.intp) * (k + 1) + outcomes.predicted.astype(np.intp) % (k + 1)
    return np.bincount(cells, minlength=k * (k + 1)).reshape(k, k + 1)


def confusion_panel(tested: Evaluation) -> Panel | None:
    outcomes = tested.outcomes
    if not (outcomes.labels and outcomes.decides):
        return None
    labels, counts = [*outcomes.labels, *outcomes.unseen, NO_ANSWER], confusion_counts(outcomes)
    names, k = [cut(label, 40) for label in labels], len(counts)
    sizes, mistakes = counts.sum(axis=1), counts * ~np.eye(k, k + 1, dtype=bool)
    weights, truth = outcomes.draws.weights, outcomes.truth.astype(np.intp)
    wrong = np.bincount(truth, weights * (truth != outcomes.predicted), k)
    totals = np.bincount(truth, weights, k)
    rates = tested.details.class_rates if tested.details is not None else ()
    uppers = {code: one.upper for code, one in enumerate(rates) if one.upper is not None}

    def rate(code: int) -> list[str]:
        share = percent(wrong[code] / totals[code]) if sizes[code] else "no rows"
        # A class that only the hold-out has gets no limit.
        limit = percent(uppers[code], up=True) if code in uppers else ""
        return [share, limit] if uppers else [share]

    def cell(code: int, other: int) -> Cell:
        count = int(counts[code, other])
        if not count:
            return Cell("0", tone="faint")
        shade = (count / sizes[code]) ** 0.5
        return Cell(f"{count:,}", shade=shade, tone="good" if code == other else "bad")

    true, said = np.nonzero(counts)
    pairs = {"truth": [labels[i] for i in true], "prediction": [labels[j] for j in said]}
    numbers = numbers_csv(pairs | {"rows": counts[true, said]})
    notes, tail = [], ["Wrong", "At most"] if uppers else ["Wrong"]
    if k <= MOST_MATRIX_CLASSES:
        answers = range(k + bool(counts[:, k].any()))
        head = ["Truth ↓ prediction →", *(cut(names[j], 16) for j in answers), *tail]
        rows = [Row([names[i], *(cell(i, j) for j in answers), *rate(i)]) for i in range(k)]
        picture = heat_map(Table(head, rows), "Confusion matrix")
        tables = [Table(head, rows, numbers=numbers, picture=picture)]
    else:
        order = np.argsort(-mistakes.sum(axis=1), kind="stable")
        worst = order[sizes[order] > 0][:MOST_LISTED_CLASSES].tolist()
        usual = [names[row.argmax()] if row.any() else "" for row in mistakes]
        rows = [Row([names[i], usual[i], f"{sizes[i]:,}", *rate(i)]) for i in worst]
        head = ["Truth", "Most often mistaken for", "Rows", *tail]
        tables = [Table(head, rows[:MOST_MATRIX_CLASSES], 2, numbers=numbers)]
        if rest := rows[MOST_MATRIX_CLASSES:]:
            tables.append(Table(head, rest, 2, counted(len(rest), "more class", "more classes")))
        notes.append("The classes with the most mistakes come first. The CSV has the whole matrix.")
    if uppers:
        notes.append(f"The limits of all classes hold together with {tested.sure}.")
    if outcomes.draws.unit == "groups":
        notes.append("The counts are of rows, and in the percentages each group counts once.")
    sentence = _commonest(names, mistakes, len(truth))
    return Panel("Confusion matrix", sentence, tables=tables, note=" ".join(notes))


def _commonest(names: list[str], mistakes: Ints, rows: int) -> str:
    if not mistakes.any():
        return f"The model made no mistake on these {rows:,} rows."
    true, said = divmod(int(mistakes.argmax()), mistakes.shape[1])
    answer = "give no valid label" if said == len(mistakes) else f"predict {quoted(names[said])}"
    return (
        f"The commonest mistake is to {answer} where the truth is {quoted(names[true])}: "
        f"{mistakes[true, said]:,} of {counted(int(mistakes.sum()), 'mistake')} in {rows:,} rows."
    )
