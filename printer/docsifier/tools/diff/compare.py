"""Walking two pieces of IR side by side, to find every place where they part."""

from __future__ import annotations

from collections.abc import Container, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias

from ...ir.equality import equal
from ...ir.markers import Digest, Record, Stored
from ...ir.path import Path, Step, steps_from
from ...ir.schema import (
    MAPPING,
    NODE,
    SCALAR,
    SEQUENCE,
    SET,
    VARIABLE,
    Field,
    canonical,
    is_instruction,
    kinds,
    read,
    schemas,
)
from ...ir.stack import STRIDE, deeper
from ...ir.traverse import defined_by
from .align import Run, pairs_in
from .pairing import Pairing

Kind: TypeAlias = Literal["inserted", "removed", "replaced"]
Link: TypeAlias = "tuple[Link, Step] | None"
"""A path, as its last step after the link to its parent."""

_SAME_FUNCTION = 0.75  # how much alike two functions of different names must be to count as one, renamed
_SAME_ITEM = 0.3
_NEVER = 2.0
_MOST_PLACES = 10_000  # in a list within one statement. With more, the list is replaced as a whole


class At(NamedTuple):
    value: Any
    link: Link

    def step(self, step: Step, value: object) -> At:
        return At(value, (self.link, step))

    def field(self, name: str) -> At:
        return At(read(self.value, name), (self.link, ("attr", name)))

    def values(self) -> Sequence[Any]:
        """The items of a sequence. Anything else is a body of one."""
        return self.value if kinds[type(self.value)] == SEQUENCE else [at.value for at in self.items()]

    def item(self, position: int) -> At:
        if kinds[type(self.value)] != SEQUENCE:
            return self.items()[position]
        return At(self.value[position], (self.link, ("item", position)))

    def items(self) -> list[At]:
        """Those of a sequence or set. Anything else is a body of one."""
        kind = kinds[type(self.value)]
        if kind not in (SEQUENCE, SET):
            return [self]
        how: Literal["item", "key"] = "item" if kind == SEQUENCE else "key"
        return [At(item, (self.link, (how, position))) for position, item in enumerate(self.value)]

    def path(self) -> Path:
        steps, link = [], self.link
        while link is not None:
            link, step = link
            steps.append(step)
        return Path(tuple(reversed(steps)))


@dataclass(slots=True)
class Place:
    """One difference. On the side that lacks something, it is at the container."""

    kind: Kind
    before: At
    after: At
    function: tuple[At | None, At | None]
    statement: object
    """The same object for all the places in one statement; None for a change that stands alone."""
    wraps: bool = False
    """Whether only the header came or went, while the body stayed."""
    renames: bool = False


def is_statement(value: object) -> bool:
    return (kinds[type(value)] == NODE and schemas[type(value)].structural) or is_instruction(value)


