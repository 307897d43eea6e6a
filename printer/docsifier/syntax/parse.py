"""Text to Docs, through lark and the files in grammar/."""

from __future__ import annotations

import contextlib
import functools
import importlib
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lark import Lark, Token, UnexpectedToken
from lark.lexer import Lexer as LarkLexer

from . import doc
from .builder import Builder, PreciseBuilder
from .errors import LimitError, Limits, ParseError
from .lexer import Lexer, position_of_token
from .precedence import BINARY
from .size import check_size

_LAYOUT_WORDS = {
    "NEWLINE": "the end of the line",
    "INDENT": "an indented block",
    "DEDENT": "the end of the block",
    "$END": "the end of the text",
    "COMMENT_LINE": "a comment",
}
_SHARED_TERMINALS = {
    **dict.fromkeys(BINARY, "OPERATOR"),
    **dict.fromkeys(["None", "True", "False"], "CONSTANT"),
    **dict.fromkeys(["pass", "break", "continue"], "LONE_KEYWORD"),
}
_LIKELY_FIXES = (":", ")", "]", "}", ",", "in", "else", "def", "import", "except", "finally")
_DEEPEST_EXPLAINED = 200  # trying each terminal copies the parser's stack


class _Tokens(LarkLexer):
    """Lets lark take tokens that are already made."""

    def __init__(self, _configuration: object) -> None:
        pass

    def lex(self, tokens: Any) -> Any:  # type: ignore[override]
        return tokens


@functools.cache
def _parser(precise: bool) -> tuple[Lark, dict[str, str]]:
    """The parser, and the terminal that each keyword and operator is."""
    folder = Path(str(importlib.import_module("docsifier.grammar").__file__)).parent
    files = ["script.lark", "handwritten.lark"] if precise else ["script.lark"]
    # Lark unpickles its cache, so that goes beside the bytecode, where only those who can change the package write.
    cache = folder / "__pycache__" / f"{files[-1]}.{sys.implementation.cache_tag}.cache"
    with contextlib.suppress(OSError):
        cache.parent.mkdir(exist_ok=True)
    parser = Lark(
        "".join((folder / name).read_text("utf-8") for name in files),
        parser="lalr",
        lexer=_Tokens,
        start=["script", "expression"],
        keep_all_tokens=True,
        transformer=PreciseBuilder() if precise else Builder(),
        cache=str(cache),
    )
    own = {terminal.pattern.value: terminal.name for terminal in parser.terminals if terminal.pattern.type == "str"}
    return parser, _SHARED_TERMINALS | own


def normalise_line_ends(text: str) -> str:
    text = text.removeprefix("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def parse_script(
    text: str,
    *,
    precise: bool = False,
    utf8_escapes: bool = False,
    limits: Limits | None = None,
    memo: dict[Any, Any] | None = None,
) -> list[doc.Stmt]:
    """The statements of `text`. Each has a position; with `precise`, so has every expression.

    Texts that are given the same `memo` share the Docs of their common lines, which must then not be changed.
    """
    limits = limits or Limits()
    check_size(text, limits)
    text = normalise_line_ends(text)
    if "\0" in text:
        before = text[: text.index("\0")]
        line, column = before.count("\n") + 1, len(before) - before.rfind("\n")
        error = ParseError(
            r"unexpected character '\x00'; in a string, write that escape", (line, column, line, column + 1)
        )
        raise error.locate(text, error.filename)
    parser, lexer = _prepare(precise, utf8_escapes, limits)
    if memo is not None and not precise:
        if earlier := memo.get((Lexer, utf8_escapes)):
            lexer.learn_from(earlier)
        memo[Lexer, utf8_escapes] = lexer
    try:
        statements: list[doc.Stmt] = _run(parser, lexer.script(text), "script")
    except ParseError as error:
        if precise or isinstance(error, LimitError):
            error.position = error.position or _end_of(text)
            raise error.locate(text, error.filename) from None
    else:
        return statements
    return parse_script(text, precise=True, utf8_escapes=utf8_escapes, limits=limits)  # with all the rules, and columns


def _end_of(text: str) -> doc.Position:
    text = text.rstrip(" \t\f\n")
    line, column = text.count("\n") + 1, len(text) - text.rfind("\n")
    return (line, column, line, column + 1)


def parse_expression(text: str) -> doc.Expr:
    """The Doc of one expression, without positions."""
    parser, lexer = _prepare(False, False, Limits())
    expression: doc.Expr = _run(parser, lexer.expression(normalise_line_ends(text)), "expression")
    return expression


def _prepare(precise: bool, utf8_escapes: bool, limits: Limits) -> tuple[Lark, Lexer]:
    parser, terminals = _parser(precise)
    parse_atom = functools.partial(_run, parser, start="expression")

    def parse_field(text: str) -> doc.Expr:
        lexer = _prepare(precise, utf8_escapes, limits)[1]
        (stmt,) = _run(parser, lexer.script(text), "script")
        return doc.Literal(stmt.text) if type(stmt) is doc.DocString else stmt.value

    return parser, Lexer(terminals, parse_atom, parse_field, limits, precise=precise, utf8_escapes=utf8_escapes)


def _run(parser: Lark, tokens: Iterator[Token], start: str) -> Any:
    try:
        return parser.parse(tokens, start)
    except UnexpectedToken as error:
        position = None if error.token.type == "$END" else position_of_token(error.token)
        raise ParseError(_explain(error), position) from None


def _explain(error: UnexpectedToken) -> str:
    word, expected = error.token, error.expected
    terminals = _parser(True)[1]
    if word.type == "INDENT":
        return "this line is indented, but no block starts here"
    if "INDENT" in expected:
        return "expected an indented block after the ':'"
    if "CASE" in expected and "NAME" not in expected:
        return "expected a 'case' of the 'match' above"
    found = _LAYOUT_WORDS.get(word.type) or repr(word[:40])
    if "KNOWN_LINE" in expected and "NAME" in expected:
        return f"expected a statement, found {found}"
    if "NAME" in expected:
        return f"expected {'an expression' if 'NUMBER' in expected else 'a name'}, found {found}"
    accepted = _acceptable(error)
    if terminals["is"] in accepted:
        accepted = accepted - {terminals["in"]}  # as an operator, it is no likelier than the others
    options = [f"'{fix}'" for fix in _LIKELY_FIXES if terminals[fix] in accepted]
    if "NEWLINE" in accepted:
        options = [_LAYOUT_WORDS["NEWLINE"]]
    return f"expected {' or '.join(options[:3])}, found {found}" if options else f"did not expect {found} here"


def _acceptable(error: UnexpectedToken) -> set[str]:
    """The terminals that could really come next. An LALR table alone lists more."""
    parser = error.interactive_parser
    if parser is None or len(parser.parser_state.state_stack) > _DEEPEST_EXPLAINED:
        return error.expected
    return set(parser.accepts())  # type: ignore[no-untyped-call]
