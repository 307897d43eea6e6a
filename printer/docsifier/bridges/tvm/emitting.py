"""The two ends of a compile: ONNX models and TVM's JSON in, and what TVM's code generators make out."""

from __future__ import annotations

import json
import tempfile
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

from .catalogue import CODE_GENERATORS, code_generators
from .contexts import target_of
from .installed import Live, tvm
from .loading import to_tvm
from .serialising import graph_of, loaded_graph
from .values import entries_of

_PACKED = 1
_KINDS = {"llvm": "llvm", "asm": "llvm", "c": "c", "cuda": "cuda"}
"""The kind of target that gives each language, which is also the kind of the runtime module that holds it."""
_FORMATS = {"llvm": "ll", "asm": "asm", "c": "c", "cuda": "cuda"}


def from_json(text: str) -> Live:
    """Raises ValueError."""
    try:
        return loaded_graph(json.loads(text))
    except Exception as error:
        raise ValueError(f"TVM {tvm.__version__} cannot load this JSON: {error}") from None


def from_onnx(path: str) -> Live:
    """Its weights become constants. Raises ValueError."""
    try:
        import onnx
        from tvm.relax.frontend.onnx import from_onnx as imported
    except ImportError as error:
        raise ValueError(f"reading ONNX needs the extra docsifier[onnx] ({error})") from None
    try:
        return imported(onnx.load(path))
    except Exception as error:
        raise ValueError(f"TVM's importer cannot read this model: {type(error).__name__}: {error}") from None


def to_json(live: Live) -> str:
    nodes = graph_of(live)
    return json.dumps({"root_index": len(nodes) - 1, "nodes": nodes, "metadata": {"tvm_version": tvm.__version__}})


def target_for(language: str, given: str) -> str:
    """The target, which by default follows from the language. Raises ValueError if TVM cannot generate that."""
    wanted = _KINDS.get(language)
    kind = str(target_of(given).kind.name) if given else wanted or "llvm"
    there = [name.removeprefix(CODE_GENERATORS) for name in code_generators()]
    if missing := {kind, wanted or kind} - set(there):
        raise ValueError(f"this TVM has no code generator for {min(missing)}; it has those for {', '.join(there)}")
    if wanted in ("c", "cuda") and kind != wanted:
        raise ValueError(f"--emit {language} needs a target of the kind {wanted}, and not {kind}")
    return given or kind


def built_tir(module: Live, target: Live) -> Live:
    """As `tvm.tirx.build`, also for functions that have their packed signatures, which its pipeline refuses."""
    if not any(entries_of(each.attrs).get("calling_conv") == _PACKED for each in module.functions.values()):
        return tvm.tirx.build(module, target)
    transform, stages = tvm.tirx.transform, import_module("tvm.tirx.build")
    _, finish_host, finish_device = tvm.tirx.get_tir_pipeline("default")
    host, devices = stages.split_host_device_mods(
        transform.BF16StorageLegalize()(transform.FP8StorageLegalize()(module))
    )
    host_target = target.host or (target if "cpu" in target.keys else target_of("llvm"))
    return stages.tir_to_runtime(
        finish_host()(host), {key: finish_device()(each) for key, each in devices.items()}, host_target
    )


def _runtime_modules(root: Live) -> Iterator[Live]:
    yield root
    for each in root.imports:
        yield from _runtime_modules(each)


def generated(ir: Any, language: str, target: str) -> bytes:
    """`language` is `json`, `so`, or one that a code generator writes. What is not yet lowered goes through TVM's
    default pipelines first."""
    live = to_tvm(ir)
    if language == "json":
        return to_json(live).encode() + b"\n"
    module = live if isinstance(live, tvm.IRModule) else tvm.IRModule.from_expr(live)
    is_relax = tvm.relax.Function in map(type, module.functions.values())
    built = tvm.compile(module, target_of(target)).mod if is_relax else built_tir(module, target_of(target))
    if language == "so":
        with tempfile.TemporaryDirectory() as folder:
            built.export_library(str(library := Path(folder, "library.so")))
            return library.read_bytes()
    found = [each for each in _runtime_modules(built) if each.kind == _KINDS[language]]
    if not found:
        raise ValueError(f"the program has no function that becomes {language} code for this target")
    return "\n".join(each.inspect_source(_FORMATS[language]) for each in found).encode()
