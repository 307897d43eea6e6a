"""Finding out whether a spelling is exact, by building what TVM's parser would build from it.

Where TVM's own text would load as other IR, or not at all, the bridge writes something else. Each entry has what TVM
prints, what we print, and when:

- `T.tvm_storage_sync("shared")` becomes `T.Call("tirx.tvm_storage_sync", ["shared"], ret_ty="int32")`.
  The named builder gives other arguments or another type, or refuses, as `T.if_then_else` does pointers.
- `R.builtin.alloc_tensor(..., ty_args=...)` becomes `R.emit_with_ty("relax.builtin.alloc_tensor", [...], ty_args=...)`.
  The same, in Relax.
- `T.axis.spatial(n, i)` becomes `T.axis.spatial((0, n), i)`.
  The minimum is an int32 and the extent is not.
- `A[i]` as a region becomes `tvm.tirx.BufferRegion(A, [I.Range.from_min_extent(i, T.int64(1))])`.
  A subscript would give another extent.
- `tx = T.launch_thread(...)` becomes `T.attr(T.iter_var(tx, None, ...), "thread_extent", n)`.
  The thread has no domain, or another one.
- `A = T.decl_buffer(...)` becomes `T.add_to_parent(tvm.tirx.DeclBuffer(A, data=...))`.
  An attribute has mentioned `A` already.
- `A: T.Buffer(("n",))` becomes `A = T.match_buffer(A_handle, (n,))`.
  A signature cannot introduce `n` with its dtype.
- `@T.prim_func(s_tir=True)` becomes `T.func_attr({"s_tir": True})`.
  A parameter has a layout.
- `R.const("-inf", "float32")` becomes `R.const(T.float32("-inf").value, "float32")`.
  The constant is not finite.
- `lambda x, y: x or y` becomes `lambda x, y: T.Or(x, y)`.
  Always, since Python itself evaluates a lambda.
- `{"t": "int8"}` becomes `{"t": tvm.DataType("int8")}`.
  The attribute is a dtype.
- `range(T.uint8(4))` becomes `T.serial(T.uint8(4))`.
  The loop is unsigned or has 8 or 16 bits, which `range` would widen or refuse.
- `range(n + 1 - 1)` becomes `T.grid(n + 1 - 1)`.
  `range` would simplify the extent.
- `{"n": 1}` becomes `{"n": T.int32(1)}`.
  The attribute is an `IntImm`.
- `i < n`, `i + n` becomes `T.LT(i, n)`, `T.Add(i, n)`.
  The operands have different dtypes, which is ill-typed.
- `p == q == r` becomes `(p == q) == r`.
  Always.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import Any

from ...dialects.tvmscript import BinaryOp, Call, Const, Symbol, UnaryOp, Var
from .converter import Converter, handle_of
from .installed import Live, ffi, fields_of, items, key_of, tvm

_LARGEST_SIMPLIFIED = 500
_OPERANDS = frozenset({
    "a", "args", "b", "base", "body", "condition", "false_value", "indices", "lanes", "stride", "true_value", "value",
    "vectors",
})  # fmt: skip
_ARGUMENT_TYPES = ("ir.PointerType", "ir.StringType", "tirx.BufferType")


def attempt(build: Callable[..., Live] | None, *args: Any, **keywords: Any) -> Live:
    """What a builder of TVM's makes of some arguments, or None if there is no such builder or it refuses them."""
    try:
        return None if build is None else build(*args, **keywords)
    except Exception:
        return None


def same(a: Live, b: Live) -> bool:
    """Structural equality that does not descend into shared parts, which may be deeper than TVM's stack."""
    if not isinstance(a, ffi.Object) or not isinstance(b, ffi.Object):
        return a is b or (a is not None and b is not None and bool(ffi.structural_equal(a, b)))
    if a.__chandle__() == b.__chandle__():
        return True
    key = key_of(a)
    if key != key_of(b):
        return False
    if key == "ffi.Array":
        first, second = items(a), items(b)
        return len(first) == len(second) and all(map(same, first, second))
    if key in ("ir.Tuple", "relax.expr.Tuple"):
        return same(a.fields, b.fields)
    return bool(ffi.structural_equal(a, b))


def same_call(built: Live, call: Live) -> bool:
    """Whether two calls agree in all but the type of their results."""
    return key_of(built) == "ir.Call" and all(
        same(getattr(built, name), getattr(call, name)) for name in ("op", "args", "attrs", "ty_args")
    )


def can_simplify(exprs: Sequence[Live], dtype_of: Callable[[Live], str]) -> bool:
    """Whether TVM's simplifier can be given them. It recurses, and crashes on an operand that is not a number."""
    pending, seen = [(each, "") for each in exprs], set[int]()
    while pending:
        expr, place = pending.pop()
        if key_of(expr) == "ffi.Array":
            pending += [(each, place) for each in items(expr)]
        elif place == "args" and key_of(getattr(expr, "ty", None)) in _ARGUMENT_TYPES:
            continue
        elif not isinstance(expr, ffi.Object) or not dtype_of(expr) or len(seen) > _LARGEST_SIMPLIFIED:
            return False
        elif handle_of(expr) not in seen:
            seen.add(handle_of(expr))
            parts = [(each.getter(expr), each.name) for each in fields_of(expr) if each.name in _OPERANDS]
            pending += [part for part in parts if not isinstance(part[0], int | float | str)]
    return True


def new_analyzer() -> Live:
    return (getattr(tvm, "sym", None) or tvm.arith).Analyzer()


def simplified(expr: Live, dtype_of: Callable[[Live], str]) -> Live:
    """What TVM's simplifier makes of an expression, if it can be given that one."""
    if type(expr) is tvm.tirx.IntImm or isinstance(expr, tvm.tirx.Var) or not can_simplify([expr], dtype_of):
        return expr
    simpler = attempt(new_analyzer().simplify, expr)
    return expr if simpler is None else simpler


def tried(name: str, traits: Sequence[Hashable], trial: Callable[[], bool], c: Converter) -> bool:
    """The outcome of a trial of the builder `name`, which is run once for operands whose traits are known and alike."""
    if None in traits:
        return trial()
    key = (name, *traits)
    outcome = c.outcomes.get(key)
    if outcome is None:
        outcome = c.outcomes[key] = trial()
    return outcome


def trait(obj: Live, node: object, c: Converter) -> Any:
    """What a builder goes by: the value of a literal, and the kind and type of an operand that it leaves whole.

    None for anything that a builder may look inside, such as a load or a vector. `node` is what `obj` became.
    """
    if type(node) is Const:
        return (type(obj), node.value, node.dtype) if type(node.value) is not float else None
    if type(node) is Var or type(node) is BinaryOp or type(node) is UnaryOp:
        kind: object = type(obj)
    elif type(node) is Call and type(node.callee) is Symbol and key_of(obj) in ("ir.Call", "tirx.Call"):
        kind = node.callee.name
    else:
        return None
    ty = c.dtype(obj) or type_trait(obj.ty, c)
    return ty and (kind, ty)


def type_trait(ty: Live, c: Converter) -> Hashable:
    """A scalar or pointer type as plain data; None for any other."""
    if key_of(ty) != "ir.PointerType":
        return c.dtype_named(ty) or None
    element = c.dtype_named(ty.element_type)
    return (element, str(ty.storage_scope)) if element else None
