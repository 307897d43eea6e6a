"""Reducing TVMScript, with TVM's parser as the judge where it is installed."""

from pathlib import Path

import pytest

import docsifier as ds
from docsifier.dialects import tvmscript as ts

DATA = Path(__file__).parents[2] / "data"
CORPUS = DATA / "corpus" / "tvm-0.27"

INFINITY = """
@I.ir_module
class Module:
    @R.function
    def main(x: R.Tensor((8,), "float32")) -> R.Tensor((8,), "float32"):
        with R.dataflow():
            low: R.Tensor((8,), "float32") = R.maximum(x, R.const("-inf", "float32"))
            out: R.Tensor((8,), "float32") = R.nn.relu(low)
            R.output(out)
        return out
"""


def load(name):
    return ds.parse((CORPUS / f"{name}.tvmscript").read_text("utf-8"))


def code(ir):
    return [line.strip() for line in ds.script(ir).splitlines() if line.strip()[:1] not in ("", "#")]


def reduced(ir, *words):
    """The smallest program whose text has all the words, and every candidate's text."""
    texts = []

    def test(candidate):
        texts.append(ds.script(candidate))
        return all(word in texts[-1] for word in words)

    return ds.reduce(ir, test), texts


def tvm_error(text):
    tvm = pytest.importorskip("tvm")
    try:
        tvm.script.from_source(text)
    except Exception as error:
        return str(error).partition("\n")[0]
    return None


def network(layers):
    kind = 'R.Tensor((1, 8, {0}, {0}), dtype="float32")'.format
    lines, size = [], 32
    for i in range(layers):
        if i == layers // 3:
            size //= 2
            call = f'R.nn.max_pool2d(v{i}, pool_size=[2, 2], strides=[2, 2], layout="NCHW")'
        else:
            call = [f"R.nn.relu(v{i})", f"R.nn.conv2d(v{i}, w, padding=[1, 1, 1, 1])", f"R.add(v{i}, v{i})"][i % 3]
        lines.append(f"        v{i + 1}: {kind(size)} = {call}")
    head = f'def main(v0: {kind(32)}, w: R.Tensor((8, 8, 3, 3), dtype="float32")) -> {kind(size)}:'
    tail = [f"        R.output(v{layers})", f"    return v{layers}"]
    return ds.parse("\n".join(["@R.function", head, "    with R.dataflow():", *lines, *tail]))


def test_a_network_reduces_to_the_one_operator_that_matters():
    result, texts = reduced(network(60), "max_pool2d")
    assert code(result) == ["@R.function", "def main(a: R.Tensor(())):", "b = R.nn.max_pool2d(a)", "return b"]
    assert len(texts) < 50


def test_a_statement_is_hoisted_out_of_its_loops_and_blocks():
    result, _ = reduced(load("te/matmul"), "] * ")
    assert not [node for node in ds.walk(result) if isinstance(node, ts.For | ts.Block | ts.Axis | ts.Access)]
    assert len(code(result)) == 3


def test_an_arm_is_hoisted_out_of_its_branch():
    program = ds.parse(
        "@R.function\n"
        'def f(c: R.Tensor((), "bool"), x: R.Tensor((4,), "float32")):\n'
        "    if c:\n        y = R.exp(x)\n    else:\n        y = R.log(x)\n"
        "    return y"
    )
    assert code(reduced(program, "R.log")[0])[1:] == ["def f(a: R.Tensor(())):", "b = R.log(a)", "return b"]


def test_a_dropped_function_takes_its_calls_along():
    module = load("pipeline/llvm_mlp_dynamic-04_LegalizeOps")
    result, _ = reduced(module, "R.call_tir")
    assert len(result.functions) == 2 < len(module.functions)
    assert sum("R.call_tir" in line for line in code(result)) == 1


def test_a_dropped_parameter_takes_its_arguments_along():
    module = ds.parse("""
@I.ir_module
class Module:
    @T.prim_func
    def add(A: T.Buffer((2,)), B: T.Buffer((2,)), C: T.Buffer((2,))):
        C[0] = A[0] + T.exp(B[0])

    @R.function
    def main(x: R.Tensor((2,), "float32"), y: R.Tensor((2,), "float32")):
        z = R.call_tir(Module.add, (R.abs(x), R.negative(y)), out_ty=R.Tensor((2,), "float32"))
        return z
""")

    def test(ir):
        (call,) = [node for node in ds.walk(ir) if isinstance(node, ts.Call) and node.op == "R.call_tir"]
        return len(ir["add"].params) == len(call.args[1].items) + 1 and "R.negative" in ds.script(ir)

    result = ds.reduce(module, test)
    assert len(result["add"].params) == 2 and "R.abs" not in ds.script(result)


