"""Buffers: their types, and the statements that introduce them."""

from __future__ import annotations

from typing import Any

from ...dialects import tvmscript as ts
from ...ir.traverse import variables
from .accesses import as_region, region_of
from .builder import Builder, BuildError, builds, builds_call, dtype_of, make, named
from .callables import builder_named, with_statements
from .converter import Converter, converts, handle_of, is_forward_referenced
from .installed import BUFFER_OBJECTS, Live, class_of, items, key_of, resolve, tvm
from .layouts import is_row_major
from .trials import same
from .values import entries_of, table

_ALIGNMENT = 64
_SCOPES_WITHOUT_LAYOUT = ("trn.sbuf", "trn.psum")
_ALLOCATORS = {"local": "T.alloc_local", "shared": "T.alloc_shared"}


def _is_new(obj: Live, dtype: str, c: Converter) -> bool:
    return key_of(obj) == "ir.Var" and not c.knows(obj) and c.dtype(obj) == dtype


def placement(fields: Live, scope: str, index_dtype: str, c: Converter, *, owns_offset: bool) -> dict[str, ts.Expr]:
    """The keywords that say where a buffer is. An offset that it owns is a variable that TVM's parser makes itself."""
    keywords: dict[str, ts.Expr] = {}
    offset, factor = fields.elem_offset, fields.offset_factor
    if not owns_offset and (factor != 1 or c.integer(offset) != (0, index_dtype)):
        keywords["elem_offset"] = c(offset)
    if scope != "global":
        keywords["scope"] = c.const(str(scope))
    if fields.data_alignment != _ALIGNMENT:
        keywords["align"] = c.const(fields.data_alignment)
    if factor != 1 or owns_offset:
        keywords["offset_factor"] = c.const(factor)
    return keywords


def _keywords(ty: Live, shape: list[Live], c: Converter, *, matched: bool) -> dict[str, ts.Expr]:
    """All but the shape and dtype."""
    strides, scope, layout = c.each(ty.strides), ty.storage_scope, ty.layout
    keywords: dict[str, ts.Expr] = {"strides": ts.Tuple(strides)} if strides else {}
    index_dtype = c.dtype(shape[0]) if shape else "int64"
    keywords |= placement(ty, scope, index_dtype, c, owns_offset=matched and _is_new(ty.elem_offset, index_dtype, c))
    if c.schedulable or scope in _SCOPES_WITHOUT_LAYOUT:
        if layout is not None:
            keywords["layout"] = c(layout)
    elif not is_row_major(layout, shape):
        keywords["layout"] = c(layout)
    if addresses := c.each(ty.allocated_addr):
        keywords["allocated_addr"] = addresses[0] if len(addresses) == 1 else ts.Tuple(addresses)
    return keywords


@converts("tirx.BufferType")
def convert_buffer_type(ty: Live, c: Converter) -> ts.BufferType:
    shape, dtype = items(ty.shape), c.dtype_named(ty.dtype)
    dims = tuple(map(c, shape))
    keywords = _keywords(ty, shape, c, matched=False)
    return ts.BufferType(dims, None if dtype == "float32" else c.const(dtype), keywords)


@builds_call("T.Buffer", "T.buffer")
def new_buffer(b: Builder, shape: Any, dtype: Any = "float32", *args: Any, **keywords: Any) -> Live:
    if b.schedulable and not BUFFER_OBJECTS:
        keywords.setdefault("layout", None)
    return resolve("T.buffer")(shape, dtype, *args, **keywords)


def _arguments(node: ts.BufferType, b: Builder) -> tuple[list[Any], str, dict[str, Any]]:
    return b.each(node.shape), "float32" if node.dtype is None else b(node.dtype), b.keywords(node.keywords)


@builds(ts.BufferType)
def build_buffer_type(node: ts.BufferType, b: Builder) -> Live:
    """A new buffer, as `T.int32()` is a new variable."""
    shape, dtype, keywords = _arguments(node, b)
    return new_buffer(b, shape, dtype, **keywords)


def _defined(var: ts.Var, b: Builder, **more: Any) -> Live:
    """The buffer that a statement introduces. One that has been mentioned already stays the buffer that it was."""
    if id(var) not in b.values:
        if type(var.type) is not ts.BufferType:
            raise BuildError(f"'{var.name}' has no shape")
        shape, dtype, keywords = _arguments(var.type, b)
        keywords |= more
        if keywords.pop("matched", False) and shape and (index_dtype := dtype_of(shape[0])):
            strides = keywords.get("strides") or ()
            keywords["strides"] = [tvm.tirx.Var(each, index_dtype) if type(each) is str else each for each in strides]
        b.values[id(var)] = buffer = named(new_buffer(b, shape, dtype, **keywords), var.name)
        if BUFFER_OBJECTS and "data" not in keywords:
            named(buffer.data, var.name)
        if keywords.get("offset_factor") and keywords.get("elem_offset") is None:
            named((buffer if BUFFER_OBJECTS else buffer.ty).elem_offset, f"{var.name}_elem_offset")
    return b.values[id(var)]


