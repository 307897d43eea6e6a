"""Random programs full of what the passes remove, judged by compiling them with TVM."""

import os
import random
import textwrap

import pytest

import docsifier as ds
from docsifier.dialects.tvmscript.passes import rewrite_inputs, rewrite_outputs

SEED = int(os.environ.get("DOCSIFIER_TEST_SEED", "0"))
LIMITS = {"int8": (-128, 127), "uint8": (0, 255), "int32": (-(2**31), 2**31 - 1), "int64": (-(2**62), 2**62)}
TENSOR = 'R.Tensor((4,), dtype="float32")'


class Kernel:
    """Only constants come near the limits of a dtype, since LLVM may assume that a signed sum does not overflow."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.stores = self.names = 0

    def constant(self, dtype, depth):
        pick = self.random.choice
        if not depth:
            low, high = LIMITS[dtype]
            return (
                f"T.{dtype}({pick([low + 1, high, high - 1, 0, 1, 7, max(low, -7), self.random.randint(low, high)])})"
            )
        depth = 1 if dtype.endswith("8") else depth
        a, b = self.constant(dtype, depth - 1), self.constant(dtype, depth - 1)
        divisor = f"T.{dtype}({pick([2, 3, 5] if dtype == 'uint8' else [2, 3, -2, -5])})"
        minuend = f"T.max({a}, T.uint8(1))" if dtype == "uint8" else a  # TVM refuses an unsigned 0 - 1
        other = self.constant(pick(["int8", "uint8"]), 0)
        # TVM's simplifier refuses a constant that a cast would wrap around.
        cast = f'T.Cast("{dtype}", {other} + 100)' if dtype in ("int32", "int64") else a
        return pick([
            f"({a} + {b})", f"({minuend} - {b})", f"({a} * {b})", f"({a} // {divisor})", f"({a} % {divisor})",
            f"T.truncdiv({a}, {divisor})", f"T.truncmod({a}, {divisor})", f"T.min({a}, {b})", f"T.Max({a}, {b})",
            f"({a} ^ {b})", f"({a} & {b})", f"({a} >> T.{dtype}(3))", f"(~{a})", f"T.Select({a} < {b}, {a}, {b})",
            cast,
        ])  # fmt: skip

    def value(self, scope, depth=2):
        pick = self.random.choice
        if not depth:
            return pick(scope)
        a, b = self.value(scope, depth - 1), self.value(scope, depth - 1)
        return pick([
            f"({a} + 0)", f"(1 * {a})", f"({a} * 0 + {b})", f"({a} // 1 - {b} % 1)", f"({a} + -7 // 2 * 3)",
            f"T.Add({a}, T.FloorMod(-7, 4))", f"T.Mul({a}, T.Div(-7, 4))", f"({a} - {a} + {b})", f"(({a} | 0) + {b})",
            f"T.if_then_else({self.condition(scope)}, {a}, {b})", f'T.Cast("int32", {a})', f"(C[1] * 1 + {a})",
            f"(C[2] * T.int8(100) + 0 + {a}) // 2",
        ])  # fmt: skip

    def condition(self, scope):
        known = f"{self.constant('int32', 1)} < {self.constant('int32', 0)}"
        unknown = f"{self.random.choice(scope)} > 1"
        return self.random.choice([known, unknown, f"{unknown} and {known}", f"{known} or {unknown}", f"not {known}"])

    def output(self, value):
        self.stores += 1
        return f'O[{self.stores}] = T.Cast("int64", {value})'

    def block(self, scope, depth, length=3):
        scope, lines = list(scope), []
        for _ in range(length):
            self.names += 1
            name, value = f"v{self.names}", self.value(scope)
            kind = self.random.choice(["let", "scalar", "buffer", "store", "constant", *["if", "for"] * depth])
            if kind == "let":
                lines.append(f"{name}: T.let[T.int32] = {value}")
                scope.append(name)
            elif kind == "scalar":
                lines += [f"{name}: T.int32 = {value}", f"{name} = {name} + {self.value(scope, 1)}"]
                scope.append(name)
            elif kind == "buffer":
                lines += [f'{name} = T.alloc_buffer((1 + 1,), "int32")', f"{name}[2 - 1] = {value}"]
                scope.append(f"{name}[1]")
            elif kind == "if":
                then, otherwise = self.block(scope, depth - 1, 2), self.block(scope, depth - 1, 2)
                lines += [f"if {self.condition(scope)}:", then, "else:", otherwise]
            elif kind == "for":
                lines += [f"for {name} in range(1, {self.random.randint(0, 2)} + 1):", self.block([*scope, name], 0)]
            else:
                lines.append(self.output(value if kind == "store" else self.constant(self.random.choice([*LIMITS]), 2)))
        if self.random.random() < 0.7:
            lines.append(self.output(self.value(scope[-2:], 1)))
        return textwrap.indent("\n".join(lines), "    ")

    def text(self, name):
        body = self.block(["A[0]", "A[1]", "A[2]"], 1, 4)
        buffers = f'A: T.Buffer((4,), "int32"), C: T.Buffer((4,), "int8"), O: T.Buffer(({self.stores + 1},), "int64")'
        return f"@T.prim_func(s_tir=True)\ndef {name}({buffers}):\n    O[0] = {self.constant('int64', 2)}\n{body}\n"


def graph(seed, name):
    pick = random.Random(seed).choice
    values, lines = ["x", "w"], []
    for index in range(5):
        lines.append(f"    v{index}: {TENSOR} = R.{pick(['add', 'multiply'])}({pick(values)}, {pick(values)})")
        values.append(f"v{index}")
    lines = ["with R.dataflow():", *lines, "    R.output(v2, v3, v4)"]
    lines += [f'if R.const({pick([True, False])}, "bool"):', "    y = R.add(v2, x)", "else:", "    y = R.add(v3, w)"]
    body = textwrap.indent("\n".join([*lines, "return y"]), "    ")
    return f"@R.function\ndef {name}(x: {TENSOR}, w: {TENSOR}):\n{body}\n"


def module_of(functions):
    return ds.parse("@I.ir_module\nclass Module:\n" + textwrap.indent("".join(functions), "    "))


@pytest.fixture(scope="module", params=["kernels", "graphs"])
def programs(request, checker):
    if request.param == "kernels":
        before = module_of(Kernel(f"{SEED} {index}").text(f"f{index}") for index in range(32))
    else:
        before = module_of(graph(f"{SEED} {index}", f"g{index}") for index in range(6))
    return before, checker.PIPELINE(before)


def test_every_program_changes_and_reaches_a_sound_fixed_point(programs, checker):
    before, after = programs
    assert not [name for name in before if ds.equal(before[name], after[name])]
    assert list(checker.problems(before, after)) == []


def test_tvm_computes_the_same_before_and_after(programs, checker):
    pytest.importorskip("tvm")
    before, after = programs
    expected, actual = checker.results(before), checker.results(after)
    assert list(expected) == list(actual) == list(before)
    for name in before:
        assert actual[name] == expected[name], f"{ds.script(before[name])}\n{ds.script(after[name])}"


def test_the_comparison_notices_a_different_result(checker):
    pytest.importorskip("tvm")
    text = '@T.prim_func(s_tir=True)\ndef f(A: T.Buffer((1,), "int32")):\n    A[0] = {}'
    assert checker.results(ds.parse(text.format("T.Div(-7, 2)"))) != checker.results(ds.parse(text.format("-7 // 2")))


def test_the_two_halves_of_a_cut_function_compute_the_whole():
    tvm, np = pytest.importorskip("tvm"), pytest.importorskip("numpy")
    whole = module_of([
        '@R.function\ndef main(x: R.Tensor(("n",), dtype="float32")):\n'
        "    n = T.int64()\n"
        "    with R.dataflow():\n"
        '        square: R.Tensor((n,), dtype="float32") = R.multiply(x, x)\n'
        "        y = R.add(square, square)\n"
        "        R.output(y)\n"
        "    return y\n"
    ])  # fmt: skip
    value, seen = tvm.runtime.tensor(np.array([1, 2, 3], "float32")), []
    for half in (rewrite_outputs(whole, "square"), rewrite_inputs(whole, "square")):
        built = tvm.compile(tvm.script.from_source(ds.script(half)), target="llvm")
        value = tvm.relax.VirtualMachine(built, tvm.cpu())["main"](value)
        seen.append(value.numpy().tolist())
    assert seen == [[1, 4, 9], [2, 8, 18]]
