"""What TVM 0.27 has names for, and so what in a program it cannot load."""

from __future__ import annotations

import functools
import json
from collections.abc import Iterator
from pathlib import Path

from ...ir.survey import describe, survey
from ...ir.traverse import walk
from .assignments import Binding, Let
from .atoms import Const, Symbol
from .base import Var
from .calls import Call, Keywords
from .constants import Graph, TableEntry
from .functions import BaseFunc
from .module import Module
from .tir.buffers import Allocate, BufferType, MatchBuffer, Region, Store
from .tir.prim_func import PrimFunc
from .tir.scopes import ScopeAttr


@functools.cache
def _names() -> dict[str, str | None]:
    """The keywords that each name takes, where that is certain. scripts/tvm_names.py makes the file."""
    names: dict[str, str | None] = json.loads(Path(__file__).with_name("tvm_names.json").read_text("utf-8"))
    return names


def takes(name: str, keyword: str) -> bool:
    keywords = _names().get(name)
    return keywords is None or keyword in keywords.split()


def _exists(name: str) -> bool:
    parts = name.split(".")
    if parts[0] not in ("I", "T", "R") or len(parts) == 1:
        return True
    head = ".".join(parts[:2])
    is_group = len(parts) > 2 and any(each.startswith(f"{head}.") for each in _names())
    return (".".join(parts[:3]) if is_group else head) in _names()


def obstacles(ir: object) -> list[str]:
    """In words, what 0.27 would refuse or misread in some IR that has been upgraded."""
    reasons = [reason for node in walk(ir) for reason in _obstacles_in(node)]
    if isinstance(ir, Module | BaseFunc):  # 0.27 checks scopes as it loads, which classic releases did not
        found = survey(ir)
        reasons += [describe(fault) for fault in found.faults]
        subjects = [node.subject for node in walk(ir) if type(node) is ScopeAttr]
        early = [var for var in subjects if type(var) is Var and id(var) in found.strays]
        reasons += [f"T.attr on '{var.name}', which is not defined at that point" for var in early]
    return [" ".join(reason.split()) for reason in dict.fromkeys(reasons)]


def _obstacles_in(node: object) -> Iterator[str]:
    match node:
        case Symbol(name) if not _exists(name):
            yield f"{name}, which 0.27 does not have"
        case Call(Symbol(name), _, keywords):
            yield from _unknown_keywords(name, keywords)
        case Allocate(name, keywords, var) if isinstance(var.type, BufferType):
            yield from _unknown_keywords(name, keywords | var.type.keywords)
        case MatchBuffer(_, var) if isinstance(var.type, BufferType):
            yield from _unknown_keywords("T.match_buffer", var.type.keywords)
        case TableEntry(type_key) | Graph(type_key, "0.26"):
            yield f"the metadata of type {json.dumps(type_key)}, whose table is in an older layout"
        case Store(value=Region()) | Let(value=Region()):
            yield "a vector load whose number of lanes is not a constant"
        case Binding(value=Region(), target=target) if getattr(target, "type", None) is not None:
            yield "a vector load whose number of lanes is not a constant"
        case PrimFunc() if _is_packed_the_old_way(node):
            yield f"the calling convention of {json.dumps(node.name)}; run MakePackedAPI on an earlier stage instead"


def _unknown_keywords(name: str, keywords: Keywords) -> Iterator[str]:
    return (f"{name}({key}=...), which 0.27 does not take" for key in keywords if not takes(name, key))


def _is_packed_the_old_way(function: PrimFunc) -> bool:
    """Packed functions had six parameters, with values and type codes apart. They have four now."""
    convention = function.attrs.get("calling_conv")
    return isinstance(convention, Const) and convention.value == 1 and len(function.params) == 6
