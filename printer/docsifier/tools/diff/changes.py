"""Changes: the places where two programs part, gathered into one for each statement."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any

from ...ir.nodes import span_of
from ...ir.path import Path
from .compare import At, Kind, Place, is_statement
from .constants import contrast


@dataclass(frozen=True, slots=True, eq=False)
class Change:
    """Something inserted, removed or replaced. The paths start at the roots that were compared."""

    kind: Kind
    function: str | None
    """Its name afterwards, unless it was removed. None outside any function."""
    before_path: Path
    """For an insertion, the list, dict or body that gained something."""
    after_path: Path
    """For a removal, the one that lost it."""
    before: Any = field(repr=False)
    """What was there; None for an insertion."""
    after: Any = field(repr=False)
    """What is there now; None for a removal."""
    note: str | None = None
    """What the scripts do not show, such as how two tensors differ."""
    _places: Sequence[Place] = field(default=(), repr=False)

    def __str__(self) -> str:
        path = self.before_path if self.kind == "removed" else self.after_path
        where = f"{self.function}: " if self.function is not None else ""
        return f"{where}{self.kind} {path}{f' ({self.note})' if self.note else ''}"


def gathered(places: list[Place], roots: tuple[object, object], names: Sequence[dict[int, str]]) -> list[Change]:
    groups: dict[int, list[Place]] = {}
    for place in places:
        groups.setdefault(id(place.statement or place), []).append(place)
    return [_change(group, roots, names) for group in groups.values()]


def _change(places: list[Place], roots: tuple[object, object], names: Sequence[dict[int, str]]) -> Change:
    first = places[0]
    old, new = (at and side[id(at.value)] for at, side in zip(first.function, names, strict=True))
    notes = [contrast(each.before.value, each.after.value) for each in places if each.kind == "replaced"]
    if first.renames:
        notes = [f"renamed from {old}"]
    elif first.wraps:
        notes = ["its body stays"]
    kind = first.kind if len(places) == 1 else "replaced"
    before_path, before = _enclosing([each.before for each in places], roots[0])
    after_path, after = _enclosing([each.after for each in places], roots[1])
    return Change(
        kind,
        old if new is None else new,
        before_path,
        after_path,
        None if kind == "inserted" else before,
        None if kind == "removed" else after,
        "; ".join(dict.fromkeys(filter(None, notes))) or None,
        places,
    )


def _enclosing(places: list[At], root: object) -> tuple[Path, object]:
    if len(places) == 1:
        return places[0].path(), places[0].value
    levels = zip(*(at.path().steps for at in places), strict=False)
    path = Path(tuple(steps[0] for steps in takewhile(lambda steps: len(set(steps)) == 1, levels)))
    return path, path.follow(root)[-1]


def source_line(root: object, path: Path) -> int | None:
    """The line that the innermost statement on a path was read from."""
    spans = (span_of(value) for value in reversed(path.follow(root)) if is_statement(value))
    return next((span.line for span in spans if span is not None), None)
