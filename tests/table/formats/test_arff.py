from datetime import date, datetime

import pytest

from eout import InputError
from eout.table.reading import read_cells

HEAD = "@relation r\n@attribute n numeric % in kg\n@attribute c {yes, 'no, 5%'} % class\n@data\n"


def dated(pattern, *cells):
    rows = "".join(f'"{cell}"\n' for cell in cells)
    return f"@relation r\n@attribute d date {pattern}\n@data\n{rows}"


@pytest.mark.parametrize(
    ("pattern", "cell", "value"),
    [
        ('"yy-MM-dd"', "23-01-15", date(2023, 1, 15)),
        ("dd/MM/yy", "01/02/55", date(1955, 2, 1)),
        ("MM/dd/yyyy", "01/02/2024", date(2024, 1, 2)),
        ("yyyyMMdd", "20240102", date(2024, 1, 2)),
        ("yyyy-MM", "2024-03", date(2024, 3, 1)),
        ("'d MMM yyyy h:mm a'", "3 March 2024 1:05 PM", datetime(2024, 3, 3, 13, 5)),
        ("\"yyyy-MM-dd'T'HH:mmZ\"", "2024-03-03T12:00+0200", datetime(2024, 3, 3, 10)),
        ("", "2024-03-03T12:00:01", datetime(2024, 3, 3, 12, 0, 1)),
    ],
)
def test_dates_follow_their_declared_pattern(read, pattern, cell, value):
    table = read(dated(pattern, cell, "?"))
    assert (table["d"], table.notes) == ([value, None], "")


def test_dates_that_do_not_follow_it_are_named(read):
    table = read(dated("yy-MM-dd", *["23-01-15"] * 9, "soon"))
    assert table["d"][0] == date(2023, 1, 15) and 'line 13: "soon"' in table.notes
    table = read(dated("yyyy-mm-dd", "2023-05-15"))
    assert table["d"] == [date(2023, 5, 15)] and "The form is ignored" in table.notes


@pytest.mark.parametrize(
    "rows",
    [
        "1,yes % it's seen, once\n2,'no, 5%' % {3}\n",
        '1 yes\n2\t"no, 5\\%"\n',
        "1,yes,\n2 , 'no\\054 5\\u0025' ,\n",
        "{0 1}\n{ 0 2 , 1 'no, 5%' } % sparse\n",
        "1,yes,{2}\n{0 2,1 'no, 5%'}, {2}\n",
    ],
    ids=["comments", "spaces", "escapes", "sparse", "equal weights"],
)
def test_every_spelling_of_the_same_rows(read, rows):
    table = read(HEAD + rows)
    assert (table, table.notes) == ({"n": [1, 2], "c": ["yes", "no, 5%"]}, "")


def test_a_bare_percent_sign_starts_a_comment_unless_a_level_has_one(read):
    assert read("@relation r\n@attribute c {a,b}\n@data\na%seen\nb\n") == {"c": ["a", "b"]}
    content = "@relation r\n@attribute c {<5%,O'Brien}\n@data\n<5% % low\nO'Brien % it's\n"
    assert read(content) == {"c": ["<5%", "O'Brien"]}


def test_a_sparse_row_leaves_out_zeros_and_first_levels(read):
    head = "@relation r\n@attribute n real\n@attribute c { b\n a }\n@attribute s string\n@data\n"
    table = read(head + "{}\n{0 ?, 1 a, 2 '1 x, 0 y'}\n")
    assert table == {"n": [0, None], "c": ["b", "a"], "s": [None, "1 x, 0 y"]}


def test_unequal_weights_are_named(read):
    table = read(HEAD + "1,yes,{0.5}\n2,yes\n")
    assert table["n"] == [1, 2] and "weights from 0.5 to 1, which are ignored" in table.notes


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("@relation r\n@attribute bag relational\n", 'line 2: "bag" is a relational attribute'),
        ("@relation r\n@attribute c {a,b\n@data\n", "line 2: the list of values has no closing"),
        (HEAD + "{0 1, yes}\n", "line 5: a sparse row needs"),
        (HEAD + "1,yes,3\n", "line 5: 3 cells"),
    ],
)
def test_what_is_not_read_is_refused_by_name(save, content, message):
    with pytest.raises(InputError, match=message):
        read_cells(save(content))
