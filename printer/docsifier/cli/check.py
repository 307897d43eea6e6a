"""`docsifier check`: read programs, round-trip them, and list their faults."""

from __future__ import annotations

import click

from ..api import assert_roundtrip
from ..ir.verify import Diagnostic, verify
from ..syntax.errors import point_at
from .inputs import DIFFERS, OK, Reading, for_each_file, reads_programs


@click.command("check")
@click.argument("files", nargs=-1, required=True)
@reads_programs
def command(reading: Reading, files: tuple[str, ...]) -> int:
    """Check that FILES read, survive a round trip, and have no faults of scope or shape."""

    def check_file(path: str) -> int:
        source = reading.source(path)
        ir = reading.parse(source.text, source.name)
        if verify(ir):
            ir = reading.parse(source.text, source.name, spans=True)  # slower, but it gives columns
        problems = [_located(each, source.name, source.text) for each in verify(ir)]
        try:
            assert_roundtrip(ir, reading.dialects)
        except AssertionError as error:
            problems.append(f"{source.name}: {error}")
        for problem in problems:
            click.echo(problem)
        count = len(problems)
        click.echo(f"{source.name}: {f'{count} fault' + 's' * (count > 1) if count else 'ok'}")
        return DIFFERS if problems else OK

    return for_each_file(files, check_file)


def _located(diagnostic: Diagnostic, name: str, text: str) -> str:
    span = diagnostic.span
    if span is None:
        return f"{name}: {diagnostic}"
    return f"{diagnostic}\n{point_at(text, (span.line, span.column, span.end_line, span.end_column))}"
