"""What a diff finds, in a user's dialect and in TVMScript."""

import base64
import dataclasses
import itertools
import struct
from pathlib import Path

import pytest

import docsifier as ds
from docsifier.dialects.tvmscript.constants import Tensor
from toy import Add, Box, Func, Let, Mul, Num, Print, Program, Set, Var, While, sweet

CORPUS = Path(__file__).parents[2] / "data" / "corpus"


def dump(name, *edits):
    text = (CORPUS / "tvm-0.27" / f"{name}.tvmscript").read_text("utf-8")
    for old, new in edits:
        assert old in text
        text = text.replace(old, new)
    return ds.parse(text)


def summary(report):
    return [(change.kind, change.function) for change in report.changes]


def chain(operators):
    lines = [f"    lv{at + 1} = R.{operator}(lv{at})" for at, operator in enumerate(operators)]
    return ds.parse("\n".join(["@R.function", "def main(lv0: R.Tensor):", *lines, f"    return lv{len(lines)}"]))


def function(name, *numbers):
    x = Var("x")
    return Func(name, (x,), tuple(Print(Add(x, Num(number))) for number in numbers))


def test_a_diff_is_falsy_exactly_when_the_dumps_are_equal():
    files = sorted(CORPUS.glob("tvm-0.27/[krt]*/*.tvmscript"))
    first, second = ([ds.parse(file.read_text("utf-8")) for file in files] for _ in range(2))
    for a, b in itertools.product(first, second):
        report = ds.diff(a, b)
        assert bool(report) == (not ds.equal(a, b))
        for change in report.changes:
            assert change.kind == "inserted" or change.before_path.get(a) is change.before
            assert change.kind == "removed" or change.after_path.get(b) is change.after


def test_renaming_is_no_change():
    report = ds.diff(dump("te/matmul"), dump("te/matmul", ("v_i", "row"), ("A[", "lhs["), ("A:", "lhs:")))
    assert (bool(report), report.changes, str(report)) == (False, [], "")


@pytest.mark.parametrize("operators", [["exp"], ["exp", "abs", "tanh"]])
@pytest.mark.parametrize("length", [30, 1000])
def test_an_insertion_in_a_chain_is_one_binding_and_one_use(operators, length):
    before = (operators * length)[:length]
    report = ds.diff(chain(before), chain([*before[:17], "negative", *before[17:]]))
    assert summary(report) == [("inserted", "main"), ("replaced", "main")]
    assert [str(change.after_path) for change in report.changes] == ["<root>.body[17]", "<root>.body[18].value.args[0]"]
    assert len(str(report).splitlines()) == 8


def test_a_long_block_is_inserted_without_disturbing_the_rest():
    before = [f"op{at}" for at in range(300)]
    report = ds.diff(chain(before), chain([*before[:50], *(f"new{at}" for at in range(200)), *before[50:]]))
    assert [change.kind for change in report.changes] == ["inserted"] * 200 + ["replaced"]


def test_an_insertion_in_nested_lets_is_as_short():
    def lets(numbers):
        names = [Var("v") for _ in range(len(numbers) + 1)]
        body = names[-1]
        for at in reversed(range(len(numbers))):
            body = Let(Add(names[at], Num(numbers[at])), names[at + 1], body)
        return body

    report = ds.diff(lets([1] * 1000), lets([1] * 500 + [2] + [1] * 500))
    assert [change.kind for change in report.changes] == ["inserted", "replaced"]
    assert len(str(report)) < 2000


def test_a_moved_statement_leaves_its_uses_alone():
    def program(order):
        a, b = Var("a"), Var("b")
        body = [Set(Num(1), a), Print(Num(7)), Print(Num(8)), Print(Num(9)), Set(Num(2), b), Print(Add(a, b)), Print(a)]
        return Func("f", (), tuple(body[at] for at in order))

    assert summary(ds.diff(program(range(7)), program([1, 2, 3, 4, 0, 5, 6]))) == [("removed", "f"), ("inserted", "f")]


def test_swapped_operands_are_a_change():
    x, y = Var("x"), Var("y")
    report = ds.diff(Func("f", (x, y), (Print(Add(x, y)),)), Func("f", (x, y), (Print(Add(y, x)),)))
    assert [str(change.after_path) for change in report.changes] == ["<root>.body[0].value"]


