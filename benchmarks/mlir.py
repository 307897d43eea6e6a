"""MLIR: reading against xDSL's parser, a diff of one inserted operation, and tracing a long log against hashing it.

Usage: python benchmarks/mlir.py MODULE.mlir[.gz] [MEGABYTES_OF_LOG]

The module is in generic form. The log is made up: a module of 100 functions after each pass, with one changed.
"""

import gzip
import hashlib
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from timing import in_turns, report
from xdsl.context import Context
from xdsl.dialects import builtin, func
from xdsl.parser import Parser

from docsifier.dialects import mlir


def seconds(work: Callable[[], object], runs: int = 3) -> float:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def command(*words: object) -> str:
    return subprocess.run([sys.executable, "-m", "docsifier", *map(str, words)], capture_output=True, text=True).stdout


def reading_against_xdsl(text: str, rounds: int = 3) -> float:
    """How many times as fast as xDSL's parser a module in generic form is read, by processor time."""

    def in_xdsl() -> object:
        context = Context(allow_unregistered=True)
        context.load_dialect(builtin.Builtin)
        context.load_dialect(func.Func)
        return Parser(context, text).parse_module()

    ours, theirs = in_turns(rounds, lambda: mlir.read(text), in_xdsl)
    return theirs / ours


def text_of(path: str | Path) -> str:
    data = Path(path).read_bytes()
    return (gzip.decompress(data) if str(path).endswith(".gz") else data).decode()


def diffing(text: str, folder: Path) -> None:
    middle = text.index("\n    %", len(text) // 2)
    edited = f'{text[:middle]}\n    %new = "test.new"() : () -> i32{text[middle:]}'.replace("%", "%r")
    (folder / "a.mlir").write_text(text)
    (folder / "b.mlir").write_text(edited)
    words = "diff", "-U", 0, folder / "a.mlir", folder / "b.mlir"
    lines = sum(line[0] in "+-" for line in command(*words).splitlines())
    print(f"diff with one insertion and all values renamed: {lines} line, {seconds(lambda: command(*words)):.1f} s")


def function(number: int, constant: int) -> str:
    steps = "".join(f"    %{i + 1} = arith.addi %{i}, %arg0 : tensor<16x{number + 1}xi32>\n" for i in range(100))
    shape = f"tensor<16x{number + 1}xi32>"
    head = (
        f"  func.func @f{number}(%arg0: {shape}) -> {shape} {{\n    %0 = arith.constant dense<{constant}> : {shape}\n"
    )
    return f"{head}{steps}    return %100 : {shape}\n  }}\n"


def tracing(path: Path, size: float) -> None:
    functions, passes = [function(number, 0) for number in range(100)], 0
    with path.open("w") as file:
        while file.tell() < size:
            passes += 1
            functions[passes % 100] = function(passes % 100, passes)
            file.write(f"// -----// IR Dump After P{passes} (p) //----- //\nmodule {{\n{''.join(functions)}}}\n\n")

    def hashing() -> object:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "blake2b")

    ours, plain = seconds(lambda: print(command("trace", path).splitlines()[-1]), runs=1), seconds(hashing)
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
    print(f"trace of {size / 1e6:.0f} MB: {ours:.1f} s, {ours / plain:.0f} times as long as hashing it; {peak:.0f} MB")


if __name__ == "__main__":
    module = text_of(sys.argv[1])
    with tempfile.TemporaryDirectory() as scratch:
        tracing(Path(scratch, "passes.log"), float(sys.argv[2] if sys.argv[2:] else 200) * 1e6)
        diffing(module, Path(scratch))
    what = f"reading {len(module) / 1e6:.1f} MB of generic MLIR, against xDSL's parser"
    sys.exit(not report(what, reading_against_xdsl(module), at_least=3))
