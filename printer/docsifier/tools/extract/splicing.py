"""Formatting a program where it stands in its file."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from ... import engine
from ...engine import Options
from ...engine.formats import Format
from ...engine.read.origin import Origin
from ...ir.equality import equal
from ...ir.markers import FreeName
from ...ir.verify import Diagnostic, verify
from ...syntax import doc
from ...syntax.parse import parse_script
from ...syntax.scanning import STRING_OR_COMMENT, inside_strings
from ...syntax.scoping import names_in, targets_of
from ..equivalence import is_python, python_difference
from ..files import InputError
from .boundaries import indent_of
from .context import Context
from .layout import laid_out
from .snippet import Snippet

_BUILT_IN = frozenset({"range", "float", "int"})

Edits = dict[tuple[int, int], str]
"""New text for runs of lines, by their first and last."""


class LeftAloneError(InputError):
    """A program that cannot safely be rewritten. The message says why."""

    def __init__(self, snippet: Snippet, reason: str, line: int | None = None) -> None:
        super().__init__(f"{snippet.filename}:{line or snippet.line}: left as it is, since {reason}")


def faults_of(snippet: Snippet, ir: object) -> list[Diagnostic]:
    """What `verify` finds, except for the names that the Python around a script defines."""
    known = snippet.surroundings.visible if isinstance(snippet.surroundings, Context) else frozenset()
    return [each for each in verify(ir) if not (type(each.node) is FreeName and each.node.name in known)]


def formatted(snippet: Snippet, options: Options) -> str:
    """The program as a text of its own."""
    text = engine.script(snippet.ir, snippet.dialect, options)
    if snippet.surroundings is not None and "# fault: " in text and not faults_of(snippet, snippet.ir):
        return _without_marks(text)
    return text


def converts(options: Options) -> bool:
    """Whether the options ask for other words than the text has, and not only for tidy ones."""
    return options.spelling is not None or options.generic or not options.syntax_sugar


def rewritten(snippet: Snippet, options: Options) -> str:
    """The text to take the snippet's place. Unless a conversion is asked for, it is the same to Python's parser."""
    if snippet.format is not None:
        return _in_own_format(snippet, snippet.format)
    if isinstance(snippet.surroundings, Context):
        return _in_python(snippet, snippet.surroundings, options)
    text = formatted(snippet, options)
    if converts(options) or text == snippet.text:
        return text
    if python_difference(snippet.text, text, snippet.conventions.rewrites(None)) is None:
        return text
    return laid_out(snippet.text, options, snippet.limits)


def _in_own_format(snippet: Snippet, format: Format) -> str:
    text = str(format.write(snippet.ir)).removesuffix("\n")
    if lost := Counter(format.comments_in(snippet.text)) - Counter(format.comments_in(text)) - Counter({"": len(text)}):
        raise LeftAloneError(snippet, f"formatting would lose the comment {next(iter(lost))[:60]!r}")
    if text != snippet.text and not equal(replace(snippet, text=text).ir, snippet.ir):
        raise LeftAloneError(snippet, "the formatted text would read back as another program")
    return text


def in_its_margins(text: str, snippet: Snippet, file_lines: Sequence[str]) -> str:
    """What the snippet's lines of the file become, for its new text. Raises LeftAloneError."""
    if snippet.origin.lines:
        raise LeftAloneError(snippet, "lines of the log stand between those of this program")
    old = file_lines[snippet.line - 1 : snippet.end_line]
    margins = [line[: snippet.origin.margin(number)] for number, line in enumerate(old, 1)]
    for number, (line, margin, kept) in enumerate(zip(old, margins, snippet.text.split("\n"), strict=True)):
        if margin.strip(" \t\xa0>") or "".join(line[len(margin) :].split()) != "".join(kept.split()):
            raise LeftAloneError(snippet, "formatting would drop what the log adds to this line", snippet.line + number)
    context = snippet.surroundings
    margin = max(margins, key=len)
    quoted = inside_strings(text)
    # In Python a string holds its own indentation, so only that of the Markdown around it goes back.
    outer = margin[: context.margin] if isinstance(context, Context) else margin
    lines = [(outer if number in quoted else margin) + line for number, line in enumerate(text.split("\n"))]
    return "\n".join(line if line != margin or number in quoted else line.rstrip() for number, line in enumerate(lines))


