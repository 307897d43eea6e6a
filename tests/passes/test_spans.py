import copy
import pickle

import pytest

import docsifier as ds
import toy
from docsifier import passes
from docsifier.passes import PassContext, Sequential, SequentialSpan, Span, SpanBuilder, function_pass

A, B, C, D = (Span("f", line, 1, line, 9) for line in (1, 2, 3, 4))


@pytest.fixture
def enabled():
    with PassContext(config={"ir.enable_si_builder": True}):
        yield


def test_a_sequential_span_is_flat_and_has_no_repeats():
    span = SequentialSpan([B, SequentialSpan([A, B]), None, C, A])
    assert span.spans == (B, A, C)
    assert (span.line, str(span)) == (2, "f:2:1, f:1:1, f:3:1")
    assert span == pickle.loads(pickle.dumps(span)) == copy.deepcopy(span) != SequentialSpan([B, A])
    assert ds.span_of(toy.Num(1, span=span)) is span


def test_a_builder_is_made_from_spans(enabled):
    assert SpanBuilder(A).build() == SpanBuilder([A, None, A]).build() == A
    assert SpanBuilder(each for each in (A, B)).build() == SequentialSpan([A, B])
    assert SpanBuilder([]).build() is None


def test_a_builder_collects_from_the_entry_to_its_inputs_inclusive(enabled):
    inner = toy.Add(toy.Num(1, span=C), toy.Num(2), span=B)
    assert SpanBuilder(toy.Mul(inner, toy.Num(3, span=D), span=A), [inner]).build().spans == (A, B, D)


def test_filling_stops_at_inputs_and_variables_and_overwrites_nothing(enabled):
    kept, shared, x = toy.Num(1, span=B), toy.Num(2, span=C), toy.Var("x")
    new = toy.Add(toy.Mul(kept, shared), toy.Mul(x, shared))
    filled = SpanBuilder(A).fill(new, [kept])
    assert [node.span for node in ds.walk(filled)] == [A, A, B, A, A, None]
    assert filled.a.a is kept
    assert filled.b.a is x
    assert filled.a.b is filled.b.b
    assert (new.span, shared.span) == (None, C)


def test_a_builder_that_is_off_looks_at_nothing():
    def never():
        pytest.fail("it was looked at")
        yield

    builder, node = SpanBuilder(never(), never()), toy.Num(1)
    assert builder.build() is None
    assert builder.fill(node, never()) is node


def test_a_builder_takes_deep_and_shared_ir(enabled):
    dag = toy.Num(1, span=B)
    for _ in range(5_000):
        dag = toy.Add(dag, dag, span=A)
    assert SpanBuilder(dag).build().spans == (A, B)
    assert [node.span for node in ds.walk(SpanBuilder(C).fill(dag))] == [C] * 5_001


def _without_spans(ir):
    return ds.rewrite(ir, lambda node: ds.replace(node, span=None) if node.span else node)


def test_comments_stay_on_their_own_statement(lang, enabled):
    first = lang.module.functions[0]
    filled = SpanBuilder(first.body).fill(first)
    assert ds.script(filled).count("about the first") == 1


def test_a_span_is_followed_from_an_input_line_through_three_passes(lang, enabled):
    def remake(table):
        def work(func, mod, ctx):
            new = _without_spans(lang.renumbered(func.body[0], table))
            return ds.replace(func, body=(SpanBuilder(func.body[0]).fill(new), *func.body[1:]))

        return function_pass(work)

    @function_pass
    def merge(func, mod, ctx):
        return ds.replace(func, body=(SpanBuilder(func.body).fill(_without_spans(func.body[0])),))

    first = lang.module.functions[0]
    origins = [first.body[0].span, first.body[1].span, first.body[1].body[0].span]
    result = Sequential([remake({11: 1}), merge, remake({1: 555})])(lang.module)
    line = next(line for line in ds.script(result, show_spans=True).splitlines() if "555" in line)
    assert line.endswith(f"# span: {', '.join(map(str, origins))}")
    ds.assert_roundtrip(result)


def test_the_pass_that_loses_spans_is_reported(lang, log):
    careless = function_pass(lambda func, mod, ctx: ds.replace(func, body=_without_spans(func.body)), name="careless")
    report = passes.ReportLostSpans(sink=log.append)
    with PassContext(instruments=[report]):
        Sequential([lang.renumber({11: 1}), careless, lang.renumber({1: 2})])(lang.module)
    assert log == [
        "pass 'careless' left 3 statements without a span in 'first'",
        "pass 'careless' left 1 statement without a span in 'second'",
    ]
    assert [(each.pass_name, each.count) for each in report.losses] == [("careless", 3), ("careless", 1)]


def test_parsing_gives_statements_spans_and_on_request_every_node(lang):
    text = ds.script(lang.module)
    statement = ds.parse(text, lang.dialect).functions[1].body[0]
    assert "21" in text.splitlines()[statement.span.line - 1]
    precise = ds.parse(text, lang.dialect, spans=True).functions[1].body[0]
    assert all(node.span for node in ds.walk(precise.value) if type(node).__name__ != "Var")
