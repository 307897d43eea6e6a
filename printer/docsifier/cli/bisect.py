"""`docsifier bisect`: find the first step of a trace whose IR fails a test."""

from __future__ import annotations

import dataclasses
import json
import os
import re
import shlex
import sys
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import click

from ..atomic import has_content
from ..dialects import format_of
from ..engine.formats import Input
from ..engine.tables import listed
from ..ir.verify import verify
from ..passes.reproducer import is_reproducer
from ..syntax.highlight import wants_colour
from ..tools.bisect import History, Version, first_change, histories
from ..tools.diff.text import counted, painted
from ..tools.files import InputError
from ..tools.reduce import ReduceError
from ..tools.reduce.processes import Outcome, ProcessTest
from ..tools.trace import Trace
from ..tools.trace.listing import Listing
from ..tools.trace.model import Program, differences
from .inputs import DIFFERS, OK, UNUSABLE, Reading, reads_programs
from .languages import Language
from .outputs import write_output
from .test_options import DISAGREES, SKIP, TVM_TESTS, TestOptions, stopping_on_signals, takes_a_test
from .trace import read_any_trace

_WIDEST_REASON = 160
_MARK = "docsifier bisect: the input of a pass"
_LOGGED = re.compile(r"^\[\d\d:\d\d:\d\d\] .*\n", re.MULTILINE)  # TVM's warnings


@dataclasses.dataclass(frozen=True, slots=True)
class _Answer:
    passes: bool | None
    """None if the test cannot tell."""
    said: str


class _Tester:
    def __init__(self, trace: Trace, testing: TestOptions, judge: ProcessTest, quiet: bool) -> None:
        self.answers: dict[Version, _Answer] = {}
        self._trace, self._testing, self._judge, self._quiet = trace, testing, judge, quiet

    def __call__(self, history: History, position: int) -> _Answer:
        version = history[position]
        if version not in self.answers:
            answer = self.answers[version] = self._ask(version.program.load())
            if not self._quiet:
                word = self.word_for(answer) if position or not self._testing.numbers or not answer.passes else "runs"
                reason = f": {answer.said.partition(chr(10))[0][:_WIDEST_REASON]}" if answer.passes is None else ""
                click.echo(painted(f"{_described(version, position)}: {word}{reason}", " ", False), err=True)
        return self.answers[version]

    def _ask(self, ir: object) -> _Answer:
        format = _language_of(self._trace).format
        if format is None:
            return self._answer(self._judge.run(self._trace.script(ir, show_meta=True) + "\n"))
        data = format.write(ir)
        # Until a log has dumped its whole module, only some functions are known, and any test would fail on the gaps.
        faults = verify(format.read(Input(data))) if isinstance(ir, tuple) else []
        if missing := next((each.message for each in faults if each.kind == "symbol"), None):
            return _Answer(None, f"the log has only some functions here: {missing}")
        return self._answer(self._judge.run(data))

    def _answer(self, outcome: Outcome) -> _Answer:
        numbers, said = (
            self._testing.numbers,
            _LOGGED.sub("", outcome.output).strip() if self._testing.numbers else outcome.output.strip(),
        )
        if numbers and outcome.status == UNUSABLE:
            raise InputError(said)
        if outcome.status is None:
            return _Answer(None, f"it took more than {outcome.seconds:.3g} s (see --timeout)")
        if outcome.status == SKIP or (numbers and outcome.status not in (OK, DISAGREES)):
            return _Answer(
                None,
                "building it crashed" if outcome.signal else said.splitlines()[-1] if outcome.status == 1 else said,
            )
        return _Answer(self._judge.objection(outcome) is None, said)

    def word_for(self, answer: _Answer) -> str:
        testing = self._testing
        words = ("agrees", "differs") if testing.numbers else ("passes", "fails")
        words = (
            ("crashes", "does not crash")
            if testing.crash
            else ("matches", "does not match")
            if testing.match
            else words
        )
        return "skipped" if answer.passes is None else words[not answer.passes]


def _language_of(trace: Trace) -> Language:
    return Language(None, next(filter(None, map(format_of, listed(trace.dialect))), None))


def _described(version: Version, position: int) -> str:
    is_input = not position and version.step.before is not None
    return f"{'before ' * is_input}step {version.step.number}, {version.step.name}"


@click.command("bisect")
@click.argument("source", metavar="TRACE")
@click.option(
    "--output", "-o", type=click.Path(dir_okay=False), help="Write a reproducer here: the pass and its input."
)
@click.option("--quiet", "-q", is_flag=True, help="Do not show each test.")
@reads_programs
@takes_a_test
def command(reading: Reading, testing: TestOptions, source: str, output: str | None, quiet: bool) -> int:
    """Find the first step of a recording or a log at which a test gives another answer, and show what it changed.

    With --numbers, that is the first step that computes something else. A test that exits with 125 skips its step.
    Exits 1 if there is such a step.
    """
    if not testing.numbers and not testing.is_the_user_s:
        raise click.UsageError("say what to test: give --numbers, --test or --test-py")
    trace = read_any_trace(source, reading)
    language = _language_of(trace)
    if testing.numbers and language.format is not None:
        raise InputError(f"{trace.name}: --numbers is for TVMScript, and this is {language.name}")
    if output and has_content(output) and not (is_reproducer(Path(output)) or language.may_replace(output, _MARK)):
        raise InputError(f"{output}: this holds something other than a reproducer, so it stays; name another --output")
    settings: dict[str, Any] = {}
    with ExitStack() as stack:
        stack.enter_context(stopping_on_signals())
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="docsifier-bisect-"))
        runner = stack.enter_context(closing(testing.runner(reading, f"{TVM_TESTS}:agrees", settings)))
        name = f"step{language.suffix}"
        judge = ProcessTest(runner, name, match=testing.match, crash=testing.crash, timeout=testing.timeout)
        tester, untested = _Tester(trace, testing, judge, quiet), list[str]()
        followed = [each for each in histories(trace) if len(each) > 1]
        try:
            for number, history in enumerate(followed):
                settings |= {"reference": os.path.join(folder, f"reference-{number}"), "is_first": not number}
                found = _search(history, tester, untested)
                if found is not None:
                    _report(trace, history, found, tester)
                    arguments = json.loads(Path(settings["reference"]).read_text()) if testing.numbers else {}
                    if output is not None and language.format is not None:
                        _save_input(language, history, found, output)
                    elif output is not None:
                        _save(trace, history, found, output, arguments, testing)
                    return DIFFERS
        except ReduceError as error:
            raise InputError(str(error)) from None
    return _report_none(trace, followed, tester, untested, testing)


