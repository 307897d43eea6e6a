"""Print compiler IR as readable Python-like script, and parse it back.

Each name is imported on first use, so that the pytest plugin and the command line load only what they need.
PYTEST_DONT_REWRITE: as the package of a plugin it would be rewritten, and pytest warns if it is imported already.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .api import assert_roundtrip, equal, fingerprint, parse, script, show, verify
    from .authoring import (
        Blocks,
        Def,
        Diagnostic,
        Dialect,
        Digest,
        Export,
        Frame,
        FreeName,
        Global,
        Graph,
        Hint,
        Ignored,
        IRDocsifier,
        Isolated,
        Label,
        Limits,
        MalformedError,
        Options,
        ParseError,
        Path,
        Pattern,
        Reader,
        Record,
        Scoped,
        SequentialSpan,
        Span,
        Stored,
        Successor,
        SymbolName,
        SymbolRef,
        SymbolTable,
        Unknown,
        UnlessUsed,
        Unordered,
        ValueTable,
        doc,
        is_legal_name,
        replace,
        rewrite,
        span_of,
        walk,
    )  # fmt: skip
    from .tools.diff import Diff, diff
    from .tools.extract import Snippet, extract
    from .tools.reduce import reduce

__version__ = "0.1.0"

__all__ = [
    "Blocks", "Def", "Diagnostic", "Dialect", "Diff", "Digest", "Export", "Frame", "FreeName", "Global", "Graph",
    "Hint", "IRDocsifier", "Ignored", "Isolated", "Label", "Limits", "MalformedError", "Options", "ParseError", "Path",
    "Pattern", "Reader", "Record", "Scoped", "SequentialSpan", "Snippet", "Span", "Stored", "Successor", "SymbolName",
    "SymbolRef", "SymbolTable", "Unknown", "UnlessUsed", "Unordered", "ValueTable", "assert_roundtrip", "diff", "doc",
    "equal", "extract", "fingerprint", "is_legal_name", "parse", "reduce", "replace", "rewrite", "script", "show",
    "span_of", "verify", "walk",
]  # fmt: skip

_HOMES = {
    **dict.fromkeys(["assert_roundtrip", "equal", "fingerprint", "parse", "script", "show", "verify"], "api"),
    "Diff": "tools.diff",
    "diff": "tools.diff",
    "Snippet": "tools.extract",
    "extract": "tools.extract",
    "reduce": "tools.reduce",
}

if not TYPE_CHECKING:  # a type checker would take it to mean that every name exists

    def __getattr__(name: str) -> Any:
        if name in ("authoring", "bridges", "dialects", "passes", "testing"):
            return import_module(f"{__name__}.{name}")
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(f"{__name__}.{_HOMES.get(name, 'authoring')}"), name)
        return value


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
