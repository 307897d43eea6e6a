import pytest

pytest.importorskip("tvm")

TEST = """
import tvm

def kernel(last):
    lines = "".join(f"    A[{i}] = {i}\\n" for i in range(300))
    return tvm.script.from_source(f'@T.prim_func\\ndef f(A: T.Buffer((512,), "int32")):\\n{lines}    A[300] = {last}')

def test_it():
    tvm.ir.assert_structural_equal(kernel(7), kernel(8))

def test_the_error_itself_is_unchanged():
    with pytest.raises(ValueError, match=r"A\\[150\\] = 150"):
        test_it()
"""


def test_a_failed_assertion_of_tvm_s_is_reported_with_our_diff(project):
    project.write(TEST)
    result = project.run("--tb=short")
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(["*StructuralEqual check failed*seq*300*", "E*- A*300* = 7", "E*+ A*300* = 8"])
    assert "A[150]" not in result.stdout.str()
    assert "A[150]" in project.run("--tb=short", "-vv").stdout.str()
