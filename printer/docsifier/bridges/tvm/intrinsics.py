"""Calls in TensorIR. One is written by its name if that builds the same call, and otherwise as `T.Call`."""

from __future__ import annotations

from itertools import repeat
from typing import Any

from ...dialects.tvmscript import Attribute, Call, Const, Expr, List, Symbol, call
from .callables import spelling_of
from .converter import Converter, converts
from .installed import IntImm, Live, array_size, items, key_of, resolve, tvm
from .trials import attempt, same, same_call, trait, tried, type_trait
from .values import STRINGS, entries_of, field_values, table

DTYPE_FIRST, DTYPE_LAST = 1, 2
_LLVM = ("tirx.call_llvm_intrin", "tirx.call_llvm_pure_intrin")
_SPECIAL = (*_LLVM, "tirx.call_ffi_kernel", "tirx.cuda.func_call")


def as_written(obj: Live, c: Converter) -> Live:
    """What the text of an argument evaluates to: a bare literal is one of Python's."""
    if type(obj) is IntImm and c.dtype(obj) == "int32":
        return obj.value
    return str(obj.value) if key_of(obj) in STRINGS else obj


def python_keywords(attrs: Live) -> dict[str, Live]:
    """What the text of some attributes evaluates to."""
    return {str(name): _as_python(value) for name, value in entries_of(attrs).items()}


def _as_python(value: Live) -> Live:
    if key_of(value) == "ffi.Array":
        return [_as_python(item) for item in items(value)]
    return str(value) if isinstance(value, str) else value


def type_value(ty: Live, c: Converter) -> Any:
    """A type where a value is expected."""
    if dtype := c.dtype_named(ty):
        return c.const(dtype)
    node = c(ty)
    made = Call(node) if type(node) is Symbol else node
    return Attribute(made, "ty") if key_of(ty) == "ir.PointerType" else made


def attrs_value(attrs: Live, c: Converter) -> Expr:
    if key_of(attrs) == "ir.DictAttrs":
        return table(entries_of(attrs), c)
    return Call(Symbol("tvm.ir.make_node"), (Const(key_of(attrs)),), field_values(attrs, c))


def _number(args: list[Live]) -> int | None:
    return int(args[0].value) if args and type(args[0]) is IntImm else None


def _by_name(obj: Live, op_name: str, c: Converter) -> Expr | None:
    name, place = spelling_of(op_name)
    args, ty = items(obj.args), obj.ty
    nodes = tuple(map(c, args))
    if op_name in _SPECIAL or obj.attrs is not None or array_size(obj.ty_args):
        return _with_keywords(obj, op_name, list(nodes), c)
    traits = [type_trait(ty, c), *map(trait, args, nodes, repeat(c))]
    if not tried(op_name, traits, lambda: _with_keywords(obj, op_name, list(nodes), c) is not None, c):
        return None
    if place in (DTYPE_FIRST, DTYPE_LAST):
        nodes = (type_value(ty, c), *nodes) if place == DTYPE_FIRST else (*nodes, type_value(ty, c))
    return Call(c.symbol(name), nodes)


def _with_keywords(obj: Live, op_name: str, nodes: list[Any], c: Converter) -> Expr | None:
    """The call by its name, if the builder of that name makes this very call of what the text would give it."""
    name, place = spelling_of(op_name)
    args, ty = items(obj.args), obj.ty
    values = [as_written(arg, c) for arg in args]
    if op_name in _LLVM and (intrinsic := attempt(tvm.target.codegen.llvm_get_intrinsic_name, _number(args))):
        nodes[0], values[0] = Const(str(intrinsic)), str(intrinsic)
    if place in (DTYPE_FIRST, DTYPE_LAST):
        index = 0 if place == DTYPE_FIRST else len(args)
        nodes.insert(index, type_value(ty, c))
        values.insert(index, c.dtype_named(ty) or ty)
    keywords, given = field_values(obj.attrs, c), python_keywords(obj.attrs)
    if op_name == "tirx.call_ffi_kernel":
        keywords["ret_ty"], given["ret_ty"] = type_value(ty, c), ty
    if op_name == "tirx.cuda.func_call" and values and isinstance(values[-1], str):
        given["source_code"] = values.pop()
        nodes.pop()
        keywords["source_code"] = Const(given["source_code"])
        if (dtype := c.dtype_named(ty)) != "void":
            keywords["return_type"], given["return_type"] = type_value(ty, c), dtype or ty
    built = attempt(resolve(name), *values, **given)
    return Call(c.symbol(name), tuple(nodes), keywords) if same_call(built, obj) and same(built.ty, ty) else None


def declared_result(module: Live, name: str) -> Live:
    """The type that the parser gives a call of a module's function. One that is not at hand returns nothing."""
    if module is None or name not in module.global_var_map_:
        return tvm.ir.TupleType([])
    return getattr(module[name], "ret_type", None)


def _is_plain_global_call(obj: Live) -> bool:
    return key_of(obj.op) == "ir.GlobalVar" and obj.attrs is None and not obj.ty_args


def _returns_as_declared(c: Converter, obj: Live) -> bool:
    name = str(obj.op.name_hint)
    c.callees[name] = declared_result(c.module, name)
    return same(c.callees[name], obj.ty)


def convert_intrinsic(obj: Live, op_name: str | None, c: Converter) -> Expr:
    """`op_name` is None if what is called is not an operator."""
    if op_name is not None:
        if op_name == "tirx.buffer_data" and len(obj.args) == 1 and obj.attrs is None and not obj.ty_args:
            buffer = obj.args[0]
            if same(getattr(attempt(tvm.tirx.buffer.buffer_data, buffer), "ty", None), obj.ty):
                return Attribute(c(buffer), "data")
        elif named := _by_name(obj, op_name, c):
            return named
    elif _is_plain_global_call(obj) and c.consult(_returns_as_declared, obj):
        return Call(c(obj.op), c.each(obj.args))
    keywords: dict[str, Expr] = {}
    if obj.attrs is not None:
        keywords["attrs"] = attrs_value(obj.attrs, c)
    if obj.ty_args:
        keywords["ty_args"] = List(tuple([type_value(ty, c) for ty in items(obj.ty_args)]))
    if not obj.ty.is_missing():
        keywords["ret_ty"] = type_value(obj.ty, c)
    return call("T.Call", c(obj.op) if op_name is None else c.const(op_name), List(c.each(obj.args)), **keywords)


@converts("ir.Op")
def convert_op(obj: Live, c: Converter) -> Expr:
    return call("tvm.ir.Op.get", c.const(str(obj.name)))
