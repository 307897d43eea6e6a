"""How each of TVM's passes was made, for a recording.

TVM tells an instrument only a pass's PassInfo, and keeps its arguments in a closure. So while a recording lasts, the
functions that make passes are wrapped, and each PassInfo is remembered with the call that made it.
"""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from ...dialects.tvmscript.base import setting
from ...passes.specs import UNNAMED, spec_of
from .catalogue import factories_in, modules
from .contexts import plain
from .converter import handle_of
from .installed import Live, items, key_of, tvm


def _spec_of_instance(name: str, instance: Live) -> str | None:
    """For a pass that is a class of Python's, which keeps each argument under the parameter's name."""
    init = inspect.unwrap(type(instance).__init__)
    names = [] if init is object.__init__ else list(inspect.signature(init).parameters)[1:]
    if not all(hasattr(instance, each) for each in names):
        return None
    return spec_of(name, (), {each: plain(getattr(instance, each)) for each in names})


class _Origins:
    def __init__(self, stack: ExitStack) -> None:
        self.specs: dict[int, tuple[Live, str | None]] = {}
        """By the handle of a PassInfo, which is kept alive here."""
        self.passes: dict[int, Live] = {}
        self.latest: dict[str, Live] = {}
        self._classes: dict[type, str] = {}
        self._watched: set[str] = set()
        self._stack = stack

    def watch(self) -> None:
        """TileLang's modules are imported later than TVM's."""
        for home, module in modules():
            if home not in self._watched:
                self._watched.add(home)
                found = dict(factories_in(module))
                wrapped = {
                    name: self._noting(f"tvm:{home}.{name}", each)
                    for name, each in found.items()
                    if inspect.isfunction(each)
                }
                self._stack.enter_context(setting(module, **wrapped))
                self._classes |= {each: f"tvm:{home}.{name}" for name, each in found.items() if name not in wrapped}

    def _noting(self, name: str, factory: Callable[..., Live]) -> Callable[..., Live]:
        @functools.wraps(factory)
        def make(*args: Any, **keywords: Any) -> Live:
            built = factory(*args, **keywords)
            if isinstance(built, tvm.transform.Pass):
                info = built.info
                self.specs[handle_of(info)] = info, spec_of(name, plain(args), plain(keywords)) or UNNAMED
            return built

        return make

    def note(self, root: Live) -> None:
        """Python is about to run a pass, and so all those of a Sequential."""
        pending: list[tuple[Live, str | None]] = [(root, UNNAMED)]
        for each, otherwise in pending:
            info = each.info
            self.passes[handle_of(info)] = each
            if type(each) in self._classes:  # its instances share their PassInfo
                self.specs[handle_of(info)] = info, _spec_of_instance(self._classes[type(each)], each) or otherwise
            _, spec = self.specs.setdefault(handle_of(info), (info, otherwise))
            if key_of(each) == "transform.Sequential":  # what one of TVM's own passes is made of is run through that
                pending += [(inner, UNNAMED if spec == UNNAMED else None) for inner in items(each.passes)]


_open: list[_Origins] = []


@contextmanager
def noting_origins() -> Iterator[None]:
    with ExitStack() as stack:
        _open.append(origins := _Origins(stack))
        stack.callback(_open.remove, origins)
        origins.watch()
        yield


def note_run(root: Live) -> None:
    for origins in _open:
        origins.watch()
        origins.note(root)


def origin_of(info: Live) -> str | None:
    """The spec of a pass that is about to run, or UNNAMED. None for one that C++ made and runs by itself."""
    if not _open:
        return None
    origins = _open[-1]
    origins.latest[str(info.name)] = origins.passes.get(handle_of(info))
    return origins.specs.get(handle_of(info), (None, None))[1]


def pass_named(name: str) -> Live:
    """The pass of this name that began last."""
    return _open[-1].latest.get(name)
