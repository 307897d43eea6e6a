"""The script of MLIR: each operation is a call of its own name. docs/mlir.md shows the forms."""

from __future__ import annotations

import keyword
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from ...authoring import IRDocsifier, Reader, doc, is_legal_name, name_hint
from .aliases import Texts
from .nodes import Block, CustomOp, IsolatedCustomOp, IsolatedOp, Label, Module, Op, Region, Value, dialect
from .script_texts import (
    ScriptTexts,
    print_entries,
    print_text,
    print_tokens,
    read_entries,
    read_text,
    read_tokens,
    strings_in,
)  # fmt: skip
from .traits import custom_class, generic_class, region_class

_TAKEN = ("ds", "mlir", "metadata", "float", "complex")
_GROUPED = re.compile(r"#(?=\d+$)")


# Names


@lru_cache(maxsize=4096)
def _dotted(name: str) -> str | None:
    """`scf.for` is `scf.for_`."""
    words = [word + "_" * keyword.iskeyword(word.rstrip("_")) for word in name.split(".")]
    is_taken = words[0] in _TAKEN[:3] or name in _TAKEN
    return ".".join(words) if all(map(is_legal_name, words)) and not is_taken else None


def _print_name(name: str, d: IRDocsifier) -> doc.Expr:
    dotted = _dotted(name)
    return d.symbol(dotted) if dotted else doc.Index(d.symbol("mlir.op"), [doc.Literal(name)])


def _read_name(callee: doc.Expr, r: Reader) -> str | None:
    match callee:
        case doc.Index(owner, [doc.Literal(str(name))]) if r.symbol(owner) == "mlir.op":
            return name
    dotted = r.symbol(callee)
    return None if dotted is None else _undotted(dotted)


@lru_cache(maxsize=4096)
def _undotted(dotted: str) -> str | None:
    name = ".".join(word[:-1] if keyword.iskeyword(word.rstrip("_")) else word for word in dotted.split("."))
    return name if _dotted(name) == dotted else None


def _define(value: object, d: IRDocsifier) -> doc.Expr:
    hint = _GROUPED.sub("_", name_hint(value))
    return d.define(value, hint=f"v{hint}" if hint[:1].isdigit() else hint)


# The arguments that are not operands


def _word(d: IRDocsifier, name: str, args: Iterable[doc.Expr]) -> doc.Expr:
    return doc.Call(d.symbol(f"mlir.{name}"), list(args))


def _print_extras(node: Op | CustomOp | Module, d: IRDocsifier, *, symbol: bool) -> list[doc.Expr]:
    named = {"symbol": node.symbol if symbol else None, "loc": node.location}
    return [_word(d, name, [doc.Literal(text)]) for name, text in named.items() if text is not None]


def _print_dictionaries(node: Op | Module, d: IRDocsifier) -> tuple[list[doc.Expr], dict[str, doc.Expr]]:
    """Attributes are a dict, and properties are keywords where they can be."""
    args: list[doc.Expr] = [] if node.attributes is None else [print_entries(node.attributes, d)]
    properties = node.properties
    if not isinstance(properties, dict):
        return args + ([] if properties is None else [_word(d, "properties", [print_text(properties, d)])]), {}
    if properties and all(map(is_legal_name, properties)):
        return args, {key: print_text(value, d) for key, value in properties.items()}
    return [*args, _word(d, "properties", [print_entries(properties, d)])], {}


def _read_arguments(call: doc.Call, args: Sequence[doc.Expr], r: Reader, allowed: str) -> dict[str, Any]:
    """By the name of its field, what each argument gives."""
    fields: dict[str, Any] = {}
    operands = []
    for arg in args:
        word = (r.symbol(arg.callee) or "") if type(arg) is doc.Call else ""
        if isinstance(arg, doc.Call) and word in _WORDS:
            name, value = _WORDS[word], _read_word(word, arg, r)
        elif type(arg) is doc.List:
            name, value = "successors", r.each(arg.items)
        elif type(arg) is doc.Dict:
            name, value = "attributes", read_entries(arg, r)
        elif "operands" in allowed:
            operands.append(r(arg))
            continue
        else:
            name = "operands"
        if name in fields or name not in allowed.split():
            raise r.error(arg, f"this gives {name} {'again' if name in fields else 'where none are taken'}")
        fields[name] = value
    if call.keywords:
        if "properties" in fields or "properties" not in allowed:
            raise r.error(call, "keywords are properties, and these have no place here")
        fields["properties"] = {key: read_text(value, r) for key, value in call.keywords.items()}
    return fields | ({"operands": tuple(operands)} if operands else {})


