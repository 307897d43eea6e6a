from docsifier.dialects import tvmscript as ts
from docsifier.dialects.tvmscript.passes import Analyzer, analyze


def test_operators_loops_and_bytes_of_tensor_ir(tir):
    found = analyze(
        tir("""
            B = T.sblock_alloc_buffer((2 * 4, 3), "float16")
            C = T.sblock_alloc_buffer((a,))
            D = T.sblock_alloc_buffer((3,), "int4")
            V = T.decl_buffer((8,), "int32", data=A.data)
            for i, j in T.grid(8, 3):
                with T.sblock("b"):
                    vi, vj = T.axis.remap("SS", [i, j])
                    T.reads(F[vi + 0])
                    while p:
                        B[vi, vj] = T.Cast("float16", T.exp(F[vi]) + -F[vj])
        """)
    )
    assert found.operators == {"load": 2, "store": 1, "+": 1, "unary -": 1, "T.exp": 1, "T.Cast": 1}
    assert (found.loop_depth, found.parameter_bytes, found.allocated_bytes, found.unsized) == (3, 64, 50, 1)
    assert found.buffer_bytes == 114


def test_a_module_has_figures_for_each_function_and_in_total(module):
    program = module("""
        @T.prim_func
        def kernel(h: T.handle):
            A = T.match_buffer(h, (1000,), "int64")
            for i in range(1000):
                A[i] = T.int64(0)
        @R.function
        def main(x: TENSOR):
            y: TENSOR = R.add(x, R.const(1, "float32"))
            z: TENSOR = R.add(y, y)
            alias: TENSOR = z
            w = R.exp(alias)
            return w
    """)
    lines = []
    analyzer = Analyzer(lines.append)
    assert analyzer(program) is program
    assert analyzer.result.functions["main"].operators == {"R.add": 2, "R.exp": 1}
    assert [line.split() for line in lines[0].splitlines()[1:7]] == [
        ["kernel", "1", "1", "8,000", "0", "0", "0"],
        ["main", "3", "0", "16", "32", "4", "1"],
        ["total", "4", "1", "8,016", "32", "4", "1"],
        [],
        ["operator", "count"],
        ["R.add", "2"],
    ]


def test_a_shared_node_counts_as_often_as_it_is_written():
    value = ts.Const(1)
    for _ in range(100):
        value = ts.BinaryOp("+", value, value)
    assert analyze(value).operators == {"+": 2**100 - 1}


def test_deep_loops_are_measured():
    body = ()
    for _ in range(5_000):
        body = (ts.While(ts.Const(True), body),)
    assert analyze(ts.PrimFunc("f", (), None, body)).loop_depth == 5_000


def test_a_tuple_has_the_bytes_of_its_fields_however_they_are_shared():
    made = ts.TensorType((ts.Const(2),), ts.Const("int8"))
    for _ in range(60):
        made = ts.TupleType((made, made))
    assert analyze(ts.Function("f", (ts.Var("t", made),))).parameter_bytes == 2**61
