"""Reduce real failures of TVM 0.27's parser, beside picire, a text reducer, under one cap on tests.

    pip install picire
    python benchmarks/reducing.py CORPUS/tvm-0.27 [--cap 1000] [--only NAME...] [--alone]

Both get the same test, and no text is tested twice. picire removes lines, then characters, and repeats until nothing
changes. Sizes are characters of code, leaving out comments and white space.
"""

import argparse
import logging
import os
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import tvm
from timing import report

import docsifier as ds

FAILURES = ["onnx/clip", "relax/kv_cache", "lowered/cuda_gemm-49_MakePackedAPI", "large/lowered_1mb"]
NETWORK = "onnx/net_resnet50"


class OutOfTests(BaseException):
    pass


class Judge:
    """Counts tests. A text is interesting if TVM says of it what it says of the original: the same error, or none."""

    def __init__(self, error, cap):
        self.error = error
        self.cap = cap
        self.answers = {}
        self.tests = self.loaded = 0
        self.found = []

    def __call__(self, text):
        if self.tests == self.cap:
            raise OutOfTests
        error = error_of(text)
        self.tests += 1
        self.loaded += error is None
        interesting = error == self.error and (error is not None or "max_pool2d" in "".join(code(text)))
        if interesting:
            self.found.append((self.tests, text))
        return interesting

    def once(self, text):
        if text not in self.answers:
            self.answers[text] = self(text)
        return self.answers[text]

    def tests_to_reach(self, most):
        return next((tests for tests, text in self.found if size(text) <= most), None)

    def describe(self, who, text):
        sizes = f"{len(code(text)):,} lines, {size(text):,} characters"
        print(f"  {who:<10}{sizes:<36}{self.tests:>6,} tests, {self.loaded / self.tests:.0%} of them load", flush=True)


@contextmanager
def silenced():
    """TVM's C++ reports each refusal on standard error."""
    saved = os.dup(2)
    with open(os.devnull, "w") as null:
        os.dup2(null.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)


def error_of(text):
    try:
        tvm.script.from_source(text)
    except Exception as error:
        return str(error).partition("\n")[0]
    return None


def code(text):
    return [line for line in text.splitlines() if line.strip()[:1] not in ("", "#")]


def size(text):
    return len("".join("".join(code(text)).split()))


def with_picire(text, judge):
    import picire

    def minimised(atoms):
        def test(kept, _name):
            return picire.Outcome.FAIL if judge.once("".join(atoms[i] for i in kept)) else picire.Outcome.PASS

        return "".join(atoms[i] for i in picire.DD(test)(list(range(len(atoms)))))

    logging.getLogger("picire").setLevel(logging.ERROR)
    judge.answers[text] = True
    judge.found.append((0, text))
    with suppress(OutOfTests):
        while (smaller := minimised(list(minimised(text.splitlines(keepends=True))))) != text:
            text = smaller
    return min((text for _, text in judge.found), key=size)


def compare(name, text, cap, alone):
    print(f"{name}: {len(code(text)):,} lines, {size(text):,} characters", flush=True)
    error = error_of(text)
    ours, theirs = Judge(error, cap), Judge(error, cap)
    result = ds.script(ds.reduce(ds.parse(text), lambda ir: ours(ds.script(ir)), max_tests=cap))
    print("\n".join(f"    | {line}" for line in code(result)[:12]))
    ours.describe("docsifier", result)
    if name == NETWORK:
        met = [report("  candidates that load", ours.loaded / ours.tests, at_least=0.8), ours.tests < 200]
    else:
        met = [len(code(result)) <= 10, ours.tests < 400]
    if not alone:
        other = with_picire(text, theirs)
        theirs.describe("picire", other)
        met.append(report("  size of our result, to picire's", size(result) / size(other), at_most=1))
        met.append(report("  our tests, to picire's", ours.tests / theirs.tests, at_most=0.1))
        if needed := ours.tests_to_reach(size(other)):
            print(f"  picire's size took it {theirs.tests_to_reach(size(other)):,} tests, and us {needed:,}")
    return all(met)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path, help="the folder of TVM 0.27's printouts")
    parser.add_argument("--cap", type=int, default=1000, help="the most tests that either reducer may run")
    parser.add_argument("--only", nargs="+", default=[*FAILURES, NETWORK], metavar="NAME", help="such as onnx/clip")
    parser.add_argument("--alone", action="store_true", help="leave out picire")
    arguments = parser.parse_args()
    texts = {name: (arguments.corpus / f"{name}.tvmscript").read_text("utf-8") for name in arguments.only}
    with silenced():
        met = [compare(name, text, arguments.cap, arguments.alone) for name, text in texts.items()]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
