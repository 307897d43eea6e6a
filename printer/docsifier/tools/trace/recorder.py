"""Recording every pass of this process, ours and those of the bridged compilers, in a trace folder."""

from __future__ import annotations

import logging
import math
import os
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

from cachetools import TTLCache

from ... import engine
from ...bridges import follower, is_foreign_pass, is_live
from ...bridges.instrumenting import instrument_compilers
from ...bridges.replaying import foreign_settings
from ...dialects import default_dialect
from ...engine import Options
from ...engine.print.reuse import VERSIONS_REMEMBERED, Printer
from ...ir.modules import Parts, take_apart
from ...passes import PassContext, PassInfo, Reproducer, instrument_all
from ...passes.changes import is_frozen
from ...passes.crashes import importable_spec, settings_of
from ...passes.instrument import Intervention, Nesting
from ...passes.specs import UNNAMED
from ..files import InputError
from .edits import Edits
from .folder import FolderWriter

_log = logging.getLogger("docsifier")

ScriptSpec = Callable[[str, int], str | None]
"""Gives the spec for the nth pass of some name that the running script runs."""

_Entry = tuple[str, str, str, str]
"""A part's name, class, fingerprint and file."""


class _Version(NamedTuple):
    """The last of a function."""

    part: object
    entry: _Entry
    script: Printer


@dataclass(frozen=True, slots=True)
class _Running:
    step: int
    started: float


class _Clock(threading.local):
    """A thread's time, less what the recorder took of it."""

    overhead = 0.0

    def now(self) -> float:
        return time.perf_counter() - self.overhead


