import csv
import io

import numpy as np
import pytest

from eout import InputError
from eout.table.options import ReadOptions
from eout.table.reading import read_cells

CLEAN = "name,age,height\nAnn,41,1.5\nBob,7,1.25\nCy,30,2\n"
TABLE = {"name": ["Ann", "Bob", "Cy"], "age": [41, 7, 30], "height": [1.5, 1.25, 2]}
BODY = CLEAN.partition("\n")[2]

SILENT_FORMS = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "doubled cr": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN.strip(),
    "blank lines": "\n\n" + CLEAN.replace("\n", "\n\n") + "  \n",
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": 'name,age,height\nAnn,41,"1,5"\nBob,7,"1,25"\nCy,30,2\n',
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", " | "),
    "runs of spaces": "  " + CLEAN.replace(",", "   ").replace("\n", " \n  "),
    "spaces and decimal commas": CLEAN.replace(",", " ").replace(".", ","),
    "space after comma": CLEAN.replace(",", ", "),
    "space before quote": 'name, "age", height\nAnn, "41", 1.5\nBob, "7", 1.25\nCy, "30", 2\n',
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "comments above": "# made by a tool, once\n# version: 2\n" + CLEAN,
    "NumPy's header": "# " + CLEAN,
    "NumPy's header with spaces": "# " + CLEAN.replace(",", " "),
    "empty columns at the end": CLEAN.replace("\n", ",,\n"),
    "separator after data only": "name,age,height\n" + BODY.replace("\n", ",\n"),
    "separator after header only": "name,age,height,\n" + BODY,
    "empty rows at the end": CLEAN + ",,\n,,\n",
    "bom": "\ufeff" + CLEAN,
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 unmarked": CLEAN.encode("utf-16-be"),
    "utf-32": CLEAN.encode("utf-32"),
    "dos end mark": CLEAN + "\x1a",
}
NOTED_FORMS = {
    "title": ("Staff list\n\n" + CLEAN, "Staff list"),
    "title with a comma": ("Staff, 2024\n" + CLEAN, "Staff"),
    "title as wide as the table": ("Staff, by age, 2024\n\n" + CLEAN, "Staff"),
    "title of words as wide as the table": ("Staff, by age, in May\n\n" + CLEAN, "Staff"),
    "padded title": ("Staff list,,\n,,\n" + CLEAN, "Staff list"),
    "settings": ("Exported:,2024-01-05,\nRows:,3,\n,,\n" + CLEAN, "2 rows above"),
    "group names": (",Body,\n" + CLEAN, "Body"),
    "units": ("name,age,height\n,years,m\n" + BODY, "line 2"),
    "signs for units": ("name,age,height\n,-,$\n" + BODY, "line 2"),
    "total": (CLEAN + "Total,78,4.75\n", "Total"),
    "footnote": (CLEAN + "\nSource: the payroll\n", "Source"),
    "comment within": (CLEAN.replace("Bob", "# checked\nBob"), "line 3"),
    "empty row within": (CLEAN.replace("Bob", ",,\nBob"), "line 3"),
    "header again": (CLEAN.replace("Cy", "name,age,height\nCy"), "line 4"),
}


@pytest.mark.parametrize("form", SILENT_FORMS)
def test_a_form_reads_as_the_clean_file(read, form):
    table = read(SILENT_FORMS[form])
    assert (table, table.notes) == (TABLE, "")


@pytest.mark.parametrize("form", NOTED_FORMS)
def test_rows_that_are_no_data_are_skipped_with_a_word(read, form):
    content, said = NOTED_FORMS[form]
    table = read(content)
    assert table == TABLE
    assert said in table.notes


