"""Layouts that the parser accepts, what it says of text that it does not, and its limits."""

import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from docsifier import grammar
from docsifier.syntax import doc, parse
from docsifier.syntax.errors import Limits, ParseError
from docsifier.syntax.parse import parse_script
from docsifier.syntax.render import render

both_modes = pytest.mark.parametrize("precise", [False, True], ids=["fast", "precise"])


def refusal(text, **options):
    with pytest.raises(ParseError) as caught:
        parse_script(text, **options)
    return caught.value


@both_modes
@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("", ""),
        ("\ufeffif a:\r\n    b\r\n", "if a:\n    b"),
        ("if a:\r    b\r", "if a:\n    b"),
        ("if a:\n\tb\n\tif c:\n\t\td\n\te", "if a:\n    b\n    if c:\n        d\n    e"),
        ("a\n\fb\n \f\nc", "a\nb\nc"),
        ("    a\n    b", "a\nb"),
        ("x = 1 + \\\n  2", "x = 1 + 2"),
        ("x = a \\\n.b\\\r\n(c)", "x = a.b(c)"),
        ("x = 1 \\\n\ny = 2", "x = 1\ny = 2"),
        ("def \\\n f(a): pass", "def f(a):\n    pass"),
        ("x = 'a\\\nb'", 'x = "ab"'),
        ("f(a,  # one\n\n  b)  # two", "f(a, b)  # one; two"),
        ("if a: b\nelif c: d\nelse: e", "if a:\n    b\nelse:\n    if c:\n        d\n    else:\n        e"),
        ("if a:\n    b\n    # inside\n# outside\nc", "if a:\n    b\n    # inside\n# outside\nc"),
        ("with a, b as c: d", "with a:\n    with b as c:\n        d"),
        ("with (a, b as c,): d", "with a:\n    with b as c:\n        d"),
        ("with (a, b): d", "with a:\n    with b:\n        d"),
        ("with ((a, b)): d", "with ((a, b)):\n    d"),
        ("(a, *b) = (*c, d)", "a, *b = *c, d"),
        ("a += *b, c", "a += (*b, c)"),
        ("x[a,], x[(),], x[()]", "(x[(a,)], x[((),)], x[()])"),
        ("def f[N, M: int](a: N = 1) -> M: pass", "def f[N, M: int](a: N = 1) -> M:\n    pass"),
        ("import " + ".".join("a" * 300), "import " + ".".join("a" * 300)),
    ],
    ids=lambda text: text[:30],
)
def test_other_layouts_read_as_the_plain_one(text, plain, precise):
    assert render(parse_script(text, precise=precise)) == plain


def test_a_repeated_line_has_a_position_of_its_own():
    first, branch = parse_script("x = 1\nif a:\n    x = 1")
    assert (first.position, branch.then[0].position, branch.position) == ((1, 1, 1, 6), (3, 5, 3, 10), (2, 1, 3, 10))


def test_an_error_shows_the_file_the_line_and_a_caret():
    text = "a = 1\n宽 = f(b c)\n"
    assert str(refusal(text).locate(text, "kernel.py")).split("\n") == [
        "kernel.py:2:9: expected ')' or ',', found 'c'",
        "  2 | 宽 = f(b c)",
        "    |          ^",
    ]


@both_modes
@pytest.mark.parametrize(
    ("text", "line", "column", "words"),
    [
        ("if a\n    b", 1, 5, "expected ':', found the end of the line"),
        ("a\nif a:\n", 2, 6, "expected an indented block"),
        ("a\n@b\n", 2, 3, "found the end of the text"),
        ("a\n    b", 2, 5, "no block starts here"),
        ("if a:\n    b\n  c", 3, 3, "matches no enclosing block"),
        ("x = (a,\n b", 1, 5, "never closed"),
        ("x = (a]", 1, 7, "does not match the '('"),
        ("x = a)", 1, 6, "closes nothing"),
        ("x = 'a", 1, 5, "no closing '"),
        ("x = ", 1, 5, "expected an expression"),
        ("x = 1 max_depth", 1, 7, "expected the end of the line"),
        ("if a:\n\tb\n        c", 3, 9, "how wide a tab is"),
        ("x = f'{a b}'", 1, 5, "in this f-string: expected"),
        ("x = f'{a'", 1, 5, "a field of an f-string"),
        ("def f(a=1, b): pass", 1, 12, "without a default"),
        ("f(**a, *b)", 1, 8, "cannot follow '**'"),
        ("a, b += 1", 1, 1, "single target"),
        ("match a:\n    b", 2, 5, "expected a 'case'"),
        ("x = a $ b", 1, 7, "dollar sign"),
        ("x = a\xa0", 1, 5, "no-break space"),
        ("x = \va", 1, 5, "unexpected character"),
        ("x = a \\ b", 1, 7, "reverse solidus"),
        ("x = ｉｆ", 1, 5, "keyword 'if'"),
        ("x = 'a' b'c'", 1, 9, "cannot be joined"),
        ("try:\n    a\nb", 3, 1, "expected 'except' or 'finally'"),
        ("f(a=1, a=2)", 1, 8, "given twice"),
        ("f(a=1, b)", 1, 8, "cannot follow a keyword"),
        ("f(a) = 1", 1, 1, "can be assigned to"),
        ("a + not b", 1, 5, "needs parentheses"),
    ],
)
def test_an_error_says_where_and_what_in_words(text, line, column, words, precise):
    error = refusal(text, precise=precise)
    assert (error.line, error.column) == (line, column)
    assert words in error.message


