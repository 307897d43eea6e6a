"""The search, on a user's dialect that registers nothing for it."""

import itertools
import random
import threading
import time
from concurrent.futures import ProcessPoolExecutor

import pytest

import docsifier as ds
from docsifier.tools.reduce import FlakyTestWarning, NotInterestingError, reduce_with_passes
from toy import Add, Box, Func, Let, Mul, Num, Print, Program, Set, Var, While


def has(ir, cls):
    return any(type(node) is cls for node in ds.walk(ir))


def numbers(ir):
    return {node.value for node in ds.walk(ir) if type(node) is Num}


def squares(ir):
    return any(type(node) is Mul and type(node.a) is Var and node.a is node.b for node in ds.walk(ir))


def printing(*values):
    return Program((Func("f", (), tuple(Print(Num(value)) for value in values)),))


def random_program(seed):
    rng = random.Random(seed)
    names = (f"x{i}" for i in itertools.count())

    def expr(visible, depth):
        kind = rng.choice([Var, Num] + [Add, Mul, Let] * bool(depth))
        if kind is Let:
            var = Var(next(names))
            return Let(expr(visible, depth - 1), var, expr([*visible, var], depth - 1))
        if kind in (Add, Mul):
            return kind(expr(visible, depth - 1), expr(visible, depth - 1))
        return rng.choice(visible) if kind is Var else Num(rng.randrange(100))

    def body(visible, depth):
        for _ in range(rng.randrange(2, 6)):
            kind = rng.choice([Set, Set, Print] + [While] * bool(depth))
            if kind is Set:
                yield Set(expr(visible, 2), var := Var(next(names)))
                visible = [*visible, var]
            else:
                value = expr(visible, 2)
                yield Print(value) if kind is Print else While(value, tuple(body(visible, depth - 1)))

    def function(name):
        params = (Var(next(names)), Var(next(names)))
        return Func(name, params, tuple(body(list(params), 2)))

    return Program(tuple(map(function, "fgh")))


def sample():
    n, m, x, y, z, t = map(Var, ["n", "m", "x", "y", "z", "tmp"])
    inner = While(y, (Set(Add(x, Num(3)), z), Print(Add(Num(9), Let(Add(z, m), t, Mul(t, t)))), Print(z)))
    main = Func("main", (n, m), (Set(Add(n, Num(1)), x), While(x, (Set(Mul(x, m), y), inner, Print(y))), Print(x)))
    return Program((*printing(1, 2).functions, main, Func("last", (), ())))


def recording(test):
    def record(ir):
        record.seen.append(ir)
        return test(ir)

    record.seen = []
    return record


def test_a_users_dialect_reduces_to_its_known_minimum():
    a = Var("a")
    result = ds.reduce(sample(), squares)
    assert ds.script(result) == ds.script(Program((Func("main", (a,), (Print(Mul(a, a)),)),)))


@pytest.mark.parametrize("seed", range(6))
def test_candidates_are_sound_and_none_is_tested_twice(seed):
    def nested(ir):
        return any(type(node) is Mul and has((node.a, node.b), Var) and has(node, Add) for node in ds.walk(ir))

    test = recording(nested)
    result = ds.reduce(random_program(seed), test)
    texts = [ds.script(each) for each in test.seen[:-1]]
    assert len(set(texts)) == len(texts)
    assert not any(map(ds.verify, test.seen))
    assert test.seen[-1] is result, "the result is confirmed at the end"
    assert nested(result) and len(result.functions) == len(result.functions[0].body) == 1
    assert ds.equal(ds.reduce(result, nested), result), "it is a fixed point"


def test_the_empty_range_is_tried_first():
    test = recording(lambda ir: True)
    assert ds.reduce(sample(), test) == Program(())
    assert len(test.seen) == 3


def test_one_statement_in_a_thousand_takes_a_logarithmic_number_of_tests():
    test = recording(lambda ir: -1.5 in numbers(ir))
    assert ds.reduce(printing(*[1] * 300, -1.5, *[2] * 699), test) == printing(-1.5)
    assert len(test.seen) < 35


