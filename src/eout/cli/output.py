"""All that the commands print. Text is never markup, and never carries control characters."""

import sys
from typing import TextIO

import msgspec

from eout.text import printable

BAD_INPUT = 2
GATE_NOT_MET = 3
INTERRUPTED = 130


def _write(text: str, stream: TextIO) -> None:
    safe = "\n".join(printable(line) for line in text.split("\n"))
    encoding = stream.encoding or "utf-8"
    print(safe.encode(encoding, "backslashreplace").decode(encoding), file=stream)


def say(text: str) -> None:
    """Print a result on standard output."""
    _write(text, sys.stdout)


def notify(text: str) -> None:
    """Print a notice on standard error."""
    _write(f"note: {text}", sys.stderr)


def complain(text: str) -> None:
    """Print an error, as one line, on standard error."""
    _write(f"error: {printable(text)}", sys.stderr)


def say_json(document: object) -> None:
    """Print one JSON document, in UTF-8, on standard output."""
    sys.stdout.flush()
    sys.stdout.buffer.write(msgspec.json.format(msgspec.json.encode(document)) + b"\n")
