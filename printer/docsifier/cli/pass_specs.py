"""Passes and their config, as a command line or a reproducer names them."""

from __future__ import annotations

import contextlib
import json
import re
import sys
from collections.abc import Iterable, Iterator
from typing import Any

import click

from ..api import parse
from ..bridges import adopt, is_foreign_pass
from ..bridges.replaying import foreign_pass, is_installed
from ..dialects import default_dialect
from ..passes import (
    ConfigError,
    Pass,
    PassError,
    Reproducer,
    ReproducerError,
    get_pass,
    list_configs,
    list_passes,
    read_reproducer,
)
from ..passes.config import from_text
from ..passes.registry import made_with
from ..passes.specs import arguments_in, name_in
from ..tools.extract.choosing import split_choice
from ..tools.files import InputError, read_source
from ..tools.trace import Trace
from ..tools.trace.folder import is_trace_folder, read_folder
from ..tools.trust import is_signed
from .inputs import Reading, load_object
from .languages import Language
from .scripts import PREFIX, ScriptPass

_PUNCTUATION = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[][(){},]""")
_JSON = (".json", ".json.gz")


def split_specs(specs: Iterable[str]) -> list[str]:
    """Each may be a list with commas. Those within brackets belong to a pass's arguments."""
    return [part.strip() for spec in specs for part in _parts(spec) if part.strip()]


def _parts(text: str) -> Iterator[str]:
    depth = start = 0
    for token in _PUNCTUATION.finditer(text):
        depth += (token[0] in "([{") - (token[0] in ")]}")
        if token[0] == "," and depth <= 0:
            yield text[start : token.start()]
            start = token.end()
    yield text[start:]


def qualified(specs: Iterable[str]) -> list[str]:
    """One spec for each pass. A name that is not one of ours, such as a trace shows, is given TVM's prefix."""
    default_dialect().load("passes")
    listed = split_specs(specs)
    if any(":" in name_in(spec) and not is_foreign_pass(spec) and name_in(spec) != PREFIX for spec in listed):
        resolve_passes(spec for spec in listed if ":" in name_in(spec))  # their modules may register the names
    return [spec if ":" in name_in(spec) or not _is_foreign_name(name_in(spec)) else f"tvm:{spec}" for spec in listed]


def _is_foreign_name(name: str) -> bool:
    if {name, name.removeprefix("transform.")} & set(list_passes()) or name.islower() or not is_installed():
        return False
    from ..bridges.tvm.catalogue import full_name

    try:
        return bool(full_name(name))
    except ValueError as error:
        raise click.BadParameter(f"no pass is called '{name}', and {error}", param_hint="--passes") from None


def resolve_passes(specs: Iterable[str]) -> list[Pass]:
    """The passes for registered names, `tvm:NAME` and `package.module:name`, with any arguments."""
    default_dialect().load("passes")
    listed = split_specs(specs)
    # Imports come first, since they may register the names.
    imported = {position: _resolve(spec) for position, spec in enumerate(listed) if ":" in name_in(spec)}
    return [imported[position] if position in imported else _resolve(spec) for position, spec in enumerate(listed)]


def _resolve(spec: str) -> Pass:
    name = name_in(spec)
    try:
        args, keywords = arguments_in(spec)
        if is_foreign_pass(name):
            return foreign_pass(name, args, keywords)
        if name == PREFIX:
            return ScriptPass(*args, **keywords)
        return made_with(load_object(name), args, keywords) if ":" in name else get_pass(name, *args, **keywords)
    except click.BadParameter as error:
        problem = error.message
    except PassError as error:
        problem = str(error)
    except Exception as error:  # the user's own code, or TVM's
        problem = f"cannot use '{spec}': {error}"
    raise click.BadParameter(problem, param_hint="--passes")


def read_input(reading: Reading, file: str) -> tuple[Any, Reproducer | None, Language]:
    """The one program of `file`; if it is a reproducer or a recorded step, its settings; and its language."""
    (path, choice), as_script = split_choice(file), Language(reading.dialects)
    if is_trace_folder(path):
        step = _recorded(read_folder(path, reading.dialects, reading.limits), choice)
        return parse(step.text, reading.dialects, filename=file, limits=reading.limits), step, as_script
    if (
        file.endswith(_JSON)
        and (text := read_source(file, reading.limits).text).lstrip()[:1] == "{"
        and '"nodes"' in text
    ):
        return imported(file, "from_json", text), None, as_script
    snippet = reading.program(file)
    if snippet.format is not None:
        return snippet.ir, None, Language(reading.dialects, snippet.format)
    try:
        saved = read_reproducer(snippet.text)
    except ReproducerError as error:
        raise InputError(f"{snippet.filename}: {error}") from None
    if saved is None:
        return snippet.ir, None, as_script
    if saved.dialects and reading.dialects is None:
        raise click.UsageError(f"this reproducer needs its dialect. If you trust it, run:\n  {saved.command(file)}")
    text = "\n" * (snippet.line - 1 + snippet.text.count("\n") - saved.text.count("\n")) + saved.text  # at its lines
    return parse(text, reading.dialects, filename=snippet.filename, limits=reading.limits), saved, as_script


def imported(file: str, importer: str, source: str) -> Any:
    """A program that one of TVM's importers reads."""
    try:
        from ..bridges.tvm import emitting

        with contextlib.redirect_stdout(sys.stderr):
            return adopt(getattr(emitting, importer)(source))
    except (ImportError, ValueError) as error:
        raise InputError(f"{file}: {error}") from None


def _recorded(trace: Trace, choice: str | None) -> Reproducer:
    """The step with that number, or else the one that failed."""
    if choice is not None and not choice.isdecimal():
        raise InputError(f"{trace.name}: a step goes by its number, as in {trace.name}:17")
    step = trace.failure() if choice is None else trace.step(int(choice))
    if step is None:
        why = f"its script failed outside any pass, with {trace.error}" if trace.error else "no pass failed in it"
        raise InputError(
            f"{trace.name}: {why}\nName a step, as in {trace.name}:1, or find one with 'docsifier bisect'."
        )
    return trace.reproducer([step])


def saved_specs(reproducer: Reproducer, path: str) -> list[str]:
    """The passes of a reproducer, if they are registered names or this user wrote it."""
    if any(":" in spec for spec in reproducer.passes) and not is_signed(reproducer):
        raise click.UsageError(
            f"this reproducer needs code to be imported. If you trust it, run:\n  {reproducer.command(path)}"
        )
    return list(reproducer.passes)


def _is_foreign_key(key: str, foreign: bool) -> bool:
    return foreign and key not in list_configs()


def _foreign_value(text: str) -> Any:
    """JSON, a literal as Python writes it, or else the text itself."""
    with contextlib.suppress(ValueError):
        return json.loads(text)
    with contextlib.suppress(ValueError):
        return arguments_in(f"({text})")[0][0]
    return text


def parse_config(settings: Iterable[str], *, foreign: bool = False) -> dict[str, Any]:
    """The config for some `key=value`. Resolve the passes first: their modules register the keys.

    With `foreign`, a key that we do not have is left to TVM.
    """
    config = {}
    for setting in settings:
        key, equals, text = setting.partition("=")
        if not equals:
            raise click.BadParameter(f"'{setting}' is not of the form key=value", param_hint="--config")
        try:
            config[key.strip()] = (
                _foreign_value(text) if _is_foreign_key(key.strip(), foreign) else from_text(key.strip(), text)
            )
        except ConfigError as error:
            raise click.BadParameter(str(error), param_hint="--config") from None
    return config
