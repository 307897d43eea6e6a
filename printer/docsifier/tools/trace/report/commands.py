"""The commands that take a person on from a step: only those that work for this trace."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence
from pathlib import PurePath

from ....bridges import is_code_generator
from ...files import STDIN, name_of
from ..model import Step, Trace

_REPLACED = "replaced by "


class Commands:
    def __init__(self, trace: Trace, dialects: Sequence[str]) -> None:
        self._trace, self._failure = trace, trace.failure()
        self._source = _as_argument(trace.name)
        self._options = [word for each in dialects for word in ("--dialect", each)]
        self._edited = [step for step in trace.steps if step.note == "skipped" or step.note.startswith(_REPLACED)]

    def of(self, step: Step, file: str) -> list[tuple[str, str]]:
        """What each does, and its line for a POSIX shell. `file` is the name to save the module under."""
        return [] if self._trace.name == name_of(STDIN) else list(self._of(step, file))

    def _of(self, step: Step, file: str) -> Iterator[tuple[str, str]]:
        if step.program is not None:
            yield "Save the module", f"{self._line('trace', self._source, '--show', str(step.number))} > {file}"
        outer = self._trace.replayed_by(step)
        if outer is not None and outer.replay is not None and outer.before is not None:
            is_trusted = not any(":" in spec for spec in outer.replay.settings.passes) or outer.replay.is_own()
            what = "Run this pass again" if outer is step else f"Run step {outer.number} again, which runs this pass"
            if is_trusted:
                yield what, self._line("opt", f"{self._source}:{outer.number}")
            if is_trusted and step is self._failure:
                yield "Shrink its input", self._line("reduce", self._source)
        hands_on = step.after is not None and step.note != "skipped" and not is_code_generator(step.name)
        if hands_on and self._trace.by_run and self._trace.command:
            yield self._resumption(step, file)

    def _resumption(self, step: Step, file: str) -> tuple[str, str]:
        """A script's arguments may hold secrets, and a report is passed around."""
        script, *arguments = self._trace.command
        words = ["-o", _as_argument(f"{PurePath(script).stem}.resumed.trace")] if self._edited else []
        for each in self._edited:
            if each.note == "skipped":
                words += ["--skip", str(each.number)]
            elif each.number < step.number:
                words += ["--replace", f"{each.number}={each.note.removeprefix(_REPLACED)}"]
        words += ["--replace", f"{step.number}={file}", _as_argument(script)]
        what = "Resume from the saved module" + ", after adding the script's arguments" * bool(arguments)
        return what, self._line("run", *words)

    def _line(self, command: str, *words: str) -> str:
        return shlex.join(["docsifier", command, *self._options, *words])


def _as_argument(path: str) -> str:
    return f"./{path}" if path.startswith("-") else path
