"""Converting one module after another, at a cost in proportion to what each pass changed.

A pass shares most objects with its input, and TVM changes none in place while we hold it. So what an object became
in an earlier version of its function is what it becomes now, provided that its variables stand for the same nodes.
The result is always what `from_tvm` gives, but it shares those nodes with the earlier results.
"""

from __future__ import annotations

import math
import operator
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from cachetools import TTLCache

from ...dialects.tvmscript import Expr, Module, Stmt, Var
from ...dialects.tvmscript.constants import Graph, Text
from ...engine.print.reuse import VERSIONS_REMEMBERED
from ...ir.schema import NODE, kinds, schemas
from ...ir.span import Span
from ...ir.stack import collector_paused, deeper
from .converter import STATEMENTS, Converted, Converter, Departures, handle_of
from .installed import IntImm, Live, ffi, fields_of, key_of, map_size
from .intrinsics import declared_result
from .program import converted_root
from .trials import same
from .unspelled import unspelled

T = TypeVar("T")

_MOST_CONDITIONS = 128  # an object with more is converted again, from parts that are reused
_OBJECTS_REMEMBERED = 400_000


class _Entry(NamedTuple):
    """What an object became, and on what conditions."""

    node: Any
    held: Live
    context: tuple[bool, bool, bool]
    handles: tuple[int, ...]
    """Of the variables that it mentions or defines, and of its parts that define any."""
    before: tuple[Any, ...]
    """What each of them stood for when its conversion began."""
    consulted: tuple[tuple[Callable[..., object], tuple[Any, ...], object], ...]
    defined: tuple[tuple[int, Any, Var | None, bool | None], ...]
    """Each handle that it introduces, with what `nodes`, `unread` and `variables` then had for it."""
    made: tuple[int, ...]
    """The `id` of each Var that it introduces, which nothing else in the function may."""


@dataclass(slots=True)
class _History:
    """The versions of the function that has some name."""

    infos: Live
    entries: dict[int, _Entry] = field(default_factory=dict)
    copies: dict[int, list[_Entry]] = field(default_factory=dict)
    """For an object with a lambda, which becomes another node in each place."""
    variables: dict[int, tuple[Live, list[Any]]] = field(default_factory=dict)
    function: Live = None
    latest: Converted | None = None
    redefinitions: int = 0
    """Two statements that define one variable are not a copy of one statement that stands twice."""