class Comparison:
    """`names` has the name of each function by its `id`, for each side."""

    def __init__(self, pairing: Pairing, names: tuple[dict[int, str], dict[int, str]]) -> None:
        self.places: list[Place] = []
        self._pairing, self._names = pairing, names
        self._renamed: dict[str, str] = {}
        self._keyed: set[int] = set()  # the functions whose symbol is their key in a dict
        self._function: tuple[At | None, At | None] = (None, None)
        self._statement: object = None
        self._seen: dict[tuple[int, int], tuple[object, object, bool]] = {}
        self._depth = self._graphs = 0
        self._ahead: list[Place] = []

    def compare(self, a: At, b: At, field: Field | None = None) -> None:
        """`field` is the one that holds the two, directly or through containers."""
        self._depth += 1
        if self._depth % STRIDE:
            self._compare(a, b, field)
        else:
            deeper(self._compare, a, b, field)
        self._depth -= 1

    def _compare(self, a: At, b: At, field: Field | None) -> None:
        x, y, pairing = a.value, b.value, self._pairing
        kind = kinds[type(x)]
        if kind == kinds[type(y)] == VARIABLE:
            return self._variables(a, b, defines=field is not None and field.defines)
        same_name = self._names[0].get(id(x)) == self._names[1].get(id(y))
        if same_name and (pairing.agree(x, y) if is_statement(x) else self._same_constant(x, y)):
            return None
        if kind == kinds[type(y)] == NODE and not is_statement(x):
            a, b = At(canonical(x), a.link), At(canonical(y), b.link)
            x, y = a.value, b.value
        key = (id(x), id(y))
        if key in self._seen:  # shared, or on a cycle: unfolding it could take for ever
            return self._report("replaced", a, b) if self._seen[key][2] else None
        if kind != kinds[type(y)] or kind not in (NODE, SEQUENCE, MAPPING, SET) or not _same_class(x, y, field):
            return self._leaves(a, b)
        self._seen[key] = (x, y, False)
        count = len(self.places)
        if kind == NODE:
            self._nodes(a, b)
        elif kind == MAPPING:
            self._mappings(a, b, field)
        elif kind == SET or (field is not None and field.unordered and _directly_in(a, field)):
            self._collections(a, b, field)
        elif field is not None and field.graph:
            self._graph(a, b, field)
        else:
            self._lists(a, b, field)
        self._seen[key] = (x, y, len(self.places) > count)

    def _same_constant(self, x: object, y: object) -> bool:
        shape = self._pairing.left.of(x)
        if shape == self._pairing.right.of(y):
            return not shape & 1
        return type(x) is str and type(y) is str and self._renamed.get(x) == y

    def _leaves(self, a: At, b: At) -> None:
        """Two values with no parts in common to compare."""
        x, y = a.value, b.value
        stand_in = {type(x), type(y)} & {Digest, Record, Stored}
        if (stand_in or kinds[type(x)] not in (SCALAR, NODE, VARIABLE, SEQUENCE)) and equal(x, y):
            return
        self._report("replaced", a, b, alone=is_statement(x) or is_statement(y))
        for u, v in zip(defined_by(x), defined_by(y), strict=False):
            if self._pairing.unbound(u, v):
                self._pairing.bind(u, v)

    def _variables(self, a: At, b: At, *, defines: bool) -> None:
        u, v, pairing = a.value, b.value, self._pairing
        if pairing.forward.get(id(u)) == id(v):
            return
        fresh = pairing.unbound(u, v)
        if not defines and fresh and self._graphs:
            self._report("replaced", a, b)
            return self._ahead.append(self.places[-1])
        if not defines and not (fresh and pairing.may_bind_at_use(u, v)):
            return self._report("replaced", a, b)
        pairing.bind(u, v)
        if not (fresh and _same_class(u, v, None)):
            self._report("replaced", a, b)
        elif is_instruction(u):
            self._statement_fields(a, b, schemas[type(u)].fields)
        else:
            self._fields(a, b, schemas[type(u)].fields)

    def _graph(self, a: At, b: At, field: Field | None) -> None:
        """Uses that come before their definitions wait until those have been paired."""
        self._graphs += 1
        self._lists(a, b, field)
        self._graphs -= 1
        if self._graphs or not self._ahead:
            return
        waiting, outer, places = set(map(id, self._ahead)), (self._function, self._statement), self.places
        self.places, self._ahead = [], []
        for place in places:
            if id(place) in waiting:
                self._function, self._statement = place.function, place.statement
                self._variables(place.before, place.after, defines=False)
            else:
                self.places.append(place)
        self._function, self._statement = outer

    def _nodes(self, a: At, b: At) -> None:
        schema = schemas[type(a.value)]
        old, new = self._names[0].get(id(a.value)), self._names[1].get(id(b.value))
        if old is not None and new is not None:
            outer, self._function = self._function, (a, b)
            symbols = _name(a, old), _name(b, new)
            if old != new and (symbols[0] is not a or id(a.value) in self._keyed):  # not if a variable names it
                self._renamed[old] = new
                self.places.append(Place("replaced", *symbols, (a, b), None, renames=True))
            self._statement_fields(a, b, schema.fields)
            self._function = outer
        elif _body_field(a.value) and _body_field(b.value):
            self._bodies(a, b)
        elif schema.structural:
            self._statement_fields(a, b, schema.fields)
        elif schema.stands_in or self._differ_in_label(a.value, b.value):
            self._leaves(a, b)
        else:
            self._fields(a, b, schema.fields)

    def _differ_in_label(self, x: object, y: object) -> bool:
        """An expression with another operator, value or name is another expression, whatever its operands.

        Outside the functions, a node may be what holds them, so it is always taken apart.
        """
        for field in schemas[type(x)].fields:
            p, q = read(x, field.name), read(y, field.name)
            if field.counts and kinds[type(p)] == kinds[type(q)] == SCALAR and not self._same_constant(p, q):
                return self._function != (None, None) or not any(self._names)
            if field.counts and {type(p), type(q)} == {bytes, Digest} and not equal(p, q):
                return True
        return False

    def _statement_fields(self, a: At, b: At, fields: Sequence[Field], statement: object = None) -> None:
        outer, self._statement = self._statement, statement or object()
        self._fields(a, b, fields)
        self._statement = outer

    def _fields(self, a: At, b: At, fields: Sequence[Field]) -> None:
        compared = At(canonical(a.value), a.link), At(canonical(b.value), b.link)
        for field in fields:
            if field.counts:
                x, y = (at.field(field.name) for at in ((a, b) if field.scoped else compared))
                if field.scoped and not field.unordered and _is_body(x.value) and _is_body(y.value):
                    self._depth += 1
                    deeper(self._bodies, x, y, field)
                    self._depth -= 1
                else:
                    self.compare(x, y, field)

    def _bodies(self, a: At, b: At, field: Field | None = None) -> None:
        """A nest of loops or a chain of lets is a list too: a header can come or go while the body stays."""
        (left, core_a), (right, core_b) = _unwrapped(a, self._names[0]), _unwrapped(b, self._names[1])
        if not left and not right:
            return self.compare(a, b, field)
        xs, ys = [at.value for at, _ in left], [at.value for at, _ in right]
        pairs = {i: j for i, j in pairs_in(self._pairing.in_order(xs, ys, headers=True)) if type(xs[i]) is type(ys[j])}
        last_i, last_j = max(pairs.items(), default=(-1, -1))
        core_a = self._cut(left, last_i + 1, core_a, core_b, flipped=False)
        core_b = self._cut(right, last_j + 1, core_b, core_a, flipped=True)
        later = []
        for i, j in _merged(pairs, len(left), len(right)):
            if i is not None and j is not None:
                x, y, statement = left[i][0], right[j][0], object()
                fields = [each for each in schemas[type(x.value)].fields if each is not _body_field(x.value)]
                self._statement_fields(x, y, [each for each in fields if not each.exports], statement)
                later.append((x, y, [each for each in fields if each.exports], statement))
            elif i is not None:
                self._report("removed", left[i][0], b, alone=True, wraps=True)
            elif j is not None:
                self._report("inserted", a, right[j][0], alone=True, wraps=True)
        if kinds[type(core_a.value)] == kinds[type(core_b.value)] == NODE and not _body_field(core_a.value):
            self.compare(core_a, core_b)
        elif not self._pairing.agree(core_a.value, core_b.value):
            holder = _body_field(left[-1][0].value) if left else field
            if holder is not None and holder.graph:
                self._graph(core_a, core_b, holder)
            else:
                self._lists(core_a, core_b, holder if holder is not None and holder.defines else None)
        for each in reversed(later):
            self._statement_fields(*each)

    def _cut(self, wrappers: list[tuple[At, At]], start: int, core: At, other: At, *, flipped: bool) -> At:
        """Give back unpaired inner wrappers, unless it is their body that the other side has."""
        if start >= len(wrappers):
            return core
        own, others = (
            (self._pairing.right, self._pairing.left) if flipped else (self._pairing.left, self._pairing.right)
        )
        theirs = set(map(others.of_header, other.values()))
        kept = sum(own.of_header(each) in theirs for each in core.values())
        for position in range(start, len(wrappers)):
            if kept <= 1 and own.of_header(wrappers[position][0].value) in theirs:
                start = position
                break
        else:
            classes = [list(map(type, side.values())) for side in (core, other)]
            if kept or classes[0] == classes[1]:
                return core
        core = wrappers[start][1]
        del wrappers[start:]
        return core

    def _lists(self, a: At, b: At, field: Field | None) -> None:
        xs, ys, functions = a.values(), b.values(), self._names[0]
        runs = self._pairing.in_order(xs, ys, names=self._names, moves=self._graphs > 0)
        self._note_renames((xs[i], ys[j]) for i, j in pairs_in(runs))
        for old, new in pairs_in(runs) if field is not None and field.blocks else ():
            self._pairing.bind_labels(xs[old], ys[new])
        start, inline = len(self.places), self._function != (None, None) and not any(map(is_statement, xs))
        for i, j in _in_order(runs, len(xs), len(ys)):
            if i is not None and j is not None and id(xs[i]) not in functions and self._same_constant(xs[i], ys[j]):
                continue
            self._item(a, b, None if i is None else a.item(i), None if j is None else b.item(j), field)
            if inline and len(self.places) - start > _MOST_PLACES and self.places[-1].statement is not None:
                del self.places[start:]
                return self._report("replaced", a, b)

    def _collections(self, a: At, b: At, field: Field | None) -> None:
        xs, ys = a.items(), b.items()
        pairs = self._in_any_order([at.value for at in xs], [at.value for at in ys])
        self._items(a, b, xs, ys, pairs, field)

    def _mappings(self, a: At, b: At, field: Field | None) -> None:
        left, right = list(a.value.items()), list(b.value.items())
        pairs = self._in_any_order(left, right)
        for i, j in pairs.items():
            if self._function_name(0, left[i]) is not None and kinds[type(left[i][0])] != VARIABLE:
                self._keyed.add(id(left[i][1]))
            elif type(left[i][0]) not in (str, int):
                self.compare(a.step(("key", i), left[i][0]), b.step(("key", j), right[j][0]), field)
        self._items(a, b, _values(a), _values(b), pairs, None)

    def _in_any_order(self, xs: list[Any], ys: list[Any]) -> dict[int, int]:
        keys = [self._key(0, x) for x in xs], [self._key(1, y) for y in ys]
        functions = any(self._function_name(side, item) for side, items in enumerate((xs, ys)) for item in items)
        keyed = any(key is not None for side in keys for key in side)
        least = _SAME_FUNCTION if functions else _NEVER if keyed else _SAME_ITEM
        pairs = self._pairing.in_any_order(xs, ys, keys, least)
        self._note_renames((xs[i], ys[j]) for i, j in pairs.items())
        return pairs

    def _note_renames(self, pairs: Iterable[tuple[object, object]]) -> None:
        """Before any body is compared, so that a call that follows the function to its new name is no change."""
        for x, y in pairs if self._function == (None, None) else ():
            old, new = self._function_name(0, x), self._function_name(1, y)
            if old is not None and new is not None and old != new:
                self._renamed[old] = new

    def _function_name(self, side: int, item: Any) -> str | None:
        return self._names[side].get(id(item[1] if _is_entry(item) else item))

    def _key(self, side: int, item: Any) -> Hashable:
        name = self._function_name(side, item)
        if name is not None or not _is_entry(item):
            return name
        if kinds[type(item[0])] == VARIABLE:
            bound = self._pairing.backward if side else self._pairing.forward
            return ("variable", id(item[0]) if side else bound[id(item[0])]) if id(item[0]) in bound else None
        shape = (self._pairing.right if side else self._pairing.left).of(item[0])
        return None if shape & 1 else shape

    def _items(self, a: At, b: At, xs: list[At], ys: list[At], pairs: dict[int, int], field: Field | None) -> None:
        for i, j in _merged(pairs, len(xs), len(ys)):
            self._item(a, b, None if i is None else xs[i], None if j is None else ys[j], field)

    def _item(self, a: At, b: At, x: At | None, y: At | None, field: Field | None) -> None:
        """`x` is in `a`, and `y` is its partner in `b`."""
        if x is not None and y is not None:
            self.compare(x, y, field)
        elif x is not None:
            self._report("removed", x, b, alone=is_statement(x.value))
        elif y is not None:
            self._report("inserted", a, y, alone=is_statement(y.value))

    def _report(self, kind: Kind, a: At, b: At, *, alone: bool = False, wraps: bool = False) -> None:
        function = self._function
        if function == (None, None):
            function = (a if id(a.value) in self._names[0] else None, b if id(b.value) in self._names[1] else None)
            alone = alone or function != (None, None)
        self.places.append(Place(kind, a, b, function, None if alone else self._statement, wraps))


