"""Questions to ask of a trace: where a text came from, and where two runs part."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cache
from itertools import groupby, takewhile
from typing import Any, Literal

from ... import engine
from ...dialects import conventions_of, dialect_of, format_of, or_default
from ...engine.tables import listed
from ...ir.equality import equal
from ...ir.markers import Unknown
from ...ir.modules import REST, Kind
from ...ir.traverse import rewrite, walk
from .amounts import script_lines
from .model import Part, Program, Step, Trace, differences
from .sections import sections_of


@dataclass(frozen=True, slots=True)
class Occurrence:
    """A text that came or went in one function. `line` is the first that has it."""

    step: Step
    what: Literal["in the input", "already there", "introduced", "removed"]
    function: str
    line: str


def find(trace: Trace, text: str, function: str | None, programs: Iterable[Program]) -> Iterator[Occurrence]:
    """Where `text` first appears in each function, and where its last occurrence goes.

    `programs` gives the trace's, and may show progress meanwhile.
    """
    line_in = cache(lambda part: _line_with(text, script_lines(trace, part)))

    def places_in(program: Program) -> dict[str, str]:
        if not any(format_of(each) for each in listed(trace.dialect)):
            return _places(trace, program, text)
        return {name: line for name, part in program.parts.items() if (line := line_in(part)) is not None}

    places = {
        program: {name: line for name, line in places_in(program).items() if function in (None, name)}
        for program in programs
    }
    seen: set[Program] = set()
    reported: dict[Step, set[tuple[str, str]]] = {}
    for step, finishing in _begins_and_ends(trace):
        program = step.after if finishing else step.before
        if program is None:
            continue
        if finishing and step.before is not None:
            old, new = places[step.before], places[program]
            found = [Occurrence(step, "introduced", name, line) for name, line in new.items() if name not in old]
            found += [Occurrence(step, "removed", name, line) for name, line in old.items() if name not in new]
            within = {each for child in step.children for each in reported.get(child, ())}
            reported[step] = within | {(each.what, each.function) for each in found}
            yield from (each for each in found if (each.what, each.function) not in within)
        elif program not in seen:
            for name, line in places[program].items():
                yield Occurrence(step, "already there" if finishing else "in the input", name, line)
        seen.add(program)


def _begins_and_ends(trace: Trace) -> Iterator[tuple[Step, bool]]:
    """Each step as it begins, and again as it finishes."""
    begun = 0
    for step in trace.in_finishing_order():
        yield from ((each, False) for each in trace.steps[begun : step.number])
        begun = max(begun, step.number)
        yield step, True


def _places(trace: Trace, program: Program, text: str) -> dict[str, str]:
    """Searches the whole module's text, since a function alone is spelled a little differently."""
    whole = program.source() if program.source else trace.script(program.load())
    if text not in whole:
        return {}
    rest = program.parts[REST].load() if REST in program.parts else None
    around = set() if rest is None else set(trace.script(rest).split("\n"))
    sections = defaultdict[str, list[str]](list)
    for name, lines in sections_of(whole + "\n", program.functions, around, format_of(dialect_of(rest))):
        is_function = name in program.parts and name != REST
        own = [line for line in lines.split("\n") if is_function or not line.startswith("#")]
        sections[name if is_function else REST] += own
    if not sections.keys() >= set(program.functions):
        sections.clear()
        sections |= {name: script_lines(trace, part) for name, part in program.parts.items()}
    return {name: line for name, lines in sections.items() if (line := _line_with(text, lines)) is not None}


def _line_with(text: str, lines: list[str]) -> str | None:
    joined = "\n".join(lines)
    return lines[joined.count("\n", 0, at)].strip() if (at := joined.find(text)) >= 0 else None


@dataclass(frozen=True, slots=True)
class Divergence:
    """`steps` has None for a run that lacks the pass. `programs` are the two modules that differ, if there are two."""

    reason: Literal["input", "result", "outcome", "only"]
    steps: tuple[Step | None, Step | None]
    programs: tuple[Program, Program] | None = None
    changes: dict[str, Kind] | None = None


def diverge(first: Trace, second: Trace, function: str | None = None) -> Divergence | None:
    """The first place where two runs differ. A pass that only one has, and that changes nothing, is none."""

    def relevant(changes: dict[str, Kind]) -> dict[str, Kind]:
        return {name: kind for name, kind in changes.items() if function in (None, name)}

    @cache
    def is_alike(ours: Part | None, theirs: Part | None) -> bool:
        return ours is not None and theirs is not None and _are_alike(first, second, ours.load(), theirs.load())

    def between(ours: Program, theirs: Program, step: Step) -> dict[str, Kind]:
        found = relevant(differences(ours, theirs))
        if step.function in ours.parts:  # other threads may have come further in one run
            found = {name: kind for name, kind in found.items() if name == step.function}
        return {
            name: kind for name, kind in found.items() if not is_alike(ours.parts.get(name), theirs.parts.get(name))
        }

    for a, b in _aligned(_by_function(first), _by_function(second)):
        if a is None or b is None:
            step = a or b
            assert step is not None
            if changes := relevant(step.changes):
                assert step.after is not None
                return Divergence("only", (a, b), (step.before, step.after) if step.before else None, changes)
            if step.outcome != "done":
                return Divergence("only", (a, b))
            continue
        known = a.input_is_known and b.input_is_known
        if known and a.before and b.before and (changes := between(a.before, b.before, a)):
            return Divergence("input", (a, b), (a.before, b.before), changes)
        if a.after and b.after and (changes := between(a.after, b.after, a)):
            return Divergence("result", (a, b), (a.after, b.after), changes)
        if a.outcome != b.outcome:
            return Divergence("outcome", (a, b))
    return None


def _are_alike(first: Trace, second: Trace, ours: Any, theirs: Any) -> bool:
    """Whether all that differs is what one of them could not show: constants, or what another printer leaves out.

    Parts whose fingerprints differ may even be equal, since a stored trace has those of the release that wrote it.
    """

    def without_constants(ir: object) -> object:
        again = engine.parse(first.script(ir), or_default(first.dialect))
        # A function alone numbers its constants afresh.
        return rewrite(again, lambda node: Unknown(node.type_key, 0) if type(node) is Unknown else None)

    one_omits = (Unknown in map(type, walk(ours))) != (Unknown in map(type, walk(theirs)))
    if one_omits:
        ours, theirs = without_constants(ours), without_constants(theirs)
    alike = conventions_of(first.dialect).alike(ours, theirs, first.detail == second.detail)
    return one_omits and equal(ours, theirs) if alike is None else alike  # fingerprints also tell globals apart


def _by_function(trace: Trace) -> list[Step]:
    """In finishing order, but passes that ran on single functions, perhaps in parallel, by their functions' names."""
    runs = groupby(trace.in_finishing_order(), lambda step: step.function is None)
    return [step for _, run in runs for step in sorted(run, key=lambda step: step.function or "")]


def _aligned(first: list[Step], second: list[Step]) -> Iterator[tuple[Step | None, Step | None]]:
    """Pairs passes by name. Runs mostly begin alike, and that part must pair up in order however names repeat."""
    common = sum(takewhile(bool, (a.name == b.name for a, b in zip(first, second, strict=False))))
    yield from zip(first[:common], second[:common], strict=True)
    first, second = first[common:], second[common:]
    ours, theirs = ([step.name for step in steps] for steps in (first, second))
    for _, i, j, k, m in SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes():
        if j - i == m - k:
            yield from zip(first[i:j], second[k:m], strict=True)
        else:
            yield from ((step, None) for step in first[i:j])
            yield from ((None, step) for step in second[k:m])
