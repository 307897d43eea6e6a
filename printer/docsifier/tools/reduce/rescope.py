"""Making an edited program well scoped again: each use of a variable that lost its definition gets another value.

It gets the first of these that gives a sound program. For a single statement, the others are tried too.

1. The dialect's stand-in, such as the start of a loop for its variable.
2. The latest visible variable of the same type, which means the same class and fields apart from the name.
3. A new parameter of the enclosing function: the outermost node with a `Def` list before a `Scoped` body.
4. A literal: a node that holds a number and nothing but scalars.
"""

from __future__ import annotations

import enum
import operator
from collections.abc import Container, Mapping
from dataclasses import dataclass
from dataclasses import field as dataclass_field
from functools import cached_property
from typing import Any

from ...ir.equality import Digester
from ...ir.expect import ANYTHING, Expect
from ...ir.schema import (
    MAPPING,
    NODE,
    SEQUENCE,
    SET,
    VARIABLE,
    Field,
    Namespace,
    fits,
    is_variable,
    kinds,
    name_hint,
    read,
    schemas,
)
from ...ir.scopes import ScopeStack, is_too_shared
from ...ir.stack import STRIDE, deeper
from ...ir.traverse import children, defined_by, defined_in, fields_of, walk
from .rules import Rejected, Rules


class Rewiring(enum.Enum):
    """What a use gets, by preference. Each falls back on a new parameter, and then on a literal."""

    EARLIER = "the latest visible variable of the same type"
    PARAMETER = "a new parameter"
    LATEST = "the latest visible variable, of any type"
    LITERAL = "a literal"


@dataclass(slots=True)
class _Signature:
    """The outermost list of definitions around the current point that precedes a body: a function's parameters."""

    field: Field
    added: list[Any] = dataclass_field(default_factory=list)


