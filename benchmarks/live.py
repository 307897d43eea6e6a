"""Printing live TVM objects, against TVM's own printer. Usage: live.py MODULE.json.gz"""

import gzip
import sys
from pathlib import Path

import tvm
from timing import best_of, in_turns, report

import docsifier as ds
from docsifier.bridges.tvm import from_tvm


def with_equal_hints(count):
    """A function that binds `count` variables, all called x."""
    variables = [tvm.tirx.Var("x", "int32") for _ in range(count)]
    return tvm.tirx.PrimFunc([], tvm.tirx.SeqStmt([tvm.tirx.Bind(var, index) for index, var in enumerate(variables)]))


def main(path):
    module = tvm.ir.load_json(gzip.decompress(Path(path).read_bytes()).decode())
    theirs, ours, converting = in_turns(5, module.script, lambda: ds.script(module), lambda: from_tvm(module))
    crowded = with_equal_hints(10_000)
    gain = best_of(1, crowded.script) / best_of(3, lambda: ds.script(crowded))
    return all(
        [
            report("script(live module): speed against mod.script()", theirs / ours, at_least=0.5),
            report("from_tvm alone: time against mod.script()", converting / theirs),
            report("script(10,000 equal name hints): speed against func.script()", gain, at_least=1),
        ]
    )


if __name__ == "__main__":
    sys.exit(__doc__ if len(sys.argv) != 2 else not main(sys.argv[1]))
