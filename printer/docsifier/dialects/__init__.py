"""The dialects that come with docsifier, and how to tell which one a text or a program is in."""

from __future__ import annotations

import re
from collections.abc import Iterable
from importlib import import_module
from typing import Any, NamedTuple

from ..engine import Dialect
from ..engine.conventions import Conventions
from ..engine.formats import Format
from ..engine.tables import Dialects, Tables, listed
from ..ir.schema import schema_of


class Signs(NamedTuple):
    """How to tell a dialect's files without importing it."""

    suffix: str
    line: str | None = None
    """A pattern that a line of its own format has. A binary format has none."""
    magic: bytes = b"(?!)"
    """A pattern of the first bytes of its binary files."""


BUILT_IN = {
    "mlir": Signs(
        ".mlir",
        r"// (?:-----//|\*\*\*) IR Dump |^(?:[^\"'#]*\s)?(?:\"\w+\.[\w.]+\"\(\) [<(]|%[\w:]+ = \"?\w+\.\w|\w+\.func (?:\w+ )*@"
        r"|module (?:@\S+ )?(?:attributes )?\{|#\w+ = (?:affine_map<|loc\())",
        rb"ML\xefR",
    ),
    "onnx": Signs(".onnx", magic=rb"\x08[\x01-\x20][\x12\x1a\x22\x28\x32\x3a\x42]"),
}
"""Those beside the default, by the names of their packages here."""

_SCRIPT = rf'(?:@|with |(?:metadata = ds\.metadata\(\{{| +)")({"|".join(BUILT_IN)})\.(?:[a-z]+\b|[A-Z])'
_DEFAULT = re.compile(r"\s*(?:@\w|# from |import \w|from [\w.]+ import |(?:def|class) \w)")
_FIRST_LINES, _WIDEST = 10_000, 400


def built_in(name: str) -> Dialect:
    found: Dialect = import_module(f"{__name__}.{name}").dialect
    return found


def recognise(lines: Iterable[str]) -> tuple[Dialect, bool] | None:
    """The dialect of a text, unless that is the default, and whether the text is a script. It reads few lines."""
    for _, line in zip(range(_FIRST_LINES), lines, strict=False):
        line = line[:_WIDEST]
        if any(f"{name}." in line for name in BUILT_IN) and (script := re.match(_SCRIPT, line)):
            return built_in(script[1]), True
        if _DEFAULT.match(line):
            break
        for name, signs in BUILT_IN.items() if "{" in line or "=" in line or "IR" in line or "@" in line else ():
            if signs.line and re.search(signs.line, line):
                return built_in(name), False
    return None


def dialect_of(ir: object) -> Dialect | None:
    """That of the root, or of the first in a list."""
    schema = schema_of(ir[0] if type(ir) in (list, tuple) and isinstance(ir, list | tuple) and ir else ir)
    return schema.dialect if schema and isinstance(schema.dialect, Dialect) else None


def format_of(dialect: Dialect | None) -> Format | None:
    if dialect is not None:
        dialect.load("format")
    return dialect and dialect.format


def prepared(ir: object, tool: str) -> Any:
    """A program as its dialect wants a tool to have it."""
    dialect = dialect_of(ir)
    if dialect is not None and tool == "reduce":
        dialect.load("reductions")
    for prepare in dialect.preparers.get(tool, ()) if dialect else ():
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
