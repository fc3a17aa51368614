"""Data-lake tables, whose folders keep files that are no longer part of the table.

A Delta log is JSON and Parquet, and is replayed. The other formats are refused by name.
"""

import json
import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import polars as pl

from eout.errors import InputError
from eout.table.formats.parquet import reading_parquet, scan_parquet
from eout.table.locations import read_bytes
from eout.text import quoted

_DATA_SUFFIXES = (".parquet", ".orc", ".avro", ".bin")
_MARKS = {
    "Delta": "_delta_log",
    "Hudi": ".hoodie",
    "Iceberg": "metadata/*.metadata.json",
    "Paimon": "snapshot/snapshot-*",
}
_LOG_FILE = re.compile(r"(\d{20})\.(?:json|(checkpoint)(?:\.\d{10}\.(\d{10}))?\.parquet)")
_ACTIONS = ("metaData", "add")


def live_files(paths: Sequence[Path], named: Path) -> list[Path]:
    """Those of the files, found below `named`, that no table's log has removed."""

    @cache
    def table_around(folder: Path) -> tuple[Path, frozenset[Path]] | None:
        for kind, mark in _MARKS.items():
            if next(folder.glob(mark), None):
                if kind != "Delta":
                    raise _refusal(folder, kind, "whose record of live files eout does not read")
                return folder, _delta_files(folder)
        return None if folder == folder.parent else table_around(folder.parent)

    resolved = cache(Path.resolve)
    kept, tables = [], set[tuple[Path, frozenset[Path]]]()
    for path in paths:
        is_data = path.suffix in _DATA_SUFFIXES or "_delta_log" in path.parts
        table = table_around(resolved(path.parent)) if is_data else None
        if table is None or resolved(path.parent) / path.name in table[1]:
            kept.append(path)
        tables |= {table} if table else set()
    for root, live in tables:
        wanted = (file for file in sorted(live) if file.is_relative_to(resolved(named)))
        if absent := next((file for file in wanted if not file.exists()), None):
            raise _refusal(root, "Delta", f"whose file {quoted(absent.name)} is missing")
    if not kept:
        raise InputError(f"{named} holds no rows: its Delta log has removed every file there.")
    return kept


def _refusal(root: Path, kind: str, cause: str) -> InputError:
    return InputError(
        f"{root} is {'an' if kind == 'Iceberg' else 'a'} {kind} table, {cause}. Its folder may "
        "hold deleted and outdated rows, so export the table as plain Parquet files, or read it "
        "in Python and pass the frame."
    )


def _delta_files(root: Path) -> frozenset[Path]:
    """The files of a Delta table's latest version."""
    live: dict[str, dict[str, Any]] = {}
    metadata: dict[str, Any] = {}
    try:
        for actions in _log(root):
            # One commit may remove a file and add it again, in either order.
            for action in actions:
                if removed := action.get("remove"):
                    live.pop(unquote(removed["path"]), None)
            live |= {unquote(a["add"]["path"]): a["add"] for a in actions if a.get("add")}
            metadata = next((a["metaData"] for a in actions if a.get("metaData")), metadata)
        cause = _unsupported(live, metadata)
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError, OSError):
        cause = "whose log is damaged"
    if cause:
        raise _refusal(root, "Delta", cause)
    return frozenset(root / path for path in live)


def _log(root: Path) -> Iterator[list[dict[str, Any]]]:
    """The actions of the last whole checkpoint, and then those of each later commit."""
    commits: dict[int, Path] = {}
    pieces: dict[tuple[int, int], list[Path]] = {}
    latest = 0
    for path in (root / "_delta_log").iterdir():
        if re.match(r"\d{20}\.", path.name):
            latest = max(latest, int(path.name[:20]))
        if (found := _LOG_FILE.fullmatch(path.name)) and found[2]:
            pieces.setdefault((int(found[1]), int(found[3] or 1)), []).append(path)
        elif found:
            commits[int(found[1])] = path
    whole = [key for key, paths in pieces.items() if len(paths) == key[1]]
    start = max(whole, default=(-1, 0))
    later = range(start[0] + 1, latest + 1)
    if any(version not in commits for version in later):
        raise _refusal(root, "Delta", "whose log lacks some versions")
    for path in pieces.get(start, []):
        with reading_parquet(str(path)):
            scan = scan_parquet(path)
            present = scan.collect_schema().names()
            if "sidecar" in present and scan.select(pl.col("sidecar").count()).collect().item():
                raise _refusal(root, "Delta", "with a kind of checkpoint that eout does not read")
            yield scan.select(name for name in _ACTIONS if name in present).collect().to_dicts()
    for version in later:
        lines = read_bytes(commits[version]).splitlines()
        yield [json.loads(line) for line in lines if line.strip()]


def _unsupported(live: dict[str, dict[str, Any]], metadata: dict[str, Any]) -> str | None:
    """Why the live files, read as plain Parquet, would not be the table."""
    if any((add.get("deletionVector") or {}).get("storageType") for add in live.values()):
        return "with deletion vectors, which eout does not read"
    if "delta.columnMapping.physicalName" in (metadata.get("schemaString") or ""):
        return "with column mapping, which eout does not read"
    if any(re.match(r"/|\w+:/", path) for path in live):
        return "with files outside its folder"
    keys = metadata.get("partitionColumns") or ()
    if any(path.count("=") < len(keys) for path in live):
        return "whose partitions are not named by its folders"
    return None
