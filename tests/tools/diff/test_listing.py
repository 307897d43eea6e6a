"""The text of a diff."""

import re
from pathlib import Path

import docsifier as ds
from toy import Add, Func, Num, Print, Program, Var, While, sweet

MATMUL = (Path(__file__).parents[2] / "data/corpus/tvm-0.27/te/matmul.tvmscript").read_text("utf-8")


def counting(*numbers, name="f"):
    x = Var("x")
    return Func(name, (x,), tuple(Print(Add(x, Num(number))) for number in numbers))


def matmul(old, new):
    assert old in MATMUL
    return ds.diff(ds.parse(MATMUL), ds.parse(MATMUL.replace(old, new)))


def test_only_changed_places_show_with_what_differs_underlined():
    report = ds.diff(counting(*range(9)), counting(0, 100, 2, 3, 4, 5, 6, 8), sweet)
    assert str(report).splitlines() == [
        "@@ f: 1 removed, 1 replaced @@",
        "  print(x + 0)",
        "- print(x + 1)",
        "            ^",
        "+ print(x + 100)",
        "            ^^^",
        "  print(x + 2)",
        "  ...",
        "  print(x + 6)",
        "- print(x + 7)",
        "  print(x + 8)",
    ]


def test_a_removed_statement_shows_with_its_body():
    first, last = Print(Num(1)), Print(Num(4))
    report = ds.diff(Func("f", (), (first, While(Num(2), (Print(Num(3)),)), last)), Func("f", (), (first, last)), sweet)
    assert report.text(context=0).splitlines()[1:] == ["- while 2:", "-     print(3)"]


def test_sugar_that_would_hide_a_change_is_dropped():
    assert matmul('"SSR"', '"SSS"').text(context=0).splitlines()[1:] == [
        "- v_k = T.axis.reduce(32, k)",
        "+ v_k = T.axis.spatial(32, k)",
    ]


def test_a_loop_added_to_a_grid_shows_both_forms_of_the_line():
    assert matmul("i, j, k in T.grid(16,", "i, z, j, k in T.grid(16, 2,").text(context=0).splitlines()[1:] == [
        "- for i, j, k in T.grid(16, 8, 32):",
        "+ for i, z, j, k in T.grid(16, 2, 8, 32):",
    ]


def test_the_lines_of_a_function_hold_both_scripts():
    report = matmul("+ A[v_i, v_k]", "+ A[v_k, v_i]")
    for signs, ir in ((" -", report.before), (" +", report.after)):
        assert ds.equal(ds.parse("\n".join(line.text for line in report.lines("main") if line.sign in signs)), ir)


def test_colour_adds_nothing_but_colour():
    report = matmul("0.0", "1.0")
    text = report.text(colour=True)
    assert "\x1b[31m-" in text and "\x1b[32m+" in text
    assert re.sub(r"\x1b\[[\d;]+m", "", text) == str(report)


def test_a_name_cannot_steer_the_terminal():
    report = ds.diff(Program((counting(1, name="\x1b[2J"),)), Program((counting(2, name="\x1b[2J"),)))
    assert "\x1b" not in str(report) + report.stat()


def test_many_changes_are_counted_rather_than_shown():
    report = ds.diff(counting(*range(60)), counting(*range(100, 160)), sweet)
    assert str(report).endswith("... and 10 more changes")
    assert report.text(limit=None).count("\n+ ") == 60


def test_a_very_long_line_is_cut_down_to_what_differs():
    a, b = (ds.parse(f"T.evaluate(T.f({'1, ' * 2000}{last}))") for last in (7, 8))
    _, _, _, line, carets = str(ds.diff(a, b)).splitlines()
    assert len(line) < 500
    assert line[carets.index("^")] == "8"
