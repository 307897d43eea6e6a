"""Bridges to the objects of other compilers."""

from __future__ import annotations

from typing import Any


def is_live(value: object) -> bool:
    """Whether this is one of TVM's own objects. Telling needs no import of TVM."""
    return any(cls.__module__.partition(".")[0] == "tvm_ffi" for cls in type(value).__mro__)


def adopt(value: object) -> Any:
    """IR as it is, and a live TVM object converted."""
    if not is_live(value):
        return value
    from .tvm import from_tvm

    return from_tvm(value)
