"""Protobufs to nodes. writing.py is the inverse, function by function."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy
import onnx

from ...authoring import ValueTable, collector_paused
from ...dialects.onnx import (
    Default,
    Function,
    Graph,
    Initializer,
    Message,
    Model,
    Node,
    Output,
    Return,
    Tensor,
    TensorType,
    Value,
)  # fmt: skip
from ...dialects.onnx.nodes import DTYPES, Fields, Type
from .wire import plain

ORDER, ALWAYS = "value_info_order", "on_every_node"
"""Notes of a graph. The second lists the fields that its writer gives even where they are empty."""
ATTRIBUTES = {1: "f", 2: "i", 3: "s", 4: "t", 5: "g", 6: "floats", 7: "ints", 8: "strings", 9: "tensors", 10: "graphs"}
"""By the number of its type, the field that holds an attribute."""

_NOTES = ("doc_string", "metadata_props")
_TYPED = {"float_data": "<f4", "double_data": "<f8", "int64_data": "<i8", "int32_data": "<i4", "uint64_data": "<u8"}
_NARROWER = {
    "int8": "<i1", "int16": "<i2", "uint16": "<u2", "float16": "<u2", "bfloat16": "<u2", "uint32": "<u4",
    "int32": "<i4", "uint64": "<u8",
}  # fmt: skip


def element_type(storage: str, dtype: str) -> str:
    """NumPy's name for how the numbers in a field of a tensor are laid out as raw data."""
    return _NARROWER.get(dtype, "<u1") if storage in ("int32_data", "uint64_data") else _TYPED[storage]


def converted(proto: Any) -> Any:
    with collector_paused():
        if not isinstance(proto, onnx.ModelProto):
            return _graph(proto, ValueTable(Value))
        fields, notes = _split(plain(proto, ("graph", "functions")), ("doc_string",))
        members = [proto.graph] * proto.HasField("graph") + list(proto.functions)
        return Model(_with_opsets(fields), tuple(_graph(each, ValueTable(Value)) for each in members), notes)


def _split(fields: dict[str, Any], hints: Sequence[str] = _NOTES) -> tuple[Fields, Fields]:
    """What counts, and what does not. A field that is present but empty means what an absent one does."""
    notes = {key: value for key, value in fields.items() if key in hints or value in ("", 0)}
    return {key: value for key, value in fields.items() if key not in notes} or None, notes or None


def _taken(fields: dict[str, Any], name: str) -> str:
    """Take out a string, unless it is empty."""
    return fields.pop(name) if type(fields.get(name)) is str and fields[name] else ""


def _with_opsets(fields: Fields) -> Fields:
    entries = (fields or {}).get("opset_import", ())
    opsets = {each.get("domain"): each["version"] for each in entries if each.keys() - {"domain"} == {"version"}}
    if not fields or not entries or len(opsets) < len(entries):
        return fields
    return {
        "opsets" if key == "opset_import" else key: opsets if key == "opset_import" else value
        for key, value in fields.items()
    }


def _type(info: Any) -> Type:
    if not info.HasField("type"):
        return None
    fields = plain(info.type)
    tensor = dict(fields.get("tensor_type", {}))
    number, shape = tensor.pop("elem_type", -1), tensor.pop("shape", None)
    dims = (shape or {}).get("dim", ())
    are_plain = all(each.keys() <= {"dim_value", "dim_param"} for each in dims) and (shape or {}).keys() <= {"dim"}
    if len(fields) > 1 or tensor or not are_plain or not 0 <= number < len(DTYPES):
        return Message(fields)
    return TensorType(DTYPES[number], None if shape is None else tuple(next(iter(d.values()), None) for d in dims))


def _notes(info: Any) -> Fields:
    return plain(info, ("name", "type")) or None


def _tensor(proto: Any, *, is_named: bool = True) -> Tensor:
    fields = plain(proto, ("dims", "raw_data", *_TYPED, *(() if is_named else ("name",))))
    number = fields.get("data_type", 0)
    dtype = DTYPES[fields.pop("data_type")] if 0 < number < len(DTYPES) else DTYPES[0]
    storage, data = ("raw_data", proto.raw_data) if proto.HasField("raw_data") else (None, b"")
    for name in (name for name in _TYPED if len(getattr(proto, name))):
        numbers = numpy.array(getattr(proto, name), _TYPED[name])
        narrowed = numbers.astype(element_type(name, dtype))
        if storage is None and narrowed.astype(numbers.dtype).tobytes() == numbers.tobytes():
            storage, data = name, narrowed.tobytes()
        else:
            fields[name] = numbers.tolist()
    counted, notes = _split(fields, (*_NOTES, "name"))
    return Tensor(dtype, tuple(proto.dims), data, counted, storage, notes)


