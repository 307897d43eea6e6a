"""What ONNX itself says of a model: its faults, and the types that it does not state."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import onnx

from ...authoring import Diagnostic, defined_by, replace, rewrite, span_of, walk
from ...dialects.onnx import Graph, Initializer, Model, Output, Tensor, TensorType, Value
from ...dialects.onnx.external import location_of, path_of
from .reading import converted
from .writing import restored

_REFUSALS = (onnx.checker.ValidationError, onnx.shape_inference.InferenceError, RuntimeError, ValueError)
_IN_MEMORY = {"data_location": 1, "external_data": [{"key": "location", "value": "#"}]}  # the checker seeks no file


def faults(model: Model) -> Iterator[Diagnostic]:
    """The first that the checker finds, or else that shape inference does."""
    locations = [location for each in walk(model) if (location := location_of(each)) is not None]
    missing = [each.get("location") for each in locations if span_of(model) and path_of(model, each) is None]
    for name in dict.fromkeys(missing):
        yield Diagnostic(f"the external data '{name}' is not in the model's folder", model, "external")
    if locations:
        model = rewrite(model, lambda node: location_of(node) and replace(node, fields=_IN_MEMORY))
    kind = "checker"
    try:
        onnx.checker.check_model(proto := restored(model))
        kind = "inference"
        onnx.shape_inference.infer_shapes(proto, check_type=True, strict_mode=not locations)
    except _REFUSALS as error:
        yield Diagnostic(" ".join(str(error).split())[:1000], model, kind)


def with_inferred_types(model: Model) -> Model:
    """Each value that states no type gets the one that ONNX infers, marked so that it is not written."""
    try:
        typed = converted(onnx.shape_inference.infer_shapes(restored(model)))
    except _REFUSALS:
        typed = model
    types: dict[int, Any] = {}
    graphs = ([each for each in walk(side) if isinstance(each, Graph)] for side in (model, typed))
    for ours, theirs in zip(*graphs, strict=False):
        outputs = {id(each.value): each.type for each in walk(theirs.body[-1:]) if type(each) is Output}
        for statement, twin in zip(ours.body, theirs.body, strict=False):
            for value, other in zip(defined_by(statement), defined_by(twin), strict=False):
                types[id(value)] = other.type or outputs.get(id(other))
            if type(statement) is Initializer and type(statement.tensor) is Tensor:
                types[id(statement.value)] = TensorType(statement.tensor.dtype, statement.tensor.shape)

    def annotated(node: object) -> object:
        is_new = type(node) is Value and node.type is None and types.get(id(node)) is not None
        return replace(node, type=types[id(node)], inferred=True) if is_new else None

    return rewrite(model, annotated)
