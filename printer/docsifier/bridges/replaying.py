"""What the tools need of another compiler to run one of its passes again. It is imported only when it is needed."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from importlib.util import find_spec
from typing import Any

from ..passes import Pass, PassInfo, Reproducer


def is_installed() -> bool:
    return any(map(find_spec, ("tvm", "tilelang")))


def foreign_settings(spec: str) -> Reproducer:
    """The target and the context in which the compiler is running a pass now."""
    from .tvm.contexts import current_settings

    return current_settings(spec)


def foreign_context(target: str, config: Mapping[str, Any]) -> AbstractContextManager[object]:
    """The inverse. Raises ValueError for a target or a config option that the compiler does not have."""
    if not target and not config:
        return nullcontext()
    from .tvm.contexts import compiling

    return compiling(target, config)


def running_pass(info: PassInfo) -> Any:
    """The pass that a recording is being told of, as one of ours."""
    from .tvm import tvm_pass
    from .tvm.origins import pass_named

    return tvm_pass(pass_named(info.name))


def builder_like(original: Any) -> Callable[[Any], Any]:
    """Makes changed copies of a live object. It raises ValueError for an ill-formed one, unless the original is too."""
    from .tvm import to_tvm
    from .tvm.loading import complaint_about

    return partial(to_tvm, check_well_formed=complaint_about(original) is None)


def foreign_pass(name: str, args: Sequence[Any], keywords: Mapping[str, Any]) -> Pass:
    """The pass for a name such as `tvm:relax.FuseOps`."""
    from .tvm import tvm_pass

    return tvm_pass(name.partition(":")[2], *args, **keywords)


def is_well_formed(ir: Any) -> bool:
    from .tvm import to_tvm

    try:
        to_tvm(ir, check_well_formed=True)
    except (TypeError, ValueError):
        return False
    return True
