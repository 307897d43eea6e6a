"""Schemas: the fields and roles of each node class, and what kind of value every other class is."""

from __future__ import annotations

import dataclasses
import enum
import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from operator import attrgetter
from typing import Any, Final, Protocol

from .codecs import codec_for
from .expect import ANYTHING, Expect, interpret, resolve
from .roles import Role

SCALAR, SEQUENCE, MAPPING, SET, NODE, VARIABLE, ENUM, OTHER = range(8)
"""The kinds of value. OTHER goes to metadata, through a codec if it has one."""

SCALARS = (type(None), bool, int, float, complex, str, bytes, type(...))
ABSENT: Final = object()
"""Stands for an attribute that is not there, and for "no default"."""


class Namespace(Protocol):
    """What a schema needs to know of its dialect."""

    name: str


class Field:
    __slots__ = (
        "blocks", "closes", "counts", "default", "defines", "expect", "exports", "graph", "is_global", "isolated",
        "label", "name", "opens", "pattern", "plain", "scalar", "scoped", "sequence", "successor", "symbol_name",
        "symbol_ref", "symbol_table", "unordered",
    )  # fmt: skip

    def __init__(self, name: str, role: Role, expect: Expect, default: object) -> None:
        self.name = name
        self.expect = expect
        self.default = default
        """A value that need not be printed, or ABSENT."""
        self.defines = Role.DEF in role
        self.is_global = Role.GLOBAL in role
        self.scoped = Role.SCOPED in role
        self.exports = Role.EXPORT in role
        self.pattern = Role.PATTERN in role
        self.unordered = Role.UNORDERED in role
        self.symbol_name = Role.SYMBOL_NAME in role
        self.symbol_table = Role.SYMBOL_TABLE in role
        self.symbol_ref = Role.SYMBOL_REF in role
        self.graph = Role.GRAPH in role
        self.blocks = Role.BLOCKS in role
        self.label = Role.LABEL in role
        self.successor = Role.SUCCESSOR in role
        self.isolated = Role.ISOLATED in role
        self.counts = Role.HINT not in role
        self.sequence = expect.classes is not None and tuple in expect.classes and list in expect.classes
        """Annotated as a sequence, so it does not matter whether it holds a list or a tuple."""
        self.scalar = expect.classes is not None and all(cls in SCALARS for cls in expect.classes)
        """Its annotation allows nothing but scalars."""
        self.opens = self.closes = 0
        """How many scopes open before this field, and how many close after it."""
        self.plain = True


@dataclasses.dataclass(frozen=True, slots=True)
class Declared:
    """A field as its class declares it."""

    name: str
    annotation: object
    owner: type
    argument: str | None
    """The constructor's keyword for it, if it has one."""
    optional: bool = False
    default: object = ABSENT
    """The default, if it is the same every time."""


