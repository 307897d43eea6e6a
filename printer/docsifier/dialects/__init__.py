"""The dialects that come with docsifier, and how to tell which one a text or a program is in."""

from __future__ import annotations

import re
from collections.abc import Iterable
from importlib import import_module
from itertools import islice
from typing import Any, NamedTuple

from ..engine import Dialect
from ..engine.conventions import Conventions
from ..engine.formats import Format
from ..engine.tables import Dialects, Tables, listed
from ..ir.schema import is_node, schema_of


class Signs(NamedTuple):
    """How to tell a dialect's files without importing it."""

    suffix: str
    magic: bytes
    """A pattern of the first bytes of its binary files."""
    script: str
    """A pattern of how a line of its script begins."""
    text: str = "(?!)"
    """A pattern of a line of its own text."""
    words: tuple[str, ...] = ()
    """Each such line holds one of these."""


BUILT_IN = {
    "mlir": Signs(
        ".mlir",
        rb"ML\xefR",
        r'with mlir\.|@\w+\.func\(|(?:metadata = ds\.metadata\(\{| +)"mlir\.',
        r"""// (?:-----//|\*\*\*) IR Dump |^(?:[^"'#]*\s)?(?:"\w+\.[\w.]+"\(\) [<(]|%[\w:]+ = "?\w+\.\w"""
        r"|\w+\.func (?:\w+ )*@|module (?:@\S+ )?(?:attributes )?\{|#\w+ *= *(?:affine_map<|loc\())",
        ("IR Dump", '"() ', "%", ".func ", "module ", "affine_map<", "loc("),
    ),
    "onnx": Signs(
        ".onnx",
        rb"\x08[\x01-\x20][\x12\x1a\x22\x28\x32\x3a\x42]",
        r'(?:@|with )onnx\.|(?:metadata = ds\.metadata\(\{| +)"onnx\.',
    ),
}
"""Those beside the default, by the names of their packages here."""

_SURELY_DEFAULT = re.compile(
    r"\s*(?:@(?:[A-Z]\w?|tvm|tilelang)\.|# from tvm)|import \w|from [\w.]+ import "
    r"|.*\b(?:def @\w+\(|fn \(%|free_var %)"  # Relay, whose lines look like MLIR's
)
_FIRST_LINES, _WIDEST = 10_000, 400


def built_in(name: str) -> Dialect:
    found: Dialect = import_module(f"{__name__}.{name}").dialect
    return found


def recognise(lines: Iterable[str]) -> tuple[Dialect, bool] | None:
    """The dialect of a text, unless that is the default, and whether the text is a script. It reads few lines."""
    for whole in islice(lines, _FIRST_LINES):
        line = whole[:_WIDEST]
        if _SURELY_DEFAULT.match(line):
            break
        for name, signs in BUILT_IN.items():
            if (f"{name}." in line or ".func(" in line) and re.match(signs.script, line):
                return built_in(name), True
            if any(word in line for word in signs.words) and re.search(signs.text, line):
                return built_in(name), False
    return None


def recognise_binary(start: bytes, filename: str) -> Dialect | None:
    """By the first bytes of a file or, for a dialect that has no text, by its name."""
    for name, signs in BUILT_IN.items():
        if re.match(signs.magic, start) or (not signs.words and has_suffix(filename, name)):
            return built_in(name)
    return None


def has_suffix(filename: str, name: str) -> bool:
    return filename.lower().removesuffix(".gz").endswith(BUILT_IN[name].suffix)


def dialect_of(ir: object) -> Dialect | None:
    """That of the root, or of the first in a list."""
    schema = schema_of(ir[0] if isinstance(ir, list | tuple) and not is_node(ir) and ir else ir)
    return schema.dialect if schema and isinstance(schema.dialect, Dialect) else None


def format_of(dialect: Dialect | None) -> Format | None:
    if dialect is None:
        return None
    dialect.load("format")
    return dialect.format


def prepared(ir: object, tool: str) -> Any:
    """A program as its dialect wants a tool to have it."""
    dialect = dialect_of(ir)
    if dialect is None:
        return ir
    for part in ("format", "reductions") if tool == "reduce" else ():
        dialect.load(part)
    for prepare in dialect.preparers.get(tool, ()):
        ir = prepare(ir)
    return ir


def default_dialect() -> Dialect:
    """TVMScript. It is imported only when needed."""
    from .tvmscript import dialect

    return dialect


def or_default(dialects: Dialects | None) -> list[Dialect]:
    return listed(dialects) or [default_dialect()]


def conventions_of(dialects: Dialects | None) -> Conventions:
    """Those of the first that declares any, among the dialects and then those that they include."""
    for each in Tables(or_default(dialects)).dialects:
        each.load("conventions")
        if each.conventions is not None:
            return each.conventions
    return Conventions()
