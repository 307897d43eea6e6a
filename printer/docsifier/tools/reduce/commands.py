"""Running a shell command as the test."""

from __future__ import annotations

import os
import re
import shlex
import subprocess

from .processes import Job, Outcome, Runner, end_session, environment
from .trials import ReduceError

_WORD = re.compile(r"""(>\s*)?((?:[^\s'"\\;&|<>()`]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+)""")
_PLACEHOLDER = re.compile(r"\{(passes)?\}")
_CANNOT_START = (126, 127)  # the shell's statuses for "not executable" and "not found"
_SIGNALLED = 128  # a shell adds this to the number of the signal that killed its last command
_LAST_SIGNAL = 31


class CommandRunner(Runner):
    """`{}` stands for the candidate's path, which is otherwise appended, and `{passes}` for the list of passes."""

    def __init__(self, command: str) -> None:
        super().__init__()
        self._given = command
        self._command = _WORD.sub(_anchored, command.strip())
        if "{}" not in self._command:
            self._command += " {}"
        # `python -m mine` and `--passes mine:lower` should find what they find when run by hand.
        searched = [*filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep)), os.curdir]
        self._environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, searched))}

    def run(self, job: Job) -> int | None:
        command = _PLACEHOLDER.sub(
            lambda found: shlex.quote(",".join(job.passes) if found[1] else str(job.candidate)), self._command
        )
        with job.output.open("ab") as output:
            process = subprocess.Popen(
                command, shell=True, cwd=job.candidate.parent, env=self._environment | environment(job),
                stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True,
            )  # fmt: skip
        try:
            with self._watching(process.pid):
                status = process.wait(job.timeout)
        except subprocess.TimeoutExpired:
            return None
        finally:
            end_session(process.pid)
            process.wait()
        return _SIGNALLED - status if 0 < status - _SIGNALLED <= _LAST_SIGNAL else status

    def check_start(self, first: Outcome) -> None:
        if first.status in _CANNOT_START:
            raise ReduceError(f"the test command cannot start: {self._given}\n{first.output}".rstrip())


def _anchored(word: re.Match[str]) -> str:
    """The command runs in a folder of its own, so a word that is the relative path of something becomes absolute."""
    try:
        (path,) = shlex.split(word[2])
    except ValueError:
        return word[0]
    looks_like_path = ("/" in path or "." in path) and path.strip(".") and not os.path.isabs(path)
    if word[1] or not looks_like_path or not os.path.exists(path):
        return word[0]
    return shlex.quote(os.path.join(os.getcwd(), path.removeprefix("./")))
