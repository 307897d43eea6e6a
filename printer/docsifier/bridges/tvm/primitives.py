"""Primitive expressions: variables, literals, operators and vectors."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from typing import Any

from ...dialects import tvmscript as ts
from ...dialects.tvmscript.base import setting
from .builder import EXPR, REGIONS, Builder, BuildError, builds, builds_call, dtype_of
from .callables import builder_named
from .converter import VARIABLES, Converter, converts, handle_of
from .installed import BUFFER_OBJECTS, RELEASE, FloatImm, IntImm, Live, ffi, key_of, resolve, tvm, type_of
from .plain_values import OPERATORS, is_plain, on_plain_values
from .trials import attempt, trait, tried
from .values import STRINGS, attribute

_LARGEST_INT64 = 2**63 - 1
_LARGEST_FLOAT32 = 3.4028234663852886e38

ARITHMETIC: dict[str, tuple[str, Callable[[Live, Live], Live]]] = {
    "Add": ("+", operator.add),
    "Sub": ("-", operator.sub),
    "Mul": ("*", operator.mul),
    "Div": ("/", operator.truediv),
    "FloorDiv": ("//", operator.floordiv),
    "FloorMod": ("%", operator.mod),
    "BitwiseAnd": ("&", operator.and_),
    "BitwiseOr": ("|", operator.or_),
    "BitwiseXor": ("^", operator.xor),
    "LShift": ("<<", operator.lshift),
    "RShift": (">>", operator.rshift),
    "Mod": ("T.truncmod", tvm.tirx.truncmod),
    "Min": ("T.min", lambda a, b: resolve("T.min")(a, b)),
    "Max": ("T.max", lambda a, b: resolve("T.max")(a, b)),
}
COMPARISONS = {"EQ": "==", "NE": "!=", "LT": "<", "LE": "<=", "GT": ">", "GE": ">="}
_COMPARED_BY = {sign: name for name, sign in COMPARISONS.items()}
_UNARY: dict[str, Callable[[Any], Any]] = {
    "-": operator.neg,
    "+": operator.pos,
    "~": operator.invert,
    "not": operator.not_,
}
_CONVERTIBLE = (*REGIONS, "tirx.IterVar")
_ARGUMENTS = {
    "Broadcast": ("value", "lanes"),
    "Ramp": ("base", "stride", "lanes"),
    "Reduce": ("combiner", "source", "axis", "condition", "value_index", "init"),
    "Select": ("condition", "true_value", "false_value"),
    "Shuffle": ("vectors", "indices"),
    "TupleGetItem": ("tuple_value", "index"),
}


def operator_keys(*names: str) -> list[str]:
    """0.27 moved the operators from `tirx` to `prim`."""
    return [f"{namespace}.{name}" for name in names for namespace in ("prim", "tirx")]


def _name(obj: Live) -> str:
    return key_of(obj).rpartition(".")[2]


def arguments_of(obj: Live) -> list[Live]:
    """The fields of an expression, as its constructor takes them."""
    return [getattr(obj, field) for field in _ARGUMENTS[_name(obj)]]


def is_literal(obj: Live) -> bool:
    return type(obj) is IntImm or type(obj) is FloatImm


def is_int(obj: Live, value: int) -> bool:
    return type(obj) is IntImm and obj.value == value


@converts(*VARIABLES)
def convert_variable(obj: Live, c: Converter) -> ts.Expr:
    handle = handle_of(obj)
    if handle in c.scalars or handle in c.unread:
        c.pin()
    if handle in c.scalars:  # the name alone means the element
        return ts.Attribute(c.scalars[handle], "source" if RELEASE == "0.27" else "buffer")
    c.variables.setdefault(handle, False)
    return c.unread.pop(handle, None) or c.define(obj, None if obj.ty.is_missing() else c(obj.ty))


@builds(ts.Var)
def build_variable(node: ts.Var, b: Builder) -> Any:
    return b.define(node)


@converts("ir.GlobalVar")
def convert_global(obj: Live, _c: Converter) -> ts.Expr:
    return ts.GlobalRef(str(obj.name_hint))


@builds(ts.GlobalRef)
def build_global(node: ts.GlobalRef, b: Builder) -> Live:
    return b.module.global_var(node.name)


@converts("ir.IntImm", leaf=True)
def convert_int(obj: Live, c: Converter) -> ts.Expr | None:
    value, dtype = obj.value, c.dtype(obj) if BUFFER_OBJECTS else c.dtype_named(obj.ty)
    if not dtype:
        return None
    if dtype == "int32":
        return c.const(value)
    if dtype == "bool" and value in (0, 1):
        return ts.Const(bool(value), dtype)
    if dtype == "int64" or (value <= _LARGEST_INT64 and "int" in dtype and resolve(f"T.{dtype}") is not None):
        return c.const(value, dtype)
    return ts.call("T.IntImm", c.const(dtype), c.const(value))


@converts("ir.FloatImm")
def convert_float(obj: Live, c: Converter) -> ts.Expr | None:
    dtype, value = c.dtype(obj), obj.value
    if "float" not in dtype and not dtype.startswith("custom"):
        return None
    # The short form passes its argument through float32's range check.
    if resolve(f"T.{dtype}") is None or _LARGEST_FLOAT32 < abs(value) < float("inf"):
        return ts.call("T.FloatImm", c.const(dtype), ts.Const(value))
    return ts.Const(value, dtype)


@builds(ts.Const)
def build_literal(node: ts.Const, _b: Builder) -> Any:
    """With no dtype it stays a value of Python's, until it is clear what it is an operand of."""
    value, dtype = node.value, node.dtype
    if dtype is None:
        return value
    if dtype in ("int32", "int64", "bool") and isinstance(value, int):
        return IntImm(dtype, int(value))
    return builder_named(f"T.{dtype}")(value)


