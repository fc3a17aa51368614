"""Entering a run in the record of its output folder, which other runs may be writing to."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from math import isqrt
from pathlib import Path

import numpy as np

from eout.errors import InputError
from eout.fitting.development import Development, Job
from eout.fitting.division import Division
from eout.fitting.examination import Examined
from eout.fitting.external import TestTable
from eout.holdout.fingerprints import MOST_COLUMNS, Fingerprints
from eout.holdout.looks import Look, earlier_looks, extended, recognised, repeated_look, split_name
from eout.holdout.origin import HeldOut, outcomes_digest
from eout.holdout.sketches import Pile, Sides, sketch
from eout.model.model import Model
from eout.results import Finding
from eout.table.typed.types import infer_types

LOCK_NAME = ".eout.lock"
LONGEST_WAIT = 1800  # seconds
TYPING_ROWS = 2000
PRINTED_ROWS = 2000


@dataclass(frozen=True)
class Visit:
    """One run's `look` at its hold-out, and its rows, to compare with those of earlier runs."""

    look: Look
    sides: Sides
    confidence: float
    held: HeldOut | None

    @contextmanager
    def recorded(
        self, folder: str | os.PathLike[str], command: str, holdout: bytes | None
    ) -> Iterator[tuple[list[Look], list[Finding]]]:
        """The folder's record with this look in it, and any `repeated_look`. No other run can read
        the record until the block, which must write it, has ended."""
        with _locked(Path(folder)):
            earlier = earlier_looks(folder, self.look, command, holdout)
            signs, findings = {}, []
            try:
                signs = recognised(earlier, self.look, self.sides)
            except InputError as error:
                # A streamed table may be gone by the time that its result is saved.
                message = f"The rows were not compared with those of earlier runs: {error}"
                findings.append(Finding("looks_unchecked", None, message))
            findings += repeated_look(earlier, self.look, folder, self.confidence, signs)
            yield extended(earlier, self.look), findings


def visit(
    job: Job,
    development: Development,
    division: Division,
    model: Model,
    held: Examined | None,
    test: TestTable | None,
    *,
    refitted: bool,
) -> Visit:
    """The visit of a run that saves this `model`, with the examination of its hold-out, if any."""
    source, options, seen = job.source, job.options, development.profile
    head, rest, holdout = source.head, division.development, division.holdout
    # An earlier run may have sketched its rows by a column that this run does not use.
    aside = head.select([name for name in head.columns if name not in seen.types])
    types = infer_types(aside.take(np.arange(min(head.n_rows, TYPING_ROWS)))) | seen.types
    random = options.split.time is None and test is None
    units = holdout.n_groups or len(holdout)
    # Changing every row moves the cut by a standard deviation of under sqrt(units).
    edge = min(5 * isqrt(units) // 2, units // 4) * len(holdout) // max(units, 1) if random else 0
    sides = Sides(
        Pile(source, rest.listed, types, rest.keyed),
        Pile(source, holdout.positions, types)
        if test is None
        else Pile(test.table.source, test.rows.positions, test.table.types),
        random,
        edge,
    )
    shared = set(sides.columns)
    columns = [name for name in (*seen.usable, model.target) if name in shared]
    used = (*(name for name in model.features[: MOST_COLUMNS - 1] if name in shared), model.target)
    outcomes = (
        None if held is None else outcomes_digest(held.outcomes.truth, held.outcomes.predicted)
    )
    test_digest = None if test is None else test.table.source.digest()
    look = Look(
        source.digest(),
        # A user's own estimator has no digest, but it has spent the hold-out all the same.
        outcomes and (model.digest or f"outcomes:{outcomes}"),
        split_name(options.split, options.claims.groups, test_digest),
        outcomes,
        sketch(sides, seen.frame, columns, used),
    )
    marks = None
    if outcomes is not None:
        rows = sides.holdout.sample(PRINTED_ROWS, model.features or [model.target])
        shaped = refitted or bool(model.decision and model.decision.guarantee)
        marks = HeldOut(Fingerprints.of(rows, model.features), outcomes, test_digest, shaped)
    return Visit(look, sides, options.claims.confidence, marks)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """A soft lock's file is removed on release, and taken over if its holder was killed."""
    from filelock import SoftFileLock, Timeout

    with ExitStack() as stack:
        if not os.path.lexists(folder):
            stack.callback(_remove_if_empty, folder)
        try:
            stack.enter_context(SoftFileLock(folder.resolve() / LOCK_NAME, timeout=LONGEST_WAIT))
        except Timeout:
            raise InputError(
                f"another run has been writing to {folder} for {LONGEST_WAIT // 60} minutes. If "
                f"none is, delete {folder / LOCK_NAME}. Otherwise give another --out."
            ) from None
        except OSError as error:
            raise InputError(
                f"cannot write to {folder}: {error.strerror or error}. Free some space, or name "
                "another folder with --out."
            ) from error
        yield


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
