"""Scope analysis: one pass over some IR that checks each field against its annotation, and follows definitions.

It finds the faults, which `verify` reports and the printer marks, and feeds the common-prefix analysis.
"""

from __future__ import annotations

from collections.abc import Collection
from typing import Any, NamedTuple, TypeAlias

from .common_prefix import CommonPrefix
from .expect import ANYTHING, Expect
from .faults import MALFORMED, Fault, Link
from .markers import Cycle, FreeName, Missing
from .schema import ABSENT, MAPPING, NODE, SEQUENCE, SET, VARIABLE, Field, Schema, fits, kinds, read, schemas
from .stack import STRIDE, collector_paused, deeper
from .traverse import children, defined_by, defined_in

_REPEATS_UNFOLDED = 200_000


class Closed(NamedTuple):
    """What the analysis finds in a sound expression that defines all its variables, such as most lambdas."""

    definitions: dict[int, tuple[object, Link]]
    schemas: dict[type, Schema]
    depth: int
    size: int


ClosedExpressions: TypeAlias = dict[int, tuple[object, Closed | None]]
"""By `id`, the expressions with a scope that have been looked at."""


def analyse_scopes(ir: object, *, excuses: bool = True, closed: ClosedExpressions | None = None) -> ScopeAnalysis:
    """Without `excuses`, a mention that its dialect calls normal is a fault too.

    `closed` is a cache for IR that never changes, to be given again with the next version.
    """
    with collector_paused():
        found = _analyse(ir, closed)
        misplaced = {id(fault.subject) for fault in found.faults if fault.kind == "redefined"}
        misplaced |= found.common_prefix.uses.keys() & found.definitions.keys()
        if excuses and (excused := _excused(found)):  # again, to find the first mention that is really at fault
            found.faults = _analyse(ir, closed, excused=excused).faults
        if misplaced:  # their declarations have to enclose their definitions, and the uses that were in scope, too
            found.common_prefix = _analyse(ir, closed, undefined=misplaced).common_prefix
        if any(schema.has_control_flow for schema in found.schemas.values()):
            _add_control_flow(ir, found)
    return found


def _add_control_flow(ir: object, found: ScopeAnalysis) -> None:
    from .control_flow import control_flow_faults  # most IR has no need of it

    at_fault = {id(fault.subject) for fault in found.faults}
    found.ahead -= at_fault
    if not (found.is_malformed or found.too_shared):
        found.faults += [fault for fault in control_flow_faults(ir) if id(fault.subject) not in at_fault]


def _analyse(
    ir: object,
    closed: ClosedExpressions | None,
    undefined: Collection[int] = (),
    excused: Collection[tuple[int, int]] = (),
) -> ScopeAnalysis:
    try:
        return deeper(ScopeAnalysis(undefined, excused, closed=closed).run, ir)
    except _TooShared:
        return deeper(ScopeAnalysis(undefined, excused, too_shared=True).run, ir)


def _excused(found: ScopeAnalysis) -> set[tuple[int, int]]:
    """The `id` of holder and name, for each mention that needs no definition. Rules may rely on the annotations."""
    if not found.faults or found.is_malformed:
        return set()
    at_fault = {id(fault.subject) for fault in found.faults}
    return {
        (id(holder), id(subject))
        for node in found.with_rules.values()
        for rule, of in schemas[type(node)].excuses
        if of is None or of in found.schemas
        for holder, subject in rule(node)
        if id(subject) in at_fault or not found.needs_declaration(subject)
    }


def is_too_shared(repeats: int, distinct: int) -> bool:
    """Whether unfolding a DAG, of which so many distinct nodes have been met, has repeated too many to go on."""
    return repeats > _REPEATS_UNFOLDED + 10 * distinct


