"""Assertions and snapshots for IR. pytest imports this package at start-up, so each name loads on first use."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .comparing import assert_equal
    from .extension import IRSnapshotExtension
    from .inline import assert_inline
    from .redaction import mask
    from .storage import TextSnapshotExtension

__all__ = ["IRSnapshotExtension", "TextSnapshotExtension", "assert_equal", "assert_inline", "mask"]

_HOMES = {
    "IRSnapshotExtension": "extension",
    "TextSnapshotExtension": "storage",
    "assert_equal": "comparing",
    "assert_inline": "inline",
    "mask": "redaction",
}

if not TYPE_CHECKING:  # a type checker would take it to mean that every name exists

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
