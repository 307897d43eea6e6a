"""Types, and the virtual devices and meshes that they refer to."""

from __future__ import annotations

import functools
import re
from itertools import repeat
from typing import Any

from ...dialects import tvmscript as ts
from ...dialects.tvmscript.atoms import dtype_of
from ...dialects.tvmscript.base import setting
from .builder import EXPR, Builder, BuildError, builds, builds_call, make
from .callables import builder_named
from .converter import Converter, converts
from .installed import IntImm, Live, items, key_of, tvm
from .primitives import dimension
from .serialising import check_derivation
from .trials import same

_TENSOR_MAPS = ("tirx.TensorMapType", "ir.TensorMapType")
_REPLICATED = 1


def instance(node: Any) -> Any:
    """A type for a place where TVM does not call a bare name, such as `R.Any`, to get one."""
    if type(node) is not ts.Symbol:
        return node
    dtype = dtype_of(node.name)
    return ts.Call(node) if dtype is None else ts.call("R.Prim", ts.Const(dtype))


def dimensions(array: Live, c: Converter) -> tuple[ts.Expr, ...]:
    return tuple(map(dimension, items(array), repeat(c)))


@converts("ir.PrimType")
def convert_prim_type(obj: Live, c: Converter) -> ts.Expr:
    return c.symbol(f"T.{c.dtype_named(obj)}")


@converts("relax.AnyType")
def convert_any(_obj: Live, c: Converter) -> ts.Expr:
    return c.symbol("R.Any")


@builds_call("R.Any", "R.Object")
def build_any(_b: Builder) -> Live:
    return tvm.relax.AnyType()


@builds_call("R.Prim")
def build_prim_type(b: Builder, dtype: str) -> Live:
    return b.as_type(dtype)


@converts("ir.StringType")
def convert_string_type(_obj: Live, _c: Converter) -> ts.Expr:
    return ts.call("I.StringType")


@converts("ir.PointerType")
def convert_pointer_type(obj: Live, c: Converter) -> ts.Expr | None:
    element, scope = obj.element_type, str(obj.storage_scope)
    if key_of(element) in _TENSOR_MAPS:
        return ts.call("T.TensorMap")
    dtype = c.dtype_named(element)
    if dtype == "void":
        return c.symbol("T.handle") if scope == "global" else ts.call("T.handle", storage_scope=c.const(scope))
    return ts.call("T.handle", c.const(dtype), c.const(scope)) if dtype else None


@converts("ir.TupleType")
def convert_tuple_type(obj: Live, c: Converter) -> ts.Expr:
    fields = c.each(obj.fields)
    if not c.in_relax:
        return ts.call("T.Tuple", *fields)
    return ts.TupleType(tuple(map(nested, fields))) if fields else c.symbol("R.Tuple")


@builds_call("R.Tuple", "T.Tuple")
def build_tuple_type(b: Builder, *fields: Any) -> Live:
    listed = fields[0] if len(fields) == 1 and isinstance(fields[0], tuple | list) else fields
    return tvm.ir.TupleType([b.as_type(field) for field in listed])


def nested(node: Any) -> Any:
    """A type inside another. TVM would call a bare dtype there, and get a variable."""
    return node if type(node) is ts.Symbol and node.name.startswith("R.") else instance(node)


@converts("relax.ShapeType")
def convert_shape_type(obj: Live, c: Converter) -> ts.Expr:
    if obj.values is None:
        return ts.call("R.Shape", ndim=c.const(obj.ndim))
    return ts.ShapeType(dimensions(obj.values, c))


def _built_dimensions(dims: Any) -> list[Any]:
    for dim in dims:
        if isinstance(dim, str):
            raise BuildError(f"the dimension {dim!r} is in quotes, which only a function's signature allows")
    return list(dims)


@builds_call("R.Shape")
def build_shape_type(_b: Builder, values: Any = None, ndim: int = -1) -> Live:
    return tvm.relax.ShapeType(None if values is None else _built_dimensions(values), ndim)


