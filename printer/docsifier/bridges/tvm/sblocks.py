"""TensorIR's blocks: their axes, the regions that they access, and the buffers that they own."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from ...dialects.tvmscript import (
    Access,
    Axis,
    Binding,
    Block,
    Call,
    Comprehension,
    Const,
    Evaluate,
    Expr,
    Init,
    Scope,
    Starred,
    Stmt,
    Tuple,
    Var,
    call,
)
from ...dialects.tvmscript.base import Body, setting
from ...dialects.tvmscript.tir.prim_func import ROOT
from . import buffers
from .accesses import as_region, region_of
from .builder import Builder, BuildError, builds, builds_call, dtype_of, make
from .converter import Converter, converts
from .installed import BUFFER_OBJECTS, IntImm, Live, class_of, items, key_of, map_size, tvm
from .primitives import is_int
from .ranges import exact_range, stop_of
from .trials import attempt, can_simplify, same

if BUFFER_OBJECTS:
    from .buffer_objects import allocation as _allocation
else:
    _allocation = buffers.allocation

_AXIS_KINDS = {0: "spatial", 2: "reduce", 3: "scan", 4: "opaque"}
_ITERATION_TYPES = {kind: number for number, kind in _AXIS_KINDS.items()} | {"S": 0, "R": 2}
_DETECT = "tirx.script_parsing_detect_access"


def _both_ends(dom: Live, c: Converter) -> Expr:
    start, extent = dom.min, dom.extent
    ends = Tuple((c(start), stop_of(start, extent, c)))
    stop = extent if is_int(start, 0) else attempt(lambda: start + extent)
    exact = can_simplify([start, extent], c.dtype) and same(
        attempt(tvm.tirx.script.builder.ir._as_range, (start, stop)), dom
    )
    return ends if exact else exact_range(dom, c)


def _axis(axis: Live, value: Live, c: Converter) -> Stmt:
    """Its extent is enough if it starts at a zero of the same dtype, which TVM requires of its variable too."""
    kind, dom = _AXIS_KINDS[axis.iter_type], axis.dom
    extent = dom.extent
    dtype = c.dtype(extent)
    keywords: dict[str, Expr] = {} if dtype in ("int32", "int64") else {"dtype": c.const(dtype)}
    domain = c(extent) if c.integer(dom.min) == (0, dtype) else _both_ends(dom, c)
    var = c.define(axis.var)
    c.dtype(axis.var)  # from now on, `Converter.point` knows it
    if value is None:
        return Binding(call(f"T.axis.{kind}", domain, **keywords), var)
    node = Axis(kind, domain, c(value), keywords, var)
    return c.placed(node, axis) if c.watched else node


def _contents(block: Live, realize: Live, c: Converter) -> Body:
    axes = items(block.iter_vars)
    values = [None] * len(axes) if realize is None else items(realize.iter_values)
    body = [_axis(axis, value, c) for axis, value in zip(axes, values, strict=True)]
    if realize is not None and c.integer(realize.predicate) != (1, "bool"):
        body.append(Evaluate(call("T.where", c(realize.predicate))))
    body += [Access("reads", c.each(block.reads)), Access("writes", c.each(block.writes))]
    if map_size(block.annotations):
        body.append(Evaluate(call("T.sblock_attr", c(block.annotations))))
    for buffer in items(block.alloc_buffers):
        body.append(_allocation("T.sblock_alloc_buffer", buffer, {}, c))
    for match in items(block.match_buffers):
        body += c.body(match)
    if block.init is not None:
        body.append(Init(c.body(block.init)))
    return (*body, *c.body(block.body))


@converts("s_tir.SBlockRealize", "tirx.SBlockRealize")
def convert_realized_block(obj: Live, c: Converter) -> Body:
    block = obj.block
    c.inspect(block)
    return (c.placed(Block(str(block.name_hint), _contents(block, obj, c)), block),)


@converts("s_tir.SBlock", "tirx.SBlock")
def convert_block(obj: Live, c: Converter) -> Body:
    head = call("T.sblock", Const(str(obj.name_hint)), no_realize=Const(True))
    return (Scope(head, None, _contents(obj, None, c)),)


def _domain(given: Any, b: Builder) -> Live:
    if key_of(given) == "ir.Range":
        return given
    if isinstance(given, tuple | list):
        return tvm.tirx.script.builder.ir._as_range(given)
    extent = b.expr(given)
    return make(tvm.ir.Range, min=IntImm(dtype_of(extent), 0), extent=extent)


@dataclass(slots=True)
class OpenBlock:
    """What the statements of a block have said of it so far."""

    is_outermost: bool = False
    """It stands in for the root block, in a function that may not have one."""
    iter_vars: list[Live] = field(default_factory=list)
    iter_values: list[Live] = field(default_factory=list)
    predicate: Live = None
    accesses: dict[str, list[Live]] = field(default_factory=dict)
    alloc_buffers: list[Live] = field(default_factory=list)
    match_buffers: list[Live] = field(default_factory=list)
    annotations: dict[str, Any] = field(default_factory=dict)
    init: Live = None
    types: dict[str, Expr | None] = field(default_factory=dict)
    """The notes on the block, for the types of its axes."""

    def add(self, var: Var, kind: str, dom: Live, b: Builder) -> None:
        noted = self.types.get(f"block.iter_vars[{len(self.iter_vars)}].var.ty")
        live = b.define(var, dtype_of(dom.extent) if noted is None else b(noted))
        self.iter_vars.append(
            make(tvm.tirx.IterVar, dom=dom, var=live, iter_type=_ITERATION_TYPES[kind], thread_tag="")
        )

    def add_axis(self, var: Var, axis: Call, b: Builder) -> None:
        """An axis that is bound to nothing, or whose arguments are keywords."""
        args, keywords = b.arguments(axis)
        given = dict(zip(("dom", "binding"), args, strict=False)) | keywords
        self.add(var, str(axis.op).rpartition(".")[2], _domain(given["dom"], b), b)
        self.iter_values += [b.expr(given["binding"])] if "binding" in given else []

    def inner(self, body: Body, b: Builder, /, name: str = "", no_realize: bool = False) -> Live:
        """A block that is written inside this one."""
        is_root = name == ROOT and self.is_outermost
        with setting(b, block=OpenBlock(types=b.notes)):
            block, inner = b.block, b.body(body)
        missing = ("reads" not in block.accesses) + 2 * ("writes" not in block.accesses)
        if missing and not is_root:
            block.annotations[_DETECT], b.incomplete = IntImm("int64", missing), True
        fields = {
            each: getattr(block, each)
            for each in ("iter_vars", "alloc_buffers", "match_buffers", "annotations", "init")
        }
        fields |= {kind: block.accesses.get(kind, []) for kind in ("reads", "writes")}
        built = make(class_of("s_tir.SBlock") or tvm.tirx.SBlock, **fields, name_hint=name, body=inner)
        if no_realize:
            return built
        predicate = IntImm("bool", 1) if block.predicate is None else block.predicate
        realize = class_of("s_tir.SBlockRealize") or tvm.tirx.SBlockRealize
        return b.construct(realize, iter_values=block.iter_values, predicate=predicate, block=built)

    def check_is_only_allocations(self) -> None:
        described = self.iter_vars or self.accesses or self.match_buffers or self.annotations
        if described or self.init is not None or self.predicate is not None:
            raise BuildError("a statement that describes a block, such as T.reads or T.axis.spatial, is outside any")


@builds(Axis)
def build_axis(node: Axis, b: Builder) -> None:
    if node.remapped and id(node.value) in b.domains:
        start, extent = b.domains[id(node.value)]
        dom = make(tvm.ir.Range, min=start, extent=extent)
    else:
        dom = _domain(b(node.extent), b)
    b.block.iter_values.append(b.expr(b(node.value)))
    b.block.add(node.var, node.kind, dom, b)


@builds(Access)
def build_access(node: Access, b: Builder) -> None:
    regions = b.block.accesses.setdefault(node.kind, [])
    for each in node.regions:
        is_several = type(each) in (Starred, Comprehension)
        regions += (
            [as_region(item, b) for item in b(getattr(each, "value", each))] if is_several else [region_of(each, b)]
        )


@builds(Init)
def build_init(node: Init, b: Builder) -> None:
    b.block.init = b.body(node.body)


@builds_call("T.where")
def build_predicate(b: Builder, predicate: Any) -> None:
    b.block.predicate = b.expr(bool(predicate) if type(predicate) is int else predicate)


@builds_call("T.sblock_attr")
def build_annotations(b: Builder, attrs: dict[str, Any]) -> None:
    b.block.annotations |= attrs


@builds(Block)
def build_block(node: Block, b: Builder) -> None:
    b.stmts.append(b.block.inner(node.body, b, node.name))
