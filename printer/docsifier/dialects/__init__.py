"""The dialects that come with docsifier."""

from __future__ import annotations

from ..engine import Dialect


def default_dialect() -> Dialect:
    """TVMScript. It is imported only when needed."""
    from .tvmscript import dialect

    return dialect
