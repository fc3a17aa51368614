import polars as pl
import pytest

from eout import InputError
from eout.table.cells import Cells
from eout.table.options import ReadOptions
from eout.table.reading import read_cells

TEXT = "Body Mass,kind,y\n1,None,+\n,NA,-\n3,mild,?\n-9,mild,+\n"


def test_a_column_is_named_loosely_or_as_last(save):
    cells = read_cells(save(TEXT))
    assert [cells.column(name) for name in ("body  mass ", "last")] == ["Body Mass", "y"]
    with pytest.raises(InputError, match=r'table.csv has no column "knid". Did you mean "kind"\?'):
        cells.column("knid")


def test_presence_knows_levels_from_missing_words(save):
    cells = read_cells(save(TEXT), ReadOptions(missing=["-9"]))
    assert [cells.present(name).tolist() for name in cells.columns] == [
        [True, False, True, False],
        [True, False, True, True],
        [True, True, False, True],
    ]


def test_taken_rows_keep_their_lines(save):
    taken = read_cells(save(TEXT)).take([3, 0]).select(["y"])
    assert (taken.lines.tolist(), taken.frame.rows()) == ([5, 2], [("+",), ("+",)])


def test_the_digest_is_fixed_and_sees_every_cell():
    digest = read_cells(pl.DataFrame({"a": [1.5, None], "b": ["x", "y"]})).digest()
    assert digest == "d1fc2ad471c3ed69eef4058f07ba0a6957294e3c92395acace3c3e2d2ef1a9c4"
    assert digest != read_cells(pl.DataFrame({"a": [1.5, None], "b": ["xy", ""]})).digest()


def test_joined_parts_widen_their_dtypes_and_remember_their_files(save):
    first, second = read_cells(save("a,b\n1,2\n", "1.csv")), save("a,b\nx,3\ny,4\n", "2.csv")
    joined = Cells.concat([first, read_cells(second).take([1])])
    assert joined.frame.rows() == [("1", 2), ("y", 4)]
    assert joined.places(pl.Series([1]).to_numpy()) == "line 3 of 2.csv"


@pytest.mark.parametrize(
    ("given", "option"),
    [
        ({"separator": 5}, "--separator"),
        ({"skip_rows": "2"}, "--skip-rows"),
        ({"encoding": 8}, "--encoding"),
    ],
)
def test_a_reading_option_of_the_wrong_type_is_refused(given, option):
    with pytest.raises(InputError, match=option):
        ReadOptions(**given)
