"""Taking a module apart into its functions and the rest, and putting such parts together again."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any

from ...ir.equality import fingerprint
from ...ir.markers import Record
from ...ir.nodes import replace
from ...ir.schema import MAPPING, SEQUENCE, is_variable, kinds, name_hint, read, schema_of
from ...ir.traverse import defined_in, variables
from ...passes import functions_of, with_functions

REST = "(top level)"
"""The name of the part that is left without the functions: a module's attributes, or all of a fragment."""

ITSELF = "."
"""In place of the name of a field: the module is a plain list or dict of functions, or one function."""


@dataclass(frozen=True, slots=True)
class Pieces:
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
        """On its own, a function that uses one global would equal one that uses another, so their names count."""
        part = self.parts[name]
        found = fingerprint(part)
        used = [name_hint(each) for each in variables(part) if id(each) in self.shared] if self.shared else []
        return blake2b(ascii([found, used]).encode(), digest_size=20).hexdigest() if used else found


def take_apart(ir: Any) -> Pieces:
    functions = functions_of(ir)
    rest = with_functions(ir, dict.fromkeys(functions))
    if rest is None:
        return Pieces(functions, ITSELF, frozenset())
    schema = schema_of(ir)
    fields = [each.name for each in schema.fields if read(ir, each.name) is not read(rest, each.name)] if schema else []
    tables: list[Any] = [read(ir, field) for field in fields] if schema else [ir] * bool(functions)
    keys = [key for table in tables if kinds[type(table)] == MAPPING for key in table]
    shared = [*filter(is_variable, keys), *(each for node in [rest, *functions.values()] for each in _globals(node))]
    simple = len(tables) <= 1 and not shared and all(type(key) is str for key in keys)
    return Pieces({**functions, REST: rest}, (fields or [ITSELF])[0] if simple else None, frozenset(map(id, shared)))


def _globals(node: object) -> list[Any]:
    schema = schema_of(node)
    fields = [field for field in schema.fields if field.is_global] if schema else []
    return [variable for field in fields for variable in defined_in(read(node, field.name))]


def put_together(parts: Mapping[str, Any], table: str) -> Any:
    """Raises TypeError if the rest has no such table."""
    functions = {name: part for name, part in parts.items() if name != REST}
    if REST not in parts:
        return next(iter(functions.values())) if len(functions) == 1 else tuple(functions.values())
    rest = parts[REST]
    if not functions:
        return rest
    if type(rest) is Record and table in rest.fields:  # a class of no dialect
        return Record(rest.name, {**rest.fields, table: put_together({**parts, REST: rest.fields[table]}, ITSELF)})
    empty: Any = rest if table == ITSELF else read(rest, table)
    if kinds[type(empty)] not in (MAPPING, SEQUENCE):
        raise TypeError(f"a {type(rest).__name__} has no functions in '{table}'")
    filled = functions if kinds[type(empty)] == MAPPING else type(empty)(functions.values())
    return filled if table == ITSELF else replace(rest, **{table: filled})
