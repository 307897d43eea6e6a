"""Building calls and attributes, whatever they are of: one of TVM's names, a function, or an object's method."""

from __future__ import annotations

from typing import Any

from ...dialects import tvmscript as ts
from ...dialects.tvmscript.atoms import dtype_of
from .builder import EXPR, REGIONS, Builder, BuildError, builds, is_buffer, rule_for_call, with_span
from .callables import adds_statements, builder_named, constant_named, with_statements
from .installed import BUFFER_OBJECTS, RELEASE, Live, ffi, fields_of, key_of, resolve, tvm

if BUFFER_OBJECTS:
    from .buffer_objects import build_named_call

_TYPES = ("T.handle", "R.Any", "R.Callable", "R.Shape", "R.Tensor", "R.Tuple")
"""Each of these means the same without its brackets."""
_DERIVED = ("byte_offset", "data", "dtype")
_VIEWS = ("local", "permute", "rearrange", "view")
_METHODS = (
    *_VIEWS,
    "access_ptr",
    "astype",
    "elem_offset_of",
    "ptr_to",
    "scope",
    "vload",
    "vstore",
    "with_attr",
    "with_attrs",
)


@builds(ts.Symbol)
def build_symbol(node: ts.Symbol, b: Builder) -> Any:
    """The name of a dtype is that dtype's string."""
    name = node.name
    if name in _TYPES:
        return b.as_type(_call_by_name(name, [], {}, b))
    return (
        dtype_of(name)
        or {"T.void": "void"}.get(name)
        or getattr(resolve(name), "_dtype_str", None)
        or constant_named(name)
    )


def _call_by_name(name: str, args: list[Any], keywords: dict[str, Any], b: Builder) -> Any:
    if (rule := rule_for_call(name)) is not None:
        return rule(b, *args, **keywords)
    if adds_statements(name):
        return with_statements(b, builder_named(name), *args, **keywords)
    if RELEASE == "0.26" and name.startswith("T."):  # there a slice is a vector load
        args = [b.expr(arg) if key_of(arg) in REGIONS else arg for arg in args]
    if BUFFER_OBJECTS and (built := build_named_call(name, args, keywords, b)) is not None:
        return built
    return builder_named(name)(*args, **keywords)


def _call_of_method(callee: ts.Attribute, args: list[Any], keywords: dict[str, Any], b: Builder) -> Any:
    subject = b(callee.value)
    if callee.name not in _METHODS or not (isinstance(subject, EXPR) or is_buffer(subject)):
        raise BuildError(f"'{callee.name}' is not a method that TVMScript has for this")
    method = getattr(subject, callee.name)
    return with_statements(b, method, *args, **keywords) if callee.name in _VIEWS else method(*args, **keywords)


def _call_of_function(callee: Live, args: list[Any], keywords: dict[str, Any], b: Builder) -> Live:
    if not isinstance(callee, EXPR):
        raise BuildError(f"a {key_of(callee) or type(callee).__name__} cannot be called")
    operands = [b.expr(arg) for arg in args]
    if BUFFER_OBJECTS:
        return tvm.tirx.Call(keywords.pop("dtype", "void"), callee, operands, keywords)
    if b.in_relax or key_of(callee) != "ir.GlobalVar":
        return tvm.ir.Call(callee, operands, **keywords)
    return tvm.ir.Call(callee, operands, ret_ty=b.module.result_of(str(callee.name_hint)), **keywords)


@builds(ts.Call)
def build_call(node: ts.Call, b: Builder) -> Any:
    if id(node) in b.shared:
        return b.shared[id(node)]
    callee = node.callee
    if type(callee) is ts.Symbol:
        built = _call_by_name(callee.name, *b.arguments(node), b)
    elif type(callee) is ts.Attribute:
        built = _call_of_method(callee, *b.arguments(node), b)
    else:
        built = _call_of_function(b(callee), *b.arguments(node), b)
    if key_of(built) in ("ir.Call", "tirx.Call", "prim.Select", "tirx.Select") and not b.in_relax:
        b.shared[id(node)] = built  # in Relax each call is given a type of its own
    return with_span(built, node) if key_of(built) in ("ir.Call", "tirx.Call") else built


@builds(ts.Attribute)
def build_attribute(node: ts.Attribute, b: Builder) -> Any:
    """A field that TVM reflects. Those of a buffer's type are the buffer's too."""
    subject = b(node.value)
    if isinstance(subject, ffi.Object):
        holders = [subject, subject.ty] if is_buffer(subject) and not BUFFER_OBJECTS else [subject]
        if node.name in _DERIVED and (isinstance(subject, EXPR) or is_buffer(subject)):
            return getattr(subject, node.name)
        for holder in holders:
            for field in fields_of(holder):
                if field.name == node.name:
                    return field.getter(holder)
    raise BuildError(f"a {key_of(subject) or type(subject).__name__} has no field '{node.name}'")
