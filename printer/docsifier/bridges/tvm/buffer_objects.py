"""The rules for a TVM in which a buffer is an object around a data pointer, and an expression has a dtype but no type.

TileLang bundles such a TVM. These rules take the place of those for variables, buffers, calls and functions, and
write what its printer writes. The rules for operators, loops, blocks and threads serve both kinds.
"""

from __future__ import annotations

from typing import Any

from ...dialects import tvmscript as ts
from ...dialects.tvmscript.base import Body
from ...syntax.identifiers import is_legal_name
from . import implied  # noqa: F401  (first, so that the checks here take the place of its own)
from .aliases import with_aliases
from .buffers import placement
from .builder import Builder
from .callables import operator_named, spelling_of
from .converter import Converter, Departures, checks, converts, handle_of
from .installed import RELEASE, Live, items, key_of, map_size, resolve, tvm
from .intrinsics import DTYPE_FIRST, DTYPE_LAST, as_written
from .scopes import with_threads
from .signatures import visibility
from .trials import attempt, trait, tried
from .values import entries_of, keywords_of, table

VARIABLES = ("tirx.Var", "tirx.SizeVar")

_BROADCAST = 2


def _annotation(var: Live, c: Converter) -> Any:
    annotation = c(var.type_annotation)
    if key_of(var) != "tirx.SizeVar":
        return annotation
    callee, args = (annotation.callee, annotation.args) if type(annotation) is ts.Call else (annotation, ())
    return ts.Call(callee, args, {"is_size_var": ts.Const(True)})


@converts(*VARIABLES)
def convert_variable(obj: Live, c: Converter) -> ts.Expr:
    c.variables.setdefault(handle_of(obj), False)
    return c.define(obj, _annotation(obj, c))


@checks(*VARIABLES)
def check_variable(obj: Live, c: Converter) -> Departures:
    annotation = obj.type_annotation
    dtype = "handle" if key_of(annotation) == "ir.PointerType" else c.dtype_named(annotation)
    return {} if c.dtype(obj) == dtype else {"dtype": obj.dtype, "type_annotation": annotation}


@converts("ir.PointerType")
def convert_pointer_type(obj: Live, c: Converter) -> ts.Expr | None:
    dtype = c.dtype_named(obj.element_type)
    return ts.call("T.handle", c.const(dtype), c.const(str(obj.storage_scope))) if dtype else None


@converts("tirx.Bind")
def convert_bind(obj: Live, c: Converter) -> Body:
    return (ts.Binding(c(obj.value), c.define(obj.var, _annotation(obj.var, c))),)


def _is_fresh(var: Live, c: Converter) -> bool:
    return key_of(var) == "tirx.Var" and not c.knows(var)


def _new_buffer(buffer: Live, c: Converter, *, matched: bool = False) -> tuple[ts.Var, dict[str, ts.Expr]]:
    """A variable for a buffer, and its `data` keyword. A data pointer that is new is written as the buffer's."""
    shape, data, offset, dtype = items(buffer.shape), buffer.data, buffer.elem_offset, str(buffer.dtype)
    index_dtype = c.dtype(shape[0]) if shape else "int32"
    dims, keywords = tuple(map(c, shape)), dict[str, ts.Expr]()
    if strides := c.each(buffer.strides):
        keywords["strides"] = ts.Tuple(strides)
    owns_offset = _is_fresh(offset, c) and c.dtype(offset) == index_dtype
    pointer = data.type_annotation
    keywords |= placement(buffer, getattr(pointer, "storage_scope", "global"), index_dtype, c, owns_offset=owns_offset)
    if buffer.buffer_type != 1:
        keywords["buffer_type"] = c.const("auto" if buffer.buffer_type == _BROADCAST else buffer.buffer_type)
    if separators := c.each(buffer.axis_separators):
        keywords["axis_separators"] = ts.List(separators)
    points_at_elements = key_of(pointer) == "ir.PointerType" and c.dtype_named(pointer.element_type) == _stored(dtype)
    own: dict[str, ts.Expr] = {} if _is_fresh(data, c) and points_at_elements else {"data": c(data)}
    c.inspect(data)
    c.inspect(offset)
    c.forget(buffer)
    keywords |= own if matched else {}
    var = c.define(buffer, ts.BufferType(dims, None if dtype == "float32" else c.const(dtype), keywords))
    if not own:
        c.stand_for(data, ts.Attribute(var, "data"))
    if owns_offset:
        c.stand_for(offset, ts.Attribute(var, "elem_offset"))
    return var, own


def _stored(dtype: str) -> str:
    return "int8" if dtype == "bool" else dtype


@converts("tirx.Buffer")
def convert_buffer(obj: Live, c: Converter) -> ts.Expr:
    """A buffer that no statement has introduced. If it is a view of other data, it gets one."""
    var, own = _new_buffer(obj, c)
    if own:
        c.pin()
        c.aliases.append(ts.Allocate("T.Buffer", own, var))
    return var


