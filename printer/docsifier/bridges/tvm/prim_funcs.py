"""The functions of TensorIR."""

from __future__ import annotations

from collections.abc import Sequence

from ...dialects import tvmscript as ts
from ...dialects.tvmscript.base import Body
from ...dialects.tvmscript.signatures import is_int64
from ...dialects.tvmscript.tir.prim_func import ROOT, is_schedulable, sole_block, starts_with_no_accesses
from ...ir.nodes import replace
from ...ir.traverse import variables
from ...syntax.identifiers import is_legal_name
from .buffers import define_matched
from .builder import Builder, BuildError, is_buffer
from .converter import Converter
from .installed import BUFFER_OBJECTS, RELEASE, Live, ffi, items, key_of, tvm
from .sblocks import OpenBlock
from .scopes import with_threads
from .signatures import function_notes, symbol_attrs, visibility
from .values import entries_of, table

_DIMENSION_TYPES = ("T.int32", "T.int64") if RELEASE == "0.27" else ("T.int32",)
_FLAGS = {"s_tir": "s_tir", "persistent": "tirx.persistent_kernel"}


def _parameters(obj: Live, c: Converter) -> tuple[tuple[ts.Var, ...], list[ts.Stmt]]:
    """The parameters, and a `T.match_buffer` for each buffer whose type a signature cannot hold."""
    params: list[ts.Var] = []
    matches: list[ts.Stmt] = []
    scalars = [param for param in items(obj.params) if not is_buffer(param)]
    for param in items(obj.params):
        if not is_buffer(param):
            params.append(c.define(param, c(param.ty)))
            continue
        var = define_matched(param, c, parameter=True)
        if _fits_signature(var, params, scalars, c):
            params.append(var)
        else:
            params.append(ts.Var(f"{var.name}_handle", ts.Symbol("T.handle")))
            matches.append(ts.MatchBuffer(params[-1], var))
    return tuple(params), matches


def _is_plain_dimension(dim: ts.Expr) -> bool:
    return type(dim) is ts.Const or (type(dim) is ts.Var and getattr(dim.type, "name", None) in _DIMENSION_TYPES)


def _fits_signature(buffer: ts.Var, earlier: Sequence[ts.Var], scalars: list[Live], c: Converter) -> bool:
    """A new variable there must be a TypeVar, or be in the shape and be an int32 or a parameter too."""
    made = buffer.type
    if not isinstance(made, ts.BufferType) or (not made.keywords and all(map(_is_plain_dimension, made.shape))):
        return True
    known = {id(var) for var in variables(tuple(earlier))}
    later = {id(c(each)) for each in scalars if c.knows(each)}
    for var in variables(made.shape):
        if id(var) not in known and id(var) not in later and not _is_plain_dimension(var):
            return False
        known.add(id(var))
    return all(id(var) in known or (RELEASE == "0.27" and is_int64(var)) for var in variables(made.keywords))


def _without_root_accesses(body: Body, c: Converter) -> Body:
    """The root block does not say that it accesses nothing."""
    root = sole_block(body[-1:])
    if root is None or root.name != ROOT or not starts_with_no_accesses(root.body):
        return body
    shorter = replace(root, body=root.body[2:])
    for watchers in c.watched.values():
        watchers[:] = [shorter if each is root else each for each in watchers]
    return (*body[:-1], shorter)


def _has_laid_out_parameter(obj: Live) -> bool:
    """The flag `s_tir=True` would take its layout away, which the attribute of that name does not."""
    return any(getattr(param.ty, "layout", None) is not None for param in items(obj.params))


def prim_func(obj: Live, name: str, c: Converter) -> ts.PrimFunc:
    attrs = entries_of(obj.attrs)
    flags = visibility(attrs, name, implied=is_legal_name(name))
    for flag, key in _FLAGS.items():
        if attrs.get(key) is True and not (flag == "s_tir" and _has_laid_out_parameter(obj)):
            flags[flag] = ts.Const(attrs.pop(key))
    c.schedulable = "s_tir" in flags
    params, matches = _parameters(obj, c)
    ret = obj.ret_type
    result = None if ret.is_missing() or (key_of(ret) == "ir.TupleType" and not ret.fields) else c(ret)
    header = [ts.Evaluate(ts.call("T.func_attr", table(attrs, c)))] if attrs else []
    body = with_threads(lambda: c.body(obj.body), c)
    if c.schedulable and key_of(obj.body).endswith(".SBlockRealize"):
        body = _without_root_accesses(body, c)
    return ts.PrimFunc(name, params, result, (*header, *matches, *c.unspelled(obj, c), *body), flags, (), RELEASE)


def declared_result_of(node: ts.PrimFunc, b: Builder) -> Live:
    return tvm.ir.TupleType([]) if node.ret is None else b.as_type(b(node.ret))


def built_prim_func(node: ts.PrimFunc, b: Builder) -> Live:
    notes, stmts = function_notes(node.body, tvm.tirx.PrimFunc)
    b.schedulable, b.block = is_schedulable(node.flags), OpenBlock(is_outermost=True)
    if not BUFFER_OBJECTS:
        b.attrs = {key: True for flag, key in _FLAGS.items() if flag in node.flags and b(node.flags[flag])}
    for param in node.params:
        if param.type is None and not notes:
            raise BuildError(f"the parameter '{param.name}' of {node.name} needs a type")
    params = [b.define(param) for param in node.params]
    b.matched = dict.fromkeys(map(id, node.params))
    result, body = declared_result_of(node, b), b.body(stmts)
    b.block.check_is_only_allocations()
    buffers = [
        live if is_buffer(live) else b.matched[id(param)] for param, live in zip(node.params, params, strict=True)
    ]
    if BUFFER_OBJECTS:
        params = [tvm.tirx.Var(f"{each.name}_handle", "handle") if is_buffer(each) else each for each in params]
        buffer_map = {param: buffer for param, buffer in zip(params, buffers, strict=True) if buffer is not None}
        function = tvm.tirx.PrimFunc(params, body, result, buffer_map, symbol_attrs(node, b))
    else:
        params = [param if buffer is None else buffer for param, buffer in zip(params, buffers, strict=True)]
        opaque, attrs = tvm.relax.FuncType.opaque_func(), symbol_attrs(node, b)
        function = b.construct(tvm.tirx.PrimFunc, opaque, params=params, body=body, ret_type=result, attrs=attrs)
    if b.incomplete or b.block.alloc_buffers:  # TVM finds the regions that blocks access, and adds a root block
        schedulable = [] if BUFFER_OBJECTS else [b.schedulable]
        function = ffi.get_global_func("script.Complete")(function, b.block.alloc_buffers, *schedulable)
    return b.with_notes(function, notes, b)
