"""The faults that lexical scope does not show: of dominance, successors, isolation and symbols.

One walk stamps each definition and use with a clock. A region notes when each of its blocks began, so the block
that holds a use, however deeply, is found by its time. Dominators are found by the iterative algorithm of Cooper,
Harvey and Kennedy.
"""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from dataclasses import field as dataclass_field
from functools import cached_property
from typing import Any, NamedTuple

from .expect import ANYTHING
from .faults import Fault, Link
from .roles import Role
from .schema import ABSENT, MAPPING, NODE, SEQUENCE, SET, VARIABLE, Field, is_variable, kinds, name_hint, read, schemas
from .stack import STRIDE, deeper
from .traverse import children

_PLAIN = Field("", Role.PLAIN, ANYTHING, ABSENT)  # of a dict, only the keys are defined


@dataclass(slots=True)
class _Period:
    """When the walk was inside a node."""

    start: int
    end: float = math.inf

    def holds(self, time: int) -> bool:
        return self.start <= time <= self.end


@dataclass
class _Region:
    """A `Blocks` field. Block 0 is the entry."""

    period: _Period
    starts: list[int]
    edges: list[tuple[int, int]] = dataclass_field(default_factory=list)

    def block_at(self, time: int) -> int:
        return bisect_right(self.starts, time) - 1

    @cached_property
    def dominance(self) -> Dominance:
        successors: list[list[int]] = [[] for _ in self.starts]
        for source, target in self.edges:
            successors[source].append(target)
        return Dominance(successors)


class _Definition(NamedTuple):
    time: int
    region: _Region | None
    field: Field


class _Use(NamedTuple):
    variable: object
    time: int
    link: Link
    region: _Region | None
    isolation: _Period | None


class Dominance:
    """Of a graph whose entry is 0, given each block's successors."""

    def __init__(self, successors: Sequence[Sequence[int]]) -> None:
        order = _postorder(successors)
        rank = {block: position for position, block in enumerate(order)}
        predecessors: dict[int, list[int]] = {block: [] for block in order}
        for block in order:
            for target in successors[block]:
                predecessors[target].append(block)
        parents, changed = {0: 0}, True
        while changed:
            changed = False
            for block in reversed(order[:-1]):
                common, *others = (each for each in predecessors[block] if each in parents)
                for other in others:
                    while common != other:
                        if rank[common] < rank[other]:
                            common = parents[common]
                        else:
                            other = parents[other]
                changed |= parents.get(block) != common
                parents[block] = common
        tree: list[list[int]] = [[] for _ in successors]
        for block in order[:-1]:
            tree[parents[block]].append(block)
        self._ranges: dict[int, range] = {}  # of each block and those that it dominates, in the tree's postorder
        for position, block in enumerate(_postorder(tree)):
            self._ranges[block] = range(self._ranges[tree[block][0]].start if tree[block] else position, position + 1)

    def is_reachable(self, block: int) -> bool:
        return block in self._ranges

    def dominates(self, first: int, second: int) -> bool:
        """Whether every path to `second`, which must be reachable, passes through `first`."""
        return self._ranges[second][-1] in self._ranges.get(first, ())


def _postorder(successors: Sequence[Sequence[int]]) -> list[int]:
    order, seen, pending = [], {0}, [(0, iter(successors[0]))]
    while pending:
        following = next((each for each in pending[-1][1] if each not in seen), None)
        if following is None:
            order.append(pending.pop()[0])
        else:
            seen.add(following)
            pending.append((following, iter(successors[following])))
    return order


def control_flow_faults(ir: object) -> list[Fault]:
    """For IR that is well formed, and can be unfolded."""
    walker = _Walker()
    deeper(walker.value, ir, None, None, 1)
    return list({id(fault.subject): fault for fault in reversed(list(walker.faults()))}.values())[::-1]


