"""Finding out whether a spelling is exact, by building what TVM's parser would build from it."""

from __future__ import annotations

from collections.abc import Callable
from itertools import islice
from typing import Any

from ...ir.traverse import walk
from .installed import Live, ffi, items, key_of

_LARGEST_SIMPLIFIED = 500


def attempt(build: Callable[..., Live] | None, *args: Any, **keywords: Any) -> Live:
    """What a builder of TVM's makes of some arguments, or None if there is no such builder or it refuses them."""
    try:
        return None if build is None else build(*args, **keywords)
    except Exception:
        return None


def same(a: Live, b: Live) -> bool:
    """Structural equality that does not descend into shared parts, which may be deeper than TVM's stack."""
    if not isinstance(a, ffi.Object) or not isinstance(b, ffi.Object):
        return a is b or (a is not None and b is not None and bool(ffi.structural_equal(a, b)))
    if a.__chandle__() == b.__chandle__():
        return True
    key = key_of(a)
    if key != key_of(b):
        return False
    if key == "ffi.Array":
        first, second = items(a), items(b)
        return len(first) == len(second) and all(map(same, first, second))
    if key in ("ir.Tuple", "relax.expr.Tuple"):
        return same(a.fields, b.fields)
    return bool(ffi.structural_equal(a, b))


def same_call(built: Live, call: Live) -> bool:
    """Whether two calls agree in all but the type of their results."""
    return key_of(built) == "ir.Call" and all(
        same(getattr(built, name), getattr(call, name)) for name in ("op", "args", "attrs", "ty_args")
    )


def is_small(node: object) -> bool:
    """Whether TVM's simplifier, which recurses, can be given the object that this node was made from."""
    return next(islice(walk(node), _LARGEST_SIMPLIFIED, None), None) is None
