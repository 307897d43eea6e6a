"""ONNX models, with the onnx package and onnxruntime as judges."""

import copy
import random
from pathlib import Path

import pytest

import docsifier as ds
from docsifier.bridges.onnx import from_onnx, to_onnx
from mlir_judge import run

onnx = pytest.importorskip("onnx")
np = pytest.importorskip("numpy")
helper, from_array = onnx.helper, pytest.importorskip("onnx.numpy_helper").from_array
STORED = sorted(Path(onnx.__file__).parent.glob("backend/test/data/simple/*/model.onnx"))


def network():
    model = onnx.parser.parse_model("""
        <ir_version: 9, opset_import: ["": 18]>
        net (float[2, 16] x, bool c) => (float[2, 16] y, float[2, 16] z) {
            h = MatMul(x, w)
            left = Relu(h)
            right = LeakyRelu<alpha = 0.1>(h)
            unused = Neg(x)
            spare = Abs(x)
            chosen = If(c) <
                then_branch = yes () => (float[2, 16] a) { a = Erf(left) },
                else_branch = no () => (float[2, 16] b) { b = Add(left, right) }
            >
            y = Mul(chosen, s)
            z = Sigmoid(right)
        }""")
    weights = np.arange(256, dtype=np.float32).reshape(16, 16)
    model.graph.initializer.extend([from_array(weights, "w"), helper.make_tensor("s", 1, [1], [2.0])])
    return model


def odd_model():
    model = onnx.shape_inference.infer_shapes(network())
    graph = model.graph
    graph.name, graph.doc_string, graph.input[0].doc_string = "not a name", "about", "the input"
    graph.value_info.reverse()
    graph.value_info.extend([graph.input[0], helper.make_tensor_sequence_value_info("nothing", 1, ["n", None])])
    sparse = helper.make_sparse_tensor(helper.make_tensor("thin", 1, [1], [1]), from_array(np.array([2])), [4])
    graph.sparse_initializer.append(sparse)
    tensors = [helper.make_tensor("", kind, [2], values) for kind, values in [(3, [-1, 2]), (8, [b"a", b"\xff"]), (10, [1.5, np.nan]), (12, [1, 2**32 - 1]), (1, [-0.0, np.inf])]]  # fmt: skip
    node = helper.make_node(
        "My-Op", ["x", "", "thin"], ["/a/b:0", "", "for"], "own", "doc", "a.b", tensors=tensors, raw=b"\xff"
    )
    graph.node.extend(
        [node, helper.make_node("Op", ["for"], [], domain="", graphs=[helper.make_graph([], "g", [], [])])]
    )
    graph.node.append(helper.make_node("Op", [], ["op"], **{"not a name": 1}))
    graph.node[-1].attribute.append(helper.make_attribute("none", [], attr_type=onnx.AttributeProto.FLOATS))
    graph.node[0].MergeFromString(b"\xf8\x7f\x01")  # a field of some later ONNX
    inner = helper.make_node("Elu", ["i"], ["o"])
    inner.attribute.append(helper.make_attribute_ref("alpha", onnx.AttributeProto.FLOAT))
    model.functions.append(helper.make_function("a.b", "Op", ["i"], ["o"], [inner], model.opset_import, ["alpha"]))
    return model


def saved(path, model, **options):
    path.parent.mkdir(exist_ok=True)
    onnx.save(copy.deepcopy(model), path, **options)
    return path


@pytest.mark.parametrize("make", [network, odd_model, *(lambda path=path: onnx.load(path) for path in STORED[::3])])
def test_a_model_comes_back_from_its_script_to_the_byte(make):
    assert to_onnx(ds.parse(ds.script(make(), strict=True))).SerializeToString() == make().SerializeToString()
    ds.assert_roundtrip(make())


def test_the_script_has_a_line_for_each_node_and_a_block_for_each_subgraph():
    assert (
        ds.script(network()).split("\n", 1)[1]
        == """\
@onnx.model(ir_version=9, opsets={"": 18})
class Model:
    @onnx.graph(onnx.notes({"on_every_node": ["domain"]}))
    def net(x: float32[2, 16], c: bool[()]):
        w = onnx.tensor(float32[16, 16], metadata["onnx.data"][0])
        s = onnx.tensor(float32[1], [2.0], onnx.stored("float_data"))
        h = op.MatMul(x, w)
        left = op.Relu(h)
        right = op.LeakyRelu(h, alpha=0.1)
        unused = op.Neg(x)
        spare = op.Abs(x)
        with op.If(c, then_branch=..., else_branch=...) as chosen:
            @onnx.graph(onnx.notes({"on_every_node": ["domain"]}))
            def yes():
                a = op.Erf(left)
                return onnx.output(a, float32[2, 16])

            @onnx.graph(onnx.notes({"on_every_node": ["domain"]}))
            def no():
                b = op.Add(left, right)
                return onnx.output(b, float32[2, 16])

        y = op.Mul(chosen, s)
        z = op.Sigmoid(right)
        return (onnx.output(y, float32[2, 16]), onnx.output(z, float32[2, 16]))"""
    )


def shuffled(model, seed):
    """In another topological order, and with other names."""
    rng, graph = random.Random(seed), model.graph
    for _ in range(200):
        at, other = rng.randrange(len(graph.node) - 1), copy.deepcopy(model)
        other.graph.node.insert(at, other.graph.node.pop(at + 1))
        try:
            onnx.checker.check_model(other)
        except onnx.checker.ValidationError:
            continue
        model = other
    model.graph.initializer.reverse()
    return ds.rewrite(
        from_onnx(model),
        lambda node: ds.replace(node, name=f"{node.name}/{seed}") if hasattr(node, "inferred") else None,
    )


