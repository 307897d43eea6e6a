"""Check the stock passes: `dce,simplify` on the .tvmscript files in some folders, or every pass on random programs.

The output must be a fixed point, read back as itself, and have no fault that the input lacked. If TVM is installed,
it compiles each program that changed for the CPU, before and after, and both must compute the same. TVM's parser
evaluates what it reads, so give this only files that you trust.

Results are compared bit for bit, with any NaN like any other. The random TensorIR kernels mix integers of 8 to 64 bits,
signed and unsigned, with the four float types, and get inputs at the limits of those. TVM's simplifier and LLVM's
optimiser are off, since they assume that no sum overflows. A seed whose program TVM refuses is not counted. A cut Relax
function must give the values that the whole one has.
"""

from __future__ import annotations

import argparse
import importlib.util
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import docsifier as ds
from docsifier.dialects import tvmscript as ts
from docsifier.dialects.tvmscript.passes import DeadCodeElimination, Simplify
from docsifier.passes import Sequential
from docsifier.tools.files import InputError, read_source

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from run_in_tvm import Refusal, Verdict, isolated, judge_graphs, judge_kernels

PIPELINE = Sequential([DeadCodeElimination(), Simplify()])

_BATCH = 40
_SYMBOLIC_SIZE = 4
_GPU_SIGNS = ("T.launch_thread(", "T.thread_binding(", '"cuda"')


def problems(before: Any, after: Any) -> Iterator[str]:
    """What is wrong with the pipeline's output, short of running it."""
    if PIPELINE(after) is not after:
        yield "a second run changes it again"
    try:
        ds.assert_roundtrip(after)
    except AssertionError as error:
        yield str(error)
    old, new = (Counter((fault.kind, fault.message) for fault in ds.verify(ir)) for ir in (before, after))
    for _, message in new - old:
        yield f"new fault: {message}"


def _argument(function: Any, param: ts.Var, random: Any) -> Any:
    import numpy as np
    import tvm

    made = next((s.var.type for s in function.body if isinstance(s, ts.MatchBuffer) and s.source is param), param.type)
    if isinstance(made, ts.Symbol) and made.name.startswith(("T.int", "T.float")):
        return _SYMBOLIC_SIZE
    if not isinstance(made, ts.BufferType | ts.TensorType) or not isinstance(made.shape, tuple):
        raise NotImplementedError(f"no argument can be made for '{param.name}'")
    shape = [dim.value if isinstance(dim, ts.Const) else _SYMBOLIC_SIZE for dim in made.shape]
    dtype = "float32" if made.dtype is None else made.dtype.value
    values = (
        random.uniform(-1, 1, shape) if "float" in dtype else random.integers(0, 2 if dtype == "bool" else 4, shape)
    )
    return tvm.runtime.tensor(np.asarray(values).astype(dtype))


def _plain(value: Any) -> Any:
    """A result in a form that compares bit for bit."""
    if hasattr(value, "numpy"):
        array = value.numpy()
        return str(array.dtype), array.shape, array.tobytes()
    return [_plain(each) for each in value] if hasattr(value, "__len__") and not isinstance(value, str) else str(value)


def results(ir: Any) -> dict[str, Any]:
    """For each public function, compiled by TVM for the CPU: what it returns, and what it leaves in its arguments."""
    import numpy as np
    import tvm

    module = ir if isinstance(ir, ts.Module) else ts.Module((ir,), spelling=ir.spelling)
    relax = any(isinstance(each, ts.Function) for each in module.functions)
    built = tvm.compile(tvm.script.from_source(ds.script(module)), target="llvm")
    runnable = tvm.relax.VirtualMachine(built, tvm.cpu()) if relax else built
    found = {}
    for function in module.functions:
        if isinstance(function, ts.Function if relax else ts.PrimFunc) and "private" not in function.flags:
            random = np.random.default_rng(0)
            arguments = [_argument(function, param, random) for param in function.params]
            found[function.name] = _plain([runnable[function.name](*arguments), *arguments])
    return found


def compared(before: Any, after: Any, seconds: float) -> str | None:
    """Gives "same" or the problem; None if TVM cannot run the input in time."""
    expected = isolated(lambda: results(before), seconds)
    if isinstance(expected, Refusal) or not expected:
        return None
    actual = isolated(lambda: results(after), 2 * seconds)
    if isinstance(actual, Refusal):
        return f"TVM rejects the output: {actual}"
    return "same" if actual == expected else "the results differ"


def check_random(judge: Callable[[range], list[Verdict]], count: int, seed: int) -> int:
    """Takes one seed after another, until TVM has run `count` programs. Gives the number of failures."""
    run, changed, failed = Counter[str](), Counter[str](), Counter[str]()
    while run["dce"] < count:
        seeds = range(seed, seed + min(_BATCH, count - run["dce"]))
        verdicts, seed = judge(seeds), seeds.stop
        if not verdicts and len(seeds) == _BATCH:
            sys.exit(f"TVM runs none of the programs of seeds {seeds.start} to {seeds.stop - 1}; they need TVM 0.27")
        for name, differs, problem in verdicts:
            run[name] += 1
            changed[name] += differs
            failed[name] += bool(problem)
            if problem:
                print(f"{name}: {problem}", flush=True)
    for name in run:
        print(f"{name}: {run[name]} run, {changed[name]} changed, {failed[name]} failed")
    return failed.total()


def main(argv: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--kernels", type=int, default=0, metavar="N", help="use N random TensorIR functions")
    parser.add_argument("--graphs", type=int, default=0, metavar="N", help="use N random Relax functions")
    parser.add_argument("--seed", type=int, default=0, help="of the first random program")
    parser.add_argument("--no-tvm", action="store_true", help="do not compile anything")
    parser.add_argument("--timeout", type=float, default=60, help="seconds for TVM to run one program")
    options = parser.parse_args(argv)
    if options.kernels or options.graphs:
        if options.folders or options.no_tvm or not importlib.util.find_spec("tvm"):
            parser.error("random programs need TVM, and go with no folder")
        failed = check_random(judge_kernels, options.kernels, options.seed)
        return 1 if failed + check_random(judge_graphs, options.graphs, options.seed) else 0
    files = sorted(path for folder in options.folders for path in folder.rglob("*.tvmscript*"))
    if not files:
        parser.error("there is no .tvmscript file in these folders")
    with_tvm = not options.no_tvm and importlib.util.find_spec("tvm") is not None
    tally: Counter[str] = Counter()
    for path in files:
        try:
            before = ds.parse(read_source(path).text, filename=str(path))
        except (InputError, ds.ParseError) as error:
            print(error, file=sys.stderr)
            return 2
        after = PIPELINE(before)
        if after is before:
            continue
        tally["changed"] += 1
        found = list(problems(before, after))
        if with_tvm and not any(sign in ds.script(before, show_meta=False) for sign in _GPU_SIGNS):
            verdict = compared(before, after, options.timeout)
            tally["same"] += verdict == "same"
            found += [] if verdict in (None, "same") else [verdict]
        tally["failed"] += bool(found)
        for problem in found:
            print(f"{path}: {problem}", flush=True)
    ran = f"{tally['same']} compiled by TVM with the same results" if with_tvm else "none compiled"
    print(f"{len(files)} files, {tally['changed']} changed, {ran}, {tally['failed']} failed")
    return 1 if tally["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
