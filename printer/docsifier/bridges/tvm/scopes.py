"""Attribute statements, and the thread launches and hints that are written as such."""

from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ...dialects import tvmscript as ts
from ...dialects.tvmscript.base import Body, setting
from .builder import Builder, BuildError, builds, builds_call, dtype_of
from .converter import Converter, converts, handle_of
from .installed import BUFFER_OBJECTS, RELEASE, IntImm, Live, key_of, tvm
from .loops import THREAD_INDEX
from .primitives import is_int
from .trials import same
from .values import attribute, keywords_of


@dataclass(slots=True)
class _Thread:
    """How a function launches one thread variable."""

    first: Live
    shared: bool = False
    """It is launched more than once, so `T.env_thread` must make it."""
    irregular: bool = False
    """Some launch is not what `T.launch_thread` builds, so each is written as the attribute that it is."""
    launched: bool = False


def with_threads(convert: Callable[[], Body], c: Converter) -> Body:
    """The statements that `convert` gives, after those that make the threads which they share.

    That is known only once they have been converted, so in the few functions that share any it is done twice.
    """
    nodes, scalars, aliases = dict(c.nodes), dict(c.scalars), len(c.aliases)
    with setting(c, threads={}):
        body = convert()
        if not any(thread.shared or thread.irregular for thread in c.threads.values()):
            return body
        c.start_over(nodes)
        c.scalars = scalars
        del c.aliases[aliases:]
        made = []
        for thread in c.threads.values():
            thread.launched = False
            if thread.shared and not thread.irregular:
                dtype = c.dtype(thread.first.var)
                keywords = {} if dtype == "int32" else {"dtype": c.const(dtype)}
                value = ts.call("T.env_thread", c.const(str(thread.first.thread_tag)), **keywords)
                made.append(ts.Binding(value, c.define(thread.first.var)))
        return (*made, *convert())


def _is_regular_launch(obj: Live, first: Live, c: Converter) -> bool:
    axis, extent = obj.node, obj.value
    dom, tag = axis.dom, axis.thread_tag
    return (
        dom is not None
        and axis.iter_type == THREAD_INDEX
        and tag == first.thread_tag
        and obj.attr_key == ("virtual_thread" if tag == "vthread" else "thread_extent")
        and is_int(dom.min, 0)
        and c.dtype(dom.min) == c.dtype(extent) == c.dtype(axis.var)
        and same(dom.extent, extent)
        and same(dom, first.dom)
    )


def _launch(obj: Live, c: Converter) -> ts.Scope | None:
    axis = obj.node
    c.pin()
    thread = c.threads.setdefault(handle_of(axis.var), _Thread(axis))
    thread.shared |= thread.launched
    thread.launched = True
    thread.irregular |= not _is_regular_launch(obj, thread.first, c)
    if thread.irregular:
        return None
    if thread.shared:
        return ts.Scope(ts.call("T.launch_thread", c(axis.var), c(obj.value)), None, c.body(obj.body))
    head = ts.call("T.launch_thread", c.const(str(axis.thread_tag)), c(obj.value))
    return ts.Scope(head, c.define(axis.var), c.body(obj.body))


def _is_subject_of_a_dict(subject: Live, c: Converter) -> bool:
    """Whether `T.attr({key: value})` attaches to this. TileLang's TVM lacks that form."""
    if RELEASE == "0.26":
        return not BUFFER_OBJECTS and c.integer(subject) == (0, "int32")
    return type(subject) is int and subject == 0


