"""Reading the files that people have, and putting another text in the same form."""

from __future__ import annotations

import codecs
import contextlib
import gzip
import io
import json
import os
import re
import sys
import zlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import Any, cast

from ..syntax.errors import Limits

STDIN = "-"

Abridge = Callable[[Iterator[str]], Iterator[str]]
"""From the chunks of a text to those of a shorter one."""

_CHUNK = 1 << 16
_LARGEST_BINARY = 1 << 31  # bytes, unless a limit is given; weights take no more memory than they do room
_LINE_END = re.compile(r"\r\n?|\n")
_CONTROL = re.compile(r"[\0-\x07\v\x0e-\x1a\x1c-\x1f]")
_PADDING = re.compile(rb"\A\0{4,}")  # left in a log that was truncated while it was being written
_GZIP_MAGIC = b"\x1f\x8b"
_BIG_ENDIAN = {codecs.BOM_UTF16_BE: "utf-16-be", codecs.BOM_UTF32_BE: "utf-32-be"}


class InputError(Exception):
    """A file that cannot be used. The message names it and says why."""


@dataclass(frozen=True)
class Source:
    """A file's text, with `\\n` for every line end, and what it takes to write another text in the same way."""

    name: str
    text: str
    encoding: str = "utf-8"
    mark: bytes = b""
    """The byte order mark, where `encoding` would not write the same."""
    newline: str = "\n"
    compressed: bool = False
    ends: tuple[str, ...] = field(default=(), repr=False)
    """How each line ended, unless all did in `\\n`."""

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    def with_edits(self, edits: Mapping[tuple[int, int], str]) -> str:
        """The text with some runs of lines, given by their first and last, replaced."""
        return self._spliced(edits, "\n", ())

    def edited(self, edits: Mapping[tuple[int, int], str]) -> bytes:
        """The same as bytes for the file, in which every other byte stays."""
        data = self.mark + self._spliced(edits, self.newline, self.ends).encode(self.encoding)
        return gzip.compress(data, mtime=0) if self.compressed else data

    def _spliced(self, edits: Mapping[tuple[int, int], str], newline: str, known_ends: tuple[str, ...]) -> str:
        lines = list(self.lines)
        ends = [*(known_ends or "\n" * (len(lines) - 1)), ""]
        for (first, last), text in edits.items():
            lines[first - 1 : last - 1] = ends[first - 1 : last - 1] = [""] * (last - first)
            lines[last - 1] = text.replace("\n", newline)
        return "".join(line + end for line, end in zip(lines, ends, strict=True))


def encoding_of(start: bytes) -> str:
    """The encoding of a text that starts so: UTF-8, UTF-16 or UTF-32, with or without a byte order mark."""
    return json.detect_encoding(_PADDING.sub(b"", start[:_CHUNK]))


