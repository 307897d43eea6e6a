"""Functions compiled for each node class, since a field named in source is much quicker to reach than by `getattr`.

Their source holds nothing but the names of the class's fields, never anything that was read from a script.
"""

from __future__ import annotations

import dataclasses
import functools
from collections import defaultdict
from collections.abc import Callable
from dataclasses import MISSING
from itertools import pairwise
from types import MemberDescriptorType
from typing import Any, TypeAlias

from .schema import Schema

Groups: TypeAlias = dict[type, list[Any]]
"""Some values, by their classes."""


class _Factory:
    """The default of a parameter whose field has a `default_factory`."""

    def __repr__(self) -> str:
        return "<factory>"


class Constructor:
    """Stands as `__init__` until something looks that up, then puts the real one in its place.

    That does what a frozen dataclass's would, but stores straight into the slots, in half the time. Most runs need few
    of a dialect's classes, so compiling on first use also shortens every start.
    """

    def __init__(self, cls: Any) -> None:
        self._cls = cls
        positional = [field for field in dataclasses.fields(cls) if field.init and not field.kw_only]
        for earlier, field in pairwise(positional):
            if _is_optional(earlier) and not _is_optional(field):
                raise TypeError(f"the field '{field.name}' needs a default, since '{earlier.name}' before it has one")

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        init = self._cls.__init__ = _init_of(self._cls)
        return init.__get__(instance, owner)


def _is_optional(field: dataclasses.Field[Any]) -> bool:
    return field.default is not MISSING or field.default_factory is not MISSING


def _setter(cls: type, name: str) -> Callable[[Any, Any], None]:
    slot = getattr(cls, name, None)
    if isinstance(slot, MemberDescriptorType):
        return slot.__set__
    return lambda node, value: object.__setattr__(node, name, value)  # a mixin hides the slot


def _init_of(cls: Any) -> Callable[..., None]:
    fields = dataclasses.fields(cls)
    instance = "__self" if "self" in cls.__dataclass_fields__ else "self"
    names: dict[str, Any] = {"__name__": cls.__module__}
    keywords: list[str] = []
    positional, body = [instance], []
    for number, field in enumerate(fields):
        default, store, value = f"__default{number}", f"__store{number}", field.name
        names[default], names[store] = field.default, _setter(cls, field.name)
        if field.default_factory is not MISSING:
            names[default], names[f"__make{number}"] = _Factory(), field.default_factory
            value = f"__make{number}() if {value} is {default} else {value}"
        if field.init:
            (keywords if field.kw_only else positional).append(field.name + f"={default}" * _is_optional(field))
        elif _is_optional(field):
            body.append(f"{field.name} = {default}")
        else:
            continue
        body.append(f"{store}({instance}, {value})")
    parameters = ", ".join([*positional, "*", *keywords] if keywords else positional)
    init = _function("__init__", parameters, body or ["pass"], names)
    init.__qualname__ = f"{cls.__qualname__}.__init__"
    init.__annotations__ = {field.name: field.type for field in fields if field.init}
    return init


@functools.cache
def splitter(schema: Schema) -> Callable[[list[Any]], list[Groups]]:
    """A function that gives the values that some nodes have in each field; of a field of scalars, only the classes."""
    fields = schema.fields
    if not all(field.name.isidentifier() for field in fields):
        raise ValueError(f"a field of {schema.name} has a name that is not an identifier")
    before, loop = [], ["pass"]
    for at, field in enumerate(fields):
        before += [f"groups{at}, last{at} = defaultdict(list), None"]
        value = f"node.{field.name}"
        loop += [f"if type({value}) is not last{at}: last{at} = type({value}); group{at} = groups{at}[last{at}]"]
        loop += [] if field.scalar else [f"group{at}.append({value})"]
    result = ", ".join(f"groups{at}" for at in range(len(fields)))
    body = [*before, "for node in nodes:", *(f" {line}" for line in loop), f"return [{result}]"]
    return _function("split", "nodes", body, {"defaultdict": defaultdict})


def _function(name: str, parameters: str, body: list[str], names: dict[str, Any]) -> Callable[..., Any]:
    exec("\n ".join([f"def {name}({parameters}):", *body]), names)
    function: Callable[..., Any] = names[name]
    return function
