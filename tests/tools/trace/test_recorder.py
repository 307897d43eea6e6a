"""Recording passes in a trace folder, and reading it back."""

from __future__ import annotations

import dataclasses
import json
import random
import shutil
import threading
import time
from pathlib import Path

import pytest

import docsifier as ds
import toy
from docsifier import passes
from docsifier.dialects.tvmscript.constants import Tensor
from docsifier.tools.files import InputError
from docsifier.tools.trace import read_trace, record, recorder

CORPUS = Path(__file__).parents[2] / "data/corpus"


def program(**values):
    return toy.Program(tuple(toy.Func(name, (), (toy.Print(toy.Num(value)),)) for name, value in values.items()))


def step(name, work):
    return passes.module_pass(lambda mod, ctx: work(mod), opt_level=0, name=name)


def becomes(name, result):
    return step(name, lambda mod: result)


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "trace"


@pytest.fixture
def recorded(folder):
    with record(folder):
        passes.Sequential([becomes("Edit", program(f=2, g=1)), becomes("Undo", program(f=1, g=1))], name="Both")(
            program(f=1, g=1)
        )
    return folder


def test_each_distinct_function_is_stored_once_and_can_be_read_alone(recorded):
    stored = [ds.parse(path.read_text("utf-8"), toy.toy) for path in (recorded / "functions").iterdir()]
    assert sorted((each.name, each.body[0].value.value) for each in stored if isinstance(each, toy.Func)) == [
        ("f", 1),
        ("f", 2),
        ("g", 1),
    ]
    assert json.loads((recorded / "trace.json").read_text())["version"] == 2


def test_passes_in_a_nested_context_are_within_their_pass(folder):
    def fold(mod):
        with passes.PassContext(opt_level=3):
            becomes("Inner", program(small=2))(program(small=1))
        return program(f=2)

    with record(folder):
        step("Fold", fold)(program(f=1))
    outer, inner = read_trace(folder, toy.toy).steps
    assert (outer.changes, inner.changes, inner.parent) == ({"f": "changed"}, {"small": "changed"}, outer)


def test_every_module_of_the_corpus_comes_back_equal(folder):
    modules = [ds.parse(path.read_text("utf-8")) for path in sorted(CORPUS.rglob("*.tvmscript"))]
    with record(folder):
        for each in modules:
            step("Keep", lambda mod: mod)(each)
    assert len(modules) > 10
    assert all(ds.equal(each.ir, mod) for each, mod in zip(read_trace(folder).steps, modules, strict=True))


@pytest.mark.parametrize(
    "ir",
    [
        toy.Add(toy.Num(1), toy.Num(2)),
        program(),
        program(f=1).functions[0],
        list(program(f=1, g=2).functions),
        {"a": program(f=1).functions[0]},
        program(**{"../f": 1, "\0é\n": 2}),
    ],
)
def test_any_shape_of_module_comes_back_equal(folder, ir):
    with record(folder):
        becomes("Make", ir)(toy.Num(0))
    (made,) = read_trace(folder, toy.toy).steps
    assert ds.equal(made.ir, ir) and made.changes


@dataclasses.dataclass
class Plain:
    functions: list


def test_a_module_of_no_dialect_comes_back_equal(folder):
    with record(folder):
        becomes("Edit", Plain(list(program(f=2, g=1).functions)))(Plain(list(program(f=1, g=1).functions)))
    (edit,) = read_trace(folder, toy.toy).steps
    assert edit.changes == {"f": "changed"}
    assert ds.equal(edit.ir, Plain(list(program(f=2, g=1).functions)))


linked = ds.Dialect("linked", includes=[toy.toy])


@linked.node
class Routine(toy.Stmt):
    symbol: ds.SymbolName[ds.Global[toy.Var]]
    body: ds.Scoped[tuple[toy.Stmt, ...]]


@linked.node
class Library:
    functions: ds.SymbolTable[tuple[Routine, ...]]


def test_functions_that_share_variables_stay_linked(folder):
    def library(callee):
        symbols = {name: toy.Var(name) for name in ("f", "g", "main")}
        return Library(
            tuple(
                Routine(var, (toy.Print(symbols[callee] if name == "main" else toy.Num(0)),))
                for name, var in symbols.items()
            )
        )

    with record(folder):
        becomes("Redirect", library("g"))(library("f"))
    (redirect,) = read_trace(folder, linked).steps
    assert redirect.changes == {"main": "changed"}
    assert ds.equal(redirect.ir, library("g"))


