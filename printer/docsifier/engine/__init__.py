"""Dialects, and the two tables that turn IR into Docs and Docs into IR."""

from .dialect import Dialect
from .options import Options
from .print.fast_path import script, script_if_sound
from .print.script import dialects_of
from .read.parse import parse

__all__ = ["Dialect", "Options", "dialects_of", "parse", "script", "script_if_sound"]
