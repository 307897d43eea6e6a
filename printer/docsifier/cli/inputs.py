"""What every subcommand shares: the options for reading, and how unusable input is reported."""

from __future__ import annotations

import functools
import importlib
import os
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import click

from ..dialects import BUILT_IN, built_in
from ..engine import Dialect
from ..syntax.errors import Limits, ParseError
from ..tools.extract import Snippet, extract_abridged, extract_file
from ..tools.extract.choosing import only, pick, split_choice
from ..tools.files import Abridge, InputError, name_of

OK, DIFFERS, UNUSABLE = 0, 1, 2


@dataclass(frozen=True, slots=True)
class Reading:
    """How to read the files of this command."""

    dialects: list[Dialect] | None
    limits: Limits
    dialect_references: tuple[str, ...] = ()
    """The dialects as the command line named them, for other processes to import."""

    def stream(self, path: str, abridge: Abridge = iter) -> Iterator[Snippet]:
        """The programs of a file or a folder of dumps, one at a time. `FILE:N` and `FILE:LABEL` give only those."""
        path, choice = split_choice(path)
        found = extract_abridged(path, self.dialects, self.limits, abridge)
        return found if choice is None else pick(found, choice, name_of(path))

    def program(self, path: str) -> Snippet:
        """The one program of `path`. If there are several, the error lists them and says how to pick."""
        path, choice = split_choice(path)
        return only(extract_file(path, self.dialects, limits=self.limits), path, choice)


def complain(problem: object) -> int:
    """Report unusable input, and return the exit status for it."""
    click.echo(str(problem), err=True)
    return UNUSABLE


def load_object(reference: str) -> Any:
    """Import `package.module:name`, which the user gave on the command line. The current folder is searched too."""
    module, _, name = reference.rpartition(":")
    if not module or not name or "/" in module or (module.endswith(".py") and os.path.isfile(module)):
        raise click.BadParameter(f"'{reference}' is not of the form package.module:name, which has no '/' or '.py'")
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    try:
        return functools.reduce(getattr, name.split("."), importlib.import_module(module))
    except Exception as error:
        raise click.BadParameter(f"cannot load '{reference}': {type(error).__name__}: {error}") from None


def _dialects(_ctx: click.Context, _param: click.Parameter, references: tuple[str, ...]) -> dict[str, Dialect]:
    dialects = {}
    for reference in references:
        dialects[reference] = dialect = built_in(reference) if reference in BUILT_IN else load_object(reference)
        if not isinstance(dialect, Dialect):
            raise click.BadParameter(f"'{reference}' is a {type(dialect).__name__}, not a Dialect")
    return dialects


def reads_programs(command: Callable[..., int]) -> Callable[..., None]:
    """Add the options for reading, pass them as `reading`, and exit with the status that the command returns."""

    @click.option("--dialect", "dialects", multiple=True, callback=_dialects, metavar="MODULE:NAME",
                  help="Your own dialect, or mlir or onnx where a file does not show that. Repeatable.")  # fmt: skip
    @click.option("--max-size", type=click.IntRange(min=1), default=Limits().max_size, metavar="BYTES",
                  help="Refuse a larger program, after decompression.", show_default=True)  # fmt: skip
    @click.option("--max-depth", type=click.IntRange(min=1), default=Limits().max_depth, metavar="LEVELS",
                  help="Refuse input that is nested more deeply.", show_default=True)  # fmt: skip
    @click.option("--max-tokens", type=click.IntRange(min=1), default=Limits().max_tokens, metavar="COUNT",
                  help="Refuse a program with more tokens.", show_default=True)  # fmt: skip
    @functools.wraps(command)
    def run(dialects: dict[str, Dialect], max_size: int, max_depth: int, max_tokens: int, **options: Any) -> None:
        reading = Reading([*dialects.values()] or None, Limits(max_size, max_depth, max_tokens), tuple(dialects))
        sys.exit(status_of(command, reading=reading, **options))

    return run


def status_of(work: Callable[..., int], /, *args: Any, **options: Any) -> int:
    """What `work` returns, unless its input proves unusable. That is reported, so that the caller can go on."""
    try:
        return work(*args, **options)
    except (InputError, ParseError) as error:
        return complain(error)
