"""Inline snapshots: the expected script is a literal in the test, which `--snapshot-update` rewrites.

Tests only say what they want. The files are written once, at the end of the run, by the one process that has heard
from all of them, so that positions stay true and xdist's workers cannot overwrite each other.
"""

from __future__ import annotations

import dataclasses
import inspect
import sys
from collections.abc import Iterator, Sequence
from types import FrameType
from typing import Any

from ..api import parse
from ..engine.tables import Dialects
from ..ir.equality import fingerprint
from .comparing import Script, matches, mismatch, stored_form
from .literals import CannotRewriteError, Literal, dedent, find_literal, rewrite_literals
from .plugin import current_run
from .redaction import Redaction


def assert_inline(
    ir: object, expected: str, dialect: Dialects | None = None, *, redact: Redaction | None = None
) -> None:
    """Raise AssertionError unless `ir` equals the script `expected`, up to renaming, and survives a round trip.

    Start with an empty string, and let `pytest --snapshot-update` fill it in.
    """
    __tracebackhide__ = True
    if not isinstance(expected, str):
        raise TypeError(f"the expected script must be a string, not {type(expected).__name__}; see assert_equal")
    received, stored = stored_form(ir, dialect, redact), dedent(expected)
    same = bool(stored) and matches(stored, received)
    run, advice = current_run(), "Run pytest with --snapshot-update, which syrupy provides, to accept it."
    if run is not None and run.updates(new=not stored):
        try:
            run.wishes.append(_wish(sys._getframe(1), expected, received, same))
            return
        except CannotRewriteError as error:
            advice = f"It cannot be updated: {error}."
    if not same:
        report = mismatch(stored, received)
        raise AssertionError(f"the IR differs from the inline snapshot (- snapshot, + received):\n{report}\n{advice}")


def _wish(caller: FrameType, expected: str, received: Script, same: bool) -> list[Any]:
    """Plain data, to travel between processes. A test that passes wishes too: for its literal to stay."""
    at = inspect.getframeinfo(caller, context=0).positions
    if at is None or at.end_lineno is None or at.end_col_offset is None:
        raise CannotRewriteError("Python records no columns; unset PYTHONNODEBUGRANGES")
    literal = find_literal(caller.f_code.co_filename, (at.end_lineno, at.end_col_offset), expected)
    content = fingerprint(parse(received, received.dialects))
    return [list(dataclasses.astuple(literal)), content, None if same else str(received)]


def grant(wishes: Sequence[list[Any]]) -> Iterator[tuple[bool, str]]:
    """Rewrite the literals. Yields what to tell the user, and whether it is good news."""
    wanted: dict[Literal, dict[str, str | None]] = {}
    for literal, content, text in sorted(wishes, key=lambda wish: (wish[0], wish[2] or "")):
        wanted.setdefault(Literal(*literal), {})[content] = text
    files: dict[str, dict[Literal, str]] = {}
    for literal, versions in wanted.items():
        text, *others = versions.values()
        if others:
            problem = f"{len(versions)} different programs reach this one literal; use the ir_snapshot fixture"
            yield False, f"{literal.path}:{literal.line}: not updated: {problem}"
        elif text is not None:
            files.setdefault(literal.path, {})[literal] = text
    for path, scripts in files.items():
        try:
            rewrite_literals(path, scripts)
            yield True, f"{path}: {len(scripts)} inline snapshot{'s' * (len(scripts) > 1)} updated"
        except CannotRewriteError as error:
            yield False, f"{path}: not updated: {error}"
