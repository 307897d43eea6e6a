"""Statements as a flat list of logical lines."""

from __future__ import annotations

from collections.abc import Callable, Collection, Container, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

from . import doc
from .expressions import ExpressionWriter, MarkingWriter
from .literals import comment_text, long_string_text

Line: TypeAlias = tuple[int, str, str]
"""Nesting level, code and comment (with its `#`). Either text may be empty."""

_Work: TypeAlias = list[tuple[int, Iterator[Any]]]
"""The bodies still to write, last first, with their levels. "else:", "pass" and "" in them stand for themselves."""


_ELIF_FROM = 24  # TVM nests each `else: if`, and so do we, until Python's limit of 100 levels comes into sight


class _Elif(NamedTuple):
    branch: doc.If

    @property
    def comment(self) -> str | None:
        return self.branch.comment


class Rendered(doc.Stmt):
    """Statements that stand in one text after another, and keep their lines."""

    __slots__ = ("_lines", "_statements")

    def __init__(self, statements: Sequence[doc.Stmt]) -> None:
        self.comment, self._statements = None, statements
        self._lines: dict[int, list[Line]] = {}

    def lines(self, level: int) -> list[Line]:
        if level not in self._lines:
            self._lines[level] = _lines_from(level, self._statements, (), ())
        return self._lines[level]


def logical_lines(
    statements: Sequence[doc.Doc], marked: Collection[int] = (), unmarked: Container[int] = ()
) -> list[Line]:
    """One line for each simple statement, header, decorator and comment.

    `marked` has the `id` of each Doc to mark, and `unmarked` those of statements that are known to hold none.
    """
    lines = _lines_from(0, statements, marked, unmarked)
    if lines and lines[-1] is _BLANK:
        lines.pop()
    return lines


def _lines_from(
    level: int, statements: Sequence[doc.Doc], marked: Collection[int], unmarked: Container[int]
) -> list[Line]:
    plain = ExpressionWriter()
    w = marking = MarkingWriter(marked) if marked else plain
    lines: list[Line] = []
    pending: _Work = [(level, iter(statements))]
    while pending:
        level, body = pending[-1]
        for stmt in body:
            cls = type(stmt)
            form = _FIRST_LINE.get(cls)
            if marked:
                w = plain if id(stmt) in unmarked else marking
            if form is None:
                lines += _other_lines(w, stmt, level, after_blank=bool(lines) and lines[-1] is _BLANK)
                continue
            inner = _opened(stmt, level, pending) if cls in _HOLDERS else stmt
            if type(inner) in _DEFINITIONS:
                lines += [(level, "@" + w.whole(decorator), "") for decorator in inner.decorators]
                pending.append((0, iter([""])))
            text = w.marks(stmt, form(w, stmt)) if marked else form(w, stmt)
            comment = "# " + comment_text(stmt.comment) if stmt.comment else ""
            lines.append((level, w.filled(text) if w.holes else text, comment))
            if cls in _WITH_BODY:
                _push_body(pending, inner.body, level + 1)
                break
            if cls is doc.If or cls is _Elif:
                _push_branches(pending, stmt.branch if cls is _Elif else stmt, level)
                break
        else:
            pending.pop()
    return lines


def _opened(stmt: Any, level: int, pending: _Work) -> Any:
    """The statement whose first line is that of an Async or a Compound."""
    if type(stmt) is doc.Compound:
        pending.append((level, iter(stmt.body[1:])))
        stmt = stmt.body[0]
    return stmt.statement if type(stmt) is doc.Async else stmt


def _push_body(pending: _Work, body: Sequence[doc.Stmt], level: int) -> None:
    if not body or (isinstance(body[-1], _NOT_CODE) and all(isinstance(stmt, _NOT_CODE) for stmt in body)):
        pending.append((level, iter(["pass"])))
    pending.append((level, iter(body)))


def _push_branches(pending: _Work, stmt: doc.If, level: int) -> None:
    only = stmt.otherwise[0] if len(stmt.otherwise) == 1 else None
    if type(only) is doc.If and (only.as_elif or level >= _ELIF_FROM):
        pending.append((level, iter([_Elif(only)])))
    elif stmt.otherwise:
        _push_body(pending, stmt.otherwise, level + 1)
        pending.append((level, iter(["else:"])))
    _push_body(pending, stmt.then, level + 1)


def _other_lines(w: ExpressionWriter, stmt: doc.Doc | str, level: int, *, after_blank: bool) -> list[Line]:
    if type(stmt) is Rendered:
        return stmt.lines(level)
    if isinstance(stmt, doc.Comment):
        return [(level, "", f"# {comment_text(line)}".rstrip()) for line in stmt.text.split("\n")]
    if isinstance(stmt, doc.Expr):
        return [(level, w.whole(stmt), "")]
    if isinstance(stmt, doc.Blank) or stmt == "":
        return [] if after_blank else [_BLANK]
    if stmt in ("else:", "pass"):
        return [(level, str(stmt), "")]
    raise TypeError(f"a {type(stmt).__name__} is not a statement")


