"""A worker process. It imports the test once and forks a server, so a crash or a hang costs a fork and no import.

Requests arrive on standard input and replies leave on standard output, one line of JSON each.
"""

from __future__ import annotations

import faulthandler
import importlib
import importlib.machinery
import importlib.util
import inspect
import json
import os
import pkgutil
import select
import sys
import tempfile
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from ... import engine
from ...dialects import BUILT_IN, built_in, default_dialect
from ..extract import InputError, extract_file
from .processes import end_session

_POLL_MILLISECONDS = 20
_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


def main() -> None:
    requests, replies = os.dup(0), os.dup(1)  # out of the way of what the test reads and prints
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.path.append(os.getcwd())
    reference, *dialects = sys.argv[1:]
    del sys.argv[1:]
    test = _Test(_load(reference), dialects)
    reducer = select.poll()
    reducer.register(requests, 0)  # it reports a hang-up all the same
    while True:
        _flush()
        server = os.fork()
        if not server:
            _serve(test, requests, replies)
        while not (ended := os.waitpid(server, os.WNOHANG))[0] and not reducer.poll(_POLL_MILLISECONDS):
            pass
        end_session(server)
        if reducer.poll(0):
            os._exit(0)
        _send(replies, died=True, status=os.waitstatus_to_exitcode(ended[1]))


def _load(reference: str) -> Callable[..., object]:
    where, _, name = reference.rpartition(":")
    is_file = where.endswith(".py") or os.sep in where
    if is_file and not os.path.isfile(where):
        sys.exit(f"there is no file {where}")
    try:
        module = _import_file(Path(where).resolve()) if is_file else importlib.import_module(where)
    except Exception as error:
        sys.exit(_report(error))
    test: Callable[..., object] | None = getattr(module, name, None)
    if not callable(test):
        sys.exit(f"{where} has no function '{name}'")
    return test


def _import_file(path: Path) -> object:
    """As Python would run it, with its folder searched first, but not as `__main__`."""
    sys.path.insert(0, str(path.parent))
    name = f"_test_{path.stem}" if path.stem in sys.modules else path.stem
    spec = importlib.util.spec_from_loader(name, importlib.machinery.SourceFileLoader(name, str(path)))
    assert spec is not None and spec.loader is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


class _Test:
    """Each parameter gets what its name asks for. One with any other name gets the candidate's path."""

    def __init__(self, function: Callable[..., object], dialects: list[str]) -> None:
        self._function = function
        self._references = dialects
        self._dialects = [built_in(each) if each in BUILT_IN else pkgutil.resolve_name(each) for each in dialects]
        named = [each for each in inspect.signature(function).parameters.values() if each.kind not in _VARIADIC]
        self._parameters = named[:1] + [
            each for each in named[1:] if each.default is each.empty or each.name == "passes"
        ]
        if not named:
            sys.exit("the function needs a parameter: path, text or ir")

    def __call__(self, candidate: Path, request: dict[str, Any]) -> object:
        values = {each.name: self._argument(each.name, candidate, request) for each in self._parameters}
        by_position = [values.pop(each.name) for each in self._parameters if each.kind is each.POSITIONAL_ONLY]
        return self._function(*by_position, **values)

    def _argument(self, name: str, candidate: Path, request: dict[str, Any]) -> object:
        if name in ("text", "source"):
            return candidate.read_text("utf-8")
        if name == "ir":
            return self._program(candidate)
        if name in ("passes", "settings") and name in request:
            return request[name]
        return self._references if name == "dialects" else candidate

    def _program(self, candidate: Path) -> object:
        """A script is parsed whole, since one that has shrunk to nearly nothing may not look like a program."""
        dialects: Any = self._dialects
        with suppress(InputError):
            snippet = next(extract_file(candidate, dialects or None))
            if snippet.format is not None:
                return snippet.ir
            dialects = snippet.dialect
        return engine.parse(candidate.read_text("utf-8"), dialects or default_dialect())


def _serve(test: _Test, requests: int, replies: int) -> NoReturn:
    try:
        os.setsid()
        faulthandler.enable()  # so that --match can tell one crash from another
        _send(replies, server=os.getpid())
        with open(requests, "rb") as lines:
            for request in map(json.loads, lines):
                if request["server"] == os.getpid():  # an earlier server may have been killed before it read its own
                    _send(replies, status=_answer(test, request))
    finally:
        os._exit(1)


def _answer(test: _Test, request: dict[str, Any]) -> int:
    """The status that a command doing the same would end with."""
    candidate = Path(request["candidate"])
    with open(request["output"], "ab") as output:
        for descriptor in (1, 2):
            os.dup2(output.fileno(), descriptor)
    os.chdir(candidate.parent)
    os.environ.update(request["environment"])
    tempfile.tempdir = None
    try:
        return 0 if test(candidate, request) else 1
    except SystemExit as stop:
        if isinstance(stop.code, int | None):
            return (stop.code or 0) % 256
        print(stop.code, file=sys.stderr)
    except BaseException as error:
        print(_report(error), file=sys.stderr)
    finally:
        _flush()
    return 1


def _report(error: BaseException) -> str:
    """A traceback from the user's first frame on."""
    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals.get("__name__", "").startswith((__name__, "importlib")):
        frames = frames.tb_next
    return "".join(traceback.format_exception(type(error), error, frames))


def _flush() -> None:
    for stream in (sys.stdout, sys.stderr):
        stream.flush()


def _send(replies: int, **message: object) -> None:
    os.write(replies, json.dumps(message).encode() + b"\n")
