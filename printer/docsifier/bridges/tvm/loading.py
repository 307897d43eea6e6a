"""Our IR to live objects: modules, and the functions in them."""

from __future__ import annotations

import functools
import logging
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from ... import engine
from ...dialects import tvmscript as ts
from ...engine import Options
from ...ir.stack import collector_paused, deeper
from ...ir.traverse import variables
from ..live import is_live
from . import calls, program  # noqa: F401  (they register rules)
from .annotations import global_info_named
from .bindings import built_relax_function, declared_type
from .builder import Builder, BuildError, builds_call, with_span
from .installed import BUFFER_OBJECTS, RELEASE, Live, set_field, tvm
from .prim_funcs import built_prim_func, declared_result_of
from .unspelled import with_notes

_TYPE_FIELD = "struct_info_" if BUFFER_OBJECTS else "ty"
_LONGEST_QUOTE = 160


class OpenModule:
    """What the functions of one module share while it is built. A function on its own is in an empty one."""

    def __init__(self, members: tuple[ts.Member, ...]) -> None:
        self.members = {member.name: member for member in members}
        self.attrs: dict[str, Any] = {}
        self.infos: dict[str, list[Live]] = {}
        self.tables: dict[str, Live] = {}
        self.refusals: list[str] = []
        self._global_vars: dict[str, Live] = {}

    def builder(self, member: object = None) -> Builder:
        b = Builder(with_notes, self)
        b.in_relax = type(member) is not ts.PrimFunc
        return b

    def global_var(self, name: str) -> Live:
        if name not in self._global_vars:
            var = self._global_vars[name] = tvm.ir.GlobalVar(name)
            if type(member := self.members.get(name)) is ts.Function:
                set_field(var, _TYPE_FIELD, declared_type(member, self.builder(member)))
        return self._global_vars[name]

    def result_of(self, name: str) -> Live:
        """The type of a call of this function in TensorIR."""
        member = self.members.get(name)
        return declared_result_of(member, self.builder(member)) if type(member) is ts.PrimFunc else tvm.ir.TupleType([])

    def global_info(self, name: Any) -> Live:
        return global_info_named(name, self.infos)


@builds_call("I.module_attrs")
def build_module_attrs(b: Builder, attrs: dict[str, Any], allow_overwrite: bool = False) -> None:
    b.module.attrs |= attrs


@builds_call("I.module_global_infos")
def build_global_infos(b: Builder, global_infos: dict[str, list[Live]]) -> None:
    b.module.infos |= global_infos


def _function(member: ts.Member, b: Builder) -> Live:
    try:
        if type(member) is ts.GlobalValue:
            return b(member.value)
        if getattr(member, "decorators", ()):
            raise BuildError("it has another decorator, or a parameter that is more than a name and a type")
        if type(member) is ts.PrimFunc:
            return with_span(built_prim_func(member, b), member)
        if type(member) is ts.Function:
            return with_span(built_relax_function(member, b), member)
        raise BuildError("it is neither a T.prim_func nor an R.function")
    except MemoryError:
        raise
    except Exception as error:
        raise ValueError(f"TVM {RELEASE} cannot load {_place(member, error)}: {error}") from error


def _place(member: ts.Member, error: Exception) -> str:
    stmt = getattr(error, "stmt", None)
    if stmt is None:
        return member.name
    lines = engine.script(stmt, None, Options(syntax_sugar=False, show_meta=False)).splitlines()
    # Before it are the declarations of the variables that it uses.
    heads = [line for line in lines if re.match(r"(?!else:|elif |metadata =)[\w@(]", line)]
    quote = (heads or [""])[-1].partition("  # fault:")[0][:_LONGEST_QUOTE]
    return f"'{quote}' in {member.name}" + ("" if stmt.span is None else f" ({stmt.span})")


def _shared_variables(groups: list[dict[str, int]], module: OpenModule) -> dict[int, Live]:
    """By `id`, the scalars that a note says are one. After an edit the numbers may be of others, which stay apart."""
    shared: dict[int, Live] = {}
    numbered = functools.cache(lambda name: dict(enumerate(variables(module.members.get(name)))))
    for group in groups:
        found: list[Any] = [numbered(name).get(number) for name, number in group.items()]
        if None in found:
            continue
        types = {var.type for var in found if var.type is not None}
        if len(types) == 1 and not variables(tuple(types)):
            live = module.builder().define(next(var for var in found if var.type is not None))
            shared |= dict.fromkeys(map(id, found), live)
    return shared


