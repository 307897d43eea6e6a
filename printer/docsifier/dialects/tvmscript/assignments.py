"""Statements with `=`: bindings, lets and assignments, and which of them a line is."""

from __future__ import annotations

from ...engine import Def, IRDocsifier, Reader, doc
from .atoms import ModuleRef, Symbol, symbol_name
from .base import MODULE, RELAX, TIR, Expr, Printing, Reading, Stmt, Var, dialect
from .calls import Call
from .declarations import read_declaration, several_declarations, type_declared_by
from .expressions import Attribute
from .relax.types import is_relax_type
from .tir.blocks import axis_from
from .tir.buffers import Load, buffer_from, read_store
from .tir.scopes import opens_scope
from .variables import Target, define_annotated, define_target, read_target, read_typed


@dialect.node
class Binding(Stmt):
    """`x = value`, `x: type = value`, `a, b = value`, or just `x: type`.

    In Relax it is a binding. In TensorIR it is a mutable scalar, or anything else that TVM can name.
    """

    value: Expr | None
    target: Def[Target]


@dialect.node
class Let(Stmt):
    """`x: T.let[type] = value`, which is `x: type = value` in classic spelling. The variable never changes."""

    value: Expr
    var: Def[Var]


@dialect.node
class Assign(Stmt):
    """`x = value` for an `x` of TensorIR that is defined already, or `x.field = value`."""

    target: Expr
    value: Expr


def _has_own_statement(value: Expr) -> bool:
    """Whether `x = value` reads as something more specific."""
    if type(value) is Call and type(value.callee) is Symbol and value.callee.name.startswith("R."):
        return False
    if isinstance(value, ModuleRef) or type_declared_by(value) is not None or opens_scope(value):
        return True
    return buffer_from(value) is not None or axis_from(value) is not None


def _annotation_means_let(classic: bool, token: str) -> bool:
    return classic and token == TIR


def _is_let_annotation(annotation: object) -> bool:
    head = annotation.buffer if isinstance(annotation, Load) else annotation
    return isinstance(head, Symbol) and head.name == "T.let"


@dialect.prints(Binding)
def print_binding(node: Binding, d: IRDocsifier) -> doc.Stmt | None:
    value, target = node.value, node.target
    annotation = target.type if isinstance(target, Var) else None
    if d.token == MODULE:
        return None
    if value is None:
        if annotation is None or is_relax_type(annotation):
            return None
    elif annotation is None:
        if isinstance(target, Var) and _has_own_statement(value):
            return None
    elif _is_let_annotation(annotation) or _annotation_means_let(d.state(Printing).spelling.classic, d.token):
        return None
    printed = None if value is None else d(value)
    if not isinstance(target, Var):
        return None if opens_scope(value) or axis_from(value) else doc.Assign(define_target(target, d), printed)
    name, annotated = define_annotated(target, d)
    return doc.Assign(name, printed, annotated)


@dialect.prints(Let)
def print_let(node: Let, d: IRDocsifier) -> doc.Stmt | None:
    value = d(node.value)
    name, annotation = define_annotated(node.var, d)
    if annotation is None:
        return doc.Assign(name, value, d.symbol("T.let"))
    if _annotation_means_let(d.state(Printing).spelling.classic, d.token) and not _is_let_annotation(node.var.type):
        return doc.Assign(name, value, annotation)
    return doc.Assign(name, value, doc.Index(d.symbol("T.let"), [annotation]))


@dialect.prints(Assign)
def print_assign(node: Assign, d: IRDocsifier) -> doc.Stmt | None:
    if isinstance(node.target, Var):
        reassigns = _reassigns(d.state(Printing).spelling.classic, d.token)
        if not reassigns or d.is_declared(node.target) or _has_own_statement(node.value):
            return None
    elif not isinstance(node.target, Attribute):
        return None
    return doc.Assign(d(node.target), d(node.value))


def _reassigns(classic: bool, token: str) -> bool:
    """Whether `x = value` changes an existing `x`, rather than shadowing it."""
    return not classic and token not in (RELAX, MODULE)


@dialect.reads(doc.Assign)
def read_assignment(stmt: doc.Assign, r: Reader) -> object:
    target = stmt.target
    if isinstance(target, doc.Index | doc.Attr):
        if stmt.value is None or stmt.annotation is not None:
            raise r.error(stmt.annotation or stmt, "only a name can be annotated")
        return read_store(target, stmt.value, r) if isinstance(target, doc.Index) else Assign(r(target), r(stmt.value))
    if (declared := read_declaration(stmt, r)) is not None:
        return declared
    if stmt.annotation is not None:
        return _read_annotated(stmt, stmt.annotation, r)
    assert stmt.value is not None
    if isinstance(target, doc.Id):
        return _read_named(target, r(stmt.value), r)
    if several := several_declarations(stmt, r):
        return [node for each in several for node in read_declaration(each, r) or r.statements([each])]
    return Binding(r(stmt.value), read_target(target, r))


def _read_annotated(stmt: doc.Assign, annotation: doc.Expr, r: Reader) -> Stmt:
    if stmt.value is None:
        return Binding(None, read_typed(stmt.target, r(annotation), r))
    value = r(stmt.value)
    if symbol_name(annotation, r) == "T.let":
        return Let(value, read_typed(stmt.target, None, r))
    if isinstance(annotation, doc.Index) and symbol_name(annotation.value, r) == "T.let":
        if len(annotation.indices) != 1:
            raise r.error(annotation, "T.let takes one type")
        return Let(value, read_typed(stmt.target, r(annotation.indices[0]), r))
    var = read_typed(stmt.target, r(annotation), r)
    return Let(value, var) if _annotation_means_let(r.state(Reading).spelling.classic, r.token) else Binding(value, var)


def _read_named(target: doc.Id, value: Expr, r: Reader) -> object:
    if isinstance(value, ModuleRef):
        r.define(target.name, value, same=lambda _declared: False)
        return []
    if buffer := buffer_from(value):
        return buffer.named(target, r)
    known = r.scope.get(target.name)
    if isinstance(known, Var) and not r.is_declared(known) and _reassigns(r.state(Reading).spelling.classic, r.token):
        return Assign(known, value)
    return Binding(value, read_typed(target, None, r))


@dialect.reads(doc.AugAssign)
def read_augmented(stmt: doc.AugAssign, r: Reader) -> object:
    if isinstance(stmt.target, doc.Tuple | doc.List):
        raise r.error(stmt.target, f"'{stmt.op}=' needs a single target")
    return read_assignment(doc.Assign(stmt.target, doc.BinOp(stmt.op, stmt.target, stmt.value)), r)
