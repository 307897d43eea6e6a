"""The edits that field roles allow at a site. Each kind of move yields its boldest edits first."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any, TypeAlias

from ...ir.schema import ABSENT, MAPPING, NODE, SEQUENCE, SET, is_node, is_variable, kinds, schema_of, schemas
from ...ir.traverse import bodies_of, children, defined_by, rebuilt, rewrite, walk
from .editing import Edit
from .rescope import Rewiring
from .rules import Rejected, Rules
from .sites import Site, is_statement, root_site
from .variant import Variant

Ranges: TypeAlias = tuple[tuple[int, int], ...]
Move: TypeAlias = Callable[[Variant, Site, Any], Iterator[Edit]]
"""The last argument is the `state` of the edit just kept at this site, or None."""

_WORD = re.compile(r"-?[\w.]*|\W{1,3}")  # a name or an operator means something else when it is cut
_SHORT_SPINE = 4
_FEWEST_IN_BATCH = 4


def ranges(length: int, pending: Ranges | None) -> Iterator[tuple[int, int, Ranges]]:
    """Walk the tree of ranges for as long as each one fails: the whole, then its second half, and so on down.

    With each range come those still pending if it succeeds. All lie before it, so removing it moves none of them.
    """
    stack = [(0, length)] if pending is None else list(pending)
    while stack:
        start, end = stack.pop()
        end = min(end, length)
        if start < end:
            yield start, end, tuple(stack)
        if start + 1 < end:
            middle = (start + end) // 2
            stack += [(start, middle), (middle, end)]


def is_region(site: Site) -> bool:
    """Whether it is a list of statements, or of definitions."""
    if kinds[type(site.value)] != SEQUENCE or site.expect.fixed is not None:
        return False
    if site.field is not None and (site.field.scoped or site.field.defines):
        return True
    return any(kinds[type(item)] == NODE and schemas[type(item)].structural for item in site.value)


class Moves:
    def __init__(self, rules: Rules) -> None:
        self._rules = rules

    def erase(self, variant: Variant, site: Site, state: Ranges | None) -> Iterator[Edit]:
        """Remove ranges of a region."""
        if not is_region(site):
            return
        items = list(site.value)
        are_parameters = site.names_variables and not any(map(is_statement, items))
        for start, end, pending in ranges(len(items), state):
            alone = end - start == 1
            # Used parameters go one at a time: rewiring would only bring them back, in another order.
            spared = items[start:end] if are_parameters and not alone else []
            spared = [item for item in spared if variant.mentions[id(item)] != 1]
            kept = rebuilt(site.value, [*items[:start], *spared, *items[end:]])
            if alone:
                yield Edit(site, kept, tries=len(Rewiring), state=pending)
            elif len(spared) < end - start:
                yield Edit(site, kept, state=pending)
                if start and end == len(items) and not are_parameters:  # what is left has to give the result
                    yield Edit(site, kept, rewirings=(Rewiring.LATEST,), state=pending)

    def rewrite_ranges(self, _variant: Variant, site: Site, state: Ranges | None) -> Iterator[Edit]:
        """Give all the statements in a range of a region the first replacement that their patterns offer."""
        if not is_region(site) or len(site.value) < _FEWEST_IN_BATCH:
            return
        items = list(site.value)
        offers = [list(islice(self._rules.replacements(item), 1)) for item in items]
        for start, end, pending in ranges(len(items), state):
            if sum(map(len, offers[start:end])) >= _FEWEST_IN_BATCH:
                new = [each for i in range(start, end) for each in _spliced((offers[i] or [items[i]])[0])]
                yield Edit(site, rebuilt(site.value, [*items[:start], *new, *items[end:]]), state=pending)

    def simplify(self, variant: Variant, site: Site, state: Ranges | None) -> Iterator[Edit]:
        """Replace a node, or remove ranges of what is not a body: parameters, arguments, attributes."""
        if is_node(site.value):
            yield from () if site.names_variables else self._replace(variant, site)
        elif not is_region(site):
            yield from _pruning(site, state)
        elif site.names_variables:
            yield from self.erase(variant, site, state)

    def _replace(self, variant: Variant, site: Site) -> Iterator[Edit]:
        """By nothing, by what a pattern offers, by something inside the node, or by a literal."""
        node, field = site.value, site.field
        if field is not None and site.parent is not None and is_node(site.parent.value):
            if field.default is not ABSENT:
                yield Edit(site, field.default)
            elif field.expect.classes is not None and field.expect.allows(type(None)):
                yield Edit(site, None)
        for replacement in self._rules.replacements(node):
            yield from _replacing(site, replacement)
        if not is_variable(node):
            yield from _hoisting(variant, site)
            yield from _inlining(variant, site, self._rules)
        for operand in _operands(site) if is_statement(node) else ():
            if (statement := self._rules.statement_for(operand, node)) is not None:
                yield from _replacing(site, statement)
        for number in (0, 1) if is_variable(node) or not schemas[type(node)].flat else ():
            literal = self._rules.literal(number, site.expect, site.dialect)
            if literal is not None and site.takes(literal):
                yield Edit(site, literal)

    def shrink(self, _variant: Variant, site: Site, state: int | None) -> Iterator[Edit]:
        """Make one number or string smaller."""
        value = site.value
        if type(value) is int:
            for smaller, failed in _lesser_numbers(abs(value), state):
                yield Edit(site, smaller if value > 0 or smaller < 2 else -smaller, state=failed)
            if value < 0:
                yield Edit(site, -value)
        elif type(value) is float:
            whole = [float(round(value))] if math.isfinite(value) else []
            yield from (Edit(site, each) for each in (0.0, 1.0, *whole))
        elif type(value) is bytes or (type(value) is str and not _WORD.fullmatch(value)):
            half = len(value) // 2
            yield from (Edit(site, each) for each in (value[:0], value[:half], value[half:]))

    def shrink_together(self, variant: Variant, site: Site, state: int | None) -> Iterator[Edit]:
        """Shrink every occurrence of a number at once, since extents have to agree. `state` is the last one shrunk."""
        if site.parent is not None:
            return
        counts = Counter(number for node in walk(variant.ir) for number in _numbers(node) if number > 1)
        if state is None and len(counts) > 1:
            yield Edit(site, self._renumbered(variant.ir, dict.fromkeys(counts, 1)), state=0)
        for number in sorted(counts, reverse=True):
            if state is None or number < state:
                for smaller in (1, 2)[: number - 1]:
                    yield Edit(site, self._renumbered(variant.ir, {number: smaller}), state=number)

    def _renumbered(self, ir: object, numbers: dict[int, int]) -> Any:
        def changed(value: object) -> object:
            if kinds[type(value)] == SEQUENCE and any(type(item) is int for item in children(value)):
                return rebuilt(value, [changed(item) if type(item) is int else item for item in children(value)])
            return numbers.get(value, value) if type(value) is int else value

        originals: list[object] = []
        rewrite(ir, originals.append)  # in the order in which the next rewrite meets them
        pending = iter(originals)

        def renumber(node: object) -> object:
            old = next(pending)
            if node is old and numbers.keys().isdisjoint(_numbers(node)):
                return None
            try:
                return self._rules.remade(old, [changed(value) for value in children(node)])
            except Rejected:
                return old

        return rewrite(ir, renumber)


def renaming(variant: Variant, variables: Sequence[Any], names: Sequence[str]) -> Edit:
    """Give new names to some variables."""
    renamed = {}
    for variable, name in zip(variables, names, strict=True):
        schema = schemas[type(variable)]
        if schema.hint_field is not None:
            renamed[id(variable)] = schema.replace(variable, {schema.hint_field: name})
    return Edit(root_site(variant.ir), variant.ir, renamed)


def _numbers(node: object) -> list[int]:
    """The integers in a node's fields, and in those that are lists."""
    fields = [] if schemas[type(node)].stands_in else children(node)
    items = [item for value in fields for item in (children(value) if kinds[type(value)] == SEQUENCE else [value])]
    return [item for item in items if type(item) is int]


