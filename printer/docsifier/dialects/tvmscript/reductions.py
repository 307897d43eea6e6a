"""What the reducer cannot tell from roles: TVMScript's shortcuts, and which edits TVM would refuse to load.

Parameters stay typed, a Relax function returns a value, operators keep their arity, and a shape keeps all its
dimensions or none. A dropped function takes its calls along, and a dropped parameter its arguments. What TVM requires
of a construct stays for as long as the construct does:

- Thread tags, scopes, and the names of operators and functions stay. Only messages and source code are cut.
- Extents, steps and divisors stop at 1. The lanes of a vector stay.
- A buffer keeps its dtype. A literal takes that of a condition, a let or an arm of `T.Select` that it replaces.
- Required keywords, such as `thread` and `out_ty`, stay.
- Layouts, meshes, index maps and reducers stay whole or go whole. A target keeps its kind.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from math import prod
from typing import Any, TypeVar

from ...authoring import bodies_of, children, identical, replace, rewrite, walk
from .arithmetic import INT32
from .assignments import Binding, Let
from .atoms import Const, GlobalRef, ModuleRef, Symbol
from .base import Body, Expr, Stmt, Var, dialect
from .calls import Call, op_in, op_of
from .constants import Graph, TableEntry, Tensor, Text
from .expressions import Attribute, Dict, List, Tuple
from .functions import BaseFunc, OtherFunc
from .legality import is_description, pairs
from .module import Module
from .relax.dataflow import Branch, result_of
from .relax.function import Function
from .relax.types import DistributedType, MatchCast, ShapeType, TensorType, TupleType, is_relax_type
from .scalars import Scalars
from .statements import Assert, Evaluate, If, Return, While
from .tir.blocks import Access, Axis, Block, Init
from .tir.buffers import BufferType, Load, MatchBuffer, Region, Slice, Store
from .tir.loops import For, Loop, is_zero
from .tir.prim_func import PrimFunc
from .tir.scopes import BLOCK_CALLS, Scope
from .traversal import updated, without_statements

N = TypeVar("N")

_TYPES = (TensorType, BufferType, ShapeType, TupleType, DistributedType)
_TYPE_KEYWORDS = ("out_ty", "ty_args")


# Patterns


@dialect.reduces(Module)
def call_it_main(node: Module) -> Iterator[Module]:
    if len(node.functions) == 1:
        yield replace(node, functions=(replace(node.functions[0], name="main"),))


@dialect.reduces(Function)
def drop_annotations(node: Function) -> Iterator[Function]:
    """TVM infers them, and they would contradict every edit that changes a type."""
    annotated = {id(each.target) for each in walk(node) if type(each) is Binding and each.value is not None}
    bare = rewrite(node, lambda each: Var(each.name) if type(each) is Var and id(each) in annotated else None)
    yield replace(bare, ret=None)


@dialect.reduces(Let, Binding, Store, Return, Assert, If, While)
def evaluate_only(node: Let | Binding | Store | Return | Assert | If | While) -> Iterator[Stmt]:
    """Keep a statement's expression, and nothing else of it."""
    value = node.condition if isinstance(node, Assert | If | While) else node.value
    if value is not None and not isinstance(value, Var | Const) and _sort(value) == "scalar":
        yield Evaluate(value)


@dialect.reduces(Scope, Loop)
def body_only(node: Scope | Loop) -> Iterator[Body]:
    """A head is no value, so unlike other operands it is not offered as a statement of its own."""
    yield node.body


@dialect.reduces(For)
def plain_loop(node: For) -> Iterator[For]:
    yield replace(node, kind="serial", keywords={})


@dialect.reduces(Call)
def packed_operands(node: Call) -> Iterator[Expr]:
    """`R.call_tir` and the like take their operands in a tuple."""
    yield from (item for arg in node.args if type(arg) is Tuple for item in arg.items if type(item) is Var)


@dialect.reduces(Tensor)
def tensor_as_parameter(node: Tensor) -> Iterator[Var]:
    yield Var("constant", TensorType(tuple(map(Const, node.shape)), Const(node.dtype)))


@dialect.reduces(Text)
def empty_text(_node: Text) -> Iterator[Const]:
    yield Const("")


@dialect.reduces(Const)
def plain_constant(node: Const) -> Iterator[Const]:
    if node.dtype is not None:
        yield Const(node.value)


# Stand-ins, for the variables that have no type to make a parameter from


