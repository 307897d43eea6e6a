"""Modules: `@I.ir_module class Module:`."""

from __future__ import annotations

from collections.abc import Iterator

from ...authoring import (
    Hint,
    IRDocsifier,
    NameTable,
    Reader,
    Scoped,
    SymbolTable,
    Unordered,
    did_you_mean,
    doc,
    instances,
    is_legal_name,
    walk,
)
from .atoms import GlobalRef, ModuleRef
from .base import MODULE, Body, Expr, Printing, Reading, Stmt, dialect, setting
from .declarations import looks_declared, type_declared_by
from .functions import Member, member_name, symbol_in


@dialect.node
class GlobalValue(Member):
    """A member that is not written with `def`, such as `name = R.ExternFunc("name")`."""

    value: Expr


@dialect.node
class Module(Stmt):
    """`module["main"]` finds a member. `header` holds the other statements, such as `I.module_attrs(...)`."""

    functions: SymbolTable[Unordered[tuple[Member, ...]]] = ()
    header: Scoped[Body] = ()
    name: Hint[str] = "Module"
    spelling: Hint[str | None] = None

    def __getitem__(self, symbol: str) -> Member:
        for member in self.functions:
            if member.name == symbol:
                return member
        raise KeyError(f"no function '{symbol}'{did_you_mean(str(symbol), [each.name for each in self.functions])}")

    def __contains__(self, symbol: object) -> bool:
        return any(member.name == symbol for member in self.functions)

    def __iter__(self) -> Iterator[str]:
        return (member.name for member in self.functions)


def function_names(node: Module) -> dict[str, str]:
    """The name after `def` for each symbol."""
    symbols = [symbol for member in node.functions if isinstance(symbol := getattr(member, "name", None), str)]
    names = NameTable(filter(is_legal_name, symbols))
    return {symbol: symbol if is_legal_name(symbol) else names.take(symbol) for symbol in dict.fromkeys(symbols)}


@dialect.prints(Module)
def print_module(node: Module, d: IRDocsifier) -> doc.Stmt | None:
    state = d.state(Printing)
    if state.in_function or d.token == MODULE or any(isinstance(stmt, Member) for stmt in node.header):
        return None
    name = d.options.name or node.name
    if not is_legal_name(name) or name in d.names.reserved or name in ("ds", dialect.name, d.options.module_alias):
        name = "Module"
    with setting(state, module_name=name, function_names=function_names(node)), d.frame(token=MODULE) as members:
        header = d.block(node.header)
        d.statements(node.functions)
        header += _global_infos(d)
    return doc.Class(doc.Id(name), [*header, *members.stmts], [d.symbol("I.ir_module")])


def _global_infos(d: IRDocsifier) -> list[doc.Stmt]:
    """Those that rules pooled through `add_global_info`."""
    entries = [(d(name), doc.List(d.each(infos))) for name, infos in d.global_infos.items() if infos]
    return [doc.ExprStmt(doc.Call(d.symbol("I.module_global_infos"), [doc.Dict(entries)]))] if entries else []


@dialect.reads(doc.Class)
def read_module(stmt: doc.Class, r: Reader) -> Module:
    state, name = r.state(Reading), r.name_of(stmt.name)
    decorators = [r.symbol(each.callee if isinstance(each, doc.Call) else each) or "" for each in stmt.decorators]
    if [each.rpartition(".")[2] for each in decorators] != ["ir_module"]:
        raise r.error(stmt.name, "a class in TVMScript needs the one decorator @I.ir_module")
    if state.in_function or r.token == MODULE:
        raise r.error(stmt.name, "a module cannot be inside a function or another module")
    if stmt.bases:
        raise r.error(stmt.bases[0], "a module with a base class holds Python code, which a script cannot")
    state.symbols = dict(_symbols(stmt))
    with r.frame(token=MODULE):
        r.define(name, ModuleRef(), same=lambda _declared: False)
        body = r.statements(stmt.body)
    state.symbols = {}
    members = tuple([each for each in body if isinstance(each, Member)])
    return Module(members, tuple([each for each in body if not isinstance(each, Member)]), name, str(state.spelling))


def _symbols(stmt: doc.Class) -> Iterator[tuple[str, str]]:
    comments: list[str] = []
    for each in stmt.body:
        if isinstance(each, doc.Comment):
            comments.append(each.text)
            continue
        name = each.name if isinstance(each, doc.Function) else each.target if isinstance(each, doc.Assign) else None
        if comments and isinstance(name, doc.Id):
            yield name.name, symbol_in(comments, name.name)
        comments = []


@dialect.prints(GlobalValue, token=MODULE)
def print_global_value(node: GlobalValue, d: IRDocsifier) -> list[doc.Stmt] | None:
    if type_declared_by(node.value) is not None:
        return None
    name, comment = member_name(node, d)
    value = d(node.value)
    return None if d.is_generic(value) else [*comment, doc.Assign(name, value)]


@dialect.reads(doc.Assign, token=MODULE)
def read_global_value(stmt: doc.Assign, r: Reader) -> GlobalValue | None:
    if isinstance(stmt.target, doc.Index | doc.Attr) or looks_declared(stmt, r):
        return None
    if stmt.value is None or stmt.annotation is not None:
        raise r.error(stmt, "expected a member of the module, such as name = R.ExternFunc(...)")
    return GlobalValue(symbol_in(r.comments, r.name_of(stmt.target)), r(stmt.value))


@dialect.lints(Module)
def lint_symbols(node: Module) -> Iterator[tuple[object, str]]:
    symbols: set[str] = set()
    for member in node.functions:
        if member.name in symbols:
            yield member, f"the module has two functions called '{member.name}'"
        symbols.add(member.name)
    is_whole = all(each.name in symbols for each in instances(node, GlobalRef))
    for each in () if is_whole else walk(node):
        if type(each) is GlobalRef and each.name not in symbols:
            yield each, f"the module has no function '{each.name}'{did_you_mean(each.name, list(symbols))}"
