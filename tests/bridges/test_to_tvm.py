import random
import subprocess
import sys
from pathlib import Path

import pytest

import docsifier as ds

tvm = pytest.importorskip("tvm")

from docsifier.bridges.tvm import from_tvm, to_tvm  # noqa: E402
from docsifier.bridges.tvm.installed import RELEASE, set_field  # noqa: E402
from mutation import load  # noqa: E402
from random_relax import Graph  # noqa: E402
from random_tir import Kernel  # noqa: E402

DATA = Path(__file__).parents[1] / "data" / "live"
SAVED, PROGRAMS = sorted((DATA / f"tvm-{RELEASE}").iterdir()), sorted((DATA / "programs").iterdir())
TIR = "@T.prim_func(s_tir=True)\ndef f(A: T.Buffer((4,), 'int32')):\n    {}\n"
RELAX = "@R.function\ndef f(x: R.Tensor((4,), 'int32')):\n    {}\n    return x\n"
OPEN = "open('ran', 'w')"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_tvm_s_own_parser_would_run_what_it_reads():
    with pytest.raises(Exception, match="TextIOWrapper"):
        tvm.script.from_source(TIR.format(OPEN))
    assert Path("ran").exists()


@pytest.mark.parametrize(
    "text",
    [
        TIR.format(OPEN),
        TIR.format("A[0] = __import__('os').mkdir('ran')"),
        TIR.format("T.evaluate(T.exp.__globals__['__builtins__']['open']('ran', 'w'))"),
        TIR.format("T.evaluate(A.__class__)"),
        TIR.format("T.evaluate(tvm.os.mkdir('ran'))"),
        TIR.format("T.evaluate(T.ir.inspect.os.mkdir('ran'))"),
        TIR.format("T.evaluate(T.call_kernel('ran', [], A))"),
        TIR.format("names = T\n    names.ir.inspect.os.mkdir('ran')"),
        TIR.format(f"if False:\n        open = 1\n    {OPEN}"),
        TIR.format(f"T.func_attr({{'a': T.index_map(lambda i: {OPEN})}})"),
        f'@T.prim_func\ndef f(A: T.Buffer((1 * "{OPEN}",), "int32")):\n    T.evaluate(0)\n',
        f"@{OPEN}\n" + TIR.format("T.evaluate(0)"),
        RELAX.format(f'y: R.Tensor(("{OPEN}",)) = x'),
        f'@R.function\ndef f(x: R.Tensor(("op" + "{OPEN[2:]}",))):\n    return x\n',
        f'@R.function\ndef f(x: R.Tuple(R.Shape(values=["{OPEN}"] * 1))):\n    return x\n',
        RELAX.format("y: R.Callable(derive_func='ffi.ModuleLoadFromFile') = x"),
    ],
)
def test_a_program_that_names_anything_else_is_refused_and_nothing_runs(text):
    ir = ds.parse(text)
    with pytest.raises(ValueError):
        to_tvm(ir)
    assert not Path("ran").exists()


def test_the_refusal_names_the_culprit():
    with pytest.raises(ValueError, match=r"'open'.* is not part of TVMScript"):
        to_tvm(ds.parse(TIR.format(OPEN)))


def test_a_variable_may_have_the_name_of_a_builtin():
    function = to_tvm(
        ds.parse("@R.function\ndef f(input: R.Tensor((4,))):\n    open = R.exp(input)\n    return open\n")
    )
    assert function.params[0].name == "input"
    assert function.body.body.name == "open"


def test_an_intrinsic_of_another_release_is_named():
    with pytest.raises(ValueError, match=r"TVM has no 'T\.frobnicate'"):
        to_tvm(ds.parse(TIR.format("T.frobnicate(A)")))


def test_a_missing_constant_says_how_to_get_it():
    with pytest.raises(ValueError, match=r'metadata\["ir.GenericConst"\]\[0\] is missing.*show_meta=True'):
        to_tvm(ds.parse(RELAX.format('y = R.add(x, metadata["ir.GenericConst"][0])')))


def test_an_ill_formed_program_is_refused_only_on_request():
    ir = ds.parse(TIR.format("n = T.int32()\n    A[0] = n"))
    assert to_tvm(ir).body.value.name == "n"
    with pytest.raises(ValueError, match="not well-formed"):
        to_tvm(ir, check_well_formed=True)


def test_an_ill_typed_node_is_built_with_a_warning(caplog):
    ir = ds.parse(TIR.format("A[0, 1] = 2"))
    assert len(to_tvm(ir).body.indices) == 2
    assert "ill-typed" in caplog.text
    with pytest.raises(ValueError, match=r"not well-formed.*dimension"):
        to_tvm(ir, check_well_formed=True)


def test_an_error_quotes_the_innermost_statement():
    with pytest.raises(ValueError, match=r"'A\[i\] = T.exp\(\)' in f \(.*:4:9\)"):
        to_tvm(ds.parse(TIR.format("for i in range(4):\n        A[i] = T.exp()"), spans=True))


