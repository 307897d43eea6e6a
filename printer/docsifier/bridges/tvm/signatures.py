"""What the functions of TensorIR and of Relax have in common: attributes, a symbol, and notes of their own."""

from __future__ import annotations

from typing import Any

from ...dialects import tvmscript as ts
from ...dialects.tvmscript.base import Body
from .builder import Builder, Notes, builds_call, first_field
from .installed import Live, class_fields, ffi, tvm


def visibility(attrs: dict[str, Live], name: str, *, implied: bool) -> dict[str, ts.Expr]:
    """The flag of a private function. A symbol that is the name, if that is `implied`, is taken out of `attrs`."""
    if "global_symbol" not in attrs:
        return {"private": ts.Const(True)}
    symbol = attrs["global_symbol"]
    if isinstance(symbol, str) and not isinstance(symbol, ffi.dtype) and symbol == name and implied:
        del attrs["global_symbol"]
    return {}


@builds_call("T.func_attr", "R.func_attr")
def build_attrs(b: Builder, attrs: dict[str, Any]) -> None:
    b.attrs |= attrs


def symbol_attrs(node: ts.BaseFunc, b: Builder) -> Live:
    """The attributes of the function whose body has just been built. Unless it is private, its name is its symbol."""
    is_private = not node.name or ("private" in node.flags and b(node.flags["private"]))
    return tvm.ir.make_node("ir.DictAttrs", **({} if is_private else {"global_symbol": node.name}) | b.attrs)


def function_notes(body: Body, cls: type) -> tuple[Notes, Body]:
    """The notes on a function's own fields, and its body without them."""
    fields = {field.name for field in class_fields(cls)}

    notes: Notes = {}
    rest: list[ts.Stmt] = []
    is_of_a_cast = False
    for stmt in reversed(body):
        if type(stmt) is not ts.Unspelled:
            is_of_a_cast = type(getattr(stmt, "value", None)) is ts.MatchCast  # it has a `ty` too
        elif (field := first_field(stmt.what)) in fields and not (field == "ty" != stmt.what and is_of_a_cast):
            notes = {stmt.what: stmt.value, **notes}
            continue
        rest.append(stmt)
    return notes, tuple(reversed(rest))
