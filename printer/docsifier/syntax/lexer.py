"""Text to the tokens of grammar/script.lark.

Printed IR repeats itself, so by default each distinct word, flat call and line is turned into tokens or Docs only
once. Those are shared and have no position. A `precise` lexer shares nothing and gives every token its position.
"""

from __future__ import annotations

import keyword
import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, repeat
from typing import Any

from lark import Token

from . import doc
from .errors import LimitError, Limits, ParseError
from .formatted import FStringReader
from .literals import number_value, string_value

# No pattern needs its closing quote, so none backtracks; `string_value` reports a string left open.
_STRING = "|".join(
    [rf"{q * 3}[^{q}\\]*(?:(?:\\.?|{q}(?!{q}{q}))[^{q}\\]*)*+(?:{q * 3})?" for q in "\"'"]
    + [rf"{q}[^{q}\\\n]*(?:\\.?[^{q}\\\n]*)*+{q}?" for q in "\"'"]
)
# Letters, digits, `_` and anything beyond ASCII. Said the other way round, it takes far longer to compile.
_NAME = r"[^\x00-@\[-^`{-\x7f][^\x00-/:-@\[-^`{-\x7f]*"
_DIGITS = r"0[xX][0-9a-fA-F_]*|0[oO]|(?:[0-9][0-9_]*\.?|\.[0-9])[0-9_]*(?:[eE][+-][0-9])?"
_NUMBER = rf"(?:{_DIGITS})(?:(?!(?:and|else|for|i[fns]|not|or)\b)\w)*+"  # Python reads `1if a else 2`
_OPERATOR = r"\.\.\.|->|:=|\*\*=?|//=?|<<=?|>>=?|[-+*/%@&|^<>=!]="
_PREFIXED_STRING = rf"[rRbBuUfF]{{0,2}}(?:{_STRING})"
_REST = rf"{_NUMBER}|{_OPERATOR}|#[^\n]*|\\\n|[^ \t\f\n]"
_FLAT = r'[\w, =]*(?:"\w*"(?:, \[[\w, ]*\])?)?'
_TUPLE_AND_WORD = r'\([\w., ]*(?:\(\w+\)[\w., ]*)*\)(?:, (?:\w+=)?"\w+")?'  # such as a shape and a dtype
_ATOM = rf"{_NAME}(?:\.{_NAME})*(?:\((?:{_FLAT}|{_TUPLE_AND_WORD})\)|\[{_FLAT}\])?"

_WORD = re.compile(rf"[ \t\f\n]*({_PREFIXED_STRING}|{_NAME}|{_REST})", re.DOTALL)
_CALLEE = rf"(?<!\.){_NAME}(?:\.{_NAME})+(?=\()"  # tried at each name of a chain, it would take quadratic time
_CALLEE_OR_WORD = re.compile(rf"[ \t\f\n]*({_PREFIXED_STRING}|{_CALLEE}|{_NAME}|{_REST})", re.DOTALL)
_PHRASE = re.compile(
    rf"[ \t\f\n]*([(),\[\]]|{_PREFIXED_STRING}|(?:def|class)[ \t]+{_NAME}|{_ATOM}|\.[ \t]*{_NAME}|{_REST})", re.DOTALL
)
_LINE = re.compile(rf"(?:[^\n\"'#\\]+|{_STRING}|#[^\n]*|\\\n?)*+", re.DOTALL)
_CONTINUES_BLOCK = re.compile(r"(?:else|elif|except|finally)\b")
_CONSTANTS = {"None": None, "True": True, "False": False, "...": ...}
_INDENT, _DEDENT = Token("INDENT", ""), Token("DEDENT", "")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_NESTING = dict.fromkeys("([{", 1) | dict.fromkeys(")]}", -1)
_CHAINING = {"+", "-", "*", "/", "//", "%", "&", "|", "^", "~", "<<", ">>", "not"}
_SPACE = " \t\f\n"
_TAB_SIZE = 8


@dataclass(slots=True)
class LineEnd:
    """What a NEWLINE token knows of the logical line that it ends."""

    position: doc.Position
    comment: str | None
    text: str
    known_lines: dict[str, doc.Stmt] | None
    """Where to record the statement, if a line with the same text can reuse it."""


def token(kind: str, text: str, value: Any = None) -> Token:
    made = Token(kind, text)
    made.value = value
    return made


