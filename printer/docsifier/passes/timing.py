"""How long each pass takes, as a tree."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from .info import PassInfo
from .instrument import Nesting, PassInstrument


@dataclass(slots=True)
class PassTiming:
    """All the runs of one pass within one parent. `seconds` includes the children."""

    name: str
    seconds: float = 0.0
    runs: int = 0
    failures: int = 0
    children: dict[str, PassTiming] = field(default_factory=dict)

    @property
    def own_seconds(self) -> float:
        return max(0.0, self.seconds - sum(child.seconds for child in self.children.values()))


class PassTimingInstrument(PassInstrument):
    """Times every pass, those that raise too. `timings` and `render()` still work once the context has ended."""

    def __init__(self, clock: Callable[[], float] = time.perf_counter) -> None:
        self.timings: dict[str, PassTiming] = {}
        self._clock = clock
        self._lock = threading.Lock()
        self._running: Nesting[tuple[PassTiming, float]] = Nesting()

    def run_before_pass(self, mod: Any, info: PassInfo) -> None:
        parent = self._running.top
        siblings = self.timings if parent is None else parent[0].children
        self._running.push(info, (siblings.setdefault(info.name, PassTiming(info.name)), self._clock()))

    def run_after_pass(self, mod: Any, info: PassInfo) -> None:
        self._stop(info, failed=False)

    def run_on_failure(self, mod: Any, info: PassInfo, error: BaseException) -> None:
        self._stop(info, failed=True)

    def _stop(self, info: PassInfo, *, failed: bool) -> None:
        if entry := self._running.pop(info):
            timing, start = entry
            with self._lock:
                timing.seconds += self._clock() - start
                timing.runs += 1
                timing.failures += failed

    def render(self) -> str:
        """A row for each pass, under the pass that ran it."""
        total = sum(each.seconds for each in self.timings.values())
        return "\n".join(
            [f"{'total ms':>10} {'own ms':>10} {'share':>6} {'runs':>5}  pass", *_rows(self.timings, total, 0)]
        )


def _rows(timings: dict[str, PassTiming], total: float, depth: int) -> Iterator[str]:
    for each in list(timings.values()):
        figures = f"{each.seconds * 1e3:10.2f} {each.own_seconds * 1e3:10.2f} {each.seconds / (total or 1):6.1%}"
        yield f"{figures} {each.runs:5}  {'  ' * depth}{each.name}{' (failed)' if each.failures else ''}"
        yield from _rows(each.children, total, depth + 1)
