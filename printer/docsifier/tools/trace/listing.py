"""A trace, and the answers to questions about it, as lines for a terminal."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ...ir.modules import KINDS, REST, Kind
from ..diff.report import SHOWN
from ..diff.text import counted, hunks, painted
from .amounts import merged_lines, tally
from .model import Part, Program, Step, Trace
from .queries import Divergence, Occurrence

_FUNCTIONS_NAMED = 8
_WIDEST_NAME = 48
_WIDEST_LINE = 200
_BREVITIES = ((_FUNCTIONS_NAMED, True), (4, True), (2, True), (1, True), (1, False), (0, False))
"""How many functions a line names, and whether with their amounts."""
_REMARK_LINES = 8


def _cut(text: str, room: int) -> str:
    return text if len(text) <= room else text[: max(room - 3, 0)] + "..."


def state_of(step: Step) -> str:
    """One word for what a step did."""
    if step.outcome != "done":
        return step.outcome
    if step.changes:
        return "changed"
    if step.after is None:
        return "unknown"
    if step.before is None:
        return "start"
    return "pipeline" if step.children else "unchanged"


def summary(trace: Trace, function: str | None = None) -> str:
    what = "the IR" if function is None else function
    parts = [counted(len(trace.steps), "step"), f"{len(trace.changed(function)):,} changed {what}"]
    for outcome in ("failed", "unfinished", "truncated", "unreadable"):
        count = sum(step.outcome == outcome and step.is_cause for step in trace.steps)
        parts += [f"{count:,} {outcome}"] if count else []
    return ", ".join(parts)


def amount(trace: Trace, old: Part | None, new: Part | None) -> str:
    """Such as `+2 ~1`: two places inserted and one replaced. Empty without both versions."""
    counts = tally(trace, old, new) if old and new else (0, 0, 0)
    return " ".join(f"{sign}{count}" for sign, count in zip("+-~", counts, strict=True) if count)


def duration(seconds: float | None) -> str:
    return "" if seconds is None else f"{seconds * 1000:.1f} ms" if seconds < 1 else f"{seconds:.2f} s"


@dataclass(frozen=True)
class Listing:
    """`function` narrows everything to one. `everything` lists each step, in lines that may exceed `width`."""

    trace: Trace
    function: str | None = None
    colour: bool = False
    context: int = 1
    everything: bool = False
    width: int = 80

    def steps(self, *, diffs: bool) -> Iterator[str]:
        steps = list(self._chosen())
        names = ["  " * self._indent(step) + step.name for step in steps]
        widest = _WIDEST_NAME if self.everything else min(_WIDEST_NAME, self.width * 2 // 5)
        width = min(widest, max(map(len, names), default=0))
        digits, timed = len(str(len(self.trace.steps))), any(step.seconds is not None for step in steps)
        for step, name in zip(steps, names, strict=True):
            changes = {each: kind for each, kind in step.changes.items() if self.function in (None, each)}
            time = f"{duration(step.seconds):>9}  " if timed else ""
            role = "-" if step.outcome != "done" else "@" if changes else " "
            head = f"{step.number:>{digits}}  {name:<{width}}  {time}"
            room = 1 << 62 if self.everything else self.width - len(head)
            verdicts = (self._verdict(step, changes, *brevity) for brevity in _BREVITIES)
            verdict = next((each for each in verdicts if len(each) <= room), None)
            verdict = verdict or self._verdict(step, changes, *_BREVITIES[-1])
            yield (self._painted(head, role) + self._painted(_cut(verdict, room))).rstrip()
            if diffs and changes:
                yield from [*self.diffs(changes, step.before, step.after), ""]
        yield from ["", self._painted(summary(self.trace, self.function))]
        for line in [line for remark in self.trace.remarks for line in remark.splitlines()[:_REMARK_LINES]]:
            yield from (self._painted(each, "#") for each in textwrap.wrap(line, max(self.width, 20)))

    def _indent(self, step: Step) -> int:
        """With every step, its depth. Otherwise only a compile that a pass makes of another module stands out."""
        if self.function is not None or self.everything:
            return step.depth * (self.function is None)
        return 0 if step.parent is None else self._indent(step.parent) + (not step.parent.hands_on)

    def _chosen(self) -> Iterator[Step]:
        """Where the module or the function is first seen, each change, and whatever went wrong or was done by hand."""
        seen = False
        for step in self.trace.steps:
            present = self.function is None or any(step.versions(self.function))
            first = present and state_of(step) == "start" and (self.function is None or not seen)
            changed = step.changes if self.function is None else self.function in step.changes
            if (self.everything and present) or first or changed or step.is_cause or step.note == "skipped":
                yield step
            seen = seen or present

    def _verdict(self, step: Step, changes: dict[str, Kind], most: int = _FUNCTIONS_NAMED, amounts: bool = True) -> str:
        state, note = state_of(step), step.note.partition("\n")[0][:_WIDEST_LINE]
        if step.outcome != "done":
            return f"{state}: {note}" if note else state
        if changes:
            state = "; ".join(filter(None, (self._named(step, changes, kind, most, amounts) for kind in KINDS)))
        elif state == "start" and step.after is not None:
            state = f"first seen, with {counted(len(step.after.functions), 'function')}"
        elif state == "pipeline":
            state = f"runs {counted(len(step.children), 'step')}"
        return f"{state} ({note})" if note else state

    def named_in(self, step: Step, kind: Kind = "changed") -> list[str]:
        """The functions that a step's line has room for."""
        names = [name for name, each in step.changes.items() if each == kind and self.function in (None, name)]
        names.sort(key=lambda name: name != "main")
        return names if self.everything else names[:_FUNCTIONS_NAMED]

    def _named(self, step: Step, changes: dict[str, Kind], kind: Kind, most: int, with_amounts: bool) -> str:
        names, shown = [name for name in changes if changes[name] == kind], self.named_in(step, kind)
        shown = shown if self.everything else shown[:most]
        if names and not shown:
            return f"{kind} {len(names):,}"
        amounts = [amount(self.trace, *step.versions(name)) if with_amounts else "" for name in shown]
        text = ", ".join(f"{name} ({each})" if each else name for name, each in zip(shown, amounts, strict=True))
        more = f" and {len(names) - len(shown):,} more" if len(shown) < len(names) else ""
        return f"{kind} {text}{more}" if names else ""

    def diffs(self, changes: dict[str, Kind], before: Program | None, after: Program | None) -> Iterator[str]:
        for name, kind in changes.items():
            yield from self._diff(name, kind, *(each.parts.get(name) if each else None for each in (before, after)))

    def _diff(self, name: str, kind: Kind, old: Part | None, new: Part | None) -> Iterator[str]:
        yield self._painted(f"@@ {name}: {kind} {amount(self.trace, old, new)}".rstrip() + " @@", "@")
        if kind == "changed" and old is None:
            yield self._painted("  the log does not hold its earlier version", "#")
        elif old or new:
            lines, unmarked = merged_lines(self.trace, old, new, 1 << 62 if self.everything else SHOWN)
            yield from hunks(lines, self.context, self.colour)
            if unmarked:
                yield self._painted(f"  ... and {counted(unmarked, 'more change')}; --all shows them", "#")

    def occurrences(self, found: Iterable[Occurrence]) -> Iterator[str]:
        for each in found:
            where = "at the top level" if each.function == REST else f"in {each.function}"
            yield self._painted(f"{each.step.number}  {each.step.name}: {each.what}, {where}", "@")
            sign = {"introduced": "+", "removed": "-"}.get(each.what, " ")
            dots = "..." * (len(each.line) > _WIDEST_LINE and not self.everything)
            yield self._painted(f"  {sign} {each.line[:_WIDEST_LINE] + dots if dots else each.line}", sign)

    def divergence(self, found: Divergence, other: Trace) -> Iterator[str]:
        reasons = {
            "input": "they give this pass different input",
            "result": "the results differ",
            "outcome": "the pass ends differently",
            "only": "only one has this step",
        }
        yield self._painted(f"The runs diverge where {reasons[found.reason]}:", "@")
        for sign, trace, step in zip("-+", (self.trace, other), found.steps, strict=True):
            what = "no such step" if step is None else f"step {step.number}, {step.name}"
            if step is not None and step.outcome != "done":
                what += f", {self._verdict(step, {})}"
            yield self._painted(f"  {trace.name}: {what}" if found.reason == "only" else f"{sign} {trace.name}: {what}")
        yield from self.diffs(found.changes or {}, *(found.programs or (None, None)))

    def _painted(self, text: str, role: str = " ") -> str:
        return painted(text, role, self.colour)
