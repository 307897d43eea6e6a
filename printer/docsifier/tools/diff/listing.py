"""The scripts of both sides of a function, merged into one listing with the changed places marked."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from ... import engine
from ...dialects import default_dialect, dialect_of, format_of
from ...engine import Options, comments
from ...engine.formats import Extent
from ...engine.tables import Dialects
from ...ir.path import Path
from ...ir.schema import read, schemas
from .changes import Change
from .compare import At, is_statement

# The printer writes an annotation beside the line that a path leads to, which is how a change finds its lines.
_TAG = "docsifier-diff-mark-"
_TAGS = re.compile(f"  # {_TAG}(\\d+)")
_NUMBER = re.compile(r" *\d+(?: |$)")
_CONSTANT = re.compile(r'metadata\["[^"]*"\]\[\d+\]')
_WORDS = re.compile(r"[\w\s]+")
_BRANCHES = ("else:", "elif ", "except:", "except ", "except* ", "finally:")
_LOOKAHEAD = 8
_MOST_STEPS = 10_000  # in the paths to one statement's marks. Only the start of a line with more is shown


@dataclass(frozen=True, slots=True)
class Line:
    """A line of a listing. `sign` is "-" if only the old script has it, and "+" if only the new one does."""

    sign: Literal[" ", "-", "+"]
    text: str
    underline: str = ""
    """Carets to write below the text, under what differs. Empty if the whole line came or went."""
    note: str | None = None


class _Mark(NamedTuple):
    path: Path
    how: Literal["part", "container", "header", "statement", "compound"]
    note: str | None


@dataclass(slots=True)
class Row:
    """A line of one side."""

    text: str
    underline: str = ""
    changed: bool = False
    notes: list[str] = field(default_factory=list)

    @property
    def indent(self) -> int:
        return len(self.text) - len(self.text.lstrip())

    @property
    def outline(self) -> str:
        """Its punctuation alone."""
        return _WORDS.sub("", self.text)


class Side:
    """One of the two programs, to print functions of."""

    def __init__(self, root: object, dialect: Dialects | None) -> None:
        self._root, self._dialect = root, dialect

    def rows(self, function: At | None, marks: list[_Mark], sugar: bool) -> tuple[list[Row], bool]:
        is_root = function is None or function.link is None
        start = 0 if function is None else len(function.path().steps)
        inner = [mark._replace(path=Path(mark.path.steps[start:])) for mark in marks]
        format = format_of(dialect_of(self._root))
        if format is not None and format.listing is not None:
            with suppress(AttributeError, TypeError):  # malformed IR has only a script
                ir = self._root if function is None else function.value
                return _rows(*format.listing(ir, [mark.path for mark in inner]), inner), False
        if function is None or is_root:
            return _print(self._root, marks, self._dialect, sugar)
        rows, hidden = _print(function.value, inner, self._dialect, sugar)
        if any((row.changed or not marks) and _CONSTANT.search(row.text) for row in rows):
            self._renumber_constants(rows)
        return rows, hidden

    @cached_property
    def _whole(self) -> tuple[list[str], dict[str, int]]:
        """Each mention of a constant in the whole script, and how many come before each line that opens a body."""
        mentions: list[str] = []
        before: dict[str, int] = {}
        for line in engine.script(self._root, self._dialect, Options(show_meta=False), default_dialect).split("\n"):
            if line.endswith(":"):
                before.setdefault(_CONSTANT.sub("", line.strip()), len(mentions))
            mentions += _CONSTANT.findall(line)
        return mentions, before

    def _renumber_constants(self, rows: list[Row]) -> None:
        """Printed alone, a function counts its constants from zero. People know them by their numbers in the module."""
        mentions, before = self._whole
        head = next((at for at, row in enumerate(rows) if row.text.endswith(":")), 0)
        start = before.get(_CONSTANT.sub("", rows[head].text.strip()))
        places = [(row, match.span()) for row in rows[head:] for match in _CONSTANT.finditer(row.text)]
        if start is None or start + len(places) > len(mentions):
            return
        for name, (row, (left, right)) in reversed(list(zip(mentions[start:], places, strict=False))):
            row.text = row.text[:left] + name + row.text[right:]
            under = row.underline.ljust(right)
            row.underline = (under[:left] + under[left] * len(name) + under[right:]).rstrip()


def listing(programs: tuple[Side, Side], changes: Sequence[Change]) -> list[Line]:
    """All the lines of the one function that `changes` are in."""
    functions = changes[0]._places[0].function
    if (functions[0] is None) != (functions[1] is None):
        side = int(functions[0] is None)
        return [Line("+" if side else "-", row.text) for row in programs[side].rows(functions[side], [], True)[0]]
    marks = [list(_marks(changes, side)) for side in (0, 1)]
    for sugar in (True, False):
        sides = [programs[side].rows(functions[side], marks[side], sugar) for side in (0, 1)]
        if not any(hidden for _, hidden in sides):
            break
    return list(_merge(sides[0][0], sides[1][0]))


def marked_rows(side: Side, changes: Sequence[Change], *, is_new: bool) -> tuple[list[Row], bool]:
    """All of one program as it is usually printed, and whether sugar hid a place that changed."""
    return side.rows(None, list(_marks(changes, is_new)), True)


def _marks(changes: Sequence[Change], side: int) -> Iterator[_Mark]:
    for change in changes:
        note = change.note if side or change.kind == "removed" else None
        steps = 0
        for place in change._places:
            if steps > _MOST_STEPS:
                break
            at, other = (place.after, place.before) if side else (place.before, place.after)
            path = at.path()
            steps += len(path.steps)
            if place.kind == ("removed" if side else "inserted"):
                if not is_statement(other.value):  # an argument, say: the line that lacks it has changed too
                    yield _Mark(path, "container", note)
            elif place.wraps or place.renames:
                yield _Mark(path, "header", None)
            elif is_statement(at.value):
                yield _Mark(path, "compound" if _has_body(at.value) else "statement", note)
            elif _is_lines(at.value):  # the text of a statement that is kept as written
                yield _Mark(path, "compound", note)
            elif place.kind != "replaced" and type(at.value) is tuple and at.value:  # an entry: only its parts print
                yield from (_Mark(each.path(), "part", None) for each in at.items())
            else:
                yield _Mark(path, "part", note)
            note = None


def _has_body(node: object) -> bool:
    values = ((field, read(node, field.name)) for field in schemas[type(node)].fields)
    return any(field.scoped or is_statement(value) or _is_lines(value) for field, value in values)


def _is_lines(value: object) -> bool:
    return type(value) is str and "\n" in value


def _rows(lines: list[str], extents: list[Extent], marks: list[_Mark]) -> list[Row]:
    """For a dialect that is listed in a format of its own."""
    rows = [Row(line) for line in lines]
    for (first, last, columns), mark in zip(extents, marks, strict=True):
        row = rows[first]
        row.notes += [mark.note] if mark.note else []
        if columns is not None and mark.how == "part":
            under = row.underline.ljust(columns[1])
            row.underline = under[: columns[0]] + "^" * (columns[1] - columns[0]) + under[columns[1] :]
        for each in rows[first : last + 1] if mark.how == "compound" else (row, rows[last]):
            each.changed = True
    return rows


def _print(ir: object, marks: list[_Mark], dialect: Dialects | None, sugar: bool) -> tuple[list[Row], bool]:
    """The rows, and whether sugar hid a marked place, so that the mark fell on the statement around it."""
    tags = [(mark.path, f"{_TAG}{number}") for number, mark in enumerate(marks)]
    options = Options(show_meta=False, syntax_sugar=sugar, print_line_numbers=True, path_to_annotate=tags)
    rows: list[Row] = []
    tagged: list[tuple[int, _Mark]] = []
    gutter = 0
    for line in engine.script(ir, dialect, options, default_dialect).split("\n"):
        number = _NUMBER.match(line)
        if number is None:
            rows[-1].underline = line[gutter:]
            continue
        gutter = max(gutter, len(number[0].rstrip()) + 1)
        tagged += [(len(rows), marks[int(tag)]) for tag in _TAGS.findall(line) if int(tag) < len(marks)]
        rows.append(Row(_TAGS.sub("", line[gutter:])))
    hidden = False
    partial = {position for position, mark in tagged if mark.how == "part"}
    for position, mark in tagged:
        row = rows[position]
        code = row.text.partition("  # ")[0]
        all_of_it = len(row.underline.strip()) >= len(code.strip()) - 1
        hidden |= code.endswith(":") and all_of_it and mark.how in ("part", "statement") and bool(mark.path.steps)
        row.notes += [mark.note] if mark.note else []
        if position not in partial or all_of_it:
            row.underline = ""
        for each in _extent(rows, position) if mark.how == "compound" else [row]:
            each.changed = True
    start = next((at for at, row in enumerate(rows) if row.changed or (row.text and row.text[0] != "#")), 0)
    if rows[-1].text == f"# {comments.OMITTED}":
        del rows[-2:]
    return rows[start:], hidden or len(tagged) < len(marks)


def _extent(rows: list[Row], position: int) -> list[Row]:
    """The rows of a statement: its decorators, its body and its further branches."""
    indent, start, end = rows[position].indent, position, position + 1
    while start and rows[start - 1].text.lstrip().startswith("@"):
        start -= 1
    while rows[end - 1].text.lstrip().startswith("@") and end < len(rows):
        end += 1
    while end < len(rows) and (
        not rows[end].text
        or rows[end].indent > indent
        or (rows[end].indent == indent and rows[end].text.lstrip().startswith(_BRANCHES))
    ):
        end += 1
    while not rows[end - 1].text and end > position + 1:
        end -= 1
    return rows[start:end]


def _merge(old: list[Row], new: list[Row]) -> Iterator[Line]:
    start_i = start_j = 0
    for i, j in [*counterparts(old, new), (len(old), len(new))]:
        removed, added = old[start_i:i], new[start_j:j]
        if any(row.changed for row in removed + added):
            yield from (Line("-", row.text, row.underline, "; ".join(row.notes) or None) for row in removed)
            yield from (Line("+", row.text, row.underline, "; ".join(row.notes) or None) for row in added)
        else:
            yield from (Line(" ", row.text) for row in added)
        if j < len(new):
            yield Line(" ", new[j].text)
        start_i, start_j = i + 1, j + 1


def counterparts(old: list[Row], new: list[Row]) -> Iterator[tuple[int, int]]:
    """Unmarked rows correspond in order, but for what the printer adds, such as declarations. Names do not count."""
    i = j = 0
    while i < len(old) and j < len(new):
        if old[i].changed or new[j].changed:
            skip = int(old[i].changed), int(new[j].changed)
        elif (skip := _skip(old[i : i + _LOOKAHEAD], new[j : j + _LOOKAHEAD])) == (0, 0):
            yield i, j
            skip = 1, 1
        i, j = i + skip[0], j + skip[1]


def _skip(old: list[Row], new: list[Row]) -> tuple[int, int]:
    """How many rows to pass on each side to be in step again. The first of each is unmarked."""
    if old[0].text == new[0].text or old[0].outline == new[0].outline:
        return 0, 0
    left, right = ([None if row.changed else row.outline for row in rows] for rows in (old, new))
    matches = ((i, j) for i, a in enumerate(left) for j, b in enumerate(right) if a is not None and a == b)
    return min(matches, key=sum, default=(1, 1))
