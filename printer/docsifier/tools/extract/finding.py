"""Deciding what each section of a text is, and making Snippets of the programs in it."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from ...engine import comments
from ...engine.read.origin import Origin
from ...syntax.errors import IncompleteError, LimitError, Limits, ParseError
from ...syntax.scanning import left_open, masked
from ..files import InputError
from .boundaries import decorated_blocks, has_banner, indent_of, leading_code, looks_like_code, without_prose
from .cleaning import clean
from .formats import is_data_or_python, is_json_scalar
from .headers import Header
from .patches import VERBOSE, Hunk, changed_programs, hunks_in
from .patterns import Patterns
from .sections import Section, sections
from .snippet import Snippet
from .tracebacks import drop_test_source

_IMPORT = re.compile(r"\s*(?:import [\w.]+|from (?!__future__)[\w.]+ import )")
_SEQUENCE_NOTES = {f"# {note}" for note in comments.SEQUENCES.values()}


@dataclass(frozen=True)
class Finder:
    patterns: Patterns
    filename: str
    limits: Limits | None
    passed_over: list[str] = field(default_factory=list)
    """What to say, if no program is found, of the first text that is in another format or a part of a patch."""

    @property
    def prefixes(self) -> set[str]:
        return {"ds", *self.patterns.prefixes}

    def snippets(self, lines: Iterable[str], *, whole: bool = True, code: bool = False) -> Iterator[Snippet]:
        """Lines that are not a `whole` file are taken for a log or, with `code`, for the content of a fence."""
        try:
            for together in sections(lines, self.patterns, self.limits):
                found = []
                for section in together:
                    section.fenced |= code and section.whole
                    section.whole &= whole
                    found += self._placed(section) if any(map(str.strip, section.lines)) else []
                yield from sorted(found, key=lambda each: each.line) if len(together) > 1 else found
        except LimitError as error:
            error.filename = self.filename
            raise

    def no_program(self) -> InputError:
        """The error for a text in which nothing was found."""
        return InputError(next(iter(self.passed_over), f"{self.filename}: there is no program in this file"))

    def nothing(self) -> Snippet:
        """What stands for a dump that was begun and never written."""
        return Snippet("", self.filename, None, None, "log", Origin(), self.patterns.dialects, self.limits)

    def _placed(self, section: Section) -> list[Snippet]:
        """Until here, the lines of a section count on from its first, whatever stood between them."""
        skipped = clean(section)
        if drop_test_source(section):
            section.whole = False
        found = self._in_patches(section)
        if any(map(str.strip, section.lines)):
            found += self._in_section(section, skipped)
        if section.numbers[-1] - section.line >= len(section.lines):
            found = [each.placed(section.numbers, section.line) for each in found]
        return [each.in_stream(section.stream) for each in found]

    def _in_patches(self, section: Section) -> list[Snippet]:
        """The lines of the patches are taken from the section."""
        hunks, found, missing = hunks_in(section.lines, self.patterns), list[Snippet](), list[Hunk]()
        for hunk in hunks:
            sides = changed_programs(hunk, self._in_side)
            if sides is None:
                missing.append(hunk)
                continue
            for name, side, programs in zip(("old", "new"), (hunk.old, hunk.new), sides, strict=True):
                numbers = [section.line + row for row in side.rows]
                margin = hunk.margin + section.margins.get(hunk.rows[-1], 0)
                placed = (each.placed(numbers, margin=margin) for each in programs)
                found += [replace(each, found_in="patch").in_stream(name) for each in placed]
        scripts = [each for each in missing if each.advice == VERBOSE or self._uses_dialect(section.lines, each.rows)]
        for hunk in (scripts or missing)[:1]:
            reason = f"this is a patch with parts missing; {hunk.advice}"
            if (scripts if found else section.whole) or hunk.advice == VERBOSE:
                refused = replace(self._snippet(section, hunk.rows), refusal=(IncompleteError, reason))
                found.append(replace(refused, found_in="patch"))
            elif not self.passed_over:  # beside whole programs, an excerpt in a report is passed over as prose is
                self.passed_over.append(f"{self.filename}:{section.numbers[hunk.rows.start]}:1: {reason}")
        for hunk in hunks:
            section.lines[hunk.rows.start : hunk.rows.stop] = [""] * len(hunk.rows)
            section.whole, section.header = False, None
        return found

    def _in_side(self, lines: list[str]) -> list[Snippet]:
        """Without a decorator, nothing shows where a program starts."""
        is_decorated = any(line.lstrip().startswith("@") for line in lines)
        return list(self.snippets(lines, whole=False, code=True)) if is_decorated else []

    def _uses_dialect(self, lines: list[str], rows: range | None = None) -> bool:
        """Whether the lines use one of the dialect's names."""
        text = masked("\n".join(lines if rows is None else lines[rows.start : rows.stop]))
        return re.search(rf"\b(?:{'|'.join(map(re.escape, self.prefixes))})\.\w", text) is not None

    def _in_section(self, section: Section, skipped: dict[int, int]) -> list[Snippet]:
        lines = section.lines
        if skipped:
            return self._excerpts(section, skipped)
        found = decorated_blocks(lines, self.prefixes)
        if not found:
            return self._undecorated(section)
        edges = [0, *(edge for each in found for edge in (each.start, each.stop)), len(lines)]
        others = [line for start, stop in zip(edges[::2], edges[1::2], strict=True) for line in lines[start:stop]]
        others = [line for line in others if line.strip() and line.lstrip()[0] != "#"]
        scripts = [each for each in found if self._is_script(lines[each.start : each.stop])]
        if section.header is None and (section.whole or section.fenced):
            if scripts and section.whole and self._is_damaged_script(lines[: found[0].start], others):
                return [self._snippet(section, range(len(lines)), alone=True)]  # reading it will say what is wrong
            alone = len(found) == 1 and not others
            written = None if alone and scripts else self._as_written(section, found, others)
            if written:
                return written
            if alone and (scripts or section.whole):
                return [self._snippet(section, range(len(lines)), alone=True)]
            if written is not None and self.patterns.standalone:
                return []
        if section.header is not None and not scripts:
            scripts = found[:1]
        return [self._snippet(section, each, labelled=each is scripts[0]) for each in scripts]

    def _is_damaged_script(self, before: list[str], others: list[str]) -> bool:
        """Whether the lines around a file's definitions are pieces of script, rather than Python or a log."""
        if not self.patterns.standalone or any(line.strip() and line.lstrip()[0] != "#" for line in before):
            return False
        if any(map(_IMPORT.match, others)) or any(line.startswith("Traceback") for line in others):
            return False
        text, name = "\n".join(others), rf"{self.patterns.any_prefix}\w"
        script = rf"^(?:[\w.]+\[.*\] *[-+*/]?=|(?:@|with |for .* in )?{name}|\w+ \w+\(.*\b{name})"
        return left_open(text) != 0 or re.search(script, text, re.MULTILINE) is not None

    def _is_script(self, lines: list[str]) -> bool:
        """Whether a decorated definition is a program, rather than ordinary Python that may hold some."""
        if not self.patterns.standalone:
            return True
        for line in map(str.lstrip, lines):
            if line.startswith(("def ", "class ")):
                break
            root, dot, _ = line[1:].partition(".")
            if line[:1] == "@" and ((dot and root in self.prefixes) or self.patterns.decorator.match(line)):
                return True
            if has_banner([line]):
                return True
        return False

    def _as_written(self, section: Section, found: list[range], others: list[str]) -> list[Snippet] | None:
        """The programs of a section that is all code, or None if it is not."""
        lines = section.lines
        if not others and all(has_banner(lines[each.start : each.stop]) for each in found):
            return None  # one printout after another
        whole = self._snippet(section, range(len(lines)), alone=True)
        imports = any(map(_IMPORT.match, others))
        if not imports and (not self.patterns.standalone or _SEQUENCE_NOTES.intersection(lines)) and _reads(whole):
            return [whole]
        margin = min(indent_of(line) for line in lines if line.strip())
        code = all(looks_like_code(line) for line in others if indent_of(line) == margin)
        if not (code or imports):
            return None
        from .python import scripts_in

        try:
            return scripts_in(whole, self.patterns)
        except LimitError:
            raise
        except ParseError:
            if imports and not code:  # a report that shows a Python file, and then what it printed
                with contextlib.suppress(ParseError):
                    text = "\n".join(without_prose(whole.text.split("\n")))
                    return scripts_in(replace(whole, text=text), self.patterns) or None
            if not (code and others and section.whole):
                return None  # a report that quotes some code
            if imports:
                raise
            return [whole]  # reading it will say what is wrong

    def _undecorated(self, section: Section) -> list[Snippet]:
        lines, standalone = section.lines, self.patterns.standalone
        foreign_format = self.patterns.conventions.foreign_format
        if section.header is not None:
            if standalone and (reason := foreign_format(next(filter(str.strip, lines)))):
                return [replace(self._snippet(section, range(len(lines))), refusal=(ParseError, reason))]
            code = leading_code(lines)
            return [self._snippet(section, code)] if code else []
        text, uses_dialect = "\n".join(lines), self._uses_dialect(lines)
        if standalone:
            if not self.passed_over and (reason := foreign_format(masked(text) if uses_dialect else text)):
                self.passed_over.append(f"{self.filename}: {reason}")
                return []
            if section.whole and (is_json_scalar(text) or (not uses_dialect and is_data_or_python(text))):
                return []
        if section.whole and not section.altered:
            whole = self._snippet(section, range(len(lines)), alone=True)
            imports = any(map(_IMPORT.match, lines))
            first = next((line for line in lines if line.strip() and line.lstrip()[0] != "#"), "")
            if imports and standalone:
                return [whole] if uses_dialect and _reads(whole) else []
            if first and (looks_like_code(first) or _reads(whole)):
                return [whole]
        start = next((index for index, line in enumerate(lines) if looks_like_code(line)), len(lines))
        code = leading_code(lines[start:])
        if not code or not (section.fenced or (section.whole and section.altered) or has_banner(lines)):
            return []
        snippet = self._snippet(section, range(start + code.start, start + code.stop))
        return [snippet] if (uses_dialect or not standalone or section.whole) and _reads(snippet) else []

    def _excerpts(self, section: Section, skipped: dict[int, int]) -> list[Snippet]:
        """A section with notes of skipped lines holds excerpts, and perhaps whole programs too."""
        lines, found, done = section.lines, [], 0
        first_banners = self.patterns.conventions.first_banners
        for note in skipped:
            if note < done:
                continue
            start, stop = note, note + 1
            while start > done and _is_excerpt(lines[start - 1]) and not has_banner(lines[start : start + 1]):
                start -= 1
            while start > done and has_banner(lines[start - 1 : start]):
                start -= 1
            while stop < len(lines) and _is_excerpt(lines[stop]) and not lines[stop].startswith(first_banners):
                stop += 1
            found += self._in_part(section, done, start)
            count = sum(count for index, count in skipped.items() if start <= index < stop)
            if any(map(str.strip, lines[start:stop])):
                found.append(replace(self._snippet(section, range(start, stop), labelled=not found), skipped=count))
            done = stop
        return found + self._in_part(section, done, len(lines))

    def _in_part(self, section: Section, start: int, stop: int) -> list[Snippet]:
        found = decorated_blocks(section.lines[start:stop], self.prefixes)
        return [
            self._snippet(
                section, range(start + each.start, start + each.stop), labelled=each is found[0] and not start
            )
            for each in found
        ]

    def _snippet(self, section: Section, rows: range, *, alone: bool = False, labelled: bool = True) -> Snippet:
        start, stop = rows.start, rows.stop
        while not section.lines[start].strip():
            start += 1
        while not section.lines[stop - 1].strip():
            stop -= 1
        lines = section.lines[start:stop]
        first = next((line for line in lines if line.strip() and line.lstrip()[0] != "#"), lines[0])
        margin = indent_of(first)
        margins: int | list[int] = 0
        if margin or section.margins:
            cuts = [min(margin, indent_of(line)) for line in lines]
            if any(cut < margin and line.strip() and line[cut] != "#" for cut, line in zip(cuts, lines, strict=True)):
                cuts = [0] * len(lines)  # the margin is not uniform, so it may matter
            lines = [line[cut:] for line, cut in zip(lines, cuts, strict=True)]
            margins = [cut + section.margins.get(index, 0) for index, cut in enumerate(cuts, start)]
        header = section.header if labelled and section.header else Header()
        as_given = section.header is None and not section.altered
        return Snippet(
            "\n".join(lines),
            self.filename,
            header.label,
            header.when,
            "markdown" if as_given and section.fenced else "script" if as_given and alone else "log",
            Origin(section.line + start, margins),
            self.patterns.dialects,
            self.limits,
            partial=header.partial,
        )


def _is_excerpt(line: str) -> bool:
    return line[:1] in " \t" or looks_like_code(line)


def _reads(snippet: Snippet) -> bool:
    try:
        _ = snippet.ir
    except LimitError:
        return True  # whoever asks for the IR is told of the limit
    except ParseError:
        return False
    return True