def test_unused_metadata_goes():
    module = load("relax/constants")
    assert "metadata" in ds.script(module)
    assert "metadata" not in ds.script(reduced(module, "R.matmul")[0])


def test_a_constant_that_must_stay_shrinks_with_its_data():
    tensor = ts.Tensor("int8", (4, 8), bytes(range(32)))
    result = ds.reduce(ts.Evaluate(tensor), lambda ir: len(ir.value.shape) == 2 and ir.value.data)
    assert result.value == ts.Tensor("int8", (1, 1), b"\0")


@pytest.mark.parametrize("path", sorted(CORPUS.glob("*/*.tvmscript")), ids=lambda path: path.stem)
def test_erasing_one_function_leaves_the_others_as_they_are(path):
    program = ds.parse(path.read_text("utf-8"))
    module = program if isinstance(program, ts.Module) else ts.Module((program,))
    spare = ds.parse("@T.prim_func\ndef spare():\n    pass")
    result = ds.reduce(
        ds.replace(module, functions=(*module.functions, spare)),
        lambda ir: all(any(kept is each for kept in ir.functions) for each in module.functions),
        max_tests=8,
    )
    assert "spare" not in result


SAMPLES = {
    "kernel/subroutine": "for ",
    "lowered/cuda_reduce-17_LowerOpaqueBlock": "T.launch_thread",
    "relax/branches": "else:",
    "relax/closure": "    @R.function\n        def ",
    "relax/match_cast": "R.match_cast",
    "schedule/annotations": "T.axis",
    "te/argmax": "T.init",
    "te/concat_dynamic": "T.if_then_else",
}


@pytest.mark.parametrize("name", SAMPLES)
def test_every_candidate_is_sound_tvmscript(name):
    result, texts = reduced(load(name), SAMPLES[name])
    assert len(texts[-1]) < len(texts[0]) and len(code(result)) <= 10
    for text in texts:
        assert "ts." not in text
        assert not ds.verify(ds.parse(text))


@pytest.mark.parametrize(
    "text",
    [
        INFINITY,
        (CORPUS / "lowered/llvm_dynamic_add-49_MakePackedAPI.tvmscript").read_text("utf-8"),
        (DATA / "reduce/kv_cache.tvmscript").read_text("utf-8"),
    ],
    ids=["infinity", "packed_api", "kv_cache"],
)
def test_a_failure_of_tvms_parser_reduces_to_a_few_lines(text):
    error = tvm_error(text)
    if error is None or not pytest.importorskip("tvm").__version__.startswith("0.27"):
        pytest.skip("these are failures of TVM 0.27")
    result = ds.reduce(ds.parse(text), lambda ir: tvm_error(ds.script(ir)) == error, max_tests=100)
    assert tvm_error(ds.script(result)) == error
    assert len(code(result)) <= 6


def test_most_candidates_load_in_tvm():
    pytest.importorskip("tvm")
    loaded = []

    def test(ir):
        loaded.append(tvm_error(text := ds.script(ir)) is None)
        return loaded[-1] and "max_pool2d" in text

    assert code(ds.reduce(network(30), test))[1:3] == ["def main(a: R.Tensor((1, 1, 1, 1))):", "b = R.nn.max_pool2d(a)"]
    assert sum(loaded) >= 0.8 * len(loaded)


def test_the_candidates_for_a_well_formed_live_function_are_well_formed():
    tvm = pytest.importorskip("tvm")
    from docsifier.bridges.tvm.loading import complaint_about

    complaints = []
    live = tvm.script.from_source(ds.script(network(6)))
    ds.reduce(live, lambda each: complaints.append(complaint_about(each)) or "max_pool2d" in each.script())
    assert len(complaints) > 3 and not any(complaints)


def test_a_live_function_is_tested_and_returned_live():
    tvm = pytest.importorskip("tvm")
    result = ds.reduce(tvm.script.from_source(ds.script(network(6))), lambda live: "max_pool2d" in live.script())
    assert isinstance(result, tvm.relax.Function)
    assert [binding.value.op.name for binding in result.body.blocks[0].bindings] == ["relax.nn.max_pool2d"]