def _attribute(proto: Any, values: ValueTable[str, Value]) -> object:
    name = ATTRIBUTES.get(proto.type)
    if name is None or {field.name for field, _ in proto.ListFields()} != {"name", "type", name}:
        return Message(plain(proto, ("name",)))
    held = getattr(proto, name)
    if name in ("t", "tensors", "g", "graphs"):
        items = [_tensor(each) if name[0] == "t" else _graph(each, values) for each in (held if name[1:] else [held])]
        return tuple(items) if name[1:] else items[0]
    value = plain(proto)[name]
    return tuple(map(_decoded, value)) if name[1:] else _decoded(value)


def _decoded(value: object) -> object:
    try:
        return value.decode() if type(value) is bytes else value
    except UnicodeDecodeError:
        return value


def _node(proto: Any, values: ValueTable[str, Value], always: Sequence[str]) -> Node:
    names = [each.name for each in proto.attribute]
    are_distinct = len(set(names)) == len(names) and all(names)
    fields = plain(proto, ("input", "output", *["attribute"] * are_distinct))
    op_type, domain, name = (_taken(fields, each) for each in ("op_type", "domain", "name"))
    attributes = {each.name: _attribute(each, values) for each in proto.attribute if are_distinct}
    inputs, outputs = (tuple([values[each] if each else None for each in side]) for side in (proto.input, proto.output))
    counted, notes = _split({key: value for key, value in fields.items() if value or key not in always})
    return Node(op_type, domain, inputs, attributes or None, counted, outputs, name, notes)


def _graph(proto: Any, values: ValueTable[str, Value]) -> Graph:
    is_function = isinstance(proto, onnx.FunctionProto)
    fields = plain(proto, ("node", "input", "output", "initializer", "sparse_initializer", "value_info"))
    tensors: list[tuple[str, Tensor | Message]] = []
    tensors += [] if is_function else [(each.name, _tensor(each, is_named=False)) for each in proto.initializer]
    for sparse in () if is_function else proto.sparse_initializer:
        tensors.append((sparse.values.name, Message(held := plain(sparse))))
        held.get("values", {}).pop("name", None)
    inputs = list(proto.input) if is_function else [each.name for each in proto.input]
    infos = {} if is_function else {each.name: each for each in proto.input}
    defined = [*(name for name, _ in tensors), *(name for node in proto.node for name in node.output if name)]
    stated = dict.fromkeys([*inputs * is_function, *(name for name in defined if name not in infos)])
    positions: dict[str, int] = {}
    others = []
    for position, info in enumerate(proto.value_info):
        if info.name in stated and info.name not in infos and info.HasField("type"):
            infos[info.name], positions[info.name] = info, position
        else:
            others.append(position)

    def make(name: str) -> Value:
        return Value(name, _type(infos[name]), _notes(infos[name])) if name in infos else Value(name)

    always = [key for key in ("name", "domain", "doc_string") if all(each.HasField(key) for each in proto.node)]
    always = [key for key in always if not all(getattr(each, key) for each in proto.node)]
    with values.scope([*inputs, *defined], make):
        body: list[Any] = [
            Initializer(t, values[name]) if name in stated else Default(values[name], t) for name, t in tensors
        ]
        body += [_node(each, values, always) for each in proto.node]
        outputs = [
            Output(values[o]) if is_function else Output(values[o.name], _type(o), _notes(o)) for o in proto.output
        ]
        parameters = values.each(inputs)
    name, (counted, notes) = _taken(fields, "name"), _split(fields)
    order = [positions[each] for each in stated if each in positions] + others
    if others:  # they repeat an input's, or are of nothing in this graph
        notes = {**(notes or {}), "value_info": [plain(proto.value_info[each]) for each in others]}
    if always:
        notes = {**(notes or {}), ALWAYS: always}
    if order != sorted(order):
        notes = {**(notes or {}), ORDER: order}
    kind = Function if is_function else Graph
    return kind(name, _with_opsets(counted), parameters, (*body, Return(tuple(outputs))), notes)