@converts(*STRINGS, leaf=True)
def convert_string(obj: Live, c: Converter) -> ts.Expr:
    text = obj.value
    node: ts.Expr | None = c.interned.get((text, None))
    return node or (ts.Text(str(text)) if "\n" in text and not BUFFER_OBJECTS else c.const(str(text)))


def dimension(obj: Live, c: Converter) -> Any:
    """An expression in a place where TVM takes a bare integer for an int64."""
    number = c.integer(obj)
    if number is None or number[1] != "int64":
        return attribute(obj, c) if number else c(obj)
    node = c.const(number[0])
    return c.placed(node, obj) if c.watched else node


def _operands(a: Live, b: Live, c: Converter) -> tuple[ts.Expr, ts.Expr]:
    if c.in_relax and not c.dtype(a) == c.dtype(b) == "int32":
        return (dimension(a, c), dimension(b, c)) if c.dtype(a) == c.dtype(b) else (attribute(a, c), attribute(b, c))
    return c(a), c(b)


def _is_rebuilt(obj: Live, build: Callable[[Live, Live], Live]) -> bool:
    """False if the operator would fold its operands, as it does in `x + 0`."""
    built = attempt(build, obj.a, obj.b)
    return type(built) is type(obj) and built.a.same_as(obj.a) and built.b.same_as(obj.b)


@converts(*operator_keys(*ARITHMETIC))
def convert_arithmetic(obj: Live, c: Converter) -> ts.Expr:
    name, a, b = _name(obj), obj.a, obj.b
    sign, build = ARITHMETIC[name]
    literals = is_literal(a) + is_literal(b)
    if c.dtype(a) != c.dtype(b) and not literals:  # the operator would cast one of them
        return ts.call(f"T.{name}", c(a), c(b))
    if literals or name == "Div":
        left, right = c(a), c(b)
        traits = trait(a, left, c), trait(b, right, c)
        if literals == 2 or not tried(name, traits, lambda: _is_rebuilt(obj, build), c):
            return ts.call(f"T.{name}", left, right)
    return ts.call(sign, *_operands(a, b, c)) if sign[0] == "T" else ts.BinaryOp(sign, *_operands(a, b, c))


@converts(*operator_keys(*COMPARISONS))
def convert_comparison(obj: Live, c: Converter) -> ts.Expr:
    name, a, b = _name(obj), obj.a, obj.b
    # Python itself evaluates a lambda, and turns `1 < x` round.
    if (is_literal(a) and (is_literal(b) or c.in_lambda)) or c.dtype(a) != c.dtype(b):
        return ts.call(f"T.{name}", c(a), c(b))
    return ts.BinaryOp(COMPARISONS[name], *_operands(a, b, c))


@converts(*operator_keys("And", "Or"))
def convert_logic(obj: Live, c: Converter) -> ts.Expr:
    name, a, b = _name(obj), obj.a, obj.b
    if c.in_lambda or c.dtype(obj) != "bool" or is_literal(a) or is_literal(b):
        return ts.call(f"T.{name}", c(a), c(b))
    return ts.BinaryOp(name.lower(), c(a), c(b))


def _node_class(name: str) -> Any:
    return resolve(f"T.{name}")


def _like(value: Any, other: Live) -> Live:
    """An operand of a comparison: a bare number takes the other's dtype, and a scalar the other's lanes."""
    dtype = ffi.dtype(dtype_of(other) or "int32")
    if isinstance(value, int | float):
        element = str(dtype.with_lanes(1))
        value = tvm.tirx.const(value, element if isinstance(value, int) or "float" in element else "float32")
    is_scalar = dtype_of(value) and ffi.dtype(dtype_of(value)).lanes == 1
    return tvm.tirx.Broadcast(value, dtype.lanes) if is_scalar and dtype.lanes > 1 else value


