"""Text to IR: the parser, then the reader."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Protocol

from ...ir.stack import collector_paused, deeper
from ...syntax import doc
from ...syntax.errors import LimitError, Limits, ParseError
from ...syntax.parse import normalise_line_ends, parse_script
from .. import comments
from ..tables import Dialects, Tables
from .keys import called
from .metadata import read_table
from .origin import Origin
from .reader import Reader

_IMPORT_COMMENT = re.compile(r"(?:from [\w.]+ )?import ([\w.]+) as (\w+)")
_WHOLE_FILE = Origin()


class Surroundings(Protocol):
    """What the rest of a Python file means for a program in it. Strings there have the value that Python gives them."""

    @property
    def text(self) -> str:
        """Lines that a dialect should see, as if above the program, when it looks for signs in `Reader.text`."""

    def apply(self, stmts: list[doc.Stmt], r: Reader, /) -> list[doc.Stmt]:
        """The statements to read in place of `stmts`, which share no Docs and may be changed."""


def parse(
    text: str,
    dialect: Dialects,
    *,
    spans: bool = False,
    filename: str = "<string>",
    limits: Limits | None = None,
    origin: Origin | None = None,
    surroundings: Surroundings | None = None,
    memo: dict[Any, Any] | None = None,
) -> Any:
    """`origin` and `surroundings` are for a text cut out of a file: where it stood, and what the rest says of it.

    `memo` saves time where several texts have lines in common.
    """
    if not isinstance(text, str):
        raise TypeError(f"parse() takes text, not {type(text).__name__}")
    tables, limits, origin = Tables(dialect), limits or Limits(), origin or _WHOLE_FILE

    def attempt(precise: bool) -> Any:
        escapes = tables.utf8_escapes and surroundings is None
        parse_docs = partial(parse_script, precise=precise, utf8_escapes=escapes, limits=limits)
        try:
            stmts = _statements(text, tables, parse_docs, memo)
        except ParseError as error:
            origin.move_error(error)
            raise
        if origin != _WHOLE_FILE:
            origin.move(stmts, precise)
        try:
            if surroundings is None:
                return _read(stmts, Reader(text, tables, filename, spans=spans, limits=limits))
            reader = Reader(f"{surroundings.text}\n{text}", tables, filename, spans=spans, limits=limits)
            return _read(surroundings.apply(stmts, reader), reader)
        except ParseError as error:
            if precise or isinstance(error, LimitError):
                raise
        return attempt(True)  # fails again, now knowing where each expression is

    with collector_paused():
        try:
            return deeper(attempt, spans or surroundings is not None)
        except ParseError as error:
            error.filename = filename
            error.excerpt = origin.point_at(normalise_line_ends(text), error.position) if error.position else ""
            raise error.with_traceback(None) from error.__cause__


def _statements(
    text: str, tables: Tables, parse_docs: Callable[..., list[doc.Stmt]], memo: dict[Any, Any] | None
) -> list[doc.Stmt]:
    """The Docs of a text, or else of the text as a dialect repairs it."""
    try:
        return parse_docs(text, memo=memo)
    except LimitError:
        raise
    except ParseError:
        for repair in (each for dialect in tables.dialects for each in dialect.repairers):
            if repaired := repair(normalise_line_ends(text)):
                with contextlib.suppress(ParseError):
                    stmts = parse_docs(repaired[0])
                    repaired[1](stmts)
                    return stmts
        raise


def _read(stmts: Sequence[doc.Stmt], r: Reader) -> Any:
    container = next((cls for cls, note in comments.SEQUENCES.items() if doc.Comment(note) in stmts), None)
    _note_aliases(stmts, r)
    code = doc.code(stmts)
    if container is None:
        _refuse_second_program(code, r)
        r.bare_expression = code[-1] if code and isinstance(code[-1], doc.ExprStmt) else None
    tables = [stmt for stmt in code if _is_table(stmt, r)]
    with r.frame():
        for dialect in r.tables.dialects:
            for hook in dialect.read_hooks:
                hook(stmts, r)
        for table in tables:  # first, wherever they stand
            _read_table(table, r)
        first = {id(table) for table in tables}
        nodes = r.statements([stmt for stmt in stmts if id(stmt) not in first])
    if container is not None:
        return container(nodes)
    if not nodes:
        raise ParseError("there is no program in this text")
    return nodes[0] if len(nodes) == 1 else nodes


def _note_aliases(stmts: Sequence[doc.Stmt], r: Reader) -> None:
    """Imports are never run. They, and comments that look like them, only say what the prefixes are."""
    modules = {name: prefix for dialect in r.tables.dialects for name, prefix in dialect.modules.items()}
    for stmt in stmts:
        match = _IMPORT_COMMENT.fullmatch(stmt.text) if isinstance(stmt, doc.Comment) else None
        for name, alias in stmt.names if isinstance(stmt, doc.Import) else [(match[1], match[2])] if match else ():
            module = name.rpartition(".")[2]
            if module in modules and (alias or name == module):
                r.aliases[alias or name] = modules[module]


def _refuse_second_program(code: Sequence[doc.Stmt], r: Reader) -> None:
    programs = [stmt for stmt in code if isinstance(stmt, doc.Class | doc.Function) and stmt.decorators]
    if len(programs) > 1:
        raise r.error(programs[1], f"a second program starts here, after the one on line {programs[0].position[0]}")


def _is_table(stmt: doc.Stmt, r: Reader) -> bool:
    if not (isinstance(stmt, doc.Assign) and stmt.target.text == "metadata" and stmt.annotation is None):
        return False
    name = called(stmt.value, r)
    return name == "ds.metadata" or any(name in dialect.table_readers for dialect in r.tables.dialects)


def _read_table(stmt: doc.Stmt, r: Reader) -> None:
    assert isinstance(stmt, doc.Assign) and isinstance(stmt.value, doc.Call)
    name = called(stmt.value, r) or ""
    known = {key: codec for dialect in r.tables.dialects for key, codec in dialect.codecs.items()}
    readers = {key: read for dialect in r.tables.dialects for key, read in dialect.table_readers.items()}
    try:
        r.metadata |= readers[name](stmt.value, r) if name in readers else read_table(stmt.value, known)
    except (ParseError, MemoryError):
        raise
    except Exception as error:
        raise r.error(stmt.value, f"this metadata table is damaged: {error}"[:300]) from None
