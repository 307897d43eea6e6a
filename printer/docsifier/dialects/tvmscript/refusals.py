"""The Python that is read and kept here, but that TVM's parser refuses."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ...authoring import Diagnostic, children, doc, in_same_scope, instances, span_of, variables
from .atoms import Const, GlobalRef, Symbol
from .base import Var
from .calls import Call
from .comprehensions import Comprehension
from .expressions import Lambda, MergedDict, PassingLambda
from .functions import BaseFunc, OtherFunc
from .module import Module
from .parameters import Passing
from .relax.types import CallableType
from .statements import Discard
from .tir.buffers import BufferType, Load, Region
from .traversal import reached
from .verbatim import Verbatim, VerbatimExpr, parsed

_GENERATOR = "a generator expression; write a list comprehension"
_MERGE = "'**' in a dict; write the entries out"
_REFUSED: dict[type, str] = {
    doc.Async: "'async'",
    doc.Await: "'await'",
    doc.ChainAssign: "'a = b = c'; write two assignments",
    doc.Class: "a class inside a function",
    doc.Delete: "'del'",
    doc.Import: "an import inside a function; move it above",
    doc.Named: "':='; write an assignment",
    doc.Raise: "'raise'; write an 'assert'",
    doc.Yield: "'yield'",
}
_LEFT_TO_PYTHON = (Comprehension, Lambda, PassingLambda, OtherFunc, Var, str)
_NOT_SEARCHED = (*_LEFT_TO_PYTHON, Verbatim, VerbatimExpr, MergedDict)
_PARAMETERS = {"positional": "before '/'", "keyword": "after '*'", "*": "with '*'", "**": "with '**'"}


def refused_syntax(ir: object) -> list[Diagnostic]:
    """A note for each such place in a `T.prim_func` or an `R.function`."""
    if not instances(ir, Verbatim, VerbatimExpr, MergedDict, Comprehension, Passing):
        return []
    members = ir.functions if type(ir) is Module else ir if isinstance(ir, tuple | list) else [ir]
    return [
        Diagnostic(f"TVM's parser refuses {what}", node, "syntax", "note", span_of(node) or span_of(member))
        for member in members
        if isinstance(member, BaseFunc) and type(member) is not OtherFunc
        for node, what in _in_function(member)
    ]


def elisions(ir: object) -> Iterator[Const]:
    """Each `...` that stands for an operand. In a type, or given to Python's own objects, it may be meant."""
    operands = reached(ir, lambda node: () if _may_take_ellipsis(node) else children(node))
    return (node for node in operands if type(node) is Const and node.value is ...)


def _may_take_ellipsis(node: object) -> bool:
    if type(node) is Call:
        return type(node.callee) is not Symbol and type(node.callee) is not GlobalRef
    if isinstance(node, Load | Region):
        return not (type(node.buffer) is Var and type(node.buffer.type) is BufferType)
    return isinstance(node, (*_LEFT_TO_PYTHON, CallableType, Discard))


def _in_function(function: BaseFunc) -> Iterator[tuple[object, str]]:
    if function.passing:
        used = set(map(id, variables(function.body)))
        for var, each in zip(function.params, function.passing.parameters, strict=False):
            if each.kind in _PARAMETERS and id(var) in used:
                yield each, f"a parameter {_PARAMETERS[each.kind]}; make '{var.name}' a plain one"
    for node in reached(function.body, lambda node: () if isinstance(node, _NOT_SEARCHED) else children(node)):
        if isinstance(node, Verbatim | VerbatimExpr):
            stmt = parsed(node.text)
            yield from [(node, what) for what in _in_docs([stmt] if stmt else [])][:1]
        elif type(node) is MergedDict:
            yield node, _MERGE
        elif type(node) is Comprehension and node.brackets == "()":
            yield node, _GENERATOR


def _in_docs(stmts: Sequence[doc.Stmt]) -> Iterator[str]:
    for each in in_same_scope(stmts):
        match each:
            case doc.Clause("try" | "match" | "async with" as word) | doc.Global(_, "global" as word):
                yield f"'{word}'"
            case doc.Assign(doc.Index() | doc.Attr(), _, doc.Expr()):
                yield "an annotation on anything but a name"
            case doc.Assign(doc.Tuple(items) | doc.List(items)) if doc.Index in map(type, items):
                yield "an element among several targets; write one assignment for each"
            case doc.Comprehension("()"):
                yield _GENERATOR
            case doc.Dict(entries) if any(type(key) is doc.Marker for key, _ in entries):
                yield _MERGE
            case _ if type(each) in _REFUSED:
                yield _REFUSED[type(each)]
