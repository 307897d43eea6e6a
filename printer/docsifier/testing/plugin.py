"""The pytest plugin. Every pytest run loads it, so it imports the rest of docsifier, and syrupy, only on demand.

It has no assertion for pytest to rewrite: PYTEST_DONT_REWRITE.
"""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from .extension import IRSnapshot

DIRECTORY_SETTING = "ir_snapshot_dir"

_WISHES = "docsifier_inline_snapshots"


class _Hooks:
    @pytest.hookspec
    def pytest_ir_redactions(self, config: pytest.Config) -> Any:
        """Return a list of redactions, to apply to all IR that the tests in this conftest.py's folder compare."""


class Run:
    """What the assertions need to know of one pytest run, and what they leave for its end."""

    def __init__(self, config: pytest.Config) -> None:
        self.wishes: list[list[Any]] = []
        self.selective = any("::" in argument for argument in config.args) or config.getoption("lf", False)
        """Whether some tests of a collected file may have been left out."""
        self.interrupted = False
        self._config = config
        self._item: pytest.Item | None = None
        self._news: list[tuple[bool, str]] = []

    def updates(self, *, new: bool) -> bool:
        option = self._config.getoption
        return bool(option("update_snapshots", False) or (new and option("update_new_snapshots_only", False)))

    def redactions(self) -> list[Callable[[Any], object]]:
        hooks = self._config.hook if self._item is None else self._item.ihook
        answers = hooks.pytest_ir_redactions(config=self._config)
        return [each for answer in answers for each in ([answer] if callable(answer) else answer)]

    def pytest_deselected(self, items: list[pytest.Item]) -> None:
        self.selective = self.selective or bool(items)

    def pytest_keyboard_interrupt(self) -> None:
        self.interrupted = True

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, Any, None]:
        self._item = item
        yield
        self._item = None

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        self.wishes += getattr(node, "workeroutput", {}).pop(_WISHES, [])

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        to_controller = getattr(self._config, "workeroutput", None)
        if to_controller is not None:
            to_controller[_WISHES] = self.wishes
        elif self.wishes:
            from .inline import grant

            self._news = list(grant(self.wishes))
            if not all(good for good, _ in self._news):
                session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self._news:
            terminalreporter.write_sep("-", "inline snapshots")
        for good, line in self._news:
            terminalreporter.write_line(line, red=not good)


_runs: list[Run] = []  # a stack, since a test may run pytest itself


def current_run() -> Run | None:
    return _runs[-1] if _runs else None


def pytest_addhooks(pluginmanager: pytest.PytestPluginManager) -> None:
    pluginmanager.add_hookspecs(_Hooks)


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini(DIRECTORY_SETTING, "The folder of ir_snapshot's files, relative to the rootdir.", default="snapshots")


def pytest_configure(config: pytest.Config) -> None:
    run = Run(config)
    _runs.append(run)
    config.add_cleanup(lambda: _runs.remove(run))
    config.pluginmanager.register(run, "docsifier-run")


@pytest.fixture
def ir_snapshot(request: pytest.FixtureRequest) -> Iterator[IRSnapshot]:
    """`assert ir == ir_snapshot` compares IR by structure with a script stored under snapshots/."""
    if not hasattr(request.config.option, "update_snapshots"):
        pytest.fail("ir_snapshot needs the syrupy plugin: pip install syrupy", pytrace=False)
    from .deferring import defer_to
    from .extension import IRSnapshot, IRSnapshotExtension

    plain = request.getfixturevalue("snapshot")
    with pytest.MonkeyPatch.context() as patch:
        defer_to(IRSnapshot, patch)
        yield IRSnapshot(
            session=plain.session,
            extension_class=IRSnapshotExtension,
            test_location=plain.test_location,
            update_snapshots=plain.update_snapshots,
            update_new_snapshots_only=plain.update_new_snapshots_only,
        )
