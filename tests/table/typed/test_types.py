from datetime import date, datetime

import msgspec
import numpy as np
import polars as pl
import pytest

from eout import InputError
from eout.table.labels import canonical, canonical_series, spellings
from eout.table.reading import read_cells
from eout.table.typed.types import ColumnType, convert, infer_types


def column(*cells):
    return pl.DataFrame({"a": cells})


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234.5", "12", "1,000,000"], [1234.5, 12, 1e6]),
        (["1.234,5", "1.000", "3"], [1234.5, 1000, 3]),
        (["1 234,5", "1\u00a0000", "1'000"], [1234.5, 1000, 1000]),
        (["12,34,567", "1,000"], [1234567, 1000]),
        (["$5", "-$1,200.50", "$-3", "(7)", "USD 4"], [5, -1200.5, -3, -7, 4]),
        (["5 €", "1,5€"], [5, 1.5]),
        (["12.3%", "7 %"], [0.123, 0.07]),
        (["−4", "4-", "１２", " 3. ", "1E3", "+.5"], [-4, -4, 12, 3, 1000, 0.5]),
        (["5 kg", "6.5kg", "7"], [5, 6.5, 7]),
        (["1", "NA", "n/a", "?", " ", "None", "-", "#DIV/0!", "NaN", "."], [1] + [None] * 9),
        (["9007199254740993", "1"], [9007199254740993, 1]),
    ],
)
def test_numbers_are_read_however_they_are_dressed(read, cells, values):
    table = read(column(*cells))
    assert table["a"] == values
    assert "read as missing" not in table.notes


def test_a_comma_that_may_be_either_mark_stops_the_reading(read):
    with pytest.raises(InputError, match=r'"a".*"1,234".*--decimal'):
        read(column("1,234", "5,678"))
    assert read(column("1,234", "5,678"), decimal=",")["a"] == [1.234, 5.678]
    assert read(column("1,234", "5,678"), decimal=".")["a"] == [1234, 5678]


def test_other_columns_settle_the_decimal_mark(read):
    assert read("a;b\n1,234;0,5\n5,678;2\n")["a"] == [1.234, 5.678]
    assert read("a;b\n1.234;0,5\n5.678;2\n")["a"] == [1234, 5678]
    assert read('a,b\n"1,234",0.5\n"5,678",2\n')["a"] == [1234, 5678]


def test_commas_among_small_whole_numbers_are_thousands_with_a_word(read):
    table = read(column("1,234", "987"))
    assert table["a"] == [1234, 987]
    assert "--decimal ," in table.notes


def test_stray_cells_are_named_with_their_lines(read):
    cells = [str(i / 4) for i in range(300)]
    cells[7], cells[250] = "about 3", "inf"
    table = read("a,b\n" + "".join(f"{cell},1\n" for cell in cells))
    assert table["a"][6:9] == [1.5, None, 2]
    assert 'lines 9, 252: "about 3", "inf"' in table.notes


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (["0", "1", "2", "3+"] * 10, "category"),
        (["A11", "A12"] * 10, "category"),
        (["+", "-"] * 10, "category"),
        (["1-5", "6-10"] * 10, "category"),
        (["1.2.10", "1.3.11"] * 10, "category"),
        (["may", "jun"] * 10, "category"),
        (["18.00.00", "19.00.00"] * 10, "category"),
        (["None", "Unknown"] * 10, "category"),
        ([f"{i / 7:.2f}" for i in range(30)] + ["<0.1"] * 15, "number"),
        ([f"C-{i}" for i in range(30)], "text"),
        (["2024-01-05", "2024-01-06"] * 10, "date"),
        ([None, ""], "number"),
    ],
)
def test_kinds(cells, kind):
    assert infer_types(read_cells(column(*cells)))["a"].kind == kind


@pytest.mark.parametrize(
    "cell",
    [
        *("2024-03-15", "2024/3/15", "15/03/2024", "3/15/24", "15.03.2024", "15-03-24"),
        *("15 Mar 2024", "15-MAR-24", "March 15th, 2024", "Fri, 15 Mar 2024", "2024年3月15日"),
        *("2024-03-15T00:00:00Z", "2024-03-15 01:30+01:30", "3/15/2024 12:00 AM", "15mar2024"),
    ],
)
def test_dates_in_every_usual_form(read, cell):
    table = read(column(cell, None))
    assert (table["a"], table.notes) == ([date(2024, 3, 15), None], "")


def test_times_are_kept_and_impossible_dates_are_strays(read):
    table = read(column("2024-03-15 13:05:07", "2024-03-15T13:05:07.25", "2024-02-30"))
    moment = datetime(2024, 3, 15, 13, 5, 7)
    assert table["a"] == [moment, moment.replace(microsecond=250_000), None]
    assert "2024-02-30" in table.notes


