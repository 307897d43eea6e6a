"""`docsifier fmt`: read programs and print them again."""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from itertools import chain, islice
from typing import Any

import click

from ..atomic import write_atomically
from ..dialects import conventions_of, recognise_binary
from ..engine import Options
from ..syntax.highlight import display
from ..tools.extract import IncompleteError, Snippet, some_programs
from ..tools.extract.choosing import pick, split_choice
from ..tools.extract.headers import heading
from ..tools.extract.preservation import check_rewrite
from ..tools.extract.splicing import (
    Edits,
    LeftAloneError,
    converted_imports,
    converts,
    formatted,
    in_its_margins,
    rewritten,
)
from ..tools.files import STDIN, InputError, read_source, reason_of
from .inputs import DIFFERS, OK, Reading, reads_programs, status_of
from .languages import Language


def _spelling(_ctx: click.Context, _param: click.Parameter, name: str | None) -> str | None:
    try:
        return name and str(conventions_of(None).spelling(name))
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


@click.command("fmt")
@click.argument("files", nargs=-1, required=True)
@click.option("--check", is_flag=True, help="Print nothing; exit 1 if a file would change.")
@click.option("--in-place", "-i", is_flag=True, help="Rewrite the scripts in the files, and nothing else.")
@click.option("--emit", metavar="FORMAT", help="script, or the dialect's own format: mlir or onnx.  [default: script]")
@click.option("--width", type=click.IntRange(min=1), help="Wrap lines to this many columns, as black would.")
@click.option("--generic", is_flag=True, help="Print every node as a call of its constructor.")
@click.option("--no-sugar", is_flag=True, help="Print the long forms: no T.grid, no T.axis.remap, a root block.")
@click.option("--spelling", callback=_spelling, metavar="RELEASE",
              help="classic, 0.26, 0.27 or 0.27+pep695. 0.27 upgrades; exit 1 if something cannot be.")  # fmt: skip
@reads_programs
def command(
    reading: Reading,
    files: tuple[str, ...],
    check: bool,
    in_place: bool,
    emit: str | None,
    no_sugar: bool,
    **given: Any,
) -> int:
    """Format the programs in FILES: scripts, logs, Markdown, Python, notebooks, patches, or folders of dumps.

    `-` is standard input, and .gz files are read too. FILE:N or FILE:LABEL takes only some of a file's programs.
    MLIR and ONNX print as script too. --in-place and --check keep each file in its own language.
    """
    if check and in_place:
        raise click.UsageError("--check and --in-place exclude each other")
    if in_place and any(split_choice(each)[0] == STDIN for each in files):
        raise click.UsageError("standard input cannot be rewritten in place")
    options = Options(syntax_sugar=not no_sugar, **given)
    if check or in_place:
        return max(status_of(_rewrite, path, reading, options, emit, write=in_place) for path in files)
    if emit not in (None, "script"):
        return _emit(files, reading, emit)
    return max(status_of(_print, path, reading, options) for path in files)


def _print(path: str, reading: Reading, options: Options) -> int:
    snippets = reading.stream(path)
    first = list(islice(snippets, 2))
    headed = len(first) > 1 or (first[0].label is not None and split_choice(path)[1] is None)

    def show(number: int, snippet: Snippet) -> int:
        text = formatted(snippet, options)
        display(f"{heading(number, snippet.title)}\n{text}\n" if headed else text, sys.stdout)
        return _report(snippet, snippet.gaps, options)

    return max(status_of(show, *each) for each in enumerate(chain(first, snippets), 1))


def _emit(files: tuple[str, ...], reading: Reading, name: str | None) -> int:
    written = 0

    def show(snippet: Snippet, is_headed: bool) -> int:
        nonlocal written
        language = Language().named(name, snippet.ir, snippet.filename)
        data, format = language.written(snippet.ir, snippet.filename), language.format
        assert format is not None
        if isinstance(data, bytes) and (written or sys.stdout.isatty()):
            raise InputError(f"{snippet.filename}: {name} is binary, so send one program to a file, with >")
        if isinstance(data, str) and (written or (is_headed and snippet.label)):
            data = f"{format.heading(snippet.label, snippet.when, snippet.failure is not None)}\n{data}"
        click.echo(data, nl=isinstance(data, str) and is_headed and snippet.label is not None)
        written += 1
        return OK

    def show_all(path: str) -> int:
        return max(status_of(show, each, split_choice(path)[1] is None) for each in reading.stream(path))

    return max(status_of(show_all, path) for path in files)


