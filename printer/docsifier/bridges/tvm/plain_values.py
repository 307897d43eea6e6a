"""What Python itself makes of a program's text: numbers, displays, comprehensions and f-strings."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ...dialects import tvmscript as ts
from ...dialects.tvmscript.base import setting
from ...dialects.tvmscript.variables import Target
from ...ir.markers import FreeName
from .builder import Builder, BuildError, builds, builds_call
from .installed import ffi

OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "//": operator.floordiv,
    "%": operator.mod, "**": operator.pow, "@": operator.matmul, "<<": operator.lshift, ">>": operator.rshift,
    "&": operator.and_, "|": operator.or_, "^": operator.xor, "==": operator.eq, "!=": operator.ne, "<": operator.lt,
    "<=": operator.le, ">": operator.gt, ">=": operator.ge,
}  # fmt: skip
_ON_PLAIN_VALUES: dict[str, Callable[[Any, Any], Any]] = OPERATORS | {
    "and": lambda a, b: a and b,
    "or": lambda a, b: a or b,
    "is": operator.is_,
    "is not": operator.is_not,
    "in": lambda a, b: a in b,
    "not in": lambda a, b: a not in b,
}
_MOST_BITS, _MOST_ITEMS = 1024, 100_000
_SEQUENCES = (str, tuple, list)


def is_plain(value: object) -> bool:
    return value is None or type(value) in (bool, int, float, *_SEQUENCES)


def _is_too_large(sign: str, a: Any, b: Any) -> bool:
    if isinstance(a, int) and isinstance(b, int):
        bits = {"**": (abs(a) >> 1).bit_length() * b, "<<": b}.get(sign, a.bit_length() + b.bit_length())
        return bits > _MOST_BITS
    sizes = [len(each) if isinstance(each, _SEQUENCES) else each for each in (a, b)]
    has_sequence = isinstance(a, _SEQUENCES) or isinstance(b, _SEQUENCES)
    return has_sequence and sign in ("+", "*") and OPERATORS[sign](*sizes) > _MOST_ITEMS


def on_plain_values(sign: str, a: Any, b: Any) -> Any:
    if sign == "%" and isinstance(a, str):
        raise BuildError("a string cannot be formatted with '%' here; use an f-string")
    if _is_too_large(sign, a, b):
        raise BuildError(f"the result of '{sign}' has over {_MOST_BITS} bits, or over {_MOST_ITEMS} items")
    return _ON_PLAIN_VALUES[sign](a, b)


@builds(FreeName)
def build_free_name(node: FreeName, _b: Builder) -> None:
    raise BuildError(f"'{node.name}' is not part of TVMScript, and the program does not define it")


@builds(ts.Tuple)
def build_tuple(node: ts.Tuple, b: Builder) -> tuple[Any, ...]:
    return tuple(b.each(node.items))


@builds(ts.List)
def build_list(node: ts.List, b: Builder) -> list[Any]:
    return b.each(node.items)


@builds(ts.Dict)
def build_dict(node: ts.Dict, b: Builder) -> dict[Any, Any]:
    return {b(key): b(value) for key, value in node.entries}


@builds(ts.Slice)
def build_slice(node: ts.Slice, b: Builder) -> slice:
    return slice(*[None if bound is None else b(bound) for bound in (node.start, node.stop, node.step)])


@builds(ts.FString)
def build_formatted(node: ts.FString, b: Builder) -> str:
    parts = [
        part if isinstance(part, str) else None if part.spec or part.conversion else b(part.value)
        for part in node.parts
    ]
    if not all(isinstance(part, str | int | float) for part in parts):
        raise BuildError("an f-string can hold only numbers and strings, with no format")
    return "".join(map(str, parts))


@builds_call("range")
def build_range(_b: Builder, *bounds: Any) -> list[int]:
    numbers = range(*map(operator.index, bounds))
    if len(numbers[: _MOST_ITEMS + 1]) > _MOST_ITEMS:
        raise BuildError(f"this range has over {_MOST_ITEMS} items")
    return list(numbers)


def unpacked(target: Target, value: Any) -> Iterator[tuple[ts.Var, Any]]:
    """Each variable of a target, with its part of the value."""
    if isinstance(target, ts.Var):
        yield target, value
        return
    if not isinstance(value, tuple | list | ffi.Array) or len(value) != len(target):
        raise BuildError(f"expected {len(target)} values to unpack")
    for part, item in zip(target, value, strict=True):
        yield from unpacked(part, item)


def _iterations(clauses: Sequence[ts.ForClause], b: Builder) -> Iterator[None]:
    if not clauses:
        yield
        return
    items = b(clauses[0].iterable)
    if not isinstance(items, tuple | list | ffi.Array):
        raise BuildError("a comprehension can go only over a list, a tuple or a range of numbers")
    for item in items:
        b.iterations += 1
        if b.iterations > _MOST_ITEMS:
            raise BuildError(f"this function's comprehensions have over {_MOST_ITEMS} items")
        b.values |= {id(var): part for var, part in unpacked(clauses[0].target, item)}
        with setting(b, shared={}):
            if all(map(b, clauses[0].conditions)):
                yield from _iterations(clauses[1:], b)


@builds(ts.Comprehension)
def build_comprehension(node: ts.Comprehension, b: Builder) -> Any:
    rows = [b.each(node.element) for _ in _iterations(node.clauses, b)]
    return dict(rows) if len(node.element) == 2 else [item for (item,) in rows]
