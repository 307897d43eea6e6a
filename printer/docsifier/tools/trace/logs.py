"""Reading a trace from the dumps of a log, which say neither what a pass was given nor how passes nest."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import chain, islice, takewhile
from typing import Any

from ...engine.tables import Dialects
from ...ir.modules import REST, put_together, take_apart
from ...syntax.errors import LimitError, ParseError
from ..extract import Snippet
from ..files import Abridge, InputError
from .abridging import Abridger
from .dumps import MODULES_FOLLOWED, Dump, likeliest, tally_changes
from .folding import folded_steps
from .members import Modules
from .model import Program, Step, Trace

_REMARK = re.compile(r"# (changed|added|removed|failed): (.*)")
_OMITTED = "# Metadata omitted."


@dataclass
class _Stream:
    """The dumps of one rank, or of one run."""

    dumps: list[Dump] = field(default_factory=list)
    heads: list[Dump] = field(default_factory=list)
    """The latest dump of each module, the most recent last."""
    lost: list[Dump] = field(default_factory=list)
    """Those since the last that could be read."""


def read_log(dumps: Callable[[Abridge], Iterable[Snippet]], name: str, dialect: Dialects | None) -> Trace:
    """`dumps` finds them in what its argument leaves of the log."""
    abridger = Abridger()
    try:
        return _read(dumps(abridger), Modules(abridger), Trace(name, [], dialect=dialect))
    except LimitError as error:
        if error.position is not None:
            first, column, last, end = error.position
            error.position = abridger.line_in_file(first), column, abridger.line_in_file(last), end
        raise


def _read(snippets: Iterable[Snippet], modules: Modules, trace: Trace) -> Trace:
    rest = iter(snippets)
    first = list(islice(rest, 1))
    snippets = chain(first, rest)
    if first and first[0].format is not None:
        trace.dialect = first[0].dialect
        return _numbered(trace, folded_steps(snippets, trace))
    streams = defaultdict[str | None, _Stream](_Stream)
    omitted = False
    for snippet in snippets:
        stream = streams[None if snippet.found_in == "patch" else snippet.stream]  # a patch's sides follow each other
        comments = takewhile(lambda line: line.startswith("#"), snippet.text.split("\n", 4)[:4])
        remarks = {match[1]: match[2] for line in comments if (match := _REMARK.fullmatch(line))}
        dump = Dump(snippet.title, snippet.label, snippet.when, remarks)
        stream.dumps.append(dump)
        try:
            program, table, _ = modules.read(snippet)
        except ParseError as error:
            dump.give_up(error)
            stream.lost.append(dump)
            continue
        omitted = omitted or _OMITTED in snippet.text[-200:] or _refers_to_nothing(snippet.text)
        _follow(dump, program, table, snippet.partial, stream.heads, trace)
        dump.lost, stream.lost = [each.title for each in stream.lost], []
    if omitted:
        trace.remarks.append("The dumps omit their constants, so the contents of those were not compared.")
    return _numbered(trace, {stream_name: _steps(stream.dumps) for stream_name, stream in streams.items()})


def _numbered(trace: Trace, streams: dict[str | None, list[Step]]) -> Trace:
    if not any(step.before or step.after for steps in streams.values() for step in steps):
        raise InputError("\n".join([step.note for steps in streams.values() for step in steps][:10]))
    for stream_name, steps in streams.items():
        for step in steps:
            step.number = len(trace.steps) + 1
            if stream_name and len(streams) > 1 and step.name.partition(": ")[0] != stream_name:
                step.name = f"{stream_name}: {step.name}"
            trace.steps.append(step)
    return trace


def _refers_to_nothing(text: str) -> bool:
    return 'metadata["' in text and "metadata = " not in text


def _follow(dump: Dump, program: Program, table: str | None, is_partial: bool, heads: list[Dump], trace: Trace) -> None:
    """Link a dump to the last one of the same module. Compilers work on several, and a log interleaves them."""
    continues = is_partial or bool(dump.remarks.keys() - {"failed"})
    earlier = heads[-1] if continues and heads else likeliest(program, heads, trace.dialect)
    if earlier is not None and not continues and _starts_over(dump, program, earlier):
        heads.remove(earlier)
        earlier = None
        dump.began_with = dump.title
    else:
        dump.began_with = earlier.began_with if earlier else dump.title if heads else None
    before = earlier.program if earlier else None
    dump.program = _completed(program, table, before, dump.named("removed")) if is_partial and before else program
    if earlier is not None and before is not None:
        dump.earlier, earlier.later = earlier, dump
        heads.remove(earlier)
        tally_changes(trace, before, dump.program)
    heads.append(dump)
    del heads[:-MODULES_FOLLOWED]


def _starts_over(dump: Dump, program: Program, earlier: Dump) -> bool:
    """Constant folding compiles one small module after another, all with the same name for their function."""
    if dump.title != earlier.began_with or earlier.program is None or not program.functions:
        return False
    return all(program.fingerprint_of(name) != earlier.program.fingerprint_of(name) for name in program.functions)


def _completed(shown: Program, table: str | None, before: Program, removed: list[str]) -> Program:
    """A dump of only the changed functions, with the others as they were."""
    parts = {name: part for name, part in before.parts.items() if name not in removed} | shown.parts

    def load() -> Any:
        holder = table if shown.functions else take_apart(before.load()).table
        if holder is None:
            return tuple(part.load() for name, part in parts.items() if name != REST)
        return put_together({name: part.load() for name, part in parts.items()}, holder)

    return Program(parts, load)


def _steps(dumps: list[Dump]) -> list[Step]:
    closing = _pair_up(dumps)
    steps: list[Step] = []
    running: list[tuple[Step, Dump]] = []
    for position, dump in enumerate(dumps):
        if dump in closing:
            step, opening = running.pop()
            step.before = opening.program
            _finish(step, dump)
            continue
        step = Step(len(steps) + 1, dump.label or dump.title, parent=running[-1][0] if running else None)
        steps.append(step)
        if step.parent is not None:
            step.parent.children.append(step)
        if dump.closed_by is not None:
            running.append((step, dump))
        elif dump.when == "before":
            _from_input(step, dump, dumps[position + 1 : position + 2])
        else:
            step.before = dump.earlier.program if dump.earlier else None
            step.note, step.input_is_known = _caveat(dump, first=not position), False
            _finish(step, dump)
    return steps


def _pair_up(dumps: list[Dump]) -> set[Dump]:
    """Give each dump before a pass the one after it, where the log has both. Returns the latter."""
    waiting: list[Dump] = []
    for dump in dumps:
        if dump.when == "before" and "failed" not in dump.remarks:
            waiting.append(dump)
        elif dump.when == "after":
            at = next((at for at in reversed(range(len(waiting))) if waiting[at].label == dump.label), None)
            if at is not None:
                waiting[at].closed_by = dump
                del waiting[at:]
    return {dump.closed_by for dump in dumps if dump.closed_by is not None}


def _finish(step: Step, dump: Dump) -> None:
    step.after, step.outcome, step.note = dump.program, dump.outcome, dump.note or step.note
    step.settle()
    if dump.program is not None and not step.children:  # a log of changes alone may not hold the earlier version
        step.changes |= dict.fromkeys(dump.named("changed"), "changed")
        step.changes |= dict.fromkeys(dump.named("added"), "added")
        step.changes |= dict.fromkeys(dump.named("removed"), "removed")


def _from_input(step: Step, dump: Dump, following: list[Dump]) -> None:
    """With only dumps before passes, the result of one is the input of the next."""
    step.before, later = dump.program, dump.later
    if dump.program is None:
        step.outcome, step.note = dump.outcome, dump.note
    elif "failed" in dump.remarks:
        step.outcome, step.note = "failed", dump.remarks["failed"]
    elif later is not None and later.when != "before":
        step.name, step.before, step.after = dump.title, None, dump.program
    elif later is None or (following and following[0].program is None):
        step.outcome, step.note = "unfinished", "the log has no dump of its result"
    else:
        step.after = later.program
        step.settle()


def _caveat(dump: Dump, *, first: bool) -> str:
    if dump.earlier is None:
        return "" if first or dump.lost or dump.remarks else "another module, whose input is not in the log"
    if dump.lost or (dump.earlier.when == "before" and dump.earlier.closed_by is None):
        return f"compared with '{dump.earlier.title}', so passes in between may have had a part"
    return ""