class _Reusing(Converter):
    def __init__(self, histories: TTLCache[str, _History]) -> None:
        super().__init__(self._notes)
        self.recorded = 0
        self._histories, self._history = histories, _History(None)
        self._begin()

    def _begin(self) -> None:
        self._mentioned: list[int] = []
        self._consulted: list[tuple[Callable[..., object], tuple[Any, ...], object]] = []
        self._made: list[int] = []
        self._defined_at: dict[int, int] = {}
        self._clock = self._redefinitions = 0
        self._in_use: set[int] = set()
        self._unused_copies: dict[int, Iterator[_Entry]] = {}

    def member(self, obj: Live, name: str, convert: Callable[[Live, str, Converter], Converted]) -> Converted:
        infos = self.module.global_infos
        history = self._histories.get(name)
        if history is None or not (_is(infos, history.infos) or map_size(infos) == map_size(history.infos) == 0):
            history = _History(infos)
        self._histories[name], member = history, history.latest
        if member is None or not _has_same_fields(obj, history.function) or not self._still_holds(member):
            outer, self._history = self._history, history
            self._begin()
            earlier, member = member, convert(obj, name, self)
            if earlier and history.redefinitions == self._redefinitions and _is_copy(member.node, earlier.node):
                member = member._replace(node=earlier.node)
            self._history, history.redefinitions = outer, self._redefinitions
        history.function, history.latest = obj, member
        return member

    def _still_holds(self, member: Converted) -> bool:
        """Opaque objects are numbered across the module."""
        results = member.callees.items()
        return not member.has_opaque and all(same(ty, declared_result(self.module, name)) for name, ty in results)

    def __call__(self, obj: Live) -> Any:
        if type(obj) is IntImm or self.in_lambda or not isinstance(obj, _OBJECT):
            return _convert(self, obj)
        handle = obj.__chandle__()
        node = self.nodes.get(handle)
        if node is not None:
            self._met_again(handle, node)
            return node
        context = self.in_relax, self.schedulable, self.module is None
        if self.irregular and isinstance(obj, STATEMENTS):  # it has to be searched
            self.pin()
            return _convert(self, obj)
        history = self._history
        entry = history.entries.get(handle)
        if entry is not None and self._replayed(entry, context):
            self.nodes[handle] = entry.node
            if entry.defined:
                self._note_definition(handle)
            return entry.node
        if handle in history.copies and (entry := self._unused_copy(handle, context)):
            self.lambdas += 1
            return entry.node
        marks = len(self._mentioned), len(self._consulted), len(self._made), self._clock
        pins, lambdas = self.pins, self.lambdas
        node = _convert(self, obj)
        if self.pins == pins and handle not in self._defined_at and (entry := self._entry(node, obj, context, *marks)):
            self.recorded += 1
            if self.lambdas == lambdas:
                history.entries[handle] = entry
                if entry.defined:  # met a second time, it has to be this very node
                    self._note_definition(handle)
            else:
                history.copies.setdefault(handle, []).append(entry)
        return node

    def _note_definition(self, handle: int) -> None:
        self._mentioned.append(handle)
        self._defined_at[handle] = self._clock = self._clock + 1

    def _met_again(self, handle: int, node: Any) -> None:
        if handle in self._defined_at:
            self._mentioned.append(handle)
        elif (entry := self._history.entries.get(handle)) is not None and entry.node is node:
            self._mentioned += entry.handles
            self._consulted += entry.consulted
        else:
            self.pin()

    def _entry(
        self, node: Any, obj: Live, context: tuple[bool, bool, bool], mentioned: int, consulted: int, made: int, at: int
    ) -> _Entry | None:
        """From what the logs have gained since they had these lengths."""
        handles = tuple(dict.fromkeys(self._mentioned[mentioned:]))
        if len(handles) + len(self._consulted) - consulted > _MOST_CONDITIONS:
            self.pin()
            return None
        self._mentioned[mentioned:] = handles
        known, facts = self.nodes.get, tuple(self._consulted[consulted:])
        if at == self._clock:
            return _Entry(node, obj, context, handles, tuple(map(known, handles)), facts, (), tuple(self._made[made:]))
        new = {handle for handle in handles if self._defined_at.get(handle, 0) > at}
        before = tuple([None if handle in new else known(handle) for handle in handles])
        defined = [
            (each, known(each), self.unread.get(each), self.variables.get(each)) for each in handles if each in new
        ]
        return _Entry(node, obj, context, handles, before, facts, tuple(defined), tuple(self._made[made:]))

    def _replayed(self, entry: _Entry, context: tuple[bool, bool, bool]) -> bool:
        """Whether its conditions hold. If so, all is now as if the object had been converted."""
        _, _, recorded, handles, before, consulted, defined, made = entry
        if recorded != context or tuple(map(self.nodes.get, handles)) != before or not self._in_use.isdisjoint(made):
            return False
        for function, arguments, answer in consulted:
            if function(self, *arguments) != answer:
                return False
        self._mentioned += handles
        self._consulted += consulted
        self._made += made
        self._in_use.update(made)
        for handle, node, unread, is_own in defined:
            self._defined_at[handle] = self._clock = self._clock + 1
            if node is not None:
                self.nodes[handle] = node
            if unread is not None:
                self.unread[handle] = unread
            if is_own is not None:
                self.variables.setdefault(handle, is_own)
        return True

    def _unused_copy(self, handle: int, context: tuple[bool, bool, bool]) -> _Entry | None:
        if handle not in self._unused_copies:
            self._unused_copies[handle] = iter(self._history.copies[handle][::-1])
        return next((entry for entry in self._unused_copies[handle] if self._replayed(entry, context)), None)

    # What the rules tell of their work

    def consult(self, function: Callable[..., T], *arguments: Any) -> T:
        answer = function(self, *arguments)
        self._consulted.append((function, arguments, answer))
        return answer

    def knows(self, var: Live) -> bool:
        self._mentioned.append(handle := var.__chandle__())
        return handle in self.nodes

    def point(self, start: Live, extent: Live) -> Any:
        return None if super().point(start, extent) is None else self(start)

    def define(self, var: Live, annotation: Expr | None = None) -> Var:
        if self.in_lambda or type(self.nodes.get(handle_of(var))) is Var:
            self.pin()
            self._redefinitions += not self.in_lambda
            return super().define(var, annotation)
        node: Var = self.stand_for(var, super().define(var, annotation))
        return node

    def parameter(self, var: Live) -> Var:
        node = super().define(var)
        self._made.append(id(node))
        self._in_use.add(id(node))
        return node

    def stand_for(self, var: Live, node: Any) -> Any:
        """If it stood for the same in an earlier version, that very node, so that what mentions it can be reused."""
        handle = handle_of(var)
        _, earlier = self._history.variables.setdefault(handle, (var, []))
        kept = next((each for each in earlier if id(each) not in self._in_use and _has_same_parts(each, node)), None)
        if kept is None:
            earlier.append(kept := node)
        self._made.append(id(kept))
        self._in_use.add(id(kept))
        self._note_definition(handle)
        return super().stand_for(var, kept)

    def start_over(self, nodes: dict[int, Any]) -> None:
        super().start_over(nodes)
        self._in_use, self._unused_copies = set(map(id, nodes.values())), {}

    def departures(self, obj: Live) -> Departures:
        found = super().departures(obj)
        self.pins += bool(found)
        return found

    def inspect(self, obj: Live) -> None:
        if self.departures(obj):
            self.irregular = True

    @staticmethod
    def _notes(obj: Live, c: Converter) -> tuple[Stmt, ...]:
        notes = unspelled(obj, c)
        c.pins += bool(notes)
        return notes