def _assign(w: ExpressionWriter, stmt: doc.Assign) -> str:
    text = w.bare(stmt.target)
    if stmt.annotation is not None:
        text = f"{text}: {w.text(stmt.annotation)}"
    return text if stmt.value is None else f"{text} = {w.bare(stmt.value)}"


def _clause(w: ExpressionWriter, stmt: doc.Clause) -> str:
    heads = w.join(stmt.heads, 0)
    if stmt.keyword == "async with" and [type(head) for head in stmt.heads] == [doc.Tuple]:
        heads = f"({heads})"  # as in `_with`
    return f"{stmt.keyword}{heads and ' '}{heads}{_optional(w, ' if ', stmt.guard)}:"


def _augmented(w: ExpressionWriter, stmt: doc.AugAssign) -> str:
    # black cannot read `a += *b, c`
    unpacks = type(stmt.value) is doc.Tuple and doc.Starred in map(type, stmt.value.items)
    return f"{w.text(stmt.target)} {stmt.op}= {w.text(stmt.value) if unpacks else w.bare(stmt.value)}"


def _params(w: ExpressionWriter, params: Sequence[doc.Param]) -> str:
    texts = []
    for param in params:
        text = w.text(param.name)
        if param.annotation is not None:
            text = f"{text}: {w.text(param.annotation)}"
        if param.default is not None:
            text = f"{text}{'=' if param.annotation is None else ' = '}{w.text(param.default)}"
        texts.append(text)
    return ", ".join(texts)


def _function(w: ExpressionWriter, stmt: doc.Function) -> str:
    type_params = f"[{_params(w, stmt.type_params)}]" if stmt.type_params else ""
    return f"def {w.text(stmt.name)}{type_params}({_params(w, stmt.params)}){_optional(w, ' -> ', stmt.returns)}:"


def _class(w: ExpressionWriter, stmt: doc.Class) -> str:
    bases = f"({', '.join([w.text(base) for base in stmt.bases])})" if stmt.bases else ""
    return f"class {w.text(stmt.name)}{bases}:"


def _with(w: ExpressionWriter, stmt: doc.With) -> str:
    context = w.text(stmt.context)
    if type(stmt.context) is doc.Tuple and stmt.context.items and stmt.target is None:
        context = f"({context})"  # Python reads `with (a, b):` as two contexts
    return f"with {context}{_optional(w, ' as ', stmt.target)}:"


def _import(_w: ExpressionWriter, stmt: doc.Import) -> str:
    names = ", ".join([f"{name} as {alias}" if alias else name for name, alias in stmt.names])
    return f"from {stmt.module} import {names}" if stmt.module else f"import {names}"


def _optional(w: ExpressionWriter, before: str, expr: doc.Expr | None) -> str:
    return "" if expr is None else before + w.text(expr)


_BLANK: Line = (0, "", "")
_NOT_CODE = (doc.Comment, doc.Blank)
_WITH_BODY = {doc.For, doc.With, doc.While, doc.Function, doc.Class, doc.Clause, doc.Async, doc.Compound}
_HOLDERS = {doc.Async, doc.Compound}
_DEFINITIONS = {doc.Function, doc.Class}

_FIRST_LINE: dict[type, Callable[[ExpressionWriter, Any], str]] = {
    doc.Assign: _assign,
    doc.AugAssign: _augmented,
    doc.ExprStmt: lambda w, s: w.bare(s.value) if type(s.value) is doc.Yield else w.text(s.value),
    doc.Assert: lambda w, s: f"assert {w.text(s.condition)}{_optional(w, ', ', s.message)}",
    doc.Return: lambda w, s: f"return{_optional(w, ' ', s.value)}",
    doc.If: lambda w, s: f"if {w.text(s.condition)}:",
    _Elif: lambda w, s: "el" + w.marks(s.branch, f"if {w.text(s.branch.condition)}:"),
    doc.While: lambda w, s: f"while {w.text(s.condition)}:",
    doc.For: lambda w, s: f"for {w.bare(s.target)} in {w.text(s.iterable)}:",
    doc.With: _with,
    doc.Function: _function,
    doc.Class: _class,
    doc.Import: _import,
    doc.DocString: lambda w, s: long_string_text(s.text),
    doc.ChainAssign: lambda w, s: " = ".join([w.bare(each) for each in (*s.targets, s.value)]),
    doc.Raise: lambda w, s: f"raise{_optional(w, ' ', s.exception)}{_optional(w, ' from ', s.cause)}",
    doc.Delete: lambda w, s: f"del {w.join(s.targets, 0)}",
    doc.Global: lambda w, s: f"{s.keyword} {', '.join(s.names)}",
    doc.Clause: _clause,
    doc.Async: lambda w, s: f"async {_FIRST_LINE[type(s.statement)](w, s.statement)}",
    doc.Compound: lambda w, s: _FIRST_LINE[type(s.body[0])](w, s.body[0]),
    doc.Pass: lambda w, s: "pass",
    doc.Break: lambda w, s: "break",
    doc.Continue: lambda w, s: "continue",
}
