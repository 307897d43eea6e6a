"""Reducing MLIR. Each candidate has to be valid, whatever the test looks at."""

import pytest

import docsifier as ds
from docsifier.dialects import mlir
from mlir_judge import mlir_opt, needs_mlir, sample


@needs_mlir
@pytest.mark.parametrize(
    ("name", "word", "left"),
    [
        ("collatz.custom.mlir", "arith.muli", "func.func arith.muli return"),
        ("collatz.mlir", "arith.muli", "func.func arith.muli func.return"),
        ("collatz.custom.mlir", "memref.load", "func.func memref.load return"),
        ("collatz.custom.mlir", "scf.while", "func.func scf.while scf.condition scf.yield return"),
        ("collatz.mlir", "func.call", "func.func arith.cmpi func.return func.func func.call func.return"),
        ("blocks.custom.mlir", "cf.cond_br", "func.func cf.cond_br return"),
        ("blocks.located.mlir", "cf.cond_br", "func.func cf.cond_br func.return"),
        ("blocks.custom.mlir", "arith.cmpi", "func.func arith.cmpi return"),
        ("dense.custom.mlir", "arith.maximumf", "func.func arith.maximumf return"),
        ("jax_scan.mlir", "stablehlo.tanh", "func.func stablehlo.tanh func.return"),
    ],
)
def test_all_goes_but_what_the_test_needs(name, word, left):
    def test(ir):
        candidates.append(mlir.write(ir))
        return word in candidates[-1]

    candidates = []
    small = ds.reduce(mlir.read(sample(name)), test)
    assert " ".join(each.name for each in ds.walk(small) if isinstance(each, mlir.Op | mlir.CustomOp)) == left
    judged = mlir_opt("// -----\n".join(candidates), "--split-input-file")
    assert judged.returncode == 0, judged.stderr


def test_arguments_go_and_the_type_of_the_function_follows():
    text = "func.func @f(%a: f32 {x.y}, %b: i8, %c: i8) -> (i8, f32) attributes {z} {\n  %0 = arith.muli %c, %b : i8\n  return %0, %a : i8, f32\n}"
    small = ds.reduce(mlir.read(text), lambda ir: "muli" in mlir.write(ir))
    assert mlir.write(small) == "func.func @f(%a: i8) attributes {z} {\n  %b = arith.muli %a, %a : i8\n  return\n}\n"


def test_the_body_that_is_most_of_a_large_module_shrinks_before_its_small_callees(monkeypatch):
    monkeypatch.setattr("docsifier.tools.reduce.search._LARGE", 200)
    calls = "".join(f"  call @f{n}() : () -> ()\n" for n in range(3))
    callees = "".join(f"func.func @f{n}() {{\n  x.small\n  return\n}}\n" for n in range(3))
    ir = mlir.read("func.func @main() {\n  x.needed\n" + "  x.filler 1\n" * 300 + f"{calls}  return\n}}\n{callees}")
    kept = []
    small = ds.reduce(ir, lambda each: "x.needed" in mlir.write(each), on_progress=lambda now: kept.append(now.best))
    assert "x.filler" not in mlir.write(small)
    assert mlir.write(next(each for each in kept if each is not kept[0])).count("x.filler") < 200