def _same_class(x: object, y: object, field: Field | None) -> bool:
    kind = kinds[type(x)]
    if kind in (NODE, VARIABLE):
        return schemas[type(x)] is schemas[type(y)]
    if kind == SEQUENCE:
        return isinstance(x, tuple) == isinstance(y, tuple) or (field is not None and field.sequence)
    return kind != SET or isinstance(x, set) == isinstance(y, set)


def _directly_in(at: At, field: Field) -> bool:
    return at.link is not None and at.link[1] == ("attr", field.name)


def _is_entry(item: Any) -> bool:
    return kinds[type(item)] == SEQUENCE and len(item) == 2


def _is_body(value: object) -> bool:
    return kinds[type(value)] in (NODE, SEQUENCE)


def _values(mapping: At) -> list[At]:
    return [mapping.step(step, value) for step, value in steps_from(mapping.value) if step[0] != "key"]


def _name(function: At, name: str) -> At:
    """The field that holds a function's name, if one does."""
    fields = (function.field(field.name) for field in schemas[type(function.value)].fields if field.counts)
    return next((at for at in fields if type(at.value) is str and at.value == name), function)


def _body_field(node: object) -> Field | None:
    """The field that holds a node's body, if it has one and its other bodies are empty."""
    if not is_statement(node):
        return None
    scoped = [field for field in schemas[type(node)].fields if field.scoped]
    if not scoped or scoped[0].unordered or any(field.unordered for field in schemas[type(node)].fields):
        return None
    others: list[Any] = [read(node, field.name) for field in scoped[1:]]
    empty = all(other is None or (kinds[type(other)] == SEQUENCE and not len(other)) for other in others)
    return scoped[0] if empty else None


