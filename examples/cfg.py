"""An SSA IR with basic blocks, block arguments and calls. Run it, or give `--dialect examples.cfg:cfg`."""

from __future__ import annotations

import docsifier as ds

cfg = ds.Dialect("cfg")


@cfg.node(variable=True)
class Value:
    name: ds.Hint[str]
    type: str = "int"


@cfg.node(variable=True)
class Name:
    name: ds.Hint[str]


@cfg.node(statement=True)
class Op:
    kind: str
    operands: tuple[Value | int, ...]
    result: ds.Def[Value]


@cfg.node(statement=True)
class Call:
    callee: ds.SymbolRef[str]
    operands: tuple[Value, ...]
    result: ds.Def[Value]


@cfg.node(statement=True)
class Jump:
    """Goes to `target` if there is no condition or it holds, and otherwise on to the next statement."""

    target: ds.Successor[Name]
    arguments: tuple[Value, ...] = ()
    condition: Value | None = None


@cfg.node(statement=True)
class Return:
    value: Value


@cfg.node(statement=True)
class Block:
    """`body` is not `Scoped`, since other blocks see what it defines."""

    label: ds.Label[Name]
    arguments: ds.Def[tuple[Value, ...]]
    body: tuple[Op | Call | Jump | Return, ...]


@cfg.node(statement=True)
class Function:
    name: ds.SymbolName[str]
    parameters: ds.Def[tuple[Value, ...]]
    blocks: ds.Isolated[ds.Blocks[tuple[Block, ...]]]


@cfg.node
class Module:
    functions: ds.SymbolTable[tuple[Function, ...]]


def sum_below() -> Module:
    """The loop comes last in the text, so the block before it uses a value ahead of its definition."""
    n, zero, i, total, done, more, following = map(Value, ["n", "zero", "i", "total", "done", "more", "following"])
    entry, leave, loop = map(Name, ["entry", "leave", "loop"])
    step = (
        Op("ge", (i, n), done),
        Jump(leave, condition=done),
        Op("add", (total, i), more),
        Op("add", (i, 1), following),
        Jump(loop, (following, more)),
    )
    blocks = (
        Block(entry, (), (Op("const", (0,), zero), Jump(loop, (zero, zero)))),
        Block(leave, (), (Return(total),)),
        Block(loop, (i, total), step),
    )
    return Module((Function("sum_below", (n,), blocks),))


if __name__ == "__main__":
    ds.assert_roundtrip(sum_below())
    ds.show(sum_below())
