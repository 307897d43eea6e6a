"""Live objects in TVM's JSON format, read by reflection.

TVM's own `save_json` kills the process under the apache-tvm-ffi that a plain `pip install apache-tvm` brings.
"""

from __future__ import annotations

import base64
import ctypes
import json
import math
from collections.abc import Callable, Hashable
from typing import Any

from ...dialects.tvmscript import Tensor
from ...dialects.tvmscript.constants import tensor_blob
from ...dialects.tvmscript.graphs import Node
from ...ir.stack import deeper
from .installed import Live, ffi, fields_of, key_of, schema_of, tvm

_KNOWN_BY_NAME = ("ir.Op", "ir.SourceName", "ir.EnvFunc", "target.TargetKind", "tirx.Axis")
_WRITTEN_IN_PLACE = ("bool", "int", "float", "DataType")


def tensor_of(data: Live) -> Tensor:
    """The bytes as TVM lays them out, which for elements of less than a byte is not as NumPy would."""
    dtype, copy = ffi.dtype(data.dtype), data.copyto(tvm.cpu())
    size = (copy.numel() * dtype.bits * dtype.lanes + 7) // 8
    return Tensor(str(dtype), tuple(copy.shape), ctypes.string_at(copy.data_ptr(), size))


def live_tensor(node: Tensor) -> Live:
    dtype = ffi.dtype(node.dtype)
    if len(node.data) != (math.prod(node.shape) * dtype.bits * dtype.lanes + 7) // 8:
        raise ValueError(f"{len(node.data)} bytes are not a constant of {node.dtype} with the shape {node.shape}")
    data = tvm.runtime.empty(node.shape, dtype)
    ctypes.memmove(data.data_ptr(), node.data, len(node.data))
    return data


def loaded_graph(graph: dict[str, Any]) -> Live:
    """The object that some of TVM's JSON holds."""
    for node in graph["nodes"]:
        if node.get("type") == "ir.EnvFunc":
            check_derivation(node.get("data"))
    return tvm.ir.load_json(json.dumps({"metadata": {"tvm_version": tvm.__version__}, **graph}))


def check_derivation(name: object) -> None:
    """A type can name the registered function that derives the result of a call, and TVM then calls that."""
    if not (isinstance(name, str) and name.startswith("tvm.relax.")):
        raise ValueError(f"{name!r} is not one of the functions that derive types in Relax")


def graph_of(root: Live) -> list[Node]:
    """The nodes below an object, each once, children first. Raises ValueError if the format cannot hold one."""
    nodes: list[Node] = []
    numbers: dict[Hashable, int] = {}

    def number(value: Live) -> int:
        return deeper(numbered, value)

    def numbered(value: Live) -> int:
        leaf = _leaf(value)
        key = value.__chandle__() if leaf is None else json.dumps(leaf)
        if key not in numbers:
            nodes.append(leaf or {"type": key_of(value), "data": _contents(value, number)})
            numbers[key] = len(nodes) - 1
        return numbers[key]

    number(root)
    return nodes


def _leaf(value: Live) -> Node | None:
    """The node for a value that refers to no other."""
    kind, data = key_of(value), value
    if value is None:
        return {"type": "None"}
    if isinstance(value, bool | int | float):
        kind = "ffi.BigInt" if isinstance(value, int) and not -(2**63) <= value < 2**63 else type(value).__name__
        data = str(value) if kind == "ffi.BigInt" else value
    elif isinstance(value, str):
        kind, data = "DataType" if isinstance(value, ffi.dtype) else "ffi.String", str(value)
    elif isinstance(value, bytes):
        kind, data = "ffi.Bytes", base64.b64encode(value).decode()
    elif isinstance(value, ffi.Shape):
        kind, data = "ffi.Shape", list(value)
    elif isinstance(value, ffi.Tensor) and (blob := tensor_blob(tensor_of(value))):
        kind, data = "ffi.Tensor", base64.b64encode(blob).decode()
    elif kind in _KNOWN_BY_NAME:
        data = str(value.name)
    else:
        return None
    return {"type": kind, "data": data}


def _contents(obj: Live, number: Callable[[Live], int]) -> object:
    if isinstance(obj, ffi.Array | ffi.List):
        return [number(item) for item in obj]
    if isinstance(obj, ffi.Map | ffi.Dict):
        return [number(part) for entry in obj.items() for part in entry]
    if key_of(obj).startswith("ffi."):
        raise ValueError(f"TVM's JSON cannot hold a {key_of(obj)}")
    data = {}
    for field in fields_of(obj):
        value = field.getter(obj)
        in_place = schema_of(field) in _WRITTEN_IN_PLACE
        data[field.name] = (str(value) if isinstance(value, str) else value) if in_place else number(value)
    return data
