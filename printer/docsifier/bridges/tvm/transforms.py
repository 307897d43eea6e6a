"""TVM's passes inside our pipelines."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ...dialects.tvmscript import BaseFunc, Module
from ...passes import Pass, PassContext, PassError, PassInfo
from ...passes.specs import spec_of
from ..live import is_live
from .catalogue import made
from .installed import Live, ffi, tvm
from .instruments import info_of
from .loading import to_tvm
from .program import from_tvm


class _LatestResult(threading.local):
    """The latest result in both forms. The next pass of TVM's takes it from here, quickly and with no loss."""

    ir: object = None
    live: Live = None


_latest = _LatestResult()


@contextmanager
def _context_like(ctx: PassContext) -> Iterator[None]:
    """TVM's current context, with its config and instruments, but selecting the passes that ours does."""
    current = tvm.transform.PassContext.current()
    wanted = (ctx.opt_level, list(ctx.required_pass), list(ctx.disabled_pass))
    if wanted == (current.opt_level, list(current.required_pass), list(current.disabled_pass)):
        yield
        return
    with tvm.transform.PassContext(*wanted, config=dict(current.config)) as context:
        # Given to the constructor or to override_instruments, they would be entered and exited again, and a timer
        # would forget all it had measured. `own` is what instrument_all puts in every context.
        own, field = list(context.instruments), type(context).instruments
        field.set(context, [*(each for each in current.instruments if not any(map(each.same_as, own))), *own])
        try:
            yield
        finally:
            field.set(context, own)


class _TVMPass(Pass):
    def __init__(self, wrapped: Live, origin: str | None) -> None:
        info = info_of(wrapped.info)
        # Even a Sequential is one step here.
        super().__init__(PassInfo(info.opt_level, info.name, info.required, origin=origin))
        self._wrapped = wrapped

    def _bring(self, required: str) -> Pass | None:
        """From TVM's registry of functions, where its own Sequential looks."""
        name = required if "transform." in required else f"transform.{required}"
        factory = ffi.get_global_func(name, allow_missing=True)
        try:
            return None if factory is None else tvm_pass(factory())
        except TypeError as error:
            raise PassError(f"TVM cannot make that pass from its name alone: {error}", required) from None

    def transform(self, mod: Any, ctx: PassContext) -> Any:
        if is_live(mod):
            with _context_like(ctx):
                return self._wrapped(mod)
        alone = isinstance(mod, BaseFunc)
        # A clone, since some passes change their input.
        live = _latest.live.clone() if mod is _latest.ir else to_tvm(Module((mod,)) if alone else mod)
        with _context_like(ctx):
            live = self._wrapped(live)
        result = from_tvm(live)
        _latest.ir = result.functions[0] if alone and len(result.functions) == 1 else result
        _latest.live = live
        return _latest.ir


def tvm_pass(transform: Live, /, *args: Any, **keywords: Any) -> Pass:
    """One of TVM's passes as one of ours. Give the pass, or its name and any arguments that it takes."""
    origin = None
    if isinstance(transform, str):
        origin = spec_of(f"tvm:{transform}", args, keywords)  # as `docsifier opt` takes it, for a reproducer
        transform = made(transform, args, keywords)
    elif args or keywords:
        raise TypeError("arguments go with the name of a pass, not with a pass that is made already")
    elif not isinstance(transform, tvm.transform.Pass):
        raise TypeError(
            f"expected one of TVM's passes, such as LegalizeOps(), or its name; not a {type(transform).__name__}"
        )
    return _TVMPass(transform, origin)
