"""Printouts of the IR: the PrintIR pass, and the instruments that print around other passes."""

from __future__ import annotations

import os
import threading
from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from .. import engine
from ..engine import Options
from ..engine.print.reuse import Printer
from ..engine.tables import Dialects
from ..ir.modules import KINDS, REST, functions_of, with_functions
from .base import Pass
from .changes import GROUP, Snapshot, current_slot, given_a_conversion, in_focus, is_frozen
from .context import PassContext
from .dumps import DumpFolder
from .info import PassInfo, checked_names
from .instrument import Nesting, PassInstrument
from .output import Sink, as_ir, checked_sink, is_opaque, listens, write

Patterns = Iterable[str] | None


class _Format:
    """How to print, and which functions."""

    def __init__(self, functions: Patterns, dialect: Dialects | None, options: dict[str, Any]) -> None:
        self._functions = None if functions is None else checked_names(functions, "functions")
        self._dialect = dialect
        self._options = Options().updated(**{"show_meta": False, **options})
        self._reusing = Printer(dialect, self._options)

    @property
    def filters(self) -> bool:
        return self._functions is not None

    def wanted(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if _matches(name, self._functions)]

    def text(self, ir: object, names: Collection[str] | None = None) -> str | None:
        """The module with only the wanted ones of `names`, by default of all. None if that leaves nothing to show."""
        if is_opaque(ir):
            return str(ir)
        if names is not None or self.filters:
            functions = functions_of(ir)
            kept = set(self.wanted(functions if names is None else functions.keys() & set(names)))
            if self.filters and not kept:
                return None
            ir = with_functions(ir, {name: None for name in functions if name not in kept})
        if ir is None:
            return None
        return self._reusing(ir) if given_a_conversion.get() else engine.script(ir, self._dialect, self._options)


def _matches(name: str, patterns: tuple[str, ...] | None) -> bool:
    return patterns is None or any(name == pattern or fnmatchcase(name, pattern) for pattern in patterns)


class PrintIR(Pass):
    """Print the module under a header, and leave it as it is. `options` are those of `script`."""

    def __init__(
        self,
        header: str = "",
        show_meta_data: bool = False,
        *,
        sink: Sink = None,
        functions: Patterns = None,
        dialect: Dialects | None = None,
        **options: Any,
    ) -> None:
        super().__init__(PassInfo(0, "PrintIR"))
        self.header = header
        self._sink = checked_sink(sink)
        self._format = _Format(functions, dialect, {"show_meta": show_meta_data, **options})

    def transform(self, mod: Any, ctx: PassContext) -> Any:
        if listens(self._sink):
            write(self._sink, f"PrintIR({self.header}):\n{self._format.text(as_ir(mod)) or ''}")
        return mod

    def __repr__(self) -> str:
        return f"PrintIR({self.header!r})"


class _Printer(PassInstrument):
    def __init__(
        self,
        passes: Patterns = None,
        functions: Patterns = None,
        *,
        sink: Sink = None,
        dialect: Dialects | None = None,
        **options: Any,
    ) -> None:
        """`passes` and `functions` are names or shell patterns. `options` are those of `script`."""
        self._passes = None if passes is None else checked_names(passes, "passes")
        self._sink = checked_sink(sink)
        self._format = _Format(functions, dialect, options)
        self._running: Nesting[Snapshot | None] = Nesting()
        self._reported: BaseException | None = None

    def _watches(self, info: PassInfo) -> bool:
        """A pipeline would only repeat the printouts of its passes, so it has to be asked for by name."""
        if info.is_pipeline and info.name not in (self._passes or ()):
            return False
        return _matches(info.name, self._passes) and listens(self._sink)

    def _print(self, when: str, info: PassInfo, mod: object, remark: str = "") -> None:
        text = self._format.text(in_focus(mod))
        if text is not None:
            self._write(f"{when}: {info.name}", [remark] if remark else [], text)

    def _write(self, heading: str, remarks: list[str], text: str) -> None:
        """In the form that `extract` reads back from a log."""
        lines = [f"Print IR {heading}", *(f"# {remark}" for remark in remarks)]
        write(self._sink, "\n".join([*(" ".join(line.split()) for line in lines), text, ""]))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({'' if self._passes is None else list(self._passes)})"


