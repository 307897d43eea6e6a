"""Tests that run in other processes: what they share in timeouts, folders, output and verdicts."""

from __future__ import annotations

import os
import re
import signal
import tempfile
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from ...atomic import write_atomically
from .trials import ReduceError, Verdict

FIRST_TIMEOUT = 600.0
LEAST_TIMEOUT = 10.0
TIMEOUT_FACTOR = 10
"""Unless one is given, the timeout is this many times what the input took, within the two bounds above."""

_KEPT_OUTPUT = 4 << 20  # bytes from each end
_SHOWN_OUTPUT = 4000


@dataclass(frozen=True, slots=True)
class Job:
    """One run of a test. The candidate lies in a folder of its own, where the test starts."""

    candidate: Path
    passes: Sequence[str]
    output: Path
    timeout: float


@dataclass(frozen=True, slots=True)
class Outcome:
    status: int | None
    """As in `subprocess`: negative for death by a signal. None if time ran out."""
    output: str
    seconds: float

    @property
    def signal(self) -> int | None:
        return -self.status if self.status is not None and self.status < 0 else None


class Runner(ABC):
    """Runs jobs, from any number of threads. Closing it ends every process that it started."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._sessions: set[int] = set()
        self._closed = False

    @abstractmethod
    def run(self, job: Job) -> int | None:
        """The status, as in `Outcome`."""

    def check_start(self, first: Outcome) -> None:  # noqa: B027
        """Raise ReduceError if the first outcome shows that the test could not start."""

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for leader in self._sessions:
                end_session(leader)

    @contextmanager
    def _watching(self, leader: int) -> Iterator[None]:
        with self._lock:
            self._sessions.add(leader)
            if self._closed:
                end_session(leader)
        try:
            yield
        finally:
            with self._lock:
                self._sessions.discard(leader)


class ProcessTest:
    """Judges texts by running them. The first run is taken to be of the input, and sets what later ones must match.

    `signature` gives what is particular about a failure; with it, a candidate must fail as the input did.
    """

    def __init__(
        self,
        runner: Runner,
        filename: str,
        *,
        match: re.Pattern[str] | None = None,
        crash: bool = False,
        timeout: float | None = None,
        signature: Callable[[Outcome], object] | None = None,
    ) -> None:
        self._runner = runner
        self._filename = filename
        self._match = match
        self._crash = crash
        self._timeout = timeout
        self._signature = signature
        self._first: Outcome | None = None

    def __call__(self, text: str | bytes, passes: Sequence[str] = ()) -> Verdict:
        outcome = self.run(text, passes)
        objection = self.objection(outcome)
        if objection is None:
            return Verdict(True)
        output = outcome.output.rstrip()
        shown = output if len(output) <= _SHOWN_OUTPUT else f"...{output[-_SHOWN_OUTPUT:]}"
        return Verdict(False, f"{objection}. " + (f"Its output was:\n{shown}" if shown else "It printed nothing."))

    def run(self, text: str | bytes, passes: Sequence[str] = ()) -> Outcome:
        outcome = self._run(text, passes)
        if self._first is None:
            self._runner.check_start(outcome)
        return outcome

    def objection(self, outcome: Outcome) -> str | None:
        """Why an outcome is not interesting, or None if it is."""
        objection = self._objection(outcome, self._first or outcome)
        if objection is None:
            self._first = self._first or outcome
        return objection

    def _objection(self, outcome: Outcome, first: Outcome) -> str | None:
        if outcome.status is None:
            return f"the test took more than {outcome.seconds:.3g} s (see --timeout)"
        ended = f"died by {signal_name(outcome.signal)}" if outcome.signal else f"ended with status {outcome.status}"
        if self._crash and (outcome.signal is None or outcome.signal != first.signal):
            return f"the test {ended}, and --crash requires death by a signal"
        if self._match is not None and not self._match.search(outcome.output):
            return f"the test {ended}, and its output does not match '{self._match.pattern}'"
        if self._crash or self._match is not None:
            return None
        if self._signature is not None:
            found = self._signature(outcome)
            return None if found is not None and found == self._signature(first) else f"no pass failed; the run {ended}"
        hint = "--crash" if outcome.signal else "--match REGEX"
        return f"the test {ended}, not 0 (to keep a failure, use {hint})" if outcome.status else None

    def _run(self, text: str | bytes, passes: Sequence[str]) -> Outcome:
        data = text.encode("utf-8", "backslashreplace") if isinstance(text, str) else text
        timeout = self._timeout or FIRST_TIMEOUT
        if self._timeout is None and self._first is not None:
            timeout = max(LEAST_TIMEOUT, TIMEOUT_FACTOR * self._first.seconds)
        try:
            with tempfile.TemporaryDirectory(prefix="docsifier-reduce-", ignore_cleanup_errors=True) as folder:
                job = Job(Path(folder, "work", self._filename), passes, Path(folder, "output"), timeout)
                job.candidate.parent.mkdir()
                write_atomically(job.candidate, data)
                job.output.touch()  # a file and not a pipe, which a child left in the background would hold open
                start = time.monotonic()
                status = self._runner.run(job)
                return Outcome(status, _both_ends(job.output), timeout if status is None else time.monotonic() - start)
        except OSError as error:
            raise ReduceError(f"cannot run the test: {error}") from None


def environment(job: Job) -> dict[str, str]:
    """What a test finds in its environment, besides the user's own."""
    return {"TMPDIR": str(job.candidate.parent), "DOCSIFIER_PASSES": ",".join(job.passes)}


def end_session(leader: int) -> None:
    """Kill a process that leads a session, and all that it started."""
    offspring = _offspring(leader)
    with suppress(OSError):
        os.killpg(leader, signal.SIGKILL)
    for pid in offspring:
        with suppress(OSError):
            os.kill(pid, signal.SIGKILL)


def _offspring(leader: int) -> list[int]:
    """Programs such as `timeout` leave their parent's process group. Where there is a /proc, it tells of them."""
    children: dict[int, list[int]] = {}
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError, ValueError):
            _, parent, _, session = stat.read_bytes().rpartition(b")")[2].split()[:4]
            pid = int(stat.parent.name)
            if int(session) == leader:
                found.append(pid)
            else:
                children.setdefault(int(parent), []).append(pid)
    for pid in found:
        found += children.pop(pid, ())
    return found


def _both_ends(path: Path) -> str:
    with path.open("rb") as file:
        head = file.read(_KEPT_OUTPUT)
        file.seek(max(len(head), path.stat().st_size - _KEPT_OUTPUT))
        return (head + file.read(_KEPT_OUTPUT)).decode("utf-8", "replace")


def signal_name(number: int) -> str:
    return next((each.name for each in signal.Signals if each == number), f"signal {number}")
