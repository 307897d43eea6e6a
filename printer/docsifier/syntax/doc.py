"""Doc nodes: a tree of Python-like syntax that knows no IR.

Expressions may be shared between parents, so never change one after making it.
"""

from __future__ import annotations

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, TypeAlias

from .literals import literal_text

__all__ = [
    "As", "Assert", "Assign", "Async", "Attr", "AugAssign", "Await", "BinOp", "Blank", "Break", "Call", "ChainAssign",
    "Class", "Clause", "Comment", "Compare", "Compound", "Comprehension", "Conditional", "Continue", "Delete", "Dict",
    "Doc", "DocString", "Expr", "ExprStmt", "FString", "Field", "For", "ForClause", "Function", "Global", "Id", "If",
    "Import", "Index", "Keyword", "Lambda", "List", "Literal", "Marker", "Named", "Param", "Pass", "Raise", "Return",
    "Set", "Slice", "Starred", "Stmt", "Tuple", "UnaryOp", "While", "With", "Yield", "code", "dotted", "walk",
]  # fmt: skip

Position: TypeAlias = tuple[int, int, int, int]
"""First line and column, then last line and the column after the end. All count from 1."""

_LONGEST_CACHED_NAME = 200  # caching the text of every prefix of a longer dotted name would be quadratic


class Doc:
    """Any piece of syntax."""

    if not TYPE_CHECKING:  # mypy does not see that a slotted dataclass inherits slots
        __slots__ = ("position",)
    position: Position  # set only by the parser; read it with `position_of`

    # Written once here, since having dataclass generate them for each class would slow every start.
    def __eq__(self, other: object) -> bool:
        if type(self) is not type(other):
            return False
        return all(getattr(self, name) == getattr(other, name) for name in _field_names(type(self)))  # type: ignore[arg-type]

    def __repr__(self) -> str:
        shown = [f"{each.name}={getattr(self, each.name)!r}" for each in fields(self) if each.repr]  # type: ignore[arg-type]
        return f"{type(self).__name__}({', '.join(shown)})"


def position_of(doc: object) -> Position | None:
    return getattr(doc, "position", None)


class Enclosed(tuple[int, int, int, int]):
    """The position of an expression in parentheses, which leaves them out. `outer` takes them in."""

    outer: Position


def extent_of(doc: object) -> Position | None:
    """As `position_of`, with any parentheses around the expression."""
    position = position_of(doc)
    return position.outer if isinstance(position, Enclosed) else position


class Expr(Doc):
    """An expression. `text` is its spelling where that is known already and never needs parentheses."""

    __slots__ = ()
    text: str | None = None


@dataclass(slots=True, eq=False, repr=False)
class Literal(Expr):
    """None, a bool, a number, a string, bytes or `...`. A `long` string is written in triple quotes."""

    value: object
    long: bool = field(default=False, repr=False)
    grouped: bool = field(default=False, repr=False, init=False)  # in parentheses, so `-(1)` is not the number -1
    text: str | None = field(default=None, repr=False, init=False)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Literal) or type(self.value) is not type(other.value):
            return False
        if isinstance(self.value, float | complex):
            return literal_text(self.value) == literal_text(other.value)
        return self.value == other.value


@dataclass(slots=True, eq=False, repr=False, init=False)
class Id(Expr):
    """A name."""

    name: str
    text: str | None = field(repr=False, compare=False)

    def __init__(self, name: str) -> None:
        self.name = self.text = name


@dataclass(slots=True, eq=False, repr=False, init=False)
class Attr(Expr):
    """`value.name`."""

    value: Expr
    name: str
    text: str | None = field(repr=False, compare=False)

    def __init__(self, value: Expr, name: str) -> None:
        self.value = value
        self.name = name
        base = value.text if type(value) is Id or type(value) is Attr else None
        self.text = f"{base}.{name}" if base and len(base) < _LONGEST_CACHED_NAME else None


