"""Naming the formats that are taken for TVMScript."""

from __future__ import annotations

import re

_AS_SCRIPT = "print the module with .script() to get TVMScript"
_ONLY_SCRIPT = "only TVMScript can, of TensorIR or Relax"
_GENERATED = "give the TVMScript from which it was generated"
_FOREIGN = (
    (r"\"cell_type\": \"code\"", "a Jupyter notebook with other text around it", "give the notebook alone"),
    (r"(?:@[\w.]+ = )?primfn\(|PrimFunc\(\[.*\]\) (?:attrs=|\{)", "TVM's old primfn text", _AS_SCRIPT),
    (
        r"def @[\w.]+ ?[(\[]|(?:%\d+ = )?fn \(%|free_var %|#\[version = \"0\.0\.\d\"\]",
        "Relay",
        _ONLY_SCRIPT,
    ),
    (r"; ModuleID = |target (?:triple|datalayout) = \"|define [^@\n]*@[\w.$\"]+\(", "LLVM IR", _GENERATED),
    (r"(?:func\.func|tt\.func|llvm\.func) (?:\w+ )?@", "MLIR among Python", "add --dialect mlir"),
    (r"\.target sm_\d|(?:\.visible )?\.entry \w", "PTX", _GENERATED),
    (r"(?:extern \"C\" |static |template ?<.*> )?__(?:global|device)__ \w", "CUDA source", _GENERATED),
    (
        r"#include ?[<\"][\w./]+[>\"]|extern \"C\""
        r"|(?:\w+ ){0,3}(?:void|u?int(?:\d+_t)?|float|double)[ *]+\w+\(.*[{;,)]$",
        "C or C++ source",
        _GENERATED,
    ),
)
"""How a line of each starts. Of two formats that can share a line, the more particular is first."""


def foreign_format(text: str) -> str | None:
    """For a compiler's text that we do not read: what it is, and what to do."""
    starts = "|".join(start for start, _, _ in _FOREIGN)
    if re.search(rf"\n[ \t]*+(?:{starts})", f"\n{text}", re.MULTILINE):
        for start, name, advice in _FOREIGN:
            if re.search(rf"^[ \t]*+(?:{start})", text, re.MULTILINE):
                return f"this is {name}, which cannot be read; {advice}"
    return None
