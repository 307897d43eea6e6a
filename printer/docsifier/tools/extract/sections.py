"""Cutting a stream of lines into sections, at the headers of dumps and at Markdown fences."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from .headers import Header, header_in

_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)|\([0B])")
_STAMP = re.compile(r"(?:> ?)+|\[?\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d[.\d]*Z\]?(?: |$)")
_FENCE = re.compile(r"\s*(?:[-*+] +|\d+[.)] +)?(`{3,}|~{3,})(?![~^ ]*\^)([^`]*)$")
_OPENS_STRING = re.compile(r"\s*(?!metadata\b)(?:[\w.]+ *(?:= *|\())*[rRbBfFuU]{0,2}(\"\"\"|''')")
_LONG_SECTION = 5_000  # lines; no file that someone wrote by hand repeats TVM's banner after so many


@dataclass(slots=True)
class Section:
    line: int
    header: Header | None = None
    fenced: bool = False
    whole: bool = False
    """Whether the text has no other section."""
    altered: bool = False
    """Whether the lines were coloured, quoted or stamped."""
    lines: list[str] = field(default_factory=list)
    margins: dict[int, int] = field(default_factory=dict)
    """By index in `lines`: the columns that were cut from the start."""


def sections(lines: Iterable[str]) -> Iterator[Section]:
    section, fence, quote = Section(1, whole=True), "", ""
    for number, line in enumerate(lines, 1):
        if quote:  # a docstring may show anything
            quote = "" if quote in line else quote
            section.lines.append(line)
            continue
        if "\x1b" in line:
            line, section.altered = _ESCAPE.sub("", line), True
        if line[:1] in ">[2" and (stamp := _STAMP.match(line)):
            line, section.altered = line[stamp.end() :], True
            section.margins[len(section.lines)] = stamp.end()
        following = None
        if ("```" in line or "~~~" in line) and (marks := _FENCE.match(line)):
            if not fence or (marks[1].startswith(fence) and not marks[2].strip()):
                fence = "" if fence else marks[1]
                following = Section(number + 1, fenced=bool(fence))
                if fence and not any(map(str.strip, section.lines)):
                    following.header = section.header
        elif ("IR" in line or "Pass: " in line) and (found := header_in(line.replace("\xa0", " "))):
            following = Section(number + 1, found[0], bool(fence))
            section.lines += [found[1]] if found[1] else []
        elif section.whole and ('"""' in line or "'''" in line) and (opens := _OPENS_STRING.match(line)):
            quote = opens[1] if line.count(opens[1]) % 2 else ""
        elif line.startswith(("# from t", "metadata = ")) and _is_overdue(section.lines):
            section.whole = False
            yield section
            section = Section(number, fenced=bool(fence))
        if following is None:
            section.lines.append(line)
        else:
            section.whole = False
            yield section
            section = following
    yield section


def _is_overdue(lines: list[str]) -> bool:
    """Whether a long section has come to the end of a printout, so that a banner or a table starts another."""
    if len(lines) <= _LONG_SECTION or lines[-1].startswith("# from t") or lines[-1].endswith('""")'):
        return False
    first_banner = next((index for index, line in enumerate(lines) if line.startswith("# from t")), len(lines))
    return any(line.startswith(("class ", "def ")) for line in lines[first_banner:])