class Lexer(dict[str, tuple[Token, ...]]):
    """The tokens of one text. As a dict, it remembers the tokens of each phrase."""

    def __init__(
        self,
        terminals: dict[str, str],
        parse_expression: Callable[[Iterator[Token]], doc.Expr],
        parse_field: Callable[[str], doc.Expr],
        limits: Limits,
        *,
        precise: bool,
        utf8_escapes: bool,
    ) -> None:
        self._terminals = terminals
        self._parse_expression = parse_expression
        self._parse_field = parse_field
        self._limits = limits
        self._precise = precise
        self._utf8_escapes = utf8_escapes
        self._known_lines: dict[str, doc.Stmt] | None = None if precise else {}
        self._indents: list[int] = []
        self._margins: list[int] = []  # the same, with a tab as one column
        self._matches: list[int] = []  # the levels at which `case` is a keyword
        self._comments: list[tuple[int, Token]] = []
        self._open: list[Token] = []

    def learn_from(self, earlier: Lexer) -> None:
        """Take over the phrases and the lines of another text."""
        self.update(earlier)
        self._known_lines = earlier._known_lines

    def script(self, text: str) -> Iterator[Token]:
        return chain.from_iterable(self._lines(text))

    def expression(self, text: str) -> Iterator[Token]:
        words = _WORD.findall(text.rstrip(_SPACE))
        return (self._word(word) for word in words if word != "\\\n" and word[0] != "#")

    def _lines(self, text: str) -> Iterator[list[Token]]:
        start, number, size = 0, 0, len(text)
        known_lines = self._known_lines
        decorated, tabs = False, "\t" in text
        while start < size:
            end = text.find("\n", start)
            end = size if end < 0 else end
            number += 1
            raw = text[start:end]
            line = raw.lstrip(" \t\f")
            column = len(raw) - len(line)
            indent = _indentation(raw[:column]) if "\t" in raw or "\f" in raw else column
            position = (number, column + 1, number, len(raw) + 1)
            if line.startswith("#"):
                self._comments.append((indent, self._comment(line, position)))
            elif line:
                tokens = self._layout(indent, position, decorated or _CONTINUES_BLOCK.match(line) is not None)
                if tabs:
                    self._check_tabs(len(raw[:column].rpartition("\f")[2]), position)
                decorated = line[0] == "@"
                known = known_lines.get(line) if known_lines else None
                if known is None or len(line) + len(self._indents) > self._limits.max_depth:
                    end, number = self._logical_line(text, start + column, position, tokens)
                else:
                    again = replace(known)
                    again.position = position
                    tokens.append(token("KNOWN_LINE", "", again))
                yield tokens
            start = end + 1
        yield self._layout(self._indents[0] if self._indents else 0, (number, 1, number, 1), False)

    def _comment(self, line: str, position: doc.Position) -> Token:
        comment = doc.Comment(_comment_body(line))
        comment.position = position
        return self._placed(token("COMMENT_LINE", line, comment), position)

    def _layout(self, indent: int, position: doc.Position, mid_statement: bool) -> list[Token]:
        """The INDENT, DEDENT and comment tokens that come before a line of code."""
        indents, comments = self._indents, self._comments
        tokens: list[Token] = []
        if not indents:
            indents.append(indent)  # a script may be indented as a whole
        if indent > indents[-1]:
            indents.append(indent)
            self._check_depth(0, position)
            tokens.append(self._placed(Token("INDENT", ""), position) if self._precise else _INDENT)
        while indent < indents[-1]:
            # Comments as deep as the block that ends belong to it.
            if comments:
                inside = next((i for i, (depth, _) in enumerate(comments) if depth < indents[-1]), len(comments))
                tokens += (comment for _, comment in comments[:inside])
                del comments[:inside]
            indents.pop()
            if not indents or indent > indents[-1]:
                raise ParseError("this line's indentation matches no enclosing block", position)
            tokens.append(self._placed(Token("DEDENT", ""), position) if self._precise else _DEDENT)
        if comments and not mid_statement:
            tokens += (comment for _, comment in comments)
            comments.clear()
        return tokens

    def _check_tabs(self, margin: int, position: doc.Position) -> None:
        margins, level = self._margins, len(self._indents) - 1
        if margins[level] != margin if level < len(margins) else margins and margin <= margins[-1]:
            raise ParseError("this line's depth depends on how wide a tab is; indent with spaces alone", position)
        margins[level:] = [margin]

    def _mark_soft_keyword(self, tokens: list[Token], first: int) -> None:
        """`match` and `case` are names, except at the start of those statements."""
        level, matches = len(self._indents), self._matches
        while matches and matches[-1] > level:
            matches.pop()
        if tokens[first] == "case" and matches[-1:] == [level]:
            tokens[first].type = "CASE"
        elif tokens[first] == "match" and tokens[-2] == ":":
            tokens[first].type = "MATCH"
            matches.append(level + 1)

    def _logical_line(self, text: str, start: int, first: doc.Position, tokens: list[Token]) -> tuple[int, int]:
        """Add the tokens from `start` until all brackets close. Returns the offset and the number of the last line."""
        number, depth, begin = first[0], 0, start
        comments, before = [], len(tokens)
        while True:
            end = _LINE.match(text, start).end()  # type: ignore[union-attr]
            stop = start + len(text[start:end].rstrip(_SPACE))
            if stop < end and text[stop - 1 : stop + 1] == "\\\n":
                stop += 1  # the line is continued, by an empty one
            words = (_WORD if self._precise else _PHRASE).findall(text, start, stop)
            if words and words[-1][0] == "#":
                comments.append(_comment_body(words.pop()))
            if self._precise:
                tokens += self._placed_words(words, text, start, number)
                depth = len(self._open)
            else:
                if depth + stop - start + len(self._indents) > self._limits.max_depth:
                    self._check_brackets(words, depth, first)
                    self._check_chains(words, first)
                tokens += chain.from_iterable(map(self.__getitem__, words))
                depth += sum(map(_NESTING.get, words, repeat(0)))
            number += text.count("\n", start, end)
            if end == len(text) and text.endswith("\\\n") and words[-1:] == ["\\\n"] and depth <= 0:
                raise ParseError("nothing follows the last backslash; is the text cut short?")
            if depth <= 0 or end == len(text):
                break
            start, number = end + 1, number + 1
        if self._open:
            opener = self._open[-1]
            raise ParseError(f"this '{opener}' is never closed; is the text cut short?", position_of_token(opener))
        last = end - text.rfind("\n", 0, end)
        reusable = self._known_lines if number == first[0] else None
        ending = LineEnd((first[0], first[1], number, last), "; ".join(comments) or None, text[begin:end], reusable)
        tokens.append(token("NEWLINE", "", ending))
        if self._precise:
            self._placed(tokens[-1], (number, last, number, last + 1))
            self._mark_soft_keyword(tokens, before)
        return end, number

    def _placed_words(self, words: list[str], text: str, offset: int, number: int) -> Iterator[Token]:
        margin = text.rfind("\n", 0, offset)
        for word in words:
            offset = text.index(word, offset)
            first_line, column = number, offset - margin
            if "\n" in word:
                number, margin = number + word.count("\n"), offset + word.rindex("\n")
            offset += len(word)
            position = (first_line, column, number, offset - margin)
            if word == "\\\n":
                continue
            try:
                made = self._placed(self._word(word, position), position)
            except ParseError as error:
                raise ParseError(error.message, position) from None
            if made.value is not None:
                made.value.position = position
            self._match_brackets(made, position)
            yield made

    def _match_brackets(self, word: Token, position: doc.Position) -> None:
        if word in _CLOSERS:
            self._open.append(word)
            self._check_depth(len(self._open), position)
        elif str(word) in (")", "]", "}"):
            if not self._open:
                raise ParseError(f"this '{word}' closes nothing", position)
            opener = self._open.pop()
            if _CLOSERS[opener] != str(word):
                raise ParseError(f"this '{word}' does not match the '{opener}' on line {opener.line}", position)

    def _check_brackets(self, phrases: list[str], depth: int, position: doc.Position) -> None:
        for phrase in phrases:
            if phrase in _CLOSERS:
                depth += 1
                self._check_depth(depth, position)
            elif phrase[-1] in ")]}":
                depth -= len(phrase) == 1  # a longer phrase holds its own opener
                self._check_depth(depth + 1, position)
                if "((" in phrase and phrase[0] not in "\"'":
                    self._check_depth(depth + 2 + bool(re.search(r"\(\(.*\(", phrase)), position)

    def _check_chains(self, phrases: list[str], position: doc.Position) -> None:
        """Refuse, before it is parsed, what is deep without brackets: a run of one operator, or a grid of loops."""
        if phrases[:1] == ["for"] and "in" in phrases:
            self._check_depth(phrases.index("in") // 2, position)
        operator, run = "", 0
        for phrase in phrases:
            if phrase in _CHAINING:
                operator, run = phrase, run + 1 if phrase == operator else 1
                if run > self._limits.max_depth:
                    raise too_deep(self._limits, position)
            elif phrase in self._terminals:
                run = 0

    def _check_depth(self, brackets: int, position: doc.Position) -> None:
        if brackets + len(self._indents) - 1 > self._limits.max_depth:
            raise too_deep(self._limits, position)

    def _placed(self, made: Token, position: doc.Position) -> Token:
        made.line, made.column, made.end_line, made.end_column = position
        return made

    def __missing__(self, phrase: str) -> tuple[Token, ...]:
        is_word = phrase in self._terminals or phrase.isidentifier()
        words = [phrase] if is_word else [] if phrase == "\\\n" else _CALLEE_OR_WORD.findall(phrase)
        tokens = (self._word(phrase),) if len(words) == 1 else tuple(chain.from_iterable(map(self.__getitem__, words)))
        if len(tokens) > 1 and tokens[0].type in ("NAME", "KNOWN_ATOM"):
            is_name = phrase.isascii() and all(each.type in ("NAME", "DOT") for each in tokens)
            atom = doc.dotted(phrase) if is_name else self._parse_expression(iter(tokens))
            tokens = (token("KNOWN_ATOM", phrase, atom),)
        self[phrase] = tokens
        return tokens

    def _word(self, word: str, position: doc.Position | None = None) -> Token:
        if word in self._terminals:
            return token(self._terminals[word], word, doc.Literal(_CONSTANTS[word]) if word in _CONSTANTS else None)
        if word.isidentifier():
            name = word if word.isascii() else unicodedata.normalize("NFKC", word)
            if keyword.iskeyword(word):  # only the precise parser has a rule with it
                raise ParseError(f"did not expect '{word}' here")
            if keyword.iskeyword(name):
                raise ParseError(f"'{word}' is another spelling of the keyword '{name}', and cannot be a name")
            return token("NAME", word, doc.Id(name))
        try:
            if word.lstrip("rRbBuUfF")[:1] in ("'", '"'):
                if "f" in word[:2].lower() and word[0] not in "'\"":
                    return token("STRING", word, self._fstring(word, position))
                long = word.endswith(('"""', "'''")) and word.lstrip("rRbBuU")[:3] == word[-3:]
                return token("STRING", word, doc.Literal(string_value(word, self._utf8_escapes), long))
            if word.lstrip(".")[:1].isdigit() and word.isascii():
                return token("NUMBER", word, doc.Literal(number_value(word)))
        except ParseError as error:
            raise ParseError(f"in this f-string: {error.message}") from None
        except ValueError as error:
            raise ParseError(str(error)) from None
        if len(word) > 1 and word[-1] == "=":
            return token("AUGMENTED", word)
        odd = next((char for char in word if not f"a{char}".isidentifier()), word[0])
        name = unicodedata.name(odd, f"U+{ord(odd):04X}").lower()
        raise ParseError(f"unexpected character {odd!a} ({name})")

    def _fstring(self, word: str, position: doc.Position | None) -> doc.FString:
        line, column, done = (*position[:2], 0) if position else (1, 1, 0)

        def parse(start: int, end: int) -> doc.Expr:
            nonlocal line, column, done
            value = self._parse_field(f"({word[start:end]})")
            if position:
                passed, done = word[done : start - 1], start - 1
                line += passed.count("\n")
                column = len(passed) - passed.rindex("\n") if "\n" in passed else column + len(passed)
                _move(value, line, column)
            return value

        return FStringReader(word, self._utf8_escapes, parse).read()


def _move(expr: doc.Expr, line: int, column: int) -> None:
    """Give an expression that was parsed on its own the positions of a text that starts at this line and column."""

    def moved(at: doc.Position) -> doc.Position:
        return (
            at[0] + line - 1,
            at[1] + (column - 1) * (at[0] == 1),
            at[2] + line - 1,
            at[3] + (column - 1) * (at[2] == 1),
        )

    for each in doc.walk(expr):
        if isinstance(position := doc.position_of(each), doc.Enclosed):
            each.position = doc.Enclosed(moved(position))
            each.position.outer = moved(position.outer)
        elif position:
            each.position = moved(position)


def too_deep(limits: Limits, position: doc.Position | None) -> ParseError:
    return LimitError(f"nested more than {limits.max_depth:,} levels deep; raise max_depth to read it", position)


def position_of_token(word: Token) -> doc.Position | None:
    if word.line is None:
        return None
    return (word.line, word.column or 1, word.end_line or word.line, word.end_column or 1)


def _indentation(margin: str) -> int:
    return len(margin.rpartition("\f")[2].expandtabs(_TAB_SIZE))


def _comment_body(comment: str) -> str:
    return comment[1:].removeprefix(" ").rstrip()
