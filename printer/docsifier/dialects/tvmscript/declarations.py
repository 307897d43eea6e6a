"""Declarations of free variables: `n = T.int64()`, `A = T.Buffer(...)`, `x: R.Tensor(...)` and TypeVars.

They are not part of the IR. The printer puts them back where the uses of each variable meet.
"""

from __future__ import annotations

from collections.abc import Sequence

from ...authoring import Frame, Hint, IRDocsifier, NameTable, Reader, UnlessUsed, doc, identical
from .atoms import Symbol, dtype_of, symbol_name
from .base import RELAX, Expr, Header, Printing, Reading, Var, dialect, setting
from .calls import Call
from .relax.types import is_relax_type
from .signatures import Signature, declared_by_signature
from .tir.buffers import BufferType


@dialect.node
class Unused(Header):
    """The declaration of a variable that nothing uses."""

    name: Hint[str]
    type: Expr


def _makes_variable(name: str | None) -> bool:
    return name is not None and (name == "T.handle" or dtype_of(name) is not None)


def type_declared_by(value: object) -> Expr | None:
    """The type of the variable that `x = value` declares, if it declares one."""
    if isinstance(value, BufferType):
        return None if "data" in value.keywords else value
    if isinstance(value, Call) and _makes_variable(value.op) and (value.op == "T.handle" or not value.args):
        return value if value.args or value.keywords else value.callee
    return None


def _declaration(name: doc.Expr, annotation: Expr, d: IRDocsifier) -> doc.Stmt | None:
    if isinstance(annotation, Symbol) and _makes_variable(annotation.name):
        return doc.Assign(name, doc.Call(d(annotation)))
    if type_declared_by(annotation) is annotation:
        return doc.Assign(name, d(annotation))
    return doc.Assign(name, None, d(annotation)) if is_relax_type(annotation) else None


@dialect.declares(Var)
def declare(var: Var, name: doc.Id, frame: Frame, d: IRDocsifier) -> list[doc.Stmt] | None:
    if declared_by_signature(var, name, frame, d):
        return []
    if d.token == RELAX:
        d.consult(_avoid_type_vars, var, name.name)
    with setting(d.state(Signature), frame=None):  # it goes in the body, even if the signature is what needs it
        stmt = _declaration(name, var.type, d) if isinstance(var.type, Expr) else None
    return None if stmt is None else [stmt]


def _avoid_type_vars(d: IRDocsifier, var: Var, name: str) -> None:
    """TVM refuses a declaration in Relax that hides a TypeVar, even one that only another function uses."""
    taken = d.state(Printing).type_vars
    d.root.on_exit(lambda: d.rename(var, NameTable(taken).take(name)) if name in taken else None)


@dialect.prints(Unused)
def print_unused(node: Unused, d: IRDocsifier) -> doc.Stmt | None:
    placeholder = doc.Id("_")
    stmt = _declaration(placeholder, node.type, d)
    if isinstance(stmt, doc.Assign):
        stmt.target = d.define(placeholder, None, node.name)
    return stmt


def looks_declared(stmt: doc.Assign, r: Reader) -> bool:
    """Whether a statement may be a declaration, judged without reading it."""
    if stmt.value is None:
        callee = stmt.annotation.callee if isinstance(stmt.annotation, doc.Call) else stmt.annotation
        return callee is not None and (symbol_name(callee, r) or "").startswith("R.")
    if stmt.annotation is not None or not isinstance(stmt.value, doc.Call):
        return False
    name = symbol_name(stmt.value.callee, r)
    return name in ("T.Buffer", "T.handle") or (not stmt.value.args and _makes_variable(name))


def several_declarations(stmt: doc.Assign, r: Reader) -> list[doc.Assign]:
    """`m, n = T.int64(), T.int64()` as one statement each; nothing for any other statement."""
    if not (isinstance(stmt.target, doc.Tuple) and isinstance(stmt.value, doc.Tuple)):
        return []
    if len(stmt.target.items) != len(stmt.value.items):
        return []
    parts = [doc.Assign(target, value) for target, value in zip(stmt.target.items, stmt.value.items, strict=True)]
    return parts if all(looks_declared(part, r) for part in parts) else []


def declared_in(body: Sequence[doc.Stmt], name: str, r: Reader) -> Var | None:
    """A new variable for `name`, if the first of these statements to assign it is a declaration."""
    for stmt in body:
        for each in several_declarations(stmt, r) or [stmt] if isinstance(stmt, doc.Assign) else ():
            if each.target.text == name:
                return _declared_variable(each, r)
    return None


def _declared_variable(stmt: doc.Assign, r: Reader) -> Var | None:
    """The new variable that a statement declares, if it is a declaration."""
    if not isinstance(stmt.target, doc.Id):
        return None
    if isinstance(stmt.value, doc.Call) and r.symbol(stmt.value.callee) == f"{dialect.name}.Var":
        generic: Var = r(stmt.value)
        return generic
    if not looks_declared(stmt, r):
        return None
    annotation = r(stmt.annotation) if stmt.annotation else type_declared_by(r.optional(stmt.value))
    return None if annotation is None else r.place(Var(stmt.target.name, annotation), stmt.target)


def read_declaration(stmt: doc.Assign, r: Reader) -> list[object] | None:
    var = _declared_variable(stmt, r)
    if var is None or var.type is None:
        return None
    known = r.scope.get(var.name)
    if (
        isinstance(known, Var)
        and (r.is_declared(known) or type(var.type) is Symbol)
        and identical(known.type, var.type)
    ):
        return []  # the signature, or an enclosing function, has introduced it already
    return [UnlessUsed(r.declare(var.name, var), r.place(Unused(var.name, var.type), stmt))]


@dialect.reads(doc.Assign, "TypeVar", "typing.TypeVar")
def read_type_var(stmt: doc.Assign, r: Reader) -> list[object]:
    match stmt:
        case doc.Assign(doc.Id(name), doc.Call(_, [doc.Literal(str() as given)], keywords), None) if not keywords:
            if given == name:
                r.state(Reading).type_vars.add(name)
                return []
    raise r.error(stmt, 'expected a symbolic dimension, such as n = TypeVar("n")')
