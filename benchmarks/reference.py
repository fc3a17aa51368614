"""Where the public tables are. They are no part of this project; see docs/architecture.md."""

import json
import os
import sys
from pathlib import Path

DATA = Path(os.environ.get("EOUT_TEST_DATA", Path(__file__).parents[2] / "shared/data")).resolve()


def league_tables():
    """Each table's `file`, `target`, columns to `drop`, `measure`, and the `peer`'s result."""
    if not DATA.is_dir():
        sys.exit("This benchmark needs the reference tables; point EOUT_TEST_DATA at them.")
    return json.loads((DATA / "league.json").read_text())["tables"]
