"""The `__init__` of a node class. It does what a frozen dataclass's does, in half the time.

A dataclass compiles its `__init__` when the class is made, and stores each field by name through `object.__setattr__`.
This one stores straight into the slots, and is compiled on first use, since most runs need few of a dialect's classes.
Its source holds nothing but the names of the class's fields.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from dataclasses import MISSING
from itertools import pairwise
from typing import Any


class _Factory:
    """The default of a parameter whose field has a `default_factory`."""

    def __repr__(self) -> str:
        return "<factory>"


class Constructor:
    """Stands as `__init__` until something looks that up, then puts the real one in its place."""

    def __init__(self, cls: Any) -> None:
        self._cls = cls
        positional = [field for field in dataclasses.fields(cls) if field.init and not field.kw_only]
        for earlier, field in pairwise(positional):
            if _is_optional(earlier) and not _is_optional(field):
                raise TypeError(f"the field '{field.name}' needs a default, since '{earlier.name}' before it has one")

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        init = self._cls.__init__ = _compiled(self._cls)
        return init.__get__(instance, owner)


def _is_optional(field: dataclasses.Field[Any]) -> bool:
    return field.default is not MISSING or field.default_factory is not MISSING


def _compiled(cls: Any) -> Callable[..., None]:
    fields = dataclasses.fields(cls)
    instance = "__self" if "self" in cls.__dataclass_fields__ else "self"
    names: dict[str, Any] = {"__name__": cls.__module__}
    positional, keywords, body = [instance], [], []
    for number, field in enumerate(fields):
        default, store, value = f"__default{number}", f"__store{number}", field.name
        names[default], names[store] = field.default, getattr(cls, field.name).__set__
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
    exec(f"def __init__({parameters}): {'; '.join(body) or 'pass'}", names)
    init: Callable[..., None] = names["__init__"]
    init.__qualname__ = f"{cls.__qualname__}.__init__"
    init.__annotations__ = {field.name: field.type for field in fields if field.init}
    return init
