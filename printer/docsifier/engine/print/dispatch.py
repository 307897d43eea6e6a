"""The dispatch table: which rule prints a node, and what happens when it declines or fails.

Rules are looked up by the current token and the node's class. The first that returns a Doc wins. One that declines or
raises is rolled back, and when none is left the node prints in generic form.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

from ...ir.codecs import summary
from ...ir.markers import Cycle
from ...ir.schema import MAPPING, NODE, SCALAR, SEQUENCE, SET, VARIABLE, kinds, schemas
from ...ir.stack import STRIDE, deeper
from ...ir.traverse import children
from ...syntax import doc
from ..dialect import Dialect, PrintRule
from ..tables import Tables
from .faults import FaultMarks
from .frames import Frames
from .recovery import Plan, Result, as_result, flaw_in
from .underline import Recorder

Step: TypeAlias = Callable[[object, bool], Result]
"""Prints a value. It may give statements only if its second argument is true."""

_PLACEHOLDER = doc.Id("_")  # stands in an attempt that will be thrown away


class DispatchTable(dict[tuple[str, type], list[PrintRule]]):
    """By token and class, the rules in the order they are tried: for the token, for none, then for base classes."""

    def __init__(self, dialects: list[Dialect]) -> None:
        self._dialects = dialects

    def __missing__(self, key: tuple[str, type]) -> list[PrintRule]:
        token, cls = key
        rules = self[key] = [
            rule
            for base in cls.__mro__
            for each in ((token, "") if token else ("",))
            for dialect in self._dialects
            for rule in dialect.print_rules.get((each, base), ())
        ]
        return rules


class Dispatcher:
    """`d` is what the rules are given. `generic` prints what no rule does, and `undefined` a variable with no name."""

    def __init__(
        self,
        d: Any,
        tables: Tables,
        frames: Frames,
        faults: FaultMarks,
        plan: Plan,
        recorder: Recorder,
        generic: Step,
        undefined: Callable[[object], doc.Expr],
        *,
        strict: bool,
        too_shared: bool,
        has_rules: bool,
    ) -> None:
        self.table = DispatchTable(tables.dialects if has_rules else [])
        self.token = ""
        self.incomplete = False
        """Whether placeholders stand for parts of the IR."""
        self._d, self._tables, self._frames, self._faults, self._plan = d, tables, frames, faults, plan
        self._recorder, self._generic, self._undefined = recorder, generic, undefined
        self._strict, self._too_shared = strict, too_shared
        self._open: dict[int, int] = {}  # the values being printed, each with the number of nodes around it
        self._nodes_open = self._recursion = self._visits = self._shares = 0
        self._retried: set[int] = set()
        self._share_numbers: dict[int, int] = {}
        self._dialect: object = None  # whose node or rule is printing
        self._checked: dict[int, object] = {}

    def dispatch(self, value: object, as_statement: bool, step: Step | None = None) -> Result:
        """Print anything. `step` takes the place of the rules and the generic form."""
        if self._recorder.recording:
            return self._recorder.record(value, partial(self._dispatch, value, as_statement, step))
        return self._dispatch(value, as_statement, step)

    def _dispatch(self, value: object, as_statement: bool, step: Step | None) -> Result:
        key, kind, frames = id(value), kinds[type(value)], self._frames
        if key in frames.docs:
            return frames.docs[key]
        if key in frames.factories:
            return frames.factories[key]()
        if kind == SCALAR:
            return self._generic(value, False)
        if key in self._open:
            return self._generic(Cycle(self._nodes_open - self._open[key]), False)
        self._visits += 1
        self._recursion += 1
        try:
            if kind == VARIABLE:
                if as_statement and schemas[type(value)].statement and not self._d.is_declared(value):
                    return deeper(self._by_rule_or_generic, value, True)
                return deeper(self._undefined, value)
            self._open[key] = self._nodes_open
            self._nodes_open += kind == NODE
            step = step or self._by_rule_or_generic
            if self._too_shared and not _is_leaf(value):
                step = partial(self._once, step)
            return step(value, as_statement) if self._recursion % STRIDE else deeper(step, value, as_statement)
        finally:
            self._recursion -= 1
            self._nodes_open = self._open.pop(key, self._nodes_open)

    def _by_rule_or_generic(self, node: object, as_statement: bool) -> Result:
        if id(node) in self._retried:
            # Printing it once for each failure around it would be quadratic. The next attempt knows of them all.
            return self._placeholder()
        rules = self.rules_for(type(node), as_statement)
        result = self._by_rule(node, rules, as_statement) if rules and id(node) not in self._faults.malformed else None
        if result is None:
            outer, schema = self._dialect, schemas.get(type(node))
            self._dialect = (schema.dialect if schema else None) or outer
            try:
                result = self._generic(node, as_statement)
            finally:
                self._dialect = outer
        if id(node) in self._faults.waiting:
            self._faults.reach(node)
        return result

    def rules_for(self, cls: type, as_statement: bool) -> list[PrintRule]:
        """A statement has none where an expression is due."""
        rules = self.table[self.token, cls]
        return [] if rules and not as_statement and cls in schemas and schemas[cls].statement else rules

    def _by_rule(self, node: object, rules: list[PrintRule], as_statement: bool) -> Result | None:
        failed = self._plan.failed
        for rule in rules:
            if (id(node), rule) not in failed and (as_statement or rule not in self._plan.statement_rules):
                result = self._try(rule, node, as_statement)
                if result is not None:
                    return result
            if problem := failed.get((id(node), rule)):
                self._faults.notes.append(problem)
                break
        return None

    def _try(self, rule: PrintRule, node: object, as_statement: bool) -> Result | None:
        """The result of a rule, or None once all that it did is undone."""
        stack, journal, notes = self._frames.stack, self._frames.journal, self._faults.notes
        frame, visits, problem = stack[-1], self._visits, None
        entries, stmts, noted = len(journal), len(frame.stmts), len(notes)
        try:
            returned = self._apply_unambiguously(rule, node) if self._tables.conflicts else rule(node, self._d)
            result = as_result(returned)
            if returned is not None and (flaw := flaw_in(returned, self._checked if self._plan.check_docs else None)):
                raise TypeError(f"it returned {flaw}")
            if result is not None and (as_statement or isinstance(result, doc.Expr)):
                return result
        except MemoryError:
            raise
        except Exception as error:
            if self._strict:
                if not hasattr(error, "__notes__"):
                    error.add_note(f"raised by the rule that prints {type(node).__name__}")
                raise
            result, problem = None, f"the rule for {type(node).__name__} raised {summary(error)}"
        while len(stack) > frame.depth + 1:
            stack[-1].__exit__()
        journal.roll_back(entries)
        del frame.stmts[stmts:], notes[noted:]
        if result is not None:  # it gave statements where an expression is due
            self._plan.statement_rules.add(rule)
        elif problem or self._visits > visits:  # it raised, or declined only after printing some of the node's parts
            self._plan.failed[id(node), rule] = problem
            self._plan.keep_alive.append(node)
            if self._visits > visits:
                self._retried.add(id(node))
        return None

    def _apply_unambiguously(self, rule: PrintRule, node: object) -> object:
        """Apply a rule, but decline for it if another dialect could take its text for its own."""
        outer, self._dialect = self._dialect, self._tables.owners[rule]
        try:
            returned = rule(node, self._d)
        finally:
            self._dialect = outer
        result = as_result(returned)
        first = next(iter(doc.code(result)), None) if isinstance(result, list) else result
        return None if self._tables.is_ambiguous(rule, type(first), outer) else returned

    def _once(self, step: Step, node: object, as_statement: bool) -> Result:
        """In a DAG too shared to unfold, what appears twice is numbered the first time and referred to after."""
        key, numbers, shared = id(node), self._share_numbers, self._plan.shared
        if key in numbers:
            if key in shared and numbers[key]:
                return doc.Call(self._d.symbol("ds.shared"), [doc.Literal(numbers[key])])
            shared.add(key)
            return self._placeholder()
        self._shares += key in shared
        number = numbers[key] = self._shares if key in shared else 0
        self._plan.keep_alive.append(node)
        self._frames.journal.add(lambda: numbers.pop(key))
        result = step(node, as_statement)
        if not number:
            return result
        if isinstance(result, doc.Expr):
            return doc.Call(self._d.symbol("ds.share"), [doc.Literal(number), result])
        return [doc.With(doc.Call(self._d.symbol("ds.share"), [doc.Literal(number)]), result)]

    def _placeholder(self) -> doc.Expr:
        self._plan.changed = self.incomplete = True
        return _PLACEHOLDER


def _is_leaf(value: Any) -> bool:
    """Whether something is too small to be worth a number of its own."""
    kind = kinds[type(value)]
    if kind == NODE:
        return all(kinds[type(child)] in (SCALAR, VARIABLE) for child in children(value))
    return kind not in (SEQUENCE, MAPPING, SET) or not value
