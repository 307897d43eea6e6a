"""Loads, stores and regions of buffers, and the other subscripts."""

from __future__ import annotations

from itertools import zip_longest
from typing import Any

from ...dialects import tvmscript as ts
from .builder import EXPR, REGIONS, Builder, BuildError, builds, dtype_of, is_buffer, make
from .callables import builder_named
from .converter import Converter, converts, handle_of
from .installed import BUFFER_OBJECTS, RELEASE, IntImm, Live, class_of, ffi, items, key_of, tvm
from .primitives import is_int
from .ranges import exact_range, extent_between, stop_of
from .trials import attempt, can_simplify, same, simplified

_RAMPS = ("prim.Ramp", "tirx.Ramp")


def _index(index: Live, c: Converter) -> Any:
    """A ramp as a slice, if it has a fixed stride and length."""
    if key_of(index) not in _RAMPS or type(index.stride) is not IntImm or type(index.lanes) is not IntImm:
        return c(index)
    stride, usual = index.stride, c.dtype(index.stride) == c.dtype(index.base) and c.dtype(index.lanes) == "int32"
    if not usual or stride.value < 1 or index.lanes.value < 2 or not can_simplify([index.base], c.dtype):
        return c(index)
    c.inspect(index)
    extent = index.lanes * stride
    c.temporaries.append(extent)  # its handle is about to be remembered
    return ts.Slice(c(index.base), stop_of(index.base, extent, c), None if stride.value == 1 else c(stride))


def _scalar(buffer: Live, indices: list[Live], c: Converter) -> ts.Var | None:
    """The mutable variable that an access is of, if it is one."""
    is_first = len(indices) == 1 and is_int(indices[0], 0) and c.dtype(indices[0]) == "int32"
    if not is_first or handle_of(buffer) not in c.scalars:
        return None
    c.pin()
    return c.scalars[handle_of(buffer)]


@converts("ir.TensorLoad")
def convert_load(obj: Live, c: Converter) -> ts.Expr:
    if c.scalars and (scalar := _scalar(obj.source, items(obj.indices), c)):
        return scalar
    return ts.Load(c(obj.source), c.each(obj.indices))


@converts("tirx.BufferLoad")
def convert_load_with_slices(obj: Live, c: Converter) -> ts.Expr:
    buffer, indices = obj.buffer, items(obj.indices)
    if obj.predicate is not None:
        method = ts.Attribute(c(buffer), "vload")
        return ts.Call(method, (ts.List(c.each(obj.indices)),), {"predicate": c(obj.predicate)})
    if c.scalars and (scalar := _scalar(buffer, indices, c)):
        return scalar
    nodes = tuple([_index(index, c) for index in indices])
    return (ts.Region if ts.Slice in map(type, nodes) else ts.Load)(c(buffer), nodes)


def layout_of(buffer: Live) -> Live:
    """What has a buffer's shape and dtype."""
    return buffer if BUFFER_OBJECTS else buffer.ty


def element_dtype(buffer: Live, indices: list[Live]) -> str:
    """The dtype of what some indices access: a vector among them gives as many elements."""
    dtype = str(buffer.dtype if BUFFER_OBJECTS else buffer.ty.dtype.dtype)
    _, vector, lanes = dtype_of(indices[-1]).partition("x") if indices else ("", "", "")
    if not vector or not lanes.isdigit():
        return dtype + vector + lanes
    return str(ffi.dtype(dtype).with_lanes(ffi.dtype(dtype).lanes * int(lanes)))