def test_an_error_in_a_huge_line_shows_only_its_surroundings():
    _, line, carets = str(refusal("x =" + " " * 1_000_000 + "a $ " + "b" * 1_000_000)).split("\n")
    assert len(line) < 200
    assert line[carets.index("^")] == "$"


def test_text_past_the_size_limit_is_refused():
    assert "raise max_size" in refusal("x = 12", limits=Limits(max_size=5)).message


@both_modes
@pytest.mark.parametrize(
    "text", ["x = [[[a]]]", "f(g(h(a)))", "f(g(a))\nif a:\n f(g(a))", "if a:\n if b:\n  if c:\n   d"]
)
def test_nesting_is_read_up_to_the_limit_and_refused_past_it(text, precise):
    assert parse_script(text, precise=precise, limits=Limits(max_depth=3))
    assert "raise max_depth" in refusal(text, precise=precise, limits=Limits(max_depth=2)).message


@pytest.mark.parametrize(
    "text",
    [
        "x = " + ("'" + "a" * 200 + "' ") * 20_000,
        "# note\n" * 20_000 + "x",
        "x = a" + ".b" * 200_000,
        "x = (" + " " * 1_000_000 + "a" + " " * 1_000_000 + ")" + " " * 1_000_000,
        "x = " + "\\\n" * 20_000 + "a",
        "x = '" + "\\\\" * 100_000 + "'",
    ],
    ids=["strings", "comments", "dots", "spaces", "continuations", "escapes"],
)
def test_long_runs_of_one_thing_are_read(text):
    assert parse_script(text)


def test_an_expression_100_000_deep_is_written_and_read_in_a_thread():
    expr = doc.Id("a")
    steps = [
        lambda e: doc.Call(doc.Id("f"), [e]),
        lambda e: doc.UnaryOp("~", e),
        lambda e: doc.BinOp("*", e, doc.Id("b")),
    ]
    for depth in range(100_000):
        expr = steps[depth % 3](expr)

    def there_and_back():
        text = render(expr)
        return render(parse_script(text)) == text

    limit = sys.getrecursionlimit()
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(there_and_back).result()
    assert sys.getrecursionlimit() == limit


@both_modes
def test_2000_nested_statements_are_written_and_read(precise):
    stmt = doc.Pass()
    for _ in range(2000):
        stmt = doc.If(doc.Id("a"), [stmt])
    text = render(stmt, indent_spaces=1, width=88)
    assert render(parse_script(text, precise=precise), indent_spaces=1, width=88) == text


def test_threads_parse_at_once():
    texts = [f"x = f({number}, [a, b])\n" * 50 + "y" for number in range(16)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda text: render(parse_script(text)), texts)) == texts


@pytest.mark.parametrize("damage", ["truncated", "unwritable"])
def test_the_parser_does_without_its_cache(damage, tmp_path, monkeypatch):
    shutil.copytree(Path(grammar.__file__).parent, tmp_path / "grammar", ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setattr(grammar, "__file__", str(tmp_path / "grammar/__init__.py"))
    monkeypatch.setattr(parse, "_parser", parse._parser.__wrapped__)
    if damage == "truncated":
        parse_script("x")
        (cache,) = (tmp_path / "grammar/__pycache__").iterdir()
        cache.write_bytes(cache.read_bytes()[:200])
    else:
        (tmp_path / "grammar/__pycache__").touch()
    assert render(parse_script("f(x)")) == "f(x)"
