"""All that a dialect is built with. TVMScript uses nothing else of the core. docs/authoring.md describes each name."""

from .engine import Dialect, Options
from .engine.conventions import Conventions, Dump
from .engine.dialect import Reuse
from .engine.formats import Extent, Format, Input, Passage
from .engine.options import did_you_mean
from .engine.print.docsifier import IRDocsifier
from .engine.print.frames import Frame
from .engine.print.metadata import metadata_reference
from .engine.print.names import NameTable
from .engine.print.script import MalformedError
from .engine.read.bindings import ReadFrame
from .engine.read.reader import Reader, UnlessUsed
from .ir.adapters import ValueTable
from .ir.equality import equal, fingerprint, identical
from .ir.faults import MALFORMED
from .ir.markers import Digest, FreeName, Record, Stored, Unknown
from .ir.modules import functions_of
from .ir.nodes import replace, span_of
from .ir.path import Path
from .ir.roles import (
    Blocks,
    Def,
    Export,
    Global,
    Graph,
    Hint,
    Ignored,
    Isolated,
    Label,
    Pattern,
    Scoped,
    Successor,
    SymbolName,
    SymbolRef,
    SymbolTable,
    Unordered,
)  # fmt: skip
from .ir.schema import is_node, name_hint
from .ir.scopes import analyse_scopes
from .ir.span import Remarks, SequentialSpan, Span, with_remarks
from .ir.stack import collector_paused, deeper
from .ir.traverse import (
    bodies_of,
    children,
    defined_by,
    defined_in,
    fields_of,
    instances,
    rebuilt,
    rewrite,
    variables,
    walk,
)
from .ir.verify import Diagnostic, verify
from .syntax import doc
from .syntax.errors import UNLIMITED, IncompleteError, LimitError, Limits, ParseError
from .syntax.formatted import joined
from .syntax.identifiers import is_legal_name, legalise
from .syntax.literals import nonfinite_name, nonfinite_value
from .syntax.parse import parse_expression, parse_script
from .syntax.placement import check_parameters
from .syntax.precedence import BINARY, UNARY
from .syntax.render import render, render_expression
from .syntax.scanning import STRING_OR_COMMENT, masked
from .syntax.scoping import assigned_in, imported_in, in_same_scope, names_in, targets_of, with_names
from .syntax.statements import logical_lines

__all__ = [
    "BINARY", "MALFORMED", "STRING_OR_COMMENT", "UNARY", "UNLIMITED", "Blocks", "Conventions", "Def", "Diagnostic",
    "Dialect", "Digest", "Dump", "Export", "Extent", "Format", "Frame", "FreeName", "Global", "Graph", "Hint",
    "IRDocsifier", "Ignored", "IncompleteError", "Input", "Isolated", "Label", "LimitError", "Limits", "MalformedError",
    "NameTable", "Options", "ParseError", "Passage", "Path", "Pattern", "ReadFrame", "Reader", "Record", "Remarks",
    "Reuse", "Scoped", "SequentialSpan", "Span", "Stored", "Successor", "SymbolName", "SymbolRef", "SymbolTable",
    "Unknown", "UnlessUsed", "Unordered", "ValueTable", "analyse_scopes", "assigned_in", "bodies_of",
    "check_parameters", "children", "collector_paused", "deeper", "defined_by", "defined_in", "did_you_mean", "doc",
    "equal", "fields_of", "fingerprint", "functions_of", "identical", "imported_in", "in_same_scope", "instances",
    "is_legal_name", "is_node", "joined", "legalise", "logical_lines", "masked", "metadata_reference", "name_hint",
    "names_in", "nonfinite_name", "nonfinite_value", "parse_expression", "parse_script", "rebuilt", "render",
    "render_expression", "replace", "rewrite", "span_of", "targets_of", "variables", "verify", "walk", "with_names",
    "with_remarks",
]  # fmt: skip
