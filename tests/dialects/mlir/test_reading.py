"""MLIR's text, to nodes, to script and back."""

import random
import re

import pytest

import docsifier as ds
from docsifier.dialects import mlir
from mlir_judge import SAMPLES, generic, mlir_opt, needs_mlir, sample

ODD = """\
#set = affine_set<(d0) : (d0 >= 0, d0 <= 7)>
!pair = tuple<i32, // a comment in a type
              f32>
//----- not a split
module @outer attributes {a.unit, "a.odd key" = "} // no comment"} {
  func.func private @declared(%0 : index, %1: !pair {a.b = 1}) -> (() -> ())
  func.func @nested(%n: index, %m: memref<?xf32>) attributes {
    llvm.emit_c_interface
  } {
    %c0 = arith.constant 0 : index %c1 = arith.constant 1 : index
    scf.parallel (%i, %j) = (%c0, %c0) to (%n, %n) step (%c1, %c1) {
    }
    affine.if #set(%n) { "a.b"() <42> : () -> () }
    %r = scf.index_switch %n -> index
    case 2 {
      scf.yield %c0 : index
    }
    default {
      scf.yield %c1 : index
    }
    %i:2 = "weird-name.x"() ({}, {^bb0:}) {sym_name = "own"} : () -> (index, () -> ())
    "a.unnamed"(%i, %i#1) <{}> : (index, () -> ()) -> i1
    builtin.module {}
    %for = complex.constant [1.0, 2.0] : complex<f64> loc("here")
    %arith = arith.constant dense_resource<blob> : tensor<1xi8>
    return
  }
  "a.graph"() ({
    "a.use"(%later) : (i32) -> ()
    %later = "a.make"() : () -> i32
  }) : () -> ()
}
{-# dialect_resources: { builtin: { blob: "0x0100000007" } } #-}
"""
TEXTS = {"odd": ODD, **{path.name: path.read_text("utf-8") for path in SAMPLES}}


def renamed(text):
    names = {}
    return re.sub(
        r'"(?:[^"\\]|\\.)*"|([%^])([\w$.-]+)',
        lambda m: m[1] + names.setdefault(m[2], f"n{len(names)}") if m[1] else m[0],
        text,
    )


@needs_mlir
@pytest.mark.parametrize("name", TEXTS)
def test_mlir_opt_takes_the_way_through_the_script_for_the_same_program(name):
    again = mlir.write(ds.parse(ds.script(ds.parse(TEXTS[name]), strict=True)))
    flags = ["--mlir-print-debuginfo"] * ("located" in name)
    assert generic(again, *flags) == generic(TEXTS[name], *flags)


@pytest.mark.parametrize("name", TEXTS)
def test_a_sample_is_sound_reads_back_and_equals_its_renamed_copy(name):
    ir = mlir.read(TEXTS[name])
    assert ds.verify(ir) == []
    ds.assert_roundtrip(ir)
    assert ds.equal(ir, mlir.read(mlir.write(ir)))
    assert renamed(TEXTS[name]) != TEXTS[name] and ds.equal(ir, mlir.read(renamed(TEXTS[name])))


@pytest.mark.parametrize("name", ["blocks.mlir", "collatz.mlir", "dense.mlir", "jax_scan.mlir"])
def test_what_mlir_printed_is_written_back_to_the_byte(name):
    assert mlir.write(mlir.read(sample(name))).strip() == sample(name).strip()


@needs_mlir
@pytest.mark.parametrize("seed", range(3))
def test_equal_agrees_with_mlir_opt_when_an_operand_changes(seed):
    rng, text = random.Random(seed), sample(["collatz.custom.mlir", "blocks.custom.mlir", "collatz.mlir"][seed])
    uses, expected, judged = list(re.finditer(r"%\w+(?![\w:#]| =)", text)), generic(text), 0
    for use in rng.sample(uses, 10):
        edited = text[: use.start()] + rng.choice(uses)[0] + text[use.end() :]
        if (done := mlir_opt(edited, "--mlir-print-op-generic")).returncode == 0:
            judged += 1
            assert ds.equal(mlir.read(edited), mlir.read(text)) == (done.stdout == expected)
    assert judged


def test_the_script_of_both_syntaxes():
    text = """\
func.func @f(%n: index, %x: f32) {
  %0 = scf.for %i = %n to %n step %n iter_args(%acc = %x) -> (f32) {
    %1 = "arith.negf"(%acc) <{fastmath = #arith.fastmath<none>}> {a.b} : (f32) -> f32  // why
    scf.yield %1 : f32
  }
  cf.br ^done
^done:
  return
}
"""
    assert mlir.write(mlir.read(text)) == text
    assert (
        ds.script(mlir.read(text))
        == """\
with mlir.module(mlir.syntax("implicit")):
    @func.func(f"{mlir.symbol}({n}: index, {x}: f32) {...}")
    def f(n, x):
        with scf.for_(f"{i:new} = {n} to {n} step {n} iter_args({acc:new} = {x}) -> (f32) {...}") as v0:
            v1: "f32" = arith.negf(acc, {"a.b": None}, mlir.types("f32"), fastmath="#arith.fastmath<none>")  # why
            scf.yield_(f"{v1} : f32")
        cf.br(f"{done}")
        @mlir.block
        def done():
            return_("")"""
    )


def test_large_constants_are_pooled_once_and_cannot_be_written_without_their_table():
    constant = f"dense<{list(range(100))}> : tensor<100xi32>"
    ir = mlir.read(f'%0 = arith.constant {constant}\n%1 = "arith.constant"() <{{value = {constant}}}> : () -> i1')
    table, *lines = ds.script(ir).split("\n")
    assert table.count("98, 99") == 1 and "\n".join(lines).count("metadata['mlir.dense'][0]") == 2
    with pytest.raises(ValueError, match="no text for Unknown"):
        mlir.write(ds.parse(ds.script(ir, show_meta=False)))


