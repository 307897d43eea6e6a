"""Rewriting what TVM 0.27 rejects, most of it written by earlier releases, into what it loads.

Words that were only renamed, and that still print in their old form, need nothing here: spellings.py has those.

This is all that changes, renamed words included. Each entry has the old form, and under it that of 0.27:

- `T.block`, `T.alloc_buffer`, `"tir.noalias"`, `out_sinfo`, `R.Object`:
  `T.sblock`, `T.sblock_alloc_buffer`, `"tirx.noalias"`, `out_ty`, `R.Any`.
- `@T.prim_func` in classic text, or on a function that has blocks:
  `@T.prim_func(s_tir=True)`.
- `p = T.allocate(...)`, used as a pointer or as a buffer:
  `p = T.alloc_buffer(...)`, used as `p.data` or `p`.
- `T.Buffer(..., data=p)`, `T.buffer_decl`, `T.var("int32")`:
  `T.decl_buffer(..., data=p)`, `T.int32()`.
- `with T.LetStmt(v) as x:`, `with T.let(x, v):`, `x: T.int32 = v`:
  `x: T.let[T.int32] = v`; a pointer of another type is reinterpreted.
- `A[i:i + 4]` as a value, `A.vload(..., predicate=m)`:
  `A[T.Ramp(i, 1, 4)]`, `T.masked_load(...)`.
- `T.bool(True)` in a target or in one of TVM's own function attributes:
  `True`.
- `keepdims=T.bool(False)`, `axis=T.int64(1)` and other attributes of Relax operators:
  `keepdims=False`, `axis=1`.
- `T.target("llvm -mcpu=skylake")`:
  `T.target({"kind": "llvm", "mcpu": "skylake"})`.
- `T.ptx_mma`, `T.simdgroup_load`, `"e4m3_float8"` and the like:
  `T.ptx_legacy.mma`, `T.metal.simdgroup_load`, `"float8_e4m3fn"`.
- The count that follows an LLVM intrinsic's name in classic text:
  dropped.
- `R.call_tir(f, (x,), ..., tir_vars=R.shape([n]))`:
  `R.call_tir(f, (x, n), ...)`. In `f`, the scalar parameters move ahead of the outputs.
- `R.nn.pad(x, R.const(0.0), pad_width=w)`:
  `R.nn.pad(x, pad_width=w, pad_value=0.0)`.
- Dimensions in quotes:
  `TypeVar`s.
- `dtype="void"`, `T.ret(x)`:
  `dtype=None`, `return x`.
- Tensors and strings in a metadata table:
  the same values, in today's layout.

Some of 0.27's own printouts do not load in 0.27, and are rewritten too: `T.uint64` of 2^63 or more,
`R.const("inf", ...)`, and an alignment that is stated ahead of its buffer.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, TypeVar

from ....authoring import rewrite, span_of
from ..assignments import Binding, Let
from ..atoms import Const, Symbol
from ..base import Stmt
from ..calls import Call
from ..constants import TableEntry
from ..expressions import Cast
from ..functions import BaseFunc
from ..module import Module
from ..relax.function import Function
from ..relax.types import TensorType
from ..statements import Evaluate
from ..tir.buffers import Allocate, BufferType
from ..tir.prim_func import PrimFunc
from ..tir.scopes import ScopeAttr
from ..traversal import with_bodies
from . import allocations, arguments, lets, modules, prim_funcs, prim_values, targets, vectors, words
from .obstacles import located_obstacles
from .old_tables import values_in

T = TypeVar("T")

_RULES: dict[type, list[Callable[[Any], object]]] = {
    Allocate: [allocations.declared],
    BufferType: [arguments.buffer_type],
    Call: [words.call_of, arguments.call_of, targets.call_of, vectors.masked],
    Cast: [words.cast],
    Const: [words.constant],
    Evaluate: [words.evaluate],
    Function: [prim_values.without_known_values],
    Module: [modules.with_scalar_arguments, modules.with_distinct_dimensions],
    PrimFunc: [prim_funcs.upgraded],
    ScopeAttr: [words.scope_attribute],
    Symbol: [words.symbol],
    TensorType: [arguments.tensor_type],
    Binding: [lets.of_pointer],
    Let: [lets.with_value_of_its_type],
}
"""Each rule gives a new node, or None to keep the old one."""


def upgrade(ir: T) -> T:
    """The same program as TVM 0.27 has it. What needs no change keeps its identity."""
    tables = functools.cache(values_in)

    def step(node: Any) -> object:
        if type(node) is TableEntry:
            return (tables(node.table) or {}).get((node.type_key, node.index))
        if isinstance(node, Stmt):
            node = with_bodies(node, allocations.flattened)
        node = vectors.with_vector_loads(node)
        kind = type(node)
        for rule in _RULES.get(kind, ()):
            node = rule(node) or node if type(node) is kind else node
        return node

    return rewrite(allocations.with_declarations(ir), step)


def not_upgraded(ir: object) -> list[tuple[int | None, str]]:
    """What 0.27 would refuse or misread even after the upgrade: the line that each was read from, and the reason."""
    roots = ir if isinstance(ir, tuple | list) else [ir]
    others = [each for each in roots if not isinstance(each, Module | BaseFunc)]
    span = span_of(others[0]) if others else None
    fragment = [(span.line if span else None, "a fragment: TVM loads only a whole function or module")]
    return (fragment if others else []) + located_obstacles(upgrade(ir))
