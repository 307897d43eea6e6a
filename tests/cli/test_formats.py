"""reduce, opt and bisect keep MLIR and ONNX in their own language."""

import gzip
import os
import shutil
from pathlib import Path

import pytest

import docsifier as ds
from docsifier.dialects import mlir
from mlir_judge import DATA, generic, mlir_opt, needs_mlir, run, sample

pytestmark = pytest.mark.skipif(os.name != "posix", reason="tests run in process groups")

TESTS = """
import docsifier as ds

def multiplies(ir):
    return any(getattr(each, "name", "") == "arith.muli" for each in ds.walk(ir))

def has_erf(ir):
    return any(getattr(each, "op_type", "") == "Erf" for each in ds.walk(ir))

def loads(path):
    import onnx, onnxruntime
    onnx.checker.check_model(path, full_check=True)
    onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
"""
PASSES = """
import docsifier as ds
from docsifier import passes

@passes.module_pass(opt_level=0)
def same(mod, ctx):
    return mod

@passes.module_pass(opt_level=0)
def refuse(mod, ctx):
    if "arith.muli" in ds.script(mod):
        raise ValueError("a product")
    return mod

@passes.module_pass(opt_level=0)
def swap(mod, ctx):
    def swapped(node):
        if getattr(node, "op_type", "") == "Relu":
            return ds.replace(node, op_type="Tanh")
        return ds.replace(node, name="arith.subi") if getattr(node, "name", "") == "arith.addi" else None

    return ds.rewrite(mod, swapped)
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    Path("tests.py").write_text(TESTS)
    Path("format_passes.py").write_text(PASSES)
    for name in ("blocks.custom.mlir", "collatz.custom.log"):
        shutil.copy(DATA / name, name)


@pytest.fixture
def onnx():
    onnx = pytest.importorskip("onnx")
    model = onnx.parser.parse_model("""
        <ir_version: 9, opset_import: ["": 18], doc_string: "mine">
        net (float[2, 4] x) => (float[2, 4] y) {
            h = MatMul(x, w)
            r = Relu(h)
            narrow = Cast<to = 16>(r)
            e = Erf(narrow)
            y = Cast<to = 1>(e)
        }""")
    model.graph.initializer.append(onnx.helper.make_tensor("w", 1, [4, 4], bytes(64), raw=True))
    onnx.save(model, "net.onnx", save_as_external_data=True, location="net.data", size_threshold=0)
    return onnx


def ok(*words, **options):
    result = run(*words, **options)
    assert result.exit_code == 0, result.output
    return result


def names_in(path):
    return [each.name for each in ds.walk(mlir.read(Path(path).read_text())) if isinstance(each, mlir.CustomOp)]


@needs_mlir
def test_reduce_gives_mlir_opt_a_dump_of_a_log_as_an_mlir_file():
    ok("reduce", "collatz.custom.log:2", "--test", "case {} in *.mlir) mlir-opt-22 {} | grep -q muli;; *) false;; esac")
    assert names_in("collatz.custom.reduced.mlir") == ["func.func", "arith.muli", "return"]
    assert "arith.muli" in generic(Path("collatz.custom.reduced.mlir").read_text())


@pytest.mark.parametrize("options", [[], ["--dialect", "mlir"]])
def test_reduce_resumes_from_its_result_and_replaces_no_other_file(options):
    words = "reduce", "blocks.custom.mlir", "--test-py", "tests.py:multiplies", *options, "-o"
    ok(*words, "small.mlir", "--max-tests", 2)
    ok(*words, "small.mlir", "--resume")
    assert names_in("small.mlir") == ["func.func", "arith.muli", "return"]
    assert Path("small.mlir").read_text().count("// docsifier reduce") == 1
    Path("mine.mlir").write_text("module {}\n")
    assert run(*words, "mine.mlir").exit_code == 2 and Path("mine.mlir").read_text() == "module {}\n"


def test_reduce_keeps_the_script_of_mlir_a_script():
    Path("blocks.py").write_text(ok("fmt", "blocks.custom.mlir").stdout)
    ok("reduce", "blocks.py", "--test-py", "tests.py:multiplies")
    assert "= arith.muli(f" in Path("blocks.reduced.py").read_text()


def test_reduce_shrinks_the_passes_and_notes_them_in_a_comment():
    words = "reduce", "blocks.custom.mlir", "-p", "format_passes:same,format_passes:refuse"
    for more in ([], ["--resume"]):
        assert ok(*words, *more).stdout == "passes: format_passes:refuse\n"
        assert Path("blocks.custom.reduced.mlir").read_text().count("// passes: format_passes:refuse\n") == 1
    assert names_in("blocks.custom.reduced.mlir") == ["func.func", "arith.muli", "return"]


def test_reduce_shrinks_a_model_that_the_runtime_refuses(onnx):
    pytest.importorskip("onnxruntime")
    ok("reduce", "net.onnx", "--test-py", "tests.py:loads", "--match", "implementation for Erf", "--timeout", 120)
    onnx.checker.check_model(small := onnx.load("net.reduced.onnx"), full_check=True)
    assert [each.op_type for each in small.graph.node] == ["Erf"]


def test_a_model_tells_by_its_doc_string_that_it_is_a_result(onnx):
    words = "reduce", "net.onnx", "--test-py", "tests.py:has_erf", "-o"
    ok(*words, "small.onnx.gz", "--max-tests", 2)
    ok(*words, "small.onnx.gz", "--resume")
    small = onnx.load_from_string(gzip.decompress(Path("small.onnx.gz").read_bytes()))
    assert len(small.graph.node) == 1 and small.doc_string.split("\n")[1:] == ["mine"]
    for content in (Path("net.onnx").read_bytes(), b"no model"):
        Path("other.onnx").write_bytes(content)
        assert run(*words, "other.onnx").exit_code == 2 and Path("other.onnx").read_bytes() == content


@needs_mlir
def test_opt_writes_mlir_unless_a_script_is_asked_for():
    words, expected = (
        ("opt", "blocks.custom.mlir", "-p", "format_passes:swap"),
        sample("blocks.custom.mlir").replace("addi", "subi"),
    )
    assert generic(ok(*words).stdout) == generic(expected)
    script = ok(*words, "--emit", "script").stdout
    assert generic(ok("opt", "-", "-p", "format_passes:same", "--emit", "mlir", input=script).stdout) == generic(
        expected
    )
    for output in ("result.mlir", "result.mlir", "blocks.custom.mlir"):
        ok(*words, "-o", output)
        assert generic(Path(output).read_text()) == generic(expected)


def test_opt_writes_a_model_and_leaves_its_external_data(onnx):
    words = "opt", "net.onnx", "-p", "format_passes:swap"
    assert onnx.load_from_string(ok(*words).stdout_bytes).graph.node[1].op_type == "Tanh"
    for output in ("result.onnx", "result.onnx", "net.onnx"):
        ok(*words, "-o", output)
        onnx.checker.check_model(output)
    assert ds.equal(*(onnx.load(each, load_external_data=False) for each in ("net.onnx", "result.onnx")))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("opt blocks.custom.mlir -p format_passes:same --emit script -o blocks.custom.mlir", "so it stays"),
        ("opt collatz.custom.log:2 -p format_passes:same -o collatz.custom.log", "so it stays"),
        ("opt blocks.custom.mlir -p format_passes:same --emit onnx", "as script or mlir, not as onnx"),
        ("opt blocks.custom.mlir --emit json", "cannot take mlir"),
        ("reduce blocks.custom.mlir -p format_passes:refuse --report bug.py", "are for TVMScript, and this is mlir"),
        ("bisect collatz.custom.log --test true -o blocks.custom.mlir", "so it stays"),
    ],
)
def test_what_would_lose_a_file_or_is_for_tvm_is_refused(words, message):
    result = run(*words.split())
    assert result.exit_code == 2 and message in result.stderr
    assert all(Path(name).read_text("utf-8") == sample(name) for name in ("blocks.custom.mlir", "collatz.custom.log"))


@needs_mlir
def test_bisect_tests_whole_modules_and_saves_the_input_of_the_pass():
    pipeline = "func.func(canonicalize,cse),symbol-dce,convert-scf-to-cf,func.func(convert-arith-to-llvm),cse"
    flags = f"--pass-pipeline=builtin.module({pipeline})", "--mlir-print-ir-after-all", "--mlir-disable-threading"
    Path("run.log").write_text(mlir_opt(sample("collatz.custom.mlir"), *flags).stderr)
    for _ in range(2):
        result = run("bisect", "run.log", "--test", "mlir-opt-22 {} && ! grep -q cf.br {}", "-o", "input.mlir")
        assert result.exit_code == 1 and "(convert-scf-to-cf), is the first that fails" in result.stdout
    saved = Path("input.mlir").read_text()
    assert "cf.br" not in saved and "cf.br" in generic(saved, "--convert-scf-to-cf")


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        (DATA / "blocks.mlir", "arith.addi(arg0", "arith.addi(typo", "edited.py:14:13: 'typo' is not defined"),
        (DATA / "blocks.mlir", 'v2: "i1"', "v2", "a type is missing, on line 9"),
        ("net.onnx", "op.Relu(h)", "op.Relu(typo)", "edited.py:7:9: 'typo' is not defined"),
        ("net.onnx", "to=16", "to=None", "the attribute 'to' cannot hold a NoneType"),
    ],
)
def test_a_mistake_in_an_edited_script_is_not_written(name, old, new, message, onnx):
    Path("edited.py").write_text(ok("fmt", name).stdout.replace(old, new))
    result = run("fmt", "--emit", Path(name).suffix[1:], "edited.py")
    assert (result.exit_code, result.stdout) == (2, "") and message in result.stderr
