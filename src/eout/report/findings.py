"""Findings as a reader meets them: the gravest first, and repeats folded into one."""

import re
from collections.abc import Hashable, Sequence

from eout.results import Finding
from eout.text import listed, quoted

# These can make the headline untrue, so they stand above it.
LOUD = ("target_leak", "repeated_look", "near_copies", "shared_ids", "different_source")
# With these, the result may be too good, or the model may not mean what it seems to.
_GRAVE = (
    *("constant_answer", "perfect_predictor", "strong_predictor", "repeated_id"),
    *("duplicate_rows", "looks_unchecked", "lopsided_split", "later_dates", "target_held"),
    *("separation", "collinear", "few_groups", "monotone_cost", "penalty_unused"),
    *("overlap_in_time", "reversed_score"),
)
_RANKS = (
    LOUD,
    _GRAVE,
    # The table may have been misread, or rows were lost.
    (
        *("task_guessed", "close_task", "too_many_classes", "header_guessed", "unit_changed"),
        *("matched_by_position", "ambiguous_number", "ambiguous_date", "missing_code"),
        *("missing_target", "missing_prediction", "unknown_label", "missing_group", "rare_class"),
        *("mixed_column", "stray_cells", "skipped_files", "weights_ignored", "blank_column"),
        *("wild_cell", "out_of_range", "missing_label", "not_measured", "read_as_codes"),
    ),
    # Any code that is not listed ranks here.
    (),
    # A column was left out, or a guess was made that is seldom wrong.
    (
        *("date_column", "free_text", "id_column", "unusable_column", "level_like_missing"),
        *("sheet_chosen", "encoding_guessed", "skipped_rows", "label_variants", "sampled"),
    ),
    # Nothing needs doing.
    (
        *("level_variants", "rare_level", "constant_column", "empty_column", "repeated_name"),
        *("unit_in_cells", "formula_neutralised", "zeros_restored"),
    ),
)
_RANK = {code: rank for rank, codes in enumerate(_RANKS) for code in codes}


def is_grave(finding: Finding) -> bool:
    """Whether even the shortest summary must show this finding."""
    return finding.code in LOUD or finding.code in _GRAVE


def ranked(findings: Sequence[Finding]) -> list[Finding]:
    """The findings by how much they matter. Those of one code stay together and in order."""
    first = {code: i for i, code in enumerate(dict.fromkeys(one.code for one in findings))}
    return sorted(
        findings, key=lambda one: (_RANK.get(one.code, _RANKS.index(())), first[one.code])
    )


def folded(findings: Sequence[Finding]) -> list[Finding]:
    """The findings ranked, with the same finding about several columns merged into one.

    Messages that differ in more than names and numbers stay apart, so that a leak which the
    model uses is never merged with one that was left out.

    >>> said = [Finding("empty_column", name, f'"{name}" has no values.') for name in "abc"]
    >>> [one.message for one in folded([*said, Finding("rare_class", None, "One is rare.")])]
    ['One is rare.', '"a" has no values. The same holds for "b", "c".']
    """
    alike: dict[Hashable, list[Finding]] = {}
    for one in ranked(findings):
        key = one if one.column is None else (one.code, _gist(one.message))
        alike.setdefault(key, []).append(one)
    return [line for own in alike.values() for line in _fold(own)]


def loud_and_quiet(findings: Sequence[Finding]) -> tuple[list[str], list[str]]:
    """The messages to show above the headline, and those to show below it."""
    shown = folded(findings)
    loud = [one.message for one in shown if one.code in LOUD]
    return loud, [one.message for one in shown if one.code not in LOUD]


def _gist(message: str) -> tuple[str, ...]:
    """A message's words, less its names, numbers and plural endings."""
    words = re.findall(r"[a-z]+", re.sub(r'"[^"]*"|and [\d,]+ more', "", message))
    return tuple(word.removesuffix("s") for word in words)


def _fold(alike: Sequence[Finding]) -> Sequence[Finding]:
    columns = list(dict.fromkeys(one.column for one in alike))
    if len(columns) == 1:
        return list(dict.fromkeys(alike))
    same = len({one.message.replace(quoted(one.column), "") for one in alike}) == 1
    lead = "The same holds" if same else "There are similar findings"
    others = listed([quoted(name, 40) for name in columns[1:]], most=8)
    return [Finding(alike[0].code, None, f"{alike[0].message} {lead} for {others}.")]
