"""A reader who follows the page by hand must get the model's own answers."""

import re
from pathlib import Path

import numpy as np
import pytest

from eout.diagnose.reliance import reliance
from eout.features.inputs import LevelInput, encode
from eout.report.sections.tree_rules import rules_panel
from eout.report.sections.weights import starting_scores, terms_of


def part_by_hand(term, cell):
    lines = dict(term.lines())
    if cell is None:
        return lines["missing"]
    if isinstance(term.entry, LevelInput):
        return lines[cell]
    adds = np.array([adds for case, adds in lines.items() if case != "missing"])
    if term.curved:
        return np.array([np.interp(cell, term.entry.knots, column) for column in adds.T])
    return adds[0] * (cell - term.predictor.centre[0])


@pytest.mark.parametrize(
    ("target", "models"),
    [("late", "logistic"), ("grade", "lda"), ("risk", "ridge"), ("grade", "spline")],
)
def test_the_weights_add_up_to_the_scores(fit_loans, target, models):
    result = fit_loans(target, models=models, select="none")
    frame, (part,) = result._workings.development.profile.frame, result.model.parts
    terms = terms_of(result.model.parts[0].predictor, result.model, frame)
    by_hand = [
        starting_scores(terms) + sum(part_by_hand(term, row[term.entry.column]) for term in terms)
        for row in frame.iter_rows(named=True)
    ]
    assert by_hand == pytest.approx(part.predictor.scores(encode(part.inputs, frame)))


def holds(condition, row):
    name, rest = condition.split(" ", 1)
    cell = row[name]
    if rest.startswith("is "):
        named = rest.removeprefix("is ").removeprefix("not ").strip('"')
        return (cell == (None if named == "missing" else named)) != rest.startswith("is not ")
    if cell is None:
        return rest.endswith("(or missing)")
    sides = [side.split() for side in rest.removesuffix(" (or missing)").split(" and ")]
    return all((cell > float(limit)) == (sign == ">") for sign, limit in sides)


@pytest.mark.parametrize(("models", "cost"), [("tree", None), ("tree", {"A": 9}), ("stump", None)])
def test_one_rule_fits_each_row_and_gives_its_answer(fit_loans, models, cost):
    result = fit_loans("grade", models=models, cost=cost)
    model, frame = result.model, result._workings.development.profile.frame
    rules = [
        row.cells for row in rules_panel(model.parts[0].predictor, model, frame).tables[0].rows
    ]
    for row, code in zip(frame.iter_rows(named=True), model.apply(frame).values, strict=True):
        fitting = [
            answer.text
            for conditions, answer, _ in rules
            if all(holds(one, row) for one in conditions.split("; and "))
        ]
        assert fitting == [model.classes[code]]


def test_reliance_of_a_line_is_its_weight_times_the_mean_gap(fit_loans):
    result = fit_loans("risk", models="ridge", select="none")
    frame, (part,) = result._workings.development.profile.frame, result.model.parts
    age = frame["age"].to_numpy()
    column = [term for entry in part.inputs for term in entry.terms()].index("age")
    expected = abs(part.predictor.weights[column, 0]) * np.abs(age - age[:, None]).mean()
    moves, _ = reliance(result.model, frame, 0)
    assert moves["age"] == pytest.approx(expected, rel=0.2)
    assert next(iter(moves)) == "debt"


@pytest.mark.parametrize(("threshold", "rows"), [(0, "every row"), (1, "no row")])
def test_a_threshold_at_either_end_is_put_in_words(fit_loans, threshold, rows):
    fit_loans("late", models="logistic", select="none", threshold=threshold).save("out")
    assert re.search(
        rf"The threshold gives the answer \S+ to {rows}", Path("out/report.html").read_text()
    )
