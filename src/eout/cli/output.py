"""All that the commands print. Text is never markup, and never carries control characters.

A closed pipe, as after `head`, does not stop a command from reaching its exit status.
"""

import json
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, BinaryIO, TextIO

import msgspec

from eout.errors import InputError
from eout.text import printable

if TYPE_CHECKING:
    from eout.results import Finding

BAD_INPUT = 2
GATE_NOT_MET = 3
INTERRUPTED = 130


def say(text: str) -> None:
    """Print a result on standard output."""
    with suppress(BrokenPipeError), reporting_failure():
        _print(text, sys.stdout)


def say_json(document: object) -> None:
    """Print one JSON document, in UTF-8, on standard output."""
    text = msgspec.json.format(msgspec.json.encode(document))
    if sys.stdout.isatty():
        text = re.sub(r"[^\x00-\x7e]", _json_escape, text.decode()).encode()
    with suppress(BrokenPipeError):
        send(text + b"\n")


def send(content: bytes) -> None:
    """Put UTF-8 data on standard output. `BrokenPipeError` says that no more of it is wanted."""
    with reporting_failure():
        sys.stdout.flush()
        write(sys.stdout.buffer, content)


def write(file: BinaryIO, content: bytes) -> None:
    """Write UTF-8 data. On a terminal, control characters are spelled out."""
    rest = memoryview(_printable_lines(content.decode()).encode() if file.isatty() else content)
    # An unbuffered stream may take only a part, and reports its error at the next attempt.
    while rest:
        rest = rest[file.write(rest) :]
    file.flush()


@contextmanager
def reporting_failure() -> Iterator[None]:
    """Around writes to standard output: any failure but a closed pipe becomes a one-line error."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(
            f"cannot write to standard output: {error.strerror or error}. Free some space, or "
            "send the output somewhere else."
        ) from error


def notify(text: str) -> None:
    """Print a notice on standard error."""
    with suppress(OSError):
        _print(f"note: {text}", sys.stderr)


def notify_of(findings: Iterable["Finding"]) -> None:
    """Print each finding as a notice."""
    for finding in findings:
        notify(finding.message)


def complain(text: str) -> None:
    """Print an error, as one line, on standard error."""
    with suppress(OSError):
        _print(f"error: {printable(text)}", sys.stderr)


def _print(text: str, stream: TextIO) -> None:
    encoding = stream.encoding or "utf-8"
    safe = _printable_lines(text).encode(encoding, "backslashreplace").decode(encoding)
    print(safe, file=stream, flush=True)


def _printable_lines(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))


def _json_escape(match: re.Match[str]) -> str:
    char = match[0]
    return char if char.isprintable() else json.dumps(char)[1:-1]
