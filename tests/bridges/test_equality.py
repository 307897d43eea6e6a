"""`equal` and `diff`, held to TVM's `structural_equal`."""

import gzip
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

import docsifier as ds

tvm = pytest.importorskip("tvm")

import numpy as np  # noqa: E402
import tvm_ffi  # noqa: E402
from tvm import relax, tirx  # noqa: E402

from docsifier.bridges.tvm import from_tvm, to_tvm, unspelled  # noqa: E402
from docsifier.bridges.tvm.following import Follower  # noqa: E402
from docsifier.bridges.tvm.installed import RELEASE  # noqa: E402
from docsifier.bridges.tvm.serialising import graph_of  # noqa: E402
from docsifier.dialects.tvmscript.lossy import print_alike  # noqa: E402
from mutation import Mutations, load  # noqa: E402

DATA = Path(__file__).parents[1] / "data" / "live"
SAVED = {path.name.removesuffix(".json.gz"): path for path in sorted((DATA / f"tvm-{RELEASE}").iterdir())}
TENSOR = relax.TensorType((2,), "float32")


def same_in_tvm(a, b):
    return bool(tvm_ffi.structural_equal(a, b, map_free_vars=True))


def source(text):
    return tvm.script.from_source(text, check_well_formed=False)


@pytest.mark.parametrize("names", [("match_cast", "closure"), ("swizzle",), ("sharding_propagated", "vdevices")])
def test_no_change_to_one_field_makes_equal_and_tvm_disagree(names):
    mutations = Mutations(donors_per_field=1, share=0.25)
    mutations.run([SAVED[name] for name in names])
    assert mutations.disagreements == []
    assert len(mutations.covered) > 25


def relax_function(*blocks):
    """Each block is a list of classes of variable, which are bound to the parameter."""
    x = relax.Var("x", TENSOR)
    bindings = [[relax.VarBinding(cls("y", TENSOR), x) for cls in block] for block in blocks]
    return relax.Function([x], relax.SeqExpr([relax.BindingBlock(each) for each in bindings], x), TENSOR)


def nested(inner):
    a, b, c = (tirx.Evaluate(number) for number in (1, 2, 3))
    flat = tirx.SeqStmt([a, b, c])
    if inner:
        next(each for each in flat.__tvm_ffi_type_info__.fields).setter(flat, [a, tirx.SeqStmt([b, c])])
    return tirx.PrimFunc([], flat)


def two_functions(*params):
    return tvm.IRModule({name: tirx.PrimFunc([n], tirx.Evaluate(n)) for name, n in zip("fg", params, strict=True)})


def with_attribute(value):
    return tirx.PrimFunc([], tirx.Evaluate(0)).with_attr("key", value)


def allocation(value):
    buffer = tirx.decl_buffer((4,), "int32", "A")
    return tirx.AllocBuffer(buffer, {"key": value})


def bound_to_any(dtype):
    y = relax.Var("y", relax.AnyType())
    return relax.VarBinding(y, tirx.IntImm(dtype, 1))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (lambda: relax_function([relax.Var], [relax.Var]), lambda: relax_function([relax.Var, relax.Var])),
        (lambda: relax_function([relax.Var], []), lambda: relax_function([relax.Var])),
        (lambda: relax_function([relax.DataflowVar]), lambda: relax_function([relax.Var])),
        (lambda: relax.DataflowVar("x", TENSOR), lambda: relax.Var("x", TENSOR)),
        (
            lambda: two_functions(*[tirx.Var("n", "int32")] * 2),
            lambda: two_functions(*map(tirx.Var, "nn", ["int32"] * 2)),
        ),
        (lambda: nested(True), lambda: nested(False)),
        (lambda: with_attribute(tvm_ffi.dtype("int8")), lambda: with_attribute("int8")),
        (lambda: allocation(1), lambda: allocation(tirx.IntImm("int32", 1))),
        (lambda: bound_to_any("int32"), lambda: bound_to_any("int64")),
        (lambda: relax.TensorType([tirx.IntImm("int64", 2)]), lambda: relax.TensorType([tirx.IntImm("int64", 3)])),
        (
            lambda: tvm.IRModule({"f": relax.ExternFunc("f", relax.FuncType([TENSOR], TENSOR))}),
            lambda: tvm.IRModule({"f": relax.ExternFunc("f")}),
        ),
        (
            lambda: tirx.Evaluate(tvm.ir.Call(tvm.ir.GlobalVar("f"), [], ret_ty="int32")),
            lambda: tirx.Evaluate(tvm.ir.Call(tvm.ir.GlobalVar("f"), [], ret_ty="int64")),
        ),
    ],
)
def test_objects_that_tvm_prints_alike_and_tells_apart_differ_also_as_text(first, second):
    a, b = first(), second()
    assert not same_in_tvm(a, b)
    assert not ds.equal(a, b)
    assert ds.diff(a, b)
    assert ds.equal(ds.parse(ds.script(a)), a)
    assert not ds.equal(ds.parse(ds.script(a)), ds.parse(ds.script(b)))


