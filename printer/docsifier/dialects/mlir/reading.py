"""MLIR's text to nodes: the top level, regions, blocks and the generic form."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from typing import Any, NamedTuple

from ...authoring import Input, LimitError, ParseError, Remarks, collector_paused, deeper, replace, with_remarks
from .cursor import Cursor, Scope
from .custom import CustomReader
from .nodes import SYMBOL, Attributes, Block, Module, Op, Operation, Region, Symbol, Text, Value
from .scanning import (
    GAP,
    RESULTS,
    STRING,
    SUFFIX,
    SYMBOL_NAME,
    VALUE,
    WORD,
    after_brackets,
    end_of,
    items_in,
    symbol_named,
    unclosed,
    without_comments,
)  # fmt: skip
from .traits import CALLEES, custom_class, generic_class, is_isolated, region_class

_HEAD = re.compile(rf"(?:({RESULTS}){GAP})?(?:({STRING})|({WORD}))")
_RESULT = re.compile(rf"(%{SUFFIX})(?:\s*:\s*(\d+))?")
_OPERANDS = re.compile(rf"{GAP}\({GAP}((?:{VALUE})(?:{GAP},{GAP}(?:{VALUE}))*+)?{GAP}(\))?")
_VALUE = re.compile(VALUE)
_LABEL = re.compile(rf"\^{SUFFIX}")
_ARGUMENT = re.compile(rf"(%{SUFFIX})\s*:\s*(?=\S)")
_ARGUMENT_LOCATION = re.compile(rf"{STRING}|\bloc\s*\(")
_ENTRY = re.compile(rf'(?:"({WORD})"|({WORD}|{STRING}))\s*(?:=\s*(?=\S)|\Z)')
_TYPE_NAME = re.compile(rf"(?:!{SUFFIX}|{WORD})(?:[ \t]*(?=<))?|(?=<<)")
_ALIAS = re.compile(rf"([#!]{SUFFIX})\s*={GAP}")
_GOES_ON = re.compile(rf"{GAP}(?::|->)")
_RESOURCES = re.compile(rf'\{{-#((?:{STRING}|[^"#]++|#(?!-\}}))*+)#-\}}')
_MODULE = re.compile(rf"(?:{GAP}({SYMBOL_NAME}))?({GAP}attributes\b)?")
_SYMBOL_NAME = re.compile(SYMBOL_NAME)
_STRING = re.compile(STRING)
_HAS_SYMBOLS = re.compile(r".*(?:module|executable|library)")


class _Tail(NamedTuple):
    """What follows the operands of an operation in generic form. Most operations repeat an earlier one's."""

    symbol: str | None
    properties: Attributes | Text | None
    attributes: Attributes | None
    operand_types: tuple[Text, ...]
    result_types: tuple[Text, ...]


def read(source: Input) -> Module:
    """Raises ParseError."""
    with collector_paused():
        reader = _Reader(source, frozenset())
        module = deeper(reader.top_level)
        if reader.wrong_guesses:
            module = deeper(_Reader(source._replace(memo=None), frozenset(reader.wrong_guesses)).top_level)
        elif source.memo is not None:
            source.memo.update(aliases=reader.aliases_above, members=reader.members or source.memo.get("members", {}))
    return module


