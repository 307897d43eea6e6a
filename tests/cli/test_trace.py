"""`docsifier trace`."""

import gzip
import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from click.testing import CliRunner

import docsifier as ds
import toy
from docsifier import passes
from docsifier.cli import cli
from docsifier.tools.trace import record

INPUTS = Path(__file__).parents[1] / "data/inputs"
MIXED, DUMPS = INPUTS / "07_mixed_log.txt", INPUTS / "dumpir"


def run(*arguments, **options):
    return CliRunner().invoke(cli, ["trace", *map(str, arguments)], catch_exceptions=False, **options)


def rows(result):
    return [" ".join(line.split()) for line in result.stdout.splitlines()]


def function(callee):
    return f"@T.prim_func\ndef main():\n    T.{callee}()\n"


@pytest.fixture
def log(tmp_path):
    def write(name, *dumps):
        (tmp_path / name).write_text(
            "".join(f"Print IR after: {label}\n{function(callee)}" for label, callee in dumps), "utf-8"
        )
        return tmp_path / name

    return write


def becomes(name, result):
    return passes.module_pass(lambda mod, ctx: result, opt_level=0, name=name)


@pytest.fixture
def recording(tmp_path):
    def write(name, first, **results):
        with record(tmp_path / name):
            passes.Sequential([becomes(key, ds.parse(function(each))) for key, each in results.items()], name="All")(
                ds.parse(function(first))
            )
        return tmp_path / name

    return write


def test_the_listing_says_which_pass_changed_which_function_and_by_how_much():
    result = run(MIXED)
    assert result.exit_code == 0
    assert rows(result)[:2] == ["1 start (cold) first seen, with 1 function", "2 DeadCodeElimination changed main (-1)"]
    assert rows(result)[2].startswith("3 ToNonDataflow truncated: ")
    assert rows(result)[-1] == "3 steps, 1 changed the IR, 1 truncated"
    assert rows(run("-", input=MIXED.read_bytes()))[:2] == rows(result)[:2]


@pytest.mark.parametrize(("name", "steps"), [("printir.log", 2), ("pass_printing.log", 2), ("print_after_all.log", 16)])
def test_each_dump_of_a_log_is_a_step(name, steps):
    assert f"\n{steps} steps, " in run(INPUTS / name).stdout


def test_diff_shows_the_lines():
    assert [row for row in rows(run(MIXED, "--diff")) if row[:2] in ("- ", "+ ")] == [
        '- spare: R.Tensor((7,), dtype="int32") = R.abs(q)'
    ]


def test_the_history_of_one_function_leaves_out_the_other_passes():
    assert rows(run(DUMPS, "--function", "gelu")) == [
        "2 LegalizeOps added gelu",
        "3 AnnotateTIROpPattern changed gelu (+1)",
        "",
        "3 steps, 2 changed gelu",
    ]


def test_find_names_the_pass_and_the_function():
    assert rows(run(MIXED, "--find", "R.abs"))[::2] == [
        "1 start (cold): already there, in main",
        "2 DeadCodeElimination: removed, in main",
    ]
    assert rows(run(DUMPS, "--find", "cls.gelu", "-f", "forward"))[::2] == ["2 LegalizeOps: introduced, in forward"]
    assert run(MIXED, "--find", "R.nothing").exit_code == 1


def test_find_names_the_innermost_pass_of_a_recording(recording):
    folder = recording("run", "first", A="second", B="third")
    assert rows(run(folder, "--find", "T.second"))[::2] == ["2 A: introduced, in main", "3 B: removed, in main"]
    assert rows(run(folder, "--find", "T.first"))[::2] == ["1 All: in the input, in main", "2 A: removed, in main"]


def test_show_prints_a_stage_that_reads_back(recording):
    assert ds.equal(
        ds.parse(run(DUMPS, "--show", 2).stdout), ds.parse((DUMPS / "001_LegalizeOps.py").read_text("utf-8"))
    )
    folder = recording("run", "first", A="second", B="third")
    assert [rows(run(folder, "--show", number))[-1] for number in (0, 2, 1)] == ["T.first()", "T.second()", "T.third()"]


def test_against_shows_the_first_divergence_only(log):
    good, bad = log("good", ("A", "a"), ("B", "b"), ("C", "c")), log("bad", ("A", "a"), ("B", "wrong"), ("C", "worse"))
    result = run(good, "--against", bad)
    assert result.exit_code == 1
    assert rows(result)[1:3] == [f"- {good}: step 2, B", f"+ {bad}: step 2, B"]
    assert "+ T.wrong()" in rows(result) and "worse" not in result.stdout


def test_an_extra_pass_is_a_divergence_only_if_it_changes_something(log):
    plain = log("plain", ("A", "a"), ("C", "c"))
    assert run(plain, "--against", log("idle", ("A", "a"), ("Extra", "a"), ("C", "c"))).exit_code == 0
    busy = log("busy", ("A", "a"), ("Extra", "x"), ("C", "c"))
    assert rows(run(plain, "--against", busy))[1:3] == [f"{plain}: no such step", f"{busy}: step 2, Extra"]


def test_against_compares_inputs_and_takes_a_log_with_a_recording(log, recording):
    one = recording("one", "first", A="a", B="b")
    assert "different input" in run(one, "--against", recording("two", "other", A="a", B="b")).stdout
    assert run(one, "--against", log("same", ("A", "a"), ("B", "b"), ("All", "b"))).exit_code == 0


