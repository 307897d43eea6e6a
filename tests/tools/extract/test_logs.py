"""Programs among other text."""

import io
import itertools
import textwrap
from pathlib import Path

import pytest

import docsifier as ds
import toy
from docsifier import passes
from docsifier.dialects import tvmscript as ts
from docsifier.tools.extract import extract_file, extract_lines
from docsifier.tools.files import InputError

DATA = Path(__file__).parents[2] / "data"
CORPUS = sorted((DATA / "corpus").rglob("*.tvmscript"))

FUNCTION = """\
# from tvm.script import tirx as T

@T.prim_func(s_tir=True)
def f(A: T.Buffer((4,), "int32")):
    T.func_attr({"note": "a b"})
    for i in range(4):
        A[i] = A[i] ^ 1
    A[0] = 2"""
MODULE = (DATA / "inputs" / "printir.log").read_text().split("PrintIR():\n")[1].rstrip()
TRACEBACK = """\
Traceback (most recent call last):
  File "a.py", line 3, in <module>
    @T.prim_func
    def f(A: T.handle):
     ^^^^^^^^^^^
ValueError: it's broken"""


def numbered(text, form, start=1):
    return "\n".join(form.format(number) + line for number, line in enumerate(text.split("\n"), start))


DISGUISES = {
    "bom and crlf": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "trailing spaces": lambda text: text.replace("\n", "  \n") + " ",
    "web indentation": lambda text: text.replace("    ", "\xa0\xa0 \xa0"),
    "web spaces": lambda text: text.replace(" ", "\xa0"),
    "indented": lambda text: textwrap.indent(text, "      "),
    "indented under prose": lambda text: f"It's like this:\n\n{textwrap.indent(text, '    ')}\n\nAny ideas?",
    "quoted": lambda text: numbered(text, "> "),
    "stamped": lambda text: numbered(text, "2026-01-02T03:04:05.0000000Z "),
    "cat -n": lambda text: numbered(text, "{:6}\t"),
    "ragged gutter": lambda text: numbered(text, "{} ", 7),
    "gutter with a bar": lambda text: numbered(text, "{:3} | "),
    "fenced": lambda text: f"Look:\n~~~python\n{text}\n~~~\nThanks",
    "fence never closed": lambda text: f"Look:\n```\n{text}",
    "between tracebacks": lambda text: f"{TRACEBACK}\n{text}\n{TRACEBACK}",
    "logged": lambda text: f"INFO:root:Print IR after: X\n{text}\nWARNING:root:slow\nKilled",
    "old PrintAfterAll": lambda text: (
        f"After Running Pass: The meta data of the pass - pass name: X, opt_level: 0, required passes: []\n\n{text}"
    ),
    "interrupted": lambda text: text.replace("    for ", "[01:02:03] a.cc:1: Warning: hm\n\0", 1).replace(
        "\0", "    for "
    ),
    "after a version banner": lambda text: f"Python 3.11\nloading (1/2)...\n{text}\ndone in 3 s",
}


@pytest.mark.parametrize("disguise", DISGUISES)
def test_a_disguised_program_reads_as_the_clean_one(disguise):
    [snippet] = ds.extract(DISGUISES[disguise](FUNCTION))
    assert ds.equal(snippet.ir, ds.parse(FUNCTION))


@pytest.mark.parametrize("disguise", DISGUISES)
def test_spans_and_errors_point_into_the_file(disguise):
    text = DISGUISES[disguise](FUNCTION)
    span = ds.extract(text)[0].ir.body[-1].span
    assert text.split("\n")[span.line - 1][span.column - 1 :].startswith("A[0]")
    text = DISGUISES[disguise](FUNCTION.replace("^ 1", "^ $ 1"))
    with pytest.raises(ds.ParseError) as caught:
        ds.extract(text, filename="a.log")[0].parse()
    assert text.split("\n")[caught.value.line - 1][caught.value.column - 1] == "$"
    assert str(caught.value).startswith("a.log:") and "$" in caught.value.excerpt


@pytest.mark.parametrize("path", CORPUS, ids=lambda path: path.name)
def test_real_printouts_come_out_of_a_log_whole(path):
    text = path.read_text("utf-8").strip()
    wrapped = ds.script(ds.parse(text), width=50)
    log = f"Print IR before: A\n{text}\n[00:00:00] a.cc:1: Warning: w\nPrintIR(B):\n{wrapped}\nAborted\n{text}\n{text}"
    snippets = ds.extract(log)
    assert [(each.label, each.text, each.truncated) for each in snippets] == [
        ("A", text, False),
        ("B", wrapped, False),
        (None, text, False),
        (None, text, False),
    ]


def test_a_module_cut_anywhere_in_its_relax_or_before_it_is_truncated():
    for cut in range(3, len(MODULE) - len(" b") - 1, 3):
        cut_short, whole = ds.extract(f"PrintIR(a):\n{MODULE[:cut]}\nKilled\nPrintIR(b):\n{FUNCTION}")
        assert cut_short.truncated and not whole.truncated, MODULE[:cut][-60:]


