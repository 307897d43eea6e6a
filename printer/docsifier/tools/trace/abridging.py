"""Leaving out of a log, before it is even split into lines, the functions that an earlier dump had.

Most of a long log is such repeats. A run of them becomes one stub, a function of two lines that names the run.
"""

from __future__ import annotations

import re
import secrets
from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

from ...engine.read.origin import Origin
from ..extract import Snippet
from .model import Part

MEMBER = "\n    @"
"""How a function of a module begins."""

_EXPECTED_TEXT = 1 << 26  # characters
_READ_AHEAD = 1 << 20
_LONGEST_HEAD = 1_000
_UNINDENTED = re.compile(r"\n(\S.{0,5})")
_GAP = re.compile(r"\n{0,8}?(?=\n(?:    @|\S|\Z))")


@dataclass(eq=False, slots=True)
class Function:
    """The text of a module's function, from after its first `@` to its last character."""

    name: str
    decorator: str
    size: int
    line_ends: int
    text: Callable[[], str]
    parts: dict[bytes, Part] = field(default_factory=dict)
    """What it reads as, by the digest of the text around the module's functions."""


Run = list[tuple[Function, str]]
"""Functions, each with the blank lines after it."""


def joined(run: Run) -> str:
    return "".join([f"{MEMBER}{function.text()}{gap}" for function, gap in run])


class Abridger:
    def __init__(self) -> None:
        self._expected: dict[str, tuple[Function, str]] = {}
        self._expected_size = 0
        self._name = f"repeated_{secrets.token_hex(8)}_"
        self._stub = re.compile(rf"{MEMBER}.*\n    def {self._name}(\d+)\(\): pass")
        self._runs: list[Run] = []
        self._stub_lines: list[int] = []
        self._lines_left_out = [0]  # before each stub, and after the last

    def expect(self, function: Function, text: str) -> None:
        """From here on, leave this out. It takes the place of an earlier version."""
        self._expected_size += len(text)
        if self._expected_size > _EXPECTED_TEXT:
            self._expected, self._expected_size = {}, len(text)
        self._expected[_head(text, 0)] = function, text

    def __call__(self, chunks: Iterator[str]) -> Iterator[str]:
        log, line, in_class = _Window(chunks), 1, False
        while text := log.up_to(MEMBER if self._expected else None):
            line += text.count("\n")
            in_class = heads[-1] == "class " if (heads := _UNINDENTED.findall(text)) else in_class
            yield text
            if run := self._repeats(log) if in_class else None:
                self._runs.append(run)
                self._stub_lines.append(line + 1)
                left_out = sum([1 + function.line_ends + len(gap) for function, gap in run]) - 2
                self._lines_left_out.append(self._lines_left_out[-1] + left_out)
                line += 2
                yield f"{MEMBER}{run[0][0].decorator}\n    def {self._name}{len(self._runs) - 1}(): pass"

    def _repeats(self, log: _Window) -> Run:
        """Moves past the expected functions that come next, but not past the blank lines after the last."""
        run: Run = []
        gap = ""
        while log.holds(len(gap) + _LONGEST_HEAD).startswith(MEMBER, log.at + len(gap)):
            skipped = len(gap) + len(MEMBER)
            function, text = self._expected.get(_head(log.text, log.at + skipped), (None, ""))
            if function is None or not log.holds(skipped + len(text) + _LONGEST_HEAD).startswith(
                text, log.at + skipped
            ):
                break
            if not (follows := _GAP.match(log.text, log.at + skipped + len(text))):
                break
            if run:
                run[-1] = run[-1][0], gap
            run.append((function, ""))
            log.at, gap = follows.start(), follows[0]
        return run

    def run_in(self, member: str) -> Run | None:
        """What a function's text stands for, if it is a stub."""
        stub = self._stub.fullmatch(MEMBER + member) if self._name in member else None
        return self._runs[int(stub[1])] if stub else None

    def line_in_file(self, line: int) -> int:
        return line + self._lines_left_out[bisect_left(self._stub_lines, line)]

    def origin(self, snippet: Snippet) -> Origin:
        """Where the whole text of a snippet stands in the file."""
        found = snippet.origin
        if not found.lines and isinstance(found.margins, int):
            return Origin(self.line_in_file(found.line), found.margins)
        lines, margins = list[int](), list[int]()
        for row, text in enumerate(snippet.text.split("\n"), 1):
            line = found.line_in_file(row)
            first = self.line_in_file(line - 1) + 1 if self._name in text else self.line_in_file(line)
            lines += range(first, self.line_in_file(line) + 1)
            margins += [found.margin(row)] * (len(lines) - len(margins))
        return Origin(lines[0], margins, lines)

    def restored(self, snippet: Snippet) -> Snippet:
        """As it would have been found in the log itself."""
        if not self._runs:
            return snippet
        text = self._stub.sub(lambda stub: joined(self._runs[int(stub[1])]), snippet.text)
        return replace(snippet, text=text, origin=self.origin(snippet))


def _head(text: str, start: int) -> str:
    """A function's decorator and name."""
    end = text.find("(", text.find("\n", start, start + _LONGEST_HEAD) + 1 or start, start + _LONGEST_HEAD)
    return text[start : max(start, end)]


class _Window:
    """A text that comes in chunks, and a position in it."""

    def __init__(self, chunks: Iterator[str]) -> None:
        self._chunks = chunks
        self.text, self.at = "", 0

    def holds(self, size: int) -> str:
        """`text`, with so many characters after `at` unless the end comes first."""
        if len(self.text) - self.at < size:
            parts = [self.text[self.at :]]
            held = len(parts[0])
            while held < size + _READ_AHEAD and (chunk := next(self._chunks, None)) is not None:
                parts.append(chunk)
                held += len(chunk)
            self.text, self.at = "".join(parts), 0
        return self.text

    def up_to(self, mark: str | None) -> str:
        """Moves on, by at least a character, to the next mark or else to some line's end. Empty only at the end."""
        text, start = self.holds(_LONGEST_HEAD), self.at
        stop = text.find(mark, start + 1) if mark else text.find("\n", start + _LONGEST_HEAD)
        if stop < 0:
            stop = text.rfind("\n", start + 1)
        self.at = len(text) if stop < 0 else stop
        return text[start : self.at]
