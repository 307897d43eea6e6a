"""The roles of control-flow graphs, as each part of the library honours them."""

from __future__ import annotations

import random

import pytest

import docsifier as ds
from cfg import Block, Call, Function, Jump, Module, Name, Op, Return, Value, cfg, sum_below
from docsifier.ir.control_flow import Dominance

fx = ds.Dialect("fx")


@fx.node(variable=True, statement=True)
class Inst:
    name: ds.Hint[str]
    kind: str
    operands: tuple[Inst, ...] = ()


@fx.node
class Trace:
    body: ds.Scoped[ds.Def[tuple[Inst, ...]]]


@fx.node
class Circuit:
    body: ds.Graph[tuple[Op, ...]]


def faults(ir):
    return [(each.kind, each.message.split("'")[1]) for each in ds.verify(ir)]


def function(*blocks, parameters=()):
    return Function("f", parameters, blocks)


def diamond(*at_join, extra=()):
    c, x = Value("c"), Value("x")
    entry, left, right, join = map(Name, ["entry", "left", "right", "join"])
    return function(
        Block(entry, (), (*extra, Jump(left, condition=c), Jump(right))),
        Block(left, (), (Op("const", (1,), x), Jump(join))),
        Block(right, (), (Jump(join),)),
        Block(join, (), tuple(Return({"c": c, "x": x}[name]) for name in at_join)),
        parameters=(c,),
    )


def test_a_use_may_come_before_a_definition_that_dominates_it():
    assert faults(sum_below()) == []
    assert "fault" not in ds.script(sum_below())
    ds.assert_roundtrip(sum_below())
    assert ds.equal(sum_below(), sum_below())


def test_a_value_of_one_branch_is_a_fault_after_the_join():
    assert faults(diamond("c")) == []
    assert faults(diamond("x")) == [("dominance", "x")]
    [line] = [line for line in ds.script(diamond("x")).split("\n") if "# fault" in line]
    assert "Return(x)" in line
    ds.assert_roundtrip(diamond("x"))


def test_within_a_block_order_counts_but_not_within_a_graph():
    a, b = Value("a"), Value("b")
    cycle = (Op("neg", (b,), a), Op("neg", (a,), b))
    assert faults(function(Block(Name("entry"), (), cycle))) == [("early", "b")]
    assert faults(function(Block(Name("entry"), (), ()), Block(Name("dead"), (), cycle))) == []
    assert faults(Circuit(cycle)) == []
    assert faults((Return(b), Circuit(cycle))) == [("early", "b")]
    ds.assert_roundtrip(Circuit(cycle))


def test_an_isolated_region_sees_neither_values_nor_blocks_around_it():
    x, outer = Value("x"), Name("outer")
    inner = function(Block(Name("entry"), (), (Return(x), Jump(outer))))
    assert faults(Circuit((Op("const", (), x), Block(outer, (), ()), inner))) == [
        ("successor", "outer"),
        ("isolated", "x"),
    ]


def test_a_symbol_has_to_name_a_member_but_only_within_a_module():
    def calling(name):
        return function(Block(Name("entry"), (), (Call(name, (), Value("r")),)))

    assert faults(Module((calling("f"),))) == faults(calling("g")) == []
    assert faults(Module((calling("g"),))) == [("symbol", "g")]


@pytest.mark.parametrize("seed", range(40))
def test_dominance_is_that_no_path_avoids_a_block(seed):
    rng = random.Random(seed)
    size = rng.randint(1, 12)
    graph = [rng.sample(range(size), rng.randint(0, min(3, size))) for _ in range(size)]

    def reached(without):
        found = [0] if without else []
        for block in found:
            found += [each for each in graph[block] if each != without and each not in found]
        return found

    dominance = Dominance(graph)
    assert [block for block in range(size) if dominance.is_reachable(block)] == sorted(reached(size))
    for first in range(size):
        for second in reached(size):
            assert dominance.dominates(first, second) == (second not in reached(first))


def test_a_diff_pairs_blocks_by_their_definitions_and_not_by_the_first_jump():
    before = diamond("c")
    entry, left, right, join = before.blocks
    swapped = (ds.replace(entry.body[0], target=right.label), Jump(left.label))
    after = ds.replace(before, blocks=(ds.replace(entry, body=swapped), left, right, join))
    assert [str(each.after_path) for each in ds.diff(before, after).changes] == [
        "<root>.blocks[0].body[0].target",
        "<root>.blocks[0].body[1].target",
    ]
    [change] = ds.diff(before, diamond("c", extra=[Op("const", (), Value("new"))])).changes
    assert (change.kind, change.after.kind) == ("inserted", "const")


def test_reduce_removes_blocks_and_offers_only_sound_programs():
    def test(ir):
        seen.append(faults(ir))
        return any(isinstance(node, Op) and node.kind == "ge" for node in ds.walk(ir))

    seen = []
    [small] = ds.reduce(sum_below(), test).functions
    assert [[type(each) for each in block.body] for block in small.blocks] == [[Op]]
    assert len(seen) > 5 and not any(seen)


def chain(*kinds):
    body = [Inst("x", "input")]
    for kind in kinds:
        body.append(Inst(kind, kind, (body[-1], body[0])))
    return Trace(tuple(body))


def test_a_statement_that_is_its_own_value_prints_once():
    assert ds.script(chain("add", "mul")).split("\n") == [
        "with fx.Trace((...,)):",
        '    (x := fx.Inst("x", "input"))',
        '    (add := fx.Inst(name="add", kind="add", operands=(x, x)))',
        '    (mul := fx.Inst(name="mul", kind="mul", operands=(add, x)))',
    ]
    ds.assert_roundtrip(chain(*["add"] * 3000))
    broken = Trace(chain("add", "mul").body[::-1])
    assert {kind for kind, _ in faults(broken)} == {"early"}
    ds.assert_roundtrip(broken)


def test_statements_that_are_values_are_diffed_and_reduced_one_by_one():
    changes = ds.diff(chain("add", "mul", "sub"), chain("add", "div", "sub")).changes
    assert [str(each.after_path) for each in changes] == ["<root>.body[2].kind"]
    report = ds.diff(chain("add", "mul", "sub"), chain("add", "mul", "sub", "neg"))
    assert [line.sign for line in report.lines(None)] == [" "] * 5 + ["+"]
    small = ds.reduce(chain("add", "mul", "sub"), lambda ir: any(each.kind == "mul" for each in ir.body))
    assert [each.kind for each in small.body] == ["mul"]


def test_an_adapter_lets_the_library_take_a_program_that_names_its_values():
    class Listing(list):
        pass

    def convert(listing):
        values = ds.ValueTable(Value)
        return Circuit(tuple(Op(kind, values.each(operands), values[name]) for name, kind, *operands in listing))

    def restore(ir):
        return Listing((op.result.name, op.kind, *(each.name for each in op.operands)) for op in ir.body)

    cfg.adapt(Listing, convert, restore)
    latch = Listing([("q", "nor", "p"), ("p", "not", "q"), ("r", "not", "p")])
    assert ds.equal(latch, Listing([("a", "nor", "b"), ("b", "not", "a"), ("c", "not", "b")]))
    assert ds.verify(latch) == [] and 'kind="nor"' in ds.script(latch)
    small = ds.reduce(latch, lambda each: type(each) is Listing and any(row[1] == "nor" for row in each))
    assert small == [("a", "nor")]
