"""Equality up to renaming, and fingerprints that agree with it.

Both come from one digest. Variables are numbered as they are first met, and each node is hashed from its class and
the digests of its fields, once however often it is shared. The hash is BLAKE2b, of 160 bits.
"""

from __future__ import annotations

import enum
import struct
from collections.abc import Iterable
from hashlib import blake2b
from itertools import chain
from typing import Any

from . import codecs
from .markers import MARKERS, Cycle, Digest, Missing, Record, Stored
from .schema import (
    ABSENT,
    ENUM,
    MAPPING,
    NODE,
    SCALAR,
    SEQUENCE,
    SET,
    VARIABLE,
    Schema,
    canonical,
    kinds,
    name_hint,
    read,
    schema_of,
    schemas,
)
from .stack import STRIDE, collector_paused, deeper

_SIZE = 20
_LONGEST_INLINE = 64


def _hashed(data: bytes) -> bytes:
    return b"#" + blake2b(data, digest_size=_SIZE).digest()


def _scalar(value: object) -> bytes:
    """No encoding is the start of another, so they can simply be joined."""
    if type(value) is str:
        data = value.encode("utf-8", "surrogatepass")
        return b"s%d:%s" % (len(data), data) if len(data) < _LONGEST_INLINE else _hashed(b"s" + data)
    if type(value) is int:
        return b"i%x;" % value
    if type(value) is float:
        return b"f" + struct.pack(">d", value)
    if type(value) is complex:
        return b"c" + struct.pack(">dd", value.real, value.imag)
    if type(value) is bytes:
        return _hashed(b"b" + value)
    return b"%r;" % (value,)


def enum_fields(member: enum.Enum) -> dict[str, object]:
    """What tells a member from the others. A combination of flags has only its value."""
    return {"name": member.name} if member.name in type(member).__members__ else {"value": member.value}


class Digester:
    """Digests that share one numbering of variables. With `by_identity`, a variable is equal only to itself."""

    def __init__(self, *, by_identity: bool = False) -> None:
        self._by_identity = by_identity
        self._numbers: dict[int, int] = {}
        self._memo: dict[int, bytes] = {}
        self._alive: list[object] = []
        self._open: dict[int, int] = {}
        self._level = 0
        self._deferred: list[list[object]] | None = None
        self._numbering = True
        self.opaque: list[object] = []
        """The values met that have no codec. Their digests tell only their type and summary."""
        self.settled = True
        """Whether every collection had an evident order. If not, a part's digest may depend on what is around it."""

    def digest(self, ir: object) -> bytes:
        deferred = self._deferred = []
        result = self._digest(ir, 1)
        self._deferred = None
        if not deferred:
            return result
        # Collections with no evident order waited until the rest had numbered what variables it could.
        self.settled = False
        for items in deferred:
            for item in self._by_shape(items):
                self._digest(item, 1)
        self._memo.clear()
        return self._digest(ir, 1)

    def ordered(self, items: Iterable[object]) -> list[Any]:
        """The items of a set, in an order that is the same in every process."""
        items = list(items)
        if all(type(item) is int for item in items) or all(type(item) is str for item in items):
            return sorted(items)
        return self._by_shape(items)

    def _by_shape(self, items: list[object]) -> list[object]:
        shapes = Digester(by_identity=self._by_identity)
        shapes._numbers, shapes._numbering = self._numbers, False
        return sorted(items, key=lambda item: (shapes._digest(item, 1), name_hint(_head(item))))

    def _digest(self, value: Any, depth: int) -> bytes:
        kind = kinds[type(value)]
        if kind == SCALAR:
            return _scalar(value)
        key = id(value)
        known = self._memo.get(key)
        if known is not None:
            return known
        if not depth % STRIDE:
            return deeper(self._digest, value, depth + 1)
        if key in self._open:
            return self._digest(Cycle(self._level - self._open[key]), depth + 1)
        self._alive.append(value)
        if kind == VARIABLE:
            return self._variable(value, depth)
        self._open[key] = self._level
        if kind == NODE:
            self._level += 1
            result = self._node(value, depth + 1)
            self._level -= 1
        elif kind == SEQUENCE:
            result = self._sequence(b"(" if isinstance(value, tuple) else b"[", value, depth + 1)
        elif kind == MAPPING:
            result = self._unordered(b"{", value.items(), depth + 1)
        elif kind == SET:
            result = self._unordered(b"S" if isinstance(value, set) else b"F", value, depth + 1)
        elif kind == ENUM:
            result = self._record(type(value).__name__, enum_fields(value), depth + 1)
        else:
            result = self._other(value, depth + 1)
        del self._open[key]
        self._memo[key] = result
        return result

    def _variable(self, variable: object, depth: int) -> bytes:
        key = id(variable)
        if self._by_identity:
            return b"v%d;" % key
        if self._numbering:
            self._numbers.setdefault(key, len(self._numbers))
        number = self._memo[key] = b"v%d;" % self._numbers.get(key, -1)  # for fields that mention the variable
        result = self._memo[key] = _hashed(number + self._node(variable, depth + 1))
        return result

    def _node(self, node: Any, depth: int) -> bytes:
        schema = schemas[type(node)]
        if schema.canonicalise is not None and (other := canonical(node)) is not node:
            self._alive.append(other)
            return self._node(other, depth)
        if schema.stands_in:
            if type(node) is Digest and (stored := _stored_digest(node)):
                return stored
            if type(node) is Record and type(node.name) is str and type(node.fields) is dict:
                return self._record(node.name, node.fields, depth)
            if type(node) is Stored:
                return _hashed(b"X" + self._digest(node.type_key, depth) + self._digest(node.data, depth))
        if schema.dialect is None:
            return self._record(schema.name, {field.name: read(node, field.name) for field in schema.fields}, depth)
        parts, memo = [schema.qualified_name.encode(), b":"], self._memo
        for field in schema.fields:
            if field.counts:
                value: Any = read(node, field.name)
                if field.sequence and kinds[type(value)] == SEQUENCE:
                    parts.append(self._field_sequence(value, field.unordered, depth))
                else:
                    parts.append(memo.get(id(value)) or self._digest(value, depth))
        return _hashed(b"".join(parts))

    def _field_sequence(self, items: Any, unordered: bool, depth: int) -> bytes:
        if id(items) in self._open:
            return self._digest(items, depth)
        self._open[id(items)] = self._level
        result = self._unordered(b"U", items, depth) if unordered else self._sequence(b"(", items, depth)
        del self._open[id(items)]
        return result

    def _record(self, name: str, fields: dict[str, object], depth: int) -> bytes:
        parts = [self._digest(key, depth) + self._digest(value, depth) for key, value in fields.items()]
        return _hashed(b"R" + _scalar(name) + b"".join(parts))

    def _sequence(self, tag: bytes, items: Iterable[object], depth: int) -> bytes:
        memo = self._memo
        data = tag + b"".join([memo.get(id(item)) or self._digest(item, depth) for item in items]) + b")"
        return data if len(data) < _LONGEST_INLINE else _hashed(data)

    def _unordered(self, tag: bytes, collection: Iterable[object], depth: int) -> bytes:
        items = list(collection)
        self._alive.append(items)
        if len(items) > 1 and self._numbering and not self._by_identity:
            keys = [_evident_key(item) for item in items]
            if len(set(keys)) == len(keys):
                items = [item for _, item in sorted(zip(keys, items, strict=True), key=lambda pair: pair[0])]
            elif self._deferred is not None:
                self._deferred.append(items)
                return b"?"
            elif any(id(item) not in self._memo for item in items):
                items = self._by_shape(items)
        return _hashed(tag + b"".join(sorted([self._digest(item, depth) for item in items])))

    def _other(self, value: object, depth: int) -> bytes:
        if value is ABSENT:
            return self._digest(Missing(), depth)
        encoded = codecs.encode(value)
        if encoded is not None:
            return self._digest(Stored(*encoded), depth)
        self.opaque.append(value)
        return _hashed(b"O" + _scalar(codecs.type_key(type(value))) + _scalar(codecs.summary(value)))


