import pytest

import docsifier as ds
from docsifier.dialects.tvmscript.passes import eliminate_dead_code

LOCAL = 'B = T.alloc_buffer((8,), "int32")\n'


@pytest.mark.parametrize(
    "dead",
    [
        "j: T.let[T.int32] = A[1]\nk: T.let[T.int32] = j + 1",
        "k: T.int32 = 0\nfor i in range(8):\n    k = k + A[i]",
        LOCAL + "for i in range(8):\n    if p:\n        B[i] = B[0] + 1",
        LOCAL + 'V = T.decl_buffer((8,), "int32", data=B.data)\nB[0] = 1',
        "T.evaluate(T.exp(x))",
        "n = T.int64()",
    ],
)
def test_what_no_result_depends_on_is_removed(tir, same, dead):
    same(eliminate_dead_code(tir(dead + "\nA[0] = 1")), tir("A[0] = 1"))


@pytest.mark.parametrize(
    "body",
    [
        'k: T.let[T.int32] = T.call_extern("int32", "g")',
        "k = T.mystery(a)",
        "k: T.int32 = 0\nfor i in range(8):\n    A[i] = k\n    k = k + 1",
        LOCAL + 'B[0] = 1\nT.call_extern("int32", "g", B.data)',
        LOCAL + 'V = T.decl_buffer((8,), "int32", data=B.data)\nB[0] = 1\nA[0] = V[0]',
        LOCAL + "B[0] = T.mystery()",
        'V = T.decl_buffer((8,), "int32", data=A.data)\nV[0] = 1',
        'B = T.alloc_buffer((1,), annotations={"tirx.volatile": True})\nB[0] = x',
        "V = A\nV[0] = 1",
        "while p:\n    T.evaluate(0)",
        "for i in range(T.mystery()):\n    T.evaluate(0)",
        "assert a > 0",
        "for i in range(8):\n    if p:\n        break\n    A[i] = 1",
        "if p:\n    T.evaluate(0)\nelse:\n    A[0] = 1",
        "if True:\n    k = 1\nA[0] = k",
        'with T.sblock("b"):\n    n = T.int32()\n    V = T.match_buffer(A[0:4], (n,), "int32")\n    F[n] = x',
        "T.evaluate(0)",
        "pass",
    ],
)
def test_effects_unknown_calls_and_what_they_need_stay(tir, body):
    function = tir(body)
    assert eliminate_dead_code(function) is function


def test_a_block_stops_naming_a_buffer_that_is_removed(tir, same):
    before = tir("""
        B = T.sblock_alloc_buffer((1,), "int32")
        for i in range(8):
            with T.sblock("b"):
                vi = T.axis.reduce(8, i)
                T.reads(A[vi], B[0])
                T.writes(A[0], B[0:1])
                with T.init():
                    B[0] = 0
                B[0] = B[0] + A[vi]
                A[0] = A[vi]
    """)
    after = tir("""
        for i in range(8):
            with T.sblock("b"):
                vi = T.axis.reduce(8, i)
                T.reads(A[vi])
                T.writes(A[0])
                A[0] = A[vi]
    """)
    same(eliminate_dead_code(before), after)


def test_an_emptied_body_evaluates_zero(tir, same):
    attrs = 'T.func_attr({"k": 1})\n'
    same(eliminate_dead_code(tir(attrs + LOCAL + "B[0] = 1")), tir(attrs + "T.evaluate(0)"))


def test_a_classic_allocation_gives_way_to_its_body(same):
    head = '# from tvm.script import tir as T\n@T.prim_func\ndef f(A: T.Buffer((1,), "int32")):\n'
    before = ds.parse(
        head + '    t = T.allocate([4], "int32", "global")\n    B = T.Buffer((4,), "int32", data=t)\n    A[0] = 1'
    )
    same(eliminate_dead_code(before), ds.parse(head + "    A[0] = 1"))


