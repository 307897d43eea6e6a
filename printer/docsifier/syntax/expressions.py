"""The text of an expression on one line, with the fewest parentheses that keep its tree."""

from __future__ import annotations

import functools
from collections.abc import Callable, Collection, Sequence
from typing import Any

from . import doc
from .formatted import fstring_text, unescaped_string_text
from .literals import literal_text, long_string_text, spelled_number, takes_sign
from .precedence import ATOM, BINARY, COMPARISON, CONDITIONAL, LAMBDA, OR, POWER, SIGN, UNARY

# Strings and comments escape control characters, so these never occur in text of their own accord.
MARK_START, MARK_END, _HOLE = "\x01", "\x02", "\x00"

_DEEPEST = 24  # a subtree below this leaves a hole, to be rendered from the top of the stack and spliced in


def _precedence(expr: doc.Expr) -> int:
    if type(expr) is doc.BinOp:
        return BINARY[expr.op]
    if type(expr) is doc.UnaryOp:
        return UNARY[expr.op]
    if type(expr) is doc.Literal:
        return SIGN if isinstance(expr.value, int | float) and literal_text(expr.value)[0] == "-" else ATOM
    return _LOOSE.get(type(expr), ATOM)


class ExpressionWriter:
    """Writes expressions. What `text` gives may have `holes`, until it has been through `filled`."""

    def __init__(self) -> None:
        self.holes: list[doc.Expr] = []
        self.marked: Collection[int] = ()

    def whole(self, expr: doc.Expr) -> str:
        """The text of an expression, with no holes."""
        text = self.text(expr)
        return self.filled(text) if self.holes else text

    def spelled(self, expr: doc.Expr) -> doc.Expr:
        """The same expression, rendered ahead. An operator may need parentheses, so only its operands are."""
        if type(expr) is doc.BinOp:
            left, right = _least_precedences(expr.op)
            return doc.BinOp(expr.op, self._as_name(expr.left, left), self._as_name(expr.right, right))
        if type(expr) is doc.UnaryOp and type(expr.operand) is doc.Call:
            self.spelled(expr.operand)
        elif isinstance(expr, _HAVE_TEXT):
            expr.text = self.whole(expr)
        return expr

    def _as_name(self, operand: doc.Expr, least: int) -> doc.Id:
        text = self.operand(operand, least, 0)
        return doc.Id(self.filled(text) if self.holes else text)

    def text(self, expr: doc.Expr, depth: int = 0) -> str:
        return expr.text or (_FORMS[type(expr)](self, expr, depth + 1) if depth < _DEEPEST else self._hole(expr))

    def operand(self, expr: doc.Expr, least: int, depth: int) -> str:
        return expr.text or self._enclosed(expr, least, depth)

    def join(self, items: Sequence[doc.Expr], depth: int) -> str:
        if depth >= _DEEPEST:
            return ", ".join(map(self._hole, items))
        texts = []
        for item in items:  # for so few items, a comprehension costs more than it saves
            texts.append(item.text or _FORMS[type(item)](self, item, depth + 1))
        return ", ".join(texts)

    def bare(self, expr: doc.Expr) -> str:
        """As `text`, but a `yield` or a tuple of two or more goes without its parentheses."""
        if type(expr) is doc.Yield:
            return _unenclosed_yield(self, expr, 1)
        if type(expr) is doc.Tuple and len(expr.items) > 1:
            return self.join(expr.items, 1)
        return expr.text or _FORMS[type(expr)](self, expr, 1)

    def marks(self, node: doc.Doc, text: str) -> str:
        return text

    def filled(self, text: str) -> str:
        done, pending = [], self._split(text)
        while pending:
            piece = pending.pop()
            if isinstance(piece, str):
                done.append(piece)
            else:
                pending += self._split(self.text(piece))
        return "".join(done)

    def _enclosed(self, expr: doc.Expr, least: int, depth: int) -> str:
        text = self.text(expr, depth)
        return text if type(expr) in _ATOMS or _precedence(expr) >= least else f"({text})"

    def _hole(self, expr: doc.Expr) -> str:
        self.holes.append(expr)
        return f"{_HOLE}{len(self.holes) - 1}{_HOLE}"

    def _split(self, text: str) -> list[str | doc.Expr]:
        """Pieces of text and the subtrees between them, last first."""
        pieces: list[str | doc.Expr] = []
        for number, piece in enumerate(text.split(_HOLE)):
            pieces.append(self.holes[int(piece)] if number % 2 else piece)
        self.holes.clear()
        return pieces[::-1]


