"""MLIR, in generic form and in the custom syntax of any of its dialects. docs/mlir.md describes it."""

from ...authoring import Input, ParseError
from . import reading, script  # noqa: F401  (it registers rules)
from .nodes import (
    Block,
    CustomOp,
    GraphRegion,
    IsolatedCustomOp,
    IsolatedOp,
    Label,
    Module,
    Op,
    Operation,
    Region,
    Slot,
    Symbol,
    Target,
    Text,
    Value,
    dialect,
)  # fmt: skip
from .writing import write

dialect.deferred |= {"format": f"{__name__}.logs", "reductions": f"{__name__}.reductions"}

__all__ = [
    "Block", "CustomOp", "GraphRegion", "IsolatedCustomOp", "IsolatedOp", "Label", "Module", "Op", "Operation",
    "Region", "Slot", "Symbol", "Target", "Text", "Value", "dialect", "read", "write",
]  # fmt: skip


def read(text: str, filename: str = "<string>") -> Module:
    """The module in MLIR's own text. Raises ParseError."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    try:
        return reading.read(Input(text, filename))
    except ParseError as error:
        raise error.locate(text, filename) from None