@pytest.mark.parametrize("value", ["2 ** 10 ** 10", "1 << 10 ** 10", "[0] * 10 ** 10", "[i for i in range(10 ** 10)]"])
def test_arithmetic_that_would_not_end_is_refused(value):
    with pytest.raises(ValueError, match="has over"):
        to_tvm(ds.parse(TIR.format(f"T.func_attr({{'a': {value}}})")))


AUDIT = """
import sys, docsifier as ds
from docsifier.bridges.tvm import to_tvm
from docsifier.bridges.tvm.installed import resolve, tvm

MARK = "open('ran', 'w')"
seen = []
def audit(event, args):
    if event == "compile" and args[1] in ("<ast>", "<string>", "<unknown>") and ("ran" in str(args[0]) or args[1] == "<ast>"):
        seen.append((name, event))
    elif event.startswith(("subprocess.", "os.system", "os.exec", "os.posix_spawn")) or (event == "open" and "ran'" in str(args[0])):
        seen.append((name, event))
def parser(*args, **keywords):
    seen.append((name, "parser"))
tvm.script.parser.core.parser.Parser.__init__ = parser
sys.addaudithook(audit)

def load(text):
    try:
        to_tvm(ds.parse(text))
    except ValueError:
        pass

for name in sys.argv[1:]:
    load(open(name).read())
names = [f"{space}.{each}" for space in ("T", "R", "I", "R.nn", "R.dist", "T.tile", "T.cuda", "T.ir", "tvm.ir", "tvm.script") for each in dir(resolve(space))]
for name in names:
    for args in (f'"{MARK}"', f'("{MARK}",), "float32"'):
        load(f"@R.function\\ndef f(x: R.Tensor):\\n    y = {name}({args})\\n    return y")
print(len(names), seen)
name = "control"
resolve("R.Tensor")(("'ran'.count('r')",)).as_ty({})
print(seen[-1])
"""


def test_no_text_reaches_eval_exec_or_tvm_s_parser():
    """Python's audit events are the judge, for real programs and for a call of every name with code as its argument."""
    done = subprocess.run([sys.executable, "-c", AUDIT, *PROGRAMS], capture_output=True, text=True, check=True)
    names, seen = done.stdout.splitlines()[-2].split(" ", 1)
    assert (int(names) > 1000, seen) == (True, "[]")
    assert done.stdout.splitlines()[-1] == "('control', 'compile')"
    assert not Path("ran").exists()


def same(a, b):
    tvm.ir.assert_structural_equal(a, b, map_free_vars=True)


@pytest.mark.parametrize("path", SAVED, ids=lambda path: path.name)
def test_every_saved_object_comes_back_from_its_text(path):
    original = load(path)
    same(to_tvm(ds.parse(ds.script(original))), original)


FOREIGN = [
    TIR.format("for i in T.parallel(1, T.ceildiv(A[0], 2) + 1):\n        A[i] += 1.5"),
    TIR.format("for i in range(T.int64(4)):\n        A[i] = T.Cast('int32', A[0] < i) if i == 2 else -A[1]"),
    TIR.format("for i, j in T.grid(*(2, 2)):\n        a, b = i, A[j]\n        A[a] = b"),
    TIR.format(
        "B = T.sblock_alloc_buffer((4,))\n    for i in range(4):\n        with T.sblock():\n            v = T.axis.remap('S', [i])\n            B[v] = A[3 - v]"
    ),
    TIR.format("with T.sblock('a'):\n        B = T.match_buffer(A[1:3])\n        B[0] = 1"),
    TIR.format("A[0:4] = T.broadcast(1, 4)\n    T.func_attr({f'k{i}': i * 2 for i in range(3) if i})"),
    TIR.format("x = T.env_thread('threadIdx.x')\n    T.launch_thread(x, 4)\n    assert x < 4, 'small'\n    A[x] = 1"),
    RELAX.format("y = R.exp(R.astype(x, 'float32')) + R.const(1.0)\n    a, b = R.split(y, 2)[0], y"),
    RELAX.format(
        "with R.dataflow():\n        y = R.reshape(R.add(x, x), (2, 2))\n        z = y * y\n        R.output(z)"
    ),
    RELAX.format("n = T.int64()\n    y = R.match_cast(R.unique(x), R.Tensor((n,), 'int32'))\n    z = R.concat([y, x])"),
    RELAX.format("if R.equal(R.sum(x), R.const(0)):\n        y = R.concat([x, x])\n    else:\n        y = x"),
]


@pytest.mark.parametrize("text", FOREIGN + [path.read_text() for path in PROGRAMS if path.stem != "relax_control"])
def test_text_written_by_hand_loads_as_it_does_in_tvm_s_parser(text):
    """But for a variable of no value in relax_control, whose uses the parser replaces by an empty tuple."""
    same(to_tvm(ds.parse(text), check_well_formed=True), tvm.script.from_source(text))


