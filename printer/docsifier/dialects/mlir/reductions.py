"""What keeps the reducer's candidates valid MLIR: terminators stay, types agree, and text is never cut."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any

from ...authoring import replace, rewrite, span_of, variables, walk
from .aliases import needed
from .branches import passed_by
from .inference import with_likely_types
from .nodes import Block, CustomOp, Module, Op, Region, Slot, Symbol, Target, Text, Value, dialect
from .scanning import SYMBOL_NAME, symbol_named
from .signatures import operations_of, parameters_of, returning, retyped, signature_of, type_of
from .traits import is_function, is_return, is_terminator, operands_of, successors_of

_SYMBOL = re.compile(SYMBOL_NAME)


@dialect.prepares("reduce")
def prepare(ir: object) -> object:
    """The comment that lists a block's predecessors would soon be wrong."""
    return rewrite(
        with_likely_types(ir), lambda node: replace(node, span=None) if type(node) is Block and span_of(node) else None
    )


@dialect.mends(Text, Symbol, Slot, Value)
def keep(_old: object, _new: object) -> None:
    return None


@dialect.mends(Block)
def mend_block(old: Block, new: Block) -> Block | None:
    body = _terminated(old.body, new.body)
    return None if len(new.args) != len(old.args) or new.label is None else replace(new, body=body)


@dialect.mends(Region)
def mend_region(old: Region, new: Region) -> Region | None:
    blocks = [each for each in new.body if type(each) is Block]
    entry = _terminated(*([each for each in side.body if type(each) is not Block] for side in (old, new)))
    if len(blocks) > sum(type(each) is Block for each in old.body) or (old.body and not (entry or blocks)):
        return None if blocks or type(old.body[0]) is Block else new
    new = replace(new, body=(*entry, *blocks))
    takes = {id(each.label): list(map(type_of, each.args)) for each in blocks}
    for op in operations_of(new) if blocks else ():
        for label, held in zip(successors_of(op), passed_by(op) or (), strict=False):
            parts = (op.tokens if isinstance(op, CustomOp) else op.operands)[held.start : held.stop]
            given = [type_of(each) for each in parts if type(each) is Value]
            wanted = takes.get(id(label), given)
            if len(given) != len(wanted) or any(a and a != b for a, b in zip(given, wanted, strict=True)):
                return None
    return new


def _terminated(old: Sequence[Any], new: Sequence[Any]) -> tuple[Any, ...]:
    """A body that was spliced in loses its terminator, and the block keeps its own."""
    ending = [each for each in old[-1:] if is_terminator(each)]
    if ending and new and is_terminator(new[-1]) and _may_replace(ending[0], new[-1]):
        ending = [new[-1]]
    inner = set(map(id, old[:-1]))
    return (*(each for each in new if not is_terminator(each) or id(each) in inner), *ending)


def _may_replace(old: Any, new: Any) -> bool:
    return old.name == new.name or bool(successors_of(old) and successors_of(new))


@dialect.mends(Op, CustomOp)
def mend_operation(old: Any, new: Any) -> Any:
    if (new.name, new.symbol, len(new.results), len(new.regions)) != (
        old.name,
        old.symbol,
        len(old.results),
        len(old.regions),
    ):
        return None
    if isinstance(old, Op) and not _has_kept_attributes(old, new):
        return None
    if is_return(old):
        is_cut = isinstance(old, CustomOp) and len(new.tokens) != len(old.tokens)
        return None if is_cut and operands_of(new) == operands_of(old) else returning(new, operands_of(new))
    if is_function(old) and len(old.regions) == 1 and old.regions[0].body:
        return _mend_function(old, new)
    if [len(each.args) for each in old.regions] != [len(each.args) for each in new.regions]:
        return None
    parts = [(*each.bound, *each.tokens) if isinstance(each, CustomOp) else each.operands for each in (old, new)]
    if len(parts[0]) != len(parts[1]) or not all(map(_is_like, *parts)):
        return None
    if isinstance(old, CustomOp) and old.bound and _reach_of_bound(new) > _reach_of_bound(old):
        return None
    labels = successors_of(old), successors_of(new)
    return new if labels[0] == labels[1] or (len(labels[0]) == len(labels[1]) and passed_by(old)) else None


def _reach_of_bound(op: CustomOp) -> int:
    """How often what the tokens introduce is met where it may not be visible: among them, or in a later region."""
    own = set(map(id, op.bound))
    return sum(id(each) in own for each in (*op.tokens, *variables([each for each in op.regions[1:] if each.args])))


def _is_like(old: object, new: object) -> bool:
    if type(old) is Value and type(new) is Value and old is not new:
        return type_of(old) == type_of(new)
    return old is new or type(old) is type(new) is Target


def _has_kept_attributes(old: Op, new: Op) -> bool:
    """One whose name has a dialect may go, since no operation depends on it."""
    before, after = old.attributes or {}, new.attributes or {}
    if new.properties is not old.properties or new.operand_types is not old.operand_types:
        return False
    return all(after.get(key, ...) is each or ("." in key and key not in after) for key, each in before.items())


def _mend_function(old: Any, new: Any) -> Any:
    if not new.regions[0].body or (isinstance(old, CustomOp) and len(new.tokens) != len(old.tokens)):
        return None
    if isinstance(old, CustomOp) and new.regions[0].args:
        return None
    is_same = signature_of(new) is not None and signature_of(new) == signature_of(old)
    if is_same and all(each in getattr(new, "tokens", [each]) for each in parameters_of(new)):
        return new
    return retyped(new)


@dialect.mends(Module)
def mend_module(old: Module, new: Module) -> Module | None:
    """What is referred to stays, and keeps its type."""
    if new.symbol not in (None, old.symbol) or Block in set[type](map(type, new.body)):
        return None
    for before, after in ((old.attributes, new.attributes), (old.properties, new.properties)):
        if any(each is not (before or {})[key] for key, each in (after or {}).items()):
            return None
    nodes = list(walk((new.body, new.attributes)))
    texts = [each.text for each in nodes if type(each) is Text]
    named = {each.name for each in nodes if type(each) is Symbol}
    named |= {symbol_named(each) for text in texts if "@" in text for each in _SYMBOL.findall(text)}
    now = {getattr(each, "symbol", None): each for each in new.body}
    for member in old.body:
        name: Any = getattr(member, "symbol", None)
        if name in named and (name not in now or _signature(now[name]) != _signature(member)):
            return None
    if old.resources and not new.resources and any("dense_resource<" in text for text in texts):
        return None
    body = tuple(each for each in new.body if not is_return(each) or any(each is kept for kept in old.body))
    written = [
        new.location or "",
        *(getattr(each, "spelling" if type(each) is Text else "location", None) or "" for each in nodes),
    ]
    return replace(new, body=body, aliases=needed(new.aliases or {}, written) or None)


def _signature(member: Any) -> object:
    return signature_of(member) if is_function(member) and member.regions else None


@dialect.stands_in(Op, CustomOp)
def yielded(op: Op | CustomOp, value: Value) -> Iterator[Value]:
    """Where a body takes the place of its operation, what it yielded is the result."""
    for region in op.regions if value in op.results else ():
        last = operations_of(region)[-1:]
        operands = operands_of(last[0]) if last and is_terminator(last[0]) else []
        if len(operands) == len(op.results) and type_of(found := operands[op.results.index(value)]) == type_of(value):
            yield found
