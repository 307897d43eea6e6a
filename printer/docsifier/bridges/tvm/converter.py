"""One conversion of live objects to our IR: dispatch by type key, sharing, variables and spans."""

from __future__ import annotations

import functools
from collections.abc import Callable, Collection, Hashable
from typing import Any, NamedTuple, TypeAlias, TypeVar

from ...dialects.tvmscript import Allocate, Attribute, Const, Expr, Stmt, Symbol, Var, call
from ...ir.nodes import replace
from ...ir.span import Span, merge_spans
from ...ir.stack import STRIDE, deeper
from .installed import BUFFER_OBJECTS, TYPE_KEYS, IntImm, Live, array_item, array_size, items, key_of, tvm

Rule = Callable[[Live, "Converter"], Any]
"""Gives a node for an expression or a type, and a tuple of nodes for a statement. None declines."""

Departures: TypeAlias = dict[str, Live]
"""By access path, the fields of an object whose values are not those that its text implies."""

Check = Callable[[Live, "Converter"], Departures]

R = TypeVar("R", bound=Rule)
T = TypeVar("T")

FALLBACK = "*"
_SHALLOW = 3 * STRIDE  # the levels that fit in the room which `deeper` has made for the root
VARIABLES = ("ir.Var", "relax.expr.DataflowVar")

_RULES: dict[str, Rule] = {}
_LEAVES: set[str] = set()
_CHECKS: dict[str, Check] = {}
STATEMENTS = (tvm.tirx.Stmt, tvm.relax.Binding, tvm.relax.BindingBlock)
_FUNCTIONS = ("tirx.PrimFunc", "relax.expr.Function", "ir.IRModule")


def converts(*type_keys: str, leaf: bool = False) -> Callable[[R], R]:
    """Register the rule for exactly these types. A subtype may have more fields, so it does not inherit the rule.

    The rule for a `leaf` converts no other object.
    """
    _LEAVES.update(type_keys if leaf else ())
    return functools.partial(_registered, _RULES, type_keys)


def checks(*type_keys: str) -> Callable[[R], R]:
    """Register the function that finds the departures of an object of these types."""
    return functools.partial(_registered, _CHECKS, type_keys)


def _registered(table: dict[str, Rule], type_keys: tuple[str, ...], rule: R) -> R:
    table.update(dict.fromkeys(type_keys, rule))
    return rule


def is_statement(obj: Live) -> bool:
    """Whether what the text leaves out of an object is noted beside it, rather than beside what holds it."""
    return isinstance(obj, STATEMENTS) or key_of(obj) in _FUNCTIONS


class _Dispatch(dict[type, tuple[Rule, bool, bool, bool, bool]]):
    """By Python class: its rule, and whether it is a leaf, has a span, is a statement and has a check."""

    def __missing__(self, cls: type) -> tuple[Rule, bool, bool, bool, bool]:
        key = TYPE_KEYS[cls]
        rule = _RULES.get(key, _RULES[FALLBACK])
        self[cls] = found = rule, key in _LEAVES, hasattr(cls, "span"), issubclass(cls, STATEMENTS), key in _CHECKS
        return found


_DISPATCH = _Dispatch()


class Converted(NamedTuple):
    """A member of a module."""

    node: Any
    callees: dict[str, Live]
    variables: dict[int, bool]
    nodes: dict[int, Any]
    has_opaque: bool


