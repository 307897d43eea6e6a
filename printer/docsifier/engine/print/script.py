"""The whole way from IR to text: analyse scopes, dispatch to Docs, render. fast_path.py tries shortcuts first."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from ...ir.faults import MALFORMED
from ...ir.schema import NODE, kinds, schemas
from ...ir.scopes import ClosedExpressions, analyse_scopes
from ...ir.stack import collector_paused, deeper
from ...ir.traverse import walk
from ...syntax import doc
from ...syntax.render import render
from .. import comments
from ..dialect import Dialect
from ..options import Options
from ..tables import Dialects, Tables, listed
from . import generic
from .docsifier import IRDocsifier, Job
from .recovery import Journal, Plan

Default = Callable[[], Dialect] | None
"""Gives the dialect that will read the text if the IR has none of its own."""


class MalformedError(ValueError):
    """Raised under `strict=True` for a node that does not match its declaration."""


def script(ir: object, dialect: Dialects | None, options: Options, default: Default = None) -> str:
    with collector_paused():
        job = analyse(ir, dialect, options, default)
        return dispatch_and_render(job)


def analyse(
    ir: object, dialect: Dialects | None, options: Options, default: Default, closed: ClosedExpressions | None = None
) -> Job:
    """Find the faults, the variables that need a declaration, and the dialects whose rules apply."""
    scopes = analyse_scopes(ir, closed=closed)
    for fault in scopes.faults if options.strict else ():
        if fault.kind in MALFORMED:
            raise MalformedError(fault.describe())
    tables = Tables([*listed(dialect), *dialects_in(scopes.schemas)] or ([default()] if default else []))
    for convert in tables.converters if options.spelling is not None and not scopes.is_malformed else ():
        if (converted := deeper(convert, ir, options)) is not ir:
            ir, scopes = converted, analyse_scopes(converted)
    return Job(ir, scopes, tables, tables.with_prefixes(options, default), generic.print_value)


def dispatch_and_render(job: Job, docsifier: Callable[[Job, Plan, Journal], IRDocsifier] = IRDocsifier) -> str:
    """An attempt that learns something it should have known earlier, such as that a rule fails, is made again."""
    plan = Plan()
    while True:
        d = docsifier(job, plan, Journal())
        try:
            stmts = deeper(_dispatch, d)
            if not _learns(d) and (text := deeper(_render, d, stmts)) is not None:
                return text
        finally:
            for part in (d.dispatcher, d.declarations, d.recorder, d.frames, d):
                vars(part).clear()  # they refer to each other, so every Doc would wait for the garbage collector


def _dispatch(d: IRDocsifier) -> list[doc.Stmt]:
    ir = d.program
    with d.root:
        for dialect in () if d.options.generic else d.tables.dialects:
            for hook in dialect.print_hooks:
                hook(d)
        if _is_body(ir):
            d.statements(ir)
            holds_program = any(isinstance(stmt, doc.Function | doc.Class) for stmt in d.root.stmts)
            if len(ir) == 1 or type(ir) is list or holds_program:  # it would not read back as this container
                d.root.stmts.insert(0, doc.Comment(comments.SEQUENCES[type(ir)]))
        else:
            stmts = d.statement(ir)
            if not d.options.verbose_expr and len(stmts) == 1 and isinstance(stmts[0], doc.ExprStmt):
                d.root.stmts.clear()
            d.root.stmts += stmts
    renamed = [each.name for each in d.tables.dialects if each.name in d.options.prefixes.keys() & d.prefixes_used]
    imports = [doc.Comment(f"import {name} as {d.options.prefixes[name]}") for name in renamed]
    stmts = [*imports, *d.header, *d.faults.unreached(), *d.root.stmts]
    if d.pool.unknown_keys or (d.pool.used_keys() and not d.options.show_meta):
        stmts += [doc.Blank(), doc.Comment(comments.OMITTED)]
    return [*d.pool.tables(), *stmts] if d.options.show_meta else stmts


def _is_body(ir: Any) -> bool:
    items = ir if type(ir) in (list, tuple) else ()
    return bool(items) and all(kinds[type(each)] == NODE and schemas[type(each)].structural for each in items)


def _learns(d: IRDocsifier) -> bool:
    """Whether the attempt found a reason to make another, which is then in the plan."""
    plan = d.plan
    # A prefix that the text uses anywhere is no variable's name, even where the two would not meet.
    prefixes = {"ds", *(each.name for each in d.tables.dialects)} & d.prefixes_used
    if not d.dispatcher.incomplete and d.declarations.escaped - plan.pinned:  # placeholders cause false escapes
        plan.pinned |= d.declarations.escaped  # they were used outside their frames, so declare them at the top
    elif clashes := prefixes & d.names.given - plan.reserved:
        plan.reserved |= clashes
    elif d.pool.unknown_keys & d.pool.used_keys():
        plan.explicit_unknowns = True  # an omitted entry and a pooled one would have the same index
    elif not plan.changed:
        return False
    plan.changed = False
    return True


def _render(d: IRDocsifier, stmts: list[doc.Stmt]) -> str | None:
    """None if some rule made a Doc that cannot be rendered. The next attempt finds out which."""
    options, underline = d.options, d.recorder.annotate(stmts)
    try:
        return render(
            stmts,
            indent_spaces=options.indent_spaces,
            width=options.width,
            black_format=options.black_format,
            underline=underline,
            unmarked=d.recorder.unrecorded,
            print_line_numbers=options.print_line_numbers,
            num_context_lines=options.num_context_lines,
        )
    except Exception:
        if d.plan.check_docs:
            raise
        d.plan.check_docs = True
        return None


def dialects_in(classes: Iterable[type]) -> list[Dialect]:
    owners = (schemas[base].dialect for cls in classes for base in cls.__mro__ if base in schemas)
    return list({owner: None for owner in owners if isinstance(owner, Dialect)})


def dialects_of(ir: object) -> list[Dialect]:
    """The dialects whose nodes some IR has, the root's first."""
    return dialects_in(dict.fromkeys(map(type, walk(ir))))
