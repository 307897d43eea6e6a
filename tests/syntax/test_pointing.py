"""Carets, line numbers and context lines."""

from docsifier.syntax import doc
from docsifier.syntax.parse import parse_script
from docsifier.syntax.render import render


def test_carets_line_up_under_wide_characters():
    (stmt,) = parse_script("宽宽 = f(变量, b)", precise=True)
    assert render(stmt, underline=[stmt.value.args[0]]).split("\n") == ["宽宽 = f(变量, b)", "         ^^^^"]


def test_carets_follow_an_expression_over_wrapped_lines():
    (stmt,) = parse_script("x = f(first, g(second, third))", precise=True)
    assert render(stmt, width=16, underline=[stmt.value.args[1]]).split("\n") == [
        "x = f(",
        "    first,",
        "    g(",
        "    ^^",
        "        second,",
        "        ^^^^^^^",
        "        third,",
        "        ^^^^^^",
        "    ),",
        "    ^",
        ")",
    ]


def test_added_parentheses_are_not_underlined():
    (stmt,) = parse_script("x = aaa + bbb + ccc", precise=True)
    text = render(stmt, width=12, underline=[stmt.value.left])
    assert text.split("\n") == ["x = (", "    aaa", "    ^^^", "    + bbb", "    ^^^^^", "    + ccc", ")"]


def test_underlines_survive_black_format():
    (stmt,) = parse_script("x = 1", precise=True)
    assert render(stmt, black_format=True, underline=[stmt.value]) == "x = 1\n    ^"


def test_line_numbers_are_aligned_to_the_right():
    lines = render([doc.Pass()] * 10, print_line_numbers=True).split("\n")
    assert (lines[0], lines[-1]) == (" 1 pass", "10 pass")


def test_lines_far_from_every_caret_are_skipped():
    script = parse_script("\n".join("abcdefghi"), precise=True)
    assert render(script, underline=[script[2], script[6]], num_context_lines=1, print_line_numbers=True).split(
        "\n"
    ) == [
        "(... 1 line skipped ...)",
        "2 b",
        "3 c",
        "  ^",
        "4 d",
        "(... 1 line skipped ...)",
        "6 f",
        "7 g",
        "  ^",
        "8 h",
        "(... 1 line skipped ...)",
    ]
