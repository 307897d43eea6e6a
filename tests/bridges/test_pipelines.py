import io
import shlex
import threading

import pytest
from click.testing import CliRunner

import docsifier as ds
from docsifier import passes
from docsifier.cli import cli

tvm = pytest.importorskip("tvm")

import numpy as np  # noqa: E402
from tvm import relax  # noqa: E402

from docsifier.bridges.tvm import PrintIR, as_instrument, instrument_all, to_tvm, tvm_pass  # noqa: E402

NETWORK = """
@I.ir_module
class Module:
    @R.function
    def main(x: R.Tensor((1, 2, 4, 4), "float32"), w: R.Tensor((3, 2, 1, 1), "float32")):
        with R.dataflow():
            conv = R.nn.conv2d(x, w)
            y = R.nn.relu(conv)
            R.output(y)
        return y
"""


def network():
    return tvm.script.from_source(NETWORK)


def check_numerically(executable, tolerance):
    random = np.random.default_rng(0)
    x, w = (random.standard_normal(shape).astype("float32") for shape in ((1, 2, 4, 4), (3, 2, 1, 1)))
    result = relax.VirtualMachine(executable, tvm.cpu())["main"](tvm.runtime.tensor(x), tvm.runtime.tensor(w))
    expected = np.maximum(np.einsum("nchw,oc->nohw", x, w[:, :, 0, 0]), 0)
    np.testing.assert_allclose(result.numpy(), expected, atol=tolerance)


class Recorder(passes.PassInstrument):
    def __init__(self):
        self.events, self.modules = [], []

    def enter_pass_ctx(self):
        self.events.append("enter")

    def exit_pass_ctx(self):
        self.events.append("exit")

    def run_before_pass(self, mod, info):
        self.events.append(f"before {info.name}")
        self.modules.append(mod)

    def run_after_pass(self, mod, info):
        self.events.append(f"after {info.name}")
        self.modules.append(mod)

    def run_on_failure(self, mod, info, error):
        self.events.append(f"failed {info.name}: {error}")


def named(name, work=lambda mod: mod):
    return tvm.transform.module_pass(lambda mod, _ctx: work(mod), opt_level=0, name=name)


def explode(*_):
    raise RuntimeError("boom")


def test_print_ir_is_a_pass_of_tvm_and_changes_nothing():
    log = io.StringIO()
    result = tvm.transform.Sequential([relax.transform.LegalizeOps(), PrintIR("legal", sink=log)])(network())
    tvm.ir.assert_structural_equal(result, relax.transform.LegalizeOps()(network()))
    (snippet,) = ds.extract(log.getvalue())
    assert snippet.label == "legal"
    assert ds.equal(snippet.ir, result)


def test_a_failure_to_print_does_not_break_the_compile(caplog):
    with tvm.transform.PassContext(instruments=[as_instrument(passes.PrintAfterAll(sink=explode))]):
        result = tvm.transform.Sequential([PrintIR(sink=explode), relax.transform.LegalizeOps()])(network())
    assert "relu" in result
    assert caplog.text.count("the compile goes on: RuntimeError: boom") == 3


def test_a_real_compile_prints_each_change_and_every_dump_parses():
    log = io.StringIO()
    with instrument_all(passes.PrintAfterChange(sink=log)):
        executable = tvm.compile(network(), target="llvm")
    check_numerically(executable, 1e-5)
    snippets = ds.extract(log.getvalue())
    assert len(snippets) == log.getvalue().count("Print IR after") > 10
    assert {"LegalizeOps", "tirx.MakePackedAPI"} <= {snippet.label for snippet in snippets}
    for snippet in snippets:
        assert ds.equal(ds.parse(ds.script(snippet.ir, strict=True)), snippet.ir)


def test_an_instrument_keeps_the_module_as_it_was_before_a_pass_changed_it_in_place():
    def add_function(mod):
        mod["other"] = mod["main"].with_attr("global_symbol", "other")
        return mod

    recorder = Recorder()
    with tvm.transform.PassContext(instruments=[as_instrument(recorder)]):
        named("Add", add_function)(network())
    assert recorder.events == ["enter", "before Add", "after Add", "exit"]
    assert [sorted(module) for module in recorder.modules] == [["main"], ["main", "other"]]


def test_an_instrument_can_skip_a_pass():
    class Skip(passes.PassInstrument):
        def should_run(self, mod, info):
            return info.name != "LegalizeOps"

    with tvm.transform.PassContext(instruments=[as_instrument(Skip())]):
        assert "relu" not in relax.transform.LegalizeOps()(network())


def test_an_instrument_hears_of_a_failing_pass():
    recorder = Recorder()
    with pytest.raises(RuntimeError, match="boom"), tvm.transform.PassContext(instruments=[as_instrument(recorder)]):
        named("Bad", explode)(network())
    assert recorder.events == ["enter", "before Bad", "failed Bad: boom", "exit"]


