"""Mentions that no definition covers, and that are no fault: in TileLang's dumps, in macros, in the Relax of 2022."""

from __future__ import annotations

import builtins
import functools
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from ...authoring import FreeName, bodies_of, children, defined_by, fields_of, imported_in, instances, is_node, walk
from .assignments import Binding
from .atoms import Const, GlobalRef, Symbol, text_of
from .base import Expr, Stmt, Var, dialect
from .calls import Call, op_of
from .expressions import Attribute, Lambda
from .functions import BaseFunc, LocalFunction, OtherFunc, is_classic
from .module import Module
from .relax.function import Function
from .spellings import TILELANG
from .statements import Evaluate
from .tir.blocks import Access, Block
from .tir.buffers import BLOCK_ALLOCATION, Allocate, BufferType, Load
from .tir.loops import For, Loop
from .tir.prim_func import PrimFunc, is_schedulable
from .tir.scopes import Scope
from .verbatim import Verbatim, VerbatimExpr, parsed

Mentions = Iterator[tuple[object, Any]]

_CONTAINERS = frozenset({tuple, list, dict})
_TYPES_OF_2022 = frozenset({"Tensor", "Tuple", "Shape", "Object", "Callable"})
_NAMES_OF_2022 = frozenset({*_TYPES_OF_2022, "relax", "relay", "tir", "meta", "_"})


def _mentions(part: object, cls: type) -> Mentions:
    """Each Var or FreeName in some IR, after the node that holds it."""
    for holder in walk(part):
        for each in (parts := children(holder)):
            if type(each) is cls or type(each) in _CONTAINERS:
                yield from _held(holder, parts, cls)
                break


def _held(holder: object, pending: list[object], cls: type) -> Mentions:
    """Those that are among some of a node's own fields, or in the containers there."""
    for each in pending:
        if type(each) is cls:
            yield holder, each
        elif not is_node(each):
            pending += children(each)


def _has_free_names(part: object) -> bool:
    return FreeName in map(type, walk(part))


def _names(part: object) -> set[str]:
    return {each.name for each in walk(part) if type(each) is Var}


# TensorIR as TileLang's passes leave it


def _own_mentions(stmt: Stmt) -> Mentions:
    """The variables that a statement mentions outside its bodies."""
    fields = [getattr(stmt, field.name) for field in fields_of(stmt) if not field.scoped]
    yield from _mentions(fields, Var)
    yield from _held(stmt, fields, Var)


def _supplied(stmt: Stmt) -> list[Var]:
    """The declared variable that gets its value here. TVM prints so what was mentioned ahead of its definition."""
    given: object = None
    if type(stmt) is Scope and isinstance(stmt.head, Call) and stmt.head.op == "T.launch_thread" and stmt.head.args:
        given = stmt.head.args[0]
    elif type(stmt) is Allocate and stmt.op in (BLOCK_ALLOCATION, "T.alloc_buffer"):
        given = stmt.keywords.get("data")
        given = given.value if type(given) is Attribute and given.name == "data" else given
    return [given] if type(given) is Var and given.type is not None else []


def _only_describes(stmt: Stmt) -> bool:
    """Whether nothing in a statement is evaluated."""
    return type(stmt) is Access or (type(stmt) is Evaluate and op_of(stmt.value) in ("T.func_attr", "T.sblock_attr"))


def _is_storage(var: Var) -> bool:
    return type(var.type) is BufferType or var.type == Symbol("T.handle") or op_of(var.type) == "T.handle"


def _is_tilelangs(function: PrimFunc, stmts: list[Stmt]) -> bool:
    has_key = any((text_of(key) or "").startswith(("tl.", "tl_")) for key, _ in function.attrs.entries)
    return has_key or any(type(stmt) is Block and stmt.name == "tilelang_root" for stmt in stmts)


@dialect.excuses(PrimFunc)
def excuse_descriptions(function: PrimFunc) -> Mentions:
    """Attributes and `T.reads` may name a buffer or a thread that is defined further in.

    TileLang does not keep them up to date, so there they also name loop variables, and buffers that are gone. It also
    defines a variable again once its scope has ended, as in the producer and the consumer of a pipeline.
    """
    stmts = [each for each in walk(function.body, outside=(Expr,)) if isinstance(each, Stmt)]
    own_mentions = functools.cache(lambda position: list(_own_mentions(stmts[position])))
    positions = {id(stmt): position for position, stmt in enumerate(stmts)}
    defined, ahead = set[int](), dict[int, int]()
    for position, stmt in enumerate(stmts):
        own = defined_by(stmt)
        matched = [var for _, var in _mentions(own, Var) if any(field.pattern for field in fields_of(stmt))]
        defined.update(map(id, own))
        ahead |= {id(var): position for var in [*own, *matched] if _is_storage(var) or type(stmt) is Scope}
        ahead |= {id(var): position for var in _supplied(stmt)}
    tilelang = _is_tilelangs(function, stmts)
    if _is_expansion(function):
        yield from (each for each in _mentions(function, Var) if id(each[1]) not in defined)
    for position, stmt in enumerate(stmts):
        if _only_describes(stmt):
            mentions: Iterable[tuple[object, Any]] = own_mentions(position)
        elif tilelang and type(stmt) is For:
            mentions = _mentions(stmt.keywords.get("annotations"), Var)
        elif tilelang and type(stmt) is Allocate and stmt.op == "T.Buffer":  # declared for an attribute's sake
            mentions = (each for each in own_mentions(position) if id(each[1]) in ahead)
        else:
            continue
        for holder, var in mentions:
            stale = tilelang and (id(var) in defined or _is_storage(var))
            if stale or ahead.get(id(var), -1) > position:
                yield holder, var
    for stmt, _, in_scope in _scopes(function, _supplied):
        yield from (each for each in (own_mentions(positions[id(stmt)]) if in_scope else ()) if id(each[1]) in in_scope)
    if tilelang:
        yield from ((stmt, var) for stmt, new, _ in _scopes(function, defined_by) for var in new)


