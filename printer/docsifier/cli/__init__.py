"""The `docsifier` command. Each subcommand is a module here, imported only when it runs."""

from __future__ import annotations

import atexit
import gc
import importlib
import os
import sys

import click

from .. import __version__
from ..ir.stack import collector_paused

_COMMANDS = ["fmt", "check", "diff", "opt", "run", "trace", "reduce"]


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return _COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        with collector_paused():  # importing makes many objects, and no garbage
            command: click.Command = importlib.import_module(f"{__name__}.{cmd_name}").command
        return command


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="docsifier")
def cli() -> None:
    """Print compiler IR as readable script, and read it back. Nothing that is read is ever run.

    Exit status: 0 for success, 1 for "differs" or "has faults", 2 for input that cannot be used.
    """


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure") and "PYTHONIOENCODING" not in os.environ:
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # scripts are UTF-8, whatever the locale
    if sys.argv[1:2] != ["run"]:  # a user's program may count on its finalizers
        atexit.register(gc.freeze)  # the last collection frees nothing that exiting would not, and takes a while
    cli(prog_name="docsifier")
