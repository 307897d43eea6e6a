"""Calling two builds of a function on the same seeded inputs, and comparing what they compute."""

from __future__ import annotations

import ctypes
import os
import sys
import tempfile
import traceback
import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from .reduce.processes import signal_name

Arrays: TypeAlias = dict[str, Any]
"""What one call gave, by `what:dtype`. Narrow floats are widened, since NumPy cannot save them."""

_TOLERANCES = {"float64": 1e-9, "float32": 1e-4, "float16": 1e-2, "bfloat16": 5e-2}
_OF_OTHER_FLOATS = 0.25
_INDICES = 2  # integers may be indices, so they stay below the smallest size that is likely
_M_PERTURB = -6


class CannotRunError(Exception):
    """A function that gives no numbers to compare."""


def _dtype(name: str) -> Any:
    with suppress(ImportError):
        import ml_dtypes  # noqa: F401  (it gives NumPy the narrow floats)
    return np.dtype(name)


def seeded(arguments: list[Any], given: Mapping[str, Any], seed: str) -> list[Any]:
    """Values for a function's arguments. An array in `given` is taken if it has an argument's name and shape."""
    values: list[Any] = []
    for position, each in enumerate(arguments):
        if "fields" in each:
            values.append(seeded(each["fields"], given, f"{seed}.{position}"))
        elif "shape" not in each:
            values.append(tuple(each["dims"]) if "dims" in each else each["value"])
        elif each["name"] in given and list(given[each["name"]].shape) == each["shape"]:
            values.append(given[each["name"]].astype(_dtype(each["dtype"])))
        else:
            random = np.random.default_rng(zlib.crc32(f"{seed}.{position}".encode()))
            is_float = "float" in each["dtype"]
            drawn = random.uniform(-1, 1, each["shape"]) if is_float else random.integers(0, _INDICES, each["shape"])
            values.append(np.asarray(drawn).astype(_dtype(each["dtype"])))
    return values


def isolated(call: Callable[[], Mapping[str, Any]], garbage: int = 0) -> Arrays:
    """Make a call in a child process. Where the C library can, it fills new memory with `garbage` there."""
    with tempfile.TemporaryFile() as file:
        sys.stdout.flush()
        if not (child := os.fork()):
            try:
                with suppress(AttributeError):
                    ctypes.CDLL(None).mallopt(_M_PERTURB, garbage)
                arrays = {
                    f"{name}:{each.dtype}": each.astype("float64") if "float" in str(each.dtype) else each
                    for name, each in call().items()
                }
                np.savez(file, **arrays)
                file.flush()
                os._exit(0)
            except BaseException as error:
                file.truncate(file.seek(0))
                file.write("".join(traceback.format_exception_only(error)).encode())
                file.flush()
            finally:
                os._exit(1)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        file.seek(0)
        if status:
            raise CannotRunError(f"it died by {signal_name(-status)}" if status < 0 else file.read().decode().strip())
        return dict(np.load(file))


@dataclass(frozen=True)
class Tolerances:
    """By dtype, or under "" for all floats. By default `atol` is `rtol` times the largest finite value expected."""

    rtol: Mapping[str, float] = field(default_factory=dict)
    atol: Mapping[str, float] = field(default_factory=dict)

    def close(self, actual: Any, expected: Any, dtype: str) -> Any:
        is_float = "float" in dtype
        keys = (dtype, "") if is_float else (dtype,)
        rtol, atol = (next((given[key] for key in keys if key in given), None) for given in (self.rtol, self.atol))
        if not is_float and rtol is None and atol is None:
            return actual == expected
        rtol = _TOLERANCES.get(dtype, _OF_OTHER_FLOATS) * is_float if rtol is None else rtol
        atol = rtol * np.abs(expected[np.isfinite(expected)]).max(initial=0) if atol is None else atol
        return np.isclose(actual, expected, rtol, atol, equal_nan=True)

    def difference(self, actual: Arrays, expected: Arrays) -> str | None:
        """In words, or None if they agree."""
        by_name = {key.rpartition(":")[0]: value for key, value in actual.items()}
        if len(actual) != len(expected):
            return f"it gives {len(actual)} arrays, and not {len(expected)}"
        for key, wanted in expected.items():
            name, _, dtype = key.rpartition(":")
            found = by_name.get(name, np.empty(0))
            if found.shape != wanted.shape:
                return f"{name} has the shape {found.shape}, and not {wanted.shape}"
            if len(wrong := np.argwhere(np.atleast_1d(~self.close(found, wanted, dtype)))):
                at = tuple(map(int, wrong[0]))[: wanted.ndim]
                return (
                    f"{name} differs in {len(wrong):,} of {wanted.size:,} elements; "
                    f"at {list(at)} it is {found[at]:.7g}, and not {wanted[at]:.7g}"
                )
        return None
