"""`docsifier fmt`: read programs and print them again."""

from __future__ import annotations

import os
import sys
from typing import Any

import click

from ..api import script
from ..ir.equality import equal
from ..syntax.highlight import display
from ..tools.files import STDIN, InputError, Source, write_atomically
from ..tools.losses import first_loss
from .inputs import DIFFERS, OK, Reading, for_each_file, reads_programs


def _spelling(_ctx: click.Context, _param: click.Parameter, name: str | None) -> str | None:
    from ..dialects.tvmscript.spellings import spelling_named

    try:
        return name and str(spelling_named(name))
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


@click.command("fmt")
@click.argument("files", nargs=-1, required=True)
@click.option("--check", is_flag=True, help="Print nothing; exit 1 if a file would change.")
@click.option("--in-place", "-i", is_flag=True, help="Rewrite the files.")
@click.option("--width", type=click.IntRange(min=1), help="Wrap lines to this many columns, as black would.")
@click.option("--generic", is_flag=True, help="Print every node as a call of its constructor.")
@click.option("--no-sugar", is_flag=True, help="Print the long forms: no T.grid, no T.axis.remap, a root block.")
@click.option("--spelling", callback=_spelling, metavar="RELEASE", help="classic, 0.26, 0.27 or 0.27+pep695.")
@reads_programs
def command(
    reading: Reading, files: tuple[str, ...], check: bool, in_place: bool, no_sugar: bool, **options: Any
) -> int:
    """Format FILES. `-` is standard input, and .gz files are read too."""
    if check and in_place:
        raise click.UsageError("--check and --in-place exclude each other")
    if in_place and STDIN in files:
        raise click.UsageError("standard input cannot be rewritten in place")
    options["syntax_sugar"] = not no_sugar

    def format_file(path: str) -> int:
        source = reading.source(path)
        ir = reading.parse(source.text, source.name)
        text = script(ir, reading.dialects, **options)
        if not (check or in_place):
            display(text, sys.stdout)
        elif text != source.text.removesuffix("\n"):
            if check:
                click.echo(f"{source.name}: would change", err=True)
                return DIFFERS
            _rewrite(path, source, ir, text, reading)
        return OK

    return for_each_file(files, format_file)


def _rewrite(path: str, source: Source, ir: object, text: str, reading: Reading) -> None:
    """The original is about to go, so first make sure that the new text holds all that it did."""
    if not equal(reading.parse(text, f"{source.name} (formatted)"), ir):
        raise InputError(f"{source.name}: left as it is, since the formatted text would read as different IR")
    if loss := first_loss(source.text, text, reading.dialects):
        raise InputError(f"{source.name}:{loss[0]}: left as it is, since formatting would drop {loss[1]}")
    if not os.access(path, os.W_OK):
        raise InputError(f"{source.name}: left as it is, since it is read-only")
    try:
        write_atomically(path, source.encode(text + "\n"))
    except OSError as error:
        raise InputError(f"{source.name}: left as it is; cannot write: {(error.strerror or '').lower()}") from None
