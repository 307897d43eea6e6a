"""The generic form: any node as a call of its constructor, from its roles alone. read/generic.py is the inverse."""

from __future__ import annotations

import enum
from typing import Any, cast

from ...ir.equality import Digester, enum_fields, identical
from ...ir.expect import ANYTHING, Expect
from ...ir.markers import FreeName, Missing, Record, Stored, Unknown
from ...ir.schema import (
    ABSENT,
    ENUM,
    MAPPING,
    NODE,
    SCALAR,
    SEQUENCE,
    SET,
    VARIABLE,
    Field,
    Schema,
    fits,
    is_instruction,
    kinds,
    read,
    schemas,
)
from ...ir.stack import deeper
from ...ir.traverse import defined_in
from ...syntax import doc
from ...syntax.identifiers import is_legal_name
from .docsifier import IRDocsifier
from .frames import Frame
from .metadata import metadata_reference
from .recovery import Result

_LONGEST_INLINE_BYTES = 32
_MOST_POSITIONAL = 2
_DEEPEST_BLOCK = 64  # deeper bodies stay on one line, since indentation alone would be quadratic


def _core(d: IRDocsifier, name: str, *args: doc.Expr) -> doc.Call:
    return doc.Call(d.symbol(f"ds.{name}"), args)


def print_value(d: IRDocsifier, item: Any, as_statement: bool) -> Result:
    """A variable gives the constructor call that makes it or, as a statement, its definition."""
    kind = kinds[type(item)]
    if kind == SCALAR:
        if type(item) is bytes and len(item) > _LONGEST_INLINE_BYTES:
            return d.metadata(item)
        return d.symbol("ds.Ellipsis") if item is ... else doc.Literal(item)  # a bare `...` stands for a body
    if item is ABSENT:
        return _node(d, Missing(), False)
    if kind == VARIABLE and as_statement:
        return [doc.ExprStmt(_slot(d, item, ANYTHING, defines=True))]
    if kind in (NODE, VARIABLE):
        return _marker(d, item) or _node(d, item, as_statement)
    if kind == ENUM:
        return _member(d, item)
    return _container(d, item, ANYTHING, False) if kind in (SEQUENCE, MAPPING, SET) else d.metadata(item)


def _marker(d: IRDocsifier, item: object) -> doc.Expr | None:
    """The markers that have a spelling of their own."""
    if type(item) is FreeName and is_legal_name(item.name) and item.name not in d.tables.reserved:
        if item.name not in d.options.prefixes.values():
            return d.symbol(item.name)
    elif type(item) is Unknown and item.summary is None and not d.plan.explicit_unknowns:
        if type(item.type_key) is str and type(item.index) is int and item.index >= 0:
            d.pool.unknown_keys.add(item.type_key)
            return metadata_reference(item.type_key, item.index)
    elif type(item) is Stored and type(item.type_key) is str:
        return d.metadata(item)
    elif type(item) is Record and type(item.name) is str and type(item.fields) is dict:
        return _record(d, item.name, item.fields)
    return None


def _member(d: IRDocsifier, member: enum.Enum) -> doc.Expr:
    name, fields = d.tables.enum_names.get(type(member)), enum_fields(member)
    if name is None or not is_legal_name(name.partition(".")[2]):
        return _record(d, type(member).__name__, fields)
    if is_legal_name(fields.get("name")):
        return d.symbol(f"{name}.{member.name}")
    if "name" in fields:
        return doc.Index(d.symbol(name), [doc.Literal(member.name)])
    return doc.Call(d.symbol(name), [_slot(d, member.value, ANYTHING)])


def _record(d: IRDocsifier, name: str, fields: dict[str, object]) -> doc.Expr:
    if not all(map(is_legal_name, fields)):
        return _core(d, "Record", doc.Literal(name), _slot(d, fields, ANYTHING))
    callee = d.symbol("ds.Record")
    return doc.Call(callee, [doc.Literal(name)], {key: _slot(d, item, ANYTHING) for key, item in fields.items()})


def _node(d: IRDocsifier, item: object, as_statement: bool) -> Result:
    schema = d.tables.schemas.get(type(item)) or schemas[type(item)]
    if schema.dialect is None:
        return _record(d, schema.name, {field.name: read(item, field.name) for field in schema.fields})
    callee = d.symbol(schema.qualified_name)
    printed: dict[str, doc.Expr] = {}
    bodies: dict[str, list[doc.Stmt]] = {}
    as_statement = as_statement and d.generic_depth < _DEEPEST_BLOCK
    scopes: list[Frame] = []
    try:
        for field in schema.fields:
            content = read(item, field.name)
            for _ in range(field.opens):
                scopes.append(d.frame().__enter__())
            if as_statement and _may_be_body(content, field, schema):
                printed[field.name] = _body(d, content, field, bodies)
            elif not _is_default(content, field):
                printed[field.name] = _slot(d, content, field.expect, field.defines)
            for _ in range(field.closes):
                for exported in defined_in(content) if field.exports else ():
                    d.export(exported)
                scopes.pop().__exit__()
    finally:
        while scopes:
            scopes.pop().__exit__()
    call = _arranged(d, callee, schema, printed)
    if len(bodies) > 1:
        return [doc.With(call, [doc.With(_core(d, "field", doc.Literal(name)), body) for name, body in bodies.items()])]
    return [doc.With(call, body) for body in bodies.values()] or call


