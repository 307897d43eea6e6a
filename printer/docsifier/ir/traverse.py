"""Walking and rewriting IR. Both take each distinct node once, so they are linear on DAGs and end on cycles."""

from __future__ import annotations

import operator
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any, TypeVar

from .schema import MAPPING, NODE, SEQUENCE, SET, VARIABLE, Field, kinds, read, schema_of, schemas

T = TypeVar("T")

_COMPOUND = (SEQUENCE, MAPPING, SET, NODE, VARIABLE)


def children(value: Any, *, hints: bool = True) -> list[Any]:
    """What a node or container holds directly. A dict gives each key, then its value.

    Without `hints`, only what counts for equality.
    """
    kind = kinds[type(value)]
    if kind in (NODE, VARIABLE):
        schema = schemas[type(value)]
        if hints:
            return list(schema.values(value))
        return [read(value, field.name) for field in schema.fields if field.counts]
    if kind == MAPPING:
        return [part for entry in value.items() for part in entry]
    return list(value) if kind in (SEQUENCE, SET) else []


def fields_of(node: object) -> tuple[Field, ...]:
    """The fields of a node, with their roles. Anything else has none, and neither has a variable."""
    return schemas[type(node)].fields if kinds[type(node)] == NODE else ()


def bodies_of(node: object) -> dict[str, Any]:
    """The values of a node's `Scoped` fields, by name."""
    return {field.name: read(node, field.name) for field in fields_of(node) if field.scoped}


def walk(ir: object, *, outside: tuple[type, ...] = ()) -> Iterator[Any]:
    """Every distinct node and variable, parents first and fields in order. It does not enter one of `outside`."""
    return _walk(ir, outside, within_variables=True)


def _walk(ir: object, outside: tuple[type, ...], *, within_variables: bool) -> Iterator[Any]:
    pending: list[Any] = [ir]
    seen: dict[int, object] = {}
    while pending:
        value = pending.pop()
        cls = type(value)
        if cls is str or value is None or id(value) in seen or (kind := kinds[cls]) not in _COMPOUND:
            continue
        seen[id(value)] = value
        if cls is tuple:
            pending += value[::-1]
        elif kind != NODE and kind != VARIABLE:
            pending += children(value)[::-1]
        else:
            yield value
            if (within_variables or kind == NODE) and not (outside and isinstance(value, outside)):
                pending += schemas[cls].values(value)[::-1]


def instances(ir: object, *classes: type) -> list[Any]:
    """The distinct nodes of exactly these classes, in no particular order. It is several times as quick as `walk`."""
    found, level, seen = list[Any](), [ir], dict[int, object]()
    while level:
        groups = defaultdict[type, list[Any]](list)
        for value in level:
            groups[type(value)].append(value)
        level = []
        for cls, group in groups.items():
            if kinds[cls] in _COMPOUND:
                new = dict(zip(map(id, group), group, strict=True))
                for key in new.keys() & seen.keys():
                    del new[key]
                seen |= new
                found += new.values() if cls in classes else ()
                if cls is tuple:
                    level += chain.from_iterable(new.values())
                elif kinds[cls] in (NODE, VARIABLE):
                    level += chain.from_iterable(map(schemas[cls].values, new.values()))
                else:
                    level += chain.from_iterable(map(children, filter(None, new.values())))
    return found


def variables(ir: object, *, within_variables: bool = True) -> list[Any]:
    """The distinct variables that some IR mentions or defines, in order; by default also those in their fields."""
    return [node for node in _walk(ir, (), within_variables=within_variables) if kinds[type(node)] == VARIABLE]


def defined_in(value: object) -> list[Any]:
    """The variables that the value of a `Def` or `Export` field names: through containers, and a dict's keys."""
    found, pending = [], [value]
    seen: set[int] = set()
    while pending:
        item: Any = pending.pop()
        kind = kinds[type(item)]
        if kind == VARIABLE:
            found.append(item)
        elif kind in (SEQUENCE, SET, MAPPING) and id(item) not in seen:
            seen.add(id(item))
            pending += reversed(list(item))
    return found


def defined_by(node: object) -> list[Any]:
    """The variables that a node's own fields define."""
    return [variable for field in fields_of(node) if field.defines for variable in defined_in(read(node, field.name))]


def rewrite(ir: T, fn: Callable[[Any], object]) -> T:
    """The IR with each node replaced by `fn(node)`, children first. `fn` returns the node, or None, to keep it.

    Whatever does not change keeps its identity, shared nodes stay shared, and a replaced variable is replaced
    everywhere. A node rebuilt around new children keeps its span.
    """
    done: dict[int, Any] = {}
    alive: list[object] = []
    pending: list[tuple[object, list[object] | None]] = [(ir, None)]
    while pending:
        value, old = pending.pop()
        if old is not None:
            new = [done.get(id(child), child) for child in old]
            result = value if all(map(operator.is_, old, new)) else rebuilt(value, new)
            if kinds[type(value)] in (NODE, VARIABLE):
                replacement = fn(result)
                result = result if replacement is None else replacement
            done[id(value)] = result
        elif kinds[type(value)] in _COMPOUND and id(value) not in done:
            done[id(value)] = value  # until it is finished, so that a cycle stays as it is
            old = children(value)
            alive.append(old)
            pending.append((value, old))
            pending += [(child, None) for child in reversed(old)]
    rewritten: T = done.get(id(ir), ir)
    return rewritten


def rebuilt(value: Any, new: list[object]) -> object:
    """A node or container like `value`, whose `children` are `new`."""
    schema = schema_of(value)
    if schema is not None:
        return schema.replace(value, {field.name: item for field, item in zip(schema.fields, new, strict=True)})
    if kinds[type(value)] == MAPPING:
        return dict(zip(new[::2], new[1::2], strict=True))
    return next(base for base in (tuple, list, frozenset, set) if isinstance(value, base))(new)
