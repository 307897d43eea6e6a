"""One conversion of our IR to live objects: dispatch by node class, variables, and the body that is being built."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias, TypeVar

from ...dialects.tvmscript import Call, Expr, Starred, Stmt, Unspelled, Var
from ...dialects.tvmscript.base import setting
from ...ir.stack import STRIDE, deeper
from .installed import BUFFER_OBJECTS, TYPE_KEYS, IntImm, Live, class_fields, fields_of, key_of, set_field, tvm

Rule = Callable[[Any, "Builder"], Any]
"""Gives the value of an expression. That of a statement adds to `Builder.stmts` instead."""

Notes: TypeAlias = dict[str, Expr | None]
"""By access path, the fields that `# unspelled:` comments give."""

R = TypeVar("R", bound=Callable[..., Any])

EXPR = tvm.ir.BaseExpr if BUFFER_OBJECTS else tvm.ir.Expr
StringImm = getattr(tvm.ir, "StringImm", None) or tvm.tirx.StringImm
REGIONS = ("ir.TensorRegion", "tirx.BufferRegion")

_RULES: dict[type, Rule] = {}
_RELAX_RULES: dict[type, Rule] = {}
_CALLS: dict[str, Callable[..., Any]] = {}


class BuildError(ValueError):
    """TVM cannot have some node. `stmt` is the innermost statement that holds it."""

    stmt: Stmt | None = None


def builds(*classes: type, in_relax: bool = False) -> Callable[[R], R]:
    """Register the rule for these node classes, or the one that takes its place in a Relax function."""
    return functools.partial(_registered, _RELAX_RULES if in_relax else _RULES, classes)


def builds_call(*names: str) -> Callable[[R], R]:
    """Register what a call of one of these names does. It gets the builder, and then the arguments' values."""
    return functools.partial(_registered, _CALLS, names)


def _registered(table: dict[Any, Any], keys: Iterable[object], rule: R) -> R:
    table.update(dict.fromkeys(keys, rule))
    return rule


def rule_for_call(name: str) -> Callable[..., Any] | None:
    return _CALLS.get(name)


def first_field(path: str) -> str:
    return path.partition(".")[0].partition("[")[0]


def make(cls: type, /, **fields: Any) -> Live:
    """An object with exactly these fields, and None in the others. No constructor checks or adjusts them."""
    if BUFFER_OBJECTS and "ty" in fields:
        fields["dtype"] = fields.pop("ty").dtype
    return tvm.ir.make_node(TYPE_KEYS[cls], **{field.name: fields.get(field.name) for field in class_fields(cls)})


def copied(obj: Live, /, **changes: Any) -> Live:
    return make(type(obj), **{field.name: field.getter(obj) for field in fields_of(obj)} | changes)


def dtype_of(value: Live) -> str:
    """The dtype of a primitive expression, or "" for any other value."""
    if BUFFER_OBJECTS:
        return (str(value.dtype) or "void") if isinstance(value, tvm.ir.PrimExpr) else ""
    return (str(value.ty.dtype) or "void") if isinstance(value, EXPR) and key_of(value.ty) == "ir.PrimType" else ""


def is_buffer(value: Live) -> bool:
    return key_of(value) == "tirx.Buffer" or (key_of(value) == "ir.Var" and key_of(value.ty) == "tirx.BufferType")


def is_variable(value: Live) -> bool:
    return isinstance(value, tvm.tirx.Var) or is_buffer(value)


def named(var: Live, name: str) -> Live:
    set_field(var, "name", name)
    return var


