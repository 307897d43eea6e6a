"""Reading a dump of a module at the cost of its new functions: the others keep what they read as before."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import accumulate
from typing import Any, NamedTuple

from ...engine.read.origin import Origin
from ...ir.modules import REST, put_together, take_apart
from ...syntax.errors import Limits, ParseError
from ..extract import Snippet
from ..extract.boundaries import OMISSION
from .abridging import MEMBER, Abridger, Function, Run, joined
from .dumps import Read, Texts, digest
from .model import Part, Program, Recent

_DEFINITION = re.compile(r"(.*)\n    def (\w+)[(\[]")
_UNINDENTED = re.compile(r"\n[^ \n]")
_BESIDE_FUNCTIONS = re.compile(r"\n {1,4}[^ \n)]")
_LARGEST_PROBE = 20_000  # characters


class _Layout(NamedTuple):
    head: str
    functions: Run
    tail: str

    def text(self) -> str:
        return f"{self.head}{joined(self.functions)}{self.tail}"


class _Dump(NamedTuple):
    textless: Snippet
    layout: _Layout
    rows: dict[Function, int]
    """The line of its text on which each function starts."""

    def with_only(self, functions: list[Function]) -> Snippet:
        whole, rows = self.textless.origin, list(range(1, self.layout.head.count("\n") + 2))
        for function in functions:
            rows += range(self.rows[function], self.rows[function] + function.line_ends + 1)
        lines = [whole.line_in_file(row) for row in rows]
        text = self.layout._replace(functions=[(function, "") for function in functions]).text()
        return replace(self.textless, text=text, origin=Origin(lines[0], [whole.margin(row) for row in rows], lines))


class _Shell(NamedTuple):
    """The text around a module's functions."""

    head: str
    tail: str
    first: Read
    """The first module that had it."""
    others: dict[str, Part]
    """All but its functions."""
    endings: set[tuple[Function, frozenset[str]]]
    """The last function and the decorators of each dump that was not cut short."""


