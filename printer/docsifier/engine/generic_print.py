"""The generic form: any node as a call of its constructor, from its roles alone. generic_read.py is the inverse."""

from __future__ import annotations

import enum
from typing import TYPE_CHECKING, Any

from ..ir.equality import Digester, enum_fields, identical
from ..ir.expect import ANYTHING, Expect
from ..ir.markers import FreeName, Missing, Record, Stored, Unknown
from ..ir.schema import (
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
    kinds,
    read,
    schemas,
)
from ..ir.stack import deeper
from ..ir.traverse import defined_in
from ..syntax import doc
from .frames import Frame
from .generic_read import NODES_ONLY, reads_as_plain
from .metadata import reference
from .names import is_legal
from .results import Result

if TYPE_CHECKING:
    from .docsifier import IRDocsifier

_LONGEST_INLINE_BYTES = 32
_MOST_POSITIONAL = 2
_DEEPEST_BLOCK = 64  # deeper bodies stay on one line, since indentation alone would be quadratic


def _core(d: IRDocsifier, name: str, *args: doc.Expr) -> doc.Call:
    return doc.Call(d.symbol(f"ds.{name}"), args)


def scalar(d: IRDocsifier, item: object) -> doc.Expr:
    if type(item) is bytes and len(item) > _LONGEST_INLINE_BYTES:
        return d.metadata(item)
    return d.symbol("ds.Ellipsis") if item is ... else doc.Literal(item)  # a bare `...` stands for a body


def value(d: IRDocsifier, item: Any, as_statement: bool) -> Result:
    """Anything but a scalar or a variable."""
    kind = kinds[type(item)]
    if item is ABSENT:
        return node(d, Missing(), False)
    if kind == NODE:
        return _marker(d, item) or node(d, item, as_statement)
    if kind == ENUM:
        return _member(d, item)
    return _container(d, item, ANYTHING, False) if kind in (SEQUENCE, MAPPING, SET) else d.metadata(item)


def _marker(d: IRDocsifier, item: object) -> doc.Expr | None:
    """The markers that have a spelling of their own."""
    if type(item) is FreeName and is_legal(item.name) and item.name not in d.tables.reserved:
        if item.name not in d.options.renamed_prefixes().values():
            return d.symbol(item.name)
    elif type(item) is Unknown and item.summary is None and not d.plan.explicit_unknowns:
        if type(item.type_key) is str and type(item.index) is int and item.index >= 0:
            d.pool.unknown_keys.add(item.type_key)
            return reference(item.type_key, item.index)
    elif type(item) is Stored and type(item.type_key) is str:
        return d.metadata(item)
    elif type(item) is Record and type(item.name) is str and type(item.fields) is dict:
        return _record(d, item.name, item.fields)
    return None


def _member(d: IRDocsifier, member: enum.Enum) -> doc.Expr:
    name, fields = d.tables.enum_names.get(type(member)), enum_fields(member)
    if name is None or not is_legal(name.partition(".")[2]):
        return _record(d, type(member).__name__, fields)
    if is_legal(fields.get("name")):
        return d.symbol(f"{name}.{member.name}")
    if "name" in fields:
        return doc.Index(d.symbol(name), [doc.Literal(member.name)])
    return doc.Call(d.symbol(name), [slot(d, member.value, ANYTHING)])


def _record(d: IRDocsifier, name: str, fields: dict[str, object]) -> doc.Expr:
    if not all(map(is_legal, fields)):
        return _core(d, "Record", doc.Literal(name), slot(d, fields, ANYTHING))
    callee = d.symbol("ds.Record")
    return doc.Call(callee, [doc.Literal(name)], {key: slot(d, item, ANYTHING) for key, item in fields.items()})


def variable(d: IRDocsifier, item: object) -> doc.Expr:
    """The constructor call that makes a variable."""
    made = node(d, item, False)
    assert isinstance(made, doc.Expr)
    return made


def node(d: IRDocsifier, item: object, as_statement: bool) -> Result:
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
                printed[field.name] = slot(d, content, field.expect, field.defines)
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
    if (leading and len(printed) <= _MOST_POSITIONAL) or not all(map(is_legal, printed)):
        return doc.Call(
            callee,
            [
                printed.get(each.name) or slot(d, each.default, each.expect)
                for each in schema.fields[: _needed(names, printed)]
            ],
        )
    return doc.Call(callee, [], printed)


def _needed(names: list[str], printed: dict[str, doc.Expr]) -> int:
    return max((position + 1 for position, name in enumerate(names) if name in printed), default=0)


def _is_default(content: Any, field: Field) -> bool:
    if field.default is ABSENT or type(content) is not type(field.default):
        return False
    if kinds[type(content)] in (SEQUENCE, MAPPING, SET):
        return not content and not field.default
    return kinds[type(content)] in (SCALAR, ENUM) and identical(content, field.default)


