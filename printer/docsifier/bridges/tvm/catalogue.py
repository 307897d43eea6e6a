"""TVM's passes and pipelines by name."""

from __future__ import annotations

import functools
import inspect
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib import import_module
from types import ModuleType
from typing import Any

from ...engine.options import did_you_mean
from .contexts import target_of
from .installed import Live, ffi, tvm

CODE_GENERATORS = "target.build."
VM_CODE_GENERATOR = "relax.VMCodeGen"

_MODULES = ("relax.transform", "tirx.transform", "s_tir.transform", "relax.backend", "transform")
_OF_TILELANG = ("tilelang.transform", "tilelang.cuda.transform")
_NOT_PASSES = ("Pass", "ModulePass", "FunctionPass", "DataflowBlockPass", "PrimFuncPass", "Sequential")


def modules() -> Iterator[tuple[str, ModuleType]]:
    """Those that hold passes, by the names that specs have for them. No other is searched."""
    for name in _MODULES:
        with suppress(ImportError):
            yield name, tvm.transform if name == "transform" else import_module(f"tvm.{name}")
    yield from ((name, sys.modules[name]) for name in _OF_TILELANG if name in sys.modules)


def factories_in(module: ModuleType) -> Iterator[tuple[str, Any]]:
    for name, value in list(vars(module).items()):
        is_class = inspect.isclass(value) and issubclass(value, tvm.transform.Pass)
        if name[:1].isupper() and name not in _NOT_PASSES and (is_class or inspect.isfunction(value)):
            yield name, value


def _tir_pipeline(name: str) -> Live:
    """Up to where the functions of the host and of the device part."""

    def lower(module: Live, _context: Live) -> Live:
        target = tvm.target.Target.current() or target_of("llvm")
        bound = tvm.tirx.transform.BindTarget(target if target.host else target.with_host("llvm"))(module)
        return tvm.tirx.get_tir_pipeline(name)[0](bound)

    return tvm.transform.module_pass(lower, opt_level=0, name=f"tirx.pipeline.{name}")


def _code_generator(name: str, target: Any = None) -> Live:
    """A pass that generates code, and leaves the module as it is."""

    def generate(module: Live, _context: Live) -> Live:
        if name == VM_CODE_GENERATOR:
            tvm.relax._ffi_api.VMCodeGen(tvm.relax.ExecBuilder(), module)
        else:
            ffi.get_global_func(name)(module, target_of(target or name.removeprefix(CODE_GENERATORS)))
        return module

    return tvm.transform.module_pass(generate, opt_level=0, name=name)


def code_generators() -> list[str]:
    return sorted(name for name in map(str, ffi.registry.list_global_func_names()) if name.startswith(CODE_GENERATORS))


def passes() -> dict[str, Callable[..., Live]]:
    return {f"{home}.{name}": each for home, module in modules() for name, each in sorted(factories_in(module))}


def pipelines() -> dict[str, Callable[..., Live]]:
    found = {f"relax.pipeline.{name}": each for name, each in tvm.relax.pipeline.PIPELINE_MAP.items()}
    found["relax.pipeline.for_target"] = lambda target: tvm.relax.get_default_pipeline(target)
    of_tir = getattr(sys.modules[tvm.tirx.get_tir_pipeline.__module__], "PIPELINE_MAP", ())
    return found | {f"tirx.pipeline.{name}": functools.partial(_tir_pipeline, name) for name in ("default", *of_tir)}


def _everything() -> dict[str, Callable[..., Live]]:
    generators = {name: functools.partial(_code_generator, name) for name in (*code_generators(), VM_CODE_GENERATOR)}
    return passes() | pipelines() | generators


def _short_forms(name: str) -> tuple[str, ...]:
    first, *_, last = ("", name) if "." not in name else name.split(".")
    return name, f"{'tl' if first == 'tilelang' else first}.{last}", last


def _called(factory: Callable[..., Live]) -> str | None:
    """The name that a pass has in a trace, which is not always that of its factory."""
    with suppress(Exception), warnings.catch_warnings(action="ignore"):
        return str(factory().info.name)
    return None


def full_name(name: str) -> str:
    """For `relax.transform.FuseOps`, `relax.FuseOps` or `FuseOps`, or the name in a trace. Raises ValueError."""
    known, name = _everything(), name.removeprefix("tvm.")
    for form in range(3):
        if found := [each for each in known if _short_forms(each)[form] == name]:
            distinct = {id(known[each]): each for each in reversed(found)}
            exact = [each for each in distinct.values() if _called(known[each]) == name]
            if len(distinct) > 1 and len(exact) != 1:
                raise ValueError(f"'{name}' could be {' or '.join(found)}")
            return exact[0] if exact else found[0]
    for each, factory in passes().items():
        if _called(factory) == name:
            return each
    names = [form for each in known for form in _short_forms(each)[: 1 if name.count(".") > 1 else 3]]
    raise ValueError(f"TVM has no pass {name}{did_you_mean(name, names) or ';'} 'docsifier opt --list' shows them all")


def signature_of(factory: Callable[..., Live]) -> str:
    parameters = [each.replace(annotation=each.empty) for each in inspect.signature(factory).parameters.values()]
    parameters = [] if [each.name for each in parameters] == ["args", "kwargs"] else parameters
    return f"({', '.join(str(each) for each in parameters if each.name != 'self')})"


def made(name: str, args: tuple[Any, ...], keywords: dict[str, Any]) -> Live:
    """A parameter that is called `target` takes what `--target` does, and by default that."""
    name = full_name(name)
    factory = _everything()[name]
    try:
        signature = inspect.signature(factory)
        bound = signature.bind_partial(*args, **keywords)
        wanted = signature.parameters.get("target")
        if (
            wanted is not None
            and wanted.default is wanted.empty
            and (current := tvm.target.Target.current()) is not None
        ):
            bound.arguments.setdefault("target", current)
        if bound.arguments.get("target") is not None:
            bound.arguments["target"] = target_of(bound.arguments["target"])
        built = factory(*bound.args, **bound.kwargs)
    except Exception as error:
        raise ValueError(
            f"TVM's pass {name}{signature_of(factory)} cannot be made with these arguments: {error}"
        ) from None
    if not isinstance(built, tvm.transform.Pass):
        raise ValueError(f"{name} is not a pass")
    return built
