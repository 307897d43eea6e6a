"""The programs of a dialect that has a format of its own, such as MLIR's text or an ONNX file."""

from __future__ import annotations

import copy
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, islice, tee
from typing import Any

from ...engine import Dialect
from ...engine.formats import Format, Input, Passage
from ...engine.read.origin import Origin
from ...ir.modules import functions_of
from ...syntax.errors import IncompleteError, LimitError, Limits, ParseError
from ...syntax.size import check_size
from ..files import InputError
from .boundaries import indent_of
from .headers import has_any
from .prefixes import ESCAPE, STAMP, pattern_of
from .snippet import UNDECODED, Snippet

_ODD_SPACE = "\xa0"
_AHEAD = 20  # lines in which a prefix has to show again
_LONGEST_PREFIX = 300
_BATCH = 256  # lines
_MAY_BE_STAMPED = re.compile(r"\n[\[2]")


@dataclass(frozen=True, eq=False, kw_only=True)
class FormattedSnippet(Snippet):
    data: bytes | None = field(default=None, repr=False)
    """In place of `text`, if the format is binary."""
    cut_short: bool = False

    @property
    def title(self) -> str:
        if self.label is not None:
            return super().title
        try:
            return next(iter(functions_of(self.ir)), "a module")
        except ParseError:
            return "a module"

    @cached_property
    def truncated(self) -> bool:
        return self.cut_short

    @property
    def gaps(self) -> list[IncompleteError]:
        return []

    def parse(self, *, spans: bool = False) -> Any:
        assert self.format is not None
        limits = self.limits or Limits()
        if self.cut_short:
            what = "this program" if self.label is None else f"the dump '{self.title}'"
            raise self._at(IncompleteError(f"{what} is truncated: it stops here"), len(self.text.rstrip()))
        if not self.text.isascii() and (byte := UNDECODED.search(self.text)):
            raise self._at(ParseError("this is not UTF-8 text; save it as UTF-8"), byte.start())
        try:
            check_size(self.text, limits)
            data = self.text if self.data is None else self.data
            return self.format.read(Input(data, self.filename, limits, self.origin.moved, self.memo))
        except ParseError as error:
            error.filename, error.has_lines = self.filename, self.data is None
            if self.data is None:
                error.position = error.position or (1, 1, 1, 1)
                self.origin.move_error(error)
                error.excerpt = self.origin.point_at(self.text, error.position)
            raise error.with_traceback(None) from None


def binary_snippet(data: bytes, dialect: Dialect, format: Format, name: str, limits: Limits | None) -> Snippet:
    if format.comment is not None:
        raise InputError(
            f"{name}: this is {format.name.upper()} bytecode; only its text can be read, so print it first"
        )
    return FormattedSnippet("", name, None, None, "script", Origin(), [dialect], limits, format=format, data=data)


def formatted_snippets(
    lines: Iterable[str], dialect: Dialect, format: Format, name: str, limits: Limits | None
) -> Iterator[Snippet]:
    """Where several processes wrote a log under prefixes of their own, the first one's programs come first."""
    assert format.passages is not None
    log = _Log(format, name, (limits or Limits()).max_size)

    def made(passage: Passage, stream: _Stream) -> Snippet:
        own = passage.lines
        margin = indent_of(next((line for line in own if line.strip()), ""))
        if margin and all(indent_of(line) >= margin for line in own if line.strip()):
            own = [line[margin:] for line in own]
        else:
            margin = 0
        log.held = 0
        return FormattedSnippet(
            "\n".join(own), name, passage.label, passage.when, "log", stream.origin(passage, margin), [dialect], limits,
            partial=passage.partial, stream=stream.name if len(log.streams) > 1 else None, format=format,
            failure=passage.failure, cut_short=passage.cut_short,
        )  # fmt: skip

    yield from (made(passage, log.first) for passage in format.passages(log.first_stream(lines)))
    for stream in list(log.streams.values())[1:]:
        yield from (made(passage, stream) for passage in format.passages(stream.lines))


@dataclass
class _Stream:
    name: str | None = None
    lines: list[str] = field(default_factory=list)
    """Those of the first stream are not kept."""
    numbers: list[int] = field(default_factory=list)
    """Of its lines in the file, from the first that does not follow on from line 1."""
    plain: int = 0
    """How many came before that."""
    margins: dict[int, int] = field(default_factory=dict)
    count: int = 0

    def add(self, number: int, margin: int) -> None:
        self.count += 1
        if number != self.count:
            self.plain = self.plain if self.numbers else self.count - 1
            self.numbers.append(number)
        if margin:
            self.margins[self.count - 1] = margin

    def origin(self, passage: Passage, indent: int) -> Origin:
        rows = range(passage.start, passage.start + max(1, len(passage.lines)))
        margins = [indent + self.margins.pop(row, 0) for row in rows] if self.margins else indent
        if not self.numbers:
            return Origin(passage.start + 1, margins)
        numbers = [
            row + 1 if row < self.plain else self.numbers[min(row - self.plain, len(self.numbers) - 1)] for row in rows
        ]
        return Origin(numbers[0], margins, () if numbers[-1] - numbers[0] < len(numbers) else numbers)