def test_instrument_all_sees_every_context_once_and_then_leaves():
    def nested(mod):
        with tvm.transform.PassContext():
            return named("Inner")(mod)

    recorder, own, mod, call = Recorder(), Recorder(), network(), tvm.transform.Pass.__call__
    with instrument_all(recorder):
        named("Default")(mod)
        with tvm.transform.PassContext(instruments=[as_instrument(own)]):
            named("Outer", nested)(mod)
        thread = threading.Thread(target=named("Thread"), args=(mod,))
        thread.start()
        thread.join()
        with pytest.raises(RuntimeError):
            named("Bad", explode)(mod)
    named("Later")(mod)
    assert recorder.events == [
        "enter", "before Default", "after Default", "before Outer", "before Inner", "after Inner", "after Outer",
        "before Thread", "after Thread", "before Bad", "failed Bad: boom", "exit",
    ]  # fmt: skip
    assert own.events == ["enter", "before Outer", "after Outer", "exit"]
    assert tvm.transform.Pass.__call__ is call
    assert not tvm.transform.PassContext.current().instruments


def test_passes_of_tvm_run_in_our_pipeline_and_the_result_computes_the_same():
    steps = [
        tvm_pass("relax.transform.ConvertLayout", {"relax.nn.conv2d": ["NHWC", "OHWI"]}),
        tvm_pass(relax.transform.ToMixedPrecision()),
        *(
            tvm_pass(f"relax.transform.{name}")
            for name in ("LegalizeOps", "AnnotateTIROpPattern", "FuseOps", "FuseTIR")
        ),
    ]
    log = io.StringIO()
    with passes.PassContext(instruments=[passes.PrintAfterChange(sink=log)]):
        result = passes.Sequential(steps)(ds.parse(NETWORK))
    assert 'data_layout="NHWC"' in log.getvalue()
    assert '"float16"' in ds.script(result)
    assert any(name.startswith("fused_conv2d") for name in result)
    check_numerically(tvm.compile(to_tvm(result), target="llvm"), 2e-2)


def test_a_pass_of_tvm_runs_in_a_pass_manager_and_obeys_our_context():
    legalize = tvm_pass("relax.transform.LegalizeOps")
    assert "relu" in passes.PassManager([legalize]).run(ds.parse(NETWORK)).module
    with passes.PassContext(disabled_pass=["LegalizeOps"]):
        assert "relu" not in tvm_pass(tvm.transform.Sequential([relax.transform.LegalizeOps()]))(ds.parse(NETWORK))


@pytest.mark.parametrize("level", [2, 3])
def test_a_pass_of_tvm_is_seen_by_the_instruments_of_tvms_context(level):
    outer, everywhere = Recorder(), Recorder()
    with (
        instrument_all(everywhere),
        tvm.transform.PassContext(instruments=[as_instrument(outer)]),
        passes.PassContext(opt_level=level),
    ):
        tvm_pass(named("A"))(ds.parse(NETWORK))
    seen = [[event for event in each.events if event.endswith(("A", "enter", "exit"))] for each in (outer, everywhere)]
    assert seen == [["enter", "before A", "after A", "exit"]] * 2


def test_what_a_pass_of_tvm_requires_runs_as_in_tvms_own_sequential():
    required = ["relax.transform.ToNonDataflow"]
    needy = tvm.transform.module_pass(lambda mod, _ctx: mod, opt_level=0, name="Needy", required=required)
    assert tvm_pass(needy).info.required == tuple(required)
    ours = passes.Sequential([tvm_pass(needy)])(ds.parse(NETWORK))
    assert "dataflow" not in ds.script(ours)
    tvm.ir.assert_structural_equal(to_tvm(ours), tvm.transform.Sequential([needy])(network()))
    lost = tvm.transform.module_pass(lambda mod, _ctx: mod, opt_level=0, name="Lost", required=["Nothing"])
    with pytest.raises(passes.PassError, match="'Lost' requires 'Nothing'"):
        passes.Sequential([tvm_pass(lost)])(ours)


def test_opt_runs_passes_of_tvm_by_name():
    specs = "tvm:relax.transform.LegalizeOps,tvm:relax.transform.FuseOps"
    result = CliRunner().invoke(cli, ["opt", "--passes", specs, "-"], input=NETWORK)
    assert result.exit_code == 0, result.output
    expected = relax.transform.FuseOps()(relax.transform.LegalizeOps()(network()))
    assert ds.equal(ds.parse(result.stdout), expected)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("relax.transform.LegaliseOps", "did you mean 'relax.transform.LegalizeOps'"),
        ("relax.transform.ConvertLayout", "desired_layouts"),
        ("relay.transform.FuseOps", "did you mean 'relax.transform.FuseOps'"),
        ("os.getcwd", "TVM has no pass os.getcwd.*--list"),
    ],
)
def test_a_name_that_gives_no_pass_is_explained(name, message):
    with pytest.raises(ValueError, match=message):
        tvm_pass(name)


def test_a_reproducer_names_a_pass_of_tvm_as_opt_takes_it(tmp_path):
    broken = ds.parse(NETWORK.replace("R.nn.relu(conv)", "R.add(conv, w)"))
    saver = passes.CrashReproducer(tmp_path / "crash.py", sink=io.StringIO())
    with pytest.raises(ValueError, match="cannot load"), passes.PassContext(instruments=[saver]):
        tvm_pass("relax.transform.LegalizeOps")(broken)
    assert saver.command.endswith("--passes tvm:relax.transform.LegalizeOps")
    replay = CliRunner().invoke(cli, shlex.split(saver.command)[1:])
    assert (replay.exit_code, replay.stderr.partition(":")[0]) == (1, "pass 'LegalizeOps' failed")
