"""Dialects, and the two tables that turn IR into Docs and Docs into IR. This is all that a dialect needs."""

from ..ir.roles import Def, Export, Global, Hint, Ignored, Pattern, Scoped, Unordered
from ..ir.span import Span
from ..syntax import doc
from ..syntax.errors import ParseError
from .dialect import Dialect
from .docsifier import IRDocsifier
from .frames import Frame
from .names import is_legal as is_legal_name
from .options import Options
from .reader import Reader, UnlessUsed

__all__ = [
    "Def", "Dialect", "Export", "Frame", "Global", "Hint", "IRDocsifier", "Ignored", "Options", "ParseError",
    "Pattern", "Reader", "Scoped", "Span", "UnlessUsed", "Unordered", "doc", "is_legal_name",
]  # fmt: skip
