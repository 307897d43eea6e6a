"""Reducing a failing program to a small one that fails in the same way. docs/reducing.md is the manual."""

from .reducer import reduce, reduce_with_passes
from .trials import FlakyTestWarning, NotInterestingError, Progress, ReduceError

__all__ = ["FlakyTestWarning", "NotInterestingError", "Progress", "ReduceError", "reduce", "reduce_with_passes"]