def _module(node: ts.Module, module: OpenModule) -> Live:
    header = module.builder()
    notes = {stmt.what: stmt.value for stmt in node.header if type(stmt) is ts.Unspelled}
    of_members = [stmt.value for stmt in node.header if type(stmt) is ts.Unspelled and stmt.what == "functions"]
    _function(ts.GlobalValue(node.name, ts.Tuple(tuple(_header_calls(node)))), header)
    common = _shared_variables(header(notes.pop("shared_variables", ts.List())), module)
    functions = {}
    for member in sorted(node.functions, key=lambda each: type(each) is ts.Function):  # Relax needs its callees' types
        b, var = module.builder(member), module.global_var(member.name)
        b.values |= common
        function = _function(member, b)
        for each in of_members:
            if type(each) is ts.Dict and type(own := each.get(member.name)) is ts.Dict:
                function = with_notes(function, {b(path): value for path, value in own.entries}, b)
        if var in functions:
            raise ValueError(f"the module has two functions that are called {member.name}")
        functions[var] = function
        set_field(var, _TYPE_FIELD, getattr(function, _TYPE_FIELD))
    notes.pop("functions", None)
    return with_notes(tvm.IRModule(functions, module.attrs or None, module.infos), notes, header)


def _header_calls(node: ts.Module) -> list[ts.Expr]:
    others = [stmt for stmt in node.header if type(stmt) not in (ts.Evaluate, ts.Unspelled, ts.Unused)]
    if others:
        raise ValueError(f"TVM {RELEASE} cannot load a {type(others[0]).__name__} outside a function")
    return [stmt.value for stmt in node.header if type(stmt) is ts.Evaluate]


def _built(ir: ts.Module | ts.BaseFunc) -> tuple[Live, list[str]]:
    """The object, and what TVM's constructors had against parts of it."""
    module = OpenModule(ir.functions if isinstance(ir, ts.Module) else ())
    with collector_paused():
        live = deeper(_module, ir, module) if isinstance(ir, ts.Module) else deeper(_function, ir, module.builder(ir))
    return live, module.refusals


def _checked(ir: ts.Module | ts.BaseFunc) -> tuple[Live, list[str]]:
    live, refusals = _built(ir)
    if complaint := next(iter(refusals), None) or complaint_about(live):
        raise ValueError(f"this program is not well-formed: {complaint}")
    return live, []


def complaint_about(live: Live) -> str | None:
    """What the verifiers that TVM's parser runs have against an object."""
    module = live if isinstance(live, tvm.IRModule) else tvm.IRModule.from_expr(live)
    try:
        if not BUFFER_OBJECTS and not isinstance(live, tvm.tirx.PrimFunc):
            tvm.relax.analysis.well_formed(live)
        getattr(tvm.s_tir.analysis, "verify_well_formed", tvm.tirx.analysis.verify_well_formed)(module)
    except Exception as error:
        return str(error)
    return None


def _in_this_release(ir: Any, build: Callable[[Any], tuple[Live, list[str]]]) -> tuple[Live, list[str]]:
    """Text of 0.26 often looks like that of 0.27, and the upgrade would change an exact program that is ill-formed.

    So only classic text, and what does not build as it is, is upgraded.
    """
    if RELEASE != "0.27":
        return build(ir)
    from ...dialects.tvmscript.upgrade import upgrade

    if (ir.spelling or RELEASE).partition("+")[0] not in (RELEASE, "0.26"):
        return build(upgrade(ir))
    try:
        exact = build(ir)
    except ValueError:
        return build(upgrade(ir))
    with suppress(ValueError):
        if exact[1] and not (upgraded := build(upgrade(ir)))[1]:
            return upgraded
    return exact


def to_tvm(ir: Any, *, check_well_formed: bool = False) -> Live:
    """A module or a function as a live object of the installed TVM. Raises ValueError if TVM cannot have it.

    Nothing is evaluated: each node is built by TVM's constructor. Ill-formed IR stays so, unless that is checked.
    """
    if is_live(ir):
        return ir
    if not isinstance(ir, ts.Module | ts.BaseFunc):
        raise TypeError(f"TVM can load a TVMScript module or function, not a {type(ir).__name__}")
    live, refusals = _in_this_release(ir, _checked if check_well_formed else _built)
    if refusals:
        logging.getLogger("docsifier").warning("TVM is given ill-typed IR: %s", refusals[0].strip().splitlines()[-1])
    return live
