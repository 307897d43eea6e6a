"""What the tools ask of a dialect whose programs have a form of their own, which is no script."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

from ..ir.path import Path
from ..ir.verify import Diagnostic
from ..syntax.doc import Position
from ..syntax.errors import Limits


class Input(NamedTuple):
    """One program to read."""

    data: Any
    """Text with `\\n` for each line end, or bytes if the format is binary."""
    filename: str = "<string>"
    limits: Limits = Limits()
    place: Callable[[Position], Position] = lambda position: position
    """Turns a position in `data` into one in the file, for spans. The caller moves those of errors."""
    memo: dict[Any, Any] | None = None
    """Kept from one dump of a log to the next, so that what has not changed need not be read again."""


class Passage(NamedTuple):
    """One program among the lines of a file."""

    start: int
    """The index of its first line."""
    lines: list[str]
    label: str | None = None
    when: Literal["before", "after"] | None = None
    partial: bool = False
    """Whether it shows only some members of a module."""
    failure: str | None = None
    """The error, if its pass failed."""
    cut_short: bool = False


class Extent(NamedTuple):
    """Where something is written. Lines and columns count from 0."""

    first_line: int
    last_line: int
    columns: tuple[int, int] | None = None
    """For a part of one line."""


class Format(NamedTuple):
    """The names of a default's parameters are its arguments. A binary format needs only the first three."""

    name: str
    read: Callable[[Input], Any]
    write: Callable[[Any], str | bytes]
    comment: str | None = None
    """How a comment begins. A binary format has none."""
    passages: Callable[[Iterable[str]], Iterator[Passage]] | None = None
    """Each program among the lines of a text."""
    opening: str = "(?!)"
    """A pattern of how a program or the header of a dump begins. What stands before that is a logger's prefix."""
    opening_words: Sequence[str] = ()
    """Each opening holds one of these, and a header the first."""
    statement: str = "(?!)"
    """A pattern of how a line begins that is surely a program's."""
    heading: Callable[[str | None, str | None, bool], str] = lambda _label, _when, _failed: ""
    """The line above each of several programs."""
    listing: Callable[[Any, Sequence[Path]], tuple[list[str], list[Extent]]] | None = None
    """The lines that diffs show, and where each path leads in them. Without it, diffs show the script."""
    caveat: Callable[[Any, Any], str | None] = lambda _before, _after: None
    """Why two programs that differ may yet mean the same."""
    faults: Callable[[Any], Iterable[Diagnostic]] = lambda _ir: ()
    """What the format's own checker finds. `check` lists it, and `reduce` tests no candidate with a new kind."""
    comments_in: Callable[[Any], Iterable[str]] = lambda _data: ()
    """The comments of a file."""
    with_comments: Callable[[bytes, Sequence[str]], bytes] = lambda data, _comments: data
    """For a binary format: the same program with these comments in place of those that it has."""
    graft: Callable[[Any, Any], tuple[Any, str | None] | None] = lambda _module, _dump: None
    """The module with a dump in place of what it shows, and the name of the member that holds that; or None."""
    alike: Callable[[Any, Any], bool] = lambda _first, _second: False
    """Whether two unequal functions are one, printed once alone and once in its module."""
