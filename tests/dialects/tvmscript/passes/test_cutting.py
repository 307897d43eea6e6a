import pytest

import docsifier as ds
from docsifier.dialects.tvmscript.passes import CutError, InputRewriter, rewrite_inputs, rewrite_outputs
from docsifier.passes import PassContext, get_pass

NETWORK = """
    @T.prim_func(private=True)
    def kernel(A: T.Buffer((4,), "float32"), B: T.Buffer((4,), "float32")):
        B[0] = A[0]
    @R.function
    def main(x: TENSOR, w: TENSOR) -> TENSOR:
        R.func_attr({"num_input": 1})
        with R.dataflow():
            first = R.call_tir(Module.kernel, (x,), out_ty=TENSOR)
            second: TENSOR = R.add(first, w)
            third = R.exp(second)
            R.output(third)
        return third
"""


def test_an_input_replaces_what_computed_it(module, same):
    expected = module("""
        @R.function
        def main(first: TENSOR, w: TENSOR) -> TENSOR:
            R.func_attr({"num_input": 1})
            with R.dataflow():
                second: TENSOR = R.add(first, w)
                third = R.exp(second)
                R.output(third)
            return third
    """)
    same(rewrite_inputs(module(NETWORK), "first"), expected)


def test_inputs_come_in_the_order_given_and_count_as_inputs(module):
    main = rewrite_inputs(module(NETWORK), ["second", "x"])["main"]
    assert [param.name for param in main.params] == ["second", "x"]
    assert main.attrs.get("num_input").value == 2


def test_outputs_leave_their_dataflow_block_and_give_the_return_type(module, same):
    expected = NETWORK.replace("-> TENSOR", "-> R.Tuple(TENSOR, TENSOR)").replace("third = R.exp(second)", "")
    expected = expected.replace("R.output(third)", "R.output(first, second)").replace("third", "(second, first)")
    same(rewrite_outputs(module(NETWORK), ["second", "first"]), module(expected))


def test_an_output_without_a_type_leaves_the_return_type_to_tvm(module):
    assert rewrite_outputs(module(NETWORK), "third")["main"].ret is None


def test_the_result_of_a_branch_takes_the_type_of_its_arms(relax):
    before = relax("if flag:\n    y: TENSOR = R.exp(x)\nelse:\n    y: TENSOR = x\nz = R.abs(y)\nreturn z")
    after = rewrite_inputs(before, "y")
    assert [param.name for param in after.params] == ["y"]
    assert ds.equal(after.params[0].type, before.params[0].type)
    assert ds.verify(after) == []


SYMBOLIC = """
    @R.function
    def main(x: R.Tensor(("n",), dtype="float32"), any: R.Tensor(dtype="float32", ndim=1)):
        n = T.int64()
        m = T.int64()
        twice: R.Tensor((n * 2,), dtype="float32") = R.concat((x, x))
        known: R.Tensor((m,), dtype="float32") = R.match_cast(any, R.Tensor((m,), dtype="float32"))
        longer: R.Tensor((m + 1,), dtype="float32") = R.nn.pad(known, [0, 1])
        return (twice, longer)
"""


def test_a_parameter_stays_while_it_alone_defines_a_symbolic_variable(module):
    after = rewrite_inputs(module(SYMBOLIC), ["twice", "known"])
    assert [param.name for param in after["main"].params] == ["twice", "known", "x"]
    assert "match_cast" not in ds.script(after)
    ds.assert_roundtrip(after)


def test_a_type_that_no_argument_could_settle_is_refused(module):
    with pytest.raises(CutError, match="'longer' depends on 'm'"):
        rewrite_inputs(module(SYMBOLIC), "longer")


def test_effects_survive_a_cut(relax, same):
    before = relax("y = R.exp(x)\nR.print(y)\nz = R.abs(x)\nw = R.abs(z)\nreturn w")
    same(rewrite_outputs(before, "z"), relax("y = R.exp(x)\nR.print(y)\nz = R.abs(x)\nreturn z"))


@pytest.mark.parametrize(
    ("names", "function", "message"),
    [
        ("secnd", None, "no value 'secnd'.*second"),
        ("third", None, "'third' needs a type"),
        (["first", "first"], None, "named twice"),
        ([], None, "at least one"),
        ("first", "kernel", "no Relax function 'kernel'"),
    ],
)
def test_a_bad_request_is_explained(module, names, function, message):
    with pytest.raises(CutError, match=message):
        rewrite_inputs(module(NETWORK), names, function)


def test_a_name_must_stand_for_one_value_that_is_always_computed(relax):
    function = relax("y = R.exp(x)\ny = R.exp(y)\nif flag:\n    t = R.abs(y)\n    z = t\nelse:\n    z = y\nreturn z")
    with pytest.raises(CutError, match="2 values called 'y'"):
        rewrite_outputs(function, "y")
    with pytest.raises(CutError, match="not a value that every call"):
        rewrite_outputs(function, "t")
    assert len(rewrite_outputs(function, function.body[0].target).body) == 2


def test_a_function_that_others_call_keeps_its_signature(module):
    caller = "    @R.function\n    def outer(x: TENSOR):\n        y = Module.main(x, x)\n        return y"
    with pytest.raises(CutError, match="'outer' refers to it"):
        rewrite_outputs(module(NETWORK + caller), "first")


def test_the_registered_passes_take_their_names_from_the_config(module):
    with PassContext(config={"rewrite.inputs": ["first"], "rewrite.outputs": ["second"]}):
        main = get_pass("rewrite-outputs")(get_pass("rewrite-inputs")(module(NETWORK)))["main"]
    assert (main.params[0].name, main.body[-1].value.name) == ("first", "second")
    with pytest.raises(CutError, match=r"--config rewrite\.inputs="):
        InputRewriter()(module(NETWORK))
