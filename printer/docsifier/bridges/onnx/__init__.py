"""ONNX's protobufs, to nodes and back. The `onnx` package is imported when the first one is met."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from typing import Any

from ...authoring import Diagnostic, Format, Input, ParseError, Span, replace
from ...dialects.onnx import Model, dialect, external
from ...ir.adapters import Adapter

__all__ = ["from_onnx", "to_onnx"]

_NEEDED = "this needs the onnx package: install the extra docsifier[onnx], or pip install onnx"


def from_onnx(proto: Any) -> Any:
    """The nodes for a ModelProto, a GraphProto or a FunctionProto."""
    from .reading import converted

    return converted(proto)


def to_onnx(ir: object) -> Any:
    """The inverse. Raises ValueError for what ONNX cannot hold."""
    from .writing import restored

    return restored(ir)


def adapter_for(_proto: object) -> Adapter:
    return Adapter(from_onnx, to_onnx)


def _read(source: Input) -> Any:
    if find_spec("onnx") is None:
        raise ParseError(_NEEDED)
    from .wire import parsed_model

    return replace(from_onnx(parsed_model(source.data)), span=Span(source.filename, 1, 1, 1, 1))


def _write(ir: object) -> bytes:
    if find_spec("onnx") is None:
        raise ValueError(_NEEDED)
    if type(ir) is not Model:
        raise ValueError(f"a file holds a model, and this is a {type(ir).__name__}")
    data: bytes = to_onnx(ir).SerializeToString()
    return data


def _comments_in(data: bytes) -> list[str]:
    """The lines of the model's `doc_string`."""
    from .wire import parsed_model

    try:
        text = parsed_model(data).doc_string
    except ParseError:
        return []
    return text.split("\n") if text and isinstance(text, str) else []


def _with_comments(data: bytes, comments: Sequence[str]) -> bytes:
    from .wire import parsed_model

    model = parsed_model(data)
    model.doc_string = "\n".join(comments)
    written: bytes = model.SerializeToString()
    return written


def _faults(ir: object) -> Iterator[Diagnostic]:
    if type(ir) is Model and find_spec("onnx") is not None:
        from .checking import faults

        yield from faults(ir)


@dialect.prepares("reduce")
def _standing_alone(ir: Any) -> Any:
    """With its external data, and a type for each value that has to be replaced by another."""
    if type(ir) is not Model or find_spec("onnx") is None:
        return ir
    from .checking import with_inferred_types

    return with_inferred_types(external.with_data(ir, lambda data: data))


dialect.format = Format("onnx", _read, _write, faults=_faults, comments_in=_comments_in, with_comments=_with_comments)
