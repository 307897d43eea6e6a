"""Passes by name."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from ..engine.options import did_you_mean
from .base import Pass
from .info import PassError, PassInfo

R = TypeVar("R", bound="Pass | Callable[[], Pass]")

_registered: dict[str, Pass | Callable[[], Pass]] = {}


def register_pass(entry: R, name: str | None = None, *, override: bool = False) -> R:
    """Register a pass, or a class or function that makes one from no arguments. Works as a decorator."""
    if not callable(entry):
        raise TypeError(f"a {type(entry).__name__} is not a pass")
    if name is None:
        info = getattr(entry, "info", None)
        name = info.name if isinstance(info, PassInfo) else as_pass(entry).info.name
    if _registered.get(name, entry) is not entry and not override:
        raise ValueError(f"a pass called '{name}' is already registered; replace it with override=True")
    _registered[name] = entry
    return entry


def get_pass(name: str, /, *args: Any, **keywords: Any) -> Pass:
    """The pass of that name, made with any arguments. As in TVM, the name may begin with `transform.`."""
    entry = _registered.get(name, _registered.get(name.removeprefix("transform.")))
    if entry is None:
        raise PassError(f"no pass is called '{name}'{did_you_mean(name, list_passes())}", name)
    return made_with(entry, args, keywords)


def made_with(entry: Any, args: Sequence[object], keywords: dict[str, Any]) -> Pass:
    if (args or keywords) and isinstance(entry, Pass):
        raise TypeError(f"the pass '{entry.info.name}' takes no arguments")
    return as_pass(entry(*args, **keywords) if args or keywords else entry)


def list_passes() -> list[str]:
    """The registered names, sorted."""
    return sorted(_registered)


def as_pass(entry: object) -> Pass:
    """A pass as it is, the one registered under a name, or the one that a class or function makes."""
    if isinstance(entry, str):
        return get_pass(entry)
    if isinstance(entry, Pass):
        return entry
    label = getattr(entry, "__name__", f"a {type(entry).__name__}")
    advice = f"{label} is not a pass; make it one with module_pass, function_pass or block_pass"
    if not callable(entry):
        raise TypeError(advice)
    try:
        made = entry()
    except TypeError as error:
        raise TypeError(f"{label} needs arguments: {error}" if hasattr(entry, "info") else advice) from error
    if not isinstance(made, Pass):
        raise TypeError(advice)
    return made


def as_passes(entries: Iterable[object] | None) -> list[Pass]:
    """A lone name would otherwise be taken for a list of letters."""
    return [as_pass(each) for each in ([entries] if isinstance(entries, str) else entries or ())]
