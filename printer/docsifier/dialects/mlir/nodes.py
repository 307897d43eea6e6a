"""The nodes of MLIR. Types and attributes are text, so no dialect of MLIR has to be known."""

from __future__ import annotations

from dataclasses import field
from typing import TypeAlias

from ...authoring import (
    Blocks,
    Def,
    Dialect,
    Graph,
    Hint,
    Ignored,
    Isolated,
    Scoped,
    Span,
    Successor,
    SymbolName,
    SymbolRef,
    SymbolTable,
)
from ...authoring import Label as DefinesLabel

dialect = Dialect("mlir", reserved=["mlir"])


@dialect.node
class Text:
    """A type, an attribute, or some tokens of custom syntax."""

    text: str
    """With its aliases expanded and its spaces tidied."""
    spelling: Hint[str | None] = None
    """As it was written, if that differs."""


@dialect.node(variable=True)
class Value:
    name: Hint[str]
    type: Text | None = None
    """Custom syntax does not tell it."""
    location: Hint[str | None] = None


@dialect.node(variable=True)
class Label:
    name: Hint[str]


@dialect.node
class Symbol:
    """A reference that has to resolve, such as the callee of `func.call`."""

    name: SymbolRef[str]


@dialect.node
class Target:
    """A successor among tokens."""

    label: Successor[Label]


@dialect.node
class Slot:
    """Where an operation's next region, or its own symbol, is written."""

    kind: str


REGION, SYMBOL = Slot("region"), Slot("symbol")

Attributes: TypeAlias = dict[str, Text | Symbol | Slot | None]
Token: TypeAlias = Text | Value | Target | Symbol | Slot


@dialect.node(statement=True)
class Operation:
    """The base of the others."""

    span: Ignored[Span | None] = field(default=None, kw_only=True)


@dialect.node(statement=True)
class Block:
    label: DefinesLabel[Label]
    args: Def[tuple[Value, ...]] = ()
    body: tuple[Operation, ...] = ()
    span: Ignored[Span | None] = field(default=None, kw_only=True)


@dialect.node
class Region:
    """The arguments and operations of the entry block, and then the other blocks."""

    args: Def[tuple[Value, ...]] = ()
    body: Blocks[tuple[Operation | Block, ...]] = ()


@dialect.node
class GraphRegion(Region):
    """One block, in which order may not matter."""

    body: Graph[tuple[Operation | Block, ...]] = ()


@dialect.node
class Op(Operation):
    """An operation in generic form."""

    name: str
    symbol: SymbolName[str | None] = None
    """Its `sym_name`: a property, unless `attributes` has a slot for it."""
    operands: tuple[Value, ...] = ()
    successors: Successor[tuple[Label, ...]] = ()
    properties: Attributes | Text | None = None
    attributes: Attributes | None = None
    operand_types: tuple[Text, ...] | None = None
    """Only if they are not those of the operands."""
    regions: Scoped[tuple[Region, ...]] = ()
    results: Def[tuple[Value, ...]] = ()
    location: Hint[str | None] = None


@dialect.node
class CustomOp(Operation):
    """An operation in custom syntax. `bound` are the values that its tokens introduce, for its regions."""

    name: str
    symbol: SymbolName[str | None] = None
    bound: Def[tuple[Value, ...]] = ()
    tokens: tuple[Token, ...] = ()
    regions: Scoped[tuple[Region, ...]] = ()
    results: Def[tuple[Value, ...]] = ()
    location: Hint[str | None] = None


@dialect.node
class IsolatedOp(Op):
    regions: Isolated[tuple[Region, ...]] = ()


@dialect.node
class IsolatedCustomOp(CustomOp):
    regions: Isolated[tuple[Region, ...]] = ()


@dialect.node
class Module(Operation):
    """`builtin.module`. The root of every text is one, written or not, and holds its aliases and resources."""

    symbol: SymbolName[str | None] = None
    properties: Attributes | None = None
    attributes: Attributes | None = None
    resources: Text | None = None
    body: SymbolTable[Isolated[Graph[tuple[Operation, ...]]]] = ()
    location: Hint[str | None] = None
    syntax: Hint[str] = "custom"
    """Or `generic`, or `implicit`."""
    aliases: Hint[dict[str, str] | None] = None


@dialect.checks(CustomOp)
@dialect.checks(IsolatedCustomOp)
def check_slots(node: CustomOp) -> str | None:
    kinds = [token.kind for token in node.tokens if type(token) is Slot]
    if kinds.count(REGION.kind) != len(node.regions):
        return "its tokens need a slot for each region"
    return None if kinds.count(SYMBOL.kind) == (node.symbol is not None) else "its tokens need a slot for its symbol"


@dialect.checks(Op)
@dialect.checks(IsolatedOp)
def check_operand_types(node: Op) -> str | None:
    return None if len(node.operand_types or node.operands) == len(node.operands) else "each operand needs one type"
