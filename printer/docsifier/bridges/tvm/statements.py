"""TensorIR's statements: sequences, control flow, bindings, scope ids and tile primitives."""

from __future__ import annotations

from typing import Any

from ...dialects import tvmscript as ts
from ...dialects.tvmscript.base import Body
from .accesses import region, stored
from .buffers import initialised
from .builder import (
    EXPR,
    REGIONS,
    Builder,
    BuildError,
    StringImm,
    builds,
    builds_call,
    copied,
    dtype_of,
    is_buffer,
    is_variable,
    make,
    named,
)
from .callables import builder_named, with_statements
from .converter import Converter, converts, handle_of, is_forward_referenced
from .installed import BUFFER_OBJECTS, Live, items, key_of, resolve, tvm, type_of
from .plain_values import unpacked
from .values import entries_of, keywords_of, table

_SCOPE_IDS = dict(enumerate((
    "cluster_id", "cta_id", "cta_id_in_cluster", "warpgroup_id", "warp_id", "warp_id_in_wg", "lane_id", "thread_id",
    "thread_id_in_wg", "cta_id_in_pair",
)))  # fmt: skip
_AXES = tuple(f"T.axis.{kind}" for kind in ("spatial", "reduce", "scan", "opaque", "S", "R"))
_TILE_NAMESPACES = {"thread": "tile", "warpgroup": "wg"}


@converts("tirx.SeqStmt")
def convert_sequence(obj: Live, c: Converter) -> Body:
    """The parser makes one flat sequence of two statements or more, so any other has its ends marked."""
    stmts = items(obj.seq)
    body: list[ts.Stmt] = []
    for stmt in stmts:
        nodes = c.body(stmt)
        if key_of(stmt) == "tirx.SeqStmt" and len(stmt.seq) > 1:
            nodes = _marked(nodes)
        if c.scalars and body and len(nodes) == 1 and not c.watched and (both := initialised(body[-1], nodes[0])):
            body[-1] = both
        else:
            body += nodes
    return tuple(body) if len(stmts) > 1 else _marked(tuple(body))


def _marked(sequence: Body) -> Body:
    return (ts.Unspelled("begin SeqStmt"), *sequence, ts.Unspelled("end SeqStmt"))


@converts("tirx.Evaluate")
def convert_evaluate(obj: Live, c: Converter) -> Body:
    return (ts.Evaluate(c(obj.value)),)


@builds(ts.Evaluate, ts.Discard)
def build_evaluate(node: ts.Evaluate | ts.Discard, b: Builder) -> None:
    """A call may give a statement, or nothing, as `T.func_attr` does. A name or a string alone is ignored."""
    count, value = len(b.stmts), b(node.value)
    if isinstance(value, tvm.tirx.Stmt):
        b.stmts.append(value)
    elif value is None or len(b.stmts) > count:
        return
    elif type(node) is ts.Evaluate or not (isinstance(value, str) or is_variable(value)):
        b.stmts.append(b.construct(tvm.tirx.Evaluate, value=b.expr(value)))


@builds_call("T.add_to_parent")
def build_added(b: Builder, stmt: Live) -> None:
    b.stmts.append(stmt)


@builds(ts.Unused)
def build_unused(_node: ts.Unused, _b: Builder) -> None:
    pass


@converts("tirx.Bind")
def convert_bind(obj: Live, c: Converter) -> Body:
    value = c(obj.value)
    if c.consult(is_forward_referenced, obj.var):
        return (ts.Evaluate(ts.call("T.bind", value, var=c(obj.var))),)
    return (ts.Let(value, c.define(obj.var, c(obj.var.ty))),)


@builds_call("T.bind", "T.Bind")
def build_bind(b: Builder, value: Any, type_annotation: Any = None, *, var: Live = None) -> Live:
    if var is None:
        var = tvm.tirx.Var("", type_of(b.expr(value)) if type_annotation is None else b.as_type(type_annotation))
    if isinstance(value, int | float) and dtype_of(var) and not b.is_noted("value"):
        value = tvm.tirx.const(value, dtype_of(var))
    b.stmts.append(b.construct(tvm.tirx.Bind, var=var, value=b.expr(value)))
    return var


@builds(ts.Let)
def build_let(node: ts.Let, b: Builder) -> None:
    value = b(node.value)
    build_bind(b, value, var=b.define(node.var, type_of(b.expr(value))))


