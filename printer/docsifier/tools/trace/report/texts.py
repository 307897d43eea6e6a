"""The text of every module of a trace, with whatever repeats from step to step held once."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import Any, TypeVar

from ....dialects import dialect_of, format_of
from ....engine import comments
from ....engine.formats import Format
from ....ir.modules import REST
from ..model import Part, Program, Trace
from ..sections import Section, sections_of, table_in

T = TypeVar("T", bound=Hashable)

_LARGEST_TABLE = 1 << 18  # of constants, in characters. A model's weights do not belong in a report
_RUN = 32  # numbers, on average
_GOLDEN = 0x9E3779B1


class Pool(dict[T, int]):
    """Numbers each distinct item, from 0."""

    def __missing__(self, item: T) -> int:
        number = self[item] = len(self)
        return number


class Texts:
    """A module is a list of sections, and a section a list of lines. data.js reads this form.

    Both lists are cut into runs at places that their content decides, so an edit makes only the runs around it new.
    """

    def __init__(self, trace: Trace) -> None:
        self.format: Format | None = None
        """That of the modules, if they are not shown as scripts."""
        self._trace = trace
        self._lines, self._runs, self._sections = Pool[str](), Pool[tuple[int, ...]](), Pool[Section]()
        self._section_runs: list[tuple[str, tuple[int, ...]]] = []
        self._section_list: list[Section] = []
        self._modules = Pool[tuple[tuple[int, ...], bool]]()
        self._contents: dict[int, list[int]] = {}
        self._numbers: dict[Program, int] = {}
        self._rests: dict[Part, frozenset[str]] = {}
        self._with_constants = True

    @property
    def suffix(self) -> str:
        return "py" if self.format is None else self.format.name

    def number(self, program: Program) -> int:
        """Modules with one text have one number."""
        if program not in self._numbers:
            text = self._text(program)
            lacks_constants = not self._with_constants and text.endswith(f"# {comments.OMITTED}\n")
            found = sections_of(text, program.functions, self._rest(program), self.format)
            sections = list(map(self._section, found))
            self._numbers[program] = number = self._modules[self._cut(sections), lacks_constants]
            self._contents[number] = sections
        return self._numbers[program]

    def sections(self, program: Program) -> list[Section]:
        return [self._section_list[each] for each in self._contents[self.number(program)]]

    def data(self) -> dict[str, Any]:
        return {
            "suffix": self.suffix,
            "lines": list(self._lines),
            "runs": list(self._runs),
            "sections": self._section_runs,
            "modules": [{"runs": runs, "lacksConstants": lacks} for runs, lacks in self._modules],
        }

    def _text(self, program: Program) -> str:
        """What `trace --show` writes: to a file or, from the first module with large constants on, to a terminal."""
        ir = program.load()
        if (format := format_of(dialect_of(ir))) is not None and format.listing is not None:
            self.format = format
        text = self._trace.script(ir, show_meta=self._with_constants) + "\n"
        if self._with_constants and len(table_in(text)) > _LARGEST_TABLE:
            self._with_constants = False
            return self._text(program)
        return text

    def _rest(self, program: Program) -> frozenset[str]:
        part = program.parts.get(REST)
        if part is not None and part not in self._rests:
            self._rests[part] = frozenset(self._trace.script(part.load()).split("\n"))
        return frozenset() if part is None else self._rests[part]

    def _section(self, section: Section) -> int:
        number = self._sections[section]
        if number == len(self._section_list):
            self._section_list.append(section)
            lines = section[1].split("\n")[:-1]
            self._section_runs.append((section[0], self._cut(self._lines[line] for line in lines)))
        return number

    def _cut(self, numbers: Iterable[int]) -> tuple[int, ...]:
        runs: list[list[int]] = [[]]
        for number in numbers:
            runs[-1].append(number)
            if (number + 1) * _GOLDEN % (1 << 32) < (1 << 32) // _RUN and len(runs[-1]) > 2:
                runs.append([])
        return tuple(self._runs[tuple(run)] for run in runs if run)
