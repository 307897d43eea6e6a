"""The language that a command writes a program in: script, or the format of the program's dialect."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from ..api import script, verify
from ..atomic import has_content
from ..dialects import dialect_of, format_of
from ..engine import Dialect
from ..engine.formats import Format
from ..tools.files import STDIN, InputError, read_lines, read_lines_or_bytes
from .outputs import MARKED_LINES


@dataclass(frozen=True, slots=True)
class Language:
    """A result has comments at its top, by which a later run tells it from a person's file."""

    dialects: list[Dialect] | None = None
    format: Format | None = None
    """None for script."""

    @property
    def name(self) -> str:
        return "script" if self.format is None else self.format.name

    @property
    def suffix(self) -> str:
        return ".py" if self.format is None else f".{self.format.name}"

    @property
    def comment(self) -> str | None:
        """How one begins. None if the language is binary."""
        return "#" if self.format is None else self.format.comment

    def named(self, name: str | None, ir: object, where: str) -> Language:
        """The one that `--emit` asks for, or else this one. Raises InputError if the program cannot be in it."""
        if name is None:
            return self
        format = None if name == "script" else format_of(dialect_of(ir))
        if (chosen := Language(self.dialects, format)).name != name:
            known = "script" if format is None else f"script or {format.name}"
            raise InputError(f"{where}: this program can be written as {known}, not as {name}")
        return chosen

    def written(self, ir: object, where: str, **options: Any) -> str | bytes:
        """`options` are those of a script. Raises InputError."""
        if self.format is None:
            return script(ir, self.dialects, **options) + "\n"
        try:
            return self.format.write(ir)
        except ValueError as error:
            placed = [str(fault) for fault in verify(ir) if fault.span is not None]
            raise InputError("\n".join([f"{where}: cannot be written as {self.name}: {error}", *placed[:1]])) from None

    def with_comments(self, data: str | bytes, comments: Sequence[str], replacing: tuple[str, ...]) -> str | bytes:
        """With these at the top, and without those of an earlier run, which begin as one of `replacing` does."""
        if isinstance(data, str):
            stale = tuple(f"{self.comment} {each}" for each in replacing)
            lines = [line for line in data.split("\n") if not line.lstrip().startswith(stale)]
            return "\n".join([*(f"{self.comment} {each}" for each in comments), *lines])
        assert self.format is not None
        old = list(self.format.comments_in(data))
        new = [*comments, *(each for each in old if not each.startswith(replacing))]
        return data if new == old else self.format.with_comments(data, new)

    def top_comments(self, path: str) -> list[str]:
        """None, if the file is in another language."""
        try:
            if self.format is not None and self.comment is None:
                data = next(read_lines_or_bytes(path, None, bool), b"")
                return list(islice(self.format.comments_in(data), MARKED_LINES))
            lines = [line.strip() for line in islice(read_lines(path), MARKED_LINES)]
        except InputError:
            return []
        return [line.partition(" ")[2] for line in lines if line.startswith(f"{self.comment} ")]

    def may_replace(self, output: str, mark: str) -> bool:
        """Whether `output` holds nothing, or is an earlier result with the comment `mark`."""
        return output == STDIN or not has_content(output) or mark in self.top_comments(output)
