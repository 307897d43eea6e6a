import gzip
import re
from pathlib import Path

import pytest

import docsifier as ds
from docsifier.dialects import tvmscript as ts

tvm = pytest.importorskip("tvm")

import tvm_ffi  # noqa: E402
from tvm import relax, te, tirx  # noqa: E402

from docsifier.bridges.tvm import from_tvm, to_tvm  # noqa: E402
from docsifier.bridges.tvm.converter import _RULES  # noqa: E402
from docsifier.bridges.tvm.installed import RELEASE  # noqa: E402

DATA = Path(__file__).parents[1] / "data" / "live"
SAVED = {path.name.removesuffix(".json.gz"): path for path in sorted((DATA / f"tvm-{RELEASE}").iterdir())}
PROGRAMS = {path.stem: path for path in sorted((DATA / "programs").iterdir())}
PACKED = "llvm_subroutine-49_MakePackedAPI"


def load(name):
    if name in PROGRAMS:
        return tvm.script.from_source(PROGRAMS[name].read_text("utf-8"), check_well_formed=False)
    return tvm.ir.load_json(gzip.decompress(SAVED[name].read_bytes()).decode())


def loop(value=1, var=None):
    i, buffer = tirx.Var("i", "int32") if var is None else var, tirx.decl_buffer((4,), "int32", "A", layout=None)
    return tirx.PrimFunc([buffer], tirx.For(i, 0, 4, 0, tirx.BufferStore(buffer, i * 7 + value, [i])))


@pytest.mark.parametrize("name", sorted({*SAVED, *PROGRAMS} - {PACKED}))
def test_tvm_reloads_our_text_as_the_original(name):
    original = load(name)
    text = ds.script(original, strict=True)
    tvm.ir.assert_structural_equal(tvm.script.from_source(text, check_well_formed=False), original)
    tvm.ir.assert_structural_equal(to_tvm(ds.parse(text), check_well_formed=False), original)
    assert ds.equal(ds.parse(text), original)


@pytest.mark.parametrize("name", sorted({*SAVED, *PROGRAMS}))
def test_remembering_the_trials_of_tvm_s_builders_changes_nothing(name, monkeypatch):
    original = load(name)
    remembering = ds.script(original)
    for module in ("primitives", "intrinsics"):
        monkeypatch.setattr(f"docsifier.bridges.tvm.{module}.tried", lambda _name, _traits, trial, _c: trial())
    assert ds.script(original) == remembering


def test_the_names_of_variables_are_plain_strings():
    assert {type(node.name) for node in ds.walk(from_tvm(loop())) if isinstance(node, ts.Var)} == {str}


def test_a_buffer_that_an_attribute_mentions_early_stays_one_buffer():
    original = load(PACKED)
    reloaded = to_tvm(from_tvm(original))
    tvm.ir.assert_structural_equal(reloaded, original, map_free_vars=True)  # TVM takes that buffer for a free one


@pytest.mark.parametrize(
    "name", ["closure", "collatz", "constants", "layout_transform", "packed_calls", "sharding_propagated", "vdevices"]
)
def test_an_object_equals_what_its_text_from_tvm_parses_to(name):
    original = load(name)
    theirs = ds.parse(original.script(show_meta=True))
    assert ds.equal(original, theirs)
    assert ds.fingerprint(original) == ds.fingerprint(theirs)


def test_the_printer_of_tvm_is_never_called(monkeypatch):
    originals = [load(name) for name in SAVED]
    calls = []
    monkeypatch.setattr(tvm.runtime.script_printer, "_script", lambda *args: calls.append(args))
    for original in originals:
        assert "def " in ds.script(original)
    assert not calls


def test_every_statement_and_operator_that_tvm_registers_has_a_rule():
    abstract = {"tirx.Stmt", "relax.expr.Binding", "relax.expr.If", "relax.expr.SeqExpr", "relax.expr.Function"}
    missing = set()
    for key in map(str, tvm_ffi.registry.get_registered_type_keys()):
        parent = tvm_ffi.core._lookup_or_register_type_info_from_type_key(key).parent_type_info
        if key.startswith(("prim.", "relax.expr.")) or (parent and parent.type_key == "tirx.Stmt"):
            missing |= {key} - _RULES.keys() - abstract
    assert not {key for key in missing if not re.search("Visitor|Mutator", key)}


def test_equality_ignores_names_and_sees_values():
    assert ds.equal(loop(), loop(var=tirx.Var("other", "int32")))
    assert not ds.equal(loop(1), loop(2))
    assert ds.fingerprint(loop(1)) != ds.fingerprint(loop(2))
    ds.assert_roundtrip(loop())


def test_a_module_prints_in_the_spelling_of_the_installed_release():
    text = ds.script(load("mlp_dynamic"))
    assert ('batch = TypeVar("batch")' if RELEASE == "0.27" else 'R.Tensor(("batch",') in text


