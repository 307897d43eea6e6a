"""Steps from a log in which a pass on one function dumps only that function, as MLIR's do.

Each such dump is folded into the module as it was last seen. Threads interleave the dumps of several functions.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ...engine.formats import Format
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
    """The member that the dump has, or has a part of, unless it has all."""
    before: Program | None = None
    """The module just before, if that holds what this shows."""
    whole: Program | None = None
    """The latest dump of the whole module, from which `program` differs only in some functions."""
    module_name: str | None = None
    own_name: str | None = None
    """Of the function or module that it has."""


@dataclass
class _Log:
    dumps: list[_Folded] = field(default_factory=list)
    heads: list[_Folded] = field(default_factory=list)
    """The latest dump of each module, the most recent last."""
    has_parts: bool = False
    first_spellings: dict[str, str] = field(default_factory=dict)
    """For the fingerprint of a function, that of the same one as it was printed earlier."""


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
            log.has_parts |= dump.shown is not None
            if log.has_parts and snippet.format is not None:
                _identify_spellings(dump, snippet.format, log.first_spellings)
        if snippet.failure is not None:
            dump.outcome, dump.note = "failed", snippet.failure
        elif dump.before is not None and dump.program is not None and dump.when != "before":
            tally_changes(trace, dump.before, dump.program)
    return {name: _steps(log.dumps) for name, log in logs.items()}


def _follow(dump: _Folded, snippet: Snippet, read: Read, heads: list[_Folded], texts: Texts) -> None:
    last, shown = heads[-1] if heads else None, read.program
    dump.own_name = next(iter(shown.functions), None) if snippet.partial else read.name
    if not (last and _fold(dump, snippet, shown, last, texts)):
        if snippet.partial:
            dump.shown = dump.own_name or REST
            dump.program = (
                shown if last or not dump.own_name else _with_parts(None, {dump.shown: shown.parts[dump.shown]})
            )
            if last or not dump.own_name:  # it has no place, so nothing follows on from it
                return
        else:
            last = _as_whole(dump, snippet, shown, heads)
    if snippet.failure is None:
        heads[:] = [*(each for each in heads if each is not last), dump][-MODULES_FOLLOWED:]


def _as_whole(dump: _Folded, snippet: Snippet, program: Program, heads: list[_Folded]) -> _Folded | None:
    """Returns the last dump of the same module."""
    dump.program, dump.whole, dump.module_name = program, program, dump.own_name
    alike = [each for each in heads if each.whole is None or each.module_name == dump.module_name]
    last = alike[-1] if alike else None
    if last and last.program and last.program.functions and program.functions and not snippet.failure:
        found = likeliest(program, [*alike], snippet.dialect)
        shares_names = not last.program.parts.keys().isdisjoint(program.functions)
        last = found if isinstance(found, _Folded) else last if shares_names or dump.module_name else None
    if last is None or last.program is None:
        dump.note = "another module, whose input is not in the log" if heads else ""
    elif last.whole is None:
        dump.before = _with_parts(program, last.program.parts)
        dump.note = _FIRST_WHOLE if dump.when == "after" else ""
    else:
        dump.before = last.program
    return last


def _fold(dump: _Folded, snippet: Snippet, shown: Program, last: _Folded, texts: Texts) -> bool:
    """Whether the dump is of a part of the last module."""
    name, current = dump.own_name, last.program
    assert current is not None and snippet.format is not None
    known = current.parts.get(name or "")
    if snippet.partial and name and (last.whole is None or (known and known.kind == shown.parts[name].kind)):
        is_same = known is not None and known.same_as(shown.parts[name])
        dump.program = current if is_same else _with_parts(last.whole, {**current.parts, name: shown.parts[name]})
        dump.shown, dump.before = name, current if known else None
    else:
        kept = (
            each in current.parts and current.parts[each].kind == shown.parts[each].kind for each in shown.functions
        )
        is_root = not snippet.partial and name == last.module_name and any(kept)
        module = None if last.whole is None or is_root else current.load()
        found = None if module is None else snippet.format.graft(module, shown.load())
        if found is None:
            return False
        dump.shown, dump.before, dump.program = found[1] or REST, current, current
        if found[0] is not module:
            text = str(snippet.format.write(found[0]))
            dump.program = dump.whole = texts.read(replace(snippet, text=text, partial=False)).program
    dump.whole, dump.module_name = dump.whole or last.whole, last.module_name
    return True


def _identify_spellings(dump: _Folded, format: Format, first: dict[str, str]) -> None:
    """A function may be printed differently alone than in its module."""
    if dump.before is None or dump.program is None:
        return
    same = {}
    for name in differences(dump.before, dump.program).keys() & dump.before.parts.keys() & dump.program.parts.keys():
        old, new = dump.before.parts[name], dump.program.parts[name]
        if first.get(new.fingerprint) == old.fingerprint or format.alike(old.load(), new.load()):
            first[new.fingerprint] = old.fingerprint
            same[name] = replace(new, fingerprint=old.fingerprint)
    if same:
        dump.program = replace(dump.program, parts=dump.program.parts | same)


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
    last_whole = max((at for at, dump in enumerate(dumps) if dump.program and dump.shown is None), default=-1)
    for position, dump in enumerate(dumps):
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
                step.note = "the log has no dump of its result"
                if dump.shown is None or position > last_whole:  # or else the run went on, and removed the function
                    step.outcome = "unfinished"
            _settle(step)
        else:
            step.before = opening.program if opening and (dump.shown is None or not dump.before) else dump.before
            step.after, step.outcome, step.note = dump.program, dump.outcome, dump.note
            step.input_is_known = opening is not None
            step.note = "" if opening and step.note == _FIRST_WHOLE else step.note
            if step.outcome == "done":  # broken IR is dumped in another syntax, so all would seem changed
                _settle(step)
    return list(steps.values())


def _settle(step: Step) -> None:
    step.settle()
    before, after = (each.functions if each else [] for each in (step.before, step.after))
    if not (step.changes or step.children) and before != after and sorted(before) == sorted(after):
        step.changes, step.note = {REST: "changed"}, "its members are in another order"


def _pair_up(dumps: list[_Folded]) -> dict[_Folded, _Folded]:
    """For each dump after a pass, the one before it, where the log has both."""
    waiting: dict[tuple[str | None, ...], _Folded] = {}
    openings, latest = {}, None
    for dump in dumps:
        if dump.when == "before":
            waiting[dump.title, dump.shown, dump.shown and dump.own_name] = latest = dump
            continue
        like = latest if latest and dump.program is None else dump
        key = dump.title, like.shown, like.shown and like.own_name
        if dump.when == "after" and (opening := waiting.pop(key, None)) is not None:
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
        elif name is not None and dump.whole is not None and name == REST:
            result = following.program if following and following.whole and dump.before else None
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
