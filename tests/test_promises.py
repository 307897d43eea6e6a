"""What users may rely on in every later release: the public surface, and the formats that they store.

Never edit a sample in data/formats. A new version of a format gets a new sample beside the old one. A line may be added
to surface.txt (`python tests/test_promises.py` prints it afresh), but none may go or change its meaning.
"""

import importlib
import inspect
import re
from pathlib import Path

import click
import pytest

import docsifier as ds
from docsifier import passes
from docsifier.cli import cli
from docsifier.tools.trace import read_trace
from toy import toy

DATA = Path(__file__).parent / "data"
FORMATS = DATA / "formats"
PUBLIC = ["", ".syntax.doc", ".passes", ".testing", ".dialects.tvmscript", ".dialects.tvmscript.passes"]
PUBLIC += [".tools.diff", ".tools.extract", ".tools.reduce", ".tools.trace"]
BRIDGE = ".bridges.tvm"


def parameters(function):
    """Names, kinds and defaults. Annotations may change their wording."""
    signature = inspect.signature(function)
    bare = [each.replace(annotation=each.empty) for each in signature.parameters.values()]
    return re.sub(r"<[^<>]*>", "...", str(signature.replace(parameters=bare, return_annotation=signature.empty)))


def is_ours(value):
    return getattr(value, "__module__", "").startswith("docsifier")


def is_constructed(cls):
    """Rules are handed the engine's objects, and never make them."""
    return inspect.isfunction(cls.__init__) and cls not in (ds.IRDocsifier, ds.Reader, ds.Frame)


def names_in(suffix):
    module = importlib.import_module("docsifier" + suffix)
    for name in module.__all__:
        value, full = getattr(module, name), f"docsifier{suffix}.{name}"
        if inspect.isclass(value) and is_ours(value):
            yield full + (parameters(value.__init__) if is_constructed(value) else "")
            for member, method in inspect.getmembers(value, inspect.isfunction):
                if is_ours(method) and not member.startswith("_"):
                    yield f"{full}.{member}{parameters(method)}"
        else:
            yield full + (parameters(value) if inspect.isfunction(value) else "")


def flags():
    context = click.Context(cli)
    for name in cli.list_commands(context):
        yield from (f"docsifier {name} {' '.join(param.opts)}" for param in cli.get_command(context, name).params)


def pinned(bridge):
    lines = (FORMATS / "surface.txt").read_text("utf-8").splitlines()
    return [line for line in lines if line.startswith("docsifier" + BRIDGE) == bridge]


def surface():
    return [*(line for suffix in PUBLIC for line in names_in(suffix)), *flags()]


def test_the_public_names_signatures_and_flags_are_those_promised():
    assert surface() == pinned(bridge=False)


def test_the_bridge_s_names_are_those_promised():
    pytest.importorskip("tvm")
    assert list(names_in(BRIDGE)) == pinned(bridge=True)


def sample(name, dialect=None):
    return ds.parse((FORMATS / name).read_text("utf-8"), dialect)


def corpus(name):
    return ds.parse((DATA / f"corpus/{name}.tvmscript").read_text("utf-8"))


def test_a_script_with_our_metadata_and_shared_parts_opens():
    (function,) = sample("generic-1.script", toy).functions
    array, data, floats = function.body[0].value.content
    assert (array.tolist(), array.dtype.str, data, floats) == ([0, 1, 2], "<i2", b"\x01" * 40, {2.5})
    assert ds.Path.parse("body[1].value" + ".b" * 20).get(function) is function.params[0]


@pytest.mark.parametrize(
    ("name", "original"),
    [
        ("tvmscript-1.script", "tvm-0.27/relax/constants"),
        ("tvmscript-generic-1.script", "tvm-0.27/pipeline/llvm_mlp_dynamic-04_LegalizeOps"),
        ("snapshot-1.script", "tvm-0.26/relax/constants"),
    ],
)
def test_a_stored_script_still_equals_its_program(name, original):
    assert ds.equal(sample(name), corpus(original))


def test_a_trace_folder_opens():
    trace = read_trace(FORMATS / "trace-1")
    assert [step.name for step in trace.steps] == ["sequential", "dce", "simplify"]
    assert [step.name for step in trace.changed("main")] == ["dce", "simplify"]


def test_a_reproducer_opens():
    saved = passes.read_reproducer((FORMATS / "reproducer-1.script").read_text("utf-8"))
    assert (list(saved.passes), saved.config) == (["rewrite-outputs"], {"rewrite.outputs": ["nope"]})
    assert ds.equal(ds.parse(saved.text), corpus("tvm-0.27/relax/mlp"))


if __name__ == "__main__":
    print(*surface(), *names_in(BRIDGE), sep="\n")
