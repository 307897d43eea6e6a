"""The rules of several dialects, merged for one run of the printer or the reader."""

from __future__ import annotations

import enum
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain
from typing import TypeAlias

from ..ir.expect import ANYTHING, Expect
from ..ir.markers import MARKERS
from ..ir.schema import Schema
from .comments import OWN_COMMENTS
from .dialect import DeclareRule, Dialect, PrintRule, ReadRule

Dialects: TypeAlias = Dialect | Iterable[Dialect]


def listed(dialects: Dialects | None) -> list[Dialect]:
    return [] if dialects is None else [dialects] if isinstance(dialects, Dialect) else list(dialects)


class Tables:
    def __init__(self, dialects: Dialects) -> None:
        self.dialects: list[Dialect] = []
        pending = listed(dialects)
        for dialect in pending:
            if not isinstance(dialect, Dialect):
                raise TypeError(f"expected a Dialect, not {dialect!r}")
            if dialect not in self.dialects:
                self.dialects.append(dialect)
                pending += dialect.includes
        self.constructors: dict[str, Schema] = {f"ds.{name}": schema for name, schema in MARKERS.items()}
        for dialect in reversed(self.dialects):
            self.constructors |= {schema.qualified_name: schema for schema in dialect.schemas.values()}
        self.schemas = {schema.cls: schema for schema in self.constructors.values()}
        self._names = {dialect.name for dialect in self.dialects}
        self.reserved = frozenset(name for dialect in self.dialects for name in dialect.reserved)
        self.utf8_escapes = any(dialect.utf8_escapes for dialect in self.dialects)
        self.read_classes = {cls for dialect in self.dialects for _, cls, _ in dialect.read_rules}

    def print_rules(self, token: str, cls: type) -> list[PrintRule]:
        """In the order they are tried: the current token, then the default token, then the same for base classes."""
        return [
            rule
            for base in cls.__mro__
            for each in dict.fromkeys((token, ""))
            for dialect in self.dialects
            for rule in dialect.print_rules.get((each, base), ())
        ]

    def read_rules(self, token: str, cls: type, key: str | None, within: object) -> list[ReadRule]:
        """In the order they are tried. Inside a node or a rule of one dialect, its kin come before its rivals."""
        rules = [
            rule
            for each_key in dict.fromkeys((key, None))
            for each in dict.fromkeys((token, ""))
            for dialect in self.dialects
            for rule in dialect.read_rules.get((each, cls, each_key), ())
        ]
        rivals = self.rivals.get(within, ())
        return sorted(rules, key=lambda rule: self.owners[rule] in rivals) if rivals else rules

    @cached_property
    def rivals(self) -> dict[object, list[Dialect]]:
        """For each dialect, the others with sugar of their own that neither include it nor are included by it."""
        if sum(bool(dialect.read_rules) for dialect in self.dialects) < 2:
            return {}
        reach = {dialect: Tables(dialect).dialects for dialect in self.dialects}
        found: dict[object, list[Dialect]] = {
            one: [other for other in reach if other.read_rules and other not in reach[one] and one not in reach[other]]
            for one in reach
        }
        return found if any(found.values()) else {}

    @cached_property
    def owners(self) -> dict[object, Dialect]:
        """The dialect that registered each rule."""
        return {
            rule: dialect
            for dialect in self.dialects
            for rule in chain[object](*dialect.print_rules.values(), *dialect.read_rules.values())
        }

    def is_contested(self, rule: PrintRule, printed: type, within: object) -> bool:
        """Whether a rival might read what a rule has printed. Only the generic form's prefix would tell them apart."""
        owner = self.owners[rule]
        at_home = within in self.rivals and owner not in self.rivals[within]
        return not at_home and any(cls is printed for rival in self.rivals[owner] for _, cls, _ in rival.read_rules)

    def declare_rule(self, cls: type) -> DeclareRule | None:
        rules = (dialect.declare_rules.get(base) for base in cls.__mro__ for dialect in self.dialects)
        return next(filter(None, rules), None)

    @cached_property
    def own_comment(self) -> re.Pattern[str]:
        """Matches the comments that printing adds, as opposed to the user's."""
        own = [*OWN_COMMENTS, *(each for dialect in self.dialects for each in dialect.own_comments)]
        return re.compile("|".join(f"(?:{each})" for each in own))

    @cached_property
    def enums(self) -> dict[str, type[enum.Enum]]:
        """By dotted name: the enums that are registered, or named in a node's annotations."""
        found: dict[str, type[enum.Enum]] = {}
        for dialect in reversed(self.dialects):
            for schema in dialect.schemas.values():
                for field in schema.fields:
                    found |= {f"{dialect.name}.{cls.__name__}": cls for cls in _enums_in(field.expect)}
            found |= {f"{dialect.name}.{name}": cls for name, cls in dialect.enums.items()}
        return {name: cls for name, cls in found.items() if name not in self.constructors}

    def enum_named(self, name: str) -> type[enum.Enum] | None:
        """The enum of a dotted name. The prefix rules out most names, without a look at every class's annotations."""
        return self.enums.get(name) if name.rpartition(".")[0] in self._names else None

    @cached_property
    def enum_names(self) -> dict[type, str]:
        return {cls: name for name, cls in self.enums.items()}


def _enums_in(expect: Expect) -> Iterator[type[enum.Enum]]:
    if expect is not ANYTHING:
        yield from (cls for cls in expect.classes or () if issubclass(cls, enum.Enum))
        for inner in (expect.item, expect.key, *(expect.fixed or ())):
            yield from _enums_in(inner)
