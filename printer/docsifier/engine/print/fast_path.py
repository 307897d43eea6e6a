"""Shortcuts for sound IR. They change no text: script.py, the careful printer, is their judge.

Both give up at the first surprise, and the careful printer then starts afresh. docs/performance.md has their gains.

1. `FastDocsifier` calls each node's first rule directly, and keeps no journal for rolling it back.
2. It can also do without the scope analysis. `sound_classes` checks the fields, a column at a time, and scopes are
   followed through the frames that the rules open anyway. That is right only if the rules visit every variable, in
   frames that are exactly the scopes of the roles, so it is kept to this package's rules, which are tested both ways.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import chain, filterfalse
from operator import attrgetter
from typing import TYPE_CHECKING, Any, NamedTuple

from ...ir.expect import ANYTHING, Expect
from ...ir.markers import Cycle, FreeName, Missing
from ...ir.schema import MAPPING, NODE, SEQUENCE, SET, VARIABLE, Namespace, Schema, fits, kinds, schemas
from ...ir.scopes import ClosedExpressions, ScopeAnalysis, is_too_shared
from ...ir.span import Span
from ...ir.stack import collector_paused
from ...syntax import doc
from ...syntax.expressions import ExpressionWriter
from ..dialect import PrintRule
from ..options import Options
from ..tables import Dialects, Tables, listed
from . import generic
from .docsifier import IRDocsifier, Job
from .frames import Frame
from .recovery import Journal, Plan, Result, as_result
from .script import Default, analyse, dialects_in, dispatch_and_render

_DEEPEST = 120  # the levels of IR that fit on one stack
_PACKAGE = __name__.partition(".")[0] + "."


class GiveUp(BaseException):
    """No Exception, so that a rule cannot catch it by accident."""


class Shortcuts(NamedTuple):
    """What stands in for `FastDocsifier` and `sound_classes`, and the cache for the scope analysis. See reuse.py."""

    docsifier: Callable[..., IRDocsifier] | None = None
    check: Callable[[object], dict[type, Schema]] | None = None
    closed: ClosedExpressions | None = None


_PLAIN = Shortcuts()


def script(
    ir: object, dialect: Dialects | None, options: Options, default: Default = None, using: Shortcuts = _PLAIN
) -> str:
    dialect = listed(dialect)
    with collector_paused():
        if options.obj_to_underline or options.obj_to_annotate:  # every use of an object has to be seen
            return dispatch_and_render(analyse(ir, dialect, options, default))
        with suppress(GiveUp, Exception):
            return without_analysis(ir, dialect, options, using)
        job = analyse(ir, dialect, options, default, using.closed)
        with suppress(GiveUp, Exception):
            return after_analysis(job, using)
        return dispatch_and_render(job)


def script_if_sound(ir: object, dialect: Dialects | None) -> str | None:
    """The usual text, if making it has shown that there is no fault of scope or shape."""
    with collector_paused(), suppress(GiveUp, Exception):
        return without_analysis(ir, dialect, Options())
    return None


def after_analysis(job: Job, using: Shortcuts = _PLAIN) -> str:
    if job.scopes.faults or job.scopes.too_shared or job.scopes.depth > _DEEPEST or job.tables.conflicts:
        raise GiveUp
    return dispatch_and_render(job, using.docsifier or FastDocsifier)


def without_analysis(ir: object, dialect: Dialects | None, options: Options, using: Shortcuts = _PLAIN) -> str:
    if options.generic or options.spelling is not None or options.show_object_address:
        raise GiveUp
    scopes = ScopeAnalysis()
    scopes.schemas = (using.check or sound_classes)(ir)
    if any(schema.has_control_flow for schema in scopes.schemas.values()):
        raise GiveUp
    tables = Tables([*listed(dialect), *dialects_in(scopes.schemas)])
    job = Job(ir, scopes, tables, tables.with_prefixes(options, None), generic.print_value)
    if not scopes.schemas or tables.conflicts or not is_own(job):
        raise GiveUp
    return dispatch_and_render(job, partial(using.docsifier or FastDocsifier, analysed=False))


def is_own(job: Job) -> bool:
    """Whether all rules, and all classes if there are any rules, are this package's."""
    rules = [
        rule
        for each in job.tables.dialects
        for rule in chain[object](*each.print_rules.values(), each.declare_rules.values(), each.print_hooks)
    ]
    homes = {getattr(rule, "__globals__", {}).get("__name__", "") for rule in rules}  # a wrapper copies `__module__`
    homes |= {cls.__module__ for cls in job.scopes.schemas} if rules else set()
    return all(home.startswith(_PACKAGE) for home in homes)


