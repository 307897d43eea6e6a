"""Finding the functions and blocks of any IR from its field roles, and putting changed ones back."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from ..ir.schema import MAPPING, NODE, SEQUENCE, VARIABLE, Field, kinds, name_hint, read, schemas
from ..ir.traverse import rebuilt, rewrite

_NAME_FIELDS = ("name", "symbol", "sym_name", "name_hint")
_UNNAMED = "main"

_Entries = list[tuple[str, Any]]


def functions_of(ir: object) -> dict[str, Any]:
    """The members of a module by name, in order; a lone function under its own name; otherwise nothing.

    A function is a node that defines parameters or has a `Scoped` body. A module is a list or dict of named nodes
    with a function among them, or a node with such fields. A name that repeats becomes `name#2`.
    """
    return _functions(ir, _tables(ir))


def _functions(ir: object, tables: list[tuple[str, Any, _Entries]]) -> dict[str, Any]:
    if not tables:
        return {_name_of(ir) or _UNNAMED: ir} if _is_lone_function(ir) else {}
    return dict(_distinct([entry for _, _, entries in tables for entry in entries]))


def with_functions(ir: Any, changes: Mapping[str, object]) -> Any:
    """`ir` with some of `functions_of(ir)` replaced, or removed where the value is None. The rest keep identity."""
    tables = _tables(ir)
    functions = _functions(ir, tables)
    for name in changes.keys() - functions.keys():
        raise KeyError(f"no function '{name}'")
    if all(functions[name] is new for name, new in changes.items()):
        return ir
    if not tables:
        return next(iter(changes.values()))
    results = iter([changes.get(name, old) for name, old in functions.items()])
    fields = {}
    for field, table, entries in tables:
        new = [next(results) for _ in entries]
        if kinds[type(table)] == MAPPING:
            fields[field] = {key: each for key, each in zip(table, new, strict=True) if each is not None}
        else:
            fields[field] = rebuilt(table, [each for each in new if each is not None])  # type: ignore[assignment]
    return fields[""] if "" in fields else schemas[type(ir)].replace(ir, fields)


def is_function(node: object) -> bool:
    """False for the other members of a module, such as an external symbol."""
    return any(field.scoped or _binds_locally(field) for field in _fields(node))


def rewrite_blocks(unit: Any, fn: Callable[[Any], Any]) -> Any:
    """`unit` with `fn` applied to each list of statements in a `Scoped` field, innermost first."""

    def visit(node: object) -> object:
        changes = {}
        for field in _fields(node):
            if field.scoped and kinds[type(block := read(node, field.name))] == SEQUENCE:
                new = fn(block)
                if new is not block:
                    changes[field.name] = new
        return schemas[type(node)].replace(node, changes) if changes else node

    return rewrite(unit, visit)


def _fields(node: object) -> tuple[Field, ...]:
    return schemas[type(node)].fields if kinds[type(node)] == NODE else ()


def _binds_locally(field: Field) -> bool:
    return field.defines and not field.is_global


def _has_parameters(node: object) -> bool:
    return any(_binds_locally(each) and kinds[type(read(node, each.name))] == SEQUENCE for each in _fields(node))


def _is_lone_function(node: object) -> bool:
    """Not a `let` or a loop, which have neither a name nor a list of parameters, and not an empty module."""
    fields = _fields(node)
    if _has_parameters(node):
        return _name_of(node) is not None or any(field.scoped for field in fields)
    return _name_of(node) is not None and is_function(node) and not any(field.unordered for field in fields)


def _name_of(node: object) -> str | None:
    for field in _fields(node):
        if field.is_global or field.name in _NAME_FIELDS:
            value = read(node, field.name)
            if isinstance(value, str):
                return value
            if kinds[type(value)] == VARIABLE:
                return name_hint(value)
    return None


def _tables(ir: object) -> list[tuple[str, Any, _Entries]]:
    """Each collection of members, with the field that holds it; the field is empty if `ir` is the collection."""
    if kinds[type(ir)] != NODE:
        places = [("", ir, False)]
    elif _has_parameters(ir):
        places = []
    else:
        places = [(field.name, read(ir, field.name), field.unordered) for field in _fields(ir)]
    return [
        (field, table, entries)
        for field, table, unordered in places
        if (entries := _entries(table, evident=unordered or field in ("functions", "funcs")))
    ]


def _entries(table: Any, *, evident: bool) -> _Entries:
    if kinds[type(table)] == MAPPING:
        entries = [(_key_name(key), value) for key, value in table.items()]
        evident = evident or any(map(is_function, table.values()))
    elif kinds[type(table)] == SEQUENCE:
        entries = [(_name_of(each), each) for each in table]
        evident = evident or any(map(_is_lone_function, table))
    else:
        return []
    named = [(name, value) for name, value in entries if name is not None and kinds[type(value)] == NODE]
    return named if evident and len(named) == len(entries) else []


def _key_name(key: object) -> str | None:
    return key if isinstance(key, str) else name_hint(key) if kinds[type(key)] == VARIABLE else _name_of(key)


def _distinct(entries: _Entries) -> Iterator[tuple[str, Any]]:
    taken = {name for name, _ in entries}
    counts: dict[str, int] = {}
    for name, node in entries:
        unique = name
        while name in counts and unique in taken:
            counts[name] += 1
            unique = f"{name}#{counts[name]}"
        counts.setdefault(name, 1)
        taken.add(unique)
        yield unique, node