@converts("relax.TensorType")
def convert_tensor_type(obj: Live, c: Converter) -> ts.Expr:
    shape, dtype, vdevice = obj.shape, obj.dtype, obj.vdevice
    dtype = None if dtype is None else c.const(c.dtype_named(dtype))
    keywords: dict[str, ts.Expr] = {}
    if shape is None and obj.ndim != -1:
        keywords["ndim"] = c.const(obj.ndim)
    if vdevice is not None:
        keywords["vdevice"] = c(vdevice)
    if shape is None:
        return ts.TensorType(None, dtype, keywords) if dtype or keywords else c.symbol("R.Tensor")
    if key_of(shape) != "relax.expr.ShapeExpr":
        return ts.TensorType(c(shape), dtype, keywords)
    dims = dimensions(shape.values, c)
    if keywords:
        return ts.TensorType(dims, dtype, keywords)
    key = (ts.TensorType, id(dtype), *map(id, dims))
    node: ts.Expr = c.interned.get(key) or c.interned.setdefault(key, ts.TensorType(dims, dtype))
    return node


@builds_call("R.Tensor")
def build_tensor_type(b: Builder, shape: Any = None, dtype: Any = None, vdevice: Any = None, ndim: int = -1) -> Live:
    if isinstance(shape, str) and dtype is None:
        shape, dtype = None, shape
    if shape is not None and not isinstance(shape, EXPR):
        shape = _built_dimensions(shape)
    return tvm.relax.TensorType(shape, dtype, b.module.global_info(vdevice), ndim)


@converts("relax.FuncType")
def convert_function_type(obj: Live, c: Converter) -> ts.Expr:
    if obj.params is not None:
        params = ts.Tuple(tuple(map(nested, c.each(obj.params))))
        return ts.call("R.Callable", params, nested(c(obj.ret)), ts.Const(bool(obj.purity)))
    keywords: dict[str, ts.Expr] = {}
    if key_of(obj.ret) != "relax.AnyType":
        keywords["ret"] = instance(c(obj.ret))
    if obj.purity:
        keywords["purity"] = ts.Const(True)
    if obj.derive_func is not None:
        keywords["derive_func"] = c.const(str(obj.derive_func.name))
    return ts.call("R.Callable", **keywords) if keywords else c.symbol("R.Callable")


@builds_call("R.Callable")
def build_function_type(
    b: Builder, params: Any = None, ret: Any = None, purity: Any = None, derive_func: Any = None
) -> Live:
    result = None if ret is None else b.as_type(ret)
    if params is not None:
        listed = params if isinstance(params, tuple | list) else [params]
        return tvm.relax.FuncType([b.as_type(each) for each in listed], result, purity is None or bool(purity))
    if derive_func is not None:
        check_derivation(derive_func)
        derive_func = tvm.ir.EnvFunc.get(derive_func)
    result = tvm.relax.AnyType() if result is None else result
    return make(tvm.relax.FuncType, ret=result, derive_func=derive_func, purity=bool(purity))


@converts("relax.DTensorType")
def convert_distributed_type(obj: Live, c: Converter) -> ts.Expr:
    tensor = obj.tensor_ty
    dtype = ts.Const(None) if tensor.dtype is None else c.const(c.dtype_named(tensor.dtype))
    mesh, placement = c(obj.device_mesh), c(obj.placement)
    if tensor.shape is None:
        return ts.call("R.DTensor", dtype=dtype, device_mesh=mesh, placement=placement, ndim=c.const(tensor.ndim))
    return ts.DistributedType(dimensions(tensor.shape.values, c), (dtype, mesh, placement))


@builds_call("R.DTensor", "R.dist.DTensor")
def build_distributed_type(
    b: Builder, shape: Any = None, dtype: Any = None, device_mesh: Any = None, placement: Any = "", *, ndim: int = -1
) -> Live:
    distributed = tvm.relax.distributed
    placement = distributed.Placement.from_text(placement) if isinstance(placement, str) else placement
    tensor = build_tensor_type(b, shape, dtype, None, ndim)
    return distributed.DTensorType(tensor, b.module.global_info(device_mesh), placement)


@builds(ts.TensorType, ts.ShapeType, ts.DistributedType, ts.TupleType, ts.CallableType)
def build_type(node: Any, b: Builder) -> Live:
    """Each is a call of its name that has a node of its own."""
    if id(node) not in b.shared:
        keywords = b.keywords(getattr(node, "keywords", {}))
        match node:
            case ts.TensorType(shape, dtype):
                dims = None if shape is None else b.each(shape) if type(shape) is tuple else b(shape)
                built = build_tensor_type(b, dims, None if dtype is None else b(dtype), **keywords)
            case ts.ShapeType(values):
                built = build_shape_type(b, b.each(values), **keywords)
            case ts.DistributedType(shape, args):
                built = build_distributed_type(b, b.each(shape), *b.each(args), **keywords)
            case ts.TupleType(fields):
                built = build_tuple_type(b, b.each(fields))
            case _:
                built = build_function_type(b, b(node.params), *b.each(node.args), **keywords)
        b.shared[id(node)] = built
    return b.shared[id(node)]


