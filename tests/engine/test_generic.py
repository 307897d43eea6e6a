import collections
import dataclasses
import enum
import struct
import sys
import typing
from fractions import Fraction

import attrs
import numpy as np
import pytest

import docsifier as ds
from docsifier.dialects import tvmscript as ts
from toy import Add, Box, Func, Let, Mul, Num, Print, Program, Set, Var, While, sweet, toy


def program():
    n, x, y = Var("n"), Var("x"), Var("x")
    loop = While(x, (Set(Let(x, y, Mul(y, n)), Var("z")), Print(Add(x, Num(1)))))
    return Program((Func("f", (n,), (Set(Num(0), x), loop)),))


def read_back(value, dialect=toy):
    return ds.parse(ds.script(Box(value), dialect, strict=True), dialect).content


def test_declarations_alone_give_a_readable_form():
    assert ds.script(program()).splitlines() == [
        "with toy.Program((...,)):",
        '    with toy.Func(name="f", params=((n := toy.Var("n")),), body=(...,)):',
        '        toy.Set(toy.Num(0), (x := toy.Var("x")))',
        "        with toy.While(x, (...,)):",
        '            toy.Set(toy.Let(value=x, var=(x_1 := toy.Var("x")), body=toy.Mul(x_1, n)), (z := toy.Var("z")))',
        "            toy.Print(toy.Add(x, toy.Num(1)))",
    ]
    ds.assert_roundtrip(program(), toy)


def test_sugar_and_generic_form_mix():
    text = ds.script(program(), sweet)
    assert "with toy.Func(" in text and "while x:" in text and "body=x_1 * n" in text and "print(x + 1)" in text
    assert ds.equal(ds.parse(text, sweet), program())
    assert ds.equal(ds.parse("toy.Mul(1 + toy.Num(2), b=3)", sweet), Mul(Add(Num(1), Num(2)), Num(3)))


def test_a_literal_is_a_plain_value_or_sugar_as_the_annotation_says():
    for ir in (Box(1), Box(Num(1)), Box([1, Num(1)]), Add(1, Num(1))):
        assert ds.equal(ds.parse(ds.script(ir, sweet), sweet), ir)
    assert ds.script(Box([1, Num(1)]), sweet) == "toy.Box([1, ds.node(1)])"


class Colour(enum.Enum):
    RED = 1


class Access(enum.IntFlag):
    READ = 1
    WRITE = 2


VALUES = [None, True, -7, 2**64 - 1, -(10**5000), 1e300, 5e-324, 1 - 2j, ..., b"\x00\xff'", bytes(range(256))]
VALUES += [
    "",
    "\"'\\\n\r\t\0",
    "\ud800 \udfff",
    "变量 é\xa0\u2028😀",
    "\xc3\xaf",
    "# no",
    "é".encode().decode("latin-1"),
]
VALUES += [
    (),
    (1,),
    [],
    [[1], (2, 3)],
    {},
    {1: {"a": None}, (2, 3): b""},
    set(),
    {3, "a", (1,)},
    frozenset({1}),
    bytearray(3),
]


@pytest.mark.parametrize("dialect", [toy, sweet, [toy, ts.dialect]], ids=["toy", "sweet", "composed"])
@pytest.mark.parametrize("value", VALUES, ids=range(len(VALUES)))
def test_plain_values_come_back_exactly(value, dialect):
    again = read_back(value, dialect)
    assert again == value and type(again) is type(value)


@pytest.mark.parametrize(
    "bits", ["7ff8000000000000", "fff8000000000000", "7ff8000000abcdef", "8000000000000000", "fff0000000000000"]
)
def test_floats_come_back_bit_for_bit(bits):
    assert struct.pack(">d", read_back(struct.unpack(">d", bytes.fromhex(bits))[0])).hex() == bits


def test_sets_print_in_a_stable_order():
    assert ds.script(Box({"b", "a", "c"})) == 'toy.Box({"a", "b", "c"})'


def test_enums_are_found_in_annotations_or_registered():
    paint = ds.Dialect("paint")
    paint.register(Access)

    @paint.node
    class Pixel:
        colour: Colour
        access: object

    assert ds.script(Pixel(Colour.RED, Access.READ)) == "paint.Pixel(paint.Colour.RED, paint.Access.READ)"
    again = ds.parse(ds.script(Pixel(Colour.RED, Access.READ | Access.WRITE)), paint)
    assert again.colour is Colour.RED and again.access is Access.READ | Access.WRITE
    ds.assert_roundtrip(Box(Colour.RED))


