"""Finding the prefix that a program's lines share, and telling apart the processes that wrote a log together.

A prefix is learned where a program starts: it is what stands before both that line and a later one that is surely a
program's. Its numbers may vary. Those that tell the time or count lines are ignored, and the others name a stream.
"""

from __future__ import annotations

import copy
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, pairwise, tee
from typing import NamedTuple

from .boundaries import indent_of, looks_like_code
from .headers import find_header, has_any
from .patterns import Patterns

ESCAPE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)|\([0B])")
STAMP = re.compile(r"(?:> ?)+|\[?\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d[.\d]*Z\]?(?: |$)")
"""Prefixes that are cut from any line, so that they may stand before a fence or a fragment too."""

_FIELD = re.compile(
    r"(?P<clock> *(?:\d+(?:[-/:.]\d+){2,}(?:,\d+)?|\d+\.\d+|\d\d:\d\d|\d{9,}|\d+(?:[-/]\d+)?(?= +\d\d?:\d\d))"
    r"|(?:(?<=\.py:)|(?<=\.cc:))\d+)"
    r"| *\d+"
)
_CLOCK = r" *\d+(?:[-/:.,]\d+)*"
_NAMED = re.compile(r"[A-Za-z][\w-]*?[ =:#-]? *\d+$")
_DIFF_MARK = re.compile(r"(?<=\s\s)[-+]\s+$|(?<=\s)[-+](?:    )*$")
_WORD = re.compile(r"\w+")
_GUTTER = re.compile(r"\s*(\d{1,9})(?:\s?[|│:])?")
_WITHOUT_NUMBERS = dict.fromkeys(map(ord, "0123456789 \t"))
_WINDOW = 2_000  # lines that are looked at ahead
_WINDOW_SIZE = 1 << 22  # characters
_LONGEST = 300  # characters in a prefix
_MOST_PREFIXES = 128


class Stream(NamedTuple):
    """The lines with one prefix."""

    prefix: str
    ids: tuple[str, ...]
    name: str | None
    """Such as `rank0` or `pid=123`."""


Line = tuple[Stream | None, int, str]
"""The stream, the columns that were cut, and the rest."""


@dataclass(frozen=True)
class _Prefix:
    shape: str
    """The pattern, without the space that follows."""
    example: str
    pattern: re.Pattern[str]
    """With a group for each number that is no time."""
    ids: tuple[int, ...]
    """The groups that are no counters."""
    names: tuple[tuple[str, int], ...]
    """The groups that are shown, each with the word before it."""
    words: tuple[str, ...]

    def stream(self, match: re.Match[str]) -> Stream:
        name = " ".join([*self.words, *(word + match[group] for word, group in self.names)])
        return Stream(self.shape, tuple(match[group] for group in self.ids), name or None)


def without_prefixes(lines: Iterable[str], patterns: Patterns) -> Iterator[Line]:
    """One for each line. Nothing is read ahead, except where a program starts after some other text."""
    [source] = tee(lines, 1)
    known, longest_first = list[_Prefix](), list[_Prefix]()
    streams: dict[tuple[object, ...], Stream] = {}
    start_words = ("@", "from", *patterns.header_words, *patterns.table_readers)
    searched = 0  # the lines up to this one hold no program
    for number, line in enumerate(source):
        may_start = has_any(line, start_words)
        if not (may_start or known):
            yield None, 0, line
            continue
        bare = _bare(line)
        lead = _lead_of(bare, patterns) if may_start and number >= searched else None
        shared = None
        if lead is not None:
            shared, seen = _shared(lead, _ahead(source), patterns)
            searched = number + seen
            if shared and shared.strip():
                known = _with(known, shared, bare, _ahead(source), patterns)
                longest_first = sorted(known, key=lambda each: -len(each.shape))
        stream, cut = None, 0
        for prefix in longest_first if shared is None or shared.strip() else ():
            if match := prefix.pattern.match(bare):
                key = (prefix.shape, *map(match.group, prefix.ids))
                if key not in streams:
                    streams = streams if len(streams) < _WINDOW else {}
                    streams[key] = prefix.stream(match)
                stream, cut = streams[key], match.end()
                break
        uncoloured = ESCAPE.sub("", line) if "\x1b" in line else line
        stamp = len(uncoloured) - len(bare)
        if lead and shared is not None and _opens_message(lead[cut:], bare[len(lead) :], shared, source, patterns):
            indentation = " " * (len(shared) - len(shared.rstrip()) - bool(cut and bare[cut - 1].isspace()))
            yield stream, stamp + len(lead) - len(indentation), indentation + uncoloured[stamp + len(lead) :]
        else:
            yield (stream, stamp + cut, uncoloured[stamp + cut :]) if stream else (None, 0, line)


def _bare(line: str) -> str:
    line = (ESCAPE.sub("", line) if "\x1b" in line else line).replace("\xa0", " ")
    stamp = STAMP.match(line)
    return line[stamp.end() :] if stamp else line


def _ahead(source: Iterator[str]) -> Iterator[str]:
    """The next lines, which `source` will still give."""

    def lines(following: Iterator[str]) -> Iterator[str]:
        size = 0
        for line in islice(following, _WINDOW):
            yield _bare(line)
            if (size := size + len(line)) > _WINDOW_SIZE:
                return

    return lines(copy.copy(source))


