"""`docsifier reduce`: shrink a program for as long as a test holds."""

from __future__ import annotations

import dataclasses
import os
import re
import shlex
import sys
import warnings
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, get_args

import click

from ..api import fingerprint
from ..atomic import has_content, is_special
from ..bridges.replaying import is_well_formed
from ..passes import Reproducer
from ..tools.diff.text import counted
from ..tools.extract.choosing import split_choice
from ..tools.files import STDIN, InputError
from ..tools.reduce import FlakyTestWarning, NotInterestingError, Progress, ReduceError, reduce_with_passes
from ..tools.reduce.processes import Outcome, ProcessTest
from ..tools.reduce.search import Traversal
from ..tools.trust import is_signed, signed
from . import opt
from .bug_report import check_report, write_report
from .inputs import DIFFERS, OK, Reading, reads_programs
from .languages import Language
from .outputs import INTERRUPTED, overwrites, write_output
from .pass_specs import qualified, read_input, resolve_passes, saved_specs, split_specs
from .test_options import TVM_TESTS, TestOptions, stopping_on_signals, takes_a_test

_QUIET_SECONDS = 30  # off a terminal, the longest time between two lines of progress
_PASSES_COMMENT = "passes: "
_MARK = "docsifier reduce: from the input "
_REPORT = re.compile(r"^(pass '[^']*'|the pipeline) (?:.*:\n(?:.*?:\d+: )?)?(.*)", re.MULTILINE)
"""Who failed, and why: on that line or, for a list of diagnostics, on the next."""
_PLACE = re.compile(r"^  raised at .*", re.MULTILINE)
_VARYING = re.compile(r"""'[^']*'|"[^"]*"|0x[0-9a-f]+|\d+""")
_TELLING_LENGTH = 100  # the rest of a message tends to quote the program


@dataclasses.dataclass(frozen=True, slots=True)
class _Form:
    """How a program and its passes are written: as a reproducer if the input was one."""

    language: Language
    saved: Reproducer | None
    mark: str
    """The comment by which a later run knows a result of this input."""
    signs: bool
    """Whether the input is this user's own, as the result then is."""
    stale: tuple[str, ...]
    """How the comments begin that an earlier run has left in the input."""

    def candidate(self, ir: object, passes: Sequence[str]) -> str | bytes:
        """It does not quote the error, which a test that searches the file would find."""
        return self._text(ir, passes, "candidate", self.saved and dataclasses.replace(self.saved, error=""))

    def result(self, ir: object, passes: Sequence[str], path: str) -> str | bytes:
        noted = [_PASSES_COMMENT + " ".join(",".join(passes).splitlines())] if passes and not self.saved else []
        return self._text(ir, passes, path, self.saved, *noted, self.mark)

    def _text(self, ir: object, passes: Sequence[str], path: str, saved: Reproducer | None, *top: str) -> str | bytes:
        text = self.language.with_comments(self.language.written(ir, path), top, self.stale)
        if not saved or not passes or isinstance(text, bytes):
            return text
        saved = dataclasses.replace(saved, text=text, passes=tuple(passes), signature="")
        return (signed(saved) if self.signs else saved).file_text(path)


class _Saver:
    """Writes each better result to the output, and shows how the reduction stands."""

    def __init__(self, form: _Form, output: str, quiet: bool, stack: ExitStack) -> None:
        self.latest: Progress | None = None
        self._form = form
        self._output = output
        self._quiet = quiet
        self._sizes: list[str] = []
        self._shown_at = 0.0
        self._status = None
        if not quiet and sys.stderr.isatty():
            from rich.console import Console

            self._status = stack.enter_context(Console(stderr=True).status("testing the input"))

    def __call__(self, progress: Progress) -> None:
        latest = self.latest
        better = latest is None or progress.best is not latest.best or progress.passes is not latest.passes
        if better:
            self._save(self._form.result(progress.best, progress.passes, self._output))
        self.latest = progress
        line = f"{self._sizes[-1]}; {self._effort()}"
        if self._status is not None:
            self._status.update(line)
        elif not self._quiet and (better or progress.seconds > self._shown_at + _QUIET_SECONDS):
            self._shown_at = progress.seconds
            click.echo(line, err=True)

    def summary(self) -> str:
        return f"{self._output}: {self._sizes[-1]}, from {self._sizes[0]}; {self._effort()}"

    def _effort(self) -> str:
        assert self.latest is not None
        return f"{counted(self.latest.tests, 'test')} in {self.latest.seconds:.1f} s"

    def _save(self, text: str | bytes) -> None:
        write_output(self._output, text)
        if isinstance(text, bytes):
            self._sizes[1:] = [counted(len(text), "byte")]
            return
        comment = self._form.language.comment or ""
        lines = sum(not line.startswith(comment) for line in map(str.strip, text.split("\n")) if line)
        size = len(text.encode("utf-8", "backslashreplace"))
        self._sizes[1:] = [f"{counted(lines, 'line')} ({size:,} bytes)"]