def test_classes_that_the_user_does_not_own_can_be_registered():
    @dataclasses.dataclass
    class Mutable:
        items: list[object]
        doubled: int = 0
        cache: int = dataclasses.field(init=False, default=0)

        def __post_init__(self):
            self.doubled *= 2

    class Pair(typing.NamedTuple):
        left: object
        right: object = None

    @attrs.frozen
    class Frozen:
        _hidden: int

    class Plain:
        def __init__(self, text):
            self.name = text

    class Binder:
        __slots__ = ("body", "var")

    other = ds.Dialect("other")
    Untyped = collections.namedtuple("Untyped", "a")
    for cls in (Mutable, Pair, Frozen, Untyped):
        other.register(cls)
    other.register(Plain, {"name": ds.Hint[str]}, variable=True)
    other.register(Binder, {"var": ds.Def[Plain], "body": ds.Scoped[object]})
    binder = Binder()
    binder.var = Plain("p")
    binder.body = Mutable([Pair(binder.var), Frozen(3), Untyped(4)], 5)
    binder.body.cache = 7

    again = ds.parse(ds.script(binder, strict=True), other)
    assert again.body.items == [Pair(again.var), Frozen(3), Untyped(4)]
    assert (again.var.name, again.body.doubled, again.body.cache) == ("p", 10, 7)
    assert ds.verify(again) == []
    with pytest.raises(TypeError, match="pass its fields"):
        other.register(Fraction)


def test_an_unregistered_dataclass_prints_by_its_fields():
    @dataclasses.dataclass
    class Point:
        x: int
        y: object

    assert ds.script(Box(Point(1, Num(2)))) == 'toy.Box(ds.Record("Point", x=1, y=toy.Num(2)))'
    ds.assert_roundtrip(Box(Point(1, Num(2))))
    ds.assert_roundtrip(Point(1, [2]))


def test_globals_can_be_used_before_they_are_defined():
    calls = ds.Dialect("calls", includes=[toy])

    @calls.node(statement=True)
    class Def:
        symbol: ds.Global[Var]
        body: ds.Scoped[object]

    even, odd = Var("even"), Var("odd")
    module = Box((Def(even, Add(odd, Num(1))), Def(odd, even)))
    assert ds.verify(module) == [] and "fault" not in ds.script(module)
    ds.assert_roundtrip(module)


def test_exported_variables_outlive_their_body_and_others_do_not():
    blocks = ds.Dialect("blocks", includes=[toy])

    @blocks.node(statement=True)
    class Block:
        body: ds.Scoped[tuple[Set, ...]]
        outputs: ds.Export[tuple[Var, ...]]

    x, y = Var("x"), Var("y")
    block = Block((Set(Num(1), x), Set(x, y)), (y,))
    assert ds.verify((block, Print(y))) == []
    assert [each.kind for each in ds.verify((block, Print(x)))] == ["escaped"]
    for ir in ((block, Print(y)), (block, Print(x))):
        ds.assert_roundtrip(ir)


def test_a_role_inside_a_pair_is_refused():
    pairs = ds.Dialect("pairs")

    @pairs.node
    class LetStar:
        bindings: list[tuple[ds.Def[Var], object]]

    with pytest.raises(TypeError, match="make that pair a node"):
        ds.script(LetStar([]))


def test_two_dialects_share_a_module():
    function = ds.parse("@T.prim_func\ndef f(n: T.int32):\n    T.evaluate(n + 1)")
    ir = ds.replace(function, body=(ts.Evaluate(ts.call("T.use", Add(function.params[0], Num(2)))),))
    text = ds.script(ir, strict=True)
    assert "T.use(toy.Add(n, toy.Num(2)))" in text
    assert ds.equal(ds.parse(text, [ts.dialect, toy]), ir)


@pytest.mark.parametrize("dialects", [[sweet, ts.dialect], [ts.dialect, sweet]], ids=["toy first", "TVMScript first"])
def test_dialects_with_the_same_sugar_each_keep_their_own(dialects):
    function = ds.parse("@T.prim_func\ndef f(n: T.int32):\n    T.evaluate(n + 1)")
    guest = Add(Mul(Num(2), Num(3)), Box(ts.BinaryOp("+", ts.Const(4), ts.Const(5))))
    ir = Box(ds.replace(function, body=(*function.body, ts.Evaluate(ts.call("T.use", guest)))))
    text = ds.script(ir, sweet, strict=True)
    assert "T.evaluate(n + 1)" in text and "T.use(toy.Add(2 * 3, toy.Box(ts.BinaryOp(" in text
    assert ds.equal(ds.parse(text, dialects), ir)


def test_a_dialect_can_go_by_another_prefix():
    text = ds.script(Add(Num(1), Num(2)), prefixes={"toy": "t"})
    assert text == "# import toy as t\nt.Add(t.Num(1), t.Num(2))"
    assert ds.parse(text, toy) == Add(Num(1), Num(2))


