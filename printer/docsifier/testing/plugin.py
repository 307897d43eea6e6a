"""The pytest plugin. Every pytest run loads it, so it imports the rest of docsifier, and syrupy, only on demand.

It has no assertion for pytest to rewrite: PYTEST_DONT_REWRITE.
"""

from __future__ import annotations

from collections.abc import Generator, Iterator
from typing import TYPE_CHECKING, Any

import pytest

from .runs import DIRECTORY_SETTING, Run, runs

if TYPE_CHECKING:
    from .extension import IRSnapshot


class _Hooks:
    @pytest.hookspec
    def pytest_ir_redactions(self, config: pytest.Config) -> Any:
        """Return a list of redactions, to apply to all IR that the tests in this conftest.py's folder compare."""


def pytest_addhooks(pluginmanager: pytest.PytestPluginManager) -> None:
    pluginmanager.add_hookspecs(_Hooks)


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini(DIRECTORY_SETTING, "The folder of ir_snapshot's files, relative to the rootdir.", default="snapshots")


def pytest_configure(config: pytest.Config) -> None:
    run = Run(config)
    runs.append(run)
    config.add_cleanup(lambda: runs.remove(run))
    config.pluginmanager.register(run, "docsifier-run")


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item: pytest.Item, call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
    """TVM's message holds both whole programs, so as with pytest's own long diffs, it takes -vv to see it."""
    error = call.excinfo.value if call.excinfo else None
    shorter = None
    if isinstance(error, ValueError):
        from .structural_equal import explanation

        shorter = explanation(error)
    if error is None or shorter is None:
        yield
        return
    args, in_full = error.args, item.config.getoption("verbose") > 1
    error.args = (f"{error}\n{shorter}" if in_full else shorter,)
    yield
    error.args = args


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
