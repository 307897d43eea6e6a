"""By how much a function changed, and how: the structural diff of two of its versions."""

from __future__ import annotations

from collections import Counter
from difflib import SequenceMatcher

from ..diff import Diff, Line, diff
from .model import Part, Trace


def compared(trace: Trace, old: Part, new: Part) -> Diff:
    """Their diff, whose tally is then known."""
    found = diff(old.load(), new.load(), trace.dialect)
    counts = Counter(change.kind for change in found.changes)
    # Alone, two functions are equal if all that differs is which of the module's globals they use.
    amounts = (counts["inserted"], counts["removed"], counts["replaced"]) if counts else (0, 0, 1)
    trace.tallies[old.fingerprint, new.fingerprint] = amounts
    return found


def tally(trace: Trace, old: Part, new: Part) -> tuple[int, int, int]:
    """How many places were inserted, removed and replaced."""
    key = (old.fingerprint, new.fingerprint)
    if key not in trace.tallies:
        compared(trace, old, new)
    return trace.tallies[key]


def merged_lines(trace: Trace, old: Part | None, new: Part | None, limit: int) -> tuple[list[Line], int]:
    """Both scripts as one listing, and how many changes past `limit` are not marked in it."""
    if old is not None and new is not None:
        found = compared(trace, old, new)
        groups = found.by_function()
        lines = [line for name in groups for line in found.lines(name, limit=limit)]
        if any(line.sign != " " for line in lines):
            return lines, sum(max(0, len(changes) - limit) for changes in groups.values())
    before, after = ([] if part is None else script_lines(trace, part) for part in (old, new))
    lines = []
    for how, i, j, k, m in SequenceMatcher(None, before, after).get_opcodes():
        lines += [Line(" " if how == "equal" else "-", text) for text in before[i:j]]
        lines += [Line("+", text) for text in after[k:m] if how != "equal"]
    return lines, 0


def script_lines(trace: Trace, part: Part) -> list[str]:
    """Without the comments that stand for imports."""
    lines = trace.script(part.load()).split("\n")
    return lines[next((at for at, line in enumerate(lines) if line and not line.startswith("#")), 0) :]