def _head(item: Any) -> object:
    """The key of a dict entry or pair; otherwise the item itself."""
    return item[0] if kinds[type(item)] == SEQUENCE and len(item) else item


def _evident_key(item: object) -> bytes:
    """A sort key that needs no traversal, such as a function's symbol."""
    head = _head(item)
    schema = schema_of(head)
    values = [head] if schema is None else [read(head, field.name) for field in schema.fields if field.counts]
    if schema is not None and schema.stands_in:
        values = []  # it has to sort as what it stands for would
    return b"".join([_scalar(value) for value in values if kinds[type(value)] == SCALAR])


def _stored_digest(marker: Digest) -> bytes | None:
    try:
        digest = bytes.fromhex(marker.fingerprint)
    except (TypeError, ValueError):
        return None
    return b"#" + digest if len(digest) == _SIZE else None


def _finish(digest: bytes) -> str:
    return (digest if digest[:1] == b"#" else _hashed(digest))[1:].hex()


def fingerprint(ir: object) -> str:
    """Forty hexadecimal digits that are the same for equal IR, in every process."""
    with collector_paused():
        return _finish(Digester().digest(ir))


def fingerprint_with_names(ir: object, named: Iterable[object]) -> str:
    """One in which some variables' names count. Alone, a function that uses one global equals one using another."""
    found, names = fingerprint(ir), [name_hint(each) for each in named]
    return blake2b(ascii([found, names]).encode(), digest_size=_SIZE).hexdigest() if names else found


def equal(a: object, b: object) -> bool:
    """Whether two pieces of IR are the same up to renaming. Spans and hints do not count."""
    return _agree(a, b, by_identity=False)


def identical(a: object, b: object) -> bool:
    """As `equal`, but with no renaming: both must use the very same variables."""
    return _agree(a, b, by_identity=True)


def _agree(a: object, b: object, *, by_identity: bool) -> bool:
    if a is b:
        return True
    left, right = Digester(by_identity=by_identity), Digester(by_identity=by_identity)
    with collector_paused():
        if left.digest(a) != right.digest(b):
            return False
    return _all_found(left.opaque, right.opaque) and _all_found(right.opaque, left.opaque)


def _all_found(values: list[object], others: list[object]) -> bool:
    """A summary can hide a difference, so values without a codec must also be the same by their own account."""
    identities = {id(other) for other in others}
    for position, value in enumerate(values):
        likeliest_first = chain(others[position : position + 1], others)
        if id(value) not in identities and not any(_same(value, other) for other in likeliest_first):
            return False
    return True


def _same(a: object, b: object) -> bool:
    try:
        return type(a) is type(b) and (a == b) is True
    except MemoryError:
        raise
    except Exception:
        return False


def give_equality(schema: Schema) -> None:
    """Let `==` on a class of nodes be `identical`, unless the class says otherwise. A variable is its identity."""
    methods = {"__eq__": object.__eq__, "__hash__": object.__hash__} if schema.variable else _BY_CONTENT
    for name in methods.keys() - vars(schema.cls).keys():
        setattr(schema.cls, name, methods[name])


_BY_CONTENT: dict[str, object] = {
    "__eq__": lambda node, other: identical(node, other) if type(node) is type(other) else NotImplemented,
    "__hash__": lambda node: hash(Digester(by_identity=True).digest(node)),
}
for _marker in MARKERS.values():
    give_equality(_marker)
