"""Depth, blow-up, limits and threads."""

import gc
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import docsifier as ds
from docsifier.dialects import tvmscript as ts
from toy import Add, Box, Let, Mul, Num, Print, Set, Var, While, sweet, toy

DEPTH = 100_000


def nested(depth, innermost, wrap):
    for _ in range(depth):
        innermost = wrap(innermost)
    return innermost


def settings():
    return sys.getrecursionlimit(), threading.stack_size(), gc.isenabled(), sys.get_int_max_str_digits()


def exercise(ir, dialect, **options):
    before = settings()
    again = ds.parse(ds.script(ir, dialect, strict=True, **options), dialect)
    assert ds.equal(again, ir) and settings() == before
    return again


def test_depth_100_000_in_a_worker_thread():
    one = Num(1)
    ir = nested(DEPTH, one, lambda inner: Add(one, inner))

    def work():
        again = exercise(ir, sweet)
        doubled = ds.rewrite(again, lambda node: Mul(node.a, node.b) if isinstance(node, Add) else node)
        assert sum(isinstance(node, Mul) for node in ds.walk(doubled)) == DEPTH and len(repr(again)) <= 160

    with ThreadPoolExecutor(1) as pool:
        pool.submit(work).result()


def let_around(inner):
    x = Var("x")
    return Let(Num(1), x, Add(x, inner))


DEEP = {
    "lets": (lambda: nested(3000, Num(0), let_around), toy),
    "lists": (lambda: Box(nested(5000, [], lambda inner: [inner])), toy),
    "variable types": (lambda: nested(1000, None, lambda inner: ts.Var("v", inner)), None),
    "operators": (lambda: nested(5000, ts.Const(0), lambda inner: ts.BinaryOp("-", inner, ts.Const(1))), None),
    "loops": (lambda: nested(2000, Print(Num(1)), lambda inner: While(Num(1), (inner,))), sweet),
    "generic loops": (lambda: nested(2000, Print(Num(1)), lambda inner: While(Num(1), (inner,))), toy),
    "branches": (lambda: nested(2000, ts.Break(), lambda inner: ts.If(ts.Const(1), (inner,))), None),
}


@pytest.mark.parametrize(("make", "dialect"), DEEP.values(), ids=DEEP)
def test_every_kind_of_nesting_is_free_of_the_recursion_limit(make, dialect):
    exercise(make(), dialect)


def test_a_caller_that_is_deep_itself_can_print():
    def descend(levels):
        return descend(levels - 1) if levels else exercise(nested(100, Num(0), let_around), sweet)

    assert descend(sys.getrecursionlimit() - 150)


x = Var("x")
DAGS = {
    "expressions": (lambda: Let(Num(1), x, nested(60, x, lambda inner: Add(inner, inner))), sweet),
    "free variable": (lambda: nested(60, x, lambda inner: Add(inner, inner)), toy),
    "containers": (lambda: Box(nested(60, (1,), lambda inner: (inner, inner))), sweet),
    "statements": (lambda: nested(60, Set(Num(1), x), lambda inner: While(Num(1), (inner, inner))), sweet),
    "bodies": (lambda: nested(60, (ts.Break(),), lambda inner: (ts.If(ts.Const(1), inner, inner),))[0], None),
    "calls": (lambda: nested(60, ts.Const(1), lambda inner: ts.call("T.max", inner, inner)), None),
}


@pytest.mark.parametrize(("make", "dialect"), DAGS.values(), ids=DAGS)
def test_a_dag_that_would_blow_up_prints_in_linear_size(make, dialect, monkeypatch):
    if make is not DAGS["expressions"][0]:  # reaching the real limit takes seconds each time
        monkeypatch.setattr("docsifier.ir.scopes._REPEATS_UNFOLDED", 5_000)
    ir = make()
    text = ds.script(ir, dialect)
    again = exercise(ir, dialect)
    assert len(text) < 80_000 and "ds.shared(" in text and ds.script(again, dialect) == text
    assert [each.kind for each in ds.verify(again)] == [each.kind for each in ds.verify(ir)]
    assert ds.rewrite(ir, lambda node: node) is ir


def test_modest_sharing_prints_unfolded():
    assert ds.script(nested(3, Num(1), lambda inner: Mul(inner, inner)), sweet).count("1") == 8


def test_shared_parts_may_be_read_in_another_order_than_printed():
    ir = ds.parse("toy.Add(b=ds.share(1, 2 * 3), a=ds.shared(1))", sweet)
    assert ir.a is ir.b and ir.a == Mul(Num(2), Num(3))


@pytest.mark.parametrize(
    ("text", "limits", "message"),
    [
        ("1 + 1", ds.Limits(max_size=4), "more than 4 characters; raise max_size"),
        ("(" * 99 + "1" + ")" * 99, ds.Limits(max_depth=50), "more than 50 levels deep; raise max_depth"),
        ("1" + " + 1" * 99, ds.Limits(max_depth=50), "more than 50 levels deep; raise max_depth"),
    ],
)
def test_text_past_a_limit_is_refused(text, limits, message):
    with pytest.raises(ds.ParseError, match=message):
        ds.parse(text, limits=limits)
    assert ds.parse(text)


def test_threads_print_and_parse_at_once():
    def work(number):
        ir = nested(40, Num(number), let_around)
        return ds.fingerprint(exercise_quietly(ir)) == ds.fingerprint(ir)

    def exercise_quietly(ir):
        return ds.parse(ds.script(ir, sweet), sweet)

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(8) as pool:
            assert all(pool.map(work, range(64)))
    finally:
        sys.setswitchinterval(interval)
    assert gc.isenabled()