def _lead_of(line: str, patterns: Patterns) -> str | None:
    """What stands before the start of a program or the header of a dump, if it could be a prefix."""
    start = patterns.start.search(line[: 10 * _LONGEST]) or find_header(line, patterns.headers)
    lead = line[: start.start() if start else 0]
    inner = lead.strip()
    is_quoted = re.search(r"#(?!\d)", inner) or inner.count('"') % 2 or "'''" in inner
    return None if inner in ("", "+", "-") or is_quoted or len(lead) > _LONGEST else lead


def _code(line: str, patterns: Patterns) -> re.Match[str] | None:
    return patterns.code.search(line[: 10 * _LONGEST])


def pattern_of(prefix: str) -> str:
    """It takes the one space that usually follows. Any others are indentation."""
    text, pieces, done = prefix.rstrip(), [], 0
    for field in _FIELD.finditer(text):
        pieces += [re.escape(text[done : field.start()]), _CLOCK if field["clock"] else r" *(\d+)"]
        done = field.end()
    space = r"(?:[ \t]|$)" if text != prefix else ""
    return "".join([*pieces, re.escape(text[done:]), space])


def _shared(lead: str, following: Iterator[str], patterns: Patterns) -> tuple[str | None, int]:
    """The start of `lead` that a later line of the program has too, or else how many lines surely hold none."""
    count, others, letters = 0, 0, lead.translate(_WITHOUT_NUMBERS)
    is_next, unprefixed = True, None
    for line in following:
        count += 1
        if sure := _code(line, patterns):
            others += 1
            own = _DIFF_MARK.sub(lambda mark: " " * len(mark[0]), line[: sure.start()])
            if not own.strip():
                if is_next:
                    return own, 0
                unprefixed = own if unprefixed is None else unprefixed  # or else another process wrote it
            is_like = letters.startswith(own.translate(_WITHOUT_NUMBERS))  # much faster than a pattern
            if own.strip() and is_like and (match := re.match(rf"{pattern_of(own.rstrip())}(?!(?<=\w)\w)", lead)):
                return own if lead[match.end() :][:1].isspace() else own.rstrip(), 0
            if others > _MOST_PREFIXES:
                break
        is_next = is_next and not line.strip()
    return unprefixed, 0 if others else count


def _opens_message(lead: str, rest: str, shared: str, source: Iterator[str], patterns: Patterns) -> bool:
    """Whether a program starts after words that its other lines lack, as in one message of many lines."""
    if lead.strip() in ("", "+", "-") or _GUTTER.fullmatch(lead.rstrip()):
        return False
    if lead.endswith("  ") and looks_like_code(lead):
        return False  # a comment beside some code
    if not (patterns.decorator.match(rest) or rest.startswith(("# from ", "metadata = "))):
        return False
    return bool(shared.strip()) or patterns.code.search(next(filter(str.strip, _ahead(source)), "")) is not None


def _with(known: list[_Prefix], shared: str, first: str, following: Iterator[str], patterns: Patterns) -> list[_Prefix]:
    """The known prefixes and this one, the latest first."""
    shape, pattern = pattern_of(shared.rstrip()), re.compile(pattern_of(shared))
    if any(each.shape == shape and (each.pattern == pattern or shared[-1].isspace()) for each in known):
        return known
    window = [first, *following]
    matches = list(filter(None, map(pattern.match, window)))
    if not matches or _is_gutter(shared, matches):
        return known
    ids = tuple(group for group in range(1, pattern.groups + 1) if not _is_counter(group, matches))
    names = []
    for group in ids:
        word = _NAMED.search(matches[0].string, 0, matches[0].end(group))
        if word or len({match[group] for match in matches}) > 1:
            names.append((word[0].rstrip("0123456789") if word else "", group))
    others = [each.example for each in known]
    others += [each[: sure.start()] for each in window if not pattern.match(each) and (sure := _code(each, patterns))]
    prefix = _Prefix(shape, shared, pattern, ids, tuple(names), _own_words(shared, others))
    return [prefix, *(each for each in known[: _MOST_PREFIXES - 1] if each.shape != shape)]


def _own_words(prefix: str, others: list[str]) -> tuple[str, ...]:
    """Those that tell it from another of the same form, as in `web | ` and `queue | `."""
    form = _WORD.sub("w", prefix).split()
    sibling = next((each for each in others if _WORD.sub("w", each).split() == form), prefix)
    return tuple(word for word in _WORD.findall(prefix) if word.isalpha() and word not in _WORD.findall(sibling))


def _rest(match: re.Match[str]) -> str:
    return match.string[match.end() :]


def _is_gutter(shared: str, matches: list[re.Match[str]]) -> bool:
    """Line numbers go up by one from each line to a different one. Ranks print the same, or come again."""
    return _GUTTER.fullmatch(shared.rstrip()) is not None and all(
        a.re.groups and int(b[1]) == int(a[1]) + 1 and _rest(a) != _rest(b) for a, b in pairwise(matches[:3])
    )


def _is_counter(group: int, matches: list[re.Match[str]]) -> bool:
    """Whether a number never goes down, and goes up within a program, as a count of milliseconds does."""
    steps = [(int(b[group]) - int(a[group]), _rest(b)) for a, b in pairwise(matches)]
    return all(step >= 0 for step, _ in steps) and any(
        step and (indent_of(rest) >= 4 or rest.startswith(("def ", "class "))) for step, rest in steps
    )
