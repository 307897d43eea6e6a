"""`docsifier run`: run a script as Python would, and record its passes."""

from __future__ import annotations

import atexit
import os
import shlex
import signal
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from types import CodeType
from typing import Any

import click

from ..syntax.errors import ParseError
from ..tools.diff.text import counted
from ..tools.files import InputError
from ..tools.reduce.processes import signal_name
from ..tools.trace.edits import Edits
from ..tools.trace.folder import is_trace_folder, note_death, read_folder
from ..tools.trace.recorder import Recorder, described, recording
from .inputs import UNUSABLE, Reading, complain, reads_programs
from .outputs import INTERRUPTED
from .scripts import compiled, execute, script_spec


def _replacements(_ctx: click.Context, _param: click.Parameter, given: tuple[str, ...]) -> dict[int, str]:
    pairs = [each.partition("=") for each in given]
    for number, equals, file in pairs:
        if not (number.isdecimal() and int(number) and file):
            raise click.BadParameter(f"'{number}{equals}{file}' is not of the form STEP=FILE, such as 17=edited.py")
    if len({int(number) for number, _, _ in pairs}) < len(pairs):
        raise click.BadParameter("a step is given twice")
    return {int(number): file for number, _, file in pairs}


@click.command("run", context_settings={"allow_interspersed_args": False})
@click.option("--output", "-o", "folder", metavar="FOLDER",
              help="Where to write the trace. An earlier trace there is replaced.  [default: SCRIPT.trace, or "
              "SCRIPT.edited.trace with --replace or --skip]")  # fmt: skip
@click.option("--replace", "replaced", multiple=True, callback=_replacements, metavar="STEP=FILE",
              help="Go on from this module, or with this function, in place of the step's result.")  # fmt: skip
@click.option("--skip", "skipped", multiple=True, metavar="NAME_OR_STEP", help="Leave this pass out.")
@click.argument("script")
@click.argument("args", nargs=-1, type=click.UNPROCESSED)
@reads_programs
def command(
    reading: Reading,
    folder: str | None,
    replaced: dict[int, str],
    skipped: tuple[str, ...],
    script: str,
    args: tuple[str, ...],
) -> int:
    """Run the Python file SCRIPT with ARGS, and record every pass that it runs, ours or TVM's.

    Each pass is written as it happens, so a crash loses nothing. Read the result with `docsifier trace FOLDER`.
    The exit status is the script's, or 2 if it succeeded and something could not be recorded, skipped or replaced.
    """
    folder = folder or Path(script).stem + (".edited.trace" if replaced or skipped else ".trace")
    # All is read before the folder is touched, so that a slip of the hand does not cost the earlier trace.
    edits = Edits(skipped, {number: (file, reading.program(file).ir) for number, file in replaced.items()})
    try:
        code = compiled(script)
    except (SyntaxError, ValueError) as error:
        if isinstance(error, InputError | ParseError):
            raise
        sys.excepthook(type(error), error.with_traceback(None), None)
        return 1
    sys.argv = [script, *args]
    stack = ExitStack()
    advise = partial(_advise, folder, os.path.abspath(folder), reading)
    _supervise(os.path.abspath(folder), advise)
    recorder = stack.enter_context(recording(folder, edits, partial(script_spec, os.getcwd(), [script, *args])))
    # Not on return: the script's threads and exit handlers may still run passes.
    atexit.register(_finish, stack, recorder, advise, os.getpid())
    recorder.status = _status_of(code, recorder)
    problems = [str(recorder.refusal)] if recorder.refusal else list(edits.not_done(recorder.steps))
    for problem in problems:
        complain(problem)
    return UNUSABLE if recorder.refusal else recorder.status or (UNUSABLE if recorder.gap or problems else 0)


def _status_of(code: CodeType, recorder: Recorder) -> int:
    try:
        execute(code)
    except SystemExit as stop:
        if stop.code is None or isinstance(stop.code, int):
            return int(stop.code or 0)
        print(stop.code, file=sys.stderr)
        return 1
    except BaseException as error:
        recorder.error, frames = described(error), error.__traceback__
        while frames and frames.tb_frame.f_code is not code:
            frames = frames.tb_next
        if recorder.refusal is None:
            sys.excepthook(type(error), error.with_traceback(frames), frames)
        return INTERRUPTED if isinstance(error, KeyboardInterrupt) else 1
    return 0


def _supervise(folder: str, advise: Callable[[str], None]) -> None:
    """Go on in a child. The parent waits, so that it can say what to do next if the child dies by a signal."""
    if not hasattr(os, "fork"):
        return
    import fcntl
    import resource

    lifeline, held = os.pipe()
    if not (child := os.fork()):
        os.close(held)
        fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)  # SIGIO ends the child if the parent is killed
        return

    def forward(number: int, _frame: Any) -> None:
        with suppress(ProcessLookupError):
            os.kill(child, number)

    for each in (signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2):
        signal.signal(each, forward)
    for each in (signal.SIGINT, signal.SIGQUIT):  # a terminal sends these to the child too
        signal.signal(each, signal.SIG_IGN if _is_in_the_foreground() else forward)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if status < 0:
        if is_trace_folder(folder):
            note_death(folder, -status)
            advise(f"the script died by {signal_name(-status)}")
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # the child's is the one to keep
        with suppress(OSError):
            signal.signal(-status, signal.SIG_DFL)
        signal.raise_signal(-status)
    os._exit(status)


def _is_in_the_foreground() -> bool:
    with suppress(OSError), open("/dev/tty", "rb") as terminal:
        return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    return False


def _finish(stack: ExitStack, recorder: Recorder, advise: Callable[..., None], process: int) -> None:
    if os.getpid() != process:
        return
    stack.close()
    recorded = f"recorded {counted(recorder.steps, 'step')}"
    if recorder.gap or not recorder.steps:
        click.echo(f"docsifier: {recorded}; {recorder.gap or 'passes in other processes are not seen'}", err=True)
    else:
        advise(recorded, failed=bool(recorder.status) and recorder.refusal is None)


def _advise(name: str, folder: str, reading: Reading, what: str, *, failed: bool = True) -> None:
    """The last line is the command to run next."""
    with suppress(InputError):
        trace = read_folder(folder, reading.dialects, None) if failed else None
        if trace is not None and (step := trace.failure()) is not None and trace.replayed_by(step) is not None:
            dialects = [word for each in reading.dialect_references for word in ("--dialect", each)]
            click.echo(
                f"docsifier: {what}; step {step.number}, {step.name}, did not finish. To shrink its input:", err=True
            )
            click.echo(shlex.join(["docsifier", "reduce", name, *dialects]), err=True)
            return
    click.echo(f"docsifier: {what}; read them with: docsifier trace {shlex.quote(name)}", err=True)
