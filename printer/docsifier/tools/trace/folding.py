"""Steps from a log in which a pass on one function dumps only that function, as MLIR's do.

Each such dump is folded into the module as it was last seen. Threads interleave the dumps of several functions.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ...ir.modules import REST, with_functions
from ...syntax.errors import ParseError
from ..extract import Snippet
from .dumps import MODULES_FOLLOWED, Dump, Read, Texts, likeliest, tally_changes
from .model import Part, Program, Step, Trace, differences

_FIRST_WHOLE = "the first dump of the whole module; only the functions that were dumped before are compared"


@dataclass(eq=False)
class _Folded(Dump):
    """`program` is the whole module, as far as it is known."""

    shown: str | None = None
    """The one member that the dump has, unless it has all."""
    before: Program | None = None
    """The module just before, if that holds what this shows."""
    whole: Program | None = None
    """The latest dump of the whole module, from which `program` differs only in some functions."""
    module_name: str | None = None


@dataclass
class _Log:
    dumps: list[_Folded] = field(default_factory=list)
    heads: list[_Folded] = field(default_factory=list)
    """The latest dump of each module, the most recent last."""


def folded_steps(snippets: Iterable[Snippet], trace: Trace) -> dict[str | None, list[Step]]:
    """By stream."""
    texts, logs = Texts(), defaultdict[str | None, _Log](_Log)
    for snippet in snippets:
        label = snippet.label or "(no header)"
        dump, log = _Folded(label, label, snippet.when, {}), logs[snippet.stream]
        log.dumps.append(dump)
        try:
            read = texts.read(snippet)
        except ParseError as error:
            dump.give_up(error)
        else:
            _follow(dump, snippet, read, log.heads, texts)
        if snippet.failure is not None:
            dump.outcome, dump.note = "failed", snippet.failure
        elif dump.before is not None and dump.program is not None and dump.when != "before":
            tally_changes(trace, dump.before, dump.program)
    return {name: _steps(log.dumps) for name, log in logs.items()}


def _follow(dump: _Folded, snippet: Snippet, read: Read, heads: list[_Folded], texts: Texts) -> None:
    last = heads[-1] if heads else None
    is_nested = last is not None and last.whole is not None and read.name in last.whole.parts
    if snippet.partial or (is_nested and last is not None and read.name != last.module_name):
        dump.shown = next(iter(read.program.functions), REST) if snippet.partial else read.name
        _fold(dump, snippet, read.program, last, texts)
    else:
        dump.program, dump.whole, dump.module_name = read.program, read.program, read.name
        last = _same_module(dump, heads, snippet)
        dump.before = last.program if last else None
        if last is not None and last.program is not None and last.whole is None:
            dump.before = _with_parts(read.program, last.program.parts)
            dump.note = _FIRST_WHOLE if dump.when == "after" else ""
        elif last is None and heads:
            dump.note = "another module, whose input is not in the log"
    if snippet.failure is None and dump.shown != REST:
        heads[:] = [*(each for each in heads if each is not last), dump][-MODULES_FOLLOWED:]


def _same_module(dump: _Folded, heads: list[_Folded], snippet: Snippet) -> _Folded | None:
    alike = [each for each in heads if each.whole is None or each.module_name == dump.module_name]
    if not alike or alike[-1].program is None or dump.program is None:
        return None
    if snippet.failure or not (alike[-1].program.functions and dump.program.functions):
        return alike[-1]
    found = likeliest(dump.program, [*alike], snippet.dialect)
    shares_names = not alike[-1].program.parts.keys().isdisjoint(dump.program.functions)
    return found if isinstance(found, _Folded) else alike[-1] if shares_names else None


def _fold(dump: _Folded, snippet: Snippet, shown: Program, last: _Folded | None, texts: Texts) -> None:
    name, current = dump.shown, last.program if last else None
    if last is None or current is None or name is None or name == REST:  # the last has no name to be placed by
        dump.program = shown if name == REST or name is None else _with_parts(None, {name: shown.parts[name]})
        return
    dump.whole, dump.module_name = last.whole, last.module_name
    if snippet.partial and (name in current.parts or last.whole is None):
        dump.before = current if name in current.parts else None
        is_same = current.fingerprint_of(name) == shown.fingerprint_of(name)
        dump.program = current if is_same else _with_parts(last.whole, {**current.parts, name: shown.parts[name]})
        return
    assert snippet.format is not None
    module = current.load()
    grafted = snippet.format.graft(module, shown.load())
    if grafted is None:
        dump.program, dump.shown = shown, REST
        return
    dump.before = dump.program = current
    if grafted is not module:
        text = str(snippet.format.write(grafted))
        dump.program = dump.whole = texts.read(replace(snippet, text=text, partial=False)).program


def _with_parts(whole: Program | None, newer: Mapping[str, Part]) -> Program:
    """Without a module, just the functions."""
    parts = {**(whole.parts if whole else {}), **newer}

    def load() -> Any:
        if whole is None or parts.keys() != whole.parts.keys():
            return tuple(part.load() for name, part in parts.items() if name != REST)
        changed = {name: part.load() for name, part in parts.items() if part is not whole.parts[name]}
        return with_functions(whole.load(), changed)

    return Program(parts, load)


def _steps(dumps: list[_Folded]) -> list[Step]:
    openings = _pair_up(dumps)
    results = _results(dumps)
    steps: dict[_Folded, Step] = {}
    running: list[Step] = []  # passes on the whole module, which may run others
    for dump in dumps:
        opening = openings.get(dump)
        if opening is None:
            step = steps[dump] = Step(0, dump.title, parent=running[-1] if running else None)
            step.function = None if dump.shown == REST else dump.shown
            if step.parent is not None:
                step.parent.children.append(step)
        else:
            step = steps[opening]
            running = running[: running.index(step)] if step in running else running
        if dump.closed_by is not None:
            running += [step] if dump.shown is None else []
        elif dump.when == "before":
            step.before, step.after, step.outcome, step.note = dump.program, results.get(dump), dump.outcome, dump.note
            if dump.program is not None and step.after is None:
                step.outcome, step.note = "unfinished", "the log has no dump of its result"
            step.settle()
        else:
            step.before = opening.program if opening and (dump.shown is None or not dump.before) else dump.before
            step.after, step.outcome, step.note = dump.program, dump.outcome, dump.note
            step.input_is_known = opening is not None
            step.note = "" if opening and step.note == _FIRST_WHOLE else step.note
            if step.outcome == "done":  # broken IR is dumped in another syntax, so all would seem changed
                step.settle()
    return list(steps.values())


def _pair_up(dumps: list[_Folded]) -> dict[_Folded, _Folded]:
    """For each dump after a pass, the one before it, where the log has both."""
    waiting: dict[tuple[str, str | None], _Folded] = {}
    openings, latest = {}, None
    for dump in dumps:
        if dump.when == "before":
            waiting[dump.title, dump.shown] = latest = dump
            continue
        shown = latest.shown if latest and dump.program is None else dump.shown
        if dump.when == "after" and (opening := waiting.pop((dump.title, shown), None)) is not None:
            opening.closed_by, openings[dump] = dump, opening
    return openings


def _results(dumps: list[_Folded]) -> dict[_Folded, Program]:
    """With only dumps before passes, a function's result is in the next dump that shows the function."""
    results: dict[_Folded, Program] = {}
    whole: Program | None = None
    sooner: dict[str, Part] = {}
    following: _Folded | None = None
    for dump in reversed(dumps):
        program, name = dump.program, dump.shown
        if program is None or (dump.when == "after" and name is None):
            whole, sooner, following = None, {}, None
            continue
        result = None
        if name is None and (whole or sooner):
            result = _with_parts(whole or program, sooner) if sooner else whole
        elif name is not None and name not in program.functions:
            result = following.program if following and following.shown != REST != name else None
        elif name is not None and (part := sooner.get(name) or (whole and whole.parts.get(name))):
            result = _with_parts(dump.whole, {**program.parts, name: part})
        if result is not None and dump.when == "before":
            results[dump] = result if differences(program, result) else program
        if name is None:
            whole, sooner = program, {}
        elif name in program.functions and dump.when != "after":
            sooner[name] = program.parts[name]
        following = dump
    return results