def test_day_or_month_first_is_settled_by_a_cell_or_by_the_option(read):
    assert read(column("01/02/2024", "01/13/2024"))["a"][0] == date(2024, 1, 2)
    assert "--date-order" in read(column("01/02/2024", "03/04/2024")).notes
    table = read(column("01/02/2024", "03/04/2024"), date_order="mdy")
    assert (table["a"][0], table.notes) == (date(2024, 1, 2), "")


def test_none_and_na_may_be_levels_among_words(read):
    assert read(column("None", "Mild", "None"))["a"] == ["None", "Mild", "None"]
    regions = read(column("EU", "NA", "APAC", ""))
    assert regions["a"] == ["EU", "NA", "APAC", None]
    assert "--missing NA" in regions.notes
    assert read(column("EU", "NA"), missing="NA")["a"] == ["EU", None]
    assert read(column("yes", "NA", "no"))["a"] == ["yes", None, "no"]
    assert read(column("Low", "NA", "High"), categorical=["a"])["a"] == ["Low", "NA", "High"]


def test_spellings_of_true_and_false_are_one(read):
    cells = column("true", "TRUE", "yes", "False", "false", "N")
    assert read(cells)["a"] == [True] * 3 + [False] * 3
    assert read(column("f", "n", "y", "t"))["a"] == ["f", "n", "y", "t"]


def test_keys_do_not_depend_on_the_dtype():
    forms = [[1, 0], [1.0, -0.0], ["+1", "0.0"], [" 01", "0e0"], np.array([1, 0], np.float32)]
    assert {tuple(canonical_series(pl.Series(form))) for form in forms} == {("1", "0")}
    assert canonical_series(pl.Series([True, None])).to_list() == [canonical("TRUE"), None]
    assert canonical_series(pl.Series([0.1, np.nan])).to_list() == [canonical("0.10"), None]
    assert canonical("Zoe\u0308") == canonical("ZOË")
    assert canonical("12345678901234567890") != canonical("12345678901234567891")


@pytest.mark.parametrize(
    "cell", ["Plain Text", " a", "a ", "a  b", "a\tb", "a\n", "ＡÉ", "", "1.0"]
)
def test_a_key_does_not_depend_on_the_cells_beside_it(cell):
    assert canonical_series(pl.Series([cell, "é", "2"]))[0] == canonical(cell)


def test_a_label_is_shown_as_it_is_most_often_written(save):
    cells = read_cells(save("y,z\nYes,+1\nyes ,-1\nYes,+1\nNO,+1\n"))
    assert spellings(cells.frame["y"]) == {"yes": "Yes", "no": "NO"}
    assert spellings(cells.frame["z"]) == {"1": "+1", "-1": "-1"}


@pytest.mark.parametrize("odd", ["words", "1,5", "1.234,5", "2024-01-01", "NA", "1e999", "5%"])
def test_held_out_rows_cannot_change_how_the_others_are_read(save, odd):
    rows = [f"{1 + i / 1000:.3f};{i % 3};{'ab'[i % 2]}" for i in range(1, 300)]
    seen = []
    for last in ("1.5;1;a", ";".join([odd] * 3)):
        cells = read_cells(save("\n".join(["x;k;w", *rows, last])))
        development = cells.take(range(len(rows)))
        types = infer_types(development)
        assert convert(cells, types).frame.height == 300
        seen.append((types, convert(development, types).frame.rows()))
    assert seen[0] == seen[1]


def test_a_wide_table_is_typed_as_its_columns_are_one_by_one():
    rng = np.random.default_rng(0)
    pools = [
        ["1.5", "2", "", "NA"],
        ["a", "B ", "?"],
        ["2024-01-05", "2023-12-31", ""],
        ["$1", "2"],
    ]
    cells = read_cells(pl.DataFrame({f"c{j}": rng.choice(pools[j % 4], 30) for j in range(12)}))
    together = convert(cells, infer_types(cells)).frame
    for name in cells.columns:
        alone = cells.select([name])
        assert convert(alone, infer_types(alone)).frame[name].equals(together[name])


def test_many_columns_with_strays_give_few_findings():
    values = [str(i / 3) for i in range(30)] + ["oops"]
    cells = read_cells(pl.DataFrame({f"c{j}": values for j in range(100)}))
    findings = convert(cells, infer_types(cells)).findings
    assert len(findings) == 6
    assert "95 more columns" in findings[-1].message


def test_a_plain_type_is_stored_as_its_name_and_kind():
    type_ = infer_types(read_cells(column("1.5", "2")))["a"]
    assert msgspec.json.encode(type_) == b'{"name":"a","kind":"number"}'
    assert msgspec.json.decode(msgspec.json.encode(type_), type=ColumnType) == type_


def test_a_unit_in_one_cell_is_named_with_its_line(read):
    table = read("a,b\n" + "".join(f"{i}{' kg' * (i == 12)},x\n" for i in range(40)))
    assert table["a"] == list(range(40))
    assert 'only 1 cell (line 14: "12 kg")' in table.notes
