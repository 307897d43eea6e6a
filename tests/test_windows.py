"""What Windows lacks or does otherwise, imitated on any system."""

import io
import os
import subprocess
import sys

import pytest

import docsifier as ds
from docsifier import passes

PROGRAM = '@T.prim_func\ndef f():\n    T.evaluate(T.call_extern("int32", "é \u2192 \U0001f600"))\n'

WITHOUT_POSIX = """
import importlib, os, pkgutil, select, signal, sys
import click, concurrent.futures, subprocess

for name in "SIGHUP SIGKILL SIGALRM SIGPIPE SIGCHLD SIGUSR1 SIGQUIT alarm setitimer".split():
    vars(signal).pop(name, None)
for name in "fork register_at_fork killpg setsid getpgid getuid WNOHANG O_NONBLOCK sched_getaffinity sysconf".split():
    vars(os).pop(name, None)
vars(select).pop("poll", None)
sys.modules.update(dict.fromkeys(["fcntl", "resource", "termios", "pwd", "grp", "pty"]))

import docsifier
for module in pkgutil.walk_packages(docsifier.__path__, "docsifier."):
    needs_more = ("bridges.tvm", "bridges.onnx.", "cli.tvm_tests", "testing.", "__main__")
    if not module.name.removeprefix("docsifier.").startswith(needs_more):
        importlib.import_module(module.name)
from docsifier.cli import main
main()
"""


def test_every_module_imports_without_what_only_posix_has():
    script = "import sys; sys.modules['tvm'] = None" + WITHOUT_POSIX
    done = subprocess.run([sys.executable, "-c", script, "--help"], capture_output=True, text=True, timeout=120)
    assert "reduce" in done.stdout, done.stderr


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_what_a_stream_cannot_encode_is_escaped_and_reads_back(encoding, monkeypatch):
    ir, streams = ds.parse(PROGRAM), [io.TextIOWrapper(io.BytesIO(), encoding) for _ in range(2)]
    passes.PrintIR(sink=streams[0])(ir)
    monkeypatch.setattr(sys, "stdout", streams[1])
    ds.show(ir)
    for stream in streams:
        stream.seek(0)
        text = stream.read()
        assert ds.equal(ds.parse(text[text.index("@T.") :]), ir)


def test_a_command_writes_utf_8_to_a_pipe_whatever_the_code_page():
    program = PROGRAM.replace("def f", "def \u51fd")
    command, env = [sys.executable, "-m", "docsifier", "fmt", "-"], {**os.environ, "PYTHONIOENCODING": "cp1252"}
    done = subprocess.run(command, input=program.encode(), capture_output=True, env=env, check=True, timeout=120)
    assert ds.equal(ds.parse(done.stdout.decode()), ds.parse(program))