def _lesser_numbers(number: int, failed: int | None) -> Iterator[tuple[int, int]]:
    """Zero, one, then a binary search above the largest that `failed`. Each comes with the last to fail."""
    low = -1 if failed is None else failed
    while low + 1 < number:
        if low < 1:
            smaller = low + 1
        elif number.bit_length() > low.bit_length() + 8:  # first find the order of magnitude
            smaller = 1 << (number.bit_length() + low.bit_length()) // 2 - 1
        else:
            smaller = (low + number) // 2
        yield smaller, low
        low = smaller


def _pruning(site: Site, state: Ranges | None) -> Iterator[Edit]:
    kind = kinds[type(site.value)]
    if kind in (SEQUENCE, MAPPING, SET) and site.expect.fixed is None:
        items, width = children(site.value), 2 if kind == MAPPING else 1
        for start, end, pending in ranges(len(site.value), state):
            yield Edit(site, rebuilt(site.value, items[: start * width] + items[end * width :]), state=pending)


def _spliced(replacement: object) -> list[Any]:
    return children(replacement) if kinds[type(replacement)] == SEQUENCE else [replacement]


def _replacing(site: Site, replacement: Any, substitution: dict[int, object] | None = None) -> Iterator[Edit]:
    """A list takes the place of a node only in a list, unless it has just one item."""
    items, parent = _spliced(replacement), site.parent
    if not all(map(site.takes, items)):
        return
    if len(items) == 1:
        yield Edit(site, items[0], substitution or {})
    elif parent is not None and site.in_sequence:
        new = [*parent.value[: site.index], *items, *parent.value[site.index + 1 :]]
        yield Edit(parent, rebuilt(parent.value, new), substitution or {}, resume=(site.index + len(items) - 1,))


