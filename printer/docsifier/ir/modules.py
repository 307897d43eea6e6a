"""Modules and their functions, as the roles `SymbolTable` and `SymbolName` declare them: taken apart, and put together.

A list of functions, or a dict of them by name, is a module too, and a lone function is its own.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, TypeVar

from .equality import fingerprint_with_names
from .markers import Record
from .nodes import replace
from .schema import MAPPING, NODE, SEQUENCE, is_variable, kinds, name_hint, read, schema_of, schemas
from .traverse import defined_in, fields_of, rebuilt, variables

T = TypeVar("T")
Kind: TypeAlias = Literal["changed", "added", "removed"]

KINDS: tuple[Kind, ...] = ("changed", "added", "removed")

REST = "(top level)"
"""The name of the part that is left without the functions: a module's attributes, or all of a fragment."""

ITSELF = "."
"""In place of the name of a field: the module is a plain list or dict of functions, or one function."""


def functions_of(ir: object) -> dict[str, Any]:
    """The members of a module by name, in order. A name that repeats becomes `name#2`."""
    return {slot.name: slot.get(ir) for slot in slots_of(ir)}


def with_functions(ir: Any, changes: Mapping[str, object]) -> Any:
    """`ir` with some of `functions_of(ir)` replaced, or removed where the value is None. The rest keep identity."""
    slots = {slot.name: slot for slot in slots_of(ir)}
    for name in changes.keys() - slots.keys():
        raise KeyError(f"no function '{name}'")
    changed = [(slots[name], new) for name, new in changes.items() if slots[name].get(ir) is not new]
    return _with_members(ir, changed) if changed else ir


def is_function(member: object) -> bool:
    """False for the other members of a module, such as an external symbol, which have no body and no parameters."""
    return any(field.scoped or (field.defines and not field.is_global) for field in fields_of(member))


@dataclass(slots=True)
class Slot:
    """Where a module keeps one function, so that it can be shown or replaced without a look at the others."""

    name: str
    is_only: bool
    fields: tuple[str, ...] = ()
    """All that hold members. There are none if the function is its own module."""
    field: str = ITSELF
    key: Any = None

    def get(self, ir: Any) -> Any:
        return _table(ir, self.field)[self.key] if self.fields else ir

    def alone(self, ir: Any) -> Any:
        """The module without its other members."""
        if not self.fields:
            return ir
        entries = {field: {self.key: self.get(ir)} if field == self.field else {} for field in self.fields}
        return _with_tables(ir, entries)

    def replaced(self, ir: Any, new: object) -> Any:
        """The module with `new` in this place."""
        return _with_members(ir, [(self, new)])

    def follow(self, ir: Any, function: object) -> None:
        """Find the function again by its name, if a pass has moved it within a module that is not frozen."""
        with suppress(LookupError):
            if not self.fields or self.get(ir) is function:
                return
        moved = next((slot for slot in slots_of(ir) if slot.name == self.name), None)
        if moved is None:
            raise KeyError(f"no function '{self.name}'")
        self.fields, self.field, self.key = moved.fields, moved.field, moved.key

    def rename(self, ir: Any) -> None:
        """Take the name that the function has now. One that repeats keeps its number."""
        name = next(iter(functions_of(self.alone(ir))), self.name)
        if name != self.name.rpartition("#")[0]:
            self.name = name


def slots_of(ir: object) -> list[Slot]:
    if kinds[type(ir)] != NODE:
        tables = {ITSELF: _names_in(ir, is_declared=False)}
    else:  # a class of no dialect can declare nothing, so its fields count as lists that stand alone
        fields = [field for field in fields_of(ir) if field.symbol_table or schemas[type(ir)].dialect is None]
        if not fields:
            name = _name_of(ir)
            return [Slot(name, is_only=True)] if name is not None and is_function(ir) else []
        tables = {field.name: _names_in(read(ir, field.name), is_declared=field.symbol_table) for field in fields}
    places = [(field, key) for field, names in tables.items() for key in names]
    holders = tuple(field for field, names in tables.items() if names)
    names = _distinct([tables[field][key] for field, key in places])
    return [Slot(name, len(places) == 1, holders, *place) for name, place in zip(names, places, strict=True)]


def _names_in(table: Any, *, is_declared: bool) -> dict[Any, str]:
    """By index or key. Empty unless the table holds nothing but nodes that are named, or could be."""
    members = _entries(table)
    if is_declared and kinds[type(table)] == SEQUENCE:
        members = {key: member for key, member in members.items() if not _is_anonymous(member)}
    names = {key: _name_of(key if kinds[type(table)] == MAPPING else member) for key, member in members.items()}
    named = {key: name for key, name in names.items() if name is not None and kinds[type(members[key])] == NODE}
    return named if len(named) == len(members) and (is_declared or any(map(is_function, members.values()))) else {}