def _built_index(index: Any, b: Builder) -> Live:
    if type(index) is not slice:
        return b.expr(index)
    start = b.expr(0 if index.start is None else index.start)
    step = b.expr(1 if index.step is None else index.step)
    step = IntImm(dtype_of(start), step.value) if type(step) is IntImm else step
    lanes = simplified((extent_between(start, b.expr(index.stop), dtype_of) + step - 1) // step, dtype_of)
    return start if is_int(lanes, 1) else tvm.tirx.Ramp(start, step, lanes.value if type(lanes) is IntImm else lanes)


def _loaded(buffer: Live, indices: list[Any], b: Builder) -> Live:
    indices = [_built_index(index, b) for index in indices]
    try:
        return tvm.tirx.BufferLoad(buffer, indices)
    except Exception as error:
        b.refusals.append(str(error))
        ty = tvm.ir.PrimType(element_dtype(buffer, indices))
        cls = class_of("ir.TensorLoad") or tvm.tirx.BufferLoad
        return make(cls, ty=ty, source=buffer, buffer=buffer, indices=indices)


@builds(ts.Load, ts.Region)
def build_subscript(node: ts.Load | ts.Region, b: Builder) -> Any:
    if id(node) in b.shared:
        return b.shared[id(node)]
    subject, indices = b(node.buffer), b.each(node.indices)
    if is_buffer(subject):
        steps = [index.step for index in indices if type(index) is slice]
        is_region = bool(steps) and all(step is None or (type(step) is int and step == 1) for step in steps)
        built = b.shared[id(node)] = (built_region if is_region else _loaded)(subject, indices, b)
        return built
    if b.in_relax and isinstance(subject, EXPR) and len(indices) == 1 and type(indices[0]) is int:
        return tvm.relax.TupleGetItem(subject, indices[0])
    if isinstance(subject, str):
        raise BuildError(f"{subject!r} cannot take a subscript")
    return subject[indices[0] if len(indices) == 1 else tuple(indices)]


@converts("tirx.BufferStore")
def convert_store(obj: Live, c: Converter) -> tuple[ts.Stmt]:
    buffer, value = obj.buffer, c(obj.value)
    if RELEASE == "0.26" and obj.predicate is not None:
        args = (ts.List(c.each(obj.indices)), value)
        return (ts.Evaluate(ts.Call(ts.Attribute(c(buffer), "vstore"), args, {"predicate": c(obj.predicate)})),)
    if c.scalars and (scalar := _scalar(buffer, items(obj.indices), c)):
        return (ts.Assign(scalar, value),)
    nodes = c.each(obj.indices)
    if nodes and type(nodes[-1]) is ts.Call:  # only the last index can be a vector
        nodes = (*nodes[:-1], _index(obj.indices[-1], c))
    return (ts.Store(c(buffer), nodes, value),)


def stored(buffer: Live, indices: list[Any], value: Any, b: Builder) -> Live:
    """The value is cast to the buffer's dtype, unless a note says what it is."""
    if not is_buffer(buffer):
        raise BuildError("only a buffer can be stored to")
    indices, value = [_built_index(index, b) for index in indices], b.expr(value)
    dtype = element_dtype(buffer, indices)
    if dtype_of(value) not in (dtype, "") and not b.is_noted("value"):
        value = builder_named("T.cast")(value, dtype)
    return b.construct(tvm.tirx.BufferStore, buffer=buffer, value=value, indices=indices)


@builds(ts.Store)
def build_store(node: ts.Store, b: Builder) -> None:
    b.stmts.append(stored(b(node.buffer), b.each(node.indices), b(node.value), b))


def _subscript_is_exact(buffer: Live, ranges: list[Live], c: Converter) -> bool:
    if not can_simplify([part for each in ranges for part in (each.min, each.extent)], c.dtype):
        return False
    built = attempt(
        lambda: buffer[
            tuple(each.min if is_int(each.extent, 1) else slice(each.min, each.min + each.extent) for each in ranges)
        ]
    )
    found = items(built.region) if hasattr(built, "region") else []
    return len(found) == len(ranges) and all(map(same, found, ranges))


def region(obj: Live, c: Converter, *, sliced: bool = False) -> ts.Expr:
    """`sliced` is for the places where TVM does not take an element for a region."""
    buffer = obj.source if RELEASE == "0.27" else obj.buffer
    ranges = items(obj.region)
    indices, maybe_inexact, points = [], False, 0
    for each in ranges:
        start, extent = each.min, each.extent
        if point := c.point(start, extent):
            indices.append(point)
            points += 1
            continue
        length, dtype = c.integer(extent) or (None, c.dtype(extent))
        if length == 1:
            indices.append(c(start))
            points += 1
        else:
            indices.append(ts.Slice(c(start), stop_of(start, extent, c)))
        if c.dtype(start) != dtype or (length is None and not (is_int(start, 0) and key_of(extent) == "ir.Var")):
            maybe_inexact = True
    if sliced and ranges and points == len(ranges):
        indices[-1], points = ts.Slice(indices[-1], stop_of(ranges[-1].min, ranges[-1].extent, c)), 0
    node = (ts.Load if points == len(ranges) else ts.Region)(c(buffer), tuple(indices))
    if maybe_inexact and not _subscript_is_exact(buffer, ranges, c):
        return ts.call("tvm.tirx.BufferRegion", c(buffer), ts.List(tuple([exact_range(each, c) for each in ranges])))
    return node


converts(*REGIONS)(region)


def _built_range(index: Any, size: Live, b: Builder) -> Live:
    if type(index) is not slice:
        start = b.expr(index)
        if key_of(start) in _RAMPS and is_int(start.stride, 1):
            return make(tvm.ir.Range, min=start.base, extent=start.lanes)
        return make(tvm.ir.Range, min=start, extent=IntImm(dtype_of(start), 1))
    start, stop = b.expr(0 if index.start is None else index.start), b.expr(size if index.stop is None else index.stop)
    return make(tvm.ir.Range, min=start, extent=extent_between(start, stop, dtype_of))


def built_region(buffer: Live, indices: list[Any], b: Builder) -> Live:
    shape = items(layout_of(buffer).shape)
    ranges = [_built_range(*pair, b) for pair in zip_longest(indices, shape[: len(indices)])]
    try:
        return tvm.tirx.BufferRegion(buffer, ranges)
    except Exception as error:
        b.refusals.append(str(error))
        if RELEASE == "0.26":
            return make(tvm.tirx.BufferRegion, buffer=buffer, region=ranges)
        return tvm.ir.TensorRegion(buffer, ranges, make(class_of("tirx.BufferRegionType")))


def as_region(value: Any, b: Builder) -> Live:
    """Where a region is expected, an element or a whole buffer is one too."""
    if is_buffer(value):
        return built_region(value, [slice(None)] * len(layout_of(value).shape), b)
    if key_of(value) in ("ir.TensorLoad", "tirx.BufferLoad"):
        return built_region(value.source if RELEASE == "0.27" else value.buffer, items(value.indices), b)
    if key_of(value) not in REGIONS:
        raise BuildError(f"expected a region of a buffer, not {key_of(value) or type(value).__name__}")
    return value


def region_of(node: ts.Expr, b: Builder) -> Live:
    """As `as_region`, without making a load first, which may have too few indices to be one."""
    if type(node) is ts.Load and is_buffer(buffer := b(node.buffer)):
        return built_region(buffer, b.each(node.indices), b)
    return as_region(b(node), b)
