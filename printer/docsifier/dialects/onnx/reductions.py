"""What the reducer may do to a model. ONNX's checker has the last word on each candidate."""

from __future__ import annotations

import math
from typing import Any

from ...authoring import identical, replace
from .nodes import Function, Graph, Message, Model, Node, Output, Return, Tensor, TensorType, Value, dialect


@dialect.mends(Message)
def keep(_old: object, _new: object) -> None:
    return None


@dialect.mends(Model)
def mend_model(old: Model, new: Model) -> Model | None:
    return new if new.fields is old.fields and [*map(type, new.members[:1])] == [Graph] else None


@dialect.mends(Graph)
def mend_graph(old: Graph, new: Graph) -> Graph | None:
    """The outputs stay, for rewiring to find them other values."""
    if new.name != old.name or new.fields is not old.fields:
        return None
    if type(old) is Function and len(new.inputs) != len(old.inputs):
        return None
    returns = [each for each in (*old.body, *new.body) if type(each) is Return]
    return replace(new, body=(*(each for each in new.body if type(each) is not Return), *returns[-1:]))


@dialect.mends(Return)
def mend_return(_old: Return, new: Return) -> Return | None:
    distinct = tuple({id(each.value): each for each in new.outputs}.values())
    return replace(new, outputs=distinct) if distinct else None


@dialect.mends(Output)
def mend_output(old: Output, new: Output) -> Output | None:
    if new.value is old.value or old.type is None:
        return new if new.type is not None or old.type is None else None
    return None if new.value.type is None else replace(new, type=new.value.type)


@dialect.mends(Node)
def mend_node(old: Node, new: Node) -> Node | None:
    """An attribute may go, and a subgraph may shrink. An input may become another of its element type."""
    if (new.op_type, new.domain, len(new.outputs)) != (old.op_type, old.domain, len(old.outputs)):
        return None
    before = old.attributes or {}
    if any(each is not before[key] and type(each) is not Graph for key, each in (new.attributes or {}).items()):
        return None
    if len(new.inputs) != len(old.inputs):
        return new if all(a is b for a, b in zip(old.inputs, new.inputs, strict=False)) else None
    return new if all(_dtype(a) == _dtype(b) for a, b in zip(old.inputs, new.inputs, strict=True)) else None


def _dtype(value: Any) -> object:
    return getattr(getattr(value, "type", None), "dtype", None)


@dialect.mends(Value)
def mend_value(old: Value, new: Value) -> Value | None:
    return new if new.type is not None or identical(old.type, new.type) else None


@dialect.mends(TensorType)
def mend_type(old: TensorType, new: TensorType) -> TensorType | None:
    return new if new.dtype == old.dtype and _has_shrunk(old.shape, new.shape) else None


@dialect.mends(Tensor)
def mend_tensor(old: Tensor, new: Tensor) -> Tensor | None:
    """A smaller one keeps the first of its elements."""
    count = math.prod(old.shape)
    if new.data is not old.data or old.fields or new.dtype != old.dtype or not _has_shrunk(old.shape, new.shape):
        return None
    if not count or len(old.data) % count:
        return None
    return replace(new, data=old.data[: len(old.data) // count * math.prod(new.shape)])


def _has_shrunk(old: tuple[Any, ...] | None, new: tuple[Any, ...] | None) -> bool:
    if old is None or new is None or len(old) != len(new):
        return False
    return all(a == b or (type(a) is type(b) is int and 0 < b < a) for a, b in zip(old, new, strict=True))
