"""What the tools ask of a dialect whose programs have a form of their own, which is no script."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

from ..ir.path import Path
from ..syntax.errors import Limits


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
    """docs/authoring.md gives the arguments of each hook. A binary format needs only the first three."""

    name: str
    read: Callable[[Any, str, int, Limits, dict[Any, Any] | None], Any]
    """From the text or bytes, the file's name, the first line's number, the limits and a memo."""
    write: Callable[[Any], str | bytes]
    comment: str | None = None
    """How a comment begins. A binary format has none."""
    passages: Callable[[Iterable[str]], Iterator[Passage]] | None = None
    opening: str = "(?!)"
    """A pattern of how a program or the header of a dump begins. What stands before that is a logger's prefix."""
    opening_words: Sequence[str] = ()
    """Each opening holds one of these."""
    statement: str = "(?!)"
    """A pattern of how a line begins that is surely a program's."""
    listing: Callable[[Any, Sequence[Path]], tuple[list[str], list[Extent]]] | None = None
    """The lines that diffs show, and where each path leads in them. Without it, diffs show the script."""
    comments_in: Callable[[str], Iterable[str]] = lambda _text: ()
    graft: Callable[[Any, Any], Any] = lambda _module, _dump: None
    """For the dump of something within a member of a module: that member with the dump in place, or None."""
