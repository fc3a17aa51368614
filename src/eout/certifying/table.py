"""`eout.certify_table`: `eout certify` in Python."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from eout.applying.fresh import ModelSource
from eout.certifying.certification import certify_all
from eout.certifying.folder import check_folder, save
from eout.certifying.reading import Subjects, read_answers
from eout.checks import check_whole
from eout.errors import InputError
from eout.labelling.certificate import certify_sheet
from eout.labelling.folder import check_not_sheet, is_labelling
from eout.measures.options import ClaimOptions
from eout.options import grouped
from eout.results import Certification, Task
from eout.source.resources import Resources
from eout.table.options import ReadOptions, TableSource, as_strings


def certify_table(
    table: TableSource,
    target: str | None = None,
    *,
    pred: str | Sequence[str] = (),
    score: str | Sequence[str] = (),
    correct: str | Sequence[str] = (),
    model: ModelSource | None = None,
    task: Task | None = None,
    confidence: float = 0.95,
    cost: Mapping[Any, float] | None = None,
    groups: str | None = None,
    tolerance: float | None = None,
    range: Sequence[float] | None = None,
    max_error: float | None = None,
    positive: Any = None,
    measure: str | Sequence[str] = (),
    require: Mapping[str, float] | None = None,
    by: str | Sequence[str] = (),
    guarantee: Mapping[str, float] | None = None,
    threshold: float | None = None,
    seed: int = 0,
    out: str | os.PathLike[str] | None = None,
    jobs: int | None = None,
    memory: str | int | None = None,
    scheduler: Any = None,
    **reading: Any,
) -> Certification:
    """Certify and compare the models whose outputs stand in a table, or a saved model on its rows.

    `table` may also be a folder of `eout.label` whose sheet has been filled. `model` is an
    output folder of `fit`, its result or a `Model`.
    The rows must have played no part in training or choosing the models. The keywords are the
    options of `eout certify`, and the result's `to_dict()` is that command's JSON. A gate or a
    guarantee that is not met raises nothing, and is listed in the result's `unmet`. With `out`,
    `result.json` and `report.html` are written into that folder.

    >>> import polars as pl
    >>> table = pl.DataFrame({"ill": [0, 0, 1, 1] * 50, "risk": [0.1, 0.6, 0.4, 0.9] * 50})
    >>> auc = certify_table(table, "ill", score="risk", measure="auc").measures["risk"][0]
    >>> auc.observed, auc.limit < 0.75
    (0.75, True)
    """
    given = locals()
    check_whole(seed, "--seed", 0, 2**63)
    claims = grouped(ClaimOptions, given)
    if is_labelling(table):
        if any((target, pred, score, correct, model, given.get("out"))):
            raise InputError(
                f"{table} is a folder of eout label, which knows its own model and labels. Give "
                "only --confidence, --max-error or --json with it."
            )
        return certify_sheet(str(table), claims)
    check_not_sheet(table)
    subjects = Subjects(target, as_strings(pred), as_strings(score), as_strings(correct), model)
    if out is not None:
        check_folder(out, [table, model])
    answers = read_answers(
        table, subjects, claims, grouped(Resources, given), ReadOptions(**reading)
    )
    certified = certify_all(answers, claims, seed)
    if out is not None:
        save(out, certified, claims, answers.target)
    return certified.result
