"""Short ways to write the functions that the passes are tried on."""

import runpy
import textwrap
from pathlib import Path
from types import SimpleNamespace

import pytest

import docsifier as ds

SCALARS = "a: T.int32, b: T.int64, c: T.int8, u: T.uint32, p: T.bool, x: T.float32"
BUFFERS = 'A: T.Buffer((8,), "int32"), F: T.Buffer((8,), "float32")'
TENSOR = 'R.Tensor((4,), dtype="float32")'


def _parsed(head, body):
    return ds.parse(head + textwrap.indent(textwrap.dedent(body).strip("\n"), "    ") + "\n")


@pytest.fixture
def tir():
    return lambda body: _parsed(f"@T.prim_func(s_tir=True)\ndef f({SCALARS}, {BUFFERS}):\n", body)


@pytest.fixture
def relax():
    head = f'@R.function(pure=False)\ndef main(x: {TENSOR}, flag: R.Tensor((), dtype="bool")):\n'
    return lambda body: _parsed(head, body.replace("TENSOR", TENSOR))


@pytest.fixture
def module():
    return lambda body: _parsed("@I.ir_module\nclass Module:\n", body.replace("TENSOR", TENSOR))


@pytest.fixture
def same():
    def check(actual, expected):
        __tracebackhide__ = True
        assert ds.equal(actual, expected), f"{ds.script(actual)}\nis not\n{ds.script(expected)}"
        assert ds.verify(actual) == []
        ds.assert_roundtrip(actual)

    return check


@pytest.fixture(scope="session")
def checker():
    return SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[4] / "scripts" / "check_stock_passes.py")))