class _Reader(Cursor):
    def __init__(self, source: Input, uses: frozenset[int]) -> None:
        super().__init__(source, uses)
        self.members: dict[str, Operation] = {}
        """The functions of the module by their text, for the next dump of a log."""
        self.aliases_above: dict[str, str] = {}
        self._known: dict[str, Operation] = {}
        self._tails: dict[tuple[str, str], _Tail] = {}
        self._typed_apart: list[Op] = []
        self._depth = 0

    def top_level(self) -> Module:
        body, resources, above = list[Any](), list[str](), list[str]()
        while first := self.peek():
            if first in "#!":
                above += [] if body else self.comments
                self.comments = self.comments if body else []
                self._alias()
            elif self.text.startswith("{-#", self.at):
                found = _RESOURCES.match(self.text, self.at)
                if found is None:
                    raise self.error("expected '#-}' to end the resources", len(self.text))
                resources.append(self.piece(*found.span(1)))
                self.at = found.end()
            else:
                self._recall_members()
                body.append(self._operation(in_module=True))
        if not body:
            raise ParseError("there is no operation in this text")
        for op in self._typed_apart:  # an operand was not defined yet, so its type was not known
            if _same_types(op.operands, op.operand_types or ()):
                object.__setattr__(op, "operand_types", None)
        self._end_comments(body, above)
        is_explicit = len(body) == 1 and type(body[0]) is Module
        module = body[0] if is_explicit else Module(body=tuple(body), syntax="implicit", span=_bare_span(body[0]))
        held = self.texts(",\n  ".join(resources)) if resources else None
        return replace(module, resources=held, aliases=self.aliases or None)

    def _recall_members(self) -> None:
        memo = self._source.memo
        if memo is not None and not self.aliases_above:
            self.aliases_above = dict(self.aliases)
            self._known = memo["members"] if memo.get("aliases") == self.aliases else {}

    def _alias(self) -> None:
        text, start = self.text, self.at
        if (head := self.take(_ALIAS)) is None:
            raise self.error("expected the definition of an alias, such as #map = affine_map<...>")
        end = end_of(text, self.at, "\n")
        while (more := _GOES_ON.match(text, end)) or without_comments(text[self.at : end]).rstrip().endswith(
            (":", "->")
        ):
            if end == len(text):
                raise self.error("expected a type", end)
            end = end_of(text, more.end() if more else end + 1, "\n")
        if head[1] in self.aliases:
            raise self.error(f"the alias '{head[1]}' is defined twice", start, len(head[1]))
        self.aliases[head[1]] = self.piece(self.at, end)
        if not self.aliases[head[1]]:
            raise self.error("expected an attribute or a type")
        self.at = end

    def _end_comments(self, body: list[Any], above: list[str]) -> None:
        """Those at the end of a body go to its last operation, and those above the aliases to the first."""
        for position, before, after in ((0, above, []), (-1, [], self.comments)) if body else ():
            if before or after:
                span = body[position].span
                old = span.remarks or Remarks()
                new = Remarks(
                    (*(f"#{c}" for c in before), *old.before), old.beside, (*old.after, *(f"#{c}" for c in after))
                )
                body[position] = replace(body[position], span=with_remarks(span, new))
                self._typed_apart += [body[position]] if getattr(body[position], "operand_types", None) else []
        self.comments = [] if body else self.comments

    def _operation(self, *, in_module: bool) -> Operation:
        if in_module and self._depth == 1 and self._source.memo is not None and not self.values and not self.comments:
            return self._member()
        return self._new_operation(in_module)

    def _member(self) -> Operation:
        """A function whose text the last dump had too is that dump's node."""
        text, start = self.text, self.at
        indent, first_end = text[text.rfind("\n", 0, start) + 1 : start], text.find("\n", start)
        close = text.find(f"\n{indent}}}", start) if indent.isspace() and text[first_end - 1] == "{" else -1
        end = text.find("\n", close + 1) if close >= 0 else -1
        if end < 0:
            return self._new_operation(True)
        own = text[start:end]
        op = self._known.get(own)
        if op is not None and own not in self.members:
            self.at = end
        else:
            op = self._new_operation(True)
        if self.at == end and is_isolated(getattr(op, "name", "")):
            self.members[own] = op
        return op

    def _new_operation(self, in_module: bool) -> Operation:
        start, line, before = self.at, self.line(), self.comments
        head = _HEAD.match(self.text, start)
        if head is None or (head[3] and not self._depth and not _may_open_text(head[3])):
            raise self.error(self._why_no_operation())
        self.at, self.comments = head.end(), []
        results = _result_names(head[1], self) if head[1] else []
        name = head[3] or head[2][1:-1]
        if head[3] in ("module", "builtin.module") and not results:
            return Module(**self._custom_module(), location=self.location(), span=self.span(start, line, before))
        with self.isolated() if is_isolated(name) or name == "builtin.module" else nullcontext():
            if head[3]:
                reader = CustomReader(self, name, start, partial(self._region, name), in_module=in_module)
                fields = reader.read(has_results=bool(results))
            else:
                fields, types = self._generic(name)
        if head[3]:
            fields["results"] = tuple([self.define(each, start) for each in results])
            return custom_class(name)(name, **fields, location=self.location(), span=self.span(start, line, before))
        if results and len(results) != len(types):
            raise self.error(f"this names {len(results)} results, but its type has {len(types)}", start, len(head[1]))
        named = [self.define(each, start, type) for each, type in zip(results, types, strict=False)]
        fields["results"] = tuple(named or [Value("unused", type) for type in types])
        op = generic_class(name)(name, **fields, location=self.location(), span=self.span(start, line, before))
        if op.operand_types is not None:
            self._typed_apart.append(op)
        return _as_module(op) if name == "builtin.module" else op

    def _why_no_operation(self) -> str:
        if self.text[self.at] == "%":
            return "expected results, '=' and the name of an operation"
        if self.text[self.at] in ")]}":
            return f"this '{self.text[self.at]}' closes nothing"
        return 'expected an operation, such as arith.addi or "arith.addi"'

    def _custom_module(self) -> dict[str, Any]:
        head = self.take(_MODULE)
        assert head is not None
        self.peek()
        attributes = self._dictionary() if head[2] else None
        start = self.at
        with self.isolated():
            body = _module_body(self._apart(partial(self._region, "builtin.module")))
        if body is None:
            raise self.error("a module has one block, without arguments", start)
        return {"symbol": head[1] and symbol_named(head[1]), "attributes": attributes or None, "body": body}

    def _apart(self, read_region: Callable[[], Region]) -> Region:
        """The comments so far belong to the operation, and not to the first in its region."""
        outside, self.comments = self.comments, []
        region = read_region()
        self.comments = outside + self.comments
        return region

    def _generic(self, name: str) -> tuple[dict[str, Any], tuple[Text, ...]]:
        """The fields, and the types of the results."""
        text, start = self.text, self.at
        found = self.take(_OPERANDS)
        if found is None or not found[2]:
            self.peek()
            raise self.error(
                "expected ',' and a value such as %0, or ')'" if found else "expected '(' and the operands"
            )
        operands = tuple(map(self.use, _VALUE.findall(without_comments(found[1])))) if found[1] else ()
        fields: dict[str, Any] = {"operands": operands}
        end = text.find("\n", self.at)
        rest = text[self.at : end] if 0 <= end < self.at + _LONGEST_TAIL else ""
        rest = rest.partition(" loc(")[0]
        tail = self._tails.get((name, rest))
        if tail is not None:
            self.at += len(rest)
        else:
            begin = self.at
            tail = self._tail(name, fields)
            if self.at == begin + len(rest) and len(fields) == 1 and "//" not in rest:
                self._tails[name, rest] = tail
        if len(tail.operand_types) != len(operands):
            count = len(tail.operand_types)
            raise self.error(f"this has {len(operands)} operands, but its type has {count}", start, found.end() - start)
        if not _same_types(operands, tail.operand_types):
            fields["operand_types"] = tail.operand_types
        fields["symbol"], fields["properties"], fields["attributes"] = tail[:3]
        return fields, tail.result_types

    def _tail(self, name: str, fields: dict[str, Any]) -> _Tail:
        """Successors and regions go to `fields`."""
        properties: Attributes | Text | None = None
        if self.peek() == "[":
            items, self.at = items_in(self.text, self.at)
            fields["successors"] = tuple(self.target(self._label_in(*each), self.scopes[-1]) for each in items)
        if self.peek() == "<":
            start, self.at = self.at, self.at + 1
            if self.peek() == "{":
                properties = self._dictionary()
            else:
                self.at = after_brackets(self.text, start) - 1
                properties = self.texts(self.piece(start + 1, self.at))
            self.expect(">", "after the properties")
        if self.peek() == "(":
            regions: list[Region] = []
            while not regions or self.peek() == ",":
                self.at += 1
                regions.append(self._apart(partial(self._region, name)))
            fields["regions"] = tuple(regions)
            self.expect(")", "after the regions")
        attributes = self._dictionary() if self.peek() == "{" else None
        self.expect(":", "and the type of the operation")
        if self.peek() != "(":
            raise self.error("expected a function type, such as (i32) -> i32")
        operand_types = self._types()
        self.expect("->", "and the types of the results")
        self.peek()
        return _Tail(*_with_symbols(name, properties, attributes or None), operand_types, self._types())

    def _label_in(self, start: int, end: int) -> str:
        if not _LABEL.fullmatch(written := self.piece(start, end)):
            raise self.error("expected the label of a block, such as ^bb1", start)
        return written

    def _types(self) -> tuple[Text, ...]:
        text, start = self.text, self.at
        if text.startswith("(", start):
            items, self.at = items_in(text, start)
        elif name := _TYPE_NAME.match(text, start):
            self.at = after_brackets(text, name.end()) if text.startswith("<", name.end()) else name.end()
            items = [(start, self.at)]
        else:
            items = [(start, start)]
        types = tuple([self.texts(self.piece(*each)) for each in items])
        for each, type in zip(items, types, strict=True):
            if not type.text:
                raise self.error("expected a type", each[0])
        return types

    def _dictionary(self) -> Attributes:
        if self.peek() != "{":
            raise self.error("expected '{' and attributes")
        items, self.at = items_in(self.text, self.at)
        entries: Attributes = {}
        for start, end in items:
            entry = _ENTRY.match(written := self.piece(start, end))
            key = entry and (entry[1] or entry[2])
            if entry is None or key is None or key in entries:
                self.at = start
                self.peek()
                raise self.error(f"the attribute '{key}' is given twice" if entry else "expected name = attribute")
            entries[key] = self.texts(written[entry.end() :]) if entry.end() < len(written) else None
        return entries

    def _region(self, name: str) -> Region:
        self._depth += 1
        if self._depth > self._source.limits.max_depth:
            error = self.error(f"regions are nested more than {self._depth - 1:,} deep; raise max_depth to read them")
            raise LimitError(error.message, error.position)
        self.expect("{", "and a region")
        args, body = deeper(self._blocks, self.open_scope(), _HAS_SYMBOLS.fullmatch(name) is not None)
        self.close_scope()
        self._depth -= 1
        return region_class(name, body)(args, body)

    def _blocks(self, scope: Scope, in_module: bool) -> tuple[tuple[Value, ...], tuple[Any, ...]]:
        body, defined = self._operations(scope, in_module), set[str]()
        while self.text[self.at] == "^":
            start, line, before, self.comments = self.at, self.line(), self.comments, []
            label = self.take(_LABEL)
            if label is None or label[0] in defined:
                raise self.error(f"'{label[0]}' is defined twice" if label else "expected a label after '^'", start)
            defined.add(label[0])
            args = self._arguments() if self.peek() == "(" else ()
            self.expect(":", "after the label and arguments of a block")
            span = self.span(start, line, before)
            body.append(Block(self.label(label[0], scope), args, tuple(self._operations(scope, in_module)), span=span))
        self.at += 1
        entry = body[0] if body else None
        if type(entry) is not Block or f"^{entry.label.name}" in scope.targets or not (entry.args or entry.body):
            return (), tuple(body)
        first, remarks = list(entry.body), entry.span.remarks if entry.span else None
        if remarks is not None:
            above = [each[1:] for each in remarks.before] + ([remarks.beside] if remarks.beside else [])
            waiting, self.comments = self.comments, []
            self._end_comments(first, above)
            self.comments = waiting if first else above + waiting
        return entry.args, (*first, *body[1:])

    def _operations(self, scope: Scope, in_module: bool) -> list[Any]:
        """Up to the next block, or the end of the region."""
        body = []
        while (first := self.peek()) not in "^}":
            body.append(self._operation(in_module=in_module))
        if not first:
            raise unclosed(self.text, scope.start - 1, self.at)
        if first == "}" and self.comments:
            self._end_comments(body, [])
        return body

    def _arguments(self) -> tuple[Value, ...]:
        items, self.at = items_in(self.text, self.at)
        args = []
        for start, end in items:
            head = _ARGUMENT.match(written := self.piece(start, end))
            if head is None:
                raise self.error("expected an argument and its type, such as %x: i32", start)
            found = _ARGUMENT_LOCATION.finditer(written) if written[-1] == ")" else ()
            at = next((each for each in found if each[0][0] == "l" and _is_outermost(written, each)), None)
            type = self.texts(written[head.end() : at.start() if at else None].rstrip())
            args.append(self.define(head[1], self.text.find("%", start), type, written[at.end() : -1] if at else None))
        return tuple(args)


