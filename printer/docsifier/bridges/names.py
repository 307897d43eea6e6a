"""The names in a program that the installed TVM does not have. TVM is imported only if some name is in doubt."""

from __future__ import annotations

from difflib import get_close_matches
from functools import cache
from importlib.util import find_spec

from ..dialects.tvmscript import BaseFunc, Const, Module, Symbol
from ..dialects.tvmscript.conventions import shows_tilelang
from ..dialects.tvmscript.excuses import is_of_2022
from ..dialects.tvmscript.spellings import DEFAULT, RENAMED
from ..dialects.tvmscript.traversal import with_spans
from ..dialects.tvmscript.vocabulary import exists
from ..ir.traverse import instances, walk
from ..ir.verify import Diagnostic

_MISSPELT = 0.85  # how like a real name; two letters exchanged in "float32" give 0.857


def missing_names_in_text(ir: object, text: str, banner: str) -> list[Diagnostic]:
    """TileLang has names of its own, and so has the TVM inside it, whose banner lacks a line of today's."""
    if shows_tilelang(text, banner):
        return []
    other_release = "# from tvm.script import tirx" in text and "# from tvm.tirx.layout" not in text
    return missing_names(ir, other_release=other_release or is_of_2022(ir))


def missing_names(ir: object, *, other_release: bool = False) -> list[Diagnostic]:
    """Empty without TVM. Another release had other names, so in its text only the misspelt ones count."""
    if find_spec("tvm") is None or not isinstance(ir, Module | BaseFunc):
        return []
    names = {name for node in instances(ir, Const, Symbol) if (name := _name_of(node))}
    if not names or (all(map(exists, names)) and _has_listed_names()):
        return []
    try:
        from .tvm.installed import RELEASE, resolve
    except ImportError:  # a TVM that the bridge cannot use
        return []
    if not (missing := {name for name in names - {*RENAMED.values()} if resolve(name) is None}):
        return []
    from ..dialects.tvmscript.upgrade import upgrade

    messages = {}
    for name in missing.intersection(map(_name_of, walk(upgrade(ir)))):
        parent, _, word = name.rpartition(".")
        nearest = get_close_matches(word, dir(resolve(parent)), n=1, cutoff=_MISSPELT)
        if nearest or (not other_release and (ir.spelling or RELEASE).startswith(RELEASE)):
            advice = f"; did you mean '{parent}.{nearest[0]}'?" if nearest else ""
            messages[name] = f"the installed TVM {RELEASE} has no '{name}'{advice}"
    places = {(name, span): node for node, span in with_spans(ir) if (name := _name_of(node)) in messages}
    return [Diagnostic(messages[name], node, "unknown-name", span=span) for (name, span), node in places.items()]


def _name_of(node: object) -> str:
    if type(node) is Const and node.dtype is not None:
        return f"T.{node.dtype}"
    return node.name if type(node) is Symbol and node.name.startswith(("I.", "T.", "R.")) else ""


@cache
def _has_listed_names() -> bool:
    """Whether the installed TVM is the release whose names we keep a list of."""
    from importlib import metadata

    return any(each.version.startswith(f"{DEFAULT.release}.") for each in metadata.distributions(name="apache-tvm"))
