"""Telling what a pass changed: by identity where the IR cannot change in place, and by content otherwise."""

from __future__ import annotations

import operator
from contextvars import ContextVar
from functools import cached_property
from typing import Any

from ..ir.equality import fingerprint_with_names
from ..ir.modules import REST, Kind, Slot, differences, take_apart
from ..ir.schema import MAPPING, NODE, SCALAR, SEQUENCE, canonical, is_node, kinds, read, schemas
from ..ir.traverse import variables
from .output import as_ir, is_opaque

GROUP = "group("
"""How the name of a PassManager's group of function and block passes begins."""

current_slot: ContextVar[Slot | None] = ContextVar("docsifier.passes.slot", default=None)
"""That of the one function which the running pass is given, while a PassManager goes unit by unit."""

given_a_conversion: ContextVar[bool] = ContextVar("docsifier.passes.conversion", default=False)
"""Whether a hook's module was converted from another compiler's. No pass can then change even its dicts."""


def in_focus(mod: object) -> Any:
    """The module as IR; within a group, with only the function at hand. A look at all, for each, is quadratic."""
    slot = current_slot.get()
    return as_ir(mod) if slot is None else slot.alone(mod)


def is_frozen(value: object) -> bool:
    """Whether the same object will have the same content later, as far as its class tells."""
    if value is None or (is_node(value) and isinstance(value, tuple)):
        return True
    return bool(getattr(getattr(type(value), "__dataclass_params__", None), "frozen", False))


class Version:
    """A function, or any other piece of IR, as it is now."""

    def __init__(self, ir: object) -> None:
        self.ir = ir
        self._frozen = is_frozen(ir)
        if not self._frozen:
            _ = self.content

    @cached_property
    def content(self) -> str:
        return fingerprint_with_names(self.ir, variables(self.ir))

    def same_as(self, other: Version) -> bool:
        evident = _evidently_same(self.ir, other.ir) if self._frozen and other._frozen else None
        return self.content == other.content if evident is None else evident


def _evidently_same(first: object, second: object) -> bool | None:
    """Compares side by side, skipping all that both share. None if it depends on renaming or on order."""
    verdict: bool | None = True
    pending: list[tuple[Any, Any]] = [(first, second)]
    seen: dict[tuple[int, int], object] = {}
    while pending:
        a, b = pair = pending.pop()
        if a is b or (id(a), id(b)) in seen:
            continue
        seen[id(a), id(b)] = pair
        kind = kinds[type(a)]
        if kind == kinds[type(b)] == NODE:
            a, b = canonical(a), canonical(b)
        if kind != kinds[type(b)] or (kind == NODE and type(a) is not type(b)):
            return False
        if kind == SCALAR:
            if type(a) is not type(b) or (a != b and a == a):
                return False
            if type(a) in (float, complex):  # signed zeros and NaNs
                verdict = None
        elif kind == SEQUENCE:
            if len(a) != len(b):
                return False
            pending += zip(a, b, strict=True)
        elif kind == NODE:
            for field in schemas[type(a)].fields:
                values = read(a, field.name), read(b, field.name)
                if field.unordered and values[0] is not values[1]:
                    verdict = None
                elif field.counts:
                    pending.append(values)
        elif kind == MAPPING and len(a) == len(b) and all(map(operator.is_, a, b)):
            pending += zip(a.values(), b.values(), strict=True)
        else:
            verdict = None
    return verdict


class Snapshot:
    """A module as it is now. Taking one of frozen IR costs nothing until it is compared with a different object."""

    def __init__(self, mod: object) -> None:
        self.mod = mod
        self.ir: Any = as_ir(mod)
        self.stable = is_frozen(self.ir) or is_opaque(self.ir)
        if not self.stable:
            _ = self.parts

    @cached_property
    def parts(self) -> dict[str, Version]:
        return {name: Version(part) for name, part in take_apart(self.ir).parts.items()}

    def changes_since(self, earlier: Snapshot) -> dict[str, Kind]:
        """By the name of each function, or REST for anything else."""
        if is_opaque(self.ir) or (self.stable and self.ir is earlier.ir):
            return {} if self.ir is earlier.ir else {REST: "changed"}
        return differences(earlier.parts, self.parts, Version.same_as)
