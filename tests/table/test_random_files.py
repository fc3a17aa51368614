"""Random tables in random forms read back equal, and random bytes never give a traceback."""

import csv
import gzip
import io
import os
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from eout import InputError
from eout.findings.inspection import inspect_cells
from eout.table.reading import read_cells

ROUNDS = int(os.environ.get("EOUT_RANDOM_ROUNDS", 1))
WORDS = ["red", "Dark blue", "café", "a, b", "x;y", 'say "hi"', "two\nlines", "None", "a|b"]


def random_table(rng):
    rows = int(rng.integers(8, 40))
    makers = {
        "count": lambda: rng.integers(-50, 900, rows).tolist(),
        "amount": lambda: (rng.integers(-(10**6), 10**8, rows) / 100).tolist(),
        "rate": lambda: (rng.integers(1, 1000, rows) / 1000).tolist(),
        "word": lambda: rng.choice(rng.choice(WORDS, 3, replace=False), rows).tolist(),
        "flag": lambda: [True, False, *(rng.random(rows - 2) < 0.5).tolist()],
        "day": lambda: [date(2020, 1, 20) + timedelta(int(d)) for d in range(0, 9 * rows, 9)],
    }
    kinds = ["count", *rng.choice(list(makers), rng.integers(1, 6))]
    table = {f"{kind} {j}": makers[kind]() for j, kind in enumerate(kinds)}
    for values in list(table.values())[1:]:
        for row in rng.integers(2, rows, rng.integers(3)):
            values[row] = None
    return {name: table[name] for name in rng.permutation(list(table)).tolist()}


def written_somehow(table, rng):
    """The table as the bytes of a file, and whether that has a header."""

    def pick(*choices):
        return choices[rng.integers(len(choices))]

    separator, swap = pick(",", ";", "\t", "|", " "), pick({}, str.maketrans(".,", ",."))
    money, day = pick("{}", "{:,.2f}", "${:,.2f}"), pick("%F", "%d/%m/%Y", "%m/%d/%Y", "%d-%b-%Y")
    gap = pick("?", "N/A", "null", "NaN", *([""] if separator != " " else []))
    percent, case, pad = pick(True, False), pick(str.lower, str.upper), pick("", "", " ")

    def cell(name, value):
        if value is None:
            return gap
        if name.startswith("amount"):
            return money.format(value).translate(swap)
        if name.startswith("rate"):
            return (f"{100 * value:.1f}%" if percent else str(value)).translate(swap)
        if name.startswith("day"):
            return value.strftime(day)
        return case(str(value)) if name.startswith("flag") else str(value) + pad

    header = pick(True, True, False)
    rows = [list(map(cell, table, row)) for row in zip(*table.values(), strict=True)]
    rows = [[name + pad for name in table], *rows] if header else rows
    if separator != " ":
        rows = [row + [""] * 2 for row in rows] if pick(0, 0, 1) else rows
        padded = ["Monthly report"] + [""] * (len(rows[0]) - 1)
        rows = pick([], [], [["Monthly report"], []], [padded], [["# a comment"]]) + rows
    rows.insert(len(rows) - 2, []) if pick(0, 0, 1) else None
    text = io.StringIO()
    quoting = pick(csv.QUOTE_MINIMAL, csv.QUOTE_ALL)
    ending = pick("\n", "\r\n")
    csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=ending).writerows(rows)
    content = text.getvalue().encode(pick("utf-8", "utf-8-sig", "utf-16", "cp1252"))
    return pick(bytes, bytes, gzip.compress)(content), header


@pytest.mark.parametrize("seed", range(120 * ROUNDS))
def test_a_random_table_in_a_random_form_reads_back_equal(read, seed):
    rng = np.random.default_rng(seed)
    table = random_table(rng)
    content, header = written_somehow(table, rng)
    found = read(content)
    assert list(found) == (list(table) if header else [f"x{j + 1}" for j in range(len(table))])
    assert list(found.values()) == list(table.values())


def samples():
    frame = pl.DataFrame(random_table(np.random.default_rng(3)))
    for method in ("write_csv", "write_ndjson", "write_json", "write_parquet", "write_excel"):
        content = io.BytesIO()
        getattr(frame, method)(content)
        yield content.getvalue()
    yield b"@relation r\n@attribute a real\n@attribute b {x,y}\n@data\n1,x\n{0 2,1 y}\n"
    yield b"+1 1:0.5 2:1\n-1 2:3\n+1 1:1e3\n"
    yield gzip.compress(frame.write_csv().encode(), mtime=0)


def random_bytes(rng, originals):
    pieces = [*b'1 0 2.5 a NA , , ; " # - % e : { } [ \xe9 \xff \0 \xef\xbb\xbf 2024-01-02'.split()]
    pieces += [b" ", b"\t", b"\n", b"\n", b"\n", b"\r", b"1e999", "٣".encode(), b"sep=", b"\x1e"]
    kind = rng.integers(4)
    if kind == 0:
        return rng.bytes(rng.integers(200))
    if kind == 1:
        return b"".join(pieces[i] for i in rng.integers(len(pieces), size=rng.integers(30)))
    content = bytearray(originals[rng.integers(len(originals))])
    for place in rng.integers(len(content), size=rng.integers(1, 4)):
        content[place : place + 1] = pieces[rng.integers(len(pieces))]
    return bytes(content if kind == 2 else content[: rng.integers(len(content))])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(10 * ROUNDS))
def test_random_bytes_give_a_table_or_one_line_of_error(save, seed):
    rng, originals = np.random.default_rng(seed), list(samples())
    for _ in range(30):
        try:
            cells = read_cells(save(random_bytes(rng, originals)))
            assert inspect_cells(cells, "last")[0].rows == cells.n_rows > 0
        except InputError as error:
            assert "\n" not in str(error)