_WORDS = {
    "mlir.symbol": "symbol", "mlir.loc": "location", "mlir.results": "results", "mlir.types": "operand_types",
    "mlir.properties": "properties", "mlir.resources": "resources", "mlir.syntax": "syntax", "mlir.aliases": "aliases",
}  # fmt: skip


def _read_word(word: str, call: doc.Call, r: Reader) -> object:
    match word, call.args:
        case "mlir.results" | "mlir.types", _:
            return tuple([read_text(each, r) for each in call.args])
        case "mlir.aliases", [doc.Dict()]:
            return r.state(ScriptTexts).texts.aliases
        case "mlir.properties" | "mlir.resources", [content]:
            return read_entries(content, r) if type(content) is doc.Dict else read_text(content, r)
        case "mlir.symbol" | "mlir.loc" | "mlir.syntax", [doc.Literal(str(text))]:
            return text
    raise r.error(call, f"{word} takes one {'dict' if word == 'mlir.aliases' else 'string'}")


# Regions and blocks


def _print_parameters(values: Iterable[Value], d: IRDocsifier) -> list[doc.Param]:
    params = []
    for value in values:
        annotation = None if value.type is None and value.location is None else print_text(value.type, d)
        if annotation is not None and value.location is not None:
            annotation = doc.Tuple([annotation, _word(d, "loc", [doc.Literal(value.location)])])
        params.append(doc.Param(_define(value, d), annotation))
    return params


def _read_parameters(stmt: doc.Function, r: Reader) -> tuple[Value, ...]:
    values = []
    for param in stmt.params:
        annotation, location = param.annotation, None
        match annotation:
            case doc.Tuple([type, doc.Call(callee, [doc.Literal(str(text))])]) if r.symbol(callee) == "mlir.loc":
                annotation, location = type, text
        if param.default is not None:
            raise r.error(param.default, "an argument has no default")
        values.append(
            r.define(
                param.name, Value(r.name_of(param.name), read_text(annotation, r) if annotation else None, location)
            )
        )
    if stmt.returns is not None:
        raise r.error(stmt.returns, "the types of the results belong to the operation above")
    return tuple(values)


def _print_body(body: Sequence[object], d: IRDocsifier) -> list[doc.Stmt]:
    with d.frame(body) as frame:
        for each in body:
            if type(each) is Block:
                d.define_ahead(each.label)
        d.statements(body)
    return frame.stmts


class _Labels(set[int]):
    """Those that were found by looking ahead, rather than declared in the text."""


def _read_body(stmts: Sequence[doc.Stmt], r: Reader) -> tuple[Any, ...]:
    ahead = r.state(_Labels)
    with r.frame():
        for stmt in stmts:
            if type(stmt) is doc.Function and [r.symbol(each) for each in stmt.decorators] == ["mlir.block"]:
                known = r.scope.get(name := r.name_of(stmt.name))
                if type(known) is not Label or not r.is_declared(known) or id(known) in ahead:
                    ahead.add(id(r.declare(name, Label(name))))
        return r.statements(stmts)


def _print_region(name: str, region: Region, d: IRDocsifier) -> doc.Function:
    with d.frame():
        return doc.Function(doc.Id(name), _print_parameters(region.args, d), _print_body(region.body, d))


def _read_region(op: str, args: tuple[Value, ...], stmts: Sequence[doc.Stmt], r: Reader) -> Region:
    body = _read_body(stmts, r)
    return region_class(op, body)(args, body)


