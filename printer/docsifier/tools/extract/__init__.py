"""Finding the programs in logs, Markdown and Python files. Nothing that is read is ever run."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from ...dialects import default_dialect
from ...engine.tables import Dialects, listed
from ...syntax.errors import Limits
from ...syntax.parse import normalise_line_ends
from ..files import STDIN, InputError, name_of, no_program_in, read_lines
from .finding import Finder
from .snippet import IncompleteError, Snippet

__all__ = ["IncompleteError", "InputError", "Snippet", "extract", "extract_file", "extract_lines"]

_DUMP_NAME = re.compile(r"([0-9]+)_(.+)\.py(?:\.gz)?", re.DOTALL)


def extract(
    text: str, dialect: Dialects | None = None, *, filename: str = "<string>", limits: Limits | None = None
) -> list[Snippet]:
    """Every program in a script, a log, Markdown or Python source, in order."""
    if not isinstance(text, str):
        raise TypeError(f"extract() takes text, not {type(text).__name__}")
    return list(_finder(dialect, filename, limits).snippets(normalise_line_ends(text).split("\n")))


def extract_lines(
    lines: Iterable[str], dialect: Dialects | None = None, *, filename: str = "<string>", limits: Limits | None = None
) -> Iterator[Snippet]:
    """As `extract`, for lines with or without their ends. Only one dump of a log is held at a time."""
    return _finder(dialect, filename, limits).snippets(line.rstrip("\r\n").removeprefix("\ufeff") for line in lines)


def extract_file(
    path: str | os.PathLike[str], dialect: Dialects | None = None, *, limits: Limits | None = None
) -> Iterator[Snippet]:
    """As `extract_lines`, for a file, `-` or a folder of dumps. Raises InputError if it is unusable or has none."""
    name, empty = name_of(path), True
    if path != STDIN and os.path.isdir(path):
        found = _in_folder(name, dialect, limits)
    else:
        found = _finder(dialect, name, limits).snippets(read_lines(path, limits))
    for snippet in found:
        empty = False
        yield snippet
    if empty:
        raise no_program_in(name)


def _in_folder(folder: str, dialect: Dialects | None, limits: Limits | None) -> Iterator[Snippet]:
    try:
        dumps = [match for name in os.listdir(folder) if (match := _DUMP_NAME.fullmatch(name))]
    except OSError as error:
        raise InputError(f"{folder}: {(error.strerror or str(error)).lower()}") from None
    if not dumps:
        raise InputError(f"{folder}: this is a directory, and it holds no dumps, with names like 000_FuseOps.py")
    for dump in sorted(dumps, key=lambda match: (int(match[1]), match[0])):
        path = os.path.join(folder, dump[0])
        finder = _finder(dialect, path, limits)
        found = (
            [] if os.path.isfile(path) and not os.path.getsize(path) else [*finder.snippets(read_lines(path, limits))]
        )
        for snippet in found or [finder.nothing()]:  # a crash can leave the last file empty
            yield replace(snippet, label=dump[2], when=None if dump[2] == "input" else "after", found_in="log")


def _finder(dialect: Dialects | None, filename: str, limits: Limits | None) -> Finder:
    dialects = listed(dialect) or [default_dialect()]
    return Finder(dialects, filename, limits, dialect is None or [each.name for each in dialects] == ["ts"])
