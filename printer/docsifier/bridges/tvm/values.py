"""Attributes and annotations, targets, constants, and the objects that no other rule knows."""

from __future__ import annotations

import json
from typing import Any

from ...dialects.tvmscript import Const, Dict, Expr, Graph, List, TableEntry, Tensor, Text, call, graphs
from ...dialects.tvmscript.constants import value_of
from ...ir.markers import Digest, Record, Unknown
from .builder import EXPR, Builder, BuildError, StringImm, builds, make
from .converter import FALLBACK, VARIABLES, Converter, converts, handle_of
from .installed import (
    BUFFER_OBJECTS,
    RELEASE,
    TYPE_KEYS,
    Live,
    class_fields,
    class_of,
    ffi,
    fields_of,
    items,
    key_of,
    tvm,
)
from .serialising import graph_of, live_tensor, loaded_graph

_CODE = (tvm.ir.BaseExpr if BUFFER_OBJECTS else tvm.ir.Expr, tvm.tirx.Stmt, tvm.IRModule)
STRINGS = ("ir.StringImm", "tirx.StringImm")


def attribute(obj: Live, c: Converter) -> Any:
    """A value in a place that takes anything, where a bare literal would be read as a plain number or string."""
    key = key_of(obj)
    if key == "ir.IntImm" and c.dtype(obj) == "int32":
        return c.placed(c.const(obj.value, "int32"), obj)
    if key in STRINGS and "\n" not in obj.value:
        return call("I.StringImm" if RELEASE == "0.27" else "tvm.tirx.StringImm", Const(str(obj.value)))
    return call("tvm.DataType", Const(str(obj))) if isinstance(obj, ffi.dtype) else c(obj)


def table(entries: dict[Any, Live], c: Converter) -> Dict:
    def key_node(key: Live) -> Any:
        return c.const(str(key)) if isinstance(key, str) else attribute(key, c)

    keys = sorted(entries) if all(isinstance(key, str) for key in entries) else list(entries)
    return Dict(tuple([(key_node(key), attribute(entries[key], c)) for key in keys]))


def keywords_of(obj: Live, c: Converter) -> dict[str, Expr]:
    """The entries of a Map, in order of their names."""
    entries = entries_of(obj)
    return {str(key): attribute(entries[key], c) for key in sorted(entries)}


def field_values(attrs: Live, c: Converter) -> dict[str, Expr]:
    """As `attribute` for each field of some attributes, whose own types tell a dtype from a string."""
    fields = entries_of(attrs).items()
    return {str(name): c(each) if isinstance(each, ffi.dtype) else attribute(each, c) for name, each in fields}


def entries_of(obj: Live) -> dict[Any, Live]:
    """The contents of a Map, or the fields of some attributes."""
    if obj is None:
        return {}
    if key_of(obj) == "ir.DictAttrs":
        obj = obj._dict()
    if key_of(obj) in ("ffi.Map", "ffi.Dict"):
        return dict(obj.items())
    return {field.name: field.getter(obj) for field in fields_of(obj)}


@converts("ffi.Array", "ffi.List")
def convert_list(obj: Live, c: Converter) -> Expr:
    return List(tuple([attribute(item, c) for item in obj]))


@converts("ffi.Map", "ffi.Dict", "ir.DictAttrs")
def convert_map(obj: Live, c: Converter) -> Expr:
    return table(entries_of(obj), c)


@converts("ffi.Shape")
def convert_shape(obj: Live, c: Converter) -> Expr:
    return call("tvm.runtime.ShapeTuple", List(tuple([c.const(size) for size in obj])))


@converts("target.Target")
def convert_target(obj: Live, c: Converter) -> Expr:
    return call("T.target", c.made(obj.export()))


def serialised(obj: Live) -> Expr | None:
    """A metadata entry, unless the format cannot hold it or it would cut variables off from their other uses."""
    if BUFFER_OBJECTS:  # no table of ours has that TVM's fields
        return None
    try:
        written = graph_of(obj)
        nodes = graphs.extract(written, len(written) - 1, RELEASE)
    except Exception:
        return None
    if any(node["type"] in VARIABLES for node in nodes):
        return None
    tree = graphs.unfold(nodes, RELEASE)
    return (tree and value_of(tree, RELEASE)) or Graph(key_of(obj), RELEASE, json.dumps(nodes))


@builds(Text)
def build_text(node: Text, _b: Builder) -> Any:
    return node.value if node.plain else StringImm(node.value)


@builds(Tensor)
def build_tensor(node: Tensor, _b: Builder) -> Live:
    return tvm.relax.const(live_tensor(node))


