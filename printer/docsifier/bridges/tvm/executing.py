"""Building a module for the CPU at any stage of lowering, and calling its functions."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from .builder import dtype_of, is_buffer
from .converter import handle_of
from .emitting import built_tir
from .installed import BUFFER_OBJECTS, IntImm, Live, ffi, items, key_of, tvm
from .loading import to_tvm
from .trials import new_analyzer
from .values import entries_of

Argument: TypeAlias = dict[str, Any]
"""`name` and `dtype`, with `shape` for a tensor or `value` for a scalar; or `dims` for a shape; or `fields`."""

_SIZES = (4, 3, 5, 2, 6, 7)
_OPTIMISATIONS = [
    "KillAfterLastUse", "RewriteDataflowReshape", "StaticPlanBlockMemory", "s_tir.CompactBufferAllocation",
    "s_tir.HoistIfThenElse", "s_tir.InjectDoubleBuffer", "s_tir.InjectSoftwarePipeline", "s_tir.LoopPartition",
    "s_tir.RenormalizeSplitPattern", "s_tir.StmtSimplify", "tirx.CommonSubexprElim", "tirx.NarrowDataType",
    "tirx.RemoveNoOp", "tirx.StmtSimplify", "tirx.StorageRewrite", "tirx.UnrollLoop",
]  # fmt: skip
_PACKED_PREFIX = "__tvm_ffi_"


class _Sizes:
    """A small number for each symbolic dimension, unless a given array says what it is."""

    def __init__(self) -> None:
        self._known: dict[int, tuple[Live, int]] = {}
        self._next = itertools.cycle(_SIZES)

    def learn(self, dims: Sequence[Live], shape: Sequence[int]) -> None:
        for dim, size in zip(dims, shape, strict=False):
            if isinstance(dim, tvm.tirx.Var):
                self._known.setdefault(handle_of(dim), (dim, size))

    def any(self) -> int:
        return next(self._next)

    def __call__(self, dim: Live) -> int:
        for var in tvm.tirx.analysis.undefined_vars(dim):
            if handle_of(var) not in self._known:
                self._known[handle_of(var)] = var, self.any()
        analyzer = new_analyzer()
        for var, size in self._known.values():
            analyzer.bind(var, IntImm(dtype_of(var), size))
        return int(analyzer.simplify(dim))


def _dimensions(ty: Live) -> list[Live] | None:
    shape = getattr(ty, "shape", None)
    dims = shape if shape is None or isinstance(shape, ffi.Array) else getattr(shape, "values", None)
    return None if dims is None else items(dims)


def _argument(name: str, ty: Live, var: Live, sizes: _Sizes, given: Mapping[str, Any]) -> Argument:
    key = key_of(ty)
    if key == "ir.TupleType":
        return {"fields": [_argument(f"{name}.{at}", each, None, sizes, given) for at, each in enumerate(ty.fields)]}
    if key == "relax.ShapeType" and ty.values is not None:
        return {"dims": [sizes(dim) for dim in ty.values]}
    if key == "ir.PrimType" and "handle" not in (dtype := str(ty.dtype)):
        if name in given:
            sizes.learn([var], [given[name].item()])
        value = 0.5 if "float" in dtype else sizes.any() if var is None else True if dtype == "bool" else sizes(var)
        return {"name": name, "dtype": dtype, "value": given[name].item() if name in given else value}
    if key not in ("relax.TensorType", "tirx.BufferType", "tirx.Buffer"):
        raise ValueError(f"the parameter '{name}' does not say what it takes")
    dtype, dims = getattr(ty.dtype, "dtype", ty.dtype), _dimensions(ty)
    if dims is not None:
        shape = [sizes(dim) for dim in dims]
    else:
        shape = list(given[name].shape) if name in given else [sizes.any() for _ in range(abs(ty.ndim))]
    return {"name": name, "dtype": str(dtype or "float32"), "shape": shape}


def _types_of(function: Live) -> list[Live]:
    if not BUFFER_OBJECTS:
        return [param.ty for param in function.params]
    return [function.buffer_map.get(param, param.type_annotation) for param in function.params]


def _as_module(ir: Any) -> Live:
    live = to_tvm(ir)
    return live if isinstance(live, tvm.IRModule) else tvm.IRModule.from_expr(live)


def _entries(module: Live) -> dict[str, Live]:
    """The functions that can be called from outside, by the names that they keep through the lowering."""
    functions = {str(var.name_hint): function for var, function in module.functions.items()}
    kind = tvm.relax.Function if tvm.relax.Function in map(type, functions.values()) else tvm.tirx.PrimFunc
    symbols = {
        name: entries_of(each.attrs).get("global_symbol") for name, each in functions.items() if type(each) is kind
    }
    public = {str(symbol).removeprefix(_PACKED_PREFIX): functions[name] for name, symbol in symbols.items() if symbol}
    return dict(sorted(public.items()))


def signatures(ir: Any, given: Mapping[str, Any]) -> dict[str, list[Argument] | str]:
    """For each function, what to call it with, or why that is not known. An array in `given` goes by its name."""
    found: dict[str, list[Argument] | str] = {}
    for symbol, function in _entries(_as_module(ir)).items():
        params, types, sizes = items(function.params), _types_of(function), _Sizes()
        names = [str(ty.name if is_buffer(ty) else param.name) for param, ty in zip(params, types, strict=True)]
        names = [f"arr_{at}" if name not in given and f"arr_{at}" in given else name for at, name in enumerate(names)]
        for name, ty in zip(names, types, strict=True):
            sizes.learn(_dimensions(ty) or (), given[name].shape if name in given else ())
        try:
            found[symbol] = [_argument(*each, sizes, given) for each in zip(names, types, params, strict=True)]
        except (TypeError, ValueError) as error:
            found[symbol] = str(error)
    return found


def _to_tvm(value: Any) -> Live:
    if isinstance(value, list):
        return [_to_tvm(item) for item in value]
    if isinstance(value, tuple):
        return ffi.Shape(value)
    return tvm.runtime.tensor(value) if isinstance(value, np.ndarray) else value


def _arrays(value: Live) -> list[Any]:
    if isinstance(value, list | tuple | ffi.Array):
        return [array for item in value for array in _arrays(item)]
    if isinstance(value, ffi.Tensor):
        return [value.numpy()]
    return [np.asarray(value)] if isinstance(value, int | float) else []


def _library(module: Live) -> Live:
    if tvm.relax.Function in map(type, module.functions.values()):
        return tvm.relax.VirtualMachine(tvm.compile(module, target="llvm"), tvm.cpu())
    return built_tir(module, tvm.target.Target("llvm"))


def built(ir: Any) -> Callable[[str, list[Any]], dict[str, Any]]:
    """A function from a function's name and its arguments to what it returns, and what it leaves in those.

    A fault in a pass that finishes every step's lowering would be in them all, so only the necessary passes are run.
    """
    try:
        with tvm.transform.PassContext(disabled_pass=_OPTIMISATIONS, config={"tirx.disable_vectorize": True}):
            library = _library(_as_module(ir))
    except Exception:
        library = _library(_as_module(ir))

    def call(symbol: str, values: list[Any]) -> dict[str, Any]:
        args = _to_tvm(values)
        results = {f"result {at}": array for at, array in enumerate(_arrays(library[symbol](*args)))}
        return results | {
            f"argument {at}": each.numpy() for at, each in enumerate(args) if isinstance(each, ffi.Tensor)
        }

    return call
