"""Finding the Doc that a path or an object was printed as, to underline or annotate it.

Paths are matched afterwards, against a record of which Doc each object became, so rules never see them.
"""

from __future__ import annotations

import copy
from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, TypeVar

from ...ir.path import Path, Step, steps_from
from ...ir.schema import is_variable
from ...syntax import doc
from .. import comments
from ..options import Options
from .frames import Frames
from .recovery import Result

T = TypeVar("T")

_LONG_LIST = 1_000  # of a longer one, only the items that a path leads to are recorded


@dataclass(slots=True, eq=False)
class _Visit:
    """One occasion on which something was printed."""

    obj: Any
    printed: doc.Doc | None
    inner: list[_Visit]
    index: _Index | None = None
    items: dict[int, _Visit] | None = None
    """Of a long list, by position."""


class _Index:
    """What was printed directly within a visit. It is made once, since many paths may lead into one long body."""

    def __init__(self, visit: _Visit, start: object) -> None:
        self.visits: dict[int, list[_Visit]] = {}
        for each in visit.inner:
            self.visits.setdefault(id(each.obj), []).append(each)
        self.places = Counter(id(value) for _, value in _places(start, self.visits, ()))


class Recorder:
    """Records what each object was printed as, within what a path leads into. Rules need not know of it."""

    def __init__(self, root: object, options: Options, frames: Frames) -> None:
        self._root, self._options, self._frames = root, options, frames
        self._visiting = [_Visit(None, None, [])]
        self.unrecorded: dict[int, doc.Stmt] = {}
        """The statements that no path leads into."""
        paths = [*_listed(options.path_to_underline), *(path for path, _ in _pairs(options.path_to_annotate))]
        self._everywhere = bool(options.obj_to_underline or options.obj_to_annotate)  # an object may be anywhere
        self.recording = self._everywhere or bool(paths)
        self.on_switch: Callable[[], object] = lambda: None
        self._on_paths: dict[int, object] = {}
        self._led_into: dict[int, set[Step]] = {}  # by `id` of a value on a path, the steps that paths take from it
        for path in () if self._everywhere else map(Path.of, paths):
            values = path.follow(root)
            self._on_paths |= {id(value): value for value in values}
            for value, step in zip(values, path.steps, strict=False):
                self._led_into.setdefault(id(value), set()).add(step)

    def leads_into(self, node: object) -> bool:
        """Whether a node must be printed anew each time, so that its parts are recorded."""
        return id(node) in (self._on_paths if self.recording else self._led_into)

    def record(self, value: object, print_it: Callable[[], Result]) -> Result:
        visit, frames = self._begin(value), self._frames
        if id(value) in frames.docs:  # the same Doc stands everywhere else that the value does
            name = visit.printed = _twin(frames.docs[id(value)])
            return name
        if not (self._everywhere or id(value) in self._on_paths):
            result = self._without_recording(print_it)
            self.unrecorded |= {id(stmt): stmt for stmt in result} if isinstance(result, list) else {}
            return result
        result = self._within(visit, print_it)
        if isinstance(result, list):
            visit.printed = next(iter(doc.code(result) or result), None)
            return result
        if self._on_paths or id(value) in frames.docs or id(value) in frames.factories:
            result = _twin(result)
        visit.printed = result
        return result

    def record_name(self, variable: object, name: doc.Expr) -> doc.Expr:
        twin = self._begin(variable).printed = _twin(name)
        return twin

    def record_items(self, nodes: Any, print_each: Callable[[Any], list[doc.Expr]]) -> list[doc.Expr]:
        """The items of a long list that a path leads into. For any other, nothing."""
        is_led_into = self.recording and id(nodes) in self._led_into
        if not (is_led_into and isinstance(nodes, list | tuple) and len(nodes) > _LONG_LIST):
            return []
        wanted = {key % len(nodes) for _, key in self._led_into[id(nodes)] if isinstance(key, int)}
        visit = self._visiting[-1] if self._visiting[-1].obj is nodes else self._begin(nodes)
        visit.items, printed = {}, list[doc.Expr]()
        for position in sorted(wanted):
            printed += self._without_recording(partial(print_each, nodes[len(printed) : position]))
            printed += self._within(visit, partial(print_each, [nodes[position]]))
            visit.items[position] = visit.inner[-1]
        return printed + self._without_recording(partial(print_each, nodes[len(printed) :]))

    def _begin(self, obj: object) -> _Visit:
        visit, siblings = _Visit(obj, None, []), self._visiting[-1].inner
        siblings.append(visit)
        self._frames.journal.add(siblings.pop)
        return visit

    def _within(self, visit: _Visit, print_it: Callable[[], T]) -> T:
        self._visiting.append(visit)
        try:
            return print_it()
        finally:
            self._visiting.pop()

    def _without_recording(self, print_it: Callable[[], T]) -> T:
        self.recording = False
        self.on_switch()
        try:
            return print_it()
        finally:
            self.recording = True
            self.on_switch()

    def annotate(self, stmts: list[doc.Stmt]) -> list[doc.Doc]:
        """Add the annotations to `stmts`, and return the Docs to underline."""
        if not self.recording:
            return []
        options = self._options
        lines = _lines_of(stmts, self.unrecorded)
        wanted = (each for key in self._on_paths for each in self._printed_as.get(key, ()))
        if not all(id(each) in lines for each in wanted):  # a rule may have put it in another node's statement
            self.unrecorded.clear()
            lines = _lines_of(stmts, ())
        underline = [each for path in _listed(options.path_to_underline) for each in self._at_path(path, lines)]
        underline += [each for obj in options.obj_to_underline or () for each in self._of_object(obj, lines)]
        notes = [(self._at_path(path, lines), text) for path, text in _pairs(options.path_to_annotate)]
        notes += [(self._of_object(obj, lines), text) for obj, text in _pairs(options.obj_to_annotate)]
        for targets, text in notes:
            underline += targets
            for line in {id(lines[id(each)]): lines[id(each)] for each in targets}.values():
                if isinstance(line, doc.Comment):
                    line.text += f"  # {text}"
                else:
                    comments.add_beside([line], str(text))
        return underline

    @cached_property
    def _printed_as(self) -> dict[int, list[doc.Doc]]:
        found: dict[int, list[doc.Doc]] = {}
        pending = [self._visiting[0]]
        while pending:
            visit = pending.pop()
            pending += visit.inner
            if visit.printed is not None:
                found.setdefault(id(visit.obj), []).append(visit.printed)
        return found

    def _of_object(self, obj: object, lines: dict[int, doc.Stmt]) -> list[doc.Doc]:
        if found := [each for each in self._printed_as.get(id(obj), ()) if id(each) in lines]:
            return found
        path = _path_to(self._root, obj)  # sugar may hide it
        return [] if path is None else self._at_path(path, lines)

    def _at_path(self, spelled: Any, lines: dict[int, doc.Stmt]) -> list[doc.Doc]:
        """The Doc at the end of a path, or else that of the nearest ancestor that shows."""
        path = Path.of(spelled)
        values = path.follow(self._root)
        visit = next((each for each in self._visiting[0].inner if each.obj is self._root), self._visiting[0])
        at, best = 0, visit.printed
        for end in range(1, len(values)):
            if visit.items is not None:
                inner = visit.items.get(path.steps[at][1] % len(visit.obj))
            else:
                index = visit.index = visit.index or _Index(visit, values[at])
                shows = id(values[end]) in index.visits
                inner = _matching_visit(index, values[at], path.steps[at:end], values[end]) if shows else None
            if inner is None:
                continue
            if inner.printed is not None and id(inner.printed) in lines:
                best = inner.printed
            if inner.inner or not is_variable(inner.obj):  # a variable's fields are printed by its definer
                visit, at = inner, end
        return [] if best is None else [best]


