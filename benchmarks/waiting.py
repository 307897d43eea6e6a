"""The speed of what users wait for, against its targets: `python benchmarks/waiting.py [--large FOLDER] [ROW...]`.

FOLDER holds llama_1mb and lowered_1mb; without it, like modules are built with TVM. Beside TileLang in place of TVM, it
measures the first two rows on TileLang's attention kernel. All rows together take about ten minutes.
"""

import argparse
import compileall
import hashlib
import os
import re
import sys
import tempfile
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import compiles
from timing import against_slow, best_of, in_turns, process, report

import docsifier as ds
from docsifier import passes
from docsifier.bridges.tvm import as_instrument
from docsifier.bridges.tvm.installed import ffi, fields_of, items, tvm

IS_TILELANG = find_spec("tilelang") is not None
MEGABYTE = 10**6


@contextmanager
def output_dropped():
    """TVM prints from C++."""
    sys.stdout.flush()
    kept = os.dup(1)
    with open(os.devnull, "w") as nowhere:
        os.dup2(nowhere.fileno(), 1)
        try:
            yield nowhere
        finally:
            os.dup2(kept, 1)


def printing(_large, _folder):
    name = "attention" if IS_TILELANG else "transformer"
    compile_it = compiles.COMPILES[name]()

    def under(*makers):
        def run():
            with tvm.transform.PassContext(instruments=[make() for make in makers]):
                compile_it()

        return run

    with output_dropped() as nowhere:
        ours = under(lambda: as_instrument(passes.PrintAfterAll(sink=nowhere)))
        plain, theirs, ours = in_turns(3 if IS_TILELANG else 7, under(), under(tvm.ir.instrument.PrintAfterAll), ours)
    what = f"time that PrintAfterAll adds to {name} ({plain:.2f} s): ours, {ours - plain:.2f} s, against TVM's"
    yield report(what, (ours - plain) / (theirs - plain), at_most=0.5)


def recording(_large, folder):
    script = (compiles.__file__, name := "attention" if IS_TILELANG else "decoder")
    plain, recorded = process(*script).seconds, process("-m", "docsifier", "run", "-o", folder / "run", *script).seconds
    yield report(
        f"docsifier run of {name}: time against the plain compile ({plain:.0f} s)", recorded / plain, at_most=1.25
    )


def modules(large):
    from models import load

    return [(name, *load(large, name)) for name in ("llama_1mb", "lowered_1mb")]


def read_fields(root):
    """Less than any printer in Python has to do."""
    found, seen = [root], set()
    for obj in found:
        if isinstance(obj, ffi.core.CObject) and (handle := obj.__chandle__()) not in seen:
            seen.add(handle)
            if isinstance(obj, ffi.Array):
                found += items(obj)
            else:
                found += obj.values() if isinstance(obj, ffi.Map) else [each.getter(obj) for each in fields_of(obj)]


def live(large, _folder):
    for name, module, _ in modules(large):
        theirs, ours, floor = in_turns(9, module.script, partial(ds.script, module), partial(read_fields, module))
        yield report(f"script of the live {name}: speed against its own script()", theirs / ours, at_least=1.2)
        report("only reading its objects' fields from Python: the same", theirs / floor)


def parsing(large, _folder):
    name, _, text = modules(large)[0]  # TVM cannot parse the lowered one
    ratio = against_slow(lambda: tvm.script.from_source(text), lambda: ds.parse(text))
    yield report(f"parse of {name}: speed against TVM's parser", ratio, at_least=75)


def checking(large, folder):
    for name, _, text in modules(large):
        (path := folder / f"{name}.py").write_text(text, "utf-8")
        turns = [[process("-m", "docsifier", command, path).seconds for command in ("check", "fmt")] for _ in range(5)]
        check, fmt = map(min, zip(*turns, strict=True))
        yield report(f"check of {name}: time against fmt", check / fmt, at_most=2)


def write_log(text, path, size):
    """Each pass puts a statement into another function."""
    head, *functions = text.split("\n    @")
    steps = 0
    with path.open("w", encoding="utf-8") as file:
        while file.tell() < size:
            at = steps * 7 % (len(functions) - 1)
            functions[at] = re.sub(r"(?m)^( +)T\.writes.*", rf"\g<0>\n\1T.evaluate({steps})", functions[at], count=1)
            file.write(f"Print IR after: Pass{steps}\n" + "\n    @".join([head, *functions]) + "\n\n")
            steps += 1
    return steps


def tracing(large, folder):
    path = folder / "large.log"
    steps = write_log(modules(large)[0][2], path, 200 * MEGABYTE)

    def read_and_hash():
        with path.open("rb") as file:
            hashlib.file_digest(file, "blake2b")

    runs = [process("-m", "docsifier", "trace", path) for _ in range(3)]
    assert f"{steps} steps, {steps - 1} changed" in runs[0].output, runs[0].output[-500:]
    ratio = min(run.seconds for run in runs) / best_of(3, read_and_hash)
    yield report(f"trace of 200 MB, {steps} dumps: time against reading it and hashing with BLAKE2", ratio, at_most=10)
    yield report(f"its peak memory, {runs[0].megabytes:.0f} MB, against 1 GB", runs[0].megabytes / 1000, at_most=1)


def reading_mlir(large, _folder):
    import mlir

    sample = (Path(__file__).parents[1] / "tests/data/mlir/jax_scan.mlir").read_text("utf-8")
    text = mlir.text_of(large.parents[1] / "mlir/large_jax.mlir.gz") if large else sample * (MEGABYTE // len(sample))
    what = f"reading {len(text) / MEGABYTE:.1f} MB of generic MLIR: speed against xDSL's parser"
    yield report(what, mlir.reading_against_xdsl(text), at_least=3)


ROWS = {each.__name__: each for each in (printing, recording, live, parsing, checking, tracing, reading_mlir)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", type=Path, metavar="FOLDER")
    parser.add_argument("rows", nargs="*", metavar="ROW", help=", ".join(ROWS))
    arguments = parser.parse_args()
    compileall.compile_dir(Path(ds.__file__).parent, quiet=1)  # as installing does
    with tempfile.TemporaryDirectory() as folder:
        rows = arguments.rows or list(ROWS)[: 2 if IS_TILELANG else None]
        return not all([met for row in rows for met in ROWS[row](arguments.large, Path(folder))])  # noqa: C419


if __name__ == "__main__":
    sys.exit(main())
