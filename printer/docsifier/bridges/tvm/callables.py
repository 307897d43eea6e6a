"""What a name in a program may call: TVM's registered operators, and the constructors of its nodes.

They are given only values that rules have built. No text of the program reaches one as anything but a string.
"""

from __future__ import annotations

import functools
import inspect
import re
from collections.abc import Callable
from typing import Any

from ...dialects.tvmscript.atoms import dtype_of
from .builder import Builder, BuildError
from .installed import Live, ffi, key_of, resolve, tvm

_OPERATOR_MODULES = re.compile(
    r"tvm\.(?:tirx\.(?:op|generic)|ir\.prim\.op|relax\.op\..+|backend\.\w+\.(?:op|script|ptx\.engine))"
)
_TILE_PRIMITIVES = "tvm.tirx.script.builder.tirx"
_LAYOUTS = "tvm.tirx.layout"
_NAMESPACES = frozenset({"T", "R", "I", "tvm.ir", "tvm.tirx"})
_CONSTRUCTORS = frozenset({
    "Axis.get", "I.Range.from_min_extent", "I.dummy_global_info", "I.vdevice", "R.call_packed", "R.const", "R.cpu",
    "R.cuda", "R.device", "R.dist.call_tir", "R.dist.const", "R.dtype",
    "R.emit_with_ty", "R.emit_with_type", "R.metal", "R.opencl", "R.prim_value", "R.rocm", "R.shape", "R.str",
    "R.tuple", "R.vulkan", "T.BufferLoad", "T.Range", "T.TensorMap", "T.boolean", "T.cast", "T.comm_reducer",
    "T.handle", "T.index_map", "T.iter_var", "T.llvm_lookup_intrinsic_id", "T.max", "T.min", "T.ptr", "T.target",
    "T.void", "tvm.DataType", "tvm.cpu", "tvm.cuda",
    "tvm.device", "tvm.ir.Op.get", "tvm.ir.make_node", "tvm.runtime.ShapeTuple",
    "tvm.tirx.BufferRegion",
})  # fmt: skip
"""Those that are functions, rather than the nodes' classes."""
_OF_STATEMENTS = frozenset({
    "T.Break", "T.Continue", "T.alloc_buffer", "T.alloc_cast_frag", "T.alloc_local", "T.alloc_scalar",
    "T.alloc_shared", "T.alloc_tcgen05_ldst_frag", "T.buffer_store", "T.cluster_id", "T.cta_id", "T.cta_id_in_cluster",
    "T.cta_id_in_pair", "T.decl_buffer", "T.decl_scalar", "T.lane_id", "T.local_scalar", "T.scope_id",
    "T.shared_scalar", "T.smem", "T.thread_id", "T.thread_id_in_wg", "T.tmem", "T.warp_id", "T.warp_id_in_wg",
    "T.warpgroup_id",
})  # fmt: skip
"""The constructors that add a statement to the function that is being built."""


@functools.cache
def spelling_of(op_name: str) -> tuple[str, int]:
    """The name that the parser knows an operator by, and where its dtype goes."""
    op = tvm.ir.Op.get(op_name)
    name = op.get_attr("TScriptPrinterName") or op_name.partition(".")[2]
    return f"T.{name}", int(op.get_attr("TScriptDtypePrintLocation") or 0)


@functools.cache
def _operators() -> dict[str, str]:
    """Of two with one name, the later in the alphabet has it: that is TileLang's, where TVM has one too."""
    names = sorted(map(str, tvm.ir.Op.list_op_names()))
    return {"R" + op.removeprefix("relax") if op.startswith("relax.") else spelling_of(op)[0]: op for op in names}


def operator_named(name: str) -> str | None:
    """The registered operator that TVMScript calls this."""
    if name not in _operators():
        _operators.cache_clear()  # operators can be registered at any time
    return _operators().get(name)


def _module_of(value: object) -> str:
    value = value.func if isinstance(value, functools.partial) else value
    value = inspect.unwrap(value) if inspect.isroutine(value) else value
    return str(getattr(value if inspect.isclass(value) or inspect.isroutine(value) else type(value), "__module__", ""))


def _is_in_a_namespace(name: str) -> bool:
    """Whether it is public, and not reached through a module that a module of TVM's happens to import."""
    parts = name.split(".")
    modules = [length for length in range(3, len(parts)) if inspect.ismodule(resolve(".".join(parts[:length])))]
    return parts[0] != "tvm" and not modules and not any(part.startswith("_") for part in parts)


def _is_builder(name: str, value: Any) -> bool:
    if name in _CONSTRUCTORS or name in _OF_STATEMENTS or dtype_of(name) or hasattr(value, "_dtype_str"):
        return True
    if inspect.isclass(value):
        return issubclass(value, ffi.Object) and name.rpartition(".")[0] in _NAMESPACES
    module = _module_of(value)
    is_operator = _OPERATOR_MODULES.fullmatch(module) is not None or module == _TILE_PRIMITIVES
    return (is_operator and _is_in_a_namespace(name)) or operator_named(name) is not None


def _refusal(name: str) -> BuildError:
    if resolve(name) is None:
        return BuildError(f"the installed TVM has no '{name}'")
    return BuildError(f"'{name}' is not one of TVM's operators or constructors")


@functools.lru_cache(maxsize=4096)
def builder_named(name: str) -> Callable[..., Any]:
    value = resolve(name)
    if not callable(value) or not _is_builder(name, value):
        raise _refusal(name)
    found: Callable[..., Any] = value
    return found


def constant_named(name: str) -> Live:
    """What a name means where it is not called: an axis, or what a layout is written with."""
    value = resolve(name)
    if inspect.isclass(value) or inspect.isroutine(value) or _module_of(value) != _LAYOUTS or name.count(".") > 1:
        raise _refusal(name) if value is None else BuildError(f"'{name}' is not a value")
    return value


@functools.lru_cache(maxsize=4096)
def adds_statements(name: str) -> bool:
    return name in _OF_STATEMENTS or _module_of(resolve(name)) == _TILE_PRIMITIVES


def with_statements(b: Builder, build: Callable[..., Any], /, *args: Any, **keywords: Any) -> Any:
    """Call a builder in a scratch function, and take over the statements that it adds there."""
    flags = {"s_tir": True} if b.schedulable and "s_tir" in inspect.signature(_function_frame()).parameters else {}
    with tvm.script.ir_builder.IRBuilder(), _function_frame()(**flags) as frame:
        result = build(*args, **keywords)
        made = frame
    for stmt in made.stmts:
        b.stmts += stmt.seq if key_of(stmt) == "tirx.SeqStmt" else [stmt]
    return getattr(result, "scalar", result)  # a mutable variable is the load of its element


def _function_frame() -> Any:
    return tvm.tirx.script.builder.prim_func
