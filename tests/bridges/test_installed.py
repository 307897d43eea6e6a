import subprocess
import sys

import pytest


def run(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)


def test_without_tvm_the_bridge_says_what_to_install():
    result = run("import sys; sys.modules['tvm'] = None; import docsifier.bridges.tvm")
    assert "ImportError: docsifier.bridges.tvm needs TVM" in result.stderr
    assert "docsifier[tvm]" in result.stderr


def test_our_own_ir_prints_without_importing_tvm():
    result = run("import sys, docsifier as ds; print(ds.script(ds.parse('1 + 2')), 'tvm' in sys.modules)")
    assert result.stdout == "1 + 2 False\n"


@pytest.mark.parametrize(
    ("versions", "advice"),
    [
        (("0.27.0.post1", "0.1.15"), "apache-tvm==0.27.0.post1 apache-tvm-ffi==0.1.14.post1"),
        (("0.26.0", "0.1.16.post1"), "apache-tvm==0.26.0 apache-tvm-ffi==0.1.13.post3"),
        (("0.27.0.post1", "0.1.14.post1"), None),
    ],
)
def test_a_pair_of_releases_that_crashes_gets_a_warning_with_a_good_pair(versions, advice):
    installed = dict(zip(("apache-tvm", "apache-tvm-ffi"), versions, strict=True))
    result = run(
        f"import sys, importlib.metadata as m; m.version = {installed}.get; sys.modules['tvm'] = None; "
        "import docsifier.bridges.tvm"
    )
    warnings = [line for line in result.stderr.splitlines() if "RuntimeWarning" in line]
    assert [advice in line for line in warnings] == ([True] if advice else [])
