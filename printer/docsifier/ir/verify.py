"""Listing what is wrong with some IR."""

from __future__ import annotations

from bisect import bisect_left
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal

from .faults import MALFORMED, Fault, Link
from .markers import FreeName
from .nodes import span_of
from .path import Path, Step, steps_from
from .schema import is_node, is_variable, name_hint, schemas
from .scopes import ScopeAnalysis, analyse_scopes
from .span import Span
from .traverse import instances


@dataclass(frozen=True, slots=True, eq=False)
class Diagnostic:
    """One finding about a node. `kind` says what sort, in a word that programs can rely on."""

    message: str
    node: object = field(default=None, repr=False)
    kind: str = "note"
    severity: Literal["error", "warning", "note"] = "error"
    span: Span | None = None
    _place: tuple[object, Link, object] | None = field(default=None, repr=False)

    @property
    def path(self) -> Path | None:
        """The way from the root to what is at fault, where that is known."""
        if self._place is None:
            return None
        root, link, subject = self._place
        chain = [] if subject is None else [subject]
        while link is not None:
            link, node = link
            chain.append(node)
        if not chain or chain[-1] is not root:
            chain.append(root)  # a container is in no link
        chain.reverse()
        steps: list[Step] = []
        for parent, child in pairwise(chain):
            steps += _steps_between(parent, child)
        return Path(tuple(steps))

    def __str__(self) -> str:
        where = self.span or self.path
        return f"{where}: {self.message}" if where else self.message


def _steps_between(parent: object, child: object) -> tuple[Step, ...]:
    pending: list[tuple[tuple[Step, ...], object]] = [((), parent)]
    seen = {id(parent)}
    for steps, value in pending:
        for step, inner in steps_from(value):
            if inner is child:
                return (*steps, step)
            if not is_node(inner) and id(inner) not in seen:
                seen.add(id(inner))
                pending.append(((*steps, step), inner))
    return ()


def verify(ir: object) -> list[Diagnostic]:
    """The faults of scope and shape in some IR, then what its dialects' lints find. Empty if all is well."""
    found = analyse_scopes(ir)
    ended = _scope_ends_by_name(found) if any(fault.kind == "undefined" for fault in found.faults) else {}
    diagnostics = [_diagnostic(fault, ir, ended) for fault in found.faults]
    for node in () if found.is_malformed else found.with_rules.values():  # lints rely on annotations
        for lint in schemas[type(node)].lints:
            for culprit, message in lint(node):
                diagnostics.append(Diagnostic(message, culprit, "lint", span=span_of(culprit) or span_of(node)))
    return diagnostics


def has_lints(ir: object) -> bool:
    """Whether the lints find anything in IR that is well formed."""
    nodes = instances(ir, *[cls for cls, schema in schemas.items() if schema.lints])
    return any(any(True for _ in lint(node)) for node in nodes for lint in schemas[type(node)].lints)


def _diagnostic(fault: Fault, root: object, ended: dict[str, list[int]]) -> Diagnostic:
    span = (None if is_variable(fault.subject) else span_of(fault.subject)) or _nearest_span(fault.link)
    message = fault.describe()
    if type(fault.subject) is FreeName and span is not None:
        ends = ended.get(fault.subject.name, [])
        if earlier := bisect_left(ends, span.line):
            message += f" here; the block that defined it ends on line {ends[earlier - 1]}"
    node = fault.subject if fault.kind not in MALFORMED else fault.link[1] if fault.link else root
    return Diagnostic(message, node, fault.kind, span=span, _place=(root, fault.link, fault.subject))


def _nearest_span(link: Link) -> Span | None:
    while link is not None:
        link, node = link
        if not is_variable(node) and (span := span_of(node)):
            return span
    return None


def _scope_ends_by_name(found: ScopeAnalysis) -> dict[str, list[int]]:
    """For each name hint, the last lines of the scopes that define a variable with it, in order."""
    ends: dict[str, list[int]] = {}
    for variable, link in found.definitions.values():
        while link is not None and not any(each.scoped for each in schemas[type(link[1])].fields):
            link = link[0]
        if span := _nearest_span(link):
            ends.setdefault(name_hint(variable), []).append(span.end_line)
    return {name: sorted(lines) for name, lines in ends.items()}
