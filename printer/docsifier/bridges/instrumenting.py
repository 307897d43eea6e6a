"""Instrumenting a compiler when someone else imports it, so that a program that does not use it never pays for it."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from ..passes import PassInstrument

_COMPILER, _BRIDGE = "tvm", "docsifier.bridges.tvm"


class _Watcher(MetaPathFinder):
    """It waits for the bridge too, which `action` needs, and which is half loaded while it imports the compiler."""

    def __init__(self, action: Callable[[], None]) -> None:
        self._action, self._loading = action, 0

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in (_COMPILER, _BRIDGE):
            return None
        others = sys.meta_path[sys.meta_path.index(self) + 1 :]
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if spec is not None and spec.loader is not None:
            spec.loader = _WatchedLoader(spec.loader, self)
        return spec

    def load(self, loader: Loader, module: ModuleType) -> None:
        self._loading += 1
        try:
            loader.exec_module(module)
        finally:
            self._loading -= 1
        if not self._loading and _COMPILER in sys.modules and self.stop():
            self._action()

    def stop(self) -> bool:
        """Whether it was still watching."""
        watching = self in sys.meta_path
        if watching:
            sys.meta_path.remove(self)
        return watching


class _WatchedLoader(Loader):
    def __init__(self, loader: Loader, watcher: _Watcher) -> None:
        self._loader, self._watcher = loader, watcher

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def create_module(self, spec: ModuleSpec) -> ModuleType | None:
        return self._loader.create_module(spec)

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__ is not None
        module.__loader__ = module.__spec__.loader = self._loader
        self._watcher.load(self._loader, module)


@contextmanager
def instrument_compilers(instrument: PassInstrument, failed: Callable[[str, Exception], None]) -> Iterator[None]:
    """Have an instrument see the passes of each compiler that has a bridge. `failed` is told of one that it cannot."""

    def attach() -> None:
        try:
            from .tvm.instruments import instrument_for_replay

            stack.enter_context(instrument_for_replay(instrument))
        except Exception as error:
            failed("TVM", error)

    with ExitStack() as stack:
        if sys.modules.get(_COMPILER) is not None:
            attach()
        else:
            sys.meta_path.insert(0, watcher := _Watcher(attach))
            stack.callback(watcher.stop)
        yield