class _Log:
    """Takes colours and prefixes from lines. A prefix is what stands before an opening, and before lines after it."""

    def __init__(self, format: Format, name: str, most: int) -> None:
        self.first = _Stream()
        self.streams: dict[tuple[str, ...], _Stream] = {}
        self.held = 0
        """The characters since the last program was found."""
        self._format, self._name, self._most = format, name, most
        self._opening, self._statement = re.compile(format.opening), re.compile(format.statement)
        self._prefix: re.Pattern[str] | None = None
        self._ids: list[int] = []
        self._number = 0
        self._is_settled = False  # a program has begun with no prefix, so only a header can bring one

    def first_stream(self, lines: Iterable[str]) -> Iterator[str]:
        return chain.from_iterable(self._batches(lines))

    def _batches(self, lines: Iterable[str]) -> Iterator[Iterable[str]]:
        """Most lines of most logs need nothing done to them, and that is told for many at once."""
        [source], first = tee(lines, 1), self.first
        while batch := list(islice(source, _BATCH)):
            text = "\n" + "\n".join(batch)
            self.held += len(text)
            if self.held > self._most + len(text):
                message = f"more than {self._most:,} characters; raise --max-size to read it"
                raise LimitError(message, (self._number, 1, self._number, 1)).locate("", self._name)
            is_plain = self._is_settled and self._prefix is None and text.isascii() and "\x1b" not in text
            if is_plain and self._format.opening_words[0] not in text and not _MAY_BE_STAMPED.search(text):
                self._number += len(batch)
                first.count += len(batch)
                yield batch
            else:
                yield self._one_by_one(batch, source)

    def _one_by_one(self, batch: list[str], source: Iterator[str]) -> Iterator[str]:
        for position, line in enumerate(batch, 1):
            self._number += 1
            line = line if line.isascii() and "\x1b" not in line else _cleaned(line)
            stamp = STAMP.match(line) if line[:1] in ("[2" if self._is_settled else ">[2") else None
            cut, stream = stamp.end() if stamp else 0, self.first
            found = self._prefix and self._prefix.match(line, cut)
            if not found and has_any(line, self._format.opening_words[: 1 if self._is_settled else None]):
                start = self._opening.search(line, cut, cut + _LONGEST_PREFIX)
                if start and (lead := line[cut : start.start()]).strip():
                    ahead = islice(chain(batch[position : position + _AHEAD], copy.copy(source)), _AHEAD)
                    cut += self._learn(lead, line[cut:], list(map(_cleaned, ahead)))
                    found = self._prefix and self._prefix.match(line, cut)
                self._is_settled |= start is not None and not found and not cut
            self._is_settled = self._is_settled or (not found and self._statement.match(line) is not None)
            if found:
                cut, stream = found.end(), self._stream(found)
            stream.add(self._number, cut)
            if stream is self.first:
                yield line[cut:]
            else:
                stream.lines.append(line[cut:])

    def _stream(self, found: re.Match[str]) -> _Stream:
        key = tuple(map(found.group, self._ids))
        if key not in self.streams:
            self.streams[key] = _Stream() if self.streams else self.first
            self.streams[key].name = found[0].strip(" []():|") if len(found[0]) < 20 else " ".join(key)
        return self.streams[key]

    def _learn(self, lead: str, line: str, ahead: list[str]) -> int:
        """Returns how much to cut from this line alone: the words of a message that goes on with a program."""
        ahead = [each[stamp.end() :] if (stamp := STAMP.match(each)) else each for each in ahead]
        sure = next(filter(None, map(self._statement.search, ahead)), None)
        if sure is None or lead.lstrip().startswith(self._format.comment or "") or lead.rstrip().endswith(("{", "=")):
            return 0
        pattern = re.compile(pattern_of(lead))
        if not pattern.match(sure.string):
            is_message = lead.rstrip()[-1] in ":]" and "note:" not in lead and not sure.string[: sure.start()].strip()
            return len(lead) if is_message else 0
        matches = list(filter(None, map(pattern.match, [line, *ahead])))
        values = defaultdict[int, list[int]](list)
        for match in matches:
            for group in range(1, pattern.groups + 1):
                values[group].append(int(match[group]))
        self._prefix, self._ids = pattern, [group for group, seen in values.items() if not _counts(seen)]
        return 0


def _counts(numbers: list[int]) -> bool:
    """Whether they tell lines or time, and not who wrote them."""
    return numbers == sorted(numbers) and len(set(numbers)) > 2


def _cleaned(line: str) -> str:
    """A web page turns spaces into others. In a string, such a one is meant."""
    line = ESCAPE.sub("", line) if "\x1b" in line else line
    if _ODD_SPACE not in line or " " not in line:
        return line.replace(_ODD_SPACE, " ")
    return '"'.join(part if at % 2 else part.replace(_ODD_SPACE, " ") for at, part in enumerate(line.split('"')))
