"""Print compiler IR as readable Python-like script, and parse it back."""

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

__version__ = "0.1.0"

__all__ = [
    "Def", "Diagnostic", "Dialect", "Digest", "Export", "Frame", "FreeName", "Global", "Hint", "IRDocsifier",
    "Ignored", "Limits", "MalformedError", "Options", "ParseError", "Path", "Pattern", "Reader", "Record", "Scoped",
    "Span", "Stored", "Unknown", "UnlessUsed", "Unordered", "assert_roundtrip", "doc", "equal", "fingerprint", "parse",
    "replace", "rewrite", "script", "show", "span_of", "verify", "walk",
]  # fmt: skip
