"""What each rule of grammar/script.lark builds. Every method gets all the children of its rule, tokens included."""

from __future__ import annotations

from collections.abc import Callable
from copy import copy
from typing import Any, NamedTuple, TypeVar

from lark import Token

from . import doc
from .errors import ParseError
from .lexer import LineEnd, position_of_token
from .literals import spelled_number
from .operators import Prefix, group

Children = list[Any]
S = TypeVar("S", bound=doc.Stmt)

_KEYWORD_STATEMENTS = {"pass": doc.Pass, "break": doc.Break, "continue": doc.Continue}


class Block(NamedTuple):
    header: LineEnd
    body: list[doc.Stmt]


class Keyword(NamedTuple):
    name: doc.Id
    value: doc.Expr


class Builder:
    """Builds Docs. Only statements get positions."""

    def script(self, c: Children) -> Any:
        return c[-1] or []

    def first(self, c: Children) -> Any:
        return c

    def following(self, c: Children) -> Any:
        c[0].append(c[-1])
        return c[0]

    def pair_of(self, c: Children) -> Any:
        return [c[0], c[2]]

    def known(self, c: Children) -> Any:
        return c[0].value

    def unwrapped(self, c: Children) -> Any:
        return c[0]

    # Statements

    def line(self, c: Children) -> Any:
        stmt, ending = c[0], c[1].value
        stmt.position, stmt.comment = ending.position, ending.comment
        return _Line(stmt, ending)

    def expression_statement(self, c: Children) -> Any:
        value = c[0]
        if type(value) is doc.Literal and value.long and isinstance(value.value, str):
            return doc.DocString(value.value)
        return doc.ExprStmt(value)

    def assignment(self, c: Children) -> Any:
        return doc.Assign(_target(c[0]), c[2])

    def annotated_assignment(self, c: Children) -> Any:
        return doc.Assign(_target(c[0]), c[-1], c[2])

    def augmented_assignment(self, c: Children) -> Any:
        return doc.AugAssign(c[1][:-1], _target(c[0]), c[2])

    def assertion(self, c: Children) -> Any:
        return doc.Assert(c[1], c[-1])

    def return_statement(self, c: Children) -> Any:
        return doc.Return(c[1])

    def keyword_statement(self, c: Children) -> Any:
        return _KEYWORD_STATEMENTS[c[0]]()

    def plain_import(self, c: Children) -> Any:
        return doc.Import(None, c[1])

    def from_import(self, c: Children) -> Any:
        return doc.Import(_module_name(c[1]), c[3] if len(c) == 4 else c[4])

    def imported(self, c: Children) -> Any:
        return (_module_name(c[0]), c[-1] and c[-1].value.name)

    def simple_statement(self, c: Children) -> Any:
        stmt, ending = c[0]
        if ending.known_lines is not None:
            ending.known_lines[ending.text] = stmt
        return stmt

    def block(self, c: Children) -> Any:
        return Block(c[0].value, c[2])

    def inline_block(self, c: Children) -> Any:
        stmt, ending = c[0]
        return Block(LineEnd(ending.position, None, "", None), [stmt])

    def if_statement(self, c: Children) -> Any:
        stmt = _headed(doc.If(c[1], c[3].body, c[4] or []), c[3])
        return _ending_with(stmt, stmt.otherwise) if c[4] else stmt

    def otherwise(self, c: Children) -> Any:
        header, body = c[2]
        return [doc.Comment(header.comment), *body] if header.comment else body

    def elif_branch(self, c: Children) -> Any:
        return [self.if_statement(c)]

    def while_statement(self, c: Children) -> Any:
        return _headed(doc.While(c[1], c[3].body), c[3])

    def for_statement(self, c: Children) -> Any:
        return _headed(doc.For(_target(c[1]), c[3], c[5].body), c[5])

    def targets(self, c: Children) -> Any:
        return c[0][0] if len(c[0]) == 1 and c[1] is None else doc.Tuple(c[0])

    def with_statement(self, c: Children) -> Any:
        header, body = c[-1]
        contexts = c[1]
        match contexts:
            case [(doc.Tuple(items, grouped=False), None)] if items and doc.Starred not in map(type, items):
                contexts = [(item, None) for item in items]  # `with (a, b):` is `with a, b:`
        for context, target in reversed(contexts):
            stmt = _headed(doc.With(context, body, target), Block(header, body))
            body, stmt.comment = [stmt], None
        stmt.comment = header.comment
        return stmt

    def grouped_with_statement(self, c: Children) -> Any:
        return self.with_statement(c[1:])

    def mixed_with_statement(self, c: Children) -> Any:
        for item in c[2]:
            if type(item) is doc.Starred:
                raise ParseError("a context cannot be unpacked", doc.position_of(item))
        return self.with_statement([c[0], [(item, None) for item in c[2]] + c[4], c[-1]])

    def context(self, c: Children) -> Any:
        return (c[0], None)

    def named_context(self, c: Children) -> Any:
        return (c[0], _target(c[2]))

    def decorator(self, c: Children) -> Any:
        return (c[1], c[2].value.comment)

    def function(self, c: Children) -> Any:
        params = c[5] or []
        return _decorated(doc.Function(c[2].value, params, c[-1].body, c[-3], [], c[3] or []), c[0], c[-1])

    def class_definition(self, c: Children) -> Any:
        bases = next((child for child in c[3:] if type(child) is list), [])
        for base in bases:
            if isinstance(base, Keyword):
                raise ParseError("a class takes no keyword arguments in a script", doc.position_of(base.name))
        return _decorated(doc.Class(c[2].value, c[-1].body, [], bases), c[0], c[-1])

    def type_parameters(self, c: Children) -> Any:
        return c[1]

    def parameter(self, c: Children) -> Any:
        return doc.Param(c[0].value, c[2], c[4])

    # Expressions

    def bare_single(self, c: Children) -> Any:
        return doc.Tuple(c[:1])

    def bare_tuple(self, c: Children) -> Any:
        return doc.Tuple(c[0])

    def conditional(self, c: Children) -> Any:
        return doc.Conditional(c[2], c[0], c[4])

    def lambda_expression(self, c: Children) -> Any:
        return doc.Lambda([name.value for name in c[1] or ()], c[-1])

    def named_expression(self, c: Children) -> Any:
        return doc.Named(c[0].value, c[2])

    def operation(self, c: Children) -> Any:
        return group(c[0])

    def prefixed_chain(self, c: Children) -> Any:
        return [*map(Prefix, c[0]), c[1]]

    def new_chain(self, c: Children) -> Any:
        c[0] = [c[0]]
        return self.longer_chain(c)

    def longer_chain(self, c: Children) -> Any:
        c[0] += c[1:] if len(c) == 3 else [c[1], *map(Prefix, c[2]), c[3]]
        return c[0]

    def two_words(self, c: Children) -> Any:
        return Token(c[0].type, f"{c[0]} {c[1]}")

    def attribute(self, c: Children) -> Any:
        return doc.Attr(c[0], c[2].value.name)

    def call(self, c: Children) -> Any:
        args: list[doc.Expr] = []
        keywords: dict[str, doc.Expr] = {}
        for argument in c[2] if len(c) > 3 else ():
            if type(argument) is Keyword:
                name = argument.name.name
                if name in keywords:
                    raise ParseError(f"the keyword '{name}' is given twice", doc.position_of(argument.name))
                keywords[name] = argument.value
            elif keywords and type(argument) is not doc.Starred:
                raise ParseError("a positional argument cannot follow a keyword", doc.position_of(argument))
            else:
                args.append(argument)
        if c[0].text in ("float", "complex") and not keywords:
            values = [arg.value if type(arg) is doc.Literal and not arg.grouped else None for arg in args]
            if (number := spelled_number(c[0].text, values)) is not None:
                return doc.Literal(number)
        return doc.Call(c[0], args, keywords)

    def keyword(self, c: Children) -> Any:
        return Keyword(c[0].value, c[2])

    def starred(self, c: Children) -> Any:
        return doc.Starred(c[1], str(c[0]))

    def index(self, c: Children) -> Any:
        indices = c[2]
        if len(indices) == 1:
            if len(c) == 5 and not isinstance(indices[0], doc.Slice | doc.Starred):
                single = doc.Tuple(indices)
                if start := doc.extent_of(indices[0]):
                    single.position = (*start[:2], c[3].end_line, c[3].end_column)
                indices = [single]
            elif type(indices[0]) is doc.Tuple and not indices[0].items:
                indices = []
        return doc.Index(c[0], indices)

    def slice(self, c: Children) -> Any:
        return doc.Slice(c[0], c[2], c[-1])

    def tuple_display(self, c: Children) -> Any:
        if len(c) != 3 or len(c[1]) > 1 or type(c[1][0]) is doc.Starred:
            return doc.Tuple(c[1] if len(c) > 2 else [])
        inner = c[1][0]
        if type(inner) is doc.Literal:
            inner = copy(inner)  # the fast lexer shares literals
            inner.grouped = True
        elif type(inner) is doc.Tuple:
            inner.grouped = True
        return inner

    def list_display(self, c: Children) -> Any:
        return doc.List(c[1] or [])

    def set_display(self, c: Children) -> Any:
        return doc.Set(c[1])

    def dict_display(self, c: Children) -> Any:
        return doc.Dict(c[1] or [])

    def entry(self, c: Children) -> Any:
        return (c[0], c[2])

    def joined_strings(self, c: Children) -> Any:
        values = [word.value.value for word in c[0]]
        for word, value in zip(c[0], values, strict=True):
            if type(value) is not type(values[0]):
                raise ParseError("bytes and a string cannot be joined", position_of_token(word))
        return doc.Literal(values[0][:0].join(values))