def _may_be_body(content: Any, field: Field, schema: Schema) -> bool:
    """Whether a field holds nothing but nodes that its annotation allows."""
    if field.defines or field.exports or not fits(field.expect, type(content), schema.dialect):
        return False
    if kinds[type(content)] != SEQUENCE:
        return kinds[type(content)] == NODE
    expect = field.expect
    return bool(content) and all(
        kinds[type(item)] == NODE and fits(expect.at(position), type(item), schema.dialect)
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
        with Frame(d, content if is_body else None, None, scoping=False) as frame:
            if is_body:
                d.statements(items)
            for item in () if is_body else items:
                notes = len(d.notes)
                results.append((item, d._dispatch(item, True), d.notes[notes:]))
                del d.notes[notes:]
    finally:
        d.generic_depth -= 1
    inline = not is_body and not frame.stmts and all(isinstance(result, doc.Expr) for _, result, _ in results)
    parts = []
    for position, (item, result, faults) in enumerate(results):
        notes = len(d.notes)
        d.notes += faults
        if inline and isinstance(result, doc.Expr):
            parts.append(_as_node(d, result, field.expect.at(position) if many else field.expect))
        else:
            frame.stmts += d._finish(item, result, notes)
    if not inline:
        bodies[field.name], parts = frame.stmts, [doc.Literal(...)]
    return (doc.Tuple if isinstance(content, tuple) else doc.List)(parts) if many else parts[0]


def _opens_scope(item: object) -> bool:
    return any(field.scoped for field in schemas[type(item)].fields)


def slot(d: IRDocsifier, item: Any, expect: Expect, defines: bool = False) -> doc.Expr:
    """A value in a position whose annotation decides whether literals there are plain values or sugar for nodes."""
    kind = kinds[type(item)]
    if kind == VARIABLE and defines:
        made = None if d.is_declared(item) or d.is_defined(item) else deeper(variable, d, item)
        return d.define(item) if made is None or d.is_defined(item) else doc.Named(d.define(item), made)
    if kind not in (SCALAR, SEQUENCE, MAPPING, SET):
        return _as_node(d, d(item), expect)
    plain = d(item) if kind == SCALAR else d._within(item, lambda: _container(d, item, expect, defines))
    return _core(d, "raw", plain) if reads_as_plain(plain, expect, d.tables) is False else plain


def _as_node(d: IRDocsifier, printed: doc.Expr, expect: Expect) -> doc.Expr:
    return _core(d, "node", printed) if reads_as_plain(printed, expect, d.tables) else printed


def _container(d: IRDocsifier, item: Any, expect: Expect, defines: bool) -> doc.Expr:
    kind = kinds[type(item)]
    if kind == SEQUENCE:
        parts = [slot(d, each, expect.at(position), defines) for position, each in enumerate(item)]
        return doc.Tuple(parts) if isinstance(item, tuple) else doc.List(parts)
    if kind == MAPPING:
        return doc.Dict([(slot(d, key, expect.key, defines), slot(d, each, expect.item)) for key, each in item.items()])
    parts = [slot(d, each, expect.item, defines) for each in Digester().ordered(item)]
    if isinstance(item, set) and parts:
        return doc.Set(parts)
    return _core(d, "set" if isinstance(item, set) else "frozenset", *parts)


def as_statement(d: IRDocsifier, item: object, printed: doc.Expr) -> doc.Expr:
    """An expression that is to stand on a line of its own, and be read back as `item`."""
    if kinds[type(item)] not in (NODE, VARIABLE):
        return _core(d, "raw", printed) if reads_as_plain(printed, NODES_ONLY, d.tables) is False else printed
    wrapped_by_dialect = doc.ExprStmt in d.tables.read_classes and item is not d.program
    return (
        _core(d, "node", printed)
        if wrapped_by_dialect and not d.is_generic(printed) and not schemas[type(item)].statement
        else printed
    )


def is_leaf(item: Any) -> bool:
    """Whether something is too small to be worth a number of its own."""
    kind = kinds[type(item)]
    if kind == NODE:
        return all(kinds[type(read(item, field.name))] in (SCALAR, VARIABLE) for field in schemas[type(item)].fields)
    return kind not in (SEQUENCE, MAPPING, SET) or not item


def share(d: IRDocsifier, number: int, result: Result) -> Result:
    if isinstance(result, doc.Expr):
        return _core(d, "share", doc.Literal(number), result)
    return [doc.With(_core(d, "share", doc.Literal(number)), result)]


def shared(d: IRDocsifier, number: int) -> doc.Expr:
    return _core(d, "shared", doc.Literal(number))
