"""Running a user's Python script as `python` would, and getting hold of a pass that only such a script makes."""

from __future__ import annotations

import builtins
import contextlib
import os
import sys
from importlib.machinery import SourceFileLoader
from types import CodeType, ModuleType
from typing import Any, ClassVar

from ..bridges import is_live
from ..bridges.instrumenting import instrument_compilers
from ..bridges.replaying import running_pass
from ..passes import Pass, PassContext, PassInfo, PassInstrument
from ..passes.specs import spec_of
from ..tools.files import InputError, reason_of

PREFIX = "script:pass"


def compiled(script: str) -> CodeType:
    """Raises InputError, or SyntaxError."""
    try:
        with open(script, "rb") as file:
            return compile(file.read(), os.path.abspath(script), "exec", dont_inherit=True)
    except OSError as error:
        raise InputError(f"{script}: {reason_of(error)}") from None


def execute(code: CodeType) -> None:
    """Unlike runpy, this leaves the script as `__main__` afterwards, where pickle and its threads look for it."""
    os.environ.setdefault("TILELANG_DISABLE_CACHE", "1")  # a kernel from its cache runs no pass
    main, path = ModuleType("__main__"), code.co_filename
    vars(main).update(__file__=path, __builtins__=builtins, __loader__=SourceFileLoader("__main__", path))
    sys.modules["__main__"] = main
    if not sys.flags.safe_path:
        sys.path[0] = os.path.dirname(os.path.realpath(path))
    exec(code, vars(main))


def script_spec(folder: str, argv: list[str], name: str, number: int) -> str | None:
    return spec_of(PREFIX, [name, number, argv], {"folder": folder})


class _Found(BaseException):
    """Ends the script."""


class _Finder(PassInstrument):
    takes_live_modules = True

    def __init__(self, name: str, number: int) -> None:
        self.found: Pass | None = None
        self._name, self._left = name, number

    def run_before_pass(self, mod: Any, info: PassInfo) -> None:
        self._left -= info.name == self._name
        if self.found is None and not self._left and is_live(mod):
            self.found = running_pass(info)
        if self.found is not None:
            raise _Found


class ScriptPass(Pass):
    """The nth pass of some name that a script runs. To get it, the script is run again up to there, once."""

    _found: ClassVar[dict[str | None, Pass]] = {}

    def __init__(self, name: str, number: int, argv: list[str], *, folder: str = ".") -> None:
        super().__init__(PassInfo(0, name, origin=script_spec(folder, argv, name, number)))
        self._number, self._argv, self._folder = number, argv, folder
        if not os.path.isfile(os.path.join(folder, argv[0])):
            raise ValueError(f"there is no script {os.path.join(folder, argv[0])}")

    def transform(self, mod: Any, ctx: PassContext) -> Any:
        key = self.info.origin
        if key not in self._found:
            self._found[key] = self._find()
        return self._found[key].transform(mod, ctx)

    def _find(self) -> Pass:
        finder, argv, failure = _Finder(self.info.name, self._number), sys.argv, ""
        with contextlib.chdir(self._folder), instrument_compilers(finder, _raise), PassContext():
            try:
                sys.argv = list(self._argv)
                sys.path.insert(0, os.path.dirname(os.path.realpath(self._argv[0])))  # a worker has a safe path
                execute(compiled(self._argv[0]))
            except (_Found, Exception, SystemExit) as error:
                failure = f": it ended with {type(error).__name__}: {error}"
            finally:
                sys.argv = argv
        if finder.found is None:
            raise InputError(f"{self._argv[0]} no longer runs {self.info.name} {self._number} times{failure}")
        return finder.found


def _raise(_compiler: str, error: Exception) -> None:
    raise error
