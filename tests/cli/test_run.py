"""`docsifier run`, in real processes."""

import json
import os
import signal
import subprocess
import sys
import textwrap

import pytest

import docsifier as ds
from docsifier.tools.files import InputError
from docsifier.tools.trace import read_trace

PRELUDE = """
import os, sys
import docsifier as ds
from docsifier import passes

def function(value):
    return ds.parse(f"@T.prim_func\\ndef main():\\n    T.evaluate({value})")

def step(name, work):
    return passes.module_pass(lambda mod, ctx: work(), opt_level=0, name=name)

edit = step("Edit", lambda: function(2))
"""
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and fork")


@pytest.fixture
def run(tmp_path):
    def run(script, *arguments, prelude=PRELUDE):
        if script is not None:
            (tmp_path / "script.py").write_text(prelude + textwrap.dedent(script), "utf-8")
        command = [sys.executable, "-m", "docsifier", "run", "-o", "out", "script.py", *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)

    return run


def outcomes(folder):
    return [(step.name, step.outcome) for step in read_trace(folder).steps]


def test_the_script_runs_as_python_would_run_it_and_tvm_is_not_imported(run, tmp_path):
    (tmp_path / "neighbour.py").write_text("VALUE = 7")
    script = """
        import neighbour, pickle
        class Mine: pass
        pickle.dumps(Mine())
        os.chdir(os.sep)
        edit(function(1))
        print(__name__, __file__, sys.argv, sys.path[0], neighbour.VALUE, "tvm" in sys.modules)
        sys.exit(3)
    """
    arguments = ["-o", "x", "--help", "--", "a b"]
    result = run(script, *arguments)
    plain = subprocess.run([sys.executable, "script.py", *arguments], cwd=tmp_path, capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (3, plain.stdout)
    assert result.stdout.endswith("7 False\n")
    assert read_trace(tmp_path / "out").remarks == ["The script exited with status 3."]


def test_an_exception_shows_the_scripts_traceback_and_marks_the_pass(run, tmp_path):
    result = run('passes.Sequential([edit, step("Divide", lambda: 1 / 0)], name="All")(function(1))')
    assert result.returncode == 1
    assert "script.py" in result.stderr.splitlines()[1]
    assert outcomes(tmp_path / "out") == [("All", "failed"), ("Edit", "done"), ("Divide", "failed")]


@posix_only
@pytest.mark.parametrize("name", ["SIGKILL", "SIGSEGV"])
def test_a_kill_or_a_segfault_loses_nothing(run, tmp_path, name):
    number = getattr(signal, name)
    script = f"""
        import resource
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        passes.Sequential([edit, step("Crash", lambda: os.kill(os.getpid(), {int(number)}))], name="All")(function(1))
    """
    assert run(script).returncode == -number
    trace = read_trace(tmp_path / "out")
    assert outcomes(tmp_path / "out") == [("All", "unfinished"), ("Edit", "done"), ("Crash", "unfinished")]
    assert "T.evaluate(2)" in ds.script(trace.steps[-1].ir)
    assert "in step 3, Crash" in trace.remarks[0]


@posix_only
def test_late_threads_are_recorded_and_forked_children_are_not(run, tmp_path):
    script = """
        import threading
        if not os.fork():
            step("Child", lambda: function(3))(function(1))
            sys.exit()
        os.wait()
        threading.Thread(target=lambda: (threading.main_thread().join(), edit(function(1)))).start()
    """
    assert run(script).stderr == "docsifier: recorded 1 step; read them with: docsifier trace out\n"
    assert outcomes(tmp_path / "out") == [("Edit", "done")]


def test_a_missing_script_or_a_folder_of_other_files_is_refused(run, tmp_path):
    missing = run(None)
    assert (missing.returncode, missing.stderr) == (2, "script.py: no such file or directory\n")
    (tmp_path / "out").mkdir()
    (tmp_path / "out/thesis.tex").write_text("years of work")
    refused = run("print('ran')")
    assert (refused.returncode, refused.stdout) == (2, "")
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["thesis.tex"]


COMPILE = """
import json
import numpy as np
import tvm
import tvm_ffi
from tvm import relax

builder, x = relax.BlockBuilder(), relax.Var("x", relax.TensorType((4,), "float32"))
with builder.function("main", [x]):
    with builder.dataflow():
        folded = builder.emit(relax.op.exp(relax.const(np.ones(4, "float32"))))
        result = builder.emit_output(relax.op.nn.relu(relax.op.add(x, folded)))
    builder.emit_func_output(result)

@tvm.instrument.pass_instrument
class Judge:
    changed, inputs = [], []

    def main_of(self, mod):
        return next((function for var, function in mod.functions.items() if var.name_hint == "main"), None)

    def run_before_pass(self, mod, info):
        self.inputs.append((self.main_of(mod), len(self.changed)))

    def run_after_pass(self, mod, info):
        (before, earlier), after = self.inputs.pop(), self.main_of(mod)
        if len(self.changed) == earlier and not tvm_ffi.structural_equal(before, after):
            self.changed.append(str(info.name))

with tvm.transform.PassContext(instruments=[Judge()]):
    tvm.compile(relax.get_pipeline("zero")(builder.get()), "llvm")
print(json.dumps(Judge().changed))
"""


def test_a_real_compile_names_the_passes_that_tvm_says_changed_main(run, tmp_path):
    pytest.importorskip("tvm")
    result = run(COMPILE, prelude="")
    assert result.returncode == 0, result.stderr
    trace = read_trace(tmp_path / "out")
    names = [step.name for step in trace.changed("main")]
    assert names == json.loads(result.stdout)
    assert {"LegalizeOps", "FoldConstant", "FuseOps", "CallTIRRewrite"} <= set(names)
    fold = next(step for step in trace.steps if step.name == "FoldConstant")
    assert fold.children and fold.seconds > 0


def test_tvm_is_seen_when_the_bridge_is_what_imports_it(run, tmp_path):
    pytest.importorskip("tvm")
    script = """
        import docsifier.bridges.tvm
        import tvm
        tvm.transform.module_pass(lambda mod, ctx: 1 / 0, opt_level=0, name="Divide")(tvm.IRModule())
    """
    assert run(script).returncode == 1
    assert outcomes(tmp_path / "out") == [("Divide", "failed")]


def test_a_tvm_that_the_bridge_refuses_is_an_error_once_the_script_has_run(run, tmp_path):
    (tmp_path / "tvm.py").write_text("__version__ = '0.11.0'")
    (tmp_path / "tvm_ffi.py").touch()
    done = run("import tvm\nprint('compiled')")
    assert (done.returncode, done.stdout) == (2, "compiled\n")
    assert "0.11.0" in done.stderr.splitlines()[-1]
    with pytest.raises(InputError, match=r"no pass was recorded.*0\.11\.0"):
        read_trace(tmp_path / "out")
    assert run("import tvm\nedit(function(1))").returncode == 2
    assert "incomplete" in read_trace(tmp_path / "out").remarks[0]
    assert run("import tvm\nsys.exit(7)").returncode == 7


def test_a_new_recording_deletes_only_the_files_that_the_last_one_lists(run, tmp_path):
    run("edit(function(1))")
    mine = tmp_path / "out/functions" / f"kept-{'0' * 20}.py"
    mine.write_text("mine")
    run("edit(function(2))")
    assert sorted("mine" in each.read_text() for each in mine.parent.iterdir()) == [False, True]


def docsifier(folder, *arguments):
    return subprocess.run([sys.executable, "-m", "docsifier", *arguments], cwd=folder, capture_output=True, text=True)


COUNTING = """
def add(name, number):
    return passes.module_pass(lambda mod, ctx: function(mod.body[0].value.value + number), opt_level=0, name=name)

print(passes.Sequential([add("my.One", 1), add("Ten", 10), add("Hundred", 100)])(function(0)).body[0].value.value)
"""


@pytest.mark.parametrize(
    ("options", "printed", "complaint"),
    [
        (["--skip", "One"], "110", ""),
        (["--skip", "3", "--skip", "Hundred"], "1", ""),
        (["--replace", "3=edited.py", "--skip", "2"], "5100", ""),
        (["--skip", "Tem"], "111", "--skip Tem skipped nothing: no such pass; did you mean 'Ten'?"),
        (["--replace", "9=edited.py"], "111", "--replace 9 replaced nothing: the last step is 4"),
        (["--replace", "3=missing.py"], "", "missing.py"),
        (["--replace", "edited.py"], "", "STEP=FILE"),
    ],
)
def test_our_own_passes_can_be_skipped_and_replaced(tmp_path, options, printed, complaint):
    (tmp_path / "script.py").write_text(PRELUDE + COUNTING)
    (tmp_path / "edited.py").write_text("@T.prim_func\ndef main():\n    T.evaluate(5000)")
    done = docsifier(tmp_path, "run", *options, "script.py")
    assert (done.stdout.strip(), done.returncode) == (printed, 2 if complaint else 0)
    assert complaint in done.stderr
    assert not printed or len(read_trace(tmp_path / "script.edited.trace").steps) == 4


@posix_only
def test_bisect_takes_any_test_either_way_round_and_names_a_range_where_it_skips(tmp_path):
    (tmp_path / "script.py").write_text(PRELUDE + COUNTING)
    docsifier(tmp_path, "run", "script.py")

    def first_lines(*options):
        return docsifier(tmp_path, "bisect", "script.trace", *options).stdout.splitlines()[:3]

    assert first_lines("--test", "grep -q 11")[0].startswith("Step 3, Ten, is the first that passes")
    assert first_lines("--test", "! grep -q 11")[0].startswith("Step 3, Ten, is the first that fails")
    assert first_lines("--test", "cat", "--match", "111")[0].startswith("Step 4, Hundred, is the first that matches")
    assert first_lines("--test", "grep -q '(1)' {} && exit 125; grep -q 11 {}")[1:] == ["  2  my.One", "  3  Ten"]
    assert first_lines("--test", "true")[0].startswith("No step changes the answer")


def test_a_failure_outside_any_pass_is_recorded(run, tmp_path):
    run("edit(function(1))\nraise KeyError('late')")
    trace = read_trace(tmp_path / "out")
    assert (trace.error, trace.failure()) == ("KeyError: 'late'", None)
    assert "outside any pass, with KeyError: 'late'" in docsifier(tmp_path, "reduce", "out").stderr


@posix_only
def test_the_script_ends_when_the_command_is_killed(tmp_path):
    (tmp_path / "script.py").write_text("import time\nprint('ready', flush=True)\ntime.sleep(600)")
    with subprocess.Popen(
        [sys.executable, "-m", "docsifier", "run", "script.py"], cwd=tmp_path, stdout=subprocess.PIPE
    ) as process:
        assert process.stdout.readline() == b"ready\n"
        process.kill()
        assert process.communicate(timeout=60)[0] == b""  # the pipe closes only once the script is gone too
