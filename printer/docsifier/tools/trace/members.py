"""Reading a dump of a module at the cost of its new functions: the others keep what they read as before."""

from __future__ import annotations

import re
from dataclasses import replace
from itertools import accumulate
from typing import Any, NamedTuple

from ...engine.read.origin import Origin
from ...ir.modules import REST, put_together
from ...syntax.errors import Limits, ParseError
from ..extract import Snippet
from ..extract.boundaries import OMISSION
from .abridging import MEMBER, Abridger, Function, Run, joined
from .dumps import Read, Texts, digest
from .model import Program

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


class _Shell(NamedTuple):
    """The text around a module's functions."""

    head: str
    tail: str
    first: Read
    """The first module that had it."""
    members: list[str]
    """Those that are not functions."""
    endings: set[tuple[Function, frozenset[str]]]
    """The last function and the decorators of each dump that was not cut short."""


class Modules:
    """Any dump that is not a plain module, or that does not read, is left to `Texts` as a whole."""

    def __init__(self, abridger: Abridger) -> None:
        self._abridger, self._texts = abridger, Texts()
        self._functions: dict[bytes, Function] = {}
        self._shells: dict[bytes, _Shell] = {}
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
        names = [function.name for function, _ in layout.functions]
        if found.table is not None and found.program.functions[-len(names) :] == names:
            self._shells.setdefault(
                shell, _Shell(layout.head, layout.tail, found, found.program.functions[: -len(names)], set())
            )
            for function, _ in layout.functions:
                function.parts[shell] = found.program.parts[function.name]
        return found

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
        parts = {name: first.program.parts[name] for name in others}
        parts |= {function.name: function.parts[shell] for function in functions}
        parts[REST] = first.program.parts[REST]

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
        starts = accumulate([1 + each.line_ends + len(gap) for each, gap in layout.functions], initial=0)
        rows, kept = list(range(1, (top := layout.head.count("\n") + 2))), Run()
        for start, (function, gap) in zip(starts, layout.functions, strict=False):
            if shell not in function.parts or probes.get(function.decorator) is function:
                kept.append((function, gap))
                rows += range(top + start, top + start + 1 + function.line_ends + len(gap))
        whole = self._abridger.origin(snippet)
        lines = [whole.line_in_file(row) for row in rows]
        origin = Origin(lines[0], [whole.margin(row) for row in rows], lines)
        text = layout._replace(functions=kept).text()
        if OMISSION.search(text):
            return False
        try:  # as a script, it is not held to have all that its banner announces
            parts = self._texts.read(replace(snippet, text=text, origin=origin, found_in="script"))
        except ParseError:
            return False
        found = parts.program.parts
        if any(function.name not in found for function, _ in kept):
            return False
        if not all(probe.parts[shell].same_as(found[probe.name]) for probe in probes.values()):
            return False
        for function, _ in kept:
            function.parts.setdefault(shell, found[function.name])
        return True


_NO_PROBE = Function("", "", _LARGEST_PROBE, 0, str)