def test_weights_are_stored_once_for_all_versions_of_their_function(folder):
    weights = Tensor("uint8", (200_000,), random.Random(0).randbytes(200_000))
    text = "@R.function\ndef main(x: R.Tensor):\n    y = R.{}(x, 12345)\n    return y"
    versions = [
        ds.rewrite(ds.parse(text.format(op)), lambda node: weights if getattr(node, "value", None) == 12345 else node)
        for op in ("add", "multiply", "divide")
    ]
    with record(folder):
        passes.Sequential([becomes("Next", each) for each in versions[1:]])(versions[0])
    assert 200_000 < sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) < 400_000
    assert ds.equal(read_trace(folder).steps[-1].ir, versions[-1])


def test_a_change_in_place_is_seen(folder):
    def edit(mod):
        mod[0] = program(f=2).functions[0]
        return mod

    with record(folder):
        step("InPlace", edit)(list(program(f=1).functions))
    assert read_trace(folder, toy.toy).steps[0].changes == {"f": "changed"}


def test_a_failed_pass_keeps_its_error_and_its_input(folder):
    with pytest.raises(ZeroDivisionError), record(folder):
        passes.Sequential([becomes("Edit", program(f=2)), step("Divide", lambda mod: 1 / 0)])(program(f=1))
    failed = read_trace(folder, toy.toy).steps[-1]
    assert (failed.name, failed.outcome, failed.note) == ("Divide", "failed", "ZeroDivisionError: division by zero")
    assert ds.equal(failed.ir, program(f=2))


def test_each_thread_has_its_own_tree(folder):
    barrier = threading.Barrier(2, timeout=30)

    def run(name):
        step(name, lambda mod: (barrier.wait(), becomes(f"in {name}", mod)(mod))[1])(program(f=1))

    with record(folder):
        threads = [threading.Thread(target=run, args=[name]) for name in "ab"]
        [thread.start() for thread in threads]
        [thread.join() for thread in threads]
    parents = {each.name: each.parent and each.parent.name for each in read_trace(folder, toy.toy).steps}
    assert parents == {"a": None, "b": None, "in a": "a", "in b": "b"}


def test_timings_leave_out_the_recording(folder, monkeypatch):
    now, take_apart = [0.0], recorder.take_apart

    def taking(seconds, result):
        now[0] += seconds
        return result

    monkeypatch.setattr(time, "perf_counter", lambda: now[0])
    monkeypatch.setattr(recorder, "take_apart", lambda ir: taking(100, take_apart(ir)))
    with record(folder):
        passes.Sequential([step("A", lambda mod: taking(1, mod)), step("B", lambda mod: taking(2, mod))])(program(f=1))
    assert [each.seconds for each in read_trace(folder, toy.toy).steps] == [3, 1, 2]


def test_the_compile_goes_on_when_the_folder_cannot_be_written(folder, caplog):
    with record(folder):
        shutil.rmtree(folder)
        assert ds.equal(becomes("Edit", program(f=2))(program(f=1)), program(f=2))
    assert caplog.text.count("the recording stops here") == 1


def test_an_earlier_trace_is_replaced_and_other_files_stay(recorded):
    (recorded / "functions/notes.py").write_text("mine")
    with record(recorded):
        becomes("Only", program(h=1))(program(h=1))
    assert [each.name for each in read_trace(recorded, toy.toy).steps] == ["Only"]
    assert {path.name.partition("-")[0] for path in (recorded / "functions").iterdir()} == {
        "h",
        "top_level",
        "notes.py",
    }


def test_a_trace_cut_at_any_byte_gives_the_steps_before_the_cut(recorded):
    path = recorded / "events.jsonl"
    data = path.read_bytes()
    for end in range(data.index(b'"begin"') + 80, len(data) - 1, 7):
        path.write_bytes(data[:end])
        trace = read_trace(recorded, toy.toy)
        assert len(trace.steps) >= data[: data.rindex(b"\n", 0, end)].count(b'"begin"')
        assert "The recording stops" in trace.remarks[-1]


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("trace.json", '"version": 2', '"version": 3', "format 3"),
        ("trace.json", "{", "[", "does not describe a trace"),
        ("events.jsonl", '{"event": "begin"', "{event", "events.jsonl:2: the trace is damaged"),
        ("events.jsonl", '"parent": 1', '"parent": 9', "the trace is damaged"),
        ("events.jsonl", '"f-', '"../f-', "events.jsonl:1: the trace is damaged"),
    ],
)
def test_a_damaged_or_newer_trace_is_refused(recorded, file, old, new, message):
    (recorded / file).write_text((recorded / file).read_text().replace(old, new, 1))
    with pytest.raises(InputError, match=message):
        read_trace(recorded, toy.toy)
