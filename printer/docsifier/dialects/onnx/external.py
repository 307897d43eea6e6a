"""External data. It stays where it is, and is read only to be compared, or for a candidate that has to stand alone."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

from ...authoring import Digest, Unknown, fingerprint, replace, rewrite, span_of
from .nodes import Tensor, dialect

_LONGEST_HELD = 1 << 20  # bytes of one tensor that a diff keeps, to tell which elements differ


def location_of(tensor: object) -> dict[str, str] | None:
    fields = tensor.fields if type(tensor) is Tensor else None
    if not fields or fields.get("data_location") != 1:
        return None
    return {entry.get("key", ""): entry.get("value", "") for entry in fields.get("external_data", ())}


def path_of(root: object, location: dict[str, str]) -> str | None:
    """As in ONNX, the file has to be within the folder of the model."""
    span = span_of(root)
    if span is None or not os.path.isfile(span.source_name) or "\0" in location.get("location", ""):
        return None
    folder = os.path.dirname(os.path.abspath(span.source_name))
    path = os.path.normpath(os.path.join(folder, location.get("location", "")))
    return path if path.startswith(os.path.join(folder, "")) and os.path.isfile(path) else None


def _read(root: object, location: dict[str, str]) -> bytes | None:
    path = path_of(root, location)
    try:
        offset, length = int(location.get("offset") or 0), int(location.get("length") or -1)
        if path is None or offset + max(length, 0) > os.path.getsize(path):
            return None
        with open(path, "rb") as file:
            file.seek(offset)
            return file.read(length)
    except (OSError, ValueError):
        return None


def with_data(root: Any, held: Callable[[bytes | None], object]) -> Any:
    """`held` gives what each external tensor is to hold for its bytes, or None to leave it as it is."""

    def load(node: Any) -> object:
        location = location_of(node)
        data = None if location is None else held(_read(root, location))
        if data is None:
            return None
        kept = {key: value for key, value in node.fields.items() if key not in ("data_location", "external_data")}
        fields = node.fields if type(data) is Unknown else kept or None
        return replace(node, data=data, fields=fields, storage="raw_data")

    return rewrite(root, load)


@dialect.prepares("diff")
def with_comparable_data(root: object) -> object:
    """Data that is not at hand is said to be omitted."""

    def held(data: bytes | None) -> object:
        if data is None:
            return Unknown("external data", 0)
        return data if len(data) <= _LONGEST_HELD else Digest(fingerprint(data))

    return with_data(root, held)
