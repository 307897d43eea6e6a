"""The project's own snapshots: what programs mean, by structure, and how they print, by exact text."""

from pathlib import Path

import pytest

import docsifier as ds
from toy import Add, Box, Func, Let, Mul, Num, Print, Program, Set, Var, While, sweet

pytest.importorskip("syrupy")

CORPUS = Path(__file__).parent / "data" / "corpus"
DUMPS = {
    "classic-network": "classic/relax/network",
    "0.26-concat": "tvm-0.26/te/concat_dynamic",
    "0.26-constants": "tvm-0.26/relax/constants",
    "branches": "tvm-0.27/relax/branches",
    "closure": "tvm-0.27/relax/closure",
    "collatz": "tvm-0.27/kernel/collatz",
    "constants": "tvm-0.27/relax/constants",
    "cuda-reduce": "tvm-0.27/lowered/cuda_reduce-17_LowerOpaqueBlock",
    "matmul": "tvm-0.27/te/matmul",
    "mlp-dynamic": "tvm-0.27/relax/mlp_dynamic",
}
FORMS = {"default": {}, "no-sugar": {"syntax_sugar": False}, "generic": {"generic": True}, "width-88": {"width": 88}}


def countdown():
    n, step = Var("n"), Var("step")
    loop = While(n, (Set(Mul(Add(n, Num(-1)), Num(2)), step), Print(step)))
    return Program((Func("countdown", (n,), (loop, Print(Box({"done": [True, None]})))),))


def shadowing():
    outer, inner = Var("x"), Var("x")
    return Let(Num(1), outer, Let(Add(outer, Num(0.5)), inner, Mul(outer, inner)))


TOYS = {"countdown": countdown, "shadowing": shadowing}


def program(name):
    """The IR, and the dialect that has its sugar."""
    if name in TOYS:
        return TOYS[name](), sweet
    return ds.parse((CORPUS / f"{DUMPS[name]}.tvmscript").read_text("utf-8")), None


@pytest.fixture
def exact(snapshot):
    from docsifier.testing import TextSnapshotExtension

    return snapshot.use_extension(TextSnapshotExtension)


@pytest.mark.parametrize("name", [*DUMPS, *TOYS])
def test_structure(name, ir_snapshot):
    ir, dialect = program(name)
    assert ir == ir_snapshot(dialect=dialect)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("name", ["matmul", "mlp-dynamic", "countdown"])
def test_text(name, form, exact):
    assert ds.script(*program(name), **FORMS[form]) + "\n" == exact


def test_text_of_a_diff(exact):
    before, after = ds.extract((CORPUS.parent / "renumbered_pair.txt").read_text("utf-8"))
    assert f"{ds.diff(before.ir, after.ir)}\n" == exact
