from pathlib import Path

import pytest

import docsifier as ds
import toy
from docsifier.dialects import tvmscript as ts
from docsifier.dialects.tvmscript.passes import DeadCodeElimination, OutputRewriter, Simplify
from docsifier.passes import PassContext, PassError, ReportLostSpans, Sequential, get_pass

CORPUS = Path(__file__).parents[3] / "data" / "corpus"

NETWORK = """@R.function
def main(x: R.Tensor((8,), dtype="float32")):
    with R.dataflow():
        unused = R.exp(x)
        y = R.reshape(x, R.shape([2 * 2, 2]))  # follow me
        z = R.abs(y)
        R.output(z)
    return z
"""


def test_a_span_is_followed_from_its_line_through_three_rewriting_passes():
    ir, losses = (
        ds.parse(NETWORK, filename="net.py", spans=True),
        ReportLostSpans(expressions=True, sink=lambda _: None),
    )
    with PassContext(instruments=[losses]):
        for each in (DeadCodeElimination(), Simplify(), OutputRewriter("y")):
            before, ir = ir, each(ir)
            assert not ds.equal(before, ir)
    [binding] = ir.body[0].body
    [four] = [node for node in ds.walk(binding) if isinstance(node, ts.Const) and node.value == 4]
    assert str(binding.span) == "net.py:5:9"
    assert NETWORK.splitlines()[four.span.line - 1][four.span.column - 1 : four.span.end_column - 1] == "2 * 2"
    assert "R.shape([4, 2]))  # follow me" in ds.script(ir)
    assert losses.losses == []


def test_the_passes_are_registered_and_need_opt_level_one():
    ir, pipeline = ds.parse(NETWORK), Sequential([get_pass("dce"), get_pass("simplify")])
    with PassContext(opt_level=0):
        assert pipeline(ir) is ir
    with PassContext(opt_level=1, config={"testing.immutable_module": True}):
        assert "unused" not in ds.script(pipeline(ir))


def test_analyze_reports_on_standard_error(capsys):
    get_pass("analyze")(ds.parse(NETWORK))
    captured = capsys.readouterr()
    assert "R.reshape" in captured.err
    assert not captured.out


def test_another_dialect_is_refused_by_name():
    with pytest.raises(PassError, match="'dce' works on TVMScript, not on a Var"):
        get_pass("dce")(toy.Var("x"))


def test_real_programs_reach_a_fixed_point_that_round_trips(checker, capsys):
    assert checker.main(["--no-tvm", str(CORPUS)]) == 0
    assert ", 0 changed" not in capsys.readouterr().out


def test_the_checker_notices_a_broken_result(checker, tir):
    before = tir("k = a + 0\nA[0] = k * 1")
    broken = ts.PrimFunc("f", before.params, None, before.body[1:])
    assert "new fault" in " ".join(checker.problems(before, broken))
    assert "a second run changes it again" in checker.problems(before, before)


def test_malformed_ir_is_explained():
    broken = ts.PrimFunc("f", (), None, (ts.Evaluate(ts.Call(ts.Symbol("T.Add"), None)),))
    with pytest.raises(PassError, match=r"'simplify' was given malformed IR.*args"):
        Simplify()(broken)
