"""Where MLIR stands in a file: alone, in the dumps of a log, in Markdown, or between `// -----` lines."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Literal

from ...authoring import Format, Passage
from .nesting import alike, graft, mixed_syntax
from .nodes import dialect
from .reading import read
from .scanning import STRING_OR_COMMENT, comments_in
from .writing import listing, write

_HEADER = re.compile(
    r"// (?:-----//|\*\*\*) IR Dump (Before|After) (.*?)(?: \('[^']*' operation[^)]*\))?\s*(?://-----|\*\*\*|$)"
)
_FAILED = re.compile(r" Failed\b")
_PASS = re.compile(r"(?:[\w() ]+::)*([^ ]+?)(?: \(([\w-]+)\)|: ([\w-]+)(?:\{.*\})?)")
"""Its class and its argument, without the namespace and the options that later releases add."""
_SPLIT = re.compile(r"// -{5}\s*")
_FENCE = re.compile(r"\s*(?:```|~~~)+\s*(\w*)\s*")

_ALIAS = r"[#!][\w$.-]+[ \t]*=[ \t]*"
_MODULE = r'(?:builtin\.)?module\b(?= *(?:[@{]|attributes))|"builtin\.module"\('
_OPENING = rf'{_ALIAS}|{_MODULE}|"\w+\.[\w.]+"\(\) [<(]|\w+\.(?:func|global|module) (?:[\w"]+ )*@'
_NAMED = r"\w+(?:\.\w+)*\.(?:func|module) (?:\w+ )*@"
_START = re.compile(rf"^( *)(?:{_OPENING})", re.MULTILINE)
_START_AFTER_DUMP = re.compile(rf"^()(?:{_ALIAS}|{_MODULE})", re.MULTILINE)
_CODE = re.compile(rf'\s*(?:{_ALIAS}|{_MODULE}|[%"]\S|\{{-#|\w+\.[\w.]*\w(?:[ ({{]|$))')
_COMMENTS = re.compile(r"(?:\s++|//[^\n]*+)*+")
_ALIASES = re.compile(rf"(?:\s*+(?:{_ALIAS}|//)[^\n]*+)*+\s*+")
_TRAILER = re.compile(rf"(?:\n *{_ALIAS}[^\n]*+)*+(?:\s*+\{{-#(?s:.*?)(?:#-\}}|\Z))?")
_ECHO = r"\n[^\n]*\n *\^[ ~]*$"
_MESSAGE = re.compile(
    r"\n(?:\S+:\d+(?::\d+)?: (?:error|warning|note|remark)|[IWEF]\d{4} \d|\[?\d\d[:\d]\d[-:\d]{4}"
    rf"|(?:WARNING|INFO|ERROR)\b)[^\n]*(?:{_ECHO})?",
    re.MULTILINE,
)
_UNINDENTED = re.compile(r"\n[^ }^#\n]")
_ERROR = re.compile(r"^.*\berror: .*", re.MULTILINE)
_CARET = re.compile(r"[^\n]*\n *\^[ ~]*$", re.MULTILINE)


def passages(lines: Iterable[str]) -> Iterator[Passage]:
    held: list[str] = []
    start, header, error = 0, None, None
    is_fenced = is_mlir = False
    is_own_file = True  # it has had no header and no fence, so whatever is in it is meant as MLIR
    for index, line in enumerate(chain(lines, ["// -----"])):
        if not ("// " in line or "```" in line or "~~~" in line):
            held.append(line)
            continue
        following, fence = _HEADER.search(line), _FENCE.fullmatch(line)
        if following and line[: following.start()].lstrip().startswith("//"):  # a test that expects a header
            following = None
        if not (following or fence or _splits(line, held)):
            held.append(line)
            continue
        text, is_own_file = "\n".join(held), is_own_file and not following and not fence
        if header is not None:
            dump = _dump(text, start, header, error)
            yield dump
            start, text = start + len(dump.lines), "\n".join(held[len(dump.lines) :])
            yield from _among_prose(text, start, _START_AFTER_DUMP)
        elif following and not start:
            yield from _among_prose(text, start, _START_AFTER_DUMP)
        else:
            yield from _unannounced(
                text, start, is_mlir=is_mlir, is_prose=bool(fence) and not is_fenced, is_own_file=is_own_file
            )
        error = next(reversed(_ERROR.findall(text)), None) if "error: " in text else None
        held, start, header = [], index + 1, following
        if fence:
            is_fenced, is_mlir = not is_fenced, fence[1] == "mlir"


def _splits(line: str, above: list[str]) -> bool:
    """Within an operation, an indented marker is only a comment."""
    if not _SPLIT.fullmatch(line.lstrip()):
        return False
    last = next((each for each in reversed(above) if each.strip() and not each.lstrip().startswith("//")), "")
    return not line[0].isspace() or last.rstrip() == "}"


def _dump(text: str, start: int, header: re.Match[str], error: str | None) -> Passage:
    """MLIR ends each dump with an empty line."""
    label, failed = _FAILED.subn("", header[2], count=1)
    if named := _PASS.fullmatch(label):
        label = f"{named[1]} ({named[2] or named[3]})"
    when: Literal["before", "after"] = "before" if header[1] == "Before" else "after"
    first = _after(_ALIASES, text, 0)
    end = _end_of_operation(text, first) if first < len(text) else None
    is_cut = end is None or (end == len(text) and "\n" not in text[first:])
    own = text if end is None else text[: _after(_TRAILER, text, end)]
    if not is_cut and _UNINDENTED.search(own, first):  # what another thread wrote meanwhile
        own = _MESSAGE.sub(lambda message: "\n" * message[0].count("\n"), own)
    is_partial = re.compile(_MODULE).match(text, first) is None
    failure = (error or "the pass failed") if failed else None
    return Passage(start, own.split("\n"), label, when, is_partial, failure, is_cut)


def _after(pattern: re.Pattern[str], text: str, start: int) -> int:
    match = pattern.match(text, start)
    return start if match is None else match.end()


def _end_of_line(text: str, start: int) -> int:
    end = text.find("\n", start)
    return len(text) if end < 0 else end


def _depth(line: str) -> int:
    code = STRING_OR_COMMENT.sub("", line)
    return sum(map(code.count, "({")) - sum(map(code.count, ")}"))


def _end_of_operation(text: str, start: int) -> int | None:
    """The end of its last line, or None if it has none. Where the text is indented, only the margin is looked at."""
    margin, end = text[text.rfind("\n", 0, start) + 1 : start], _end_of_line(text, start)
    depth = _depth(text[start:end])
    is_indented = text.startswith((f"\n{margin} ", f"\n{margin}^"), end) and text[end - 1] == "{"
    while depth > 0:
        at = text.find(f"\n{margin}}}", end) if is_indented else end
        if not 0 <= at < len(text):
            return None
        end = _end_of_line(text, at + 1)
        depth += _depth(text[at:end])
    return end


def _unannounced(text: str, start: int, *, is_mlir: bool, is_prose: bool, is_own_file: bool) -> Iterator[Passage]:
    """Text that begins as MLIR is taken whole, so that a mistake in it is reported and not passed over."""
    first = _after(_COMMENTS, text, 0)
    if first == len(text):
        return
    is_code = not is_prose and _CODE.match(text, first) is not None
    found = [] if is_mlir or is_code else list(_among_prose(text, start, _START))
    closers = sum(each.lines.count("}") for each in found)
    if is_mlir or is_code or (is_own_file and (not found or text.split("\n").count("}") > closers)):
        body = text.lstrip("\n")
        yield Passage(start + len(text) - len(body), body.rstrip().split("\n"))
    else:
        yield from found


def _among_prose(text: str, start: int, opening: re.Pattern[str]) -> Iterator[Passage]:
    at = counted = 0
    while found := opening.search(text, at):
        first, above = found.start(), text[max(0, found.start() - 2) : found.start()]
        if _CARET.match(text, first) or (found[1] and above not in ("", "\n", "\n\n", ":\n")):
            at = _end_of_line(text, first)  # a diagnostic quotes it
            continue
        end: int | None = first
        while end is not None:
            operation = _after(_ALIASES, text, end)
            end = _end_of_operation(text, operation) if operation < len(text) else None
            following = end and _START.match(text, text.rfind("\n", 0, _after(_COMMENTS, text, end)) + 1)
            if not following or following.start() <= (end or 0) or re.compile(_MODULE).match(text, operation):
                break
            if re.compile(_ALIAS).match(text, following.end(1)):
                break
        at = len(text) if end is None else _after(_TRAILER, text, end)
        start, counted = start + text.count("\n", counted, first), first
        yield Passage(start, text[first:at].rstrip().split("\n"), cut_short=end is None)


def heading(label: str | None, when: str | None, failed: bool) -> str:
    if label is None:
        return "// -----"
    name, bracket, argument = label.rpartition(" (") if label.endswith(")") else (label, "", "")
    title = f"{name or label}{' Failed' * failed}{bracket}{argument}"
    return f"// -----// IR Dump {(when or 'after').title()} {title} //----- //"


dialect.format = Format(
    "mlir",
    read,
    write,
    comment="//",
    passages=passages,
    opening=rf"// (?:-----//|\*\*\*) IR Dump |{_ALIAS}(?:affine_|loc\()|(?<![\w.])(?:{_MODULE}|{_NAMED})",
    opening_words=("IR Dump", "module", ".func ", "#map", "#loc"),
    statement=r'(?<![\w"])(?:%[\w:]+ = "?\w+\.|"\w+\.[\w.]+"\(|\w+\.(?:func|module) |module |return\b|#\w+ = )',
    heading=heading,
    listing=listing,
    caveat=mixed_syntax,
    comments_in=comments_in,
    graft=graft,
    alike=alike,
)