class Converter:
    """Objects are known by their handles, which stay valid while the root, and all in `temporaries`, are held.

    following.py reuses what a rule made of an object. So a rule that goes by more than the object, its variables and
    the kind of function does so through `consult`, or else calls `pin`.
    """

    def __init__(self, unspelled: Callable[[Live, Converter], tuple[Stmt, ...]], watched: Collection[int] = ()) -> None:
        self.unspelled = unspelled
        self.irregular = False
        """Whether a part of some statement departs from its text, so that statements have to be searched."""
        self.searched: dict[int, tuple[str, Expr] | None] = {}
        self.bound: set[int] = set()
        """The values that Relax binds to variables."""
        self.in_dataflow: set[int] = set()
        """The variables that a dataflow block binds."""
        self.callees: dict[str, Live] = {}
        """The return type of each function that the current one calls, which its text relies on."""
        self.nodes: dict[int, Any] = {}
        """What each object of the current function became. A variable is here from its first mention."""
        self.finished: dict[int, Any] = {}
        """The same for the variables of the function that was converted last."""
        self.watched: dict[int, list[object]] = {handle: [] for handle in watched}
        """For each object that the caller asked about, every node that stands for it."""
        self.temporaries: list[Live] = []
        self.module: Live = None
        self.variables: dict[int, bool] = {}
        """Each variable of the current function, and whether it was first met where it is defined."""
        self.in_relax = False
        self.in_function = False
        self.in_lambda = False
        self.lambdas = 0
        self.captures = False
        """Whether some lambda mentions a variable from outside it."""
        self.schedulable = True
        self.scalars: dict[int, Var] = {}
        """The one-element buffers that are written as mutable variables."""
        self.unread: dict[int, Var] = {}
        """Relax variables of no value, until something uses them."""
        self.forward_referenced: set[int] = set()
        """The variables that an attribute has mentioned before anything else did."""
        self.aliases: list[Allocate] = []
        """The buffers that share other data and that no statement introduces."""
        self.threads: dict[int, Any] = {}
        self.interned: dict[Any, Any] = {}
        self.pins = 0
        self.outcomes: dict[Hashable, bool] = {}
        """What trials of TVM's builders have found."""
        self.opaque: dict[int, object] = {}
        self.met_opaque = False
        self._dtypes: dict[int, str] = {}
        self._dtypes_of_values: dict[int, str] = {}
        self._depth = 0

    def __call__(self, obj: Live) -> Any:
        try:
            handle = obj.__chandle__()
        except AttributeError:  # a plain value
            return _RULES[FALLBACK](obj, self)
        node = self.nodes.get(handle)
        if node is not None:
            return node
        rule, is_leaf, has_span, is_stmt, has_check = _DISPATCH[type(obj)]
        depth, lambdas = self._depth, self.lambdas
        try:
            if is_leaf:
                node = rule(obj, self)
            else:
                self._depth = depth + 1
                node = rule(obj, self) if depth < _SHALLOW or depth % STRIDE else deeper(rule, obj, self)
                self._depth = depth
        except MemoryError:
            raise
        except Exception:  # a malformed object still has its fields
            self._depth = depth
        if node is None:
            node = deeper(_RULES[FALLBACK], obj, self)
        if self.watched or (has_span and obj.span is not None):
            node = self.placed(node, obj)
        if is_stmt:
            if notes := self.unspelled(obj, self):
                node = (*notes, *node) if type(node) is tuple else (*notes, node)
        elif has_check:
            self.inspect(obj)
        if lambdas == self.lambdas:  # a lambda defines its parameters, so it cannot be in two places
            self.nodes[handle] = node
        return node

    def member(self, obj: Live, name: str, convert: Callable[[Live, str, Converter], Converted]) -> Converted:
        return convert(obj, name, self)

    def consult(self, function: Callable[..., T], *arguments: Any) -> T:
        """`function(self, *arguments)`, which reads or adds to what is known of the function. It may be repeated."""
        return function(self, *arguments)

    def pin(self) -> None:
        """Say that the object being converted, and those around it, may become something else another time."""
        self.pins += 1

    def departures(self, obj: Live) -> Departures:
        check = _CHECKS.get(TYPE_KEYS[type(obj)])
        try:
            return {} if check is None else check(obj, self)
        except MemoryError:
            raise
        except Exception:  # its rule has failed too, and every field is in the record
            return {}

    def inspect(self, obj: Live) -> None:
        """Check a part of a statement. A rule calls this for the parts that it reads without converting them."""
        if not self.irregular and self.departures(obj):
            self.irregular = True

    def each(self, array: Live) -> tuple[Any, ...]:
        """The nodes for the elements of an Array."""
        size, convert = array_size(array), self.__call__  # a method is quicker to call than an object
        return tuple([convert(array_item(array, index)) for index in range(size)]) if size else ()

    def integer(self, obj: Live) -> tuple[int, str] | None:
        """The value and the dtype of an IntImm; None for anything else."""
        return (obj.value, self.dtype(obj)) if type(obj) is IntImm else None

    def point(self, start: Live, extent: Live) -> Any:
        """The node for `start`, if it is known already and `extent` is a 1 of its dtype. Most ranges are like that."""
        handle = start.__chandle__()
        dtype = self._dtypes_of_values.get(handle)
        if dtype is None or type(extent) is not IntImm or extent.value != 1:
            return None
        return self.nodes.get(handle) if self.dtype(extent) == dtype else None

    def body(self, stmt: Live) -> tuple[Stmt, ...]:
        nodes = () if stmt is None else self(stmt)
        return nodes if type(nodes) is tuple else (nodes,)

    def made(self, obj: Live) -> Any:
        """Convert an object that is not part of the root."""
        self.temporaries.append(obj)
        return self(obj)

    def placed(self, node: Any, obj: Live) -> Any:
        """The node with the span of the object, and apart from all other nodes if the object is watched."""
        if not self.watched and getattr(obj, "span", None) is None:
            return node
        span, watchers = _span(getattr(obj, "span", None)), self.watched.get(obj.__chandle__())
        if span is None and watchers is None:
            return node
        if type(node) is tuple:
            if key_of(obj) != "tirx.SeqStmt":
                return (self.placed(node[0], obj), *node[1:]) if node else node
            if watchers is not None:
                watchers += node
            return node
        if type(node) is not Var:
            node = replace(node, span=span or node.span)
        if watchers is not None:
            watchers.append(node)
        return node

    def define(self, var: Live, annotation: Expr | None = None) -> Var:
        """The variable for a definition. One that has been mentioned already stays the variable that it was."""
        handle = var.__chandle__()
        node: Var | None = self.nodes.get(handle)
        if type(node) is not Var:
            if BUFFER_OBJECTS:
                self.inspect(var)
                if annotation is None and key_of(var) == "tirx.SizeVar":  # no definition implies that
                    annotation = call(f"T.{var.dtype}", is_size_var=Const(True))
            name = str(var.name)
            self.variables.setdefault(handle, not self.in_lambda)
            node = Var(name, annotation) if var.span is None else Var(name, annotation, span=_span(var.span))
            self.nodes[handle] = self.placed(node, var) if self.watched else node
        return node

    def parameter(self, var: Live) -> Var:
        """The variable for a lambda's parameter."""
        return self.define(var)

    def stand_for(self, var: Live, node: Any) -> Any:
        """Write a variable that has no definition of its own as this node from here on."""
        self.nodes[var.__chandle__()] = node
        return node

    def start_over(self, nodes: dict[int, Any]) -> None:
        """Go back to a copy of `nodes`, to convert a body again."""
        self.nodes = nodes
        self.forward_referenced.clear()
        self.searched.clear()

    def forget(self, buffer: Live) -> None:
        """For a buffer that is introduced again: from here on, nothing stands for it or for what mentions it."""
        if self.nodes.pop(buffer.__chandle__(), None) is not None:
            self.pin()
            self.nodes = {handle: node for handle, node in self.nodes.items() if type(node) in (Var, Attribute)}

    def knows(self, var: Live) -> bool:
        return var.__chandle__() in self.nodes

    def dtype(self, obj: Live) -> str:
        """The dtype of a primitive expression, or "" for any other."""
        handle = obj.__chandle__()
        dtype = self._dtypes_of_values.get(handle)
        if dtype is None and BUFFER_OBJECTS:
            dtype = self._dtypes_of_values[handle] = str(obj.dtype) or "void"
        elif dtype is None:
            ty = obj.ty
            dtype = self._dtypes_of_values[handle] = self._dtypes.get(ty.__chandle__()) or self.dtype_named(ty)
        return dtype

    def dtype_named(self, ty: Live) -> str:
        handle = ty.__chandle__()
        if handle not in self._dtypes:
            self.temporaries.append(ty)
            self._dtypes[handle] = (str(ty.dtype) or "void") if key_of(ty) == "ir.PrimType" else ""
        return self._dtypes[handle]

    def const(self, value: int | str, dtype: str | None = None) -> Const:
        """A shared literal. Floats and truth values would collide with integers here, so they are not shared."""
        node: Const | None = self.interned.get((value, dtype))
        if node is None:
            node = self.interned[value, dtype] = Const(value, dtype)
        return node

    def symbol(self, name: str) -> Symbol:
        node: Symbol = self.interned.get(name) or self.interned.setdefault(name, Symbol(name))
        return node


def _span(span: Live) -> Span | None:
    if key_of(span) == "ir.SequentialSpan":
        return merge_spans([_span(each) for each in items(span.spans)])
    if key_of(span) != "ir.Span":
        return None
    name = span.source_name
    return Span("" if name is None else str(name.name), span.line, span.column, span.end_line, span.end_column)


def is_forward_referenced(c: Converter, var: Live) -> bool:
    return var.__chandle__() in c.forward_referenced


def is_bound(c: Converter, value: Live) -> bool:
    return value.__chandle__() in c.bound


def handle_of(obj: Live) -> int:
    """The identity of an object. Python makes a new wrapper, with a new `id`, each time that a field is read."""
    handle: int = obj.__chandle__()
    return handle
