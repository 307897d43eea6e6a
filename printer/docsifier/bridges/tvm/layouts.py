"""The layouts of TIRx buffers, written with `T.S`, `T.R` and `@`."""

from __future__ import annotations

import functools

from ...dialects.tvmscript import BinaryOp, Const, Expr, Load, Region, Slice, Symbol, Tuple, call
from .converter import Converter, converts
from .installed import Live, items, resolve
from .trials import attempt, same

_MEMORY = "m"


def is_row_major(layout: Live, shape: list[Live]) -> bool:
    """Whether this is the layout that a buffer gets when none is given, outside a schedulable function."""
    return same(layout, attempt(lambda: resolve("T.TileLayout")(resolve("T.S")[tuple(shape)])))


@converts("tirx.Axis")
def convert_axis(obj: Live, _c: Converter) -> Expr:
    name = f"Axis.{obj.name}"
    return Symbol(name) if resolve(name) is not None else call("Axis.get", Const(str(obj.name)))


def _along(value: Live, axis: Live, c: Converter) -> Expr:
    node: Expr = c(value)
    return node if axis.name == _MEMORY else BinaryOp("@", node, c(axis))


def _spec(name: str, iters: list[Live], c: Converter) -> Expr:
    extents = tuple([c(each.extent) for each in iters])
    strides = tuple([_along(each.stride, each.axis, c) for each in iters])
    if not iters:
        return Load(Symbol(name), ())
    return Region(
        Symbol(name), (Slice(extents[0], strides[0]) if len(iters) == 1 else Slice(Tuple(extents), Tuple(strides)),)
    )


@converts("tirx.Iter")
def convert_iter(obj: Live, c: Converter) -> Expr:
    return call("T.Iter", c(obj.extent), c(obj.stride), c.const(str(obj.axis.name)))


@converts("tirx.TileLayout")
def convert_tile_layout(obj: Live, c: Converter) -> Expr:
    shard, replica = items(obj.shard), items(obj.replica)
    terms = [_spec("T.S", shard, c)] if shard or not replica else []
    terms += [_spec("T.R", replica, c)] if replica else []
    terms += [_along(value, axis, c) for axis, value in sorted(obj.offset.items(), key=lambda pair: str(pair[0].name))]
    return call("T.TileLayout", functools.reduce(lambda a, b: BinaryOp("+", a, b), terms))


@converts("tirx.ComposeLayout")
def convert_composed_layout(obj: Live, c: Converter) -> Expr:
    parts = (obj.per_element, obj.swizzle_len, obj.atom_len, obj.tile_layout)
    keywords = {} if obj.swizzle_inner else {"swizzle_inner": Const(False)}
    return call("T.ComposeLayout", *[c(part) for part in parts], **keywords)
