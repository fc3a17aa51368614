"""The options of `fit` that decide which rows are held out, and whether they are opened."""

from dataclasses import dataclass
from numbers import Real

from eout.checks import check_whole
from eout.errors import InputError
from eout.options import option
from eout.table.options import TableSource


@dataclass(frozen=True)
class SplitOptions:
    holdout: float | None = option(
        None,
        "The rows to seal: 0.4, or less of a large table. 0 trains on all, for an estimate only.",
        "SHARE",
    )
    certify: bool = option(True, "Explore on the development rows and leave the hold-out sealed.")
    time: str | None = option(
        None, "The column that orders rows in time. Gives an estimate, and no certificate.", "COL"
    )
    test_from: object = option(
        None,
        "With --time: hold out the rows from this date or number on.",
        "TIME",
        typed=str | None,
        hyphen=True,
    )
    test: TableSource | None = option(
        None,
        "A second table to serve as the hold-out, such as another site's.",
        "TABLE",
        typed=str | None,
        hyphen=True,
    )
    id: str | None = option(
        None, "The column that names each row, so that an edited table keeps its split.", "COL"
    )
    unlabeled: TableSource | None = option(
        None,
        "Fresh rows, with which to certify a model trained on every labelled row.",
        "TABLE",
        typed=str | None,
    )
    seed: int = option(0, "Decides the split, the folds and all else that is random.")

    def __post_init__(self) -> None:
        check_whole(self.seed, "--seed", 0, 2**63)
        share = self.holdout
        if share is not None and not (isinstance(share, Real) and 0 <= share < 1):
            raise InputError(f"--holdout is a share from 0 to below 1, such as 0.4, not {share!r}.")
        self._check_one_holdout()
        uncertified = {
            "--holdout 0": share == 0,
            "--no-certify": not self.certify,
            "--time": self.time is not None,
        }
        for flag, given in uncertified.items():
            if given and self.unlabeled is not None:
                raise InputError(
                    f"--unlabeled extends the hold-out's certificate, and {flag} leaves none. "
                    "Give only one of the two."
                )

    @property
    def closed_by(self) -> str | None:
        """The option under which no hold-out is tested, if one is given."""
        return "--holdout 0" if self.holdout == 0 else None if self.certify else "--no-certify"

    def _check_one_holdout(self) -> None:
        choices = {"--test": self.test, "--test-from": self.test_from, "--holdout": self.holdout}
        given = [flag for flag, value in choices.items() if value is not None]
        if len(given) > 1:
            raise InputError(
                f"{given[0]} and {given[1]} both choose the hold-out. Give only one of the two."
            )
        if self.test_from is not None and self.time is None:
            raise InputError("--test-from needs --time COL, the column of dates or numbers.")
        if self.test is not None and self.unlabeled is not None:
            raise InputError(
                "--unlabeled trains again on the hold-out, and --test keeps that a table apart. "
                "Give only one of the two."
            )
