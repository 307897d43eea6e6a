"""Adapters: how IR that is made of linked objects, or names its values by strings, becomes nodes at the edge."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Generic, NamedTuple, TypeVar

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


class Adapter(NamedTuple):
    convert: Callable[[Any], Any]
    restore: Callable[[Any], Any] | None = None
    """The inverse, if there is one."""


adapters: dict[type, Adapter] = {}


class ValueTable(Generic[K, V]):
    """The variable for each name or object of a foreign IR. `make(key)` is called at the first mention.

    So a use may come before its definition, and what nothing defines is a free variable.
    """

    def __init__(self, make: Callable[[K], V]) -> None:
        self._make = make
        self._variables: dict[K, V] = {}

    def __getitem__(self, key: K) -> V:
        if key not in self._variables:
            self._variables[key] = self._make(key)
        return self._variables[key]

    def each(self, keys: Iterable[K]) -> tuple[V, ...]:
        return tuple([self[key] for key in keys])

    @contextmanager
    def scope(self, keys: Iterable[K], make: Callable[[K], V] | None = None) -> Iterator[None]:
        """Within `with`, these keys mean new variables, whatever they mean outside."""
        inner = {key: (make or self._make)(key) for key in keys}
        hidden = {key: self._variables[key] for key in inner if key in self._variables}
        self._variables |= inner
        try:
            yield
        finally:
            for key in inner:
                del self._variables[key]
            self._variables |= hidden
