"""`docsifier opt`: run passes on a program and print the result."""

from __future__ import annotations

import contextlib
import functools
import inspect
import os
import re
import sys
import traceback
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import click

from .. import passes
from ..atomic import has_content
from ..bridges import adopt, is_foreign_pass
from ..bridges.names import missing_names
from ..bridges.replaying import foreign_context, is_installed
from ..dialects import BUILT_IN, built_in, dialect_of, format_of
from ..engine.options import did_you_mean
from ..passes.config import ENABLE_SPAN_BUILDER
from ..passes.sequential import Pipeline, Schedule
from ..syntax.highlight import display
from ..tools.files import STDIN, InputError, read_source
from .inputs import DIFFERS, OK, Reading, reads_programs
from .languages import Language
from .outputs import cannot_write, overwrites, write_output
from .pass_specs import imported, parse_config, qualified, read_input, resolve_passes, saved_specs, split_specs
from .scripts import PREFIX

_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep
_MARK = "written by docsifier opt"
_SIGNS = {
    "json": rb'\A\{"root_index"',
    "llvm": rb"\A; ModuleID = 'TVMMod'",
    "c": rb"\A// tvm target",
    "cuda": rb"\A// Function: |__global__ .*__launch_bounds__",
    "asm": rb'\.file\s+"TVMMod"',
    "so": rb"\A(?:\x7fELF|\xcf\xfa\xed\xfe|MZ)",
}
"""How an earlier result in each language is told from a person's file."""
_START = 1 << 16
_BANNER = re.compile(r"(?:(?:# )?from .*\n+)*")


@dataclass(frozen=True, slots=True)
class _InstrumentOptions:
    """The options that attach instruments."""

    print_before_all: bool
    print_after_all: bool
    print_after_change: bool
    print_on_failure: bool
    only_passes: tuple[str, ...]
    only_functions: tuple[str, ...]
    dump_dir: str | None
    time_passes: bool
    verify_each: bool
    report_lost_spans: bool
    reproducer: str | None
    show_spans: bool

    def instruments(self, reading: Reading, specs: dict[str, str], verify: bool) -> Iterator[passes.PassInstrument]:
        filters = split_specs(self.only_passes) or None, split_specs(self.only_functions) or None
        options: dict[str, Any] = {"dialect": reading.dialects, "show_spans": self.show_spans}
        if self.time_passes:
            yield passes.PassTimingInstrument()  # first, so that it stops before the others look at the result
        for is_on, printer in (
            (self.print_before_all, passes.PrintBeforeAll),
            (self.print_after_all, passes.PrintAfterAll),
            (self.print_after_change, passes.PrintAfterChange),
            (self.print_on_failure, passes.PrintOnFailure),
        ):
            if is_on:
                yield printer(*filters, **options)
        if self.dump_dir is not None:
            yield passes.DumpIR(self.dump_dir, False, *filters, **options)
        if self.verify_each or verify:
            yield passes.VerifyEach(dialect=reading.dialects)
        if self.report_lost_spans:
            yield passes.ReportLostSpans()
        if self.reproducer is not None:
            yield passes.CrashReproducer(self.reproducer, specs=specs)


class _FailedPass(passes.PassInstrument):
    """Remembers the innermost pass that an error came from."""

    error: BaseException | None = None
    name = ""

    def run_on_failure(self, mod: Any, info: passes.PassInfo, error: BaseException) -> None:
        if error is not self.error:
            self.error, self.name = error, "" if info.is_pipeline else info.name


@click.command("opt")
@click.argument("file", required=False)
@click.option("--passes", "-p", "specs", multiple=True, metavar="PASS,...",
              help="Registered names, package.module:name or tvm:NAME, each with any (arguments).")  # fmt: skip
@click.option("--list", "listing", is_flag=True, help="List the passes and the config options.")
@click.option("--output", "-o", type=click.Path(dir_okay=False), help="Write the result here.")
@click.option("--emit", type=click.Choice(["script", *BUILT_IN, *_SIGNS]),
              help="By default, the input's language. From json on, what TVM makes of the result.")  # fmt: skip
