"""Making `tvm_object == ir_snapshot` reach the snapshot.

Python asks the left operand first, and TVM's objects never decline: they answer False, or build an expression.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

import pytest


def defer_to(snapshot_class: type, patch: pytest.MonkeyPatch) -> None:
    """Until `patch` is undone, TVM's `==` declines instances of `snapshot_class`. Other comparisons are as before."""
    root = getattr(sys.modules.get("tvm_ffi"), "Object", None)
    if root is None:
        return
    classes, pending = set(), [root]
    while pending:
        cls = pending.pop()
        if cls not in classes:
            classes.add(cls)
            pending += type.__subclasses__(cls)
    owners = {base for cls in classes for base in cls.__mro__ if "__eq__" in vars(base)}
    for owner in [*(each for each in owners - set(root.__mro__) if each.__module__.startswith("tvm")), root]:
        patch.setattr(owner, "__eq__", _declining(owner.__eq__, snapshot_class))


def _declining(original: Callable[..., Any], snapshot_class: type) -> Callable[[object, object], Any]:
    return lambda self, other: NotImplemented if isinstance(other, snapshot_class) else original(self, other)