class Modules:
    """Any dump that is not a plain module, or that does not read, is left to `Texts` as a whole."""

    def __init__(self, abridger: Abridger) -> None:
        self._abridger, self._texts = abridger, Texts()
        self._functions: dict[bytes, Function] = {}
        self._shells: dict[bytes, _Shell] = {}
        self._recent = Recent(times_the_usual=2)
        self._known: dict[tuple[object, ...], Read] = {}

    def read(self, snippet: Snippet) -> Read:
        is_plain = snippet.conventions.standalone and snippet.surroundings is None and not snippet.refusal
        texts: dict[Function, str] = {}
        layout = self._layout(snippet.text, texts) if is_plain and not snippet.skipped else None
        if layout is None:
            return self._texts.read(self._abridger.restored(snippet))
        shell = digest(f"{layout.head}\0{layout.tail}")
        key = (shell, *[function for function, _ in layout.functions])
        if key not in self._known:
            found = self._from_parts(snippet, layout, shell) or self._whole(snippet, layout, shell)
            self._known[key] = found
        if snippet.label is not None:
            for function, text in texts.items():
                if shell in function.parts:
                    self._abridger.expect(function, text)
        return self._known[key]

    def _layout(self, text: str, texts: dict[Function, str]) -> _Layout | None:
        head, *members = text.split(MEMBER)
        if not members or "\n    #" in head:  # a comment may give a function's symbol, which the others use
            return None
        end = found.start() if (found := _UNINDENTED.search(members[-1])) else len(members[-1])
        members[-1], tail = members[-1][:end], members[-1][end:]
        functions: Run = []
        for member in members:
            bare = member.rstrip("\n")
            if run := self._abridger.run_in(bare):
                functions += [*run[:-1], (run[-1][0], member[len(bare) :])]
            elif function := self._function(bare):
                functions.append((function, member[len(bare) :]))
                texts[function] = bare
            else:
                return None
        return _Layout(head, functions, tail)

    def _function(self, text: str) -> Function | None:
        """None unless the text is one definition and no more."""
        key = digest(text)
        if key not in self._functions:
            definition = _DEFINITION.match(text)
            if definition is None or '"""' in text or "'''" in text or _UNINDENTED.search(text):
                return None
            if _BESIDE_FUNCTIONS.search(text, definition.end()):
                return None
            kept = self._texts.archived(text)
            self._functions[key] = Function(definition[2], definition[1], len(text), text.count("\n"), kept)
        return self._functions[key]

    def _whole(self, snippet: Snippet, layout: _Layout, shell: bytes) -> Read:
        found = self._texts.read(self._abridger.restored(snippet))
        names, members = [function.name for function, _ in layout.functions], found.program.functions
        if found.table is not None and members[-len(names) :] == names:
            if shell not in self._shells:
                others = {name: self._held(found.program.parts[name]) for name in [*members[: -len(names)], REST]}
                self._shells[shell] = _Shell(layout.head, layout.tail, found, others, set())
            self._keep(found.program, self._placed(snippet, layout), shell)
        return found

    @staticmethod
    def _held(part: Part) -> Part:
        """To get it again would take parsing its whole module."""
        return replace(part, load=partial(lambda node: node, part.load()))

    def _placed(self, snippet: Snippet, layout: _Layout) -> _Dump:
        lengths = [1 + each.line_ends + len(gap) for each, gap in layout.functions]
        rows = accumulate(lengths, initial=layout.head.count("\n") + 2)
        # As a script, a part of it is not held to have all that its banner announces.
        textless = replace(snippet, text="", origin=self._abridger.origin(snippet), found_in="script")
        return _Dump(textless, layout, dict(zip([each for each, _ in layout.functions], rows, strict=False)))

    def _keep(self, program: Program, dump: _Dump, shell: bytes) -> None:
        """Note what the new functions of a dump read as. Each can be read again without the others."""
        head, tail = self._shells[shell][:2]
        for function, row in dump.rows.items():
            if shell not in function.parts:
                part = program.parts[function.name]
                alone = _Dump(dump.textless, _Layout(head, [], tail), {function: row})
                load = partial(self._recent.load, (function, shell), partial(_read_again, alone, function, part))
                self._recent[function, shell] = part.load(), function.size
                function.parts[shell] = replace(part, load=load)

    def _from_parts(self, snippet: Snippet, layout: _Layout, shell: bytes) -> Read | None:
        functions = [function for function, _ in layout.functions]
        size = sum([function.size for function in functions])
        if shell not in self._shells or size > (snippet.limits or Limits()).max_size:
            return None
        head, tail, first, others, endings = self._shells[shell]
        ending = functions[-1], frozenset([function.decorator for function in functions])
        if ending not in endings and self._abridger.restored(snippet).truncated:
            return None
        endings.add(ending)
        is_new = any(shell not in function.parts for function in functions)
        if len({*others, *[function.name for function in functions]}) < len(others) + len(functions):
            return None
        if is_new and not self._read_new(snippet, layout, shell):
            return None
        parts = {name: part for name, part in others.items() if name != REST}
        parts |= {function.name: function.parts[shell] for function in functions}
        parts[REST] = others[REST]

        def load() -> Any:
            return put_together({name: part.load() for name, part in parts.items()}, first.table or "")

        return first._replace(program=Program(parts, load, _Layout(head, layout.functions, tail).text))

    def _read_new(self, snippet: Snippet, layout: _Layout, shell: bytes) -> bool:
        """Read the module with only its new functions.

        Any function may be the one that shows the release of a text. So a known function of each kind goes along,
        and has to read as it did.
        """
        probes: dict[str, Function] = {}
        for function, _ in layout.functions:
            if shell in function.parts and function.size < probes.get(function.decorator, _NO_PROBE).size:
                probes[function.decorator] = function
        dump = self._placed(snippet, layout)
        chosen = [each for each in dump.rows if shell not in each.parts or probes.get(each.decorator) is each]
        shorter = dump.with_only(chosen)
        try:
            found = None if OMISSION.search(shorter.text) else self._texts.read(shorter).program
        except ParseError:
            return False
        if found is None or any(function.name not in found.parts for function in chosen):
            return False
        if not all(probe.parts[shell].same_as(found.parts[probe.name]) for probe in probes.values()):
            return False
        self._keep(found, dump, shell)
        return True


def _read_again(dump: _Dump, function: Function, part: Part) -> tuple[Any, int]:
    """Alone if it reads the same so, and otherwise with those that it was first read with."""
    with suppress(ParseError, KeyError):
        pieces = take_apart(dump.with_only([function]).parse())
        if pieces.fingerprint(function.name) == part.fingerprint:
            return pieces.parts[function.name], function.size
    return part.load(), function.size


_NO_PROBE = Function("", "", _LARGEST_PROBE, 0, str)
