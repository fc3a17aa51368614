"""A trained model: an immutable record of all that prediction needs."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import polars as pl

from eout.arrays import Array, Floats
from eout.costs import Costs
from eout.errors import InputError
from eout.features.inputs import LevelInput, NumberInput, encode
from eout.model.decisions import Decision
from eout.model.ids import id_columns, keeping_text, with_shift_warning
from eout.model.part import Part as Part
from eout.model.points import WithPoints
from eout.model.reasons.ranking import Explainer, check_reasons
from eout.model.reasons.typical import Typical
from eout.model.rules import Clipped, LeastCost, Rule
from eout.model.unseen import unseen_levels
from eout.model.unusual import blank_cells, unusual_cells
from eout.model.usual import Usual
from eout.results import Task
from eout.table.cells import Cells
from eout.table.options import ReadOptions, TableSource, as_strings
from eout.table.reading import read_cells
from eout.table.schema import Schema, expected_by, read_with_schema
from eout.tallies import Tally, worded_by_column
from eout.text import counted, quoted

LabelType = Literal["text", "integer", "number", "boolean"]

ROWS_AT_ONCE = 4096


@dataclass(frozen=True)
class Predictions:
    """`values` are class codes or numbers. `probabilities` is None where the model has none."""

    values: Array
    probabilities: Floats | None
    tallies: Sequence[Tally[Any]]
    columns: Mapping[str, Array] = field(default_factory=dict)  # any that the rule adds
    reasons: Sequence[pl.Series] = ()


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """The weighted mean of one or more `parts`, and the rule that turns it into a decision.

    `classes` are the labels as the table spelled them, and `class_keys` the keys that all their
    spellings share. `costs` maps a key to the cost of getting a row of that class wrong.
    """

    task: Task
    schema: Schema
    parts: tuple[Part, ...]
    classes: tuple[str, ...] = ()
    class_keys: tuple[str, ...] = ()
    label_type: LabelType = "text"
    costs: Mapping[str, float] | None = None
    tolerance: float | None = None
    range: tuple[float, float] | None = None
    # The column that tied training rows together. Fresh test rows are counted by it too.
    groups: str | None = None
    # The key of the positive class, and the rule of a guarantee or of the user's threshold.
    positive: str | None = None
    decision: Decision | None = None
    # What each column, and last the score, usually holds. Format 1 did not record it.
    usual: tuple[Usual, ...] = ()
    # Training saw no negative amount, so none is predicted.
    never_negative: bool = False
    # The columns along which the outputs only go "up" or only "down". The parts enforce that.
    monotone: Mapping[str, str] | None = None
    # For a scorecard's export: how the table spelled each key of each category.
    spellings: Mapping[str, Mapping[str, str]] | None = None
    # The SHA-256 of the model's file; None for a model that no file can hold.
    digest: str | None = field(default=None, compare=False)

    def __repr__(self) -> str:
        features = counted(len(self.features), "feature")
        return f"<eout.Model: {self.learner} for {quoted(self.target)} on {features}>"

    @property
    def learner(self) -> str:
        """The learner's name; for an average, its members' names joined by `+`."""
        return "+".join(part.learner for part in self.parts)

    @property
    def target(self) -> str:
        return self.schema.target.name

    @property
    def features(self) -> list[str]:
        """The columns that a table must have to be given predictions."""
        return [column.name for column in self.schema.columns]

    @property
    def labels(self) -> Array:
        """The classes as `predict` gives them, in the order of the columns of `predict_proba`."""
        if self.label_type == "text":
            return np.array(self.classes, dtype=object)
        keys = np.array(self.class_keys)
        if self.label_type == "boolean":
            return np.asarray(keys == "true")
        return keys.astype(float).astype(int if self.label_type == "integer" else float)

    @property
    def has_probabilities(self) -> bool:
        return bool(self.classes) and all(part.predictor.link != "sign" for part in self.parts)

    @property
    def class_costs(self) -> Costs | None:
        return (
            Costs(self.costs, self.class_keys) if self.costs is not None and self.classes else None
        )

    def predict(self, table: TableSource, **reading: Any) -> Array:
        """A label or a number for each row of a file or a frame, in order.

        Columns match by name. The keywords are those of `read_table`. Anything odd, such as a
        level that training never saw, is issued as a `UserWarning`.
        """
        values = self._with_warnings(self._cells(table, reading)).values
        return self.labels[values] if self.classes else values

    def predict_proba(self, table: TableSource, **reading: Any) -> Floats:
        """Each row's probability of each of `labels`. Costs move decisions, never these."""
        if not self.has_probabilities:
            raise InputError(f"this {self.learner} model gives no probabilities. Use predict.")
        probabilities = self._with_warnings(self._cells(table, reading)).probabilities
        assert probabilities is not None
        return probabilities

    def predict_table(
        self, table: TableSource, *, id: str | Sequence[str] = (), reasons: int = 0, **reading: Any
    ) -> pl.DataFrame:
        """The table that `eout predict` writes, as a Polars frame with a row for each input row.

        Its columns are any `id` columns of `table`, `prediction`, any that the model's rule adds,
        and `probability_<label>` for each class if the model has probabilities. With `reasons=K`,
        `reason_1` to `reason_K` name the columns that push each row most towards the positive
        class, or move its amount most, and `contribution_1` to `contribution_K` say by how much.
        """
        check_reasons(reasons)
        ids = as_strings(id)
        cells = self._cells(table, reading, ids)
        copied = cells.select(id_columns(cells, ids)).frame
        return self.tabulate(self._with_warnings(cells, ids, reasons), copied)

    def explained(self, predictions: Predictions, frame: pl.DataFrame, count: int) -> Predictions:
        """The predictions of these typed rows, with `count` reasons for each."""
        if not count:
            return predictions
        positive, explainer = positive_code(self), explainer_of(self)
        towards = predictions.values if positive is None else np.full(frame.height, positive)
        return replace(predictions, reasons=explainer.reasons(frame, towards, count).get_columns())

    def tabulate(
        self, predictions: Predictions, ids: pl.DataFrame, *, spelled: bool = False
    ) -> pl.DataFrame:
        """Predictions as a table. Labels are `spelled` as in training, or have their own type."""
        columns = {"prediction": pl.Series(predictions.values)}
        if self.classes:
            labels = pl.Series(self.classes if spelled else self.labels.tolist())
            columns["prediction"] = labels.gather(predictions.values)
        columns |= {name: _series(values) for name, values in predictions.columns.items()}
        if predictions.probabilities is not None:
            for label, values in zip(self.classes, predictions.probabilities.T, strict=True):
                columns[f"probability_{label}"] = pl.Series(values)
        columns |= {column.name: column for column in predictions.reasons}
        if taken := [name for name in ids.columns if name in columns]:
            raise InputError(
                f"--id cannot copy {quoted(taken[0])}, because the output has a column of that "
                "name. Rename it in the table."
            )
        return pl.DataFrame({column.name: column for column in ids} | columns)

    def _cells(self, table: TableSource, reading: dict[str, Any], ids: Sequence[str] = ()) -> Cells:
        options = keeping_text(ReadOptions(**reading), ids)
        return read_cells(table, options, expected_by(self.schema))

    def _with_warnings(
        self, cells: Cells, ids: Sequence[str] = (), reasons: int = 0
    ) -> Predictions:
        typed = read_with_schema(cells, self.schema)
        predictions = self.apply(typed.frame)
        findings = (*typed.findings, *worded_by_column(predictions.tallies, self.features))
        for finding in with_shift_warning(findings, cells, ids):
            warnings.warn(finding.message, UserWarning, stacklevel=3)
        return self.explained(predictions, typed.frame, reasons)

    def apply(self, frame: pl.DataFrame) -> Predictions:
        """Predictions for rows that are already read and typed as the schema says."""
        n_classes = len(self.classes)
        mean = np.zeros((frame.height, n_classes or 1))
        # A cell near the largest float can overflow; the check below deals with the result.
        with np.errstate(over="ignore", invalid="ignore"):
            for first in range(0, frame.height, ROWS_AT_ONCE):
                rows = frame.slice(first, ROWS_AT_ONCE)
                for part in self.parts:
                    X = encode(part.inputs, rows)
                    mean[first : first + ROWS_AT_ONCE] += part.weight * part.outputs(X, n_classes)
        mean /= sum(part.weight for part in self.parts)
        if n_classes:
            mean[np.isnan(mean).any(axis=1)] = 1 / n_classes
        rule, probabilities = output_rule(self), mean if self.has_probabilities else None
        return Predictions(
            rule.decide(mean), probabilities, self._tallies(frame), rule.columns(mean)
        )

    def _tallies(self, frame: pl.DataFrame) -> list[Tally[Any]]:
        """What is odd about these rows."""
        inputs = [entry for part in self.parts for entry in part.inputs]
        unseen = unseen_levels(inputs, frame)
        if self.usual:
            return [*unseen, *unusual_cells(self.usual, frame)]
        plain = (entry for entry in inputs if isinstance(entry, NumberInput | LevelInput))
        return [*unseen, *blank_cells({entry.column: entry.missing for entry in plain}, frame)]


def _series(values: Array) -> pl.Series:
    """Polars would keep an array of Python strings as objects, which no file can hold."""
    return (
        pl.Series(values.tolist(), dtype=pl.String) if values.dtype == object else pl.Series(values)
    )


def rule_of(model: Model) -> Rule:
    """The rule that a model's stored fields describe."""
    base = (
        LeastCost(model.class_costs)
        if model.classes
        else Clipped(model.range, model.never_negative)
    )
    if model.decision is None:
        return base
    return model.decision.rule(base, model.classes, positive_code(model))


def output_rule(model: Model) -> Rule:
    """The rule that gives all of a model's output columns, which for a scorecard include points."""
    rule, positive = rule_of(model), positive_code(model)
    if is_card(model) and positive is not None and len(model.classes) == 2:
        return WithPoints(rule, positive)
    return rule


def is_card(model: Model) -> bool:
    return model.learner == "scorecard"


def explainer_of(model: Model) -> Explainer:
    typical = Typical.of(model.schema.columns, model.usual)
    return Explainer(model.parts, model.features, len(model.classes), typical)


def positive_code(model: Model) -> int | None:
    return None if model.positive is None else model.class_keys.index(model.positive)
