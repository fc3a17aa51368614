"""Column names: tidy, distinct, and matched whatever their case and spacing."""

import unicodedata
from collections.abc import Iterable, Sequence


def name_key(name: str) -> str:
    """What is left of a name without its case and its spaces.

    >>> name_key(" Body  Mass ") == name_key("body mass")
    True
    """
    return "".join(unicodedata.normalize("NFKC", name).casefold().split())


def numbered_names(count: int) -> list[str]:
    """The names of the columns of a table that has no header."""
    return [f"x{position}" for position in range(1, count + 1)]


def distinct_names(header: Sequence[str]) -> list[str]:
    """Tidy names. An empty one is named for its position, and a repeated one is numbered.

    >>> distinct_names(["", " age ", "age", "age_2"])
    ['x1', 'age', 'age_3', 'age_2']
    """
    tidy = [_tidy(name) for name in header]
    taken = set(tidy)
    copies: dict[str, int] = {}
    names = []
    for position, given in enumerate(tidy, start=1):
        name = stem = given or f"x{position}"
        if not given or given in copies:
            while name in taken:
                copies[stem] = copies.get(stem, 1) + 1
                name = f"{stem}_{copies[stem]}"
        copies.setdefault(given, 1)
        taken.add(name)
        names.append(name)
    return names


def _tidy(name: str) -> str:
    name = name.encode(errors="replace").decode().replace("\ufeff", "").replace("\0", "")
    name = " ".join(unicodedata.normalize("NFC", name).split())
    # Polars would take these names for patterns that select other columns.
    return name + "_" if name == "*" or (name.startswith("^") and name.endswith("$")) else name


def match_names(wanted: Iterable[str], columns: Sequence[str]) -> dict[str, str]:
    """The column that each wanted name means, where exactly one does."""
    exact = set(columns)
    found = {name: name for name in wanted}
    loose = [name for name in found if name not in exact]
    if loose:
        by_key: dict[str, list[str]] = {}
        for column in columns:
            if column not in found:
                by_key.setdefault(name_key(column), []).append(column)
        for name in loose:
            matches = by_key.pop(name_key(_tidy(name)), [])
            if len(matches) == 1:
                found[name] = matches[0]
            else:
                del found[name]
    return found
