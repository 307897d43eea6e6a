"""The survey of sound IR, at a third of the cost: it keeps no trail, and gives up at the first sign of trouble."""

from __future__ import annotations

from typing import Any, NamedTuple

from .expect import ANYTHING, Expect
from .markers import Cycle, FreeName, Missing
from .schema import MAPPING, NODE, SCALARS, SEQUENCE, SET, VARIABLE, Field, Schema, fits, kinds, schemas
from .survey import FREE_REPEATS, REPEATS_PER_NODE, Stray, Survey, thorough_survey
from .traverse import defined_in

_DEEPEST = 120  # fits on one stack, and ends a cycle
_OPENS, _DEFINES, _OTHER = "opens", "defines", "other"
_SCALARS = frozenset(SCALARS)


class _Trouble(Exception):
    pass


class _Plan(NamedTuple):
    steps: list[tuple[str, set[type], set[type] | None, Field, str | None]]
    """For each field: its name, the classes found to fit it, those that fit in it if it is a sequence, and its role."""
    schema: Schema
    special: bool


def _role(field: Field) -> str | None:
    """What sets a field apart: nothing, only a scope that opens, only a definition, or more."""
    if field.plain:
        return None
    if field.closes or field.pattern or field.exports or field.is_global:
        return _OTHER
    return _DEFINES if field.defines else _OPENS


def survey(ir: object) -> Survey:
    """The faults, the free variables and the dialects of some IR."""
    try:
        return _glance(ir)
    except Exception:
        return thorough_survey(ir)


def _glance(ir: object) -> Survey:
    # Closures rather than methods: their variables are much quicker to reach than attributes.
    found = Survey(unfold=True, detached=())
    strays, ranges = found.strays, found.ranges
    plans: dict[type, _Plan] = {}
    settled: set[int] = set()
    seen: dict[int, object] = {}
    trail: list[int] = []
    scopes: list[int] = []
    caught: dict[int, int] = {}  # where on the trail each variable is that was first matched, then defined
    clock = repeats = matching = 0

    def plan_for(cls: type) -> _Plan:
        if cls in (FreeName, Missing, Cycle):
            raise _Trouble
        schema = found.schemas[cls] = schemas[cls]
        steps = [
            (each.name, each.expect.allowed, None if each.expect.fixed else each.expect.item.allowed, each, _role(each))
            for each in schema.fields
        ]
        plans[cls] = _Plan(steps, schema, schema.flat or bool(schema.checks))
        return plans[cls]

    def enter(value: object, depth: int) -> None:
        nonlocal repeats
        if id(value) in seen:
            repeats += 1
        seen[id(value)] = value
        if depth > _DEEPEST or repeats > FREE_REPEATS + REPEATS_PER_NODE * len(seen):
            raise _Trouble

    def visit(node: object, depth: int) -> None:
        """A node, or the fields of a variable."""
        steps, schema, special = plans.get(type(node)) or plan_for(type(node))
        key, start = id(node), clock
        if key in seen or depth > _DEEPEST:
            enter(node, depth)
        seen[key] = node
        for name, allowed, allowed_items, field, role in steps:
            value = getattr(node, name)
            cls = type(value)
            if role:
                if field.opens:
                    scopes.extend([len(trail)] * field.opens)
                if role is _DEFINES and cls in allowed and kinds[cls] == VARIABLE and id(value) not in seen:
                    visit(value, depth + 1)
                    if id(value) in strays:
                        raise _Trouble
                    settled.add(id(value))
                    trail.append(id(value))
                    continue
                if role is not _OPENS:
                    with_role(value, field, schema, depth)
                    continue
            if cls not in allowed:
                anything(value, field.expect, schema, depth)
            elif cls in _SCALARS or id(value) in settled:
                continue
            elif cls is tuple and allowed_items is not None:
                before = clock
                for item in value:
                    if type(item) not in allowed_items:
                        anything(item, field.expect.item, schema, depth)
                    elif id(item) not in settled:
                        if kinds[type(item)] == NODE:
                            visit(item, depth + 1)
                        else:
                            anything(item, field.expect.item, schema, depth)
                if clock != before and schema.structural:
                    ranges[id(value)] = (0, 0) if id(value) in ranges else (before, clock)
            elif kinds[cls] == NODE:
                visit(value, depth + 1)
            elif cls is not dict or value:
                anything(value, field.expect, schema, depth)
        if special:
            if any(check(node) for check in schema.checks):
                raise _Trouble
            if schema.flat:
                settled.add(key)
        if clock != start:
            ranges[key] = (0, 0) if key in ranges else (start, clock)

    def anything(value: Any, expect: Expect, owner: Schema | None, depth: int, defining: bool = False) -> None:
        nonlocal clock
        cls = type(value)
        if cls not in expect.allowed and not fits(expect, cls, owner.dialect if owner else None):
            raise _Trouble
        kind, key = kinds[cls], id(value)
        if kind == VARIABLE and defining and key not in seen:
            visit(value, depth + 1)
            if key in strays:
                raise _Trouble
            settled.add(key)
            trail.append(key)
        elif key in settled and not defining:
            return
        elif kind == VARIABLE:
            stray = strays.get(key)
            if stray is None:
                if key in seen or not matching:
                    raise _Trouble
                stray = strays[key] = Stray(value, None, clock, clock, True)
                visit(value, depth + 1)
            elif defining and key not in caught:
                caught[key] = len(trail)
                trail.append(key)
            elif key in caught and (defining or not (matching or trail[caught[key] : caught[key] + 1] == [key])):
                raise _Trouble
            stray.last = clock
            clock += 1
        elif kind == NODE:
            visit(value, depth + 1)
        elif kind in (SEQUENCE, MAPPING, SET):
            container(value, expect, owner, depth + 1, defining)

    def container(value: Any, expect: Expect, owner: Schema | None, depth: int, defining: bool) -> None:
        start = clock
        if value:
            enter(value, depth)
        if isinstance(value, dict):
            for key, item in value.items():
                anything(key, expect.key, owner, depth, defining)
                anything(item, expect.item, owner, depth)
        elif expect.fixed is not None:
            for item, each in zip(value, expect.fixed, strict=True):
                anything(item, each, owner, depth, defining)
        else:
            allowed = expect.item.allowed
            for item in value:
                if type(item) in allowed and kinds[type(item)] == NODE and id(item) not in settled:
                    visit(item, depth + 1)
                else:
                    anything(item, expect.item, owner, depth, defining)
        if clock != start:
            ranges[id(value)] = (0, 0) if id(value) in ranges else (start, clock)

    def with_role(value: object, field: Field, owner: Schema, depth: int) -> None:
        nonlocal matching
        if field.is_global:
            raise _Trouble
        matching += field.pattern
        anything(value, field.expect, owner, depth, field.defines)
        matching -= field.pattern
        if field.closes:
            start = scopes[-field.closes]
            ended = trail[start:]
            del scopes[-field.closes :], trail[start:]
            settled.difference_update(ended)
            if field.exports:
                exported = {id(variable) for variable in defined_in(value)}.intersection(ended) - caught.keys()
                trail.extend(exported)
                settled.update(exported)

    try:
        anything(ir, ANYTHING, None, 1)
    finally:
        # The closures refer to each other, so whatever they still held would wait for the collector.
        seen, strays, ranges = {}, {}, {}
    return found