class _Walker:
    def __init__(self) -> None:
        self._time = self._tables = 0
        self._region: _Region | None = None
        self._isolation: _Period | None = None
        self._definitions: dict[int, _Definition] = {}
        self._uses: list[_Use] = []
        self._jumps: list[_Use] = []
        self._symbols: set[str] = set()
        self._references: list[tuple[str, Link]] = []

    def value(self, value: Any, field: Field | None, link: Link, depth: int) -> None:
        kind = kinds[type(value)]
        if not depth % STRIDE:
            deeper(self.value, value, field, link, depth + 1)
        elif kind == VARIABLE and field is not None:
            self._variable(value, field, link, depth)
        elif kind == NODE:
            self._node(value, link, depth)
        elif kind in (SEQUENCE, SET, MAPPING):
            for item in value:
                self.value(item, field, link, depth + 1)
            for item in value.values() if kind == MAPPING else ():
                self.value(item, _PLAIN if field and field.defines else field, link, depth + 1)
        elif type(value) is str and field is not None and field.symbol_ref and self._tables:
            self._references.append((value, link))

    def _variable(self, variable: object, field: Field, link: Link, depth: int) -> None:
        if not field.defines:
            use = _Use(variable, self._time, link, self._region, self._isolation)
            (self._jumps if field.successor else self._uses).append(use)
        elif id(variable) not in self._definitions:
            self._node(variable, link, depth)
            self._time += 1
            self._definitions[id(variable)] = _Definition(self._time, self._region, field)

    def _node(self, node: object, parent: Link, depth: int) -> None:
        schema, link, isolation = schemas[type(node)], (parent, node), self._isolation
        if schema.flat and not schema.has_symbols:
            return
        self._time += 1
        period = _Period(self._time)
        for field in schema.fields:
            value = read(node, field.name)
            if field.symbol_name and (type(value) is str or is_variable(value)):
                self._symbols.add(value if type(value) is str else name_hint(value))
            elif field.symbol_table and kinds[type(value)] == MAPPING:
                self._symbols.update(key if type(key) is str else name_hint(key) for key in children(value)[::2])
            if (field.scalar and not field.symbol_ref) or value is None:
                continue
            self._isolation = period if field.isolated else isolation
            self._tables += field.symbol_table
            if field.blocks and kinds[type(value)] == SEQUENCE:
                self._blocks(children(value), field, link, depth + 1)
            else:
                outer, self._region = self._region, None if field.graph else self._region
                self.value(value, field, link, depth + 1)
                self._region = outer
            self._tables -= field.symbol_table
        self._isolation, period.end = isolation, self._time

    def _blocks(self, items: list[Any], field: Field, link: Link, depth: int) -> None:
        self._time += 1
        outer, region = self._region, _Region(_Period(self._time), [self._time])
        self._region = region
        for position, item in enumerate(items):
            if position and kinds[type(item)] == NODE and schemas[type(item)].is_block:
                self._time += 1
                region.starts.append(self._time)
            self.value(item, field, link, depth)
        self._region, region.period.end = outer, self._time
        self._time += 1

    def faults(self) -> Iterator[Fault]:
        for label, time, link, region, _ in self._jumps:
            target = self._definitions.get(id(label))
            if target is not None and not (target.field.label and target.region is region):
                yield Fault("successor", "is no block of this region", link, label)
            elif target is not None and region is not None:
                region.edges.append((region.block_at(time), region.block_at(target.time)))
        for use in self._uses:
            definition = self._definitions.get(id(use.variable))
            if definition is not None and not definition.field.is_global and (found := _fault(use, definition)):
                yield Fault(*found, use.link, use.variable)
        for name, link in self._references:
            if name not in self._symbols:
                yield Fault("symbol", "names nothing in this module", link, name)


def _fault(use: _Use, definition: _Definition) -> tuple[str, str] | None:
    if use.isolation is not None and not use.isolation.holds(definition.time):
        return "isolated", "is defined outside this region, which is isolated from above"
    region = definition.region
    if region is None or definition.field.label or not region.period.holds(use.time):
        return None
    source, target = region.block_at(definition.time), region.block_at(use.time)
    if (source == target or not source) and definition.time <= use.time:
        return None
    if not region.dominance.is_reachable(target):
        return None
    if source == target:
        return "early", "is used before its definition"
    if region.dominance.dominates(source, target):
        return None
    return "dominance", "is used where its definition does not dominate: some path gets here without it"