def _built_binary(sign: str, left: Any, right: Any, b: Builder) -> Any:
    if is_plain(left) and is_plain(right):
        return on_plain_values(sign, left, right)
    left, right = (b.expr(each) if key_of(each) in _CONVERTIBLE else each for each in (left, right))
    if sign in ("and", "or"):
        left, right = (tvm.tirx.const(each) if type(each) is bool else each for each in (left, right))
        if "x" not in dtype_of(left) + dtype_of(right):
            return build_operator(sign.title(), b, left, right)
        sign = "&" if sign == "and" else "|"
    if sign in _COMPARED_BY and (dtype_of(left) or dtype_of(right)):
        is_ordering = sign not in ("==", "!=") and not is_plain(left) and not BUFFER_OBJECTS  # these fold and widen
        left, right = (left, right) if is_ordering else (_like(left, right), _like(right, left))
        if not is_ordering and dtype_of(left) == dtype_of(right):
            return build_operator(_COMPARED_BY[sign], b, left, right)
        compared = OPERATORS[sign](left, right)
        return compared if isinstance(compared, EXPR) else compared.asobject()
    if sign not in OPERATORS:
        raise BuildError(f"TVM has no operator '{sign}'")
    return OPERATORS[sign](left, right)


@builds(ts.BinaryOp)
def build_binary(node: ts.BinaryOp, b: Builder) -> Any:
    if id(node) not in b.shared:
        left = b(node.a)
        is_decided = node.op in ("and", "or") and left is (node.op == "or")
        b.shared[id(node)] = left if is_decided else _built_binary(node.op, left, b(node.b), b)
    return b.shared[id(node)]


def build_operator(name: str, builder: Builder, /, a: Any, b: Any) -> Live:
    """`T.Add(a, b)` and the like, which neither fold nor cast."""
    with setting(builder, in_relax=False):
        a, b = builder.expr(a), builder.expr(b)
    lanes = "".join(dtype_of(a).partition("x")[1:])
    ty = tvm.ir.PrimType(f"bool{lanes}") if name in COMPARISONS else type_of(a)
    return builder.construct(_node_class(name), ty, a=a, b=b)


for _operator in (*ARITHMETIC, *COMPARISONS, "And", "Or"):
    if _node_class(_operator) is not None:
        builds_call(f"T.{_operator}")(functools.partial(build_operator, _operator))


@converts(*operator_keys("Not"))
def convert_not(obj: Live, c: Converter) -> ts.Expr:
    return ts.call("T.Not", c(obj.a)) if c.in_lambda else ts.UnaryOp("not", c(obj.a))


@converts(*operator_keys("BitwiseNot"))
def convert_inversion(obj: Live, c: Converter) -> ts.Expr:
    return ts.call("T.BitwiseNot", c(obj.a)) if is_literal(obj.a) else ts.UnaryOp("~", c(obj.a))


@builds(ts.UnaryOp)
def build_unary(node: ts.UnaryOp, b: Builder) -> Any:
    value = b(node.a)
    value = b.expr(value) if key_of(value) in _CONVERTIBLE else value
    if node.op == "not" and not is_plain(value):
        return b.construct(tvm.tirx.Not, type_of(value), a=value)
    return _UNARY[node.op](value)


@converts(*operator_keys("Cast"))
def convert_cast(obj: Live, c: Converter) -> ts.Expr | None:
    return ts.Cast(c.dtype(obj), c(obj.value)) if c.dtype(obj) else None


@builds(ts.Cast)
def build_cast(node: ts.Cast, b: Builder) -> Live:
    if id(node) not in b.shared:
        with setting(b, in_relax=False):
            b.shared[id(node)] = tvm.tirx.Cast(node.dtype, b.expr(b(node.value)))
    return b.shared[id(node)]


@builds(ts.Conditional)
def build_conditional(node: ts.Conditional, b: Builder) -> Any:
    condition = b(node.condition)
    if type(condition) is bool:
        return b(node.then if condition else node.otherwise)
    return tvm.tirx.if_then_else(condition, b(node.then), b(node.otherwise))


@converts(*operator_keys("Select", "Ramp", "Broadcast"), "te.Reduce", "tirx.Reduce")
def convert_constructed(obj: Live, c: Converter) -> ts.Expr:
    return ts.call(f"T.{_name(obj)}", *map(c, arguments_of(obj)))


@converts(*operator_keys("Shuffle"))
def convert_shuffle(obj: Live, c: Converter) -> ts.Expr:
    return ts.call("T.Shuffle", ts.List(c.each(obj.vectors)), ts.List(c.each(obj.indices)))


@converts(*operator_keys("Let"))
def convert_let(obj: Live, c: Converter) -> ts.Expr:
    return ts.LetExpr(c(obj.var), c(obj.value), c(obj.body))


@builds(ts.LetExpr)
def build_let(node: ts.LetExpr, b: Builder) -> Live:
    value = b.expr(b(node.value))
    var = b.define(node.var, type_of(value)) if type(node.var) is ts.Var else b(node.var)
    body = b.expr(b(node.body))
    return b.construct(tvm.tirx.Let, type_of(body), var=var, value=value, body=body)
