"""`diff`, and the report that it returns.

Statements are aligned by shape, at a cost that rises when their variables disagree. `equal` decides whether there is
any change at all, unless shapes or digests already show one.
"""

from __future__ import annotations

import dataclasses
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ...bridges import adopt
from ...dialects import dialect_of, format_of, prepared
from ...engine.options import did_you_mean
from ...engine.tables import Dialects
from ...ir.equality import equal
from ...ir.markers import Unknown
from ...ir.modules import REST, functions_of
from ...ir.stack import collector_paused, deeper
from ...ir.traverse import walk
from .changes import Change, gathered, source_line
from .compare import At, Comparison, Place
from .constants import NOT_COMPARED
from .listing import Line, Side, listing
from .pairing import Pairing
from .text import counted, hunks, painted
from .unchanged import surely_differ

JSON_VERSION = 1
SHOWN = 50
"""How many of a function's changes the text shows, unless told otherwise."""


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Diff:
    """How `after` differs from `before`. It is falsy if they are equal, and `str` gives the text for people."""

    before: Any
    after: Any
    changes: list[Change]
    omitted: int
    """How many constants a side refers to but does not hold. Their contents were not compared."""
    _sides: tuple[Side, Side]

    def __bool__(self) -> bool:
        return bool(self.changes)

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        return f"<Diff: {counted(len(self.changes), 'change')}>"

    def by_function(self) -> dict[str | None, list[Change]]:
        """The changes of each function that has any. Those outside every function are under None."""
        groups: dict[str | None, list[Change]] = {}
        for change in self.changes:
            groups.setdefault(change.function, []).append(change)
        return groups

    def only(self, *functions: str) -> Diff:
        """The part that concerns these functions, by their old or new names. Raises KeyError for an unknown one."""
        tables = [functions_of(self.before), functions_of(self.after)]
        known = [name for table in tables for name in table]
        for name in functions:
            if name not in known:
                raise KeyError(f"neither side has a function '{name}'{did_you_mean(name, known)}")
        chosen = [[table[name] for name in functions if name in table] for table in tables]
        ids = [{id(function) for function in side} for side in chosen]
        changes = [
            change
            for change in self.changes
            if any(at and id(at.value) in side for at, side in zip(change._places[0].function, ids, strict=True))
        ]
        omitted = max(
            len({(node.type_key, node.index) for node in walk(side) if type(node) is Unknown}) if self.omitted else 0
            for side in chosen
        )
        return dataclasses.replace(self, changes=changes, omitted=omitted)

    def lines(self, function: str | None, *, limit: int | None = None) -> list[Line]:
        """Both scripts of a changed function merged, whole. With a `limit`, only that many changes are marked."""
        return self._lines(self.by_function().get(function, [])[:limit])

    def _lines(self, changes: list[Change]) -> list[Line]:
        versions: dict[tuple[int, ...], list[Change]] = {}  # a malformed module can have two functions of one name
        for change in changes:
            versions.setdefault(tuple(id(at) for at in change._places[0].function), []).append(change)
        return [line for group in versions.values() for line in listing(self._sides, group)]

    def text(self, *, context: int = 1, colour: bool = False, limit: int | None = SHOWN) -> str:
        """The changed places, each with `context` lines around it; for each function, the first `limit` of them."""
        return "\n".join([*self._sections(context, colour, limit), *self._caveat(colour)])

    def _sections(self, context: int, colour: bool, limit: int | None) -> Iterator[str]:
        for name, changes in self.by_function().items():
            yield painted(f"@@ {REST if name is None else name}: {_tally(changes)} @@", "@", colour)
            shown = list(hunks(self._lines(changes[:limit]), context, colour))
            yield from shown or (painted(f"  {change}", "#", colour) for change in changes[:limit])
            if limit is not None and len(changes) > limit:
                yield painted(f"  ... and {counted(len(changes) - limit, 'more change')}", "#", colour)

    def stat(self, *, colour: bool = False) -> str:
        """A line for each changed function, and a total."""
        groups = {REST if name is None else name: changes for name, changes in self.by_function().items()}
        width = max(map(len, groups), default=0)
        lines = [painted(f"{name:<{width}} | {_tally(changes)}", " ", colour) for name, changes in groups.items()]
        functions = sum(name is not None for name in self.by_function())
        total = counted(len(self.changes), "change") + (f" in {counted(functions, 'function')}" if functions else "")
        return "\n".join([*lines, *([painted(total, "@", colour)] if lines else []), *self._caveat(colour)])

    def _caveat(self, colour: bool) -> list[str]:
        caveats = [f"{counted(self.omitted, 'omitted constant')}: {NOT_COMPARED}"] * bool(self.omitted)
        if self.changes and (format := format_of(dialect_of(self.before))):
            caveats += filter(None, [format.caveat(self.before, self.after)])
        return [painted(caveat, "#", colour) for caveat in caveats]

    def to_json(self) -> dict[str, Any]:
        """Plain data, for `json.dumps`."""
        changes = [
            {
                "kind": change.kind,
                "function": change.function,
                "before_path": str(change.before_path),
                "after_path": str(change.after_path),
                "before_line": None if change.kind == "inserted" else source_line(self.before, change.before_path),
                "after_line": None if change.kind == "removed" else source_line(self.after, change.after_path),
                "note": change.note,
            }
            for change in self.changes
        ]
        return {"version": JSON_VERSION, "equal": not self, "omitted": self.omitted, "changes": changes}


def _tally(changes: list[Change]) -> str:
    first = changes[0]._places[0]
    if (first.function[0] is None) != (first.function[1] is None) and len(changes) == 1:
        return f"function {first.kind}"
    counts = Counter(change.kind for change in changes[first.renames :])
    kinds = [f"{counts[kind]:,} {kind}" for kind in ("inserted", "removed", "replaced") if counts[kind]]
    return ", ".join([str(changes[0].note)] * first.renames + kinds)


def diff(a: object, b: object, dialect: Dialects | None = None) -> Diff:
    """What changed from `a` to `b`, in any dialect. Renaming variables is no change. Foreign objects are taken too.

    `dialect` is needed only for print rules that the nodes do not bring themselves.
    """
    a, b = prepared(adopt(a), "diff"), prepared(adopt(b), "diff")
    with collector_paused():
        return deeper(_diff, a, b, dialect)


def _diff(a: object, b: object, dialect: Dialects | None) -> Diff:
    pairing, tables = Pairing(), (functions_of(a), functions_of(b))
    differ = surely_differ(pairing, (a, b), tables)
    omitted = max(len(pairing.left.omitted), len(pairing.right.omitted))
    sides = Side(a, dialect), Side(b, dialect)
    if not differ and equal(a, b):
        return Diff(a, b, [], omitted, sides)
    old, new = ({id(function): name for name, function in table.items()} for table in tables)
    comparison = Comparison(pairing, (old, new))
    comparison.compare(At(a, None), At(b, None))
    if differ and not comparison.places and equal(a, b):
        return Diff(a, b, [], omitted, sides)
    # `equal` has the last word, even where it cannot be pinned on a place, as with cycles of different lengths.
    places = comparison.places or [Place("replaced", At(a, None), At(b, None), (None, None), None)]
    return Diff(a, b, gathered(places, (a, b), (old, new)), omitted, sides)
