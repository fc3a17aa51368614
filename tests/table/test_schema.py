from datetime import datetime

import msgspec
import numpy as np
import polars as pl
import pytest
import xlsxwriter

from eout import InputError
from eout.table.options import ReadOptions
from eout.table.reading import read_cells
from eout.table.schema import Schema, make_schema, read_with_schema
from eout.table.typed.column_type import ColumnType
from eout.table.typed.types import infer_types

TRAINING = "y,Pay,town,ok,day\na,1234.5,York,true,2024-02-01\nb,0.5,NA,false,2024-03-20\n"
ROWS = [(1234.5, "york", "true", datetime(2024, 2, 1)), (0.5, None, "false", datetime(2024, 3, 20))]


@pytest.fixture
def trained(save):
    def train(content, target="y", features=None, **options):
        cells = read_cells(save(content, "training.csv"), ReadOptions(**options))
        features = (
            [name for name in cells.columns if name != target] if features is None else features
        )
        schema = make_schema(cells, infer_types(cells, {target: "category"}), features, target)
        return msgspec.json.decode(msgspec.json.encode(schema), type=Schema)

    return train


@pytest.mark.parametrize(
    "content",
    [
        TRAINING,
        "DAY;pay ;more;Town;OK\n01.02.2024;1.234,5;x; YORK;Yes\n20.03.2024;0,5;x;;no\n",
        'Report\n\nPay,town,ok,day\n"$1,234.50",york,1,2/1/24\n$0.50,?,0,3/20/24\n',
        "Pay,town,ok,day\n1234.5,York,T,45323\n0.5,,F,45371\n",
        "a,1234.5,York,true,2024-02-01\nb,0.5,NA,false,2024-03-20\n",
        "1234.5,York,true,2024-02-01\n0.5,NA,false,2024-03-20\n",
    ],
)
def test_any_form_gives_the_model_the_same_rows(trained, save, content):
    frame = read_with_schema(save(content), trained(TRAINING)).frame
    assert (frame.columns, frame.rows()) == (["Pay", "town", "ok", "day"], ROWS)


def test_a_model_of_decimal_commas_reads_points(trained, save):
    schema = trained("y;x;z\na;1,5;1\nb;2.000,25;2\n")
    assert read_with_schema(save("x,z\n1.234,1\n"), schema).frame.row(0) == (1.234, 1)
    doubtful = read_with_schema(save("x;z\n1.234;1\n"), schema)
    assert doubtful.frame.row(0) == (1234, 1)
    assert "--decimal ." in doubtful.findings[0].message


def test_kinds_and_missing_codes_come_from_training(trained, save):
    schema = trained("y,zip,x,flag\na,01,-9,0\nb,B2,5,1\n", missing=["-9"])
    frame = read_with_schema(save("zip,x,flag\n1.0,-9.0,TRUE\n"), schema).frame
    assert frame.rows() == [("1", None, 1)]


def test_one_row_of_words_is_data_or_header_as_the_model_knows(trained, save):
    headerless = trained("a,x,p\nb,y,q\na,y,p\nb,x,q\n", target="x3")
    assert read_with_schema(save("b,y\n"), headerless).frame.rows() == [("b", "y")]
    named = trained("kind,mark,y\na,x,p\nb,y,q\n")
    assert read_with_schema(save("mark,kind\nx,a\n"), named).frame.rows() == [("a", "x")]
    assert read_with_schema(save("mark,kind\n"), named).frame.shape == (0, 2)


def test_a_headerless_file_may_end_in_missing_cells(trained, save):
    schema = trained("p,1,2\nq,3,4\n", target="x1")
    assert read_with_schema(save("5,\n6,\n"), schema).frame.rows() == [(5, None), (6, None)]
    with pytest.raises(InputError, match="not clear whether it holds the target"):
        read_with_schema(save("5,6,\n7,8,\n"), schema)
    assert read_with_schema(np.array([[5, 6]]), schema).frame.rows() == [(5, 6)]
    with pytest.raises(InputError, match=r"has 4 columns.*3 in their order, or 2"):
        read_with_schema(np.zeros((1, 4)), schema)


def test_libsvm_rows_may_lack_the_last_index(trained, save):
    schema = trained("1 1:2 3:4\n0 2:1\n", target="label")
    assert read_with_schema(save("0 1:5\n"), schema).frame.rows() == [(5, 0, 0)]


def test_a_needed_column_that_is_absent_is_named(trained, save):
    with pytest.raises(InputError, match=r'no column "town".*Did you mean "twon"'):
        read_with_schema(save(TRAINING.replace("town", "twon")), trained(TRAINING))
    with pytest.raises(InputError, match='no column "y"'):
        read_with_schema(save(TRAINING.replace("y,", "z,", 1)), trained(TRAINING), with_target=True)


def test_a_model_of_no_columns_still_gets_every_row(trained):
    frame = read_with_schema(pl.DataFrame({"q": [1, 2, 3]}), trained(TRAINING, features=[])).frame
    assert frame.shape == (3, 0)


def test_doubts_at_prediction_are_said(trained, save):
    schema = trained(TRAINING, features=["Pay", "day"])
    with pytest.raises(InputError, match="--date-order"):
        read_with_schema(save("Pay,day\n1,01/02/2024\n"), schema)
    findings = read_with_schema(save("Pay,day\n5%,2024-01-01\nlots,2024-01-01\n"), schema).findings
    assert [finding.code for finding in findings] == ["unit_changed", "stray_cells"]


def test_a_column_stored_as_dates_still_reads_a_sheets_times_as_release_1_did():
    with xlsxwriter.Workbook("t.xlsx") as book:
        sheet, hours = book.add_worksheet(), book.add_format({"num_format": "[h]:mm"})
        sheet.write_row(0, 0, ["took", "y"])
        for row, days in enumerate([0.6, 1.2], 1):
            sheet.write(row, 0, days, hours), sheet.write(row, 1, row)
    schema = Schema((ColumnType("took", "date"),), ColumnType("y", "number"))
    found = read_with_schema("t.xlsx", schema).frame["took"]
    assert found.to_list() == [datetime(1899, 12, 31, 14, 24), datetime(1900, 1, 1, 4, 48)]