def _hoisting(variant: Variant, site: Site) -> Iterator[Edit]:
    """Replace a node by something far inside it, by one of its bodies, or by an operand."""
    spine = _spine(variant, site)
    distance = len(spine) if len(spine) > _SHORT_SPINE else 0
    while distance > 1:
        yield from _replacing(site, spine[distance - 1])
        distance //= 2
    pending, seen = site.children(), set()
    for inner in pending:
        if inner.names_variables or id(inner.value) in seen:
            continue
        seen.add(id(inner.value))
        if is_node(inner.value) and site.takes(inner.value):
            yield from _replacing(site, inner.value)
        elif is_region(inner) and not _holds_bodies(inner):
            yield from _replacing(site, inner.value) if len(inner.value) else ()
        elif not is_variable(inner.value):
            pending += inner.children()


def _holds_bodies(site: Site) -> bool:
    """Whether it lists no statements, but nodes that each have a body, as an operation lists its regions."""
    return not any(is_statement(each) or not bodies_of(each) for each in site.value)


def _spine(variant: Variant, site: Site) -> list[object]:
    """Of the nodes on the way down through the heaviest children, those that could stand at `site`."""
    found, value, seen = [], site.value, {id(site.value)}
    while inner := [each for each in children(value) if id(each) in variant.weights and id(each) not in seen]:
        value = max(inner, key=lambda each: variant.weights[id(each)])
        seen.add(id(value))
        found += [value] if schema_of(value) and site.takes(value) else []
    return found


def _inlining(variant: Variant, site: Site, rules: Rules) -> Iterator[Edit]:
    """Remove a definition that has one operand, and use that instead of the variable."""
    defined, operands = defined_by(site.value), _operands(site)
    bodies = [each.value for each in site.children() if each.field and each.field.scoped]
    if bodies and any(rules.stand_ins(site.value, each) for each in defined):
        return  # the operand is the head of a loop or a scope, and not the variable's value
    if len(defined) == len(operands) == 1 and len(bodies) <= 1 and variant.mentions[id(defined[0])] > 1:
        yield from _replacing(site, bodies[0] if bodies else (), {id(defined[0]): operands[0]})


def _operands(site: Site) -> list[object]:
    """The nodes that are fields of a node, apart from its bodies and its variables."""
    fields = [each for each in site.children() if each.field and not (each.field.scoped or each.names_variables)]
    return [each.value for each in fields if is_node(each.value)]
