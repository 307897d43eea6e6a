"""`docsifier trace`: which pass changed what."""

from __future__ import annotations

import shutil
import sys
from collections.abc import Iterable, Iterator
from typing import TypeVar

import click

from ..syntax.highlight import display, wants_colour
from ..tools.diff.text import painted
from ..tools.extract import Snippet
from ..tools.files import STDIN, Abridge, InputError, name_of
from ..tools.trace import Trace
from ..tools.trace.folder import belongs_to, is_trace_folder, read_folder
from ..tools.trace.listing import Listing, amount, summary
from ..tools.trace.logs import read_log
from ..tools.trace.queries import diverge, find
from ..tools.trace.report import TITLE, html_report
from .inputs import DIFFERS, OK, UNUSABLE, Reading, complain, reads_programs
from .outputs import is_replaceable, overwrites, write_output

T = TypeVar("T")


@click.command("trace")
@click.argument("source", metavar="LOG|FOLDER")
@click.option("--diff", "diffs", is_flag=True, help="Show the structural diff of each change.")
@click.option("--function", "-f", metavar="NAME", help="Only this function. It combines with every other option.")
@click.option("--find", "text", metavar="TEXT", help="Name the passes that introduced or removed this text.")
@click.option("--show", "number", type=click.IntRange(min=0), metavar="N",
              help="Print the module after step N; 0 is the first input.")  # fmt: skip
@click.option("--against", "other", metavar="OTHER", help="Show where this run and another first diverge.")
@click.option("--html", "page", metavar="FILE", help="Write a report that needs only a browser.")
@click.option("--context", "-U", type=click.IntRange(min=0), default=1, show_default=True, metavar="LINES",
              help="Unchanged lines around each change.")  # fmt: skip
@click.option("--all", "everything", is_flag=True, help="List unchanged steps too, and cut nothing short.")
@reads_programs
def command(
    reading: Reading,
    source: str,
    diffs: bool,
    function: str | None,
    text: str | None,
    number: int | None,
    other: str | None,
    page: str | None,
    context: int,
    everything: bool,
) -> int:
    """List the passes that changed something, in a log, a folder of dumps or a recording by `docsifier run`.

    After a function, +2 -1 ~3 means that two places were inserted, one removed and three replaced.
    Exits 1 if --against finds a divergence, or --find finds nothing.
    """
    views = {"--find": text, "--show": number, "--against": other, "--html": page}
    chosen = [option for option, value in views.items() if value is not None]
    if len(chosen) > 1 or (diffs and (text is not None or number is not None)):
        raise click.UsageError(f"{' and '.join(chosen + ['--diff'] * diffs)} exclude each other")
    if text == "":
        raise click.UsageError("--find needs some text")
    if source == other == STDIN:
        raise click.UsageError("standard input can be read only once")
    if page is not None and (
        belongs_to(source, page) if is_trace_folder(source) else overwrites(page, source, reading)
    ):
        raise click.UsageError("--html would overwrite the input")
    if page is not None and not is_replaceable(page, TITLE):
        raise click.UsageError(f"--html would overwrite {page}, which is not an earlier report")
    trace = read_any_trace(source, reading)
    traces = [trace] if other is None else [trace, read_any_trace(other, reading)]
    if function is not None and not any(function in each.functions() for each in traces):
        trace.require(function)
    listing = Listing(
        trace, function, wants_colour(sys.stdout), context, everything, shutil.get_terminal_size().columns
    )
    if number is not None:
        return _show(trace, number, function)
    if page is not None:
        status = _write_page(trace, page, function, reading)
    elif other is not None:
        status = _compare(listing, traces[1])
    elif text is not None:
        status = _find(listing, text)
    else:
        status = _list(listing, diffs)
    unreadable = [step.note for each in traces for step in each.steps if step.outcome == "unreadable"]
    for note in unreadable:
        complain(painted(note, " ", False))
    return UNUSABLE if unreadable else status


def _with_progress(items: Iterable[T], what: str) -> Iterator[T]:
    """On a terminal, a line that counts the items and then goes away."""
    if not sys.stderr.isatty():
        yield from items
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    columns = (what, BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
        yield from progress.track(items)


def read_any_trace(source: str, reading: Reading) -> Trace:
    if is_trace_folder(source):
        return read_folder(source, reading.dialects, reading.limits)

    def dumps(abridge: Abridge) -> Iterable[Snippet]:
        return _with_progress(reading.stream(source, abridge), "Reading dumps")

    return read_log(dumps, name_of(source), reading.dialects)


def _echo(lines: Iterable[str], listing: Listing) -> None:
    for line in lines:
        click.echo(line, color=listing.colour)


def _list(listing: Listing, diffs: bool) -> int:
    for step in _with_progress(listing.trace.changed(listing.function), "Comparing"):  # the slow part, done ahead
        for name in listing.named_in(step):
            amount(listing.trace, *step.versions(name))
    _echo(listing.steps(diffs=diffs), listing)
    return OK


def _find(listing: Listing, text: str) -> int:
    trace = listing.trace
    found = list(find(trace, text, listing.function, _with_progress(trace.programs(), "Searching")))
    _echo(listing.occurrences(found), listing)
    if not found:
        click.echo(
            f"{trace.name}: no step has {text!r}{f' in {listing.function}' if listing.function else ''}", err=True
        )
    return OK if found else DIFFERS


def _compare(listing: Listing, other: Trace) -> int:
    found = diverge(listing.trace, other, listing.function)
    if found is None:
        counts = f"{len(listing.trace.steps):,} and {len(other.steps):,}"
        click.echo(f"The runs do not diverge, in their {counts} steps.")
    else:
        _echo(listing.divergence(found, other), listing)
    remarks = listing.trace.remarks + other.remarks
    _echo((painted(remark, "#", listing.colour) for remark in dict.fromkeys(remarks)), listing)
    return OK if found is None else DIFFERS


def _show(trace: Trace, number: int, function: str | None) -> int:
    step = trace.step(max(number, 1))
    program = step.program if number else step.before or step.after
    if program is None:
        raise InputError(step.note or f"{trace.name}: step {step.number}, {step.name}, has no module")
    if function is not None and function not in program.parts:
        raise InputError(f"{trace.name}: there is no function '{function}' at step {number}")
    if number and step.outcome != "done":
        click.echo(painted(f"step {number}, {step.name}, has no result; this is its input", " ", False), err=True)
    ir = (program if function is None else program.parts[function]).load()
    display(trace.script(ir, show_meta=not sys.stdout.isatty()), sys.stdout)
    return OK


def _write_page(trace: Trace, page: str, function: str | None, reading: Reading) -> int:
    html = html_report(trace, _with_progress(trace.steps, "Writing the report"), function, reading.dialect_references)
    if page == STDIN:
        click.echo(html.encode(), nl=False)
        return OK
    write_output(page, html)
    click.echo(f"{page}: {summary(trace)}")
    return OK
