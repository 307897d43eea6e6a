"""Finding the first step of a trace at which a test gives another answer, in about log2(steps) tests."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from .trace.model import Program, Step, Trace


@dataclass(frozen=True, slots=True)
class Version:
    """A module, and the step that gave it. The first of a history is the input of its step."""

    step: Step
    program: Program


History: TypeAlias = list[Version]


def _main_line(steps: Sequence[Step]) -> Iterator[Step]:
    """Each after those within it, without the compiles that a pass makes of other modules."""
    for step in steps:
        if step.hands_on:
            yield from _main_line(step.children)
        yield step


def histories(trace: Trace) -> list[History]:
    """The versions of each module that the trace follows. One begins where a pass is given what no pass has given."""
    found: list[History] = []
    owners: dict[frozenset[tuple[str, str]], History] = {}

    def key(program: Program) -> frozenset[tuple[str, str]]:
        return frozenset((name, part.fingerprint) for name, part in program.parts.items())

    for step in _main_line([each for each in trace.steps if each.parent is None]):
        start = step.before or step.after
        if start is None or not start.functions:
            continue
        if key(start) not in owners:
            found.append(owners.setdefault(key(start), [Version(step, start)]))
        history = owners[key(start)]
        if step.outcome == "done" and step.after and step.after.functions and key(step.after) not in owners:
            owners[key(step.after)] = history
            history.append(Version(step, step.after))
    return found


def first_change(count: int, differs: Callable[[int], bool | None]) -> range | None:
    """Which of the versions from 1 to `count - 1` is the first to differ from version 0; None if the last does not.

    `differs` gives None for one that cannot be tested. Then the answer may be several: it is one of the range.
    """
    good, bad = 0, count - 1
    while bad > good and (answer := differs(bad)) is None:
        bad -= 1
    if bad == good or not answer:
        return None
    skipped: set[int] = set()
    while untested := [each for each in range(good + 1, bad) if each not in skipped]:
        middle = untested[(len(untested) - 1) // 2]
        answer = differs(middle)
        if answer is None:
            skipped.add(middle)
        else:
            good, bad = (good, middle) if answer else (middle, bad)
    return range(good + 1, bad + 1)
