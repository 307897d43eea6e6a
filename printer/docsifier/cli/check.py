"""`docsifier check`: read programs, round-trip them, and list their faults."""

from __future__ import annotations

from dataclasses import replace
from itertools import chain, islice

import click

from ..api import assert_reads_back
from ..bridges.names import missing_names_in_text
from ..engine import script_if_sound
from ..ir.verify import Diagnostic, has_lints
from ..tools.extract import Snippet
from ..tools.extract.splicing import faults_of
from .inputs import DIFFERS, OK, Reading, reads_programs, status_of


@click.command("check")
@click.argument("files", nargs=-1, required=True)
@reads_programs
def command(reading: Reading, files: tuple[str, ...]) -> int:
    """Check that the programs in FILES are whole, survive a round trip, and have no faults of scope or shape.

    With TVM installed, a name that it lacks is a fault too. Python that TVM's parser refuses gets a note.
    """
    return max(status_of(_check_file, path, reading) for path in files)


def _check_file(path: str, reading: Reading) -> int:
    snippets = reading.stream(path)
    first = list(islice(snippets, 2))
    alone = len(first) == 1 and first[0].label is None
    return max(status_of(_check, snippet, alone, reading) for snippet in chain(first, snippets))


def _check(snippet: Snippet, alone: bool, reading: Reading) -> int:
    name = snippet.filename if alone else f"{snippet.filename}:{snippet.line}: {snippet.title}"
    snippet = replace(snippet, memo={})  # the printed text has most lines of the input
    ir = snippet.ir
    text = script_if_sound(ir, snippet.dialect)
    if (faults := _faults(snippet, ir, is_sound=text is not None and not has_lints(ir))) and snippet.format is None:
        faults = _faults(snippet, snippet.parse(spans=True))  # slower, but it gives columns
    for note in (each for each in faults if each.severity == "note"):
        click.echo(_located(replace(note, message=f"note: {note.message}"), snippet))
    problems = [*map(str, snippet.gaps), *(_located(each, snippet) for each in faults if each.severity != "note")]
    try:
        assert_reads_back(ir, snippet.dialect if text else reading.dialects, text=text, memo=snippet.memo)
    except AssertionError as error:
        problems.append(f"{name}: {error}")
    for problem in problems:
        click.echo(problem)
    count = len(problems)
    click.echo(f"{name}: {f'{count} fault' + 's' * (count > 1) if count else 'ok'}")
    return DIFFERS if problems else OK


def _faults(snippet: Snippet, ir: object, *, is_sound: bool = False) -> list[Diagnostic]:
    if snippet.format is not None:
        own = [each for each in faults_of(snippet, ir) if each.kind != "symbol" or not snippet.partial]
        return own or list(snippet.format.faults(ir))
    texts = snippet.text, snippet.surroundings.text if snippet.surroundings else ""
    own = [] if is_sound else faults_of(snippet, ir)
    return own + missing_names_in_text(ir, *texts) + snippet.conventions.notes(ir, *texts)


def _located(diagnostic: Diagnostic, snippet: Snippet) -> str:
    if diagnostic.span is None or not snippet.text:
        return f"{snippet.filename}: {replace(diagnostic, span=None)}"
    return f"{diagnostic}\n{snippet.point_at(diagnostic.span)}"