def test_outer_regions_are_erased_before_inner_ones_and_before_anything_is_rewritten():
    test = recording(lambda ir: 9 in numbers(ir))
    ds.reduce(sample(), test)
    original = {id(function) for function in test.seen[0].functions}
    opened = next(ir for ir in test.seen if any(id(function) not in original for function in ir.functions))
    assert len(opened.functions) == 1
    rewritten = next(ir for ir in test.seen if has(ir, Num) and not has(ir, Let) and 9 in numbers(ir))
    assert not has(rewritten, Set)


def test_a_deleted_definition_gives_way_to_an_earlier_value_or_a_new_parameter():
    x, y, a, b = map(Var, "xyab")
    program = Program((Func("f", (), (Set(Num(7), x), Set(Num(8), y), Print(Mul(y, y)))),))
    assert ds.equal(ds.reduce(program, squares), Program((Func("f", (a,), (Print(Mul(a, a)),)),)))
    kept = ds.reduce(program, lambda ir: squares(ir) and 7 in numbers(ir) and not ir.functions[0].params)
    assert ds.equal(kept, Program((Func("f", (), (Set(Num(7), b), Print(Mul(b, b)))),)))


def test_without_a_function_a_use_becomes_a_literal():
    x = Var("x")
    assert ds.reduce((Set(Num(5), x), Print(Mul(x, Num(4)))), lambda ir: has(ir, Mul)) == (Print(Mul(Num(0), Num(0))),)


def test_multi_path_finds_the_small_witness_that_single_path_erases():
    large = Add(Add(Num(1), Num(2)), Add(Num(3), Num(4)))
    program = (Print(large), Print(Num(5)), Print(Num(6)), Print(Num(7)))

    def test(ir):
        return numbers(ir) >= {1, 2, 3, 4} or 7 in numbers(ir)

    assert ds.reduce(program, test) == (Print(large),)
    assert ds.reduce(program, test, traversal="multi-path") == (Print(Num(7)),)


@pytest.mark.parametrize(
    ("start", "holds", "least"),
    [
        (10**30, lambda n: n >= 1234, 1234),
        (-900, lambda n: n < -17, -18),
        (-5, lambda n: abs(n) == 5, 5),
        (2.75, lambda n: n > 2, 3.0),
    ],
)
def test_numbers_shrink_to_the_boundary(start, holds, least):
    assert ds.reduce(Num(start), lambda ir: holds(ir.value)) == Num(least)


def test_numbers_that_must_agree_shrink_together():
    result = ds.reduce(Add(Num(64), Num(64)), lambda ir: ir.a.value == ir.b.value > 1)
    assert result == Add(Num(2), Num(2))


def test_collections_and_strings_shrink():
    box = Box({"keep": [1, 2, 30, 4], "text": "a long line of words", "gone": {5, 6}})
    result = ds.reduce(box, lambda ir: 30 in ir.content["keep"] and "text" in ir.content)
    assert result == Box({"keep": [30], "text": ""})


def test_a_name_that_matters_is_kept_and_the_others_are_tidied():
    first, second = Var("anything"), Var("lambda")
    program = Program((Func("f", (first, second), (Print(Add(first, second)),)),))

    def test(ir):
        (add,) = [node for node in ds.walk(ir) if type(node) is Add]
        return add.b.name == "lambda" and add.a is not add.b and type(add.a) is Var

    assert [param.name for param in ds.reduce(program, test).functions[0].params] == ["a", "lambda"]


def test_the_passes_shrink_with_the_program():
    result = reduce_with_passes(printing(1, 2, 3), "abcdef", lambda ir, ps: {"b", "e"} <= set(ps) and 2 in numbers(ir))
    assert result == (printing(2), ["b", "e"])


def test_an_uninteresting_input_is_refused_with_what_the_test_said():
    with pytest.raises(NotInterestingError, match="returned False"):
        ds.reduce(sample(), lambda ir: False)
    with pytest.raises(NotInterestingError, match="ZeroDivisionError"):
        ds.reduce(sample(), lambda ir: 1 / 0)


