import pytest

from eout.errors import InputError
from eout.table.decoding import detect_encoding

ROWS = b"1,plain\ttext\r\n" * 80_000


def test_the_end_of_a_long_file_counts_towards_its_encoding():
    assert detect_encoding(ROWS, "a.csv") == "utf-8"
    tail = "2,Le café est fermé à cause de la grève\n" * 50
    assert detect_encoding(ROWS + tail.encode(), "a.csv") == "utf-8"
    assert detect_encoding(ROWS + tail.encode("cp1252"), "a.csv").startswith("cp125")
    with pytest.raises(InputError, match="binary"):
        detect_encoding(ROWS + bytes(range(9)) * 20_000, "a.csv")
