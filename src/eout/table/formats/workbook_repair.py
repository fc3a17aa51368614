"""Changes to a workbook's XML without which the spreadsheet library cannot read it.

The library holds every cell between a sheet's corners in memory, so one far-off cell could take
gigabytes. It also fails at error values that are newer than it is, such as `#SPILL!`, and
takes the times in an OpenDocument sheet for empty cells.
"""

import io
import re
import zipfile
from collections.abc import Mapping
from pathlib import PurePosixPath
from xml.etree import ElementTree

import numpy as np

from eout.arrays import Bools, Ints
from eout.results import Finding
from eout.table.size_checks import MAX_SHEET_CELLS, check_cells
from eout.text import counted, listed

FAR_ROWS, FAR_COLUMNS = 1000, 100
"""Cells beyond this many empty rows or columns are not part of the table, if they are few."""
MOST_STRAYS = 100
SMALL_SHEET_BYTES = 2**18

_CELL = rb"""<(?:\w+:)?c\s(?:[^>]*?\s)?r=["']%b["'][^>]*(?<!/)>"""
_FILLED_CELL = re.compile(_CELL % rb"([A-Z]{1,3})(\d{1,7})" + rb"(?!\s*</)")
_OPEN_TIME = re.compile(rb'office:time-value="(-?)PT(\d+)H(\d+)M([\d.]+)S"')
_ERROR = re.compile(rb"""(\st=["']e["'][^>]*(?<!/)>(?:(?!</(?:\w+:)?c>).)*?<(?:\w+:)?v>)#[^<]*""")


def without_far_cells(data: bytes, name: str) -> tuple[bytes, dict[str, Finding]]:
    """The workbook without stray cells far from a table, and a finding by the name of the sheet."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    changed, findings = {}, {}
    for member in _sheets(archive):
        if not _may_be_sparse(archive, member):
            continue
        xml = archive.read(member)
        if not (cells := _FILLED_CELL.findall(xml)):
            continue
        numbers = {letters: _column_number(letters) for letters in {cell[0] for cell in cells}}
        columns = np.array([numbers[letters] for letters, _ in cells])
        rows = np.array([int(row) for _, row in cells])
        far = _beyond_gap(rows, FAR_ROWS) | _beyond_gap(columns, FAR_COLUMNS)
        if not far.all():
            check_cells(int(rows[~far].max()), int(columns[~far].max()), name, MAX_SHEET_CELLS)
        if strays := [b"".join(cells[index]) for index in np.flatnonzero(far)]:
            stray = _CELL % (b"(?:%b)" % b"|".join(strays)) + rb"(?s:.*?)</(?:\w+:)?c>"
            changed[member] = re.sub(stray, b"", xml)
            message = (
                f"Skipped {counted(len(strays), 'cell')} far from the table in {name}: "
                f"{listed([cell.decode() for cell in strays])}."
            )
            findings[member] = Finding("skipped_rows", None, message)
    if not changed:
        return data, {}
    titles = _titles(archive)
    by_sheet = {titles.get(PurePosixPath(member).name, ""): one for member, one in findings.items()}
    return _repacked(archive, changed), by_sheet


def with_plain_errors(data: bytes) -> bytes:
    """The workbook with `#N/A` in place of every error value."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    changed = {member: _ERROR.sub(rb"\1#N/A", archive.read(member)) for member in _sheets(archive)}
    return _repacked(archive, changed)


def with_times_as_text(data: bytes) -> bytes:
    """An OpenDocument workbook with its times as in `27:10:05`. Any other is left as it is."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    if "content.xml" not in archive.namelist():
        return data
    xml, count = _OPEN_TIME.subn(rb'office:string-value="\1\2:\3:\4"', archive.read("content.xml"))
    xml = xml.replace(b'office:value-type="time"', b'office:value-type="string"')
    return _repacked(archive, {"content.xml": xml}) if count else data


def _sheets(archive: zipfile.ZipFile) -> list[str]:
    return [name for name in archive.namelist() if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name)]


def _may_be_sparse(archive: zipfile.ZipFile, member: str) -> bool:
    """Whether a sheet's corners enclose far more cells than its XML could list."""
    size = archive.getinfo(member).file_size
    with archive.open(member) as sheet:
        xml = sheet.read(size if size <= SMALL_SHEET_BYTES else 4096)
        corner = re.search(rb'dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"', xml[:4096])
        # The declared corner may be absent or out of date; the last cell shows the last row.
        while not corner and (more := sheet.read(SMALL_SHEET_BYTES)):
            xml = xml[-4096:] + more
    seen = _FILLED_CELL.findall(xml[:4096] + xml[-4096:]) + ([corner.groups()] if corner else [])
    rows = max((int(row) for _, row in seen), default=0)
    columns = max((_column_number(letters) for letters, _ in seen), default=0)
    return rows * columns > size / 10


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _beyond_gap(places: Ints, gap: int) -> Bools:
    """Which cells lie beyond the first wide gap that has most cells before it and few after it."""
    distinct, counts = np.unique(places, return_counts=True)
    beyond = len(places) - counts.cumsum()[:-1]
    cuts = (np.diff(distinct) > gap) & (beyond <= MOST_STRAYS) & (2 * beyond < len(places))
    return np.asarray(places > distinct[cuts.argmax() if cuts.any() else -1])


def _titles(archive: zipfile.ZipFile) -> dict[str, str]:
    """Each sheet's name, by the name of its XML file."""
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    files = {link.get("Id"): PurePosixPath(link.get("Target", "")).name for link in links}
    return {
        files[link]: sheet.get("name", "")
        for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        for key, link in sheet.items()
        if key.endswith("}id")
    }


def _repacked(archive: zipfile.ZipFile, changed: Mapping[str, bytes]) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as copy:
        for member in dict.fromkeys(archive.namelist()):
            copy.writestr(member, changed[member] if member in changed else archive.read(member))
    return content.getvalue()
