"""Our printers and instruments inside TVM's own pipelines."""

from __future__ import annotations

import functools
import logging
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from ... import passes
from ...dialects.tvmscript.base import setting
from ...passes import PassInfo, PassInstrument
from ...passes.changes import given_a_conversion
from ...passes.instrument import Intervention, checked_instruments, enter_all, exit_all
from ...passes.specs import spec_of
from .catalogue import VM_CODE_GENERATOR, code_generators
from .contexts import plain
from .following import Follower
from .installed import Live, ffi, fields_of, items, tvm
from .origins import note_run, noting_origins, origin_of
from .program import from_tvm

_log = logging.getLogger("docsifier")

_PRINTERS = (passes.DumpIR, passes.PrintAfterAll, passes.PrintAfterChange, passes.PrintBeforeAll, passes.PrintOnFailure)
_MODULE_HOOKS = ("should_run", "run_before_pass", "run_after_pass", "run_on_failure")


def _report(what: str, error: Exception) -> None:
    """A logged line rather than a warning, which a filter could turn into the error that this avoids."""
    _log.warning("docsifier: %s failed, and the compile goes on: %s: %s", what, type(error).__name__, error)


def PrintIR(header: str = "", show_meta_data: bool = False, **options: Any) -> Live:
    """A pass of TVM's that prints the module. It takes what `docsifier.passes.PrintIR` takes."""
    printer = passes.PrintIR(header, show_meta_data, **options)

    def print_ir(module: Live, _context: Live) -> Live:
        try:
            printer.transform(from_tvm(module), passes.PassContext.current())
        except Exception as error:
            _report(f"PrintIR({header})", error)
        return module

    return tvm.transform.module_pass(print_ir, opt_level=0, name="PrintIR")


def info_of(info: Live) -> PassInfo:
    name = str(info.name) or "unnamed"
    required = map(str, info.required)
    return PassInfo(max(info.opt_level, 0), name, required, origin=origin_of(info), is_pipeline=name == "sequential")


def _overwrite(module: Live, replacement: Live) -> None:
    """An instrument of TVM's can return nothing, but it is given the very module that the next pass gets."""
    for field in () if replacement is None else fields_of(module):
        field.setter(module, field.getter(replacement))


class _Running(threading.local):
    def __init__(self) -> None:
        self.passes: list[tuple[PassInfo, Any]] = []
        """Each pass that has begun and not ended, with its input."""
        self.at_entry: list[int] = []
        """How many there were when each open context was entered."""


class _Adapter:
    """Hands TVM's calls on to one of our instruments, with the module as it is at that moment."""

    def __init__(self, instrument: PassInstrument) -> None:
        self.instrument = checked_instruments([instrument])[0]
        self.active = True
        self.running = _Running()
        self._follow = Follower()
        overridden = {name for name in _MODULE_HOOKS if self._overrides(name)}
        # Converting would be timed as part of the pass. A timer does not look, and a recorder converts by itself.
        times = isinstance(instrument, passes.PassTimingInstrument) or getattr(instrument, "takes_live_modules", False)
        self._hooks_given_ir = set() if times else overridden

    def _overrides(self, hook: str) -> bool:
        return getattr(getattr(self.instrument, hook), "__func__", None) is not getattr(PassInstrument, hook)

    def _captured(self, module: Live, *hooks: str) -> Any:
        if self._hooks_given_ir.isdisjoint(hooks):
            return module
        try:
            return self._follow(module)
        except Exception as error:
            _report("reading TVM's module", error)
            return None

    def _call(self, hook: str, ir: Any, info: PassInfo, *rest: Any) -> Any:
        token = given_a_conversion.set(isinstance(self.instrument, _PRINTERS))
        try:
            return None if ir is None else getattr(self.instrument, hook)(ir, info, *rest)
        except Exception as error:
            if not isinstance(self.instrument, _PRINTERS) and hook != "run_on_failure":
                raise
            _report(f"{type(self.instrument).__name__} at {info.name}", error)
            return None
        finally:
            given_a_conversion.reset(token)

    def should_run(self, module: Live, info: Live) -> bool:
        ir = self._captured(module, "should_run") if self.active else None
        return ir is None or bool(self.instrument.should_run(ir, info_of(info)))

    def run_before_pass(self, module: Live, info: Live) -> None:
        if self.active:
            ours, ir = info_of(info), self._captured(module, "run_before_pass", "run_on_failure")
            self._call("run_before_pass", ir, ours)
            self.running.passes.append((ours, ir))

    def run_after_pass(self, module: Live, info: Live) -> None:
        ours, running = info_of(info), self.running.passes
        position = next((at for at in reversed(range(len(running))) if running[at][0].name == ours.name), None)
        if self.active and position is not None:
            self.fail(position + 1, None)
            if isinstance(self.instrument, Intervention):
                _overwrite(module, self.instrument.replacement(module, ours))
            running.pop()
            self._call("run_after_pass", self._captured(module, "run_after_pass"), ours)

    def fail(self, kept: int, error: BaseException | None) -> None:
        """TVM does not tell instruments that a pass has raised. It shows in the passes that never ended."""
        while len(self.running.passes) > kept:
            info, ir = self.running.passes.pop()
            error = error or RuntimeError(f"the pass {info.name} did not finish")
            self._call("run_on_failure", ir, info, error)

    def generating(self, name: str, generate: Callable[..., Live]) -> Callable[..., Live]:
        """A code generator that is reported as a pass which leaves the module as it is."""

        def run(*args: Any) -> Live:
            module = next((each for each in args if isinstance(each, tvm.IRModule)), None)
            if not self.active or module is None:
                return generate(*args)
            targets = [plain(each) for each in args if isinstance(each, tvm.target.Target)]
            info = PassInfo(0, name, origin=spec_of(f"tvm:{name}", targets, {}))
            self._call("run_before_pass", module, info)
            try:
                built = generate(*args)
            except BaseException as error:
                self._call("run_on_failure", module, info, error)
                raise
            self._call("run_after_pass", module, info)
            return built

        return run

    def enter_pass_ctx(self) -> None:
        self.instrument.enter_pass_ctx()
        self.running.at_entry.append(len(self.running.passes))

    def exit_pass_ctx(self) -> None:
        self.fail(self.running.at_entry.pop() if self.running.at_entry else 0, sys.exception())
        self._follow = Follower()
        self.instrument.exit_pass_ctx()

    def for_tvm(self, *, with_context: bool) -> Live:
        context = (self.enter_pass_ctx, self.exit_pass_ctx) if with_context else (None, None)
        hooks = (*context, self.should_run, self.run_before_pass, self.run_after_pass)
        return ffi.get_global_func("instrument.PassInstrument")(type(self.instrument).__name__, *hooks)