class _Line(NamedTuple):
    stmt: doc.Stmt
    ending: LineEnd


class PreciseBuilder:
    """Builds the same Docs from a precise lexer's tokens, and gives expressions their positions too."""

    def __getattr__(self, rule: str) -> Callable[[Children], Any]:
        build = getattr(Builder(), rule)

        def placed(children: Children) -> Any:
            result = build(children)
            if not isinstance(result, doc.Expr | doc.Param):
                return result
            position = doc.position_of(result)
            if position is None:
                result.position = _span(children)
            elif rule == "tuple_display":
                enclosed = doc.Enclosed(position)
                enclosed.outer = _span(children)
                result.position = enclosed
            return result

        return placed


def _span(children: Children) -> doc.Position:
    ends = [found for child in children for found in _ends(child)]
    return (*ends[0][:2], *ends[-1][2:])


def _ends(child: Any) -> list[doc.Position]:
    edges = (child[0], child[-1]) if type(child) is list and child else (child,)
    found = (position_of_token(edge) if isinstance(edge, Token) else doc.extent_of(edge) for edge in edges)
    return [position for position in found if position]


def _headed(stmt: S, block: Block) -> S:
    stmt.position, stmt.comment = block.header.position, block.header.comment
    return _ending_with(stmt, block.body)


def _ending_with(stmt: S, body: Any) -> S:
    stmt.position = stmt.position[:2] + body[-1].position[2:]
    return stmt


def _decorated(stmt: doc.Function | doc.Class, decorators: Children | None, block: Block) -> doc.Stmt:
    _headed(stmt, block)
    stmt.decorators = [decorator for decorator, _ in decorators or ()]
    stmt.comment = "; ".join(filter(None, [*(comment for _, comment in decorators or ()), stmt.comment])) or None
    return stmt


def _target(target: doc.Expr) -> doc.Expr:
    pending = [target]
    while pending:
        part = pending.pop()
        if isinstance(part, doc.Tuple | doc.List):
            pending += (item.value if type(item) is doc.Starred and item.op == "*" else item for item in part.items)
        elif not isinstance(part, doc.Id | doc.Index | doc.Attr):
            raise ParseError("only a name, an element or an attribute can be assigned to", doc.position_of(part))
    return target


def _module_name(name: doc.Expr) -> str:
    words = []
    while isinstance(name, doc.Attr):
        words.append(name.name)
        name = name.value
    if not isinstance(name, doc.Id):
        raise ParseError("expected the name of a module", doc.position_of(name))
    return ".".join([name.name, *reversed(words)])
