"""Python that has no meaning as IR, such as `try`, `del` or `yield`, kept as text with a hole for each name.

The holes hold the program's variables, so that they may be renamed, and compare as they do anywhere else.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeAlias, TypeVar

from ...authoring import (
    UNLIMITED,
    Def,
    FreeName,
    Hint,
    IRDocsifier,
    ParseError,
    Reader,
    assigned_in,
    doc,
    imported_in,
    is_legal_name,
    logical_lines,
    names_in,
    parse_script,
    render,
    targets_of,
    with_names,
)
from . import assignments, module  # noqa: F401  (their rules must be registered first, to be tried last)
from .atoms import GlobalRef, ModuleRef, Symbol
from .base import Expr, Printing, Reading, Stmt, Var, dialect
from .tir import loops  # noqa: F401
from .variables import define_bare, read_bare

D = TypeVar("D", bound=doc.Doc)

Names: TypeAlias = tuple[Expr | str, ...]
"""What each hole stands for. A string is a name that a function, class or comprehension within the text binds."""

_HOLE = "__"
_STATEMENTS = (doc.ChainAssign, doc.Raise, doc.Delete, doc.Global, doc.Clause, doc.Compound, doc.Async)
_IN_FUNCTIONS = (doc.Import, doc.Class)
_WITH_TARGETS = (doc.Assign, doc.AugAssign, doc.For, doc.With)
_EXPRESSIONS = (doc.Await, doc.Yield, doc.Named)


@dialect.node
class Verbatim(Stmt):
    """A statement as `text`, with `__` for each of `names`. `defines` are those that it is the first to bind."""

    text: str
    defines: Def[tuple[Var, ...]] = ()
    names: Names = ()
    commented: Hint[str | None] = None
    """The text with its comments, if it has any."""


@dialect.node
class VerbatimExpr(Expr):
    """The same for an expression. A new name before `:=` stays a free name."""

    text: str
    names: Names = ()


class _Outer(set[str]):
    """The names that `global` and `nonlocal` have listed. While that holds, the reader's scope has `global x`."""


def is_simple_target(target: doc.Expr | None) -> bool:
    """Whether it is made of names and tuples alone."""
    pending = [target]
    for each in pending:
        if isinstance(each, doc.Tuple | doc.List):
            pending += each.items
        elif each is not None and type(each) is not doc.Id:
            return False
    return True


def _has_odd_target(stmt: Any) -> bool:
    if type(stmt.target) is doc.Id:
        return False
    if isinstance(stmt, doc.Assign | doc.AugAssign) and isinstance(stmt.target, doc.Index | doc.Attr):
        return getattr(stmt, "annotation", None) is not None
    return not is_simple_target(stmt.target)


def _without_comments(stmt: doc.Doc) -> str:
    return "\n".join(["    " * level + code for level, code, _ in logical_lines([stmt]) if code])


def parsed(text: str) -> doc.Stmt | None:
    """The statement that the text of one of these nodes is, if it is one."""
    try:
        stmts = parse_script(text, limits=UNLIMITED)
    except ParseError:
        return None
    return stmts[0] if len(stmts) == 1 else None


def _with_holes(source: D, r: Reader) -> tuple[D, Names]:
    names: list[Expr | str] = []

    def swap(name: doc.Expr, is_local: bool) -> doc.Expr:
        names.append(r.name_of(name) if is_local else r(name))
        return doc.Id(_HOLE)

    return with_names(source, swap, lambda name: type(r(name)) in (Symbol, GlobalRef)), tuple(names)


def _filled(template: D, names: Names, d: IRDocsifier) -> D | None:
    """None unless there is a name for each hole."""
    if not all(is_legal_name(name) or type(name) in (Var, FreeName, Symbol, ModuleRef, GlobalRef) for name in names):
        return None
    docs = [doc.Id(name) if isinstance(name, str) else d(name) for name in names]
    holes: list[doc.Expr] = []

    def filled_with(fillers: Sequence[doc.Expr]) -> D:
        holes.clear()

        def fill(hole: doc.Expr, _is_local: bool) -> doc.Expr:
            holes.append(hole)
            return fillers[len(holes) - 1] if len(holes) <= len(fillers) else hole

        return with_names(template, fill)

    filled = filled_with(docs)
    if [hole.text for hole in holes] != [_HOLE] * len(docs) or not all(each.text for each in docs):
        return None
    meant = iter(names)

    def free_from_capture(name: doc.Expr, is_local: bool) -> doc.Expr:
        if not isinstance(next(meant), str) and is_local:
            d.symbol(name.text or "")  # the variable gets another name
        return name

    if str in map(type, names):
        with_names(filled_with([doc.Id(each.text or "") for each in docs]), free_from_capture)
    return filled


