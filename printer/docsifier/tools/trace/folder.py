"""The trace folder: its format, and how it is written and read.

These are the files of format 2:

trace.json
    `format`; `version`; the `command` that was run; `run`, which is true if `docsifier run` recorded it; and `detail`,
    which is `all` if the scripts have `# unspelled:` notes wherever they need them. A recording with `detail` is
    compared with one that lacks it by what TVM's printer shows of both.
events.jsonl
    One JSON object a line. A last line that is cut short is ignored.
functions/NAME-HASH.py
    Each distinct function once, as a script with its constants. `top_level-HASH.py` is a module without its functions.
constants/HASH.base64
    Each run of 64 KiB or more of base64, once. The script has the byte 0x1A and this path in its place, so read such a
    function with `docsifier trace --show`.

The field `event` of each object is one of these:

module
    `id`; `parts`, each `[name, class, fingerprint, file]`; `table`, the field that holds the functions. It is `.` for a
    plain list or a lone function, and null where functions share variables, so that one file holds the whole module.
replay
    `id`; `settings`, as in a reproducer; `signature`.
begin
    `step`, counted from 1; `name`; `parent`, a step or null; `module`, the input; `replay`, if the pass can be run
    again.
end
    `step`, `seconds`, and `module`, the result. A `module` is null if it could not be recorded. `note` says that the
    step was skipped or replaced.
fail
    `step`, `seconds`, `error`.
exit
    `status`, which is negative for a signal, and null if it is not known; `error`. Without this event, the process died
    or is still running.

Format 1 lacks `replay`, `note` and the `error` of `exit`. Either format may lack `run`.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Sequence
from functools import partial
from hashlib import blake2b
from pathlib import Path
from typing import Any

from ... import engine
from ...atomic import write_atomically
from ...dialects import or_default
from ...engine.tables import Dialects, Tables
from ...ir.modules import functions_of, put_together, take_apart
from ...passes import Reproducer
from ...passes.reproducer import from_settings
from ...syntax.errors import Limits
from ..files import InputError, read_lines, read_source, reason_of
from ..reduce.processes import signal_name
from ..trust import is_own, signature
from .model import Part, Program, Recent, Replay, Step, Trace

FORMAT, VERSION = "docsifier-trace", 2
MANIFEST, EVENTS, FUNCTIONS, CONSTANTS = "trace.json", "events.jsonl", "functions", "constants"

_FUNCTION_FILE = re.compile(r"\w+-[0-9a-f]{20}\.py", re.ASCII)
_CONSTANT_FILE = re.compile(r"[0-9a-f]{20}\.base64")
_BASE64 = re.compile(r"[A-Za-z0-9+/=]{64,}")
_LARGE = 1 << 16
_REPLAY_FIELDS = ("passes", "config", "opt_level", "required_pass", "disabled_pass", "target", "notes")
# The printer escapes control characters, so no script has this of its own.
_REFERENCE = re.compile(f"\x1a{CONSTANTS}/({_CONSTANT_FILE.pattern})")


def is_trace_folder(path: str | os.PathLike[str]) -> bool:
    return os.path.isfile(os.path.join(path, MANIFEST)) and os.path.isfile(os.path.join(path, EVENTS))


def belongs_to(folder: str, path: str) -> bool:
    """Whether a file is part of the trace in a folder, rather than something kept beside it."""
    file, root = Path(path).resolve(), Path(folder).resolve()
    return file in (root / MANIFEST, root / EVENTS) or file.parent in (root / FUNCTIONS, root / CONSTANTS)


class FolderWriter:
    """Nothing is buffered, and a file is whole before an event names it, so the process may die at any moment."""

    def __init__(self, folder: str | os.PathLike[str], command: Sequence[str], *, by_run: bool) -> None:
        self.folder = Path(folder).absolute()  # the script may change directory
        self._stored: set[str] = set()
        self._replays: dict[str, int] = {}
        try:
            self._prepare(os.fspath(folder))
            manifest = {"format": FORMAT, "version": VERSION, "detail": "all", "command": list(command)}
            manifest["run"] = by_run
            write_atomically(self.folder / MANIFEST, json.dumps(manifest, indent=2).encode() + b"\n")
            self._events = open(self.folder / EVENTS, "wb")  # noqa: SIM115
        except OSError as error:
            raise InputError(f"{folder}: cannot write a trace here: {reason_of(error)}") from None

    def _prepare(self, name: str) -> None:
        """An earlier trace is replaced: the files that it lists go, and no other is touched."""
        self.folder.mkdir(parents=True, exist_ok=True)
        if is_trace_folder(self.folder):
            _manifest(name)
            self._delete_listed()
        elif any(self.folder.iterdir()):
            raise InputError(f"{name}: this folder holds files that are not a trace; name a new or empty one")

    def _delete_listed(self) -> None:
        """Its events may be damaged, so they are searched for names and not read."""
        events = (self.folder / EVENTS).read_text("ascii", "replace")
        for name in set(re.findall(f'"({_FUNCTION_FILE.pattern})"]', events)):
            if (function := self.folder / FUNCTIONS / name).is_file():
                for constant in _REFERENCE.findall(function.read_text("ascii", "replace")):
                    (self.folder / CONSTANTS / constant).unlink(missing_ok=True)
                function.unlink()

    def event(self, event: str, **fields: object) -> None:
        self._events.write(json.dumps({"event": event, **fields}).encode() + b"\n")
        self._events.flush()

    def replay(self, settings: Reproducer) -> int:
        """The number by which steps refer to a pass and its context."""
        fields = {name: getattr(settings, name) for name in _REPLAY_FIELDS}
        key = json.dumps(fields)
        if key not in self._replays:
            self._replays[key] = len(self._replays) + 1
            seal = signature(os.path.realpath(self.folder), settings.passes, settings.config, settings.target)
            self.event("replay", id=self._replays[key], settings=fields, signature=seal)
        return self._replays[key]

    def store(self, name: str, text: str) -> str:
        """The name of the file that holds a script. Weights outlive many versions of a function, so they go apart."""
        stem = re.sub(r"\W+", "_", name, flags=re.ASCII).strip("_")[:60] or "_"
        return self._once(FUNCTIONS, f"{stem}-{{}}.py", _BASE64.sub(self._constant, text) + "\n")

    def _constant(self, match: re.Match[str]) -> str:
        if len(match[0]) < _LARGE:
            return match[0]
        return f"\x1a{CONSTANTS}/{self._once(CONSTANTS, '{}.base64', match[0])}"

    def _once(self, inner: str, pattern: str, text: str) -> str:
        data = text.encode("utf-8", "backslashreplace")
        name = pattern.format(blake2b(data, digest_size=10).hexdigest())
        if name not in self._stored:
            (self.folder / inner).mkdir(exist_ok=True)
            write_atomically(self.folder / inner / name, data)
            self._stored.add(name)
        return name

    def close(self) -> None:
        self._events.close()


def note_death(folder: str, signal_number: int) -> None:
    """For the process that outlives a recorded one."""
    path = Path(folder, EVENTS)
    whole_lines = path.read_bytes().rfind(b"\n") + 1
    with path.open("r+b") as events:
        events.truncate(events.seek(whole_lines))
        events.write(json.dumps({"event": "exit", "status": -signal_number}).encode() + b"\n")


def _manifest(folder: str) -> dict[str, Any]:
    path = os.path.join(folder, MANIFEST)
    try:
        manifest: dict[str, Any] = json.loads(read_source(path).text)
        ours, version = manifest["format"] == FORMAT, manifest["version"]
    except (ValueError, LookupError, TypeError, RecursionError):
        ours = False
    if not ours:
        raise InputError(f"{path}: this does not describe a trace of docsifier's")
    if version not in range(1, VERSION + 1):
        raise InputError(f"{path}: the trace is in format {version}, and this docsifier reads formats up to {VERSION}")
    return manifest


class _Reader:
    def __init__(self, folder: str, dialect: Dialects | None, limits: Limits | None) -> None:
        self.trace = Trace(folder, [], dialect=dialect)
        self.ended = False
        self.gap = ""
        self._folder, self._limits = folder, limits
        self._dialects = or_default(dialect)
        self._known = {"ds", "", *(each.name for each in Tables(self._dialects).dialects)}
        self._recent = Recent()
        self._modules: dict[int, Program] = {}
        self._replays: dict[int, Replay] = {}
        self._parts: dict[tuple[str, str], Part] = {}
        self._latest: dict[Part, Any] = {}

    def _parse(self, file: str) -> tuple[Any, int]:
        path = os.path.join(self._folder, FUNCTIONS, file)
        text = read_source(path, self._limits).text
        text = _REFERENCE.sub(self._constant, text)
        return engine.parse(text, self._dialects, filename=path, limits=self._limits), len(text)

    def _constant(self, match: re.Match[str]) -> str:
        return read_source(os.path.join(self._folder, CONSTANTS, match[1]), self._limits).text

    def _load(self, file: str, name: str | None = None) -> Any:
        ir = self._recent.load(file, partial(self._parse, file))
        if name is None or not functions_of(ir):  # a dialect that declares no functions gives the whole module
            return ir
        parts = take_apart(ir).parts
        if name not in parts:
            raise InputError(f"{os.path.join(self._folder, FUNCTIONS, file)}: the function '{name}' is not in it")
        return parts[name]

    def _assembled(self, parts: dict[str, Part], table: str) -> Any:
        """The next module has mostly the same parts, and they may be more than `Recent` holds."""
        held = self._latest
        self._latest = held = {part: held[part] if part in held else part.load() for part in parts.values()}
        try:
            return put_together({name: held[part] for name, part in parts.items()}, table)
        except TypeError as error:
            raise InputError(f"{self._folder}: the trace is damaged: {error}") from None

    def take(self, event: dict[str, Any]) -> None:
        """Raises LookupError, TypeError or ValueError if it is not as the format says."""
        steps = self.trace.steps
        match event:
            case {"event": "module", "id": int(number), "parts": list(entries), "table": str() | None as table}:
                self._modules[number] = self._module(entries, table)
            case {"event": "replay", "id": int(number), "settings": dict(fields), "signature": str(seal)}:
                settings = from_settings(fields, "")
                facts = os.path.realpath(self._folder), settings.passes, settings.config, settings.target
                self._replays[number] = Replay(settings, partial(is_own, seal, *facts))
            case {"event": "begin", "step": int(number), "name": str(name)} if number == len(steps) + 1:
                parent = None if event["parent"] is None else self._step(event["parent"])
                steps.append(Step(number, name, "unfinished", parent=parent, before=self._program(event)))
                steps[-1].replay = self._replays[event["replay"]] if event.get("replay") else None
                if parent is not None:
                    parent.children.append(steps[-1])
            case {"event": "end" | "fail" as how, "step": int(number), "seconds": float(seconds)} if 0 <= seconds < 1e9:
                step = self._step(number)
                step.seconds, step.note = seconds, str(event.get("error") or event.get("note", ""))
                step.outcome, step.after = ("done", self._program(event)) if how == "end" else ("failed", None)
                step.settle()
            case {"event": "exit", "status": int() | None as status}:
                self.ended = True
                self._exit(status or 0, str(event.get("error") or ""))
                self.gap = f"; {event['gap']}" if event.get("gap") else ""
            case _:
                raise ValueError

    def _exit(self, status: int, error: str) -> None:
        if status < 0:
            error = f"died by {signal_name(-status)}"
            for step in self.trace.steps:
                step.note = error if step.outcome == "unfinished" else step.note
        if status:
            self.trace.error = error or f"exited with status {status}"
            cause = self.trace.failure()
            where = f" in step {cause.number}, {cause.name}" if cause else ", outside any pass" if error else ""
            self.trace.remarks.append(f"The script {error if status < 0 else f'exited with status {status}'}{where}.")
            self.trace.remarks += [error] if error and status > 0 else []

    def _step(self, number: int) -> Step:
        if number < 1:
            raise ValueError
        return self.trace.steps[number - 1]

    def _program(self, event: dict[str, Any]) -> Program | None:
        return None if event["module"] is None else self._modules[event["module"]]

    def _module(self, entries: list[Any], table: str | None) -> Program:
        parts = {}
        for name, kind, fingerprint, file in entries:
            if not (type(name) is type(kind) is type(fingerprint) is str and _FUNCTION_FILE.fullmatch(file)):
                raise ValueError
            if (dialect := kind.rpartition(".")[0]) not in self._known:  # another would misread it as calls
                raise InputError(f"{self._folder}: this is a trace of the dialect {dialect!r}; name it with --dialect")
            part = Part(fingerprint, kind, partial(self._load, file, name if table is None else None))
            parts[name] = self._parts.setdefault((name, file), part)
        whole = partial(self._load, entries[0][3]) if table is None else partial(self._assembled, parts, table)
        return Program(parts, whole)


def read_folder(folder: str, dialect: Dialects | None, limits: Limits | None) -> Trace:
    manifest = _manifest(folder)
    detail = str(manifest.get("detail", "spelled"))
    reader, path = _Reader(folder, dialect, limits), os.path.join(folder, EVENTS)
    reader.trace.detail, reader.trace.command = detail, list(map(str, manifest.get("command") or ()))
    reader.trace.by_run = manifest.get("run") is True
    lines = read_lines(path, limits) if os.path.getsize(path) else iter(())
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                reader.take(json.loads(line))
        except (ValueError, LookupError, TypeError, RecursionError) as error:
            if not isinstance(error, json.JSONDecodeError) or any(lines):  # a kill can cut the last line short
                raise InputError(f"{path}:{number}: the trace is damaged: this is not a valid event") from None
    trace = reader.trace
    if not trace.steps:
        raise InputError(f"{folder}: no pass was recorded{reader.gap}")
    if reader.gap:
        trace.remarks.append(f"The recording is incomplete{reader.gap}")
    if not reader.ended:
        running = [step for step in trace.steps if step.outcome == "unfinished"]
        where = f" in step {running[-1].number}, {running[-1].name}" if running else ""
        trace.remarks.append(f"The recording stops{where}: the process crashed, was killed, or is still running.")
    return trace
