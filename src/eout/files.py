"""Writing files so that they appear whole or not at all."""

import errno
import os
import secrets
import signal
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from eout.errors import InputError


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a draft beside `path`, which takes its place only if the block ends well."""
    final = Path(path)
    draft = final.with_name(f".{final.stem}-{secrets.token_hex(4)}{final.suffix}")
    try:
        yield draft
        draft.replace(final)
    except OSError as error:
        raise InputError(f"cannot write {final}: {error.strerror or error}.") from error
    finally:
        with suppress(OSError):
            draft.unlink()


def write_together(folder: str | os.PathLike[str], files: Mapping[str, bytes | None]) -> None:
    """Put all these files in a folder, or none of them. A file whose content is None is removed.

    Every draft is on the disk before the first rename, and Ctrl-C or a polite kill waits for the
    last. Other files in the folder are left alone.
    """
    home = Path(folder)
    drafts = {name: home / f".{name}-{secrets.token_hex(4)}.draft" for name in files}
    try:
        home.mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            if (home / name).is_dir():
                raise IsADirectoryError(errno.EISDIR, f"its {name} is a folder")
            if content is not None:
                with drafts[name].open("wb") as draft:
                    draft.write(content)
                    draft.flush()
                    os.fsync(draft.fileno())
        with _undisturbed():
            for name, content in files.items():
                if content is None:
                    (home / name).unlink(missing_ok=True)
                else:
                    drafts[name].replace(home / name)
    except OSError as error:
        raise InputError(
            f"cannot write to {home}: {error.strerror or error}. Free some space, or name another "
            "folder with --out."
        ) from error
    finally:
        for path in drafts.values():
            with suppress(OSError):
                path.unlink()


def check_writable(folder: str | os.PathLike[str]) -> None:
    """Refuse an output folder that cannot be made, before any time is spent on its content."""
    home = Path(folder).absolute()
    nearest = next(path for path in (home, *home.parents) if os.path.lexists(path))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK | os.X_OK):
        cause = "not writable" if nearest.is_dir() else "a file"
        raise InputError(f"cannot write to {folder}: {nearest} is {cause}. Give another --out.")


@contextmanager
def _undisturbed() -> Iterator[None]:
    """Hold back the signals that ask a process to stop. Only the main thread can."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    held: list[int] = []
    asking = [
        number for number in (signal.SIGINT, signal.SIGTERM) if signal.getsignal(number) is not None
    ]
    before = {n: signal.signal(n, lambda number, _: held.append(number)) for n in asking}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
        for caught in held:
            signal.raise_signal(caught)
