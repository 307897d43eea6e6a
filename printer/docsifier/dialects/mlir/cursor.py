"""The state of reading one text: where it has come to, the comments passed, and what each name means."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from ...authoring import Input, ParseError, Remarks, Span
from .aliases import Texts
from .nodes import Label, Text, Value
from .scanning import GAP, after_brackets, comments_in, error_at, without_comments

_GAP = re.compile(GAP)
_BESIDE = re.compile(r"[ \t]*//([^\n]*)")
_LOCATION = re.compile(rf"{GAP}loc\s*\(")


@dataclass(slots=True)
class Scope:
    """A region, or the values that an operation binds for its regions."""

    start: int
    hidden: dict[str, Value | None] = field(default_factory=dict)
    """Each name defined here, with what it meant before."""
    labels: dict[str, Label] = field(default_factory=dict)
    targets: set[str] = field(default_factory=set)


class Cursor:
    def __init__(self, source: Input, uses: frozenset[int]) -> None:
        self.text: str = source.data
        self.at = 0
        self.aliases: dict[str, str] = {}
        self.texts = Texts(self.aliases)
        self.comments: list[str] = []
        """Those that no operation has taken yet."""
        self.values: dict[str, Value] = {}
        self.scopes = [Scope(0)]
        self.uses = uses
        """The offsets of values that an earlier attempt took for definitions, wrongly."""
        self.wrong_guesses: set[int] = set()
        self._source = source
        self._ahead: dict[str, Value] = {}
        self._guesses: dict[str, list[int]] = {}
        self._line, self._counted = 1, 0

    def error(self, message: str, offset: int | None = None, length: int = 1) -> ParseError:
        return error_at(self.text, self.at if offset is None else offset, message, length)

    def peek(self) -> str:
        """Pass spaces and comments, and return the next character."""
        gap = _GAP.match(self.text, self.at)
        assert gap is not None
        self.at = gap.end()
        if "/" in gap[0]:
            self.comments += comments_in(gap[0])
        return self.text[self.at : self.at + 1]

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """The pattern may begin with a gap. If it does not match, nothing is passed."""
        match = pattern.match(self.text, self.at)
        if match is not None:
            self.comments += comments_in(match[0])
            self.at = match.end()
        return match

    def expect(self, mark: str, why: str) -> None:
        self.peek()
        if not self.text.startswith(mark, self.at):
            raise self.error(f"expected '{mark}' {why}")
        self.at += len(mark)

    def piece(self, start: int, end: int) -> str:
        """Without its comments, which are kept for the operation."""
        text = self.text[start:end]
        if "//" in text:
            self.comments += comments_in(text)
        return without_comments(text).strip()

    def location(self) -> str | None:
        if not self.take(_LOCATION):
            return None
        start, self.at = self.at, after_brackets(self.text, self.at - 1)
        return self.piece(start, self.at - 1)

    def line(self) -> int:
        self._line += self.text.count("\n", self._counted, self.at)
        self._counted = self.at
        return self._line

    def span(self, start: int, line: int, before: list[str]) -> Span:
        """From `start` to here, with the comments above, within and beside it."""
        text, end, beside = self.text, self.at, _BESIDE.match(self.text, self.at)
        columns = start - text.rfind("\n", 0, start), end - text.rfind("\n", 0, end)
        position = self._source.place((line, columns[0], self.line(), columns[1]))
        if not (before or beside or self.comments):
            return Span(self._source.filename, *position)
        above, self.comments = tuple(f"#{each}" for each in before + self.comments), []
        self.at = beside.end() if beside else end
        return Span(
            self._source.filename,
            *position,
            Remarks(above, (beside[1].removeprefix(" ").rstrip() or None) if beside else None),
        )

    def use(self, written: str) -> Value:
        """`written` has its `%`."""
        known = self.values.get(written)
        if known is not None:
            return known
        if written[0] == "<":
            return Value(written)
        name = written.removesuffix("#0")
        return self.values.get(name) or self._ahead.get(name) or self._ahead.setdefault(name, Value(written[1:]))

    def is_visible(self, written: str) -> bool:
        name = written.removesuffix("#0")
        return name in self.values or name in self._ahead

    def define(self, written: str, offset: int, type: Text | None = None, location: str | None = None) -> Value:
        """`offset` is where the defining operation or argument begins."""
        name, scope = written.removesuffix("#0"), self.scopes[-1]
        if name in scope.hidden:
            raise self.error(f"'{name}' is defined twice", offset, len(name))
        value = self._ahead.pop(name, None)
        if value is None:
            value = Value(written[1:], type, location)
        else:  # nothing has seen it yet but the operations that hold it
            for attribute, content in (("name", written[1:]), ("type", type), ("location", location)):
                object.__setattr__(value, attribute, content)
        guesses = self._guesses.get(name)
        while guesses and guesses[-1] > scope.start:
            if (guess := guesses.pop()) < offset:
                self.wrong_guesses.add(guess)
        scope.hidden[name] = self.values.get(name)
        self.values[name] = value
        return value

    def guess(self, written: str, offset: int) -> Value:
        """Define a value that may turn out to be used here, and defined later in a region around."""
        value = self.define(written, offset)
        self._guesses.setdefault(written.removesuffix("#0"), []).append(offset)
        return value

    def label(self, written: str, scope: Scope) -> Label:
        return scope.labels.get(written) or scope.labels.setdefault(written, Label(written[1:]))

    def target(self, written: str, scope: Scope) -> Label:
        scope.targets.add(written)
        return self.label(written, scope)

    def open_scope(self) -> Scope:
        self.scopes.append(Scope(self.at))
        return self.scopes[-1]

    def close_scope(self) -> None:
        for name, before in self.scopes.pop().hidden.items():
            if before is None:
                del self.values[name]
            else:
                self.values[name] = before

    @contextmanager
    def isolated(self) -> Iterator[None]:
        """A use that comes before its definition is not matched across the border."""
        outer = self._ahead, self._guesses
        self._ahead, self._guesses = {}, {}
        yield
        self._ahead, self._guesses = outer
