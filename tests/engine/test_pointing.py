import io
import re
import types
from itertools import pairwise

import pytest

import docsifier as ds
from docsifier.syntax.highlight import display
from toy import Add, Mul, Num, Print, Set, Var, While, sweet

KERNEL = """
@T.prim_func(s_tir=True)
def f(A: T.Buffer((4, 8), "int32")):
    for i, j in T.grid(4, 8):
        with T.sblock("b"):
            vi, vj = T.axis.remap("SS", [i, j])
            A[vi, vj] = vi + vi * 2
"""
LOOP = "body[0].body[0]"
STORE = f"{LOOP}.body[0].body[0].body[2]"


def underlined(ir, dialect=None, **options):
    """Each run of carets, as the line above it and the text that it is under."""
    lines = ds.script(ir, dialect, **options).splitlines()
    rows = [(above, row) for above, row in pairwise(lines) if re.fullmatch(r"[ ^]*\^", row)]
    return [
        f"{above[: run.start()]}<{above[run.start() : run.end()]}>".strip()
        for above, row in rows
        for run in re.finditer(r"\^+", row)
    ]


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        (STORE, "<A[vi, vj] = vi + vi * 2>"),
        (f"{STORE}.value.b", "A[vi, vj] = vi + <vi * 2>"),
        (f"{STORE}.value.b.a", "A[vi, vj] = vi + <vi>"),
        (f"{STORE}.value.a", "A[vi, vj] = <vi>"),
        (f"{STORE}.indices[-1]", "A[vi, <vj>"),
        (f"{LOOP}.body[0].stop", "for i, j in T.grid(4, <8>"),
        (f"{LOOP}.body[0].var", "for i, <j>"),
        ("params[0].type.shape[1]", "def f(A: T.Buffer((4, <8>"),
        (f"{LOOP}.body[0]", "<for i, j in T.grid(4, 8):>"),
        (f"{LOOP}.start", "<for i, j in T.grid(4, 8):>"),
        (f"{STORE}.value.no.such.thing", "A[vi, vj] = <vi + vi * 2>"),
    ],
)
def test_a_path_underlines_its_place_or_the_nearest_ancestor_that_shows(path, expected):
    assert underlined(ds.parse(KERNEL), path_to_underline=[path]) == [expected]


def test_a_path_tells_two_uses_of_one_object_apart():
    shared = Add(Num(1), Num(2))
    assert underlined(Mul(shared, shared), sweet, path_to_underline=[("b", "a")]) == ["(1 + 2) * (<1>"]
    assert underlined(Mul(shared, shared), path_to_underline=["b.b.value"])[0].endswith("toy.Num(1), toy.Num(<2>")


def test_an_object_is_underlined_wherever_it_appears():
    x = Var("x")
    ir = (Set(Num(1), x), Print(Add(x, x)))
    assert underlined(ir, sweet, obj_to_underline=[x]) == ["<x>", "print(<x>", "print(x + <x>"]


def test_a_path_leads_into_one_use_of_a_type_that_the_parser_shared():
    ir = ds.parse('@R.function\ndef f(x: R.Tensor(("n",))):\n    y: R.Tensor((n,)) = x\n    z: R.Tensor((n,)) = y')
    assert underlined(ir, path_to_underline=["body[1].target.type.shape[0]"]) == ["z: R.Tensor((<n>"]


def test_an_object_that_sugar_hides_underlines_its_ancestor():
    ir = ds.parse(KERNEL)
    assert underlined(ir, obj_to_underline=[ds.Path.parse(f"{LOOP}.body[0]").get(ir)]) == [
        "<for i, j in T.grid(4, 8):>"
    ]


def test_annotations_go_beside_their_line():
    ir = While(Num(1), (Print(Num(2)), Print(Num(3))))
    text = ds.script(ir, sweet, path_to_annotate={"body[0].value": "two\nlines"}, obj_to_annotate={ir: "loop"})
    assert [line for line in text.splitlines() if "^" not in line] == [
        "while 1:  # loop",
        "    print(2)  # two\\nlines",
        "    print(3)",
    ]


def test_context_lines_leave_out_the_rest():
    ir = tuple(Print(Num(value)) for value in range(12))
    text = ds.script(ir, sweet, path_to_underline=["[9].value"], num_context_lines=1, print_line_numbers=True)
    assert text.splitlines() == [
        "(... 8 lines skipped ...)",
        " 9 print(8)",
        "10 print(9)",
        "         ^",
        "11 print(10)",
        "(... 1 line skipped ...)",
    ]


def test_carets_line_up_under_wide_characters_and_in_wrapped_lines():
    wide = Var("变量")
    ir = (Set(Num(1), wide), Print(Add(wide, Num(77))))
    assert ds.script(ir, sweet, path_to_underline=["[1].value.b"]).endswith("print(变量 + 77)\n" + " " * 13 + "^^")
    for layout in ({"width": 20}, {"width": 20, "black_format": True}):
        assert underlined(ds.parse(KERNEL), path_to_underline=[f"{STORE}.value.b.b"], **layout)[0].endswith("<2>")


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_a_terminal_gets_colour_unless_no_color_is_set(monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setenv("TERM", "xterm")
    text, terminal = ds.script(ds.parse(KERNEL)), Terminal()
    display(text, terminal)
    assert "\x1b[" in terminal.getvalue() and re.sub(r"\x1b\[[\d;]*m", "", terminal.getvalue()) == text + "\n"
    monkeypatch.setenv("NO_COLOR", "1")
    terminal = Terminal()
    display(text, terminal)
    assert terminal.getvalue() == text + "\n"


def test_a_notebook_gets_highlighted_html(monkeypatch):
    ipython = pytest.importorskip("IPython")
    shown = []
    monkeypatch.setattr(ipython, "get_ipython", lambda: types.SimpleNamespace(kernel=True))
    monkeypatch.setattr("IPython.display.display", shown.append)
    ds.show(ds.parse('T.evaluate("<b>")'))
    assert "<span" in shown[0]._repr_html_() and "&lt;b&gt;" in shown[0]._repr_html_()