def test_against_passes_over_the_notes_that_an_older_recording_lacks(tmp_path):
    text = "@T.prim_func\ndef f():\n    {}\n    T.evaluate({})".format
    runs = {"old": text("", 1), "new": text("# unspelled: value.ty = T.int64", 1), "other": text("", 2)}
    for name, script in runs.items():
        with record(tmp_path / name):
            becomes("A", ds.parse(script))(ds.parse(script))
    assert run(tmp_path / "old", "--against", tmp_path / "new").exit_code == 1
    (tmp_path / "old" / "trace.json").write_text('{"format": "docsifier-trace", "version": 1, "command": []}')
    assert [run(tmp_path / "old", "--against", tmp_path / name).exit_code for name in ("new", "other")] == [0, 1]


@pytest.mark.parametrize(("callee", "status"), [("R.matmul", 0), ("R.outer", 1)])
def test_against_does_not_compare_constants_that_one_run_omits(tmp_path, callee, status):
    module = ds.parse((INPUTS.parent / "corpus/tvm-0.27/relax/constants.tvmscript").read_text("utf-8"))
    with record(tmp_path / "run"):
        becomes("A", module)(module)
    bare, whole = tmp_path / "bare.log", tmp_path / "whole.log"
    bare.write_text("Print IR after: A\n" + ds.script(module, show_meta=False).replace("R.matmul", callee), "utf-8")
    whole.write_text("Print IR after: A\n" + ds.script(module), "utf-8")
    for first, second in [(tmp_path / "run", bare), (bare, tmp_path / "run"), (whole, bare)]:
        result = run(first, "--against", second)
        assert result.exit_code == status
        assert "were not compared" in result.stdout


def test_a_recording_of_another_dialect_asks_for_it(tmp_path):
    before, after = (toy.Func("f", (), (toy.Print(toy.Num(value)),)) for value in (1, 2))
    with record(tmp_path / "run"):
        becomes("Edit", after)(before)
    assert "--dialect" in run(tmp_path / "run").stderr
    assert "changed f (~1)" in run(tmp_path / "run", "--dialect", "toy:sweet").stdout


def test_a_dump_with_a_syntax_error_is_listed_with_the_rest(log):
    result = run(log("broken", ("A", "a"), ("B", "b = = c"), ("C", "a")))
    assert result.exit_code == 2
    assert "broken:8:" in result.stderr
    assert [row.split()[2] for row in rows(result)[:2]] == ["first", "unreadable:"]


def test_a_name_cannot_steer_the_terminal(recording):
    assert "\\x1b[2J" in run(recording("run", "a", **{"\x1b[2J": "b"})).stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.log"], "no such file"),
        ([INPUTS / "underline_context_linenos.log"], "fragment"),
        ([MIXED, "--show", 3], "truncated"),
        ([MIXED, "--show", 4], "the last is 3"),
        ([MIXED, "-f", "mian"], "did you mean 'main'"),
        ([MIXED, "--show", 1, "--find", "x"], "exclude each other"),
        ([MIXED, "--html", "no/such/folder/report.html"], "cannot write"),
    ],
)
def test_unusable_input_gets_a_message(arguments, message):
    result = run(*arguments)
    assert result.exit_code == 2
    assert message in result.stderr


def test_the_report_never_overwrites_what_it_is_made_from(log, recording, tmp_path):
    path, dump, folder = log("compile.log", ("A", "a")), tmp_path / "001_A.py", recording("run", "first", A="second")
    dump.write_text(function("a"))
    stored = [folder / "events.jsonl", folder / "trace.json", *(folder / "functions").iterdir()]
    for source, page in [(path, path), (f"{path}:1", path), (tmp_path, dump), *((folder, each) for each in stored)]:
        content, result = page.read_bytes(), run(source, "--html", page)
        assert (result.exit_code, page.read_bytes()) == (2, content)
        assert "would overwrite the input" in result.stderr
    for source in (tmp_path, folder) * 2:
        assert run(source, "--html", source / "report.html").exit_code == 0


def test_the_report_replaces_nothing_but_a_report(tmp_path):
    page = tmp_path / "index.html"
    page.write_text("<title>mine</title>")
    assert (run(MIXED, "--html", page).exit_code, page.read_text()) == (2, "<title>mine</title>")
    assert [run(MIXED, "--html", tmp_path / "report.html.gz").exit_code for _ in range(2)] == [0, 0]


def test_the_report_is_compressed_if_its_name_says_so(tmp_path):
    run(MIXED, "--html", tmp_path / "report.html.gz")
    assert gzip.decompress((tmp_path / "report.html.gz").read_bytes()) == run(MIXED, "--html", "-").stdout_bytes


@pytest.mark.skipif(os.name != "posix", reason="it needs a named pipe")
def test_the_report_goes_into_a_pipe_and_does_not_replace_it(log, tmp_path):
    path, pipe, received = log("compile.log", ("A", "a")), tmp_path / "pipe", []
    os.mkfifo(pipe)
    reader = threading.Thread(target=lambda: received.append(pipe.read_bytes()), daemon=True)
    reader.start()
    run(path, "--html", pipe)
    assert pipe.is_fifo()
    reader.join()
    assert received == [run(path, "--html", "-").stdout_bytes]


def test_progress_shows_on_a_terminal_and_nowhere_else():
    reader, terminal = pytest.importorskip("pty").openpty()
    command = [sys.executable, "-m", "docsifier", "trace", MIXED]
    shown = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=terminal, text=True, env={**os.environ, "TERM": "xterm"}, timeout=120
    )
    os.set_blocking(reader, False)
    assert b"Reading dumps" in os.read(reader, 1 << 16)
    os.close(reader)
    os.close(terminal)
    piped = run(MIXED)
    assert (piped.stdout, piped.stderr) == (shown.stdout, "")