def as_instrument(instrument: PassInstrument) -> Live:
    """One of our instruments as a PassInstrument of TVM's. Its hooks get our IR, captured when they are called."""
    return _Adapter(instrument).for_tvm(with_context=True)


class _Attachment:
    """Keeps some instruments in every context of TVM's, by wrapping the methods that make and use contexts."""

    def __init__(self, adapters: list[_Adapter]) -> None:
        self._adapters = adapters
        self._wrapped = [adapter.for_tvm(with_context=False) for adapter in adapters]
        self._override = tvm.transform.PassContext.override_instruments
        self._joined: list[Live] = []
        self._intervenes = any(getattr(adapter.instrument, "replaces", False) for adapter in adapters)
        self.on_run: Callable[[Live], None] = lambda _pass: None

    def _others(self, instruments: Any) -> list[Live]:
        return [each for each in instruments or () if not any(map(each.same_as, self._wrapped))]

    def _with_ours(self, instruments: Any) -> list[Live]:
        return [*self._others(instruments), *self._wrapped]

    def join(self, context: Live) -> None:
        """For a context that Python did not make meanwhile: an older one, a thread's default, or one from C++."""
        present = items(context.instruments)
        if len(self._others(present)) == len(present):
            self._override(context, self._with_ours(present))
            if not present:
                self._joined.append(context)

    def leave(self) -> None:
        """Where taking ours out would restart other instruments, they stay and do nothing."""
        for adapter in self._adapters:
            adapter.active = False
        for context in self._joined:
            if not self._others(context.instruments):
                self._override(context, [])

    def making(self, original: Any) -> Any:
        def init(
            context: Live,
            opt_level: Any = 2,
            required_pass: Any = None,
            disabled_pass: Any = None,
            instruments: Any = None,
            config: Any = None,
        ) -> None:
            original(context, opt_level, required_pass, disabled_pass, self._with_ours(instruments), config)

        return init

    def overriding(self, original: Any) -> Any:
        return lambda context, instruments: original(context, self._with_ours(instruments))

    def running(self, original: Any) -> Any:
        def run(tvm_pass: Live, mod: Live) -> Live:
            self.join(tvm.transform.PassContext.current())
            self.on_run(tvm_pass)
            if self._intervenes and isinstance(mod, tvm.IRModule):
                mod = mod.clone()  # a pass may return its input, and the caller's module is not to be overwritten
            depths = [len(adapter.running.passes) for adapter in self._adapters]
            try:
                return original(tvm_pass, mod)
            except BaseException as error:
                for adapter, depth in zip(self._adapters, depths, strict=True):
                    adapter.fail(depth, error)
                raise

        return run


@contextmanager
def _attached(adapters: list[_Adapter]) -> Iterator[_Attachment]:
    instruments = tuple(adapter.instrument for adapter in adapters)
    attachment, context = _Attachment(adapters), tvm.transform.PassContext
    enter_all(instruments)
    with ExitStack() as stack:
        stack.callback(lambda: exit_all(instruments, sys.exception()))
        stack.callback(attachment.leave)
        stack.enter_context(setting(context, __init__=attachment.making(context.__init__)))
        stack.enter_context(setting(context, override_instruments=attachment.overriding(context.override_instruments)))
        stack.enter_context(setting(tvm.transform.Pass, __call__=attachment.running(tvm.transform.Pass.__call__)))
        attachment.join(context.current())
        yield attachment


@contextmanager
def instrument_all(*instruments: PassInstrument) -> Iterator[None]:
    """Within the `with`, these see every pass that TVM runs: in any context or none, however nested, in any thread.

    They are entered and exited once, by this `with`, and `override_instruments` does not remove them.
    """
    with _attached([_Adapter(each) for each in instruments]):
        yield


@contextmanager
def instrument_for_replay(instrument: PassInstrument) -> Iterator[None]:
    """As `instrument_all`. The instrument is also told how each pass was made, and sees the code generators."""
    adapter = _Adapter(instrument)
    with ExitStack() as stack:

        @functools.cache
        def watch_code_generators() -> None:
            """At the first pass, by when TileLang has registered its own."""
            for name in code_generators():
                generate = ffi.get_global_func(name)
                ffi.register_global_func(name, adapter.generating(name, generate), override=True)
                stack.callback(ffi.register_global_func, name, generate, override=True)
            functions = tvm.relax._ffi_api
            stack.enter_context(
                setting(functions, VMCodeGen=adapter.generating(VM_CODE_GENERATOR, functions.VMCodeGen))
            )

        def on_run(tvm_pass: Live) -> None:
            watch_code_generators()
            note_run(tvm_pass)

        stack.enter_context(noting_origins())
        stack.enter_context(_attached([adapter])).on_run = on_run
        yield
