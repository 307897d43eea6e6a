"""Protobuf messages as plain data, and finding where the bytes of one go wrong."""

from __future__ import annotations

from collections.abc import Container, Mapping
from typing import Any

import onnx
from google.protobuf import unknown_fields
from google.protobuf.message import DecodeError

from ...authoring import IncompleteError, ParseError
from ...dialects.onnx.script import shortest

UNKNOWN = "unknown_fields"
"""The key for the bytes of fields that are newer than the installed ONNX."""

_FIXED = {1: 8, 5: 4}  # bytes, by wire type
_DEEPEST = 100


def plain(message: Any, skipped: Container[str] = ()) -> dict[str, Any]:
    """The fields that are present, by name."""
    fields = {}
    for field, value in message.ListFields():
        if field.name not in skipped:
            convert = plain if field.message_type else shortest if field.type == field.TYPE_FLOAT else None
            is_one = isinstance(value, str | bytes | int | float) or hasattr(value, "ListFields")
            items = [value] if is_one else list(value)
            items = [convert(each) for each in items] if convert else items
            fields[field.name] = items[0] if is_one else items
    if len(unknown_fields.UnknownFieldSet(message)):
        rest = type(message)()
        rest.CopyFrom(message)
        for field, _ in message.ListFields():
            rest.ClearField(field.name)
        fields[UNKNOWN] = rest.SerializeToString()
    return fields


def fill(message: Any, fields: Mapping[str, Any] | None) -> None:
    """The inverse of `plain`."""
    for name, value in (fields or {}).items():
        if name == UNKNOWN:
            message.MergeFromString(value)
        elif isinstance(value, dict):
            getattr(message, name).SetInParent()
            fill(getattr(message, name), value)
        elif not isinstance(value, list | tuple):
            setattr(message, name, value)
        elif value and isinstance(value[0], dict):
            for item in value:
                fill(getattr(message, name).add(), item)
        else:
            getattr(message, name).extend(value)


def parsed_model(data: bytes) -> Any:
    """Raises ParseError, with the offset and the field at fault."""
    try:
        model = onnx.ModelProto.FromString(data)
    except DecodeError as error:
        raise _first_fault(data, 0, len(data), onnx.ModelProto.DESCRIPTOR, "model") or _error(
            0, "model", str(error)
        ) from None
    if not model.HasField("graph"):
        raise _error(len(data), "model", "the file ends with no graph")
    return model


def _error(offset: int, path: str, problem: str, kind: type[ParseError] = ParseError) -> ParseError:
    return kind(f"byte {offset:,}, in {path}: {problem}, so this is no whole ONNX model")


def _varint(data: bytes, at: int, end: int) -> tuple[int, int]:
    """The number and the offset after it, which is past `end` if the number does not end."""
    number = 0
    for index in range(at, min(end, at + 10)):
        number |= (data[index] & 0x7F) << 7 * (index - at)
        if data[index] < 0x80:
            return number, index + 1
    return 0, end + 1


def _first_fault(data: bytes, at: int, end: int, descriptor: Any, path: str) -> ParseError | None:
    counts: dict[int, int] = {}
    while at < end and path.count(".") < _DEEPEST:
        start = at
        tag, at = _varint(data, at, end)
        number, kind = tag >> 3, tag & 7
        if at <= end and (not number or kind not in (0, 2, *_FIXED)):
            return _error(start, path, "this starts no field")
        field, index = descriptor.fields_by_number.get(number), counts.get(number, 0)
        counts[number] = index + 1
        inner = path if field is None else f"{path}.{field.name}" + f"[{index}]" * _is_repeated(field)
        size, at = (_FIXED[kind], at) if kind in _FIXED else _varint(data, at, end)
        stop = at + (size if kind else 0)
        is_message = kind == 2 and field is not None and field.message_type is not None
        if is_message and (fault := _first_fault(data, at, min(stop, end), field.message_type, inner)):
            return fault
        if stop > end == len(data):
            return _error(end, inner, "the file stops here", IncompleteError)
        if stop > end:
            return _error(start, inner, "this field is longer than the message that holds it")
        at = stop
    return None


def _is_repeated(field: Any) -> bool:
    return bool(field.is_repeated if hasattr(field, "is_repeated") else field.label == field.LABEL_REPEATED)
