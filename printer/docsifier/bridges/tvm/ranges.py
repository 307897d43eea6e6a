"""Ranges, which TVM stores as a start and an extent, and TVMScript writes as a start and a stop."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from ...dialects import tvmscript as ts
from .converter import Converter, converts
from .installed import IntImm, Live, key_of
from .primitives import is_int, is_literal
from .trials import attempt, same, simplified

_ITERATION_KINDS = dict(enumerate((
    "DataPar", "ThreadIndex", "CommReduce", "Ordered", "Opaque", "Unrolled", "Vectorized", "Parallelized", "Tensorized",
)))  # fmt: skip


def stop_of(start: Live, extent: Live, c: Converter) -> Any:
    """`start + extent`, folded as TVM folds it."""
    if is_int(start, 0):
        return c(extent)
    stop = attempt(operator.add, start, extent)
    return ts.BinaryOp("+", c(start), c(extent)) if stop is None else c.made(stop)


def extent_between(start: Live, stop: Live, dtype_of: Callable[[Live], str]) -> Live:
    """`stop - start`, simplified as TVM's parser does."""
    if is_int(start, 0):
        return simplified(stop, dtype_of)
    if key_of(stop).endswith(".Add") and type(stop.b) is IntImm and same(stop.a, start):
        return stop.b
    return simplified(stop - start, dtype_of)


def exact_range(obj: Live, c: Converter) -> ts.Expr:
    return ts.call("I.Range.from_min_extent", c(obj.min), c(obj.extent))


@converts("ir.Range")
def convert_range(obj: Live, c: Converter) -> ts.Expr:
    start, extent = obj.min, obj.extent
    if is_int(start, 0) or (is_literal(start) and is_literal(extent) and c.dtype(start) == c.dtype(extent)):
        return ts.call("I.Range" if c.in_relax else "T.Range", c(start), stop_of(start, extent, c))
    return exact_range(obj, c)


@converts("tirx.IterVar")
def convert_iter_var(obj: Live, c: Converter) -> ts.Expr:
    kind = c.const(_ITERATION_KINDS[obj.iter_type])
    return ts.call("T.iter_var", c(obj.var), c(obj.dom), kind, c.const(str(obj.thread_tag)))