_OBJECT, _convert = ffi.core.CObject, Converter.__call__


def _is(a: Live, b: Live) -> bool:
    """TileLang's `same_as` recurses without end for a function."""
    return handle_of(a) == handle_of(b) if isinstance(a, _OBJECT) and isinstance(b, _OBJECT) else bool(a == b)


def _has_same_fields(function: Live, other: Live) -> bool:
    """Most passes copy each function that they look at."""
    if _is(function, other) or type(function) is not type(other):
        return type(function) is type(other)
    unread = "ty" if key_of(function) == "tirx.PrimFunc" else ""
    return all(_is(each.getter(function), each.getter(other)) for each in fields_of(function) if each.name != unread)


class _Getters(dict[type, Callable[[Any], Any]]):
    """By class, what gives all of a node's fields."""

    def __missing__(self, cls: type) -> Callable[[Any], Any]:
        return self.setdefault(cls, operator.attrgetter(*(each.name for each in schemas[cls].declared)))


_PARTS = _Getters()


def _has_same_parts(a: Any, b: Any) -> bool:
    return type(a) is type(b) and _is_copy(_PARTS[type(a)](a), _PARTS[type(a)](b))


def _is_copy(first: Any, second: Any) -> bool:
    """Whether one can take the other's place, in a text as anywhere else. Metadata entries are pooled by identity."""
    pending, seen = [(first, second)], set[tuple[int, int]]()
    while pending:
        a, b = pending.pop()
        cls = type(a)
        if a is b:
            continue
        if cls is not type(b) or cls is Text or cls is Graph:
            return False
        if cls is tuple or cls is list:
            if len(a) != len(b):
                return False
            pending += [pair for pair in zip(a, b, strict=True) if pair[0] is not pair[1]]
        elif cls is dict:
            pending.append((tuple(a.items()), tuple(b.items())))
        elif kinds[cls] == NODE:
            if (id(a), id(b)) not in seen:
                seen.add((id(a), id(b)))
                pending.append((_PARTS[cls](a), _PARTS[cls](b)))
        elif not (a == b if cls in (str, int, bytes, Span) else cls is float and a.hex() == b.hex()):
            return False
    return True


def _is_same_module(a: Any, b: Any) -> bool:
    return type(a) is type(b) is Module and all(map(operator.is_, a.functions, b.functions)) and _is_copy(a, b)


class Follower:
    """`from_tvm`, for the modules of one compile."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._modules = 0
        self._forget()

    def _forget(self) -> None:
        self._histories = TTLCache[str, _History](math.inf, VERSIONS_REMEMBERED, timer=lambda: self._modules)
        self._recorded, self._most = 0, _OBJECTS_REMEMBERED
        self._shared: tuple[dict[Any, Any], dict[Any, bool]] = {}, {}
        self._fields: list[Live] = []
        self._latest: Any = None

    def __call__(self, module: Live) -> Any:
        with self._lock, collector_paused():
            fields = [module.functions, module.attrs, module.global_infos] if key_of(module) == "ir.IRModule" else []
            if fields and self._fields and all(map(_is, fields, self._fields)):
                return self._latest
            if self._recorded > self._most:
                self._forget()
            self._modules += 1
            c = _Reusing(self._histories)
            c.interned, c.outcomes = self._shared
            ir = deeper(converted_root, module, c)
            self._recorded, self._most = self._recorded + c.recorded, max(self._most, 4 * c.recorded)
            self._fields, self._latest = fields, self._latest if _is_same_module(ir, self._latest) else ir
            return self._latest
