"""What all functions share: symbols, decorators, signatures and attributes."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import field
from typing import Any, TypeVar

from ...authoring import Def, Hint, IRDocsifier, Pattern, Reader, Scoped, SymbolName, doc, legalise
from .atoms import Symbol, name_in_module
from .base import TIR, Body, Expr, Printing, Reading, Stmt, Var, dialect
from .calls import Keywords, op_of, print_keywords
from .declarations import declared_in
from .expressions import Dict
from .parameters import Passing, keep_names, print_defaults, read_passing, with_passing
from .signatures import Signature, reading_signature
from .statements import Evaluate
from .tir.scopes import print_statements
from .variables import define_annotated, define_named, read_typed

_SYMBOL = re.compile(r'symbol: ("(?:[^"\\]|\\.)*")')
dialect.own_comments.append(_SYMBOL.pattern)


@dialect.node
class Member(Stmt):
    """Something that a module defines. `name` is its symbol."""

    name: SymbolName[str]


@dialect.node
class BaseFunc(Member):
    """`flags` are the keywords of the decorator that makes it a function, and `decorators` any others above that.

    If a parameter is more than a name and a type, `decorators` begins with a Passing: Python evaluates both outside.
    """

    params: Pattern[Def[tuple[Var, ...]]] = ()
    ret: Expr | None = None
    body: Scoped[Body] = ()
    flags: Keywords = field(default_factory=dict)
    decorators: tuple[Expr, ...] = ()
    spelling: Hint[str | None] = None

    @property
    def passing(self) -> Passing | None:
        return self.decorators[0] if self.decorators and type(self.decorators[0]) is Passing else None

    @property
    def attrs(self) -> Dict:
        """Everything that the body's `T.func_attr` or `R.func_attr` statements set."""
        tables = [stmt.value.args[0] for stmt in self.body if sets_attrs(stmt) and stmt.value.args]  # type: ignore[attr-defined]
        return Dict(tuple(entry for table in tables if isinstance(table, Dict) for entry in table.entries))


@dialect.node
class OtherFunc(BaseFunc):
    """A function that is neither `T.prim_func` nor `R.function`, such as a macro."""


@dialect.node
class LocalFunction(Stmt):
    """A `def` inside a function. `var` names it, in its own body too, so `function.name` is empty."""

    var: Def[Var]
    function: BaseFunc


F = TypeVar("F", bound=BaseFunc)

Printer = Callable[[Any, doc.Expr, IRDocsifier], doc.Function | None]
PRINTERS: dict[type, Printer] = {}
"""For each class of function, how to print one under a given name."""

DECORATORS: set[str] = set()
"""The decorators that have a class of their own."""


def sets_attrs(stmt: Stmt) -> bool:
    return type(stmt) is Evaluate and op_of(stmt.value) in ("T.func_attr", "R.func_attr")


def is_classic(function: BaseFunc) -> bool:
    return (function.spelling or "").startswith("classic")


def symbol_in(comments: Sequence[str], name: str) -> str:
    for comment in reversed(comments):
        if match := _SYMBOL.fullmatch(comment):
            try:
                return str(json.loads(match[1]))
            except ValueError:
                break
    return name


def member_name(node: Member, d: IRDocsifier) -> tuple[doc.Expr, list[doc.Stmt]]:
    """The name to define a member by, and the comment that keeps any other symbol. TVM ignores it, and we read it."""
    symbol = d.options.name if node is d.program and d.options.name else node.name
    name = d.consult(name_in_module, symbol) or legalise(symbol)
    return doc.Id(name), [] if symbol == name else [doc.Comment(f"symbol: {json.dumps(symbol)}")]


@dialect.prints(BaseFunc)
def print_member_function(node: BaseFunc, d: IRDocsifier) -> list[doc.Stmt] | None:
    if d.state(Printing).in_function or type(node) not in PRINTERS:
        return None
    name, comment = member_name(node, d)
    function = PRINTERS[type(node)](node, name, d)
    return None if function is None else [*comment, function]


@dialect.prints(LocalFunction)
def print_local_function(node: LocalFunction, d: IRDocsifier) -> doc.Stmt | None:
    function = node.function
    if not d.state(Printing).in_function or function.name or type(function) not in PRINTERS or not d.absorb(function):
        return None
    name = define_named(node.var, d) if node.var.type is None else d.declare(node.var)
    return PRINTERS[type(function)](function, name, d)


