"""The nodes of ONNX. What has no field of its own is plain data: in `fields` if it counts, and else in `notes`."""

from __future__ import annotations

from typing import Any, TypeAlias

from ...authoring import Def, Dialect, Hint, Scoped, SymbolName, SymbolTable

DTYPES = (
    "undefined", "float32", "uint8", "int8", "uint16", "int16", "int32", "int64", "string", "bool", "float16",
    "float64", "uint32", "uint64", "complex64", "complex128", "bfloat16", "float8e4m3fn", "float8e4m3fnuz",
    "float8e5m2", "float8e5m2fnuz", "uint4", "int4", "float4e2m1", "float8e8m0", "uint2", "int2", "float6e2m3",
    "float6e3m2",
)  # fmt: skip
"""By their numbers in ONNX."""

dialect = Dialect("onnx", reserved=["onnx", "op", *DTYPES])

Fields: TypeAlias = dict[str, Any] | None


@dialect.node
class Message:
    """A rarer type, attribute or tensor, by the fields of its protobuf message."""

    fields: dict[str, Any]


@dialect.node
class TensorType:
    dtype: str
    shape: tuple[int | str | None, ...] | None = None


Type: TypeAlias = TensorType | Message | None


@dialect.node
class Tensor:
    dtype: str
    shape: tuple[int, ...]
    data: bytes = b""
    """Little-endian. Strings, and where external data is, are in `fields`."""
    fields: Fields = None
    storage: Hint[str | None] = "raw_data"
    """The field of the message that held the data."""
    notes: Hint[Fields] = None


@dialect.node(variable=True)
class Value:
    name: Hint[str]
    type: Type = None
    notes: Hint[Fields] = None
    inferred: Hint[bool] = False
    """The model does not state the type, and is written without it."""


@dialect.node(statement=True)
class Statement:
    """The base of what a graph lists."""


@dialect.node
class Initializer(Statement):
    tensor: Tensor | Message
    """A message is a sparse tensor."""
    value: Def[Value]


@dialect.node
class Default(Statement):
    """The initializer of an input."""

    input: Value
    tensor: Tensor | Message


@dialect.node
class Node(Statement):
    op_type: str
    domain: str = ""
    inputs: tuple[Value | None, ...] = ()
    attributes: dict[str, object] | None = None
    fields: Fields = None
    outputs: Def[tuple[Value | None, ...]] = ()
    name: Hint[str] = ""
    notes: Hint[Fields] = None


@dialect.node
class Output:
    value: Value
    type: Type = None
    notes: Hint[Fields] = None


@dialect.node
class Return(Statement):
    outputs: tuple[Output, ...] = ()


@dialect.node(statement=True)
class Graph:
    name: SymbolName[str]
    fields: Fields = None
    inputs: Def[tuple[Value, ...]] = ()
    body: Scoped[tuple[Statement, ...]] = ()
    notes: Hint[Fields] = None


@dialect.node
class Function(Graph):
    """One that the model defines for its nodes to call."""


@dialect.node(statement=True)
class Model:
    fields: Fields = None
    members: SymbolTable[tuple[Graph, ...]] = ()
    """The graph, and then the functions."""
    notes: Hint[Fields] = None
