"""From the bytes of a text file to UTF-8 with plain line ends."""

import codecs
import re

from eout.errors import InputError
from eout.results import Finding

SAMPLE_BYTES = 65_536
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *("utf-32", "utf-32-le", "utf-32-be", "cp1250", "cp1251", "cp1252", "cp1253", "cp1254"),
    *("cp1255", "cp1256", "gb18030", "big5hkscs", "cp932", "cp949", "euc_jis_2004"),
)
"""What tables are commonly saved in. Each further candidate makes a wrong guess likelier."""
_LONE_CR = re.compile(rb"\r(?!\n)")


def detect_encoding(data: bytes, name: str) -> str:
    """The encoding of some text, judged on all of it."""
    import chardet

    if data.isascii() and b"\0" not in data:
        data = data[:SAMPLE_BYTES]  # The rest would tell chardet nothing more.
    # These control codes occur in text (colours, DOS's end mark, a separator), and would make
    # chardet call a short file binary.
    for code in (b"\x1a", b"\x1b", b"\x1f"):
        data = data.replace(code, b" ")
    # From chardet 8 on, ASCII is reported as cp1252 unless `prefer_superset` is False.
    encoding = chardet.detect(
        data,
        max_bytes=len(data) + 1,
        include_encodings=_ENCODINGS,
        compat_names=False,
        prefer_superset=False,
    )["encoding"]
    if encoding is None:
        raise InputError(
            f"{name} holds binary data, not a table. Save it as CSV, Excel, Parquet or JSON Lines, "
            "or give --encoding if it is text."
        )
    return "utf-8" if encoding in ("ascii", "utf-8-sig") else encoding


def to_utf8(
    data: bytes, name: str, encoding: str | None, first_line: int = 1
) -> tuple[bytes, str, list[Finding]]:
    """The text as UTF-8, the encoding it had, and a finding if that was a guess."""
    used = encoding or detect_encoding(data, name)
    text = _transcode(data, name, used, first_line)
    findings = []
    if encoding is None and not used.startswith("utf") and text != data:
        message = (
            f"{name} is not UTF-8, and was read as {used}. "
            "If its text looks wrong, give --encoding, such as --encoding cp1252."
        )
        findings.append(Finding("encoding_guessed", None, message))
    text = text.removeprefix(codecs.BOM_UTF8)
    if b"\r" in text and _LONE_CR.search(text):
        text = text.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return text.removesuffix(b"\x1a"), used, findings


def _transcode(data: bytes, name: str, encoding: str, first_line: int) -> bytes:
    try:
        if codecs.lookup(encoding).name not in ("utf-8", "utf-8-sig"):
            return data.decode(encoding).encode()
        if not data.isascii():
            _check_utf8(data)
        return data
    except UnicodeError as error:
        fault = getattr(error, "start", 0)
    line = first_line + data.count(b"\n", 0, fault)
    cause = "the file ends within a character" if fault >= len(data) - 3 else "some bytes are wrong"
    raise InputError(
        f"{name}, line {line}: this is not valid {encoding}; {cause}. "
        "Give the right --encoding, or save the file again as UTF-8."
    )


def _check_utf8(data: bytes) -> None:
    """Raise as `data.decode()` would, without holding it all as a string."""
    view, start = memoryview(data), 0
    while start < len(data):
        end = start + 2**20
        try:
            start += codecs.utf_8_decode(view[start:end], "strict", end >= len(data))[1]
        except UnicodeDecodeError as error:
            error.start += start
            raise