@click.command("reduce")
@click.argument("file")
@click.option("--output", "-o", type=click.Path(dir_okay=False),
              help="Keep the best result here: a new file, or an earlier result of FILE.  "
              "[default: FILE's name, with .reduced]")  # fmt: skip
@click.option("--report", type=click.Path(dir_okay=False), metavar="FILE.py",
              help="Also write the result for a bug report: Python that needs TVM alone.")  # fmt: skip
@click.option("--passes", "-p", "specs", multiple=True, metavar="PASS,...",
              help="Shrink this list too. Without a test, it has to fail as it does on the input.")  # fmt: skip
@click.option("--jobs", "-j", type=click.IntRange(min=1), default=1, help="Run this many tests at once.")
@click.option("--traversal", type=click.Choice(get_args(Traversal)), default="single-path", show_default=True,
              help="multi-path tests more, and may end smaller.")  # fmt: skip
@click.option("--max-tests", type=click.IntRange(min=1), help="Stop after this many tests.")
@click.option("--resume", is_flag=True, help="Start from the output, if it exists.")
@click.option("--quiet", "-q", is_flag=True, help="Show no progress.")
@reads_programs
@takes_a_test
def command(
    reading: Reading,
    testing: TestOptions,
    file: str,
    output: str | None,
    report: str | None,
    specs: tuple[str, ...],
    resume: bool,
    quiet: bool,
    **options: Any,
) -> int:
    """Shrink the program in FILE for as long as a test finds it interesting, which by default means exit status 0.

    A failed recording, or a reproducer, needs no test. The output always holds the best result so far. It and the
    candidates are in the input's language: script, MLIR or ONNX.
    """
    if output is not None:
        _check_output(reading, file, output)
    if report is not None:
        check_report(report, testing)
    replays = not testing.is_the_user_s
    passes = qualified(specs) if replays else split_specs(specs)
    if replays:
        resolve_passes(passes)  # a wrong name is not the failure to keep
    try:
        ir, saved, language = read_input(reading, file)
        if language.format is not None and (testing.numbers or report):
            raise InputError(f"{file}: --numbers and --report are for TVMScript, and this is {language.name}")
        if output is None:
            _check_output(reading, file, output := _default_output(file, language))
        if output == report:
            raise InputError(f"{report}: this is no earlier report, so it stays; name another --report")
        mark = _MARK + fingerprint((ir, saved and saved.passes))
        if not language.may_replace(output, mark):
            raise InputError(f"{output}: this is no earlier result of {file}, so it stays; name another --output")
        source = output if resume and has_content(output) else file
        if source == output:
            ir, saved, _ = read_input(reading, output)
            passes = _passes_left(language, output, passes, saved)
        if saved is not None and not passes:
            passes = saved_specs(saved, source) if replays else list(saved.passes)
    except click.UsageError as error:  # it gives the command that names a reproducer's imports
        output = output or _default_output(file, Language())
        advice = error.message.replace("docsifier opt ", f"docsifier reduce -o {shlex.quote(output)} ", 1)
        raise click.UsageError(advice) from None
    if replays and not passes:
        raise click.UsageError("say what to keep: give --test, --test-py or --passes")
    stale = (_MARK, _PASSES_COMMENT) if source == output else (_MARK,)
    form = _Form(language, saved, mark, replays and saved is not None and is_signed(saved), stale)
    for_tvm = replays and language.format is None and (testing.numbers or any(map(opt.is_for_tvm, passes)))
    built_in = (
        f"{TVM_TESTS}:{'changes_numbers' if testing.numbers else 'fails'}" if for_tvm else f"{opt.__name__}:replay"
    )
    runner = testing.runner(reading, built_in, {"well_formed": for_tvm and is_well_formed(ir)})
    signature = _failure if replays and not testing.numbers else None
    judge = ProcessTest(
        runner,
        f"candidate{_suffix(file, language)}",
        match=testing.match,
        crash=testing.crash,
        timeout=testing.timeout,
        signature=signature,
    )
    saver = None
    try:
        with ExitStack() as stack:
            saver = _Saver(form, output, quiet, stack)
            stack.enter_context(stopping_on_signals())
            caught = stack.enter_context(warnings.catch_warnings(record=True))
            warnings.simplefilter("always", FlakyTestWarning)
            executor = stack.enter_context(ThreadPoolExecutor(options["jobs"]))
            stack.callback(executor.shutdown, wait=False, cancel_futures=True)
            stack.enter_context(closing(runner))  # before the threads are awaited, since they wait for its processes
            ir, passes = reduce_with_passes(
                ir, passes, lambda ir, passes: judge(form.candidate(ir, passes), passes),
                dialect=reading.dialects, executor=executor, on_progress=saver, **options,
            )  # fmt: skip
    except ReduceError as error:
        raise InputError(f"{source}: {error}" if isinstance(error, NotInterestingError) else str(error)) from None
    except KeyboardInterrupt:
        kept = f". {saver.summary()}\nAdd --resume to go on from there." if saver and saver.latest else ""
        click.echo(f"interrupted{kept}", err=True)
        return INTERRUPTED
    for warning in caught:
        click.echo(f"warning: {warning.message}", err=True)
    if not quiet:
        capped = saver.latest and options["max_tests"] and saver.latest.tests >= options["max_tests"]
        click.echo(
            saver.summary() + ("\nStopped at --max-tests; --resume may get further." if capped else ""), err=True
        )
    if specs or saved:
        click.echo(f"passes: {shlex.quote(','.join(passes)) if passes else 'none is needed'}")
    if report is not None:
        write_report(
            report, ir, dataclasses.replace(saved or Reproducer("", ()), passes=tuple(passes)), testing.timeout
        )
    return OK


