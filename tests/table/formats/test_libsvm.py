import json

import numpy as np
import pytest
from sklearn.datasets import dump_svmlight_file

from eout import InputError
from eout.table.reading import read_cells


@pytest.mark.parametrize("zero_based", [True, False])
def test_what_scikit_learn_writes_is_read_back(zero_based):
    random = np.random.default_rng(0)
    X = random.normal(size=(30, 4)).round(3) * (random.random((30, 4)) < 0.5)
    queries = np.arange(30) // 5
    dump_svmlight_file(X, np.ones(30), "t", zero_based=zero_based, query_id=queries, comment="c")
    frame = read_cells("t").frame
    assert frame.columns == ["qid", *(f"x{i + 1 - zero_based}" for i in range(4)), "label"]
    assert frame["qid"].cast(int).to_list() == queries.tolist()
    assert np.array_equal(frame[:, 1:-1].to_numpy(), X)


def test_query_ids_are_left_out_and_suggested_as_groups(save, cli):
    rows = (f"{i % 3} qid:{i // 40} 1:{i % 7}\n" for i in range(120))
    seen = json.loads(cli("inspect", save("".join(rows)), "--target", "label", "--json").out)
    assert [column["name"] for column in seen["columns"] if column["usable"]] == ["x1"]
    assert any('--groups "qid"' in finding["message"] for finding in seen["findings"])


def test_weights_missing_values_and_any_order_of_indices(read):
    table = read("1 cost:2.5 2:nan 1:3\n0 1:1 2:2\n")
    assert table == {"x1": [3, 1], "x2": [None, 2], "label": [1, 0]}
    assert "weights from 1 to 2.5" in table.notes


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("1 1:2 2:3\n 1:1 2:1\n0,2 1:1 3:1\n", 'line 3 has several labels, "0,2"'),
        ("1:0.5 2:3\n1:1 3:1\n", "line 1 starts with .* where its label should be"),
        ("1 1:2 2:3\n0 2:1 1:1 2:4\n", "line 2 has index 2 twice"),
    ],
)
def test_what_is_not_read_is_refused_by_name(save, content, message):
    with pytest.raises(InputError, match=message):
        read_cells(save(content))


@pytest.mark.parametrize("content", ["3 9:05\n4 10:30\n", "1,5 9:15\n2,5 10:30\n", "9:15 10:30\n"])
def test_times_of_day_are_no_pairs(save, content):
    assert read_cells(save(content)).form["format"] == "delimited text"
