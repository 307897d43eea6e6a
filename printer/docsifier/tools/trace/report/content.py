"""What the page is told about a trace, as plain data."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ....ir.modules import REST, functions_of, is_function
from ....ir.schema import is_variable
from ....ir.traverse import children, walk
from ..listing import amount, state_of, summary
from ..model import Program, Step, Trace
from ..sections import UNPLACED
from .commands import Commands
from .sides import comparison
from .texts import Texts


def content_of(trace: Trace, steps: Iterable[Step], dialects: Sequence[str]) -> dict[str, Any]:
    texts, commands, failure = Texts(trace), Commands(trace, dialects), trace.failure()
    if failure is not None and failure.outcome == "unfinished" and trace.detail == "printed":
        failure = None  # a log of the dumps before passes always ends so
    entries = _entry_functions(trace.programs()[0]) if trace.programs() else []
    told: dict[Step, dict[str, Any]] = {}
    running: list[Step] = []

    def finish(step: Step) -> None:
        before, after, module = (each and texts.number(each) for each in (step.before, step.after, step.program))
        file = f"step{step.number}.{texts.suffix}"
        told[step] = {
            "name": step.name,
            "parent": step.parent and step.parent.number,
            "state": state_of(step) if step.outcome == "done" or step.is_cause else "stopped",
            "seconds": step.seconds,
            "note": step.note,
            "before": before,
            "after": after,
            "module": module,
            "inputIsKnown": step.input_is_known,
            "changes": list(_changes(trace, step, texts)),
            "commands": commands.of(step, file),
        }

    for step in steps:  # the modules are loaded in the order in which they arose, so each is mostly like the last
        while running and running[-1] is not step.parent:
            finish(running.pop())
        running.append(step)
        if step.before is not None:
            texts.number(step.before)
    while running:
        finish(running.pop())
    return {
        "name": trace.name,
        "summary": summary(trace),
        "remarks": trace.remarks,
        "error": trace.error,
        "failure": failure and failure.number,
        "entries": entries,
        "functions": trace.functions(),
        "steps": [told[step] for step in trace.steps],
        **texts.data(),
    }


def _entry_functions(program: Program) -> list[str]:
    """`main`, or else those that call others and that none calls. A call holds a node that is only a name."""
    if "main" in program.functions:
        return ["main"]
    calls: dict[str, set[str]] = {}
    for name, function in functions_of(program.load()).items():
        if is_function(function):
            held = (children(node, hints=False) for node in walk(function) if not is_variable(node))
            calls[name] = {each[0] for each in held if len(each) == 1 and type(each[0]) is str} - {name}
    called = set[str]().union(*calls.values())
    roots = [name for name in calls if name not in called and (len(calls) == 1 or calls[name] & calls.keys())]
    return ["main", *roots]


def _changes(trace: Trace, step: Step, texts: Texts) -> Iterator[dict[str, Any]]:
    """A function whose place in the text is not known is shown with all of its module."""
    sides = [_by_name(texts, each) for each in (step.before, step.after)] if step.changes else []
    for name, kind in step.changes.items():
        old, new = step.versions(name)
        whole = any(part is not None and name not in side for part, side in zip((old, new), sides, strict=True))
        whole = whole and (name != REST or any(UNPLACED in side for side in sides))
        before, after = ("".join(side.get(None if whole else name, ())).split("\n")[:-1] for side in sides)
        parts = (old, new) if old and new and not whole else None
        found = comparison(trace, parts, before, after, is_script=texts.format is None) if before and after else {}
        yield {"name": name, "kind": kind, "amount": amount(trace, old, new), "whole": whole, **found}


def _by_name(texts: Texts, program: Program | None) -> dict[str | None, list[str]]:
    """Under None is the whole text."""
    found: dict[str | None, list[str]] = {None: []}
    for name, text in [] if program is None else texts.sections(program):
        found.setdefault(name, []).append(text)
        found[None].append(text)
    return found
