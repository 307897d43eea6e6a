"""Structural diff: what changed between two pieces of IR, in any dialect, whatever their variables are called."""

from .changes import Change
from .listing import Line
from .report import Diff, diff

__all__ = ["Change", "Diff", "Line", "diff"]
