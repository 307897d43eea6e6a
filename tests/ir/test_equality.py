import dataclasses
import os
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import docsifier as ds
from toy import Add, Box, Func, Let, Mul, Num, Print, Program, Var


def square(name):
    x = Var(name)
    return Let(Num(2), x, Mul(x, x))


def assert_same(a, b):
    assert ds.equal(a, b) and ds.equal(b, a)
    assert ds.fingerprint(a) == ds.fingerprint(b)


def assert_different(a, b):
    assert not ds.equal(a, b) and not ds.equal(b, a)
    assert ds.fingerprint(a) != ds.fingerprint(b)


def test_names_and_spans_do_not_count():
    assert_same(square("x"), ds.replace(square("y"), span=ds.Span("f", 1, 1, 1, 2)))


def test_which_variable_a_use_refers_to_counts():
    x, y = Var("x"), Var("y")
    assert_different(Func("f", (x, y), (Print(Add(x, y)),)), Func("f", (x, y), (Print(Add(y, x)),)))


def test_free_variables_pair_up_by_first_use():
    x, y = Var("x"), Var("y")
    assert_same(Add(x, y), Add(y, x))
    assert_different(Add(x, y), Add(x, x))


def test_names_that_the_text_never_declares_compare_by_name():
    assert_same(Add(ds.FreeName("a"), Num(1)), Add(ds.FreeName("a"), Num(1)))
    assert_different(ds.FreeName("a"), ds.FreeName("b"))


DISTINCT = [None, 0, 1, 1.0, True, False, 0.0, -0.0, float("nan"), -float("nan"), 1 + 0j, "1", b"1", "", b"", ...]
DISTINCT += [(), [], {}, set(), frozenset(), (1,), [1], {1}, ("a", "b"), ("ab",), {"a": "b"}, [[1], []], [[], [1]]]
DISTINCT += [np.zeros(2, "int8"), np.zeros(2, "uint8"), np.zeros((1, 2), "int8"), np.ones(2, "int8"), np.float32(1)]
DISTINCT += [Fraction(1, 2), Fraction(1, 3)]


def test_every_kind_of_value_is_told_apart():
    assert len({ds.fingerprint(Box(value)) for value in DISTINCT}) == len(DISTINCT)


def test_values_with_no_codec_compare_by_their_own_account():
    class Quiet:
        pass

    assert ds.equal(Box(Fraction(1, 2)), Box(Fraction(1, 2)))
    assert not ds.equal(Box(Quiet()), Box(Quiet()))


def test_sharing_does_not_count():
    x = Var("x")
    shared = Add(x, Num(1))
    assert_same(Mul(shared, shared), Mul(Add(x, Num(1)), Add(x, Num(1))))


def test_order_of_functions_and_keys_does_not_count():
    def func(name):
        x = Var("x")
        return Func(name, (x,), (Print(x),))

    assert_same(Program((func("f"), func("g"))), Program((func("g"), func("f"))))
    assert_different(Program((func("f"), func("g"))), Program((func("f"), func("h"))))
    assert_same(Box({"a": square("x"), "b": Var("y")}), Box({"b": Var("z"), "a": square("w")}))


def test_variables_in_a_set_pair_up_by_their_other_uses():
    def program(first, second):
        return Box([{first, second}, Add(first, Mul(second, second))])

    assert_same(program(Var("a"), Var("b")), program(Var("z"), Var("y")))


def test_a_field_annotated_as_a_sequence_may_hold_a_list_or_a_tuple():
    assert_same(Func("f", [], [Print(Num(1))]), Func("f", (), (Print(Num(1)),)))


@pytest.mark.parametrize("value", [np.arange(100), bytes(100), Add(Num(1), Num(2))])
def test_a_digest_equals_what_it_stands_for(value):
    assert_same(Box(ds.Digest(ds.fingerprint(value))), Box(value))
    assert_different(Box(ds.Digest(ds.fingerprint(value))), Box(np.arange(101)))


def test_fingerprints_are_the_same_in_every_process():
    code = "import docsifier as ds, toy; print(ds.fingerprint(toy.Box([{'a', 'b', toy.Var('c'), 2.5}, object()])))"
    expected = ds.fingerprint(Box([{"a", "b", Var("c"), 2.5}, object()]))
    for seed in ("1", "2"):
        env = {**os.environ, "PYTHONHASHSEED": seed}
        done = subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parents[1], env=env, capture_output=True)
        assert done.stdout.decode().strip() == expected


def test_nodes_compare_and_hash_by_structure_and_variables_by_identity():
    x = Var("x")
    assert Add(x, Num(1)) == Add(x, Num(1)) and hash(Add(x, Num(1))) == hash(Add(x, Num(1)))
    assert Add(x, Num(1)) != Add(Var("x"), Num(1))
    with pytest.raises(dataclasses.FrozenInstanceError):
        x.name = "y"