@dataclass(slots=True, eq=False, repr=False)
class Index(Expr):
    """`value[a, b]`. With no indices it is `value[()]`."""

    value: Expr
    indices: Sequence[Expr]
    text: str | None = field(default=None, repr=False, compare=False, init=False)


@dataclass(slots=True, eq=False, repr=False)
class Slice(Expr):
    """`start:stop:step`, among the indices of an Index."""

    start: Expr | None = None
    stop: Expr | None = None
    step: Expr | None = None
    comma: bool = field(default=False, repr=False, compare=False, init=False)  # `x[a:b,]`, a tuple to Python


@dataclass(slots=True, eq=False, repr=False)
class Call(Expr):
    """`callee(args, keyword=value)`."""

    callee: Expr
    args: Sequence[Expr] = field(default_factory=list)
    keywords: dict[str, Expr] = field(default_factory=dict)
    text: str | None = field(default=None, repr=False, compare=False, init=False)


@dataclass(slots=True, eq=False, repr=False)
class BinOp(Expr):
    """Any binary operator: arithmetic, bitwise, a comparison, `and`, `or`."""

    op: str
    left: Expr
    right: Expr


@dataclass(slots=True, eq=False, repr=False)
class UnaryOp(Expr):
    """`-x`, `+x`, `~x` or `not x`."""

    op: str
    operand: Expr


@dataclass(slots=True, eq=False, repr=False)
class Compare(Expr):
    """A chain of two or more comparisons, `a < b <= c`. A single comparison is a `BinOp`."""

    ops: list[str]
    operands: list[Expr]


@dataclass(slots=True, eq=False, repr=False)
class Conditional(Expr):
    """`then if condition else otherwise`."""

    condition: Expr
    then: Expr
    otherwise: Expr


@dataclass(slots=True, eq=False, repr=False)
class Lambda(Expr):
    """`lambda params: body`. A parameter is an Id, a Starred, a Marker, or a Keyword for one with a default."""

    params: Sequence[Expr]
    body: Expr


@dataclass(slots=True, eq=False, repr=False)
class Named(Expr):
    """`(target := value)`."""

    target: Expr
    value: Expr


@dataclass(slots=True, eq=False, repr=False)
class Starred(Expr):
    """`*value` or `**value`."""

    value: Expr
    op: str = "*"
    after: int = field(default=0, repr=False, compare=False)  # how many of a call's keywords come before a `**`


@dataclass(slots=True, eq=False, repr=False)
class Tuple(Expr):
    """`(a, b)`."""

    items: Sequence[Expr]
    grouped: bool = field(default=False, repr=False, compare=False, init=False)  # in a second pair of parentheses
    text: str | None = field(default=None, repr=False, compare=False, init=False)


@dataclass(slots=True, eq=False, repr=False)
class List(Expr):
    """`[a, b]`."""

    items: Sequence[Expr]
    text: str | None = field(default=None, repr=False, compare=False, init=False)


@dataclass(slots=True, eq=False, repr=False)
class Set(Expr):
    """A set display. It needs at least one item."""

    items: Sequence[Expr]


@dataclass(slots=True, eq=False, repr=False)
class Dict(Expr):
    """`{key: value}`. The key of `**value` is a Marker."""

    entries: Sequence[tuple[Expr, Expr]]
    text: str | None = field(default=None, repr=False, compare=False, init=False)


@dataclass(slots=True, eq=False, repr=False)
class Marker(Expr):
    """A sign that stands where an expression could: `*` or `/` among parameters, `**` as a key, `_` in a pattern."""

    sign: str


@dataclass(slots=True, eq=False, repr=False)
class Keyword(Expr):
    """`name=value`, among the parameters of a Lambda or the bases of a Class."""

    name: Expr
    value: Expr


@dataclass(slots=True, eq=False, repr=False)
class As(Expr):
    """`value as target`, in a Clause."""

    value: Expr
    target: Expr


@dataclass(slots=True, eq=False, repr=False)
class Await(Expr):
    """`await value`."""

    value: Expr


@dataclass(slots=True, eq=False, repr=False)
class Yield(Expr):
    """`yield value` or `yield from value`."""

    value: Expr | None = None
    keyword: str = "yield"


