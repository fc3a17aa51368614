import io
import logging
import re
import zipfile
from datetime import date

import fastexcel
import pytest
import xlsxwriter

from eout.table.formats.workbook_repair import without_far_cells
from eout.table.options import ReadOptions
from eout.table.reading import read_cells


def workbook(rows, far=(), edit=lambda xml: xml, **options):
    """A cell may be a number with its format. `far` has further cells, by name."""
    content, edited = io.BytesIO(), io.BytesIO()
    with xlsxwriter.Workbook(content, options) as book:
        sheet = book.add_worksheet("Data")
        for r, row in enumerate(rows):
            for c, cell in enumerate(row):
                value, form = cell if isinstance(cell, tuple) else (cell, "General")
                sheet.write(r, c, value, book.add_format({"num_format": form}))
        for place, value in dict(far).items():
            sheet.write(place, value)
    with zipfile.ZipFile(content) as old, zipfile.ZipFile(edited, "w") as new:
        for name in old.namelist():
            new.writestr(name, edit(old.read(name)) if "worksheets" in name else old.read(name))
    return edited.getvalue()


@pytest.mark.parametrize("date_1904", [False, True])
@pytest.mark.parametrize(
    ("form", "days", "texts"),
    [
        ("[h]:mm", [0.5, 97805 / 86400, -0.25], ["12:00:00", "27:10:05", "-06:00:00"]),
        ("[h]:mm", [2, 70.5], ["48:00:00", "1692:00:00"]),
        ("hh:mm", [0, 0.375], ["00:00:00", "09:00:00"]),
        ("mm:ss.0", [1.5 / 86400], ["00:00:01.500"]),
    ],
)
def test_durations_and_times_of_day_are_clock_text(save, form, days, texts, date_1904):
    for plain, extra in [([], []), ([0], ["00:00:00"]), (["none"], ["none"])]:
        rows = [["wait", "y"], *([(day, form), 1] for day in days), *([p, 1] for p in plain)]
        cells = read_cells(save(workbook(rows, date_1904=date_1904)), ReadOptions(header=True))
        assert cells.frame["wait"].to_list() == texts + extra


def test_an_opendocument_sheet_keeps_its_durations():
    cell = '<table:table-cell office:value-type="time" office:time-value="PT27H10M05S"/>'
    sheet = f'<table:table table:name="s"><table:table-row>{cell}</table:table-row></table:table>'
    with zipfile.ZipFile("t.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr("content.xml", f"<office:spreadsheet>{sheet}</office:spreadsheet>")
    assert read_cells("t.ods").frame.rows() == [("27:10:05",)]


def test_dates_early_in_the_last_century_stay_dates(read):
    rows = [["day", "y"], [(100, "yyyy-mm-dd"), 1], [(400, "yyyy-mm-dd"), 2]]
    assert read(workbook(rows))["day"] == [date(1900, 4, 9), date(1901, 2, 3)]


@pytest.mark.parametrize("error", ["#SPILL!", "#CALC!", "#GETTING_DATA", "#DIV/0!", "#NEW!"])
def test_an_error_cell_is_missing(read, error):
    def edit(xml):
        cell = f'<c r="A3" t="e" vm="1"><f>B1</f><v>{error}</v></c>'
        return re.sub(rb'<c r="A3".*?</c>', cell.encode(), xml)

    rows = [["a", "y"], [1.5, 1], [7, 0], [2.5, 1]]
    assert read(workbook(rows, edit=edit)) == {"a": [1.5, None, 2.5], "y": [1, 0, 1]}


ROWS = [["a", "b", "c"], *([i, i % 3, 0.5] for i in range(30))]


@pytest.mark.parametrize("declared", [True, False])
@pytest.mark.parametrize("place", ["B1048576", "XFD5", "XFD1048576"])
def test_a_far_cell_is_named_and_never_reaches_the_library(read, place, declared):
    def edit(xml):
        return xml if declared else re.sub(rb"<dimension[^>]*>", b"", xml)

    book = workbook(ROWS, {place: "oops"}, edit)
    sheet = fastexcel.read_excel(without_far_cells(book, "t")[0]).load_sheet(0)
    assert (sheet.total_height, sheet.width) == (30, 3)
    table = read(book)
    assert table == read(workbook(ROWS)) and place in table.notes


@pytest.mark.parametrize(
    ("place", "value", "rows"), [("A33", "Source: us", 30), ("E200", 7, 30), ("A33", 7, 31)]
)
def test_a_lone_cell_below_the_table_is_no_row_unless_it_is_a_number_close_by(
    read, place, value, rows
):
    table = read(workbook(ROWS, {place: value}))
    assert list(table) == ["a", "b", "c"] and len(table["a"]) == rows
    assert ("below the table" in table.notes) == (rows == 30)


def test_an_empty_column_logs_nothing(read, caplog):
    with caplog.at_level(logging.WARNING):
        assert read(workbook([["a", "b", "c"], [1, None, 2], [3, None, 4]]))["b"] == [None, None]
    assert not caplog.records
