"""Pass pipelines for any dialect, under TVM's names: passes, contexts, instruments and spans."""

from ..ir.span import SequentialSpan, Span, merge_spans
from .base import Pass
from .config import ConfigError, list_configs, register_config
from .context import PassContext
from .diagnostics import DiagnosticError
from .info import PassError, PassInfo
from .instrument import PassInstrument, instrument_all, pass_instrument
from .kinds import BlockPass, FunctionPass, ModulePass, block_pass, function_pass, module_pass
from .output import register_adapter
from .registry import get_pass, list_passes, register_pass
from .sequential import Sequential
from .span_builder import SpanBuilder
from .units import functions_of, with_functions

__all__ = [
    "BlockPass", "ConfigError", "DiagnosticError", "FunctionPass", "ModulePass", "Pass", "PassContext", "PassError",
    "PassInfo", "PassInstrument", "Sequential", "SequentialSpan", "Span", "SpanBuilder", "block_pass",
    "function_pass", "functions_of", "get_pass", "instrument_all", "list_configs", "list_passes", "merge_spans",
    "module_pass", "pass_instrument", "register_adapter", "register_config", "register_pass", "with_functions",
]  # fmt: skip
