"""A Printer gives each version of a program the text that the careful printer does."""

import random
from pathlib import Path

import pytest

import docsifier as ds
from docsifier.dialects import tvmscript as ts
from docsifier.engine.print import script as careful
from docsifier.engine.print.frames import Frame
from docsifier.engine.print.reuse import Printer

CORPUS = Path(__file__).parents[1] / "data/corpus"
MODULES = [path for path in sorted(CORPUS.rglob("*.tvmscript")) if "class Module" in path.read_text("utf-8")]


def texts(*versions, **options):
    options = ds.Options().updated(**options)
    printed = list(map(Printer(None, options), versions))
    assert printed == [careful.script(each, None, options) for each in versions]
    return printed


def function(name, body, params=""):
    return ds.parse(f"@T.prim_func\ndef {name}({params}):\n    {body}\n")


def module(*functions, **fields):
    return ts.Module(functions, **fields)


def using(name, *values):
    return ts.PrimFunc(name, (), None, tuple(ts.Evaluate(ts.call("T.use", value)) for value in values))


def test_a_function_that_is_the_same_node_is_not_printed_again(monkeypatch):
    large = function("large", "\n    ".join(f"for i in range({n}):\n        T.evaluate(i)" for n in range(1, 50)))
    script, frames = Printer(None, ds.Options()), []
    script(module(large, function("small", "T.evaluate(1)")))
    monkeypatch.setattr(Frame, "__enter__", lambda self, enter=Frame.__enter__: frames.append(self) or enter(self))
    text = script(module(large, function("small", "T.evaluate(2)")))
    assert "range(49)" in text and "T.evaluate(2)" in text and 0 < len(frames) < 10


def test_metadata_is_numbered_anew_when_an_earlier_function_gains_or_loses_an_entry():
    one, two = (ts.Tensor("uint8", (1,), bytes([value])) for value in (1, 2))
    last = using("last", two, ts.Text("a\nb"))
    firsts = [using("first", *values) for values in ((), (one,), (two,), (ts.Text("c\nd"), one, two), ())]
    assert len(set(texts(*[module(first, last) for first in firsts]))) == 4


def test_an_import_goes_when_the_last_use_of_its_prefix_does():
    kept = ts.Evaluate(ts.call("T.use", ts.call("I.thing")))
    bodies = [(kept, ts.Evaluate(ts.call("R.shape"))), (kept,)]
    before, after = texts(*[module(ts.PrimFunc("f", (), None, body)) for body in bodies])
    assert "import relax" in before and "import relax" not in after


def test_a_declaration_gives_way_to_a_type_var_that_another_function_brings():
    relax = ds.parse(
        "@R.function\ndef main(x: R.Tensor):\n    n = T.int64()\n    y = R.match_cast(x, R.Tensor((n,)))\n    return y"
    )
    kernel = ds.parse('n = TypeVar("n")\n@T.prim_func\ndef f(A: T.Buffer((n,))):\n    A[0] = 1')
    alone, both, _ = texts(module(relax), module(kernel, relax), module(relax))
    assert "n_1" not in alone and "n_1 = T.int64()" in both


def test_a_function_s_names_follow_from_those_before_it_as_in_a_fresh_print():
    def crowded(name, *hints):
        return ts.PrimFunc(name, tuple(ts.Var(hint, ts.Symbol("T.int32")) for hint in hints))

    last = crowded("last", "x", "x")
    texts(*[module(first, last) for first in (crowded("f", "x"), crowded("f", "x", "x_1", "x"), crowded("f"))])


def test_an_expression_is_printed_again_when_its_variable_gets_another_name():
    old = function("f", "T.evaluate(x * (x + 1))", "x: T.int32")
    new = ds.replace(old, params=(ts.Var("x", ts.Symbol("T.int32")), *old.params))
    assert "x_1 * (x_1 + 1)" in texts(old, new)[1]


def test_a_variable_that_a_new_function_defines_too_is_a_fault():
    old = function("f", "T.evaluate(x)", "x: T.int32")
    assert "defined twice" in texts(module(old), module(old, ds.replace(old, name="g")))[1]


def test_a_lambda_that_comes_to_stand_twice_is_a_fault():
    free, once = ts.Var("free", ts.Symbol("T.int32")), ds.parse("T.use(lambda i: i + 1)").args[0]
    attribute = ts.Evaluate(ts.call("T.func_attr", ts.Dict(((ts.Const("tl.a"), free),))))
    versions = [ds.replace(each, body=(attribute, *each.body)) for each in (using("f", once), using("f", once, once))]
    before, after = texts(*versions)
    assert "defined twice" not in before and "defined twice" in after


def test_calls_follow_the_names_of_the_module_and_its_functions():
    caller = using("caller", ts.GlobalRef("a.b"))
    callee, rival = using("a.b"), using("a_b")
    texts(module(callee, caller), module(callee, rival, caller), module(callee, caller, name="Net"), module(caller))


def edited(ir, rng):
    """With one statement or operand replaced by another, or with the functions in another order."""
    if rng.random() < 0.2:
        return ds.replace(ir, functions=tuple(rng.sample(ir.functions, max(1, len(ir.functions) - 1))))
    nodes = [node for node in ds.walk(ir) if not isinstance(node, ts.Module | ts.Member)]
    victim = rng.choice(nodes)
    other = rng.choice([node for node in nodes if type(node) is type(victim)])
    return ds.rewrite(ir, lambda node: other if node is victim else None)


@pytest.mark.parametrize("path", [path for path in MODULES if path.stat().st_size < 12_000], ids=lambda path: path.stem)
def test_any_series_of_edits_prints_as_each_version_does_alone(path):
    rng = random.Random(path.name)
    versions = [ds.parse(path.read_text("utf-8"))]
    for _ in range(6):
        versions.append(edited(rng.choice(versions), rng))
    options = rng.choice([{}, {"width": 60}, {"show_meta": False}, {"syntax_sugar": False}, {"tir_prefix": "X"}])
    assert len(set(texts(*versions, versions[0], **options))) > 1
