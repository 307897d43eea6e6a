"""Telling that two pieces of IR are copies, side by side. That takes a fraction of the time that `equal` does."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from operator import attrgetter
from typing import Any, NamedTuple

from .equality import equal
from .markers import Unknown
from .schema import MAPPING, NODE, SEQUENCE, SET, VARIABLE, kinds, schemas

_PLAIN = frozenset({type(None), bool, int, str, bytes})  # where `==` is exact


class Copies(NamedTuple):
    """Two functions that are the same object for object."""

    old: object
    new: object
    variables: list[tuple[object, object]]
    omitted: list[object]


class _Readers(dict[type, Callable[[Any], Iterable[Any]] | None]):
    """By class, how to get the parts that count. None for a value that has no parts."""

    def __missing__(self, cls: type) -> Callable[[Any], Iterable[Any]] | None:
        reader = self[cls] = _reader(cls)
        return reader


def _reader(cls: type) -> Callable[[Any], Iterable[Any]] | None:
    kind = kinds[cls]
    if kind in (NODE, VARIABLE):
        names = [field.name for field in schemas[cls].fields if field.counts]
        if len(names) == 1:
            return attrgetter(*names, *names)  # it takes two names to get a tuple
        return attrgetter(*names) if names else lambda _node: ()
    if kind == MAPPING:
        return lambda mapping: (*mapping, *mapping.values())
    return tuple if kind in (SEQUENCE, SET) else None


class Lockstep:
    """Walks pairs of functions. A variable must have the same partner in all that turn out to be copies."""

    def __init__(self) -> None:
        self._readers = _Readers()
        self._forward: dict[int, int] = {}
        self._backward: dict[int, int] = {}

    def copies(self, old: object, new: object) -> Copies | None:
        """None proves nothing: equal functions may differ in what they share, or in the order of a dict."""
        try:
            copies = self._walk(old, new)
        except MemoryError:
            raise
        except Exception:  # a malformed node
            return None
        keys = [(id(u), id(v)) for u, v in copies.variables] if copies else []
        if any(self._forward.get(u, v) != v or self._backward.get(v, u) != u for u, v in keys):
            return None
        for u, v in keys:
            self._forward[u], self._backward[v] = v, u
        return copies

    def _walk(self, old: object, new: object) -> Copies | None:
        readers, copies = self._readers, Copies(old, new, [], [])
        xs, ys = [old], [new]
        partners: dict[int, object] = {}
        for x, y in zip(xs, ys, strict=True):  # both grow on the way
            cls = type(x)
            if cls is not type(y):
                return None
            if cls in _PLAIN:
                if x != y:
                    return None
            elif (key := id(x)) in partners:
                if partners[key] is not y:
                    return None
            elif (reader := readers[cls]) is not None:
                partners[key] = y
                xs += reader(x)
                ys += reader(y)
                if len(xs) != len(ys):
                    return None
                if kinds[cls] == VARIABLE:
                    copies.variables.append((x, y))
                elif cls is Unknown:
                    copies.omitted.append(x)
            elif not equal(x, y):
                return None
        return copies if len(set(map(id, partners.values()))) == len(partners) else None
