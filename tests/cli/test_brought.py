"""Every command on notebooks, patches, job logs and folders of dumps, as people bring them."""

import ast
import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

import docsifier as ds
from docsifier.cli import cli
from docsifier.tools.extract import extract_file

BROUGHT = Path(__file__).parents[1] / "data" / "inputs" / "brought"
BEFORE, AFTER = ((BROUGHT / name).read_text() for name in ("before.txt", "after.txt"))


@pytest.fixture(autouse=True)
def _among_copies(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(BROUGHT, tmp_path / "brought"))


def run(*arguments):
    return CliRunner().invoke(cli, arguments, catch_exceptions=False)


def steps(*arguments):
    return [
        " ".join(line.split()[1:]) for line in run("trace", "--all", *arguments).stdout.partition("\n\n")[0].split("\n")
    ]


def notebook(*sources):
    cells = [{"cell_type": "code", "metadata": {}, "outputs": [], "source": each} for each in sources]
    return {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}


@pytest.mark.parametrize("name", ["kernel.ipynb", "change.patch", "two_ranks.log"])
def test_a_file_with_both_programs_is_compared_as_the_clean_files_are(name):
    result = run("diff", name)
    assert (result.exit_code, result.stdout) == (1, run("diff", "before.txt", "after.txt").stdout)
    assert run("check", name).exit_code == 0


@pytest.mark.parametrize("choice", ["pytest_failure.log", "kernel.ipynb:1", "change.patch:old", "two_ranks.log:rank0"])
def test_one_program_is_picked_and_prints_as_the_clean_file(choice):
    assert run("fmt", choice).stdout == run("fmt", "before.txt").stdout


def test_the_outputs_that_tvm_leaves_in_a_notebook_are_read():
    """As HTML, as the value of a cell, in colour, in pieces, and in the message of an exception."""
    source, *outputs = extract_file("executed.ipynb")
    places = ["3 output", "5 output", "8 output", "9 output 1", "10 output", "10 output"]
    assert [each.filename for each in outputs] == [f"executed.ipynb:cell {place}" for place in places]
    assert len({each.text for each in outputs[:4]}) == 1
    assert all('A: T.Buffer((8,), "int32")' in ds.script(each.ir) for each in (source, *outputs))


def test_a_mistake_in_a_notebook_is_placed_in_its_cell():
    Path("a.ipynb").write_text(json.dumps(notebook("%%bash\nls -l", f"!ls\n{BEFORE}".replace("u + i", "u i"), AFTER)))
    result = run("check", "a.ipynb")
    assert result.stderr.startswith("a.ipynb:cell 2:5:18: ") and result.stdout == "a.ipynb:cell 3:1: main: ok\n"


def test_formatting_a_notebook_changes_only_the_lines_of_its_scripts():
    before = Path("kernel.ipynb").read_bytes()
    assert [run("fmt", flag, "kernel.ipynb").exit_code for flag in ("--check", "-i", "--check")] == [1, 0, 0]
    assert Path("kernel.ipynb").read_bytes() == before.replace(b"A[i]=u+i", b"A[i] = u + i")


@pytest.mark.parametrize("layout", [{}, {"indent": 2}, {"indent": "\t", "ensure_ascii": False}, {"separators": ",:"}])
@pytest.mark.parametrize("split", [str, lambda text: text.splitlines(keepends=True)], ids=["string", "list"])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_notebook_keeps_the_layout_of_its_json(layout, split, end):
    def saved(value):
        cell = f"%%time\nx = !ls \\\n -l\nif x:\n    %cd ..\n{BEFORE}print( 'é' < x )".replace("u + i", value)
        text = json.dumps(notebook(*[split(each.replace("\n", end)) for each in (cell, "len?", cell)]), **layout)
        return text.replace("<", "\\u003c").replace("\n", end).encode()

    Path("a.ipynb").write_bytes(saved("(u\n   %i)  # é"))
    assert run("fmt", "-i", "a.ipynb").exit_code == 0
    assert Path("a.ipynb").read_bytes() == saved("u % i  # é")


