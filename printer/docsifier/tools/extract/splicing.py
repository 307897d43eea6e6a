"""Formatting a program where it stands in its file, without losing or changing anything else."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from ...engine import Options, printing
from ...engine.origin import Origin
from ...engine.tables import Tables
from ...ir.equality import equal
from ...ir.markers import FreeName
from ...ir.verify import Diagnostic, verify
from ...syntax import doc
from ...syntax.errors import ParseError
from ...syntax.parse import parse_script
from ...syntax.scanning import STRING_OR_COMMENT, inside_strings
from ..files import InputError
from ..losses import first_loss
from .blocks import indent_of
from .context import Context, bound_in
from .snippet import Snippet

_BUILT_IN = frozenset({"range", "float", "int"})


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
    text = printing.script(snippet.ir, snippet.dialect, options)
    if snippet.surroundings is not None and "# fault: " in text and not faults_of(snippet, snippet.ir):
        return _without_marks(text)
    return text


def respelled(snippet: Snippet, file_lines: Sequence[str], options: Options) -> str:
    """What the snippet's lines of the file become. Raises LeftAloneError."""
    old = file_lines[snippet.line - 1 : snippet.end_line]
    margins = [line[: snippet.origin.margin(number)] for number, line in enumerate(old, 1)]
    for number, (line, margin, kept) in enumerate(zip(old, margins, snippet.text.split("\n"), strict=True)):
        if margin.strip(" \t\xa0>") or "".join(line[len(margin) :].split()) != "".join(kept.split()):
            raise LeftAloneError(snippet, "formatting would drop what the log adds to this line", snippet.line + number)
    context = snippet.surroundings
    text = _in_python(snippet, context, options) if isinstance(context, Context) else formatted(snippet, options)
    margin = max(margins, key=len)
    quoted = inside_strings(text)
    # In Python a string holds its own indentation, so only that of the Markdown around it goes back.
    outer = margin[: context.margin] if isinstance(context, Context) else margin
    lines = [(outer if number in quoted else margin) + line for number, line in enumerate(text.split("\n"))]
    return "\n".join(line if line != margin or number in quoted else line.rstrip() for number, line in enumerate(lines))


def check_nothing_is_lost(snippet: Snippet, again: Snippet | None, options: Options) -> None:
    """`again` is what the rewritten file has in the snippet's place. Raises LeftAloneError."""
    try:
        expected = _converted(snippet, options)
        same = again is not None and equal(again.ir, expected)
    except ParseError:
        same = False
    if again is None or not same:
        raise LeftAloneError(snippet, "the formatted text would read as different IR")
    if loss := first_loss(snippet.text, again.text, snippet.dialect):
        raise LeftAloneError(snippet, f"formatting would drop {loss[1]}", snippet.line + loss[0] - 1)


def _converted(snippet: Snippet, options: Options) -> object:
    ir = snippet.ir
    for dialect in Tables(snippet.dialect).dialects if options.spelling is not None else ():
        for convert in dialect.converters:
            ir = convert(ir, options)
    return ir


def _in_python(snippet: Snippet, context: Context, options: Options) -> str:
    """The definition alone, in the file's own prefixes and indentation, with constants still by name."""
    ir = replace(snippet, surroundings=replace(context, constants={}), origin=Origin(snippet.line)).ir
    used = set(re.findall(r"\b(\w+)\.", snippet.text))
    names = sorted(context.aliases, key=lambda name: name in used)
    prefixes = {context.aliases[name]: name for name in names if "." not in context.aliases[name]}
    prefixes.pop("tvm", None)
    step = _indentation_in(snippet.text)
    width = options.width and max(1, options.width - snippet.origin.margin(1))
    try:
        options = options.updated(prefixes=prefixes, indent_spaces=4 if "\t" in step else len(step), width=width)
    except ValueError:
        raise LeftAloneError(snippet, "the aliases of its imports clash with the usual prefixes") from None
    text = _without_marks(printing.script(ir, snippet.dialect, options))
    text = _with_decorator_of(snippet.text, _definition_in(text), options)
    if missing := sorted(_outer_names(text) - _outer_names(snippet.text) - context.visible - _BUILT_IN):
        raise LeftAloneError(snippet, f"the formatted text needs '{missing[0]}', which the file does not define")
    if "\t" not in step:
        return text
    quoted = inside_strings(text)
    return "\n".join(
        line if number in quoted else "\t" * (indent_of(line) // 4) + line.lstrip()
        for number, line in enumerate(text.split("\n"))
    )


def _indentation_in(text: str) -> str:
    """That of the first statement in the definition."""
    body = doc.code(getattr(parse_script(text)[-1], "body", ()))
    line = text.split("\n")[body[0].position[0] - 1] if body else ""
    return line[: indent_of(line)] or "    "


def _definition_in(text: str) -> str:
    """The text without the banner, the declarations and the table above its definition, or the note below."""
    lines, quoted = text.split("\n"), inside_strings(text)
    first = next((i for i, line in enumerate(lines) if i not in quoted and line.startswith(("@", "# symbol: "))), 0)
    while lines[-1].startswith("# Metadata omitted") or not lines[-1]:
        lines.pop()
    return "\n".join(lines[first:])


def _with_decorator_of(old: str, new: str, options: Options) -> str:
    """Keep decorators such as `@tvm.script.ir_module`, whose usual spelling the file may have no import for."""
    heads = [re.search(r"^(?:def|class) ", each, re.MULTILINE) for each in (old, new)]
    if options.spelling is not None or heads[0] is None or heads[1] is None or "#" in old[: heads[0].start()]:
        return new
    kept_comment = "".join(re.findall(r"  #.*", new[: heads[1].start()])[:1])
    head, _, body = new[heads[1].start() :].partition("\n")
    return f"{old[: heads[0].start()]}{head}{kept_comment}\n{body}"


def _outer_names(text: str) -> set[str]:
    """The names that a definition takes from outside."""
    stmts = parse_script(text)
    lambdas = [each for each in doc.walk(stmts) if isinstance(each, doc.Lambda)]
    own = {name for scope in [*stmts, *lambdas] for name in bound_in(scope)}
    return {each.name for each in doc.walk(stmts) if isinstance(each, doc.Id)} - own


def _without_marks(text: str) -> str:
    def unmarked(match: re.Match[str]) -> str:
        return re.sub(r"(?:^|  )# fault: .*", "\0", match[0]) if match[0][0] == "#" else match[0]

    return re.sub(r" *\0", "", STRING_OR_COMMENT.sub(unmarked, text))