@dataclass(slots=True, eq=False, repr=False)
class Field(Doc):
    """`{value!conversion:spec}`, in an FString."""

    value: Expr
    conversion: str = ""
    spec: Sequence[str | Field] | None = None
    echoed: bool = field(default=False, repr=False, compare=False)  # the text before it came from `{value=}`


@dataclass(slots=True, eq=False, repr=False)
class FString(Expr):
    """`f"text{field}"`."""

    parts: Sequence[str | Field]
    text: str | None = field(default=None, repr=False, compare=False, init=False)


@dataclass(slots=True, eq=False, repr=False)
class ForClause(Doc):
    """`for target in iterable if condition`, in a Comprehension."""

    target: Expr
    iterable: Expr
    conditions: list[Expr] = field(default_factory=list)
    asynchronous: bool = False


@dataclass(slots=True, eq=False, repr=False)
class Comprehension(Expr):
    """`[element for ...]`. `brackets` is "[]", "{}" or "()", and `element` holds an item, or a key and a value."""

    brackets: str
    element: Sequence[Expr]
    clauses: Sequence[ForClause]


@dataclass(slots=True, eq=False, repr=False)
class Param(Doc):
    """`name: annotation = default`, in a Function. `name` may be a Starred or a Marker."""

    name: Expr
    annotation: Expr | None = None
    default: Expr | None = None


@dataclass(slots=True, eq=False, repr=False)
class Stmt(Doc):
    """A statement. `comment` follows its first line."""

    comment: str | None = field(default=None, kw_only=True)


@dataclass(slots=True, eq=False, repr=False)
class Assign(Stmt):
    """`target = value`, `target: annotation = value` or `target: annotation`."""

    target: Expr
    value: Expr | None
    annotation: Expr | None = None


@dataclass(slots=True, eq=False, repr=False)
class AugAssign(Stmt):
    """`target += value`, where `op` is "+"."""

    op: str
    target: Expr
    value: Expr


@dataclass(slots=True, eq=False, repr=False)
class ExprStmt(Stmt):
    """An expression on a line of its own."""

    value: Expr


@dataclass(slots=True, eq=False, repr=False)
class Assert(Stmt):
    """`assert condition, message`."""

    condition: Expr
    message: Expr | None = None


@dataclass(slots=True, eq=False, repr=False)
class Return(Stmt):
    """`return value`."""

    value: Expr | None = None


@dataclass(slots=True, eq=False, repr=False)
class If(Stmt):
    """`if condition:`, with an `else:` unless `otherwise` is empty."""

    condition: Expr
    then: Sequence[Stmt]
    otherwise: Sequence[Stmt] = field(default_factory=list)
    as_elif: bool = field(default=False, repr=False, compare=False, init=False)  # if it is all of an `otherwise`


@dataclass(slots=True, eq=False, repr=False)
class While(Stmt):
    """`while condition:`."""

    condition: Expr
    body: Sequence[Stmt]


@dataclass(slots=True, eq=False, repr=False)
class For(Stmt):
    """`for target in iterable:`."""

    target: Expr
    iterable: Expr
    body: Sequence[Stmt]


@dataclass(slots=True, eq=False, repr=False)
class With(Stmt):
    """`with context as target:`."""

    context: Expr
    body: Sequence[Stmt]
    target: Expr | None = None


@dataclass(slots=True, eq=False, repr=False)
class Function(Stmt):
    """`def name[type_params](params) -> returns:`."""

    name: Expr
    params: Sequence[Param]
    body: Sequence[Stmt]
    returns: Expr | None = None
    decorators: Sequence[Expr] = field(default_factory=list)
    type_params: Sequence[Param] = field(default_factory=list)


@dataclass(slots=True, eq=False, repr=False)
class Class(Stmt):
    """`class name(bases):`."""

    name: Expr
    body: Sequence[Stmt]
    decorators: Sequence[Expr] = field(default_factory=list)
    bases: Sequence[Expr] = field(default_factory=list)


