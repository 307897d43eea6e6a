import pytest

import docsifier as ds
from docsifier.dialects import tvmscript as ts
from docsifier.dialects.tvmscript.passes import eliminate_dead_code, simplify


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("if 1 < 2:\n    A[0] = 1\nelse:\n    A[0] = 2", "A[0] = 1"),
        ("if T.bool(False):\n    A[0] = 1\nelif p:\n    A[0] = 2", "if p:\n    A[0] = 2"),
        ("if a * 0 == 1:\n    A[0] = 1", "T.evaluate(0)"),
        ("while T.bool(False):\n    A[0] = 1\nA[1] = 1", "A[1] = 1"),
        ("while p:\n    assert 1 < 2", "while p:\n    T.evaluate(0)"),
        ("for i in range(4, 2 + 2):\n    A[i] = 1\nA[1] = 1", "A[1] = 1"),
        ("for i in range(4):\n    if False:\n        A[i] = 1\nA[1] = 1", "A[1] = 1"),
        ("for i in range(2 * 4):\n    T.evaluate(0)", "for i in range(8):\n    T.evaluate(0)"),
        ("k: T.let[T.int32] = A[1]\nA[0] = k * 0", "A[0] = 0"),
        ("k: T.let[T.int32] = 1 + 1\nA[0] = 1", "k: T.let[T.int32] = 2\nA[0] = 1"),
    ],
)
def test_decided_statements_go_with_what_only_they_used(tir, same, before, after):
    same(simplify(tir(before)), tir(after))


@pytest.mark.parametrize(
    "body",
    [
        "assert T.bool(False)",
        "for i in range(4, 0, -1):\n    A[i] = 1",
        "while T.bool(True):\n    A[0] = 1",
        "if True:\n    k = 1\nA[0] = k",
    ],
)
def test_statements_that_still_do_something_stay(tir, body):
    function = tir(body)
    assert simplify(function) is function


def test_a_constant_relax_branch_gives_its_variable_the_result_of_the_arm(relax, same):
    before = relax("""
        if R.const(False, "bool"):
            y = R.exp(x)
        else:
            if R.const(True, "bool"):
                t = R.add(x, x)
                y = R.abs(t)
            else:
                y = x
        return y
    """)
    same(simplify(before), relax("t = R.add(x, x)\ny = R.abs(t)\nreturn y"))


def test_the_annotation_of_an_arm_survives(relax, same):
    before = relax('if True:\n    y: TENSOR = R.call_packed("f", x)\nelse:\n    y: TENSOR = x\nreturn y')
    same(simplify(before), relax('y: TENSOR = R.call_packed("f", x)\nz = y\nreturn z'))


def test_an_arm_that_matches_a_symbolic_variable_keeps_its_scope(relax):
    function = relax("""
        n = T.int64()
        if True:
            y = R.match_cast(x, R.Tensor((n,), dtype="float32"))
        else:
            y = x
        return y
    """)
    assert simplify(function) is function


def test_a_function_goes_with_its_last_call_but_one_never_called_stays(module):
    before = module("""
        @T.prim_func(private=True)
        def called():
            T.mystery()
        @T.prim_func(private=True)
        def never():
            T.mystery()
        @T.prim_func
        def main():
            if T.bool(False):
                Module.called()
    """)
    after = simplify(before)
    assert list(after) == ["never", "main"]
    assert after["never"] is before["never"]


def test_comments_and_spans_outlive_the_branch(tir):
    before = tir("# why\nif 1 < 2:  # always\n    A[0] = a + 0  # copy\nA[1] = 2")
    after = simplify(before)
    assert [line.strip() for line in ds.script(after).splitlines()[-4:]] == [
        "# why", "# always", "A[0] = a  # copy", "A[1] = 2",
    ]  # fmt: skip
    assert after.body[0].span == before.body[0].then[0].span
    assert after.body[1] is before.body[1]


def test_depth_is_no_obstacle():
    depth = 3_000
    n, buffer = ts.Var("n", ts.Symbol("T.int32")), ts.Var("A", ts.BufferType((ts.Const(1),), ts.Const("int32")))
    value = n
    for _ in range(depth):
        value = ts.BinaryOp("+", value, ts.Const(0))
    step = ts.Store(buffer, (ts.Const(0),), value)
    body = ()
    for _ in range(depth):
        body = (step, ts.If(ts.Const(True), body))
    after = simplify(eliminate_dead_code(ts.PrimFunc("f", (n, buffer), None, body)))
    assert len(after.body) == depth
    assert after.body[-1].value is n


def test_shared_subtrees_are_not_unfolded():
    value = ts.Const(1, "int64")
    for _ in range(200):
        value = ts.BinaryOp("*", value, value)
    body = (ts.Evaluate(ts.call("T.mystery", value)),)
    for _ in range(200):
        body = (ts.If(ts.Const(True), body),) * 2
    assert ds.equal(
        simplify(ts.PrimFunc("f", (), None, body)).body[0], ts.Evaluate(ts.call("T.mystery", ts.Const(1, "int64")))
    )
