"""Finding the programs in logs, Markdown, patches, notebooks and Python files. Nothing that is read is ever run."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice, tee
from typing import Any

from ...dialects import BUILT_IN, built_in, format_of, has_suffix, recognise, recognise_binary
from ...engine import Dialect
from ...engine.tables import Dialects, listed
from ...syntax.errors import IncompleteError, Limits
from ...syntax.parse import normalise_line_ends
from ..files import STDIN, Abridge, InputError, name_of, read_lines, read_lines_or_bytes
from .finding import Finder
from .folders import dumps_in
from .formats import NOTEBOOK
from .patterns import Patterns
from .prefixes import ESCAPE
from .snippet import Snippet

__all__ = ["IncompleteError", "InputError", "Snippet", "extract", "extract_file", "extract_lines"]

_FEW_LINES, _FEW_BYTES = 100, 4096
_SCRIPT = re.compile(r"(?:with |@)\w+\.\w+\(|metadata = ds\.")


def extract(
    text: str, dialect: Dialects | None = None, *, filename: str = "<string>", limits: Limits | None = None
) -> list[Snippet]:
    """Every program in a script, a log, Markdown, a patch, a notebook or Python source, in order."""
    if not isinstance(text, str):
        raise TypeError(f"extract() takes text, not {type(text).__name__}")
    return list(_in_text(normalise_line_ends(text).split("\n"), dialect, filename, limits))


def extract_lines(
    lines: Iterable[str], dialect: Dialects | None = None, *, filename: str = "<string>", limits: Limits | None = None
) -> Iterator[Snippet]:
    """As `extract`, for lines with or without their ends. Only one dump of each stream of a log is held at a time."""
    bare = (line.rstrip("\r\n").removeprefix("\ufeff") for line in lines)
    return _in_text(bare, dialect, filename, limits)


def extract_file(
    path: str | os.PathLike[str], dialect: Dialects | None = None, *, limits: Limits | None = None
) -> Iterator[Snippet]:
    """As `extract_lines`, for a file, `-` or a folder of dumps. Raises InputError if it is unusable or has none."""
    return extract_abridged(path, dialect, limits, iter)


def extract_abridged(
    path: str | os.PathLike[str], dialect: Dialects | None, limits: Limits | None, abridge: Abridge
) -> Iterator[Snippet]:
    """As `extract_file`, from what `abridge` leaves of a file's text."""
    if path != STDIN and os.path.isdir(path):
        return _in_folder(name_of(path), dialect, limits)
    return _in_file(path, dialect, limits, abridge)


def _in_file(
    path: str | os.PathLike[str], dialect: Dialects | None, limits: Limits | None, abridge: Abridge
) -> Iterator[Snippet]:
    name = name_of(path)
    is_binary = partial(_binary_dialect, dialect=dialect, name=name)
    content: Iterator[Any] = read_lines_or_bytes(path, limits, is_binary, abridge)
    first = next(content)
    if isinstance(first, str):
        yield from some_programs(chain([first], content), dialect, name, limits)
    elif (found := _binary_dialect(first, dialect, name)) and (format := format_of(found)):
        from .formatted import binary_snippet

        yield binary_snippet(first, found, format, name, limits)


def _binary_dialect(start: bytes, dialect: Dialects | None, name: str) -> Dialect | None:
    found = recognise_binary(start, name)
    if found is not None or dialect is None:
        return found
    binary = next((each for each in listed(dialect) if (format := format_of(each)) and format.comment is None), None)
    return binary if b"\0" in start[:_FEW_BYTES] else None


def some_programs(
    lines: Iterable[str], dialect: Dialects | None, name: str, limits: Limits | None
) -> Iterator[Snippet]:
    """Those in a file's lines. If there are none, the InputError says what the file holds instead."""
    passed_over, empty = list[str](), True
    for snippet in _in_text(lines, dialect, name, limits, passed_over):
        empty = False
        yield snippet
    if empty:
        raise InputError(next(iter(passed_over), f"{name}: there is no program in this file"))


def _in_text(
    lines: Iterable[str],
    dialect: Dialects | None,
    name: str,
    limits: Limits | None,
    passed_over: list[str] | None = None,
) -> Iterator[Snippet]:
    lines, ahead = tee(lines)
    dialect, own = _language((ESCAPE.sub("", line) if "\x1b" in line else line for line in ahead), dialect, name)
    del ahead  # or it would hold every line
    if own is not None and (format := format_of(own)) is not None:
        from .formatted import formatted_snippets

        yield from formatted_snippets(lines, own, format, name, limits)
    else:
        yield from _in_lines(lines, Finder(Patterns(dialect), name, limits, [] if passed_over is None else passed_over))


def _language(lines: Iterable[str], given: Dialects | None, name: str) -> tuple[Dialects | None, Dialect | None]:
    """The dialects of a text and, if it is no script, the one in whose format it is."""
    if given is None:
        named = next((built_in(each) for each in BUILT_IN if has_suffix(name, each)), None)
        found, is_script = recognise(lines) or (named, False)
        return found, None if is_script else found
    own = next((each for each in listed(given) if (format := format_of(each)) and format.passages), None)
    return given, None if own is None or any(map(_SCRIPT.match, islice(lines, _FEW_LINES))) else own


def _in_lines(lines: Iterable[str], finder: Finder) -> Iterator[Snippet]:
    rest, held = iter(lines), list[str]()
    for line in rest:
        held.append(line)
        if line.strip() not in ("", "{") or len(held) > _FEW_LINES:
            break
    if NOTEBOOK.match("\n".join(held)):
        from . import notebooks

        size, most = sum(map(len, held)), (finder.limits or Limits()).max_size
        for line in rest:
            held.append(line)
            if (size := size + len(line) + 1) > most:
                break
        if size > most and '"cell_type"' in "".join(held[:_FEW_LINES]):
            raise InputError(f"{finder.filename}: more than {most:,} characters; raise --max-size to read it")
        if size <= most and (cells := notebooks.cells_of("\n".join(held), finder.filename)) is not None:
            held.clear()
            yield from notebooks.programs_of(cells, finder)
            return
    yield from finder.snippets(chain(held, rest))


def _in_folder(folder: str, dialect: Dialects | None, limits: Limits | None) -> Iterator[Snippet]:
    patterns = Patterns(dialect)
    for path, label, when, run in dumps_in(folder, patterns.conventions):
        finder = Finder(patterns, path, limits)
        is_empty = os.path.isfile(path) and not os.path.getsize(path)  # as a crash leaves the last one
        found = [] if is_empty else [*finder.snippets(read_lines(path, limits))]
        if finder.passed_over and not found:
            raise finder.no_program()
        for snippet in found or [finder.nothing()]:
            yield replace(snippet, label=label, when=when, found_in="log", stream=run)
