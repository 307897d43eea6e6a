"""The script of ONNX: a line for each node, and a `def` for each graph. docs/onnx.md shows it."""

from __future__ import annotations

import math
import struct
from collections.abc import Sequence
from typing import Any

from ...authoring import IRDocsifier, Reader, Stored, defined_by, doc, is_legal_name, legalise
from .nodes import (
    DTYPES,
    Default,
    Function,
    Graph,
    Initializer,
    Model,
    Node,
    Output,
    Return,
    Tensor,
    TensorType,
    Value,
    dialect,
)  # fmt: skip

FORMATS = {
    "bool": "?", "int8": "b", "uint8": "B", "int16": "h", "uint16": "H", "int32": "i", "uint32": "I", "int64": "q",
    "uint64": "Q", "float16": "e", "float32": "f", "float64": "d",
}  # fmt: skip
"""For `struct`."""

_FEW = 8  # elements that print in place
_SHORT = 60  # characters of notes that do
_WORDS = {
    "onnx.named": "name",
    "onnx.fields": "fields",
    "onnx.notes": "notes",
    "onnx.names": "names",
    "onnx.stored": "storage",
}


def shortest(number: float, code: str = "f") -> float:
    """The number with the fewest digits that is the same in a narrower type."""
    exact = struct.pack(f"<{code}", number)
    for digits in range(1, 10) if code != "d" and math.isfinite(number) else ():
        try:
            if struct.pack(f"<{code}", short := float(f"{number:.{digits}g}")) == exact:
                return short
        except OverflowError:
            continue
    return number


# What any node may have besides


def _word(d: IRDocsifier, name: str, *args: doc.Expr) -> doc.Call:
    return doc.Call(d.symbol(f"onnx.{name}"), list(args))


def _print_hints(word: str, hints: dict[str, Any] | None, d: IRDocsifier) -> list[doc.Expr]:
    if not hints:
        return []
    return [_word(d, word, d(hints) if len(repr(hints)) <= _SHORT else d.metadata(Stored(f"onnx.{word}", hints)))]


def _print_extras(node: Any, d: IRDocsifier, *, fields: bool = True) -> list[doc.Expr]:
    own = [_word(d, "fields", d(node.fields))] if fields and node.fields is not None else []
    return own + _print_hints("notes", node.notes, d)


def _read_extras(args: Sequence[doc.Expr], r: Reader) -> tuple[list[doc.Expr], dict[str, Any]]:
    """The other arguments, and the fields that these give. Hints that were omitted are simply gone."""
    others, fields = [], {}
    for arg in args:
        name = _WORDS.get(r.symbol(arg.callee) or "") if isinstance(arg, doc.Call) else None
        if name is None or not isinstance(arg, doc.Call):
            others.append(arg)
        elif len(arg.args) != 1 or arg.keywords or name in fields:
            raise r.error(arg, "this takes one argument, and is given once")
        else:
            value = r.value(arg.args[0])
            value = value.data if type(value) is Stored else value
            fields[name] = value if name not in ("notes", "names") or type(value) is dict else None
    return others, fields


def _read_fields(call: doc.Call, r: Reader) -> dict[str, Any]:
    others, fields = _read_extras(call.args, r)
    if others:
        raise r.error(others[0], "expected a keyword")
    if call.keywords:
        fields["fields"] = {**fields.get("fields", {}), **{key: r.value(each) for key, each in call.keywords.items()}}
    return fields


def _print_decorator(word: str, node: Graph | Model, first: list[doc.Expr], d: IRDocsifier) -> doc.Call:
    as_keywords = bool(node.fields) and all(map(is_legal_name, node.fields or ()))
    keywords = {key: d(value) for key, value in (node.fields or {}).items()} if as_keywords else {}
    return doc.Call(d.symbol(f"onnx.{word}"), first + _print_extras(node, d, fields=not as_keywords), keywords)


# Types, tensors and values


def _print_shaped(dtype: str, shape: Sequence[object] | None, d: IRDocsifier) -> doc.Expr:
    return d.symbol(dtype) if shape is None else doc.Index(d.symbol(dtype), d.each(shape) or [doc.Tuple([])])


