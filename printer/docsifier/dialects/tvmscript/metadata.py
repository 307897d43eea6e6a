"""`metadata = tvm.ir.load_json(...)`: taken apart entry by entry, and put together so that TVM loads it.

The JSON does not say which integers are references, so tvm_fields.json lists that for 0.26 and 0.27.
scripts/tvm_fields.py makes it.
"""

from __future__ import annotations

import dataclasses
import functools
import json
from collections.abc import Mapping, Sequence
from typing import Any

from ...authoring import IRDocsifier, Reader, doc, metadata_reference
from . import constants, graphs
from .base import Expr, Printing, Reading, dialect
from .constants import PLAIN_STRING_KEY, STRING_KEYS, TENSOR_KEYS, Graph, TableEntry, Tensor, Text

_LOAD = "tvm.ir.load_json"
_WHOLE_TABLE = "table"


def _load(text: str) -> doc.Expr:
    return doc.Call(doc.dotted(_LOAD), [doc.Literal(text, long=True)])


def _write(release: str, entries: Mapping[str, Sequence[Any]]) -> doc.Expr:
    nodes: list[graphs.Node] = []
    known: dict[str, int] = {}
    pairs = []

    @functools.cache  # lowered code has the same few strings many times
    def text_root(value: str, plain: bool) -> int:
        return graphs.fold(constants.text_tree(Text(value, plain), release), nodes, known)

    for type_key, group in entries.items():
        pairs.append(graphs.fold({"type": PLAIN_STRING_KEY, "data": type_key}, nodes, known))
        roots = []
        for entry in group:
            if isinstance(entry, Graph):
                roots.append(graphs.append(nodes, json.loads(entry.nodes), release))
            elif isinstance(entry, Text):
                roots.append(text_root(entry.value, entry.plain))
            else:
                roots.append(graphs.fold(constants.tensor_tree(entry, release) or {}, nodes, known))
        nodes.append({"type": "ffi.Array", "data": roots})
        pairs.append(len(nodes) - 1)
    nodes.append({"type": "ffi.Map", "data": pairs})
    lines = ",\n".join(f"  {json.dumps(node)}" for node in nodes)
    return _load(
        f'{{"root_index": {len(nodes) - 1}, "nodes": [\n{lines}\n], "metadata": {{"tvm_version": "{release}.0"}}}}'
    )


_WRITERS = {release: functools.partial(_write, release) for release in graphs.RELEASES}


@dataclasses.dataclass(slots=True)
class _Tables:
    """One text has room for one table of TVM's: either ours, or one that could not be taken apart."""

    whole: str | None = None
    rebuilt: bool = False


def _release(d: IRDocsifier) -> str | None:
    tables, release = d.state(_Tables), d.state(Printing).spelling.release
    if tables.whole is not None or release not in _WRITERS:
        return None
    tables.rebuilt = True
    return release


@dialect.prints(Tensor)
def print_tensor(node: Tensor, d: IRDocsifier) -> doc.Expr | None:
    release = d.consult(_release)
    if release is None or constants.tensor_tree(dataclasses.replace(node, data=b""), release) is None:
        return None
    content = (node.dtype, tuple(node.shape), node.data)
    return d.metadata(node, TENSOR_KEYS[release], content=content, table=_WRITERS[release])


@dialect.prints(Text)
def print_text(node: Text, d: IRDocsifier) -> doc.Expr | None:
    release = d.consult(_release)
    if release is None:
        return None
    return d.metadata(node, PLAIN_STRING_KEY if node.plain else STRING_KEYS[release], table=_WRITERS[release])


@dialect.prints(Graph)
def print_graph(node: Graph, d: IRDocsifier) -> doc.Expr | None:
    release = d.consult(_release)
    if release != node.release:
        return None
    graphs.append([], json.loads(node.nodes), node.release)  # if it is damaged, fail here, where that can be marked
    return d.metadata(node, node.type_key, table=_WRITERS[node.release])


def _takes_whole(d: IRDocsifier, table: str) -> bool:
    tables = d.state(_Tables)
    if tables.rebuilt or tables.whole not in (None, table):
        return False
    tables.whole = table
    return True


@dialect.prints(TableEntry)
def print_table_entry(node: TableEntry, d: IRDocsifier) -> doc.Expr | None:
    if not d.consult(_takes_whole, node.table):
        return None
    d.metadata(node.table, _WHOLE_TABLE, content=node.table, table=_write_whole)
    return metadata_reference(node.type_key, node.index)


def _write_whole(entries: Mapping[str, Sequence[str]]) -> doc.Expr:
    return _load(entries[_WHOLE_TABLE][0])


def decode(text: str) -> tuple[dict[str, list[Expr]], str | None]:
    """The entries of a table by type key, and the release whose layout it has, if it could be taken apart."""
    table = json.loads(text)
    nodes, groups = table["nodes"], graphs.groups(table)
    if "root_index" in table:
        version = ".".join(str(table.get("metadata", {}).get("tvm_version")).split(".")[:2])
        for release in [version] if version in graphs.RELEASES else reversed(graphs.RELEASES):
            entries = _entries(nodes, groups, release, trusted=release == version)
            if entries is not None:
                return entries, release
    return {key: [TableEntry(key, index, text) for index in range(len(roots))] for key, roots in groups.items()}, None


def _entries(
    nodes: list[graphs.Node], groups: dict[str, list[int]], release: str, *, trusted: bool
) -> dict[str, list[Expr]] | None:
    """Unless the table says that it is of this release, every entry must have exactly the layout of a known value."""
    entries: dict[str, list[Expr]] = {}
    for type_key, roots in groups.items():
        entries[type_key] = []
        for root in roots:
            try:
                graph = graphs.extract(nodes, root, release)
            except graphs.UnknownLayoutError:
                return None
            tree = graphs.unfold(graph, release)
            value = constants.value_of(tree, release) if tree and tree["type"] == type_key else None
            if value is None and not trusted:
                return None
            entries[type_key].append(value or Graph(type_key, release, json.dumps(graph)))
    return entries


@dialect.reads_metadata(_LOAD)
def read_table(expr: doc.Call, r: Reader) -> dict[str, list[Expr]]:
    match expr:
        case doc.Call(_, [doc.Literal(str() as text)], keywords) if not keywords:
            entries, release = decode(text)
        case _:
            raise r.error(expr, f"{_LOAD} takes one string of JSON")
    state = r.state(Reading)
    if release is not None:
        state.spelling = dataclasses.replace(state.spelling, release=release)
        state.release_known = True
    return entries
