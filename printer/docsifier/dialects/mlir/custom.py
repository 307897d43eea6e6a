"""Reading an operation in custom syntax without its grammar.

Three things are told from the text around them: where the operation ends, which braces are regions, and which values
it introduces. A wrong guess still writes back as the same tokens.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from .cursor import Cursor
from .nodes import REGION, SYMBOL, Region, Symbol, Target, Token, Value
from .scanning import (
    ATTACHED,
    CLOSERS,
    GAP,
    RESULTS,
    STRING,
    STRING_OR_COMMENT,
    SUFFIX,
    SYMBOL_NAME,
    VALUE,
    WORD,
    after_brackets,
    comments_in,
    open_string,
    symbol_named,
    unclosed,
)  # fmt: skip
from .traits import CALLEES, DEFINES_SYMBOL, TERMINATOR

_MARK = re.compile(rf'{STRING}|//[^\n]*|{VALUE}|\^{SUFFIX}|{SYMBOL_NAME}|->|<=|(?<=\s)<\s|\bloc\(|[][(){{}}<>\n"]')
_GAP = re.compile(GAP)
_WORD = re.compile(WORD)
_ENDS = re.compile(rf"\Z|\}}|\{{-#|[#!]{SUFFIX}\s*=|{STRING}\s*\(|{RESULTS}{GAP}(?:{STRING}\s*\(|{WORD})")
_ANOTHER = re.compile(rf"{RESULTS}\s*(?:{STRING}\s*\(|[a-z_]\w*\.[a-z_])")
_LABEL = re.compile(rf"\^{SUFFIX}\s*")
_COLON = re.compile(r"\s*:")
_OPENS_REGION = re.compile(rf"\{{{GAP}(?:\^|{RESULTS}|{STRING}\s*\(|{WORD}(?!{GAP}[=,}}:]))")
_LONE_WORD = re.compile(rf"\{{({GAP})({WORD})?{GAP}\}}")
_BEFORE_DICTIONARY = re.compile(r"\b(?:attributes|attrs)\s*$")
_BINDS = re.compile(rf"\s*=(?!=)|\s+loc\(|(?:\s*,\s*%{SUFFIX}){{0,64}}\s*\)\s*(?:=|in\b)|(?:\s*:\s*[^\s,()]+)?\s+in\b")
_AFTER_BINDING_WORD = re.compile(r"(?:\bas|->)\s*$")
_LINE_BREAK = re.compile(r"([(\[]?)\s*\n\s*([)\]]?)")

_BARE_OPS = frozenset({"return", "call", "call_indirect", "module", "yield"})
_KEYWORDS = frozenset({
    "attributes", "case", "cond", "default", "do", "else", "init", "ins", "into", "iter_args", "loc", "outs", "reducer",
    "shared_outs", "step", "to", "combiner", "atomic", "cleanup", "blocks", "threads",
})  # fmt: skip
_BINDS_PLAINLY = re.compile(r"(?:scf|affine)\.\w+|linalg\.generic")
"""Operations that introduce values only as in `%i = ...` and `(%i, %j) in ...`."""


class _Mention(NamedTuple):
    position: int
    written: str
    offset: int
    before: str


class CustomReader:
    """Reads from after the name of one operation. `region()` reads one at the cursor."""

    def __init__(self, cursor: Cursor, name: str, start: int, region: Callable[[], Region], *, in_module: bool) -> None:
        self._cursor, self._name, self._start, self._region, self._in_module = cursor, name, start, region, in_module
        self._tokens: list[Any] = []
        self._regions: list[Region] = []
        self._bound: list[Value] = []
        self._waiting: list[_Mention] = []
        self._symbol: tuple[int, str] | None = None
        self._outer = cursor.scopes[-1]
        self._pieces: list[str] = []  # of the text since the last token, up to `cursor.at`

    def read(self, *, has_results: bool) -> dict[str, Any]:
        """The fields of the operation, but for its name, results and location."""
        cursor, text = self._cursor, self._cursor.text
        opened: list[int] = []
        at = cursor.at
        while match := _MARK.search(text, at):
            mark, start, at = match[0], match.start(), match.end()
            first, in_angles = mark[0], bool(opened) and text[opened[-1]] == "<"
            if first == "\n" or mark[:2] == "//":
                if not opened and self._ends_before(start):
                    end = start
                    break
                if first == "/":
                    self._pieces.append(text[cursor.at : start])
                    cursor.comments += comments_in(mark)
                    cursor.at = at
            elif first == "%" or mark[:2] == "<<":
                if not opened and text[start - 1] == " " and _ANOTHER.match(text, start):
                    end = start
                    break
                if not in_angles or cursor.is_visible(mark):
                    before = self._add(start, at, None)
                    self._waiting.append(_Mention(len(self._tokens) - 1, mark, start, before))
            elif first == "^" and not in_angles:
                self._add(start, at, Target(cursor.target(mark, self._outer)))
            elif first == "@":
                if self._is_first_symbol(start, at, opened) and (self._name in CALLEES or not has_results):
                    self._add(start, at, Symbol(symbol_named(mark)))
                    self._symbol = len(self._tokens) - 1, mark
            elif mark == "loc(":
                after = after_brackets(text, at - 1)
                if not opened and self._ends_before(after) and "%" not in STRING_OR_COMMENT.sub("", text[at:after]):
                    end = start
                    break
                opened.append(at - 1)
            elif first == "{" and not in_angles and self._is_region(start, nested=bool(opened)):
                self._add(start, start, REGION)
                self._resolve(for_region=True)
                outside, cursor.comments = cursor.comments, []
                self._regions.append(self._region())
                at, cursor.comments = cursor.at, outside + cursor.comments
            elif mark in CLOSERS:
                opened.append(start)
            elif mark == '"':
                raise open_string(text, start)
            elif mark == ">" and in_angles:
                opened.pop()
            elif mark in ")]}":
                while opened and text[opened[-1]] == "<":
                    opened.pop()
                if not opened:
                    end = start
                    break
                if CLOSERS[text[opened[-1]]] != mark:
                    raise unclosed(text, opened[-1], start)
                opened.pop()
        else:
            end = len(text)
            if opened:
                raise unclosed(text, opened[-1], end)
        return self._finish(end)

    def _finish(self, end: int) -> dict[str, Any]:
        cursor = self._cursor
        cursor.at += len(last := cursor.text[cursor.at : end].rstrip())
        self._add_text("".join([*self._pieces, last]).rstrip())
        self._resolve(for_region=False)
        if self._bound:
            cursor.close_scope()
        symbol = None
        if self._symbol is not None and self._name not in CALLEES:
            position, written = self._symbol
            if self._regions or self._in_module or DEFINES_SYMBOL.fullmatch(self._name):
                symbol, self._tokens[position] = symbol_named(written), SYMBOL
            else:
                self._tokens[position] = written
        tokens = self._joined() if symbol is None and self._symbol is not None else self._tokens
        made: list[Token] = [cursor.texts.token(each) if type(each) is str else each for each in tokens]
        return {"symbol": symbol, "bound": tuple(self._bound), "tokens": tuple(made), "regions": tuple(self._regions)}

    def _joined(self) -> list[Any]:
        tokens: list[Any] = []
        for token in self._tokens:
            if type(token) is str and tokens and type(tokens[-1]) is str:
                tokens[-1] += token
            else:
                tokens.append(token)
        return tokens

    def _add(self, start: int, end: int, token: object) -> str:
        """Returns the text before the token."""
        cursor = self._cursor
        before = "".join([*self._pieces, cursor.text[cursor.at : start]])
        self._add_text(before)
        self._tokens.append(token)
        self._pieces, cursor.at = [], end
        return before

    def _add_text(self, text: str) -> None:
        if "\n" in text:
            text = _LINE_BREAK.sub(lambda each: each[1] + " " * (not each[1] and not each[2]) + each[2], text)
        if not self._tokens and not text.lstrip().startswith(ATTACHED):
            text = text.lstrip()
        if text:
            self._tokens.append(text)

    def _is_first_symbol(self, start: int, end: int, opened: list[int]) -> bool:
        text = self._cursor.text
        return not (self._tokens or opened or text.startswith("::", end) or text.endswith("::", 0, start))

    def _resolve(self, *, for_region: bool) -> None:
        """Tell the values met so far to be uses or definitions."""
        cursor, text = self._cursor, self._cursor.text
        is_named = self._symbol is not None and not self._regions and self._name not in CALLEES
        is_function = is_named and DEFINES_SYMBOL.fullmatch(self._name) is not None
        in_signature = is_function or (is_named and (for_region or self._in_module))
        for position, written, offset, before in self._waiting:
            end = offset + len(written)
            define: Callable[[str, int], Value] | None = None
            if written[0] != "%" or "#" in written or offset in cursor.uses:
                pass
            elif in_signature and _COLON.match(text, end) and (is_function or not cursor.is_visible(written)):
                define = cursor.define
            elif for_region and not cursor.is_visible(written):
                if _BINDS.match(text, end) or _AFTER_BINDING_WORD.search(before[-16:]):
                    define = cursor.define
                elif not _BINDS_PLAINLY.fullmatch(self._name):
                    define = cursor.guess
            if define is not None and not self._bound:
                cursor.open_scope()
            self._tokens[position] = value = define(written, offset) if define else cursor.use(written)
            if define is not None:
                self._bound.append(value)
        self._waiting = []

    def _is_region(self, start: int, *, nested: bool) -> bool:
        text = self._cursor.text
        if _BEFORE_DICTIONARY.search(text, max(0, start - 24), start):
            return False
        if lone := _LONE_WORD.match(text, start):
            return not nested if lone[2] is None else "\n" in lone[1] or TERMINATOR.fullmatch(lone[2]) is not None
        return _OPENS_REGION.match(text, start) is not None

    def _ends_before(self, offset: int) -> bool:
        """Whether what comes next, after any gap, is no part of this operation."""
        text = self._cursor.text
        gap = _GAP.match(text, offset)
        assert gap is not None
        at, last = gap.end(), offset - 1
        while text[last] in " \t":
            last -= 1
        goes_on = text[last] in ",:=" or text.endswith("->", 0, last + 1)
        if goes_on and at < len(text) and text[at] != "}":
            return False
        if _ENDS.match(text, at):
            return True
        if label := _LABEL.match(text, at):
            at = after_brackets(text, label.end()) if text.startswith("(", label.end()) else label.end()
            return _COLON.match(text, at) is not None
        word = _WORD.match(text, at)
        if word is None or word[0] in _KEYWORDS:
            return False
        indents = (each - text.rfind("\n", 0, each) for each in (at, self._start))
        return "." in word[0] or word[0] in _BARE_OPS or next(indents) <= next(indents)