def read_verbatim(stmt: doc.Stmt, r: Reader) -> Verbatim:
    listed = stmt.names if type(stmt) is doc.Global else ()
    hiding = listed if getattr(stmt, "keyword", "") == "global" else imported_in([stmt])
    for name in hiding:
        if type(r.scope.get(name)) is Var:
            r.define(name, FreeName(name), same=lambda _declared: False)
    for name in listed:
        r.state(_Outer).add(r.define(f"global {name}", name))
    new = [name for name in assigned_in([stmt]) if _is_new(name, r) and name not in hiding]
    defines = tuple([r.place(read_bare(doc.Id(name), r), stmt) for name in new])
    template, names = _with_holes(replace(stmt, comment=None), r)
    text, commented = _without_comments(template), render(template)
    return Verbatim(text, defines, names, commented if "#" in commented and commented != text else None)


def _is_new(name: str, r: Reader) -> bool:
    known = r.scope.get(name)
    return f"global {name}" not in r.scope and (type(known) is not Var or r.is_declared(known))


for _cls in _STATEMENTS:
    dialect.reads(_cls)(read_verbatim)


@dialect.reads(doc.Import)
@dialect.reads(doc.Class)
def read_in_function(stmt: doc.Stmt, r: Reader) -> Verbatim | None:
    is_module = any("ir_module" in render(each) for each in getattr(stmt, "decorators", ()))
    return read_verbatim(stmt, r) if r.state(Reading).in_function and not is_module else None


@dialect.reads(doc.Assign)
@dialect.reads(doc.AugAssign)
@dialect.reads(doc.For)
@dialect.reads(doc.With)
def read_odd_target(stmt: doc.Stmt, r: Reader) -> Verbatim | None:
    """`a, *b = c`, `for x.y in z` and a store to a name from outside the function."""
    is_outer = r.state(_Outer) and any(f"global {name}" in r.scope for name in names_in(targets_of(stmt)))
    return read_verbatim(stmt, r) if is_outer or _has_odd_target(stmt) else None


def _note_outer(d: IRDocsifier, *names: str) -> None:
    d.state(_Outer).update(names)


def _has_outer(d: IRDocsifier, *names: str) -> bool:
    return not d.state(_Outer).isdisjoint(names)


@dialect.prints(Verbatim)
def print_verbatim(node: Verbatim, d: IRDocsifier) -> doc.Stmt | None:
    template = parsed(node.commented or node.text)
    if template is None or _without_comments(template) != node.text:
        return None
    for var in node.defines:
        define_bare(var, d)
    stmt = _filled(template, node.names, d)
    if type(stmt) is doc.Global:
        d.consult(_note_outer, *stmt.names)
    if isinstance(stmt, _WITH_TARGETS):
        return stmt if _has_odd_target(stmt) or d.consult(_has_outer, *names_in(targets_of(stmt))) else None
    kept: Sequence[type] = _STATEMENTS + _IN_FUNCTIONS if d.state(Printing).in_function else _STATEMENTS
    return stmt if type(stmt) in kept else None


@dialect.reads(doc.Await)
@dialect.reads(doc.Yield)
@dialect.reads(doc.Named)
def read_verbatim_expr(expr: doc.Expr, r: Reader) -> VerbatimExpr:
    template, names = _with_holes(expr, r)
    return VerbatimExpr(render(template), names)


@dialect.prints(VerbatimExpr)
def print_verbatim_expr(node: VerbatimExpr, d: IRDocsifier) -> doc.Expr | None:
    match parsed(node.text):
        case doc.ExprStmt(doc.Comprehension(_, _, clauses) as template):
            is_kept = not all(is_simple_target(clause.target) for clause in clauses)
        case doc.ExprStmt(template):
            is_kept = isinstance(template, _EXPRESSIONS)
        case _:
            return None
    return _filled(template, node.names, d) if is_kept and render(template) == node.text else None
