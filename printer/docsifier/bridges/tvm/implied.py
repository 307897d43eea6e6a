"""What the text implies for the fields that it does not spell, and the checks that find where an object departs.

Each such field has exactly one implied value, which follows from the fields that are spelled. So two objects with the
same text and the same departures are structurally equal.
"""

from __future__ import annotations

import functools
import operator
import re
from collections.abc import Callable, Iterable
from typing import Any

from .accesses import element_dtype
from .builder import dtype_of
from .converter import Converter, Departures, checks, handle_of, is_bound
from .installed import (
    BUFFER_OBJECTS,
    RELEASE,
    IntImm,
    Live,
    array_item,
    array_size,
    items,
    key_of,
    map_size,
    tvm,
    type_of,
)
from .loops import THREAD_INDEX, fits_grid
from .primitives import ARITHMETIC, COMPARISONS, arguments_of, is_int, operator_keys
from .ranges import extent_between
from .relax_calls import EXTERN, TUPLES, is_relax_call
from .trials import attempt, same
from .values import STRINGS

_SHARDED, _REPLICATED = 0, 1


def _unless(implied: bool, path: str, value: Live) -> Departures:
    return {} if implied else {path: value}


def _typed(obj: Live, ty: Live, path: str = "ty") -> Departures:
    actual = type_of(obj)
    return {} if same(actual, ty) else {path: actual}


def _of_dtype(obj: Live, dtype: str, c: Converter, path: str = "ty") -> Departures:
    return {} if dtype and c.dtype(obj) == dtype else {path: type_of(obj)}


def _of_dtypes(variables: Live, dtypes: Iterable[str], c: Converter, path: str) -> Departures:
    found: Departures = {}
    for index, (var, dtype) in enumerate(zip(items(variables), dtypes, strict=False)):
        found |= _of_dtype(var, dtype, c, f"{path}[{index}].ty")
    return found


def _as_built(obj: Live, build: Callable[..., Live], *args: Any) -> Departures:
    """The type is what TVM's constructor gives."""
    built = attempt(build, *args)
    return _typed(obj, None if built is None else type_of(built))


@functools.cache
def _lanes(dtype: str) -> str:
    match = re.search(r"x(vscalex)?\d+$", dtype)
    return match[0] if match else ""


@checks(*operator_keys(*ARITHMETIC, "And", "Or", "Not", "BitwiseNot"))
def check_operator(obj: Live, c: Converter) -> Departures:
    return _of_dtype(obj, c.dtype(obj.a), c)


@checks(*operator_keys(*COMPARISONS))
def check_comparison(obj: Live, c: Converter) -> Departures:
    return _of_dtype(obj, "bool" + _lanes(c.dtype(obj.a)), c)


@checks(*operator_keys("Select"))
def check_select(obj: Live, c: Converter) -> Departures:
    return _of_dtype(obj, c.dtype(obj.true_value), c)


@checks(*operator_keys("Let"), "relax.expr.SeqExpr")
def check_body(obj: Live, _c: Converter) -> Departures:
    return _typed(obj, type_of(obj.body))


@checks(*operator_keys("Ramp", "Broadcast", "Shuffle"), "ir.TupleGetItem", "relax.expr.TupleGetItem")
def check_constructed(obj: Live, _c: Converter) -> Departures:
    return _as_built(obj, type(obj), *arguments_of(obj))


@checks("te.Reduce", "tirx.Reduce")
def check_reduce(obj: Live, _c: Converter) -> Departures:
    return _typed(obj, type_of(obj.source[obj.value_index]))


@functools.cache
def _type_of_any(cls: type) -> Live:
    """For the classes that are made from a string, and give all their instances one type."""
    return type_of(cls("int8"))


@checks(*STRINGS, "relax.expr.StringImm", "relax.expr.DataTypeImm", EXTERN)
def check_named_constant(obj: Live, _c: Converter) -> Departures:
    return _typed(obj, _type_of_any(type(obj)))  # type: ignore[arg-type]


@checks("ir.TensorLoad", "tirx.BufferLoad")
def check_load(obj: Live, c: Converter) -> Departures:
    buffer, indices = obj.source if key_of(obj) == "ir.TensorLoad" else obj.buffer, obj.indices
    rank = array_size(indices)
    if rank and _lanes(c.dtype(array_item(indices, rank - 1))):
        return _as_built(obj, tvm.tirx.BufferLoad, buffer, indices)
    return _of_dtype(obj, str(buffer.dtype) if BUFFER_OBJECTS else c.dtype_named(buffer.ty.dtype), c)


@checks("tirx.BufferStore")
def check_store(obj: Live, c: Converter) -> Departures:
    """A value of another dtype would be cast."""
    buffer, value = obj.buffer, obj.value
    dtype = c.dtype(value)
    if dtype == (str(buffer.dtype) if BUFFER_OBJECTS else c.dtype_named(buffer.ty.dtype)) and not _lanes(dtype):
        return {}
    return _unless(dtype == element_dtype(buffer, items(obj.indices)), "value.ty", type_of(value))


