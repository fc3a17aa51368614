"""Writing files so that they appear whole or not at all."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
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
        draft.unlink(missing_ok=True)
