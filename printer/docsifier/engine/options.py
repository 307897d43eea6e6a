"""The printer's options."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from .names import is_legal


@dataclass(frozen=True, slots=True, kw_only=True)
class Options:
    """Every keyword that `script` takes. docs/library.md describes them."""

    name: str | None = None
    show_meta: bool = True
    syntax_sugar: bool = True
    generic: bool = False
    strict: bool = False
    spelling: str | None = None
    verbose_expr: bool = True
    show_object_address: bool = False
    show_spans: bool = False
    module_alias: str = "cls"
    ir_prefix: str = "I"
    tir_prefix: str = "T"
    relax_prefix: str = "R"
    prefixes: Mapping[str, str] = field(default_factory=dict)
    indent_spaces: int = 4
    width: int | None = None
    black_format: bool = False
    print_line_numbers: bool = False
    num_context_lines: int | None = None
    path_to_underline: Sequence[Any] | None = None
    path_to_annotate: Mapping[Any, str] | Sequence[tuple[Any, str]] | None = None
    obj_to_underline: Sequence[object] | None = None
    obj_to_annotate: Mapping[Any, str] | Sequence[tuple[object, str]] | None = None

    def __post_init__(self) -> None:
        for option in ("indent_spaces", "width"):
            value = getattr(self, option)
            if not (type(value) is int and value > 0) and (option, value) != ("width", None):
                raise ValueError(f"{option} must be a positive integer, not {value!r}")
        renamed = self.renamed_prefixes()
        for name in [*renamed.values(), self.module_alias or "cls"]:
            if not is_legal(name):
                raise ValueError(f"{name!r} cannot be a prefix or an alias: it is not a legal name")
        final = {"I": "I", "T": "T", "R": "R", "ds": "ds", "metadata": "metadata"} | renamed
        if len(set(final.values())) < len(final) or "ds" in renamed:
            raise ValueError("each prefix must differ from the others, and 'ds' and 'metadata' are taken")

    def renamed_prefixes(self) -> dict[str, str]:
        wanted = {"I": self.ir_prefix, "T": self.tir_prefix, "R": self.relax_prefix, **self.prefixes}
        return {usual: name for usual, name in wanted.items() if usual != name}

    def updated(self, **changes: Any) -> Options:
        """A copy with some options changed. An unknown one raises TypeError, naming the nearest."""
        known = [each.name for each in dataclasses.fields(self)]
        for option in changes.keys() - set(known):
            raise TypeError(f"unknown option '{option}'{did_you_mean(option, known)}")
        return dataclasses.replace(self, **changes) if changes else self


def did_you_mean(word: str, candidates: Sequence[str]) -> str:
    """The end of an error message about `word`, or nothing if no candidate is near it."""
    from difflib import get_close_matches

    nearest = get_close_matches(word[:100], candidates, n=1, cutoff=0.5)
    return f"; did you mean '{nearest[0]}'?" if nearest else ""
