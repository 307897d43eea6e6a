"""The reproducer: one file that holds a failed pass's input, the pass and its context.

It is an ordinary script under a header of comments, so every tool that reads scripts reads it.
"""

from __future__ import annotations

import dataclasses
import json
import re
import shlex
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

VERSION = 1

_FIRST_LINE = re.compile(r"\s*# docsifier reproducer, version (\d{1,9})[ \t]*\r?\n")
_SETTINGS = "# settings: "
_END = "# end of the header"
_WRITTEN_IF_SET = ("target", "arguments", "signature")


class ReproducerError(ValueError):
    """A text that begins as a reproducer, but cannot be used as one."""


@dataclass(frozen=True, slots=True)
class Reproducer:
    """`text` is the IR. `passes` and `dialects` are as `docsifier opt` takes them, and reading imports none of them."""

    text: str = field(repr=False)
    passes: tuple[str, ...]
    config: dict[str, Any] = field(default_factory=dict)
    opt_level: int = 2
    required_pass: tuple[str, ...] = ()
    disabled_pass: tuple[str, ...] = ()
    dialects: tuple[str, ...] = ()
    verify: bool = False
    """The pass returned, and it was verifying its result that failed."""
    error: str = ""
    notes: tuple[str, ...] = ()
    """What could not be saved."""
    target: str = ""
    """What the pass compiles for, as `--target` takes it."""
    arguments: dict[str, Any] = field(default_factory=dict)
    """By function, the dtypes and shapes that `--numbers` calls it with, where its own signature no longer says."""
    signature: str = ""
    """Shows the user who wrote this file that it is theirs."""

    def command(self, path: str) -> str:
        """The shell command that replays the file at `path`. It names all the code that has to be imported."""
        words = ["docsifier", "opt", f"./{path}" if path.startswith("-") else path, "--passes", ",".join(self.passes)]
        return shlex.join(words + [word for dialect in self.dialects for word in ("--dialect", dialect)])

    def file_text(self, path: str) -> str:
        """The content of a file that will be at `path`."""
        settings = {each.name: getattr(self, each.name) for each in dataclasses.fields(self) if each.name != "text"}
        settings = {name: value for name, value in settings.items() if value or name not in _WRITTEN_IF_SET}
        header = [
            f"# docsifier reproducer, version {VERSION}",
            f"# replay: {' '.join(self.command(path).splitlines())}",
            _SETTINGS + json.dumps(settings),
            _END,
        ]
        return "\n".join([*header, self.text.rstrip("\n"), ""])


def is_reproducer(path: Path) -> bool:
    """Whether a file begins as a reproducer of any version."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return _FIRST_LINE.match(file.read(200)) is not None


def read_reproducer(text: str) -> Reproducer | None:
    """What the text of a reproducer file holds, or None for any other text. Raises ReproducerError."""
    first = _FIRST_LINE.match(text)
    if first is None:
        return None
    if int(first[1]) != VERSION:
        raise ReproducerError(f"this reproducer has version {first[1]}, and only version {VERSION} can be read")
    parts = re.split(rf"^{_END}[ \t]*\r?$\n?", text, maxsplit=1, flags=re.MULTILINE)
    line = next((line for line in parts[0].split("\n") if line.startswith(_SETTINGS)), None)
    if len(parts) < 2 or line is None:
        raise ReproducerError("the header of this reproducer is cut short")
    try:
        settings = json.loads(line.removeprefix(_SETTINGS))
    except (ValueError, RecursionError) as error:
        raise ReproducerError(f"the settings of this reproducer are damaged: {error}") from None
    return from_settings(settings, parts[1])


def from_settings(settings: object, text: str) -> Reproducer:
    """Raises ReproducerError."""
    if not isinstance(settings, dict) or not settings.get("passes"):
        raise ReproducerError("the settings of this reproducer name no pass")
    blank = Reproducer(text, ())
    known = [each.name for each in dataclasses.fields(blank) if each.name != "text" and each.name in settings]
    return dataclasses.replace(blank, **{name: _checked(name, settings[name], getattr(blank, name)) for name in known})


def _checked(name: str, value: Any, default: object) -> Any:
    if isinstance(default, tuple) and isinstance(value, list) and all(isinstance(item, str) for item in value):
        return tuple(value)
    if type(value) is not type(default):
        raise ReproducerError(f"the setting '{name}' of this reproducer has the wrong type")
    return value
