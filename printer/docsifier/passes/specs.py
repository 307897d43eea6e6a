"""A pass as a command line or a reproducer names it: `name`, or `name(arguments)` with literals for arguments."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

from ..syntax import doc
from ..syntax.errors import ParseError
from ..syntax.parse import parse_expression
from ..syntax.render import render_expression

UNNAMED = "unnamed"
"""The origin of a pass that no spec can say, and that only running its script again gives."""


def name_in(spec: str) -> str:
    return spec.partition("(")[0].strip()


def arguments_in(spec: str) -> tuple[list[Any], dict[str, Any]]:
    """Raises ValueError unless they are literals. Nothing is evaluated."""
    if "(" not in spec:
        return [], {}
    try:
        call = parse_expression("f" + spec[spec.index("(") :])
    except ParseError as error:
        raise ValueError(f"its arguments do not parse: {error.message}") from None
    if not isinstance(call, doc.Call) or not isinstance(call.callee, doc.Id):
        raise ValueError("expected one list of arguments after the name")
    return [_literal(each) for each in call.args], {name: _literal(each) for name, each in call.keywords.items()}


def _literal(expr: doc.Expr) -> Any:
    match expr:
        case doc.Literal(value):
            return value
        case doc.UnaryOp("-", doc.Literal(int() | float() as number)):
            return -number
        case doc.List(items):
            return [_literal(item) for item in items]
        case doc.Tuple(items):
            return tuple(_literal(item) for item in items)
        case doc.Dict(entries):
            return {_literal(key): _literal(value) for key, value in entries}
    raise ValueError('its arguments must be literals, such as 32, True, "float16", [1, 2] or {"a": 1}')


def is_literal(value: object) -> bool:
    if type(value) is dict:
        return all(map(is_literal, value.items()))
    if isinstance(value, list | tuple):
        return type(value) in (list, tuple) and all(map(is_literal, value))
    return value is None or type(value) in (bool, int, str) or (type(value) is float and math.isfinite(value))


def spec_of(name: str, args: Sequence[object], keywords: Mapping[str, object]) -> str | None:
    """None if some argument is no literal."""
    if not is_literal([*args, *keywords.values()]):
        return None
    call = doc.Call(doc.Id("f"), [_doc(each) for each in args], {key: _doc(each) for key, each in keywords.items()})
    return name + render_expression(call)[1:] if args or keywords else name


def _doc(value: object) -> doc.Expr:
    if type(value) is dict:
        return doc.Dict([(_doc(key), _doc(each)) for key, each in value.items()])
    if isinstance(value, list | tuple):
        return (doc.List if type(value) is list else doc.Tuple)([_doc(item) for item in value])
    return doc.Literal(value)
