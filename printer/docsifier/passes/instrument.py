"""The hooks through which passes are observed, and the rules for entering and leaving a list of them."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Generic, TypeVar

from .info import PassInfo

T = TypeVar("T")

_HOOKS = ("enter_pass_ctx", "exit_pass_ctx", "should_run", "run_before_pass", "run_after_pass", "run_on_failure")


class PassInstrument:
    """Override any of the hooks. Each `run_before_pass` is answered by `run_after_pass` or by `run_on_failure`."""

    def enter_pass_ctx(self) -> None:
        """The context is being entered."""

    def exit_pass_ctx(self) -> None:
        """The context is being left."""

    def should_run(self, mod: Any, info: PassInfo) -> bool:
        """False skips the pass. It is not asked about required passes."""
        return True

    def run_before_pass(self, mod: Any, info: PassInfo) -> None:
        """`mod` is the pass's input."""

    def run_after_pass(self, mod: Any, info: PassInfo) -> None:
        """`mod` is the pass's result."""

    def run_on_failure(self, mod: Any, info: PassInfo, error: BaseException) -> None:
        """The pass raised `error` on `mod`. Each pass around it is reported in turn."""

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"


class Intervention(PassInstrument):
    """An instrument that may also put another module in the place of a pass's result."""

    def replacement(self, mod: Any, info: PassInfo) -> Any:
        """Asked before any `run_after_pass`. None keeps `mod`."""


def pass_instrument(cls: type[T]) -> type[T]:
    """Make a class that has some of the hooks a PassInstrument."""
    if not isinstance(cls, type):
        raise TypeError(f"pass_instrument decorates a class, not a {type(cls).__name__}")
    if issubclass(cls, PassInstrument):
        return cls
    if not any(hasattr(cls, hook) for hook in _HOOKS):
        raise TypeError(f"{cls.__name__} has none of the hooks: {', '.join(_HOOKS)}")
    names = {"__module__": cls.__module__, "__qualname__": cls.__qualname__, "__doc__": cls.__doc__}
    return type(cls.__name__, (cls, PassInstrument), names)


def checked_instruments(instruments: Iterable[PassInstrument] | None) -> tuple[PassInstrument, ...]:
    listed = tuple(instruments or ())
    for each in listed:
        if isinstance(each, type):
            raise TypeError(f"{each.__name__} is a class; an instrument is an instance, such as {each.__name__}()")
        if not isinstance(each, PassInstrument):
            raise TypeError(f"a {type(each).__name__} is not an instrument; decorate its class with @pass_instrument")
    return listed


def call_each(
    instruments: Iterable[PassInstrument], hook: Callable[[PassInstrument], None], pending: BaseException | None = None
) -> bool:
    """Call a hook of all the instruments, even if some fail, and then raise the first failure.

    `pending` is an error that is already on its way to the caller. Failures are noted on it instead of hiding it,
    and the result is then False.
    """
    first, sound = pending, True
    for each in instruments:
        try:
            hook(each)
        except Exception as error:
            sound = False
            if first is None:
                first = error
            elif error is not first:
                first.add_note(f"the instrument {type(each).__name__} failed too: {type(error).__name__}: {error}")
    if first is not None and first is not pending:
        raise first
    return sound


def enter_all(instruments: tuple[PassInstrument, ...]) -> None:
    for position, each in enumerate(instruments):
        try:
            each.enter_pass_ctx()
        except BaseException as error:
            exit_all(reversed(instruments[:position]), error)
            raise


def exit_all(instruments: Iterable[PassInstrument], pending: BaseException | None = None) -> bool:
    return call_each(instruments, lambda each: each.exit_pass_ctx(), pending)


class _Everywhere:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.attached: dict[object, tuple[PassInstrument, ...]] = {}
        self.instruments: tuple[PassInstrument, ...] = ()

    def set(self, key: object, instruments: tuple[PassInstrument, ...]) -> None:
        with self.lock:
            self.attached = {k: each for k, each in {**self.attached, key: instruments}.items() if each}
            self.instruments = tuple(each for group in self.attached.values() for each in group)


everywhere = _Everywhere()


@contextmanager
def instrument_all(*instruments: PassInstrument) -> Iterator[None]:
    """Within the `with`, these see every pass of the process: in any thread, in any context or none, however nested.

    They are entered and exited once, by this `with`, and `override_instruments` does not remove them.
    """
    key = object()
    enter_all(checked_instruments(instruments))
    everywhere.set(key, instruments)
    pending = None
    try:
        yield
    except BaseException as error:
        pending = error
        raise
    finally:
        everywhere.set(key, ())
        exit_all(instruments, pending)


class Nesting(threading.local, Generic[T]):
    """What an instrument remembers for each pass that is running in this thread."""

    def __init__(self) -> None:
        self._open: list[tuple[str, T]] = []

    def push(self, info: PassInfo, value: T) -> None:
        self._open.append((info.name, value))

    def pop(self, info: PassInfo) -> T | None:
        """Also drops passes within it that never reported their end, as TVM's do not when they raise."""
        for position in reversed(range(len(self._open))):
            name, value = self._open[position]
            if name == info.name:
                del self._open[position:]
                return value
        return None

    @property
    def top(self) -> T | None:
        return self._open[-1][1] if self._open else None

    def __len__(self) -> int:
        return len(self._open)