def test_a_new_parameter_leaves_the_uses_of_the_others_alone():
    x, y, z = Var("x"), Var("y"), Var("z")
    body = (Print(Add(x, y)), Print(Mul(y, x)))
    (change,) = ds.diff(Func("f", (x, y), body), Func("f", (z, x, y), body)).changes
    assert (change.kind, change.after) == ("inserted", z)


def test_a_loop_put_around_a_body_is_one_change():
    body = (Print(Num(1)), Print(Num(2)))
    plain, wrapped = Func("f", (), body), Func("f", (), (While(Num(0), body),))
    assert summary(ds.diff(plain, wrapped)) == [("inserted", "f")]
    assert summary(ds.diff(wrapped, plain)) == [("removed", "f")]


def test_a_statement_beside_a_lone_loop_is_one_change():
    loop = While(Num(0), (Print(Num(1)), Print(Num(2))))
    (change,) = ds.diff(Func("f", (), (loop,)), Func("f", (), (Print(Num(1)), loop))).changes
    assert (change.kind, str(change.after_path)) == ("inserted", "<root>.body[0]")


def test_functions_are_matched_by_name_in_any_order():
    before = Program((function("f", 1), function("g", 2), function("old", 3, 4, 5)))
    after = Program((Func("new", (), ()), function("g", 1), function("f", 1)))
    assert sorted(summary(ds.diff(before, after))) == [("inserted", "new"), ("removed", "old"), ("replaced", "g")]


def test_a_renamed_function_is_a_single_change_though_it_has_callers():
    (change,) = ds.diff(dump("kernel/subroutine"), dump("kernel/subroutine", ("clamp", "limit"))).changes
    assert (change.function, change.before, change.after, change.note) == (
        "limit",
        "clamp",
        "limit",
        "renamed from clamp",
    )


def test_a_function_renamed_and_edited_is_two_changes():
    report = ds.diff(Program((function("f", *range(20)),)), Program((function("g", *range(19), 77),)))
    assert summary(report) == [("replaced", "g")] * 2
    assert len(report.only("f").changes) == len(report.only("g").changes) == 2


def test_a_dict_of_functions_is_a_module_too():
    (change,) = ds.diff(
        {"a": function("", 1), "b": function("", 2)}, {"b": function("", 2), "c": function("", 1)}
    ).changes
    assert (change.function, change.note) == ("c", "renamed from a")


@pytest.mark.parametrize(
    ("old", "new"),
    [(1, 1.0), (1, True), (0.0, -0.0), ([1], (1,)), ({"a": 1}, {"b": 1}), ({1, 2}, {1, 3}), ({1}, frozenset({1})),
     (b"a", b"b"), (None, Num(1)), (object(), object()), ({Num(1): 2}, {Num(1): 3}), ({"a": [1]}, {"a": [1, 2]})],
)  # fmt: skip
def test_whatever_equal_counts_is_found_where_it_is(old, new):
    report = ds.diff(Print(Box(old)), Print(Box(new)))
    assert [change.after_path.steps[:1] for change in report.changes] == [(("attr", "value"),)]
    assert [line[0] for line in str(report).splitlines() if line[0] in "-+"] == ["-", "+"]
    assert not ds.diff(Box(old), Box(old))


def test_the_report_says_which_tensor_differs_and_where():
    def other(node):
        if isinstance(node, Tensor) and node.dtype == "int64":
            return ds.replace(node, data=node.data[:8] + struct.pack("<q", 99))

    before = dump("relax/constants")
    report = ds.diff(before, ds.rewrite(before, other))
    (change,) = report.changes
    old = struct.unpack("<2q", change.before.data)[1]
    assert change.note == f"int64 tensor of shape (2,): 1 of 2 elements differs at [1]: {old} became 99"
    assert change.note in str(report)
    assert base64.b64encode(change.after.data).decode() not in str(report)


def test_a_constant_keeps_its_number_in_the_module():
    def module(second):
        template = ds.parse("@I.ir_module\nclass Module:\n" + "".join(
            f"    @R.function\n    def {name}():\n        return R.abs({name}_weight)\n" for name in "fg"
        ))  # fmt: skip
        weights = {"f_weight": Tensor("int8", (1,), b"\1"), "g_weight": Tensor("int8", (1,), second)}
        return ds.rewrite(template, lambda node: weights[node.name] if isinstance(node, ds.FreeName) else None)

    assert '+     return R.abs(metadata["ir.GenericConst"][1])' in str(ds.diff(module(b"\2"), module(b"\3")))


