"""Bridges to the objects of other compilers. Each is imported only when one of its objects is met."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

from .live import is_live

__all__ = ["adopt", "follower", "is_foreign_pass", "is_live", "to_live"]

_TVM = "tvm:"


def adopt(value: object) -> Any:
    """IR as it is, and a live TVM object converted."""
    if not is_live(value):
        return value
    from .tvm import from_tvm

    return from_tvm(value)


def to_live(ir: object) -> Any:
    """The inverse of `adopt`."""
    from .tvm import to_tvm

    return to_tvm(ir)


def follower() -> Callable[[Any], Any]:
    """As `adopt`, for one module after another. What a pass has left alone is not converted again."""

    @cache
    def of_tvm() -> Callable[[Any], Any]:
        from .tvm.program import Follower

        return Follower()

    return lambda value: of_tvm()(value) if is_live(value) else value


def is_foreign_pass(spec: str) -> bool:
    return spec.startswith(_TVM)
