"""Expressions with no parts: literals, TVM's own names, and references to a module's functions."""

from __future__ import annotations

import functools
import math
import re
from types import EllipsisType

from ...authoring import IRDocsifier, Reader, doc, is_legal_name, nonfinite_name, nonfinite_value
from .base import NAMESPACES, Expr, Printing, Reading, dialect

_DTYPE = re.compile(r"T\.(bool|(?:u?int|b?float)\d+(?:_e\d+m\d+[a-z]*\d*[a-z]*?)?)(?:x(?:\d+|vscalex\d+))?")


@dialect.node
class Const(Expr):
    """`1`, `"text"` or `None`; with a dtype, `T.int64(1)`."""

    value: bool | int | float | complex | str | bytes | EllipsisType | None
    dtype: str | None = None


@dialect.node
class Symbol(Expr):
    """One of TVM's dotted names, such as `T.exp`, `T.int32` or `R.nn.relu`."""

    name: str


@dialect.node
class ModuleRef(Expr):
    """The enclosing module: `Module` or `cls`."""


@dialect.node
class GlobalRef(Expr):
    """A function of the enclosing module, by its symbol: `cls.main`."""

    name: str


@functools.lru_cache(maxsize=4096)
def dtype_of(name: str) -> str | None:
    """The dtype that a name such as `T.float16x4` constructs, if it is one."""
    return name[2:] if _DTYPE.fullmatch(name) else None


def text_of(node: object) -> str | None:
    """The value of a string literal."""
    return node.value if type(node) is Const and isinstance(node.value, str) else None


def dtype_named(node: object) -> str | None:
    """The dtype that `"int32"` or `T.int32` names."""
    return dtype_of(node.name) if type(node) is Symbol else text_of(node)


def number_in(argument: Expr) -> bool | int | float | None:
    """The number that the argument of `T.float32(...)` and the like stands for, if it is a literal."""
    if type(argument) is not Const or argument.dtype is not None:
        return None
    if isinstance(argument.value, str):
        return nonfinite_value(argument.value)
    return argument.value if isinstance(argument.value, int | float) else None


@dialect.prints(Const)
def print_const(node: Const, d: IRDocsifier) -> doc.Expr | None:
    value = node.value
    if node.dtype is None:
        return d.remember(node, doc.Literal(value))
    name = f"T.{node.dtype}"
    if not isinstance(value, (int, float)) or dtype_of(name) is None:
        return None
    literal = doc.Literal(nonfinite_name(value) if isinstance(value, float) and not math.isfinite(value) else value)
    return d.remember(node, doc.Call(d.symbol(name), [literal]))


@dialect.reads(doc.Literal)
def read_const(expr: doc.Literal, r: Reader) -> Const:
    return r.remember(expr, Const(expr.value))  # type: ignore[arg-type]


def spelled(name: str, d: IRDocsifier) -> doc.Expr:
    """One of TVM's names, as the text's release spells it."""
    return d.symbol(d.state(Printing).spelling.to_text.get(name, name))


@dialect.prints(Symbol)
def print_symbol(node: Symbol, d: IRDocsifier) -> doc.Expr | None:
    if not _is_tvm_name(node.name) or node.name in d.state(Printing).spelling.to_ir:
        return None
    return d.remember(node, spelled(node.name, d))


@functools.lru_cache(maxsize=4096)
def _is_tvm_name(name: str) -> bool:
    parts = name.split(".")
    return parts[0] in NAMESPACES and all(map(is_legal_name, parts))


def symbol_name(expr: doc.Expr, r: Reader) -> str | None:
    """The name that a Symbol for `expr` would have, if it is one of TVM's names."""
    name = r.symbol(expr)
    if name is None or name.partition(".")[0] not in NAMESPACES:
        return None
    return r.state(Reading).spelling.to_ir.get(name, name)


@dialect.reads(doc.Id)
def read_symbol(expr: doc.Id | doc.Attr, r: Reader) -> Expr | None:
    name = symbol_name(expr, r)
    if name is not None:
        return r.remember(expr, Symbol(name))
    return ModuleRef() if expr.text in ("Module", "cls") else None


@dialect.prints(ModuleRef)
def print_module_ref(_node: ModuleRef | GlobalRef, d: IRDocsifier) -> doc.Expr:
    state = d.state(Printing)
    state.alias_used = True
    return state.module_alias or d.symbol(state.module_name)


def name_in_module(d: IRDocsifier, symbol: str) -> str | None:
    """The name after `def`. For a symbol that the module lacks, the symbol itself if that is legal and no other's."""
    names = d.state(Printing).function_names
    return names.get(symbol) or (symbol if is_legal_name(symbol) and symbol not in names.values() else None)


@dialect.prints(GlobalRef)
def print_global_ref(node: GlobalRef, d: IRDocsifier) -> doc.Expr | None:
    name = d.consult(name_in_module, node.name)
    return None if name is None else doc.Attr(print_module_ref(node, d), name)