class MarkingWriter(ExpressionWriter):
    """Puts the Docs whose `id` is in `marked` between MARK_START and MARK_END, so it takes no text ready-made."""

    def __init__(self, marked: Collection[int]) -> None:
        super().__init__()
        self.marked = marked

    def text(self, expr: doc.Expr, depth: int = 0) -> str:
        if depth >= _DEEPEST:
            return self._hole(expr)
        return self.marks(expr, _FORMS[type(expr)](self, expr, depth + 1))

    def operand(self, expr: doc.Expr, least: int, depth: int) -> str:
        return self._enclosed(expr, least, depth)

    def join(self, items: Sequence[doc.Expr], depth: int) -> str:
        return ", ".join([self.text(item, depth) for item in items])

    def bare(self, expr: doc.Expr) -> str:
        return self.marks(expr, super().bare(expr)) if type(expr) in (doc.Tuple, doc.Yield) else self.text(expr)

    def marks(self, node: doc.Doc, text: str) -> str:
        return f"{MARK_START}{text}{MARK_END}" if id(node) in self.marked else text


class _FieldWriter(MarkingWriter):
    """Writes the fields of an f-string, where a string can have no escapes."""

    def text(self, expr: doc.Expr, depth: int = 0) -> str:
        if type(expr) is doc.Literal and isinstance(expr.value, str | bytes):
            text = expr.value if isinstance(expr.value, str) else expr.value.decode("ascii")
            if MARK_START in text or MARK_END in text:
                raise ValueError("a field of an f-string cannot hold a control character")
            return self.marks(expr, "b" * isinstance(expr.value, bytes) + unescaped_string_text(text))
        return super().text(expr, depth)


def _fstring(w: ExpressionWriter, expr: doc.FString, _depth: int) -> str:
    return fstring_text(expr.parts, _FieldWriter(w.marked).whole, in_field=type(w) is _FieldWriter)


def _literal(_w: ExpressionWriter, expr: doc.Literal, _depth: int) -> str:
    return long_string_text(expr.value) if expr.long and isinstance(expr.value, str) else literal_text(expr.value)


def _is_integer(value: object) -> bool:
    return isinstance(value, int) and not isinstance(value, bool)


def _attr(w: ExpressionWriter, expr: doc.Attr, depth: int) -> str:
    if type(expr.value) is doc.Literal and _is_integer(expr.value.value):  # `1.real` would start a float
        return f"({w.text(expr.value, depth)}).{expr.name}"
    return f"{w.operand(expr.value, ATOM, depth)}.{expr.name}"


def _slice(w: ExpressionWriter, expr: doc.Slice, depth: int) -> str:
    bounds = (expr.start, expr.stop) if expr.step is None else (expr.start, expr.stop, expr.step)
    return ":".join(["" if bound is None else w.text(bound, depth) for bound in bounds]) + "," * expr.comma


def _reads_as_number(call: doc.Call) -> bool:
    """Whether a call would be taken for the spelling of a literal, unless its arguments are in parentheses."""
    values = [argument.value if type(argument) is doc.Literal else None for argument in call.args]
    return not call.keywords and spelled_number(call.callee.text or "", values) is not None


def _call(w: ExpressionWriter, expr: doc.Call, depth: int) -> str:
    name = expr.callee.text
    if name in {"float", "complex"} and _reads_as_number(expr):
        arguments = _each_enclosed(w, expr.args, depth)
    elif expr.keywords and expr.args and type(expr.args[-1]) is doc.Starred:
        return f"{w.operand(expr.callee, ATOM, depth)}({_interleaved(w, expr, depth)})"
    elif len(expr.args) == 1 and type(only := expr.args[0]) is doc.Comprehension and not expr.keywords:
        arguments = w.marks(only, _unbracketed(w, only, depth)) if only.brackets == "()" else w.text(only, depth)
    else:
        arguments = w.join(expr.args, depth)
    if expr.keywords:
        texts = [arguments] if arguments else []
        for keyword, value in expr.keywords.items():
            texts.append(f"{keyword}={w.text(value, depth)}")
        arguments = ", ".join(texts)
    return f"{name if name and not w.marked else w.operand(expr.callee, ATOM, depth)}({arguments})"


def _interleaved(w: ExpressionWriter, expr: doc.Call, depth: int) -> str:
    """The arguments of a call, with each `**` in its place among the keywords."""
    keywords, texts, done = [f"{name}={w.text(value, depth)}" for name, value in expr.keywords.items()], [], 0
    for argument in expr.args:
        if type(argument) is doc.Starred and argument.after > done:
            texts += keywords[done : argument.after]
            done = argument.after
        texts.append(w.text(argument, depth))
    return ", ".join(texts + keywords[done:])


def _each_enclosed(w: ExpressionWriter, items: Sequence[doc.Expr], depth: int) -> str:
    """Apart from `_call`, every call of which would otherwise pay for this comprehension's closure."""
    return ", ".join([f"({w.text(item, depth)})" for item in items])


@functools.cache
def _least_precedences(op: str) -> tuple[int, int]:
    """Of the operands that need no parentheses."""
    level = BINARY[op]
    return (ATOM, SIGN) if level == POWER else (level + (level == COMPARISON), level + 1)


def _binary(w: ExpressionWriter, expr: doc.BinOp, depth: int) -> str:
    left, right = _least_precedences(expr.op)
    return f"{w.operand(expr.left, left, depth)} {expr.op} {w.operand(expr.right, right, depth)}"


