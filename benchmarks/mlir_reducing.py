"""`docsifier reduce` against mlir-reduce-22 on five planted failures: the size of each result, and the tests it took.

Usage: python benchmarks/mlir_reducing.py

Both run one shell test, which holds only for valid MLIR. mlir-opt-22 prints both results to measure them. mlir-reduce
runs its reduction tree alone, and again between its passes for dead symbols and canonical forms; the smaller counts.
"""

import random
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

DATA = Path(__file__).parents[1] / "tests" / "data" / "mlir"
OPT = "mlir-opt-22 --allow-unregistered-dialect"


class Failure(NamedTuple):
    name: str
    text: str
    flags: str
    sign: str
    """A pattern of what mlir-opt prints with those flags."""


class Result(NamedTuple):
    operations: int
    characters: int
    tests: int

    def __str__(self) -> str:
        return f"{self.operations} ops, {self.characters} bytes, {self.tests} tests"


def arithmetic(type: str, kinds: list[str], planted: str, functions: int = 12, length: int = 20) -> str:
    """Functions that each call the one before. One has `planted` in its middle, which defines %p."""
    rng, lines = random.Random(0), []
    for number in range(functions):
        values = ["%x", "%y"]
        lines.append(f"func.func @f{number}(%x: {type}, %y: {type}) -> {type} {{")
        for step in range(length):
            a, b = values[-1], rng.choice(values)
            if (number, step) == (functions // 2, length // 2):
                lines.append(planted.format(a=a, b=b))
                a = "%p"
            call = f"func.call @f{number - 1}({a}, {b}) : ({type}, {type}) -> {type}"
            plain = f"arith.{rng.choice(kinds)} {a}, {b} : {type}"
            lines.append(f"%{step} = {call if number and step == 3 else plain}")
            values.append(f"%{step}")
        lines.append(f"return {values[-1]} : {type}\n}}")
    return "\n".join(lines) + "\n"


def failures() -> list[Failure]:
    by_zero = "%zero = arith.constant 0 : i32\n%p = arith.divsi {a}, %zero : i32"
    on_tensors = """%t = tensor.from_elements {a}, {b} : tensor<2xf32>
        %u = arith.divf %t, %t : tensor<2xf32>
        %i = arith.constant 0 : index
        %p = tensor.extract %u[%i] : tensor<2xf32>"""
    collatz, dense, blocks = ((DATA / f"{name}.mlir").read_text() for name in ("collatz.custom", "dense", "blocks"))
    return [
        Failure("a division by zero", arithmetic("i32", ["addi", "muli", "xori"], by_zero), "", "divsi .*, %c0_i32"),
        Failure(
            "bufferization fails",
            arithmetic("f32", ["addf", "mulf"], on_tensors),
            "--one-shot-bufferize",
            "op was not bufferized",
        ),
        Failure("within a branch of a callee", collatz, "--convert-arith-to-llvm", r"llvm\.ashr"),
        Failure("within a linalg body", dense, "--convert-linalg-to-loops", r"arith\.maximumf"),
        Failure("a branch among blocks", blocks, "--convert-cf-to-llvm", r"llvm\.cond_br"),
    ]


def measured(path: Path, counter: Path) -> Result:
    tests = len(counter.read_text())
    counter.write_text("")
    generic, custom = (
        subprocess.run([*OPT.split(), *flags, path], capture_output=True, text=True, check=True).stdout
        for flags in (["--mlir-print-op-generic"], [])
    )
    return Result(len(re.findall(r'"\w+\.[\w.]+"\(', generic)), len(custom), tests)


def compared(failure: Failure, folder: Path) -> tuple[Result, Result, Result]:
    """The input, our result, and that of mlir-reduce."""
    source, counter, test, inverse = (folder / name for name in ("input.mlir", "count", "test.sh", "inverse.sh"))
    source.write_text(failure.text)
    counter.write_text("")
    check = f'{OPT} "$1" >/dev/null 2>&1 && {OPT} {failure.flags} "$1" 2>&1 | grep -q \'{failure.sign}\''
    test.write_text(f"#!/bin/sh\nprintf . >>{counter}\n{check}\n")
    inverse.write_text(f'#!/bin/sh\n! {test} "$1"\n')  # for mlir-reduce, status 0 means not interesting
    for script in (test, inverse):
        script.chmod(0o700)

    def result_of(*command: object, name: str) -> Result:
        subprocess.run([*map(str, command), "-o", folder / name], check=True, stderr=subprocess.DEVNULL)
        result = measured(folder / name, counter)
        subprocess.run([test, folder / name], check=True)
        counter.write_text("")
        return result

    tree = f"--reduction-tree=traversal-mode=0 test={inverse}"
    passes = [f"--opt-reduction-pass=opt-pass={name} test={inverse}" for name in ("symbol-dce", "canonicalize")]
    before = measured(source, counter)
    ours = result_of(sys.executable, "-m", "docsifier", "reduce", source, "--test", test, name="ours.mlir")
    theirs = [result_of("mlir-reduce-22", source, *each, name="theirs.mlir") for each in ([tree], [*passes, tree] * 2)]
    return before, ours, min(theirs)


def main() -> int:
    larger = 0
    for failure in failures():
        with tempfile.TemporaryDirectory() as folder:
            before, ours, theirs = compared(failure, Path(folder))
        larger += ours.operations > theirs.operations or ours.characters > theirs.characters
        print(f"{failure.name}, from {before.operations} ops: docsifier {ours}; mlir-reduce {theirs}", flush=True)
    return int(larger > 0)


if __name__ == "__main__":
    sys.exit(main())
