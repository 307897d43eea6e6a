"""Running the test: never twice on one candidate, ahead of need when there are jobs to spare, and again at the end."""

from __future__ import annotations

import time
import traceback
import warnings
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Executor, Future
from dataclasses import dataclass
from typing import Any, TypeVar

from .variant import Variant

T = TypeVar("T")

_CONFIRMATIONS_WHEN_FLAKY = 3


class ReduceError(Exception):
    """The reduction cannot start or go on: the test cannot be run, or the input is not interesting."""


class NotInterestingError(ReduceError):
    """The test does not hold for the input. The message ends with the test's output."""


class FlakyTestWarning(UserWarning):
    """The test gave two answers for one program."""


class OutOfTests(Exception):
    pass


@dataclass(frozen=True, slots=True)
class Verdict:
    """A test's answer, with what to tell the user if that is no for the input."""

    interesting: bool
    explanation: str = ""

    def __bool__(self) -> bool:
        return self.interesting


@dataclass(frozen=True, slots=True, eq=False)
class Progress:
    """How a reduction stands after a test. `best` is the same object until a smaller program is found."""

    best: Any
    passes: tuple[Any, ...]
    size: int
    """Of `best`, in nodes."""
    tests: int
    seconds: float


@dataclass(frozen=True, slots=True, eq=False)
class _Trial:
    """One call of the test. It is opaque, so an executor that looks into its arguments leaves the IR alone."""

    test: Callable[..., object]
    arguments: tuple[Any, ...]


def _judge(trial: _Trial) -> Verdict:
    try:
        answer = trial.test(*trial.arguments)
        if isinstance(answer, Verdict):
            return answer
        return Verdict(True) if answer else Verdict(False, f"the test returned {answer!r:.200}")
    except ReduceError:
        raise
    except Exception:
        return Verdict(False, f"the test raised an exception:\n{traceback.format_exc()}")


class Trials:
    """Without an executor, tests run on the caller's thread. `arguments` gives the test's arguments for a variant."""

    def __init__(
        self,
        test: Callable[..., object],
        arguments: Callable[[Variant], tuple[Any, ...]],
        *,
        executor: Executor | None,
        jobs: int,
        max_tests: int | None,
        on_progress: Callable[[Progress], object] | None,
    ) -> None:
        self._test = test
        self._arguments = arguments
        self._executor = executor
        self._jobs = jobs
        self._max_tests = max_tests
        self._on_progress = on_progress
        self._answers: dict[object, bool] = {}  # those that the search has been given, so the same for any `jobs`
        self._ahead: dict[object, Future[Verdict]] = {}
        self._history: list[tuple[Any, tuple[Any, ...], int]] = []  # each best so far; they share most of their nodes
        self._best: Variant | None = None
        self._tests = 0
        self._start = time.monotonic()

    def admit(self, variant: Variant) -> None:
        verdict = self._submit(variant).result()
        if not verdict:
            raise NotInterestingError(f"the input is not interesting: {verdict.explanation}".rstrip())
        self._record(variant, True)

    def first(self, proposals: Iterable[tuple[Variant, T]]) -> tuple[Variant, T] | None:
        """The first proposal that is interesting. Later ones may be tested meanwhile, but never overtake it."""
        remaining = iter(proposals)
        window: deque[tuple[Variant, T]] = deque()
        while True:
            while len(window) < self._jobs and (proposal := next(remaining, None)) is not None:
                key = proposal[0].key
                if self._answers.get(key) is False:
                    continue
                if key not in self._answers and key not in self._ahead and self._affords(len(window) + 1):
                    self._ahead[key] = self._submit(proposal[0])
                window.append(proposal)
            if not window:
                return None
            proposal = window.popleft()
            if self._answer(proposal[0]):
                return proposal

    def confirmed(self) -> Variant:
        """The best variant that is interesting when tested again. Failing all others, the input."""
        flaky = False
        while True:
            variant = Variant(*self._history[-1][:2])
            runs = _CONFIRMATIONS_WHEN_FLAKY if flaky else 1
            if self._max_tests == 1 or all(self._submit(variant).result() for _ in range(runs)):
                break
            flaky = True
            if len(self._history) == 1:
                break
            self._history.pop()
        self._report()
        if flaky:
            kept = "the input" if len(self._history) == 1 else f"the smallest program that then passed {runs} times"
            message = f"the test is flaky: it rejected a program that it had accepted. The result is {kept}"
            warnings.warn(message, FlakyTestWarning, stacklevel=4)
        return variant

    def abandon(self) -> None:
        """Cancel the tests that were started ahead of a need that never came."""
        for future in self._ahead.values():
            future.cancel()

    def _affords(self, tests: int) -> bool:
        return self._max_tests is None or len(self._answers) + tests < self._max_tests  # one is kept for confirming

    def _answer(self, variant: Variant) -> bool:
        if variant.key not in self._answers:
            if not self._affords(1):
                raise OutOfTests
            future = self._ahead.pop(variant.key, None) or self._submit(variant)
            self._record(variant, bool(future.result()))
        return self._answers[variant.key]

    def _submit(self, variant: Variant) -> Future[Verdict]:
        trial = _Trial(self._test, self._arguments(variant))
        self._tests += 1
        if self._executor is not None:
            return self._executor.submit(_judge, trial)
        future: Future[Verdict] = Future()
        future.set_result(_judge(trial))
        return future

    def _record(self, variant: Variant, interesting: bool) -> None:
        self._answers[variant.key] = interesting
        best = self._best
        if interesting and (
            best is None or (len(variant.passes), variant.size[:3]) <= (len(best.passes), best.size[:3])
        ):
            self._best = variant
            self._history.append((variant.ir, variant.passes, variant.size.nodes))
        self._report()

    def _report(self) -> None:
        if self._on_progress is not None:
            self._on_progress(Progress(*self._history[-1], self._tests, time.monotonic() - self._start))