def _unwrapped(body: At, functions: Container[int]) -> tuple[list[tuple[At, At]], At]:
    """The nodes that alone make up a body, each in the last and with the body it is in; and the innermost body."""
    wrappers: list[tuple[At, At]] = []
    seen: set[int] = set()
    while kinds[type(body.value)] != SEQUENCE or len(body.value) == 1:
        node = body.items()[0] if kinds[type(body.value)] == SEQUENCE else body
        field = _body_field(node.value)
        if field is None or id(node.value) in seen or id(node.value) in functions:
            break
        seen.add(id(node.value))
        wrappers.append((node, body))
        body = node.field(field.name)
    return wrappers, body


def _in_order(runs: list[Run], n: int, m: int) -> Iterator[tuple[int | None, int | None]]:
    """Every pair and every unpaired position. Between two runs, those of the left side come first."""
    done_i = done_j = 0
    for i, j, length in [*runs, (n, m, 0)]:
        yield from ((each, None) for each in range(done_i, i))
        yield from ((None, each) for each in range(done_j, j))
        yield from pairs_in([(i, j, length)])
        done_i, done_j = i + length, j + length


def _merged(pairs: dict[int, int], n: int, m: int) -> Iterator[tuple[int | None, int | None]]:
    """Every pair and every unpaired position, in the order of the left side."""
    taken, j = set(pairs.values()), 0
    for i in range(n):
        if i in pairs:
            yield from ((None, each) for each in range(j, pairs[i]) if each not in taken)
            j = max(j, pairs[i] + 1)
        yield i, pairs.get(i)
    yield from ((None, each) for each in range(j, m) if each not in taken)
