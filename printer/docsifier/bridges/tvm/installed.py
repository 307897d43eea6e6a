"""The TVM that is installed: its release, whether its FFI suits it, and the namespaces of its parser."""

from __future__ import annotations

import functools
import re
import warnings
from importlib import metadata
from typing import Any, TypeAlias

Live: TypeAlias = Any
"""One of TVM's objects, or a plain value that one of them holds."""

GOOD_PAIRS = {"0.26": ("0.26.0", "0.1.13.post3"), "0.27": ("0.27.0.post1", "0.1.14.post1")}
_CRASHING_FFI = {"0.26": ("0.1.16",), "0.27": ("0.1.15", "0.1.16")}


def _install(release: str) -> str:
    return "pip install apache-tvm=={} apache-tvm-ffi=={}".format(*GOOD_PAIRS[release])


def _leading(version: str, count: int) -> tuple[int, ...]:
    return tuple(int(number) for number in re.findall(r"\d+", version)[:count])


def pair_warning(tvm_version: str, ffi_version: str) -> str | None:
    """What to tell someone who has these two versions, if they are known to crash together."""
    release, ffi = (".".join(map(str, _leading(*each))) for each in ((tvm_version, 2), (ffi_version, 3)))
    if ffi not in _CRASHING_FFI.get(release, ()):
        return None
    return (
        f"apache-tvm {tvm_version} segfaults with apache-tvm-ffi {ffi_version} when it serialises IR; "
        f"for a pair that works: {_install(release)}"
    )


def _warn_of_bad_pair() -> None:
    """Before TVM is imported, since a bad pair may not survive that."""
    try:
        warning = pair_warning(metadata.version("apache-tvm"), metadata.version("apache-tvm-ffi"))
    except metadata.PackageNotFoundError:  # built from source, or absent
        return
    if warning:
        warnings.warn(warning, RuntimeWarning, stacklevel=2)


_warn_of_bad_pair()
try:
    import tvm as _tvm
    import tvm_ffi as _ffi
except ImportError as error:
    raise ImportError(
        f"docsifier.bridges.tvm needs TVM ({error}): install the extra docsifier[tvm], or {_install('0.27')}",
        name="tvm",
    ) from error

tvm: Any = _tvm
ffi: Any = _ffi

if _leading(tvm.__version__, 2) < (0, 26):
    raise ImportError(f"docsifier.bridges.tvm needs TVM 0.26 or 0.27, not {tvm.__version__}: {_install('0.27')}")

RELEASE = "0.26" if _leading(tvm.__version__, 2) == (0, 26) else "0.27"
"""The spelling that the installed TVM reads."""


@functools.cache
def namespaces() -> dict[str, Any]:
    """The names that TVM's parser starts with."""
    from tvm.script.parser import ir, relax, tirx
    from tvm.script.tirx import tile

    return {"tvm": tvm, "I": ir, "T": tirx, "R": relax, "Tx": tile, "Axis": tvm.tirx.layout.Axis}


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


def key_of(obj: Live) -> str:
    """TVM's type key, or "" for a value of Python's own."""
    return TYPE_KEYS[type(obj)]


@functools.cache
def field_names(cls: type) -> tuple[str, ...]:
    """The fields that a class reflects, those of its bases first."""
    names: list[str] = []
    info = getattr(cls, "__tvm_ffi_type_info__", None)
    while info is not None:
        names[:0] = [field.name for field in info.fields or ()]
        info = info.parent_type_info
    return tuple(names)


def _accessor(name: str) -> Any:
    """Our own handle on a function that returns at once, so that releasing the GIL would only cost time."""
    function = ffi.get_global_func(name)
    function.release_gil = False
    return function


array_size, array_item, map_size = map(_accessor, ("ffi.ArraySize", "ffi.ArrayGetItem", "ffi.MapSize"))
IntImm, FloatImm = tvm.tirx.IntImm, tvm.tirx.FloatImm
LIVE_VARIABLES = frozenset({tvm.ir.Var, tvm.relax.DataflowVar})


def items(array: Live) -> list[Live]:
    """The elements of an Array, in a third of the time that iterating it takes."""
    found, size, index = [], array_size(array), 0
    while index < size:  # most have two or three, and a range would cost as much as another
        found.append(array_item(array, index))
        index += 1
    return found