def _is_anonymous(member: object) -> bool:
    return any(field.symbol_name and read(member, field.name) is None for field in fields_of(member))


def _name_of(value: object) -> str | None:
    value = next((read(value, field.name) for field in fields_of(value) if field.symbol_name), value)
    return name_hint(value) if is_variable(value) else value if isinstance(value, str) else None


def _distinct(names: list[str]) -> Iterator[str]:
    taken, counts = set(names), dict[str, int]()
    for name in names:
        unique = name
        while name in counts and unique in taken:
            counts[name] += 1
            unique = f"{name}#{counts[name]}"
        counts.setdefault(name, 1)
        taken.add(unique)
        yield unique


def _table(ir: Any, field: str) -> Any:
    return ir if field == ITSELF else read(ir, field)


def _entries(table: Any) -> dict[Any, Any]:
    kind = kinds[type(table)]
    return dict(table if kind == MAPPING else enumerate(table) if kind == SEQUENCE else ())


def _with_members(ir: Any, changes: list[tuple[Slot, object]]) -> Any:
    if not changes[0][0].fields:
        return changes[0][1]
    tables = {field: _entries(_table(ir, field)) for field in {slot.field for slot, _ in changes}}
    for slot, new in changes:
        if new is None:
            del tables[slot.field][slot.key]
        else:
            tables[slot.field][slot.key] = new
    return _with_tables(ir, tables)


def _with_tables(ir: Any, entries: Mapping[str, dict[Any, Any]]) -> Any:
    tables: dict[str, Any] = dict(entries)
    for field, members in entries.items():
        if kinds[type(old := _table(ir, field))] == SEQUENCE:
            tables[field] = rebuilt(old, list(members.values()))
        elif kinds[type(old)] != MAPPING:
            raise TypeError(f"a {type(ir).__name__} has no functions in '{field}'")
    return tables[ITSELF] if ITSELF in tables else replace(ir, **tables)


@dataclass(frozen=True, slots=True)
class Parts:
    """`table` is the field that holds the functions, or None if they cannot be put back once they are text."""

    parts: dict[str, Any]
    table: str | None
    shared: frozenset[int]
    """The variables through which functions refer to each other."""

    def kind(self, name: str) -> str:
        """The part's class, after the name of its dialect if it has one."""
        schema = schema_of(self.parts[name])
        return schema.qualified_name if schema else type(self.parts[name]).__name__

    def fingerprint(self, name: str) -> str:
        part = self.parts[name]
        shared = [each for each in variables(part) if id(each) in self.shared] if self.shared else []
        return fingerprint_with_names(part, shared)


def take_apart(ir: Any) -> Parts:
    slots = slots_of(ir)
    functions, fields = {slot.name: slot.get(ir) for slot in slots}, slots[0].fields if slots else ()
    if slots and not fields:
        return Parts(functions, ITSELF, frozenset())
    parts = {**functions, REST: _with_members(ir, [(slot, None) for slot in slots]) if fields else ir}
    keys = [slot.key for slot in slots if kinds[type(_table(ir, slot.field))] == MAPPING]
    defining = [read(part, field.name) for part in parts.values() for field in fields_of(part) if field.is_global]
    shared = defined_in([keys, defining])
    is_simple = len(fields) <= 1 and not shared and all(type(key) is str for key in keys)
    is_simple = is_simple and not any(_entries(_table(parts[REST], field)) for field in fields)
    return Parts(parts, (fields or [ITSELF])[0] if is_simple else None, frozenset(map(id, shared)))


def differences(old: Mapping[str, T], new: Mapping[str, T], same: Callable[[T, T], bool]) -> dict[str, Kind]:
    """What became of the parts of a module, given two of its versions by name."""
    found: dict[str, Kind] = {}
    for name, part in new.items():
        if name not in old or not same(old[name], part):
            found[name] = "changed" if name in old else "added"
    return found | {name: "removed" for name in old if name not in new}


def put_together(parts: Mapping[str, Any], table: str) -> Any:
    """Raises TypeError if the rest has no such table."""
    functions = {name: part for name, part in parts.items() if name != REST}
    if REST not in parts:
        return next(iter(functions.values())) if len(functions) == 1 else tuple(functions.values())
    rest = parts[REST]
    if functions and type(rest) is Record and table in rest.fields:  # a class of no dialect
        return Record(rest.name, {**rest.fields, table: _with_tables(rest.fields[table], {ITSELF: functions})})
    return _with_tables(rest, {table: functions}) if functions else rest
