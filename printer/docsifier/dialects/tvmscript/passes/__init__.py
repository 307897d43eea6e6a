"""Stock passes for TVMScript. Importing this registers them; docs/stock-passes.md says what each one does."""

from .analysis import Analysis, analyze
from .cutting import CutError, rewrite_inputs, rewrite_outputs
from .dead_code import eliminate_dead_code
from .simplification import simplify
from .stock import Analyzer, DeadCodeElimination, InputRewriter, OutputRewriter, Simplify

__all__ = [
    "Analysis", "Analyzer", "CutError", "DeadCodeElimination", "InputRewriter", "OutputRewriter", "Simplify",
    "analyze", "eliminate_dead_code", "rewrite_inputs", "rewrite_outputs", "simplify",
]  # fmt: skip