class Recorder(Intervention):
    """Whatever goes wrong in it, the compile goes on."""

    takes_live_modules = True

    def __init__(self, writer: FolderWriter, edits: Edits, script_spec: ScriptSpec | None) -> None:
        self.steps = 0
        self.replaces = bool(edits.replaced)
        self.error = ""
        """What the script ended with, for whoever knows it to set."""
        self.refusal: InputError | None = None
        """Why a replacement could not be used. It is raised in the compile, which may catch it."""
        self._edits, self._script_spec = edits, script_spec
        self._counts: Counter[str] = Counter()
        self._specs: dict[int, tuple[PassInfo, str | None]] = {}
        self._notes: dict[int, str] = {}
        self.status: int | None = None
        """The script's exit status, for whoever knows it to set."""
        self.gap: str | None = None
        """The first reason why the recording lacks something that ran."""
        self._writer: FolderWriter | None = writer
        self._process = os.getpid()
        self._lock = threading.RLock()
        self._clock = _Clock()
        self._running: Nesting[_Running] = Nesting()
        self._follow = follower()
        self._versions = 0
        self._latest = TTLCache[str, _Version](math.inf, VERSIONS_REMEMBERED, timer=lambda: self._versions)
        self._last: tuple[object, int] | None = None
        self._fingerprints: dict[str, str] = {}
        self._modules: dict[tuple[str | None, tuple[_Entry, ...]], int] = {}

    def should_run(self, mod: Any, info: PassInfo) -> bool:
        """A pass that is skipped keeps its step, so that the later ones keep their numbers."""
        if not self._edits.skips(self.steps + 1, info.name):
            return True
        self.run_before_pass(mod, info)
        self._notes[self.steps] = "skipped"
        self.run_after_pass(mod, info)
        return False

    def replacement(self, mod: Any, info: PassInfo) -> Any:
        running = self._running.top
        if running is None or running.step not in self._edits.replaced:
            return None
        try:
            replacement = self._edits.result(running.step, mod)
        except InputError as error:
            self.refusal = error
            raise
        self._notes[running.step] = f"replaced by {self._edits.replaced[running.step][0]}"
        return replacement

    def _settings(self, mod: Any, info: PassInfo) -> Reproducer | None:
        self._counts[info.name] += 1
        if is_live(mod) and info.origin == UNNAMED:
            spec = self._script_spec and self._script_spec(info.name, self._counts[info.name])
            return foreign_settings(spec) if spec else None
        if is_live(mod) and (info.origin is None or is_foreign_pass(info.origin)):
            return foreign_settings(info.origin) if info.origin else None
        if id(info) not in self._specs:
            self._specs[id(info)] = info, None if info.is_pipeline else importable_spec(info)
        spec = self._specs[id(info)][1]
        return settings_of(spec, PassContext.current()) if spec else None

    def run_before_pass(self, mod: Any, info: PassInfo) -> None:
        def begin(writer: FolderWriter, now: float) -> None:
            outer, fields = self._running.top, self._capture(mod, writer)
            if (settings := self._settings(mod, info)) is not None:
                fields["replay"] = writer.replay(settings)
            self.steps += 1
            writer.event("begin", step=self.steps, name=info.name, parent=outer and outer.step, **fields)
            self._running.push(info, _Running(self.steps, now))

        self._write(begin)

    def run_after_pass(self, mod: Any, info: PassInfo) -> None:
        self._end("end", info, lambda writer: self._capture(mod, writer))

    def run_on_failure(self, mod: Any, info: PassInfo, error: BaseException) -> None:
        self._end("fail", info, lambda _writer: {"error": described(error)})

    def _end(self, event: str, info: PassInfo, fields: Callable[[FolderWriter], dict[str, Any]]) -> None:
        def end(writer: FolderWriter, now: float) -> None:
            if running := self._running.pop(info):
                note = {"note": self._notes.pop(running.step)} if running.step in self._notes else {}
                seconds = round(abs(now - running.started), 7)
                writer.event(event, step=running.step, seconds=seconds, **fields(writer), **note)

        self._write(end)

    def close(self) -> None:
        self._write(lambda writer, _now: writer.event("exit", status=self.status, gap=self.gap, error=self.error))
        self._write(lambda writer, _now: writer.close())
        self._writer = None

    def miss(self, reason: str) -> None:
        if self.gap is None:
            self.gap = reason
            _log.warning("docsifier: %s", reason)

    def _write(self, work: Callable[[FolderWriter, float], None]) -> None:
        if os.getpid() != self._process:  # a forked child would mix its steps into ours
            return
        now = self._clock.now()
        with self._lock:
            try:
                if self._writer is not None:
                    work(self._writer, now)
            except OSError as error:
                self._writer = None
                self.miss(f"cannot write the trace, so the recording stops here: {error}")
        self._clock.overhead += self._clock.now() - now

    def _capture(self, mod: Any, writer: FolderWriter) -> dict[str, Any]:
        try:
            return {"module": self._module(self._follow(mod), writer, is_live(mod))}
        except OSError:
            raise
        except Exception as error:
            self.miss(f"a module could not be recorded: {described(error)}")
            return {"module": None, "error": f"its module could not be recorded: {described(error)}"}

    def _module(self, ir: Any, writer: FolderWriter, converted: bool) -> int:
        """A pass can change the lists and dicts of our own IR in place, but not those of a conversion."""
        if self._last is None or self._last[0] is not ir or not converted:
            self._last = ir, self._new_module(ir, writer, converted)
        return self._last[1]

    def _new_module(self, ir: Any, writer: FolderWriter, converted: bool) -> int:
        self._versions += 1
        pieces = take_apart(ir)
        if pieces.table is None:
            file = writer.store("module", _script(ir))
            entries = [(name, pieces.kind(name), pieces.fingerprint(name), file) for name in pieces.parts]
        else:
            entries = [self._entry(name, pieces, writer, converted) for name in pieces.parts]
        key = (pieces.table, tuple(entries))
        if key not in self._modules:
            self._modules[key] = len(self._modules) + 1
            writer.event("module", id=self._modules[key], table=pieces.table, parts=entries)
        return self._modules[key]

    def _entry(self, name: str, pieces: Parts, writer: FolderWriter, converted: bool) -> _Entry:
        part, latest = pieces.parts[name], self._latest.get(name)
        if latest is None or latest.part is not part or not is_frozen(part):
            script = latest.script if latest else Printer(None, Options(), default_dialect)
            file = writer.store(name, script(part) if converted else _script(part))
            if file not in self._fingerprints:
                self._fingerprints[file] = pieces.fingerprint(name)
            latest = _Version(part, (name, pieces.kind(name), self._fingerprints[file], file), script)
        self._latest[name] = latest
        return latest.entry


def _script(ir: object) -> str:
    return engine.script(ir, None, Options(), default_dialect)


def described(error: BaseException) -> str:
    try:
        return f"{type(error).__name__}: {error}".strip(": \n")
    except Exception:
        return type(error).__name__


@contextmanager
def recording(
    folder: str | os.PathLike[str], edits: Edits | None = None, script_spec: ScriptSpec | None = None
) -> Iterator[Recorder]:
    recorder = Recorder(FolderWriter(folder, sys.argv, by_run=script_spec is not None), edits or Edits(), script_spec)

    def failed(compiler: str, error: Exception) -> None:
        recorder.miss(f"{compiler}'s passes cannot be recorded: {described(error)}")

    with closing(recorder), instrument_all(recorder), instrument_compilers(recorder, failed):
        yield recorder


@contextmanager
def record(folder: str | os.PathLike[str]) -> Iterator[None]:
    """Write every pass that runs within the `with` to a trace folder: ours and TVM's, in any context or thread.

    The folder must be new, empty, or an earlier trace, which is replaced. Otherwise this raises InputError.
    """
    with recording(folder) as recorder:
        try:
            yield
        except Exception as error:
            recorder.status, recorder.error = 1, described(error)
            raise
