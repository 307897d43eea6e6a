"""IRDocsifier: the dispatch table that turns IR into Docs."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from ..ir.codecs import summary
from ..ir.markers import Cycle
from ..ir.nodes import span_of
from ..ir.schema import NODE, SCALAR, SEQUENCE, VARIABLE, is_variable, kinds, schemas
from ..ir.span import Span
from ..ir.stack import STRIDE, deeper
from ..ir.survey import MALFORMED, Fault, Survey, describe
from ..syntax import doc
from ..syntax.expressions import ExpressionWriter
from . import comments, generic_print
from .dialect import Printed, PrintRule
from .frames import Frame
from .metadata import Pool, TableWriter
from .options import Options
from .plan import Plan, StartAgain
from .results import Result, as_result, flaw_in
from .scopes import Scopes
from .states import States
from .tables import Tables

T = TypeVar("T")
Step: TypeAlias = Callable[[object, bool], Result]

_PLACEHOLDER = doc.Id("_")  # stands in an attempt that will be thrown away


def _accepted(returned: Printed) -> Result:
    """What a rule gave in a quick attempt, which cannot go on to another rule."""
    result = as_result(returned)
    if result is None:
        raise StartAgain
    return result


class IRDocsifier(Scopes):
    """The `d` of a print rule. `d(node)` gives an expression, and `d.block(body)` gives statements."""

    __slots__ = (
        "_broken", "_checked", "_depth", "_dialect", "_level", "_open", "_printed", "_quick", "_quick_by_token",
        "_retried", "_rules", "_shares", "_states", "_usual_prefixes", "_visits", "_writer", "faults", "generic_depth",
        "global_infos", "header", "incomplete", "notes", "pool", "program",
    )  # fmt: skip

    def __init__(self, program: object, tables: Tables, options: Options, found: Survey, plan: Plan) -> None:
        super().__init__(tables, options, found, plan)
        self.program = program
        """The root of what is being printed."""
        self.header: list[doc.Stmt] = []
        """Statements for the top of the text, after the metadata."""
        self.global_infos: dict[str, list[object]] = {}
        self.pool = Pool()
        self.incomplete = False
        """Whether placeholders stand for parts of the IR."""
        self.notes: list[str] = []
        """Faults waiting for the statement that they are in to be finished."""
        self.faults: dict[int, list[Fault]] = {}
        self.generic_depth = 0
        self._broken: set[int] = set()
        self._quick: dict[type, PrintRule] = {}
        self._quick_by_token = {"": self._quick}
        self._rules: dict[tuple[str, type], list[PrintRule]] = {}
        self._states = States()
        if not TYPE_CHECKING:  # rules ask these so often that a method's own frame would show
            self.state, self.holds = self._states.__getitem__, found.schemas.__contains__
        self._usual_prefixes = {new: old for old, new in self._prefixes.items()}
        self._writer = ExpressionWriter()
        self._open: dict[int, int] = {}
        self._level = self._depth = self._visits = 0
        self._retried: set[int] = set()
        self._printed: dict[int, int] = {}
        self._shares = 0
        self._dialect: object = None  # whose node or rule is printing, where dialects are rivals
        self._checked: dict[int, object] = {}
        for fault in found.faults:
            link = fault.link
            while link is not None and is_variable(link[1]):
                link = link[0]
            holder = id(link[1] if link else program)
            self.faults.setdefault(holder, []).append(fault)
            if fault.kind in MALFORMED:
                self._broken.add(holder)

    def __call__(self, node: object) -> doc.Expr:
        """The expression for a node or a plain value."""
        known = self._docs.get(id(node))
        if known is not None:
            return known
        rule = self._quick.get(type(node))
        result = self._dispatch(node, False) if rule is None else rule(node, self)
        if isinstance(result, doc.Expr):
            return result
        raise StartAgain

    def each(self, nodes: Iterable[object]) -> list[doc.Expr]:
        """`[d(node) for node in nodes]`, but faster."""
        docs, printed = self._docs, []
        for node in nodes:
            result = docs.get(id(node))
            if result is None:
                rule = self._quick.get(type(node))
                result = self._dispatch(node, False) if rule is None else rule(node, self)  # type: ignore[assignment]
                if not isinstance(result, doc.Expr):
                    raise StartAgain
            printed.append(result)
        return printed

    def optional(self, node: object) -> doc.Expr | None:
        return None if node is None else self(node)

    def block(self, body: object, *, token: str | None = None) -> list[doc.Stmt]:
        """The statements for a list of nodes, or for one node, in a frame of their own."""
        with Frame(self, body, token) as frame:
            self.statements(body)
        return frame.stmts

    def statements(self, body: Any) -> None:
        """Add the statements for a list of nodes, or for one node, to the current frame."""
        frame, names, show_spans = self.frames[-1], self.names, self.options.show_spans
        for node in body if type(body) is tuple or kinds[type(body)] == SEQUENCE else (body,):
            frame.mark = names.clock
            rule = self._quick.get(type(node))
            span = None if rule is None else getattr(node, "span", None)
            if rule is None or (span is not None and (type(span) is not Span or span.remarks or show_spans)):
                stmts = self.statement(node)  # may first add declarations to the frame
            elif isinstance(returned := rule(node, self), doc.Stmt):
                frame.stmts.append(returned)
                continue
            else:
                stmts = self._finish(node, _accepted(returned), 0)
            frame.stmts += stmts
        frame.mark = names.clock

    def statement(self, node: object) -> list[doc.Stmt]:
        """The statements for one node, with its comments and the marks of its faults."""
        rule, notes = self._quick.get(type(node)), len(self.notes)
        return self._finish(node, self._dispatch(node, True) if rule is None else _accepted(rule(node, self)), notes)

    def emit(self, *stmts: doc.Stmt) -> None:
        """Add finished statements to the current frame."""
        frame = self.frames[-1]
        frame.stmts += stmts
        frame.mark = self.names.clock

    def holds(self, cls: type) -> bool:
        """Whether the program has any node of this very class."""
        return cls in self._survey.schemas

    def is_plain(self, node: object) -> bool:
        """Whether sugar may print a node without handing it to `d`: it has no fault, comment or name of its own."""
        if self.plan.careful and (id(node) in self.faults or id(node) in self._broken or self._survey.blown_up):
            return False
        span = getattr(node, "span", None)
        return span is None or not isinstance(span, Span) or span.remarks is None

    def absorb(self, node: object) -> bool:
        """Take on a part of an expression that the calling rule will print itself. False if it must go to `d`."""
        if id(node) in self._broken or self._survey.blown_up:
            return False
        if id(node) in self.faults:
            self._note_faults(id(node))
        return True

    def is_generic(self, printed: doc.Expr) -> bool:
        """Whether an expression came out in generic form. As a statement of its own, it would read as that node."""
        name = (printed.callee.text or "") if type(printed) is doc.Call else ""
        root, dot, rest = name.partition(".")
        usual = self._usual_prefixes.get(root, root)
        return usual == "ds" or usual + dot + rest in self.tables.constructors

    def remember(self, node: object, expr: doc.Expr, frame: Frame | None = None) -> doc.Expr:
        """Reuse `expr` wherever `node` appears again. If it mentions variables, give a frame that they outlast."""
        # Among rivals its text depends on where it is, and a careful attempt has to see every use of a variable.
        if self.tables.rivals or (frame is not None and self.plan.careful):
            return expr
        if isinstance(expr, (doc.Call, doc.Literal)) and (text := self._writer.whole(expr))[0] != "-":
            expr.text = text
        self._docs[id(node)] = expr
        self._alive.append(node)
        if frame is not None:
            self._end_with(node, frame.scope)
        return expr

    def metadata(
        self, value: object, type_key: str | None = None, *, content: Hashable = None, table: TableWriter | None = None
    ) -> doc.Expr:
        """Put a value in the metadata table, and return `metadata["type"][i]`.

        Values are pooled by identity, or by `content` if that is given. A dialect with a table format of its own
        passes the `type_key`, and as `table` the function that writes its entries.
        """
        return self.pool.add(value, type_key, content, table, self.on_rollback)

    def add_global_info(self, name: str, info: object) -> int:
        """Pool `info` in `global_infos[name]`, and return its index there."""
        infos = self.global_infos.setdefault(name, [])
        if not any(known is info for known in infos):
            infos.append(info)
            self.on_rollback(infos.pop)
        return next(index for index, known in enumerate(infos) if known is info)

    def state(self, cls: Callable[[], T]) -> T:
        """The one instance of `cls` for this text, in which a dialect's rules can keep what they share."""
        found: T = self._states[cls]
        return found

    def use_token(self, token: str) -> None:
        self.token = token
        self._quick = self._quick_by_token.setdefault(token, {})

    def _finish(self, node: object, result: Result, notes: int) -> list[doc.Stmt]:
        """A result as statements, with the node's own comments and the notes from position `notes` on."""
        if isinstance(result, doc.Expr):
            result = [doc.ExprStmt(generic_print.as_statement(self, node, result))]
        span = span_of(node) if self.plan.careful else getattr(node, "span", None)
        if isinstance(span, Span) and (span.remarks or self.options.show_spans):
            result = comments.restore(result, span, self.options.show_spans)
        if len(self.notes) > notes:
            result = comments.mark_faults(result, self.notes[notes:])
            del self.notes[notes:]
        return result

    def _within(self, container: object, plain: Callable[[], doc.Expr]) -> doc.Expr:
        """Print a container by `plain`, watching for depth, cycles and sharing as `_dispatch` does."""
        result = self._dispatch(container, False, lambda _node, _as_statement: plain())
        assert isinstance(result, doc.Expr)
        return result

    def _dispatch(self, node: object, as_statement: bool, by: Step | None = None) -> Result:
        """Print anything: by a rule if one takes it, or else in generic form."""
        key, kind = id(node), kinds[type(node)]
        if key in self._docs:
            return self._docs[key]
        if key in self._factories:
            return self._factories[key]()
        if kind == SCALAR:
            return generic_print.scalar(self, node)
        if key in self._open:
            return generic_print.node(self, Cycle(self._level - self._open[key]), False)
        self._visits += 1
        self._depth += 1
        try:
            if kind == VARIABLE:
                return deeper(self._undefined, node)
            self._open[key] = self._level
            self._level += kind == NODE
            step = by or self._compound
            if self._survey.blown_up and not generic_print.is_leaf(node):
                step = partial(self._shared, step)
            return step(node, as_statement) if self._depth % STRIDE else deeper(step, node, as_statement)
        finally:
            self._depth -= 1
            self._level = self._open.pop(key, self._level)

    def _shared(self, step: Step, node: object, as_statement: bool) -> Result:
        """In IR that would blow up, whatever appears twice is numbered the first time and referred to after."""
        key = id(node)
        if key in self._printed:
            if key in self.plan.shared and self._printed[key]:
                return generic_print.shared(self, self._printed[key])
            self.plan.shared.add(key)
            return self._skip()
        self._shares += key in self.plan.shared
        number = self._printed[key] = self._shares if key in self.plan.shared else 0
        self._alive.append(node)
        self.on_rollback(lambda: self._printed.pop(key))
        result = step(node, as_statement)
        return generic_print.share(self, number, result) if number else result

    def _skip(self) -> doc.Expr:
        self.again = self.incomplete = True
        return _PLACEHOLDER

    def _compound(self, node: object, as_statement: bool) -> Result:
        key = id(node)
        if key in self._retried:
            # Printing it once for each failure around it would be quadratic. The next attempt knows of them all.
            return self._skip()
        result = None if self.options.generic or key in self._broken else self._by_rule(node, as_statement)
        if result is None:
            outer, schema = self._dialect, schemas.get(type(node))
            self._dialect = (schema.dialect if schema else None) or outer
            try:
                result = generic_print.value(self, node, as_statement)
            finally:
                self._dialect = outer
        if key in self.faults:
            self._note_faults(key)
        return result

    def _note_faults(self, key: int) -> None:
        faults = self.faults.pop(key)
        self.on_rollback(lambda: self.faults.setdefault(key, faults))
        self.notes += [describe(fault, self._last_names.get(id(fault.subject))) for fault in faults]

    def _by_rule(self, node: object, as_statement: bool) -> Result | None:
        cls = type(node)
        rules = self._rules.get((self.token, cls))
        if rules is None:
            rules = self._rules[self.token, cls] = self.tables.print_rules(self.token, cls)
        if not rules or (not as_statement and cls in schemas and schemas[cls].statement):
            return None
        if not self.plan.careful:
            self._quick[cls] = rules[0]
            printed = _accepted(rules[0](node, self))
            if not (as_statement or isinstance(printed, doc.Expr)):
                raise StartAgain
            return printed
        for rule in rules:
            if (id(node), rule) not in self.plan.failed and (as_statement or rule not in self.plan.statement_rules):
                result = self._try(rule, node, as_statement)
                if result is not None:
                    return result
            if problem := self.plan.failed.get((id(node), rule)):
                self.notes.append(problem)
                break
        return None

    def _try(self, rule: PrintRule, node: object, as_statement: bool) -> Result | None:
        assert self._journal is not None
        journal, frame = self._journal, self.frames[-1]
        mark, stmts, notes, visits, frames = (
            len(journal),
            len(frame.stmts),
            len(self.notes),
            self._visits,
            len(self.frames),
        )
        problem = None
        try:
            returned = self._among_rivals(rule, node) if self.tables.rivals else rule(node, self)
            result = as_result(returned)
            if returned is not None and (flaw := flaw_in(returned, self._checked if self.plan.check_docs else None)):
                raise TypeError(f"it returned {flaw}")
            if result is not None and (as_statement or isinstance(result, doc.Expr)):
                return result
        except MemoryError:
            raise
        except Exception as error:
            if self.options.strict:
                if not hasattr(error, "__notes__"):
                    error.add_note(f"raised by the rule that prints {type(node).__name__}")
                raise
            result, problem = None, f"the rule for {type(node).__name__} raised {summary(error)}"
        while len(self.frames) > frames:
            self.frames[-1].__exit__()
        while len(journal) > mark:
            journal.pop()()
        del frame.stmts[stmts:], self.notes[notes:]
        if result is not None:
            self.plan.statement_rules.add(rule)
        elif problem or self._visits > visits:
            self.plan.failed[id(node), rule] = problem
            self.plan.keep_alive.append(node)
            if self._visits > visits:
                self._retried.add(id(node))
        return None

    def _among_rivals(self, rule: PrintRule, node: object) -> Printed:
        """Apply a rule, but decline for it if another dialect could take its text for its own."""
        outer, self._dialect = self._dialect, self.tables.owners[rule]
        try:
            returned = rule(node, self)
        finally:
            self._dialect = outer
        result = as_result(returned)
        first = next(iter(doc.code(result)), None) if isinstance(result, list) else result
        return None if self.tables.is_contested(rule, type(first), outer) else returned

    def _declaration(self, variable: object, name: doc.Id, frame: Frame) -> Sequence[doc.Stmt]:
        rule = None if self.options.generic else self.tables.declare_rule(type(variable))
        try:
            stmts = rule(variable, name, frame, self) if rule else None
        except Exception:
            if self.options.strict or not self.plan.careful:
                raise
            stmts = None
        return [doc.Assign(name, generic_print.variable(self, variable))] if stmts is None else stmts