def test_an_upgrade_of_a_notebook_reaches_the_import_in_another_cell():
    old = BEFORE.replace("(s_tir=True)", "")
    Path("a.ipynb").write_text(json.dumps(notebook("%ls\nfrom tvm.script import tir as T", old)))
    assert run("fmt", "-i", "--spelling", "0.27", "a.ipynb").exit_code == 0
    imports, script = (cell["source"] for cell in json.loads(Path("a.ipynb").read_text())["cells"])
    assert imports == "%ls\nfrom tvm.script import tirx as T"
    assert ast.dump(ast.parse(script)) == ast.dump(ast.parse(BEFORE))


def test_a_notebook_stays_if_python_would_read_the_result_differently(monkeypatch):
    same_ir = BEFORE.replace('"int32"', 'dtype="int32"').rstrip()
    monkeypatch.setattr("docsifier.cli.fmt.rewritten", lambda snippet, options: same_ir)
    result = run("fmt", "-i", "kernel.ipynb")
    assert result.stderr.startswith("kernel.ipynb:cell 3:2: left as it is, since Python would read")
    assert Path("kernel.ipynb").read_bytes() == (BROUGHT / "kernel.ipynb").read_bytes()


@pytest.mark.parametrize("name", ["change.patch", "two_ranks.log", "pytest_failure.log"])
def test_a_patch_or_a_prefixed_log_is_never_rewritten(name):
    result = run("fmt", "-i", name)
    assert result.exit_code == 2 and "left as it is" in result.stderr
    assert Path(name).read_bytes() == (BROUGHT / name).read_bytes()


def test_a_notebook_that_is_cut_short_is_named():
    Path("a.ipynb").write_text(Path("kernel.ipynb").read_text()[:500])
    assert "this Jupyter notebook is damaged or cut short" in run("check", "a.ipynb").stderr


@pytest.mark.parametrize("command", [["fmt"], ["fmt", "-i"], ["check"], ["diff"], ["trace"]], ids=" ".join)
@pytest.mark.parametrize("around", ["{}", "It printed:\n```\n{}\n```\n", "PrintIR(a):\n{}\n"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("TVM's old primfn text", (BROUGHT / "primfn.txt").read_text()),
        ("TVM's old primfn text", "@main = primfn(A: handle) -> () {\n  A[0] = @tir.exp(T.x, dtype=float32)\n}"),
        ("Relay", (BROUGHT / "relay.txt").read_text()),
        ("CUDA source", 'extern "C" __global__ void k(float* A) {\n  A[0] = 1.0f;\n}'),
        ("C or C++ source", "#include <math.h>\nint32_t k(float* A) {\n  A[0] = 1.0f;\n}"),
        ("LLVM IR", "; ModuleID = 'TVMMod'\ndefine i32 @k(ptr %A) {\n  ret i32 0\n}"),
    ],
    ids=lambda value: value[:5],
)
def test_a_format_that_is_not_read_is_named(name, text, around, command):
    Path("a.txt").write_text(around.format(text))
    result = run(*command, *["a.txt"] * (1 + (command == ["diff"])))
    assert result.exit_code == 2 and f"this is {name}, which cannot be read" in result.stderr


def test_the_phases_of_mlc_llm_are_a_trace():
    shutil.copy("mlc_debug/debug-final.py", "mlc_debug/debug-phase10.py")
    assert steps("mlc_debug") == [
        "phase0 first seen, with 1 function",
        "phase1 unchanged",
        "phase2 changed main (~1)",
        "phase10 changed main (~1)",
        "final unchanged",
    ]


