"""The error for text that cannot be read, and the limits past which it is refused."""

from __future__ import annotations

import re
from dataclasses import dataclass
from itertools import islice

from .doc import Position
from .width import display_width

_LINE = re.compile("^.*", re.MULTILINE)
_EXCERPT = 60  # characters shown on each side of the caret


@dataclass(frozen=True, slots=True)
class Limits:
    """How much text the parser takes on."""

    max_size: int = 1 << 28
    """Characters in one program; for files, bytes after decompression."""
    max_depth: int = 250_000
    """Levels of nesting, of brackets and indented blocks together."""


def point_at(source: str, position: Position) -> str:
    """The line at `position` with carets under it, cut to what fits on a screen."""
    line, column, end_line, end_column = position
    found = next(islice(_LINE.finditer(source), line - 1, None), None) if line > 0 else None
    line_start, line_end = found.span() if found else (0, 0)
    start = min(column - 1, _EXCERPT + 1)
    left = line_start + column - 1 - start
    shown = source[left : min(line_end, left + 4 * _EXCERPT)].rstrip("\r")
    text = "".join(char if char.isprintable() else " " if char == "\t" else "?" for char in shown)
    end = start + min(end_column - column if end_line == line else len(text), _EXCERPT)
    before, marked, after = text[:start], text[start:end], text[max(start, end) :]
    if len(before) > _EXCERPT:
        before = "..." + before[-_EXCERPT:]
    if len(after) > _EXCERPT:
        after = after[:_EXCERPT] + "..."
    gutter = f"  {line} | "
    carets = " " * display_width(before) + "^" * max(1, display_width(marked))
    return f"{gutter}{before}{marked}{after}\n{'| ':>{len(gutter)}}{carets}"


class ParseError(ValueError):
    """Text that is not a program. `str()` gives the file, line and column, the reason, and the line with a caret."""

    def __init__(self, message: str, position: Position | None = None) -> None:
        super().__init__(message, position)
        self.message = message
        self.position = position
        self.filename = "<string>"
        self.excerpt = ""

    @property
    def line(self) -> int:
        return self.position[0] if self.position else 1

    @property
    def column(self) -> int:
        return self.position[1] if self.position else 1

    def locate(self, source: str, filename: str) -> ParseError:
        """Say which text the position refers to."""
        self.filename = filename
        self.excerpt = point_at(source, self.position) if self.position else ""
        return self

    def __str__(self) -> str:
        return f"{self.filename}:{self.line}:{self.column}: {self.message}\n{self.excerpt}".rstrip()


class LimitError(ParseError):
    """Text that is refused because it passes one of the `Limits`."""