class ScopeStack:
    """The variables whose scopes have not ended, in order, as the roles of the fields being visited have it."""

    def __init__(self) -> None:
        self.defined: list[Any] = []
        self.starts: list[int] = []
        """Where in `defined` each open scope begins."""

    def enter(self, field: Field) -> None:
        self.starts += [len(self.defined)] * field.opens

    def leave(self, field: Field, value: object) -> list[Any]:
        """End the scopes that end with a field, and return the variables that this puts out of sight."""
        if not field.closes:
            return []
        start = self.starts[-field.closes]
        ended = self.defined[start:]
        del self.starts[-field.closes :], self.defined[start:]
        if not field.exports:
            return ended
        exported = set(map(id, defined_in(value)))
        self.defined += [variable for variable in ended if id(variable) in exported]
        return [variable for variable in ended if id(variable) not in exported]


class _TooShared(Exception):
    pass


class ScopeAnalysis:
    """The result of `analyse_scopes`. The definitions of the variables in `undefined` count as uses."""

    def __init__(
        self,
        undefined: Collection[int] = (),
        excused: Collection[tuple[int, int]] = (),
        *,
        too_shared: bool = False,
        closed: ClosedExpressions | None = None,
    ) -> None:
        self.faults: list[Fault] = []
        self.common_prefix = CommonPrefix()
        self.definitions: dict[int, tuple[object, Link]] = {}
        self.too_shared = too_shared
        """Whether the IR is a DAG that cannot be unfolded. What is shared is then visited, and printed, once."""
        self.schemas: dict[type, Schema] = {}
        self.with_rules: dict[int, object] = {}
        """By `id` and in order, the nodes that have excuses or lints."""
        self.ahead: set[int] = set()
        """The variables that are used before their definitions, as a `Graph` allows."""
        self.depth = 0
        self._graphs = [(-1, 0)]  # for each that is open, how many scopes were then, and how many uses had been met
        self._undefined, self._excused = undefined, excused
        self._closed = closed
        self._repeats = self._matching = self._skipped = 0
        self._scopes = ScopeStack()
        self._settled: set[int] = set()  # needs no visit: a variable in scope, or a node of scalars checked before
        self._seen: dict[int, object] = {}
        self._open: set[int] = set()
        self._globals: set[int] = set()
        self._free: dict[int, tuple[object, Link]] = {}  # the first use, if no definition or pattern came before it
        self._reported: set[tuple[str, object]] = set()
        self._mentions: dict[int, tuple[dict[int, object], dict[int, object]]] = {}

    @property
    def is_malformed(self) -> bool:
        return any(fault.kind in MALFORMED for fault in self.faults)

    def needs_declaration(self, variable: object) -> bool:
        """Whether no one definition covers all mentions of a variable."""
        return id(variable) in self.common_prefix.uses

    def run(self, ir: object) -> ScopeAnalysis:
        self._value(ir, ANYTHING, None, None, 1)
        for key in self._globals:
            self.common_prefix.uses.pop(key, None)
        for key, (variable, link) in self._free.items():
            if key not in self.definitions:
                self._report("free", "is free: nothing defines it", link, variable)
        return self

    def _value(
        self, value: Any, expect: Expect, field: Field | None, link: Link, depth: int, define: bool = False
    ) -> None:
        cls = type(value)
        if value is ABSENT or cls is Missing:
            self._malformed("missing", "is missing", field, link, None)
            return
        if cls not in expect.allowed and not fits(expect, cls, link and schemas[type(link[1])].dialect):
            found = "None" if value is None else cls.__name__
            self._malformed("type", f"should hold {expect}, not {found}", field, link, value)
        kind = kinds[cls]
        if kind == VARIABLE:
            if define:
                self._define(value, field, link, depth)
            elif id(value) not in self._settled:
                self._use_out_of_scope(value, link, depth)
        elif id(value) in self._open or cls is Cycle:
            self._malformed("cycle", "leads back to something that contains it", field, link, value)
        elif kind == NODE:
            if cls is FreeName:
                self._report("undefined", "is not defined", link, value, read(value, "name"))
            if id(value) not in self._settled and self._enter(value, link, depth):
                if self._closed is not None and schemas[cls].is_binder:
                    self._binder(value, link, depth, self._closed)
                else:
                    self._fields(value, link, depth + 1)
                self._open.remove(id(value))
        elif kind in (SEQUENCE, MAPPING, SET) and len(value) + bool(expect.fixed) and self._enter(value, link, depth):
            start = self.common_prefix.count
            if (depth + 1) % STRIDE:
                self._items(value, expect, field, link, depth + 1, define)
            else:
                deeper(self._items, value, expect, field, link, depth + 1, define)
            self._open.remove(id(value))
            if self.common_prefix.count != start:
                self.common_prefix.add_range(value, start)

    def _binder(self, node: object, link: Link, depth: int, closed: ClosedExpressions) -> None:
        """A closed one needs no visit, unless its variables have been met before."""
        if id(node) not in closed:
            alone = _analyse(node, None)
            is_closed = not (alone.faults or alone.common_prefix.uses or alone.with_rules or alone.too_shared)
            summary = Closed(alone.definitions, alone.schemas, alone.depth, len(alone._seen))
            closed[id(node)] = node, summary if is_closed else None
        found = closed[id(node)][1]
        met = self.definitions, self.common_prefix.uses, self._undefined
        if found is None or any(key in each for key in found.definitions for each in met):
            self._closed = None  # analysing each one within it alone would take quadratic time
            self._fields(node, link, depth + 1)
            self._closed = closed
        else:
            self.definitions |= found.definitions
            self.schemas |= found.schemas
            self.depth, self._skipped = max(self.depth, depth + found.depth), self._skipped + found.size

    def _enter(self, value: object, link: Link, depth: int) -> bool:
        key = id(value)
        if key not in self._seen:
            self._seen[key] = value
        elif not self.too_shared:
            self._repeats += 1
            if is_too_shared(self._repeats, len(self._seen) + self._skipped):
                raise _TooShared
        else:
            self._replay(value, link, depth)
            return False
        self._open.add(key)
        return True

    def _fields(self, node: object, parent: Link, depth: int) -> None:
        if not depth % STRIDE:
            self.depth = max(self.depth, depth)
            deeper(self._fields, node, parent, depth + 1)
            return
        schema = self.schemas.get(type(node)) or self.schemas.setdefault(type(node), schemas[type(node)])
        link, faults, start = (parent, node), len(self.faults), self.common_prefix.count
        if schema.excuses or schema.lints:
            self.with_rules[id(node)] = node
        settled = self._settled
        for field, value in zip(schema.fields, schema.values(node), strict=False):
            if not field.plain:
                self._role_field(value, field, link, depth)
            elif type(value) not in field.expect.allowed or not (field.scalar or value is None or id(value) in settled):
                self._value(value, field.expect, field, link, depth)
        if len(self.faults) == faults and schema.flat and type(node) is not FreeName:
            self._settled.add(id(node))
        if schema.checks and not any(fault.link is link and fault.kind in MALFORMED for fault in self.faults[faults:]):
            self._check(schema, link)
        if self.common_prefix.count != start:
            self.common_prefix.add_range(node, start)

    def _items(self, value: Any, expect: Expect, field: Field | None, link: Link, depth: int, define: bool) -> None:
        self.depth = max(self.depth, depth)
        if kinds[type(value)] == MAPPING:
            for key, item in value.items():
                self._value(key, expect.key, field, link, depth, define)
                self._value(item, expect.item, field, link, depth)
        elif expect.fixed is not None:
            if len(value) != len(expect.fixed):
                self._malformed(
                    "length", f"should have {len(expect.fixed)} items, not {len(value)}", field, link, value
                )
            for position, item in enumerate(value):
                self._value(item, expect.at(position), field, link, depth, define)
        else:
            settled, each = self._settled, expect.item
            for item in value:
                if define or id(item) not in settled or type(item) not in each.allowed:
                    self._value(item, each, field, link, depth, define)

    def _role_field(self, value: object, field: Field, link: Link, depth: int) -> None:
        self._scopes.enter(field)
        self._matching += field.pattern
        if field.graph:
            self._graphs.append((len(self._scopes.starts), self.common_prefix.count))
        self._value(value, field.expect, field, link, depth, field.defines)
        if field.graph:
            self._graphs.pop()
        self._matching -= field.pattern
        self._settled.difference_update(map(id, self._scopes.leave(field, value)))

    def _check(self, schema: Schema, link: Link) -> None:
        assert link is not None
        for check in schema.checks:
            try:
                problem = check(link[1])
            except MemoryError:
                raise
            except Exception as error:
                problem = f"its check raised {type(error).__name__}"
            if problem:
                self._report("check", f"{schema.name}: {problem}", link, None, (id(link[1]), problem))

    def _define(self, variable: object, field: Field | None, link: Link, depth: int) -> None:
        key = id(variable)
        if key in self._undefined:
            self._use_out_of_scope(variable, link, depth)
            return
        if key in self.definitions:
            self._report("redefined", "is defined twice", link, variable)
        elif key not in self.common_prefix.uses:
            self._fields(variable, link, depth + 1)
        self.definitions[key] = (variable, link)
        if field is not None and field.is_global:
            self._globals.add(key)
        else:
            if key in self._free:
                scopes, uses = self._graphs[-1]
                if scopes == len(self._scopes.starts) and self.common_prefix.uses[key][0] >= uses:
                    self.ahead.add(key)
                else:
                    self._report("early", "is used before its definition", self._free[key][1], variable)
            if key not in self._settled:
                self._scopes.defined.append(variable)
        self._settled.add(key)

    def _use_out_of_scope(self, variable: object, link: Link, depth: int) -> None:
        if self._is_excused(variable, link):
            return
        key = id(variable)
        is_first = key not in self.common_prefix.uses
        self.common_prefix.add_use(variable)
        if key in self.definitions:
            if not self._matching:
                self._report("escaped", "is used outside the scope that defines it", link, variable)
        elif is_first:
            if not self._matching:
                self._free[key] = (variable, link)
            self._fields(variable, link, depth + 1)

    def _is_excused(self, name: object, link: Link) -> bool:
        return (id(link and link[1]), id(name)) in self._excused

    def _replay(self, value: object, link: Link, depth: int) -> None:
        """Account for the variables of something shared, without going through it again."""
        used, defined = self._mentioned(value)
        for variable in defined.values():
            self._report("redefined", "is defined twice", link, variable)
        for key, variable in used.items():
            if key not in self._settled and key not in defined:
                self._use_out_of_scope(variable, link, depth)
        self.common_prefix.add_repeat(value)

    def _mentioned(self, root: object) -> tuple[dict[int, object], dict[int, object]]:
        used: dict[int, object] = {}
        defined: dict[int, object] = {}
        pending, seen = [root], set()
        while pending:
            value = pending.pop()
            if id(value) in self._mentions:
                used |= self._mentions[id(value)][0]
                defined |= self._mentions[id(value)][1]
            elif kinds[type(value)] == VARIABLE:
                used[id(value)] = value
            elif id(value) not in seen:
                seen.add(id(value))
                pending += children(value)
                defined |= {id(variable): variable for variable in defined_by(value)}
        self._mentions[id(root)] = (used, defined)
        return used, defined

    def _malformed(self, kind: str, problem: str, field: Field | None, link: Link, value: object) -> None:
        place = f"{schemas[type(link[1])].name}.{field.name}" if link and field else "the root"
        self._report(kind, f"{place} {problem}", link, value, (id(link and link[1]), place, problem))

    def _report(self, kind: str, problem: str, link: Link, subject: object, identity: object = None) -> None:
        key = (kind, identity if isinstance(identity, str | tuple) else id(subject))
        if key not in self._reported and not (kind in ("undefined", "redefined") and self._is_excused(subject, link)):
            self._reported.add(key)
            self.faults.append(Fault(kind, problem, link, subject))
