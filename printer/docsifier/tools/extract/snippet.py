"""Snippet: one program found in a larger text."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import Any, Literal, TypeVar

from ... import engine
from ...dialects import conventions_of
from ...engine.conventions import Conventions
from ...engine.formats import Format
from ...engine.read.origin import Origin
from ...engine.read.parse import Surroundings
from ...engine.tables import Dialects
from ...ir.nodes import span_of
from ...ir.span import Span
from ...syntax.errors import IncompleteError, Limits, ParseError
from ...syntax.scanning import inside_strings, masked
from .boundaries import OMISSION

E = TypeVar("E", bound=ParseError)

_MOST_OMISSIONS = 20
_LEFT_OUT = "something is left out here, so the program is not whole"
UNDECODED = re.compile("[\udc80-\udcff]")


@dataclass(frozen=True, eq=False)
class Snippet:
    """A program and where it was found. Nothing is parsed until `ir` is asked for."""

    text: str = field(repr=False)
    """The program alone: no colour, gutter, carets or margin. It has a line for each of the file's."""
    filename: str
    label: str | None
    """The name of the pass, or the header of the dump."""
    when: Literal["before", "after"] | None
    """Whether the dump was made before or after the pass that `label` names."""
    found_in: Literal["script", "log", "markdown", "python", "patch"]
    origin: Origin
    dialect: Dialects = field(repr=False)
    limits: Limits | None = field(default=None, repr=False)
    skipped: int = 0
    """How many lines the printer says it left out."""
    partial: bool = False
    """Whether the dump says that it shows only the functions that changed."""
    surroundings: Surroundings | None = field(default=None, repr=False)
    stream: str | None = None
    """Which of a file's several texts it is in: a rank, a run of a compiler, or `old` or `new` in a patch."""
    refusal: tuple[type[ParseError], str] | None = field(default=None, repr=False)
    """Why it cannot be read, where its container tells."""
    format: Format | None = field(default=None, repr=False)
    """None for a script."""
    failure: str | None = None
    """The error, if this was dumped after a pass that failed."""
    memo: dict[Any, Any] | None = field(default=None, repr=False)
    """Where the reader keeps what it has read, for a later text that has much in common with it."""

    @property
    def line(self) -> int:
        """The line of the file on which `text` starts."""
        return self.origin.line

    @property
    def end_line(self) -> int:
        return self.origin.line_in_file(self.text.count("\n") + 1)

    @cached_property
    def conventions(self) -> Conventions:
        return conventions_of(self.dialect)

    @property
    def title(self) -> str:
        """For people: `after FuseOps`, or else the label, or else the name that the program defines."""
        if self.label is not None:
            title = f"{self.when} {self.label}" if self.when else self.label
            return title if self.stream in (None, self.label) else f"{self.stream}: {title}"
        name = re.search(r"^(?:def|class) +([^\s(\[:]+)", self.text, re.MULTILINE)
        return name[1] if name else "a fragment"

    @cached_property
    def truncated(self) -> bool:
        """Whether this stops before its end, or is a dump with lines left out. Finding out does not parse it."""
        if self.refusal:
            return self.refusal[0] is IncompleteError
        if self.found_in == "python" or self.skipped:
            return False
        if self.found_in == "script":
            return OMISSION.match(self.text, self.text.rfind("\n")) is not None
        from .truncation import is_cut_short  # a plain script need not wait for its patterns to compile

        return bool(self._omissions) or is_cut_short(self.text, self.conventions)

    @property
    def gaps(self) -> list[IncompleteError]:
        """The signs that a program which reads is not whole."""
        from .truncation import signs_of_a_cut

        signs = [(offset, _LEFT_OUT) for offset in self._omissions]
        signs += [] if signs or self.found_in == "python" else signs_of_a_cut(self.text, self.conventions)
        return [self._at(IncompleteError(message), offset) for offset, message in signs] or self._elisions()

    def _elisions(self) -> list[IncompleteError]:
        """The first few `...` within lines."""
        if "..." not in self.text or "..." not in masked(self.text):
            return []
        errors, elisions = [], self.conventions.elisions(self.parse(spans=True))
        for span in islice(filter(None, map(span_of, elisions)), _MOST_OMISSIONS):
            error = IncompleteError(_LEFT_OUT, (span.line, span.column, span.end_line, span.end_column))
            error.filename, error.excerpt = self.filename, self.point_at(span)
            errors.append(error)
        return errors

    @cached_property
    def _omissions(self) -> list[int]:
        """The offsets of the first few lines such as `...`."""
        found, row, done, quoted = list[int](), 0, 0, None
        for match in OMISSION.finditer(self.text):
            quoted = inside_strings(self.text) if quoted is None else quoted
            row, done = row + self.text.count("\n", done, match.start(1)), match.start(1)
            found += [] if row in quoted else [match.start(1)]
        return found[:_MOST_OMISSIONS]

    @cached_property
    def ir(self) -> Any:
        """The IR, with spans in the original file. Raises ParseError, or IncompleteError, which is one."""
        return self.parse()

    def parse(self, *, spans: bool = False) -> Any:
        """The IR, read anew. With `spans`, every node has a span, and not only statements."""
        if self.refusal:
            raise self._at(self.refusal[0](self.refusal[1]), 0)
        if self.skipped:
            lines = f"{self.skipped} line{'s' * (self.skipped > 1)} skipped"
            advice = "print it without num_context_lines"
            raise self._at(IncompleteError(f"this is a fragment of a program, with {lines}; {advice}"), 0)
        if self.truncated:
            what = "this program" if self.label is None else f"the dump '{self.title}'"
            if self._omissions:
                raise self._at(IncompleteError(f"{what} is truncated: something is left out here"), self._omissions[0])
            raise self._at(IncompleteError(f"{what} is truncated: it stops here"), len(self.text))
        if not self.text.isascii() and (byte := UNDECODED.search(self.text)):
            raise self._at(ParseError("this is not UTF-8 text; save it as UTF-8"), byte.start())
        return engine.parse(
            self.text,
            self.dialect,
            spans=spans,
            filename=self.filename,
            limits=self.limits,
            origin=self.origin,
            surroundings=self.surroundings,
            memo=self.memo,
        )

    def point_at(self, span: Span) -> str:
        """The line on which a span of `ir` starts, with carets under it."""
        return self.origin.point_at(self.text, (span.line, span.column, span.end_line, span.end_column))

    def placed(self, lines: Sequence[int], first: int = 1, margin: int = 0) -> Snippet:
        """For one found in lines that were taken from a file: `lines` are their numbers there, from line `first`."""
        count = self.text.count("\n") + 1
        own = [lines[self.origin.line_in_file(line) - first] for line in range(1, count + 1)]
        margins = [margin + self.origin.margin(line) for line in range(1, count + 1)] if margin else self.origin.margins
        return replace(self, origin=Origin(own[0], margins, () if own[-1] - own[0] < count else own))

    def in_stream(self, stream: str | None) -> Snippet:
        """The stream is the label too, if there is no other."""
        return self if stream is None else replace(self, stream=stream, label=self.label or stream)

    def _at(self, error: E, offset: int) -> E:
        line, column = self.text.count("\n", 0, offset) + 1, offset - self.text.rfind("\n", 0, offset)
        error.filename, error.position = self.filename, self.origin.moved((line, column, line, column + 1))
        error.excerpt = self.origin.point_at(self.text, error.position) if offset else ""
        return error