def _default_output(file: str, language: Language) -> str:
    """Beside the input, or in the current folder for standard input."""
    path = Path(split_choice(file)[0].removesuffix(".gz"))
    stem = "stdin" if file == STDIN else path.resolve().name.removesuffix(".trace") if path.is_dir() else path.stem
    return str(path.parent / f"{stem}.reduced{_suffix(file, language)}")


def _check_output(reading: Reading, file: str, output: str) -> None:
    if output == STDIN or is_special(output):
        raise click.BadParameter("the result is rewritten as it improves, so it needs a file", param_hint="--output")
    if overwrites(output, file, reading):
        raise click.BadParameter("this is the input, which is never overwritten", param_hint="--output")
    if not os.access(os.path.dirname(os.path.realpath(output)), os.W_OK):
        raise InputError(f"cannot write {output}: its folder is missing or read-only")


def _passes_left(language: Language, output: str, given: list[str], saved: Reproducer | None) -> list[str]:
    """Those of the given passes that an earlier run kept. A file never adds to what is imported."""
    first_line = next(iter(language.top_comments(output)), "")
    noted = split_specs([first_line.removeprefix(_PASSES_COMMENT)]) if first_line.startswith(_PASSES_COMMENT) else given
    left = list(saved.passes) if saved else noted
    return left if set(left) <= set(given) else given


def _suffix(file: str, language: Language) -> str:
    """Tests may go by the extension. It is plain, so that a command needs no quotes around a candidate's name."""
    path = Path(split_choice(file)[0].removesuffix(".gz"))
    suffix = "" if path.is_dir() or path.suffix == ".json" or language.format else path.suffix
    return suffix if re.fullmatch(r"\.\w+", suffix, re.ASCII) else language.suffix


def _failure(outcome: Outcome) -> object:
    """Which pass failed, with what kind of error, and where; None if none did. Names and numbers may vary."""
    if outcome.signal is not None:
        return outcome.signal
    if outcome.status != DIFFERS:
        return None
    who, what = [("", ""), *_REPORT.findall(outcome.output)][-1]
    return who, _VARYING.sub("", what)[:_TELLING_LENGTH], _PLACE.findall(outcome.output)[-1:]
