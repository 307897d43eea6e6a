"""`reduce --report`: writing a result as a Python file that fails with TVM alone."""

from __future__ import annotations

import re
import shlex
import sys
from contextlib import closing

import click

from ..passes import Reproducer
from ..tools.files import InputError
from ..tools.reduce.commands import CommandRunner
from ..tools.reduce.processes import Outcome, ProcessTest, signal_name
from .outputs import is_replaceable, write_output
from .test_options import TestOptions

_MARK = "# written by docsifier reduce"
_FRAME = re.compile(r"\A.*^  File [^\n]*\n(?:    [^\n]*\n)*", re.DOTALL | re.MULTILINE)


def check_report(report: str, testing: TestOptions) -> None:
    """Before a long reduction."""
    if testing.is_the_user_s or testing.numbers:
        raise click.UsageError("--report is for a pass that fails, with no --test, --test-py or --numbers")
    if not is_replaceable(report, _MARK):
        raise InputError(f"{report}: this is no earlier report, so it stays; name another --report")


def _error(outcome: Outcome) -> str:
    """What follows Python's traceback."""
    if outcome.signal is not None:
        return f"the process dies by {signal_name(outcome.signal)}"
    return _FRAME.sub("", outcome.output).strip() if outcome.status else ""


def write_report(report: str, ir: object, saved: Reproducer, timeout: float | None) -> None:
    """The file is run first: TVM's parser may refuse the script, or read it as a module that does not fail."""
    from ..bridges.tvm.bug_reports import bug_reports, with_outcome

    try:
        as_script, as_json = bug_reports(ir, saved)
    except ValueError as error:
        raise InputError(f"cannot write {report}: {error}") from None
    with closing(CommandRunner(shlex.quote(sys.executable))) as runner:
        errors = [_error(ProcessTest(runner, "report.py", timeout=timeout).run(text)) for text in (as_script, as_json)]
    if not errors[1]:
        raise InputError(f"cannot write {report}: with TVM alone, the result does not fail")
    is_alike = errors[0].partition("\n")[0] == errors[1].partition("\n")[0]
    text = with_outcome(as_script, errors[0]) if is_alike else with_outcome(as_json, errors[1])
    write_output(report, f"{_MARK}\n{text}")
    click.echo(f"{report}: runs with TVM alone", err=True)
