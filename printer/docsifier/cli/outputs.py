"""Writing a command's result to the file that the user named, and telling when that would destroy their work."""

from __future__ import annotations

import gzip
import os
from itertools import islice

from ..atomic import has_content, write_atomically
from ..tools.extract.choosing import split_choice
from ..tools.files import STDIN, InputError, read_lines, reason_of
from .inputs import Reading

INTERRUPTED = 130
"""The exit status after Ctrl-C."""

MARKED_LINES = 10


def write_output(path: str, text: str | bytes) -> None:
    """Compressed if the name ends in `.gz`. Raises InputError."""
    data = text.encode("utf-8", "backslashreplace") if isinstance(text, str) else text
    data = gzip.compress(data, mtime=0) if path.endswith(".gz") else data
    try:
        write_atomically(path, data)
    except OSError as error:
        raise cannot_write(path, error) from None


def cannot_write(path: str, error: OSError) -> InputError:
    return InputError(f"cannot write {path}: {reason_of(error)}")


def overwrites(output: str, argument: str, reading: Reading) -> bool:
    """Whether `output` is a file that is read for an argument such as `FILE`, `FILE:2` or a folder of dumps."""
    path = split_choice(argument)[0]
    if STDIN in (output, path) or not (os.path.isfile(output) and os.path.exists(path)):
        return False
    if os.path.isdir(path) and os.path.samefile(path, os.path.dirname(os.path.realpath(output))):
        return any(os.path.samefile(output, each.filename) for each in reading.stream(path))
    return os.path.samefile(output, path)


def is_replaceable(output: str, mark: str) -> bool:
    """Whether `output` holds nothing, or is an earlier result, which has the line `mark` near its top."""
    if output == STDIN or not has_content(output):
        return True
    try:
        return mark in map(str.strip, islice(read_lines(output), MARKED_LINES))
    except InputError:
        return False