def _scalar(var: ts.Var, dtype: str, value: Any, b: Builder) -> None:
    """A mutable variable, which is a buffer of one element."""
    if id(var) in b.values and key_of(b.values[id(var)]).endswith("Load"):
        b.stmts.append(tvm.tirx.AllocBuffer(_buffer_of(b.values[id(var)])))
    else:
        b.values[id(var)] = with_statements(b, builder_named("T.local_scalar"), dtype)
        named(_buffer_of(b.values[id(var)]), var.name)
    if value is not None:
        b.stmts.append(stored(_buffer_of(b.values[id(var)]), [0], value, b))


def _buffer_of(load: Live) -> Live:
    return load.source if key_of(load) == "ir.TensorLoad" else load.buffer


def _bind(var: ts.Var, value: Any, is_new: bool, b: Builder) -> None:
    """`x = value` with no annotation. `is_new` says that a variable or a load in `value` was made for it."""
    if is_new and key_of(value).endswith("Load") and not _buffer_of(value).name:
        b.values[id(var)] = value
        named(_buffer_of(value), var.name)
    elif is_buffer(value) or (is_new and is_variable(value)):
        b.values[id(var)] = named(value, var.name) if is_new else value
    elif key_of(value) in REGIONS or not isinstance(value, EXPR | int | float):
        b.values[id(var)] = value
    elif BUFFER_OBJECTS or not dtype_of(b.expr(value)) or isinstance(value, StringImm):
        build_bind(b, value, var=b.define(var, type_of(b.expr(value))))
    else:
        _scalar(var, dtype_of(b.expr(value)), value, b)


@builds(ts.Binding)
def build_binding(node: ts.Binding, b: Builder) -> None:
    target, given, count = node.target, node.value, len(b.stmts)
    op = given.op if type(given) is ts.Call else None
    if op in _AXES:
        b.block.add_axis(target, given, b)
    elif op in ("T.meta_var", "I.meta_var") and type(given) is ts.Call:
        b.values |= {id(var): part for var, part in unpacked(target, b(*given.args))}
    elif not isinstance(target, ts.Var) or target.type is None:
        value = b(given)
        was_made = len(b.stmts) > count and type(given) is ts.Call
        for var, part in unpacked(target, value):
            _bind(var, part, was_made or (is_variable(part) and not part.name), b)
    elif type(target.type) is ts.Load:  # x: T.float32[4]
        shape, dtype = b.each(target.type.indices), b(target.type.buffer)
        b.values[id(target)] = named(with_statements(b, builder_named("T.alloc_local"), shape, dtype), target.name)
    elif BUFFER_OBJECTS:
        build_bind(b, b(given), var=b.define(target))
    elif op == "T.env_thread":
        b.threads[handle_of(b.define(target))] = copied(b.threads.pop(handle_of(b(given))), var=b.define(target))
    elif isinstance(dtype := b(target.type), str):
        _scalar(target, dtype, None if given is None else b(given), b)
    else:
        raise BuildError("a variable of this type is written as 'x: T.let[type] = value'")


@builds(ts.Assign)
def build_assign(node: ts.Assign, b: Builder) -> None:
    target = b(node.target)
    if not key_of(target).endswith("Load") and not is_buffer(target):
        if type(node.target) is not ts.Var:
            raise BuildError("only a variable or an element of a buffer can be assigned")
        shadow = ts.Var(node.target.name)  # to TVM it is a new variable, until the end of this body
        _bind(shadow, b(node.value), False, b)
        b.shadow(node.target, b.values.pop(id(shadow)))
        return
    b.stmts.append(stored(target if is_buffer(target) else _buffer_of(target), [0], b(node.value), b))


@converts("tirx.IfThenElse")
def convert_if(obj: Live, c: Converter) -> Body:
    return (ts.If(c(obj.condition), c.body(obj.then_case), c.body(obj.else_case)),)


@builds(ts.If)
def build_if(node: ts.If, b: Builder) -> None:
    condition = b(node.condition)
    if type(condition) is bool:
        b.stmts += b.statements(node.then if condition else node.otherwise)
        return
    then, otherwise = b.body(node.then), b.body(node.otherwise) if node.otherwise or node.passes else None
    b.stmts.append(b.construct(tvm.tirx.IfThenElse, condition=b.expr(condition), then_case=then, else_case=otherwise))


@converts("tirx.While")
def convert_while(obj: Live, c: Converter) -> Body:
    return (ts.While(c(obj.condition), c.body(obj.body)),)


