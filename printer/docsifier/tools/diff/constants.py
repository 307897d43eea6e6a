"""Saying how two constants differ. A script shows only `metadata[...]` for them, the same on both sides."""

from __future__ import annotations

import math
import struct
from typing import Any, NamedTuple

from ...ir import codecs
from ...ir.markers import Digest, Stored, Unknown
from ...ir.nodes import short_repr
from ...ir.schema import NODE, OTHER, kinds, read, schemas

NOT_COMPARED = "contents not compared"

_FORMATS = {
    "bool": "?", "int8": "b", "uint8": "B", "int16": "h", "uint16": "H", "int32": "i", "uint32": "I", "int64": "q",
    "uint64": "Q", "float16": "e", "float32": "f", "float64": "d",
}  # fmt: skip
_CHUNK = 4096
_FEW = 16
_LONG_TEXT = 60


class _Array(NamedTuple):
    dtype: str
    shape: tuple[int, ...]
    data: object


def _array(value: Any) -> _Array | None:
    """A numpy array, or any node with a `dtype`, a `shape` and little-endian `data`."""
    if kinds[type(value)] not in (NODE, OTHER):
        return None
    dtype, shape = read(value, "dtype"), read(value, "shape")
    if not (isinstance(shape, tuple | list) and all(type(size) is int for size in shape)):
        return None
    if kinds[type(value)] == NODE:
        data = read(value, "data")
        return _Array(dtype, tuple(shape), data) if type(dtype) is str and type(data) in (bytes, Digest) else None
    encoded = codecs.encode(value)
    if encoded is None or encoded[0] != "numpy.ndarray":
        return None
    return _Array(str(dtype), tuple(shape), value.tobytes())


def _long_text(value: object) -> str | None:
    """The text of a node that is nothing but scalars, if it is too long to be printed in place or taken in."""
    if kinds[type(value)] != NODE or not schemas[type(value)].flat:
        return None
    texts = (read(value, field.name) for field in schemas[type(value)].fields if field.counts)
    return next((text for text in texts if type(text) is str and (len(text) > _LONG_TEXT or "\n" in text)), None)


def is_tensor(value: object) -> bool:
    return _array(value) is not None


def _is_constant(value: object) -> bool:
    return type(value) in (Unknown, Digest, Stored) or kinds[type(value)] == OTHER or is_tensor(value)


def describe(value: object) -> str:
    """What kind of constant a value is."""
    array = _array(value)
    if array is not None:
        return f"{array.dtype} tensor of shape {array.shape}"
    if type(value) is Unknown:
        return f'omitted metadata["{value.type_key}"][{value.index}]'
    if type(value) is Digest:
        return f"{value.summary or 'constant'} (digest {str(value.fingerprint)[:8]})"
    if type(value) is bytes:
        return f"{len(value):,} bytes"
    return codecs.summary(value) if kinds[type(value)] == OTHER else short_repr(value)


def summary(value: object) -> str:
    """As `describe`, with the elements of a tensor if they are few."""
    array = _array(value)
    code = _FORMATS.get(array.dtype) if array else None
    if array is None or code is None or type(array.data) is not bytes:
        return describe(value)
    size, count = struct.calcsize(f"<{code}"), math.prod(array.shape)
    if count > _FEW or len(array.data) != size * count:
        return describe(value)
    return f"{describe(value)} [{', '.join(_number(code, array.data[at * size :][:size]) for at in range(count))}]"


def contrast(old: object, new: object) -> str | None:
    """How two values differ, if either is a constant."""
    if Unknown in (type(old), type(new)):
        return f"{describe(old)} became {describe(new)}; {NOT_COMPARED}"
    a, b = _array(old), _array(new)
    if a is not None and b is not None and a[:2] == b[:2]:
        return f"{describe(old)}: {_elements(a, b)}"
    if _is_constant(old) or _is_constant(new):
        return f"{describe(old)} became {describe(new)}"
    p, q = _long_text(old), _long_text(new)
    if p is None or q is None or p == q:
        return None
    at = next((at for at, (x, y) in enumerate(zip(p, q, strict=False)) if x != y), min(len(p), len(q)))
    window = slice(max(0, at - _LONG_TEXT // 2), at + _LONG_TEXT // 2)
    return f"text differs at character {at:,}: {p[window]!r} became {q[window]!r}"


def _elements(a: _Array, b: _Array) -> str:
    code, count = _FORMATS.get(a.dtype), math.prod(a.shape)
    if type(a.data) is not bytes or type(b.data) is not bytes or not count or len(a.data) != len(b.data):
        return "the contents differ"
    size, rest = divmod(len(a.data), count)
    if rest or not size:
        return "the contents differ"
    first, differing = None, 0
    for start in range(0, len(a.data), _CHUNK * size):
        p, q = (data[start : start + _CHUNK * size] for data in (a.data, b.data))
        if p != q:
            found = [at for at in range(0, len(p), size) if p[at : at + size] != q[at : at + size]]
            first = start + found[0] if first is None else first
            differing += len(found)
            if differing > _CHUNK * 16:  # counting the rest of a large weight would take seconds, and tell nothing
                break
    if first is None:
        return "the elements are the same"
    position, index = first // size, []
    for extent in reversed(a.shape):
        position, coordinate = divmod(position, extent)
        index.append(coordinate)
    amount = f"{'at least ' if differing > _CHUNK * 16 else ''}{differing:,} of {count:,}"
    text = f"{amount} elements differ{'s' if differing == 1 else ', the first'} at {index[::-1]}"
    if code is None or struct.calcsize(f"<{code}") != size:
        return text
    old, new = (_number(code, data[first : first + size]) for data in (a.data, b.data))
    return f"{text}: {old} became {new}"


def _number(code: str, data: bytes) -> str:
    """The shortest spelling that reads back as these bytes."""
    value = struct.unpack(f"<{code}", data)[0]
    for digits in range(1, 10) if code in "ef" else ():
        short = float(f"{value:.{digits}g}")
        try:
            if struct.pack(f"<{code}", short) == data:
                return repr(short)
        except OverflowError:
            continue
    return repr(value)