def define_matched(buffer: Live, c: Converter, *, parameter: bool) -> ts.Var:
    """A parameter or a matched buffer. New variables among its strides and offset are written as its attributes."""
    ty = buffer.ty
    shape, dtype = items(ty.shape), c.dtype_named(ty.dtype)
    dims = tuple(map(c, shape))
    implied: list[int] = []
    if strides := items(ty.strides):
        handles = [handle_of(each) for each in (*strides, ty.elem_offset)]
        made_as = c.dtype(shape[0]) if shape and not parameter else "int32"
        for index, stride in enumerate(strides):
            if _is_new(stride, made_as, c) and handles.count(handles[index]) == 1:
                implied.append(index)
                c.stand_for(stride, ts.Const(str(stride.name)))
    keywords = _keywords(ty, shape, c, matched=True)
    stated = None if dtype == "float32" and not parameter else c.const(dtype)
    var = c.define(buffer, ts.BufferType(dims, stated, keywords))
    for index in implied:
        c.stand_for(strides[index], ts.Load(ts.Attribute(var, "strides"), (c.const(index),)))
    if "offset_factor" in keywords and "elem_offset" not in keywords:  # it owns its offset
        c.stand_for(ty.elem_offset, ts.Attribute(var, "elem_offset"))
    return var


@converts("s_tir.MatchBufferRegion", "tirx.MatchBufferRegion")
def convert_match(obj: Live, c: Converter) -> tuple[ts.Stmt]:
    return (ts.MatchBuffer(c(obj.source), define_matched(obj.buffer, c, parameter=False)),)


def _matched(buffer: Live, source: Live, b: Builder) -> None:
    cls = class_of("s_tir.MatchBufferRegion") or tvm.tirx.MatchBufferRegion
    b.block.match_buffers.append(make(cls, buffer=buffer, source=source))


@builds(ts.MatchBuffer)
def build_match(node: ts.MatchBuffer, b: Builder) -> None:
    if id(node.source) not in b.matched:
        source = region_of(node.source, b)
        _matched(_defined(node.var, b, matched=True), source, b)
        return
    buffer = b.matched[id(node.source)] = _defined(node.var, b, matched=True)
    if not BUFFER_OBJECTS:  # the buffer takes the parameter's place
        b.values[id(node.source)] = tvm.tirx.reinterpret(b(node.source).ty, buffer.data)


@builds_call("T.match_buffer")
def build_match_of_the_same_shape(b: Builder, source: Live, **keywords: Any) -> Live:
    region = as_region(source, b)
    whole = region.source if key_of(region) == "ir.TensorRegion" else region.buffer
    dtype = str(whole.dtype)
    buffer = new_buffer(b, [each.extent for each in region.region], dtype, **keywords)
    _matched(buffer, region, b)
    return buffer


def allocation(op: str, buffer: Live, keywords: dict[str, ts.Expr], c: Converter) -> ts.Allocate:
    made = convert_buffer_type(buffer.ty, c)
    scope = str(buffer.ty.storage_scope)
    if op == "T.alloc_buffer" and scope in _ALLOCATORS and not c.knows(buffer):
        op = _ALLOCATORS[scope]
        del made.keywords["scope"]
    return ts.Allocate(op, keywords, c.define(buffer, made))


def _is_scalar(ty: Live, c: Converter) -> bool:
    """Whether `x: dtype` allocates exactly this."""
    if ty.storage_scope != "local" or ty.layout is None or resolve(f"T.{c.dtype_named(ty.dtype)}") is None:
        return False
    layout = resolve("T.TileLayout")(resolve("T.S")[1])
    return same(ty, resolve("T.buffer")((1,), c.dtype_named(ty.dtype), scope="local", layout=layout).ty)