@dialect.stands_in(For, Axis, Scope, Loop)
def first_iteration(node: For | Axis | Scope | Loop, variable: Var) -> Iterator[Expr]:
    """It has the dtype of the variable, which a bare 0 would lose."""
    first = node.start if isinstance(node, For) else node.value if isinstance(node, Axis) else Const(0)
    dtype = Scalars([node]).dtype(variable)
    yield Const(0, dtype) if is_zero(first) and dtype not in (None, INT32) else first


@dialect.stands_in(Branch)
def either_result(node: Branch, _variable: Var) -> Iterator[Var]:
    yield from filter(None, map(result_of, (node.then, node.otherwise)))


@dialect.stands_in(Binding)
def stated_type(node: Binding, variable: Var) -> Iterator[Expr]:
    """A call that states its type binds a variable with no annotation."""
    value = node.value
    if variable.type is not None or node.target is not variable:
        return
    stated = [value.keywords[key] for key in _TYPE_KEYWORDS if key in value.keywords] if type(value) is Call else []
    for each in [value.type] if type(value) is MatchCast else stated:
        types = each.items if isinstance(each, Tuple | List) else (each,)
        yield Var(variable.name, types[0] if len(types) == 1 else TupleType(types))
    yield from (each for each in [value, *(value.args if type(value) is Call else ())] if type(each) is Var)


# Menders


def _sort(value: object) -> str:
    """What can stand for what, as far as syntax tells."""
    if isinstance(value, Const):
        return "scalar" if isinstance(value.value, int | float) else "text"
    if isinstance(value, Var):
        return "buffer" if isinstance(value.type, BufferType) else "tensor" if is_relax_type(value.type) else "scalar"
    if is_description(value):
        return op_of(value) or "lambda"
    if isinstance(value, Region):
        return "buffer"
    if isinstance(value, Tensor | MatchCast) or (op_of(value) or "").startswith("R."):
        return "tensor"
    if isinstance(value, _TYPES) or (isinstance(value, Attribute) and value.name == "ty"):
        return "type"
    if isinstance(value, Symbol | GlobalRef | ModuleRef | Graph | TableEntry):
        return "name"
    if isinstance(value, Tuple | List | Dict | Slice | Text):
        return "text" if isinstance(value, Text) else type(value).__name__
    return "scalar"


def _may_become(old: object, new: object) -> bool:
    if old is new or not (isinstance(old, Expr) and isinstance(new, Expr)):
        return True
    sorts = _sort(old), _sort(new)
    if isinstance(new, Var) and new.type is None:  # a loop variable, or a binding whose type TVM infers
        return sorts[0] in ("scalar", "tensor")
    if isinstance(old, Var) and old.type is None:
        return sorts[1] in ("scalar", "tensor")
    return sorts[0] == sorts[1] or sorts == ("Slice", "scalar")


@dialect.mends(Expr, Stmt)
def keep_sorts(old: N, new: N) -> N | None:
    """An operand stays a type, a name, a tensor or a number. Only a whole value may turn from a tuple to an item."""
    if isinstance(old, Binding | Return) and isinstance(old.value, Tuple | Load):
        return new
    return new if all(_may_become(before, after) for before, after in pairs(old, new)) else None


@dialect.mends(Var)
def keep_annotation_a_type(old: Var, new: Var) -> Var | None:
    return new if new.type is None or type(new.type) is type(old.type) else None


@dialect.mends(Attribute, Load, Region, Store)
def keep_subject(old: Attribute | Load | Region | Store, new: Any) -> object:
    if isinstance(old, Attribute):
        return None if type(new.value) is Const else new
    return None if type(new.buffer) is Const or len(new.indices) != len(old.indices) else new


@dialect.mends(Assert)
def keep_message(old: Assert, new: Assert) -> Assert | None:
    return None if new.message is None and old.message is not None else new


