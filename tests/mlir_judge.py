"""MLIR's own tools as judges, and the samples that they printed."""

import shutil
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner

from docsifier.cli import cli

DATA = Path(__file__).parent / "data" / "mlir"
SAMPLES = sorted(DATA.glob("*.mlir"))

needs_mlir = pytest.mark.skipif(not shutil.which("mlir-opt-22"), reason="needs mlir-opt-22, from mlir-22-tools")


def mlir_opt(text, *flags):
    command = ["mlir-opt-22", "--allow-unregistered-dialect", *flags]
    return subprocess.run(command, input=text, capture_output=True, encoding="utf-8")


def generic(text, *flags):
    done = mlir_opt(text, "--mlir-print-op-generic", *flags)
    assert done.returncode == 0, done.stderr
    return done.stdout


def sample(name):
    return (DATA / name).read_text("utf-8")


def run(*words, **options):
    return CliRunner().invoke(cli, list(map(str, words)), catch_exceptions=False, **options)
