"""Replaying, bisecting and reducing recordings of real compiles."""

import os
import runpy
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import docsifier as ds
from docsifier.passes import read_reproducer
from docsifier.tools.trace import read_trace, record

tvm = pytest.importorskip("tvm")
pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs signals and fork")

import numpy as np  # noqa: E402

from docsifier.bridges.tvm import to_tvm  # noqa: E402
from docsifier.cli import opt  # noqa: E402

KERNEL = """
@T.prim_func(s_tir=True)
def main(A: T.Buffer((8,), "float32"), B: T.Buffer((8,), "float32")):
    for i in T.unroll(8):
        B[i] = A[i] * T.float32(2)
"""


@pytest.fixture(autouse=True)
def in_a_folder_with_the_script(tmp_path, monkeypatch):
    shutil.copy(Path(__file__).parents[1] / "data" / "compiles" / "planted.py", tmp_path)
    monkeypatch.chdir(tmp_path)


def docsifier(*arguments, status=0, **environment):
    command = [sys.executable, "-m", "docsifier", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment, timeout=600)
    assert done.returncode == status, done.stderr
    return done


def code_of(path):
    return [line for line in Path(path).read_text().splitlines() if line.strip() and not line.startswith("#")]


@pytest.mark.parametrize("place", ["relax", "scheduled", "MakePackedAPI"])
def test_bisect_names_a_planted_pass_wherever_it_is(place):
    docsifier("run", "planted.py", place)
    trace = read_trace("planted.trace")
    planted = [step for step in trace.changed() if step.name == "Planted"]
    assert len(trace.steps) > 50
    done = docsifier("bisect", "planted.trace", "--numbers", "-o", "bug.py", status=1)
    assert done.stdout.startswith(f"Step {planted[0].number}, Planted, is the first that differs")
    assert "sin(" in done.stdout
    assert len(done.stderr.splitlines()) <= 9
    if place == "relax":  # kernels take up to a minute
        docsifier(*done.stdout.splitlines()[-1].split()[1:])
        assert len(code_of("bug.reduced.py")) < 15
        assert "R.exp(" in code_of("bug.reduced.py")[-2]


def test_with_nothing_planted_all_steps_agree_and_the_listing_fits():
    docsifier("run", "planted.py")
    assert docsifier("bisect", "planted.trace", "--numbers").stdout.startswith("All steps agree")
    np.savez("inputs.npz", x=np.ones((7, 8)), weights=np.ones((8, 8)))
    assert (
        "there are x (7, 8), w (8, 8)"
        in docsifier("bisect", "planted.trace", "--numbers", "--inputs", "inputs.npz", status=2).stderr
    )
    trace, lines = read_trace("planted.trace"), docsifier("trace", "planted.trace", COLUMNS="72").stdout.splitlines()
    assert max(map(len, lines)) <= 72
    assert [int(line.split()[0]) for line in lines[:-2]] == [step.number for step in trace.changed()]


def test_a_crash_in_the_script_s_own_pass_reduces_with_the_last_line_printed():
    done = docsifier("run", "planted.py", "relax", "segfault", status=-signal.SIGSEGV)
    assert done.stderr.splitlines()[-1] == "docsifier reduce planted.trace"
    assert read_trace("planted.trace").failure().note == "died by SIGSEGV"
    refusal = docsifier("reduce", "planted.trace", status=2, XDG_CONFIG_HOME=os.path.abspath("someone else"))
    assert "If you trust it, run:\n  docsifier reduce" in refusal.stderr
    docsifier("reduce", "planted.trace")
    assert len(code_of("planted.reduced.py")) < 10
    assert "R.exp(" in Path("planted.reduced.py").read_text()
    edited = Path("planted.reduced.py").read_text().replace("R.exp(", "R.abs(")
    Path("edited.py").write_text(edited)
    assert "If you trust it" in docsifier("opt", "edited.py", status=2).stderr


def test_each_step_replays_from_the_recording_alone():
    """With its arguments, target and config, each pass gives what it gave. TVM is the judge of every module."""
    module, seen = tvm.IRModule({"main": tvm.script.from_source(KERNEL)}), []

    @tvm.instrument.pass_instrument
    class Saving:
        def run_after_pass(self, result, _info):
            seen.append(tvm.ir.load_json(tvm.ir.save_json(result)))

    config = {"tirx.UnrollLoop": {"explicit_unroll": False}, "tirx.disable_cse_tir": True}
    with record("trace"), tvm.target.Target("llvm"), tvm.transform.PassContext(config=config, instruments=[Saving()]):
        tvm.compile(module)
    trace = read_trace("trace")
    steps = [step for step in trace.in_finishing_order() if not step.name.startswith("target.build.")]
    for step, expected in zip(steps, seen, strict=True):
        tvm.ir.assert_structural_equal(to_tvm(step.ir), expected, map_free_vars=True)
    replayable = [step for step in trace.steps if step.replay and (step.changes or "Unroll" in step.name)]
    assert {"tirx.BindTarget", "tirx.UnrollLoop", "tirx.MakePackedAPI"} <= {step.name for step in replayable}
    for step in replayable:
        saved = read_reproducer(trace.reproducer([step]).file_text("step.py"))
        assert saved.config["tirx.disable_cse_tir"] is True and '"kind": "llvm"' in saved.target
        assert ds.equal(opt.transformed(ds.parse(saved.text), saved.passes, saved), step.ir), step.name


def test_a_function_in_the_middle_of_the_lowering_can_be_replaced():
    script = f"""import tvm, numpy as np
module = tvm.IRModule({{"main": tvm.script.from_source({KERNEL!r})}})
a, b = (tvm.runtime.tensor(np.ones(8, "float32")) for _ in "ab")
tvm.compile(module, target="llvm")["main"](a, b)
print(b.numpy().sum(), "T.float32(2.0)" in module.script())
"""
    Path("build.py").write_text(script)
    assert docsifier("run", "build.py").stdout == "16.0 True\n"
    step = next(step for step in read_trace("build.trace").steps if step.name == "tirx.MakePackedAPI")
    Path("edited.py").write_text(ds.script(step.ir["main"]).replace("T.float32(2.0)", "T.float32(5.0)"))
    assert docsifier("run", "--replace", f"{step.number}=edited.py", "build.py").stdout == "40.0 True\n"
    assert read_trace("build.edited.trace").step(step.number).note == "replaced by edited.py"
    Path("edited.py").write_text(KERNEL.replace("A[i]", "A[i, i]"))
    assert (
        "edited.py: this program is not well-formed"
        in docsifier("run", "--replace", "1=edited.py", "build.py", status=2).stderr
    )


def test_both_forms_of_a_report_run_the_passes_with_tvm_alone():
    from docsifier.bridges.tvm.bug_reports import bug_reports
    from docsifier.passes import Reproducer

    ir = ds.parse(KERNEL)
    saved = Reproducer(
        "", ("tvm:tirx.BindTarget('llvm')", "tvm:tirx.NarrowDataType(target_bits=32)"), {"tirx.noalias": True}, 0
    )
    expected = opt.transformed(ds.parse(ds.script(tvm.IRModule({"main": to_tvm(ir)}))), saved.passes, saved)
    for number, text in enumerate(bug_reports(ir, saved)):
        assert "docsifier" not in text and "PassContext(opt_level=0, config={'tirx.noalias': True})" in text
        Path(f"report{number}.py").write_text(text)
        assert ds.equal(runpy.run_path(f"report{number}.py")["mod"], expected)