@pytest.mark.parametrize(
    ("make", "text"),
    [
        (lambda: tirx.IntImm("int64", 3), "T.int64(3)"),
        (lambda: tirx.Add(tirx.IntImm("int32", 1), tirx.IntImm("int32", 2)), "T.Add(1, 2)"),
        (lambda: tirx.Evaluate(0), "T.evaluate(0)"),
        (lambda: tvm.ir.PrimType("int8"), "T.int8"),
        (lambda: relax.TensorType((2, 3), "float16"), 'R.Tensor((2, 3), dtype="float16")'),
        (lambda: relax.const(float("-inf")), 'R.const(T.float32("-inf").value, "float32")'),
        (lambda: relax.op.exp(relax.const(1.5)), 'R.exp(R.const(1.5, "float32"))'),
        (lambda: tvm.runtime.convert([1, True, 1.0, "1", None]), '[1, True, 1.0, "1", None]'),
    ],
)
def test_a_statement_an_expression_or_a_type_prints_on_its_own(make, text):
    assert ds.script(make()) == text


def test_variables_with_one_name_stay_apart_and_shared_parts_stay_shared():
    first, second = tirx.Var("x", "int32"), tirx.Var("x", "int32")
    total = first + second
    node = from_tvm(total * total)
    assert node.a is node.b
    assert node.a.a is not node.a.b


def test_sharing_that_would_unfold_exponentially_prints_briefly():
    value = tirx.Var("x", "int32")
    for _ in range(100):
        value = tirx.Add(value, value)
    assert len(ds.script(value)) < 20_000


def test_a_span_is_kept():
    span = tvm.ir.Span(tvm.ir.SourceName("model.py"), 3, 4, 5, 6)
    assert from_tvm(tirx.Evaluate(0, span)).span == ds.Span("model.py", 3, 5, 4, 6)


def test_a_constant_keeps_its_bytes():
    numpy = pytest.importorskip("numpy")
    data = numpy.arange(6, dtype="int16").reshape(2, 3)
    assert from_tvm(relax.const(data)) == ts.Tensor("int16", (2, 3), data.tobytes())


def test_an_unknown_node_keeps_its_fields():
    text = ds.script(te.placeholder((41,), name="weights"))
    assert "te.PlaceholderOp" in text
    assert '"weights"' in text
    assert "41" in text
    assert not ds.equal(te.placeholder((41,)), te.placeholder((42,)))


def test_an_object_with_no_fields_is_not_dropped():
    function = loop().with_attr("callback", tvm.get_global_func("ffi.ArraySize"))
    assert '"callback": ' in ds.script(function)
    with pytest.raises(ValueError, match="missing"):
        to_tvm(from_tvm(function))


def test_ill_formed_ir_prints_and_verify_names_the_fault():
    inner = loop()
    twice = inner.with_body(tirx.For(inner.body.loop_var, 0, 2, 0, inner.body))
    assert "defined twice" in ds.script(twice)
    assert any("'i' is defined twice" in fault.message for fault in ds.verify(twice))
    assert ds.verify(inner) == []


def test_ir_deeper_than_the_stack_converts():
    x = tirx.Var("x", "int32")
    levels = [x]
    for _ in range(20_000):
        levels.append(tirx.Add(levels[-1], x))
    assert ds.script(levels[-1]).count("+") == 20_000
    while levels:  # from the top, since TVM's destructors recurse
        levels.pop()


def underlined(text):
    lines = text.splitlines()
    return [
        lines[number - 1][match.start() : match.end()]
        for number, line in enumerate(lines)
        for match in re.finditer(r"\^+", line)
    ]


def test_live_objects_can_be_underlined_and_annotated():
    function = loop(7)
    value = function.body.body.value
    assert underlined(ds.script(function, obj_to_underline=[value.a])) == ["i * 7"]
    assert underlined(ds.script(function, obj_to_underline=[value.b])) == ["7"]
    assert underlined(ds.script(function, obj_to_underline=[function.body.loop_var])) == ["i"] * 3
    assert "+ 7  # here" in ds.script(function, obj_to_annotate={function.body.body: "here"})


def test_the_path_of_a_structural_mismatch_can_be_underlined():
    function = loop(1)
    path, _ = tvm_ffi.get_first_structural_mismatch(function, loop(2))
    assert underlined(ds.script(function, path_to_underline=[path])) == ["1"]


def test_anything_but_a_live_object_is_refused():
    with pytest.raises(TypeError, match="not a str"):
        from_tvm("text")


@pytest.mark.parametrize(
    "text", ["@T.prim_func\ndef f():\n  T.evaluate(0)", "@R.function\ndef f(x: R.Tensor):\n  return x"]
)
def test_a_symbol_may_be_a_string_immediate(text):
    plain = tvm.script.from_source(text)
    function = plain.with_attr("global_symbol", (getattr(tvm.ir, "StringImm", None) or tvm.tirx.StringImm)("f"))
    printed = ds.script(function)
    assert "def f(" in printed and 'StringImm("f")' in printed
    assert ds.equal(ds.parse(printed), function) and not ds.equal(function, plain)