@converts("relax.distributed.Placement")
def convert_placement(obj: Live, _c: Converter) -> ts.Expr:
    return ts.Const(", ".join("R" if spec.kind == _REPLICATED else f"S[{spec.axis}]" for spec in items(obj.dim_specs)))


def _global_infos(c: Converter) -> dict[str, list[Live]]:
    return {} if c.module is None else {str(name): items(infos) for name, infos in c.module.global_infos.items()}


def global_info(obj: Live, c: Converter) -> Any:
    """An entry of `I.module_global_infos`, in full."""
    key = key_of(obj)
    if key.endswith(".VDevice"):
        target = ts.Const(None) if obj.target is None else c.made(obj.target.export())
        return ts.call("I.vdevice", target, c.const(obj.vdevice_id), c.const(str(obj.memory_scope)))
    if key == "relax.distributed.DeviceMesh":
        devices = obj.device_ids if obj.device_range is None else obj.device_range
        with setting(c, in_relax=True):
            return ts.call("R.device_mesh", ts.Tuple(tuple([c.const(size) for size in obj.shape])), c(devices))
    return c(obj)


@converts("relax.DummyGlobalInfo", "ir.DummyGlobalInfo")
def convert_dummy_info(_obj: Live, _c: Converter) -> ts.Expr:
    return ts.call("I.dummy_global_info")


@converts("relax.VDevice", "ir.VDevice")
def convert_virtual_device(obj: Live, c: Converter) -> Any:
    """By its place among the module's devices of its kind, if it is one of them."""
    if obj.target is not None:
        kind = obj.target.kind.name
        devices = _global_infos(c).get("vdevice", [])
        for index, device in enumerate(each for each in devices if each.target and each.target.kind.name == kind):
            if same(device, obj):
                return ts.Const(f"{kind}:{index}:{obj.memory_scope}")
    return global_info(obj, c)


@converts("relax.distributed.DeviceMesh")
def convert_mesh(obj: Live, c: Converter) -> Any:
    for name, infos in _global_infos(c).items():
        for index, info in enumerate(infos):
            if same(info, obj):
                return ts.Const(f"{name}[{index}]")
    return global_info(obj, c)


@builds_call("R.device_mesh", "R.dist.device_mesh")
def build_mesh(_b: Builder, shape: Any, device_ids: Any) -> Live:
    if key_of(device_ids) == "ir.Range" and {type(device_ids.min), type(device_ids.extent)} != {IntImm}:
        raise BuildError("the devices of a mesh must be a range of numbers")  # TVM would crash
    return tvm.relax.distributed.device_mesh(shape, device_ids)


def global_info_named(name: Any, infos: dict[str, list[Live]]) -> Live:
    """The device that `"cuda:0"` means, or the entry that `"mesh[0]"` does. Anything else is returned as it is."""
    if not isinstance(name, str):
        return name
    if match := re.fullmatch(r"(\w+)\[(\d+)\]", name):
        listed, index = infos.get(match[1], []), match[2]
    else:
        kind, index, *_ = *name.split(":"), "0"
        listed = [
            each for each in infos.get("vdevice", []) if kind in ("vdevice", each.target and each.target.kind.name)
        ]
    if not index.isdigit() or int(index) >= len(listed):
        raise BuildError(f"the module's global infos have no {name!r}")
    return listed[int(index)]


@builds_call("I.lookup_vdevice")
def build_device_lookup(b: Builder, target_kind: str, device_index: int = 0) -> Live:
    return b.module.global_info(f"{target_kind}:{device_index}")


def _with_global_info(name: str, keyword: str, b: Builder, value: Live, *args: Any, **keywords: Any) -> Live:
    info = b.module.global_info(args[0] if args else keywords.pop(keyword, None))
    return builder_named(name)(value, info, *args[1:], **keywords)


for _name, _keyword in (
    ("R.to_vdevice", "dst_vdevice"),
    ("R.dist.annotate_sharding", "device_mesh"),
    ("R.dist.redistribute", "device_mesh"),
):
    builds_call(_name)(functools.partial(_with_global_info, _name, _keyword))
