"""Lambdas: reducers, index maps and predicates."""

from __future__ import annotations

from collections.abc import Sequence
from inspect import Parameter, Signature
from typing import Any

from ...dialects import tvmscript as ts
from ...dialects.tvmscript.base import setting
from ...syntax.identifiers import is_legal_name
from .builder import Builder, builds
from .converter import Converter, converts, handle_of
from .installed import Live, items


class _Inner(dict[int, Any]):
    """What is converted inside a lambda. Only the variables that it captures are shared with the outside."""

    def __init__(self, c: Converter, params: set[int]) -> None:
        self._c, self._outer, self._params = c, c.nodes, params

    def get(self, handle: int, default: Any = None) -> Any:
        captured = None if handle in self._params else self._outer.get(handle)
        if type(captured) is not ts.Var:
            return super().get(handle, default)
        self._capture()
        return captured

    def __setitem__(self, handle: int, node: Any) -> None:
        if type(node) is ts.Var and handle not in self._params:
            self._outer[handle] = node
            self._capture()
        super().__setitem__(handle, node)

    def _capture(self) -> None:
        self._c.captures = True
        self._c.pin()


def lambda_of(
    params: Sequence[Live], results: Sequence[Live], c: Converter, *, always_tuple: bool = False
) -> ts.Lambda:
    """Lambdas share their parameters in TVM, so each gets variables of its own."""
    c.lambdas += 1
    with setting(c, nodes=_Inner(c, {handle_of(param) for param in params}), in_lambda=True):
        defined = tuple([c.parameter(param) for param in params])
        body = tuple([c(result) for result in results])
    return ts.Lambda(defined, ts.Tuple(body) if always_tuple or len(body) != 1 else body[0])


class Closure:
    """A lambda, as TVM's builders take one: they read its parameters' names, and call it with variables."""

    def __init__(self, node: ts.Lambda, b: Builder) -> None:
        self._node, self._b = node, b
        self.names = [param.name for param in node.params]
        distinct = len(set(self.names)) == len(self.names) and all(map(is_legal_name, self.names))
        names = self.names if distinct else [f"i{index}" for index in range(len(self.names))]
        self.__signature__ = Signature([Parameter(name, Parameter.POSITIONAL_OR_KEYWORD) for name in names])

    def __call__(self, *args: Live) -> Any:
        b = self._b
        b.values.update(zip(map(id, self._node.params), args, strict=True))
        with setting(b, shared={}, in_relax=False):
            return b(self._node.body)


builds(ts.Lambda)(Closure)


@converts("te.CommReducer", "tirx.CommReducer")
def convert_reducer(obj: Live, c: Converter) -> ts.Expr:
    combine = lambda_of([*items(obj.lhs), *items(obj.rhs)], items(obj.result), c)
    return ts.call("T.comm_reducer", combine, ts.List(c.each(obj.identity_element)))


@converts("tirx.LambdaExpr")
def convert_predicate(obj: Live, c: Converter) -> ts.Expr:
    return lambda_of(items(obj.vars), [obj.pred], c)


def _mapping(index_map: Live, c: Converter) -> ts.Lambda:
    return lambda_of(items(index_map.initial_indices), items(index_map.final_indices), c, always_tuple=True)


@converts("tirx.IndexMap")
def convert_index_map(obj: Live, c: Converter) -> ts.Expr:
    keywords: dict[str, ts.Expr] = {}
    if obj.inverse_index_map is not None:
        keywords["inverse_index_map"] = _mapping(obj.inverse_index_map, c)
    dtype = next((c.dtype(index) for index in items(obj.initial_indices)), "int64")
    if dtype != "int64":
        keywords["index_dtype"] = c.const(dtype)
    return ts.call("T.index_map", _mapping(obj, c), **keywords)
