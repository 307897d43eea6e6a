"""What is known of a pass without running it, and the errors that name one."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True, init=False)
class PassInfo:
    """`required` names the passes that must have run before this one.

    `origin` is the `package.module:name` under which the pass was defined, where that is known. `is_pipeline`
    marks a pass that does nothing but run others.
    """

    opt_level: int
    name: str
    required: tuple[str, ...]
    traceable: bool
    origin: str | None = field(compare=False, repr=False)
    is_pipeline: bool = field(compare=False, repr=False)

    def __init__(
        self,
        opt_level: int,
        name: str,
        required: Iterable[str] | None = None,
        traceable: bool = False,
        *,
        origin: str | None = None,
        is_pipeline: bool = False,
    ) -> None:
        if not isinstance(name, str) or not name:
            raise TypeError(f"the name of a pass must be a non-empty string, not {name!r}")
        object.__setattr__(self, "opt_level", checked_level(opt_level))
        object.__setattr__(self, "name", name)
        object.__setattr__(self, "required", checked_names(required, "required"))
        object.__setattr__(self, "traceable", bool(traceable))
        object.__setattr__(self, "origin", origin)
        object.__setattr__(self, "is_pipeline", is_pipeline)


class PassError(RuntimeError):
    """A pass broke the rules, or cannot be run. `pass_name` says which."""

    def __init__(self, message: str, pass_name: str | None = None) -> None:
        super().__init__(message)
        self.pass_name = pass_name


def checked_level(opt_level: int) -> int:
    if not isinstance(opt_level, int) or isinstance(opt_level, bool):
        raise TypeError(f"opt_level must be an integer, not {opt_level!r}")
    return opt_level


def checked_names(names: Iterable[str] | None, argument: str) -> tuple[str, ...]:
    """A lone string would otherwise be taken for a list of letters."""
    listed = (names,) if isinstance(names, str) else tuple(names or ())
    for name in listed:
        if not isinstance(name, str):
            raise TypeError(f"{argument} takes names, not a {type(name).__name__}")
    return tuple(map(str, listed))
