"""Objects of MLIR's bindings, of JAX and of xDSL."""

import pytest

import docsifier as ds
from docsifier.dialects import mlir
from docsifier.testing.comparing import matches, stored_form
from mlir_judge import sample


@pytest.fixture(scope="module")
def jax():
    return pytest.importorskip("jax")


def lowered(jax, function):
    return jax.jit(function).lower(jax.numpy.ones(3))


def test_a_lowered_function_its_module_and_its_operations_print(jax):
    staged = lowered(jax, lambda x: jax.numpy.tanh(x) + x)
    module = staged.compiler_ir()
    assert 'v0: "tensor<3xf32>" = stablehlo.tanh(arg0)' in ds.script(staged)
    assert ds.script(staged) == ds.script(module) == ds.script(module.operation)
    assert "def main(" in ds.script(module.body.operations[0]) and ds.verify(staged) == []
    assert '+   %0 = "stablehlo.sine"(%arg0)' in str(ds.diff(staged, lowered(jax, lambda x: jax.numpy.sin(x) + x)))


def test_a_snapshot_tells_large_constants_apart_without_holding_them(jax):
    def snapshot(last):
        weights = jax.numpy.arange(9000.0).at[-1].set(last)
        return stored_form(lowered(jax, lambda x: x[0] * weights), None, None)

    assert len(snapshot(1)) < 2000 and matches(snapshot(1), snapshot(1)) and not matches(snapshot(1), snapshot(2))


def test_reduce_gives_its_test_modules_that_the_bindings_verify(jax):
    module = lowered(jax, lambda x: jax.numpy.tanh(x * 2) + x).compiler_ir()
    small = ds.reduce(module, lambda each: each.operation.verify() and "tanh" in str(each))
    assert type(small) is type(module)
    assert [op.name for op in small.body.operations[0].regions[0].blocks[0]] == ["stablehlo.tanh", "func.return"]


def test_an_xdsl_operation_prints_and_reduces():
    pytest.importorskip("xdsl")
    from xdsl.context import Context
    from xdsl.dialects import arith, builtin, cf, func
    from xdsl.parser import Parser

    context = Context()
    for each in (builtin.Builtin, arith.Arith, cf.Cf, func.Func):
        context.load_dialect(each)
    module = Parser(context, sample("blocks.mlir")).parse_module()
    assert ds.equal(module, mlir.read(sample("blocks.mlir")))
    assert "def out_of_order(" in ds.script(module.body.block.first_op)
    small = ds.reduce(
        module, lambda each: each.verify() is None and any(isinstance(op, arith.MuliOp) for op in each.walk())
    )
    assert [op.name for op in small.walk()] == ["builtin.module", "func.func", "arith.muli", "func.return"]
