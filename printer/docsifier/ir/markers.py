"""Nodes that stand in for what a text does not hold. They may appear in IR of any dialect."""

from __future__ import annotations

from typing import TypeVar, dataclass_transform

from .nodes import node_class
from .roles import Hint
from .schema import Schema

T = TypeVar("T")


class _Core:
    name = "ds"


CORE = _Core()
MARKERS: dict[str, Schema] = {}


@dataclass_transform(frozen_default=True)
def _marker(cls: type[T]) -> type[T]:
    schema = MARKERS[cls.__name__] = node_class(cls, CORE, variable=False, statement=False, local_names={})
    schema.stands_in = True
    return schema.cls


@_marker
class FreeName:
    """A name that the text never declares. It refers to something outside, so it compares by name."""

    name: str


@_marker
class Unknown:
    """A metadata entry whose content is not in the text: it was omitted, or its type has no codec."""

    type_key: str
    index: int
    summary: Hint[str | None] = None


@_marker
class Digest:
    """Equal to the node, array or bytes whose `fingerprint` it holds."""

    fingerprint: str
    summary: Hint[str | None] = None


@_marker
class Stored:
    """A metadata entry whose codec is not at hand. It equals the value, and prints back as it came."""

    type_key: str
    data: object


@_marker
class Record:
    """An instance of a class that no dialect at hand registers. It equals that instance."""

    name: str
    fields: dict[str, object]


@_marker
class Missing:
    """Where an attribute was missing."""


@_marker
class Cycle:
    """Where a value contained something that contains it, `levels` nodes further up."""

    levels: int
