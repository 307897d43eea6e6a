"""Broken IR always prints."""

import ast
import dataclasses

import pytest

import docsifier as ds
from docsifier import doc
from toy import Add, Box, Func, Let, Mul, Num, Print, Set, Var, While, sweet, toy

x, y = Var("x"), Var("y")
once = Let(Num(1), x, x)

SCOPE_FAULTS = {
    "free": (Add(x, Num(1)), ["free"]),
    "undefined": (Add(ds.FreeName("q"), Num(1)), ["undefined"]),
    "early in its own value": (Let(x, x, x), ["early"]),
    "early in a sibling": ((Print(x), Set(Num(1), x)), ["early"]),
    "escaped from a let": (Add(once, x), ["escaped"]),
    "escaped from a loop": ((While(Num(1), (Set(Num(1), x),)), Print(x)), ["escaped"]),
    "twice, nested": (Let(Num(1), x, Let(Num(2), x, x)), ["redefined"]),
    "twice, by sharing": (Add(once, once), ["redefined"]),
    "twice, as parameters": (Func("f", (x, x), (Print(x),)), ["redefined"]),
    "several": ((Print(Add(x, y)), Set(Num(1), x), Set(Num(2), x)), ["early", "free", "redefined"]),
}


@pytest.mark.parametrize("dialect", [toy, sweet], ids=["generic", "sugar"])
@pytest.mark.parametrize(("ir", "kinds"), SCOPE_FAULTS.values(), ids=SCOPE_FAULTS)
def test_scope_faults_are_marked_and_survive_the_round_trip(ir, kinds, dialect):
    text = ds.script(ir, dialect, strict=True)
    again = ds.parse(text, dialect)
    assert "# fault: " in text and ast.parse(text)
    assert ds.equal(again, ir) and ds.script(again, dialect) == text
    assert sorted(each.kind for each in ds.verify(ir)) == sorted(each.kind for each in ds.verify(again)) == kinds


def test_the_mark_is_on_the_line_at_fault():
    ir = (While(Num(1), (Set(Num(1), x), Print(x))), Print(Add(x, Num(2))))
    assert ds.script(ir, sweet).splitlines() == [
        'x = toy.Var("x")',
        "while 1:",
        "    x = 1",
        "    print(x)",
        "print(x + 2)  # fault: 'x' is used outside the scope that defines it",
    ]
    assert str(ds.verify(ir)[0]) == "<root>[1].value.a: 'x' is used outside the scope that defines it"


def test_verify_says_where_the_block_of_an_escaped_name_ends():
    ir = ds.parse("while 1:\n    x = 1\nprint(2 + x)", sweet, spans=True, filename="f")
    assert [str(each) for each in ds.verify(ir)] == [
        "f:3:11: 'x' is not defined here; the block that defined it ends on line 2"
    ]


def without(node, field):
    object.__delattr__(node, field)
    return node


def cyclic():
    node = Add(Num(1), Num(2))
    object.__setattr__(node, "b", Mul(node, Num(3)))
    return node


def self_containing_list():
    items = [Num(1)]
    items.append(items)
    return Box(items)


MALFORMED = {
    "None": (Add(None, Num(1)), "toy.Add(ds.raw(None), 1)", "Add.a should hold Expr, not None"),
    "wrong type": (Num("one"), 'toy.Num(ds.raw("one"))', "Num.value should hold int or float, not str"),
    "statement": (Add(Print(Num(1)), Num(2)), "toy.Add(toy.Print(1), 2)", "Add.a should hold Expr, not Print"),
    "missing": (without(Add(Num(1), Num(2)), "b"), "toy.Add(1, ds.Missing())", "Add.b is missing"),
    "cycle": (cyclic(), "(1 + toy.Mul(ds.Cycle(2), 3))", "Mul.a leads back to something that contains it"),
    "list cycle": (self_containing_list(), "toy.Box([ds.node(1), ds.Cycle(0)])", "Box.content leads back"),
}


@pytest.mark.parametrize(("bad", "printed", "problem"), MALFORMED.values(), ids=MALFORMED)
def test_only_the_malformed_node_goes_generic(bad, printed, problem):
    ir = While(Num(1), (Print(Mul(bad, Num(5))), Print(Num(6))))
    text = ds.script(ir, sweet)
    first, second, third = text.splitlines()
    assert (first, third) == ("while 1:", "    print(6)")
    assert second.startswith(f"    print({printed} * 5)  # fault: {problem}")
    assert ds.equal(ds.parse(text, sweet), ir)
    assert len(ds.verify(ir)) == 1 and len(repr(ir)) <= 160
    with pytest.raises(ds.MalformedError, match=problem):
        ds.script(ir, sweet, strict=True)