def test_a_dataflow_block_loses_its_dead_outputs_or_goes(relax, same):
    before = relax("""
        with R.dataflow():
            t = R.exp(x)
            y = R.add(x, x)
            z = R.abs(t)
            R.output(y, z)
        with R.dataflow():
            w = R.abs(z)
            R.output(w)
        return y
    """)
    same(eliminate_dead_code(before), relax("with R.dataflow():\n    y = R.add(x, x)\n    R.output(y)\nreturn y"))


def test_a_branch_with_an_effect_keeps_the_result_of_each_arm(relax, same):
    text = "if flag:\n    R.print(x)\n    y = R.exp(x)\nelse:\n{}    y = x\nreturn x"
    same(eliminate_dead_code(relax(text.format("    t = R.abs(x)\n"))), relax(text.format("")))


def test_an_unused_branch_and_an_unused_closure_go(relax, same):
    before = relax("""
        if flag:
            y = R.exp(x)
        else:
            y = x
        @R.function(pure=False)
        def show(v: TENSOR):
            R.print(y)
            return v
        return x
    """)
    same(eliminate_dead_code(before), relax("return x"))


@pytest.mark.parametrize(
    "value",
    [
        'R.call_packed("f", x)',
        'R.call_inplace_packed("f", x, inplace_indices=[0])',
        "R.nn.mystery(x)",
        "R.add(x, R.mystery(x))",
        'R.match_cast(x, R.Tensor((4,), dtype="float32"))',
    ],
)
def test_relax_effects_and_checks_stay(relax, value):
    function = relax(f"y = {value}\nreturn x")
    assert eliminate_dead_code(function) is function


def test_a_call_goes_only_if_its_callee_is_seen_to_be_pure(module):
    callee = "@R.function(private=True{})\ndef {}(x: TENSOR):\n    y = {}\n    return y\n"
    before = module(
        callee.format("", "clean", "R.exp(x)")
        + callee.format(", pure=False", "declared", "R.exp(x)")
        + callee.format("", "unknown", "R.mystery(x)")
        + callee.format("", "endless", "Module.endless(x)")
        + "@R.function(pure=False)\ndef main(x: TENSOR):\n"
        + "".join(f"    y = Module.{name}(x)\n" for name in ("clean", "declared", "unknown", "endless"))
        + "    return x"
    )
    assert list(eliminate_dead_code(before)) == ["declared", "unknown", "endless", "main"]


def test_private_functions_stay_if_anything_public_leads_to_them(module):
    private = "@T.prim_func(private=True)\ndef {}():\n    {}\n"
    bodies = {
        "ping": "Module.pong()",
        "pong": "Module.ping()",
        "by_string": "Module.indirect()",
        "indirect": "T.mystery()",
        "exported": 'T.func_attr({"global_symbol": "other"})\n    T.mystery()',
    }
    public = '@T.prim_func\ndef run():\n    T.call_packed("by_string")'
    before = module("".join(private.format(*each) for each in bodies.items()) + public)
    after = eliminate_dead_code(before)
    assert list(after) == ["by_string", "indirect", "exported", "run"]
    assert all(after[name] is before[name] for name in after)


def test_a_module_with_nothing_public_keeps_its_functions(module):
    library = module("@T.prim_func(private=True)\ndef f():\n    T.mystery()")
    assert eliminate_dead_code(library) is library


def test_a_fragment_keeps_what_later_code_could_use():
    fragment = ds.parse("k = 1\nfor i in range(4):\n    j = i\n    T.mystery(i)")
    assert ds.equal(eliminate_dead_code(fragment), ds.parse("k = 1\nfor i in range(4):\n    T.mystery(i)"))


def test_a_docstring_does_not_go_with_the_first_statement(tir):
    text = ds.script(eliminate_dead_code(tir('"""Sets one."""\nk = 1  # unused\nA[0] = 1\nj = 2\n# the end')))
    assert [line.strip() for line in text.splitlines()[-3:]] == ['"""Sets one."""', "A[0] = 1", "# the end"]
