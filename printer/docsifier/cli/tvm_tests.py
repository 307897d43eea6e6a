"""The built-in tests that need TVM. Workers import this before they fork, so that a crash costs no import."""

from __future__ import annotations

import functools
import json
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from ..api import equal
from ..bridges import adopt
from ..bridges.tvm import to_tvm
from ..bridges.tvm.executing import built, signatures
from ..passes import read_reproducer
from ..tools.files import InputError
from ..tools.numbers import Arrays, CannotRunError, Tolerances, isolated, seeded
from . import opt
from .inputs import DIFFERS, OK, UNUSABLE
from .test_options import DISAGREES, SKIP

_GARBAGE = (0x3C, 0xC1)


def _stop(status: int, message: object) -> NoReturn:
    print(str(message).strip())
    sys.exit(status)


def _require_well_formed(ir: Any, settings: dict[str, Any]) -> None:
    """A report of what a pass does to ill-formed IR is worth little, unless that is what the input was."""
    if settings.get("well_formed"):
        try:
            to_tvm(ir, check_well_formed=True)
        except ValueError as error:
            _stop(SKIP, error)


def fails(path: Path, ir: Any, passes: list[str], dialects: list[str], settings: dict[str, Any]) -> bool:
    _require_well_formed(ir, settings)
    return opt.replay(path, passes, dialects)


def _given(settings: dict[str, Any]) -> dict[str, Any]:
    try:
        return dict(np.load(settings["inputs"])) if settings["inputs"] else {}
    except (OSError, ValueError) as error:
        _stop(UNUSABLE, f"{settings['inputs']}: {error}")


def _callable(ir: Any) -> Callable[[str, list[Any]], dict[str, Any]]:
    try:
        return built(ir)
    except Exception as error:
        _stop(SKIP, f"it cannot be built for the CPU: {error}")


def _names(arguments: list[Any]) -> Iterator[tuple[str, Any]]:
    for each in arguments:
        yield from _names(each["fields"]) if "fields" in each else [(each.get("name", ""), each.get("shape", []))]


def _reference(ir: Any, settings: dict[str, Any]) -> tuple[dict[str, list[Any]], dict[str, Arrays]]:
    """The arguments and the results of each function that gives the same twice."""
    given, call = _given(settings), _callable(ir)
    found, stated = signatures(ir, given), settings.get("arguments", {})
    arguments = {name: stated.get(name, each) if isinstance(each, str) else each for name, each in found.items()}
    if settings.get("is_first", True):
        known = [pair for each in arguments.values() if not isinstance(each, str) for pair in _names(each)]
        for name in (name for name in given if (name, list(given[name].shape)) not in known):
            listed = ", ".join(f"{each} {tuple(shape)}" for each, shape in known if each)
            _stop(UNUSABLE, f"{settings['inputs']}: no parameter is {name} {given[name].shape}; there are {listed}")
    results, reasons = {}, []
    for name, each in arguments.items():
        try:
            if isinstance(each, str):
                raise CannotRunError(each)
            first, second = (
                isolated(functools.partial(call, name, seeded(each, given, name)), fill) for fill in _GARBAGE
            )
            if Tolerances(settings["rtol"], settings["atol"]).difference(first, second):
                raise CannotRunError("two runs give different results, as when memory is read before it is written")
            results[name] = first
        except CannotRunError as error:
            reasons.append(f"{name} cannot be run: {error}")
    if not results:
        _stop(SKIP, "\n".join(reasons) or "it has no public function")
    print(*reasons, sep="\n")
    return {name: arguments[name] for name in results}, results


def _compare(
    ir: Any, arguments: dict[str, list[Any]], expected: dict[str, Arrays], settings: dict[str, Any]
) -> str | None:
    given, call, reason = _given(settings), _callable(ir), "it has none of the first step's functions"
    present, ran = [name for name in signatures(ir, {}) if name in expected], 0
    for name in present:
        try:
            actual = isolated(functools.partial(call, name, seeded(arguments[name], given, name)), _GARBAGE[0])
        except CannotRunError as error:
            reason = f"{name} cannot be run: {error}"
            continue
        if difference := Tolerances(settings["rtol"], settings["atol"]).difference(actual, expected[name]):
            return f"{name}: {difference}"
        ran += 1
    if not ran or ran < len(present):
        _stop(SKIP, reason)
    return None


def agrees(ir: Any, settings: dict[str, Any]) -> NoReturn:
    """For `bisect`. The first module that is tested with some `reference` is what the others are compared with."""
    reference = Path(settings["reference"])
    if not reference.exists():
        arguments, results = _reference(ir, settings)
        for number, arrays in enumerate(results.values()):
            np.savez(f"{reference}.{number}.npz", **arrays)
        reference.write_text(json.dumps(arguments))
        sys.exit(OK)
    arguments = json.loads(reference.read_text())
    expected = {name: dict(np.load(f"{reference}.{number}.npz")) for number, name in enumerate(arguments)}
    difference = _compare(ir, arguments, expected, settings)
    _stop(DISAGREES if difference else OK, difference or "")


def changes_numbers(path: Path, ir: Any, passes: list[str], settings: dict[str, Any]) -> bool:
    """For `reduce`: whether a program computes something else after the passes."""
    _require_well_formed(ir, settings)
    saved = read_reproducer(path.read_text("utf-8"))
    try:
        result = opt.transformed(ir, passes, saved)
    except InputError as error:
        _stop(UNUSABLE, error)
    except Exception as error:
        _stop(SKIP, f"a pass failed: {error}")
    if equal(result, adopt(to_tvm(ir))):
        _stop(DIFFERS, "the passes do not change the program")
    settings = settings | {"arguments": saved.arguments if saved else {}, "is_first": False}
    difference = _compare(result, *_reference(ir, settings), settings)
    print(difference or "the results agree")
    return difference is not None
