"""Dialects: a set of node classes, with the rules that print and read them."""

from __future__ import annotations

import dataclasses
import enum
import importlib
import sys
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias, TypeVar, dataclass_transform, overload

from ..ir import codecs, schema
from ..ir.adapters import Adapter, adapters
from ..ir.equality import give_equality
from ..ir.nodes import node_class
from ..syntax import doc
from ..syntax.identifiers import is_legal_name
from .conventions import Conventions
from .formats import Format
from .options import Options

T = TypeVar("T")

# The last argument of a rule is the IRDocsifier or the Reader, which are built on this file.
PrintRule: TypeAlias = Callable[[Any, Any], doc.Expr | doc.Stmt | Sequence[doc.Stmt] | None]
ReadRule: TypeAlias = Callable[[Any, Any], object]
DeclareRule: TypeAlias = Callable[[Any, doc.Id, Any, Any], Sequence[doc.Stmt] | None]
Repair: TypeAlias = tuple[str, Callable[[list[doc.Stmt]], None]]

P = TypeVar("P", bound=PrintRule)
R = TypeVar("R", bound=ReadRule)
F = TypeVar("F", bound=Callable[..., Any])


class Reuse(NamedTuple):
    """A dialect's promise that lets the printer reuse text from an earlier version of a program.

    Its nodes never change, and the rules for one function share nothing with the others but through `d.consult`.
    """

    compositional: frozenset[type]
    """The expressions whose rules go by nothing but the node, the token, `context` and the text of their parts."""
    context: Callable[[Any], Hashable]
    """Given `d` before a function, all else that its text depends on."""


