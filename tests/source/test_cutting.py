import gzip
import pickle
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from eout import InputError
from eout.source import cutting
from eout.source.cutting import find_parts
from eout.table.cells import Cells
from eout.table.options import ReadOptions
from eout.table.reading import read_cells
from eout.table.typed.types import convert, infer_types

RNG = np.random.default_rng(0)
FRAME = pl.DataFrame(
    {
        "x": RNG.normal(size=400).round(3),
        "note": RNG.choice(["a", "two\nlines", 'say "hi",\n', "é, b"], 400),
        "k": RNG.integers(5, size=400),
    }
)
CSV = FRAME.write_csv()


@pytest.fixture(autouse=True)
def _look_at_little(monkeypatch):
    monkeypatch.setattr(cutting, "HEAD_BYTES", 1500)


def assert_parts_are_the_whole(source, least):
    whole = read_cells(source)
    parts = pickle.loads(pickle.dumps(find_parts(source, ReadOptions(), 3000).parts))
    joined = Cells.concat([part.read() for part in parts])
    types = infer_types(whole)
    assert len(parts) >= least
    assert convert(joined, types).frame.equals(convert(whole, types).frame)
    assert joined.lines.tolist() == whole.lines.tolist()
    assert parts[-1].read(whole.columns[-1:]).columns == whole.columns[-1:]
    return whole


@pytest.mark.parametrize(
    ("content", "least"),
    [
        (CSV, 4),
        ("\ufeffTitle\n\n" + CSV.replace("\n", "\r\n") + "\r\n", 4),
        (CSV.encode("cp1252"), 4),
        (FRAME.write_csv(separator=";", decimal_comma=True, include_header=False), 4),
        (FRAME.write_csv(separator=" "), 4),
        (CSV.replace(",a,", ',5" nail,'), 4),
        ("a,b,,\n" + "1,2,,\n" * 500 + "Total,1000,,\n", 4),
        ("a\n" + "1\n\n\n" * 500 + "2\n", 4),
        (CSV.encode("utf-16"), 1),
        (gzip.compress(CSV.encode()), 1),
        (FRAME.write_ndjson(), 1),
    ],
    ids=range(11),
)
def test_the_parts_of_a_file_are_its_rows(save, content, least):
    assert_parts_are_the_whole(save(content), least)


@pytest.mark.parametrize(
    "cells",
    [
        ["V10", "V11", "V12", "250.1"] * 30 + ["250.1", "401.9"] * 600 + ["250.10"],
        [f"{code:05d}" for code in range(9000, 12_000, 2)],
        [f"{code:05d}" for code in range(12_000, 9000, -2)],
        ["1,2,5"] * 40 + ["1", "2", "3"] * 400 + ["2,5"],
        ["27:10:05", "0", "1 day 0:30:00"] * 300,
        ["19M", "200k"] * 60 + ["950"] * 900,
        ["5 kg", "6 kg", "7.5 kg"] * 300 + ["500 g"],
    ],
    ids=range(7),
)
def test_parts_agree_on_codes_times_and_sizes_under_a_survey_header(save, cells):
    tags = ",".join(['"{""ImportId"":""a""}"'] * 2)
    rows = "".join(
        f'"{cell}",{i}.5\n' if "," in cell else f"{cell},{i}.5\n" for i, cell in enumerate(cells)
    )
    whole = assert_parts_are_the_whole(save(f"a,b\nWhich?,How much?\n{tags}\n{rows}"), 4)
    assert whole.n_rows == len(cells)


def test_a_part_names_its_guessed_encoding_in_every_pass(save):
    content = "town,n\n" + "York,1\n" * 900 + "München,2\nKöln,3\nDüsseldorf,4\n"
    last = find_parts(save(content.encode("cp1252")), ReadOptions(), 3000).parts[-1]
    for cells in (last.read(), last.read()):
        assert cells.frame["town"][-1] == "Düsseldorf"
        assert [finding.code for finding in cells.findings] == ["encoding_guessed"]


def test_a_folder_or_pattern_is_its_files_in_order_with_columns_matched_by_name(save):
    save(FRAME[:100].write_csv(), "all/1.csv")
    save(FRAME[100:110].select("k", X="x", note="note").write_csv(separator="\t"), "all/2.tsv")
    FRAME[110:].select("note", "k", "x").write_parquet("all/3.parquet")
    save("", "all/_SUCCESS")
    for source in ("all", "all/*.*"):
        assert assert_parts_are_the_whole(source, 5).frame.equals(FRAME)


def test_a_bad_part_is_named(save):
    save(CSV, "all/1.csv")
    save(FRAME.drop("k").write_csv(), "all/2.csv")
    with pytest.raises(InputError, match=r'2.csv lacks "k"'):
        read_cells("all")
    with pytest.raises(InputError, match=r'2.csv lacks "k"'):
        assert find_parts("all", ReadOptions(), 3000).parts


def test_a_fault_in_a_late_part_has_its_line_in_the_file(save):
    source = save("a,b\n" + "1,2\n" * 900 + "1,2,3\n" + "1,2\n" * 10)
    with pytest.raises(InputError, match="line 902: 3 cells"):
        for part in find_parts(source, ReadOptions(), 3000).parts:
            part.read()


@pytest.mark.parametrize("method", ["write_csv", "write_parquet"])
def test_memory_is_estimated_from_the_start_of_the_file(method):
    frame = pl.DataFrame(np.random.default_rng(1).normal(size=(5000, 10)).round(2))
    getattr(frame, method)("table")
    assert 0.8 < find_parts("table", ReadOptions(), 10**6).memory / frame.estimated_size() < 1.5


def test_frames_and_standard_input_have_no_parts():
    assert find_parts(FRAME, ReadOptions(), 10) is find_parts("-", ReadOptions(), 10) is None


WRITERS = {
    "csv": lambda frame, path: frame.write_csv(path),
    "parquet": lambda frame, path: frame.write_parquet(path),
    "csv.gz": lambda frame, path: path.write_bytes(gzip.compress(frame.write_csv().encode())),
}


@pytest.mark.parametrize("suffix", WRITERS)
@pytest.mark.parametrize("poor", [0, 2])
def test_a_part_that_lacks_a_column_is_named_wherever_it_stands(tmp_path, suffix, poor):
    for i in range(3):
        WRITERS[suffix](FRAME.drop("k") if i == poor else FRAME, tmp_path / f"{i}.{suffix}")
    message = rf'{poor}.{suffix} lacks "k", which .*{suffix} has'
    with pytest.raises(InputError, match=message):
        read_cells(tmp_path)
    with pytest.raises(InputError, match=message):
        [part.read(["x"]) for part in find_parts(tmp_path, ReadOptions(), 3000).parts]


def test_a_part_counts_whatever_its_name_and_notes_do_not(save):
    names = ["1.parquet", "2.parq", "3_0", "4.parquet.snappy", "linked/5.parquet"]
    save("About these files", "all/README")
    save("# Notes", "all/notes.md")
    Path("elsewhere").mkdir()
    Path("all/linked").symlink_to(Path("elsewhere").resolve())
    Path("elsewhere/back").symlink_to(Path("all").resolve())
    for name in names:
        FRAME.write_parquet(Path("all", name))
    assert assert_parts_are_the_whole("all", 5).n_rows == 5 * FRAME.height


@pytest.mark.parametrize("source", ["all", "all/*.csv"])
def test_a_broken_link_among_the_parts_is_named(save, source):
    save(CSV, "all/1.csv")
    Path("all/2.csv").symlink_to("gone.csv")
    with pytest.raises(InputError, match=r"cannot read all.2\.csv"):
        read_cells(source)