def _report(snippet: Snippet, gaps: list[IncompleteError], options: Options) -> int:
    """The gaps, and what the spelling cannot express."""
    left = () if options.spelling is None else snippet.conventions.not_converted(snippet.ir, options.spelling)
    problems = [*map(str, gaps), *(f"{snippet.filename}:{line or snippet.line}: {message}" for line, message in left)]
    for problem in problems:
        click.echo(problem, err=True)
    return DIFFERS if problems else OK


def _rewrite(argument: str, reading: Reading, options: Options, emit: str | None, *, write: bool) -> int:
    from ..tools.extract.notebooks import cells_of, edits_of_json  # printing need not wait for it

    path, choice = split_choice(argument)
    first = next(reading.stream(path)) if path != STDIN and os.path.isfile(path) and _may_be_binary(path) else None
    if first is not None and first.format is not None and first.format.comment is None:
        _keep_language(first, options, emit)
        _ = first.ir
        return OK  # it has no layout
    source = read_source(path, reading.limits)
    snippets = list(some_programs(source.lines, reading.dialects, source.name, reading.limits))
    chosen = snippets if choice is None else list(pick(snippets, choice, source.name))
    _keep_language(chosen[0], options, emit)
    if all(each.found_in == "patch" for each in chosen):
        raise LeftAloneError(chosen[0], "a patch would no longer apply if it were formatted")
    statuses, affected, to_format = [OK], set[Snippet](), dict[str, list[Snippet]]()
    for snippet in chosen:
        if snippet.found_in != "patch":
            to_format.setdefault(snippet.filename, []).append(snippet)
            affected.add(snippet)

    def edits_of(name: str, text: str) -> Edits:
        """For the file, or for a cell of a notebook."""
        edits, lines = Edits(), text.split("\n")
        statuses.extend(status_of(_edit, each, text, lines, options, edits) for each in to_format.get(name, ()))
        if imports := converted_imports(text, snippets, options):
            affected.update(each for each in snippets if each.found_in == "python")
        return edits | imports

    if (cells := cells_of(source.text, source.name)) is None:
        edits = edits_of(source.name, source.text)
    else:
        edits = edits_of_json(source.text, [(cell, edits_of(cell.name, cell.python)) for cell in cells])
    if not edits:
        return max(statuses)
    if not write:
        click.echo(f"{source.name}: would change", err=True)
        return max(*statuses, DIFFERS)
    if max(statuses) != OK:
        raise InputError(f"{source.name}: left as it is")
    if chosen[0].format is None:
        check_rewrite(source.name, source.text, source.with_edits(edits), snippets, affected, options)
    if not os.access(path, os.W_OK):
        raise InputError(f"{source.name}: left as it is, since it is read-only")
    try:
        write_atomically(path, source.edited(edits))
    except OSError as error:
        raise InputError(f"{source.name}: left as it is; cannot write: {reason_of(error)}") from None
    return OK


def _may_be_binary(path: str) -> bool:
    with suppress(OSError), open(path, "rb") as file:
        return recognise_binary(file.read(16), path) is not None
    return False


def _keep_language(snippet: Snippet, options: Options, emit: str | None) -> None:
    own = "script" if snippet.format is None else snippet.format.name
    if emit not in (None, own) or (snippet.format is not None and converts(options)):
        asked = f"--emit {emit}" if emit not in (None, own) else "an option for scripts"
        raise LeftAloneError(snippet, f"it is {own}, which {asked} would change; print to another file instead")


def _edit(snippet: Snippet, whole: str, lines: list[str], options: Options, edits: Edits) -> int:
    """Add an edit, if the snippet needs one. A file that is only a script loses the blank lines around it."""
    status = _report(snippet, [] if snippet.found_in == "python" or snippet.truncated else snippet.gaps, options)
    text, first, last = rewritten(snippet, options), snippet.line, snippet.end_line
    if snippet.found_in == "script":
        edits |= {} if text == whole.removesuffix("\n") else {(1, len(lines)): text + "\n"}
    elif (text := in_its_margins(text, snippet, lines)) != "\n".join(lines[first - 1 : last]):
        edits[first, last] = text
    return status