def test_what_has_no_syntax_is_a_comment_that_tvm_skips():
    text = ds.script(nested(True))
    assert "T.evaluate(1)\n    # unspelled: begin SeqStmt\n    T.evaluate(2)\n" in text
    assert same_in_tvm(source(text), nested(False))


def test_the_diff_and_annotations_point_at_such_a_comment():
    changed = [line.split() for line in str(ds.diff(nested(False), nested(True))).split("\n") if line[0] in "+-"]
    assert changed == [["+", "#", "unspelled:", end, "SeqStmt"] for end in ("begin", "end")]
    ir = from_tvm(nested(True))
    text = ds.script(ir, obj_to_annotate={ir.body[1]: "here"})
    assert "# unspelled: begin SeqStmt  # here" in text
    assert ds.equal(ds.parse(re.sub(r"\n *\^+", "", text)), ir)


def test_a_field_that_the_bridge_does_not_know_is_carried_and_compared(monkeypatch):
    monkeypatch.setitem(unspelled.KNOWN_FIELDS, "IterVar", "dom var iter_type")
    unspelled.unknown_fields.cache_clear()
    try:
        text = ds.script(
            source("@T.prim_func\ndef f():\n  for i in T.thread_binding(4, thread='threadIdx.x'):\n    T.evaluate(i)")
        )
    finally:
        monkeypatch.undo()
        unspelled.unknown_fields.cache_clear()
    assert '# unspelled: thread_binding.thread_tag = "threadIdx.x"' in text
    assert unspelled.unknown_fields() == {}


TIR = "@T.prim_func(s_tir=True)\ndef f(a: T.handle):\n    {}"


@pytest.mark.parametrize(
    ("template", "first", "second"),
    [
        (TIR.format("T.evaluate({})"), "T.float32(4)", "T.float32(4.0)"),
        (TIR.format("T.evaluate({})"), "T.bool(1)", "T.bool(True)"),
        (TIR.format("T.evaluate({})"), 'T.IntImm("int64", 1)', "T.int64(1)"),
        (TIR.format("T.evaluate({})"), "T.float32(4)", "T.float64(4)"),
        (TIR.format("T.evaluate({})"), "T.float32(0)", "T.float32(-0.0)"),
        (TIR.format("n = T.int32()\n    A = T.match_buffer(a, (n,){})\n    A[0] = 1"), "", ', "float32"'),
        (TIR.format("A = T.match_buffer(a, (4,){})\n    A[0] = 1"), "", ', scope="global", align=64, strides=None'),
        (TIR.format("A = T.match_buffer(a, (4,){})\n    A[0] = 1"), "", ", offset_factor=0"),
        (TIR.format("A = T.match_buffer(a, (4,){})\n    A[0] = 1"), "", ", offset_factor=1"),
        (TIR.format("A = T.match_buffer(a, (4,), strides={})\n    A[0] = 1"), '("s",)', '["t"]'),
        (
            TIR.format("with T.sblock({}):\n        T.reads()\n        T.writes()\n        T.evaluate(0)"),
            '"root"',
            '"b"',
        ),
        (TIR.format("T.func_attr({{'a': 1{}}})\n    T.evaluate(0)"), "", ", 'global_symbol': 'f'"),
        (TIR.format("T.func_attr({{'a': 1{}}})\n    T.evaluate(0)"), "", ", 'global_symbol': 'g'"),
        (TIR.format("for i in {}(T.uint8(4)):\n        T.evaluate(i)"), "range", "T.serial"),
        (TIR.format("for i in {}(T.uint8(4)):\n        T.evaluate(i)"), "T.grid", "T.serial"),
        ("@R.function{}\ndef f():\n    return R.const(1, 'float32')", "", "(private=False, pure=True)"),
        ("@R.function\ndef f():\n    return R.const({}, 'float32')", "1", "1.0"),
        ("@R.function\ndef f(x: R.Tensor((2,), 'int8'{})):\n    return x", "", ", ndim=-1"),
    ],
)
def test_two_spellings_are_equal_if_tvm_reads_them_as_equal(template, first, second):
    texts = [template.format(each) for each in (first, second)]
    expected = same_in_tvm(*map(source, texts))
    a, b = map(ds.parse, texts)
    assert ds.equal(a, b) == expected
    assert bool(ds.diff(a, b)) != expected
    assert all(same_in_tvm(source(ds.script(ir)), source(text)) for ir, text in zip((a, b), texts, strict=True))