def test_arrays_are_compared_by_content():
    numpy = pytest.importorskip("numpy")
    old = numpy.full((2, 3), 0.1, "float32")
    new = old.copy()
    assert not ds.diff(Box(old), Box(new))
    new[1, 1:] = 99
    note = "float32 tensor of shape (2, 3): 2 of 6 elements differ, the first at [1, 1]: 0.1 became 99.0"
    assert [change.note for change in ds.diff(Box(old), Box(new)).changes] == [note]


def test_a_digest_is_no_change_beside_one_that_is():
    weight = Tensor("int8", (1,), b"\1")
    report = ds.diff([Box(weight), Num(1)], [Box(ds.Digest(ds.fingerprint(weight))), Num(2)])
    assert [str(change.after_path) for change in report.changes] == ["<root>[1]"]


def test_omitted_constants_are_not_claimed_to_be_the_same():
    whole = dump("relax/constants")
    a, b = (ds.parse(ds.script(whole, show_meta=False)) for _ in range(2))
    report = ds.diff(a, b)
    assert not report
    assert str(report) == report.stat() == "3 omitted constants: contents not compared"
    notes = [change.note for change in ds.diff(whole, a).changes]
    assert len(notes) == 3
    assert all(note.endswith("contents not compared") for note in notes)


def test_very_deep_ir_is_compared():
    def tower(x, y, leaf):
        for _ in range(10_000):
            leaf = Add(leaf, x)
        return Func("f", (x, y), (Print(leaf),))

    x, y = Var("x"), Var("y")
    (change,) = ds.diff(tower(x, y, x), tower(x, y, y)).changes
    assert (change.before, change.after, len(change.after_path.steps)) == (x, y, 10_003)


def test_a_dag_is_not_unfolded():
    def doubled(leaf):
        for _ in range(200):
            leaf = Add(leaf, leaf)
        return Print(leaf)

    assert len(ds.diff(doubled(Num(1)), doubled(Num(2))).changes) == 1


def test_cyclic_and_malformed_ir_is_compared():
    def loop(number):
        items = [Num(number)]
        items.append(Box(items))
        return items[1]

    assert not ds.diff(loop(1), loop(1))
    assert [str(change.after_path) for change in ds.diff(loop(1), loop(2)).changes] == ["<root>.content[0]"]
    assert "None" in str(ds.diff(While(Num(1), (Print(Num(1)),)), While(Num(1), None), sweet))


def test_a_nodes_own_methods_are_never_called():
    @dataclasses.dataclass(eq=False)
    class Hostile:
        value: object

        def refuse(self, *_):
            raise RuntimeError

        __eq__ = __hash__ = __bool__ = __repr__ = refuse

    report = ds.diff([Hostile(Hostile(1))], [Hostile(Hostile(2))])
    assert [str(change.after_path) for change in report.changes] == ["<root>[0].value"]
    assert "value=2" in str(report)


def test_live_tvm_modules_are_compared_as_tvm_would():
    tvm = pytest.importorskip("tvm")
    import tvm_ffi

    text = (CORPUS / "tvm-0.27" / "relax" / "mlp.tvmscript").read_text("utf-8")
    a, b, c = (tvm.script.from_source(each) for each in (text, text.replace("lv", "t"), text.replace("nn.relu", "abs")))
    assert (tvm_ffi.structural_equal(a, b), tvm_ffi.structural_equal(a, c)) == (True, False)
    assert not ds.diff(a, b)
    assert summary(ds.diff(a, c)) == [("replaced", "forward")] * text.count("nn.relu")


def test_a_list_may_stand_for_a_tuple_in_a_field():
    x, y = Var("x"), Var("y")
    before = Func("f", (x, y), (While(x, (Print(x), Print(y))), Print(Num(1))))
    after = Func("f", [x, y], [While(x, [Print(x), Print(y)]), Print(Num(1))])
    assert not ds.diff(before, after)
    after.body[0].body[1] = Print(x)
    assert [str(change.after_path) for change in ds.diff(before, after).changes] == ["<root>.body[0].body[1].value"]
