"""Print compiler IR as readable Python-like script, and parse it back."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .api import assert_roundtrip, parse, script, show
from .engine import Dialect, Frame, IRDocsifier, Options, Reader, UnlessUsed
from .engine.printing import MalformedError
from .ir.equality import equal, fingerprint
from .ir.markers import Digest, FreeName, Record, Stored, Unknown
from .ir.nodes import replace, span_of
from .ir.path import Path
from .ir.roles import Def, Export, Global, Hint, Ignored, Pattern, Scoped, Unordered
from .ir.span import Span
from .ir.traverse import rewrite, walk
from .ir.verify import Diagnostic, verify
from .syntax import doc
from .syntax.errors import Limits, ParseError

if TYPE_CHECKING:
    from .tools.diff import diff
    from .tools.extract import extract
    from .tools.reduce import reduce

__version__ = "0.1.0"

__all__ = [
    "Def", "Diagnostic", "Dialect", "Digest", "Export", "Frame", "FreeName", "Global", "Hint", "IRDocsifier",
    "Ignored", "Limits", "MalformedError", "Options", "ParseError", "Path", "Pattern", "Reader", "Record", "Scoped",
    "Span", "Stored", "Unknown", "UnlessUsed", "Unordered", "assert_roundtrip", "diff", "doc", "equal", "extract", "fingerprint", "parse", "reduce",
    "replace", "rewrite", "script", "show", "span_of", "verify", "walk",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    """The tools are imported on first use, to keep start-up quick."""
    if name not in ("diff", "extract", "reduce"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.tools.{name}"), name)
