"""Printing one version of a program after another, and reusing the text of the nodes that they share.

The text is always that of a fresh print. It is reused at two levels, for a dialect that declares `reuse`:

1. A function that is the same node keeps its lines, if its metadata entries get the same indices and all that its rules
   asked through `consult` gets the same answers.
2. In any other function, an outermost compositional expression keeps its Doc if its leaves, such as its variables,
   print as they did. Printing those has all the effects that printing the whole would.
"""

from __future__ import annotations

import math
import threading
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple, TypeVar

from cachetools import TTLCache

from ...ir.modules import functions_of
from ...ir.schema import Schema, schema_of, schemas
from ...ir.scopes import ClosedExpressions
from ...syntax import doc
from ...syntax.statements import Rendered
from ..dialect import Reuse
from ..options import Options
from ..tables import Dialects, listed
from . import fast_path
from .docsifier import IRDocsifier, Job
from .fast_path import FastDocsifier
from .metadata import PoolUse
from .recovery import Journal, Plan
from .script import Default

T = TypeVar("T")

VERSIONS_REMEMBERED = 64  # a compile may leave one module aside while it works on another
_CLOSED_REMEMBERED = 50_000
_CONSTANT, _COMPOSITE = 1, 2


class _Expression(NamedTuple):
    node: object
    printed: doc.Expr
    token: str
    leaves: tuple[tuple[object, str], ...]
    symbols: dict[str, str]
    """For each prefix in it, one name that has it."""


class _Function(NamedTuple):
    printed: Rendered
    consulted: dict[tuple[Callable[..., object], tuple[Hashable, ...]], object]
    symbols: dict[str, str]
    pooled: PoolUse
    variables: set[int]
    names: set[str]
    suffixes: dict[str, int]


@dataclass(slots=True)
class _History:
    """The last version of the function that has some name."""

    context: Hashable = None
    node: object = None
    texts: dict[Hashable, _Function] = field(default_factory=dict)
    """By what the name table and the plan held before it."""
    expressions: dict[int, _Expression] = field(default_factory=dict)


class Printer:
    """`script`, for the versions of a program. One that differs little from the last takes little time."""

    def __init__(self, dialect: Dialects | None, options: Options, default: Default = None) -> None:
        self._dialects, self._options, self._default = listed(dialect), options, default
        self._lock = threading.RLock()
        self._versions = 0
        self._histories = TTLCache[str, _History](math.inf, VERSIONS_REMEMBERED, timer=lambda: self._versions)
        self._classes: dict[type, Schema] = {}
        self._closed: ClosedExpressions = {}
        self._latest: tuple[object, str] | None = None

    def __call__(self, ir: object) -> str:
        script = partial(fast_path.script, ir, self._dialects, self._options, self._default)
        reuse = getattr(schema.dialect, "reuse", None) if (schema := schema_of(ir)) else None
        if reuse is None:
            return script()
        with self._lock:
            if self._latest is None or self._latest[0] is not ir:
                self._versions += 1
                histories = {id(node): self._history(name) for name, node in functions_of(ir).items()}
                self._closed = self._closed if len(self._closed) < _CLOSED_REMEMBERED else {}
                docsifier, check = partial(self._docsifier, reuse, histories), partial(self._sound, histories)
                self._latest = ir, script(fast_path.Shortcuts(docsifier, check, self._closed))
            return self._latest[1]

    def _history(self, name: str) -> _History:
        history = self._histories[name] = self._histories.get(name) or _History()
        return history

    def _sound(self, histories: dict[int, _History], ir: object) -> dict[type, Schema]:
        """What has been printed before needs no check. Its classes are among those of the earlier versions."""
        known: set[int] = set()
        for key, history in histories.items():
            known.update([key] if key == id(history.node) and history.texts else history.expressions)
        return fast_path.sound_classes(ir, known) | self._classes

    def _docsifier(
        self, reuse: Reuse, histories: dict[int, _History], job: Job, plan: Plan, journal: Journal, **how: bool
    ) -> IRDocsifier:
        is_pointing = job.options.path_to_underline or job.options.path_to_annotate
        if is_pointing or [each.reuse for each in job.tables.dialects] != [reuse] or not fast_path.is_own(job):
            return FastDocsifier(job, plan, journal, **how)
        self._classes |= job.scopes.schemas
        return _ReusingDocsifier(reuse, histories, job, plan, journal, **how)


