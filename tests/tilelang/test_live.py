"""TileLang's live objects and compiles. CONTRIBUTING.md says how to run these."""

import gzip
import io
import os
import subprocess
import sys
from pathlib import Path

import pytest

import docsifier as ds
from docsifier import passes

pytest.importorskip("tilelang.engine")

import tvm_ffi

import tilelang
from docsifier.bridges.tvm import PrintIR, as_instrument, from_tvm, to_tvm
from docsifier.dialects.tvmscript.lossy import print_alike
from docsifier.tools.trace import read_trace
from mutation import Mutations
from tilelang import tvm
from versions import Judge

sys.path.insert(0, str(Path(__file__).parent))
import kernels

NAMES = ["gemm", "flash_attention", "elementwise"]
TARGETS = [{"kind": "cuda", "arch": "sm_80"}, {"kind": "cuda", "arch": "sm_90a"}]


def lowered(name, target):
    """The module after each pass, as saved at the time."""
    saved = []

    @tvm.instrument.pass_instrument
    class Saving:
        def run_after_pass(self, module, _info):
            saved.append(tvm.ir.save_json(module))

    with (target := tvm.target.Target(target)), tvm.transform.PassContext(instruments=[Saving()]):
        tilelang.lower(getattr(kernels, name)(), target=target)
    return saved


def test_a_kernel_prints_as_tilelang_prints_it():
    text = ds.script(kernels.gemm())
    assert 'A = T.match_buffer(A_handle, (1024, 1024), "float16", strides=(1024, 1))' in text
    assert "T.fill(T.region(C_local[0, 0], 2, 128, 128), 0)" in text
    assert ds.verify(kernels.gemm()) == []


def test_kernels_are_compared_by_structure():
    assert ds.equal(kernels.gemm(), kernels.gemm())
    assert "64" in str(ds.diff(kernels.gemm(), kernels.gemm(block_K=64)))


@pytest.mark.parametrize("target", TARGETS, ids=lambda target: target["arch"])
@pytest.mark.parametrize("name", NAMES)
def test_every_step_of_a_compile_round_trips_and_changes_when_tvm_says_so(name, target):
    saved = list(dict.fromkeys(lowered(name, target)))
    modules = [tvm.ir.load_json(each) for each in saved]
    converted = [from_tvm(module) for module in modules]
    for ir in {ds.fingerprint(ir): ir for ir in converted}.values():
        assert ds.equal(ds.parse(ds.script(ir)), ir)
        assert ds.equal(to_tvm(ds.parse(ds.script(ir))), ir)
    for at in range(1, len(modules)):
        # TVM finds a map whose keys are buffers unequal to its own copy.
        if tvm_ffi.structural_equal(modules[at], tvm.ir.load_json(saved[at]), map_free_vars=True):
            expected = tvm_ffi.structural_equal(modules[at - 1], modules[at], map_free_vars=True)
            assert ds.equal(converted[at - 1], converted[at]) == expected, at


def test_a_live_module_is_alike_its_own_dump_and_unlike_that_of_another_step():
    modules = [tvm.ir.load_json(each) for each in dict.fromkeys(lowered("gemm", TARGETS[0]))]
    dumps = [ds.parse(module.script()) for module in modules]
    assert all(print_alike(from_tvm(module), dump) for module, dump in zip(modules, dumps, strict=True))
    assert not print_alike(from_tvm(modules[0]), dumps[len(dumps) // 2])


def test_no_change_to_one_field_makes_equal_and_tvm_disagree(tmp_path):
    paths = [tmp_path / f"{number}.json.gz" for number in range(6)]
    for path, saved in zip(paths, lowered("gemm", TARGETS[1])[::14], strict=False):
        path.write_bytes(gzip.compress(saved.encode()))
    mutations = Mutations()
    mutations.run(paths)
    assert mutations.disagreements == []
    assert {("tirx.Buffer", "data"), ("tirx.Call", "dtype")} <= mutations.covered


def test_a_buffer_of_no_parameter_is_part_of_its_function():
    handles = [tvm.tirx.Var(name, "handle") for name in "ab"]

    def function(*sizes):
        buffers = {handle: tvm.tirx.decl_buffer((size,), "int8") for handle, size in zip(handles, sizes, strict=False)}
        return tvm.tirx.PrimFunc(handles[:1], tvm.tirx.Evaluate(0), buffer_map=buffers)

    for sizes in [(1,), (1, 2), (1, 3)]:
        expected = tvm_ffi.structural_equal(function(*sizes), function(1, 2), map_free_vars=True)
        assert ds.equal(function(*sizes), function(1, 2)) == expected
        ds.assert_roundtrip(from_tvm(function(*sizes)))


def test_reused_text_is_that_of_a_fresh_print_at_every_step_of_a_compile():
    judge = Judge()
    with (target := tvm.target.Target(TARGETS[1])), tvm.transform.PassContext(instruments=[judge.instrument()]):
        tilelang.lower(kernels.gemm(), target=target)
    assert len(set(judge.texts)) > 25


def test_a_layout_shows_its_functions():
    layout = tilelang.language.Layout((4, 8), lambda i, j: [j, i])
    assert ds.script(layout) == "T.Layout((4, 8), lambda _i, _j: (_j, _i))"


def test_print_ir_and_instruments_work_in_its_pipelines():
    log = io.StringIO()
    with tvm.transform.PassContext(instruments=[as_instrument(passes.PrintAfterAll(sink=log))]):
        PrintIR("start", sink=log)(tvm.IRModule({"main": kernels.gemm()}))
    assert [snippet.label for snippet in ds.extract(log.getvalue())] == ["start", "PrintIR"]


def test_plain_tensor_ir_loads_into_its_tvm():
    function = tvm.script.from_source(
        '@T.prim_func\ndef f(A: T.Buffer((4,), "int8"), n: T.int32):\n  for i in range(n):\n    A[i] = T.int8(1)'
    )
    tvm.ir.assert_structural_equal(to_tvm(from_tvm(function)), function)


def test_run_records_every_pass_of_a_compile(tmp_path):
    script = tmp_path / "build.py"
    script.write_text(
        f"import sys; sys.path.insert(0, {str(Path(__file__).parent)!r})\n"
        "import tilelang, kernels\n"
        f"with (target := tilelang.tvm.target.Target({TARGETS[0]})):\n"
        "    tilelang.lower(kernels.gemm(), target=target)\n"
    )
    subprocess.run([sys.executable, "-m", "docsifier", "run", "-o", tmp_path / "trace", script], check=True)
    trace = read_trace(tmp_path / "trace")
    assert len([step for step in trace.steps if not step.name.startswith("target.build.")]) == len(
        lowered("gemm", TARGETS[0])
    )
    assert {"tl.LayoutInference", "tl.LowerTileOp"} <= {step.name for step in trace.changed()}


def test_a_snapshot_takes_a_kernel(tmp_path):
    (tmp_path / "test_kernel.py").write_text(
        f"import os, sys; sys.path.insert(0, {str(Path(__file__).parent)!r})\nimport kernels\n"
        "def test_gemm(ir_snapshot):\n    assert kernels.gemm(block_K=int(os.environ['K'])) == ir_snapshot\n"
    )

    def status(block, *options):
        command = [sys.executable, "-m", "pytest", "-q", *options]
        return subprocess.run(command, cwd=tmp_path, env={**os.environ, "K": block}, check=False).returncode

    assert [status("32", "--snapshot-update"), status("32"), status("64")] == [0, 0, 1]