@dialect.prints(TensorType)
def print_type(node: TensorType, d: IRDocsifier) -> doc.Expr | None:
    return _print_shaped(node.dtype, node.shape, d) if node.dtype in DTYPES else None


@dialect.reads(doc.Id)
@dialect.reads(doc.Index)
def read_type(expr: doc.Id | doc.Index, r: Reader) -> TensorType | None:
    dtype = r.symbol(expr if isinstance(expr, doc.Id) else expr.value)
    if dtype is None or dtype not in DTYPES:
        return None
    if isinstance(expr, doc.Id):
        return TensorType(dtype)
    shape = tuple(map(r.value, expr.indices))
    return TensorType(dtype, () if shape == ((),) else shape)


def _elements(tensor: Tensor) -> list[Any] | None:
    code, count = FORMATS.get(tensor.dtype), math.prod(tensor.shape)
    if code is None or not 0 <= count <= _FEW or len(tensor.data) != count * struct.calcsize(f"<{code}"):
        return None
    elements = [
        shortest(each, code) if code in "ef" else each for each in struct.unpack(f"<{count}{code}", tensor.data)
    ]
    is_exact = struct.pack(f"<{count}{code}", *elements) == tensor.data and all(each == each for each in elements)
    return elements if is_exact else None


@dialect.prints(Tensor)
def print_tensor(node: Tensor, d: IRDocsifier) -> doc.Expr | None:
    if node.dtype not in DTYPES:
        return None
    args = [_print_shaped(node.dtype, node.shape, d)]
    if type(node.data) is not bytes:
        args.append(d(node.data))
    elif node.data:
        elements = _elements(node)
        args.append(d.metadata(Stored("onnx.data", node.data)) if elements is None else d(elements))
    if node.storage != ("raw_data" if node.data else None):
        args.append(_word(d, "stored", doc.Literal(node.storage)))
    return _word(d, "tensor", *args, *_print_extras(node, d))


@dialect.reads(doc.Call, "onnx.tensor")
def read_tensor(call: doc.Call, r: Reader) -> Tensor:
    args, fields = _read_extras(call.args, r)
    shaped = r(args[0]) if len(args) in (1, 2) and not call.keywords else None
    if type(shaped) is not TensorType or shaped.shape is None:
        raise r.error(call, "expected onnx.tensor(float32[2], [1.0, 2.0])")
    data = r.value(args[1]) if args[1:] else b""
    if type(data) is list:
        if shaped.dtype not in FORMATS or len(data) != math.prod(shaped.shape):  # type: ignore[arg-type]
            raise r.error(args[1], f"these are not the elements of {shaped.dtype}{list(shaped.shape)}")
        data = struct.pack(f"<{len(data)}{FORMATS[shaped.dtype]}", *data)
    data = data.data if type(data) is Stored else data
    return Tensor(shaped.dtype, shaped.shape, data, **{"storage": "raw_data" if data else None, **fields})  # type: ignore[arg-type]


def _print_annotation(value: Value, d: IRDocsifier) -> doc.Expr | None:
    """A type that was only inferred is no part of the model."""
    notes = _print_hints("notes", value.notes, d)
    if value.type is None and not notes:
        return None
    stated = _word(d, "inferred", d(value.type)) if value.inferred else d(value.type)
    return doc.Tuple([stated, *notes]) if notes else stated


class _Names(list[dict[str, str]]):
    """For each graph that is being read, the model's own name for each of the script's that differs."""


def _define(name: doc.Expr, annotation: doc.Expr | None, r: Reader) -> Value:
    parts = annotation.items if isinstance(annotation, doc.Tuple) else [] if annotation is None else [annotation]
    types, fields = _read_extras(parts, r)
    if len(types) > 1:
        raise r.error(types[1], "a value has one type")
    match types:
        case [doc.Call(callee, [inner])] if r.symbol(callee) == "onnx.inferred":
            types, fields["inferred"] = [inner], True
    own, names = r.name_of(name), r.state(_Names)
    return r.define(
        name, Value(names[-1].get(own, own) if names else own, r.value(types[0]) if types else None, **fields)
    )


# Statements