def test_a_header_right_after_the_cut_still_counts():
    snippets = ds.extract(f"PrintIR(a):\n{FUNCTION[:-2]}Print IR after: b\n{FUNCTION}")
    assert [(each.label, each.truncated) for each in snippets] == [("a", True), ("b", False)]


def test_a_mistake_in_the_middle_of_a_dump_is_not_called_truncation():
    [snippet] = ds.extract("PrintIR(a):\n" + FUNCTION.replace("range(4)", "range((4)"))
    assert not snippet.truncated
    with pytest.raises(ds.ParseError, match=":7:"):
        snippet.parse()


@pytest.mark.parametrize("stray", ["A[i] = 0", "what is this"])
def test_a_stray_line_never_gives_half_a_program(stray):
    with pytest.raises(ds.ParseError):
        ds.extract(FUNCTION.replace("    A[0]", f"{stray}\n    A[0]"))[0].parse()


def test_what_looks_like_a_log_inside_a_script_is_left_alone():
    inner = '    """Title\n    ^^^^^\n    ```\n    1 a\n    2 b\n    PrintIR(x):\n    """\n    # PrintIR(y):\n'
    text = FUNCTION.replace("    T.func_attr", inner + "    T.func_attr").replace("a b", "a\xa0b")
    [snippet] = ds.extract(text)
    assert snippet.text == text


@pytest.mark.parametrize("text", ["a + b", "A[i] = 1\nA[0] = 2", "for i in range(4):\n    T.evaluate(i)", "1"])
def test_fragments_read_alone_and_under_a_header(text):
    assert ds.equal(ds.extract(text)[0].ir, ds.parse(text))
    assert ds.equal(ds.extract(f"PrintIR(x):\n{text}\nall done now")[0].ir, ds.parse(text))


@pytest.mark.parametrize(
    "text", ["", "Just some words.\nAnd more.", TRACEBACK, "```\npip install x\n```", "import os\nprint(os.name)"]
)
def test_text_with_no_program_gives_none(text):
    assert ds.extract(text) == []


def test_a_users_dialect_is_found_in_a_log():
    x = toy.Var("x")
    ir = toy.Let(toy.Num(1), x, toy.Add(x, toy.Num(2)))
    text = ds.script(ir)
    for source in (text, f"starting up\nPrint IR after: Fold\n{text}\nall done now", f"See:\n```\n{text}\n```"):
        [snippet] = ds.extract(source, toy.toy)
        assert ds.equal(snippet.ir, ir)


def test_logs_of_our_own_instruments_are_labelled(tmp_path):
    @passes.module_pass(opt_level=0, name="Rename")
    def rename(mod, ctx):
        return ds.rewrite(
            mod, lambda node: ds.replace(node, name="out") if getattr(node, "name", 0) == "compute" else None
        )

    sink = io.StringIO()
    printers = [
        passes.PrintBeforeAll(["Rename"], sink=sink),
        passes.PrintAfterChange(sink=sink),
        passes.DumpIR(tmp_path),
    ]
    with passes.PassContext(instruments=printers):
        result = passes.Sequential([rename, passes.PrintIR("the end", sink=sink)])(ds.parse(MODULE))
    before, change, end = ds.extract(sink.getvalue())
    assert [each.title for each in (before, change, end)] == ["before Rename", "after Rename", "the end"]
    assert (before.partial, change.partial, list(change.ir)) == (False, True, ["relu"])
    assert ds.equal(end.ir, result)
    assert [each.title for each in extract_file(tmp_path)][:2] == ["input", "after Rename"]


@pytest.mark.parametrize("header", [["PrintIR(a):"], []])
def test_lines_are_taken_only_as_they_are_needed(header):
    endless = itertools.cycle([*header, *(line + "\n" for line in FUNCTION.split("\n"))])
    snippets = list(itertools.islice(extract_lines(endless), 3))
    assert [each.text for each in snippets] == [FUNCTION] * 3
    assert isinstance(snippets[2].ir, ts.PrimFunc)


def test_a_folder_is_in_numeric_order_and_an_empty_dump_is_truncated(tmp_path):
    with pytest.raises(InputError, match="holds no dumps"):
        list(extract_file(tmp_path))
    for name, text in {"999_A.py": FUNCTION, "1000_B.py": "", "notes.txt": "x"}.items():
        (tmp_path / name).write_text(text)
    assert [(each.label, each.truncated) for each in extract_file(tmp_path)] == [("A", False), ("B", True)]


def test_stray_bytes_matter_only_inside_a_program(tmp_path):
    path = tmp_path / "a.log"
    path.write_bytes(f"caf\xe9 is\0 open\nPrintIR(a):\n{FUNCTION}\nPrintIR(b):\n{FUNCTION}  # \xe9".encode("latin-1"))
    good, bad = extract_file(path)
    assert good.ir.name == "f"
    with pytest.raises(ds.ParseError, match=r":19:\d+: this is not UTF-8"):
        bad.parse()