class Schema:
    """One node class. A schema with no dialect was inferred for a class that nobody registered."""

    def __init__(
        self,
        cls: type,
        dialect: Namespace | None,
        declared: Sequence[Declared],
        *,
        name: str | None = None,
        variable: bool = False,
        statement: bool = False,
        build: Callable[..., Any] | None = None,
        local_names: Mapping[str, Any] | None = None,
    ) -> None:
        self.cls = cls
        self.dialect = dialect
        self.name = name or cls.__name__
        self.qualified_name = f"{dialect.name}.{self.name}" if dialect else self.name
        self.variable = variable
        self.statement = statement
        self.declared = declared
        self.owned = False
        """Made by `node_class`, so its constructor does nothing but store the fields."""
        self.stands_in = False
        """A marker, allowed in any field."""
        self.checks: list[Callable[[Any], str | None]] = []
        self.lints: list[Callable[[Any], Iterable[tuple[object, str]]]] = []
        self.excuses: list[tuple[Callable[[Any], Iterable[tuple[object, object]]], type | None]] = []
        self.canonicalise: Callable[[Any], Any] | None = None
        self._build = build
        self._local_names = dict(local_names or {})

    @cached_property
    def _roles(self) -> dict[str, tuple[Role, Expect]]:
        # On first use, since annotations may name classes that are defined after this one.
        roles = {}
        for each in self.declared:
            base = schemas.get(each.owner)
            if self.owned and base and base.owned and base is not self and base.dialect is self.dialect:
                roles[each.name] = base._roles[each.name]
            else:
                roles[each.name] = interpret(resolve(each.annotation, each.owner, self._local_names))
        return roles

    @cached_property
    def fields(self) -> tuple[Field, ...]:
        """All but the ignored fields, in the order they are visited."""
        fields = []
        for each in self.declared:
            role, expect = self._roles[each.name]
            if self.dialect is None and not role & (Role.IGNORED | Role.HINT):
                fields.append(Field(each.name, Role.PLAIN, ANYTHING, ABSENT))
            elif self.dialect is not None and Role.IGNORED not in role:
                fields.append(Field(each.name, role, expect, each.default))
        _place_scopes(fields)
        return tuple(fields)

    @cached_property
    def values(self) -> Callable[[Any], Sequence[Any]]:
        """Gives what a node has in `fields`, as `read` would."""
        names = [field.name for field in self.fields]
        get = attrgetter(*names) if len(names) > 1 else None

        def values(node: object) -> Sequence[Any]:
            try:
                return get(node) if get else [getattr(node, name) for name in names]
            except Exception:
                return [read(node, name) for name in names]

        return values

    @cached_property
    def has_span(self) -> bool:
        return "span" in self._roles and Role.IGNORED in self._roles["span"][0]

    @cached_property
    def structural(self) -> bool:
        """Whether it is a statement, or defines or scopes anything."""
        return self.statement or any(field.defines or field.scoped for field in self.fields)

    @cached_property
    def is_binder(self) -> bool:
        """Whether it is an expression that defines variables for a part of itself."""
        return not self.statement and any(field.scoped for field in self.fields)

    @cached_property
    def is_block(self) -> bool:
        return any(field.label for field in self.fields)

    @cached_property
    def has_symbols(self) -> bool:
        return any(field.symbol_name or field.symbol_ref for field in self.fields)

    @cached_property
    def has_control_flow(self) -> bool:
        """Whether it has a role whose faults lexical scope does not show."""
        return any(field.graph or field.successor or field.isolated or field.symbol_ref for field in self.fields)

    @cached_property
    def flat(self) -> bool:
        """Whether its annotations allow nothing but scalars."""
        return not self.variable and all(field.scalar for field in self.fields)

    @cached_property
    def hint_field(self) -> str | None:
        """The field that suggests a variable's name."""
        named = [field.name for field in self.fields if not field.counts and field.expect.allows(str)]
        return next(iter(named + [field.name for field in self.fields if field.name in ("name", "name_hint")]), None)

    def build(self, values: Mapping[str, object]) -> Any:
        """A node with these field values. Fields left out get their defaults; an ignored one without, None."""
        if self.owned:
            return self.cls(**values)
        given = {each.name: None for each in self.declared if not each.optional} | dict(values)
        if self._build is not None:
            return self._build(**given)
        if issubclass(self.cls, tuple):
            return self.cls(**given)
        arguments = {each.argument: given[each.name] for each in self.declared if each.argument and each.name in given}
        try:
            node = self.cls(**arguments)
        except TypeError:
            node = self.cls.__new__(self.cls)
        for name, value in values.items():  # a constructor may convert its arguments, or not take them all
            if read(node, name) is not value:
                object.__setattr__(node, name, value)
        return node

    def replace(self, node: object, changes: Mapping[str, object]) -> Any:
        values = {each.name: read(node, each.name) for each in self.declared} | dict(changes)
        return self.restore(values)

    def restore(self, values: Mapping[str, object]) -> Any:
        """As `build`, but a field whose value is ABSENT ends up missing."""
        node = self.build({name: None if value is ABSENT else value for name, value in values.items()})
        for name, value in values.items():
            if value is ABSENT:
                object.__delattr__(node, name)
        return node


def _place_scopes(fields: list[Field]) -> None:
    ends = []
    for position, field in enumerate(fields):
        if field.scoped:
            exported = position + 1 < len(fields) and fields[position + 1].exports
            ends.append(fields[position + exported])
            field.opens += 1
            ends[-1].closes += 1
    if ends:
        fields[0].opens += 1
        ends[-1].closes += 1
    for field in fields:
        field.plain = not (field.opens or field.closes or field.defines or field.pattern or field.exports)


def read(node: object, name: str) -> object:
    """A field's value, or ABSENT if reading it fails."""
    try:
        return getattr(node, name)
    except Exception:
        return ABSENT


def declared_fields(cls: type) -> list[Declared] | None:
    """The fields of a dataclass, an attrs class or a named tuple; None for any other class."""
    if dataclasses.is_dataclass(cls):
        return [_from_dataclass(cls, each) for each in dataclasses.fields(cls)]
    if hasattr(cls, "__attrs_attrs__"):
        return [_declared(cls, each.name, each.alias if each.init else None) for each in cls.__attrs_attrs__]
    if issubclass(cls, tuple) and hasattr(cls, "_fields"):
        return listed_fields(cls, cls._fields)
    return None


