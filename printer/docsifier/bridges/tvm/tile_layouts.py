"""TileLang's layouts and fragments, written as its own constructors take them."""

from __future__ import annotations

from typing import Any

from ...dialects.tvmscript import Expr, Tuple, call
from .builder import Builder, builds_call, make
from .converter import Converter, converts
from .installed import Live, class_of, fields_of, items, tvm
from .lambdas import Closure, lambda_of
from .values import attribute

_OF_A_LAYOUT = ("input_size", "forward_vars", "forward_index")
_OF_A_FRAGMENT = (*_OF_A_LAYOUT, "replicate_var", "forward_thread", "replicate_size")


def _other_fields(obj: Live, spelled: tuple[str, ...], c: Converter) -> dict[str, Expr]:
    values = {field.name: field.getter(obj) for field in fields_of(obj) if field.name not in spelled}
    return {name: attribute(value, c) for name, value in values.items() if value is not None}


@converts("tl.Layout")
def convert_layout(obj: Live, c: Converter) -> Expr:
    forward = lambda_of(items(obj.forward_vars), items(obj.forward_index), c, always_tuple=True)
    return call("T.Layout", Tuple(c.each(obj.input_size)), forward, **_other_fields(obj, _OF_A_LAYOUT, c))


def _built(key: str, shape: Any, variables: list[Live], forward: Closure, b: Builder, **fields: Any) -> Live:
    indices = [b.expr(each) for each in forward(*variables)]
    sizes = [b.expr(each) for each in shape]
    return make(class_of(key), input_size=sizes, forward_vars=variables, forward_index=indices, **fields)


def build_layout(b: Builder, shape: Any, forward_fn: Closure, **fields: Any) -> Live:
    return _built(
        "tl.Layout", shape, [tvm.tirx.Var(name, "int32") for name in forward_fn.names], forward_fn, b, **fields
    )


@converts("tl.Fragment")
def convert_fragment(obj: Live, c: Converter) -> Expr:
    indices = items(obj.forward_vars)
    return call(
        "T.Fragment",
        Tuple(c.each(obj.input_size)),
        forward_thread_fn=lambda_of([*indices, obj.replicate_var], [obj.forward_thread], c),
        forward_index_fn=lambda_of(indices, items(obj.forward_index), c, always_tuple=True),
        replicate=c(obj.replicate_size),
        **_other_fields(obj, _OF_A_FRAGMENT, c),
    )


def build_fragment(
    b: Builder, shape: Any, forward_thread_fn: Closure, forward_index_fn: Closure, replicate: Any = 1, **fields: Any
) -> Live:
    *variables, copy = [tvm.tirx.Var(name, "int32") for name in forward_thread_fn.names]
    thread = b.expr(forward_thread_fn(*variables, copy))
    fields |= {"replicate_var": copy, "forward_thread": thread, "replicate_size": b.expr(replicate)}
    return _built("tl.Fragment", shape, variables, forward_index_fn, b, **fields)


if class_of("tl.Layout") is not None:
    builds_call("T.Layout")(build_layout)
    builds_call("T.Fragment")(build_fragment)