@pytest.mark.parametrize(
    "ir", [(Set(Num(1), Var("x")),), [Print(Num(1)), Print(Num(2))], (Num(1), 2), [], None, 1, "s"], ids=repr
)
def test_any_root_reads_back(ir):
    for dialect in (toy, sweet, None if not list(ds.walk(ir)) else toy):
        again = ds.parse(ds.script(ir, dialect), dialect)
        assert ds.equal(again, ir) and type(again) is type(ir)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("toy.Ad(1)", "1:1: the toy dialect has nothing called 'toy.Ad'; did you mean 'toy.Add'?"),
        ("toy.Num()", "1:1: toy.Num needs its field 'value'"),
        ("toy.Num(1, 2)", "1:12: toy.Num has only these fields: value"),
        ("toy.Num(valu=1)", "1:14: toy.Num has no field 'valu'; did you mean 'value'?"),
        ("toy.Box(1 + 2)", "1:9: the toy dialect has no operator '+'"),
        ("toy.Box((x := 1))", "1:10: ':=' defines a variable"),
        ("toy.Box(ds.shared(1))", "1:9: no finished ds.share(1)"),
        ("ds.share(1, toy.Box(ds.shared(1)))", "1:21: no finished ds.share(1)"),
        ("with toy.Print(...):\n    toy.Num(1)\n    toy.Num(2)", "1:6: this body must hold exactly one node"),
        ("# nothing", "1:1: there is no program"),
    ],
)
def test_errors_say_where_and_what(text, message):
    with pytest.raises(ds.ParseError) as error:
        ds.parse(text, toy, filename="f.toy")
    assert str(error.value).startswith(f"f.toy:{message}")


def test_nothing_that_a_text_names_is_imported_or_called(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "trap.py").write_text("open('ran', 'w')")
    texts = ["import trap\ntrap.Thing()", "open('ran', 'w')", "__import__('trap')", 'ds.Record("trap.Thing", a=1)']
    texts.append('metadata = ds.metadata({"trap.Thing": [1]}, version=1)\ntoy.Box(metadata["trap.Thing"][0])')
    for text in texts:
        for dialect in (toy, None):
            try:
                ds.script(ds.parse(text, dialect))
            except ds.ParseError:
                continue
    assert "trap" not in sys.modules and not (tmp_path / "ran").exists()


ARRAYS = [
    np.arange(6, dtype=">i2").reshape(2, 3).T,
    np.array(np.nan),
    np.zeros((0, 3)),
    np.array(["é"]),
    np.float16(1.5),
]
ARRAYS += [np.array([(1, 2.5)], dtype=[("a", "i1"), ("b", "f4")]), np.array([True])]


@pytest.mark.parametrize("array", ARRAYS, ids=range(len(ARRAYS)))
def test_arrays_come_back_exactly(array):
    again = read_back(array)
    assert (type(again), again.dtype, again.shape, again.tobytes()) == (
        type(array),
        array.dtype,
        array.shape,
        array.tobytes(),
    )


def test_big_values_are_pooled_by_content():
    text = ds.script(Box([np.arange(9), np.arange(9), np.arange(8), bytes(99), bytes(99)]))
    arrays = ", ".join(f'metadata["numpy.ndarray"][{index}]' for index in (0, 0, 1))
    assert text.endswith(f'toy.Box([{arrays}, metadata["bytes"][0], metadata["bytes"][0]])')


def test_omitted_metadata_reads_as_unknown_and_never_as_another_entry():
    omitted = ds.parse(ds.script(Box(bytes(99)), show_meta=False), toy)
    assert omitted.content == ds.Unknown("bytes", 0)
    ds.assert_roundtrip(Box([omitted, b"x" * 99]))


def test_a_codec_stores_another_type_and_text_without_it_stays_whole():
    class Ratio(Fraction):
        pass

    exact = ds.Dialect("exact", includes=[toy])
    exact.codec(Ratio, lambda value: (value.numerator, value.denominator), lambda pair: Ratio(*pair), name="ratio")
    assert type(read_back(Ratio(1, 3), exact)) is Ratio
    text = ds.script(Box(Ratio(1, 3)), exact)
    assert ds.parse(text, toy).content == ds.Stored("ratio", (1, 3))
    assert ds.script(ds.parse(text, toy)) == text and ds.equal(ds.parse(text, toy), Box(Ratio(1, 3)))


def test_a_value_with_no_codec_prints_a_summary_and_reads_as_unknown():
    for value, key in ((Fraction(1, 3), "fractions.Fraction"), (np.array([None]), "numpy.ndarray")):
        unknown = read_back(value)
        assert (type(unknown), unknown.type_key, unknown.summary) == (ds.Unknown, key, repr(value))
        ds.assert_roundtrip(Box(unknown))


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ('{"bytes": [ds.base64("%")]}, version=1', "not valid base64"),
        ('{"bytes": [99999999999]}, version=1', "not a valid bytes"),
        ('{"bytes": []}, version=1', "has only 0 of type bytes"),
        ('{"bytes": []}, version=2', "needs a newer docsifier"),
        ('{"numpy.ndarray": [{"dtype": "O", "shape": (1,), "data": b"12345678"}]}, version=1', "Python objects"),
    ],
)
def test_a_damaged_table_is_an_error(table, message):
    with pytest.raises(ds.ParseError, match=message):
        ds.parse(f'metadata = ds.metadata({table})\ntoy.Box(metadata["bytes"][0])', toy)
