"""Writing files so that they appear whole or not at all.

A file is written as a draft beside its place and then renamed. A symbolic link is followed, and
the file that is replaced passes on its permissions and owner. A pipe or other special file
cannot be replaced, so it is written into directly.
"""

import errno
import glob
import os
import secrets
import shutil
import signal
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from eout.errors import InputError
from eout.text import listed


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield the path to write to. A draft takes the place of `path` only if the block ends well."""
    given = Path(path)
    try:
        if _is_stream(given):
            yield given
            return
        final = _followed(given)
        with _draft(final) as draft:
            yield draft
            _inherit(final, draft)
            draft.replace(final)
    except OSError as error:
        raise InputError(f"cannot write {given}: {_explained(error)}") from error


def write_together(folder: str | os.PathLike[str], files: Mapping[str, bytes | None]) -> None:
    """Put all these files in a folder, or none of them. A file whose content is None is removed.

    Every draft is on the disk before the first rename, and Ctrl-C or SIGTERM waits for the
    last. If a rename fails, the earlier ones are undone. Other files in the folder are left alone.
    """
    drafts: dict[Path, Path | None] = {}
    streams: dict[Path, bytes] = {}
    path = home = Path(folder)
    try:
        _followed(home).mkdir(parents=True, exist_ok=True)
        with ExitStack() as stack:
            for name, content in files.items():
                path = home / name
                if _is_stream(path):
                    streams |= {} if content is None else {path: content}
                elif content is not None:
                    final = _followed(path)
                    drafts[final] = draft = stack.enter_context(_draft(final))
                    _write_to_disk(draft, content)
                    _inherit(final, draft)
                elif path.exists():
                    drafts[path] = None
            for path, content in streams.items():
                path.write_bytes(content)
            path = home
            _swap(drafts)
    except OSError as error:
        raise InputError(f"cannot write to {path}: {_explained(error)}") from error


def remove_leftovers(path: Path) -> None:
    """Remove the drafts and copies of a file that a killed run left. No run may be writing it."""
    final = _followed(path)
    for role in ("draft", "earlier"):
        for leftover in final.parent.glob(f".{glob.escape(final.name)}-{'[0-9a-f]' * 8}.{role}"):
            leftover.unlink()


def _swap(drafts: Mapping[Path, Path | None]) -> None:
    """Rename each draft to its place, or remove the file that has none: all, or none."""
    copies = {final: _beside(final, "earlier") for final in drafts if final.exists()}
    done: list[Path] = []
    try:
        for final, copy in copies.items():
            if final.is_symlink():
                copy.symlink_to(final.readlink())
            else:
                copy.touch(0o600, exist_ok=False)
                shutil.copy2(final, copy)
                _inherit(final, copy)
        with _undisturbed():
            for final, draft in drafts.items():
                try:
                    if draft is None:
                        final.unlink()
                    else:
                        draft.replace(final)
                except OSError as error:
                    raise _undone(done, copies, final, error) from error
                done.append(final)
    finally:
        for copy in copies.values():
            with suppress(OSError):
                copy.unlink()


def _undone(done: list[Path], copies: dict[Path, Path], failed: Path, cause: OSError) -> InputError:
    """Put the earlier files back. If one fails, its copy leaves `copies` and so is not deleted."""
    stuck = []
    for final in reversed(done):
        try:
            if final in copies:
                copies[final].replace(final)
            else:
                final.unlink()
        except OSError:
            kept = (
                f" (its earlier content is in {copies.pop(final).name})" if final in copies else ""
            )
            stuck.append(final.name + kept)
    state = f"These files are already new: {listed(stuck)}." if stuck else "Nothing was changed."
    return InputError(
        f"cannot replace {failed}: {cause.strerror or cause}. If another program has it open, "
        f"close it and run again. {state}"
    )


def _is_stream(path: Path) -> bool:
    """Whether something other than a regular file is there. A folder or a read-only file raises."""
    if not path.exists():
        return False
    if path.is_dir():
        raise IsADirectoryError(errno.EISDIR, "it is a folder")
    if not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, "it is read-only")
    return not path.is_file()


def _followed(path: Path) -> Path:
    """The place that a symbolic link leads to, whether or not anything is there yet."""
    if not path.is_symlink():
        return path
    final = Path(os.path.realpath(path))
    if final.is_symlink():
        raise OSError(errno.ELOOP, "its links form a loop")
    return final


def _beside(final: Path, role: str) -> Path:
    return final.with_name(f".{final.name[:40]}-{secrets.token_hex(4)}.{role}")


@contextmanager
def _draft(final: Path) -> Iterator[Path]:
    """An empty file beside `final`. If that exists it may be private, so the draft is too."""
    draft = _beside(final, "draft")
    draft.touch(0o600 if final.exists() else 0o666, exist_ok=False)
    try:
        yield draft
    finally:
        with suppress(OSError):
            draft.unlink()


def _write_to_disk(draft: Path, content: bytes) -> None:
    with draft.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def _inherit(old: Path, new: Path) -> None:
    """Pass on the owner and permissions, as far as the user and the file system are able to."""
    if not old.exists():
        return
    before = old.stat()
    if hasattr(os, "chown"):
        for owner, group in ((-1, before.st_gid), (before.st_uid, -1)):
            with suppress(OSError):
                os.chown(new, owner, group)
    with suppress(OSError):
        shutil.copymode(old, new)


def _explained(error: OSError) -> str:
    full = error.errno in (errno.ENOSPC, errno.EFBIG, errno.EDQUOT)
    remedy = "Free some space, or write somewhere else." if full else "Write somewhere else."
    return f"{error.strerror or error}. {remedy}"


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
