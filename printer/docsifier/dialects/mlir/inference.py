"""The likely types of values in custom syntax, which the reducer needs to put one value in another's place.

They are read off the conventions of MLIR's own dialects. A wrong one costs a test, since the candidate does not parse.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ...authoring import ParseError, replace, rewrite, walk
from .nodes import CustomOp, Text, Value
from .scanning import STRING, items_in
from .traits import is_return

_MARK = re.compile(rf"{STRING}|->|<=|>=|[][(){{}}<>:,]| (?:to|into|from) ")
_SHAPED = re.compile(r"((?:tensor|memref|vector)<(?:[\d?*\[\]]+x)*)([^,]*?)(?:, .*)?>")
_INDEX = re.compile(r"\w+\.(?:dim|rank)|affine\.(?:apply|min|max)|gpu\.\w+_(?:id|dim)|index\.(?!cmp|cast|bool)\w+")
_COMPARISON = re.compile(r"\w+\.(?:cmp[if]?|[if]cmp)")
_ELEMENT = re.compile(r"(?:memref|affine)\.load|tensor\.extract")


def with_likely_types(ir: object) -> Any:
    types: dict[int, str] = {}
    for op in walk(ir):
        if isinstance(op, CustomOp):
            with suppress(ParseError):
                types |= {id(value): text for value, text in _types_in(op, types) if text}

    def typed(node: object) -> object:
        is_new = type(node) is Value and node.type is None and id(node) in types
        return replace(node, type=Text(types[id(node)])) if is_new else None

    return rewrite(ir, typed)


def outermost(text: str) -> Iterator[tuple[str, int, int]]:
    """The colons, commas, arrows and words such as `to` outside all brackets, and the first brace or closer there."""
    depth = 0
    for match in _MARK.finditer(text):
        mark = match[0].strip()
        if mark in ("(", "[", "{", "<"):
            yield from [(mark, *match.span())] * (mark == "{" and not depth)
            depth += 1
        elif mark in (")", "]", "}", ">"):
            yield from [(mark, *match.span())] * (not depth)
            depth = max(0, depth - 1)
        elif not depth and mark[0] != '"':
            yield mark, *match.span()


def _listed(text: str) -> list[str]:
    """The types that a text begins with."""
    text = text.strip()
    end = next((start for mark, start, _ in outermost(text) if mark != ","), len(text))
    inner = text[:end].strip() if text.startswith("(") else f"({text[:end]})"
    return [inner[start:stop].strip() for start, stop in items_in(inner, 0)[0]]


def _types_in(op: CustomOp, known: dict[int, str]) -> Iterator[tuple[Value, str | None]]:
    text = "".join(each.text if type(each) is Text else "%" if type(each) is Value else "{}" for each in op.tokens)
    after = {mark: _listed(text[end:]) for mark, _, end in outermost(text) if mark in (":", "->", "to", "into")}
    bound = set(map(id, op.bound))
    for value, following, other in zip(op.tokens, op.tokens[1:], [*op.tokens[2:], None], strict=False):
        if type(value) is Value and id(value) in bound and type(following) is Text:
            bound.remove(id(value))
            if following.text.lstrip().startswith(":"):
                yield value, next(iter(_listed(following.text.lstrip()[1:])), None)
            elif op.name != "scf.for" and following.text.strip() == "=" and type(other) is Value:
                yield value, other.type.text if other.type else known.get(id(other))
            elif op.name == "scf.for" and value is not op.bound[0]:
                yield value, next(iter(after.get("->", [])[op.bound.index(value) - 1 :]), None)
            elif op.name.startswith(("scf.", "affine.")):
                yield value, after.get(":", ["index"])[0]
    if is_return(op):
        yield from zip([each for each in op.tokens if type(each) is Value], after.get(":", ()), strict=False)
    results = after.get("->") or [_of_one_result(op.name, after)] * (len(op.results) == 1) or after.get(":", [])
    yield from zip(op.results, results, strict=True) if len(results) == len(op.results) else ()


def _of_one_result(name: str, after: dict[str, list[str]]) -> Any:
    if _INDEX.fullmatch(name):
        return "index"
    if ":" not in after:
        return "i1" if name == "arith.constant" else None
    last = (after.get("to") or after.get("into") or after[":"] or [""])[-1]
    shaped = _SHAPED.fullmatch(last)
    if _COMPARISON.fullmatch(name):
        return f"{shaped[1]}i1>" if shaped else "i1"
    return shaped[2] if shaped and _ELEMENT.fullmatch(name) else last
