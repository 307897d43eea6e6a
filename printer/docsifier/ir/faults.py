"""What can be wrong with IR: faults of scope, and nodes that do not match their declaration."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, TypeAlias

from .markers import FreeName
from .schema import name_hint, read

Link: TypeAlias = "tuple[Link, Any] | None"
"""A node, after the link to its parent."""

MALFORMED = frozenset({"type", "missing", "length", "cycle", "check"})
"""The kinds of fault that keep a node from using its print rule. The others are faults of scope."""


@dataclass(slots=True)
class Fault:
    kind: str
    problem: str
    """For a variable, what to say after its name."""
    link: Link
    subject: object = None
    """The variable, free name, symbol or field value at fault."""

    @property
    def holder(self) -> object:
        """The node that holds the fault, unless that is in the root's own place."""
        return self.link and self.link[1]

    def describe(self, name: str | None = None) -> str:
        """`name` is what the variable is called, if that is not its hint."""
        if self.kind in MALFORMED:
            return self.problem
        own = read(self.subject, "name") if type(self.subject) is FreeName else name_hint(self.subject)
        own = self.subject if type(self.subject) is str else own
        return f"'{name or own}' {self.problem}"
