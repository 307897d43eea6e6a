"""A real compile of a scheduled network. `planted.py PLACE [EFFECT]` adds a pass that changes a result, or fails."""

import os
import signal
import sys

import numpy as np
import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R

import docsifier as ds
from docsifier.bridges.tvm import from_tvm, to_tvm
from docsifier.dialects import tvmscript as ts

PLACE, EFFECT = [*sys.argv[1:], "", ""][:2]


@I.ir_module
class Net:
    @R.function
    def main(x: R.Tensor(("n", 8), "float32"), w: R.Tensor((8, 8), "float32")):
        with R.dataflow():
            product = R.matmul(x, w)
            shifted = R.add(product, R.add(R.const(np.ones(8, "float32")), R.const(0.5)))
            y = R.multiply(R.nn.softmax(R.nn.relu(shifted)), R.exp(product))
            R.output(y)
        return y


@tvm.transform.module_pass(opt_level=0, name="Planted")
def planted(module, _context):
    def wrong(node):
        if type(node) is ts.Symbol and node.name in ("R.exp", "T.exp"):
            if EFFECT == "raise":
                raise RuntimeError("cannot lower exp")
            if EFFECT == "segfault":
                os.kill(os.getpid(), signal.SIGSEGV)
            return ts.Symbol(node.name.replace("exp", "sin"))
        return node

    return to_tvm(ds.rewrite(from_tvm(module), wrong))


@tvm.transform.module_pass(opt_level=0, name="Schedule")
def schedule(module, _context):
    plan = tvm.s_tir.Schedule(module)
    _, columns, _ = plan.get_loops(plan.get_sblock("matmul", "matmul"))
    plan.unroll(plan.split(columns, [None, 4])[1])
    return plan.mod


def after(module, name):
    made = getattr(module, name)
    setattr(module, name, lambda *args: tvm.transform.Sequential([made(*args), planted]))


if PLACE in ("FlattenBuffer", "MakePackedAPI"):
    after(tvm.tirx.transform, PLACE)
passes = [planted] * (PLACE == "relax") + [relax.get_pipeline("zero"), schedule] + [planted] * (PLACE == "scheduled")
machine = relax.VirtualMachine(tvm.compile(tvm.transform.Sequential(passes)(Net), target="llvm"), tvm.cpu())
x = np.linspace(-1, 1, 24, dtype="float32").reshape(3, 8)
print(machine["main"](tvm.runtime.tensor(x), tvm.runtime.tensor(np.eye(8, dtype="float32"))).numpy().sum())