@click.option("--target", default="", metavar="TARGET", help="For TVM: a kind such as llvm, a tag, or JSON.")
@click.option("--opt-level", type=int, help="Skip passes of a higher level.  [default: 2]")
@click.option("--disable", multiple=True, metavar="PASS,...", help="Skip these passes.")
@click.option("--require", multiple=True, metavar="PASS,...", help="Run these passes whatever their level.")
@click.option("--config", "settings", multiple=True, metavar="KEY=VALUE", help="Set a config option. Repeatable.")
@click.option("--print-before-all", is_flag=True, help="Print each pass's input.")
@click.option("--print-after-all", is_flag=True, help="Print each pass's result.")
@click.option("--print-after-change", is_flag=True, help="Print the functions that each pass changes.")
@click.option("--print-on-failure", is_flag=True, help="Print the input of a pass that fails.")
@click.option("--only-passes", multiple=True, metavar="GLOB,...", help="Print and dump for these passes only.")
@click.option("--only-functions", multiple=True, metavar="GLOB,...", help="Print and dump these functions only.")
@click.option("--dump-dir", type=click.Path(file_okay=False), help="Write each pass's result to a file in here.")
@click.option("--time-passes", is_flag=True, help="Print how long each pass took.")
@click.option("--verify-each", is_flag=True, help="Stop at the first pass that breaks the IR or its round trip.")
@click.option("--show-spans", is_flag=True, help="Show in comments which input lines each statement came from.")
@click.option("--report-lost-spans", is_flag=True, help="Name the passes that leave statements without a span.")
@click.option("--reproducer", type=click.Path(dir_okay=False), help="If a pass fails, save what replays it here.")
@reads_programs
def command(
    reading: Reading,
    file: str | None,
    specs: tuple[str, ...],
    listing: bool,
    output: str | None,
    emit: str | None,
    target: str,
    opt_level: int | None,
    disable: tuple[str, ...],
    require: tuple[str, ...],
    settings: tuple[str, ...],
    **options: Any,
) -> int:
    """Run passes on the program in FILE and print the result, or replay a reproducer or the step TRACE:N.

    FILE may also be TVM's JSON, MLIR or an ONNX model. Everything else goes to standard error.
    Exit status 1 means that a pass failed.
    """
    if listing:
        resolve_passes(qualified(specs))
        click.echo("\n".join(_listing()))
        return OK
    if file is None:
        raise click.UsageError("Missing argument 'FILE'.")
    wanted, named = _InstrumentOptions(**options), qualified(specs)
    generates = emit if emit in _SIGNS else None
    if emit == "so" and output in (None, STDIN):
        raise click.UsageError("--emit so needs --output, the file for the library")
    stack = click.get_current_context().with_resource(contextlib.ExitStack())
    with _as_input_error():
        built_for = _emitting().target_for(emit, target) if generates and emit != "json" else target
        stack.enter_context(foreign_context(built_for, {}))
    chosen = resolve_passes(named)  # before a long parse
    for_tvm = bool(generates or target) or any(map(is_for_tvm, named))
    mod, saved, language = _read_for_tvm(reading, file) if for_tvm else read_input(reading, file)
    language = language.named(None if generates else emit, mod, file)
    if language.comment is None and output in (None, STDIN) and sys.stdout.isatty():
        raise click.UsageError(f"{language.name} is binary: give --output, or --emit script")
    if saved is None and wanted.reproducer is not None and overwrites(wanted.reproducer, file, reading):
        raise click.UsageError("--reproducer would overwrite the input")
    in_place = output is not None and _check_output(reading, output, file, generates or language)
    base = saved or passes.Reproducer("", ())
    with _as_input_error():
        stack.enter_context(foreign_context("" if built_for else base.target, {}))
    if saved is not None and not named and not generates:
        named = saved_specs(saved, file)
        chosen = resolve_passes(named)
    if not named and not for_tvm:
        raise click.UsageError("name the passes to run with --passes; --list shows them")
    for_tvm = for_tvm or any(map(is_for_tvm, named))
    if (
        for_tvm
        and saved is None
        and not file.endswith((BUILT_IN["onnx"].suffix, ".json"))
        and (missing := missing_names(mod))
    ):
        raise InputError("\n".join(map(str, missing)))
    config, of_tvm = _split_config(base.config | parse_config(settings, foreign=for_tvm), for_tvm)
    with _as_input_error():
        stack.enter_context(foreign_context("", of_tvm))
    names = {spec: each.info.name for spec, each in zip(named, chosen, strict=True)}
    # A reproducer's input has been through the passes that its own pass requires.
    replaying = list(base.passes) == named and not disable
    failed = _FailedPass()
    try:
        requested = wanted.instruments(reading, {name: spec for spec, name in names.items()}, base.verify)
        instruments = [*requested, failed]
        for each in instruments:
            if isinstance(each, passes.CrashReproducer):
                each.amend = lambda found: replace(found, target=built_for or base.target, config=found.config | of_tvm)
    except OSError as error:
        raise cannot_write(error.filename, error) from None
    try:
        context = passes.PassContext(
            base.opt_level if opt_level is None else opt_level,
            [*base.required_pass, *_names(require, names, chosen, "--require")],
            [*base.disabled_pass, *_names(disable, names, chosen, "--disable")],
            instruments,
            {**({ENABLE_SPAN_BUILDER: True} if wanted.show_spans else {}), **config},
        )
        if not replaying:
            _check_pipeline(chosen, context)
    except (passes.ConfigError, passes.PassError) as error:
        raise InputError(str(error)) from None
    try:
        with context, contextlib.redirect_stdout(sys.stderr):  # what passes print must not spoil the program
            steps = chosen if replaying else [passes.Sequential(chosen)]
            result = adopt(functools.reduce(lambda mod, step: step(mod), steps, mod))
    except (MemoryError, InputError):
        raise
    except Exception as error:
        name = failed.name if error is failed.error else ""
        if isinstance(error, OSError) and not name:
            raise cannot_write(error.filename, error) from None
        click.echo(_failure(error, name), err=True)
        return DIFFERS
    finally:
        if isinstance(instruments[0], passes.PassTimingInstrument):
            click.echo(instruments[0].render(), err=True)
    if generates:
        return _emit(result, generates, built_for, output)
    data = language.written(result, "the result", show_spans=wanted.show_spans)
    if output is not None and output != STDIN:
        write_output(output, data if in_place else _marked(data, language))
    elif language.format is None:
        display(str(data).removesuffix("\n"), sys.stdout)
    else:
        click.echo(data, nl=False)
    return OK


