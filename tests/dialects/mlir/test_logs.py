"""Tracing what mlir-opt logs, and finding MLIR among other text."""

import re
from itertools import pairwise

import pytest

import docsifier as ds
from docsifier.dialects import mlir
from docsifier.tools.trace.logs import read_log
from mlir_judge import DATA, generic, mlir_opt, needs_mlir, run, sample

LOG = sample("collatz.custom.log")
PASSES = ["func.func(cse)", "func.func(affine-loop-tile)", "symbol-dce", "func.func(lower-affine)", "func.func(canonicalize)", "cse", "convert-scf-to-cf", "func.func(cse)", "symbol-dce"]  # fmt: skip
PROGRAM = """\
func.func @copy(%m: memref<64xf32>, %n: index) {
  affine.for %i = 0 to 64 {
    %0 = affine.load %m[%i] : memref<64xf32>
    affine.store %0, %m[63 - %i] : memref<64xf32>
  }
  return
}
func.func @shift(%n: index) -> (index, index) {
  %0 = affine.apply affine_map<(d0) -> (d0 + 1)>(%n)
  %1 = affine.apply affine_map<(d0) -> (d0 + 1)>(%n)
  return %0, %1 : index, index
}
"""


def log_of(text, passes, *flags):
    return mlir_opt(text, f"--pass-pipeline=builtin.module({','.join(passes)})", *flags).stderr


def traced(log):
    return read_log(lambda _abridge: ds.extract(log), "log", None)


def changes(log):
    return [(step.name, step.outcome, step.changes) for step in traced(log).steps]


@pytest.fixture(scope="module")
def truth():
    """By pass, the functions whose text mlir-opt prints differently after it."""
    texts = [mlir_opt(PROGRAM, f"--pass-pipeline=builtin.module({','.join(PASSES[:n])})", "--mlir-print-local-scope").stdout for n in range(len(PASSES) + 1)]  # fmt: skip
    parts = [dict(re.findall(r"(?s)func\.func @(\w+)(.*?\n  })", text)) for text in texts]
    return [{name for name in new if new[name] != old[name]} for old, new in pairwise(parts)]


@needs_mlir
@pytest.mark.parametrize("syntax", [[], ["--mlir-print-op-generic"], ["--mlir-print-debuginfo"]])
@pytest.mark.parametrize("when", [["before"], ["after"], ["before", "after"]])
def test_a_step_is_changed_exactly_where_mlir_opt_prints_something_else(truth, when, syntax):
    passes = ["symbol-dce", *PASSES]  # the first dump, from which the others can be told
    steps = traced(log_of(PROGRAM, passes, *syntax, *(f"--mlir-print-ir-{each}-all" for each in when))).steps
    for name in ("copy", "shift"):
        own = [step for step in steps if step.function in (None, name)]
        assert [name in step.changes for step in own] == [False, *(name in each for each in truth)]
    assert sum(map(len, truth)) == sum(len(step.changes) for step in steps) > 4


@needs_mlir
def test_the_module_at_a_step_has_the_dumps_of_functions_folded_in(tmp_path):
    (tmp_path / "log").write_text(log_of(PROGRAM, PASSES[2:5], "--mlir-print-ir-after-all"))
    expected = mlir_opt(PROGRAM, f"--pass-pipeline=builtin.module({','.join(PASSES[2:5])})").stdout
    assert generic(run("trace", tmp_path / "log", "--show", 5).stdout) == generic(expected)


@needs_mlir
@pytest.mark.parametrize("holder", ["gpu.module", "builtin.module"])
def test_a_function_within_another_operation_is_folded_too(holder):
    text = f"{holder} @inner {{\n{PROGRAM}}}\nfunc.func private @beside()"
    passes = ["cse", f"{holder}(func.func(lower-affine),cse,canonicalize)", "cse"]
    steps = traced(log_of(text, passes, "--mlir-print-ir-after-all")).steps
    assert [bool(step.changes) for step in steps] == [False, True, True, False, True, False]
    assert {name for step in steps for name in step.changes} == {"inner"}


@needs_mlir
def test_a_failed_pass_is_marked_with_its_error(tmp_path):
    passes = ["cse", "func.func(test-pass-create-invalid-ir)"]
    log = log_of(PROGRAM, passes, "--mlir-print-ir-after-all", "--mlir-disable-threading")
    step = traced(log).steps[-1]
    assert (step.outcome, step.changes) == ("failed", {})
    assert "error: 'test.any_attr_of_i32_str' op requires attribute" in step.note
    assert "test.any_attr_of_i32_str" in mlir.write(step.ir)


