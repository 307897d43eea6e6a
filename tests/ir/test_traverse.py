import pytest

import docsifier as ds
from toy import Add, Box, Let, Mul, Num, Var


def test_walk_gives_each_node_once_parents_first():
    x, one = Var("x"), Num(1)
    body = Add(x, one)
    let = Let(one, x, body)
    assert [id(node) for node in ds.walk(let)] == [id(let), id(one), id(x), id(body)]


def test_rewrite_keeps_what_it_does_not_change():
    untouched = Mul(Num(2), Num(3))
    span = ds.Span("f", 1, 1, 1, 9)
    before = Add(untouched, Num(1), span=span)
    after = ds.rewrite(before, lambda node: Num(9) if node == Num(1) else None)
    assert (after.a, after.b, after.span) == (untouched, Num(9), span) and after.a is untouched
    assert ds.rewrite(before, lambda node: node) is before


def test_rewrite_keeps_sharing_and_replaces_a_variable_everywhere():
    x = Var("x")
    shared = Add(x, x)
    after = ds.rewrite(Let(Num(1), x, Mul(shared, shared)), lambda node: Var("y") if node is x else node)
    assert after.body.a is after.body.b and after.body.a.a is after.var and after.var.name == "y"


def test_rewrite_goes_through_containers():
    after = ds.rewrite(Box({"k": [(Num(1),)]}), lambda node: Num(2) if isinstance(node, Num) else node)
    assert after.content == {"k": [(Num(2),)]}


def test_paths_lead_to_values_and_read_back_from_their_text():
    ir = Box({"a b": [Num(1), Num(2)]})
    path = ds.Path().attr("content").item("a b").item(1).attr("value")
    assert str(path) == '<root>.content["a b"][1].value'
    assert ds.Path.parse(str(path)) == path and path.get(ir) == 2
    with pytest.raises(LookupError, match=r"<root>\.nope"):
        ds.Path.parse("nope.value").get(ir)
    with pytest.raises(ValueError, match="not an access path"):
        ds.Path.parse("a..b")


def test_replace_names_a_field_that_does_not_exist():
    with pytest.raises(TypeError, match="no field 'c'"):
        ds.replace(Add(Num(1), Num(2)), c=3)
