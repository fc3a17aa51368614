import warnings
from pathlib import Path

import pytest

import eout


@pytest.fixture
def save():
    """Write text or bytes to a file in the scratch folder, and give its name."""

    def write(content, name="table.csv"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    return write


@pytest.fixture
def read(save):
    """Read content as a file: its columns as a dict, with what eout said in `.notes`."""

    class Columns(dict):
        notes = ""

    def read_content(content, **options):
        source = save(content) if isinstance(content, str | bytes) else content
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            columns = Columns(eout.read_table(source, **options).to_dict(as_series=False))
        assert all(warning.category is UserWarning for warning in caught), caught[0]
        columns.notes = " ".join(str(warning.message) for warning in caught)
        return columns

    return read_content
