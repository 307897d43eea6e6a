"""From an edit to the candidates worth testing: mended, well scoped, smaller, and with no new fault.

The root keeps its class, unless it is an expression. No candidate prints a node in generic form where the program
before it had sugar, which is checked up to 20,000 nodes.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

from ...dialects import dialect_of, format_of
from ...ir.faults import MALFORMED
from ...ir.markers import FreeName
from ...ir.schema import is_variable, name_hint, read
from ...ir.stack import collector_paused
from ...ir.traverse import children
from ...ir.verify import Diagnostic, verify
from .rescope import Rescoping, Rewiring
from .rules import Rejected, Rules
from .sites import Site
from .variant import Variant

_LARGEST_PRINTED = 20_000  # nodes; above this, a wasted test is cheaper than printing every candidate


@dataclass(frozen=True, slots=True, eq=False)
class Edit:
    """Put `value` at `site`. If that orphans some uses, the first `tries` rewirings that work give a candidate each."""

    site: Site
    value: Any
    substitution: Mapping[int, object] = field(default_factory=dict)
    """By `id` of a variable, what takes its place."""
    rewirings: tuple[Rewiring, ...] = tuple(Rewiring)
    tries: int = 1
    state: Any = None
    """Where the move that made this edit goes on, if it is kept."""
    resume: tuple[int, ...] = ()
    """The steps from `site` to where the search goes on."""


class Editor:
    def __init__(self, ir: object, rules: Rules) -> None:
        self._rules = rules
        faults = verify(ir)
        self._faults = set(map(_identity, faults))
        self._tolerated = {name_hint(fault.node) for fault in faults if is_variable(fault.node)}
        self._generic: WeakKeyDictionary[Variant, frozenset[str]] = WeakKeyDictionary()
        self._format = format_of(dialect_of(ir))
        self._refusals = {fault.kind for fault in self._format.faults(ir)} if self._format else set()
        self._malformed = any(fault.kind in MALFORMED for fault in faults)

    def candidates(self, parent: Variant, edit: Edit, *, must_shrink: bool = True) -> Iterator[Variant]:
        placed = self._attempt(self._place, parent.ir, edit)
        if placed is None:
            return
        tries = edit.tries
        for rewiring in edit.rewirings:
            rescoping = Rescoping(self._rules, rewiring, parent.definers, placed[1], self._tolerated)
            candidate = self._attempt(self._rescoped, rescoping, placed[0], parent)
            if candidate and (candidate.size < parent.size or not must_shrink) and self._sound(candidate, parent):
                yield candidate
                tries -= 1
            if not tries or not rescoping.rewired:
                return

    def _attempt(self, work: Callable[..., Any], *args: object) -> Any:
        try:
            with collector_paused():
                return work(*args)
        except Rejected:
            return None
        except Exception:
            if self._malformed:  # a dialect's rules may rely on the annotations
                return None
            raise

    def _place(self, root: object, edit: Edit) -> tuple[object, Mapping[int, object]]:
        """The new root, and the substitution still to be made. A variable that changes must change everywhere."""
        site, value = edit.site, edit.value
        while (parent := site.parent) is not None:
            items = children(parent.value)
            items[site.index] = value
            site, value = parent, self._rules.remade(parent.value, items)
            if is_variable(site.value):
                return root, {**edit.substitution, id(site.value): value}
        return value, edit.substitution

    @staticmethod
    def _rescoped(rescoping: Rescoping, ir: object, parent: Variant) -> Variant:
        return Variant(rescoping.run(ir), parent.passes)

    def _sound(self, candidate: Variant, parent: Variant) -> bool:
        if not self._faults.issuperset(map(_identity, verify(candidate.ir))):
            return False
        if self._format is not None:  # the test never sees a script
            return self._refusals.issuperset(fault.kind for fault in self._format.faults(candidate.ir))
        if parent.size.nodes > _LARGEST_PRINTED:
            return True
        for variant in (parent, candidate):
            if variant not in self._generic:
                self._generic[variant] = self._rules.without_sugar(variant.ir)
        return self._generic[candidate] <= self._generic[parent]


def _identity(fault: Diagnostic) -> tuple[str, object]:
    """What stays the same about a fault while the program around it changes."""
    if type(fault.node) is FreeName:
        return fault.kind, str(read(fault.node, "name"))
    return fault.kind, fault.message.partition("; did you mean")[0]
