"""Recursion to any depth, without touching the recursion limit.

Rules are plain recursive functions, and IR can be 100,000 levels deep. A raised limit applies to every thread and
lets the C stack overflow. Instead, a recursion that is running out of room continues in a new greenlet, while the part
of the stack that it has used waits on the heap. A greenlet is as deep at its start as whoever starts it, so all are
started from the bottom of one helper thread. Context variables carry over.

Walking, rewriting, rendering and parsing to Docs need none of this: they use explicit stacks.
"""

from __future__ import annotations

import contextvars
import gc
import mmap
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeAlias, TypeVar, cast

T = TypeVar("T")
_Outcome: TypeAlias = tuple[Any, BaseException | None]

STRIDE = 8
"""A recursion goes through `deeper` at every STRIDE-th level."""

_SAFE_LIMIT = 1000  # what any thread's C stack holds, whatever the recursion limit has been raised to
_SHARE_USED = 0.55  # calls through C count against the limit without making a frame
_HEADROOM = 16 << 20  # bytes
_helper = threading.local()


def deeper(function: Callable[..., T], *args: Any) -> T:
    """`function(*args)`, on a stack that has room for another STRIDE levels."""
    try:
        sys._getframe(int(min(sys.getrecursionlimit(), _SAFE_LIMIT) * _SHARE_USED))
    except ValueError:
        crowded = False
    else:
        crowded = True
    if not crowded:
        return function(*args)
    _require_headroom()
    call = partial(contextvars.copy_context().run, function, *args)
    result, error = getattr(_helper, "switch", _in_helper_thread)(call)
    if error is None:
        return cast("T", result)
    try:
        raise error
    finally:
        del error  # or it would keep itself alive, through this frame


def _require_headroom() -> None:
    """Raise MemoryError while there is still room to unwind. A greenlet that cannot save its stack aborts."""
    try:
        mmap.mmap(-1, _HEADROOM, access=mmap.ACCESS_COPY).close()
    except OSError:
        raise MemoryError from None


def _in_helper_thread(call: Callable[[], object]) -> _Outcome:
    outcomes: list[_Outcome] = []

    def run() -> None:
        result, error = _outcome(partial(_in_greenlets, call))
        outcomes.append(result or (None, error))

    thread = threading.Thread(target=run, name="docsifier-stack", daemon=True)
    try:
        thread.start()
    except RuntimeError as error:
        raise MemoryError("the system refused the thread that deep IR needs") from error
    thread.join()
    return outcomes.pop()


def _in_greenlets(call: Callable[[], object]) -> _Outcome:
    """A greenlet switches back here with a further call to make, or ends with the outcome of its own."""
    from greenlet import getcurrent, greenlet

    _helper.switch = getcurrent().switch
    running = [greenlet(_outcome)]
    message: Any = call
    while running:
        message = running[-1].switch(message)
        if running[-1].dead:
            running.pop()
        else:
            running.append(greenlet(_outcome))
    return cast("_Outcome", message)


def _outcome(call: Callable[[], object]) -> _Outcome:
    try:
        return call(), None
    except MemoryError:
        return None, MemoryError()  # its traceback would keep every frame, and need more memory at each
    except BaseException as error:
        return None, error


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