def _twin(expr: doc.Expr) -> doc.Expr:
    """An equal Doc with an identity of its own. `copy.copy` is slow, so the common cases come first."""
    if type(expr) is doc.Id:
        return doc.Id(expr.name)
    if type(expr) is doc.Literal:
        return doc.Literal(expr.value, expr.long)
    return doc.Call(expr.callee, expr.args, expr.keywords) if type(expr) is doc.Call else copy.copy(expr)


def _matching_visit(index: _Index, start: object, steps: tuple[Step, ...], obj: object) -> _Visit | None:
    """Of the times that `obj` was printed directly within a visit, the one that `steps` lead to from `start`."""
    candidates = index.visits[id(obj)]
    count, only_way = index.places[id(obj)], _is_only_way(start, steps, index)
    if len(candidates) == count == 1 and only_way:
        return candidates[0]
    places: Iterable[int] = (on_path for on_path, value in _places(start, index.visits, steps) if value is obj)
    if not only_way:  # the steps open up places that the index has not counted
        count = len(places := list(places))
    ordinal = next((position for position, on_path in enumerate(places) if on_path == len(steps)), None)
    if ordinal is None:
        return None
    if count == len(candidates):
        return candidates[ordinal]
    return candidates[0] if len(candidates) == 1 and (is_variable(obj) or count == 1) and ordinal == 0 else None