@dialect.prints(Initializer)
def print_initializer(node: Initializer, d: IRDocsifier) -> doc.Stmt | None:
    if type(node.tensor) is not Tensor or node.tensor.dtype not in DTYPES:
        return None
    tensor, annotation = d(node.tensor), _print_annotation(node.value, d)
    return doc.Assign(d.define(node.value), tensor, annotation)


@dialect.reads(doc.Assign, "onnx.tensor")
def read_initializer(stmt: doc.Assign, r: Reader) -> Initializer:
    return Initializer(r.optional(stmt.value), _define(stmt.target, stmt.annotation, r))


@dialect.prints(Default)
def print_default(node: Default, d: IRDocsifier) -> doc.Stmt:
    return doc.ExprStmt(_word(d, "default", d(node.input), d(node.tensor)))


@dialect.reads(doc.ExprStmt, "onnx.default")
def read_default(stmt: doc.ExprStmt, r: Reader) -> Default:
    match stmt.value:
        case doc.Call(_, [value, tensor], keywords) if not keywords:
            return Default(r(value), r(tensor))
    raise r.error(stmt, "expected onnx.default(input, tensor)")


@dialect.prints(Node)
def print_node(node: Node, d: IRDocsifier) -> doc.Stmt | None:
    """A subgraph is `...` among the keywords, and a `def` in the body."""
    attributes = node.attributes or {}
    if node.attributes == {} or not all(map(is_legal_name, attributes)) or any(v is ... for v in attributes.values()):
        return None
    words = ["op", *filter(None, node.domain.split(".")), node.op_type]
    if all(map(is_legal_name, words)) and ".".join(words[1:-1]) == node.domain:
        callee = d.symbol(".".join(words))
    else:
        callee = doc.Index(d.symbol("op"), [doc.Literal(node.domain), doc.Literal(node.op_type)])
    args = d.each(node.inputs)
    keywords = {key: doc.Literal(...) if type(value) is Graph else d(value) for key, value in attributes.items()}
    body = [stmt for value in attributes.values() if type(value) is Graph for stmt in d.statement(value)]
    args += [_word(d, "named", doc.Literal(node.name))] if node.name else []
    args += _print_extras(node, d)
    annotations = [None if each is None else _print_annotation(each, d) for each in node.outputs]
    is_annotated = len(annotations) == 1 and not body
    if any(annotations) and not is_annotated:
        args.append(_word(d, "types", *(each or doc.Literal(None) for each in annotations)))
    names = [doc.Attr(d.symbol("onnx"), "unused") if each is None else d.define(each) for each in node.outputs]
    call, target = doc.Call(callee, args, keywords), names[0] if len(names) == 1 else doc.Tuple(names)
    if body:
        return doc.With(call, body, target if names else None)
    return doc.Assign(target, call, annotations[0] if is_annotated else None) if names else doc.ExprStmt(call)


@dialect.reads(doc.ExprStmt)
@dialect.reads(doc.Assign)
@dialect.reads(doc.With)
def read_node(stmt: doc.ExprStmt | doc.Assign | doc.With, r: Reader) -> Node | None:
    call = stmt.context if isinstance(stmt, doc.With) else stmt.value
    match call:
        case doc.Call(doc.Index(owner, [doc.Literal(str(domain)), doc.Literal(str(op_type))])) if (
            r.symbol(owner) == "op"
        ):
            pass
        case doc.Call(callee) if (r.symbol(callee) or "").startswith("op."):
            domain, _, op_type = (r.symbol(callee) or "").removeprefix("op.").rpartition(".")
        case _:
            return None
    args, fields = _read_extras(call.args, r)
    annotations: Sequence[doc.Expr | None] = (
        [stmt.annotation] if isinstance(stmt, doc.Assign) and stmt.annotation else []
    )
    if args and isinstance(last := args[-1], doc.Call) and r.symbol(last.callee) == "onnx.types":
        args, annotations = args[:-1], last.args
    inputs, attributes = tuple(map(r.value, args)), {key: r.value(value) for key, value in call.keywords.items()}
    holes = [key for key, value in attributes.items() if value is ...]
    graphs = r.statements(stmt.body) if isinstance(stmt, doc.With) else ()
    if len(holes) != len(graphs):
        raise r.error(stmt, f"{len(holes)} attributes are '...', and there are {len(graphs)} graphs for them")
    attributes |= dict(zip(holes, graphs, strict=True))
    target = None if isinstance(stmt, doc.ExprStmt) else stmt.target
    names = [] if target is None else target.items if isinstance(target, doc.Tuple) else [target]
    if annotations and len(annotations) != len(names):
        raise r.error(stmt, f"this has {len(names)} outputs, and {len(annotations)} types for them")
    outputs = [
        None if r.symbol(name) == "onnx.unused" else _define(name, annotation, r)
        for name, annotation in zip(names, annotations or [None] * len(names), strict=True)
    ]
    return Node(op_type, domain, inputs, attributes or None, outputs=tuple(outputs), **fields)


