"""Modules, functions, and whatever else a conversion may start from."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import Any

from ...dialects import tvmscript as ts
from ...dialects.tvmscript.base import setting
from ...ir.stack import collector_paused, deeper
from ...ir.traverse import variables
from . import implied, lambdas, statements, tile_layouts  # noqa: F401  (they register rules)
from .aliases import with_aliases
from .annotations import global_info
from .bindings import fragment, relax_function
from .converter import Converted, Converter, converts, handle_of, is_statement
from .installed import BUFFER_OBJECTS, RELEASE, Live, ffi, key_of, tvm
from .scopes import with_threads
from .unspelled import unspelled
from .values import entries_of, table

if BUFFER_OBJECTS:
    from .buffer_objects import prim_func
else:
    from .prim_funcs import prim_func

_ORDER = {"relax.expr.ExternFunc": 0, "tirx.PrimFunc": 1, "relax.expr.Function": 2}


def _member(obj: Live, name: str, c: Converter) -> Any:
    """Each function has variables of its own, even where TVM shares them."""
    key = key_of(obj)
    fresh = {"nodes": {}, "scalars": {}, "unread": {}, "forward_referenced": set(), "searched": {}, "irregular": False}
    fresh |= {"bound": set(), "in_dataflow": set(), "aliases": []}
    with setting(c, **fresh, in_relax=key != "tirx.PrimFunc", in_function=True, schedulable=True):
        if key == "tirx.PrimFunc":
            node: ts.Member = prim_func(obj, name, c)
        elif key == "relax.expr.Function" and not BUFFER_OBJECTS:
            node = relax_function(obj, name, c)
        else:
            node = ts.GlobalValue(name, c(obj))
        c.finished = {handle: c.nodes.get(handle) for handle in c.variables}
    return node


def _converted_member(obj: Live, name: str, c: Converter) -> Converted:
    c.callees, c.variables, c.met_opaque = {}, {}, False
    return Converted(c.placed(_member(obj, name, c), obj), c.callees, c.variables, c.finished, c.met_opaque)


def _symbol(function: Live) -> str:
    symbol = entries_of(function.attrs).get("global_symbol")
    symbol = getattr(symbol, "value", symbol)  # of a StringImm
    return str(symbol) if isinstance(symbol, str) and symbol else "main"


@converts("ir.IRModule")
def convert_module(obj: Live, c: Converter) -> ts.Module:
    functions = [(str(var.name_hint), function) for var, function in obj.functions.items()]
    functions.sort(key=lambda pair: (_ORDER.get(key_of(pair[1]), len(_ORDER)), pair[0] == "main", pair[0]))
    c.temporaries += functions
    header: list[ts.Expr] = []
    if attrs := entries_of(obj.attrs):
        header.append(ts.call("I.module_attrs", table(attrs, c)))
    if infos := entries_of(obj.global_infos):
        lists = {str(key): ts.List(tuple([global_info(each, c) for each in infos[key]])) for key in sorted(infos)}
        header.append(ts.call("I.module_global_infos", ts.Dict(tuple([(ts.Const(key), lists[key]) for key in lists]))))
    with setting(c, module=obj):
        members = {name: c.member(function, name, _converted_member) for name, function in functions}
        notes = [*_module_notes(obj, functions, c), *_shared_variables(members)]
    return ts.Module(
        tuple([each.node for each in members.values()]), (*map(ts.Evaluate, header), *notes), "Module", RELEASE
    )


def _module_notes(obj: Live, functions: list[tuple[str, Live]], c: Converter) -> list[ts.Stmt]:
    """A member that is not written with `def` has no body, so its notes go in the module's header too."""
    with setting(c, irregular=True, in_relax=True):
        notes: list[ts.Stmt] = list(unspelled(obj, c))
        for name, function in functions:
            if not is_statement(function):
                found = tuple([(ts.Const(note.what), note.value) for note in unspelled(function, c) if note.value])
                notes += [ts.Unspelled("functions", ts.Dict(((ts.Const(name), ts.Dict(found)),)))] if found else []
    return notes


def _shared_variables(members: dict[str, Converted]) -> list[ts.Stmt]:
    """For each variable that one function defines and another has too, its number among the variables of each."""
    counts = Counter(chain.from_iterable(each.variables for each in members.values()))
    if len(counts) == counts.total():
        return []
    defined = {handle for each in members.values() for handle, is_own in each.variables.items() if is_own}
    sharing: dict[int, list[tuple[str, int]]] = {handle: [] for handle in defined if counts[handle] > 1}
    for name, member in sorted(members.items()) if sharing else ():
        if handles := member.variables.keys() & sharing.keys():
            numbers = {id(var): number for number, var in enumerate(variables(member.node))}
            for handle in handles:
                sharing[handle].append((name, numbers.get(id(member.nodes.get(handle)), -1)))
    tables = [tuple([(ts.Const(name), ts.Const(number)) for name, number in each]) for each in sorted(sharing.values())]
    return [ts.Unspelled("shared_variables", ts.List(tuple(map(ts.Dict, tables))))] if tables else []


def _is_relax(obj: Live) -> bool:
    """Whether an object on its own is a piece of Relax, rather than of TensorIR."""
    if key_of(obj) == "ir.Call" and key_of(obj.op) == "ir.Op":
        return bool(obj.op.name.startswith("relax."))
    ty = getattr(obj, "ty", obj)
    return key_of(obj).startswith("relax.") or key_of(ty).startswith(("relax.", "ir.Tuple", "ir.Type"))


def _on_its_own(obj: Live, c: Converter) -> Any:
    """An expression, a type or a value. Notes are statements, so where there are any it becomes a statement too."""
    node: Any = fragment(obj, c) or c(obj)
    c.irregular |= type(node) is tuple
    notes = unspelled(obj, c)
    if not notes or type(node) is tuple:
        return (*notes, *node) if notes else node
    return (*notes, ts.Evaluate(node) if type(node) is ts.Call else ts.Discard(node))


def converted_root(obj: Live, c: Converter) -> Any:
    if key_of(obj) in ("tirx.PrimFunc", "relax.expr.Function"):
        return c.placed(_member(obj, _symbol(obj), c), obj)
    c.in_relax = _is_relax(obj)
    if isinstance(obj, tvm.tirx.Stmt):
        node = with_aliases(with_threads(lambda: c.body(obj), c), c)
    else:
        node = c(obj) if is_statement(obj) else _on_its_own(obj, c)
    return node[0] if type(node) is tuple and len(node) == 1 else node


def convert(obj: Live, watched: Sequence[Live] = ()) -> tuple[Any, list[list[object]]]:
    """Our IR for an object, and for each of the objects in `watched` the nodes that stand for it."""
    if not isinstance(obj, ffi.core.CObject):
        raise TypeError(f"expected one of TVM's objects, not a {type(obj).__name__}")
    c = Converter(unspelled, [handle_of(each) for each in watched])
    with collector_paused():
        return deeper(converted_root, obj, c), [c.watched[handle_of(each)] for each in watched]


def from_tvm(obj: Live) -> Any:
    """A live module, function, statement, expression or type as TVMScript IR. TVM's printer is never called.

    The result is a copy: it stays as it is when a pass later changes the object.
    """
    return convert(obj)[0]
