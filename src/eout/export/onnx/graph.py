"""An ONNX graph under construction, whose values take Python's operators."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

ML_DOMAIN = "ai.onnx.ml"
# The oldest sets with RegexFullMatch, and with a TreeEnsemble in double precision.
OPSETS = {"": 20, ML_DOMAIN: 5}
IR_VERSION = 10


@dataclass(frozen=True, eq=False)
class Value:
    """A tensor of the graph. Arrays and numbers may stand on the right of its operators."""

    graph: "Graph"
    name: str

    def op(self, kind: str, *others: Any, **attributes: Any) -> "Value":
        return self.graph.op(kind, self, *others, **attributes)

    def __add__(self, other: Any) -> "Value":
        return self.op("Add", other)

    def __sub__(self, other: Any) -> "Value":
        return self.op("Sub", other)

    def __mul__(self, other: Any) -> "Value":
        return self.op("Mul", other)

    def __truediv__(self, other: Any) -> "Value":
        return self.op("Div", other)

    def __matmul__(self, other: Any) -> "Value":
        return self.op("MatMul", other)

    def __lt__(self, other: Any) -> "Value":
        return self.op("Less", other)

    def __gt__(self, other: Any) -> "Value":
        return self.op("Greater", other)

    def __ge__(self, other: Any) -> "Value":
        return self.op("GreaterOrEqual", other)

    def __or__(self, other: "Value") -> "Value":
        return self.op("Or", other)

    def choose(self, if_true: Any, if_false: Any) -> "Value":
        return self.op("Where", if_true, if_false)

    def at_least(self, low: float) -> "Value":
        """NaN stays NaN here and in `clip`, which ONNX's own Max and Clip do not promise."""
        return (self < float(low)).choose(float(low), self)

    def clip(self, low: float, high: float) -> "Value":
        return (self > float(high)).choose(float(high), self.at_least(low))

    def cast(self, dtype: type) -> "Value":
        return self.op("Cast", to=helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))

    def as_column(self) -> "Value":
        """[n] as [n, 1]."""
        return self.op("Unsqueeze", [1])

    def column(self, place: int) -> "Value":
        """One column of [n, k], as [n]."""
        return self.op("Gather", place, axis=1)

    def row_sum(self) -> "Value":
        return self.op("ReduceSum", [1])

    def row_max(self) -> "Value":
        return self.op("ReduceMax", [1])

    def look_up(self, table: Any) -> "Value":
        """The rows of `table` at these positions."""
        return self.graph.op("Gather", table, self)


class Graph:
    """Inner values are numbered, under a prefix that none of the `names` in use starts with."""

    def __init__(self, names: Sequence[str]) -> None:
        self._prefix = "_"
        while any(name.startswith(self._prefix) for name in names):
            self._prefix += "_"
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []
        self._scalars: dict[str, str] = {}
        self._inputs: list[onnx.ValueInfoProto] = []
        self._outputs: list[onnx.ValueInfoProto] = []

    def input(self, name: str, dtype: type, meaning: str) -> Value:
        self._inputs.append(_declared(name, dtype, (), meaning))
        return Value(self, name)

    def output(self, name: str, value: Value, dtype: Any, width: Sequence[int] = ()) -> None:
        self._nodes.append(helper.make_node("Identity", [value.name], [name]))
        self._outputs.append(_declared(name, dtype, width))

    def op(self, kind: str, *operands: Any, domain: str = "", **attributes: Any) -> Value:
        """Operands that are not values become constants: floats as doubles, and ints as int64."""
        names = [one.name if isinstance(one, Value) else self._constant(one) for one in operands]
        result = f"{self._prefix}{kind}{len(self._nodes)}"
        settings = {
            key: numpy_helper.from_array(value) if isinstance(value, np.ndarray) else value
            for key, value in attributes.items()
        }
        self._nodes.append(helper.make_node(kind, names, [result], domain=domain, **settings))
        return Value(self, result)

    def beside(self, blocks: Sequence[Value]) -> Value:
        return blocks[0] if len(blocks) == 1 else self.op("Concat", *blocks, axis=1)

    def _constant(self, value: Any) -> str:
        name, array = f"{self._prefix}{len(self._constants)}", np.asarray(value)
        if array.ndim == 0 and (known := self._scalars.setdefault(repr(value), name)) != name:
            return known
        array = array.astype({"U": object, "i": np.int64}.get(array.dtype.kind, array.dtype))
        self._constants.append(numpy_helper.from_array(array, name))
        return name

    def finished(self, description: str, facts: dict[str, str]) -> bytes:
        # A runtime warns of each constant that nothing reads.
        needed, nodes = {output.name for output in self._outputs}, []
        for node in reversed(self._nodes):
            if node.output[0] in needed:
                needed.update(node.input)
                nodes.append(node)
        constants = [one for one in self._constants if one.name in needed]
        graph = helper.make_graph(nodes[::-1], "eout", self._inputs, self._outputs, constants)
        domains = sorted({"", *(node.domain for node in nodes)})
        model = helper.make_model(
            graph,
            ir_version=IR_VERSION,
            opset_imports=[helper.make_opsetid(domain, OPSETS[domain]) for domain in domains],
            producer_name="eout",
            doc_string=description,
        )
        helper.set_model_props(model, facts)
        return bytes(model.SerializeToString())


def _declared(
    name: str, dtype: Any, width: Sequence[int], meaning: str = ""
) -> onnx.ValueInfoProto:
    kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    return helper.make_tensor_value_info(name, kind, ["n", *width], meaning)
