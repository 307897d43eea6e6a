"""Finding the functions and blocks of any IR from its field roles, and putting changed ones back."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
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
    return _with_tables(ir, fields)


def _with_tables(ir: Any, tables: dict[str, Any]) -> Any:
    return tables[""] if "" in tables else schemas[type(ir)].replace(ir, tables)


@dataclass(slots=True)
class Slot:
    """Where a module keeps one function, so that it can be shown or replaced without a look at the others."""

    name: str
    is_only: bool
    _fields: tuple[str, ...] = ()
    """All that hold members. There are none if the function is its own module."""
    _field: str = ""
    _key: Any = None

    def alone(self, ir: Any) -> Any:
        """The module without its other members."""
        if not self._fields:
            return ir
        tables = {field: rebuilt(_table(ir, field), []) for field in self._fields}
        table = _table(ir, self._field)
        entry = [self._key, table[self._key]] if kinds[type(table)] == MAPPING else [table[self._key]]
        return _with_tables(ir, {**tables, self._field: rebuilt(table, entry)})

    def follow(self, ir: Any, function: object) -> None:
        """Find the function again by its name, if a pass has moved it within a module that is not frozen."""
        if not self._fields:
            return
        with suppress(LookupError):
            if _table(ir, self._field)[self._key] is function:
                return
        moved = next((slot for slot in slots_of(ir) if slot.name == self.name), None)
        if moved is None:
            raise KeyError(f"no function '{self.name}'")
        self._fields, self._field, self._key = moved._fields, moved._field, moved._key

    def replaced(self, ir: Any, new: object) -> Any:
        """The module with `new` in this place."""
        if not self._fields:
            return new
        table = _table(ir, self._field)
        if kinds[type(table)] == MAPPING:
            return _with_tables(ir, {self._field: {**table, self._key: new}})
        items = list(table)
        items[self._key] = new
        return _with_tables(ir, {self._field: rebuilt(table, items)})

    def rename(self, ir: Any) -> None:
        """Take the name that the function has now. One that repeats keeps its number."""
        name = next(iter(functions_of(self.alone(ir))), self.name)
        if name != self.name.rpartition("#")[0]:
            self.name = name


def slots_of(ir: object) -> list[Slot]:
    """One for each of `functions_of(ir)`, in the same order."""
    tables = _tables(ir)
    names = list(_functions(ir, tables))
    if not tables:
        return [Slot(name, is_only=True) for name in names]
    fields = tuple(field for field, _, _ in tables)
    places = [
        (field, key)
        for field, table, _ in tables
        for key in (table if kinds[type(table)] == MAPPING else range(len(table)))
    ]
    return [Slot(name, len(names) == 1, fields, *place) for name, place in zip(names, places, strict=True)]


def _table(ir: Any, field: str) -> Any:
    return read(ir, field) if field else ir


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
