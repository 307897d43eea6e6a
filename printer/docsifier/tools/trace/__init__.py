"""Which pass changed what: from a log, a folder of dumps, or a recording of a running compiler."""

from __future__ import annotations

import os
from functools import partial

from ...engine.tables import Dialects
from ...syntax.errors import Limits
from ..extract import extract_abridged
from .folder import is_trace_folder, read_folder
from .logs import read_log
from .model import Step, Trace
from .recorder import record

__all__ = ["Step", "Trace", "read_trace", "record"]


def read_trace(path: str | os.PathLike[str], dialect: Dialects | None = None, *, limits: Limits | None = None) -> Trace:
    """The passes of a log, a folder of dumps or a trace folder. Raises InputError if it cannot be used."""
    if is_trace_folder(path):
        return read_folder(os.fspath(path), dialect, limits)
    return read_log(partial(extract_abridged, path, dialect, limits), os.fspath(path), dialect)
