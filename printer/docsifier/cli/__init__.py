"""The `docsifier` command. Each subcommand is a module here, imported only when it runs."""

from __future__ import annotations

import atexit
import gc
import importlib
import os
import sys
from typing import Any

import click

from .. import __version__
from ..ir.stack import collector_paused
from ..syntax.streams import accept_any_text

_COMMANDS = ["fmt", "check", "diff", "opt", "run", "trace", "bisect", "reduce"]
_FAILED, _INTERRUPTED = 2, 130


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return _COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        with collector_paused():  # importing makes many objects, and no garbage
            command: click.Command = importlib.import_module(f"{__name__}.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        """Status 1 is an answer, such as "they differ", so no failure may end with it, as Python and click would."""
        status = _FAILED
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit):
            raise
        except (KeyboardInterrupt, click.Abort):
            status, message = _INTERRUPTED, "interrupted"
        except BrokenPipeError:  # the reader has seen enough, as `head` has
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            ctx.exit(status)
        except MemoryError:  # it is reported below, once the traceback has let go of the data
            message = "out of memory"
        except Exception as error:
            if sys.flags.dev_mode:
                sys.excepthook(type(error), error, error.__traceback__)
            message = f"unexpected {type(error).__name__}: {error!s:.500}\nPYTHONDEVMODE=1 shows where it was raised."
        click.echo(f"docsifier: {message}", err=True)
        ctx.exit(status)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="docsifier")
def cli() -> None:
    """Print compiler IR as readable script, and read it back. Nothing that is read is ever run.

    Exit status: 0 for success, 1 for "differs" or "has faults", 2 for input that cannot be used or any other failure.
    """


def main() -> None:
    if sys.argv[1:2] != ["run"]:  # a user's program may count on its streams and its finalizers
        accept_any_text(sys.stdout)
        accept_any_text(sys.stderr)
        atexit.register(gc.freeze)  # the last collection frees nothing that exiting would not, and takes a while
    cli(prog_name="docsifier")