def test_a_flaky_test_gives_a_warning_and_the_best_confirmed_result():
    lied = []

    def test(ir):
        if not lied and ir == printing():
            lied.append(True)
            return True
        return 2 in numbers(ir)

    progress = []
    with pytest.warns(FlakyTestWarning, match="flaky"):
        result = ds.reduce(Program((*printing(2).functions, Func("g", (), ()))), test, on_progress=progress.append)
    assert result == printing(2) and progress[-1].best is result


def test_a_test_that_holds_only_once_is_flaky_too():
    answers, program = iter([True]), printing(1)
    with pytest.warns(FlakyTestWarning, match="The result is the input"):
        assert ds.reduce(program, lambda ir: next(answers, False)) is program


@pytest.mark.parametrize("most", [1, 2, 7])
def test_a_cap_on_tests_is_kept(most):
    test = recording(squares)
    assert squares(ds.reduce(sample(), test, max_tests=most))
    assert len(test.seen) <= most


def test_progress_counts_the_tests_and_never_grows():
    progress, test = [], recording(squares)
    ds.reduce(sample(), test, on_progress=progress.append)
    assert [each.tests for each in progress] == list(range(1, len(test.seen) + 1))
    sizes = [each.size for each in progress]
    assert sizes == sorted(sizes, reverse=True) and sizes[-1] < sizes[0]


@pytest.mark.parametrize("options", [{}, {"max_tests": 12}, {"traversal": "multi-path"}])
def test_parallel_tests_give_the_serial_result_whichever_ends_first(options):
    def erratic(ir):
        return has(ir, Mul) and int(ds.fingerprint(ir), 16) % 4 != 0

    threads = set()

    def slow(ir):
        threads.add(threading.get_ident())
        time.sleep(random.random() / 500)
        return erratic(ir)

    program = next(filter(erratic, map(random_program, itertools.count())))
    serial = ds.reduce(program, erratic, **options)
    assert ds.script(ds.reduce(program, slow, jobs=4, **options)) == ds.script(serial)
    assert len(threads) > 1


def test_tests_run_in_a_process_pool():
    with ProcessPoolExecutor(1) as pool:
        assert ds.equal(ds.reduce(sample(), squares, executor=pool, jobs=2), ds.reduce(sample(), squares))


def test_tests_run_on_a_dask_cluster():
    distributed = pytest.importorskip("distributed")

    def on_a_worker(ir):
        return distributed.get_worker() and any(type(node) is Mul for node in ds.walk(ir))

    cluster = distributed.LocalCluster(
        n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    )  # fmt: skip
    with cluster, distributed.Client(cluster) as client:
        result = ds.reduce(sample(), on_a_worker, executor=client.get_executor(pure=False), jobs=2)
    assert ds.equal(result, ds.reduce(sample(), lambda ir: has(ir, Mul)))


def test_a_very_deep_program_reduces_in_few_tests():
    expr = Num(7)
    for level in range(1_200):
        expr = Mul(expr, Num(2)) if level == 123 else Add(Num(1), expr)
    test = recording(lambda ir: has(ir, Mul))
    assert ds.reduce(expr, test) == Mul(Num(0), Num(0))
    assert len(test.seen) < 100


def test_a_dag_is_not_unfolded():
    expr = Mul(Num(2), Num(3))
    for _ in range(64):
        expr = Add(expr, expr)
    assert ds.reduce(Print(expr), lambda ir: has(ir, Mul)) == Print(Mul(Num(0), Num(0)))


def test_faults_of_the_input_may_stay_but_none_is_added():
    loop = []
    loop.append(Box(loop))
    ghost = Var("ghost")
    program = Program((Func("f", (), (Print(Add(ghost, None)), Print(loop[0]), Print(Num(1)))),))
    before = {fault.message for fault in ds.verify(program)}
    test = recording(lambda ir: any(fault.kind == "free" for fault in ds.verify(ir)))
    assert ds.reduce(program, test).functions[0].body == (Print(ghost),)
    assert {fault.message for ir in test.seen for fault in ds.verify(ir)} == before


@pytest.mark.parametrize(
    ("options", "message"),
    [({"job": 2}, "did you mean 'jobs'"), ({"jobs": 0}, "positive"), ({"traversal": "all"}, "'multi-path'")],
)
def test_a_bad_option_is_named(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        ds.reduce(sample(), squares, **options)
