"""What a field's annotation allows, in a form that is quick to check."""

from __future__ import annotations

import collections.abc
import sys
import types
import typing
from typing import Any

from .roles import Role

_WIDER: dict[type, tuple[type, ...]] = {float: (float, int), complex: (complex, float, int)}
_DEEPEST_ALIAS = 8  # recursive aliases allow anything from here on


class Expect:
    """The classes allowed in one position, and what is allowed inside them if they are containers."""

    __slots__ = ("allowed", "classes", "fixed", "item", "key")

    def __init__(self, classes: tuple[type, ...] | None = None) -> None:
        self.classes = classes
        """None allows anything."""
        self.item: Expect = self
        self.key: Expect = self
        self.fixed: tuple[Expect, ...] | None = None
        """For `tuple[A, B]`, what each position holds."""
        self.allowed: set[type] = set()
        """Classes found acceptable so far; see `schema.fits`."""
        if classes is not None:
            self.item = self.key = ANYTHING

    def allows(self, cls: type) -> bool:
        return self.classes is None or issubclass(cls, self.classes)

    def at(self, position: int) -> Expect:
        return self.fixed[position] if self.fixed and position < len(self.fixed) else self.item

    def __str__(self) -> str:
        names = ["None" if cls is type(None) else cls.__name__ for cls in self.classes or (object,)]
        return " or ".join(names) if len(names) <= 4 else f"{', '.join(names[:3])} or the like"


ANYTHING = Expect()


def resolve(annotation: object, owner: type, local_names: dict[str, Any]) -> object:
    """An annotation with its strings looked up. A name that cannot be found allows anything."""
    names = {**local_names, owner.__name__: owner}
    module = vars(sys.modules[owner.__module__]) if owner.__module__ in sys.modules else {}
    holder = types.SimpleNamespace(__annotations__={"field": annotation})
    while True:
        try:
            return typing.get_type_hints(holder, module, names, include_extras=True)["field"]
        except NameError as error:
            if error.name is None or error.name in names:
                return Any
            names[error.name] = Any
        except Exception:
            return Any


def interpret(annotation: object, depth: int = 0) -> tuple[Role, Expect]:
    """The roles in an annotation, and what it allows."""
    origin, args = typing.get_origin(annotation), typing.get_args(annotation)
    if depth > _DEEPEST_ALIAS or annotation is Any or annotation is object:
        return Role.PLAIN, ANYTHING
    if origin is typing.Annotated:
        role, expect = interpret(args[0], depth)
        for extra in args[1:]:
            role |= extra if isinstance(extra, Role) else Role.PLAIN
        return role, expect
    if origin in (typing.Union, types.UnionType):
        return _either([interpret(arg, depth) for arg in args])
    if origin is typing.Literal:
        return Role.PLAIN, Expect(tuple({type(arg): None for arg in args}))
    if type(annotation).__name__ == "TypeAliasType":
        return interpret(annotation.__value__, depth + 1)  # type: ignore[attr-defined]
    cls = origin or (type(None) if annotation is None else annotation)
    if not isinstance(cls, type) or getattr(cls, "_is_protocol", False) or typing.is_typeddict(cls):
        return Role.PLAIN, ANYTHING
    if args and cls.__module__ in ("builtins", "collections", "collections.abc"):
        return _container(cls, args, depth + 1)
    return Role.PLAIN, Expect((list, tuple) if cls in (list, tuple) else _WIDER.get(cls, (cls,)))


def _container(cls: type, args: tuple[object, ...], depth: int) -> tuple[Role, Expect]:
    inner = [interpret(arg, depth) for arg in args if arg is not ...]
    role, first = inner[0]
    expect = Expect((cls,))
    if issubclass(cls, collections.abc.Mapping):
        expect.key, expect.item = first, inner[-1][1]
        misplaced = inner[1:]
    elif cls is tuple and ... not in args:
        expect.classes, expect.fixed = (tuple, list), tuple(each for _, each in inner)
        misplaced = inner
    elif issubclass(cls, collections.abc.Iterable):
        expect.item, misplaced = first, []
        if cls in (list, tuple, collections.abc.Sequence):
            expect.classes = (tuple, list)
    else:
        return Role.PLAIN, expect
    if any(each for each, _ in misplaced):
        raise TypeError("a role applies to a whole field; make that pair a node, and put the role on its field")
    return role, expect


def _either(options: list[tuple[Role, Expect]]) -> tuple[Role, Expect]:
    role = Role.PLAIN
    for each, _ in options:
        role |= each
    if any(option.classes is None for _, option in options):
        return role, ANYTHING
    expect = Expect(tuple({cls: None for _, option in options for cls in option.classes or ()}))
    containers = [option for _, option in options if option.fixed or option.item is not ANYTHING]
    if len(containers) == 1:
        expect.item, expect.key, expect.fixed = containers[0].item, containers[0].key, containers[0].fixed
    return role, expect
