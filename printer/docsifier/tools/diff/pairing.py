"""Which variable, statement or entry on one side corresponds to which on the other."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from ...ir.schema import NODE, SEQUENCE, VARIABLE, kinds, name_hint, read, schemas
from ...ir.stack import STRIDE, deeper
from ...ir.traverse import children, defined_by, fields_of
from .align import UNPAIRED, Partner, Run, align
from .shapes import Shapes, header, likeness

# What a pair costs, beside UNPAIRED for an insertion or a removal.
_SUSPECT = 3  # it looks the same, but what it defines is used differently
_REWIRED = 7
_EDITED, _UNRELATED = 9, 2 * UNPAIRED - 1

_MOST_COMPARISONS = 300_000
_MOST_TRIES = 50
_BLOCK = 64  # items that are compared at once


class Pairing:
    def __init__(self) -> None:
        table: dict[Hashable, int] = {}
        self.left, self.right = Shapes(table), Shapes(table)
        self.forward: dict[int, int] = {}
        self.backward: dict[int, int] = {}
        self._agreed: set[tuple[int, int]] = set()
        self._disagreed: set[tuple[int, int]] = set()
        self._trail: list[tuple[int, int]] = []

    def bind(self, u: object, v: object) -> None:
        self.backward.pop(self.forward.get(id(u), 0), None)
        self.forward.pop(self.backward.get(id(v), 0), None)
        self.forward[id(u)], self.backward[id(v)] = id(v), id(u)

    def bind_labels(self, x: object, y: object) -> None:
        """Those of two blocks that correspond, before any jump to them is compared."""
        for field in fields_of(x) if type(x) is type(y) else ():
            u, v = read(x, field.name), read(y, field.name)
            if field.label and self.unbound(u, v) and self.left.declared(u) == self.right.declared(v):
                self.bind(u, v)

    def unbound(self, u: object, v: object) -> bool:
        return id(u) not in self.forward and id(v) not in self.backward

    def may_bind_at_use(self, u: object, v: object) -> bool:
        """Whether two variables correspond although no definitions were paired: they are free, or have moved."""
        first, second = self.left.definers.get(id(u)), self.right.definers.get(id(v))
        if first is None or second is None:
            return first is second
        return (
            self.left.of_header(first) == self.right.of_header(second)
            or name_hint(u) == name_hint(v)
            or self.left.uses[id(u)] == self.right.uses[id(v)] > 2
        )

    def agree(self, a: object, b: object) -> bool:
        """Whether two values are evidently the same. If so, their variables are bound; if not, nothing changes."""
        if self.left.of(a) != self.right.of(b):
            return False
        self._trail = []
        if self._agree(a, b, 1):
            return True
        for key in self._trail:
            self._agreed.discard(key)
            if self.forward.get(key[0]) == key[1]:
                del self.forward[key[0]], self.backward[key[1]]
        return False

    def _agree(self, a: Any, b: Any, depth: int) -> bool:
        """The shapes are the same, so only the variables are left to check."""
        kind, key = kinds[type(a)], (id(a), id(b))
        if kind == VARIABLE:
            if key[0] in self.forward or key[1] in self.backward:
                return self.forward.get(key[0]) == key[1]
            if self.left.declared(a) != self.right.declared(b):
                return False
        elif key in self._agreed:
            return True
        elif key in self._disagreed:  # or a change deep down would be looked for again from every level
            return False
        if not depth % STRIDE:
            return deeper(self._agree, a, b, depth + 1)
        self._trail.append(key)
        if kind == VARIABLE:
            self.forward[key[0]], self.backward[key[1]] = key[1], key[0]
        else:
            self._agreed.add(key)
        left, right = self.left.known, self.right.known
        xs, ys = self.left.varying.get(key[0], ()), self.right.varying.get(key[1], ())
        for x, y in zip(xs, ys, strict=False):
            u, v = id(x), id(y)
            if self.forward.get(u) == v or (u, v) in self._agreed:
                continue
            shape = left.get(u)
            if shape is None or shape != right.get(v) or not self._agree(x, y, depth + 1):
                self._disagreed.add(key)
                return False
        return len(xs) == len(ys)

    def in_order(
        self,
        xs: Sequence[Any],
        ys: Sequence[Any],
        *,
        headers: bool = False,
        names: Sequence[dict[int, str]] = (),
        moves: bool = False,
    ) -> list[Run]:
        """Pair two lists by position. With `headers`, bodies are left aside. `names` has each side's functions.

        With `moves`, an item that the other list has too has rather moved than become another kind of operation.
        """
        if not xs or not ys or len(xs) == len(ys) == 1:
            return [(0, 0, 1)] if xs and ys else []
        left, right = _Items(self.left, xs, headers), _Items(self.right, ys, headers)

        common = set(left.keys).intersection(right.keys) if moves else set()

        def cost(i: int, j: int, partner: Partner) -> int:
            x, y = xs[i], ys[j]
            if left.keys[i] != right.keys[j]:
                if type(x) is not type(y):
                    return 2 * UNPAIRED if headers else _UNRELATED
                if names and id(x) in names[0] and names[0][id(x)] == names[1].get(id(y)):
                    return _SUSPECT
                if (left.keys[i] in common or right.keys[j] in common) and _kind(x) != _kind(y):
                    return 2 * UNPAIRED
                alike = likeness(left.features(i), right.features(j))
                return _EDITED + round((1 - alike) * (_UNRELATED - 1 - _EDITED))
            price = int(kinds[type(x)] == VARIABLE and self.unbound(x, y) and name_hint(x) != name_hint(y))
            if len(left.variables[i]) != len(right.variables[j]):
                return _REWIRED
            for u, v in zip(left.variables[i], right.variables[j], strict=True):
                if u in self.forward or v in self.backward:
                    if self.forward.get(u) != v:
                        return _REWIRED
                elif (left.first[u], right.first[v]) == (i, j):
                    price = price if self.left.uses[u] == self.right.uses[v] else _SUSPECT
                elif left.first[u] > i and right.first[v] > j:
                    continue
                elif partner(left.first[u]) != right.first[v]:
                    return _REWIRED
            return price

        def skip(i: int, j: int) -> int:
            if any(left.variables[i : i + _BLOCK]) or any(right.variables[j : j + _BLOCK]):
                return 0
            return _BLOCK if left.keys[i : i + _BLOCK] == right.keys[j : j + _BLOCK] else 0

        return align(left.keys, right.keys, cost, skip)

    def in_any_order(
        self, xs: Sequence[Any], ys: Sequence[Any], keys: tuple[Sequence[Hashable], Sequence[Hashable]], least: float
    ) -> dict[int, int]:
        """Pair two collections: by key, where an item has one, then by shape, then if at `least` so much alike."""
        pairs: dict[int, int] = {}

        def pair_by(left: Callable[[int], Hashable], right: Callable[[int], Hashable], *, check: bool = False) -> None:
            taken = set(pairs.values())
            groups: dict[Hashable, deque[int]] = {}
            for j in range(len(ys)):
                if j not in taken and (key := right(j)) is not None:
                    groups.setdefault(key, deque()).append(j)
            for i in range(len(xs)):
                group = None if i in pairs else groups.get(left(i))
                for _ in range(min(len(group), _MOST_TRIES) if group else 0):
                    assert group
                    if not check or self.agree(xs[i], ys[group[0]]):
                        pairs[i] = group.popleft()
                        break
                    group.rotate(-1)

        def unkeyed(shapes: Shapes, items: Sequence[Any], own: Sequence[Hashable]) -> Callable[[int], Hashable]:
            return lambda at: shapes.of(items[at]) if own[at] is None else None

        pair_by(keys[0].__getitem__, keys[1].__getitem__)
        pair_by(unkeyed(self.left, xs, keys[0]), unkeyed(self.right, ys, keys[1]), check=True)
        pair_by(lambda i: self.left.of(xs[i]), lambda j: self.right.of(ys[j]))
        if least <= 1:
            pair_by(lambda i: _nameless(self.left, xs[i]), lambda j: _nameless(self.right, ys[j]))
            self._pair_alike(xs, ys, pairs, least)
        return pairs

    def _pair_alike(self, xs: Sequence[Any], ys: Sequence[Any], pairs: dict[int, int], least: float) -> None:
        taken = set(pairs.values())
        rest_x, rest_y = [i for i in range(len(xs)) if i not in pairs], [j for j in range(len(ys)) if j not in taken]
        if len(rest_x) * len(rest_y) > _MOST_COMPARISONS:
            return
        candidates = [
            (-alike, i, j)
            for i in rest_x
            for j in rest_y
            if type(xs[i]) is type(ys[j])
            and (alike := likeness(self.left.features(xs[i]), self.right.features(ys[j]))) >= least
        ]
        for _, i, j in sorted(candidates):
            if i not in pairs and j not in taken:
                pairs[i] = j
                taken.add(j)


class _Items:
    """One list, as the aligner sees it."""

    def __init__(self, shapes: Shapes, items: Sequence[Any], headers: bool) -> None:
        self.keys = [shapes.of_header(item) if headers else shapes.declared(item) for item in items]
        self.variables = [
            shapes.variables(header(item) if headers else [item]) if headers or shapes.of(item) & 1 else ()
            for item in items
        ]
        self.first: dict[int, int] = {}
        """For each variable, the block that defines it, or else the item that first mentions it."""
        for position in reversed(range(len(items))):
            for variable in self.variables[position]:
                self.first[variable] = position
        for position, item in enumerate(items):
            if kinds[type(item)] == NODE and schemas[type(item)].is_block:
                self.first |= dict.fromkeys(map(id, defined_by(item)), position)
        self._shapes, self._items = shapes, [header(item) for item in items] if headers else items

    def features(self, position: int) -> frozenset[int]:
        return self._shapes.features(self._items[position])


def _kind(node: object) -> object:
    """The first string of a node, which names its operation."""
    return next((value for value in children(node, hints=False) if type(value) is str), None)


def _nameless(shapes: Shapes, item: Any) -> Hashable:
    """What a function, or an entry of a table of functions, looks like apart from its name."""
    if kinds[type(item)] == SEQUENCE and len(item) == 2:
        return _nameless(shapes, item[1]) if kinds[type(item[1])] == NODE else None
    if kinds[type(item)] != NODE or not schemas[type(item)].structural:
        return None
    values = [read(item, field.name) for field in schemas[type(item)].fields if field.counts]
    return type(item), *(shapes.of(value) for value in values if type(value) is not str)
