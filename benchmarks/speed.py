"""docsifier beside TVM 0.27, black and libcst, in one run: `python benchmarks/speed.py [FOLDER]`.

FOLDER holds llama_1mb, llama_10mb and lowered_1mb; without it, like modules are built with TVM. It takes a few
minutes, most of them black's. Every timed call starts from text or IR alone.
"""

import compileall
import subprocess
import sys
import tempfile
from pathlib import Path

import black
import libcst
import tvm
from models import load
from timing import against_slow, best_of, in_turns, process, report

import docsifier as ds
from passes import extended

SMALL = Path(__file__).parents[1] / "tests/data/corpus/tvm-0.27/te/argmax.tvmscript"
ROUND_TRIP = """
import sys, time
import docsifier as ds
text = open(sys.argv[1], encoding="utf-8").read()
ds.script(ds.parse("T.a()"))
start = time.process_time()
ds.script(ds.parse(text))
seconds = time.process_time() - start
status = dict(line.split(":", 1) for line in open("/proc/self/status"))
print(seconds, int(status["VmHWM"].split()[0]) / 1024)
"""


def one_module(name, module, text):
    print(f"\n{name}, {len(text) / 1e6:.2f} MB")
    ir = ds.parse(text)
    theirs, ours = in_turns(15, module.script, lambda: ds.script(ir))
    yield report("script of parsed IR: speed against mod.script()", theirs / ours, at_least=1)
    concrete, parsing = in_turns(3, lambda: libcst.parse_module(text), lambda: ds.parse(text))
    yield report("parse: speed against libcst.parse_module", concrete / parsing)
    ratio = against_slow(lambda: black.format_str(text, mode=black.Mode()), lambda: ds.script(ir, width=88))
    yield report("script(width=88): speed against black", ratio, at_least=30)
    sizes = {function.name: len(ds.script(function)) for function in ir.functions}
    median = sorted(sizes, key=sizes.get)[len(sizes) // 2]
    yield report(
        "print-after-change of the median function: speed against script", ours / extended(ir, median), at_least=5
    )


def equal_hints():
    variables = [tvm.tirx.Var("x", "int32") for _ in range(10_000)]
    crowded = tvm.tirx.PrimFunc([], tvm.tirx.SeqStmt([tvm.tirx.Bind(var, at) for at, var in enumerate(variables)]))
    gain = best_of(1, crowded.script) / best_of(3, lambda: ds.script(crowded))
    return report("script of 10,000 live variables with one name: speed against TVM", gain, at_least=1)


def time_and_memory(text):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "module.tvmscript")
        path.write_text(text, "utf-8")
        runs = [subprocess.check_output([sys.executable, "-c", ROUND_TRIP, path]).split() for _ in range(2)]
    return [min(map(float, column)) for column in zip(*runs, strict=True)]


def whole_processes(small, large):
    print("\nwhole processes")
    compileall.compile_dir(Path(ds.__file__).parent, quiet=1)  # as installing does, and has done for TVM
    commands = ("-c", "import tvm"), ("-m", "docsifier", "fmt", SMALL)
    turns = [[process(*each).seconds for each in commands] for _ in range(9)]
    theirs, ours = map(min, zip(*turns, strict=True))
    yield report("docsifier fmt on 2 KB: speed against importing tvm", theirs / ours, at_least=8)
    (small_time, small_memory), (large_time, large_memory) = time_and_memory(small), time_and_memory(large)
    size = f"{len(large) / len(small):.1f} times the text"
    yield report(f"parse and print {size}: time", large_time / small_time, at_most=12)
    yield report(f"parse and print {size}: peak memory", large_memory / small_memory, at_most=12)
    yield report(f"the same peak, {large_memory:.0f} MB, against 600 MB", large_memory / 600, at_most=1)


def main(folder):
    llama = load(folder, "llama_1mb")
    met = [*one_module("llama", *llama), *one_module("lowered", *load(folder, "lowered_1mb"))]
    return all([*met, equal_hints(), *whole_processes(llama[1], load(folder, "llama_10mb")[1])])


if __name__ == "__main__":
    given = Path(sys.argv[1]) if len(sys.argv) > 1 else None
    sys.exit(not main(given if given and given.is_dir() else None))
