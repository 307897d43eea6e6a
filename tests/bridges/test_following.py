"""What is reused from one step of a compile to the next gives the text of a fresh print."""

import io
import random
from pathlib import Path

import pytest

import docsifier as ds
from docsifier import passes

tvm = pytest.importorskip("tvm")

import numpy as np  # noqa: E402
from tvm import relax, tirx  # noqa: E402

from docsifier.bridges.tvm import as_instrument, converter  # noqa: E402
from docsifier.bridges.tvm.following import Follower  # noqa: E402
from docsifier.bridges.tvm.installed import RELEASE  # noqa: E402
from mutation import load  # noqa: E402
from versions import Judge, judge_edits  # noqa: E402

DATA = Path(__file__).parents[1] / "data" / "live"
SAVED = [*sorted((DATA / f"tvm-{RELEASE}").iterdir()), *sorted((DATA / "programs").iterdir())]


def network():
    """It has a symbolic shape, and constants of which some are folded."""
    x, builder = relax.Var("x", relax.TensorType((tirx.Var("n", "int64"), 4), "float32")), relax.BlockBuilder()
    with builder.function("main", [x]):
        with builder.dataflow():
            weight = relax.op.permute_dims(relax.const(np.arange(16, dtype="float32").reshape(4, 4)))
            hidden = relax.op.matmul(x, weight) + relax.const(np.ones(4, "float32"))
            result = builder.emit_output(relax.op.nn.softmax(hidden))
        builder.emit_func_output(result)
    return builder.get()


def test_reused_text_is_that_of_a_fresh_print_at_every_step_of_a_compile():
    judge, log = Judge(), io.StringIO()
    printer = as_instrument(passes.PrintAfterAll(["*", "sequential"], sink=log, show_meta=True))
    with tvm.transform.PassContext(instruments=[judge.instrument(), printer]):
        tvm.compile(relax.get_pipeline("zero")(network()), target="llvm")
    assert len(judge.texts) > 80 and len(set(judge.texts)) > 25
    assert [text.partition("\n")[2].strip() for text in log.getvalue().split("Print IR after: ")[1:]] == judge.texts


@pytest.mark.parametrize("path", [each for each in SAVED if each.stat().st_size < 12_000], ids=lambda path: path.name)
def test_reused_text_is_that_of_a_fresh_print_after_any_edit(path):
    texts = judge_edits(load(path), random.Random(path.name), 8)
    assert texts[0] == texts[-1]


def stores(count):
    a, i = tirx.decl_buffer((count,), "int32", "A"), tirx.Var("i", "int32")
    return [a, i], [tirx.BufferStore(a, i * index + 1, [index]) for index in range(count)]


def module_of(params, body):
    return tvm.IRModule({"f": tirx.PrimFunc(params, tirx.SeqStmt(body))})


def test_a_change_to_a_large_function_converts_only_what_is_new(monkeypatch):
    params, body = stores(300)
    follow, converted = Follower(), []
    before = follow(module_of(params, body))
    notes = converter.Converter.departures
    monkeypatch.setattr(converter.Converter, "departures", lambda c, obj: converted.append(obj) or notes(c, obj))
    after = follow(module_of(params, [*body[:100], tirx.BufferStore(params[0], params[1] - 7, [0]), *body[100:]]))
    assert "A[0] = i - 7" in ds.script(after) and 0 < len(converted) < 20
    assert len({*map(id, before["f"].body), *map(id, after["f"].body)}) == 301


def test_a_module_that_a_pass_only_copied_is_the_same_ir():
    follow, (params, body) = Follower(), stores(3)
    copies = [tirx.BufferStore(each.buffer, each.value, each.indices) for each in body]
    assert follow(module_of(params, body)) is follow(module_of(params, copies))


def test_a_variable_that_only_got_another_name_is_printed_by_it():
    judge = Judge()
    for name in "ij":
        judge(module_of([var := tirx.Var(name, "int32")], [tirx.Evaluate(var + 1), tirx.Evaluate(0)]))
    assert "j + 1" in judge.texts[-1]
