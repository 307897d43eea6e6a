"""A quick look at whether some IR is well formed, and neither deep nor blown up. It does not follow scopes.

It goes level by level, and checks one field of all the nodes of a class at once, so its loops run inside Python's
built-ins. That is several times faster than the survey, which is left to explain whatever it does not like.
"""

from __future__ import annotations

from collections import defaultdict
from itertools import chain, filterfalse
from operator import attrgetter
from typing import Any

from .expect import ANYTHING, Expect
from .markers import Cycle, FreeName, Missing
from .schema import MAPPING, NODE, SEQUENCE, SET, VARIABLE, Namespace, Schema, fits, kinds, schemas
from .survey import FREE_REPEATS, REPEATS_PER_NODE

DEEPEST_QUICK = 120
"""The levels of IR that fit on one stack."""

_ITEMS_PER_NODE = 100
_SAMPLE = 32  # most columns of mixed classes show it early


class _Trouble(Exception):
    pass


def glance(ir: object) -> dict[type, Schema] | None:
    """The classes of the nodes, the root's first, or None if anything is or may be amiss."""
    try:
        return _Glance().run(ir)
    except Exception:
        return None


class _Glance:
    def __init__(self) -> None:
        self._next: defaultdict[type, list[Any]] = defaultdict(list)
        self._seen: set[int] = set()
        self._alive: list[object] = []
        self._repeats = self._items = 0

    def run(self, ir: object) -> dict[type, Schema]:
        found: dict[type, Schema] = {}
        depth = self._column([ir], ANYTHING, None, 1)
        while self._next:
            level, self._next, start = self._next, defaultdict(list), depth
            for cls, nodes in level.items():
                schema = found[cls] = schemas[cls]
                nodes = self._to_check(nodes, schema)
                for field in schema.fields if nodes else ():
                    column = list(map(attrgetter(field.name), nodes))
                    depth = max(depth, self._column(column, field.expect, schema.dialect, start + 1))
                if cls in (FreeName, Missing, Cycle) or any(any(map(check, nodes)) for check in schema.checks):
                    raise _Trouble
        return found

    def _to_check(self, nodes: list[Any], schema: Schema) -> list[Any]:
        """Variables and leaves are checked once. Other nodes count each time, since they will print each time."""
        seen = self._seen
        if schema.variable or schema.flat:
            by_identity = all(getattr(schema.cls, name) is getattr(object, name) for name in ("__hash__", "__eq__"))
            nodes = list(dict.fromkeys(nodes)) if by_identity else nodes
            distinct = dict(zip(map(id, nodes), nodes, strict=True))
            nodes = list(map(distinct.__getitem__, filterfalse(seen.__contains__, distinct)))
        known = len(seen)
        seen.update(map(id, nodes))
        self._alive.append(nodes)
        self._repeats += len(nodes) - (len(seen) - known)
        if self._repeats > FREE_REPEATS + REPEATS_PER_NODE * len(seen):
            raise _Trouble
        return nodes

    def _column(self, values: list[Any], expect: Expect, dialect: Namespace | None, depth: int) -> int:
        """Check values that one annotation governs, and return the depth that their containers reach."""
        deepest = depth
        for cls, group in _by_class(values).items():
            if depth > DEEPEST_QUICK or not fits(expect, cls, dialect):
                raise _Trouble
            kind = kinds[cls]
            if kind in (NODE, VARIABLE):
                self._next[cls] += group
            elif kind in (SEQUENCE, MAPPING, SET):
                for column, inner in self._contents(group, kind, expect):
                    deepest = max(deepest, self._column(column, inner, dialect, depth + 1))
        return deepest

    def _contents(self, containers: list[Any], kind: int, expect: Expect) -> list[tuple[list[Any], Expect]]:
        self._items += sum(map(len, containers))
        if self._items > FREE_REPEATS + _ITEMS_PER_NODE * len(self._seen):
            # Many items are fine, so long as they do not come from going through the same containers again.
            fresh = {id(each): len(each) for each in containers if id(each) not in self._seen}
            self._items -= sum(fresh.values())
            if self._items > FREE_REPEATS + _ITEMS_PER_NODE * len(self._seen):
                raise _Trouble
            self._seen.update(fresh)
            self._alive.append(containers)
        if kind == MAPPING:
            values = chain.from_iterable(map(dict.values, containers))
            return [(list(chain.from_iterable(containers)), expect.key), (list(values), expect.item)]
        if expect.fixed is not None:
            return list(zip(map(list, zip(*containers, strict=True)), expect.fixed, strict=True))
        return [(list(chain.from_iterable(containers)), expect.item)]


def _by_class(values: list[Any]) -> dict[type, list[Any]]:
    if len(set(map(type, values[:_SAMPLE]))) == 1 and len(set(map(type, values))) == 1:
        return {type(values[0]): values}
    groups: defaultdict[type, list[Any]] = defaultdict(list)
    for value in values:
        groups[type(value)].append(value)
    return groups