@builds(ts.While)
def build_while(node: ts.While, b: Builder) -> None:
    b.stmts.append(b.construct(tvm.tirx.While, condition=b.expr(b(node.condition)), body=b.body(node.body)))


@converts("tirx.AssertStmt")
def convert_assert(obj: Live, c: Converter) -> Body:
    return (ts.Assert(c(obj.condition), ts.Tuple((c(obj.error_kind), ts.List(c.each(obj.message_parts))))),)


@builds(ts.Assert)
def build_assert(node: ts.Assert, b: Builder) -> None:
    message = [] if node.message is None else b(node.message)
    kind, parts = message if isinstance(message, tuple) else ("RuntimeError", message)
    parts = [b.expr(part) for part in (parts if isinstance(parts, list | tuple) else [parts])]
    condition = b.expr(b(node.condition))
    b.stmts.append(make(tvm.tirx.AssertStmt, error_kind=b.expr(kind), condition=condition, message_parts=parts))


@converts("tirx.Return")
def convert_return(obj: Live, c: Converter) -> Body:
    return (ts.Return(c(obj.value)),)


@builds(ts.Return)
def build_return(node: ts.Return, b: Builder) -> None:
    if node.value is None:
        raise BuildError("a function of TensorIR must return a value")
    value = b.expr(b(node.value))
    b.stmts.append(tvm.tirx.Evaluate(tvm.tirx.ret(value)) if BUFFER_OBJECTS else tvm.tirx.Return(value))


@converts("tirx.Break", "tirx.Continue")
def convert_jump(obj: Live, _c: Converter) -> Body:
    return (ts.Evaluate(ts.call(key_of(obj).replace("tirx.", "T."))),)  # `break` would load as a call of T.break_loop


@builds(ts.Break, ts.Continue)
def build_jump(node: ts.Break | ts.Continue, b: Builder) -> None:
    b.stmts.append(tvm.tirx.Evaluate(builder_named("T.break_loop" if type(node) is ts.Break else "T.continue_loop")()))


@converts("tirx.ScopeIdDefStmt")
def convert_scope_ids(obj: Live, c: Converter) -> Body:
    ids = getattr(obj, "def")
    name, variables = _SCOPE_IDS[ids.scope], items(ids.def_ids)
    implied = name == "cta_id_in_pair" and [c.integer(each) for each in ids.extents] == [(2, "int32")]
    args = [] if ids.extents is None or implied else [ts.List(c.each(ids.extents))]
    keywords: dict[str, ts.Expr] = {}
    if ids.preferred_extents is not None:
        keywords["preferred"] = ts.List(c.each(ids.preferred_extents))
    if (dtype := c.dtype(variables[0])) != "int32":
        keywords["dtype"] = c.const(dtype)
    defined = tuple([c.define(var) for var in variables])
    return (ts.Binding(ts.call(f"T.{name}", *args, **keywords), defined[0] if len(defined) == 1 else defined),)


@converts("tirx.ExecScope")
def convert_exec_scope(obj: Live, c: Converter) -> ts.Expr:
    return ts.call("T.ExecScope", c.const(obj.name))


def _tile_operand(obj: Live, c: Converter) -> ts.Expr:
    if key_of(obj) in ("ir.TensorRegion", "tirx.BufferRegion"):
        return region(obj, c, sliced=True)
    node: ts.Expr = ts.List(tuple([_tile_operand(each, c) for each in obj])) if key_of(obj) == "ffi.Array" else c(obj)
    return node


@converts("tirx.TilePrimitiveCall")
def convert_tile_call(obj: Live, c: Converter) -> Body | None:
    scope = obj.scope.name
    name = f"T.{_TILE_NAMESPACES.get(scope, scope)}.{obj.op.name.rpartition('.')[2]}"
    if resolve(name) is None:
        return None
    args = items(obj.args)
    while args and args[-1] is None:
        args.pop()
    keywords: dict[str, ts.Expr] = {}
    if workspace := entries_of(obj.workspace):
        keywords["workspace"] = table(workspace, c)
    if obj.dispatch is not None:
        keywords["dispatch"] = c(obj.dispatch)
    keywords |= keywords_of(obj.config, c)
    return (ts.Evaluate(ts.Call(ts.Symbol(name), tuple([_tile_operand(arg, c) for arg in args]), keywords)),)
