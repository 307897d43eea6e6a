"""Finding the text of each function in the text of its module."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Collection, Iterator
from functools import cache

from ...engine.formats import Format
from ...ir.modules import REST

BETWEEN, CONSTANTS, UNPLACED = "", "(constants)", "(module)"
"""Beside functions and `REST`: blank lines, the table of constants, and a rest that may still hold functions."""

Section = tuple[str, str]
"""A name and some whole lines, each with its line end."""

_TABLE = re.compile(r"(?:metadata = .*\n(?:[ \]}].*\n)*)+")
_BLANK = re.compile(r"\n+")
_DEFINED = re.compile(r" *(?:def +([^\s(\[]+)|(\w+) = )")
_SYMBOL = re.compile(r'^ *# symbol: ("(?:[^"\\]|\\.)*")$', re.MULTILINE)
_MENTIONED = re.compile(r'@([\w$.-]+)|"((?:[^"\\]|\\.)*)"')


def table_in(script: str) -> str:
    """The constants at the top of a script."""
    return match[0] if (match := _TABLE.match(script)) else ""


def sections_of(text: str, functions: Collection[str], rest: Collection[str], format: Format | None) -> list[Section]:
    """All of `text`, in order. `rest` has the lines that the module has without its functions."""
    table = table_in(text) if format is None else ""
    sections = [(CONSTANTS, table), *_sections(text, len(table), set(functions), rest, format)]
    unplaced = not {name for name, _ in sections}.issuperset(functions)
    return [(UNPLACED if unplaced and name == REST else name, lines) for name, lines in sections if lines]


def _sections(text: str, at: int, wanted: set[str], rest: Collection[str], format: Format | None) -> Iterator[Section]:
    met, lead = Counter[str](), "[#@]" if format is None else re.escape(format.comment or "\0")
    heads = re.compile(rf"(?P<lead>(?: *{lead}.*\n)*)(?P<line>(?P<indent> *).*)\n")  # after comments and decorators
    while at < len(text):
        if blank := _BLANK.match(text, at):
            yield BETWEEN, blank[0]
            at = blank.end()
            continue
        head = heads.match(text, at)
        assert head is not None
        name, end = REST, head.end()
        if head["line"] not in rest and head["line"].strip():
            block = _block(len(head["indent"])).match(text, end)
            end = block.end() if block else end
            for each in _names(head, is_script=format is None):
                if (numbered := f"{each}#{met[each] + 1}" if met[each] else each) in wanted:
                    name, met[each] = numbered, met[each] + 1
                    break
        yield name, text[at:end]
        at = end


@cache
def _block(indent: int) -> re.Pattern[str]:
    """What goes on from a line: those indented further, closing brackets, and the labels of blocks."""
    return re.compile(rf"(?:\n* {{{indent}}}[ )\]}}^].*\n)*+")


def _names(head: re.Match[str], *, is_script: bool) -> Iterator[str]:
    """Those that a line may define, the likeliest first."""
    if not is_script:
        yield from (each[1] or each[2] for each in _MENTIONED.finditer(head["line"]))
    elif defined := _DEFINED.match(head["line"]):
        symbol = _SYMBOL.search(head["lead"])
        yield json.loads(symbol[1]) if symbol else defined[1] or defined[2]
