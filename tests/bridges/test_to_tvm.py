from pathlib import Path

import pytest

import docsifier as ds

tvm = pytest.importorskip("tvm")

from docsifier.bridges.tvm import to_tvm  # noqa: E402

TIR = "@T.prim_func(s_tir=True)\ndef f(A: T.Buffer((4,), 'int32')):\n    {}\n"
RELAX = "@R.function\ndef f(x: R.Tensor((4,), 'int32')):\n    {}\n    return x\n"
OPEN = "open('ran', 'w')"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_without_the_check_tvm_would_run_what_it_reads():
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


def test_an_ill_formed_program_loads_only_on_request():
    ir = ds.parse(TIR.format("n = T.int32()\n    A[0] = n"))
    with pytest.raises(ValueError, match="not well-formed"):
        to_tvm(ir)
    assert to_tvm(ir, check_well_formed=False).body.value.name == "n"


def test_a_fragment_is_refused():
    with pytest.raises(TypeError, match="module or function"):
        to_tvm(ds.parse("1 + 2"))
