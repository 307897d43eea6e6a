import ast
import runpy
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

import docsifier as ds
import ssa
from python_ast import py

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_the_calculator_runs(capsys):
    runpy.run_path(str(EXAMPLES / "calculator.py"), run_name="__main__")
    assert capsys.readouterr().out == 'toy.Let(value=toy.Num(1), var=(x := toy.Var("x")), body=x + x)\n'


def test_mypy_sees_the_constructors_and_plain_field_types(tmp_path):
    pytest.importorskip("mypy")
    source = Path(ds.__file__).parents[1]
    (tmp_path / "mypy.ini").write_text(
        f"[mypy]\nplugins = docsifier.mypy_plugin\nmypy_path = {source}\nfollow_imports = silent\n"
    )
    (tmp_path / "wrong.py").write_text((EXAMPLES / "calculator.py").read_text() + 'Var(x.name + "y")\nNum(x.name)\n')
    command = [sys.executable, "-m", "mypy", "--strict", "--no-site-packages", "wrong.py", EXAMPLES / "ssa.py"]
    errors = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout.splitlines()
    assert len(errors) == 2 and '"Num" has incompatible type "str"; expected "int"' in errors[0]


def test_the_ssa_example_is_short_and_all_sugar():
    module = ssa.sum_of_squares()
    text = ds.script(module, strict=True)
    assert "ssa." not in text and "t_1: i64 = op.add(acc, t)" in text and ast.parse(text)
    assert ds.equal(ds.parse(text, ssa.ssa), module) and ds.verify(module) == []
    assert len((EXAMPLES / "ssa.py").read_text().splitlines()) < 200


def test_ssa_results_are_not_visible_in_their_own_regions():
    result = ssa.Value("r", ssa.Type.f32)
    loop = ssa.Op("loop", regions=(ssa.Region((), (ssa.Op("not an identifier", (result,)),)),), results=(result,))
    assert [each.kind for each in ds.verify(loop)] == ["early"]
    ds.assert_roundtrip(loop)


def test_100_modules_of_the_standard_library_round_trip():
    library = Path(sysconfig.get_path("stdlib"))
    paths = [
        path
        for path in sorted([*library.glob("*.py"), *library.glob("[a-s]*/*.py")])
        if 2000 < path.stat().st_size < 9000
    ]
    paths = [path for path in paths if path.parent.name not in ("site-packages", "encodings")][:100]
    assert len(paths) == 100
    for path in paths:
        tree = ast.parse(path.read_bytes())
        assert ast.dump(ds.parse(ds.script(tree, strict=True), py)) == ast.dump(tree), path
