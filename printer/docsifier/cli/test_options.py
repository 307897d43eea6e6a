"""The options with which `reduce` and `bisect` are told their test."""

from __future__ import annotations

import dataclasses
import functools
import os
import re
import signal
import threading
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import click

from ..bridges.replaying import is_installed
from ..tools.files import InputError
from ..tools.reduce.commands import CommandRunner
from ..tools.reduce.processes import Runner
from ..tools.reduce.workers import WorkerRunner
from .inputs import Reading

SKIP = 125
"""The status of a test that cannot tell, as for `git bisect run`."""
DISAGREES = 3
"""That of --numbers where they differ, since a function that raises ends with 1."""
TVM_TESTS = f"{__package__}.tvm_tests"


@dataclasses.dataclass(frozen=True, slots=True)
class TestOptions:
    test: str | None
    test_py: str | None
    match: re.Pattern[str] | None
    crash: bool
    timeout: float | None
    numbers: bool
    inputs: str | None
    rtol: dict[str, float]
    atol: dict[str, float]

    def check(self) -> None:
        if os.name != "posix":
            raise InputError(
                f"{click.get_current_context().command_path} needs a POSIX system, such as Linux, macOS or WSL"
            )
        given = {"--test": self.test is not None, "--test-py": self.test_py is not None, "--numbers": self.numbers}
        if len(chosen := [option for option in given if given[option]]) > 1:
            raise click.UsageError(f"{' and '.join(chosen)} exclude each other")
        if self.numbers and (self.match or self.crash):
            raise click.UsageError("--numbers is a test of its own, with no --match or --crash")
        if not self.numbers and (self.inputs or self.rtol or self.atol):
            raise click.UsageError("--inputs, --rtol and --atol go with --numbers")
        if self.numbers and not is_installed():
            raise InputError("--numbers needs TVM: install the extra docsifier[tvm]")
        if self.test is not None and not self.test.strip():
            raise click.BadParameter("the command is empty", param_hint="--test")
        if self.test_py is not None and not all(self.test_py.rpartition(":")):
            raise click.BadParameter(f"'{self.test_py}' is not of the form file.py:function", param_hint="--test-py")
        if self.inputs is not None and not zipfile.is_zipfile(self.inputs):
            raise click.BadParameter(f"{self.inputs} is not a file of numpy.savez", param_hint="--inputs")

    @property
    def is_the_user_s(self) -> bool:
        return self.test is not None or self.test_py is not None

    def runner(self, reading: Reading, built_in: str, settings: dict[str, Any]) -> Runner:
        """Of the user's test, or else of the function `built_in`, which gets `settings` as they are at each test."""
        if self.test is not None:
            return CommandRunner(self.test)
        settings |= {"inputs": self.inputs and os.path.abspath(self.inputs), "rtol": self.rtol, "atol": self.atol}
        return WorkerRunner(self.test_py or built_in, reading.dialect_references, None if self.test_py else settings)


def _regex(_ctx: click.Context, _param: click.Parameter, pattern: str | None) -> re.Pattern[str] | None:
    try:
        return None if pattern is None else re.compile(pattern, re.MULTILINE)
    except re.error as error:
        raise click.BadParameter(f"this is not a regular expression: {error}") from None


def _tolerances(_ctx: click.Context, param: click.Parameter, given: tuple[str, ...]) -> dict[str, float]:
    found = {}
    for dtype, _, number in (each.rpartition("=") for each in given):
        if dtype and not re.fullmatch(r"(?:u?int|b?float)\d+\w*", dtype):
            raise click.BadParameter(f"'{dtype}' is not a dtype, such as float16")
        found[dtype] = click.FloatRange(min=0)(number, param)
    return found


def takes_a_test(command: Callable[..., int]) -> Callable[..., int]:
    """Add the options, and pass them as `testing`."""

    @click.option("--test", metavar="CMD", help="A shell command. The candidate's path replaces {}, or is appended.")
    @click.option("--test-py", metavar="FILE.py:FUNCTION",
                  help="A function of path, text or ir, called in warm worker processes.")  # fmt: skip
    @click.option("--match", callback=_regex, metavar="REGEX", help="Go by this in the test's output, not by status 0.")
    @click.option("--crash", is_flag=True, help="Go by the test's death by a signal, not by status 0.")
    @click.option("--timeout", type=click.FloatRange(0, 1e6, min_open=True), metavar="SECONDS",
                  help="For each test.  [default: 600, then ten times what the input took, at least 10]")  # fmt: skip
    @click.option("--numbers", is_flag=True, help="Build for the CPU, run on seeded inputs, and compare the results.")
    @click.option("--inputs", metavar="FILE.npz", type=click.Path(exists=True, dir_okay=False),
                  help="Arrays for --numbers, by the parameters' names or in their order.")  # fmt: skip
    @click.option("--rtol", multiple=True, callback=_tolerances, metavar="[DTYPE=]X",
                  help="The relative tolerance of --numbers.  [default: 1e-4 for float32]")  # fmt: skip
    @click.option("--atol", multiple=True, callback=_tolerances, metavar="[DTYPE=]X",
                  help="The absolute one.  [default: --rtol times the largest value]")  # fmt: skip
    @functools.wraps(command)
    def run(**options: Any) -> int:
        testing = TestOptions(**{each.name: options.pop(each.name) for each in dataclasses.fields(TestOptions)})
        testing.check()
        return command(testing=testing, **options)

    return run


@contextmanager
def stopping_on_signals() -> Iterator[None]:
    """Tests run in sessions of their own, so a signal to this process has to end them too."""
    known = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")]
    wanted = [each for each in known if signal.getsignal(each) is signal.SIG_DFL]
    wanted = wanted if threading.current_thread() is threading.main_thread() else []
    for each in wanted:
        signal.signal(each, signal.default_int_handler)
    try:
        yield
    finally:
        for each in wanted:
            signal.signal(each, signal.SIG_DFL)
