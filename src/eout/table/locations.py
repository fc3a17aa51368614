"""Getting at a table's bytes: files, folders, patterns, standard input and compression."""

import bz2
import glob
import gzip
import io
import lzma
import os
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

from eout.errors import InputError
from eout.table import size_checks
from eout.text import did_you_mean, listed, quoted

STANDARD_INPUT = "standard input"

# A part may have any name, or no suffix, so only files that cannot be tables are skipped.
_NOTE_NAMES = {"readme", "license", "licence"}
_NOTE_SUFFIXES = {
    *(".db", ".ini"),
    *(".md", ".rst", ".pdf", ".doc", ".docx", ".html", ".names", ".png", ".jpg", ".jpeg", ".svg"),
    *(".py", ".ipynb", ".r", ".sql", ".sh", ".yml", ".yaml", ".toml", ".crc", ".md5", ".sha256"),
}
_PACKINGS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY&SY": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
}
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, RuntimeError)


def find_files(source: str | os.PathLike[str]) -> list[Path]:
    """The file itself, or the tables in a folder, or the matches of a pattern, in order."""
    text = os.fspath(source)
    path = Path(os.path.expanduser(text))  # noqa: PTH111 (Path's own raises for an unknown user)
    try:
        if text and path.is_dir():
            files = list(_parts_in(path, {path.resolve()}))
            if not files:
                raise InputError(f"the folder {text} holds no tables. Name a file, or a pattern.")
            return sorted(files)
        if text and path.exists():
            return [path]
        matches = map(Path, glob.glob(str(path), recursive=True))  # noqa: PTH207
        if files := sorted(file for file in matches if _is_file(file)):
            return files
        near = [file.name for file in path.parent.glob("*") if file.suffix == path.suffix]
    except OSError as error:
        where = quoted(str(error.filename or text), 200)
        raise InputError(f"cannot read {where}: {error.strerror}.") from None
    except InputError:
        raise
    except ValueError:
        near = []
    advice = did_you_mean(path.name, sorted(near)) if near else "Check the path."
    if "://" in text:
        advice = "eout reads only local files; download it first."
    raise InputError(f"there is no file {quoted(text, 200)}. {advice}")


def _parts_in(folder: Path, seen: set[Path]) -> Iterator[Path]:
    """Unlike `rglob`, this follows links, and raises for a folder that it cannot list."""
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "_", "~$")) and not (path.is_dir() and "=" in path.name):
            continue
        if path.is_dir() and path.resolve() not in seen:
            seen.add(path.resolve())
            yield from _parts_in(path, seen)
        elif _is_file(path) and not _is_note(path):
            yield path


def _is_file(path: Path) -> bool:
    """A broken link counts, so that reading it raises an error."""
    return path.is_file() or not path.exists()


def _is_note(path: Path) -> bool:
    return path.stem.lower() in _NOTE_NAMES or path.suffix.lower() in _NOTE_SUFFIXES


def read_bytes(path: Path, size: int = -1, offset: int = 0) -> bytes:
    """A file's bytes, or `size` of them from `offset`."""
    try:
        with path.open("rb") as file:
            if offset:
                file.seek(offset)
            # A device such as /dev/zero has no end.
            return file.read(size) if path.is_file() else _read_stream(file, str(path))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}.") from None


def read_standard_input() -> bytes:
    """All that is piped in."""
    if sys.stdin is None or sys.stdin.isatty():
        raise InputError("nothing is piped to standard input. Pipe a table in, or name a file.")
    if not hasattr(sys.stdin, "buffer"):
        return sys.stdin.read().encode()
    return _read_stream(sys.stdin.buffer, STANDARD_INPUT)


def _read_stream(stream: IO[bytes], name: str) -> bytes:
    head = stream.read(size_checks.MAX_LINE_BYTES)
    check_line_breaks(head, name)
    return head + stream.read()


def check_line_breaks(head: bytes, name: str) -> None:
    """Refuse what starts with an overlong line, unless it is one JSON document."""
    unbroken = len(head) >= size_checks.MAX_LINE_BYTES and b"\n" not in head and b"\r" not in head
    if unbroken and not re.match(rb'(?:\xef\xbb\xbf)?(?:\[[\[{]|\{")', head):
        raise size_checks.line_too_long(f"{name}, line 1")


def is_packed(head: bytes) -> bool:
    """Whether a file that starts like this is compressed."""
    return head.startswith(b"PK\x03\x04") or any(re.match(mark, head) for mark in _PACKINGS)


def unpack(data: bytes, name: str) -> bytes:
    """The content of a gzip, bzip2, xz or one-file zip archive. Other data is left as it is."""
    try:
        for mark, opener in _PACKINGS.items():
            if re.match(mark, data):
                return _inflate(lambda: opener(io.BytesIO(data)), len(data), name)  # noqa: B023
        if data.startswith(b"PK\x03\x04"):
            return _unzip(data, name)
    except InputError:
        raise
    except (*_DAMAGE, ValueError) as error:
        raise InputError(
            f"{name} is damaged or cut short, and cannot be unpacked ({error}). Fetch it again."
        ) from None
    return data


def _unzip(data: bytes, name: str) -> bytes:
    archive = zipfile.ZipFile(io.BytesIO(data))
    size_checks.check_unpacked(
        sum(member.file_size for member in archive.infolist()), len(data), name
    )
    members = [m for m in archive.namelist() if not m.endswith("/") and "__MACOSX" not in m]
    if any(member.startswith("xl/") or member == "content.xml" for member in members):
        return data
    if len(members) != 1:
        raise InputError(
            f"{name} is an archive of {len(members)} files ({listed(list(map(quoted, members)))}). "
            "Unpack it, and name the table."
        )
    return _inflate(lambda: archive.open(members[0]), len(data), name)


def _inflate(opened: Callable[[], IO[bytes]], packed: int, name: str) -> bytes:
    """A large content is measured first, and only then kept in memory."""
    with opened() as stream:
        head = stream.read(size_checks.MAX_LINE_BYTES)
        size = len(head)
        if size < size_checks.MAX_LINE_BYTES:
            return head
        check_line_breaks(head, name)
        while piece := stream.read(2**22):
            size += len(piece)
            size_checks.check_unpacked(size, packed, name)
    with opened() as stream:
        return stream.read(size)
