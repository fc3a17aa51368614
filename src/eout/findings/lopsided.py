"""Groups that spoil the split: one side is too small, or the sides overlap in time."""

from eout.arrays import Array
from eout.results import Finding, RowCounts
from eout.text import counted, quoted

FEWEST_GROUPS = 10
# A side is starved if its share of the rows is below this part of its share of the groups.
STARVED = 0.25
EARLY_SHARE = 0.1


def lopsided_split(rows: RowCounts, column: str) -> list[Finding]:
    """A finding if a side has far fewer rows than its groups should bring, or few groups are held
    out."""
    if not rows.development_groups or not rows.holdout_groups:
        return []
    total, groups = rows.development + rows.holdout, rows.development_groups + rows.holdout_groups
    for side, n, own in (
        ("for development", rows.development, rows.development_groups),
        ("in the hold-out", rows.holdout, rows.holdout_groups),
    ):
        if n / total < STARVED * own / groups:
            message = (
                f"The groups of {quoted(column)} are so unequal that only {n:,} of "
                f"{counted(total, 'row')} are {side}. Check whether its commonest value really is "
                "one group, and not a stand-in such as 0 or a blank."
            )
            return [Finding("lopsided_split", column, message)]
    if rows.holdout_groups >= FEWEST_GROUPS:
        return []
    message = (
        f"Only {counted(rows.holdout_groups, 'group')} of {quoted(column)} could be held out. Each "
        "counts once, however many rows it has, so the limits are loose. Add more groups."
    )
    return [Finding("lopsided_split", column, message)]


def overlap_in_time(development: Array, holdout: Array, column: str) -> list[Finding]:
    """A finding if held-out groups bring many rows from the period of the development rows. The
    arrays hold each side's times."""
    if not len(development) or not len(holdout):
        return []
    early = int((holdout < development.max()).sum())
    if early <= EARLY_SHARE * len(holdout):
        return []
    message = (
        f"Each group of {quoted(column)} is held out by the time of its last row, so {early:,} of "
        f"{counted(len(holdout), 'held-out row')} are earlier than the last development row. The "
        "estimate is for new groups, and only partly for later times. To test on later rows "
        "alone, leave out --groups."
    )
    return [Finding("overlap_in_time", column, message)]