@dialect.mends(Tensor)
def keep_data_in_shape(old: Tensor, new: Tensor) -> Tensor | None:
    before, after = prod(old.shape), prod(new.shape)
    if new.data is not old.data or not before or not after or len(old.data) % before:
        return None
    return replace(new, data=old.data[: len(old.data) // before * after])


@dialect.mends(Graph, TableEntry)
def keep_whole(_old: object, _new: object) -> None:
    return None


@dialect.mends(Stmt)
def keep_headers_in_blocks(old: Stmt, new: Stmt) -> Stmt:
    """A body that is hoisted out of its block leaves behind what described the block."""
    for name, body in () if isinstance(new, Block) else bodies_of(new).items():
        if body is not getattr(old, name):
            known = set(map(id, getattr(old, name)))
            inside = [stmt for stmt in body if id(stmt) in known or not _describes_block(stmt)]
            new = updated(new, **{name: tuple(inside)})
    return new


def _describes_block(stmt: Stmt) -> bool:
    if isinstance(stmt, MatchBuffer):
        return not isinstance(stmt.source, Var)
    return isinstance(stmt, Axis | Access | Init) or op_in(stmt) in BLOCK_CALLS


@dialect.mends(BaseFunc)
def keep_parameters_typed(old: BaseFunc, new: BaseFunc) -> BaseFunc | None:
    before, after = (sum(param.type is None for param in each.params) for each in (old, new))
    return new if after <= before or isinstance(new, OtherFunc) else None


@dialect.mends(PrimFunc)
def keep_schedulable(old: PrimFunc, new: PrimFunc) -> PrimFunc | None:
    """TVM allows blocks only under `s_tir=True`."""
    dropped = "s_tir" in old.flags and new.flags.get("s_tir") is not old.flags["s_tir"]
    return None if dropped and any(type(each) is Block for each in walk(new)) else new


@dialect.mends(Function)
def keep_result(old: Function, new: Function) -> Function | None:
    """The body ends by returning what `ret` says, and the calls stay in bindings, where TVM puts them."""
    before = old.body[-1] if old.body else None
    if not isinstance(before, Return):
        return new
    after = new.body[-1] if new.body else None
    if not isinstance(after, Return):
        return replace(new, body=(*new.body, before))
    if type(after.value) is not type(before.value) and isinstance(after.value, Call | Const | None):
        return None
    if isinstance(before.value, Var) and isinstance(after.value, Var):
        return new if identical(before.value.type, after.value.type) else replace(new, ret=None)
    return new if after.value is before.value else replace(new, ret=None)


@dialect.mends(Branch)
def keep_results_of_arms(_old: Branch, new: Branch) -> Branch | None:
    return new if result_of(new.then) and result_of(new.otherwise) and type(new.condition) is not Const else None


@dialect.mends(Module)
def drop_calls_of_dropped_functions(old: Module, new: Module) -> Module:
    gone = set(old) - set(new)
    return _without(new, lambda node: type(node) is GlobalRef and node.name in gone) if gone else new


@dialect.mends(Module)
def drop_arguments_of_dropped_parameters(old: Module, new: Module) -> Module | None:
    """A function that is still called may lose inputs, but it cannot gain any, or lose an output."""
    before = {member.name: member.params for member in old.functions if isinstance(member, BaseFunc)}
    for member in new.functions:
        if isinstance(member, BaseFunc) and len(params := before.get(member.name, member.params)) != len(member.params):
            staying = set(map(id, member.params))
            dropped = {position for position, param in enumerate(params) if id(param) not in staying}
            calls = {id(each): _dropping(each, dropped) for each in walk(new) if _calls(each, member.name)}
            if calls and (len(member.params) > len(params) or any(call is None for call in calls.values())):
                return None
            new = rewrite(new, lambda each: calls.get(id(each)))  # noqa: B023
    return new


def _calls(node: object, name: str) -> bool:
    """Directly, or through `R.call_tir` and the like."""
    heads = (node.callee, *node.args[:1]) if type(node) is Call else ()
    return any(type(head) is GlobalRef and head.name == name for head in heads)


def _dropping(call: Call, dropped: set[int]) -> Call | None:
    direct = type(call.callee) is GlobalRef
    packed = None if direct or len(call.args) < 2 else call.args[1]
    inputs = call.args if direct else packed.items if type(packed) is Tuple else ()
    if any(position >= len(inputs) for position in dropped):
        return None
    kept = tuple(arg for position, arg in enumerate(inputs) if position not in dropped)
    return replace(call, args=kept if direct else (call.args[0], Tuple(kept), *call.args[2:]))


def _without(module: Module, unwanted: Callable[[object], bool]) -> Module:
    """The module without the innermost statements that hold an unwanted expression."""
    tainted: dict[int, object] = {}

    def holds(value: object) -> bool:
        return any(map(holds, children(value))) if isinstance(value, tuple | list | dict) else id(value) in tainted

    def clean(node: Any) -> object:
        if isinstance(node, Stmt):
            node = without_statements(node, lambda stmt: id(stmt) in tainted)
        if unwanted(node) or (not isinstance(node, Var) and holds(children(node))):
            tainted[id(node)] = node
        return node

    return rewrite(module, clean)
