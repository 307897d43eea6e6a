"""The fast path must give up, or give the very text of the careful printer."""

import random
from pathlib import Path

import pytest

import docsifier as ds
import toy
from docsifier.dialects import tvmscript as ts
from docsifier.engine.print import fast_path
from docsifier.engine.print import script as careful
from random_tir import random_function

CORPUS = Path(__file__).parents[1] / "data/corpus"


def damaged(ir, rng):
    """The IR with one child of one node replaced by another part of it, or by None."""
    nodes = list(ds.walk(ir))
    fields = {ts.BinaryOp: ["a"], ts.Store: ["value"], ts.For: ["var", "stop"], ts.ScopeAttr: ["subject"]}
    fields |= {ts.Axis: ["var", "extent"], ts.Let: ["var", "value"], ts.MatchCast: ["value"], ts.Return: ["value"]}
    victim = rng.choice([node for node in nodes if type(node) in fields] or [None])
    other = rng.choice([None, *nodes, *[node for node in nodes if isinstance(node, ts.Var)] * 9])
    return ds.rewrite(
        ir, lambda node: ds.replace(node, **{rng.choice(fields[type(node)]): other}) if node is victim else node
    )


def unless_given_up(work):
    try:
        return work()
    except (fast_path.GiveUp, Exception):
        return None


def both_ways(ir, dialect=None, **options):
    """The text without the scope analysis, or None, and the careful text. The other shortcut is checked on the way."""
    options = ds.Options().updated(**options)
    text = careful.script(ir, dialect, options)
    assert unless_given_up(lambda: fast_path.after_analysis(careful.analyse(ir, dialect, options, None))) in (
        None,
        text,
    )
    assert fast_path.script(ir, dialect, options) == text
    return unless_given_up(lambda: fast_path.without_analysis(ir, dialect, options)), text


@pytest.mark.parametrize("path", sorted(CORPUS.glob("tvm-0.27/[lt]*/*")), ids=lambda path: path.stem)
def test_real_dumps_need_no_analysis(path):
    fast, slow = both_ways(ds.parse(path.read_text("utf-8")))
    assert fast == slow


@pytest.mark.parametrize("path", sorted(CORPUS.rglob("*.tvmscript")), ids=lambda path: "-".join(path.parts[-3:]))
def test_the_corpus_prints_alike_under_every_kind_of_option(path):
    ir = ds.parse(path.read_text("utf-8"))
    paths = ["functions[-1].body[-1]", "body[0].body[0]", "params[0]"]
    for options in ({}, {"generic": True}, {"syntax_sugar": False, "tir_prefix": "i"}, {"path_to_underline": paths}):
        fast, slow = both_ways(ir, **options)
        assert fast in (None, slow)


def test_a_statement_where_an_expression_is_due_is_generic_on_both_paths():
    odd = ds.Dialect("odd", includes=[toy.toy])
    odd.prints(toy.Func)(lambda node, d: ds.doc.Id(node.name))
    function = toy.Func("f", (), ())
    assert "toy.Func" in both_ways(toy.While(toy.Num(1), (function, toy.Print(toy.Box({"k": function})))), odd)[1]


def test_a_long_body_is_not_taken_for_a_blow_up():
    assert fast_path.sound_classes(ts.While(ts.Const(1), (ts.Break(),) * 30_000))


@pytest.mark.parametrize("seed", range(150))
def test_the_fast_path_misses_no_fault_and_faults_read_back(seed):
    rng = random.Random(seed)
    ir = (
        random_function(rng) if seed % 4 else ds.parse(rng.choice(sorted(CORPUS.glob("*/[rsl]*/*"))).read_text("utf-8"))
    )
    ir = damaged(ir, rng) if seed % 5 else ir
    fast, slow = both_ways(ir)
    assert fast in (None, slow)

    again = ds.parse(slow)
    assert ds.equal(again, ir)
    assert sorted(each.kind for each in ds.verify(again)) == sorted(each.kind for each in ds.verify(ir))


class Text(str):
    pass


@pytest.mark.parametrize("name", [Text("T.exp"), 3, ts.Const(1), ds.Unknown("a", 0), ("T.exp",)], ids=repr)
def test_something_odd_in_a_field_of_scalars_prints_as_it_does_on_the_careful_path(name):
    ir = ts.Tuple((ts.Symbol("T.log"), ts.Symbol(name), ts.Symbol("T.sin")))
    fast, slow = both_ways(ir)
    assert fast in (None, slow)
    assert ("# fault" in slow) != isinstance(name, str)


BRANCHES = """
@R.function
def main(c: R.Tensor((), dtype="bool"), x: R.Tensor((2,), dtype="float32")):
    if c:
        if c:
            y = R.add(x, x)
        else:
            y = R.exp(x)
    else:
        z = R.log(x)
        y = R.add(z, x)
    w = R.add(y, y)
    return w
"""


def test_a_relax_if_needs_no_analysis():
    fast, slow = both_ways(ds.parse(BRANCHES))
    assert fast == slow
    assert fast.endswith(BRANCHES.rstrip())


def test_the_fast_path_misses_no_misplaced_variable_around_a_relax_if():
    ir = ds.parse(BRANCHES)
    variables = {id(node): node for node in ds.walk(ir) if isinstance(node, ts.Var)}.values()
    faulty = 0
    for call in [node for node in ds.walk(ir) if isinstance(node, ts.Call) and node.op in ("R.add", "R.exp", "R.log")]:
        for var in variables:
            moved = ds.rewrite(ir, lambda node, c=call, v=var: ds.replace(c, args=(v,)) if node is c else node)
            fast, slow = both_ways(moved)
            assert fast in (None, slow)
            faulty += "# fault" in slow
    assert faulty > 10


def test_a_users_rule_that_opens_no_frame_hides_no_fault(monkeypatch):
    monkeypatch.setitem(ts.dialect.print_rules, ("", ts.While), [])

    @ts.dialect.prints(ts.While)
    def print_while(node, d):
        return ds.doc.While(d(node.condition), [stmt for each in node.body for stmt in d.statement(each)])

    ir = ds.parse("@T.prim_func\ndef f(n: T.int32):\n    while n:\n        x: T.int32 = n\n    T.evaluate(n)")
    x = next(node for node in ds.walk(ir) if isinstance(node, ts.Var) and node.name == "x")
    ir = ds.rewrite(ir, lambda node: ds.replace(node, value=x) if isinstance(node, ts.Evaluate) else node)
    assert ds.verify(ir)
    assert "# fault" in ds.script(ir)
    assert ds.script(ir) == careful.script(ir, None, ds.Options())