@checks("ir.TensorRegion")
def check_region(obj: Live, _c: Converter) -> Departures:
    return _unless(key_of(obj.ty) == "tirx.BufferRegionType", "ty", obj.ty)


@checks("tirx.IndexMap")
def check_index_map(obj: Live, c: Converter) -> Departures:
    indices = obj.initial_indices
    return _of_dtypes(indices, [c.dtype(indices[0]) for _ in indices], c, "initial_indices")


@checks("te.CommReducer", "tirx.CommReducer")
def check_reducer(obj: Live, c: Converter) -> Departures:
    dtypes = [c.dtype(each) for each in items(obj.identity_element)]
    found = _of_dtypes(obj.lhs, dtypes, c, "lhs") | _of_dtypes(obj.rhs, dtypes, c, "rhs")
    return found | _unless(len(obj.lhs) == len(obj.rhs) == len(dtypes), "lhs.size", len(obj.lhs))


@checks("tirx.LambdaExpr")
def check_predicate(obj: Live, c: Converter) -> Departures:
    return _of_dtypes(obj.vars, ["int32"] * len(obj.vars), c, "vars")


@checks("tirx.ComposeLayout")
def check_composed_layout(obj: Live, _c: Converter) -> Departures:
    inner = (1 << obj.swizzle_len) - 1
    found = _unless(obj.inner_mask == inner, "inner_mask", obj.inner_mask)
    return found | _unless(obj.outer_mask == inner << obj.atom_len, "outer_mask", obj.outer_mask)


@checks("tirx.For")
def check_loop(obj: Live, c: Converter) -> Departures:
    start, extent, var, thread = obj.min, obj.extent, obj.loop_var, obj.thread_binding
    found = _of_dtype(var, c.dtype(extent), c, "loop_var.ty")
    if is_int(start, 0):
        found |= _of_dtype(start, c.dtype(var), c, "min.ty")
    elif c.dtype(start) != c.dtype(extent):
        found |= {"min": start, "extent": extent}
    if type(extent) is not IntImm and not fits_grid(obj):
        stop = extent if is_int(start, 0) else attempt(operator.add, start, extent)
        found |= _unless(same(attempt(extent_between, start, stop, dtype_of), extent), "extent", extent)
    if thread is not None:
        c.inspect(thread.var)
        found |= _of_dtype(thread.var, c.dtype(var), c, "thread_binding.var.ty")
        found |= _unless(thread.dom is None, "thread_binding.dom", thread.dom)
        found |= _unless(thread.iter_type == THREAD_INDEX, "thread_binding.iter_type", thread.iter_type)
    return found


@checks("s_tir.SBlock", "tirx.SBlock")
def check_block(obj: Live, c: Converter) -> Departures:
    found: Departures = {}
    for index, axis in enumerate(items(obj.iter_vars)):
        if axis.thread_tag:
            found[f"iter_vars[{index}].thread_tag"] = axis.thread_tag
        if not (dtype := c.dtype(axis.var)) or dtype != c.dtype(axis.dom.extent):
            found[f"iter_vars[{index}].var.ty"] = type_of(axis.var)
    return found


@checks("tirx.AttrStmt")
def check_attribute(obj: Live, _c: Converter) -> Departures:
    """The parser of 0.26 makes an IntImm of a bare integer."""
    subject = obj.node
    is_bare = RELEASE == "0.26" and type(subject) is int and (BUFFER_OBJECTS or subject != 0)
    return _unless(not is_bare, "node", subject)


@checks("tirx.AllocBuffer")
def check_allocation(obj: Live, _c: Converter) -> Departures:
    """Here alone, TVM's parser makes an IntImm of a bare integer."""
    entries = obj.annotations.items() if map_size(obj.annotations) else ()
    plain = sorted(str(key) for key, value in entries if type(value) is int)
    return _unless(not plain, "annotations.plain_integers", plain)


@checks("tirx.ScopeIdDefStmt")
def check_scope_ids(obj: Live, c: Converter) -> Departures:
    variables = getattr(obj, "def").def_ids
    return _of_dtypes(variables, [c.dtype(variables[0])] * len(variables), c, "def.def_ids")


@checks("tirx.PrimFunc")
def check_prim_func(obj: Live, _c: Converter) -> Departures:
    return _unless(key_of(obj.ret_type) != "ir.Type", "ret_type", obj.ret_type)


@checks("ir.PointerType")
def check_pointer_type(obj: Live, c: Converter) -> Departures:
    scope = str(obj.storage_scope)
    return _unless(scope == "global" or bool(c.dtype_named(obj.element_type)), "storage_scope", scope)


@checks("relax.ShapeType")
def check_shape_type(obj: Live, _c: Converter) -> Departures:
    return _unless(obj.values is None or obj.ndim == array_size(obj.values), "ndim", obj.ndim)