def converted_imports(text: str, snippets: Sequence[Snippet], options: Options) -> Edits:
    """A Python file's imports, as the spelling asked for needs them."""
    edits: Edits = {}
    if options.spelling is not None and any(each.found_in == "python" for each in snippets) and is_python(text):
        for offset, new in snippets[0].conventions.converted_imports(text, options.spelling):
            first = text.count("\n", 0, offset) + 1
            edits[first, first + new.count("\n")] = new
    return edits


def _in_python(snippet: Snippet, context: Context, options: Options) -> str:
    """The definition alone, in the file's own indentation. Only a conversion prints it from its IR."""
    _ = snippet.ir  # a mistake is reported with its place in the file
    step = _indentation_in(snippet.text)
    width = options.width and max(1, options.width - snippet.origin.margin(1))
    options = options.updated(indent_spaces=4 if "\t" in step else len(step), width=width)
    if converts(options):
        text = _converted_in_python(snippet, context, options)
    else:
        text = laid_out(snippet.text, options, snippet.limits)
    if "\t" not in step:
        return text
    quoted = inside_strings(text)
    return "\n".join(
        line if number in quoted else "\t" * (indent_of(line) // 4) + line.lstrip()
        for number, line in enumerate(text.split("\n"))
    )


def _converted_in_python(snippet: Snippet, context: Context, options: Options) -> str:
    """With the file's own prefixes, and with constants still by name."""
    ir = replace(snippet, surroundings=replace(context, constants={}), origin=Origin(snippet.line)).ir
    used = set(re.findall(r"\b(\w+)\.", snippet.text))
    names = sorted(context.aliases, key=lambda name: name in used)
    prefixes = {context.aliases[name]: name for name in names if "." not in context.aliases[name]}
    prefixes.pop(snippet.conventions.package.partition(".")[0], None)
    try:
        options = options.updated(prefixes=prefixes)
    except ValueError:
        raise LeftAloneError(snippet, "the aliases of its imports clash with the usual prefixes") from None
    text = _without_marks(engine.script(ir, snippet.dialect, options))
    text = _with_decorator_of(snippet.text, _definition_in(text, ("@", *snippet.conventions.attached_comments)))
    if missing := sorted(_outer_names(text) - _outer_names(snippet.text) - context.visible - _BUILT_IN):
        raise LeftAloneError(snippet, f"the formatted text needs '{missing[0]}', which the file does not define")
    return text


def _indentation_in(text: str) -> str:
    """That of the first statement in the definition."""
    body = doc.code(getattr(parse_script(text)[-1], "body", ()))
    line = text.split("\n")[body[0].position[0] - 1] if body else ""
    return line[: indent_of(line)] or "    "


def _definition_in(text: str, starts: tuple[str, ...]) -> str:
    """The text without the banner, the declarations and the table above its definition, or the note below."""
    lines, quoted = text.split("\n"), inside_strings(text)
    first = next((i for i, line in enumerate(lines) if i not in quoted and line.startswith(starts)), 0)
    while lines[-1].startswith("# Metadata omitted") or not lines[-1]:
        lines.pop()
    return "\n".join(lines[first:])


def _with_decorator_of(old: str, new: str) -> str:
    """Keep a class's decorator as it is written, since the file may not import the usual one."""
    heads = [re.search(r"^class ", each, re.MULTILINE) for each in (old, new)]
    if heads[0] is None or heads[1] is None or "#" in old[: heads[0].start()]:
        return new
    kept_comment = "".join(re.findall(r"  #.*", new[: heads[1].start()])[:1])
    head, _, body = new[heads[1].start() :].partition("\n")
    return f"{old[: heads[0].start()]}{head}{kept_comment}\n{body}"


def _outer_names(text: str) -> set[str]:
    """The names that a definition takes from outside."""
    docs = list(doc.walk(parse_script(text)))
    params = [each.name for each in docs if type(each) is doc.Param]
    params += [param for each in docs if type(each) is doc.Lambda for param in each.params]
    own = names_in([*params, *(target for each in docs for target in targets_of(each))])
    return {each.name for each in docs if type(each) is doc.Id}.difference(own)


def _without_marks(text: str) -> str:
    def unmarked(match: re.Match[str]) -> str:
        return re.sub(r"(?:^|  )# fault: .*", "\0", match[0]) if match[0][0] == "#" else match[0]

    return re.sub(r" *\0", "", STRING_OR_COMMENT.sub(unmarked, text))
