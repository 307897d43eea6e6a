"""The quick survey must give up on, or agree about, everything that the thorough one sees."""

import random

import pytest

import docsifier as ds
from docsifier.dialects import tvmscript as ts
from docsifier.ir.glance import survey
from docsifier.ir.survey import thorough_survey
from random_tir import random_function


def damaged(ir, rng):
    """The IR with one child of one node replaced by another part of it, or by None."""
    nodes = list(ds.walk(ir))
    victim = rng.choice([node for node in nodes if isinstance(node, ts.BinaryOp | ts.Store | ts.For)] or [None])
    field = {ts.BinaryOp: "a", ts.Store: "value", ts.For: rng.choice(["var", "stop"])}.get(type(victim))
    other = rng.choice([None, *nodes, *[node for node in nodes if isinstance(node, ts.Var)] * 5])
    return ds.rewrite(ir, lambda node: ds.replace(node, **{field: other}) if node is victim else node)


@pytest.mark.parametrize("seed", range(150))
def test_both_surveys_find_the_same(seed):
    rng = random.Random(seed)
    ir = random_function(rng)
    ir = damaged(ir, rng) if seed % 3 else ir
    quick, thorough = survey(ir), thorough_survey(ir)
    assert [(fault.kind, fault.problem) for fault in quick.faults] == [(f.kind, f.problem) for f in thorough.faults]
    assert quick.strays.keys() == thorough.strays.keys()
    for key in quick.strays:
        for node in ds.walk(ir):
            assert quick.encloses(node, quick.strays[key]) == thorough.encloses(node, thorough.strays[key])

    again = ds.parse(ds.script(ir))
    assert ds.equal(again, ir)
    assert sorted(each.kind for each in ds.verify(again)) == sorted(each.kind for each in ds.verify(ir))
