"""A quick look at whether some IR is well formed, and neither deep nor blown up. It does not follow scopes.

It goes level by level, sorts the values of each field by class, and checks each class against the field once. That
is several times faster than the survey, which is left to explain whatever it does not like.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import filterfalse
from typing import Any

from .compiled import Groups, splitter
from .expect import ANYTHING, Expect
from .markers import Cycle, FreeName, Missing
from .schema import MAPPING, NODE, SEQUENCE, SET, VARIABLE, Namespace, Schema, fits, kinds, schemas
from .survey import FREE_REPEATS, REPEATS_PER_NODE

DEEPEST_QUICK = 120
"""The levels of IR that fit on one stack."""

_REPEATS_PER_ITEM = 10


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
        self._variables: set[object] = set()
        self._nodes, self._items = _Tally(), _Tally()

    def run(self, ir: object) -> dict[type, Schema]:
        found: dict[type, Schema] = {}
        depth = self._column({type(ir): [ir]}, ANYTHING, None, 1)
        while self._next:
            level, self._next, start = self._next, defaultdict(list), depth
            for cls, nodes in level.items():
                schema = found[cls] = schemas[cls]
                nodes = self._to_check(nodes, schema)
                for field, column in zip(schema.fields, splitter(schema)(nodes), strict=True):
                    depth = max(depth, self._column(column, field.expect, schema.dialect, start + 1))
                if cls in (FreeName, Missing, Cycle) or any(any(map(check, nodes)) for check in schema.checks):
                    raise _Trouble
        return found

    def _to_check(self, nodes: list[Any], schema: Schema) -> list[Any]:
        """Variables and leaves are checked once. Other nodes count each time, since they will print each time."""
        if schema.variable:
            if all(getattr(schema.cls, name) is getattr(object, name) for name in ("__hash__", "__eq__")):
                nodes = list(filterfalse(self._variables.__contains__, dict.fromkeys(nodes)))
                self._variables.update(nodes)
            else:
                distinct = {id(each): each for each in nodes if id(each) not in self._variables}
                self._variables.update(distinct)
                nodes = list(distinct.values())
        if schema.flat:
            nodes = list(dict(zip(map(id, nodes), nodes, strict=True)).values())
        else:
            self._nodes.add(nodes, len(nodes))
            self._nodes.check(REPEATS_PER_NODE, lambda _node: 1)
        return nodes

    def _column(self, values: Groups, expect: Expect, dialect: Namespace | None, depth: int) -> int:
        """Check values that one annotation governs, and return the depth that their containers reach."""
        deepest = depth
        for cls, group in values.items():
            if depth > DEEPEST_QUICK or not fits(expect, cls, dialect):
                raise _Trouble
            kind = kinds[cls]
            if kind in (NODE, VARIABLE):
                if not group:  # a marker in a field of scalars
                    raise _Trouble
                self._next[cls] += group
            elif kind in (SEQUENCE, MAPPING, SET):
                for column, inner in self._contents(group, kind, expect):
                    deepest = max(deepest, self._column(column, inner, dialect, depth + 1))
        return deepest

    def _contents(self, containers: list[Any], kind: int, expect: Expect) -> list[tuple[Groups, Expect]]:
        containers = list(filter(None, containers)) if expect.fixed is None else containers
        self._items.add(containers, sum(map(len, containers)))
        self._items.check(_REPEATS_PER_ITEM, len)
        if kind == MAPPING:
            return [(_by_class(containers), expect.key), (_by_class(map(dict.values, containers)), expect.item)]
        if expect.fixed is not None:
            columns = [_by_class([column]) for column in zip(*containers, strict=True)]
            return list(zip(columns, expect.fixed, strict=True))
        return [(_by_class(containers), expect.item)]


class _Tally:
    """How much has been gone through, and enough of how much of it was distinct to show that repeats are few."""

    def __init__(self) -> None:
        self._total = self._distinct = 0
        self._unsorted: list[list[Any]] = []
        self._seen: dict[int, object] = {}

    def add(self, objects: list[Any], size: int) -> None:
        self._total += size
        self._unsorted.append(objects)

    def check(self, repeats_each: int, size_of: Callable[[Any], int]) -> None:
        while self._total - self._distinct > FREE_REPEATS + repeats_each * self._distinct:
            if not self._unsorted:
                raise _Trouble
            fresh = {id(each): each for each in self._unsorted.pop() if id(each) not in self._seen}
            self._seen |= fresh
            self._distinct += sum(map(size_of, fresh.values()))


def _by_class(containers: Iterable[Iterable[Any]]) -> Groups:
    groups: Groups = defaultdict(list)
    last = None
    for container in containers:
        for value in container:
            if type(value) is not last:
                last = type(value)
                group = groups[last]
            group.append(value)
    return groups