def tilelang_run(name):
    folder = Path("tmp/lower_trace_dir/kernel/.run_records", name)
    files = {
        "unscoped/09_Verify": (BEFORE, BEFORE),
        "pipeline_cuda/10_Simplify": (BEFORE, AFTER),
        "unscoped/100_pass_fn": (AFTER, AFTER),
        "codegen/101_codegen": (AFTER, "int main() {}"),
    }
    for stem, (before, after) in files.items():
        (folder / stem).parent.mkdir(parents=True, exist_ok=True)
        (folder / f"{stem}_before.tir").write_text(before)
        (folder / f"{stem}_after.{'cpp' if 'codegen' in stem else 'tir'}").write_text(after)
    return folder


TILELANG_STEPS = ["Verify unchanged", "Simplify changed main (~1)", "pass_fn unchanged", "input of codegen unchanged"]


def test_a_lowering_trace_of_tilelang_is_read_from_any_of_its_levels():
    folder = tilelang_run("run_20260101_1")
    for level in (folder, *folder.parents[:-1]):
        assert steps(str(level)) == TILELANG_STEPS
    assert steps(str(folder / "pipeline_cuda")) == TILELANG_STEPS[1:2]


def test_each_run_of_tilelang_is_followed_on_its_own():
    tilelang_run("run_20260101_1")
    (tilelang_run("run_20260102_1") / "unscoped/100_pass_fn_after.tir").write_text("")
    shutil.rmtree("tmp/lower_trace_dir/kernel/.run_records/run_20260102_1/codegen")
    failed = [*TILELANG_STEPS[:2], "pass_fn unfinished: the log has no dump of its result"]
    assert steps("tmp") == [*(f"run1: {each}" for each in TILELANG_STEPS), *(f"run2: {each}" for each in failed)]
    assert steps("tmp:run2") == failed


def test_each_rank_is_followed_on_its_own():
    logs = [f"Print IR after: A\n{BEFORE}Print IR after: B\n{last}".splitlines() for last in (BEFORE, AFTER)]
    Path("a.log").write_text("".join(f"[rank0]: {a}\n[rank1]: {b}\n" for a, b in zip(*logs, strict=True)))
    start = "A first seen, with 1 function"
    assert steps("a.log") == [f"rank0: {start}", "rank0: B unchanged", f"rank1: {start}", "rank1: B changed main (~1)"]
    assert "step 2, B" in run("trace", "a.log:rank0", "--against", "a.log:rank1").stdout


def test_a_patch_of_several_programs_is_compared_as_a_whole():
    patch = Path("change.patch").read_text()
    Path("a.patch").write_text(patch + patch.replace("main", "other").replace("kernel.py", "other.py"))
    result = run("diff", "a.patch")
    assert result.exit_code == 1 and "@@ main: 1 replaced" in result.stdout and "@@ other: 1 replaced" in result.stdout


HUNK = "@@ -7,2 +7,2 @@\n     for i in T.unroll(8):\n-        A[i] = 1\n+        A[i] = 2\n"


def test_an_excerpt_of_a_patch_does_not_count_among_the_programs_of_a_report():
    Path("a.md").write_text("".join(f"```\n{each}```\n" for each in (BEFORE, HUNK, AFTER)))
    assert run("diff", "a.md").stdout == run("diff", "before.txt", "after.txt").stdout


@pytest.mark.parametrize("text", [HUNK, HUNK + "```\nthe log\n```"])
@pytest.mark.parametrize("command", ["fmt", "check", "diff", "trace"])
def test_a_patch_with_parts_missing_is_named(command, text):
    Path("a.patch").write_text(text)
    result = run(command, "a.patch")
    assert result.exit_code == 2 and result.stderr.startswith("a.patch:1:1: this is a patch with parts missing")


@pytest.mark.parametrize("choice", ["kernel.ipynb:2", "change.patch:new", "two_ranks.log:rank1", "mlc_debug:phase2"])
def test_a_program_is_reduced_from_its_container(choice):
    Path("has_product.py").write_text("import docsifier\ndef test(ir):\n    return ' * ' in docsifier.script(ir)\n")
    assert run("reduce", choice, "--test-py", "has_product:test", "-o", "small.py").exit_code == 0
    assert " * " in Path("small.py").read_text() and "v: T.int32" not in Path("small.py").read_text()