def test_beside_a_real_change_a_default_that_is_written_out_is_no_change():
    text = "@T.prim_func\ndef f(n: T.int32):\n    A = T.alloc_buffer((n,){})\n    A[0] = T.float32({})\n    A[1] = {}"
    found = ds.diff(ds.parse(text.format("", "4", "1")), ds.parse(text.format(', "float32"', "4.0", "2")))
    assert [ds.script(change.after) for change in found.changes] == ["2"]


def test_a_caller_is_converted_again_when_its_callee_s_type_changes():
    callee = tvm.ir.GlobalVar("callee")
    caller = tirx.PrimFunc([], tirx.Evaluate(tvm.ir.Call(callee, [], ret_ty="int32")))
    follow = Follower()
    for dtype in ("int32", "int64"):
        returning = tirx.PrimFunc([], tirx.Evaluate(0), tvm.ir.PrimType(dtype))
        module = tvm.IRModule({callee: returning, "caller": caller})
        assert ds.equal(follow(module), from_tvm(module))


@pytest.mark.parametrize("name", SAVED)
def test_an_object_and_tvm_s_dump_of_it_are_equal_in_what_a_dump_shows(name):
    original = load(SAVED[name])
    assert print_alike(ds.parse(ds.script(original, show_meta=False)), ds.parse(original.script()))


def test_what_a_dump_shows_still_counts():
    texts = [f"@T.prim_func\ndef f():\n    A = T.alloc_{scope}((4,))\n    A[0] = 1" for scope in ("local", "shared")]
    assert not print_alike(*map(ds.parse, texts))


@pytest.mark.parametrize("name", ["constants", "vdevices", "uint64_limits", "swizzle"])
def test_tvm_loads_our_json_as_the_object(name):
    written = json.loads(gzip.decompress(SAVED[name].read_bytes()))
    original = load(SAVED[name])
    for function in original.functions.values() if isinstance(original, tvm.IRModule) else [original]:
        nodes = graph_of(function)
        again = tvm.ir.load_json(json.dumps({**written, "nodes": nodes, "root_index": len(nodes) - 1}))
        assert same_in_tvm(again, function)


@pytest.mark.parametrize("dtype", ["bfloat16", "float8_e4m3fn", "bool"])
def test_a_constant_of_any_dtype_keeps_its_bytes_without_tvm_s_writer(dtype, monkeypatch):
    monkeypatch.delattr(tvm.ir, "save_json")
    data = tvm.runtime.empty((4,), dtype)
    data.copyfrom(np.ones_like(data.numpy()))
    function = relax.Function([], relax.const(data), relax.TensorType((4,), dtype))
    assert same_in_tvm(to_tvm(ds.parse(ds.script(function))).body.body, function.body.body)


def test_a_constant_of_vectors_or_of_half_bytes_keeps_its_size():
    sizes = [len(from_tvm(relax.const(tvm.runtime.empty((4,), dtype))).data) for dtype in ("int4", "float32x2")]
    assert sizes == [2, 32]


def test_a_bfloat16_constant_prints_in_a_fresh_process():
    code = (
        "import tvm, docsifier as ds; t = tvm.runtime.empty((4,), 'bfloat16');"
        "print(ds.script(tvm.IRModule({}, {'weights': t}), show_meta=True), ds.script(tvm.relax.const(t)))"
    )
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert (result.returncode, result.stdout.count("load_json")) == (0, 2), result.stderr


def test_a_symbol_that_is_no_identifier_loads_in_tvm_and_to_tvm_restores_it():
    function = source("@R.function\ndef f(x: R.Tensor((2,), 'float32')):\n    return x")
    module = tvm.IRModule({"enc.0": function.with_attr("global_symbol", "enc.0")})
    text = ds.script(module)
    assert "enc_0" in tvm.script.from_source(text)
    assert same_in_tvm(to_tvm(ds.parse(text)), module)
