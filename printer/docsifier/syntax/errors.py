"""The error for text that cannot be read, and the limits past which it is refused."""

from __future__ import annotations

import sys
from bisect import bisect_left
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate

from .doc import Position
from .width import display_width

_BLOCK = 1024  # characters
_EXCERPT = 60  # characters shown on each side of the caret


@dataclass(frozen=True, slots=True)
class Limits:
    """How much text the parser takes on."""

    max_size: int = 1 << 28
    """Characters in one program, or in a file that has to be held whole. A log may be of any length."""
    max_depth: int = 250_000
    """Levels of nesting, of brackets and indented blocks together."""
    max_tokens: int = 12_000_000
    """Words, punctuation marks, strings, comments and line ends in one program. Memory follows these."""


UNLIMITED = Limits(sys.maxsize, sys.maxsize, sys.maxsize)
"""For text that we printed ourselves, from IR that is in memory already."""


@lru_cache(maxsize=1)  # a text with many faults is asked about once for each
def _line_ends_before_blocks(source: str) -> list[int]:
    return [0, *accumulate(source.count("\n", start, start + _BLOCK) for start in range(0, len(source), _BLOCK))]


def _offset_of(source: str, line: int, column: int) -> int:
    """Past the end of the text if it has no such line."""
    counts = _line_ends_before_blocks(source)
    if not 0 <= line - 1 <= counts[-1]:
        return len(source)
    block = max(0, bisect_left(counts, line - 1) - 1)
    piece = source[block * _BLOCK : (block + 1) * _BLOCK]
    start = block * _BLOCK + len(piece) - len(piece.split("\n", line - 1 - counts[block])[-1])
    last = min(len(source), start + column - 1)
    is_on_line = counts[last // _BLOCK] + source.count("\n", last - last % _BLOCK, last) == line - 1
    return last if is_on_line else len(source)


def point_at(source: str, position: Position, first_line: int = 1) -> str:
    """The line at `position` with carets under it, cut to what fits on a screen. `source` starts at `first_line`."""
    line, column, end_line, end_column = position
    start = min(column - 1, _EXCERPT + 1)
    left = _offset_of(source, line - first_line + 1, column - start)
    shown = source[left : left + 4 * _EXCERPT].partition("\n")[0].rstrip("\r")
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
        self.has_lines = True
        """False for a binary file, where the message tells the place."""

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
        if not self.has_lines:
            return f"{self.filename}: {self.message}"
        return f"{self.filename}:{self.line}:{self.column}: {self.message}\n{self.excerpt}".rstrip()


class LimitError(ParseError):
    """Text that is refused because it passes one of the `Limits`."""


class IncompleteError(ParseError):
    """A program of which the file holds only a part: a dump cut short, or an excerpt with lines skipped."""
