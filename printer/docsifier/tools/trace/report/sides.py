"""Two versions of a function, each as its own module has it, with the marks of the structural diff carried over.

The diff prints a function alone, which spells a few things otherwise. So only its marks are used, and none of its text.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from itertools import accumulate
from typing import Any

from ....syntax.width import display_width
from ...diff.listing import Row, Side, counterparts, marked_rows
from ..amounts import compared
from ..model import Part, Trace

_MOST_MARKED = 400  # changes in one function; marking each costs a scan of its block
_CARETS = re.compile(r"\^+")
_TOKENS = re.compile(r"\w+|\W")


def comparison(
    trace: Trace, parts: tuple[Part, Part] | None, old: list[str], new: list[str], *, is_script: bool
) -> dict[str, Any]:
    """How the lines pair up, and what is marked in them. Without `parts`, they are compared as text.

    `pairs` has runs of lines that correspond and are no change: the first on each side, and how many. Their texts
    differ only where the structural diff vouches that names alone do.
    """
    sides, is_exact = ([Row(line) for line in old], [Row(line) for line in new]), False
    changes = [] if parts is None else compared(trace, *parts).changes
    if parts is not None and 0 < len(changes) <= _MOST_MARKED:
        is_exact = True
        for part, rows, is_new in zip(parts, sides, (False, True), strict=True):
            marked, hidden = marked_rows(Side(part.load(), trace.dialect), changes, is_new=is_new)
            for row in marked if is_script else ():
                row.underline = _by_character(row)
            is_exact &= _carry_over(marked, rows) and not hidden
    if is_exact:
        pairs = [(i, j) for i, j in counterparts(*sides) if sides[0][i].outline == sides[1][j].outline]
    else:
        pairs = [(i, j) for i, j in _equal_lines(old, new) if not (sides[0][i].changed or sides[1][j].changed)]
    return {
        "pairs": _runs(pairs),
        "marks": [{at: _spans(row) for at, row in enumerate(rows) if row.underline} for rows in sides],
        "notes": [{at: "; ".join(row.notes) for at, row in enumerate(rows) if row.notes} for rows in sides],
    }


def _equal_lines(old: list[str], new: list[str]) -> Iterator[tuple[int, int]]:
    for i, j, length in SequenceMatcher(None, old, new).get_matching_blocks():
        yield from zip(range(i, i + length), range(j, j + length), strict=True)


def _by_character(row: Row) -> str:
    """The printer's carets are for a terminal, where a character may take two columns, or none."""
    if not row.underline or row.text.isascii():
        return row.underline
    columns = accumulate(map(display_width, row.text[:-1]), initial=0)
    return "".join(row.underline[at : at + 1] for at in columns)


def _carry_over(marked: list[Row], rows: list[Row]) -> bool:
    """Whether each marked row has found its line."""
    left = sum(row.changed for row in marked)
    for i, j in _same_places([Row(row.text.lstrip()) for row in marked], [Row(row.text.lstrip()) for row in rows]):
        source, row = marked[i], rows[j]
        if source.changed:
            row.changed, row.notes, row.underline = True, source.notes, _moved(source, row)
            left -= 1
    return not left


def _same_places(alone: list[Row], rows: list[Row]) -> Iterator[tuple[int, int]]:
    """Between lines that look alike, as many others on each side are the same ones, spelled otherwise."""
    start_i = start_j = 0
    for i, j in [*counterparts(alone, rows), (len(alone), len(rows))]:
        if i - start_i == j - start_j:
            yield from zip(range(start_i, i), range(start_j, j), strict=True)
        if i < len(alone):
            yield i, j
        start_i, start_j = i + 1, j + 1


def _moved(source: Row, row: Row) -> str:
    """The underline of `source`, under the same tokens of `row`. None is better than a misplaced one."""
    underline, text = source.underline[source.indent :], source.text.lstrip()
    if underline and text != row.text.lstrip():
        ours, theirs = _TOKENS.findall(text), _TOKENS.findall(row.text.lstrip())
        if len(ours) != len(theirs):
            return ""
        starts = accumulate(map(len, ours), initial=0)
        underline = "".join(
            underline[at : at + 1].ljust(1) * len(each) for at, each in zip(starts, theirs, strict=False)
        )
    return (" " * row.indent + underline).rstrip()


def _spans(row: Row) -> list[list[int]]:
    """In the units of JavaScript's strings."""

    def units(column: int) -> int:
        return column if row.text.isascii() else len(row.text[:column].encode("utf-16-le", "surrogatepass")) // 2

    return [[units(each.start()), units(each.end())] for each in _CARETS.finditer(row.underline)]


def _runs(pairs: Iterable[tuple[int, int]]) -> list[list[int]]:
    runs: list[list[int]] = []
    for i, j in pairs:
        if runs and (i, j) == (runs[-1][0] + runs[-1][2], runs[-1][1] + runs[-1][2]):
            runs[-1][2] += 1
        else:
            runs.append([i, j, 1])
    return runs