@needs_mlir
def test_runs_diverge_at_a_pass_and_not_because_threads_interleave(tmp_path):
    log = log_of(PROGRAM, PASSES[2:5], "--mlir-print-ir-after-all", "--mlir-disable-threading")
    dumps = re.split(r"(?=// -----// )", log)[1:]
    texts = {"a": log, "b": "".join(dumps[i] for i in (0, 3, 1, 4, 2)), "c": log.replace("%c1 = arith.constant 1", "%c1 = arith.constant 2")}  # fmt: skip
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    assert run("trace", tmp_path / "a", "--against", tmp_path / "b").exit_code == 0
    result = run("trace", tmp_path / "a", "--against", tmp_path / "c")
    assert result.exit_code == 1 and "(lower-affine)" in result.stdout and "+ %c1 = arith.constant 2" in result.stdout


def test_a_dump_finds_its_place_among_namesakes_and_unnamed_modules():
    def kernel(name, constant):
        return f"func.func @{name}() {{\n  x.y {constant}\n}}"

    def inside(head, text):
        return head + " {\n  " + text.replace("\n", "\n  ") + "\n}"

    def variant(name, constant):
        return inside("x.variant @cpu", inside("builtin.module", kernel(name, constant)))

    def whole(a, b):
        return inside("module", "\n".join(inside(f"x.executable @{n}", variant(n, c)) for n, c in (("a", a), ("b", b))))

    dumps = [
        whole(0, 0),
        variant("b", 1),
        inside("module", kernel("a", 1)),
        kernel("b", 2),
        kernel("a", 1),
        whole(1, 2),
    ]
    steps = traced(
        "".join(f"// -----// IR Dump After ns::Pass: pass{{a=b}} //----- //\n{each}\n\n" for each in dumps)
    ).steps
    assert [list(step.changes) for step in steps] == [[], ["b"], ["a"], ["b"], [], []]
    assert {step.name for step in steps} == {"Pass (pass)"}


def test_an_attribute_that_loses_its_name_without_an_alias_is_no_change():
    function = "func.func @f() {{\n  x.y target({})\n}}".format
    whole = "#t = #x.{}<1>\nmodule {{\n  func.func @f() {{\n    x.y target(#t)\n  }}\n}}".format
    dumps = [whole("cpu"), function("<1>"), whole("cpu"), whole("gpu"), function("<2>")]
    steps = traced("".join(f"// -----// IR Dump After P //----- //\n{each}\n\n" for each in dumps)).steps
    assert [bool(step.changes) for step in steps] == [False, False, False, True, True]


def test_another_order_of_functions_is_a_change():
    log = "".join(
        f"// -----// IR Dump After P //----- //\nmodule {{\n  x.func @{a}()\n  x.func @{b}()\n}}\n\n"
        for a, b in ("fg", "gf", "gf")
    )
    assert [bool(step.changes) for step in traced(log).steps] == [False, True, False]


def test_a_dump_of_one_function_may_call_others():
    assert run("check", DATA / "collatz.custom.log").exit_code == 0


def test_find_names_the_pass_and_shows_mlir():
    result = run("trace", DATA / "collatz.custom.log", "--find", "llvm.mul")
    assert re.match(r"\d+  ArithToLLVM.*: introduced, in count steps\n  \+ %\d+ = llvm.mul %", result.stdout)


def test_a_dump_is_picked_by_either_name_of_its_pass():
    by_argument, by_class = (
        run("fmt", "--emit", "mlir", f"{DATA}/collatz.custom.log:{each}").stdout for each in ("sccp", "SCCP")
    )
    assert by_argument == by_class and by_class.strip() in LOG


@pytest.mark.parametrize("cut", [2, 300, 1200])
def test_a_cut_off_last_dump_costs_only_itself(cut):
    *whole, last = changes(LOG.rstrip()[:-cut])
    assert whole == changes(LOG)[: len(whole)] and len(whole) >= len(changes(LOG)) - 2
    assert last[1] == "truncated"


def prefixed(make):
    return "\n".join(make(number) + line for number, line in enumerate(LOG.split("\n")))


