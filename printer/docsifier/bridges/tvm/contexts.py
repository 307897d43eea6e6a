"""TVM's current target and PassContext, as the plain data that a reproducer holds, and back."""

from __future__ import annotations

import dataclasses
import json
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace
from typing import Any

from ...engine.options import did_you_mean
from ...passes import Reproducer
from ...passes.crashes import settings_of
from .installed import FloatImm, IntImm, Live, ffi, key_of, tvm
from .values import entries_of


def plain(value: Live) -> Any:
    """Data in Python's own types, as TVM takes it back. Any other object stays as it is."""
    if isinstance(value, tvm.target.Target):
        return plain(value.export())
    if type(value) in (IntImm, FloatImm):
        return value.value
    if isinstance(value, str):
        return str(value)
    if isinstance(value, list | tuple | ffi.Array):
        return [plain(item) for item in value]
    if isinstance(value, dict | ffi.Map) or key_of(value).endswith("Config"):
        entries = value if isinstance(value, dict) else entries_of(value)
        return {plain(key): plain(each) for key, each in entries.items()}
    return value


def current_settings(spec: str) -> Reproducer:
    context, target = tvm.transform.PassContext.current(), tvm.target.Target.current()
    names = ("opt_level", "required_pass", "disabled_pass", "config")
    settings = settings_of(spec, SimpleNamespace(**{name: plain(getattr(context, name)) for name in names}))
    return settings if target is None else dataclasses.replace(settings, target=json.dumps(plain(target)))


def target_of(given: Any) -> Live:
    """From a kind, a tag, JSON or a dict. Raises ValueError, with the kinds that there are."""
    try:
        return given if isinstance(given, tvm.target.Target) else tvm.target.Target(given)
    except Exception as error:
        kinds = ", ".join(sorted(map(str, tvm.target.Target.list_kinds())))
        raise ValueError(f"TVM cannot use the target {given!r}: {error}\nThe kinds of target are: {kinds}") from None


def config_types() -> dict[str, str]:
    return {str(key): str(each["type"]) for key, each in sorted(tvm.transform.PassContext.list_configs().items())}


@contextmanager
def compiling(target: str, config: Mapping[str, Any]) -> Iterator[None]:
    known = config_types()
    for key in config.keys() - known.keys():
        raise ValueError(f"unknown config option {key!r}{did_you_mean(key, list(known))}")
    with ExitStack() as stack:
        if target:
            stack.enter_context(target_of(target))
        try:
            context = tvm.transform.PassContext(config=dict(config))
        except Exception as error:
            types = ", ".join(f"'{key}' takes {known[key]}" for key in config)
            raise ValueError(f"TVM refuses this config ({types}): {error}") from None
        stack.enter_context(context)
        yield
