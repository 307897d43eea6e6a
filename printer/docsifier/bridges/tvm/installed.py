"""The TVM that is installed: its release, its reflection data, and the namespaces of its parser."""

from __future__ import annotations

import functools
import json
import sys
from importlib import import_module
from importlib.util import find_spec
from typing import Any, TypeAlias

Live: TypeAlias = Any
"""One of TVM's objects, or a plain value that one of them holds."""

_INSTALL = "pip install apache-tvm"

if "tvm" not in sys.modules and find_spec("tvm") is None and find_spec("tilelang") is not None:
    import_module("tilelang")  # which puts its own TVM on the path
try:
    import tvm as _tvm
    import tvm_ffi as _ffi
except ImportError as error:
    raise ImportError(
        f"docsifier.bridges.tvm needs TVM ({error}): install the extra docsifier[tvm], or {_INSTALL}",
        name="tvm",
    ) from error

tvm: Any = _tvm
ffi: Any = _ffi

if not hasattr(tvm, "tirx"):
    raise ImportError(
        f"docsifier.bridges.tvm needs a TVM with tvm.tirx, such as 0.26, 0.27 or TileLang's, "
        f"not {tvm.__version__}: {_INSTALL}"
    )

_TYPES = frozenset(map(str, ffi.registry.get_registered_type_keys()))

BUFFER_OBJECTS = "tirx.BufferType" not in _TYPES
"""Whether a buffer is an object around a data pointer and an expression has no type, as in TileLang's TVM."""

RELEASE = "0.27" if "ir.TensorLoad" in _TYPES else "0.26"
"""The spelling nearest to what the installed TVM reads."""


@functools.cache
def namespaces() -> dict[str, Any]:
    """The names that TVM's parser starts with."""
    from tvm.script.parser import ir, relax, tirx

    names = {"tvm": tvm, "I": ir, "T": tirx, "R": relax}
    if "tirx.TilePrimitiveCall" in _TYPES:
        from tvm.script.tirx import tile

        names |= {"Tx": tile, "Axis": tvm.tirx.layout.Axis}
    return names


@functools.lru_cache(maxsize=4096)
def resolve(name: str) -> Any:
    """What a dotted name such as `T.exp` means to TVM's parser, or None."""
    first, *rest = name.split(".")
    try:
        return functools.reduce(getattr, rest, namespaces()[first])
    except Exception:  # some namespaces compute their members, and raise what they like
        return None


class _TypeKeys(dict[type, str]):
    def __missing__(self, cls: type) -> str:
        info = getattr(cls, "__tvm_ffi_type_info__", None)
        self[cls] = key = "" if info is None else str(info.type_key)
        return key


TYPE_KEYS = _TypeKeys()


@functools.cache
def classes() -> dict[str, type]:
    """By type key, the Python class of each kind of object."""
    found = [ffi.core.CObject]
    for cls in found:
        found += cls.__subclasses__()
    return {TYPE_KEYS[cls]: cls for cls in reversed(found) if TYPE_KEYS[cls]}


def class_of(key: str) -> Any:
    return classes().get(key)


def key_of(obj: Live) -> str:
    """TVM's type key, or "" for a value of Python's own."""
    return TYPE_KEYS[type(obj)]


@functools.cache
def class_fields(cls: type) -> tuple[Any, ...]:
    """The fields that a class reflects, those of its bases first."""
    fields: list[Any] = []
    info = getattr(cls, "__tvm_ffi_type_info__", None)
    while info is not None:
        fields[:0] = info.fields or ()
        info = info.parent_type_info
    return tuple(fields)


def fields_of(obj: Live) -> tuple[Any, ...]:
    return class_fields(type(obj))  # type: ignore[arg-type]


def set_field(obj: Live, name: str, value: Live) -> None:
    """Change an object in place, which TVM's Python classes do not offer."""
    next(field for field in fields_of(obj) if field.name == name).setter(obj, value)


def schema_of(field: Any) -> str:
    """The outermost type that a field is declared with, such as `int` or `Optional`."""
    return str(json.loads(field.metadata["type_schema"])["type"])


def _accessor(name: str) -> Any:
    """Our own handle on a function that returns at once, so that releasing the GIL would only cost time."""
    function = ffi.get_global_func(name)
    function.release_gil = False
    return function


array_size, array_item, map_size = map(_accessor, ("ffi.ArraySize", "ffi.ArrayGetItem", "ffi.MapSize"))
IntImm, FloatImm = tvm.tirx.IntImm, tvm.tirx.FloatImm


def type_of(expr: Live) -> Live:
    return tvm.ir.PrimType(expr.dtype) if BUFFER_OBJECTS else expr.ty


def items(array: Live) -> list[Live]:
    """The elements of an Array, in a third of the time that iterating it takes."""
    found, size, index = [], array_size(array), 0
    while index < size:  # most have two or three, and a range would cost as much as another
        found.append(array_item(array, index))
        index += 1
    return found
