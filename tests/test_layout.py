"""The shape of the project: its layers, its packaging, and what it must never do."""

import ast
import graphlib
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from docsifier import authoring, passes

ROOT = Path(__file__).parents[1]
SOURCE = ROOT / "printer"
MODULES = sorted(SOURCE.rglob("*.py"))
LAYERS = [
    "grammar",
    "atomic",
    "ir",
    "syntax",
    "engine",
    "authoring",
    "passes",
    "dialects",
    "bridges",
    "tools",
    "api",
    "testing",
    "cli",
]


def imports_of(path):
    package = path.relative_to(SOURCE).parts[:-1]
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = [*package[: len(package) + 1 - node.level]] if node.level else []
            yield from (".".join([*base, *filter(None, [node.module]), alias.name]) for alias in node.names)


def layer_of(path):
    return path.relative_to(SOURCE).parts[1].removesuffix(".py")


def test_a_folder_imports_only_from_those_above_it():
    for path in MODULES:
        used = {name.split(".")[1] for name in imports_of(path) if name.startswith("docsifier.")}
        if layer_of(path) in LAYERS[:-2]:
            allowed = {*LAYERS[: LAYERS.index(layer_of(path)) + 1], "__version__"}
            assert used <= allowed - ({"ir"} if layer_of(path) == "syntax" else set()), path


def name_of(path):
    return ".".join(path.relative_to(SOURCE).with_suffix("").parts).removesuffix(".__init__")


IMPORTED = {name_of(path): set(imports_of(path)) for path in MODULES}
NEEDS = {
    module: {name if name in IMPORTED else name.rpartition(".")[0] for name in names} & IMPORTED.keys()
    for module, names in IMPORTED.items()
}


def test_only_the_reader_and_its_generic_form_name_each_other():
    """Deferred imports count, and so do those for the type checker."""
    graph = {
        **NEEDS,
        "docsifier.engine.read.generic": NEEDS["docsifier.engine.read.generic"] - {"docsifier.engine.read.reader"},
    }
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(MODULES)


def test_only_the_engine_s_entry_points_reach_the_fast_path():
    users = [module for module, needs in NEEDS.items() if "docsifier.engine.print.fast_path" in needs]
    assert sorted(users) == ["docsifier.engine", "docsifier.engine.print.reuse"]


@pytest.mark.parametrize("dialect", ["tvmscript", "mlir", "onnx"])
def test_a_built_in_dialect_uses_only_what_any_can(dialect):
    public = {f"{each.__name__}.{name}" for each in (authoring, passes) for name in each.__all__}
    for module, names in IMPORTED.items():
        if module.startswith(f"docsifier.dialects.{dialect}"):
            ours = {name for name in names if name.startswith("docsifier.") and f".dialects.{dialect}" not in name}
            assert ours <= public, module


def test_the_tools_import_neither_tvmscript_nor_its_bridge():
    for module, names in IMPORTED.items():
        if module.startswith("docsifier.tools"):
            assert not [name for name in names if re.match(r"docsifier\.(dialects\.tvmscript|bridges\.tvm)", name)], (
                module
            )


def test_the_core_and_the_tools_name_tvm_only_in_docstrings_and_comments():
    for path in MODULES:
        if layer_of(path) in ("ir", "syntax", "engine", "tools"):
            tree = ast.parse(path.read_text("utf-8"))
            for node in ast.walk(tree):
                if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
                    node.value.value = ""
            assert not re.findall(r"(?i).*(?:tvm|tilelang|relax|prim_?func).*", ast.unparse(tree)), path


def test_only_the_bridges_import_other_compilers():
    foreign = ("tvm", "tvm_ffi", "onnx", "mlir", "xdsl", "jax")
    importers = {layer_of(path) for path in MODULES for name in imports_of(path) if name.split(".")[0] in foreign}
    assert importers == {"bridges"}


def test_nothing_evaluates_text_or_reads_scripts_with_python_s_parser():
    for path in MODULES:
        names = {node.id for node in ast.walk(ast.parse(path.read_text("utf-8"))) if isinstance(node, ast.Name)}
        # The first runs the user's program, and the second makes sure that a test file it has rewritten is Python.
        if not any(map(path.match, ["cli/scripts.py", "testing/literals.py"])):
            assert not names & {"eval", "exec", "compile"}, path
        # In a Python file that libcst has rejected, Python's parser tells the line. It also judges a rewrite,
        # reads the Python around a script, and finds the literal of an inline snapshot.
        users = ["extract/python.py", "extract/dependencies.py", "tools/equivalence.py"]
        users += ["conventions/rewrites.py", "testing/literals.py"]
        excused = any(map(path.match, users))
        banned = {"pickle", "marshal"} if excused else {"ast", "pickle", "marshal"}
        assert not {name.split(".")[0] for name in imports_of(path)} & banned, path


def test_the_package_list_matches_the_tree():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]
    found = {".".join(path.parent.relative_to(SOURCE).parts) for path in MODULES}
    assert set(settings["packages"]) == found | {"docsifier.grammar"}
    for path in (SOURCE / "docsifier").rglob("*.*"):
        if path.suffix not in (".py", ".pyc"):
            patterns = settings["package-data"].get(".".join(path.parent.relative_to(SOURCE).parts), [])
            assert any(path.match(pattern) for pattern in patterns), path


@pytest.mark.parametrize(
    "code", ["import docsifier as ds; ds.script(ds.parse('T.a(1)'))", "import docsifier.testing.plugin"]
)
def test_heavy_libraries_load_only_when_needed(code):
    report = "import sys; print(*sorted({'black', 'click', 'libcst', 'numpy', 'rich', 'tvm'} & set(sys.modules)))"
    assert (
        subprocess.run([sys.executable, "-c", f"{code}; {report}"], capture_output=True, check=True).stdout.strip()
        == b""
    )
