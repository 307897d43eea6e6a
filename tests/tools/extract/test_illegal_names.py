"""The names that TVM prints although Python does not allow them."""

import keyword

import pytest

import docsifier as ds

TIR = """\
@T.prim_func
def f(NAME: T.Buffer((4,), "int32"), n: T.int32):
    T.func_attr({"note": "lambda 2nd in"})  # if 2nd
    for i in range(4):
        if not NAME[i] > 0 and 1 < NAME[1] or n == 1:
            NAME[i] = T.call_extern("int32", "g", NAME.data, lambda a, b: a + b, True, None)
        else:
            NAME[0] = 0 - NAME[i]
"""
SCALAR = """\
@T.prim_func
def f(A: T.Buffer((4,), "int32")):
    for NAME, j in T.grid(4, 4):
        with T.launch_thread("threadIdx.x", 4) as t:
            A[NAME] = NAME - j * NAME + T.max(NAME, t) if NAME < 1 and not j > NAME else -NAME
"""
RELAX = """\
@R.function
def f(x: R.Tensor(("NAME", "NAME * 2"), dtype="float32")):
    NAME = T.int64()
    return R.reshape(x, R.shape([NAME * 2, NAME]))
"""
BINDING = """\
@R.function
def f(x: R.Tensor):
    NAME: R.Tensor((4,), dtype="float32") = R.abs(x)
    return NAME
"""
LITERALS = ["None", "True", "False", "0", "1e5"]
NAMES = [name for name in [*keyword.kwlist, "2nd", "3_d"] if name not in LITERALS]


@pytest.mark.parametrize(
    ("template", "names"),
    [(TIR, NAMES + LITERALS), (SCALAR, NAMES), (RELAX, NAMES), (BINDING, NAMES)],
    ids=["buffer", "scalar", "dimension", "binding"],
)
def test_any_keyword_or_leading_digit_reads_as_a_name(template, names):
    expected = ds.parse(template.replace("NAME", "legal"))
    for name in names:
        ir = ds.parse(template.replace("NAME", name))
        assert ds.equal(ir, expected), name
        assert name in {getattr(node, "name", None) for node in ds.walk(ir)}


@pytest.mark.parametrize("symbol", ["enc.step-1", "a b", "2x", "class", "/m/Add:0"])
def test_a_symbol_is_kept_where_it_is_defined_and_where_it_is_called(symbol):
    text = "@I.ir_module\nclass Module:\n    @R.function\n    def S(x: R.Tensor):\n        return x\n\n"
    text += "    @R.function\n    def main(x: R.Tensor):\n        cls = Module\n        return cls.S(x)\n"
    module = ds.parse(text.replace("S", symbol))
    assert list(module) == [symbol, "main"]
    assert module["main"].body[0].value.callee.name == symbol
    ds.assert_roundtrip(module)


def test_a_scalar_named_like_a_number_is_refused_rather_than_guessed():
    with pytest.raises(ds.ParseError):
        ds.parse(SCALAR.replace("NAME", "1"))


def test_the_first_error_stands_when_repair_does_not_help():
    with pytest.raises(ds.ParseError, match=r":3:9: '2nd' is not a number"):
        ds.parse(SCALAR.replace("NAME", "2nd") + "    = 1\n")
    with pytest.raises(ds.ParseError, match="'2nd' is not a number"):
        ds.parse("A[0] = 2nd")