def listed_fields(cls: type, fields: Sequence[str] | Mapping[str, object]) -> list[Declared]:
    """Fields given by name, or by name and annotation."""
    if isinstance(fields, Mapping):
        return [Declared(name, annotation, cls, name) for name, annotation in fields.items()]
    return [_declared(cls, name, name) for name in fields]


def _declared(cls: type, name: str, argument: str | None) -> Declared:
    for owner in cls.__mro__:
        annotations = inspect.get_annotations(owner)
        if name in annotations:
            return Declared(name, annotations[name], owner, argument)
    return Declared(name, Any, cls, argument)


def _from_dataclass(cls: type, field: dataclasses.Field[Any]) -> Declared:
    declared = _declared(cls, field.name, field.name if field.init else None)
    factory: Any = field.default_factory
    if field.default is not dataclasses.MISSING:
        return dataclasses.replace(declared, optional=True, default=field.default)
    empty = factory() if factory in (list, tuple, dict, set) else ABSENT
    return dataclasses.replace(declared, optional=factory is not dataclasses.MISSING, default=empty)


class _Kinds(dict[type, int]):
    def __missing__(self, cls: type) -> int:
        kind = self[cls] = self._classify(cls)
        return kind

    @staticmethod
    def _classify(cls: type) -> int:
        if cls in SCALARS:
            return SCALAR
        if cls not in schemas:
            if codec_for(cls) is not None:
                return OTHER
            if issubclass(cls, enum.Enum):
                return ENUM
            inferred = _infer(cls)
            if inferred is None:
                containers = ((list | tuple, SEQUENCE), (dict, MAPPING), (set | frozenset, SET))
                return next((kind for bases, kind in containers if issubclass(cls, bases)), OTHER)
            schemas[cls] = inferred
        return VARIABLE if schemas[cls].variable else NODE


def _infer(cls: type) -> Schema | None:
    base = next((schemas[base] for base in cls.__mro__[1:] if base in schemas), None)
    if base is not None and base.variable:
        return base  # reading it back needs a class that the dialect can name
    declared = declared_fields(cls) or (base.declared if base else declared_fields(cls))
    return None if declared is None else Schema(cls, None, declared)


schemas: dict[type, Schema] = {}
"""By class. A class belongs to the dialect that registered it last. Look up `kinds[cls]` first."""

kinds = _Kinds()


def register(schema: Schema) -> None:
    schemas[schema.cls] = schema
    kinds.pop(schema.cls, None)


def schema_of(value: object) -> Schema | None:
    return schemas[type(value)] if kinds[type(value)] in (NODE, VARIABLE) else None


def is_node(value: object) -> bool:
    return kinds[type(value)] in (NODE, VARIABLE)


def is_variable(value: object) -> bool:
    return kinds[type(value)] == VARIABLE


def is_instruction(value: object) -> bool:
    """Whether it is a statement that is itself the value it defines."""
    return kinds[type(value)] == VARIABLE and schemas[type(value)].statement


def is_flat(value: object) -> bool:
    """Whether a value is a scalar, or a node that holds nothing else."""
    if kinds[type(value)] != NODE:
        return kinds[type(value)] == SCALAR
    return all(kinds[type(read(value, field.name))] == SCALAR for field in schemas[type(value)].fields)


def canonical(node: Any) -> Any:
    """The form in which a node is compared. A malformed one is compared as it is."""
    rule = schemas[type(node)].canonicalise
    try:
        return node if rule is None else rule(node)
    except MemoryError:
        raise
    except Exception:
        return node


def name_hint(variable: object) -> str:
    """The name that a variable would like to have."""
    schema = schemas.get(type(variable))
    hint = read(variable, schema.hint_field) if schema and schema.hint_field else None
    return hint if type(hint) is str else str.__str__(hint) if isinstance(hint, str) else "v"


def takes_nodes(expect: Expect) -> bool:
    return expect.classes is None or any(
        kinds[cls] in (NODE, VARIABLE) or (kinds[cls] == OTHER and codec_for(cls) is None) for cls in expect.classes
    )


def fits(expect: Expect, cls: type, dialect: Namespace | None) -> bool:
    """Whether a field of `dialect` may hold an instance of `cls`. Dialects compose, so another's nodes always fit."""
    if cls in expect.allowed:
        return True
    schema = schemas[cls] if kinds[cls] in (NODE, VARIABLE) else None
    guest = schema is not None and schema.dialect is not None and schema.dialect is not dialect
    if expect.allows(cls) or (schema is not None and guest and (schema.stands_in or takes_nodes(expect))):
        if expect is not ANYTHING:
            expect.allowed.add(cls)
        return True
    return False
