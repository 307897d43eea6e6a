"""`docsifier opt` as a driver of TVM."""

from pathlib import Path

import pytest
from click.testing import CliRunner

import docsifier as ds
from docsifier.cli import cli

tvm = pytest.importorskip("tvm")

import numpy as np  # noqa: E402

KERNEL = """
@T.prim_func(s_tir=True)
def main(A: T.Buffer((T.int64(4),), "float32")):
    for i in range(T.int64(4)):
        A[i] = A[i] + T.float32(1)
"""


@pytest.fixture(autouse=True)
def in_a_folder_with_a_kernel(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("kernel.py").write_text(KERNEL)


def opt(*arguments, status=0):
    result = CliRunner().invoke(cli, ["opt", *arguments])
    assert result.exit_code == status, result.stderr
    return result.stderr if status else result.stdout


@pytest.mark.parametrize(
    "spec",
    ["tvm:tirx.NarrowDataType(32)", "tirx.NarrowDataType(target_bits=32)", "tvm:tirx.transform.NarrowDataType(32)"],
)
def test_a_pass_takes_literal_arguments(spec):
    expected = tvm.tirx.transform.NarrowDataType(32)(tvm.IRModule({"main": tvm.script.from_source(KERNEL)}))
    assert ds.equal(ds.parse(opt("kernel.py", "-p", spec)), expected["main"])


def test_the_target_and_the_config_reach_tvm():
    text = opt(
        "kernel.py",
        "-p",
        "tirx.BindTarget,tirx.UnrollLoop",
        "--target",
        "c",
        "--config",
        'tirx.UnrollLoop={"auto_max_step": 4}',
    )
    assert '"kind": "c"' in text and "A[T.int64(3)]" in text and "for " not in text


def test_every_name_that_a_pass_has_in_a_trace_is_accepted():
    from docsifier.bridges.tvm import catalogue

    names = {catalogue._called(each) for each in catalogue.passes().values()} - {None, "sequential"}
    names.remove("tirx.NarrowDataType")  # ForceNarrowIndexToInt32 has this name too
    assert len(names) > 80
    for name in names:
        assert str(catalogue.made(name, (), {}).info.name) == name


def test_the_list_has_passes_with_their_parameters_pipelines_and_config():
    text = opt("--list")
    assert all(
        each in text
        for each in ("tvm:tirx.transform.NarrowDataType(target_bits)", "tvm:relax.pipeline.zero", "tirx.UnrollLoop ")
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-p", "FuseOpz"], "did you mean 'FuseOps'"),
        (["-p", "tvm:tirx.NarrowDataType"], "NarrowDataType(target_bits) cannot be made"),
        (["-p", "tvm:tirx.NarrowDataType(open('ran', 'w'))"], "must be literals"),
        (["-p", "dce(1)"], "cannot use 'dce(1)'"),
        (["-p", "tirx.BindTarget", "--target", "gpu"], "The kinds of target are: c,"),
        (["-p", "tirx.UnrollLoop", "--config", "tirx.noalis=true"], "did you mean 'tirx.noalias'"),
        (["--emit", "so", "-o", "x.so", "--target", "ext_dev"], "no code generator for ext_dev; it has those for"),
        (["--emit", "c", "--target", "llvm"], "needs a target of the kind c"),
        (["--emit", "so"], "needs --output"),
        (["--emit", "c", "-o", "kernel.py"], "holds something other than a result"),
    ],
)
def test_what_does_not_exist_is_refused_with_what_does(arguments, message):
    assert message in " ".join(opt("kernel.py", *arguments, status=2).split())
    assert [path.name for path in Path().iterdir()] == ["kernel.py"]


@pytest.mark.parametrize(("language", "sign"), [("llvm", "fadd"), ("c", "+ 1.0"), ("asm", "__tvm_ffi_main:")])
def test_code_is_generated_from_any_stage_and_replaces_an_earlier_result(language, sign):
    opt("kernel.py", "--emit", language, "-o", "out")
    opt("kernel.py", "-p", "tvm:tirx.pipeline.default", "--emit", language, "-o", "out")
    assert sign in Path("out").read_text()


def test_json_is_tvm_s_own_both_ways():
    function = tvm.script.from_source(KERNEL)
    tvm.ir.assert_structural_equal(tvm.ir.load_json(opt("kernel.py", "--emit", "json")), function)
    Path("saved.json").write_text(tvm.ir.save_json(function))
    assert ds.equal(ds.parse(opt("saved.json", "-p", "tirx.RemoveNoOp")), function)
    Path("saved.json").write_text('{"nodes": [')
    assert "saved.json: TVM" in opt("saved.json", "-p", "tirx.RemoveNoOp", status=2)


def test_an_onnx_network_becomes_a_library_that_computes_what_onnxruntime_does():
    onnx, runtime = pytest.importorskip("onnx"), pytest.importorskip("onnxruntime")
    model = onnx.parser.parse_model("""
        <ir_version: 8, opset_import: ["": 17]>
        net (float[1,3,8,8] x) => (float[1,5] y) {
            c = Conv<pads=[1,1,1,1]>(x, w, b)
            r = Relu(c)
            p = MaxPool<kernel_shape=[2,2], strides=[2,2]>(r)
            f = Flatten(p)
            y = Gemm<transB=1>(f, fc)
        }""")
    rng = np.random.default_rng(0)
    for name, shape in {"w": (4, 3, 3, 3), "b": (4,), "fc": (5, 64)}.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(rng.normal(size=shape).astype("float32"), name))
    onnx.save(model, "net.onnx")
    passes = 'tvm:relax.ConvertLayout({"relax.nn.conv2d": ["NHWC", "OHWI"]}),tvm:relax.pipeline.zero'
    opt("net.onnx", "-p", passes, "--emit", "so", "-o", "net.so", "--dump-dir", "dumps")
    assert any('data_layout="NHWC"' in path.read_text() for path in Path("dumps").glob("*.py"))
    x = rng.normal(size=(1, 3, 8, 8)).astype("float32")
    machine = tvm.relax.VirtualMachine(tvm.runtime.load_module(str(Path("net.so").absolute())), tvm.cpu())
    (expected,) = runtime.InferenceSession("net.onnx").run(None, {"x": x})
    np.testing.assert_allclose(machine["main"](tvm.runtime.tensor(x)).numpy(), expected, rtol=1e-4, atol=1e-4)
