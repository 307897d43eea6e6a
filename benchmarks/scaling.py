"""Ten times the names, or the constants, must cost about ten times as much: `python benchmarks/scaling.py`."""

import sys

from timing import best_of, report

import docsifier as ds
from docsifier.dialects import tvmscript as ts


def equal_hints(count):
    return ts.PrimFunc("f", body=tuple(ts.Let(ts.Const(1), ts.Var("x")) for _ in range(count)))


def constants(count):
    tensors = (ts.Tensor("int64", (1,), number.to_bytes(8, "little")) for number in range(count))
    return ts.Function("f", body=(ts.Return(ts.Tuple(tuple(tensors))),))


def growth(make):
    small, large = make(10_000), make(100_000)
    return best_of(2, lambda: ds.script(large)) / best_of(5, lambda: ds.script(small))


if __name__ == "__main__":
    met = [
        report("script of 100,000 equal name hints, against 10,000", growth(equal_hints), at_most=15),
        report("script of 100,000 constants, against 10,000", growth(constants), at_most=15),
    ]
    sys.exit(not all(met))