@pytest.mark.parametrize(
    ("content", "names", "rows"),
    [
        (BODY, ["x1", "x2", "x3"], 3),
        ("1,,\n2,3,4\n5,6,7\n8,9,1\n", ["x1", "x2", "x3"], 4),
        ("?,2,a\n1,3,b\n2,4,a\n", ["x1", "x2", "x3"], 3),
        ("1,2\nabc,4\n5,6\n7,8\n9,1\n", ["x1", "x2"], 5),
        ("1,5;2,5\n3,5;4\n", ["x1", "x2"], 2),
        ("0.9 0.1 0.6\t1\n0.2 0.3 0.4\t-1\n", ["x1", "x2", "x3", "x4"], 2),
        ("a,x\nb,y\na,y\nb,x\n", ["x1", "x2"], 4),
        ("kind,mark\nb,y\na,y\nb,x\n", ["kind", "mark"], 3),
        (",town\n0,York\n1,Hull\n2,York\n", ["x1", "town"], 3),
        (",a,b\n0,5,7\n1,3,2\n", ["x1", "a", "b"], 2),
        ("a,a,,A\n1,2,3,4\n", ["a", "a_2", "x3", "A"], 1),
        ("land,2019,2020\nPeru,5,6\nMali,9,2\n", ["land", "2019", "2020"], 2),
        ("0,1,2\n0.5,0.1,0.3\n0.7,0.9,0.2\n", ["0", "1", "2"], 2),
        ("0,1,2,label\n5,1,3,0\n7,9,2,1\n", ["0", "1", "2", "label"], 2),
        ('"a" "b"\n"1" 5 6\n"2" 7 8\n', ["x1", "a", "b"], 2),
        ("#,score\n1,5\n2,7\n", ["#", "score"], 2),
        ("# of kids,age\n1,5\n2,7\n", ["# of kids", "age"], 2),
        ("% fat,kg\n1,5\n2,7\n", ["% fat", "kg"], 2),
        ("colour,n\n#ff0000,1\n#00ff00,2\n#0000ff,3\n", ["colour", "n"], 3),
        ("x^2,y\n1,2\n4,3\n", ["x^2", "y"], 2),
        ("*,^a$\n1,2\n4,3\n", ["*_", "^a$_"], 2),
        ("tags,n\na|b,1\nc|d,2\ne|f,3\n", ["tags", "n"], 3),
        ("town\nNew York\nSan Jose\nLas Vegas\n", ["town"], 3),
        ("x\n1,5\n2,25\n3,5\n", ["x"], 3),
        ("x\n1\n\n3\n\n", ["x"], 3),
        ("n,at\n3,10:05\n4,11:30\n", ["n", "at"], 2),
        ("Jan 2020,Feb 2020,kind\n5,6,a\n7,1,b\n", ["Jan 2020", "Feb 2020", "kind"], 2),
        ("true,pred\n1,0\n0,0\n", ["true", "pred"], 2),
        ("true,pred\ncat,dog\ndog,dog\n", ["true", "pred"], 2),
        ("Na,K\n1.5,2\n3,4\n", ["Na", "K"], 2),
        ("Na,kind\n1.5,a\n3,b\n2,a\n", ["Na", "kind"], 3),
    ],
)
def test_header_and_separator_are_told_from_the_cells(save, content, names, rows):
    cells = read_cells(save(content))
    assert (cells.columns, cells.n_rows) == (names, rows)


def test_options_overrule_every_guess(read):
    assert read("1,2\n3,4\n", header=True) == {"1": [3], "2": [4]}
    assert read("a,b\nc,d\n", header=False) == {"x1": ["a", "c"], "x2": ["b", "d"]}
    assert read("a:b\n1:2\n", separator=":") == {"a": [1], "b": [2]}
    assert read("9,9,9\n" + CLEAN, skip_rows=1) == TABLE
    assert read("né\nété\n".encode("cp850"), encoding="cp850") == {"né": ["été"]}
    assert read("a,b\n-200,x\n3,gone\n", missing=["-200.0", "Gone"]) == {
        "a": [None, 3],
        "b": ["x", None],
    }
    assert read("Zip,n\n02134,1\n10001,2\n", categorical="zip")["Zip"] == ["02134", "10001"]


@pytest.mark.parametrize(
    "options",
    [{"separator": "ab"}, {"decimal": ";"}, {"encoding": "rot13"}, {"skip_rows": -1}],
)
def test_a_bad_option_is_named(options):
    with pytest.raises(InputError, match="--" + next(iter(options)).replace("_", "-")):
        ReadOptions(**options)


def test_quotes_hold_separators_and_line_breaks_and_lines_stay_right(save):
    cells = read_cells(save('a,b\n"x, y",1\n"two\nlines",2\n"say ""hi""",3\n'))
    assert cells.frame["a"].to_list() == ["x, y", "two\nlines", 'say "hi"']
    assert cells.lines.tolist() == [2, 3, 5]


