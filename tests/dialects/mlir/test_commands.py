"""fmt, check and diff on MLIR."""

import gzip
import subprocess
import sys

import pytest

import docsifier as ds
from docsifier.dialects import mlir
from mlir_judge import DATA, generic, needs_mlir, run, sample


@needs_mlir
@pytest.mark.parametrize("options", [[], ["--width", 60], ["--generic"]])
def test_fmt_prints_a_script_that_it_recognises_and_writes_back(options):
    script = run("fmt", *options, "-", input=gzip.compress(sample("jax_scan.mlir").encode())).stdout
    assert "with mlir." in script
    assert generic(run("fmt", "--emit", "mlir", "-", input=script).stdout) == generic(sample("jax_scan.mlir"))


def test_in_place_keeps_the_language_the_comments_and_the_line_ends(tmp_path):
    path = tmp_path / "test.mlir"
    path.write_bytes(
        b"// RUN: x\r\n#a = 1\r\nfunc.func @f() {  // head\r\n      //   CHECK: y\r\n return }\r\n\r\n// -----\r\n\r\nmodule {   }\r\n"
    )
    assert run("fmt", "--check", path).exit_code == 1
    assert run("fmt", "-i", path).exit_code == 0
    assert (
        path.read_bytes()
        == b"// RUN: x\r\n#a = 1\r\nfunc.func @f() {\r\n  // head\r\n  //   CHECK: y\r\n  return\r\n}\r\n\r\n// -----\r\n\r\nmodule {\r\n}\r\n"
    )
    assert run("fmt", "--check", path).exit_code == 0


def test_in_place_refuses_another_language(tmp_path):
    files = {"a.mlir": sample("dense.custom.mlir"), "a.py": ds.script(mlir.read(sample("dense.custom.mlir"))) + "\n"}
    for (name, text), emit in zip(files.items(), ["script", "mlir"], strict=True):
        (tmp_path / name).write_text(text)
        result = run("fmt", "-i", "--emit", emit, tmp_path / name)
        assert result.exit_code == 2 and "left as it is" in result.stderr and (tmp_path / name).read_text() == text
    assert run("fmt", "--check", tmp_path / "a.py").exit_code == 0


def test_what_cannot_be_read_or_written_is_said(tmp_path):
    (tmp_path / "a.mlirbc").write_bytes(b"ML\xefR\x0dMLIR22\0\1")
    assert "MLIR bytecode" in run("fmt", tmp_path / "a.mlirbc").stderr
    assert "can be written as script, not as mlir" in run("fmt", "--emit", "mlir", "-", input="T.a(1)").stderr
    (tmp_path / "a.mlir").write_text("fnc @f() {\n}\nfunc.func @g() {\n}\n")
    assert "a.mlir:1:1: expected an operation" in run("check", tmp_path / "a.mlir").stderr


def test_check_points_at_the_operation():
    result = run("check", "-", input=sample("blocks.custom.mlir").replace("return %d", "return %r"))
    assert result.exit_code == 1
    assert result.stdout.startswith("<stdin>:11:3: 'r' is used where its definition does not dominate")
    assert "11 |   return %r : i32" in result.stdout


@pytest.mark.parametrize(
    ("name", "old", "new", "lines"),
    [
        ("collatz.custom.mlir", "%t, %c1", "%t, %c3", ["- %u = arith.addi %t, %c1 : i64", "                      ^^^", "+ %u = arith.addi %t, %c3 : i64", "                      ^^^"]),
        ("blocks.custom.mlir", "^define:\n", "^define:\n  x.y %a\n", ["+ x.y %a"]),
        ("blocks.custom.mlir", "^done:\n", "^dead:\n  cf.br ^done\n^done:\n", ["+ ^dead:", "+   cf.br ^done"]),
        ("blocks.mlir", "2 : i64", "3 : i64", ['- %2 = "arith.cmpi"(%1, %arg1) <{predicate = 2 : i64}> : (i32, i32) -> i1', " " * 33 + "^" * 19, '+ %2 = "arith.cmpi"(%1, %arg1) <{predicate = 3 : i64}> : (i32, i32) -> i1', " " * 33 + "^" * 19]),
    ],
)  # fmt: skip
def test_a_diff_is_shown_as_mlir(name, old, new, lines):
    result = run("diff", "-U", 0, DATA / name, "-", input=sample(name).replace(old, new))
    assert (result.exit_code, result.stdout.splitlines()[1:]) == (1, lines)


def test_a_call_follows_its_function_to_a_new_name():
    text = sample("collatz.custom.mlir")
    assert [each.note for each in ds.diff(mlir.read(text), mlir.read(text.replace("@step", "@next"))).changes] == [
        "renamed from step"
    ]


def test_a_loop_around_a_body_is_two_lines():
    body = "    x.a %m\n    x.b %m\n    x.c %m\n"
    before, after = (
        mlir.read(f"func.func @f(%m: i1) {{\n  x.outer {{\n{each}  }}\n}}")
        for each in (body, f"x.inner {{\n{body}}}\n")
    )
    assert [(line.sign, line.text.strip()) for line in ds.diff(before, after).lines("f") if line.sign != " "] == [
        ("+", "x.inner {"),
        ("+", "}"),
    ]


@pytest.mark.parametrize(("text", "loaded"), [("T.a(1)", "tvmscript"), ("module {\n}", "mlir")])
def test_a_command_loads_only_the_dialect_of_its_input(text, loaded):
    code = "import atexit, sys; from docsifier.cli import main; atexit.register(lambda: print({m.split('.')[2] for m in sys.modules if m.startswith('docsifier.dialects.')})); main()"
    done = subprocess.run([sys.executable, "-c", code, "fmt", "-"], input=text, capture_output=True, text=True)
    assert done.stdout.splitlines()[-1] == str({loaded})


def test_a_diff_says_when_its_sides_are_in_different_syntaxes():
    assert "print both alike" in run("diff", DATA / "blocks.mlir", DATA / "blocks.custom.mlir").stdout
    assert "print both alike" not in run("diff", DATA / "blocks.mlir", DATA / "collatz.mlir").stdout
