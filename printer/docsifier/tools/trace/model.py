"""What a trace is, wherever it came from: steps, each with the program before and after it."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, TypeAlias

from cachetools import LRUCache

from ...dialects import default_dialect, dialect_of, format_of
from ...engine import Options
from ...engine.options import did_you_mean
from ...engine.print.reuse import Printer
from ...engine.tables import Dialects
from ...ir import modules
from ...ir.modules import REST, Kind
from ...passes import Reproducer
from ..files import InputError
from ..trust import signed

Outcome: TypeAlias = Literal["done", "failed", "unfinished", "truncated", "unreadable"]

_CACHED_TEXT = 4 << 20  # IR takes some tens of times the room of its text
_CACHED_ANYWAY = 2  # the two sides of a comparison


class Recent(LRUCache[Hashable, tuple[Any, int]]):
    """The IR that was used last. A long trace has too much to keep, so the rest is parsed again when wanted."""

    def __init__(self, times_the_usual: int = 1) -> None:
        size = times_the_usual * _CACHED_TEXT
        super().__init__(size, lambda entry: min(entry[1], size // _CACHED_ANYWAY))

    def load(self, key: Hashable, parse: Callable[[], tuple[Any, int]]) -> Any:
        """`parse` gives the value and the length of its text."""
        return (self.get(key) or self.setdefault(key, parse()))[0]


@dataclass(frozen=True, slots=True, eq=False)
class Part:
    """One version of a function, or of the rest of a module."""

    fingerprint: str
    kind: str
    """The name of its class."""
    load: Callable[[], Any]

    def same_as(self, other: Part) -> bool:
        return self.fingerprint == other.fingerprint


@dataclass(frozen=True, slots=True, eq=False)
class Program:
    """A module at one moment."""

    parts: dict[str, Part]
    load: Callable[[], Any]
    source: Callable[[], str] | None = None
    """Gives the text as a log has it."""

    def fingerprint_of(self, name: str) -> str | None:
        return self.parts[name].fingerprint if name in self.parts else None

    @property
    def functions(self) -> list[str]:
        return [name for name in self.parts if name != REST]


def differences(before: Program, after: Program) -> dict[str, Kind]:
    return {} if before is after else modules.differences(before.parts, after.parts, Part.same_as)


@dataclass(frozen=True, slots=True)
class Replay:
    """How to run a recorded pass again."""

    settings: Reproducer
    """It has no program."""
    is_own: Callable[[], bool]
    """Whether this user recorded it, in this folder."""


@dataclass(eq=False)
class Step:
    """One run of a pass, or one dump that is not tied to a pass."""

    number: int
    name: str
    outcome: Outcome = "done"
    seconds: float | None = None
    note: str = ""
    """The error, or what to bear in mind about the comparison."""
    changes: dict[str, Kind] = field(default_factory=dict)
    """By function. What the passes within this one did is theirs, and is not listed again here."""
    parent: Step | None = field(default=None, repr=False)
    children: list[Step] = field(default_factory=list, repr=False)
    before: Program | None = field(default=None, repr=False)
    after: Program | None = field(default=None, repr=False)
    input_is_known: bool = field(default=True, repr=False)
    """False where `before` is only the previous dump, which for a pipeline is not what it was given."""
    function: str | None = field(default=None, repr=False)
    """The one function that the pass ran on, where the log says so."""
    replay: Replay | None = field(default=None, repr=False)

    @property
    def is_cause(self) -> bool:
        """Whether it did not end well, other than because a step within it did not."""
        return self.outcome != "done" and not (self.children and self.children[-1].outcome == self.outcome)

    @cached_property
    def hands_on(self) -> bool:
        """Whether the steps within it work on its own module, as a pipeline's do."""
        first = self.children[0].before if self.children else None
        return bool(self.children) and (self.before is None or first is None or not differences(self.before, first))

    @cached_property
    def depth(self) -> int:
        depth, step = 0, self.parent
        while step is not None:
            depth, step = depth + 1, step.parent
        return depth

    @property
    def ir(self) -> Any:
        """The module after this step; for a pass that did not finish, its input. None if the trace has neither."""
        program = self.program
        return None if program is None else program.load()

    @property
    def program(self) -> Program | None:
        return self.after or self.before if self.outcome in ("failed", "unfinished") else self.after

    def versions(self, function: str) -> tuple[Part | None, Part | None]:
        old, new = (each.parts.get(function) if each else None for each in (self.before, self.after))
        return old, new

    def settle(self) -> None:
        """Work out `changes`, once the steps within this one are complete."""
        if self.before is None or self.after is None:
            return
        self.changes = differences(self.before, self.after)
        for inner in finishing_order(self.children) if self.changes else ():
            for name in inner.changes.keys() & self.changes.keys():
                if inner.after and inner.after.fingerprint_of(name) == self.after.fingerprint_of(name):
                    del self.changes[name]