@checks("relax.TensorType")
def check_tensor_type(obj: Live, c: Converter) -> Departures:
    shape = obj.shape
    if shape is None:
        return {}
    c.inspect(shape)
    rank = array_size(shape.values) if key_of(shape) == "relax.expr.ShapeExpr" else getattr(shape.ty, "ndim", -1)
    return _unless(obj.ndim == rank, "ndim", obj.ndim)


@checks("relax.expr.ShapeExpr")
def check_shape(obj: Live, _c: Converter) -> Departures:
    ty, values = obj.ty, obj.values
    implied = key_of(ty) == "relax.ShapeType" and same(ty.values, values) and ty.ndim == array_size(values)
    return _unless(implied, "ty", ty)


@checks("relax.FuncType")
def check_function_type(obj: Live, _c: Converter) -> Departures:
    derive = obj.derive_func
    return {} if obj.params is None or derive is None else {"derive_func": str(derive.name)}


@checks("relax.DTensorType")
def check_distributed_type(obj: Live, c: Converter) -> Departures:
    tensor = obj.tensor_ty
    c.inspect(tensor)
    return _unless(tensor.vdevice is None, "tensor_ty.vdevice", tensor.vdevice)


@checks("relax.distributed.Placement")
def check_placement(obj: Live, _c: Converter) -> Departures:
    return {
        f"dim_specs[{index}]": [spec.kind, spec.axis]
        for index, spec in enumerate(items(obj.dim_specs))
        if spec.kind != _SHARDED and (spec.kind, spec.axis) != (_REPLICATED, -1)
    }


@checks("relax.distributed.DeviceMesh")
def check_mesh(obj: Live, _c: Converter) -> Departures:
    devices, ids = obj.device_range, list(obj.device_ids)
    if devices is None:
        return {}
    start, extent = (each.value if type(each) is IntImm else 0 for each in (devices.min, devices.extent))
    return _unless(len(ids) == extent and ids == list(range(start, start + extent)), "device_ids", ids)


@checks(*TUPLES)
def check_tuple(obj: Live, _c: Converter) -> Departures:
    ty, fields = obj.ty, [field.ty for field in items(obj.fields)]
    if any(key_of(each) == "ir.Type" for each in fields):
        return _unless(key_of(ty) == "ir.Type", "ty", ty)
    stored = items(ty.fields) if key_of(ty) == "ir.TupleType" else None
    return _unless(stored is not None and len(stored) == len(fields) and all(map(same, stored, fields)), "ty", ty)


@checks("ir.Call")
def check_call(obj: Live, c: Converter) -> Departures:
    """A call in Relax gets its type when it is bound to a variable. One that is an operand would be bound first."""
    if not is_relax_call(obj, c) or c.consult(is_bound, obj):
        return {}
    return _unless(key_of(obj.ty) == "ir.Type" and not c.in_function, "ty", obj.ty)


def _is_in_dataflow(c: Converter, var: Live) -> bool:
    return handle_of(var) in c.in_dataflow


@checks("relax.expr.DataflowVar")
def check_dataflow_variable(obj: Live, c: Converter) -> Departures:
    return _unless(c.consult(_is_in_dataflow, obj), "type_key", key_of(obj))


@checks("relax.expr.MatchCast")
def check_match_cast(obj: Live, c: Converter) -> Departures:
    c.inspect(obj.var)
    return {}


@checks("relax.expr.VarBinding")
def check_binding(obj: Live, c: Converter) -> Departures:
    var, value = obj.var, obj.value
    c.inspect(var)
    key = key_of(value)
    if key_of(var.ty) == "ir.Type":  # it would be inferred
        return {"var.ty": var.ty} | (
            _unless(key_of(value.ty) == "ir.Type", "value.ty", value.ty) if key == "ir.Call" else {}
        )
    if key == "relax.expr.Function":
        return _typed(var, value.ty, "var.ty")
    if key == "relax.expr.If":
        c.inspect(value)
    elif key != "ir.Call" or not is_relax_call(value, c):
        return _typed(var, value.ty, "var.ty")
    return _typed(value, var.ty, "value.ty")


@checks("relax.expr.If")
def check_branch(obj: Live, c: Converter) -> Departures:
    """One that is bound has the type of its variable, and one on its own that of its first arm."""
    c.inspect(obj.true_branch)
    c.inspect(obj.false_branch)
    return {} if c.consult(is_bound, obj) else _typed(obj, obj.true_branch.ty)


@checks("relax.expr.Function")
def check_function(obj: Live, c: Converter) -> Departures:
    params = items(obj.params)
    for part in (*params, obj.body):
        c.inspect(part)
    ret = obj.ret_ty
    found = _typed(obj, attempt(tvm.relax.FuncType, [param.ty for param in params], ret, obj.is_pure))
    if key_of(ret) == "ir.Type" or not same(ret, obj.body.ty):  # the constructor takes the body's, if it says more
        built = attempt(tvm.relax.Function, params, obj.body, ret, obj.is_pure) if key_of(ret) != "ir.Type" else None
        found |= _unless(built is not None and same(built.ret_ty, ret), "ret_ty", ret)
    return found