@pytest.mark.parametrize("seed", [0, 1, 3, 4, 5, 6])
@pytest.mark.parametrize("generator", [Kernel, Graph])
def test_random_text_loads_as_it_does_in_tvm_s_parser(generator, seed):
    text = generator(random.Random(seed)).text("main")
    same(to_tvm(ds.parse(text)), tvm.script.from_source(text, check_well_formed=False))


def changed(obj, field, value):
    set_field(obj, field, value)
    return obj


def ill_formed():
    tirx, relax = tvm.tirx, tvm.relax
    a, i, n = tirx.decl_buffer((4,), "int32"), tirx.Var("i", "int32"), tirx.Var("n", "int64")
    x, y = relax.Var("x", relax.TensorType((4,), "float32")), relax.Var("y")

    def store():
        return tirx.BufferStore(a, i, [i])

    def function(*bindings, result=x):
        return relax.Function([x], relax.SeqExpr([relax.BindingBlock(list(bindings))], result), x.ty)

    for name, body in {
        "out of scope": tirx.SeqStmt([tirx.For(i, 0, 4, 0, store()), store()]),
        "defined twice": tirx.For(i, 0, 4, 0, tirx.For(i, 0, 2, 0, store())),
        "a store of another dtype": changed(store(), "value", n),
        "too many indices": changed(store(), "indices", [i, i]),
        "operands of two dtypes": tirx.Evaluate(changed(tirx.LT(i, i), "b", n)),
        "a sum of two dtypes": tirx.Evaluate(changed(tirx.Add(i, i), "b", n)),
        "a narrow loop variable": changed(tirx.For(i, 0, 4, 0, store()), "extent", n),
        "an extent that can be simplified": tirx.For(n, 0, tirx.Sub(tirx.Add(n, n), n), 1, store()),
        "a sequence of one": changed(tirx.SeqStmt([store(), store()]), "seq", [store()]),
    }.items():
        yield pytest.param(tirx.PrimFunc([a], body), id=name)
    typed = relax.Var("typed", x.ty)
    yield pytest.param(function(relax.VarBinding(y, relax.op.exp(x))), id="no types")
    yield pytest.param(function(relax.VarBinding(typed, relax.op.exp(relax.op.exp(x)))), id="nested calls")
    yield pytest.param(function(result=relax.op.exp(x)), id="a call is returned")
    yield pytest.param(function(relax.VarBinding(relax.DataflowVar("d", x.ty), x)), id="outside dataflow")
    yield pytest.param(function(relax.VarBinding(relax.Var("vague", relax.AnyType()), x)), id="a vague variable")
    blocks = [relax.DataflowBlock([relax.VarBinding(relax.Var(name, x.ty), x)]) for name in "ab"]
    yield pytest.param(relax.Function([x], relax.SeqExpr(blocks, x), x.ty), id="two dataflow blocks")
    yield pytest.param(changed(function(), "ret_ty", relax.AnyType()), id="a vague result")


@pytest.mark.parametrize("function", list(ill_formed()))
def test_ill_formed_ir_comes_back_as_ill_formed_as_it_was(function):
    same(to_tvm(ds.parse(ds.script(function))), function)


def test_a_variable_that_two_functions_share_stays_shared():
    n, m = (tvm.tirx.Var(name, "int32") for name in "nm")
    other = tvm.tirx.Var("m", "int32")
    functions = [tvm.tirx.PrimFunc(params, tvm.tirx.Evaluate(n)) for params in ([m, n], [n, other])]
    module = to_tvm(ds.parse(ds.script(tvm.IRModule(dict(zip("fg", functions, strict=True))))))
    assert module["f"].params[1].same_as(module["g"].params[0])
    assert not module["f"].params[0].same_as(module["g"].params[1])


def test_a_note_that_fits_nothing_is_named():
    with pytest.raises(ValueError, match=r"unspelled: extent.* has no field 'extent'"):
        to_tvm(ds.parse(TIR.format("# unspelled: extent = 3\n    A[0] = 1")))


def test_a_deep_expression_and_one_that_is_shared_at_every_level_load():
    deep = shared = i = tvm.tirx.Var("i", "int32")
    for _ in range(3000):
        deep = tvm.tirx.Add(deep, i)
    for _ in range(12):
        shared = tvm.tirx.Mul(shared, shared)
    body = to_tvm(from_tvm(tvm.tirx.PrimFunc([i], tvm.tirx.Evaluate(tvm.tirx.Sub(deep, shared))))).body
    assert body.value.b.a.same_as(body.value.b.b)
    same(body.value.a, deep)


def test_a_fragment_is_refused():
    with pytest.raises(TypeError, match="module or function"):
        to_tvm(ds.parse("1 + 2"))
