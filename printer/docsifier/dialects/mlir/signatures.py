"""Keeping a function's type in step with its arguments and with what it returns, while the reducer edits those."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from ...authoring import ParseError, replace
from .inference import outermost
from .nodes import Block, CustomOp, Op, Region, Slot, Text, Value
from .scanning import after_brackets
from .traits import is_return, operands_of

Signature = tuple[list[str | None], list[str | None]]

_AFTER_RESULTS = re.compile(r"\s+(?:attributes|kernel)\b.*|\s*$")


def type_of(value: Value) -> str | None:
    return None if value.type is None else value.type.text


def operations_of(region: Region) -> list[Any]:
    """Of all its blocks."""
    return [op for each in region.body for op in (each.body if type(each) is Block else [each])]


def parameters_of(function: Op | CustomOp) -> tuple[Value, ...]:
    return function.bound if isinstance(function, CustomOp) else function.regions[0].args


def signature_of(function: Op | CustomOp) -> Signature | None:
    """None if its returns disagree."""
    returned = [list(map(type_of, operands_of(op))) for op in operations_of(function.regions[0]) if is_return(op)]
    if any(each != returned[0] for each in returned):
        return None
    return list(map(type_of, parameters_of(function))), next(iter(returned), [])


def returning(op: Any, values: Sequence[Value]) -> Any:
    """A return of other values, or None if their types are not known."""
    types = list(map(type_of, values))
    if None in types or (op.name == "llvm.return" and len(values) > 1):
        return None
    if isinstance(op, Op):
        return replace(op, operands=tuple(values), operand_types=None)
    tokens = [each for value in values for each in (value, Text(", "))][:-1]
    return replace(op, tokens=(*tokens, Text(f" : {', '.join(map(str, types))}")) if values else ())


def retyped(function: Op | CustomOp) -> Op | CustomOp | None:
    """The function with the type of its body, and no attributes on its arguments or results. None if it cannot be."""
    signature = signature_of(function)
    if signature is None or None in signature[0] or None in signature[1]:
        return None
    arguments, results = (", ".join(map(str, each)) for each in signature)
    is_bare = len(signature[1]) == 1 and not results.startswith("(")
    if isinstance(function, CustomOp):
        return _with_tokens(function, results and f" -> {results if is_bare else f'({results})'}")
    field = "properties" if isinstance(function.properties, dict) else "attributes"
    entries = {
        key: each for key, each in (getattr(function, field) or {}).items() if key not in ("arg_attrs", "res_attrs")
    }
    if "function_type" not in entries:
        return None
    if function.name == "llvm.func":
        entries["function_type"] = Text(f"!llvm.func<{results or 'void'} ({arguments})>")
    else:
        entries["function_type"] = Text(f"({arguments}) -> {results if is_bare else f'({results})'}")
    return replace(function, **{field: entries})


def _with_tokens(function: CustomOp, results: str) -> CustomOp | None:
    tokens: Any = function.tokens
    start = next(at for at, each in enumerate(tokens) if type(each) is Slot) + 1
    text = "".join(each.text if type(each) is Text else "%" for each in tokens[start:-1]).strip()
    try:
        rest = text[after_brackets(text, 0) :] if text.startswith("(") else "%"
    except ParseError:
        return None
    if "%" in rest or type(tokens[-1]) is not Slot:
        return None
    ending = _AFTER_RESULTS.search(rest, 0, next((at for mark, at, _ in outermost(rest) if mark == "{"), len(rest)))
    written: list[Any] = []
    pending = "("
    for value in function.bound:
        written += [Text(pending), value]
        pending = f": {type_of(value)}, "
    last = f"{pending.removesuffix(', ')}){results}{rest[ending.start() :] if ending else ''} "
    return replace(function, tokens=(*tokens[:start], *written, Text(last), tokens[-1]))