@dialect.prints(Output)
def print_output(node: Output, d: IRDocsifier) -> doc.Expr:
    return _word(
        d, "output", d(node.value), *filter(None, [d.optional(node.type)]), *_print_hints("notes", node.notes, d)
    )


@dialect.reads(doc.Call, "onnx.output")
def read_output(call: doc.Call, r: Reader) -> Output:
    args, fields = _read_extras(call.args, r)
    return Output(*map(r.value, args), **fields)


@dialect.prints(Return)
def print_return(node: Return, d: IRDocsifier) -> doc.Stmt:
    outputs = d.each(node.outputs)
    return doc.Return(outputs[0] if len(outputs) == 1 else doc.Tuple(outputs))


@dialect.reads(doc.Return)
def read_return(stmt: doc.Return, r: Reader) -> Return:
    items = stmt.value.items if isinstance(stmt.value, doc.Tuple) else [stmt.value] if stmt.value else []
    return Return(tuple(Output(each, each.type) if type(each) is Value else each for each in r.each(items)))


# Graphs and models


@dialect.prints(Graph, Function)
def print_graph(node: Graph, d: IRDocsifier) -> doc.Stmt:
    with d.frame():
        params = [doc.Param(d.define(each), _print_annotation(each, d)) for each in node.inputs]
        with d.frame(node.body) as frame:
            d.statements(node.body)
            own = [*node.inputs, *(value for each in node.body for value in defined_by(each))]
            printed = {d(value).text or "": value.name for value in own if type(value) is Value and d.is_defined(value)}
    first: list[doc.Expr] = [] if is_legal_name(node.name) else [_word(d, "named", doc.Literal(node.name))]
    first += _print_hints("names", {name: hint for name, hint in printed.items() if name != hint}, d)
    decorator = _print_decorator("function" if type(node) is Function else "graph", node, first, d)
    return doc.Function(doc.Id(legalise(node.name)), params, frame.stmts, decorators=[decorator])


@dialect.reads(doc.Function, "onnx.graph", "onnx.function")
def read_graph(stmt: doc.Function, r: Reader) -> Graph:
    call = _decorator(stmt, r)
    fields = {"name": r.name_of(stmt.name), **_read_fields(call, r)}
    r.state(_Names).append(fields.pop("names", None) or {})
    with r.frame():
        inputs = tuple(_define(each.name, each.annotation, r) for each in stmt.params)
        body = r.block(stmt.body)
    r.state(_Names).pop()
    return (Function if r.symbol(call.callee) == "onnx.function" else Graph)(inputs=inputs, body=body, **fields)


def _decorator(stmt: doc.Function | doc.Class, r: Reader) -> doc.Call:
    if len(stmt.decorators) > 1:
        raise r.error(stmt.decorators[0], "expected only one decorator")
    decorator = stmt.decorators[0]
    return decorator if isinstance(decorator, doc.Call) else doc.Call(decorator)


@dialect.prints(Model)
def print_model(node: Model, d: IRDocsifier) -> doc.Stmt:
    return doc.Class(doc.Id("Model"), decorators=[_print_decorator("model", node, [], d)], body=d.block(node.members))


@dialect.reads(doc.Class, "onnx.model")
def read_model(stmt: doc.Class, r: Reader) -> Model:
    return Model(**_read_fields(_decorator(stmt, r), r), members=r.block(stmt.body))
