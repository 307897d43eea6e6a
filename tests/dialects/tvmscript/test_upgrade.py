"""`spelling="0.27"`, with TVM 0.27 as the judge."""

import base64
import json
import struct
import textwrap
from pathlib import Path

import pytest

import docsifier as ds

DATA = Path(__file__).parents[2] / "data"
CLASSIC = "# from tvm.script import tir as T\n\n"


@pytest.fixture
def tvm():
    tvm = pytest.importorskip("tvm")
    if not tvm.__version__.startswith("0.27"):
        pytest.skip("needs TVM 0.27")
    pytest.importorskip("tvm.script")
    return tvm


def upgraded(text):
    return ds.script(ds.parse(text), spelling="0.27")


def function(body, dtype="float32"):
    signature = f'def main(A: T.Buffer((8,), "{dtype}"), B: T.Buffer((8,), "{dtype}")):'
    return f"{CLASSIC}@T.prim_func\n{signature}\n{textwrap.indent(textwrap.dedent(body), '    ')}"


def result_of(tvm, text, dtype="float32"):
    import numpy

    a, b = (tvm.runtime.tensor(each.astype(dtype)) for each in (numpy.arange(8), numpy.zeros(8)))
    tvm.compile(tvm.script.from_source(upgraded(text)), target="llvm")(a, b)
    return b.numpy().tolist()


def classic_table(code, bits, data, count):
    blob = struct.pack("<QQiiiBBHqq", 0xDD5E40F096B4A13F, 0, 1, 0, 1, code, bits, 1, count, len(data)) + data
    nodes = [
        {"type_key": ""},
        {"type_key": "Map", "keys": ["relax.expr.Constant"], "data": [2]},
        {"type_key": "Array", "data": [3]},
        {"type_key": "relax.expr.Constant", "attrs": {"data": "0", "span": "0"}},
    ]
    table = json.dumps({"root": 1, "nodes": nodes, "b64ndarrays": [base64.b64encode(blob).decode()]})
    body = '@R.function\ndef main():\n    return metadata["relax.expr.Constant"][0]'
    return f'metadata = tvm.ir.load_json("""{table}""")\n{body}'


@pytest.mark.parametrize(
    "name",
    [
        "inputs/01_classic_block.txt",
        "corpus/classic/relax/network.tvmscript",
        "corpus/classic/lowered/softmax-62_LowerTVMBuiltin.tvmscript",
        *(str(path.relative_to(DATA)) for path in sorted(DATA.glob("corpus/tvm-0.26/*/*.tvmscript"))),
    ],
)
def test_old_printouts_load_once_upgraded(tvm, name):
    text = upgraded((DATA / name).read_text())
    assert isinstance(tvm.script.from_source(text), tvm.IRModule | tvm.tirx.PrimFunc)
    assert upgraded(text) == text


def test_the_words_of_classic_text_are_replaced():
    text = upgraded((DATA / "inputs/01_classic_block.txt").read_text())
    assert all(word in text for word in ("T.sblock(", "T.sblock_alloc_buffer(", '"tirx.noalias"', "s_tir=True"))


def test_allocations_and_lets_compute_what_they_did(tvm):
    body = """\
        p = T.allocate([8], "float32", "global")
        P = T.Buffer((8,), data=p)
        with T.decl_buffer((8,), "float32") as Q:
            for i in range(8):
                with T.LetStmt(i + 1) as j:
                    k = j // 2
                    P[i] = A[k]
                Q[i] = P[i] + A[i]
                B[i] = Q[i]"""
    assert result_of(tvm, function(body)) == [(i + 1) // 2 + i for i in range(8)]


def test_slices_that_were_vectors_compute_what_they_did(tvm):
    body = "for i in range(2):\n    B[i * 4:i * 4 + 4] = A[i:i + 8:2] + A[4:8]"
    assert result_of(tvm, function(body)) == [i + 2 * lane + 4 + lane for i in range(2) for lane in range(4)]


def test_a_large_unsigned_constant_keeps_its_value(tvm):
    body = "B[0] = T.large_uint_imm(T.uint32(5), T.uint32(4294967295))"
    assert result_of(tvm, function(body, "uint64"), "uint64")[0] == 0xFFFFFFFF_00000005


@pytest.mark.parametrize(
    ("code", "bits", "data", "dtype", "values"),
    [(2, 32, struct.pack("<2f", 1.5, -2), "float32", [1.5, -2]), (1, 1, b"\1\0", "bool", [True, False])],
)
def test_tensors_of_a_classic_table_are_carried_over(tvm, code, bits, data, dtype, values):
    constant = tvm.script.from_source(upgraded(classic_table(code, bits, data, 2))).body.body
    assert (str(constant.value.dtype), constant.value.numpy().tolist()) == (dtype, values)


@pytest.mark.parametrize(
    ("text", "named"),
    [
        (function("T.prefetch(A, [])"), "T.prefetch"),
        (function("C = T.alloc_buffer((4,), axis_separators=[1])"), "axis_separators"),
        (function("B[0:4] = A[0:T.vscale()]"), "vector load"),
        (function("n = T.int32()\nB[0] = A[n]"), "'n' is free"),
        (function('i = T.int32()\nT.attr(i, "pragma_a", 1)\nfor i in range(8):\n    B[i] = A[i]'), "T.attr on 'i'"),
        (classic_table(6, 8, b"\1", 1), "relax.expr.Constant"),
        ((DATA / "corpus/classic/tilelang/gemm-03_LayoutInference.tvmscript").read_text(), "tl.Layout"),
        ((DATA / "corpus/classic/lowered/softmax-62_LowerTVMBuiltin.tvmscript").read_text(), "calling convention"),
    ],
    ids=lambda value: value if len(value) < 30 else "",
)
def test_what_cannot_be_upgraded_is_named(text, named):
    assert any(line.startswith("# not upgraded: ") and named in line for line in upgraded(text).split("\n"))
    assert "not upgraded" not in ds.script(ds.parse(text))


@pytest.mark.parametrize("path", sorted(DATA.glob("corpus/tvm-0.27/[st]*/*.tvmscript")), ids=lambda path: path.name)
def test_text_that_needs_no_upgrade_stays_as_it_is(path):
    assert upgraded(path.read_text()) == ds.script(ds.parse(path.read_text()))


def test_an_address_is_typed_already():
    text = '@T.prim_func\ndef f(A: T.Buffer((4,))):\n    p: T.let[T.handle("float32", "global")] = T.address_of(A[0])'
    assert ds.script(ds.parse(text), spelling="0.27").endswith(text)


@pytest.mark.parametrize(
    ("old", "new"),
    [("i:i + 2", "T.Ramp(i, 1, 2)"), ("i:i + 1", "i"), ("i:i + 2:2", "i"), ("2:2", "2:2"), ("4:0", "4:0")],
)
def test_a_slice_becomes_a_ramp_only_if_it_has_several_lanes(old, new):
    function = '@T.prim_func\ndef f(A: T.Buffer((8,), "int32"), i: T.int32):\n    A[0] = A[{}] + 1\n'
    upgraded = ds.script(ds.parse(CLASSIC + function.format(old)), spelling="0.27")
    assert upgraded.endswith(f"A[0] = A[{new}] + 1")
