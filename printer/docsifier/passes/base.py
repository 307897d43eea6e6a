"""A pass, and what happens around every run of one."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..ir.equality import fingerprint
from ..ir.verify import Diagnostic
from . import diagnostics
from .config import IMMUTABLE_MODULE
from .context import PassContext
from .info import PassError, PassInfo
from .instrument import Intervention, PassInstrument, call_each, everywhere
from .output import as_ir


class Pass:
    """Turns a module into a module. A subclass overrides `transform`, and may set `info`."""

    info: PassInfo

    def __init__(self, info: PassInfo | None = None) -> None:
        self.info = info or getattr(self, "info", None) or PassInfo(0, type(self).__name__)

    def transform(self, mod: Any, ctx: PassContext) -> Any:
        """The work itself, without instruments or checks."""
        raise NotImplementedError(f"{type(self).__name__} does not define transform(mod, ctx)")

    def __call__(self, mod: Any, ctx: PassContext | None = None) -> Any:
        """Run it, whatever the context's opt_level and disabled passes say. Only a pipeline runs `info.required`."""
        if ctx is None or ctx is PassContext.current():
            return run_observed(self.info, self.transform, mod, PassContext.current())[0]
        with ctx:
            return self(mod)

    def _bring(self, required: str) -> Pass | None:
        """A pass of `info.required` that this one can supply by itself, for a pipeline that lacks it."""
        return None

    def __repr__(self) -> str:
        required = f", required={list(self.info.required)}" if self.info.required else ""
        return f"{type(self).__name__}({self.info.name!r}, opt_level={self.info.opt_level}{required})"


def run_observed(
    info: PassInfo, work: Callable[[Any, PassContext], Any], mod: Any, ctx: PassContext, *, required: bool = False
) -> tuple[Any, bool]:
    """Run `work` as a pass, between the instruments' hooks. Returns the module, and whether they let it run."""
    if mod is None:
        raise TypeError(f"pass '{info.name}' was given None instead of a module")
    instruments = ctx.instruments
    if everywhere.instruments:
        instruments = tuple({id(each): each for each in (*everywhere.instruments, *instruments)}.values())
    if not required and info.name not in ctx.required_pass:
        votes = [each.should_run(mod, info) for each in instruments]  # all are asked, since some keep count
        if not all(votes):
            return mod, False
    started: list[PassInstrument] = []
    try:
        for each in instruments:
            each.run_before_pass(mod, info)
            started.append(each)
        result = _run_checked(info, work, mod, ctx)
        for each in instruments:
            if isinstance(each, Intervention) and (replaced := each.replacement(result, info)) is not None:
                result = replaced
    except BaseException as error:
        failure = error
        call_each(started, lambda each: each.run_on_failure(mod, info, failure), failure)
        raise
    call_each(instruments, lambda each: each.run_after_pass(result, info))
    return result, True


def _run_checked(info: PassInfo, work: Callable[[Any, PassContext], Any], mod: Any, ctx: PassContext) -> Any:
    before = fingerprint(as_ir(mod)) if ctx.config.get(IMMUTABLE_MODULE) else None
    emitted: list[Diagnostic] = []
    token = diagnostics.collecting.set(emitted)
    try:
        result = work(mod, ctx)
    except Exception as error:
        if emitted and (errors := diagnostics.report(emitted, info.name, [mod], ctx.diagnostics)):
            error.add_note(str(errors))  # often the reason why it went on to raise
        raise
    finally:
        diagnostics.collecting.reset(token)
    if emitted and (errors := diagnostics.report(emitted, info.name, [mod, result], ctx.diagnostics)):
        raise errors
    if result is None:
        raise returned_none(info, "module")
    if before is not None and fingerprint(as_ir(mod)) != before:
        raise PassError(f"pass '{info.name}' changed its input in place, which {IMMUTABLE_MODULE} forbids", info.name)
    return result


def returned_none(info: PassInfo, unit: str, where: str = "") -> PassError:
    return PassError(f"pass '{info.name}' returned None{where}; it must return the {unit}, changed or not", info.name)