@converts("tirx.AttrStmt")
def convert_attribute(obj: Live, c: Converter) -> Body:
    subject, key = obj.node, str(obj.attr_key)
    head: ts.Expr
    if key in ("thread_extent", "virtual_thread") and key_of(subject) == "tirx.IterVar" and (scope := _launch(obj, c)):
        return (scope,)
    if key == "tirx_hint" and key_of(subject) == "ffi.Map" and c.integer(obj.value) == (1, "int32"):
        entries = keywords_of(subject, c)
        head = ts.Call(ts.Symbol("T.hint"), (entries.pop("message"),) if "message" in entries else (), entries)
    elif _is_subject_of_a_dict(subject, c):
        head = ts.call("T.attr", ts.Dict(((c.const(key), c(obj.value)),)))
    else:
        if key_of(subject) == "ir.Var" and not c.knows(subject):
            c.pin()
            c.forward_referenced.add(handle_of(subject))
        head = ts.ScopeAttr(c(subject) if RELEASE == "0.26" else attribute(subject, c), c.const(key), c(obj.value))
    return (ts.Scope(head, None, c.body(obj.body)),)


@builds_call("T.env_thread")
def build_thread(b: Builder, thread_tag: str, dtype: str = "int32") -> Live:
    var = tvm.tirx.Var("", dtype)
    b.threads[handle_of(var)] = tvm.tirx.IterVar(None, var, THREAD_INDEX, thread_tag)
    return var


def _built_launch(target: Any, b: Builder, thread: Any, extent: Any) -> tuple[Live, str, Live]:
    extent = b.expr(extent)
    if isinstance(thread, str):
        is_known = id(target) in b.values or getattr(target, "type", None) is not None
        var = b.define(target) if is_known else tvm.tirx.Var(getattr(target, "name", ""), dtype_of(extent))
        axis = tvm.tirx.IterVar(None, var, THREAD_INDEX, thread)
    elif (axis := b.threads.get(handle_of(thread))) is None:
        raise BuildError("T.launch_thread takes a thread's tag, or a variable from T.env_thread")
    if axis.dom is None:
        dom = tvm.ir.Range.from_min_extent(IntImm(dtype_of(extent), 0), extent)
        axis = b.threads[handle_of(axis.var)] = tvm.tirx.IterVar(dom, axis.var, THREAD_INDEX, axis.thread_tag)
    if target is not None:
        b.values[id(target)] = axis.var
    return axis, "virtual_thread" if axis.thread_tag == "vthread" else "thread_extent", extent


def _subject_of_a_dict() -> Any:
    return IntImm("int32", 0) if RELEASE == "0.26" else 0


def _attributes(node: ts.Scope, b: Builder) -> list[tuple[Any, str, Any]]:
    """The subject, key and value of each attribute statement that a head opens, outermost first."""
    head = node.head
    if type(head) is ts.ScopeAttr:
        subject = b(head.subject)
        is_converted = RELEASE == "0.26" and type(subject) is int and (BUFFER_OBJECTS or subject != 0)
        return [(IntImm("int32", subject) if is_converted else subject, b(head.key), b(head.value))]
    name = getattr(head, "op", None)
    if type(head) is not ts.Call or name not in ("T.attr", "T.hint", "T.launch_thread"):
        raise BuildError(f"TVM {RELEASE} has no scope that {name or 'this'} opens")
    args, keywords = b.arguments(head)
    if name == "T.launch_thread":
        return [_built_launch(node.target, b, *args, **keywords)]
    if name == "T.hint":
        return [({**({"message": args[0]} if args else {}), **keywords}, "tirx_hint", 1)]
    return [(_subject_of_a_dict(), key, value) for key, value in dict(*args, **keywords).items()]


@builds_call("T.device_entry")
def build_device_entry(b: Builder) -> None:
    b.stmts.append(functools.partial(tvm.tirx.AttrStmt, _subject_of_a_dict(), "tirx.device_entry", IntImm("bool", 1)))


@builds(ts.Scope)
def build_scope(node: ts.Scope, b: Builder) -> None:
    if type(node.head) is ts.Call and node.head.op == "T.sblock":
        args, keywords = b.arguments(node.head)
        b.stmts.append(b.block.inner(node.body, b, *args, **keywords))
        return
    attributes = _attributes(node, b)
    body = b.body(node.body)
    for subject, key, value in reversed(attributes):
        body = b.construct(tvm.tirx.AttrStmt, node=subject, attr_key=key, value=b.expr(value), body=body)
    b.stmts.append(body)