class _ReusingDocsifier(FastDocsifier):
    __slots__ = (
        "_constants", "_consulted", "_earlier", "_expressions", "_histories", "_leaves", "_reuse", "_roles", "_used",
    )  # fmt: skip

    def __init__(
        self, reuse: Reuse, histories: dict[int, _History], job: Job, plan: Plan, journal: Journal, **how: bool
    ) -> None:
        super().__init__(job, plan, journal, **how)
        self._reuse, self._histories = reuse, histories
        self._roles = {cls: _CONSTANT if schemas[cls].flat else _COMPOSITE for cls in reuse.compositional}
        self._constants: dict[int, tuple[doc.Expr, dict[str, str]]] = {}
        self._leaves: dict[int, tuple[object, str | None]] | None = None  # None outside a compositional expression
        self._used: dict[str, str] = {}
        self._consulted: dict[tuple[Callable[..., object], tuple[Hashable, ...]], object] = {}
        self._earlier: dict[int, _Expression] = {}
        self._expressions: dict[int, _Expression] = {}

    # Functions

    def statement(self, node: object) -> list[doc.Stmt]:
        if node is self.program and id(node) in self._histories:
            return self._afresh(node, self._history_of(node), partial(super().statement, node))
        return super().statement(node)

    def statements(self, body: Any) -> None:
        if type(body) is not tuple or not body or id(body[0]) not in self._histories:
            super().statements(body)
            return
        for node in body:
            self._member(node)

    def _history_of(self, node: object) -> _History:
        history, context = self._histories.get(id(node)) or _History(), self._reuse.context(self)
        if history.context != context:
            history.context, history.texts, history.expressions = context, {}, {}
        if history.node is not node:
            history.node, history.texts = node, {}
        return history

    def _afresh(self, node: object, history: _History, print_it: Callable[[], T]) -> T:
        self._earlier, self._expressions = history.expressions, {}
        printed = print_it()
        history.expressions, self._earlier, self._expressions = self._expressions, {}, {}
        return printed

    def _member(self, node: object) -> None:
        history, names, plan, stmts = self._history_of(node), self.names, self.plan, self._stack[-1].stmts
        key = (*names.skipped_suffixes().items(), *plan.hints.items(), *plan.reserved)
        known = None if self._analysed else history.texts.get(key)
        if known is not None and self._replayed(known):
            stmts.append(known.printed)
            return
        start, declared, met, given = len(stmts), len(self.root.defined), self._met, names.given
        self._consulted, self._used, self._met, names.given = {}, {}, set(), set()
        self._ids.clear()
        self.pool.begin_use()
        self._afresh(node, history, partial(super().statements, (node,)))
        own, self._met = self._met, met
        self._add_variables(own)
        own_names, names.given = names.given, given
        given |= own_names
        if not (self._analysed or plan.changed or self.pool.unknown_keys or len(self.root.defined) > declared):
            printed, prefixes = Rendered(stmts[start:]), {"ds", *(each.name for each in self.tables.dialects)}
            effects = self._consulted, self._used, self.pool.use(), own, own_names & prefixes, names.skipped_suffixes()
            stmts[start:], history.texts[key] = [printed], _Function(printed, *effects)
        self._consulted, self._used = {}, {}

    def _replayed(self, known: _Function) -> bool:
        """Whether its text still holds. If so, all is now as if it had been printed."""
        for (function, arguments), answer in known.consulted.items():
            if function(self, *arguments) != answer:
                return False
        if not self.pool.repeat(known.pooled):
            return False
        for name in known.symbols.values():
            self.symbol(name)
        self._add_variables(known.variables)
        self.names.given |= known.names
        self.names.skip_suffixes(known.suffixes)
        return True

    def _add_variables(self, variables: set[int]) -> None:
        if not self._met.isdisjoint(variables):  # two functions define it
            raise fast_path.GiveUp
        self._met |= variables

    def consult(self, function: Callable[..., T], *arguments: Hashable) -> T:
        answer = function(self, *arguments)
        if self._consulted.setdefault((function, arguments), answer) != answer:
            self._consulted[function, arguments] = object()  # no one answer stands for both
        return answer

    def symbol(self, name: str) -> doc.Expr:
        self._used[name.partition(".")[0]] = name
        return self._symbols.get(name) or super().symbol(name)

    # Expressions

    def __call__(self, node: object) -> doc.Expr:
        key, leaves = id(node), self._leaves
        known = self._docs.get(key)
        if known is not None:
            if leaves is not None:
                leaves[key] = node, known.text
            return known
        role = self._roles.get(type(node))
        if role == _CONSTANT:
            printed, symbols = self._constants.get(key) or self._constant(node)
            if symbols:
                self._used |= symbols
            return printed
        if leaves is None:
            return self._outermost(node) if role else _print(self, node)
        if role or type(node) is str:
            return _print(self, node)
        self._leaves, clock = None, self.names.clock
        printed = _print(self, node)
        leaves[key] = (
            node,
            self._writer.whole(printed) if clock == self.names.clock else None,
        )  # else it named something
        self._leaves = leaves
        return printed

    def each(self, nodes: Iterable[object]) -> list[doc.Expr]:
        return list(map(self.__call__, nodes))

    def _constant(self, node: object) -> tuple[doc.Expr, dict[str, str]]:
        outer, self._used = self._used, {}
        found = self._constants[id(node)] = _print(self, node), self._used
        self._used = outer
        self._docs.pop(id(node), None)  # where its prefix would go unnoticed
        self.plan.keep_alive.append(node)
        return found

    def _outermost(self, node: object) -> doc.Expr:
        key = id(node)
        known = self._earlier.get(key) or self._expressions.get(key)
        if known is not None and known.token == self.token:
            for leaf, text in known.leaves:
                printed = self._docs.get(id(leaf)) or self(leaf)
                if (printed.text or self._writer.whole(printed)) != text:
                    break
            else:
                for name in known.symbols.values():
                    self.symbol(name)
                self._expressions[key] = known
                return known.printed
        outer, self._used = self._used, {}
        leaves = self._leaves = {}
        printed = _print(self, node)
        symbols, self._used, self._leaves = self._used, outer, None
        outer |= symbols
        found: Any = tuple(leaves.values())
        if all(text for _, text in found):
            printed = self._writer.spelled(printed)
            self._expressions[key] = _Expression(node, printed, self.token, found, symbols)
        return printed


_print = FastDocsifier.__call__
