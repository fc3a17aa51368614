import io
import json
import sys
from pathlib import Path

import numpy as np


def write_loans():
    rng = np.random.default_rng(0)
    labels = ["no"] * 20 + ["Yes"] * 16 + ["yes ", "YES", "maybe", ""]
    rows = [
        f"{i};{rng.integers(4)},5;{['York', 'york', 'Hull'][i % 3]};2024-01-{1 + i % 3:02};{label}"
        for i, label in enumerate(labels)
    ]
    Path("loans.csv").write_text("\n".join(["Loans", "row;pay [kg];town;day;default", *rows]))


def test_json_has_rows_columns_and_findings(cli):
    write_loans()
    result = cli("inspect", "loans.csv", "--target", "Default", "--json")
    document = json.loads(result.out)
    assert (result.status, result.err, document["rows"]) == (0, "", 40)
    assert [(c["name"], c["kind"], c["missing"]) for c in document["columns"]] == [
        ("row", "number", 0),
        ("pay [kg]", "number", 0),
        ("town", "category", 0),
        ("day", "date", 0),
        ("default", "category", 1),
    ]
    assert {finding["code"] for finding in document["findings"]} == {
        *("id_column", "date_column", "rare_class", "skipped_rows", "missing_target"),
        *("label_variants", "level_variants", "duplicate_rows"),
    }


def test_the_summary_says_how_the_file_was_read(cli):
    write_loans()
    printed = cli("inspect", "loans.csv").out
    assert "40 rows and 5 columns (text separated by semicolons, utf-8, decimal commas)" in printed
    assert "pay [kg]" in printed
    assert '--keep "row"' in printed


def test_reading_options_reach_the_reader(cli):
    Path("t.txt").write_text("junk\n1:-9\n2:5\n")
    options = "--separator : --skip-rows 1 --no-header --missing -9 --categorical x1"
    columns = json.loads(cli("inspect", "t.txt", "--json", *options.split()).out)["columns"]
    assert [(c["kind"], c["missing"]) for c in columns] == [("category", 0), ("number", 1)]


def test_escape_codes_in_a_file_never_reach_the_terminal(cli):
    Path("t.csv").write_text('"a\x1b[2J",b\n"\x1b[31m\nred",1\n"\x1b[31m\nred",2\n' + "x,3\n" * 40)
    result = cli("inspect", "t.csv")
    assert result.status == 0
    assert "\x1b" not in result.out
    assert "a\\x1b[2J" in result.out


def test_a_wide_table_is_summarised(cli):
    values = np.random.default_rng(0).normal(size=(10, 500))
    np.savetxt("wide.dat", values)
    lines = cli("inspect", "wide.dat").out.splitlines()
    assert len(lines) < 60
    assert any("x500" in line for line in lines)


def test_bad_input_is_one_line_and_status_2(cli):
    write_loans()
    result = cli("inspect", "loans.csv", "--target", "defualt")
    assert (result.status, result.out) == (2, "")
    assert result.err == 'error: loans.csv has no column "defualt". Did you mean "default"?\n'


def test_the_air_quality_code_stays_a_number_with_a_finding(cli, data):
    document = json.loads(cli("inspect", data / "tables/AirQualityUCI.csv", "--json").out)
    assert all(column["missing"] == 0 for column in document["columns"])
    assert any("--missing -200" in finding["message"] for finding in document["findings"])


def test_a_dash_is_standard_input(cli, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"a,b\n1,2\n3,4\n")))
    assert cli("inspect", "-").out.startswith("standard input has 2 rows and 2 columns")