class _NoJournal(Journal):
    def add(self, undo: Callable[[], object]) -> None:
        pass

    def roll_back(self, length: int) -> None:
        raise GiveUp


class _FirstRules(dict[type, PrintRule | None]):
    """By class, the rule to call directly. None sends a value through the dispatcher."""

    def __init__(self, rules_for: Callable[[type], list[PrintRule]]) -> None:
        self._rules_for = rules_for

    def __missing__(self, cls: type) -> PrintRule | None:
        rule = self[cls] = next(iter(self._rules_for(cls)), None) if kinds[cls] == NODE else None
        return rule


class FastDocsifier(IRDocsifier):
    # With more than thirty attributes in its dict, Python would be slower to find any of them, or any method.
    __slots__ = (
        "_analysed", "_by_token", "_docs", "_expression_rules", "_hint_fields", "_ids", "_known", "_matched",
        "_matching", "_met", "_stack", "_statement_rules", "_writer",
    )  # fmt: skip

    def __init__(self, job: Job, plan: Plan, journal: Journal, *, analysed: bool = True) -> None:
        super().__init__(job, plan, _NoJournal())
        self._analysed, self._docs, self._stack = analysed, self.frames.docs, self.frames.stack
        self._by_token: dict[str | None, tuple[_FirstRules, _FirstRules]] = {}
        self._hint_fields = {cls: schema.hint_field or "" for cls, schema in job.scopes.schemas.items()}
        self._ids: dict[str, doc.Id] = {}
        self._met: set[int] = set()
        self._matched: set[int] = set()  # the variables that were met in a pattern, and have no definition so far
        self._matching = 0
        self._writer = ExpressionWriter()
        if not TYPE_CHECKING:  # rules ask these so often that a method's own frame would show
            self.state, self.holds = self._states.__getitem__, job.scopes.schemas.__contains__
        self.recorder.on_switch = self._choose_shortcuts
        self._choose_shortcuts()

    def use_token(self, token: str) -> str:
        outer = super().use_token(token)
        self._choose_shortcuts()
        return outer

    def _choose_shortcuts(self) -> None:
        """There are none while the recorder has to see each node."""
        key = None if self.recorder.recording else self.token
        if key not in self._by_token:
            rules_for = self.dispatcher.rules_for if key is not None else lambda _cls, as_statement: []
            self._by_token[key] = (
                _FirstRules(partial(rules_for, as_statement=False)),
                _FirstRules(partial(rules_for, as_statement=True)),
            )
        self._expression_rules, self._statement_rules = self._by_token[key]
        self._known = {} if key is None else self._docs

    def __call__(self, node: object) -> doc.Expr:
        known = self._known.get(id(node))
        if known is not None:
            return known
        rule = self._expression_rules[type(node)]
        result = self.dispatcher.dispatch(node, False) if rule is None else rule(node, self)
        if isinstance(result, doc.Expr):
            return result
        raise GiveUp

    def each(self, nodes: Iterable[object]) -> list[doc.Expr]:
        known, printed = self._known, []
        if known is not self._docs:
            return super().each(nodes)
        for node in nodes:
            result: Any = known.get(id(node))
            if result is None:
                rule = self._expression_rules[type(node)]
                result = self.dispatcher.dispatch(node, False) if rule is None else rule(node, self)
                if not isinstance(result, doc.Expr):
                    raise GiveUp
            printed.append(result)
        return printed

    def statements(self, body: Any) -> None:
        frame, names, show_spans = self._stack[-1], self.names, self.options.show_spans
        for node in body if type(body) is tuple or kinds[type(body)] == SEQUENCE else (body,):
            frame.start = names.clock
            rule = self._statement_rules[type(node)]
            span = None if rule is None else getattr(node, "span", None)
            if rule is None or (span is not None and (type(span) is not Span or span.remarks or show_spans)):
                stmts = self.statement(node)  # may first add declarations to the frame
            elif isinstance(returned := rule(node, self), doc.Stmt):
                frame.stmts.append(returned)
                continue
            else:
                stmts = self.finish(node, _accepted(returned), 0)
            frame.stmts += stmts
        frame.start = names.clock

    def is_plain(self, node: object) -> bool:
        span = getattr(node, "span", None)
        return span is None or not isinstance(span, Span) or span.remarks is None

    def absorb(self, node: object) -> bool:
        return True

    def remember(self, node: object, expr: doc.Expr, frame: Frame | None = None) -> doc.Expr:
        """Also what mentions variables, and with its text."""
        if not self.recorder.leads_into(node):
            if isinstance(expr, (doc.Call, doc.Literal)) and (text := self._writer.whole(expr))[0] != "-":
                expr.text = text
            self._docs[id(node)] = expr
            self.plan.keep_alive.append(node)
            if frame is not None:
                frame.scope.defined.append(node)
        return expr

    def define(
        self, obj: object, frame: Frame | None = None, hint: str | Callable[[], doc.Expr] | None = None
    ) -> doc.Expr:
        key = id(obj)
        if self._analysed:
            if key in self._docs or self.declarations.is_declared(obj) or self.options.show_object_address:
                return super().define(obj, frame, hint)
        elif key in self._met:
            self._define_matched(key, frame or self._stack[-1])
            return super().define(obj, frame, hint)
        else:
            self._met.add(key)
        own = getattr(obj, self._hint_fields.get(type(obj), ""), None)
        if hint is not None or type(own) is not str or self.plan.hints or self._known is not self._docs:
            self.plan.keep_alive.append(obj)  # a rule may have made it, and its id must not pass to a variable
            return super().define(obj, frame, hint)
        names, name = self.names, self._ids.get(own)  # most hints come again and again, and are free each time
        if name is None or own in names.taken:
            name = doc.Id(names.take(own))
            if name.name == own:
                self._ids[own] = name
        else:
            names.taken.add(own)
            names.last_used[own] = names.clock
            names.clock += 1
        self._docs[key] = name
        (frame or self._stack[-1]).scope.defined.append(obj)
        return name

    @contextmanager
    def matching(self) -> Iterator[None]:
        self._matching += 1
        try:
            yield
        finally:
            self._matching -= 1

    def declare(self, variable: object) -> doc.Expr:
        if not (self._analysed or id(variable) in self.frames.declared):
            raise GiveUp
        return super().declare(variable)

    def _undefined(self, variable: object) -> doc.Expr:
        if self._analysed:
            return super()._undefined(variable)
        if not self._matching or id(variable) in self._met:
            raise GiveUp
        self._met.add(id(variable))  # so a use outside the frame that it gets ends the attempt
        self._matched.add(id(variable))
        name = self.declarations.declare(variable, next(self.declarations.candidates()))
        if self.declarations.escaped:
            raise GiveUp
        return name

    def _define_matched(self, key: int, frame: Frame) -> None:
        """A variable that a pattern has declared may be defined once. After that frame, a use is out of its scope."""
        if key not in self._matched or key not in self.frames.declared:
            raise GiveUp
        self._matched.remove(key)
        name = self._docs[key].text or ""
        frame.scope.on_exit(lambda: self._docs.pop(key, None))
        self.frames.declared[key].scope.on_exit(lambda: self.names.release([name]))
        self.frames.declared[key].scope.on_exit(lambda: self.frames.declared.pop(key, None))


