"""A log whose repeated functions are left out, and not parsed again, gives the trace that its dumps give one by one."""

import random

import pytest

import docsifier as ds
from docsifier.tools.extract import Snippet
from docsifier.tools.trace import abridging, members, read_trace

BANNER = "# from tvm.script import ir as I\n# from tvm.script import tirx as T\n# from tvm.script import relax as R\n\n"
MAIN = '    @R.function\n    def main(x: R.Tensor((4,), "int32")):\n        return x\n'


def kernel(name, value):
    return f"    @T.prim_func\n    def {name}(n: T.int32):\n        T.evaluate(n)\n        T.evaluate(n + {value})\n"


def module(values):
    return f"{BANNER}@I.ir_module\nclass Module:\n" + "\n".join([*(kernel(*each) for each in values.items()), MAIN])


def observed(path):
    def program(each):
        return each and (
            each.source(),
            ds.script(each.load()),
            {name: part.fingerprint for name, part in each.parts.items()},
        )

    return [(step.name, step.outcome, step.note, step.changes, program(step.after)) for step in read_trace(path).steps]


def lines_with(text, change):
    return "".join(map(change, text.splitlines(keepends=True)))


DAMAGE = {
    "none": lambda text: text,
    "a mistake": lambda text: text.replace("def e(n: T.int32):", "def e(n: T.int32)):"),
    "cut between functions": lambda text: text.replace(MAIN, ""),
    "cut in a line": lambda text: text[: text.index("def e") + 30],
    "lines left out": lambda text: text.replace("    def c(n: T.int32):\n", "    def c(n: T.int32):\n        ...\n"),
    "a longer function": lambda text: text.replace("\n\n    @T.prim_func\n    def c", "\n        T.evaluate(9)\n\n    @T.prim_func\n    def c"),
    "a message": lambda text: text.replace("    @T.prim_func\n    def d", "[12:00:01] a.cc:1: Warning: slow\n    @T.prim_func\n    def d"),
    "an attribute": lambda text: text.replace("class Module:\n", 'class Module:\n    I.module_attrs({"a": 1})\n'),
    "a member between": lambda text: text.replace(MAIN, '    ext = R.ExternFunc("ext")\n' + MAIN),
    "a repeated name": lambda text: text.replace("def b(", "def a("),
    "a symbol": lambda text: text.replace("    @T.prim_func\n    def d", '    # symbol: "d.0"\n    @T.prim_func\n    def d'),
    "a lone function": lambda text: text[text.index("    @T.prim_func") : text.index("\n\n    @")] + "\n",
    "an old release": lambda text: text.replace("import tirx", "import tir"),
    "a prefix": lambda text: lines_with(text, lambda line: f"[rank0] {line}"),
    "a fence": lambda text: f"```python\n{text}```\n",
    "a Python file": lambda text: f"```python\nimport tvm\nfrom tvm.script import ir as I, tirx as T\n{text}print(1)\n```\n",
}  # fmt: skip


def write_log(path, damages, seed=0):
    rng, values, dumps = random.Random(seed), dict.fromkeys("abcde", 0), []
    for step, damage in enumerate(damages):
        values[rng.choice("abcde")] = step
        dumps.append(f"Print IR after: Pass{step}\n{DAMAGE[damage](module(values))}\n")
    path.write_text("".join(dumps), "utf-8")
    return path


def assert_as_one_by_one(path, monkeypatch):
    quick = observed(path)
    with monkeypatch.context() as patch:
        patch.setattr(members.Modules, "_layout", lambda *_: None)
        assert quick == observed(path)
    return quick


@pytest.mark.parametrize("damage", DAMAGE)
def test_an_odd_dump_among_repeats_reads_as_it_does_alone(damage, tmp_path, monkeypatch):
    path = write_log(tmp_path / "log", ["none", "none", "none", damage, damage, "none", damage])
    assert len(assert_as_one_by_one(path, monkeypatch)) >= 7


@pytest.mark.parametrize("seed", range(6))
def test_any_mixture_reads_so_wherever_the_chunks_end(seed, tmp_path, monkeypatch):
    rng = random.Random(seed)
    monkeypatch.setattr("docsifier.tools.files._CHUNK", rng.randrange(7, 900))
    monkeypatch.setattr(abridging, "_READ_AHEAD", 0)
    assert_as_one_by_one(write_log(tmp_path / "log", rng.choices([*DAMAGE, *["none"] * 20], k=25), seed), monkeypatch)


def test_a_mistake_and_a_statement_have_their_lines_in_the_file(tmp_path):
    path = write_log(tmp_path / "log", ["none"] * 5 + ["a mistake"])
    lines, steps = path.read_text("utf-8").split("\n"), read_trace(path).steps
    assert f"log:{lines.index('    def e(n: T.int32)):') + 1}:" in steps[5].note
    (changed,) = steps[4].changes
    assert lines[steps[4].ir[changed].body[-1].span.line - 1] == "        T.evaluate(n + 4)"


def test_only_what_is_new_is_split_into_lines_and_parsed(tmp_path, monkeypatch):
    values, parsed, found = {f"f{number}": 0 for number in range(100)}, [], []
    (path := tmp_path / "log").write_text(
        "".join(f"Print IR after: P{step}\n{module(values | {'f50': step})}\n" for step in range(20)), "utf-8"
    )
    parse, read = Snippet.parse, members.Modules.read
    monkeypatch.setattr(Snippet, "parse", lambda self: parsed.append(len(self.text)) or parse(self))
    monkeypatch.setattr(members.Modules, "read", lambda self, each: found.append(len(each.text)) or read(self, each))
    assert [step.changes for step in read_trace(path).steps[1:]] == [{"f50": "changed"}] * 19
    assert sum(parsed) < 3 * parsed[0] and sum(found) < 4 * found[0]