def allocation(op: str, buffer: Live, keywords: dict[str, ts.Expr], c: Converter) -> ts.Allocate:
    var, own = _new_buffer(buffer, c)
    return ts.Allocate(op, own | keywords, var)


@converts("tirx.AllocBuffer")
def convert_allocation(obj: Live, c: Converter) -> Body:
    keywords: dict[str, ts.Expr] = {"annotations": c(obj.annotations)} if map_size(obj.annotations) else {}
    return (allocation("T.alloc_buffer", obj.buffer, keywords, c),)


@converts("tirx.DeclBuffer")
def convert_declaration(obj: Live, c: Converter) -> Body:
    c(obj.buffer.data)  # without `data`, the call would allocate
    return (allocation("T.decl_buffer", obj.buffer, {}, c),)


def _matched(buffer: Live, c: Converter) -> ts.Var:
    return _new_buffer(buffer, c, matched=True)[0]


@converts("tirx.MatchBufferRegion")
def convert_match(obj: Live, c: Converter) -> Body:
    return (ts.MatchBuffer(c(obj.source), _matched(obj.buffer, c)),)


def _implied_dtype(op_name: str, values: list[Any]) -> str:
    """What the builder of a call's name gives, or if that is nothing, what most of TileLang's operators have."""
    built = attempt(resolve(spelling_of(op_name)[0]), *values)
    is_same = key_of(built) == "tirx.Call" and key_of(built.op) == "ir.Op" and built.op.name == op_name
    return (is_same and str(built.dtype)) or "handle"


@converts("tirx.Call")
def convert_call(obj: Live, c: Converter) -> ts.Expr:
    args, dtype = items(obj.args), c.dtype(obj)
    nodes = tuple(map(c, args))
    keywords = keywords_of(obj.annotations, c)
    if key_of(obj.op) != "ir.Op":
        return ts.Call(c(obj.op), nodes, keywords if dtype == "void" else {**keywords, "dtype": c.const(dtype)})
    op_name = str(obj.op.name)
    name, place = spelling_of(op_name)
    if operator_named(name) != op_name:  # TileLang has another operator of this name
        return ts.call(
            "T.Call", c.const(dtype), c.const(op_name), ts.List(nodes), *([c(obj.annotations)] if keywords else [])
        )
    if place in (DTYPE_FIRST, DTYPE_LAST):
        nodes = (c.const(dtype), *nodes) if place == DTYPE_FIRST else (*nodes, c.const(dtype))
    else:
        traits = [dtype, *(trait(arg, node, c) for arg, node in zip(args, nodes, strict=True))]
        if not tried(
            op_name, traits, lambda: _implied_dtype(op_name, [as_written(arg, c) for arg in args]) == dtype, c
        ):
            keywords["dtype"] = c.const(dtype)
    return ts.Call(c.symbol(name), nodes, keywords)


def build_named_call(name: str, args: list[Any], keywords: dict[str, Any], b: Builder) -> Live:
    """None unless this is a registered operator. Most of TileLang's have no builder that takes what is printed."""
    op_name = operator_named(name)
    if op_name is None or float in map(type, args):
        return None
    place = spelling_of(op_name)[1]
    dtype = keywords.pop("dtype", None)
    if dtype is None and place in (DTYPE_FIRST, DTYPE_LAST):
        dtype = args.pop(0 if place == DTYPE_FIRST else -1)
    dtype = dtype or _implied_dtype(op_name, args)
    return tvm.tirx.Call(dtype, tvm.ir.Op.get(op_name), [b.expr(arg) for arg in args], keywords)


@checks("tirx.Cast")
def check_cast(obj: Live, _c: Converter) -> Departures:
    return {"annotations": obj.annotations} if entries_of(getattr(obj, "annotations", None)) else {}


@checks("tirx.PrimFunc")
def check_prim_func(obj: Live, _c: Converter) -> Departures:
    params = set(map(handle_of, items(obj.params)))
    unmatched = [[handle, buffer] for handle, buffer in obj.buffer_map.items() if handle_of(handle) not in params]
    return {"buffer_map": unmatched} if unmatched else {}


def prim_func(obj: Live, name: str, c: Converter) -> ts.PrimFunc:
    attrs = entries_of(obj.attrs)
    flags = visibility(attrs, name, implied=is_legal_name(name))
    handles = items(obj.params)
    params = [c.define(param, _annotation(param, c)) for param in handles]
    buffers = {
        id(param): _matched(obj.buffer_map[handle], c)
        for param, handle in zip(params, handles, strict=True)
        if handle in obj.buffer_map
    }
    ret = obj.ret_type
    result = None if key_of(ret) == "ir.TupleType" and not ret.fields else c(ret)
    header = [ts.Evaluate(ts.call("T.func_attr", table(attrs, c)))] if attrs else []
    matches: list[ts.Stmt] = [ts.MatchBuffer(param, buffers[id(param)]) for param in params if id(param) in buffers]
    body = with_threads(lambda: c.body(obj.body), c)
    body = with_aliases((*header, *matches, *c.unspelled(obj, c), *body), c)
    return ts.PrimFunc(name, tuple(params), result, body, flags, (), RELEASE)