def print_function(
    node: BaseFunc,
    name: doc.Expr,
    d: IRDocsifier,
    *,
    token: str,
    decorator: str | None,
    flags: Keywords,
    body: Callable[[], None],
) -> doc.Function | None:
    """`body` adds the statements to the current frame."""
    state, signature = d.state(Printing), d.state(Signature)
    passing = node.passing
    decorators, keywords = d.each(node.decorators[bool(passing) :]), print_keywords(flags, d)
    defaults = print_defaults(passing, len(node.params), d) if passing else []
    if keywords is None or defaults is None:
        return None
    if decorator is not None:
        decorators.append(doc.Call(d.symbol(decorator), [], keywords) if keywords else d.symbol(decorator))
    outer, state.in_function = state.in_function, True
    try:
        with d.frame(node, token=token) as frame:
            type_vars = signature.begin(frame, node.params)
            with d.matching():
                if passing or decorator is None:
                    keep_names(node.params, passing, (node.params, node.ret, node.body), d)
                    params = [doc.Param(d(param), d.optional(param.type)) for param in node.params]
                else:
                    params = [doc.Param(*define_annotated(param, d)) for param in node.params]
            returns = d.optional(node.ret)
            signature.frame = None
            body()
    finally:
        state.in_function, signature.frame = outer, None
    if passing:
        params = with_passing(params, passing, defaults)
    if state.spelling.type_parameters:
        type_params = [doc.Param(each) for each in sorted(type_vars, key=lambda each: each.name)]
        return doc.Function(name, params, frame.stmts, returns, decorators, type_params)
    d.consult(_note_type_vars, *(each.name for each in type_vars))
    return doc.Function(name, params, frame.stmts, returns, decorators)


def _note_type_vars(d: IRDocsifier, *names: str) -> None:
    d.state(Printing).type_vars.update(names)


def flags_of(stmt: doc.Function, r: Reader) -> Keywords | None:
    """The keywords of the innermost decorator; None if it has other arguments."""
    decorator = stmt.decorators[-1]
    if not isinstance(decorator, doc.Call):
        return {}
    return None if decorator.args else {name: r(value) for name, value in decorator.keywords.items()}


def read_function(
    stmt: doc.Function, r: Reader, cls: type[F], *, token: str, flags: Keywords | None, body: Callable[[], Body]
) -> Stmt:
    """`body` reads the statements in the current frame. `flags` is None if no decorator belongs to `cls`."""
    state, name = r.state(Reading), r.name_of(stmt.name)
    local, symbol = state.in_function, symbol_in(r.comments, name)
    decorators = r.each(stmt.decorators if flags is None else stmt.decorators[:-1])
    var = read_typed(stmt.name, None, r) if local else None
    passing, plain = read_passing(stmt.params, r)
    if passing:
        stmt, decorators = copy(stmt), (passing, *decorators)
        stmt.params = plain
    for param in stmt.type_params:
        if param.default is not None or (param.annotation is not None and param.annotation.text != "int"):
            raise r.error(param.default or param.annotation or param, "a symbolic dimension can be bound only by int")
    state.in_function = True
    with r.frame(token=token) as frame:
        with reading_signature(stmt, frame, declared_in, r):
            assigned = {each.target.text for each in stmt.body if type(each) is doc.Assign}
            params = tuple([_read_param(param, assigned, r) for param in stmt.params])
            ret = r.optional(stmt.returns)
        statements = body()
    state.in_function = local
    function = cls("" if local else symbol, params, ret, statements, flags or {}, decorators, str(state.spelling))
    return function if var is None else LocalFunction(var, r.place(function, stmt))


def _read_param(param: doc.Param, assigned: set[str | None], r: Reader) -> Var:
    annotation = r.optional(param.annotation)
    if param.name.text in assigned:
        r.lookup(r.name_of(param.name))  # the body may declare it, as it does one that is defined twice
    return read_typed(param.name, annotation, r)


def _print_other(node: OtherFunc, name: doc.Expr, d: IRDocsifier) -> doc.Function | None:
    last = node.decorators[-1] if node.decorators else None
    innermost = last.name if isinstance(last, Symbol) else None if getattr(last, "args", ()) else op_of(last)
    if node.flags or innermost in DECORATORS:
        return None
    return print_function(
        node, name, d, token=TIR, decorator=None, flags={}, body=lambda: print_statements(node.body, d)
    )


PRINTERS[OtherFunc] = _print_other


@dialect.reads(doc.Function)
def read_other(stmt: doc.Function, r: Reader) -> Stmt:
    return read_function(stmt, r, OtherFunc, token=TIR, flags=None, body=lambda: r.statements(stmt.body))
