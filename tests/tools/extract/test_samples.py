"""The inputs that people have, each with its right result."""

import ast
import struct
from pathlib import Path

import pytest

import docsifier as ds
from docsifier.dialects import tvmscript as ts
from docsifier.tools.extract import IncompleteError, extract_file

INPUTS = Path(__file__).parents[2] / "data" / "inputs"


def found(pattern):
    [path] = INPUTS.glob(pattern + "*")
    return list(extract_file(path))


def nodes(ir, cls):
    return [node for node in ds.walk(ir) if isinstance(node, cls)]


def test_classic_text_prints_back_as_it_came():
    [snippet] = found("01")
    assert [block.name for block in nodes(snippet.ir, ts.Block)] == ["root", "scan", "emit"]
    assert ds.script(snippet.ir) == snippet.text


def test_markdown_gives_the_programs_and_skips_prose_and_traceback():
    first, second = found("02")
    assert (first.line, second.line) == (14, 25)
    assert [len(nodes(each.ir, ts.For)) for each in (first, second)] == [2, 1]
    span = nodes(first.ir, ts.For)[1].span
    assert (span.line, span.column) == (18, 8)


def test_driver_code_is_read_and_not_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    [snippet] = found("03")
    assert snippet.ir.name == snippet.title == "Net"
    assert [var.name for var in nodes(snippet.ir, ts.Var)].count("rows") == 1
    assert not list(tmp_path.iterdir())


def test_names_from_an_enclosing_function_are_free():
    [snippet] = found("05")
    assert snippet.ir.name == "halver"
    assert {node.name for node in nodes(snippet.ir, ds.FreeName)} == {"rows", "cols", "tile", "dtype"}
    ds.assert_roundtrip(snippet.ir)


def test_a_truncated_dump_is_reported_and_the_others_read():
    start, cleaned, cut = snippets = found("07")
    assert [each.label for each in snippets] == ["start (cold)", "DeadCodeElimination", "ToNonDataflow"]
    assert [each.truncated for each in snippets] == [False, False, True]
    assert [[node.target.name for node in nodes(each.ir, ts.Binding)] for each in (start, cleaned)] == [
        ["spare", "kept"],
        ["kept"],
    ]
    with pytest.raises(IncompleteError, match=r"07_mixed_log.txt:32:53: .* is truncated"):
        cut.parse()


def test_colour_gutter_and_carets_go_and_the_operator_stays():
    [coloured], [numbered] = found("08"), found("09")
    assert ds.equal(coloured.ir, numbered.ir)
    assert "B[j] = C[8 - j] ^ 5" in ds.script(numbered.ir)
    assert [(each.span.line, each.span.column) for each in nodes(numbered.ir, ts.Store)] == [(9, 11), (11, 11)]


def test_an_omitted_constant_is_unknown():
    [snippet] = found("10")
    assert len(nodes(snippet.ir, ds.Unknown)) == 1


def test_every_grouping_is_kept():
    [snippet] = found("11")
    assert ast.dump(ast.parse(ds.script(snippet.ir))) == ast.dump(ast.parse(snippet.text))


def test_every_literal_returns_bit_exact():
    def literals(text):
        values = [node.value for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Constant)]
        return [struct.pack("d", each) if type(each) is float else each for each in values]

    [snippet] = found("12")
    text = ds.script(snippet.ir)
    assert literals(text) == literals(snippet.text)
    assert "T.float32(0.1)" in text and "T.float64(5e-324)" in text


def test_illegal_names_read_and_print_as_valid_python():
    [snippet] = found("13")
    assert [param.name for param in snippet.ir["enc.step-1"].params] == ["lambda", "2nd", "w_0", "w_0_1"]
    text = ds.script(snippet.ir)
    ast.parse(text)
    assert list(ds.parse(text)) == ["enc.step-1"]


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("14", [("before", "FlipSign"), ("after", "FlipSign")]),
        ("printir", [(None, "before"), (None, None)]),
        ("pass_printing", [("before", "LegalizeOps"), ("after", "FuseOps")]),
        ("dumpir", [("after", "NormalizeGlobalVar"), ("after", "LegalizeOps"), ("after", "AnnotateTIROpPattern")]),
    ],
)
def test_dumps_are_labelled(name, labels):
    snippets = found(name)
    assert [(each.when, each.label) for each in snippets] == labels
    assert all(each.ir.functions for each in snippets)


@pytest.mark.parametrize(("name", "count"), [("print_after_all", 16), ("full_compile", 96)])
def test_every_dump_of_a_long_log_has_its_pass(name, count):
    snippets = found(name)
    assert len(snippets) == count
    assert all(each.label.replace(".", "_").isidentifier() and not each.truncated for each in snippets)
    assert all(isinstance(each.ir, ts.Module) for each in snippets[::12])


def test_an_excerpt_is_a_fragment_and_not_a_syntax_error():
    [snippet] = found("underline")
    assert snippet.skipped == 29
    with pytest.raises(IncompleteError, match="a fragment of a program, with 29 lines skipped"):
        snippet.parse()
