import csv
import io
import json

import numpy as np
import pytest
import xlsxwriter

import eout
from eout.table.layout import Expected
from eout.table.options import ReadOptions
from eout.table.reading import read_cells

N = 40
LIKERT = ["Agree", "Neutral", "Disagree"]
NUMBERS = [[1000 + 7 * i, 20 + i % 30, 1 + i % 5] for i in range(N)]
WORDS = [[LIKERT[i % 3], LIKERT[i // 3 % 3], ["Yes", "No"][i % 2]] for i in range(N)]
ID_AND_WORDS = [[1000 + 7 * i, *row] for i, row in enumerate(WORDS)]
BOXES = [[1000 + i, ["Yes", "No"][i % 2], "Cat" * (i % 2), "Dog" * (i % 3 > 0)] for i in range(N)]
TAGS = [json.dumps({"ImportId": f"QID{i}"}) for i in range(3)]
QS = ["Q1", "Q2", "Q3"]
TEXTS = ["Do you like tea?", "Do you like rain?", "Do you drive?"]

# Each is the rows of the header, the data, and the names that are to come of them.
FORMS = {
    "question texts": ([QS, TEXTS], NUMBERS, QS),
    "question texts and tags": ([QS, TEXTS, TAGS], NUMBERS, QS),
    "tags alone": ([QS, TAGS], NUMBERS, QS),
    "tags under a title": ([["Wave 2"], QS, TEXTS, TAGS], NUMBERS, QS),
    "tags over one answer": ([QS, TEXTS, TAGS], NUMBERS[:1], QS),
    "tags under numbered names": ([["1", "2", "3"], TEXTS, TAGS], NUMBERS, ["1", "2", "3"]),
    "questions over words": ([QS, TEXTS], WORDS, QS),
    "tags over words": ([QS, TEXTS, TAGS], WORDS, QS),
    "labels over words": ([QS, ["Tea", "Rain", "Driving"]], WORDS, QS),
    "labels and units": ([QS, ["Id", "Age", "Score"], ["-", "years", "-"]], NUMBERS, QS),
    "one repeated word": ([["Id", *QS], ["", *["Response"] * 3]], ID_AND_WORDS, ["Id", *QS]),
    "a word of another tool": ([QS, ["Antwort"] * 3], WORDS, QS),
    "sub-questions under full names": (
        [["Id", *QS], ["", "Tea", "Rain", ""]],
        ID_AND_WORDS,
        ["Id", *QS],
    ),
    "dashes": ([QS, ["", "-", "-"]], NUMBERS, QS),
    "bracketed dashes": ([QS, ["Unit", "[-]", "–"]], [["x", *row[1:]] for row in NUMBERS], QS),
    "a ruler over words": ([QS, ["-----"] * 3], WORDS, QS),
    "a grid of numbers": (
        [["Id", "Rate", ""], ["", "Price", "Speed"]],
        NUMBERS,
        ["Id", "Rate: Price", "Rate: Speed"],
    ),
    "a grid of words": (
        [["Id", "Rate", "", "Drive?"], ["", "Tea", "Rain", "Response"]],
        ID_AND_WORDS,
        ["Id", "Rate: Tea", "Rate: Rain", "Drive?"],
    ),
    "a grid with no id": (
        [["Rate", "", "Drive?"], ["Tea", "Rain", "Response"]],
        WORDS,
        ["Rate: Tea", "Rate: Rain", "Drive?"],
    ),
    "boxes that repeat their names": (
        [["Id", "Pets?", "Which?", ""], ["", "", "Cat", "Dog"]],
        BOXES,
        ["Id", "Pets?", "Which?: Cat", "Which?: Dog"],
    ),
    "repeated headings": (
        [["a", "a", "b"], ["min", "max", "min"]],
        NUMBERS,
        ["a: min", "a: max", "b"],
    ),
}


def as_csv(rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def as_sheet(rows):
    data = io.BytesIO()
    with xlsxwriter.Workbook(data, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        for index, row in enumerate(rows):
            sheet.write_row(index, 0, row)
    return data.getvalue()


@pytest.mark.parametrize("saved", [as_csv, as_sheet])
@pytest.mark.parametrize("form", FORMS)
def test_a_header_of_several_rows_reads_as_the_clean_file(read, form, saved):
    header, data, names = FORMS[form]
    table = read(saved([*header, *data]))
    assert table == read(as_csv([names, *data]), header=True)
    assert "--skip-rows" in table.notes


@pytest.mark.parametrize(
    "rows",
    [
        [QS, ["York", "-", "-"], *[["Hull", *row[1:]] for row in NUMBERS]],
        [QS, ["Unsure", "Neutral", "Yes"], *WORDS],
        [QS, ["Unsure", "Unsure", "Yes"], *WORDS],
        [["", "a", "b"], ["Agree", "", "Yes"], *WORDS],
        [["text", "label"], *[[f"Is {i} a prime?", "ab"[i % 2]] for i in range(N)]],
        [["a", "b"], ["-", "-"], ["+", "-"], ["-", "-"]],
    ],
)
def test_an_unusual_first_row_of_data_stays(save, rows):
    assert read_cells(save(as_csv(rows))).n_rows == len(rows) - 1


def test_a_title_of_two_cells_is_not_joined_to_the_names(save):
    rows = [["Report", "", "draft", ""], ["", *QS], *[[7, *row] for row in NUMBERS]]
    assert read_cells(save(as_csv(rows))).columns == ["x1", *QS]


def test_skip_rows_reads_every_row_under_the_header_as_data(save):
    header, data, _ = FORMS["a grid of numbers"]
    assert read_cells(save(as_csv([*header, *data])), ReadOptions(skip_rows=0)).n_rows == N + 1


def test_a_model_that_knows_the_names_of_one_row_still_finds_them(save):
    header, data, _ = FORMS["a grid of numbers"]
    known = Expected(frozenset({"price", "speed"}), True, 3, False)
    cells = read_cells(save(as_csv([*header, *data])), expected=known)
    assert (cells.columns, cells.n_rows) == (["x1", "Price", "Speed"], N)


def test_a_model_that_knows_the_joined_names_finds_them_above_one_row(save):
    header, data, names = FORMS["boxes that repeat their names"]
    known = Expected(frozenset({"which?:cat", "which?:dog"}), True, 4, False)
    cells = read_cells(save(as_csv([*header, data[1]])), expected=known)
    assert (cells.columns, cells.n_rows) == (names, 1)


@pytest.mark.filterwarnings("ignore")
def test_a_model_predicts_a_survey_of_one_answer(save):
    header, data, _ = FORMS["a grid of words"]
    model = eout.fit(save(as_csv([*header, *data * 3])), "Drive?", models="lda").model
    assert np.shape(model.predict(save(as_csv([*header, data[0]])))) == (1,)
