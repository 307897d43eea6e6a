"""ONNX models. docs/onnx.md describes them. Reading and writing protobufs is the bridge's job."""

from . import external, ordering, script  # noqa: F401  (they register rules)
from .nodes import (
    Default,
    Function,
    Graph,
    Initializer,
    Message,
    Model,
    Node,
    Output,
    Return,
    Statement,
    Tensor,
    TensorType,
    Value,
    dialect,
)  # fmt: skip

dialect.deferred |= {"format": "docsifier.bridges.onnx", "reductions": f"{__name__}.reductions"}

__all__ = [
    "Default", "Function", "Graph", "Initializer", "Message", "Model", "Node", "Output", "Return", "Statement",
    "Tensor", "TensorType", "Value", "dialect",
]  # fmt: skip
