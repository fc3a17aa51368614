"""From the bytes of a text file to UTF-8 with plain line ends."""

import codecs
import re

from eout.errors import InputError
from eout.results import Finding

SAMPLE_BYTES = 65_536
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
_CONTROLS = bytes([*range(9), *range(14, 26), 28, 29, 30])
_LONE_CR = re.compile(rb"\r(?!\n)")

# The byte pairs of each encoding's everyday characters. Text in another encoding seldom hits them.
_EVERYDAY = {
    "gb18030": re.compile(rb"[\xa1-\xa3\xb0-\xd7][\xa1-\xfe]"),
    "cp950": re.compile(rb"[\xa1\xa2\xa4-\xc5].|\xc6[\x40-\x7e]", re.DOTALL),
    "cp932": re.compile(rb"[\x81-\x83\x88-\x98].", re.DOTALL),
    "cp949": re.compile(rb"[\xa1\xb0-\xc8][\xa1-\xfe]"),
}
_FAMILIAR = {"gb18030": "gbk", "cp950": "big5"}
_LETTER = r"[À-ÖØ-öø-ÿŠšŽžŒœ]"
_WESTERN = re.compile(
    rf"(?<=[A-Za-z]){_LETTER}{{1,3}}|{_LETTER}{{1,2}}(?=[A-Za-z])|(?<![^\0-\x7f])[àéèÀÉÈåöøØ](?![^\0-\x7f])"
    r"|(?<![^\0-\x7f])\xa0?[€£¥°µ²³±–—‘’“”„…×·«»¿¡§©®™½¼¾ºª•‰´\xa0]\xa0?(?![^\0-\x7f])"
)


def to_utf8(
    data: bytes, name: str, encoding: str | None, first_line: int = 1
) -> tuple[bytes, str, list[Finding]]:
    """The text as UTF-8, the encoding it had, and a finding if that was a guess."""
    findings = []
    encoding = encoding or evident_encoding(data[:SAMPLE_BYTES])
    if encoding is None:
        check_is_text(data, name)
        encoding = "utf-8"
        if _first_fault(data) is not None and not _mostly_utf8(data):
            encoding = _guess(_unusual_lines(data))
            message = (
                f"{name} is not UTF-8, and was read as {_FAMILIAR.get(encoding, encoding)}. "
                "If its text looks wrong, give --encoding."
            )
            findings.append(Finding("encoding_guessed", None, message))
    text = _transcode(data, name, encoding, first_line).removeprefix(codecs.BOM_UTF8)
    check_is_text(text, name)
    if b"\r" in text and _LONE_CR.search(text):
        text = text.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return text.removesuffix(b"\x1a"), encoding, findings


def check_is_text(data: bytes, name: str) -> None:
    """Refuse bytes whose start is full of control codes."""
    head = data[:SAMPLE_BYTES]
    controls = len(head) - len(head.translate(None, _CONTROLS))
    if controls > max(2, len(head) // 50) or controls == len(head) > 0:
        raise InputError(
            f"{name} holds binary data, not a table. Save it as CSV, Excel, Parquet or JSON Lines."
        )


def _transcode(data: bytes, name: str, encoding: str, first_line: int) -> bytes:
    if codecs.lookup(encoding).name in ("utf-8", "utf-8-sig"):
        fault = _first_fault(data)
        if fault is None:
            return data
    else:
        try:
            return data.decode(encoding).encode()
        except UnicodeError as error:
            fault = getattr(error, "start", 0)
    line = first_line + data.count(b"\n", 0, fault)
    cause = "the file ends within a character" if fault >= len(data) - 3 else "some bytes are wrong"
    raise InputError(
        f"{name}, line {line}: this is not valid {encoding}; {cause}. "
        "Give the right --encoding, or save the file again as UTF-8."
    )


def _first_fault(data: bytes) -> int | None:
    """Where the data stops being UTF-8, found without holding it all as a string."""
    if data.isascii():
        return None
    view, start = memoryview(data), 0
    while start < len(data):
        end = start + 2**20
        try:
            start += codecs.utf_8_decode(view[start:end], "strict", end >= len(data))[1]
        except UnicodeDecodeError as error:
            return start + error.start
    return None


def _mostly_utf8(data: bytes) -> bool:
    text = _unusual_lines(data).decode(errors="replace")
    bad = text.count("\ufffd")
    return sum(not char.isascii() for char in text) - bad > 4 * bad


def evident_encoding(head: bytes) -> str | None:
    """The encoding that a byte-order mark shows, or the zeros of UTF-16 that has none."""
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 8 and min(even, odd) < max(even, odd) / 8:
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def _unusual_lines(data: bytes) -> bytes:
    """A sample of the lines that are not plain ASCII."""
    lines, size, start = [], 0, 0
    while start < len(data) and size < SAMPLE_BYTES:
        end = data.find(b"\n", start + SAMPLE_BYTES) + 1 or len(data)
        block, start = data[start:end], end
        if not block.isascii():
            lines += [line for line in block.splitlines() if not line.isascii()]
            size = sum(map(len, lines))
    return b"\n".join(lines)


def _guess(sample: bytes) -> str:
    scores = {"cp1252": _western_share(sample)}
    if scores["cp1252"] >= 0.9:
        return "cp1252"
    for encoding, everyday in _EVERYDAY.items():
        try:
            chars = [char for char in set(sample.decode(encoding)) if not char.isascii()]
        except UnicodeDecodeError:
            continue
        hits = sum(bool(everyday.fullmatch(char.encode(encoding, "replace"))) for char in chars)
        scores[encoding] = hits / max(1, len(chars))
        # Korean's everyday pairs are a part of Chinese's, and longer Chinese text strays from it.
        if encoding == "cp949" and hits == len(chars) >= 12:
            return encoding
    best = max(scores, key=lambda encoding: scores[encoding])
    if scores[best] >= 0.6:
        return best
    from charset_normalizer import from_bytes

    match = from_bytes(sample, cp_isolation=[*scores, "cp1251", "cp1250", "cp1253"]).best()
    if match is not None:
        return match.encoding
    return "latin-1" if scores["cp1252"] < 0 else "cp1252"


def _western_share(sample: bytes) -> float:
    """The share of non-ASCII bytes that cp1252 reads as accents in words, or as usual signs."""
    try:
        text = sample[:SAMPLE_BYTES].decode("cp1252")
    except UnicodeDecodeError:
        return -1.0
    unusual = sum(not char.isascii() for char in text)
    return sum(map(len, _WESTERN.findall(text))) / max(1, unusual)
