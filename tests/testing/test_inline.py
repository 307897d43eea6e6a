"""`assert_inline` and `assert_equal`."""

import ast
import re

import pytest

from docsifier.testing import assert_equal, assert_inline
from toy import Num, Print, sweet

pytest_plugins = ["pytester"]

SEVERAL = r'''
def test_a():
    assert_inline(program(1), "", sweet); é = "ü"; assert_inline(program(2), """""", sweet)  # kept
    assert_inline(Box("back\\slash \" ' \n 变量"), expected='')

class TestTabs:
	def test_b(self):
		assert_inline (
			Box(['"""', "\\"]) ,  # kept too
			r"old"   "text",
		)
''' + '''\x0c
def test_c():
  assert_inline(Box(["\'\'\'", '"""', "\\\\"]), "")
  assert_inline(program(3), "with toy.Func('f') as (a,): print(a + 4)", dialect=sweet)'''  # fmt: skip


def without_literals(data):
    """The bytes around the expected texts, found by Python's own parser."""
    calls = [n for n in ast.walk(ast.parse(data)) if isinstance(n, ast.Call) and ast.unparse(n.func) == "assert_inline"]
    starts = [0, *(match.end() for match in re.finditer(b"\n", data))]
    literals = [call.args[1] if len(call.args) > 1 else call.keywords[0].value for call in calls]
    for each in sorted(literals, key=lambda each: (each.lineno, each.col_offset), reverse=True):
        data = (
            data[: starts[each.lineno - 1] + each.col_offset]
            + data[starts[each.end_lineno - 1] + each.end_col_offset :]
        )
    return data


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_an_update_rewrites_the_literals_and_no_other_byte(project, newline):
    path = project.write(SEVERAL, newline=newline)
    path.chmod(0o750)
    before = path.read_bytes()
    project.run().assert_outcomes(failed=3)
    assert path.read_bytes() == before
    project.run("--snapshot-update").stdout.fnmatch_lines(["*6 inline snapshots updated", "*3 passed*"])
    after = path.read_bytes()
    assert without_literals(after) == without_literals(before)
    assert after.count(b"\n") == after.count(newline.encode())
    assert path.stat().st_mode & 0o777 == 0o750
    project.run().assert_outcomes(passed=3)

    project.edit("program(1)", "program(1, 'renamed')")
    renamed = path.read_bytes()
    project.run("--snapshot-update").assert_outcomes(passed=3)
    assert path.read_bytes() == renamed


@pytest.mark.parametrize(("start", "encoding"), [("", "utf-8-sig"), ("# coding: latin-1\n", "latin-1")])
def test_the_files_encoding_stays(project, start, encoding):
    path = project.write('def test_a():  # é\n    assert_inline(Box("é\\u53d8"), "")\n')
    path.write_bytes(before := (start + path.read_text("utf-8")).encode(encoding))
    project.run("--snapshot-update")
    assert path.read_bytes().startswith(before[: -len('"")\n')])
    project.run().assert_outcomes(passed=1)


def test_workers_do_not_overwrite_each_other(project):
    pytest.importorskip("xdist")
    tests = [
        f'def test_{n}(ir_snapshot):\n    assert_inline(Num({n}), "")\n    assert Num({n}) == ir_snapshot\n'
        for n in range(8)
    ]
    path = project.write("\n".join(tests))
    project.run("--snapshot-update", "-p", "xdist", "-n", "2").assert_outcomes(passed=8)
    assert re.findall(r"toy\.Num\(\D*(\d)\)", path.read_text()) == list("01234567")
    project.run().stdout.fnmatch_lines(["8 snapshots passed."])


@pytest.mark.parametrize(
    ("test", "says"),
    [
        ("@pytest.mark.parametrize('n', [1, 2])\ndef test_a(n): assert_inline(Num(n), 'toy.Num(1)')", "2 different"),
        ("def test_a():\n    text = ''\n    assert_inline(Num(1), text)", "must be a plain string literal"),
        ("def test_a(): assert_inline(Num(1), f'{1}')", "must be a plain string literal"),
        (
            "def test_a():\n    assert_inline(Num(1), '')\n    with open(__file__, 'a') as f: f.write('#')",
            "changed while",
        ),
    ],
)
def test_an_update_that_cannot_be_right_is_refused(project, test, says):
    path = project.write(test)
    before = path.read_bytes()
    result = project.run("--snapshot-update")
    assert (result.ret, says in result.stdout.str()) == (1, True)
    assert path.read_bytes().removesuffix(b"#") == before


def test_both_assertions_show_the_structural_diff(monkeypatch, request):
    monkeypatch.setattr(request.config.option, "update_snapshots", False, raising=False)
    report = re.escape("- print(1)\n        ^\n+ print(2)\n        ^")
    with pytest.raises(AssertionError, match=report):
        assert_equal(Print(Num(1)), Print(Num(2)), sweet)
    with pytest.raises(AssertionError, match=report):
        assert_inline(Print(Num(2)), "print(1)", sweet)