@converts("tirx.AllocBuffer")
def convert_allocation(obj: Live, c: Converter) -> tuple[ts.Stmt]:
    buffer, annotations = obj.buffer, entries_of(obj.annotations)
    if c.consult(is_forward_referenced, buffer):
        return _of_forward_referenced("AllocBuffer", c(buffer), table(annotations, c))
    if not annotations and not c.knows(buffer) and _is_scalar(buffer.ty, c):
        handle = handle_of(buffer)
        c.pin()
        if handle not in c.scalars:
            c.scalars[handle] = c.define(buffer, c(buffer.ty.dtype))
            del c.nodes[handle]
        return (ts.Binding(None, c.scalars[handle]),)
    keywords: dict[str, ts.Expr] = {}
    if annotations:  # here alone, the parser makes a bare integer an IntImm
        entries = table(annotations, c).entries
        keywords["annotations"] = ts.Dict(tuple([(key, _bare(value)) for key, value in entries]))
    return (allocation("T.alloc_buffer", buffer, keywords, c),)


def _as_node(value: Any) -> Any:
    return tvm.tirx.const(value) if isinstance(value, int | float) else value


@builds(ts.Allocate)
def build_allocation(node: ts.Allocate, b: Builder) -> None:
    op, keywords = node.op, b.keywords(node.keywords)
    if op == "T.decl_buffer" and "data" not in keywords and type(node.var.type) is ts.BufferType:
        shape, dtype, rest = _arguments(node.var.type, b)  # TVM allocates it, or derives its data from its address
        b.values[id(node.var)] = named(with_statements(b, builder_named(op), shape, dtype, **rest), node.var.name)
        return
    more = {"scope": op.removeprefix("T.alloc_")} if op in _ALLOCATORS.values() else {}
    if "data" in keywords and (BUFFER_OBJECTS or op != "T.decl_buffer"):
        more["data"] = keywords["data"]
    buffer = _defined(node.var, b, **more)
    if op == "T.sblock_alloc_buffer":
        b.block.alloc_buffers.append(buffer)
    elif op == "T.decl_buffer":
        b.stmts.append(make(tvm.tirx.DeclBuffer, buffer=buffer, data=keywords["data"]))
    elif op != "T.Buffer":
        given = keywords.get("annotations") or {}
        annotations = {key: _as_node(value) for key, value in given.items()}
        b.stmts.append(make(tvm.tirx.AllocBuffer, buffer=buffer, annotations=annotations))


def _bare(value: ts.Expr) -> ts.Expr:
    return ts.Const(value.value) if type(value) is ts.Const and value.dtype == "int32" else value


def initialised(declared: ts.Stmt, following: ts.Stmt) -> ts.Stmt | None:
    """`x: dtype` and `x = value` as one statement, if they are that."""
    if type(declared) is not ts.Binding or declared.value is not None or type(following) is not ts.Assign:
        return None
    if following.target is not declared.target or any(var is declared.target for var in variables(following.value)):
        return None
    return ts.Binding(following.value, declared.target, span=declared.span)


def _of_forward_referenced(statement: str, *args: ts.Expr, **keywords: ts.Expr) -> tuple[ts.Stmt]:
    """`A = T.decl_buffer(...)` would make a second buffer, and leave the attribute with the first."""
    return (ts.Evaluate(ts.call("T.add_to_parent", ts.call(f"tvm.tirx.{statement}", *args, **keywords))),)


def _is_view(buffer: Live, parent: Live) -> bool:
    """Whether a buffer differs from the one whose data it uses in its shape alone."""
    own, other = buffer.ty, parent.ty
    fields = ("dtype", "storage_scope", "strides", "elem_offset", "data_alignment", "offset_factor", "layout")
    return (
        bool(own.shape)
        and not own.allocated_addr
        and not other.allocated_addr
        and not same(own.shape, other.shape)
        and all(same(getattr(own, name), getattr(other, name)) for name in fields)
    )


@converts("tirx.DeclBuffer")
def convert_declaration(obj: Live, c: Converter) -> tuple[ts.Stmt]:
    buffer, data = obj.buffer, c(obj.data)
    if c.consult(is_forward_referenced, buffer):
        return _of_forward_referenced("DeclBuffer", c(buffer), data=data)
    if buffer.ty.storage_scope == "tmem" and buffer.ty.allocated_addr:  # the parser derives the data from the address
        return (allocation("T.decl_buffer", buffer, {}, c),)
    is_of_a_buffer = type(data) is ts.Attribute and data.name == "data"
    if is_of_a_buffer and not c.knows(buffer) and _is_view(buffer, obj.data.args[0]):
        return (ts.Binding(ts.Call(ts.Attribute(data.value, "view"), c.each(buffer.ty.shape)), c.define(buffer)),)
    return (allocation("T.decl_buffer", buffer, {"data": data}, c),)
