"""Metadata pooling: values too big or too strange to print in place go in a table, each once."""

from __future__ import annotations

import base64
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from ...ir import codecs
from ...ir.equality import Digester
from ...ir.markers import Stored
from ...ir.schema import SCALAR, kinds
from ...syntax import doc
from .recovery import Journal

FORMAT_VERSION = 1

TableWriter: TypeAlias = Callable[[Mapping[str, Sequence[Any]]], doc.Expr]
"""Given entries by type key, returns the expression that is assigned to `metadata`."""

DEEPEST_DATA = 64


def metadata_reference(type_key: str, index: int) -> doc.Expr:
    return doc.Index(doc.Index(doc.Id("metadata"), [doc.Literal(type_key)]), [doc.Literal(index)])


class PoolUse(NamedTuple):
    """What a part of a text did with the pool."""

    found: dict[tuple[str, Hashable], int]
    """The entries that were there already."""
    added: dict[tuple[str, Hashable], int]
    tables: dict[str, tuple[int, list[object], TableWriter]]
    """By type key, where its own entries begin, and what they are."""


class MetadataPool:
    """The entries of one text, in order of first use."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self.entries: dict[str, list[object]] = {}
        self.unknown_keys: set[str] = set()
        """The type keys of the omitted entries that the text refers to."""
        self._writers: dict[str, TableWriter] = {}
        self._indices: dict[tuple[str, Hashable], int] = {}
        self._by_identity: dict[int, tuple[object, doc.Expr]] = {}
        self._used: dict[tuple[str, Hashable], int] = {}
        self._starts: dict[str, int] = {}

    def add(self, value: object, type_key: str | None, content: Hashable, table: TableWriter | None) -> doc.Expr:
        """The reference to a value's entry. Without a dialect's `table`, its codec gives the key and the content."""
        if id(value) in self._by_identity:
            return self._by_identity[id(value)][1]
        entry = value
        if table is None:
            type_key, entry, content = _own_entry(value)
        type_key = type_key or codecs.type_key(type(value))
        key = (type_key, id(value) if content is None else content)
        if key not in self._indices:
            if self._writers.setdefault(type_key, table or _write_own) is not (table or _write_own):
                raise ValueError(f"two metadata tables have entries of type {type_key!r}")
            entries = self.entries.setdefault(type_key, [])
            self._indices[key] = len(entries)
            entries.append(entry)
            self._journal.add(lambda: (entries.pop(), self._indices.pop(key)))
        index = self._used[key] = self._indices[key]
        found = metadata_reference(type_key, index)
        self._by_identity[id(value)] = (value, found)
        self._journal.add(lambda: self._by_identity.pop(id(value)))
        return found

    def begin_use(self) -> None:
        self._by_identity, self._used = {}, {}
        self._starts = {type_key: len(entries) for type_key, entries in self.entries.items()}

    def use(self) -> PoolUse:
        """Since `begin_use`."""
        found = {key: index for key, index in self._used.items() if index < self._starts.get(key[0], 0)}
        added = {key: index for key, index in self._used.items() if key not in found}
        starts = {type_key: self._starts.get(type_key, 0) for type_key, _ in added}
        return PoolUse(
            found, added, {key: (at, self.entries[key][at:], self._writers[key]) for key, at in starts.items()}
        )

    def repeat(self, use: PoolUse) -> bool:
        """Add a part's entries, if each would get the index that it had."""
        if not (use.found.items() <= self._indices.items() and self._indices.keys().isdisjoint(use.added)):
            return False
        for type_key, (start, _, writer) in use.tables.items():
            if len(self.entries.get(type_key, ())) != start or self._writers.get(type_key, writer) is not writer:
                return False
        for type_key, (_, entries, writer) in use.tables.items():
            self._writers[type_key] = writer
            self.entries.setdefault(type_key, []).extend(entries)
        self._indices |= use.added
        return True

    def used_keys(self) -> set[str]:
        return {type_key for type_key, entries in self.entries.items() if entries}

    def tables(self) -> list[doc.Stmt]:
        """One assignment for each format of table. The reader merges them."""
        groups: dict[TableWriter, dict[str, list[object]]] = {}
        for type_key, entries in self.entries.items():
            if entries:
                groups.setdefault(self._writers[type_key], {})[type_key] = entries
        return [doc.Assign(doc.Id("metadata"), write(entries)) for write, entries in groups.items()]


def _own_entry(value: object) -> tuple[str, doc.Expr, Hashable]:
    """The type key of a value, its entry in our own table, and what to pool it by."""
    encoded = (value.type_key, value.data) if type(value) is Stored else codecs.encode(value)
    if encoded is not None:
        try:
            return encoded[0], _data(encoded[1], 0), Digester().digest(encoded[1])
        except TypeError:
            pass
    return codecs.type_key(type(value)), doc.Call(doc.dotted("ds.Unknown"), [doc.Literal(codecs.summary(value))]), None


def _write_own(entries: Mapping[str, Sequence[doc.Expr]]) -> doc.Expr:
    table = doc.Dict([(doc.Literal(type_key), doc.List(items)) for type_key, items in entries.items()])
    return doc.Call(doc.dotted("ds.metadata"), [table], {"version": doc.Literal(FORMAT_VERSION)})


def _data(data: Any, depth: int) -> doc.Expr:
    if type(data) is bytes:
        return doc.Call(doc.dotted("ds.base64"), [doc.Literal(base64.b64encode(data).decode())])
    if kinds[type(data)] == SCALAR:
        return doc.Literal(data)
    if depth < DEEPEST_DATA and type(data) is dict:
        return doc.Dict([(_data(key, depth + 1), _data(item, depth + 1)) for key, item in data.items()])
    if depth < DEEPEST_DATA and type(data) in (list, tuple):
        return (doc.List if type(data) is list else doc.Tuple)([_data(item, depth + 1) for item in data])
    raise TypeError(f"a {type(data).__name__} is not plain data")