def _arranged(d: IRDocsifier, callee: doc.Expr, schema: Schema, printed: dict[str, doc.Expr]) -> doc.Call:
    """Few fields go by position, and many by keyword."""
    names = [field.name for field in schema.fields]
    leading = list(printed) == names[: len(printed)]
    if leading and len(printed) <= _MOST_POSITIONAL:
        return doc.Call(callee, list(printed.values()))
    if all(map(is_legal_name, printed)):
        return doc.Call(callee, [], printed)
    needed = schema.fields[: max(map(names.index, printed)) + 1]
    return doc.Call(callee, [printed.get(each.name) or _slot(d, each.default, each.expect) for each in needed])


def _is_default(content: Any, field: Field) -> bool:
    if field.default is ABSENT or type(content) is not type(field.default):
        return False
    if kinds[type(content)] in (SEQUENCE, MAPPING, SET):
        return not content and not field.default
    return kinds[type(content)] in (SCALAR, ENUM) and identical(content, field.default)


def _may_be_body(content: Any, field: Field, schema: Schema) -> bool:
    """Whether a field holds nothing but nodes that its annotation allows."""
    if field.exports or not fits(field.expect, type(content), schema.dialect):
        return False
    if kinds[type(content)] != SEQUENCE:
        return kinds[type(content)] == NODE and not field.defines
    if field.defines and not any(map(is_instruction, content)):
        return False
    expect = field.expect
    return bool(content) and all(
        (kinds[type(item)] == NODE or (field.defines and is_instruction(item)))
        and fits(expect.at(position), type(item), schema.dialect)
        for position, item in enumerate(content)
    )


def _body(d: IRDocsifier, content: Any, field: Field, bodies: dict[str, list[doc.Stmt]]) -> doc.Expr:
    """A field printed in place, or else a placeholder for the statements that this adds to `bodies`."""
    many = kinds[type(content)] == SEQUENCE
    items = content if many else [content]
    is_body = many and any(schemas[type(item)].statement for item in items)
    is_body = is_body or (many and (field.scoped or any(_opens_scope(item) for item in items)))
    results: list[tuple[object, Result, list[str]]] = []
    d.generic_depth += 1
    try:
        with Frame(d.frames, content if is_body else None, None, scoping=False) as frame:
            if is_body:
                d.statements(items)
            for item in () if is_body else items:
                notes = len(d.faults.notes)
                results.append((item, d.dispatcher.dispatch(item, True), d.faults.notes[notes:]))
                del d.faults.notes[notes:]
    finally:
        d.generic_depth -= 1
    inline = not is_body and not frame.stmts and all(isinstance(result, doc.Expr) for _, result, _ in results)
    parts = []
    for position, (item, result, faults) in enumerate(results):
        notes = len(d.faults.notes)
        d.faults.notes += faults
        if inline and isinstance(result, doc.Expr):
            parts.append(_as_node(d, result, field.expect.at(position) if many else field.expect))
        else:
            frame.stmts += d.finish(item, result, notes)
    if not inline:
        bodies[field.name], parts = frame.stmts, [doc.Literal(...)]
    return (doc.Tuple if isinstance(content, tuple) else doc.List)(parts) if many else parts[0]


def _opens_scope(item: object) -> bool:
    return any(field.scoped for field in schemas[type(item)].fields)


def _slot(d: IRDocsifier, item: Any, expect: Expect, defines: bool = False) -> doc.Expr:
    """A value in a position whose annotation decides whether literals there are plain values or sugar for nodes."""
    kind = kinds[type(item)]
    if kind == VARIABLE and defines:
        made = None if d.is_declared(item) or d.is_defined(item) else cast("doc.Expr", deeper(_node, d, item, False))
        return d.define(item) if made is None or d.is_defined(item) else doc.Named(d.define(item), made)
    if kind not in (SCALAR, SEQUENCE, MAPPING, SET):
        return _as_node(d, d(item), expect)
    plain = cast("doc.Expr", d.dispatcher.dispatch(item, False, lambda *_: _container(d, item, expect, defines)))
    return _core(d, "raw", plain) if d.tables.reads_as_plain(plain, expect) is False else plain


def _as_node(d: IRDocsifier, printed: doc.Expr, expect: Expect) -> doc.Expr:
    return _core(d, "node", printed) if d.tables.reads_as_plain(printed, expect) else printed


def _container(d: IRDocsifier, item: Any, expect: Expect, defines: bool) -> doc.Expr:
    kind = kinds[type(item)]
    if kind == SEQUENCE:
        parts = [_slot(d, each, expect.at(position), defines) for position, each in enumerate(item)]
        return doc.Tuple(parts) if isinstance(item, tuple) else doc.List(parts)
    if kind == MAPPING:
        return doc.Dict(
            [(_slot(d, key, expect.key, defines), _slot(d, each, expect.item)) for key, each in item.items()]
        )
    parts = [_slot(d, each, expect.item, defines) for each in Digester().ordered(item)]
    if isinstance(item, set) and parts:
        return doc.Set(parts)
    return _core(d, "set" if isinstance(item, set) else "frozenset", *parts)
