"""Compiles and runs a small network, with a pass of its own that has a bug. docs/debugging.md finds it."""

import numpy as np
import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Net:
    @R.function
    def main(x: R.Tensor((2, 4), "float32"), w: R.Tensor((4, 4), "float32"), bias: R.Tensor((4,), "float32")):
        with R.dataflow():
            product = R.matmul(x, w)
            centred = R.subtract(product, bias)
            y = R.multiply(R.nn.relu(centred), R.exp(x))
            R.output(y)
        return y


@relax.expr_functor.mutator
class _Sorter(relax.PyExprMutator):
    def visit_call_(self, call):
        call = self.visit_expr_post_order(call)
        if len(call.args) == 2 and call.op.name in ("relax.add", "relax.multiply", "relax.subtract"):
            return relax.Call(call.op, sorted(call.args, key=lambda operand: operand.ty.ndim))
        return call


@relax.transform.function_pass(opt_level=0, name="SortOperands")
def sort_operands(function, _module, _context):
    return _Sorter().visit_expr(function)


pipeline = tvm.transform.Sequential([relax.transform.CanonicalizeBindings(), sort_operands, relax.get_pipeline("zero")])
machine = relax.VirtualMachine(tvm.compile(pipeline(Net), target="llvm"), tvm.cpu())
inputs = [np.zeros((2, 4), "float32"), np.eye(4, dtype="float32"), -np.ones(4, "float32")]
print("the sum is", machine["main"](*map(tvm.runtime.tensor, inputs)).numpy().sum(), "and should be 8.0")