def test_an_inch_mark_is_no_quote(read):
    assert read('item,n\n5" nail,1\n6" nail,2\nbolt,3\n')["n"] == [1, 2, 3]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\n \n", "is empty"),
        ("a,b\n", "no rows"),
        ("id,Delta 15 N (o/oo),Body Mass (g),Sex\n", "no rows"),
        (CLEAN + "Leeds, UK,3,1\nDi,2,1\n", r'line 5: 4 cells, but the header has 3.*"Leeds'),
        (CLEAN.replace("7,", ""), "line 3: 2 cells"),
        (CLEAN + "Di,3", "line 5: 2 cells.*cut short"),
        (CLEAN + "Di", "line 5: 1 cell.*cut short"),
        (CLEAN + 'Di,3,"1\nEd,4,2\n', "line 5: a quote opens"),
        ("1,2\n3,4,5\n6,7,8\n9,1,2\n", "line 1: 2 cells"),
        ("a,b,c\n1,2,3,4\n1,2,3,4\n1,2,3,4\n", "line 2: 4 cells"),
        ("a,b,c,d\n1,2,3\n1,2,3\n1,2,3\n", "line 2: 3 cells"),
        (bytes(range(256)) * 4, "binary"),
        (b"%PDF-1.7\n", "PDF"),
        ("<!DOCTYPE html>\n<p>Sign in</p>", "web page"),
        (("a,b\n" + "é,1\n" * 9).encode() + b"\xc3", "line 11: .*ends within a character"),
    ],
)
def test_a_broken_file_gets_its_place_and_cause(save, content, message):
    with pytest.raises(InputError, match=message) as caught:
        read_cells(save(content))
    assert "table.csv" in str(caught.value)


def test_a_fault_far_below_the_sample_is_found(save):
    rows = ["1.5,2,a"] * 5000
    rows[4000] = "1.5,2"
    with pytest.raises(InputError, match="line 4002: 2 cells"):
        read_cells(save("\n".join(["x,y,z", *rows])))


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1252", ["Größe", "München", "Köln", "Düsseldorf"]),
        ("cp1250", ["miasto", "Łódź", "Gdańsk", "Białystok"]),
        ("cp1254", ["il", "İstanbul", "Eskişehir", "Muğla"]),
        ("cp1253", ["πόλη", "Αθήνα", "Πάτρα", "Λάρισα"]),
        ("cp1252", ["temp °C", "Åre", "São Tomé", "x"]),
        ("cp1252", ["name", "Müller", "a", "b"]),
        ("gbk", ["性别", "男", "女", "未知"]),
        ("gbk", ["sex", "男", "女", "男"]),
        ("big5", ["性別", "男", "女", "未知"]),
        ("big5", ["ok", "是", "否", "是"]),
        ("cp932", ["名前", "さくら", "タロウ", "東京"]),
        ("cp949", ["도시이름", "서울특별시", "부산광역시", "대구광역시"]),
        ("cp1251", ["Название города", "Москва", "Новосибирск", "Екатеринбург"]),
    ],
)
def test_an_old_encoding_is_guessed_and_said(read, encoding, words):
    text = f"{words[0]},n\n" + "".join(f"{word},{i}\n" for i, word in enumerate(words[1:]))
    table = read(text.encode(encoding))
    assert table == {words[0]: words[1:], "n": [0, 1, 2]}
    assert "--encoding" in table.notes


@pytest.mark.parametrize("words", [["Größe", "Zoë", "café", "5 € à l’été"], ["price", "£5 each"]])
def test_too_few_letters_to_go_by_get_the_option_that_reads_them(read, words):
    content = "".join(f"{word},{i or 'n'}\n" for i, word in enumerate(words)).encode("cp1252")
    assert "--encoding cp1252" in read(content).notes
    table = read(content, encoding="cp1252", categorical=words[0])
    assert (table[words[0]], table.notes) == (words[1:], "")


def test_the_whole_file_decides_its_encoding(read):
    content = "town,n\n" + "York,1\n" * 50_000 + "München,2\nKöln,3\nDüsseldorf,4\n"
    assert read(content.encode("cp1252"))["town"][-1] == "Düsseldorf"


@pytest.mark.parametrize("cell", ["+AGE-", "~{<:Ky2;S{#,NpJ)l6HK!#~}", "\x1b[31mred"])
def test_ascii_is_never_taken_for_an_escaped_encoding(read, cell):
    table = read("a;n\n" + "plain;1\n" * 30 + f'"{cell}";2\n')
    assert (table["a"][-1], table.notes) == (cell, "")


@pytest.mark.parametrize("seed", range(40))
def test_cells_and_lines_agree_with_the_csv_module(save, seed):
    rng = np.random.default_rng(seed)
    pieces = ["a", "b c", ",", '"', "\n", "é", ";", "1"]
    width = rng.integers(2, 5)
    rows = [
        ["w" + "".join(rng.choice(pieces, rng.integers(4))) + "z" for _ in range(width)]
        for _ in range(12)
    ]
    for row in rows[::3]:
        row[-1] = ""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    cells = read_cells(save(text.getvalue()), ReadOptions(header=False, separator=",", skip_rows=0))
    assert [list(row) for row in cells.frame.fill_null("").rows()] == rows
    heights = [1 + "".join(row).count("\n") for row in rows]
    assert cells.lines.tolist() == (1 + np.cumsum([0, *heights[:-1]])).tolist()
