"""Spellings that look alike: TVM says which are the same, and must load what we print as what was written."""

import functools
import itertools
import subprocess
import sys
import textwrap

import pytest

import docsifier as ds
from docsifier.dialects.tvmscript.tir.extents import is_simplified

tvm = pytest.importorskip("tvm")

from tvm_ffi import structural_equal  # noqa: E402

from docsifier.bridges.tvm.installed import RELEASE  # noqa: E402

HEAD = """\
@T.prim_func(s_tir=True)
def f(A: T.Buffer((8,), "int32"), U: T.Buffer((8,), "uint8"), n: T.int32, m: T.int32, w: T.uint32, l: T.int64):
"""
NARROW = ["U[0]", "T.ceildiv(U[0], U[1])", "T.min(U[0], U[1])", 'A[0].astype("int16")', "T.Select(n > 0, U[0], U[1])"]
WIDE = ["4", "n", "A[0]", "w", "l", "T.int64(4)", "n * 2", "n + m", "(n + 3) // 4", "n + 1 - 1", "4 * n"]
HEADS = ["range({})", "T.serial({})", "T.serial(0, {})", "T.grid({})"]


def function(body):
    return HEAD + textwrap.indent(body, "    ")


@functools.cache
def loaded(text):
    try:
        return tvm.script.from_source(text, check_well_formed=False)
    except Exception:
        return None


def check(*bodies, compared=True):
    texts = [text for text in map(function, bodies) if loaded(text) is not None]
    assert texts
    for text, sugar in itertools.product(texts, (True, False)):
        ir = ds.parse(text)
        printed = ds.script(ir, syntax_sugar=sugar)
        assert structural_equal(loaded(printed), loaded(text)), f"{text}\n{printed}"
        assert ds.equal(ds.parse(printed), ir), printed
    for a, b in itertools.combinations(texts, 2) if compared else ():
        same = structural_equal(loaded(a), loaded(b))
        assert (ds.equal(ds.parse(a), ds.parse(b)), not ds.diff(ds.parse(a), ds.parse(b))) == (same, same), f"{a}\n{b}"


def nest(head, extent, body):
    if "grid" in head:
        return f"for i, j in T.grid({extent}, {extent}):\n{textwrap.indent(body, '    ')}"
    return f"for i in {head.format(extent)}:\n    for j in {head.format(extent)}:\n{textwrap.indent(body, ' ' * 8)}"


@pytest.mark.parametrize("extent", [*NARROW[:1], *WIDE])
def test_loops(extent):
    check(*(f"for i in {head.format(extent)}:\n    A[0] = 1" for head in HEADS))
    check(*(nest(head, extent, "A[0] = 1") for head in HEADS))


@pytest.mark.parametrize("extent", [*NARROW, "x", "y", "k", "w", "l"])
@pytest.mark.parametrize("heads", [HEADS[:3], ["T.unroll({})", "T.unroll(0, {})"]], ids=["serial", "unroll"])
def test_the_zero_of_a_loop_has_the_dtype_that_its_spelling_gives_it(extent, heads):
    around = "x: T.let = U[0]\ny = x + U[1]\nfor k in T.serial(y):\n    for i in {}:\n        A[0] = 1"
    check(*(around.format(head.format(extent)) for head in heads))


@pytest.mark.parametrize("extent", ["4", "n", "l", "T.int64(4)", "n * 2", "n + 1 - 1", "4 * n"])
@pytest.mark.parametrize("head", ["range({})", "T.serial({})", "T.grid({})", "T.parallel(0, {})"])
def test_axes(head, extent):
    long = [f"{axis} = T.axis.spatial({extent}, {loop})\n" for axis, loop in ("ui", "vj")]
    compared = RELEASE != "0.26" or extent not in ("l", "T.int64(4)")  # there, `equal` follows 0.27
    for forms in ((long[0], 'u = T.axis.remap("S", [i])\n'), ("".join(long), 'u, v = T.axis.remap("SS", [i, j])\n')):
        blocks = ['with T.sblock("b"):\n' + textwrap.indent(f"{axes}A[0] = 1", "    ") for axes in forms]
        check(*(nest(head, extent, block) for block in blocks), compared=compared)


def test_an_extent_that_we_call_simplified_is_one_that_tvm_leaves():
    terms = ["n", "A[n]", "n + m", "m + n", "n * m", "m * n", "n + n", "n * n", "n - m", "2 * 3"]
    steps = ["", *(f" {op} {number}" for op in ("+", "-", "*", "//") for number in (1, 3, 4))]
    loops = "for i in T.grid({0}):\n    A[0] = 1\nfor i in range({0}):\n    A[0] = 1"
    texts = [function(loops.format(f"(({a}){b}){c}")) for a, b, c in itertools.product(terms, steps, steps[::3])]
    claimed = [text for text in texts if is_simplified(ds.parse(text).body[0].stop)]
    assert len(claimed) > 100
    assert [text for text in claimed if not structural_equal(*loaded(text).body.seq, map_free_vars=True)] == []


@pytest.mark.parametrize("head", ["T.grid(n + 1 - 1)", "T.grid(4 * n)", "T.serial(U[0])", "T.serial(w)"])
def test_a_live_loop_loads_as_itself(head):
    live = loaded(function(f"for i in {head}:\n    A[0] = 1"))
    assert structural_equal(loaded(ds.script(live)), live)


@pytest.mark.parametrize(
    "bodies",
    [
        ["A[1,] = A[2,]", "A[(1,)] = A[2]", "A[1] = A[2]", "A[2,] = A[2]"],
        [f"if n > 0:\n    A[0] = 1{arm}" for arm in ("", "\nelse:\n    pass", "\nelse:\n    T.evaluate(0)")],
        [f"T.func_attr({{{pairs}}})\nA[0] = 1" for pairs in ('"a": 1, "a": 2', '"a": 2, "a": 1', '"a": 2')],
        ["for i in T.serial(U[0], step=U[1]):\n    A[0] = 1", "for i in range(0, U[0], U[1]):\n    A[0] = 1"],
    ],
    ids=["comma", "else", "keys", "step"],
)
def test_other_statements(bodies):
    check(*bodies)


def test_a_lone_comma_stays_in_a_subscript_of_what_is_no_buffer():
    ir = ds.parse("table[1,]")
    assert ds.script(ir).startswith(("table[1,]", "table[(1,)]"))
    assert not ds.equal(ir, ds.parse("table[1]"))


NO_NUMBER = """
import tvm, docsifier as ds
from docsifier.bridges.tvm.installed import set_field
from tvm import tirx

n, i = tirx.Var("n", "int64"), tirx.Var("i", "int64")
half = n // 2
extent = tirx.min(half, 300 - n)
buffer = tirx.decl_buffer((8,), "int32", "A")
region = tirx.BufferRegion(buffer, [tvm.ir.Range.from_min_extent(extent, extent)])
loop = tirx.For(i, tirx.const(0, "int64"), extent, tirx.ForKind.SERIAL, tirx.Evaluate(i))
set_field(half, "ty", tvm.relax.AnyType())
print(ds.script(loop), ds.script(region))
"""


def test_an_operand_whose_type_is_no_number_is_kept_from_tvms_simplifier():
    done = subprocess.run([sys.executable, "-c", NO_NUMBER], capture_output=True, text=True)
    assert done.returncode == 0 and "for i in range(T.Min(" in done.stdout, done.stderr[:2000]