class Builder:
    """Holds the state of one function. Its rules call TVM's constructors with values that other rules have made."""

    def __init__(self, with_notes: Callable[[Live, Notes, Builder], Live], module: Any) -> None:
        self.with_notes = with_notes
        self.module = module
        """The module that is being built, which knows its functions and global infos."""
        self.refusals: list[str] = module.refusals
        """What TVM's constructors had against the ill-typed nodes that were made without them."""
        self.values: dict[int, Any] = {}
        """By `id`, what each variable stands for."""
        self.shared: dict[int, Live] = {}
        """By `id`, what each operator and load became, so that a shared one is built once."""
        self.stmts: list[Live] = []
        self.notes: Notes = {}
        """Those of the statement that is being built."""
        self.attrs: dict[str, Live] = {}
        self.in_relax = False
        self.schedulable = True
        self.matched: dict[int, Live] = {}
        """By `id` of a parameter, the buffer that it is matched to."""
        self.block: Any = None
        """The innermost block of TensorIR; at first, what stands in for a root block that is not written."""
        self.incomplete = False
        """Whether some block leaves it to TVM to find what it reads or writes."""
        self.domains: dict[int, tuple[Live, Live]] = {}
        """By `id` of its variable, the start and the extent of each loop."""
        self.threads: dict[int, Live] = {}
        """By the handle of its variable, the IterVar of each thread."""
        self.outputs: set[int] | None = None
        """Inside a dataflow block, the `id` of each variable that outlives it."""
        self.inference: Any = None
        self.iterations = 0
        self._shadowed: dict[int, Any] = {}
        self._depth = 0

    def __call__(self, node: Any) -> Any:
        rule = (self.in_relax and _RELAX_RULES.get(type(node))) or _RULES.get(type(node))
        if rule is None:
            raise BuildError(f"TVM has nothing for a {type(node).__name__}")
        self._depth += 1
        try:
            return rule(node, self) if self._depth % (STRIDE // 2) else deeper(rule, node, self)
        finally:
            self._depth -= 1

    def each(self, nodes: Iterable[Any]) -> list[Any]:
        values: list[Any] = []
        for node in nodes:
            values += self(node.value) if type(node) is Starred and node.op == "*" else [self(node)]
        return values

    def keywords(self, nodes: dict[str, Expr]) -> dict[str, Any]:
        return {name: self(node) for name, node in nodes.items()}

    def arguments(self, call: Call) -> tuple[list[Any], dict[str, Any]]:
        unpacked = [each for each in call.args if type(each) is Starred and each.op == "**"]
        args = self.each(call.args[: len(call.args) - len(unpacked)])
        return args, {key: value for each in unpacked for key, value in self(each.value).items()} | self.keywords(
            call.keywords
        )

    def expr(self, value: Any) -> Live:
        """A value as an expression: a literal with the dtype that TVM gives it here, and a region as a vector load."""
        if key_of(value) in REGIONS:
            return _as_load(value)
        if isinstance(value, EXPR):
            return value
        if isinstance(value, str):
            return StringImm(value)
        if isinstance(value, tuple | list):
            return tvm.relax.Tuple([self.expr(item) for item in value])
        if key_of(value) == "tirx.IterVar":
            return value.var
        if not isinstance(value, int | float):
            raise BuildError(f"expected an expression, not {key_of(value) or type(value).__name__}")
        return tvm.relax.prim_value(value) if self.in_relax else tvm.tirx.const(value)

    def as_type(self, value: Any) -> Live:
        """The type that the value of an annotation stands for. `T.int32()` is a variable, and means its type."""
        if value is None:
            return tvm.ir.TupleType([]) if BUFFER_OBJECTS else tvm.ir.Type.missing()
        if isinstance(value, str):
            return tvm.ir.PrimType(value)
        if isinstance(value, tvm.tirx.Var):
            return value.type_annotation if BUFFER_OBJECTS else value.ty
        if not isinstance(value, tvm.ir.Type):
            raise BuildError(f"expected a type, not {key_of(value) or type(value).__name__}")
        return value

    def define(self, var: Var, implied: Any = None) -> Live:
        """The variable for a node, made at its first mention. With no annotation it has the `implied` type."""
        if id(var) not in self.values:
            given = implied if var.type is None else self(var.type)
            if is_variable(given):
                self.values[id(var)] = named(given, var.name)
            else:
                self.values[id(var)] = tvm.tirx.Var(var.name, self.as_type(given))
        return self.values[id(var)]

    def noted(self, path: str, implied: Any) -> Any:
        """The value that a note gives to a field of this statement, where what follows depends on it."""
        node = self.notes.get(path)
        return implied if node is None else self(node)

    def is_noted(self, field: str) -> bool:
        """Whether there is a note on a field of this statement or on a part of it. Then nothing in it is inferred."""
        return field in map(first_field, self.notes)

    def construct(self, cls: type, /, ty: Live = None, **fields: Any) -> Live:
        """What TVM's constructor makes of the fields, in order.

        If it finds them ill-typed, or if a note says that this statement is unusual, the node as it stands.
        """
        try:
            built = cls(*fields.values())
            if not self.notes:
                return built
        except Exception as error:
            self.refusals.append(str(error))
        return make(cls, **fields, **({} if ty is None else {"ty": ty}))

    def statements(self, body: Sequence[Stmt]) -> list[Live]:
        """What the statements of one body become. A boundary that a note marks is in the list as that note's words."""
        with setting(self, stmts=[], notes={}, _shadowed={}):
            for stmt in body:
                if type(stmt) is not Unspelled:
                    self._statement(stmt)
                elif stmt.value is None:
                    self.stmts.append(stmt.what)
                else:
                    self.notes[stmt.what] = stmt.value
            if self._shadowed:
                self.values |= self._shadowed
                self.shared.clear()
            return self.stmts

    def shadow(self, var: Var, value: Any) -> None:
        """Let a variable stand for another value until the current body ends."""
        self._shadowed.setdefault(id(var), self.values[id(var)])
        self.values[id(var)] = value
        self.shared.clear()

    def _statement(self, stmt: Stmt) -> None:
        first = len(self.stmts)
        try:
            self(stmt)
            if len(self.stmts) > first:  # or else it was a declaration, and the notes are for what follows
                notes, self.notes = self.notes, {}
                self.stmts[first] = with_span(self.with_notes(self.stmts[first], notes, self), stmt)
        except MemoryError:
            raise
        except Exception as error:
            failure = error if isinstance(error, BuildError) else BuildError(str(error) or type(error).__name__)
            failure.stmt = failure.stmt or stmt
            raise failure from failure.__cause__ if failure is error else error

    def body(self, body: Sequence[Stmt]) -> Live:
        """A body of TensorIR as one statement."""
        return sequence(self.statements(body))


def _as_load(region: Live) -> Live:
    indices = [
        each.min
        if type(each.extent) is IntImm and each.extent.value == 1
        else tvm.tirx.Ramp(each.min, IntImm(dtype_of(each.min), 1), int(each.extent))
        for each in region.region
    ]
    return tvm.tirx.BufferLoad(region.source if key_of(region) == "ir.TensorRegion" else region.buffer, indices)


def sequence(stmts: Sequence[Live]) -> Live:
    """A function among the statements is a scope that takes all after it."""
    levels: list[list[Live]] = [[]]
    for position, stmt in enumerate(stmts):
        if callable(stmt):
            levels[-1].append(stmt(deeper(sequence, stmts[position + 1 :])))
            break
        if not isinstance(stmt, str):
            levels[-1].append(stmt)
        elif stmt == "begin SeqStmt":
            levels.append([])
        elif stmt == "end SeqStmt" and len(levels) > 1:
            inner = levels.pop()
            levels[-1].append(make(tvm.tirx.SeqStmt, seq=inner))
    flat = [stmt for level in levels for stmt in level]  # an edit may have removed the end of one
    if len(flat) > 1:
        return make(tvm.tirx.SeqStmt, seq=flat)
    return flat[0] if flat else tvm.tirx.Evaluate(IntImm("int32", 0))


def with_span(obj: Live, node: Stmt | Expr) -> Live:
    if (span := node.span) is not None and hasattr(type(obj), "span"):
        ends = (span.line, span.end_line, span.column, span.end_column)
        set_field(obj, "span", tvm.ir.Span(tvm.ir.SourceName(span.source_name), *ends))
    return obj