def read_source(path: str | os.PathLike[str], limits: Limits | None = None) -> Source:
    """Read the whole of a file, or of standard input for `-`. It may be gzipped."""
    name, most = name_of(path), (limits or Limits()).max_size
    with _opened(path) as (file, compressed):
        data = _at_most(file, most, name)
    _refuse_binary(data[:_CHUNK], name)
    encoding = encoding_of(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = error.object[: error.start].decode(error.encoding, "replace").count("\n") + 1
        raise InputError(f"{name}:{line}: this is not {error.encoding.upper()} text; save it as UTF-8") from None
    if not text or text.isspace():
        raise InputError(f"{name}: the file is empty")
    ends = tuple(map(sys.intern, _LINE_END.findall(text))) if "\r" in text else ()
    newline = max(("\n", "\r\n", "\r"), key=ends.count)
    mark = next(filter(data.startswith, _BIG_ENDIAN), b"")
    text = _LINE_END.sub("\n", text) if ends else text
    return Source(name, text, _BIG_ENDIAN.get(mark, encoding), mark, newline, compressed, ends)


def read_lines(path: str | os.PathLike[str], limits: Limits | None = None) -> Iterator[str]:
    """The lines of a file, a few at a time and without their ends. The limit on size applies to each line.

    A byte that is not text comes out as a lone surrogate, since in a log it is rarely part of a program.
    """
    return cast("Iterator[str]", read_lines_or_bytes(path, limits, lambda _start: False))


def read_lines_or_bytes(
    path: str | os.PathLike[str], limits: Limits | None, is_binary: Callable[[bytes], object], abridge: Abridge = iter
) -> Iterator[str | bytes]:
    """As `read_lines`, unless `is_binary(start)` holds. Then the only item is all the bytes."""
    most, name, blank = (limits or Limits()).max_size, name_of(path), True
    with _opened(path) as (file, _):
        chunk = file.read(_CHUNK)
        if chunk and is_binary(chunk):
            yield _at_most(file, _LARGEST_BINARY if most == Limits().max_size else most, name, chunk)
            return
        _refuse_binary(chunk, name)
        size, unfinished = 0, list[str]()
        for text in abridge(_decoded(chunk, file)):
            *lines, rest = text.split("\n")
            if lines:
                lines[0], unfinished, size = "".join([*unfinished, lines[0]]), [], 0
            unfinished.append(rest)
            size += len(rest)
            if size > most:
                raise InputError(f"{name}: a line has more than {most:,} characters; raise --max-size to read it")
            blank = blank and not any(line.strip() for line in [*lines, rest])
            yield from lines
        if last := "".join(unfinished):
            yield last
    if blank:
        raise InputError(f"{name}: the file is empty")


def _decoded(chunk: bytes, file: io.BufferedIOBase) -> Iterator[str]:
    encoding = encoding_of(chunk)
    errors = "surrogateescape" if encoding.startswith("utf-8") else "replace"
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(errors), translate=True)
    while chunk:
        yield decoder.decode(chunk)
        chunk = file.read1(_CHUNK)
    yield decoder.decode(b"", final=True)


def reason_of(error: OSError) -> str:
    return (error.strerror or str(error)).lower()


def name_of(path: str | os.PathLike[str]) -> str:
    return "<stdin>" if path == STDIN else os.fspath(path)


@contextlib.contextmanager
def _opened(path: str | os.PathLike[str]) -> Iterator[tuple[io.BufferedIOBase, bool]]:
    """The file's bytes, and whether they were compressed. What goes wrong in reading them becomes an InputError."""
    try:
        with contextlib.nullcontext(sys.stdin.buffer) if path == STDIN else open(path, "rb") as raw:
            file = cast("io.BufferedReader", raw if hasattr(raw, "peek") else io.BufferedReader(cast("Any", raw)))
            compressed = file.peek(2).startswith(_GZIP_MAGIC)
            yield gzip.GzipFile(fileobj=file) if compressed else file, compressed
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{name_of(path)}: the compressed data is damaged or cut short ({error})") from None
    except OSError as error:
        raise InputError(f"{name_of(path)}: {reason_of(error)}") from None


def _at_most(file: io.BufferedIOBase, most: int, name: str, start: bytes = b"") -> bytes:
    chunks, size = [], 0
    for chunk in chain([start], iter(lambda: file.read(_CHUNK), b"")):
        chunks.append(chunk)
        size += len(chunk)
        if size > most:
            raise InputError(f"{name}: more than {most:,} bytes; raise --max-size to read it")
    return b"".join(chunks)


def _refuse_binary(start: bytes, name: str) -> None:
    """A crash can leave a log padded with zeros, or with a few in it, so a zero alone is not enough."""
    text = start.decode(encoding_of(start), "replace")
    content = text.rstrip("\0") or text
    if b"\0" in start and len(_CONTROL.findall(content)) > 0.03 * len(content):
        raise InputError(f"{name}: this is a binary file, not text")