def _unary(w: ExpressionWriter, expr: doc.UnaryOp, depth: int) -> str:
    if expr.op == "-" and type(expr.operand) is doc.Literal and takes_sign(expr.operand.value):
        return f"-({w.text(expr.operand, depth)})"  # `-1` is a literal
    return ("not " if expr.op == "not" else expr.op) + w.operand(expr.operand, UNARY[expr.op], depth)


def _compare(w: ExpressionWriter, expr: doc.Compare, depth: int) -> str:
    first, *rest = [w.operand(operand, COMPARISON + 1, depth) for operand in expr.operands]
    return first + "".join([f" {op} {operand}" for op, operand in zip(expr.ops, rest, strict=True)])


def _conditional(w: ExpressionWriter, expr: doc.Conditional, depth: int) -> str:
    then, condition = w.operand(expr.then, OR, depth), w.operand(expr.condition, OR, depth)
    return f"{then} if {condition} else {w.text(expr.otherwise, depth)}"


def _lambda(w: ExpressionWriter, expr: doc.Lambda, depth: int) -> str:
    return f"lambda{' ' if expr.params else ''}{w.join(expr.params, depth)}: {w.text(expr.body, depth)}"


def _dict(w: ExpressionWriter, expr: doc.Dict, depth: int) -> str:
    texts = [
        f"**{w.operand(value, COMPARISON + 1, depth)}"
        if type(key) is doc.Marker
        else f"{w.text(key, depth)}: {w.text(value, depth)}"
        for key, value in expr.entries
    ]
    return "{" + ", ".join(texts) + "}"


def _unbracketed(w: ExpressionWriter, expr: doc.Comprehension, depth: int) -> str:
    texts = [": ".join([w.text(each, depth) for each in expr.element])]
    for clause in expr.clauses:
        is_bare = type(clause.target) is doc.Tuple and len(clause.target.items) > 1
        target = w.join(clause.target.items, depth) if is_bare else w.text(clause.target, depth)  # type: ignore[attr-defined]
        texts.append(f"{'async ' * clause.asynchronous}for {target} in {w.operand(clause.iterable, OR, depth)}")
        texts += [f"if {w.operand(condition, OR, depth)}" for condition in clause.conditions]
    return " ".join(texts)


def _as(w: ExpressionWriter, expr: doc.As, depth: int) -> str:
    return f"{w.operand(expr.value, CONDITIONAL, depth)} as {w.text(expr.target, depth)}"


def _unenclosed_yield(w: ExpressionWriter, expr: doc.Yield, depth: int) -> str:
    return expr.keyword if expr.value is None else f"{expr.keyword} {w.text(expr.value, depth)}"


_ATOMS = frozenset({doc.Id, doc.Attr, doc.Call, doc.Index})
_HAVE_TEXT = (doc.Call, doc.Index, doc.Tuple, doc.List, doc.Dict)
_LOOSE: dict[type, int] = {
    doc.Compare: COMPARISON,
    doc.Conditional: CONDITIONAL,
    doc.Lambda: LAMBDA,
    doc.As: LAMBDA,
    doc.Await: POWER,
}

_FORMS: dict[type, Callable[[ExpressionWriter, Any, int], str]] = {
    doc.Literal: _literal,
    doc.Id: lambda w, e, depth: str.__str__(e.name),  # refuses a name that is no string
    doc.Attr: _attr,
    doc.Index: lambda w, e, depth: f"{w.operand(e.value, ATOM, depth)}[{w.join(e.indices, depth) or '()'}]",
    doc.Slice: _slice,
    doc.Call: _call,
    doc.BinOp: _binary,
    doc.UnaryOp: _unary,
    doc.Compare: _compare,
    doc.Conditional: _conditional,
    doc.Lambda: _lambda,
    doc.Named: lambda w, e, depth: f"({w.text(e.target, depth)} := {w.text(e.value, depth)})",
    doc.Starred: lambda w, e, depth: e.op + w.operand(e.value, COMPARISON + 1, depth),
    doc.Tuple: lambda w, e, depth: f"({w.join(e.items, depth)}{',' if len(e.items) == 1 else ''})",
    doc.List: lambda w, e, depth: f"[{w.join(e.items, depth)}]",
    doc.Set: lambda w, e, depth: f"{{{w.join(e.items, depth)}}}",
    doc.Dict: _dict,
    doc.FString: _fstring,
    doc.Comprehension: lambda w, e, depth: f"{e.brackets[0]}{_unbracketed(w, e, depth)}{e.brackets[1]}",
    doc.Marker: lambda w, e, depth: str.__str__(e.sign),
    doc.Keyword: lambda w, e, depth: f"{w.text(e.name, depth)}={w.text(e.value, depth)}",
    doc.As: _as,
    doc.Await: lambda w, e, depth: f"await {w.operand(e.value, ATOM, depth)}",
    doc.Yield: lambda w, e, depth: f"({_unenclosed_yield(w, e, depth)})",
}