def _is_expansion(function: PrimFunc) -> bool:
    """TileLang expands a tile operator into a function such as `_gemm_ssr()`, which uses the kernel's variables."""
    return not function.params and function.name.startswith("_") and not is_schedulable(function.flags)


def _scopes(function: PrimFunc, given: Callable[[Stmt], list[Var]]) -> Iterator[tuple[Stmt, list[Var], set[int]]]:
    """Each statement, those of the variables `given` by it that were not in scope, and the ids of all that now are."""
    in_scope, seen = set[int](), set[int]()
    pending: list[tuple[Iterator[Stmt], list[int]]] = [(iter(function.body), [])]
    while pending:
        stmt = next(pending[-1][0], None)
        if stmt is None:
            in_scope.difference_update(pending.pop()[1])
        elif isinstance(stmt, Stmt) and id(stmt) not in seen:
            seen.add(id(stmt))
            pending += [(iter(body), []) for body in reversed(bodies_of(stmt).values())]
            new = [var for var in given(stmt) if id(var) not in in_scope]
            in_scope.update(map(id, new))
            pending[-1][1].extend(map(id, new))
            yield stmt, new, in_scope


# Python's own names


@dialect.excuses(PrimFunc, Function, OtherFunc, of=FreeName)
def excuse_python(function: BaseFunc) -> Mentions:
    """Python's built-in functions and types, what it binds by itself, and TileLang's decorators."""
    if not _has_free_names(function):
        return
    own, unscoped = _names(function), set(_without_variables(function))
    for holder, free in _mentions(function, FreeName):
        if free.name in unscoped:
            yield holder, free
        built_in = getattr(builtins, free.name, None)
        called = type(holder) is Call and holder.callee is free
        if free.name not in own and built_in and (called or isinstance(built_in, type)):
            yield holder, free
    yield from (each for each in _mentions(function.decorators, FreeName) if each[1].name == "tilelang")


def _without_variables(function: BaseFunc) -> Iterator[str]:
    """The names that a function binds by `import` or `:=`, and in TileLang by a `def` in an inner block."""
    for each in walk(function):
        if type(each) is LocalFunction and TILELANG in (function.spelling or ""):
            yield each.var.name
        elif type(each) is VerbatimExpr or type(each) is Verbatim:
            if (stmt := parsed(each.text)) is not None:
                yield from imported_in([stmt])
            if ":=" in each.text:
                yield from (name.name for name in children(each.names) if type(name) is FreeName)


@dialect.excuses(PrimFunc, Function, OtherFunc, of=FreeName)
def excuse_later_names(function: BaseFunc) -> Mentions:
    """A macro or a lambda in a function looks its names up when it is called, so they may be defined below it."""
    macros = [each for each in walk(function) if type(each) in (OtherFunc, Lambda) and each is not function]
    macros = list(filter(_has_free_names, macros))
    own = _names(function) if macros else set()
    for macro in macros:
        local = _names([stmt.target for stmt in walk(macro.body) if type(stmt) in (Binding, Loop)])
        local |= _names([stmt.var for stmt in walk(macro.body) if type(stmt) in (For, Allocate)])
        yield from (each for each in _mentions(macro, FreeName) if each[1].name in own and each[1].name not in local)


@dialect.excuses(OtherFunc, of=FreeName)
def excuse_unhygienic(macro: OtherFunc) -> Mentions:
    """With `hygienic=False`, a macro takes its names from where it is called."""
    if any(type(each) is Call and each.keywords.get("hygienic") == Const(False) for each in macro.decorators):
        yield from _mentions(macro, FreeName)


@dialect.excuses(Module, of=FreeName)
def excuse_siblings(module: Module) -> Mentions:
    """A macro goes by its bare name. So did every function, until there was `cls`."""
    modern = any(
        type(each) is GlobalRef or (type(each) is PrimFunc and is_schedulable(each.flags) and not is_classic(each))
        for each in walk(module)
    )
    bare = {each.name for each in module.functions if type(each) is OtherFunc or not modern}
    for member in filter(_has_free_names, module.functions):
        names = bare - _names(member)
        yield from (each for each in _mentions(member, FreeName) if each[1].name in names)


# The Relax of 2022


def is_of_2022(ir: object) -> bool:
    return any(map(_is_of_2022, ir.functions if type(ir) is Module else [ir]))


def _is_of_2022(function: object) -> bool:
    """Whether a function has types without a prefix, or the `R.call_tir` that takes a shape and a dtype."""
    for each in instances(function, Call, Load, Var) if type(function) is Function else ():
        head = each.callee if type(each) is Call else each.buffer if type(each) is Load else getattr(each, "type", None)
        if type(head) is FreeName and head.name in _TYPES_OF_2022:
            return True
        if op_of(each) == "R.match_shape" or (op_of(each) == "R.call_tir" and "dtype" in each.keywords):
            return True
    return False


@dialect.excuses(Function, of=FreeName)
def excuse_2022(function: Function) -> Mentions:
    """Its parser knew some names by itself, and took a new name in a shape for a new dimension."""
    if _is_of_2022(function):
        shapes = [each.type for each in walk(function) if type(each) is Var]
        shapes += [each.args[1:] for each in walk(function) if op_of(each) == "R.match_shape"]
        known = _NAMES_OF_2022 | {each.name for each in walk(shapes) if type(each) is FreeName}
        yield from (each for each in _mentions(function, FreeName) if each[1].name in known)