@pytest.mark.parametrize("seed", range(4))
def test_a_diff_ignores_names_and_order_and_tells_which_weights_changed(seed, tmp_path):
    before, same = saved(tmp_path / "a.onnx", network()), to_onnx(shuffled(network(), seed))
    assert [each.op_type for each in same.graph.node] != [each.op_type for each in network().graph.node]
    assert ds.equal(network(), same) and run("diff", before, saved(tmp_path / "b.onnx", same)).exit_code == 0
    weights = onnx.numpy_helper.to_array(same.graph.initializer[1]).copy()
    weights[1, 2] = -1
    same.graph.initializer[1].raw_data = weights.tobytes()
    result = run("diff", "-U", 0, before, saved(tmp_path / "b.onnx", same))
    assert result.exit_code == 1 and result.stdout.startswith("@@ net: 1 replaced @@\n- w = onnx.tensor(")
    assert "1 of 256 elements differs at [1, 2]: 18.0 became -1.0" in result.stdout


@pytest.mark.parametrize(
    "edit",
    [
        lambda m: setattr(m.opset_import[0], "version", 17),
        lambda m: setattr(m.graph.node[2].attribute[0], "f", 0.2),
        lambda m: setattr(m.graph.node[3], "op_type", "Exp"),
        lambda m: m.graph.node[5].attribute[1].g.node[0].input.reverse(),
        lambda m: m.graph.output.reverse(),
        lambda m: m.graph.input.reverse(),
        lambda m: setattr(m.graph.input[0].type.tensor_type.shape.dim[0], "dim_param", "n"),
        lambda m: m.graph.node.reverse(),
    ],
)
def test_any_other_edit_is_a_change(edit):
    edit(model := network())
    assert not ds.equal(network(), model) and ds.diff(network(), model)


def test_external_data_stays_where_it_is_and_is_compared(tmp_path):
    other = network()
    other.graph.initializer[0].raw_data = bytes(1024)
    a, b = (saved(tmp_path / name / "m.onnx", each, save_as_external_data=True, location="w.bin", size_threshold=99) for name, each in (("a", network()), ("b", other)))  # fmt: skip
    assert (
        a.read_bytes() == b.read_bytes() == run("fmt", "--emit", "onnx", "-", input=run("fmt", a).stdout).stdout_bytes
    )
    assert "255 of 256 elements differ" in run("diff", a, b).stdout
    assert run("diff", a, saved(tmp_path / "inline.onnx", network())).exit_code == run("check", a).exit_code == 0
    for each in (a, b):
        each.with_name("w.bin").unlink()
    assert "contents not compared" in run("diff", a, b).stdout
    assert "the external data 'w.bin' is not in the model's folder" in run("check", a).stdout


def test_check_gives_faults_of_scope_and_the_checker_s(tmp_path):
    model = network()
    model.graph.node[1].op_type = "Nonsense"
    assert "No Op registered for Nonsense" in run("check", saved(tmp_path / "m.onnx", model)).stdout
    model.graph.node[1].input[0] = "nowhere"
    result = run("check", saved(tmp_path / "m.onnx", model))
    assert result.exit_code == 1 and "members[0].body[3].inputs[0]: 'nowhere' is free" in result.stdout


def test_a_damaged_file_gets_the_byte_and_the_field_and_in_place_leaves_a_model_alone(tmp_path):
    data, path = network().SerializeToString(), tmp_path / "m.onnx"
    path.write_bytes(data[:900])
    assert run("fmt", path).stderr.startswith(
        f"{path}: byte 900, in model.graph.initializer[0].raw_data: the file stops here"
    )
    path.write_text("version https://git-lfs.github.com/spec/v1\n")
    assert run("check", path).stderr.startswith(f"{path}: byte 0, in model: this starts no field")
    path.write_bytes(data)
    assert (run("fmt", "-i", path).exit_code, run("fmt", "-i", "--emit", "script", path).exit_code) == (0, 2)
    assert path.read_bytes() == data


def fails_in_the_runtime(model):
    import onnxruntime

    onnx.checker.check_model(model, full_check=True)
    try:
        onnxruntime.InferenceSession(model.SerializeToString(), providers=["CPUExecutionProvider"])
    except Exception as error:
        return "Could not find an implementation for Erf" in str(error)
    return False


def unsupported_model():
    """onnxruntime has no Erf for bfloat16."""
    model = network()
    nodes = [helper.make_node("Cast", ["left"], ["t"], to=16), helper.make_node("Erf", ["t"], ["u"]), helper.make_node("Cast", ["u"], ["a"], to=1)]  # fmt: skip
    branch = model.graph.node[5].attribute[0].g
    del branch.node[:]
    branch.node.extend(nodes)
    return model


def test_reduce_keeps_every_candidate_valid():
    pytest.importorskip("onnxruntime")

    def test(model):
        candidates.append(model)
        return fails_in_the_runtime(model)

    candidates = []
    small = ds.reduce(unsupported_model(), test)
    assert [each.op_type for each in small.graph.node] == ["Erf"]
    assert (len(small.graph.input), len(small.graph.initializer), len(small.graph.value_info)) == (1, 0, 0)
    for each in candidates:
        onnx.checker.check_model(each, full_check=True)


def test_the_advice_to_install_onnx_holds_outside_a_clone(tmp_path, monkeypatch):
    onnx.save(network(), tmp_path / "model.onnx")
    monkeypatch.setattr("docsifier.bridges.onnx.find_spec", lambda _name: None)
    result = run("check", str(tmp_path / "model.onnx"))
    assert result.exit_code == 2 and "install the extra docsifier[onnx], or pip install onnx" in result.stderr