def _accepted(returned: object) -> Result:
    result = as_result(returned)
    if result is None:
        raise GiveUp
    return result


def sound_classes(ir: object, known: Collection[int] = ()) -> dict[type, Schema]:
    """The classes of the nodes, the root's first. Gives up unless all are well formed, and none too deep or shared.

    It does not look inside the nodes whose `id` is in `known`.
    """
    return _Columns().run(ir, known)


class _Columns:
    """Goes level by level, sorts the values of each field by class, and checks each class against the field once."""

    def __init__(self) -> None:
        self._next: defaultdict[type, list[Any]] = defaultdict(list)
        self._variables: set[object] = set()
        self._nodes, self._items = _Repeats(lambda _node: 1), _Repeats(len)

    def run(self, ir: object, known: Collection[int]) -> dict[type, Schema]:
        found: dict[type, Schema] = {}
        depth = self._check([ir], ANYTHING, None, 1)
        while self._next:
            level, self._next, start = self._next, defaultdict(list), depth
            for cls, nodes in level.items():
                schema = found[cls] = schemas[cls]
                if schema.variable:  # other nodes count each time, since they will print each time
                    if any(getattr(cls, name) is not getattr(object, name) for name in ("__hash__", "__eq__")):
                        raise GiveUp
                    nodes = list(filterfalse(self._variables.__contains__, dict.fromkeys(nodes)))
                    self._variables.update(nodes)
                if schema.flat:
                    nodes = list(dict(zip(map(id, nodes), nodes, strict=True)).values())
                else:
                    nodes = [node for node in nodes if id(node) not in known] if known else nodes
                    self._nodes.add(nodes, len(nodes))
                for field in schema.fields:
                    column = list(map(attrgetter(field.name), nodes))
                    depth = max(depth, self._check(column, field.expect, schema.dialect, start + 1))
                if cls in (FreeName, Missing, Cycle) or any(any(map(check, nodes)) for check in schema.checks):
                    raise GiveUp
        return found

    def _check(self, column: list[Any], expect: Expect, dialect: Namespace | None, depth: int) -> int:
        """Check values that one annotation governs, and return the depth that their containers reach."""
        deepest = depth
        for cls, group in [(type(column[0]), column)] if len(column) == 1 else _by_class(column).items():
            if depth > _DEEPEST or not (cls in expect.allowed or fits(expect, cls, dialect)):
                raise GiveUp
            kind = kinds[cls]
            if kind in (NODE, VARIABLE):
                self._next[cls] += group
            elif kind in (SEQUENCE, MAPPING, SET):
                for inner, allowed in self._inside(group, kind, expect):
                    deepest = max(deepest, self._check(list(inner), allowed, dialect, depth + 1))
        return deepest

    def _inside(self, containers: list[Any], kind: int, expect: Expect) -> Iterable[tuple[Iterable[Any], Expect]]:
        containers = list(filter(None, containers)) if expect.fixed is None else containers
        self._items.add(containers, sum(map(len, containers)))
        items = chain.from_iterable(containers)
        if kind == MAPPING:
            return [(items, expect.key), (chain.from_iterable(map(dict.values, containers)), expect.item)]
        if expect.fixed is not None:
            return zip(zip(*containers, strict=True), expect.fixed, strict=True)
        return [(items, expect.item)]


class _Repeats:
    """How much has been gone through, and enough of how much of it was distinct to show that repeats are few."""

    def __init__(self, size_of: Callable[[Any], int]) -> None:
        self._size_of, self._total, self._distinct = size_of, 0, 0
        self._unsorted: list[list[Any]] = []
        self._seen: dict[int, object] = {}

    def add(self, objects: list[Any], size: int) -> None:
        self._total += size
        self._unsorted.append(objects)
        while is_too_shared(self._total - self._distinct, self._distinct):
            if not self._unsorted:
                raise GiveUp
            fresh = {id(each): each for each in self._unsorted.pop() if id(each) not in self._seen}
            self._seen |= fresh
            self._distinct += sum(map(self._size_of, fresh.values()))


def _by_class(column: list[Any]) -> dict[type, list[Any]]:
    classes = set(map(type, column))
    if len(classes) == 1:
        return {classes.pop(): column}
    groups: dict[type, list[Any]] = defaultdict(list)
    for value in column:
        groups[type(value)].append(value)
    return groups
