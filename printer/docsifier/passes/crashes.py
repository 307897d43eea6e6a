"""The instrument that saves a reproducer when a pass fails."""

from __future__ import annotations

import contextlib
import dataclasses
import errno
import json
import os
import sys
import threading
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from .. import engine
from ..atomic import has_content, write_atomically
from ..engine import Options
from ..ir.traverse import walk
from .base import Pass
from .changes import is_frozen
from .checks import VerificationError
from .context import PassContext
from .info import PassInfo
from .instrument import Nesting, PassInstrument
from .output import Sink, as_ir, checked_sink, is_opaque, write
from .registry import list_passes
from .reproducer import Reproducer, is_reproducer

_OWN = "docsifier."


class _Run:
    """A pass about to run. An input that the pass could change in place is printed at once."""

    def __init__(self, mod: object, info: PassInfo) -> None:
        self.info = info
        self.context = PassContext.current()
        self.ir = as_ir(mod)
        self._text = None if is_frozen(self.ir) or is_opaque(self.ir) else self._print()

    def _print(self) -> str:
        return engine.script(self.ir, None, Options())

    @property
    def text(self) -> str:
        return self._print() if self._text is None else self._text


class _Thread(threading.local):
    finished: _Run | None = None
    error: BaseException | None = None
    failed: tuple[_Run, ...] = ()
    """The passes that `error` has gone through, innermost first."""