class PrintBeforeAll(_Printer):
    """Print each pass's input."""

    def run_before_pass(self, mod: Any, info: PassInfo) -> None:
        if self._watches(info):
            self._print("before", info, mod)


class PrintAfterAll(_Printer):
    """Print each pass's result."""

    def run_after_pass(self, mod: Any, info: PassInfo) -> None:
        if self._watches(info):
            self._print("after", info, mod)


class PrintOnFailure(_Printer):
    """Print the input of a pass that raises: that of the innermost, and not of each one around it."""

    def run_on_failure(self, mod: Any, info: PassInfo, error: BaseException) -> None:
        if error is not self._reported and self._watches(info):
            self._reported = error
            summary = str(error).partition("\n")[0]
            self._print("before", info, mod, f"failed: {type(error).__name__}: {summary}")

    def exit_pass_ctx(self) -> None:
        self._reported = None


class PrintAfterChange(_Printer):
    """After a pass that changed something, print the functions that it changed or added, and name those it removed."""

    @staticmethod
    def _snapshot(mod: object) -> Snapshot:
        """In a module that is not frozen, a function pass can change other functions too."""
        return Snapshot(in_focus(mod) if is_frozen(mod) else mod)

    def run_before_pass(self, mod: Any, info: PassInfo) -> None:
        self._running.push(info, self._snapshot(mod) if self._watches(info) else None)

    def run_on_failure(self, mod: Any, info: PassInfo, error: BaseException) -> None:
        self._running.pop(info)

    def run_after_pass(self, mod: Any, info: PassInfo) -> None:
        before = self._running.pop(info)
        if before is None:
            return
        after = self._snapshot(mod)
        found = after.changes_since(before)
        functions = self._format.wanted(name for name in found if name != REST)
        if functions or (found and not self._format.filters):
            shown = [name for name in functions if found[name] != "removed"]
            slot = current_slot.get()
            partial = len(shown) < len(after.parts.keys() - {REST}) or (slot is not None and not slot.is_only)
            names = {kind: [name for name in functions if found[name] == kind] for kind in KINDS}
            remarks = [f"{kind}: {', '.join(listed)}" for kind, listed in names.items() if listed]
            heading = f"after: {info.name}{' (changed functions only)' * partial}"
            self._write(heading, remarks, self._format.text(after.ir, shown if partial else None) or "")


class DumpIR(PassInstrument):
    """Write the module after each pass to `dump_dir/001_name.py`, with the first input before them, as `000_input.py`.

    Numbers go on from those already there. `refresh` first deletes what DumpIR wrote there, and no other file.
    """

    def __init__(
        self,
        dump_dir: str | os.PathLike[str],
        refresh: bool = False,
        passes: Patterns = None,
        functions: Patterns = None,
        *,
        dialect: Dialects | None = None,
        **options: Any,
    ) -> None:
        self.dump_dir = Path(dump_dir)
        self.files: list[Path] = []
        self._refresh = refresh
        self._passes = None if passes is None else checked_names(passes, "passes")
        self._format = _Format(functions, dialect, {"show_meta": True, **options})
        self._lock = threading.Lock()
        self._folder: DumpFolder | None = None

    def run_before_pass(self, mod: Any, info: PassInfo) -> None:
        if self._folder is None:
            self._dump("input", mod)

    def run_after_pass(self, mod: Any, info: PassInfo) -> None:
        # Of a group that goes unit by unit, one file is enough: that of the group.
        is_whole = info.name.startswith(GROUP) if info.is_pipeline else current_slot.get() is None
        if info.name in (self._passes or ()) or (is_whole and _matches(info.name, self._passes)):
            self._dump(info.name, mod)

    def _dump(self, name: str, mod: object) -> None:
        text = self._format.text(as_ir(mod))
        with self._lock:
            self._folder = self._folder or DumpFolder(self.dump_dir, self._refresh)
            if text is not None:
                self.files.append(self._folder.add(name, text + "\n"))

    def __repr__(self) -> str:
        return f"DumpIR({str(self.dump_dir)!r})"