_LONGEST_TAIL = 2000  # characters; a text all on one line must not be copied for each operation


def _is_outermost(argument: str, location: re.Match[str]) -> bool:
    return after_brackets(argument, location.end() - 1) == len(argument)


def _may_open_text(name: str) -> bool:
    """Outside any region, a word without a dialect is more likely prose."""
    return "." in name.strip(".") or name in ("module", "return", "call", "unrealized_conversion_cast")


def _result_names(written: str, cursor: Cursor) -> list[str]:
    names = []
    for name, count in _RESULT.findall(written):
        if count and not (len(count) < 8 and 0 < int(count) <= len(cursor.text)):
            raise cursor.error(f"'{name}' cannot have {count[:20]} results", cursor.text.rfind(name, 0, cursor.at))
        names += [f"{name}#{index}" for index in range(int(count))] if count else [name]
    return names


def _same_types(operands: tuple[Value, ...], types: tuple[Text, ...]) -> bool:
    for operand, type in zip(operands, types, strict=True):
        if operand.type is not type and (operand.type is None or operand.type.text != type.text):
            return False
    return True


def _with_symbols(
    name: str, properties: Attributes | Text | None, attributes: Attributes | None
) -> tuple[str | None, Attributes | Text | None, Attributes | None]:
    """The operation's own symbol, and its dictionaries with that one and its callee marked."""
    symbol = None
    for entries in (each for each in (properties, attributes) if type(each) is dict):
        callee, own = entries.get(CALLEES.get(name, "")), entries.get("sym_name")
        if type(callee) is Text and _SYMBOL_NAME.fullmatch(callee.text):
            entries[CALLEES[name]] = Symbol(symbol_named(callee.text))
        if symbol is None and type(own) is Text and _STRING.fullmatch(own.text):
            symbol, entries["sym_name"] = own.text[1:-1], SYMBOL
            if entries is properties:
                del entries["sym_name"]
                properties = entries or None
    return symbol, properties, attributes


def _module_body(region: Region) -> tuple[Any, ...] | None:
    body = region.body
    if len(body) == 1 and type(body[0]) is Block and not (body[0].args or body[0].body):
        body = ()
    return None if region.args or (body and type(body[-1]) is Block) else body


def _as_module(op: Op) -> Operation:
    """One that MLIR would refuse stays as it is written."""
    is_plain = len(op.regions) == 1 and op.regions[0].body and not (op.operands or op.results or op.successors)
    body = _module_body(op.regions[0]) if is_plain else None
    if body is None or isinstance(op.properties, Text):
        return op
    return Module(op.symbol, op.properties, op.attributes, None, body, op.location, "generic", span=op.span)


def _bare_span(node: Any) -> Any:
    return with_remarks(node.span, None)
