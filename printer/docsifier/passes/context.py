"""The settings under which passes run."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextvars import ContextVar
from types import MappingProxyType, TracebackType
from typing import Any, Literal, Self

from ..ir.nodes import span_of
from ..ir.verify import Diagnostic
from . import config as options
from . import diagnostics
from .info import PassInfo, checked_level, checked_names
from .instrument import PassInstrument, checked_instruments, enter_all, exit_all
from .output import Sink, checked_sink

_entered: ContextVar[tuple[PassContext, ...]] = ContextVar("docsifier.passes.entered", default=())
_default: ContextVar[PassContext | None] = ContextVar("docsifier.passes.default", default=None)


class PassContext:
    """Use it in a `with`. Contexts nest without inheriting, and each thread and asyncio task has its own current one.

    Warnings and notes that passes emit go to `diagnostics`, by default standard error.
    """

    def __init__(
        self,
        opt_level: int = 2,
        required_pass: Iterable[str] | None = None,
        disabled_pass: Iterable[str] | None = None,
        instruments: Iterable[PassInstrument] | None = None,
        config: Mapping[str, object] | None = None,
        *,
        diagnostics: Sink = None,
    ) -> None:
        self.opt_level = checked_level(opt_level)
        self.required_pass = checked_names(required_pass, "required_pass")
        self.disabled_pass = checked_names(disabled_pass, "disabled_pass")
        self.config: Mapping[str, Any] = MappingProxyType(options.validated(config or {}))
        self.diagnostics = checked_sink(diagnostics)
        self._instruments = checked_instruments(instruments)
        self._entries: list[None] = []  # one for each open `with`; appending is safe between threads
        self._is_default = False

    @staticmethod
    def current() -> PassContext:
        """The innermost context that was entered, or else a default one."""
        if entered := _entered.get():
            return entered[-1]
        context = _default.get()
        if context is None:
            context = PassContext()
            context._is_default = True
            _default.set(context)
        return context

    list_configs = staticmethod(options.list_configs)

    @property
    def instruments(self) -> tuple[PassInstrument, ...]:
        return self._instruments

    def get_config(self, key: str, default: Any = None) -> Any:
        """The option's value here; failing that `default`, and failing that the default it was registered with."""
        if key in self.config:
            return self.config[key]
        registered = options.default_of(key)
        return registered if default is None else default

    def pass_enabled(self, info: PassInfo) -> bool:
        """Disabled beats required, which beats opt_level."""
        if info.name in self.disabled_pass:
            return False
        return info.name in self.required_pass or self.opt_level >= info.opt_level

    def emit(
        self,
        message: str | Diagnostic,
        node: object = None,
        severity: Literal["error", "warning", "note"] = "error",
    ) -> None:
        """Report something about a node, from within a pass. An error stops the pipeline once the pass has returned."""
        if not isinstance(message, Diagnostic):
            message = Diagnostic(message, node, "pass", severity, span_of(node))
        diagnostics.emit(message)

    def override_instruments(self, instruments: Iterable[PassInstrument] | None) -> None:
        """Replace the instruments. If the context is in effect, the old ones are exited and the new ones entered."""
        new = checked_instruments(instruments)
        if not (self._entries or self._is_default):
            self._instruments = new
            return
        self._exit_instruments(None)
        self._instruments = new
        self._enter_instruments()

    def __enter__(self) -> Self:
        if not self._entries and not self._is_default:
            self._enter_instruments()
        self._entries.append(None)
        _entered.set((*_entered.get(), self))
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        entered = _entered.get()
        if not entered or entered[-1] is not self:
            raise RuntimeError("this PassContext is not the current one, so it cannot be left")
        _entered.set(entered[:-1])
        self._entries.pop()
        if not self._entries and not self._is_default:
            self._exit_instruments(error)

    def _enter_instruments(self) -> None:
        try:
            enter_all(self._instruments)
        except BaseException:
            self._instruments = ()
            raise

    def _exit_instruments(self, pending: BaseException | None) -> None:
        instruments, self._instruments = self._instruments, ()
        if exit_all(instruments, pending):
            self._instruments = instruments

    def __repr__(self) -> str:
        return (
            f"PassContext(opt_level={self.opt_level}, required_pass={list(self.required_pass)}, "
            f"disabled_pass={list(self.disabled_pass)}, instruments={list(self.instruments)}, "
            f"config={dict(self.config)})"
        )
