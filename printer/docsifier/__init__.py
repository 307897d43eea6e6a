"""Print compiler IR as readable Python-like script, and parse it back.

Each name is imported on first use, so that the pytest plugin and the command line load only what they need.
PYTEST_DONT_REWRITE: as the package of a plugin it would be rewritten, and pytest warns if it is imported already.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .api import assert_roundtrip, equal, fingerprint, parse, script, show, verify
    from .engine import Dialect, Frame, IRDocsifier, Options, Reader, UnlessUsed, is_legal_name
    from .engine.printing import MalformedError
    from .ir.markers import Digest, FreeName, Record, Stored, Unknown
    from .ir.nodes import replace, span_of
    from .ir.path import Path
    from .ir.roles import Def, Export, Global, Hint, Ignored, Pattern, Scoped, Unordered
    from .ir.span import SequentialSpan, Span
    from .ir.traverse import rewrite, walk
    from .ir.verify import Diagnostic
    from .syntax import doc
    from .syntax.errors import Limits, ParseError
    from .tools.diff import Diff, diff
    from .tools.extract import Snippet, extract
    from .tools.reduce import reduce

__version__ = "0.1.0"

__all__ = [
    "Def", "Diagnostic", "Dialect", "Diff", "Digest", "Export", "Frame", "FreeName", "Global", "Hint", "IRDocsifier",
    "Ignored", "Limits", "MalformedError", "Options", "ParseError", "Path", "Pattern", "Reader", "Record", "Scoped",
    "SequentialSpan", "Snippet", "Span", "Stored", "Unknown", "UnlessUsed", "Unordered", "assert_roundtrip", "diff",
    "doc", "equal", "extract", "fingerprint", "is_legal_name", "parse", "reduce", "replace", "rewrite", "script",
    "show", "span_of", "verify", "walk",
]  # fmt: skip

_HOMES = {
    "api": "assert_roundtrip equal fingerprint parse script show verify",
    "engine": "Dialect Frame IRDocsifier Options Reader UnlessUsed doc is_legal_name",
    "engine.printing": "MalformedError",
    "ir.markers": "Digest FreeName Record Stored Unknown",
    "ir.nodes": "replace span_of",
    "ir.path": "Path",
    "ir.roles": "Def Export Global Hint Ignored Pattern Scoped Unordered",
    "ir.span": "SequentialSpan Span",
    "ir.traverse": "rewrite walk",
    "ir.verify": "Diagnostic",
    "syntax.errors": "Limits ParseError",
    "tools.diff": "Diff diff",
    "tools.extract": "Snippet extract",
    "tools.reduce": "reduce",
}

if not TYPE_CHECKING:  # a type checker would take it to mean that every name exists

    def __getattr__(name: str) -> Any:
        if name in ("bridges", "dialects", "passes", "testing"):
            return import_module(f"{__name__}.{name}")
        for home, names in _HOMES.items():
            if name in names.split():
                value = globals()[name] = getattr(import_module(f"{__name__}.{home}"), name)
                return value
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
