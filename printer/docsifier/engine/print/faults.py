"""Marking each fault of the IR in a comment, on the statement that it is in."""

from __future__ import annotations

from collections.abc import Iterable

from ...ir.faults import MALFORMED, Fault
from ...ir.schema import is_instruction, is_variable
from ...syntax import doc
from ..comments import add_beside
from .frames import Frames

_MOST_ON_A_LINE = 5


class FaultMarks:
    def __init__(self, root: object, faults: Iterable[Fault], frames: Frames) -> None:
        self._frames = frames
        self.waiting: dict[int, list[Fault]] = {}
        """By `id` of the node that holds them, the faults that printing has not reached."""
        self.malformed: set[int] = set()
        """The nodes that no rule may print."""
        self.notes: list[str] = []
        """The faults that were reached, in words, until their statement is finished."""
        for fault in faults:
            link = fault.link
            while link is not None and is_variable(link[1]) and not is_instruction(link[1]):
                link = link[0]
            holder = id(link[1] if link else root)
            self.waiting.setdefault(holder, []).append(fault)
            if fault.kind in MALFORMED:
                self.malformed.add(holder)

    def reach(self, node: object) -> None:
        """Note the faults of a node that is being printed, if it has any."""
        if faults := self.waiting.pop(id(node), None):
            self._frames.journal.add(lambda: self.waiting.setdefault(id(node), faults))
            self.notes += [fault.describe(self._frames.last_names.get(id(fault.subject))) for fault in faults]

    def mark(self, stmts: list[doc.Stmt], start: int) -> list[doc.Stmt]:
        """Put the notes from position `start` on beside some statements."""
        distinct = list(dict.fromkeys(self.notes[start:]))
        del self.notes[start:]
        more = f"; and {len(distinct) - _MOST_ON_A_LINE} more" if len(distinct) > _MOST_ON_A_LINE else ""
        text = f"fault: {'; '.join(distinct[:_MOST_ON_A_LINE])}{more}".replace("\n", "\\n")
        return add_beside(stmts, text) if distinct else stmts

    def unreached(self) -> list[doc.Stmt]:
        """A comment for the faults in nodes that sugar printed without dispatching them."""
        self.notes = [fault.describe() for faults in self.waiting.values() for fault in faults]
        return self.mark([], 0)
