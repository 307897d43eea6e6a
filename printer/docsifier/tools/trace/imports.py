"""Acting when someone else imports a package, so that a program that does not use it never pays for it."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


class _Watcher(MetaPathFinder):
    def __init__(self, package: str, dependent: str, action: Callable[[], None]) -> None:
        self._package, self._dependent, self._action = package, dependent, action
        self._loading = 0

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in (self._package, self._dependent):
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
        if not self._loading and self._package in sys.modules and self.stop():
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
def when_imported(package: str, action: Callable[[], None], *, also_wait_for: str) -> Iterator[None]:
    """Call `action` once `package` has been imported, which may be at once.

    `also_wait_for` is a module that `action` needs and that itself imports the package, so it may be half loaded.
    """
    watcher = _Watcher(package, also_wait_for, action)
    if sys.modules.get(package) is not None:
        action()
    else:
        sys.meta_path.insert(0, watcher)
    try:
        yield
    finally:
        watcher.stop()
