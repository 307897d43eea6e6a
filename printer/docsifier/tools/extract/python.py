"""Finding the scripts in a Python file."""

from __future__ import annotations

from ...engine.tables import Tables
from .snippet import Snippet


def scripts_in(file: Snippet, tables: Tables, default: bool) -> list[Snippet] | None:
    return None