def _read_for_tvm(reading: Reading, file: str) -> tuple[Any, passes.Reproducer | None, Language]:
    if file.endswith(BUILT_IN["onnx"].suffix):
        return imported(file, "from_onnx", file), None, Language(reading.dialects)
    mod, saved, language = read_input(reading, file)
    if (format := format_of(dialect_of(mod))) is not None:
        advice = ", unless it is in a file *.onnx" * (dialect_of(mod) is built_in("onnx"))
        raise InputError(f"{file}: TVM's passes, targets and code generators cannot take {format.name}{advice}")
    return mod, saved, language


def is_for_tvm(spec: str) -> bool:
    return is_foreign_pass(spec) or spec.startswith(PREFIX)


def _split_config(config: dict[str, Any], for_tvm: bool) -> tuple[dict[str, Any], dict[str, Any]]:
    """Ours, and TVM's."""
    ours = {key: value for key, value in config.items() if not for_tvm or key in passes.list_configs()}
    return ours, {key: value for key, value in config.items() if key not in ours}


@contextlib.contextmanager
def _as_input_error() -> Iterator[None]:
    try:
        yield
    except (ImportError, ValueError) as error:
        raise InputError(str(error)) from None


def _emitting() -> Any:
    from ..bridges.tvm import emitting

    return emitting


def _emit(ir: object, language: str, target: str, output: str | None) -> int:
    try:
        with contextlib.redirect_stdout(sys.stderr):
            data = _emitting().generated(ir, language, target)
    except MemoryError:
        raise
    except Exception as error:
        click.echo(f"generating {language} failed: {type(error).__name__}: {error}", err=True)
        return DIFFERS
    if output is None or output == STDIN:
        click.echo(data, nl=False)
    else:
        write_output(output, data)
    return OK


def transformed(ir: object, specs: Sequence[str], saved: passes.Reproducer | None) -> Any:
    """What some passes make of a program, in the context of its reproducer."""
    base = saved or passes.Reproducer("", ())
    config, of_tvm = _split_config(base.config, any(map(is_for_tvm, specs)))
    context = passes.PassContext(base.opt_level, base.required_pass, base.disabled_pass, config=config)
    with foreign_context(base.target, of_tvm), context:
        return adopt(functools.reduce(lambda mod, step: step(mod), resolve_passes(specs), ir))


def replay(path: Path, passes: list[str], dialects: list[str]) -> bool:
    """The test of `reduce` when none is given: this command, in a worker."""
    if passes:
        words = [str(path), "--output", os.devnull, "--passes", ",".join(passes)]
        command.main(words + [word for each in dialects for word in ("--dialect", each)], "docsifier opt")
    return True


