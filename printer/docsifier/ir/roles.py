"""Field roles: the annotations that tell the core what a field means. Type checkers see the plain type."""

from __future__ import annotations

import enum
from typing import Annotated, TypeAlias, TypeVar

T = TypeVar("T")


class Role(enum.Flag):
    PLAIN = 0
    DEF = enum.auto()
    GLOBAL = enum.auto()
    SCOPED = enum.auto()
    EXPORT = enum.auto()
    PATTERN = enum.auto()
    UNORDERED = enum.auto()
    SYMBOL_NAME = enum.auto()
    SYMBOL_TABLE = enum.auto()
    HINT = enum.auto()
    IGNORED = enum.auto()
    GRAPH = enum.auto()
    BLOCKS = enum.auto()
    LABEL = enum.auto()
    SUCCESSOR = enum.auto()
    ISOLATED = enum.auto()
    SYMBOL_REF = enum.auto()


Def: TypeAlias = Annotated[T, Role.DEF]
"""Defines the variables it holds (of a dict, the keys) for the fields after it.

They last until the node's last `Scoped` field ends. If no such field follows, later siblings of the node see them.
"""

Global: TypeAlias = Annotated[T, Role.DEF | Role.GLOBAL]
"""Defines variables that the whole program sees, before this point too."""

Scoped: TypeAlias = Annotated[T, Role.SCOPED]
"""A body. What is defined inside it ends with it."""

Graph: TypeAlias = Annotated[T, Role.SCOPED | Role.GRAPH]
"""A body whose definitions are seen throughout it, so a use may come first."""

Blocks: TypeAlias = Annotated[T, Role.SCOPED | Role.GRAPH | Role.BLOCKS]
"""A `Graph` that lists basic blocks, where a definition has to dominate its uses.

The first block is the entry. It needs no node of its own: its statements may stand in the list, before the others.
"""

Label: TypeAlias = Annotated[T, Role.DEF | Role.LABEL]
"""Makes its node a basic block, and defines the variable by which it is a successor."""

Successor: TypeAlias = Annotated[T, Role.SUCCESSOR]
"""The labels of the blocks that control may go to from here. They must be of the same region."""

Isolated: TypeAlias = Annotated[T, Role.SCOPED | Role.ISOLATED]
"""A body that sees nothing defined outside its node, but for `Global` variables."""

Export: TypeAlias = Annotated[T, Role.EXPORT]
"""Directly after a `Scoped` field: the variables of that body that stay visible to later siblings of the node."""

Pattern: TypeAlias = Annotated[T, Role.PATTERN]
"""A variable first met in here gets its value by being matched, like `n` in a shape. It is free, but no fault."""

Unordered: TypeAlias = Annotated[T, Role.UNORDERED]
"""A list or tuple whose order does not count for equality."""

SymbolName: TypeAlias = Annotated[T, Role.SYMBOL_NAME]
"""Makes its node a function, or another member of a module, and names it: a string, or a variable by its hint."""

SymbolTable: TypeAlias = Annotated[T, Role.SYMBOL_TABLE]
"""Makes its node a module, and holds the members: a list of nodes with a `SymbolName`, or a dict of nodes by name."""

SymbolRef: TypeAlias = Annotated[T, Role.SYMBOL_REF]
"""The name of a member of the module, as in a call."""

Hint: TypeAlias = Annotated[T, Role.HINT]
"""Printed and read back, but does not count for equality. A variable's first hint suggests its name."""

Ignored: TypeAlias = Annotated[T, Role.IGNORED]
"""Never visited, printed or compared: caches, parent pointers, spans."""
