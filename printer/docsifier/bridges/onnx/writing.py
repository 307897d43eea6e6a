"""Nodes to protobufs: the inverse of reading.py."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy
import onnx

from ...authoring import MALFORMED, Digest, FreeName, Unknown, analyse_scopes, defined_by, walk
from ...dialects.onnx import Default, Function, Graph, Initializer, Message, Model, Node, Return, Tensor, Value
from ...dialects.onnx.nodes import DTYPES, Fields, Type
from .reading import ALWAYS, ATTRIBUTES, ORDER, element_type
from .wire import fill

_KINDS = {float: 1, int: 2, bool: 2, str: 3, bytes: 3, Tensor: 4, Graph: 5}
_LISTED = 5  # what a list adds to the number of an attribute's type


def restored(ir: Any) -> Any:
    try:
        if type(ir) is not Model:
            return _graph(ir, onnx.FunctionProto() if type(ir) is Function else onnx.GraphProto(), _Names())
        model = onnx.ModelProto()
        _fill(model, ir.fields, ir.notes)
        for member in ir.members:
            if type(member) is not Function and model.HasField("graph"):
                raise ValueError("a model has only one graph")
            _graph(member, model.functions.add() if type(member) is Function else model.graph, _Names())
        return model
    except (AttributeError, KeyError, TypeError) as error:
        problems = [fault.describe() for fault in analyse_scopes(ir).faults if fault.kind in MALFORMED]
        problems += [f"'{each.name}' is not defined" for each in walk(ir) if type(each) is FreeName]
        problems += ["the data of a tensor is omitted" for each in walk(ir) if type(each) in (Unknown, Digest)]
        raise ValueError(next(iter(problems), str(error))) from error


class _Names:
    """Each value keeps its own name, unless another in its graph or one around that has it."""

    def __init__(self) -> None:
        self.taken: set[str] = set()
        self._given: dict[int, str] = {}
        self._suffix = 0

    def __call__(self, value: Value | None) -> str:
        if value is not None and id(value) not in self._given:
            if type(value) is not Value:
                raise TypeError(f"a {type(value).__name__} stands where a value must")
            name = stem = value.name or "v"
            while name in self.taken:
                self._suffix += 1
                name = f"{stem}_{self._suffix}"
            self.taken.add(name)
            self._given[id(value)] = name
        return "" if value is None else self._given[id(value)]


def _fill(message: Any, *parts: Fields) -> None:
    for fields in filter(None, parts):
        fill(message, {key: value for key, value in fields.items() if key not in ("opsets", ORDER, ALWAYS)})
        for domain, version in fields.get("opsets", {}).items():
            message.opset_import.add(domain=domain, version=version)


def _info(info: Any, name: str, stated: Type, notes: Fields) -> Any:
    info.name = name
    fill(info, notes)
    if isinstance(stated, Message):
        fill(info, {"type": stated.fields})
    elif stated is not None:
        dims = [{} if d is None else {"dim_param" if type(d) is str else "dim_value": d} for d in stated.shape or ()]
        shape = {} if stated.shape is None else {"shape": {"dim": dims}}
        fill(info.type.tensor_type, {"elem_type": DTYPES.index(stated.dtype), **shape})
    return info


def _tensor(tensor: Tensor, proto: Any) -> None:
    proto.SetInParent()
    proto.dims.extend(tensor.shape)
    if tensor.dtype != DTYPES[0]:
        proto.data_type = DTYPES.index(tensor.dtype)
    if tensor.storage is not None and tensor.storage != "raw_data":
        numbers = numpy.frombuffer(tensor.data, element_type(tensor.storage, tensor.dtype))
        getattr(proto, tensor.storage).extend(numbers.tolist())
    elif tensor.storage or tensor.data:
        proto.raw_data = tensor.data
    _fill(proto, tensor.fields, tensor.notes)


def _attribute(name: str, value: Any, proto: Any, names: _Names) -> None:
    proto.name = name
    if type(value) is Message:
        return fill(proto, value.fields)
    is_list = isinstance(value, list | tuple)
    items = value if is_list else [value]
    if odd := [type(each).__name__ for each in items if type(each) not in _KINDS]:
        raise TypeError(f"the attribute '{name}' cannot hold a {odd[0]}")
    proto.type = min((_KINDS[type(each)] for each in items), default=2) + _LISTED * is_list
    field = ATTRIBUTES[proto.type]
    if field[0] not in "tg":
        encoded = [each.encode() if type(each) is str else each for each in items]
        return fill(proto, {field: encoded if is_list else encoded[0]})
    for item in items:
        held = getattr(proto, field).add() if is_list else getattr(proto, field)
        if field[0] == "t":
            _tensor(item, held)
        else:
            _graph(item, held, names)
    return None


def _node(node: Node, proto: Any, names: _Names) -> None:
    _fill(proto, node.notes, node.fields)
    fill(proto, {key: getattr(node, key) for key in ("op_type", "domain", "name") if getattr(node, key)})
    proto.input.extend(map(names, node.inputs))
    proto.output.extend(map(names, node.outputs))
    for name, value in (node.attributes or {}).items():
        _attribute(name, value, proto.attribute.add(), names)


def _graph(graph: Graph, proto: Any, names: _Names) -> Any:
    is_function = type(graph) is Function
    defined = list({id(value): value for each in graph.body for value in defined_by(each)}.values())
    outputs = [output for each in graph.body if type(each) is Return for output in each.outputs]
    local = set(map(id, defined))
    own = [names(each) for each in (*graph.inputs, *(o.value for o in outputs if id(o.value) in local), *defined)]
    notes = dict(graph.notes or {})
    others = notes.pop("value_info", [])
    proto.SetInParent()
    _fill(proto, notes, graph.fields, {"name": graph.name} if graph.name else None)
    for each in graph.body:
        if isinstance(each, Initializer | Default):
            _initializer(each.tensor, names(each.value if isinstance(each, Initializer) else each.input), proto)
        elif type(each) is not Return:
            _node(each, proto.node.add(**dict.fromkeys(notes.get(ALWAYS, ()), "")), names)  # type: ignore[arg-type]
    if is_function:
        proto.input.extend(map(names, graph.inputs))
        proto.output.extend(names(each.value) for each in outputs)
    for value in () if is_function else graph.inputs:
        _info(proto.input.add(), names(value), value.type, value.notes)
    for output in () if is_function else outputs:
        _info(proto.output.add(), names(output.value), output.type, output.notes)
    _value_infos([*graph.inputs * is_function, *defined], others, notes.get(ORDER), proto, names)
    names.taken.difference_update(own)
    return proto


def _initializer(tensor: Tensor | Message, name: str, graph: Any) -> None:
    if isinstance(tensor, Message):
        fill(sparse := graph.sparse_initializer.add(), tensor.fields)
        sparse.values.name = name
    else:
        _tensor(tensor, graph.initializer.add(name=name))


def _value_infos(
    values: Iterable[Value], others: list[Any], order: list[int] | None, graph: Any, names: _Names
) -> None:
    stated = [each for each in values if each.type is not None and not each.inferred]
    infos = [_info(onnx.ValueInfoProto(), names(each), each.type, each.notes) for each in stated]
    for fields in others:
        infos.append(onnx.ValueInfoProto())
        fill(infos[-1], fields)
    if order is not None and len(order) == len(infos):
        infos = [infos[at] for at in sorted(range(len(infos)), key=order.__getitem__)]
    graph.value_info.extend(infos)
