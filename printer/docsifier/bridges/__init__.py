"""Bridges to the objects of other compilers. Each is imported only when one of its objects is met."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any

from ..ir.adapters import Adapter, adapters
from .live import bridge_for, is_live

__all__ = ["adapter_of", "adopt", "follower", "is_code_generator", "is_foreign_pass", "is_live"]

_TVM = "tvm:"


def adapter_of(value: object) -> Adapter | None:
    """For a foreign object, the adapter that a dialect has registered, or else that of a bridge."""
    for cls in type(value).__mro__:
        if cls in adapters:
            return adapters[cls]
        if (name := bridge_for(cls)) == "tvm":
            from .tvm import from_tvm, to_tvm

            return Adapter(from_tvm, to_tvm)
        if name is not None:
            found: Adapter = import_module(f"{__name__}.{name}").adapter_for(value)
            return found
    return None


def adopt(value: object) -> Any:
    """IR as it is, and a foreign object converted."""
    adapter = adapter_of(value)
    return value if adapter is None else adapter.convert(value)


def follower() -> Callable[[Any], Any]:
    """As `adopt`, for one module after another. What a pass has left alone is not converted again."""

    @cache
    def of_tvm() -> Callable[[Any], Any]:
        from .tvm.following import Follower

        return Follower()

    return lambda value: of_tvm()(value) if is_live(value) else adopt(value)


def is_foreign_pass(spec: str) -> bool:
    return spec.startswith(_TVM)


def is_code_generator(name: str) -> bool:
    """Whether a recorded step of this name makes code, and so hands no module on."""
    return name.startswith("target.build.")
