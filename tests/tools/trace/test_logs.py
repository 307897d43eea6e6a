"""Reading a trace from a log."""

import gzip
import io
from pathlib import Path

import pytest

import docsifier as ds
from docsifier import passes
from docsifier.tools.files import InputError
from docsifier.tools.trace import model, read_trace

INPUTS = Path(__file__).parents[2] / "data/inputs"


def module(**values):
    body = "".join(
        f"    @T.prim_func\n    def {name}(n: T.int32):\n        T.evaluate(n + {value})\n"
        for name, value in values.items()
    )
    return f"@I.ir_module\nclass Module:\n{body or '    pass'}\n"


@pytest.fixture
def traced(tmp_path):
    def read(*dumps):
        path = tmp_path / "compile.log"
        path.write_text(
            "".join(dump if isinstance(dump, str) else f"Print IR {dump[0]}\n{dump[1]}" for dump in dumps), "utf-8"
        )
        return read_trace(path)

    return read


def story(trace):
    return [(step.name, step.changes if step.outcome == "done" else step.outcome) for step in trace.steps]


def test_a_truncated_dump_is_not_a_change():
    assert story(read_trace(INPUTS / "07_mixed_log.txt")) == [
        ("start (cold)", {}),
        ("DeadCodeElimination", {"main": "changed"}),
        ("ToNonDataflow", "truncated"),
    ]


def test_a_folder_of_dumps_changes_exactly_where_its_files_differ():
    files = sorted((INPUTS / "dumpir").iterdir())
    texts = [path.read_text("utf-8") for path in files]
    steps = read_trace(INPUTS / "dumpir").steps
    assert [step.name for step in steps] == [path.stem.partition("_")[2] for path in files]
    assert [bool(step.changes) for step in steps] == [a != b for a, b in zip(texts, texts[:1] + texts, strict=False)]


def test_the_empty_modules_of_a_real_compile_do_not_count_as_changes():
    trace = read_trace(INPUTS / "full_compile.log.gz")
    assert (
        len(trace.steps)
        == gzip.decompress((INPUTS / "full_compile.log.gz").read_bytes()).count(b"After Running Pass")
        == 96
    )
    by_name = {step.name: step for step in trace.steps}
    assert by_name["ComputePrimValue"].changes == by_name["tirx.Filter"].changes == {}
    assert set(by_name["tirx.LowerTVMBuiltin"].changes.values()) == {"changed"}


def test_renaming_variables_is_no_change(traced):
    assert traced(("after: A", module(f=1)), ("after: B", module(f=1).replace("(n", "(m"))).changed() == []


def test_renaming_the_only_function_is_a_change(traced):
    assert story(traced(("after: A", module(f=1)), ("after: B", module(g=1))))[1] == (
        "B",
        {"g": "added", "f": "removed"},
    )


def test_with_only_dumps_before_passes_a_change_belongs_to_the_earlier_pass(traced):
    trace = traced(("before: A", module(f=1)), ("before: B", module(f=2)), ("before: C", module(f=2)))
    assert story(trace) == [("A", {"f": "changed"}), ("B", {}), ("C", "unfinished")]


def test_dumps_before_and_after_give_the_tree_and_the_inner_pass_gets_the_change(traced):
    trace = traced(
        ("before: Outer", module(f=1, g=1)),
        ("before: Inner", module(f=1, g=1)),
        ("after: Inner", module(f=2, g=1)),
        ("after: Outer", module(f=2, g=2)),
    )
    assert story(trace) == [("Outer", {"g": "changed"}), ("Inner", {"f": "changed"})]
    assert trace.steps[1].parent is trace.steps[0]


def test_nested_compiles_are_followed_apart_from_the_module_and_from_each_other(traced):
    nested = [
        ("after: Bind", module(tir=5)),
        ("after: Lower", module(tir=6)),
        ("after: Bind", module(tir=7)),
        ("after: Lower", module(tir=8)),
    ]
    trace = traced(("after: A", module(f=1, g=1)), *nested, ("after: Fold", module(f=2, g=1)))
    assert story(trace)[1:] == [("Bind", {}), ("Lower", {"tir": "changed"})] * 2 + [("Fold", {"f": "changed"})]


def test_the_comparison_across_a_lost_dump_says_so(traced):
    trace = traced(("after: A", module(f=1)), ("after: B", module(f=2)[:-7] + "\n"), ("after: C", module(f=2)))
    assert story(trace)[1:] == [("B", "truncated"), ("C", {"f": "changed"})]
    assert "compared with 'after A'" in trace.steps[2].note


def test_a_log_with_nothing_readable_is_an_error(traced):
    with pytest.raises(InputError, match="truncated"):
        traced(("after: A", module(f=2)[:-7]))


def becomes(name, **values):
    return passes.module_pass(lambda mod, ctx: ds.parse(module(**values)), opt_level=0, name=name)


def test_dumps_of_only_the_changed_functions_are_completed(traced):
    log = io.StringIO()
    pipeline = [
        passes.PrintIR("start", sink=log),
        becomes("Edit", f=2, g=1, h=1),
        becomes("Drop", f=2, h=1),
        becomes("Add", f=2, h=1, k=1),
    ]
    with passes.PassContext(instruments=[passes.PrintAfterChange(sink=log)]):
        result = passes.Sequential(pipeline)(ds.parse(module(f=1, g=1, h=1)))
    trace = traced(log.getvalue())
    assert story(trace)[1:] == [("Edit", {"f": "changed"}), ("Drop", {"g": "removed"}), ("Add", {"k": "added"})]
    assert ds.equal(trace.steps[2].ir, ds.parse(module(f=2, h=1)))
    assert ds.equal(trace.steps[3].ir, result)


def test_a_function_first_shown_as_changed_is_not_taken_for_a_new_one(traced):
    log = io.StringIO()
    with passes.PassContext(instruments=[passes.PrintAfterChange(sink=log)]):
        passes.Sequential([becomes("A", f=2, g=1), becomes("B", f=2, g=2)])(ds.parse(module(f=1, g=1)))
    assert story(traced(log.getvalue())) == [("A", {"f": "changed"}), ("B", {"g": "changed"})]


def test_the_dump_of_a_failure_marks_its_pass(traced):
    log = io.StringIO()
    with passes.PassContext(instruments=[passes.PrintOnFailure(sink=log)]), pytest.raises(ZeroDivisionError):
        passes.module_pass(lambda mod, ctx: 1 / 0, opt_level=0, name="Divide")(ds.parse(module(f=1)))
    (step,) = traced(log.getvalue()).steps
    assert (step.name, step.outcome, step.note) == ("Divide", "failed", "ZeroDivisionError: division by zero")


def test_dumps_that_no_longer_fit_in_memory_are_parsed_again(traced, monkeypatch):
    monkeypatch.setattr(model, "_CACHED_TEXT", 2)
    trace = traced(*((f"after: P{value}", module(f=value, g=9)) for value in range(5)))
    first = trace.steps[1].ir["f"]
    assert all(ds.equal(step.ir, ds.parse(module(f=value, g=9))) for value, step in enumerate(trace.steps))
    assert trace.steps[1].ir["f"] is not first
