"""Where the report takes each function to be in its module's text."""

import ast
from pathlib import Path

import pytest

import docsifier as ds
from docsifier.tools.trace import read_trace
from docsifier.tools.trace.report.texts import Texts

DATA = Path(__file__).parents[2] / "data"


def sections(tmp_path, text, suffix):
    path = tmp_path / f"dump.{suffix}"
    path.write_text(text)
    trace = read_trace(path)
    (program,) = trace.programs()
    found = Texts(trace).sections(program)
    assert "".join(lines for _, lines in found) == trace.script(program.load(), show_meta=True) + "\n"
    return found


def first_lines(found, name):
    return [lines.split("\n")[0].strip() for each, lines in found if each == name]


def test_a_scripts_members_are_told_from_a_header_that_mentions_them(tmp_path):
    text = """
@I.ir_module
class Module:
    I.module_attrs({"main": 1})
    outside = R.ExternFunc("main")

    # symbol: "enc.0"
    @T.prim_func
    def enc_0():
        T.first("def main(")

    @T.prim_func
    def main():
        T.second(0)

    @T.prim_func
    def main():
        T.third(0)
"""
    found = dict(sections(tmp_path, text, "txt"))
    assert found["outside"].strip() == 'outside = R.ExternFunc("main")'
    assert found["enc.0"].startswith('    # symbol: "enc.0"\n') and "T.first" in found["enc.0"]
    assert found["main"] == "    @T.prim_func\n    def main():\n        T.second(0)\n" and "T.third" in found["main#2"]


def test_mlirs_members_are_told_from_other_lines_that_name_them(tmp_path):
    text = """
module @main {
  "test.uses"() {callee = @main} : () -> ()
  // called by @main
  func.func private @"a helper"()
  func.func @main() {
    cf.br ^bb1
  ^bb1:
    return
  }
}
"""
    found = sections(tmp_path, text, "mlir")
    assert dict(found)["main"] == "  func.func @main() {\n    cf.br ^bb1\n  ^bb1:\n    return\n  }\n"
    assert first_lines(found, "a helper") == ["// called by @main"]
    assert first_lines(found, "(top level)") == ["module @main {", '"test.uses"() {callee = @main} : () -> ()', "}"]


@pytest.mark.parametrize("name", ["relax/constants", "pipeline/llvm_mlp_dynamic-04_LegalizeOps"])
def test_each_function_of_a_real_script_is_its_definition(tmp_path, name):
    text = (DATA / f"corpus/tvm-0.27/{name}.tvmscript").read_text("utf-8")
    found = sections(tmp_path, text, "txt")
    whole = "".join(lines for _, lines in found)
    functions = [node for node in ast.walk(ast.parse(whole)) if isinstance(node, ast.FunctionDef)]
    lines = whole.splitlines(keepends=True)
    assert functions and ds.equal(ds.parse(whole), ds.parse(text))
    for node in functions:
        assert dict(found)[node.name] == "".join(lines[node.decorator_list[0].lineno - 1 : node.end_lineno])
    tables = [node for node in ast.parse(whole).body if ast.unparse(node).startswith("metadata = ")]
    assert dict(found).get("(constants)", "") == "".join(lines[: tables[-1].end_lineno] if tables else [])