class CrashReproducer(PassInstrument):
    """When a pass fails, write its input, its name and its context to `path`, and say how to replay them.

    With `eager`, the file is written before every pass and deleted after it, so it outlives a pass that kills the
    process. `specs` says how `docsifier opt` is to find passes, by their names, where that is not evident.

    An earlier reproducer at `path` is replaced. Any other file there raises FileExistsError.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        eager: bool = False,
        specs: Mapping[str, str] | None = None,
        sink: Sink = None,
    ) -> None:
        self.path = Path(path)
        self.amend: Callable[[Reproducer], Reproducer] = lambda reproducer: reproducer
        """Adds what only the caller knows, before a reproducer is written."""
        self.command: str | None = None
        """The command that replays the latest failure."""
        self._eager = eager
        self._specs = dict(specs or {})
        self._sink = checked_sink(sink)
        self._running: Nesting[_Run] = Nesting()
        self._thread = _Thread()
        self._check_path()

    def _check_path(self) -> None:
        if has_content(self.path) and not is_reproducer(self.path):
            raise FileExistsError(errno.EEXIST, "It holds something other than a reproducer", str(self.path))

    def run_before_pass(self, mod: Any, info: PassInfo) -> None:
        run = _Run(mod, info)
        self._running.push(info, run)
        self._stand_by(run)

    def run_after_pass(self, mod: Any, info: PassInfo) -> None:
        self._thread.finished = self._running.pop(info)
        self._thread.error, self._thread.failed = None, ()  # if there was an error, this pass has dealt with it
        self._stand_by(self._running.top)

    def run_on_failure(self, mod: Any, info: PassInfo, error: BaseException) -> None:
        state, run = self._thread, self._running.pop(info)
        if error is not state.error:
            last = state.finished
            blamed = isinstance(error, VerificationError) and last is not None and last.info.name == error.pass_name
            state.error, state.failed = error, (last,) if last and blamed else ()
        state.failed += (run,) if run else ()
        if not len(self._running):
            self._save_failure()

    def exit_pass_ctx(self) -> None:
        self._save_failure()
        self._thread.finished = None

    def _stand_by(self, run: _Run | None) -> None:
        if not self._eager or self.command is not None:
            return
        if run is None or run.info.is_pipeline or is_opaque(run.ir):
            with contextlib.suppress(FileNotFoundError):  # another thread may be quicker
                if has_content(self.path) and is_reproducer(self.path):
                    self.path.unlink()
        else:
            self._write(self._describe(run, "the process ended during this pass"))

    def _save_failure(self) -> None:
        state = self._thread
        error, runs = state.error, [run for run in state.failed if not is_opaque(run.ir)]
        state.error, state.failed = None, ()
        if error is None or not runs:
            return
        # A pass may run others that have no name outside it.
        run = next((run for run in runs if not run.info.is_pipeline and self._spec(run.info)), runs[0])
        reproducer = self._describe(run, f"{type(error).__name__}: {error}".partition("\n")[0])
        reproducer = dataclasses.replace(reproducer, verify=isinstance(error, VerificationError))
        self._write(reproducer)
        self.command = reproducer.command(str(self.path))
        notes = "".join(f"\nnote: {note}" for note in reproducer.notes)
        write(self._sink, f"pass '{run.info.name}' failed; to replay it:\n  {self.command}{notes}")

    def _write(self, reproducer: Reproducer) -> None:
        self._check_path()
        self.path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(
            self.path, self.amend(reproducer).file_text(str(self.path)).encode("utf-8", "backslashreplace")
        )

    def _describe(self, run: _Run, error: str) -> Reproducer:
        spec = self._spec(run.info)
        settings = settings_of(spec or run.info.name, run.context)
        notes = list(settings.notes)
        if spec is None:
            notes.append(f"no module has a name for this '{run.info.name}'; give it one, and put that after --passes")
        dialects = _dialect_references(run.ir)
        if None in dialects:
            notes.append("no module has a name for the dialect; give it one, and put that after --dialect")
        found = tuple(filter(None, dialects))
        return dataclasses.replace(settings, text=run.text, dialects=found, error=error, notes=tuple(notes))

    def _spec(self, info: PassInfo) -> str | None:
        return self._specs.get(info.name) or importable_spec(info)

    def __repr__(self) -> str:
        return f"CrashReproducer({str(self.path)!r})"


def settings_of(spec: str, context: Any) -> Reproducer:
    """A reproducer with no program. `context` has the attributes of a PassContext."""
    config = {key: value for key, value in context.config.items() if _is_json(value)}
    notes = [
        f"config option '{key}' is left out, since JSON cannot hold it" for key in context.config if key not in config
    ]
    selection = tuple(context.required_pass), tuple(context.disabled_pass)
    return Reproducer("", (spec,), config, context.opt_level, *selection, notes=tuple(notes))


def importable_spec(info: PassInfo) -> str | None:
    """How `docsifier opt` can find a pass: by its registered name, or by the name that a loaded module has for it."""
    if info.origin and info.origin.startswith("tvm:"):
        return info.origin
    home = (info.origin or "").partition(":")[0]
    found = _reference(lambda value: _is_pass(value, info), [home])
    if info.name in list_passes() and (found or home or _OWN).startswith(_OWN):
        return info.name
    return found


def _is_pass(value: Any, info: PassInfo) -> bool:
    cls = value if issubclass(type(value), type) else type(value)
    return issubclass(cls, Pass) and getattr(value, "info", None) is info


def _is_json(value: object) -> bool:
    try:
        json.dumps(value)
    except (TypeError, ValueError):
        return False
    return True


def _dialect_references(ir: object) -> list[str | None]:
    """Empty if the default dialect is enough."""
    homes = list(dict.fromkeys(type(node).__module__ for node in walk(ir)))
    if all(home.startswith(_OWN) for home in homes):
        return []
    return [_reference(lambda value: value is dialect, homes) for dialect in engine.dialects_of(ir)]  # noqa: B023


def _reference(is_it: Callable[[Any], bool], likely: Iterable[str]) -> str | None:
    """`module:name` for the first global of a loaded module that passes the test."""
    for module in dict.fromkeys([*likely, *sys.modules]):
        names = getattr(sys.modules.get(module), "__dict__", {})
        for name, value in list(names.items()):
            if is_it(value):
                if module != "__main__":
                    return f"{module}:{name}"
                if names.get("__file__"):
                    return f"{getattr(names.get('__spec__'), 'name', None) or Path(names['__file__']).stem}:{name}"
    return None
