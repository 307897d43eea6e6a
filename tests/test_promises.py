"""What users may rely on in every later release: the names that the manual shows, and the formats that they store.

Never edit a sample in data/formats. A new version of a format gets a new sample beside the old one.
"""

import importlib
import re
from pathlib import Path

import click
import pytest

import docsifier as ds
from docsifier import authoring, passes
from docsifier.cli import cli
from docsifier.tools.trace import read_trace
from toy import toy

DATA = Path(__file__).parent / "data"
FORMATS = DATA / "formats"
PUBLIC = ["", ".authoring", ".syntax.doc", ".passes", ".testing", ".dialects.tvmscript", ".dialects.tvmscript.passes"]
PUBLIC += [".tools.diff", ".tools.extract", ".tools.reduce", ".tools.trace", ".bridges.tvm"]
PUBLIC += [".dialects.mlir", ".dialects.onnx", ".bridges.onnx"]

MANUAL = "\n".join(page.read_text("utf-8") for page in (DATA.parents[1] / "docs").glob("*.md"))
SHOWN = set(re.findall(r"-*\w[\w-]*|\w+", " ".join(re.findall(r"```.*?```|`[^`\n]+`", MANUAL, re.DOTALL))))


@pytest.mark.parametrize("suffix", PUBLIC)
def test_the_manual_shows_every_exported_name(suffix):
    if suffix == ".bridges.tvm":
        pytest.importorskip("tvm")
    module = importlib.import_module("docsifier" + suffix)
    assert [name for name in module.__all__ if name not in SHOWN or not hasattr(module, name)] == []


def test_the_manual_shows_every_hook_of_a_dialect():
    assert [name for name in dir(ds.Dialect) if name[0] != "_" and name not in SHOWN] == []


def test_the_manual_shows_every_hook_of_a_format():
    assert [name for name in authoring.Format._fields if name not in SHOWN] == []


def test_the_manual_shows_every_flag():
    context = click.Context(cli)
    params = [param for name in cli.list_commands(context) for param in cli.get_command(context, name).params]
    assert [param.opts for param in params if isinstance(param, click.Option) and SHOWN.isdisjoint(param.opts)] == []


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


def test_a_trace_folder_of_format_2_opens_with_its_passes():
    trace = read_trace(FORMATS / "trace-2")
    assert trace.reproducer([trace.failure()]).passes == ("rewrite-outputs",)
    assert [step.name for step in trace.changed("main")] == ["dce"]


def test_a_reproducer_opens():
    saved = passes.read_reproducer((FORMATS / "reproducer-1.script").read_text("utf-8"))
    assert (list(saved.passes), saved.config) == (["rewrite-outputs"], {"rewrite.outputs": ["nope"]})
    assert ds.equal(ds.parse(saved.text), corpus("tvm-0.27/relax/mlp"))