def test_an_empty_body_prints_and_reads_back():
    assert ds.script(While(Num(1), ()), sweet, strict=True) == "while 1:\n    pass"
    ds.assert_roundtrip(While(Num(1), ()), sweet)


def test_mismatched_lengths_are_found_by_annotation_or_by_a_check():
    lists = ds.Dialect("lists")

    @lists.node
    class Zip:
        names: list[str]
        values: list[int]
        bounds: tuple[int, int] = (0, 1)

    lists.checks(Zip)(lambda node: None if len(node.names) == len(node.values) else "one value for each name")
    lists.prints(Zip)(lambda node, d: doc.Dict(list(zip(d.each(node.names), d.each(node.values), strict=False))))
    assert ds.script(Zip(["a"], [1])) == '{"a": 1}'
    assert ds.script(Zip(["a", "b"], [1])).endswith("  # fault: Zip: one value for each name")
    assert "# fault: Zip.bounds should have 2 items, not 1" in ds.script(Zip([], [], (1,)))


def test_a_node_s_own_special_methods_are_never_called():
    def refuse(*_):
        raise RuntimeError("called")

    hostile = ds.Dialect("hostile")
    methods = dict.fromkeys(["__eq__", "__ne__", "__hash__", "__bool__", "__len__", "__repr__", "__str__"], refuse)
    name = hostile.register(type("Name", (), methods), {"hint": ds.Hint[str]}, variable=True)
    bind = hostile.register(type("Bind", (), methods), {"var": ds.Def[name], "body": ds.Scoped[list[object]]})
    variable, ir = name(), bind()
    variable.hint, ir.var = "v", variable
    ir.body = [variable, {"k": variable}]
    ds.assert_roundtrip(ir)
    assert ds.verify(ir) == [] and len(list(ds.walk(ir))) == 2 and ds.rewrite(ir, lambda node: node) is ir
    assert "^" in ds.script(ir, obj_to_underline=[variable], obj_to_annotate=[(ir, "here")])
    assert "<Opaque>" in ds.script(Box(type("Opaque", (), methods)()))


def test_an_attribute_that_raises_counts_as_missing():
    @dataclasses.dataclass
    class Lazy:
        value: int

    Lazy.value = property(lambda self: 1 // 0, lambda self, value: None)
    assert "ds.Missing()" in ds.script(Box(Lazy(1)))


def failing(before_raising):
    more = ds.Dialect("more", includes=[sweet])

    @more.prints(Mul)
    def print_mul(node, d):
        before_raising(node, d)
        raise KeyError("oops")

    return more


def test_a_rule_that_raises_is_rolled_back():
    def make_a_mess(node, d):
        d.define(object(), d.root, "x")
        d.metadata(b"a" * 99)
        d.emit(doc.Comment("stray"))
        d.root.on_exit(lambda: d.header.append(doc.Comment("stray")))
        d.frame(token="left open").__enter__()
        d(node.a)

    ir = (Print(Mul(y, Box(b"b" * 99))), Set(Num(1), x))
    assert ds.script(ir, failing(make_a_mess), show_meta=False).splitlines()[:3] == [
        'y = toy.Var("y")',
        'print(toy.Mul(y, toy.Box(metadata["bytes"][0])))'
        "  # fault: the rule for Mul raised KeyError('oops'); 'y' is free: nothing defines it",
        "x = 1",
    ]
    with pytest.raises(KeyError, match="oops"):
        ds.script(ir, failing(make_a_mess), strict=True)


@pytest.mark.parametrize("visit_first", [True, False])
def test_nested_failures_stay_linear(visit_first):
    calls = []
    dialect = failing(lambda node, d: calls.append(d(node.a) if visit_first else None))
    dialect.prints(Num)(lambda node, d: calls.append(None))
    ir = Num(0)
    for _ in range(300):
        ir = Mul(Add(ir, Num(1)), Num(2))
    assert ds.equal(ds.parse(ds.script(ir, dialect), sweet), ir)
    assert len(calls) < 10 * 300


@pytest.mark.parametrize(
    "garbage",
    [42, doc.BinOp("+", 1, 2), doc.BinOp("?", doc.Id("a"), doc.Id("b")), doc.Id(None), doc.List([doc.Pass()])],
    ids=repr,
)
def test_a_rule_that_returns_no_proper_doc_has_failed(garbage):
    more = ds.Dialect("more", includes=[sweet])
    more.prints(Mul)(lambda node, d: garbage)
    text = ds.script(Add(Mul(Num(1), Num(2)), Num(3)), more)
    assert text.startswith("toy.Mul(1, 2) + 3  # fault: the rule for Mul raised TypeError")


def test_a_read_rule_that_raises_gives_a_parse_error():
    with pytest.raises(ds.ParseError, match=r"2:5: cannot read this: TypeError"):
        ds.parse("while 1:\n    print(1, 2)", sweet)