class Dialect:
    """`name` is the prefix of the generic form, as in `toy.Add(...)`.

    `includes` adds the nodes and rules of other dialects; this one's rules come first. `reserved` lists the names
    that the rules print as they are, so that no variable takes them.
    """

    def __init__(self, name: str, *, includes: Iterable[Dialect] = (), reserved: Iterable[str] = ()) -> None:
        if not is_legal_name(name) or name in ("ds", "metadata"):
            raise ValueError(f"{name!r} cannot name a dialect: it must be an identifier other than ds and metadata")
        self.name = name
        self.includes = tuple(includes)
        self.reserved = frozenset(reserved)
        self.modules = {name: name}
        """The prefix that each module name stands for, when a text imports it under an alias."""
        self.own_comments: list[str] = []
        """Regular expressions for the comments that the rules write, which are not kept as the user's."""
        self.utf8_escapes = False
        r"""Whether `\xC3\xAF` in a string means UTF-8 bytes."""
        self.conventions: Conventions | None = None
        """What the tools need to find its programs in other text."""
        self.format: Format | None = None
        """The form that its programs have outside docsifier, if that is no script."""
        self.reuse: Reuse | None = None
        self.deferred: dict[str, str] = {}
        """The modules that set its `"conventions"`, `"format"`, `"reductions"` and `"passes"`, imported on need."""
        self.schemas: dict[str, schema.Schema] = {}
        self.enums: dict[str, type[enum.Enum]] = {}
        self.codecs: dict[str, codecs.Codec] = {}
        self.print_rules: dict[tuple[str, type], list[PrintRule]] = {}
        self.read_rules: dict[tuple[str, type, str | None], list[ReadRule]] = {}
        self.declare_rules: dict[type, DeclareRule] = {}
        self.table_readers: dict[str, Callable[[doc.Call, Any], Mapping[str, Sequence[object]]]] = {}
        self.reductions: dict[type, list[Callable[..., Iterable[object]]]] = {}
        self.menders: dict[type, list[Callable[..., object]]] = {}
        self.stand_ins: dict[type, list[Callable[..., Iterable[object]]]] = {}
        self.preparers: dict[str, list[Callable[[Any], Any]]] = {}
        self.converters: list[Callable[[Any, Options], Any]] = []
        self.repairers: list[Callable[[str], Repair | None]] = []
        self.print_hooks: list[Callable[[Any], None]] = []
        self.read_hooks: list[Callable[[Sequence[doc.Stmt], Any], None]] = []

    def __repr__(self) -> str:
        return f"Dialect({self.name!r})"

    @overload
    def node(self, cls: type[T], /) -> type[T]: ...
    @overload
    def node(self, /, *, variable: bool = ..., statement: bool = ...) -> Callable[[type[T]], type[T]]: ...
    @dataclass_transform(frozen_default=True, field_specifiers=(dataclasses.field,))
    def node(self, cls: type[T] | None = None, /, *, variable: bool = False, statement: bool = False) -> Any:
        """Make a class a frozen, slotted dataclass, and a node of this dialect. It gains a `span` field.

        A `variable` is its identity, and prints as a name. A `statement` gets a line of its own in generic form.
        One that is both is defined where it stands in a `Def` list, and used anywhere else. Subclasses inherit both.
        """
        local_names = _callers_names()

        def make(cls: type[T]) -> type[T]:
            bases = [schema.schemas[base] for base in cls.__mro__[1:] if base in schema.schemas]
            made = node_class(
                cls,
                self,
                variable=variable or any(base.variable for base in bases),
                statement=statement or any(base.statement for base in bases),
                local_names=local_names,
            )
            give_equality(made)
            self.schemas[made.name] = made
            return made.cls

        return make if cls is None else make(cls)

    def register(
        self,
        cls: type[T],
        fields: Sequence[str] | Mapping[str, object] | None = None,
        *,
        name: str | None = None,
        variable: bool = False,
        statement: bool = False,
        build: Callable[..., T] | None = None,
    ) -> type[T]:
        """Add a class as it is: a dataclass, named tuple, attrs class or enum, or any class with `fields`.

        `fields` gives the names in visiting order, or maps them to annotations with roles. Reading calls `build`,
        or else the class, with the fields as keywords.
        """
        if issubclass(cls, enum.Enum):
            self.enums[cls.__name__] = cls
            return cls
        own = schema.declared_fields(cls)
        declared = own if fields is None else schema.listed_fields(cls, fields)
        if declared is None:
            raise TypeError(f"{cls.__name__} is not a dataclass, named tuple or attrs class, so pass its fields")
        made = schema.Schema(
            cls,
            self,
            declared,
            name=name,
            variable=variable,
            statement=statement,
            build=build,
            local_names=_callers_names(),
        )
        if not is_legal_name(made.name):
            raise ValueError(f"{made.name!r} is not a legal name for a node; pass another as name=")
        schema.register(made)
        self.schemas[made.name] = made
        return cls

    def codec(
        self, cls: type[T], encode: Callable[[T], object], decode: Callable[[Any], T], *, name: str | None = None
    ) -> None:
        """Store `cls` in metadata. `encode` gives None, numbers, strings, bytes or containers of those."""
        made = codecs.registered[cls] = codecs.Codec(name or codecs.type_key(cls), encode, decode)
        self.codecs[made.type_key] = made
        for known in [known for known in schema.kinds if issubclass(known, cls)]:
            del schema.kinds[known]
            schema.schemas.pop(known, None)

    def adapt(self, cls: type[T], convert: Callable[[T], object], restore: Callable[[Any], T] | None = None) -> None:
        """Let the library take a `cls` wherever it takes a program. `reduce` gives its test what `restore` makes."""
        adapters[cls] = Adapter(convert, restore)

    def prints(self, *classes: type, token: str = "") -> Callable[[P], P]:
        """Register `rule(node, d)`, which returns an expression, a statement, a list of statements, or None to decline.

        A rule with a `token` applies only inside frames that push it. Of several rules, the latest is tried first.
        """
        return _adding_to(*(self.print_rules.setdefault((token, cls), []) for cls in classes), first=True)

    def reads(self, cls: type[doc.Doc], *keys: str, token: str = "") -> Callable[[R], R]:
        """Register `rule(doc, r)`, which returns a node, or None to decline. For a statement it may return a list.

        `keys` narrow it: to operators, or to the dotted name that is called, iterated, entered, assigned or decorating.
        """
        if not (isinstance(cls, type) and issubclass(cls, doc.Doc)):
            raise TypeError(f"reads() takes a Doc class such as doc.BinOp, not {cls!r}")
        return _adding_to(*(self.read_rules.setdefault((token, cls, key), []) for key in keys or (None,)), first=True)

    def declares(self, cls: type) -> Callable[[F], F]:
        """Register `rule(variable, name, frame, d)`: the statements that declare a free variable, or None."""
        return _storing_in(self.declare_rules, cls)

    def reads_metadata(self, name: str) -> Callable[[F], F]:
        """Register `read(call, r)` for `metadata = name(...)`. It returns the table's entries, by type key."""
        return _storing_in(self.table_readers, name)

    def checks(self, cls: type) -> Callable[[F], F]:
        """Register `check(node)`, which returns a message if the node is malformed. Such a node prints generically."""
        return _adding_to(self._schema(cls).checks)

    def lints(self, cls: type) -> Callable[[F], F]:
        """Register `lint(node)`, which yields `(culprit, message)` pairs for `verify`. Printing ignores them."""
        return _adding_to(self._schema(cls).lints)

    def excuses(self, *classes: type, of: type | None = None) -> Callable[[F], F]:
        """Register `excuse(node)`, which yields `(holder, name)` for each mention in it that needs no definition.

        `name` is a variable or a FreeName, and `holder` the node in whose field it is. A definition that is yielded
        may be a variable's second. With `of`, it is asked only if the program has a node of that class.
        """

        def add(rule: F) -> F:
            for cls in classes:
                self._schema(cls).excuses.append((rule, of))
            return rule

        return add

    def canonicalises(self, *classes: type) -> Callable[[F], F]:
        """Register `canonical(node)`, which gives the node that `equal` and `diff` take this one for.

        It may drop a default that is written out, or swap a leaf for another. A canonical node it returns as it is.
        """

        def add(rule: F) -> F:
            for cls in classes:
                self._schema(cls).canonicalise = rule
            return rule

        return add

    def reduces(self, *classes: type) -> Callable[[F], F]:
        """Register `pattern(node)`, which yields simpler nodes, or lists of them to splice in, for `reduce` to try."""
        return _adding_to(*(self.reductions.setdefault(cls, []) for cls in classes))

    def mends(self, *classes: type) -> Callable[[F], F]:
        """Register `mend(old, new)`, called when `reduce` has rebuilt a node around an edit.

        It returns `new`, a repaired node, or None to drop the candidate untested.
        """
        return _adding_to(*(self.menders.setdefault(cls, []) for cls in classes))

    def stands_in(self, *classes: type) -> Callable[[F], F]:
        """Register `stand_in(node, variable)`, which yields values for a variable whose definer `reduce` removed."""
        return _adding_to(*(self.stand_ins.setdefault(cls, []) for cls in classes))

    def prepares(self, tool: Literal["diff", "reduce"]) -> Callable[[F], F]:
        """Register `prepare(ir)`, which gives what a tool is to work on in place of a program of this dialect."""
        return _adding_to(self.preparers.setdefault(tool, []))

    def converts(self, hook: F) -> F:
        """Register `convert(ir, options)`, which gives the IR to print when the option `spelling` is set."""
        return _adding_to(self.converters)(hook)

    def repairs(self, hook: F) -> F:
        """Register `repair(text)` for a text with a syntax error. It gives None, or another text and `restore(stmts)`.

        That text is parsed instead, so it should keep all positions. `restore` then undoes the repair in its Docs.
        """
        return _adding_to(self.repairers)(hook)

    def before_printing(self, hook: F) -> F:
        """Register `hook(d)`, called once for each text. It can add a header through `d.root.on_exit`."""
        return _adding_to(self.print_hooks)(hook)

    def before_reading(self, hook: F) -> F:
        """Register `hook(statements, r)`, called once for each text."""
        return _adding_to(self.read_hooks)(hook)

    def load(self, part: str) -> None:
        """Import a module of `deferred`, if there is one for this part."""
        if part in self.deferred:
            importlib.import_module(self.deferred[part])

    def _schema(self, cls: type) -> schema.Schema:
        found = next((each for each in self.schemas.values() if each.cls is cls), None)
        if found is None:
            raise TypeError(f"{cls.__name__} is not a node of {self}")
        return found


def _adding_to(*lists: list[Any], first: bool = False) -> Callable[[F], F]:
    def add(function: F) -> F:
        for functions in lists:
            functions.insert(0 if first else len(functions), function)
        return function

    return add


def _storing_in(table: dict[Any, Any], key: object) -> Callable[[F], F]:
    def store(function: F) -> F:
        table[key] = function
        return function

    return store


def _callers_names() -> dict[str, Any]:
    """The local names where a class is being registered, which its annotations may mention."""
    frame = sys._getframe(2)
    return {} if frame.f_locals is frame.f_globals else dict(frame.f_locals)
