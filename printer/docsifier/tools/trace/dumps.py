"""The dumps of a log: each distinct text parsed once, and which earlier dump one is likely to follow.

The log is streamed. Dumps that are not in use are kept compressed, in a temporary file once there are many.
"""

from __future__ import annotations

import os
import threading
import weakref
import zlib
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from hashlib import blake2b
from tempfile import SpooledTemporaryFile
from typing import Any, NamedTuple

from ...engine.tables import Dialects
from ...ir.modules import REST, Parts, functions_of, take_apart
from ...ir.traverse import children
from ...syntax.errors import IncompleteError, ParseError
from ..diff import diff
from ..extract import Snippet
from .amounts import tally
from .model import Outcome, Part, Program, Recent, Trace, differences

MODULES_FOLLOWED = 16

_KEPT_IN_MEMORY = 1 << 24  # bytes
_REMEMBERED_TEXT = 1 << 22  # characters


@dataclass(eq=False)
class Dump:
    title: str
    label: str | None
    when: str | None
    remarks: dict[str, str]
    program: Program | None = None
    outcome: Outcome = "done"
    note: str = ""
    earlier: Dump | None = None
    """The last dump of the same module."""
    later: Dump | None = None
    began_with: str | None = None
    """The title of its module's first dump, unless that opens the log."""
    closed_by: Dump | None = None
    """For a dump before a pass, the one after it."""
    lost: list[str] = field(default_factory=list)
    """The dumps since `earlier` that could not be read."""

    def give_up(self, error: ParseError) -> None:
        self.outcome = "truncated" if isinstance(error, IncompleteError) else "unreadable"
        self.note = str(error).partition("\n")[0]

    def named(self, remark: str) -> list[str]:
        return self.remarks[remark].split(", ") if remark in self.remarks else []


class _Archive:
    """Data kept compressed, and in a temporary file once there is much of it."""

    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(_KEPT_IN_MEMORY)  # noqa: SIM115
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.close)

    def add(self, data: bytes) -> Callable[[], bytes]:
        """Returns the way to get it back."""
        start = self._file.seek(0, os.SEEK_END)
        return partial(self._get, start, self._file.write(zlib.compress(data, 1)))

    def _get(self, start: int, size: int) -> bytes:
        with self._lock:
            self._file.seek(start)
            return zlib.decompress(self._file.read(size))


class Read(NamedTuple):
    program: Program
    table: str | None
    """The field that holds its functions."""
    name: str | None
    """The module's own."""


class Texts:
    """Each distinct text is parsed once, and then archived."""

    def __init__(self) -> None:
        self._archive = _Archive()
        self._recent = Recent()
        self._known: dict[bytes, Read] = {}
        self._memo: dict[Any, Any] = {}
        self._remembered = 0
        self._latest = deque[dict[Part, Any]]([{}], maxlen=2)  # a format may hand over the same nodes again

    def read(self, snippet: Snippet) -> Read:
        key = digest(snippet.text)
        if key not in self._known or snippet.surroundings is not None:
            self._remembered += 0 if snippet.format else len(snippet.text)  # a format prunes it by itself
            if self._remembered > _REMEMBERED_TEXT:
                self._memo.clear()
                self._remembered = len(snippet.text)
            self._known[key] = self._first_read(replace(snippet, text="", memo=self._memo), self.archived(snippet.text))
        return self._known[key]

    def archived(self, text: str) -> Callable[[], str]:
        """Returns the way to get it back."""
        data = self._archive.add(text.encode("utf-8", "surrogatepass"))
        return lambda: data().decode("utf-8", "surrogatepass")

    def _first_read(self, textless: Snippet, source: Callable[[], str]) -> Read:
        parts: dict[str, Part] = {}

        def parse() -> tuple[tuple[Any, Parts], int]:
            text = source()
            ir = replace(textless, text=text).parse()
            pieces, known = take_apart(ir), {id(node): each for each, node in self._latest[-1].items()}
            for name, node in () if parts else pieces.parts.items():
                parts[name] = known.get(id(node)) or Part(
                    pieces.fingerprint(name), _kind(pieces, name, textless), partial(part, name)
                )
            if textless.format is not None and not textless.partial:
                self._latest.append({parts[name]: node for name, node in pieces.parts.items()})
            return (ir, pieces), len(text)

        def part(name: str) -> Any:
            held = next((each[parts[name]] for each in self._latest if parts[name] in each), None)
            return load()[1].parts[name] if held is None else held

        load = partial(self._recent.load, parse, parse)
        pieces: Parts = load()[1]
        own = next(iter(functions_of([load()[0]])), None)
        return Read(Program(parts, lambda: load()[0], source), pieces.table, own)


def digest(text: str) -> bytes:
    return blake2b(text.encode("utf-8", "surrogatepass"), digest_size=20).digest()


def _kind(pieces: Parts, name: str, snippet: Snippet) -> str:
    """Where one class serves all operations, its first field names the operation."""
    first = None if snippet.format is None else next(iter(children(pieces.parts[name])), None)
    return first if type(first) is str else pieces.kind(name)


def likeliest(program: Program, heads: list[Dump], dialect: Dialects | None) -> Dump | None:
    def similarity(head: Dump) -> tuple[int, int]:
        other = head.program
        assert other is not None
        names = program.functions if program.functions or other.functions else [REST]
        pairs = [(program.parts[name], other.parts[name]) for name in names if name in other.parts]
        return sum(a.fingerprint == b.fingerprint for a, b in pairs), sum(a.kind == b.kind for a, b in pairs)

    if not heads:
        return None
    last = heads[-1].program
    assert last is not None
    if not program.functions:  # it could have come from any module, so only the last one is a fair guess
        return None if last.functions else heads[-1]
    best = max(reversed(heads), key=similarity)
    if any(similarity(best)):
        return heads[-1] if similarity(heads[-1])[1] >= max(1, similarity(best)[1]) and not _is(program, best) else best
    if len(program.functions) == len(last.functions):
        changes = diff(last.load(), program.load(), dialect).changes
        if any((change.note or "").startswith("renamed") for change in changes):
            return heads[-1]
    return None


def _is(program: Program, head: Dump) -> bool:
    return head.program is not None and not differences(head.program, program)


def tally_changes(trace: Trace, before: Program, after: Program) -> None:
    """To be called while both are still parsed."""
    for name, kind in differences(before, after).items():
        if kind == "changed":
            tally(trace, before.parts[name], after.parts[name])
