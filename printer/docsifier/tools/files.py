"""Reading the files that people have, and writing them without ever leaving half of one."""

from __future__ import annotations

import codecs
import gzip
import io
import os
import shutil
import sys
import tempfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from ..syntax.errors import Limits

STDIN = "-"

_GZIP_MAGIC = b"\x1f\x8b"
_MARKS = {  # UTF-32's marks begin like UTF-16's, so they come first
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}


class InputError(Exception):
    """A file that cannot be used. The message names it and says why."""


@dataclass(frozen=True, slots=True)
class Source:
    """A file's text, with `\\n` for every line end, and what it takes to write another text in the same way."""

    name: str
    text: str
    encoding: str = "utf-8"
    mark: bytes = b""
    newline: str = "\n"
    compressed: bool = False

    def encode(self, text: str) -> bytes:
        data = self.mark + text.replace("\n", self.newline).encode(self.encoding)
        return gzip.compress(data, mtime=0) if self.compressed else data


def read_source(path: str | os.PathLike[str], limits: Limits | None = None) -> Source:
    """Read a file, or standard input for `-`. It may be gzipped, and in any encoding that has a byte order mark."""
    most = (limits or Limits()).max_size
    name = "<stdin>" if path == STDIN else os.fspath(path)
    try:
        if path == STDIN:
            data = _at_most(sys.stdin.buffer, most, name)
        else:
            with open(path, "rb") as file:
                data = _at_most(file, most, name)
        compressed = data.startswith(_GZIP_MAGIC)
        if compressed:
            data = _at_most(gzip.GzipFile(fileobj=io.BytesIO(data)), most, name)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{name}: the compressed data is damaged or cut short ({error})") from None
    except OSError as error:
        raise InputError(f"{name}: {(error.strerror or str(error)).lower()}") from None
    mark = next((mark for mark in _MARKS if data.startswith(mark)), b"")
    encoding = _MARKS.get(mark, "utf-8")
    text = _decoded(data[len(mark) :], encoding, name)
    newline = "\r\n" if "\r\n" in text else "\n"
    return Source(name, text.replace("\r\n", "\n"), encoding, mark, newline, compressed)


def _at_most(file: IO[bytes] | gzip.GzipFile, most: int, name: str) -> bytes:
    chunks, size = [], 0
    while chunk := file.read(1 << 20):
        chunks.append(chunk)
        size += len(chunk)
        if size > most:
            raise InputError(f"{name}: more than {most:,} bytes; raise --max-size to read it")
    return b"".join(chunks)


def _decoded(data: bytes, encoding: str, name: str) -> str:
    if encoding == "utf-8" and b"\0" in data:
        raise InputError(f"{name}: this is a binary file, not text")
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding, "replace").count("\n") + 1
        raise InputError(f"{name}:{line}: this is not {encoding.upper()} text; save it as UTF-8") from None
    if not text or text.isspace():
        raise InputError(f"{name}: the file is empty")
    return text


def write_atomically(path: str | os.PathLike[str], data: bytes) -> None:
    """Replace a file's content in one step, keeping its permissions and any link to it."""
    target = Path(os.path.realpath(path))
    descriptor, temporary = tempfile.mkstemp(dir=target.parent, prefix=".docsifier-")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, temporary)
        else:
            os.chmod(temporary, target.parent.stat().st_mode & 0o666)
        os.replace(temporary, target)
    except BaseException:
        Path(temporary).unlink(missing_ok=True)
        raise
