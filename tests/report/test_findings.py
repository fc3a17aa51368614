import polars as pl

import eout
from eout.report.findings import folded, loud_and_quiet
from eout.results import Finding


def test_the_gravest_come_first_and_an_unknown_code_in_the_middle():
    codes = ["constant_column", "a_later_code", "missing_code", "repeated_id", "target_leak"]
    assert [one.code for one in folded([Finding(code, None, code) for code in codes])] == codes[
        ::-1
    ]


def test_findings_that_differ_in_their_numbers_are_called_similar():
    said = {
        "a": '"a" holds numbers, but for 1 cell (line 4: "x"), unread.',
        "b": '"b" holds numbers, but for 7 cells (lines 2, 9 and 5 more: "?", "n"), unread.',
    }
    (one,) = folded([Finding("stray_cells", name, text) for name, text in said.items()])
    assert one.message == f'{said["a"]} There are similar findings for "b".'


def test_a_leak_in_use_is_not_folded_into_one_that_is_left_out(loans):
    table = loans.select("debt", "late", a="late", b="late", c="late")
    loud, _ = loud_and_quiet(eout.fit(table, "late", keep="c", models="lda", cv=2).findings)
    assert len(loud) == 2
    assert "left out" in loud[0] and 'for "b"' in loud[0]
    assert loud[1].startswith('"c"') and "It is used" in loud[1]


def test_the_terminal_and_the_page_fold_but_the_result_keeps_each(loans, words):
    table = loans.select("debt", "late", a=pl.lit(1), b=pl.lit(2), c=pl.lit(3))
    result = eout.fit(table, "late", models="lda", cv=2)
    for text in (" ".join(repr(result).split()), words(result)):
        assert 'and is left out. The same holds for "b", "c".' in text
    kept = [one for one in result.to_dict()["findings"] if one["code"] == "constant_column"]
    assert [one["column"] for one in kept] == ["a", "b", "c"]
