"""Recursion to any depth, without touching the recursion limit.

Rules are plain recursive functions, and IR can be 100,000 levels deep. A raised limit applies to every thread and
lets the C stack overflow, so instead a recursion that is running out of room continues on a fresh thread while the
current one waits. Only one of them runs at a time, and context variables carry over.
"""

from __future__ import annotations

import contextvars
import gc
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

T = TypeVar("T")

STRIDE = 8
"""A recursion goes through `deeper` at every STRIDE-th level."""

_SAFE_LIMIT = 1000  # what any thread's C stack holds, whatever the recursion limit has been raised to
_SHARE_USED = 0.55  # calls through C count against the limit without making a frame


class OutOfThreadsError(MemoryError):
    """The system refused the thread that a very deep recursion needed."""


def deeper(function: Callable[..., T], *args: Any) -> T:
    """`function(*args)`, on a stack that has room for another STRIDE levels."""
    try:
        sys._getframe(int(min(sys.getrecursionlimit(), _SAFE_LIMIT) * _SHARE_USED))
    except ValueError:
        crowded = False
    else:
        crowded = True
    return _on_fresh_stack(function, args) if crowded else function(*args)


def _on_fresh_stack(function: Callable[..., T], args: tuple[Any, ...]) -> T:
    results: list[T] = []
    errors: list[BaseException] = []

    def run() -> None:
        try:
            results.append(function(*args))
        except BaseException as error:
            errors.append(error)

    thread = threading.Thread(target=contextvars.copy_context().run, args=(run,), name="docsifier-stack", daemon=True)
    try:
        thread.start()
    except RuntimeError as error:
        raise OutOfThreadsError("the IR is too deep for the number of threads that this system allows") from error
    thread.join()
    if errors:
        raise errors.pop()
    return results[0]


class _CollectorPause:
    """Counts the threads that want the garbage collector paused."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._was_enabled = False

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._users:
                self._was_enabled = gc.isenabled()
                gc.disable()
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users and self._was_enabled:
                    gc.enable()


collector_paused = _CollectorPause()
"""Building a large tree makes no garbage, yet sets off collections that would take half the time."""