def finishing_order(roots: list[Step]) -> Iterator[Step]:
    """Each step after those within it, which is the order of their results."""
    pending = [(step, False) for step in reversed(roots)]
    while pending:
        step, opened = pending.pop()
        if opened:
            yield step
        else:
            pending += [(step, True), *((child, False) for child in reversed(step.children))]


@dataclass(eq=False)
class Trace:
    """`steps` are in the order in which they began, and numbered from 1."""

    name: str
    steps: list[Step] = field(repr=False)
    remarks: list[str] = field(default_factory=list)
    """What holds for the whole trace, such as how the script ended."""
    dialect: Dialects | None = field(default=None, repr=False)
    detail: str = field(default="printed", repr=False, init=False)
    """How much of TVM's objects it shows: `printed` in a log, and `spelled` or, with notes, `all` in a recording."""
    tallies: dict[tuple[str, str], tuple[int, int, int]] = field(default_factory=dict, repr=False)
    error: str = field(default="", repr=False, init=False)
    """Why the recorded script ended badly, in a pass or outside any."""
    command: list[str] = field(default_factory=list, repr=False, init=False)
    """The recorded script and its arguments."""
    by_run: bool = field(default=False, repr=False, init=False)
    """Whether `docsifier run` is known to have recorded it, so that `command` runs the same steps again."""
    _printers: dict[tuple[type, bool], Printer] = field(default_factory=dict, repr=False, init=False)

    def failure(self) -> Step | None:
        """The step that the run ended in. A pass that failed earlier, and was recovered from, is not that."""
        causes = [step for step in self.steps if step.is_cause and step.outcome in ("failed", "unfinished")]
        if not causes:
            return None
        last = causes[-1]
        went_on = any(step.outcome == "done" and step.parent is None for step in self.steps[last.number :])
        return last if last.outcome == "unfinished" or last.note == self.error or not went_on else None

    def replayed_by(self, step: Step) -> Step | None:
        """The step itself; or for a pass that only another can run, the other."""
        outer: Step | None = step
        while outer is not None and outer.replay is None:
            outer = outer.parent
        return outer

    def reproducer(self, steps: Sequence[Step]) -> Reproducer:
        """The passes of some steps, with the first one's input and context. Raises InputError if they are not held."""
        replays, outer = [], list(dict.fromkeys(self.replayed_by(step) or step for step in steps))
        for step in outer:
            if step.replay is None or step.before is None:
                what = f"step {step.number}, {step.name}"
                raise InputError(f"{self.name}: it does not say how to run {what}; record it with 'docsifier run'")
            replays.append(step.replay)
        assert outer[0].before is not None
        saved = replace(
            replays[0].settings,
            text=self.script(outer[0].before.load(), show_meta=True),
            passes=tuple(spec for each in replays for spec in each.settings.passes),
            error="" if steps[-1].outcome == "done" else steps[-1].note.partition("\n")[0],
        )
        return signed(saved) if all(each.is_own() for each in replays) else saved

    def step(self, number: int) -> Step:
        if not 0 < number <= len(self.steps):
            raise InputError(f"{self.name}: there is no step {number}; the last is {len(self.steps)}")
        return self.steps[number - 1]

    def changed(self, function: str | None = None) -> list[Step]:
        """The steps that changed, added or removed this function; by default, anything."""
        return [step for step in self.steps if (step.changes if function is None else function in step.changes)]

    def in_finishing_order(self) -> list[Step]:
        return list(finishing_order([step for step in self.steps if step.parent is None]))

    def programs(self) -> list[Program]:
        return list(dict.fromkeys(each for step in self.steps for each in (step.before, step.after) if each))

    def functions(self) -> list[str]:
        """The name of every function that occurs, in order of appearance."""
        return list(dict.fromkeys(name for program in self.programs() for name in program.functions))

    def require(self, function: str) -> None:
        known = self.functions()
        if function not in known:
            raise InputError(f"{self.name}: no step has a function '{function}'{did_you_mean(function, known)}")

    def script(self, ir: object, *, show_meta: bool = False) -> str:
        if (format := format_of(dialect_of(ir))) is not None and format.listing is not None:
            return str(format.write(ir)).removesuffix("\n")
        if (key := (type(ir), show_meta)) not in self._printers:
            self._printers[key] = Printer(self.dialect, Options(show_meta=show_meta), default_dialect)
        return self._printers[key](ir)
