"""Which cells mean "no value". Every word here is a canonical key."""

import re
from collections.abc import Collection

MISSING = frozenset(
    {"", "?", "na", "n/a", "n.a.", "nan", "-nan", "null", "nat", "<na>", "<null>", "(null)", "\\n"}
    | {"#n/a", "#na", "#value!", "#div/0!", "#ref!", "#num!", "#name?", "#null!"}
    | {"#spill!", "#calc!", "#field!", "#blocked!", "#connect!", "#busy!", "#unknown!", "#python!"}
    | {"#getting_data", "#error!"}
)
"""Missing in every column, apart from the exceptions that `word_rules` finds."""

MISSING_AMONG_NUMBERS = MISSING | {
    *("none", "nil", "missing", "unknown", "undefined"),
    *("-", "--", "---", "–", "—", ".", "..", "..."),
}
"""Missing among numbers and dates. Among words, `None` or `-` is a level like any other."""

MISSING_WORDS = frozenset({"na", "n/a", "null", "nan", "nat"})
"""Those that `--categorical` turns into levels in a column of words."""

_NUMBER = re.compile(r"[-+$€£]?[\d.,]*\d(e[-+]?\d+)?%?")


def word_rules(keys: Collection[str], *, declared: bool) -> tuple[list[str], list[str]]:
    """For a column of categories: the further keys that are missing, and those that are not.

    >>> word_rules({"eu", "na", "apac"}, declared=False)
    ([], ['na'])
    >>> word_rules({"male", "female", "na", "none"}, declared=False)
    ([], [])
    >>> word_rules({"1", "2", "-"}, declared=False)
    (['-'], [])
    """
    doubtful = sorted(MISSING_AMONG_NUMBERS.intersection(keys))
    if not doubtful:
        return [], []
    others = [key for key in keys if key not in MISSING_AMONG_NUMBERS]
    if others and sum(bool(_NUMBER.fullmatch(key)) for key in others) >= 0.8 * len(others):
        return [key for key in doubtful if key not in MISSING], []
    if declared:
        return [], [key for key in doubtful if key in MISSING_WORDS]
    if set(others) == {"true", "false"}:
        return [key for key in doubtful if key == "none"], []
    # Among other short codes, "NA" may be North America, Namibia or sodium.
    codes = all(key.isascii() and key.isalpha() and len(key) <= 5 for key in others)
    if "na" in doubtful and codes and any(len(key) == 2 and key != "no" for key in others):
        return [], ["na"]
    return [], []