def _is_only_way(start: object, steps: tuple[Step, ...], index: _Index) -> bool:
    """Whether the steps pass through nothing that is shared, or printed on its own."""
    between = Path(steps).follow(start)[1:-1]
    return all(
        index.places[id(each)] == 1 and id(each) not in index.visits and not is_variable(each) for each in between
    )


def _places(start: object, printed: Container[int], steps: tuple[Step, ...]) -> Iterator[tuple[int, object]]:
    """What `start` holds, down to whatever was printed on its own, each with how many of `steps` lead to it, or -1."""
    pending: list[tuple[int, object]] = [(0, start)]
    seen: set[int] = set()
    while pending:
        progress, value = pending.pop()
        if value is not start or seen:
            yield progress, value
        on_the_way = 0 <= progress < len(steps)
        if on_the_way or (id(value) not in printed and id(value) not in seen and not is_variable(value)):
            seen.add(id(value))
            inner = [
                (progress + 1 if on_the_way and _same(step, steps[progress], value) else -1, child)
                for step, child in steps_from(value)
            ]
            pending += reversed(inner)


def _same(step: Step, wanted: Step, container: Any) -> bool:
    if wanted[0] == "item" and isinstance(wanted[1], int) and wanted[1] < 0 and isinstance(container, list | tuple):
        return bool(step[1] == wanted[1] + len(container))
    return step == wanted or (isinstance(container, dict) and step[1] == wanted[1] and wanted[0] == "attr")


def _path_to(root: object, obj: object) -> Path | None:
    parents: dict[int, tuple[object, Step] | None] = {id(root): None}
    pending = [root]
    for value in pending:
        for step, child in steps_from(value):
            if id(child) not in parents:
                parents[id(child)] = (value, step)
                pending.append(child)
    if id(obj) not in parents:
        return None
    steps = []
    while (parent := parents[id(obj)]) is not None:
        obj = parent[0]
        steps.append(parent[1])
    return Path(tuple(reversed(steps)))


def _lines_of(stmts: list[doc.Stmt], skipped: Container[int]) -> dict[int, doc.Stmt]:
    """By `id`, the statement that each Doc is, or is written in."""
    lines: dict[int, doc.Stmt] = {}
    pending: list[tuple[doc.Doc, doc.Stmt]] = [(stmt, stmt) for stmt in stmts]
    while pending:
        each, line = pending.pop()
        if id(each) not in lines and id(each) not in skipped:
            line = lines[id(each)] = each if isinstance(each, doc.Stmt) else line
            pending += [(part, line) for part in {id(part): part for part in doc.parts(each)}.values()]
    return lines


def _listed(paths: Any) -> Iterable[Any]:
    return [paths] if isinstance(paths, str | Path) else paths or ()


def _pairs(notes: Mapping[Any, str] | Iterable[tuple[Any, str]] | None) -> Iterable[tuple[Any, str]]:
    return notes.items() if isinstance(notes, Mapping) else notes or ()