def _print_regions(regions: Sequence[Region], d: IRDocsifier) -> list[doc.Stmt]:
    if len(regions) == 1 and not regions[0].args:
        return _print_body(regions[0].body, d)
    return [_print_region("region", region, d) for region in regions]


def _read_regions(op: str, stmts: Sequence[doc.Stmt], r: Reader) -> tuple[Region, ...]:
    code, regions = doc.code(stmts), []
    if not any(type(each) is doc.Function and not each.decorators for each in code):
        return (_read_region(op, (), stmts, r),)
    for stmt in code:
        if type(stmt) is not doc.Function or stmt.decorators:
            raise r.error(stmt, "expected def region(...):")
        with r.frame():
            regions.append(_read_region(op, _read_parameters(stmt, r), stmt.body, r))
    return tuple(regions)


@dialect.prints(Block)
def print_block(node: Block, d: IRDocsifier) -> doc.Stmt:
    name, params = d.define(node.label), _print_parameters(node.args, d)
    with d.frame(node.body, scoping=False) as frame:
        d.statements(node.body)
    return doc.Function(name, params, frame.stmts, decorators=[d.symbol("mlir.block")])


@dialect.reads(doc.Function, "mlir.block")
def read_block(stmt: doc.Function, r: Reader) -> Block:
    return Block(r.define(stmt.name, Label(r.name_of(stmt.name))), _read_parameters(stmt, r), r.statements(stmt.body))


# Operations


@dialect.prints(Op, CustomOp, IsolatedOp, IsolatedCustomOp)
def print_operation(node: Op | CustomOp, d: IRDocsifier) -> doc.Stmt | None:
    if type(node) is not (generic_class if isinstance(node, Op) else custom_class)(node.name):
        return None
    if any(type(each) is not region_class(node.name, each.body) or not d.is_plain(each) for each in node.regions):
        return None
    if not all(type(each) is Value and each.location is None for each in node.results):
        return None
    bound = node.bound if isinstance(node, CustomOp) else ()
    is_function = is_legal_name(node.symbol) and len(node.regions) == 1 and not node.results
    is_function = is_function and (isinstance(node, Op) or not node.regions[0].args)
    if bound and not is_function and not _are_introduced_in_order(node):
        return None
    with d.frame():
        params = _print_parameters(bound, d)
        call = _print_call(node, d, is_function=is_function)
        if is_function and isinstance(node, Op):
            params = _print_parameters(node.regions[0].args, d)
        if is_function:
            return doc.Function(doc.Id(node.symbol or ""), params, _print_body(node.regions[0].body, d), None, [call])
        body = _print_regions(node.regions, d) if node.regions else None
    names = [_define(each, d) for each in node.results]
    target = None if not names else names[0] if len(names) == 1 else doc.Tuple(names)
    if body is not None:
        return doc.With(call, body, target)
    if target is None:
        return doc.ExprStmt(call)
    return doc.Assign(target, call, print_text(node.results[0].type, d) if _is_annotated(node) else None)


def _are_introduced_in_order(node: Any) -> bool:
    own = set(map(id, node.bound))
    mentioned = list(dict.fromkeys(id(token) for token in node.tokens if id(token) in own))
    return mentioned == list(map(id, node.bound)) and all(v.type is v.location is None for v in node.bound)


def _is_annotated(node: Op | CustomOp) -> bool:
    return len(node.results) == 1 and not node.regions and node.results[0].type is not None


def _print_call(node: Op | CustomOp, d: IRDocsifier, *, is_function: bool) -> doc.Call:
    callee, keywords = _print_name(node.name, d), dict[str, doc.Expr]()
    if isinstance(node, CustomOp):
        args = [print_tokens(node.tokens, () if is_function else node.bound, d)]
    else:
        args = d.each(node.operands) + ([doc.List(d.each(node.successors))] if node.successors else [])
        dictionaries, keywords = _print_dictionaries(node, d)
        args += dictionaries
        if node.operand_types is not None:
            args.append(_word(d, "types", [print_text(each, d) for each in node.operand_types]))
    if not _is_annotated(node) and any(each.type is not None for each in node.results):
        args.append(_word(d, "results", [print_text(each.type, d) for each in node.results]))
    return doc.Call(callee, args + _print_extras(node, d, symbol=not is_function), keywords)


