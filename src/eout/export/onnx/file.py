"""A whole model as an ONNX file."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add

import msgspec
import numpy as np

from eout.errors import InputError
from eout.export.onnx.cells import Cells, Numbers, known_levels, matched_in_full, read
from eout.export.onnx.graph import Graph, Value
from eout.export.onnx.inputs import block, check_inputs
from eout.export.onnx.rules import answers
from eout.export.onnx.scores import linked, scores
from eout.features.inputs import Input
from eout.model.model import Model, Part, output_rule
from eout.results import Finding
from eout.table.typed.notices import about_columns
from eout.text import quoted


@dataclass(frozen=True)
class Exported:
    content: bytes
    findings: tuple[Finding, ...]


def to_onnx(model: Model) -> Exported:
    """One input for each of the model's columns. The outputs are `prediction`, then
    `probabilities` if the model has them, then any of its rule."""
    if not model.features:
        raise InputError(
            "this model uses no column and gives every row the same answer, so ONNX would have no "
            "input. Fit again with --keep COL, or read the answer with eout predict."
        )
    check_inputs(entry for part in model.parts for entry in part.inputs)
    inputs: dict[str, list[Input]] = {name: [] for name in model.features}
    for entry in (entry for part in model.parts for entry in part.inputs):
        inputs[entry.column].append(entry)
    graph, rule, n_classes = Graph(model.features), output_rule(model), len(model.classes)
    cells = {one.name: read(graph, one, inputs[one.name]) for one in model.schema.columns}
    mean = _mean(model.parts, cells, n_classes)
    found = answers(rule, mean)
    names = ["prediction", *found.columns, *(["probabilities"] if model.has_probabilities else [])]
    if taken := [name for name in model.features if name in names]:
        raise InputError(
            f"the column {quoted(taken[0])} has the name of one of the outputs, which ONNX does "
            "not allow. Rename it and fit again."
        )
    if n_classes:
        graph.output("prediction", found.prediction.look_up(model.labels), model.labels.dtype)
    else:
        graph.output("prediction", found.prediction, float)
    if model.has_probabilities:
        graph.output("probabilities", mean, float, [n_classes])
    for name, (value, dtype) in found.columns.items():
        graph.output(name, value, dtype)
    about = f"Predicts {quoted(model.target)} with eout's {model.learner} model."
    facts = {"model_digest": model.digest or ""}
    if n_classes:
        facts["classes"] = msgspec.json.encode(model.classes).decode()
    content = graph.finished(f"{about} {rule.note(model.classes)}".strip(), facts)
    return Exported(content, tuple(_findings(model, inputs)))


def _mean(parts: Sequence[Part], cells: Mapping[str, Cells], n_classes: int) -> Value:
    """The weighted mean of the parts' outputs, as `Model.apply` takes it."""
    entries = dict.fromkeys(entry for part in parts for entry in part.inputs)
    blocks = {entry: block(entry, cells[entry.column]) for entry in entries}
    first = next(iter(cells.values()))
    any_column = first.values if isinstance(first, Numbers) else first.places.as_column()
    weighted = []
    for part in parts:
        if part.inputs:
            X = any_column.graph.beside([blocks[entry] for entry in part.inputs])
            predictor = part.predictor
            width = predictor.scores(predictor.centre[None]).shape[1]
            own = linked(scores(predictor, X), predictor.link, width, n_classes, part.sharpness)
        else:
            constant = part.outputs(np.empty((1, 0)), n_classes)
            own = any_column.graph.op("Expand", constant, any_column.op("Shape"))
        weighted.append(own if part.weight == 1 else own * float(part.weight))
    mean: Value = reduce(add, weighted)
    if (total := float(sum(part.weight for part in parts))) != 1:
        mean /= total
    return mean.row_sum().op("IsNaN").choose(1 / n_classes, mean) if n_classes else mean


def _findings(model: Model, inputs: Mapping[str, Sequence[Input]]) -> Iterator[Finding]:
    columns = model.schema.columns
    notices = {
        "onnx_dates": (
            [column.name for column in columns if column.kind == "date"],
            "Give {} as days since 1970-01-01, with the time of day as a fraction.",
        ),
        "onnx_percent": (
            [column.name for column in columns if column.unit == "%"],
            "Give {} as shares: 0.05 for 5%.",
        ),
        "onnx_seconds": (
            [column.name for column in columns if column.is_clock],
            "Give {} as seconds.",
        ),
        "onnx_spellings": (
            [name for name, own in inputs.items() if not matched_in_full(known_levels(own))],
            "There are so many levels of {} that the graph matches their capitals, spaces, accents "
            "and full-width forms, but not rarer forms such as ² for 2. Those count as unseen.",
        ),
    }
    for code, (names, text) in notices.items():
        yield from about_columns(code, names, text)