@pytest.mark.parametrize(
    "log",
    [
        "\ufeff" + LOG.replace("\n", "\r\n"),
        re.sub(r"%\w+", "\x1b[1;32m\\g<0>\x1b[0m", LOG),
        prefixed(lambda n: f"2026-01-02T03:04:{n % 60:02}.123Z "),
        prefixed(lambda n: f"I0102 03:04:{n % 60:02}.{n:06} 77 run.cc:12] "),
        prefixed(lambda n: f"{n + 1:5}| "),
        prefixed(lambda n: "    "),
        f"It crashes, see:\n\n```\n$ mlir-opt x.mlir\n{LOG}```\n\nThanks.",
        LOG.replace("\n\n", "\n\nx.mlir:3:4: warning: odd\nfunc.func @f() {\n^\nDone in 3.2 s\n"),
        LOG.replace("\n}", "\nW0102 03:04:05.678 7 other.cc:1] busy\n}"),
    ],
    ids=["windows", "colour", "stamped", "logger", "numbered", "indented", "report", "diagnostics", "interleaved"],
)
def test_a_log_as_people_have_it_gives_the_same_trace(log):
    assert changes(log) == changes(LOG)


def test_processes_that_write_one_log_are_told_apart():
    log = "\n".join(f"[rank{rank}]: {line}" for line in LOG.split("\n") for rank in (0, 1))
    assert changes(log) == [(f"rank{rank}: {name}", *rest) for rank in (0, 1) for name, *rest in changes(LOG)]


def test_a_mistake_in_a_prefixed_dump_is_placed_in_the_file():
    lines = [f"[build] {line}" for line in LOG.split("\n")]
    lines[3] = lines[3].replace(":", ")")
    with pytest.raises(ds.ParseError) as caught:
        _ = ds.extract("\n".join(lines))[0].ir
    assert (caught.value.line, caught.value.column) == (4, lines[3].index(")") + 1)


def test_programs_are_found_in_markdown_and_between_split_markers():
    first, second = sample("blocks.custom.mlir"), sample("dense.mlir")
    for text in (f"{first}// -----\n// CHECK: // -----// IR Dump After X //----- //\n{second}", f"So:\n```mlir\n{first}```\nThen:\n\n{second}\nOdd."):  # fmt: skip
        found = ds.extract(text)
        assert len(found) == 2 and all(map(ds.equal, [each.ir for each in found], map(mlir.read, (first, second))))


def test_a_function_that_a_dump_repeats_is_read_once_unless_its_aliases_have_changed():
    def dump(step, constant):
        function = "  func.func @{}() {{\n    x.y #map, {}\n  }}\n".format
        return f"// -----// IR Dump After P //----- //\n#map = {step}\nmodule {{\n{function('f', 0)}{function('g', constant)}}}\n\n"

    steps = traced(dump(1, 1) + dump(1, 2) + dump(2, 2)).steps
    assert [list(step.changes) for step in steps] == [[], ["g"], ["f", "g"]]
    assert steps[0].after.parts["f"] is steps[1].after.parts["f"]


@pytest.mark.parametrize(
    "text",
    [
        "// a test\n#a = #x.y<\n  1\n>\nx.z #a\n",
        "#a  = 1\n#b=2\nmodule {\n  x.z #a, #b\n}\n",
        "gpu.module @a {\n}\ngpu.module @b {\n}\n",
        "x.y.func @a()\nx.y.func @b()\n",
        "x.submodule @a {\n}\nx.submodule @b {\n}\n",
    ],
)
def test_no_part_of_a_file_is_taken_for_a_prefix_or_for_prose(text):
    assert [ds.equal(each.ir, mlir.read(text)) for each in ds.extract(text, filename="a.mlir")] == [True]


def test_a_mistake_after_a_split_marker_is_not_passed_over():
    result = run("check", "-", input="module {\n}\n// -----\n!a i32\n")
    assert result.exit_code == 2 and result.stderr.startswith("<stdin>:4:1: expected the definition of an alias")


@needs_mlir
def test_a_nested_module_with_no_name_and_no_symbols_is_not_taken_for_the_root():
    inner = "module {\n%0 = arith.constant 1 : i8\n}"
    log = log_of(f"func.func private @f()\n{inner}", ["strip-debuginfo", "builtin.module(cse)", "cse"], "--mlir-print-ir-after-all")  # fmt: skip
    assert [step.after.functions for step in traced(log).steps] == [["f"]] * 3
    assert [list(step.changes) for step in traced(log).steps] == [[], ["(top level)"], []]


@needs_mlir
def test_a_pass_on_a_function_that_is_then_inlined_did_finish():
    log = log_of(sample("collatz.custom.mlir"), ["inline", "cse"], "--mlir-print-ir-before-all")
    assert [step.name for step in traced(log).steps if step.outcome != "done"] == ["CSE (cse)"]


def test_an_indented_split_marker_counts_only_between_operations():
    function = "func.func @f() {\n  // -----\n  return\n}\n"
    assert [len(each.ir.body) for each in ds.extract(f"{function} // -----\n{function}")] == [1, 1]