def test_aliases_and_locations_do_not_count_but_what_an_alias_stands_for_does():
    def program(aliases, used):
        return mlir.read(f"{aliases}\nfunc.func @f(%x: index {used[1]}) {{\n  affine.apply {used[0]}(%x) {used[1]}\n}}")

    inline = program("", ("affine_map<(d0) -> (d0 + 1)>", ""))
    assert ds.equal(inline, program("#map3 = affine_map<(d0) -> (d0 + 1)>", ("#map3", 'loc("a":1:2)')))
    assert not ds.equal(inline, program("#map3 = affine_map<(d0) -> (d0 + 2)>", ("#map3", "")))


def test_aliases_that_double_at_each_step_stay_small_and_still_count():
    def program(leaf):
        aliases = "".join(f"#a{i + 1} = [#a{i}, #a{i}]\n" for i in range(200))
        return mlir.read(f'#a0 = {leaf}\n{aliases}"a.b"() {{c = #a200}} : () -> ()')

    assert not ds.equal(program(1), program(2))
    assert mlir.write(ds.parse(ds.script(program(1)))).endswith('"a.b"() {c = #a200} : () -> ()\n')


def test_a_value_among_the_tokens_is_a_use_if_a_later_block_defines_it():
    text = "func.func @f() {\n  cf.br ^b\n^a:\n  x.loop %late, %own {\n    x.use %own\n  }\n  return\n^b:\n  %late = x.make\n  cf.br ^a\n}"
    [loop] = [each for each in ds.walk(mlir.read(text)) if getattr(each, "name", "") == "x.loop"]
    assert [each.name for each in loop.bound] == ["own"] and ds.verify(mlir.read(text)) == []


@needs_mlir
@pytest.mark.parametrize(
    ("body", "kind"),
    [
        ('cf.cond_br %c, ^a, ^b\n^a:\n%x = arith.constant true\ncf.br ^b\n^b:\ncf.assert %x, ""\nreturn', "dominance"),
        ('cf.assert %x, ""\n%x = arith.constant true\nreturn', "early"),
        ('cf.assert %y, ""\nreturn', "free"),
        ("cf.br ^nowhere", "free"),
        ("call @g() : () -> ()\nreturn", "symbol"),
        ('builtin.module {\n"a.b"(%c) : (i1) -> ()\n}\nreturn', "isolated"),
        ('"a.b"(%d) : (i64) -> ()\n^a(%d: i32):\nreturn', "dominance"),
        ('%d = "a.b"() : () -> i32\n"a.b"(%d) : (i64) -> ()\nreturn', "lint"),
    ],
)
def test_what_mlir_opt_refuses_is_a_fault_and_still_prints(body, kind):
    text = f"func.func @f(%c: i1) {{\n{body}\n}}"
    assert mlir_opt(text).returncode
    assert ds.verify(mlir.read(text))[0].kind == kind
    ds.assert_roundtrip(mlir.read(text))
    assert ds.equal(mlir.read(mlir.write(mlir.read(text))), mlir.read(text))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('"a.b"(%x, ) : () -> ()', "1:9: expected ',' and a value such as %0, or ')'"),
        ('"a.b"() : (i32) -> ()', "1:6: this has 0 operands, but its type has 1"),
        ('%a, %b = "a.b"() : () -> i32', "1:1: this names 2 results, but its type has 1"),
        ('"a.b"() {x = 1, x = 2} : () -> ()', "1:17: the attribute 'x' is given twice"),
        ('"a.b"() {x = [1} : () -> ()', "1:16: expected ']' to close the '[' on line 1"),
        ("%a = x.y\n%a = x.y", "2:1: '%a' is defined twice"),
        ('x.y "open\nx.z', "1:5: this string is not closed"),
        ("module {\n  x.y\n", "2:6: the text stops here; expected '}' to close the '{' on line 1"),
        ("x.y\n}", "2:1: this '}' closes nothing"),
        ("hello world", '1:1: expected an operation, such as arith.addi or "arith.addi"'),
    ],
)
def test_a_mistake_is_reported_with_its_position(text, message):
    with pytest.raises(ds.ParseError) as caught:
        mlir.read(text, "in.mlir")
    assert str(caught.value).split("\n")[0] == f"in.mlir:{message}"


@pytest.mark.parametrize("name", ["odd", "blocks.located.mlir", "collatz.custom.mlir"])
def test_damaged_text_is_refused_or_else_kept(name):
    rng, text, kept = random.Random(name), TEXTS[name], 0
    for _ in range(150):
        at = rng.randrange(len(text))
        damaged = text[:at] + rng.choice(["", *'(){}<>%^"#@,:=\n']) + text[at + rng.choice([0, 1, 9, len(text)]) :]
        try:
            ir = mlir.read(damaged)
        except ds.ParseError:
            continue
        kept += 1
        assert ds.equal(ds.parse(ds.script(ir), mlir.dialect), ir), damaged
        assert mlir.write(ir)
    assert 0 < kept < 150


@pytest.mark.parametrize(("opening", "closing"), [('"a.b"() ({\n', "}) : () -> ()\n"), ("a.b {\n", "}\n")])
def test_regions_nest_to_any_depth(opening, closing):
    ir = mlir.read(opening * 1500 + closing * 1500)
    assert ds.equal(mlir.read(mlir.write(ir)), ir) and ds.verify(ir) == []
    with pytest.raises(ds.ParseError, match="nested more than 100 deep"):
        ds.parse("module {\n" + opening * 200, limits=ds.Limits(max_depth=100))