@dialect.reads(doc.ExprStmt)
@dialect.reads(doc.Assign)
@dialect.reads(doc.With)
@dialect.reads(doc.Function)
def read_operation(stmt: doc.ExprStmt | doc.Assign | doc.With | doc.Function, r: Reader) -> Op | CustomOp | None:
    if isinstance(stmt, doc.Function):
        call = stmt.decorators[0] if len(stmt.decorators) == 1 else None
    else:
        call = stmt.context if isinstance(stmt, doc.With) else stmt.value
    if not isinstance(call, doc.Call) or (name := _read_name(call.callee, r)) is None:
        return None
    is_custom = bool(call.args) and strings_in(call.args[0]) is not None
    with r.frame():
        if is_custom:
            bound = _read_parameters(stmt, r) if isinstance(stmt, doc.Function) else ()
            tokens, introduced = read_tokens(call.args[0], r)
            fields = _read_arguments(call, call.args[1:], r, "symbol location results")
            fields |= {"tokens": tokens, "bound": bound + introduced}
        else:
            allowed = "symbol location results operands successors attributes properties operand_types"
            fields = _read_arguments(call, call.args, r, allowed)
        if isinstance(stmt, doc.Function):
            region = _read_region(name, () if is_custom else _read_parameters(stmt, r), stmt.body, r)
            fields |= {"symbol": r.name_of(stmt.name), "regions": (region,)}
        elif isinstance(stmt, doc.With):
            fields["regions"] = _read_regions(name, stmt.body, r)
    fields["results"] = _read_results(stmt, fields.get("results"), r)
    return (custom_class if is_custom else generic_class)(name)(name, **fields)


def _read_results(stmt: doc.Stmt, types: Sequence[Any] | None, r: Reader) -> tuple[Value, ...]:
    target = stmt.target if isinstance(stmt, doc.Assign | doc.With) else None
    names = [] if target is None else target.items if isinstance(target, doc.Tuple) else [target]
    if isinstance(stmt, doc.Assign) and stmt.annotation is not None:
        types = [*(types or ()), read_text(stmt.annotation, r)]
    if types is not None and len(types) != len(names):
        raise r.error(stmt, f"this has {len(names)} results, and {len(types)} types for them")
    pairs = zip(names, types or [None] * len(names), strict=True)
    return tuple([r.define(name, Value(r.name_of(name), type)) for name, type in pairs])


# Modules


@dialect.prints(Module)
def print_module(node: Module, d: IRDocsifier) -> doc.Stmt | None:
    if node is d.program:
        d.state(ScriptTexts).texts = Texts(node.aliases)
    elif node.aliases:
        return None
    args = _print_extras(node, d, symbol=True)
    if node.syntax != "custom":
        args.append(_word(d, "syntax", [doc.Literal(node.syntax)]))
    dictionaries, keywords = _print_dictionaries(node, d)
    if node.resources is not None:
        dictionaries.append(_word(d, "resources", [print_text(node.resources, d)]))
    if node.aliases:
        table = [(doc.Literal(name), print_text(text, d)) for name, text in node.aliases.items()]
        dictionaries.append(_word(d, "aliases", [doc.Dict(table)]))
    return doc.With(doc.Call(d.symbol("mlir.module"), args + dictionaries, keywords), _print_body(node.body, d))


@dialect.reads(doc.With, "mlir.module")
def read_module(stmt: doc.With, r: Reader) -> Module:
    call, state = stmt.context, r.state(ScriptTexts)
    assert isinstance(call, doc.Call)
    if stmt.target is not None:
        raise r.error(stmt.target, "a module has no results")
    for arg in call.args:
        match arg:
            case doc.Call(callee, [doc.Dict(entries)]) if r.symbol(callee) == "mlir.aliases":
                state.texts = Texts({state.string(name, r): state.string(text, r) for name, text in entries})
    fields = _read_arguments(call, call.args, r, "symbol location attributes properties resources syntax aliases")
    return Module(**fields, body=_read_body(stmt.body, r))
