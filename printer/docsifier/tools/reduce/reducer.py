"""The library's entry points."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass, fields
from functools import partial
from typing import Any, get_args

from ...bridges import adapter_of, adopt, is_live
from ...bridges.replaying import builder_like
from ...dialects import prepared
from ...engine.options import did_you_mean
from ...engine.tables import Dialects
from .rules import Rules
from .search import Search, Traversal
from .trials import OutOfTests, Progress, Trials
from .variant import Variant


@dataclass(frozen=True, slots=True, kw_only=True)
class _Options:
    dialect: Dialects | None = None
    traversal: Traversal = "single-path"
    jobs: int | None = None
    executor: Executor | None = None
    max_tests: int | None = None
    on_progress: Callable[[Progress], object] | None = None


def reduce(ir: object, test: Callable[[Any], object], **options: Any) -> Any:
    """The smallest program found for which `test(program)` is true. A test that raises counts as false.

    Raises NotInterestingError if it is false for `ir`. For a foreign object, such as a TVM module, the candidates and
    the result are such objects too. The options are:

    dialect      Rules and patterns that the nodes do not bring themselves.
    traversal    "single-path", or "multi-path", which explores more of each region's tree of variants.
    jobs         How many tests may run at once. The result does not depend on it.
    executor     Where tests run; by default on threads, or with one job on the caller's own.
    max_tests    Stop after this many, not counting those that `jobs` started in vain.
    on_progress  Called with a `Progress` after each test.
    """
    return _run(ir, (), test, lambda each: (each.ir,), _checked(test, options))[0]


def reduce_with_passes(
    ir: object, passes: Iterable[Any], test: Callable[[Any, list[Any]], object], **options: Any
) -> tuple[Any, list[Any]]:
    """As `reduce`, but for `test(program, passes)`, and shrinking both. The passes may be names or any objects."""
    return _run(ir, tuple(passes), test, lambda each: (each.ir, list(each.passes)), _checked(test, options))


def _checked(test: object, given: dict[str, Any]) -> _Options:
    if not callable(test):
        raise TypeError(f"the test must be a function of the program, not a {type(test).__name__}")
    known = [each.name for each in fields(_Options)]
    for name in given.keys() - set(known):
        raise TypeError(f"unknown option '{name}'{did_you_mean(name, known)}")
    options = _Options(**given)
    if options.traversal not in get_args(Traversal):
        raise ValueError(f"traversal must be {' or '.join(map(repr, get_args(Traversal)))}, not {options.traversal!r}")
    for name in ("jobs", "max_tests"):
        value = getattr(options, name)
        if value is not None and not (type(value) is int and value > 0):
            raise ValueError(f"{name} must be a positive integer, not {value!r}")
    return options


def _run(
    ir: object,
    passes: tuple[Any, ...],
    test: Callable[..., object],
    arguments: Callable[[Variant], tuple[Any, ...]],
    options: _Options,
) -> tuple[Any, list[Any]]:
    start, adapter = Variant(prepared(adopt(ir), "reduce"), passes), adapter_of(ir)
    restore = builder_like(ir) if is_live(ir) else adapter and adapter.restore
    test = partial(_on_restored, restore, test) if restore else test
    executor = options.executor
    jobs = options.jobs or (1 if executor is None else os.cpu_count() or 1)
    with ExitStack() as stack:
        if executor is None and jobs > 1:
            executor = stack.enter_context(ThreadPoolExecutor(jobs, thread_name_prefix="docsifier-reduce"))
        trials = Trials(
            test, arguments, executor=executor, jobs=jobs, max_tests=options.max_tests, on_progress=options.on_progress
        )
        trials.admit(start)
        try:
            with suppress(OutOfTests):
                Search(start.ir, Rules(start.ir, options.dialect), trials, options.traversal).run(start)
        finally:
            trials.abandon()
        result = trials.confirmed()
    return restore(result.ir) if restore else result.ir, list(result.passes)


def _on_restored(restore: Callable[[Any], Any], test: Callable[..., object], ir: object, *passes: object) -> object:
    return test(restore(ir), *passes)
