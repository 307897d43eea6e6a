"""The little that is assumed of operations by their names. One that is not named here gets the benefit of the doubt."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from .nodes import Block, CustomOp, GraphRegion, IsolatedCustomOp, IsolatedOp, Label, Op, Region, Target, Value, dialect

_ISOLATED = re.compile(r"(?:func|llvm|gpu|spirv|tt|util|async|emitc|ml_program)\.func|(?:gpu|spirv)\.module")
_ORDERED = re.compile(
    r"(?:func|scf|affine|linalg|llvm|tensor|memref|vector|tosa|stablehlo|mhlo|tt|torch|util)\.\w+|gpu\.func"
)
_PLAIN_TYPE = re.compile(r"[\w<>?*]+")
_RETURNS = ("return", "func.return", "llvm.return", "tt.return", "util.return")

CALLEES = {
    "call": "callee", "func.call": "callee", "llvm.call": "callee", "tt.call": "callee", "util.call": "callee",
    "func.constant": "value", "memref.get_global": "name", "llvm.mlir.addressof": "global_name",
}  # fmt: skip
"""The operations whose symbol has to resolve, each with the attribute that holds it."""

DEFINES_SYMBOL = re.compile(r".*\.(?:func|function|global)")
"""Even without a region, and outside a module."""

TERMINATOR = re.compile(
    r"(?i)(?:.*[._])?(?:return|yield|terminator|unreachable)|scf\.(?:condition|reduce|forall\.in_parallel)"
)


@lru_cache(maxsize=4096)
def is_isolated(name: str) -> bool:
    return _ISOLATED.fullmatch(name) is not None


def generic_class(name: str) -> type[Op]:
    return IsolatedOp if is_isolated(name) else Op


def custom_class(name: str) -> type[CustomOp]:
    return IsolatedCustomOp if is_isolated(name) else CustomOp


def region_class(name: str, body: Sequence[object]) -> type[Region]:
    """As in MLIR, one block of an operation that is not known may be a graph."""
    has_blocks = len(body) > 1 and type(body[-1]) is Block
    return Region if has_blocks or _ORDERED.fullmatch(name) else GraphRegion


@dialect.lints(Op)
def lint_operand_types(node: Op) -> Iterator[tuple[object, str]]:
    """A type with parameters has several spellings, which only MLIR can tell to be one."""
    for operand, used in zip(node.operands, node.operand_types or (), strict=False):
        texts = [getattr(each, "text", "") for each in (operand.type, used)]
        if texts[0] != texts[1] and all(map(_PLAIN_TYPE.fullmatch, texts)):
            yield node, f"'{operand.name}' is used as {texts[1]}, but its type is {texts[0]}"


def is_return(op: object) -> bool:
    """Whether it leaves a function, whose type has to agree with it."""
    return getattr(op, "name", None) in _RETURNS


def is_function(op: object) -> bool:
    return isinstance(op, Op | CustomOp) and op.name.endswith(".func") and op.symbol is not None


def is_terminator(op: object) -> bool:
    return isinstance(op, Op | CustomOp) and bool(TERMINATOR.fullmatch(op.name) or successors_of(op))


def successors_of(op: object) -> list[Label]:
    if isinstance(op, CustomOp):
        return [each.label for each in op.tokens if type(each) is Target]
    return list(op.successors) if isinstance(op, Op) else []


def operands_of(op: object) -> list[Value]:
    if isinstance(op, CustomOp):
        return [each for each in op.tokens if type(each) is Value and each not in op.bound]
    return list(op.operands) if isinstance(op, Op) else []
