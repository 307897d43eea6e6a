"""The text as a whole: its spelling, its header of imports and TypeVars, and which language a fragment is in."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress

from ...authoring import IRDocsifier, Options, Reader, Reuse, doc
from .atoms import Const, Symbol
from .base import RELAX, Printing, Reading, dialect
from .calls import Call
from .expressions import Attribute, BinaryOp, Cast, Dict, List, Tuple, UnaryOp
from .functions import BaseFunc, Member
from .module import Module
from .python_scopes import note_function_scopes
from .relax.dataflow import Branch
from .spellings import DEFAULT, NOT_UPGRADED, detect, spelling_named
from .tir.buffers import Load, Region

_RELAX_FRAGMENT = "statements of a Relax function"
dialect.own_comments += [
    _RELAX_FRAGMENT,
    r"from tvm\.script import (?:ir|tirx?|relax) as \w+",
    r"from tvm\.tirx\.layout import Axis",
    r"from tilelang import language as \w+",
    "from typing import TypeVar",
    f"{NOT_UPGRADED}.*",
]


def _asks_for_upgrade(options: Options) -> bool:
    return options.spelling is not None and spelling_named(options.spelling).release == DEFAULT.release


@dialect.converts
def convert(ir: object, options: Options) -> object:
    """Text of 0.26 often looks like that of 0.27, so the spelling that the IR remembers cannot decide this."""
    if not _asks_for_upgrade(options):
        return ir
    from .upgrade import upgrade

    return upgrade(ir)


@dialect.before_printing
def begin_printing(d: IRDocsifier) -> None:
    state = d.state(Printing)
    roots = d.program if isinstance(d.program, tuple | list) else [d.program]
    remembered = next((getattr(root, "spelling", None) for root in roots if isinstance(root, Module | BaseFunc)), None)
    if d.options.spelling is not None:
        state.spelling = spelling_named(d.options.spelling)
    elif isinstance(remembered, str):
        with suppress(ValueError):
            state.spelling = spelling_named(remembered)
    if any(isinstance(root, Branch) for root in roots):
        d.use_token(RELAX)
        d.root.stmts.append(doc.Comment(_RELAX_FRAGMENT))
    whole = any(isinstance(root, Module | Member) for root in roots)
    if _asks_for_upgrade(d.options):
        from .upgrade.obstacles import obstacles

        d.header += [doc.Comment(NOT_UPGRADED + each) for each in obstacles(d.program)]
    d.root.on_exit(lambda: d.header.extend(_header(d, whole)))


def _context(d: IRDocsifier) -> Hashable:
    state = d.state(Printing)
    return state.spelling, state.module_name, bool(state.function_names), d.token


dialect.reuse = Reuse(
    frozenset({Const, Symbol, Call, BinaryOp, UnaryOp, Cast, Attribute, Tuple, List, Dict, Load, Region}), _context
)


def _header(d: IRDocsifier, whole: bool) -> list[doc.Stmt]:
    state, renamed = d.state(Printing), d.options.prefixes
    classic = state.spelling.classic
    used = d.prefixes_used | ({"T"} if classic or state.spelling.tilelang else set())  # its import marks the spelling
    if not (whole or state.type_vars or classic or used & renamed.keys() & {"I", "T", "R"}):
        return []
    imports = ["typing import TypeVar"] if state.type_vars else []
    for prefix, module in (("I", "ir"), ("T", "tir" if classic else "tirx"), ("R", "relax")):
        if prefix in used and state.spelling.tilelang:
            imports += [f"tilelang import language as {renamed.get(prefix, prefix)}"] if prefix == "T" else []
        elif prefix in used:
            imports.append(f"tvm.script import {module} as {renamed.get(prefix, prefix)}")
            imports += ["tvm.tirx.layout import Axis"] if module == "tirx" else []
    future = [doc.Import("__future__", [("annotations", None)]), doc.Blank()] if state.spelling.type_parameters else []
    type_vars = [
        doc.Assign(doc.Id(name), doc.Call(doc.Id("TypeVar"), [doc.Literal(name)])) for name in sorted(state.type_vars)
    ]
    return [
        *future,
        *(doc.Comment(f"from {line}") for line in imports),
        *([doc.Blank()] if imports else []),
        *type_vars,
    ]


@dialect.repairs
def repair_names(text: str) -> tuple[str, Callable[[list[doc.Stmt]], None]] | None:
    from .repair import repair  # a text that parses need not wait for its patterns to compile

    return repair(text)


@dialect.before_reading
def begin_reading(stmts: Sequence[doc.Stmt], r: Reader) -> None:
    r.state(Reading).spelling = detect(r.text)
    if r.state(Reading).spelling.tilelang:
        note_function_scopes(stmts, r)
    if doc.Comment(_RELAX_FRAGMENT) in stmts:
        r.use_token(RELAX)
