"""Numbers and strings come back exactly."""

import ast
import enum
import math
import struct

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from docsifier.syntax import doc
from docsifier.syntax.errors import ParseError
from docsifier.syntax.parse import parse_expression, parse_script
from docsifier.syntax.render import render, render_expression

SEEDED = settings(derandomize=True, max_examples=100, deadline=None, database=None)
AWKWARD_TEXT = st.lists(
    st.sampled_from([*'""\'\\\n\r\t\x00\x01\x7f\x85\xc3\xafx宽אé😀\u2028 #', "\ud800", "\udfff"])
).map("".join)


def read_back(value, **options):
    return parse_script(render(doc.Return(doc.Literal(value))), **options)[0].value.value


def from_bits(bits):
    return struct.unpack(">d", bits.to_bytes(8, "big"))[0]


@pytest.mark.parametrize(
    "bits", [0, 1 << 63, 1, (1 << 52) - 1, 0x7FF << 52, 0xFFF << 52, 0x7FF8 << 48, 0xFFF8 << 48, (0x7FF8 << 48) + 5]
)
def test_special_floats_keep_their_bits(bits):
    assert struct.pack(">d", read_back(from_bits(bits))) == bits.to_bytes(8, "big")


@SEEDED
@given(st.integers(0, 2**64 - 1), st.floats())
def test_any_float_or_complex_keeps_its_bits(bits, other):
    value = from_bits(bits)
    assert struct.pack("d", read_back(value)) == struct.pack("d", value)
    back = read_back(complex(value, other))
    assert struct.pack("dd", back.real, back.imag) == struct.pack("dd", value, other)


def test_literals_compare_by_type_and_bits():
    values = [1, 1.0, True, 0.0, -0.0, math.nan, from_bits((0x7FF8 << 48) + 5)]
    for left in values:
        assert [doc.Literal(left) == doc.Literal(right) for right in values] == [left is right for right in values]


@pytest.mark.parametrize("value", [2**64 - 1, -(2**63), 10**599, 10**5000, -(10**5000)], ids=range(5))
def test_huge_integers_come_back(value):
    assert read_back(value) == value


@pytest.mark.parametrize("separator", ["", "_"])
def test_5000_decimal_digits_are_read(separator):
    assert parse_expression(separator.join("9" * 5000)).value == 10**5000 - 1


@pytest.mark.parametrize(
    "text", ["0", "00", "0b11", "0o17", "0XfF", "1_0", "1.", ".5", "1e5", "1E-5", "1_0.0_1", "2.5j"]
)
def test_numbers_are_read_as_python_reads_them(text):
    assert parse_expression(text) == doc.Literal(ast.literal_eval(text))


@pytest.mark.parametrize(
    "text", ["007", "1__0", "1_", "0x", "0b2", "1e", "3d", r'"\x1"', r'"\u\u12"', r'"\N{no}"', 'b"é"']
)
def test_malformed_literals_are_refused(text):
    with pytest.raises(ParseError):
        parse_expression(text)


@SEEDED
@given(AWKWARD_TEXT, st.booleans())
def test_any_string_comes_back(text, utf8_escapes):
    assert read_back(text, utf8_escapes=utf8_escapes) == text
    assert ast.literal_eval(render_expression(doc.Literal(text))) == text


@SEEDED
@given(AWKWARD_TEXT)
def test_any_docstring_comes_back(text):
    script = [doc.Class(doc.Id("A"), [doc.DocString(text)])]
    printed = render(script, width=10)
    assert parse_script(printed) == script
    assert ast.get_docstring(ast.parse(printed).body[0], clean=False) == text


@SEEDED
@given(st.binary())
def test_any_bytes_come_back(data):
    assert read_back(data, utf8_escapes=True) == data


def test_escaped_utf8_is_decoded_only_on_request():
    text = r'return "na\xC3\xAFve \xFF"'
    assert parse_script(text, utf8_escapes=True)[0].value.value == "naïve \xff"
    assert parse_script(text)[0].value.value == "na\xc3\xafve \xff"


def test_adjacent_strings_are_joined():
    assert parse_expression(r"""'a' r"\n" u'\x41'""") == doc.Literal("a\\nA")


@pytest.mark.parametrize(
    ("call", "text"),
    [
        (doc.Call(doc.Id("float"), [doc.Literal("inf")]), 'float(("inf"))'),
        (doc.Call(doc.Id("complex"), [doc.Literal(-1.0), doc.Literal(math.inf)]), 'complex((-1.0), (float("inf")))'),
        (doc.Call(doc.Id("float"), [doc.Literal("1.5")]), 'float("1.5")'),
    ],
)
def test_a_call_that_looks_like_a_number_stays_a_call(call, text):
    assert render_expression(call) == text
    assert parse_expression(text) == call


def test_negating_a_number_differs_from_a_negative_number():
    assert render_expression(doc.UnaryOp("-", doc.Literal(1))) == "-(1)"
    assert parse_expression("-(1)") == doc.UnaryOp("-", doc.Literal(1))
    assert parse_expression("-1") == doc.Literal(-1)


def test_subclasses_of_literal_types_print_as_their_values():
    number, word = enum.IntEnum("Number", "one").one, enum.StrEnum("Word", "one").one
    assert render_expression(doc.Attr(doc.Literal(number), "real")) == "(1).real"
    assert render_expression(doc.Literal(word)) == '"one"'