@dataclass(slots=True, eq=False, repr=False)
class Import(Stmt):
    """`from module import name as alias, ...`, or a plain `import` when `module` is None."""

    module: str | None
    names: Sequence[tuple[str, str | None]]


@dataclass(slots=True, eq=False, repr=False)
class ChainAssign(Stmt):
    """`a = b = value`."""

    targets: Sequence[Expr]
    value: Expr


@dataclass(slots=True, eq=False, repr=False)
class Raise(Stmt):
    """`raise exception from cause`."""

    exception: Expr | None = None
    cause: Expr | None = None


@dataclass(slots=True, eq=False, repr=False)
class Delete(Stmt):
    """`del a, b`."""

    targets: Sequence[Expr]


@dataclass(slots=True, eq=False, repr=False)
class Global(Stmt):
    """`global a, b` or `nonlocal a, b`."""

    names: Sequence[str]
    keyword: str = "global"


@dataclass(slots=True, eq=False, repr=False)
class Clause(Stmt):
    """`keyword heads if guard:`, for `match`, `case`, `async with`, the parts of a `try` and a loop's `else`."""

    keyword: str
    heads: Sequence[Expr]
    body: Sequence[Stmt]
    guard: Expr | None = None


@dataclass(slots=True, eq=False, repr=False)
class Compound(Stmt):
    """Parts that Python reads as one statement: the Clauses of a `try`, or a loop and its `else`."""

    body: Sequence[Stmt]


@dataclass(slots=True, eq=False, repr=False)
class Async(Stmt):
    """`async` before a For or a Function."""

    statement: For | Function


@dataclass(slots=True, eq=False, repr=False)
class Pass(Stmt):
    """`pass`. The renderer supplies one for a body that has no code."""


@dataclass(slots=True, eq=False, repr=False)
class Break(Stmt):
    """`break`."""


@dataclass(slots=True, eq=False, repr=False)
class Continue(Stmt):
    """`continue`."""


@dataclass(slots=True, eq=False, repr=False)
class Comment(Stmt):
    """Whole-line comments. `text` has no leading `#`."""

    text: str


@dataclass(slots=True, eq=False, repr=False)
class DocString(Stmt):
    """A string in triple quotes, on lines of its own."""

    text: str


@dataclass(slots=True, eq=False, repr=False)
class Blank(Stmt):
    """An empty line. The parser skips these."""


def dotted(name: str) -> Expr:
    """The Doc for a name such as `T.axis.remap`."""
    first, *rest = name.split(".")
    doc: Expr = Id(first)
    for part in rest:
        doc = Attr(doc, part)
    return doc


def code(body: Sequence[Stmt]) -> list[Stmt]:
    """The statements that mean something: all but comments, docstrings, blank lines and `pass`."""
    return [stmt for stmt in body if not isinstance(stmt, Comment | DocString | Blank | Pass)]


@functools.cache
def _field_names(cls: type) -> tuple[str, ...]:
    return tuple(each.name for each in fields(cls) if each.compare)


def parts(doc: Doc) -> list[Doc]:
    """The Docs directly inside a Doc, in the order of its fields."""
    found: list[Doc] = []
    for name in _field_names(type(doc)):  # type: ignore[arg-type]
        value = getattr(doc, name)
        if isinstance(value, Doc):
            found.append(value)
        elif isinstance(value, (list, tuple, dict)):
            for item in value.values() if isinstance(value, dict) else value:
                if isinstance(item, Doc):
                    found.append(item)
                elif isinstance(item, tuple):
                    found += [each for each in item if isinstance(each, Doc)]
    return found


def walk(docs: Doc | Sequence[Doc]) -> Iterator[Doc]:
    """Every distinct Doc in a tree, parents first."""
    pending = [docs] if isinstance(docs, Doc) else list(reversed(docs))
    seen: set[int] = set()
    while pending:
        doc = pending.pop()
        if id(doc) not in seen:
            seen.add(id(doc))
            yield doc
            pending += reversed(parts(doc))