def _check_output(reading: Reading, output: str, file: str, language: Language | str) -> bool:
    """Whether the input is a bare program that is transformed in place. Otherwise only an earlier result is replaced.

    A string names what TVM generates.
    """
    if isinstance(language, str):
        if not overwrites(output, file, reading) and (not has_content(output) or _is_generated(output, language)):
            return False
    elif overwrites(output, file, reading):
        first, *others = islice(reading.stream(output), 2)
        is_bare = first.found_in == "script" or (
            first.format is not None and first.text.strip() == read_source(output, reading.limits).text.strip()
        )
        if is_bare and not others and first.format is language.format and passes.read_reproducer(first.text) is None:
            return True
    elif language.may_replace(output, _MARK):
        return False
    raise InputError(f"{output}: this holds something other than a result, so it stays; name another --output")


def _is_generated(path: str, language: str) -> bool:
    with open(path, "rb") as file:
        return re.search(_SIGNS[language], file.read(_START), re.DOTALL) is not None


def _marked(data: str | bytes, language: Language) -> str | bytes:
    """With the comment that tells a result from a person's file, where `fmt` would put it."""
    if language.format is not None or isinstance(data, bytes):
        return language.with_comments(data, [_MARK], (_MARK,))
    return data if f"# {_MARK}\n" in data else _BANNER.sub(rf"\g<0># {_MARK}\n", data, count=1)


def _names(given: tuple[str, ...], names: dict[str, str], chosen: list[passes.Pass], option: str) -> Iterator[str]:
    known = [*passes.list_passes(), *_all_names(chosen)]
    for spec in split_specs(given):
        name = names.get(spec, spec)
        if name not in known and not any(map(is_foreign_pass, names)):  # those hold passes of their own
            raise click.BadParameter(f"no pass is called '{name}'{did_you_mean(name, known)}", param_hint=option)
        yield name


def _all_names(chosen: list[passes.Pass]) -> Iterator[str]:
    for each in chosen:
        yield each.info.name
        if isinstance(each, Pipeline):
            yield from _all_names(list(each.passes))


def _check_pipeline(chosen: list[passes.Pass], context: passes.PassContext) -> None:
    Schedule(chosen, context)
    for info in (each.info for each in chosen):
        if not context.pass_enabled(info) and info.name not in context.disabled_pass:
            click.echo(f"note: '{info.name}' is skipped, since it needs --opt-level {info.opt_level}", err=True)


def _failure(error: Exception, name: str) -> str:
    """What went wrong and, if it was in the user's own code, on which line. `docsifier reduce` reads this."""
    notes = list(getattr(error, "__notes__", ()))
    if isinstance(error, passes.PassError) and str(error).startswith("pass '"):  # it says who failed already
        return "\n".join([str(error), *notes])
    frames = [each for each in traceback.extract_tb(error.__traceback__) if not each.filename.startswith(_PACKAGE)]
    where = [f"  raised at {each.filename}:{each.lineno}, in {each.name}" for each in frames[-1:]]
    who = f"pass '{name}'" if name else "the pipeline"
    return "\n".join([f"{who} failed: {type(error).__name__}: {error}", *where, *notes])


def _listing() -> Iterator[str]:
    yield "Passes:"
    for name in passes.list_passes():
        try:
            each = passes.get_pass(name)
        except (TypeError, ValueError) as error:
            yield f"  {name:<28}{error}"
        else:
            summary = inspect.cleandoc(each.__doc__ or "").partition("\n")[0]
            yield f"  {name:<28}level {each.info.opt_level}  {summary}".rstrip()
    yield "\nConfig options:"
    for key, option in passes.list_configs().items():
        yield f"  {key:<28}{option['type']:<9}{option['description']}".rstrip()
    if is_installed():
        yield from _listing_of_tvm()


def _listing_of_tvm() -> Iterator[str]:
    try:
        from ..bridges.tvm import catalogue
        from ..bridges.tvm.contexts import config_types
    except ImportError as error:
        yield f"\n{error}"
        return
    for title, found in (("passes", catalogue.passes()), ("pipelines", catalogue.pipelines())):
        yield f"\nTVM's {title}:"
        yield from (f"  tvm:{name}{catalogue.signature_of(each)}".removesuffix("()") for name, each in found.items())
    yield "\nTVM's config options:"
    yield from (f"  {key:<48}{kind}" for key, kind in config_types().items())
    kinds = [name.removeprefix(catalogue.CODE_GENERATORS) for name in catalogue.code_generators()]
    yield f"\nTVM's code generators:\n  {', '.join(kinds)}"
