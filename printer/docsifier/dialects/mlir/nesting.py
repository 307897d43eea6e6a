"""Finding the place of a dump within a module. A pass may run on any operation, and a dump shows only that one."""

from __future__ import annotations

import re
from typing import Any

from ...authoring import equal, replace, rewrite, walk
from .nodes import CustomOp, Module, Op, Operation, Text
from .writing import listing

_ANGLE = re.compile(r"([#!][\w.]+)?<")


def graft(module: Any, dump: Module) -> tuple[Any, str | None] | None:
    """Of several operations with its name, the dump takes the place of the one most like it."""
    new: Any = dump.body[0] if dump.syntax == "implicit" else replace(dump, aliases=None, resources=None)
    wanted = _names(new)
    places = [(member, each) for member in module.body for each in _operations(member) if _names(each) == wanted]
    if type(new) is Module and new.symbol is None:  # or else it is another program
        places = [place for place in places if _may_become(place[1], new)]
    if not places:
        return None
    member, old = places[0] if len(places) == 1 else max(places, key=lambda place: _likeness(place[1], new))
    if equal(old, new):
        return module, member.symbol
    grafted = rewrite(member, lambda node: new if node is old else None)
    return replace(module, body=tuple(grafted if each is member else each for each in module.body)), member.symbol


def alike(first: Any, second: Any) -> bool:
    """Where there is no alias for it, custom syntax may write `#a.b<c>` as just `<c>`."""
    texts = ["\n".join(listing(each, ())[0]) for each in (first, second)]
    names = [_ANGLE.findall(text) for text in texts]
    if (
        len(names[0]) != len(names[1])
        or names[0] == names[1]
        or any(a and b and a != b for a, b in zip(*names, strict=True))
    ):
        return False
    return equal(*(rewrite(each, _stripped) for each in (first, second)))


def mixed_syntax(first: object, second: object) -> str | None:
    """Only an operation's own dialect knows which generic form its custom syntax stands for."""
    sides = [_operations(each) if isinstance(each, Operation) else [] for each in (first, second)]
    old, new = ({op.name: isinstance(op, Op) for op in side if isinstance(op, Op | CustomOp)} for side in sides)
    if all(new.get(name, is_generic) == is_generic for name, is_generic in old.items()):
        return None
    return "one side is in generic form and the other in custom syntax; print both alike to compare them"


def _stripped(node: object) -> Text | None:
    return Text(_ANGLE.sub("<", node.text).replace(" <", "<").strip()) if type(node) is Text else None


def _operations(root: Any) -> list[Any]:
    """Those outside the bodies of functions, which hold most of a module and nothing that a pass runs on."""
    found = [root]
    for op in found:
        if type(op) is Module:
            found += op.body
        elif not getattr(op, "name", ".func").endswith(".func"):
            found += [each for region in op.regions for each in region.body if isinstance(each, Operation)]
    return found


def _names(operation: Any) -> tuple[str | None, str | None]:
    return getattr(operation, "name", None), operation.symbol


def _symbols(operation: Any) -> set[str]:
    return {each.symbol for each in _operations(operation)} - {None}


def _may_become(old: Module, new: Module) -> bool:
    """A module with no name is known by its symbols or, if it has none, by the names of its attributes."""
    if _symbols(old) or _symbols(new):
        return not _symbols(old).isdisjoint(_symbols(new))
    return (old.attributes or {}).keys() == (new.attributes or {}).keys() and Module not in map(type, new.body)


def _likeness(old: Any, new: Any) -> tuple[float, bool, float]:
    texts = [{each.text for each in walk(side) if type(each) is Text} for side in (old, new)]
    return _share(_symbols(old), _symbols(new)), equal(old, new), _share(*texts)


def _share(first: set[str], second: set[str]) -> float:
    return len(first & second) / max(1, len(first | second))
