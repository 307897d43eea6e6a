"""Loops."""

from __future__ import annotations

from typing import Any

from ...dialects import tvmscript as ts
from ...dialects.tvmscript.base import Body
from ...dialects.tvmscript.tir.extents import is_simplified
from ...dialects.tvmscript.tir.loops import KINDS, ZERO, is_zero
from .builder import Builder, BuildError, builds, dtype_of, named
from .converter import Converter, converts
from .installed import RELEASE, IntImm, Live, ffi, map_size, tvm
from .plain_values import unpacked
from .primitives import is_int
from .ranges import extent_between, stop_of
from .trials import same, simplified
from .values import entries_of, table

THREAD_INDEX = 1

_LOOP_KINDS = dict(enumerate(KINDS))
_KEYWORDS = frozenset({"annotations", "dtype", "step", "thread", "unroll"})


def fits_grid(loop: Live) -> bool:
    """Whether `T.grid` can write it, which alone leaves the extent as it stands."""
    plain = loop.kind == 0 and loop.thread_binding is None and loop.step is None and not map_size(loop.annotations)
    return plain and is_int(loop.min, 0)


def _annotations(annotations: dict[str, Live], kind: str, c: Converter) -> dict[str, ts.Expr]:
    if kind == "serial" and len(annotations) == 1:
        if annotations.get("disable_unroll") is True:
            return {"unroll": ts.Const(False)}
        count = annotations.get("pragma_unroll")
        if isinstance(count, int) and count > 0 and (count is True or RELEASE == "0.27"):
            return {"unroll": ts.Const(count)}
    return {"annotations": table(annotations, c)}


@converts("tirx.For")
def convert_for(obj: Live, c: Converter) -> Body:
    kind, start, extent, var = _LOOP_KINDS[obj.kind], obj.min, obj.extent, obj.loop_var
    first, last = (ZERO, c(extent)) if is_int(start, 0) else (c(start), stop_of(start, extent, c))
    keywords: dict[str, ts.Expr] = {}
    if obj.thread_binding is not None:
        keywords["thread"] = c.const(str(obj.thread_binding.thread_tag))
    if map_size(obj.annotations):
        keywords |= _annotations(entries_of(obj.annotations), kind, c)
    if obj.step is not None:
        keywords["step"] = c(obj.step)
    exact = not keywords and fits_grid(obj) and not (is_simplified(last) or same(simplified(extent, c.dtype), extent))
    return (ts.For(kind, first, last, keywords, c.define(var), c.body(obj.body), exact=exact),)


def _converted(bound: Live, dtype: str) -> Live:
    if dtype_of(bound) == dtype or "int" not in dtype:
        return bound
    return IntImm(dtype, bound.value) if type(bound) is IntImm else tvm.tirx.Cast(dtype, bound)


def _domain(node: ts.For, dtype: str | None, b: Builder) -> tuple[Live, Live]:
    """The start and the extent, both in the wider of the bounds' dtypes unless one is given."""
    start, stop = b.expr(b(node.start)), b.expr(b(node.stop))
    dtypes = [dtype_of(stop)] if is_zero(node.start) else [dtype_of(stop), dtype_of(start)]
    dtype = dtype or max(dtypes, key=lambda each: ffi.dtype(each or "int32").bits)
    start, stop = _converted(start, dtype), _converted(stop, dtype)
    return start, stop if node.exact else extent_between(start, stop, dtype_of)


def _built_annotations(keywords: dict[str, Any]) -> dict[str, Any]:
    annotations, unroll = dict(keywords.get("annotations") or {}), keywords.get("unroll")
    if unroll is not None:
        annotations |= {"disable_unroll": True} if unroll is False else {"pragma_unroll": unroll}
    return annotations


@builds(ts.For)
def build_for(node: ts.For, b: Builder) -> None:
    keywords = b.keywords(node.keywords)
    for unknown in sorted(keywords.keys() - _KEYWORDS):
        raise BuildError(f"a loop has no keyword '{unknown}'")
    start, extent = _domain(node, keywords.get("dtype"), b)
    extent = b.expr(b.noted("extent", extent))
    var = b.define(node.var, b.noted("loop_var.ty", dtype_of(extent)))
    if is_zero(node.start):
        start = _converted(start, dtype_of(var))
    b.domains[id(node.var)] = start, extent
    thread, step = keywords.get("thread"), keywords.get("step")
    if thread is not None:
        thread = tvm.tirx.IterVar(None, tvm.tirx.Var("iter", dtype_of(var)), THREAD_INDEX, thread)
    fields = {
        "loop_var": var,
        "min": start,
        "extent": extent,
        "kind": KINDS.index(node.kind),
        "body": b.body(node.body),
    }
    fields |= {"thread_binding": thread, "annotations": _built_annotations(keywords)}
    b.stmts.append(b.construct(tvm.tirx.For, **fields, step=None if step is None else b.expr(step)))


@builds(ts.Loop)
def build_other_loop(node: ts.Loop, b: Builder) -> None:
    """A `T.grid` that takes its extents from a tuple, or has pairs of bounds among them."""
    head = node.head
    if type(head) is not ts.Call or head.op != "T.grid":
        raise BuildError(
            "a loop must be over range, T.grid, T.serial, T.parallel, T.vectorized, T.unroll or T.thread_binding"
        )
    extents, keywords = b.arguments(head)
    target = (node.target,) if isinstance(node.target, ts.Var) and len(extents) == 1 else node.target
    nest = []
    for index, each in enumerate(extents):
        start, stop = map(b.expr, each if isinstance(each, tuple | list) else (0, each))
        dtype = keywords.get("dtype") or dtype_of(stop)
        extent = stop if is_int(start, 0) else extent_between(start, stop, dtype_of)
        nest.append((tvm.tirx.Var(f"i{index}", dtype), _converted(start, dtype), _converted(extent, dtype)))
    for name, value in unpacked(target, [var for var, _, _ in nest]):
        b.values[id(name)] = value if type(value) is list else named(value, name.name)
    body = b.body(node.body)
    for var, start, extent in reversed(nest):
        body = tvm.tirx.For(var, start, extent, 0, body)
    b.stmts.append(body)
