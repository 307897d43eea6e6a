"""MLIR's words, and finding where a type or an attribute ends by its brackets alone."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ...authoring import IncompleteError, ParseError

STRING = r'"(?:[^"\\\n]++|\\.)*+"'
SUFFIX = r"(?:\d+|[A-Za-z$._-][A-Za-z0-9$._-]*+)"
"""What follows `%`, `^`, `#` or `!`."""
WORD = r"[A-Za-z_][A-Za-z0-9_$.]*+"
UNKNOWN_VALUE = r"<<(?:UNKNOWN SSA|NULL) VALUE>>"
"""How MLIR prints an operand of broken IR."""
VALUE = rf"%{SUFFIX}(?:#\d+)?|{UNKNOWN_VALUE}"
RESULTS = rf"%{SUFFIX}(?:\s*:\s*\d+)?(?:\s*,\s*%{SUFFIX}(?:\s*:\s*\d+)?)*+\s*="
SYMBOL_NAME = rf"@(?:{WORD}|{STRING})"
GAP = r"(?:\s++|//[^\n]*+)*+"

STRING_OR_COMMENT = re.compile(rf"{STRING}|//[^\n]*")
CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}
ATTACHED = ("(", "[", "<")
"""What may follow the name of an operation directly. Before other tokens, a space is implied."""
_MARK = re.compile(rf"{STRING}|//[^\n]*|->|<=|[][(){{}}<>,\n\"]")
_WORD = re.compile(WORD)


def error_at(text: str, offset: int, message: str, length: int = 1) -> ParseError:
    """At the end of the text, it is that the text stops too soon."""
    at_end = not text[offset : offset + 1000].strip() and not text[offset:].strip()
    offset = len(text.rstrip()) if at_end else offset
    line, column = text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset)
    position = (line, column, line, column + length)
    return IncompleteError(f"the text stops here; {message}", position) if at_end else ParseError(message, position)


def unclosed(text: str, opening: int, offset: int) -> ParseError:
    line = text.count("\n", 0, opening) + 1
    return error_at(text, offset, f"expected '{CLOSERS[text[opening]]}' to close the '{text[opening]}' on line {line}")


def open_string(text: str, offset: int) -> ParseError:
    if "\n" not in text[offset:].rstrip():
        return error_at(text, len(text), "a string is not closed")
    return error_at(text, offset, "this string is not closed")


def end_of(text: str, start: int, stops: str = "") -> int:
    """The offset of the first of `stops` outside all brackets, of a bracket that closes an earlier one, or the end."""
    opened: list[int] = []
    for match in _MARK.finditer(text, start):
        mark = match[0]
        if mark in CLOSERS:
            opened.append(match.start())
        elif mark == '"':
            raise open_string(text, match.start())
        elif len(mark) > 1:
            continue
        elif not opened:
            if mark in stops or mark in ")]}>":
                return match.start()
        elif mark == CLOSERS[text[opened[-1]]]:
            opened.pop()
        elif mark in ")]}":
            raise unclosed(text, opened[-1], match.start())
    if opened:
        raise unclosed(text, opened[-1], len(text))
    return len(text)


def after_brackets(text: str, opening: int) -> int:
    end = end_of(text, opening + 1)
    if text[end : end + 1] != CLOSERS[text[opening]]:
        raise unclosed(text, opening, end)
    return end + 1


def items_in(text: str, opening: int) -> tuple[list[tuple[int, int]], int]:
    """The range of each item between some brackets, and the offset after them."""
    items, end = [], opening
    while end == opening or text[end : end + 1] == ",":
        start, end = end + 1, end_of(text, end + 1, ",")
        items.append((start, end))
    if text[end : end + 1] != CLOSERS[text[opening]]:
        raise unclosed(text, opening, end)
    is_empty = len(items) == 1 and not without_comments(text[opening + 1 : end]).strip()
    return [] if is_empty else items, end + 1


def comments_in(text: str) -> Iterator[str]:
    """Each without its `//`."""
    return (
        (each[2:].removeprefix(" ").rstrip() for each in STRING_OR_COMMENT.findall(text) if each[0] == "/")
        if "//" in text
        else iter(())
    )


def without_comments(text: str) -> str:
    return STRING_OR_COMMENT.sub(lambda each: each[0] * (each[0][0] == '"'), text) if "//" in text else text


def symbol_named(text: str) -> str:
    """For `@name` or `@"name"`."""
    return text[2:-1] if text[1] == '"' else text[1:]


def bare_or_quoted(name: str) -> str:
    return name if _WORD.fullmatch(name) else f'"{name}"'