@builds(Graph)
def build_graph(node: Graph, _b: Builder) -> Live:
    if node.release != RELEASE:
        raise BuildError(f"the metadata holds a {node.type_key} as TVM {node.release} saves it")
    nodes = json.loads(node.nodes)
    return loaded_graph({"root_index": len(nodes) - 1, "nodes": nodes})


@builds(TableEntry)
def build_table_entry(node: TableEntry, b: Builder) -> Live:
    if node.table not in b.module.tables:
        b.module.tables[node.table] = loaded_graph(json.loads(node.table))
    return b.module.tables[node.table][node.type_key][node.index]


@builds(Unknown)
def build_unknown(node: Unknown, _b: Builder) -> None:
    raise BuildError(
        f'the constant metadata["{node.type_key}"][{node.index}] is missing: '
        "TVM needs its content, so print the program with show_meta=True"
    )


@builds(Digest)
def build_digest(_node: Digest, _b: Builder) -> None:
    raise BuildError("a constant is missing: the program holds only its digest, and TVM needs its content")


def _plain(value: Live, c: Converter) -> Any:
    if isinstance(value, str):  # a dtype is one too
        return Text(str(value), plain=True) if "\n" in value and not BUFFER_OBJECTS else Const(str(value))
    if isinstance(value, bytes):
        return Const(bytes(value))
    if value is None or isinstance(value, bool | int | float):
        return Const(value)
    if isinstance(value, ffi.Device):
        return call("tvm.device", Const(value.dlpack_device_type()), Const(value.index))
    c.temporaries.append(value)
    return _unknown(id(value), type(value).__name__, c)


def _unknown(identity: int, name: str, c: Converter) -> object:
    c.pin()
    c.met_opaque = True
    return c.opaque.setdefault(identity, Unknown(name, len(c.opaque), "an object that cannot be written down"))


def _field(value: Live, c: Converter) -> object:
    if key_of(value) == "ffi.Array":
        return [_field(item, c) for item in items(value)]
    if isinstance(value, str):
        return str(value)
    return value if value is None or isinstance(value, bool | int | float) else c(value)


@converts(FALLBACK)
def convert_anything(obj: Live, c: Converter) -> Any:
    """A metadata entry if TVM could load one, or else a record of the object's fields."""
    if not isinstance(obj, ffi.core.CObject):
        return _plain(obj, c)
    names = [field.name for field in fields_of(obj) if field.name != "span"]
    # Code is left out of metadata, where it could not be read.
    if not (names and isinstance(obj, _CODE)) and (entry := serialised(obj)):
        return entry
    if not names:
        return _unknown(handle_of(obj), key_of(obj) or f"ffi.{type(obj).__name__}", c)
    return Record(key_of(obj), {name: _field(getattr(obj, name, None), c) for name in names})


def _built_field(value: object, b: Builder) -> Any:
    if type(value) is list:
        return [_built_field(item, b) for item in value]
    if type(value) is tuple:
        return b.body(value)
    return value if value is None or isinstance(value, str | int | float) else b(value)


@builds(Record)
def build_record(node: Record, b: Builder) -> Live:
    cls = class_of(node.name)
    if cls is None or not class_fields(cls):
        raise BuildError(f"TVM has no kind of node that is called {node.name}")
    built = make(cls, **{name: fitted(cls, name, _built_field(each, b), b) for name, each in node.fields.items()})
    if isinstance(built, tvm.tirx.Stmt | tvm.relax.Binding | tvm.relax.BindingBlock):
        b.stmts.append(built)
    return built


def fitted(cls: type, name: str, value: Any, b: Builder) -> Any:
    """A value as a field needs it: the text of a literal or of a dtype does not say whether it is a node."""
    schema = next((each.metadata["type_schema"] for each in class_fields(cls) if each.name == name), None)
    if schema is None:
        raise BuildError(f"a {TYPE_KEYS[cls]} has no field '{name}'")
    return _fitted(json.loads(schema), value, b)


def _fitted(schema: dict[str, Any], value: Any, b: Builder) -> Any:
    kind, cls = schema["type"], class_of(schema["type"])
    if kind == "Optional":
        return None if value is None else _fitted(schema["args"][0], value, b)
    if kind == "ffi.Array" and isinstance(value, list | tuple) and "args" in schema:
        return [_fitted(schema["args"][0], item, b) for item in value]
    if cls is not None and issubclass(cls, tvm.ir.Type):
        return b.as_type(value)
    if kind.endswith(("VDevice", "DeviceMesh")):
        return b.module.global_info(value)
    return b.expr(value) if cls is not None and issubclass(cls, EXPR) and value is not None else value