class Rescoping:
    """One pass over a program. `definers` are those from before the edit, and `substitution` is by `id` of a variable.

    Variables whose names are in `tolerated` were at fault in the input, and may stay so.
    """

    def __init__(
        self,
        rules: Rules,
        rewiring: Rewiring,
        definers: Mapping[int, object],
        substitution: Mapping[int, object],
        tolerated: Container[str],
    ) -> None:
        self.rewired = False
        """Whether the choice of rewiring made any difference."""
        self._rules = rules
        self._rewiring = rewiring
        self._definers = definers
        self._substitution = substitution
        self._tolerated = tolerated
        self._current: dict[int, Any] = {}  # by id: what each variable has become, or was last rewired to
        self._matched: dict[int, Any] = {}  # the same, for those that may be met before their definition
        self._ir: object = None
        self._visible: set[int] = set()
        self._scopes = ScopeStack()
        self._signature: _Signature | None = None
        self._matching = self._repeats = self._indexed = 0
        self._by_type: dict[object, list[Any]] = {}
        self._digester = Digester(by_identity=True)
        self._done: dict[int, tuple[object, Any]] = {}
        self._open: set[int] = set()
        self._graphs = self._isolation = 0  # how many are open; where in the scopes the innermost isolated node begins
        self._positions: dict[int, int] = {}
        self._entry: object = None
        self._aside: set[int] = set()  # defined in a finished block other than the entry, so perhaps not dominating

    @cached_property
    def _still_defined(self) -> set[int]:
        return {id(variable) for node in walk(self._ir) for variable in defined_by(node)}

    def run(self, ir: object) -> Any:
        self._ir = ir
        for node in walk(ir) if self._rules.has_globals else ():
            for field in schemas[type(node)].fields:
                for variable in defined_in(read(node, field.name)) if field.is_global else ():
                    self._keep(self._refreshed(variable, 1))
        return deeper(self._value, ir, ANYTHING, None, 1, None)

    def _value(self, value: Any, expect: Expect, dialect: Namespace | None, depth: int, defining: Field | None) -> Any:
        kind, key = kinds[type(value)], id(value)
        if kind == VARIABLE and defining is None and key in self._visible:
            return value
        if kind not in (NODE, VARIABLE, SEQUENCE, MAPPING, SET) or (key in self._open and kind != VARIABLE):
            return value
        if not depth % STRIDE:
            return deeper(self._value, value, expect, dialect, depth + 1, defining)
        if kind == VARIABLE:
            if defining is None:
                return self._use(value, expect, dialect, depth + 1)
            return self._define(value, defining, depth + 1)
        if (kind == NODE and schemas[type(value)].flat) or (kind != NODE and not len(value)):
            return value
        if key in self._done:
            self._repeats += 1
            if is_too_shared(self._repeats, len(self._done)):
                return self._done[key][1]  # too shared to unfold; `verify` has the last word
        self._open.add(key)
        if kind == NODE:
            result = self._node(value, depth + 1)
        else:
            old, new = children(value), []
            for i, item in enumerate(old):
                is_key, is_value = kind == MAPPING and not i % 2, kind == MAPPING and i % 2
                inner = expect.key if is_key else expect.at(i)
                new.append(self._value(item, inner, dialect, depth + 1, None if is_value else defining))
            result = self._remade(value, old, new)
        self._open.remove(key)
        self._done[key] = (value, result)
        return result

    def _remade(self, value: object, old: list[Any], new: list[Any]) -> Any:
        return value if all(map(operator.is_, old, new)) else self._rules.remade(value, new)

    def _node(self, node: object, depth: int) -> Any:
        schema, old = schemas[type(node)], children(node)
        new: list[Any] = []
        parameters, first = None, len(self._scopes.defined)
        outer = self._signature, self._isolation, self._entry
        if is_isolated := schema.has_control_flow and any(field.isolated for field in schema.fields):
            self._signature = None
        for position, (field, value) in enumerate(zip(schema.fields, old, strict=True)):
            self._scopes.enter(field)
            self._matching += field.pattern
            self._graphs += field.graph
            self._isolation = first if field.isolated else self._isolation
            self._entry = next(iter(children(value)), None) if field.blocks else self._entry
            if field.successor:
                new.append(self._successors(value, field, schema.dialect, depth))
            elif field.exports and kinds[type(value)] == SEQUENCE:
                new.append(self._exports(value, field, schema.dialect, depth))
            else:
                new.append(self._value(value, field.expect, schema.dialect, depth, field if field.defines else None))
            self._matching -= field.pattern
            self._graphs -= field.graph
            self._isolation, self._entry = outer[1:]
            if field.closes:
                self._indexed = min(self._indexed, self._scopes.starts[-field.closes])
                self._visible.difference_update(map(id, self._scopes.leave(field, new[-1])))
            lists = field.defines and not field.is_global and kinds[type(value)] == SEQUENCE and not field.expect.fixed
            if lists and self._signature is None and any(each.scoped for each in schema.fields[position + 1 :]):
                self._signature, parameters = _Signature(field), position
        if parameters is not None and self._signature is not None:
            added, self._signature = self._signature.added, None
            self._visible.difference_update(map(id, added))
            if added:
                new[parameters] = self._rules.remade(new[parameters], [*new[parameters], *added])
        if is_isolated:
            self._signature = outer[0]
        if schema.is_block and node is not self._entry:
            self._aside.update(map(id, self._scopes.defined[first:]))
        return self._remade(node, old, new)

    def _successors(self, value: Any, field: Field, dialect: Namespace | None, depth: int) -> Any:
        """A jump to a block that is gone goes on to where that block went."""
        if kinds[type(value)] == SEQUENCE:
            return self._remade(value, list(value), [self._successors(each, field, dialect, depth) for each in value])
        labels, seen = [value], {id(value)}
        for label in labels:
            if id(label) not in self._definers or id(label) in self._still_defined:
                return self._value(label, field.expect, dialect, depth, None)
            for node in walk(self._definers[id(label)]):
                targets = defined_in([read(node, each.name) for each in fields_of(node) if each.successor])
                labels += [target for target in targets if id(target) not in seen]
                seen.update(map(id, targets))
        raise Rejected

    def _exports(self, value: Any, field: Field, dialect: Namespace | None, depth: int) -> Any:
        """An export that lost its definition passes to another variable of the same body, or else goes."""
        inner = {id(variable): variable for variable in self._scopes.defined[self._scopes.starts[-1] :]}
        kept: dict[int, object] = {}
        for item in value:
            if not is_variable(item) or id(item) not in self._definers or name_hint(item) in self._tolerated:
                found = self._value(item, field.expect.item, dialect, depth, None)
            elif id(found := self._current.get(id(item), item)) not in inner:
                self.rewired = True
                found = None if id(item) in self._substitution else self._earlier(item)
                if id(found) not in inner:
                    continue
                self._current[id(item)] = found
            kept[id(found)] = found
        new = list(kept.values())
        return self._remade(value, list(value), new) if len(new) == len(value) else self._rules.remade(value, new)

    def _define(self, variable: object, field: Field, depth: int) -> Any:
        if field.is_global:
            return self._current.get(id(variable), variable)
        new = self._matched[id(variable)] if id(variable) in self._matched else self._refreshed(variable, depth)
        self._visible.add(id(new))
        self._positions[id(new)] = len(self._scopes.defined)
        self._scopes.defined.append(new)
        return new

    def _refreshed(self, variable: object, depth: int) -> Any:
        """The variable with its substitute's fields, and those rescoped. A changed field makes it a new variable."""
        source = self._substitution.get(id(variable), variable)
        source = source if is_variable(source) else variable
        self._current[id(variable)] = variable  # its own fields may mention it
        self._visible.add(id(variable))
        new = self._node(source, depth)
        self._visible.remove(id(variable))
        self._current[id(variable)] = new
        return new

    def _keep(self, variable: object) -> Any:
        """Make a variable visible until further notice, whatever scopes end."""
        self._visible.add(id(variable))
        self._by_type.setdefault(self._type(variable), []).append(variable)
        return variable

    def _use(self, variable: object, expect: Expect, dialect: Namespace | None, depth: int) -> Any:
        key = id(variable)
        if id(known := self._current.get(key)) in self._visible:
            return known
        matches = self._matching and (key not in self._definers or key in self._still_defined)
        is_ahead = self._graphs and known is None and key in self._still_defined
        if matches or is_ahead or name_hint(variable) in self._tolerated:
            matched = self._matched[key] = self._refreshed(variable, depth) if known is None else known
            self._visible.add(id(matched))
            return matched
        if key in self._open:
            raise Rejected
        self._open.add(key)
        if key in self._substitution:
            new = self._value(self._substitution[key], expect, dialect, depth, None)
        else:
            self.rewired = True
            new = self._rewire(variable, expect, dialect, depth)
        self._open.remove(key)
        self._current[key] = new
        return new

    def _rewire(self, variable: object, expect: Expect, dialect: Namespace | None, depth: int) -> Any:
        found = None
        if self._rewiring is not Rewiring.LITERAL:
            definer = self._definers.get(id(variable))
            offered = [] if definer is None else self._rules.stand_ins(definer, variable)
            if offered:
                visible = (each for each in offered if id(self._current.get(id(each), each)) in self._visible)
                return self._value(next(visible, offered[0]), expect, dialect, depth, None)
            found = self._earlier(variable)
            found = self._parameter(variable, depth) if found is None else found
        found = self._rules.literal(0, expect, dialect) if found is None else found
        if found is None:
            raise Rejected
        return found

    def _earlier(self, variable: object) -> Any:
        if self._rewiring is Rewiring.LATEST:
            return next(filter(self._is_usable, self._scopes.defined[-1:]), None)
        if self._rewiring is not Rewiring.EARLIER:
            return None
        for each in self._scopes.defined[self._indexed :]:
            self._by_type.setdefault(self._type(each), []).append(each)
        self._indexed = len(self._scopes.defined)
        alike = self._by_type.get(self._type(variable), [])
        while alike and (id(alike[-1]) not in self._visible or id(alike[-1]) in self._aside):
            alike.pop()
        return next(filter(self._is_usable, alike[-1:]), None)

    def _is_usable(self, variable: object) -> bool:
        key = id(variable)
        return key not in self._aside and self._positions.get(key, self._isolation) >= self._isolation

    def _type(self, variable: object) -> object:
        """Equal for variables that differ in nothing but their names. An instruction's type is its field `type`."""
        schema = schemas[type(variable)]
        fields = [read(variable, each.name) for each in schema.fields if each.counts and each.name != schema.hint_field]
        if schema.statement:
            return "instruction", self._digester.digest(read(variable, "type"))
        return type(variable), self._digester.digest(fields)

    def _parameter(self, variable: object, depth: int) -> Any:
        signature = self._signature
        if signature is None or not fits(signature.field.expect.item, type(variable), None):
            return None
        self._matching += signature.field.pattern
        fresh = schemas[type(variable)].replace(self._node(variable, depth), {})  # another function may need it too
        self._matching -= signature.field.pattern
        signature.added.append(fresh)
        return self._keep(fresh)
