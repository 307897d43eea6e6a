"""Where a node came from."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Remarks:
    """The comments and docstrings written around a statement, so that formatting keeps them.

    In `before` and `after`, a comment starts with `#` and a docstring with `"`; the text follows.
    """

    before: tuple[str, ...] = ()
    beside: str | None = None
    after: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Span:
    """A range of source text. Lines and columns count from 1, and `end_column` is just past the end."""

    source_name: str
    line: int
    column: int
    end_line: int
    end_column: int
    remarks: Remarks | None = field(default=None, compare=False, repr=False)

    def __str__(self) -> str:
        return f"{self.source_name}:{self.line}:{self.column}"
