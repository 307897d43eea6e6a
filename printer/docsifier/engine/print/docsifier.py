"""IRDocsifier: what a print rule is given. It joins the dispatch table, frames, names, metadata and declarations."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar, cast

from ...ir.nodes import span_of
from ...ir.schema import NODE, SEQUENCE, VARIABLE, kinds, name_hint, schemas
from ...ir.scopes import ScopeAnalysis
from ...ir.span import Span
from ...syntax import doc
from .. import comments
from ..options import Options
from ..tables import NODES_ONLY, States, Tables
from .declarations import Declarations
from .dispatch import Dispatcher
from .faults import FaultMarks
from .frames import Frame, Frames
from .metadata import MetadataPool, TableWriter
from .names import NameTable
from .recovery import Journal, Plan, Result
from .underline import Recorder

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Job:
    """What to print, and how. `generic(d, value, as_statement)` prints what no rule does."""

    ir: Any
    scopes: ScopeAnalysis
    tables: Tables
    options: Options
    generic: Callable[[IRDocsifier, object, bool], Result]


class IRDocsifier:
    """The `d` of a print rule. `d(node)` gives an expression, and `d.block(body)` gives statements."""

    def __init__(self, job: Job, plan: Plan, journal: Journal) -> None:
        self.program, self.options, self.tables, self.plan = job.ir, job.options, job.tables, plan
        self.token = ""
        self.header: list[doc.Stmt] = []
        """Statements for the top of the text, after the metadata."""
        self.global_infos: dict[str, list[object]] = {}
        self.prefixes_used: set[str] = set()
        self.generic_depth = 0
        self.names = NameTable([*job.tables.reserved, *job.options.prefixes.values(), *plan.reserved], journal)
        self.pool = MetadataPool(journal)
        self.frames = frames = Frames(self.names, journal, self.use_token)
        self.root = Frame(frames, job, None)
        """The outermost frame. Its statements are the whole text."""
        self.declarations = Declarations(frames, job.scopes.common_prefix, plan, self._hint, self._declaration)
        self.faults = FaultMarks(job.ir, job.scopes.faults, frames)
        self.recorder = Recorder(job.ir, job.options, frames)
        self._generic = partial(job.generic, self)
        self.dispatcher = Dispatcher(
            self, job.tables, frames, self.faults, plan, self.recorder, self._generic, self._undefined,
            strict=job.options.strict, too_shared=job.scopes.too_shared, has_rules=not job.options.generic,
        )  # fmt: skip
        self._scopes = job.scopes
        self._states = States()
        self._symbols: dict[str, doc.Expr] = {}
        self._usual_prefixes = {new: usual for usual, new in job.options.prefixes.items()}

    # Dispatch

    def __call__(self, node: object) -> doc.Expr:
        """The expression for a node or a plain value."""
        return cast("doc.Expr", self.dispatcher.dispatch(node, False))

    def each(self, nodes: Iterable[object]) -> list[doc.Expr]:
        """`[d(node) for node in nodes]`."""
        return self.recorder.record_items(nodes, self.each) or [self(node) for node in nodes]

    def optional(self, node: object) -> doc.Expr | None:
        return None if node is None else self(node)

    def block(self, body: object, *, token: str | None = None) -> list[doc.Stmt]:
        """The statements for a list of nodes, or for one node, in a frame of their own."""
        with Frame(self.frames, body, token) as frame:
            self.statements(body)
        return frame.stmts

    def statements(self, body: Any) -> None:
        """Add the statements for a list of nodes, or for one node, to the current frame."""
        self.emit()
        for node in body if kinds[type(body)] == SEQUENCE else (body,):
            self.emit(*self.statement(node))

    def statement(self, node: object) -> list[doc.Stmt]:
        """The statements for one node, with its comments and the marks of its faults."""
        notes = len(self.faults.notes)
        return self.finish(node, self.dispatcher.dispatch(node, True), notes)

    def finish(self, node: object, result: Result, notes: int) -> list[doc.Stmt]:
        """A node's result as statements, with its comments and the faults noted from position `notes` on."""
        if isinstance(result, doc.Expr):
            result = [doc.ExprStmt(self._standing_alone(node, result))]
        if (span := span_of(node)) and (span.remarks or self.options.show_spans):
            result = comments.restore(result, span, self.options.show_spans)
        return self.faults.mark(result, notes) if len(self.faults.notes) > notes else result

    def _standing_alone(self, value: object, printed: doc.Expr) -> doc.Expr:
        """An expression that reads back as `value` from a line of its own."""
        if kinds[type(value)] not in (NODE, VARIABLE):
            is_sugar = self.tables.reads_as_plain(printed, NODES_ONLY) is False
            return doc.Call(self.symbol("ds.raw"), [printed]) if is_sugar else printed
        is_claimed = doc.ExprStmt in self.tables.read_classes and value is not self.program
        if is_claimed and not self.is_generic(printed) and not schemas[type(value)].statement:
            return doc.Call(self.symbol("ds.node"), [printed])
        return printed

    def emit(self, *stmts: doc.Stmt) -> None:
        """Add finished statements to the current frame."""
        frame = self.frames.stack[-1]
        frame.stmts += stmts
        frame.start = self.names.clock

    def use_token(self, token: str) -> str:
        """Select the rules registered for a token from here on, and return the token that this replaces."""
        outer, self.token, self.dispatcher.token = self.token, token, token
        return outer

    def on_rollback(self, undo: Callable[[], object]) -> None:
        """Call `undo` if the rule now running fails or declines."""
        self.frames.journal.add(undo)

    def state(self, cls: Callable[[], T]) -> T:
        """The one instance of `cls` for this text, in which a dialect's rules can keep what they share."""
        return cast("T", self._states[cls])

    def consult(self, function: Callable[..., T], *arguments: Hashable) -> T:
        """`function(self, *arguments)`, which reads or adds to what the functions of a module share. See `Reuse`."""
        return function(self, *arguments)

    # Sugar that covers several nodes

    def holds(self, cls: type) -> bool:
        """Whether the program has any node of this very class."""
        return cls in self._scopes.schemas

    def is_plain(self, node: object) -> bool:
        """Whether sugar may print a node without handing it to `d`: it has no fault, comment or name of its own."""
        if id(node) in self.faults.waiting or id(node) in self.faults.malformed or self._scopes.too_shared:
            return False
        span = getattr(node, "span", None)
        return span is None or not isinstance(span, Span) or span.remarks is None

    def absorb(self, node: object) -> bool:
        """Take on a part of an expression that the calling rule will print itself. False if it must go to `d`."""
        if id(node) in self.faults.malformed or self._scopes.too_shared:
            return False
        self.faults.reach(node)
        return True

    def is_generic(self, printed: doc.Expr) -> bool:
        """Whether an expression came out in generic form. As a statement of its own, it would read as that node."""
        name = (printed.callee.text or "") if type(printed) is doc.Call else ""
        root, dot, rest = name.partition(".")
        usual = self._usual_prefixes.get(root, root)
        return usual == "ds" or usual + dot + rest in self.tables.constructors

    def remember(self, node: object, expr: doc.Expr, frame: Frame | None = None) -> doc.Expr:
        """Reuse `expr` wherever `node` appears again. If it mentions variables, give a frame that they outlast."""
        # Where dialects conflict its text depends on its place, and each use of a variable has to be seen.
        if frame is None and not self.tables.conflicts and not self.recorder.leads_into(node):
            self.frames.docs[id(node)] = expr
            self.plan.keep_alive.append(node)
        return expr

    # Frames and names

    def frame(self, owner: object = None, *, token: str | None = None, scoping: bool = True) -> Frame:
        """A new scope, to use in `with`. `token` selects the rules registered for it, until the frame ends.

        Give `owner`, a node or a body, if `frame.stmts` will be printed: a free variable used only within the owner
        is then declared there. Without `scoping` it only collects statements, as for a basic block.
        """
        return Frame(self.frames, owner, token, scoping=scoping)

    @property
    def current_frame(self) -> Frame:
        return self.frames.stack[-1]

    def define(
        self, obj: object, frame: Frame | None = None, hint: str | Callable[[], doc.Expr] | None = None
    ) -> doc.Expr:
        """Name `obj` until `frame` (by default the current one) ends, and return the name.

        The hint defaults to the variable's own. Given a function instead, `obj` prints as whatever that returns.
        Defining something that is visible already returns its name.
        """
        frames, scope = self.frames, (frame or self.frames.stack[-1]).scope
        if id(obj) in frames.docs:
            name = frames.docs[id(obj)]
        elif self.declarations.is_declared(obj):
            name = self.declarations.at_common_prefix(obj)
        elif hint is None or isinstance(hint, str):
            name = frames.bind(obj, scope, self.names.take(self._hint(obj, hint)))
        else:
            if id(obj) not in frames.factories:
                frames.factories[id(obj)] = hint
                frames.end_with(obj, scope)
            name = frames.factories[id(obj)]()
        return self.recorder.record_name(obj, name) if self.recorder.recording else name

    def define_ahead(self, variable: object, hint: str | None = None) -> None:
        """Name a variable where its `Graph` begins, for a syntax whose reader looks ahead for the definition.

        Otherwise, one that is used before its definition gets a declaration.
        """
        key = id(variable)
        if key not in self.frames.docs and (key in self._scopes.ahead or not self.is_declared(variable)):
            self.frames.bind(variable, self.frames.stack[-1].scope, self.names.take(self._hint(variable, hint)))

    def _hint(self, obj: object, hint: str | None = None) -> str:
        hint = self.plan.hints.get(id(obj)) or (name_hint(obj) if hint is None else hint)
        return f"{hint}_{id(obj):#x}" if self.options.show_object_address else hint

    def is_defined(self, obj: object) -> bool:
        """Whether `obj` is visible here."""
        return id(obj) in self.frames.docs or id(obj) in self.frames.factories

    def export(self, variable: object) -> None:
        """Keep a variable of the current frame visible until the enclosing frame ends."""
        self.frames.export(variable)

    @contextmanager
    def hiding(self, variable: object) -> Iterator[None]:
        """Keep a variable out of sight, and its name taken, for a rule that names it before its scope begins."""
        key, frames = id(variable), self.frames
        name, factory = frames.docs.pop(key, None), frames.factories.pop(key, None)
        try:
            yield
        finally:
            if name is not None:
                frames.docs[key] = name
            if factory is not None:
                frames.factories[key] = factory

    def rename(self, variable: object, hint: str) -> None:
        """Print everything again with another hint for a variable, whose name has turned out to clash."""
        self.plan.changed |= self.plan.hints.get(id(variable)) != hint
        self.plan.hints[id(variable)] = hint

    def symbol(self, name: str) -> doc.Expr:
        """The Doc for a dotted name from outside the program, such as `toy.exp`. No variable will hide it."""
        known = self._symbols.get(name)
        if known is None:
            root, dot, rest = name.partition(".")
            self.prefixes_used.add(root)
            root = self.options.prefixes.get(root, root)
            known = doc.dotted(root + dot + rest)
            if root in self.names.reserved:
                self._symbols[name] = known
            elif root in self.names.taken:
                self.plan.reserved.add(root)
                self.plan.changed = True
            else:
                self.names.touch(root)
        return known

    # Declarations

    def declare(self, variable: object) -> doc.Expr:
        """Declare a variable before the current statement, for a definition that has no room for its fields."""
        if id(variable) in self.frames.docs or self.is_declared(variable):
            return self.define(variable)
        frame = next(frame for frame in reversed(self.frames.stack) if frame.owner is not None)
        return self.declarations.declare(variable, frame)

    def is_declared(self, variable: object) -> bool:
        """Whether a variable is, or will be, introduced by a declaration: it is free, or its scope is at fault."""
        return self.declarations.is_declared(variable)

    def matching(self) -> AbstractContextManager[None]:
        """Says, in `with`, that a `Pattern` field is being printed. It can save time, and changes no text."""
        return nullcontext()

    def _undefined(self, variable: object) -> doc.Expr:
        return self.declarations.at_common_prefix(variable)

    def _declaration(self, variable: object, name: doc.Id, frame: Frame) -> Sequence[doc.Stmt]:
        rule = None if self.options.generic else self.tables.declare_rule(type(variable))
        entries = len(self.frames.journal)
        try:
            stmts = rule(variable, name, frame, self) if rule else None
        except Exception:
            if self.options.strict:
                raise
            self.frames.journal.roll_back(entries)
            stmts = None
        return [doc.Assign(name, cast("doc.Expr", self._generic(variable, False)))] if stmts is None else stmts

    # Metadata

    def metadata(
        self, value: object, type_key: str | None = None, *, content: Hashable = None, table: TableWriter | None = None
    ) -> doc.Expr:
        """Put a value in the metadata table, and return `metadata["type"][i]`.

        Values are pooled by identity, or by `content` if that is given. A dialect with a table format of its own
        passes the `type_key`, and as `table` the function that writes its entries.
        """
        return self.pool.add(value, type_key, content, table)

    def add_global_info(self, name: str, info: object) -> int:
        """Pool `info` in `global_infos[name]`, and return its index there."""
        infos = self.global_infos.setdefault(name, [])
        if not any(known is info for known in infos):
            infos.append(info)
            self.on_rollback(infos.pop)
        return next(index for index, known in enumerate(infos) if known is info)