def _search(history: History, tester: _Tester, untested: list[str]) -> range | None:
    """The positions in `history` that may be the first with another answer."""
    start = next((at for at in range(len(history)) if tester(history, at).passes is not None), len(history))
    if start:
        untested.append(_span(history, 0, min(start, len(history) - 1), tester))
    if start >= len(history) - 1:
        return None

    def differs(offset: int) -> bool | None:
        answer = tester(history, start + offset).passes
        return None if answer is None else answer != tester(history, start).passes

    found = first_change(len(history) - start, differs)
    if (
        found is None
        and (
            last := max(
                at for at, each in enumerate(history) if getattr(tester.answers.get(each), "passes", None) is not None
            )
        )
        < len(history) - 1
    ):
        untested.append(_span(history, last + 1, len(history) - 1, tester))
    return found and range(found.start + start, found.stop + start)


def _span(history: History, first: int, last: int, tester: _Tester) -> str:
    numbers = sorted({history[first].step.number, history[last].step.number})
    reason = tester(history, first).said.partition("\n")[0][:_WIDEST_REASON]
    return f"{'steps' if len(numbers) > 1 else 'step'} {' to '.join(map(str, numbers))} could not be tested: {reason}"


def _report(trace: Trace, history: History, found: range, tester: _Tester) -> None:
    listing = Listing(trace, colour=wants_colour(sys.stdout))
    last, answer = history[found[-1]], tester(history, found[-1])
    word, count = tester.word_for(answer), counted(len(tester.answers), "test")
    if len(found) == 1:
        lines = [f"Step {last.step.number}, {last.step.name}, is the first that {word} ({count})."]
    else:
        lines = [f"The first step that {word} is one of these, since all but the last were skipped ({count}):"]
        lines += [f"  {history[at].step.number}  {history[at].step.name}" for at in found]
    lines = [painted(line, "@", listing.colour) for line in lines]
    lines += [painted(f"  {line}", " ", False) for line in answer.said.splitlines()[-5:]]
    before = _input_of(history, found)
    for line in [*lines, "", *listing.diffs(differences(before, last.program), before, last.program)]:
        click.echo(line, color=listing.colour)


def _input_of(history: History, found: range) -> Program:
    before = history[found[0]].step.before
    return before if len(found) == 1 and before else history[found[0] - 1].program


def _save_input(language: Language, history: History, found: range, output: str) -> None:
    """A log in a format of its own tells which pass ran, but not how to run it."""
    names = ", ".join(history[at].step.name for at in found)
    data = language.written(_input_of(history, found).load(), output)
    write_output(output, language.with_comments(data, [_MARK, names], (_MARK,)))
    click.echo(f"\n{output} holds the input of {names}.")


def _save(
    trace: Trace, history: History, found: range, output: str, arguments: dict[str, Any], testing: TestOptions
) -> None:
    """With several steps in doubt, the first one's input and all their passes."""
    saved = trace.reproducer([history[at].step for at in found])
    write_output(output, dataclasses.replace(saved, arguments=arguments).file_text(output))
    given = [("--inputs", testing.inputs)] * bool(testing.inputs)
    given += [
        (f"--{name}", f"{dtype}={value:g}".lstrip("="))
        for name in ("rtol", "atol")
        for dtype, value in getattr(testing, name).items()
    ]
    shrink = ["docsifier", "reduce", output, "--numbers", *(word for pair in given for word in pair if word)]
    advice = (
        f"To shrink it:\n{shlex.join(shrink)}"
        if testing.numbers
        else f"To replay it:\n{shlex.join(['docsifier', 'opt', output])}"
    )
    click.echo(f"\n{output} holds the pass and its input. {advice}")


def _report_none(
    trace: Trace, followed: list[History], tester: _Tester, untested: list[str], testing: TestOptions
) -> int:
    answers = [each for each in tester.answers.values() if each.passes is not None]
    if not followed:
        click.echo("All steps agree: none of them changes the IR.")
        return OK
    if len(answers) < 2:
        raise InputError("\n".join([f"{trace.name}: too few steps could be tested", *untested]))
    count = counted(len(tester.answers), "test")
    if testing.numbers:
        click.echo(f"All steps {'that could be tested ' * bool(untested)}agree with the first ({count}).")
    else:
        words = " and then ".join(dict.fromkeys(map(tester.word_for, answers)))
        click.echo(
            f"No step changes the answer: from a module's first version to its last, the test {words} ({count})."
        )
    for line in untested:
        click.echo(painted(f"  {line}", " ", False))
    return OK
