"""A project of a user's own, in which real pytest runs are made."""

import os
import sys
from pathlib import Path

import pytest

import toy

PRELUDE = """\
import pytest
from toy import *
import docsifier as ds
from docsifier.testing import assert_equal, assert_inline, mask

def program(number, name="x"):
    x = Var(name)
    return Func("f", (x,), (Print(Add(x, Num(number))),))

"""


class Project:
    def __init__(self, pytester):
        self.pytester, self.root = pytester, pytester.path

    def write(self, tests, name="test_it.py", newline="\n"):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes((PRELUDE + tests).replace("\n", newline).encode())
        return path

    def edit(self, old, new, name="test_it.py"):
        data = (self.root / name).read_bytes()
        assert old.encode() in data
        (self.root / name).write_bytes(data.replace(old.encode(), new.encode()))

    def run(self, *arguments, **options):
        return self.pytester.runpytest_inprocess(
            "-p", "syrupy", "-p", "docsifier.testing.plugin", "--import-mode=importlib", *arguments, **options
        )

    def snapshots(self, folder="snapshots"):
        base = self.root / folder
        return {
            path.relative_to(base).as_posix(): path.read_text("utf-8") for path in base.rglob("*") if path.is_file()
        }


@pytest.fixture
def project(pytester, monkeypatch):
    syrupy = pytest.importorskip("syrupy")

    def forget_only_the_project(_snapshot):
        for name, module in list(sys.modules.items()):
            if str(getattr(module, "__dict__", {}).get("__file__")).startswith(str(pytester.path)):
                del sys.modules[name]

    # pytester would forget every module imported meanwhile, and numpy and TVM cannot be imported twice.
    monkeypatch.setattr("_pytest.pytester.SysModulesSnapshot.restore", forget_only_the_project)
    monkeypatch.setattr(syrupy, "_syrupy", syrupy._syrupy)  # an inner run replaces it
    monkeypatch.setattr(sys, "dont_write_bytecode", True)  # tests edit files within one second
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv("PYTHONPATH", str(Path(toy.__file__).parent), prepend=os.pathsep)
    monkeypatch.delenv("PYTEST_XDIST_WORKER", raising=False)
    pytester.makeini("[pytest]")
    return Project(pytester)
