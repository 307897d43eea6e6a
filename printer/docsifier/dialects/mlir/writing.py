"""Nodes to MLIR's text, each operation in the syntax that it was read in."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from typing import Any

from ...authoring import (
    MALFORMED,
    Extent,
    Path,
    Remarks,
    Span,
    analyse_scopes,
    collector_paused,
    deeper,
    name_hint,
    span_of,
    variables,
)
from .aliases import Texts, mentions
from .nodes import (
    Attributes,
    Block,
    CustomOp,
    Label,
    Module,
    Op,
    Operation,
    Region,
    Slot,
    Symbol,
    Target,
    Text,
    Value,
)  # fmt: skip
from .scanning import ATTACHED, SUFFIX, UNKNOWN_VALUE, bare_or_quoted

_SUFFIX = re.compile(SUFFIX)
_ILLEGAL = re.compile(r"[^A-Za-z0-9$._-]")
_UNKNOWN = re.compile(UNKNOWN_VALUE)
_RULE = re.compile(r"/|={3}|-{5}")  # with a space before it, MLIR's tools would split the file there
_MARKS = re.compile("\0(\\d+)\1|\2")
_DEEPEST_INDENT = 200  # levels; indentation alone would be quadratic

_Mark = Callable[[str, object, str], str]
"""Takes a field, an index or key in it, and the text of that part."""


def write(ir: object) -> str:
    """The text of a module, an operation, or a list of them. Raises ValueError for what MLIR cannot hold."""
    with collector_paused():
        try:
            return "\n".join(deeper(_Writer(ir, exact=True).run)) + "\n"
        except (AttributeError, TypeError, StopIteration) as error:
            faults = sorted(analyse_scopes(ir).faults, key=lambda fault: fault.kind not in MALFORMED)
            raise ValueError(faults[0].describe() if faults else f"a {type(ir).__name__} is not MLIR") from error


def listing(ir: object, paths: Sequence[Path]) -> tuple[list[str], list[Extent]]:
    """What counts for equality: no comments or locations, and aliases expanded. Also where each path leads."""
    writer, places = _Writer(ir, exact=False), [_place(ir, path) for path in paths]
    for number, (node, field, key) in enumerate(places):
        writer.wanted.setdefault(id(node), {}).setdefault((field, key), number)
    lines = deeper(writer.run)
    parts: dict[int, Extent] = {}
    for row, line in enumerate(lines) if paths else ():
        opened, removed = [], 0
        for mark in _MARKS.finditer(line) if "\0" in line else ():
            if mark[1]:
                opened.append((int(mark[1]), mark.start() - removed))
            elif opened:
                number, start = opened.pop()
                parts.setdefault(number, Extent(row, row, (start, mark.start() - removed)))
            removed += len(mark[0])
        lines[row] = _MARKS.sub("", line) if removed else line
    extents = []
    for node, field, key in places:
        first, last = writer.rows.get(id(node), (0, 0))
        whole = Extent(first, last if field is None else first)
        extents.append(parts.get(writer.wanted[id(node)][field, key], whole))
    return lines, extents


def _place(root: object, path: Path) -> tuple[object, str | None, object]:
    """The innermost operation, region or block on a path, and the field and the item that it goes on to."""
    values = path.follow(root)
    at = max((at for at, value in enumerate(values) if isinstance(value, Operation | Region | Block)), default=0)
    field, key = [*(step[1] for step in path.steps[at : at + 2]), None, None][:2]
    return values[at], field, key if at + 1 < len(values) and isinstance(values[at + 1], tuple | list | dict) else None


class _Names:
    """A name is taken from a variable's first mention to the end of the region that defines it."""

    def __init__(self) -> None:
        self.given: dict[int, str] = {}
        self.taken: set[str] = set()
        self._suffixes: dict[str, int] = {}

    def __call__(self, variable: object) -> str:
        return self.given.get(id(variable)) or self.given.setdefault(id(variable), self.fresh(name_hint(variable)))

    def fresh(self, hint: str) -> str:
        name = stem = hint if _SUFFIX.fullmatch(hint) else _ILLEGAL.sub("_", hint)
        if name in self.taken or not _SUFFIX.fullmatch(name):
            name = stem = stem if stem and not stem[0].isdigit() else f"v{stem}"
        while name in self.taken:
            self._suffixes[stem] = self._suffixes.get(stem, 0) + 1
            name = f"{stem}_{self._suffixes[stem]}"
        self.taken.add(name)
        return name


class _Writer:
    def __init__(self, root: Any, *, exact: bool) -> None:
        self.wanted: dict[int, dict[tuple[str | None, object], int]] = {}
        self.rows: dict[int, tuple[int, int]] = {}
        self._root, self._exact = root, exact
        self._texts = Texts(root.aliases) if exact and type(root) is Module else None
        self._lines: list[str] = []
        self._values, self._labels = _Names(), _Names()
        self._defined: list[str] = []
        self._depth = 0
        self._line: int | None = None  # in the source, of the latest operation
        self._module_depth = 0  # of the innermost module's body; elsewhere, `module` needs its dialect

    def run(self) -> list[str]:
        root, lines = self._root, self._lines
        if type(root) is not Module:
            self._body(root if isinstance(root, tuple | list) else [root])
            return lines
        is_bare = root.body and not (root.symbol or root.attributes or root.properties or root.location)
        is_implicit = root.syntax == "implicit" and is_bare and [*map(type, root.body)] != [Module]
        self._body(root.body if is_implicit else [root])
        if self._exact and root.aliases:
            top = next(row for row, line in enumerate(lines) if not line.startswith("//"))
            lines[top:top] = [f"{name} = {text}" for name, text in root.aliases.items()]
        if root.resources is not None:
            lines += ["", "{-#", "  " + self._marker(root)("resources", None, self._text(root.resources)), "#-}"]
        return lines

    def _marker(self, node: object) -> _Mark:
        wanted = self.wanted.get(id(node))
        if wanted is None:
            return _unmarked
        return lambda field, key, text: f"\0{wanted[field, key]}\1{text}\2" if (field, key) in wanted else text

    def _new_line(self, text: str, outdent: int = 0) -> None:
        self._lines.append("  " * max(0, min(self._depth, _DEEPEST_INDENT) - outdent) + text)

    def _body(self, body: Iterable[Any]) -> None:
        for node in body:
            span = span_of(node) if self._exact else None
            remarks = (span and span.remarks) or _NO_REMARKS
            self._comments(remarks.before)
            first = len(self._lines)
            self._line = span.line if isinstance(span, Span) else self._line
            if isinstance(node, Block):
                self._block_header(node, self._labels(node.label))
            elif isinstance(node, Op):
                self._generic(node)
            elif isinstance(node, CustomOp):
                self._custom(node)
            elif isinstance(node, Module):
                self._module(node)
            else:
                self._new_line(self._text(node))
            self._lines[-1] += self._location(getattr(node, "location", None))
            if remarks.beside:
                self._lines[-1] += f"  // {remarks.beside}"
            if isinstance(node, Block):
                self._body(node.body)
            self.rows[id(node)] = first, len(self._lines) - 1
            self._comments(remarks.after)

    def _comments(self, remarks: Iterable[str]) -> None:
        for remark in remarks:
            for line in remark[1:].split("\n"):
                self._new_line(f"//{line}" if _RULE.match(line) else f"// {line}".rstrip())

    def _location(self, location: str | None) -> str:
        """Outside its module, the aliases of a location mean nothing."""
        if location is None or not self._exact or (self._texts is None and any(mentions(location))):
            return ""
        return f" loc({location})"

    def _text(self, text: object, *, token: bool = False) -> str:
        if type(text) is Text:
            if text.spelling is None or self._texts is None:
                return text.text
            return self._texts.spelled(text, token=token) or text.spelling
        if type(text) is Symbol:
            return f"@{bare_or_quoted(text.name)}"
        if self._exact:
            problem = "a type is missing" if text is None else f"MLIR has no text for {text!r}"
            raise ValueError(problem if self._line is None else f"{problem}, on line {self._line}")
        return f"<<{text!r}>>"

    def _use(self, value: Value) -> str:
        known = self._values.given.get(id(value))
        if known is not None:
            return f"%{known}"
        return value.name if _UNKNOWN.fullmatch(value.name) else f"%{self._values(value)}"

    def _define(self, value: Value) -> str:
        self._defined.append(self._values(value))
        return f"%{self._defined[-1]}"

    def _results(self, results: Sequence[Value], mark: _Mark) -> str:
        """Those that were read as `%r:2` are written so."""
        written, names = [], self._values
        for stem, members in groupby(results, lambda value: value.name.rpartition("#")[0]):
            group = list(members)
            if stem and all(each.name == f"{stem}#{i}" and id(each) not in names.given for i, each in enumerate(group)):
                self._defined.append(name := names.fresh(stem))
                names.given |= {id(each): f"{name}#{i}" for i, each in enumerate(group)}
                written.append(f"%{name}:{len(group)}")
            else:
                written += map(self._define, group)
        return mark("results", None, ", ".join(written)) + " = " if written else ""

    def _end_scope(self, start: int) -> None:
        self._values.taken.difference_update(self._defined[start:])
        del self._defined[start:]

    def _block_header(self, owner: Block | Region, label: str) -> None:
        mark = self._marker(owner)
        args = [
            mark("args", i, f"{self._define(arg)}: {self._text(arg.type)}") + self._location(arg.location)
            for i, arg in enumerate(owner.args)
        ]
        self._new_line(f"^{label}({mark('args', None, ', '.join(args))}):" if args else f"^{label}:", outdent=1)

    def _region(self, region: Region) -> None:
        """It opens at the end of the last line."""
        first, start, outer = len(self._lines) - 1, len(self._defined), self._labels
        self._lines[-1] += "{"
        self._depth += 1
        self._labels = _Names()
        for each in region.body if region.body and type(region.body[-1]) is Block else ():
            if type(each) is Block:
                self._labels(each.label)
        if region.args:
            self._block_header(region, self._labels.fresh("bb0"))
        deeper(self._body, region.body)
        self._depth -= 1
        self._labels = outer
        self._end_scope(start)
        self._new_line("}")
        self.rows[id(region)] = first, len(self._lines) - 1

    def _dictionary(self, node: Op | Module, field: str, entries: Attributes, mark: _Mark) -> str:
        written = []
        for key, value in entries.items():
            if type(value) is Slot:
                written.append(f"{key} = " + mark("symbol", None, f'"{node.symbol}"'))
            else:
                written.append(mark(field, key, key if value is None else f"{key} = {self._text(value)}"))
        return mark(field, None, f"{{{', '.join(written)}}}")

    def _properties(self, node: Op | Module, mark: _Mark) -> str:
        entries = node.properties
        if node.symbol is not None and type((node.attributes or {}).get("sym_name")) is not Slot:
            assert not isinstance(entries, Text)
            entries = dict(sorted({**(entries or {}), "sym_name": Slot("symbol")}.items()))
        if isinstance(entries, dict):
            return f" <{self._dictionary(node, 'properties', entries, mark)}>"
        return "" if entries is None else f" <{mark('properties', None, self._text(entries))}>"

    def _attributes(self, node: Op | Module, mark: _Mark) -> str:
        return f" {self._dictionary(node, 'attributes', node.attributes, mark)}" if node.attributes else ""

    def _generic(self, op: Op) -> None:
        mark = self._marker(op)
        operands = _listed("operands", map(self._use, op.operands), mark)
        name = mark("name", None, f'"{op.name}"')
        line = f"{self._results(op.results, mark)}{name}({operands})"
        if op.successors:
            line += f"[{_listed('successors', map(self._label, op.successors), mark)}]"
        self._new_line(line + self._properties(op, mark))
        for position, region in enumerate(op.regions):
            self._lines[-1] += ", " if position else " ("
            self._region(region)
        types = _listed("operand_types", map(self._text, op.operand_types or [each.type for each in op.operands]), mark)
        results = ", ".join([mark("results", i, self._text(each.type)) for i, each in enumerate(op.results)])
        is_bare = len(op.results) == 1 and not self._text(op.results[0].type).startswith("(")
        ending = f"{self._attributes(op, mark)} : ({types}) -> {results if is_bare else f'({results})'}"
        self._lines[-1] += ")" * bool(op.regions) + ending

    def _label(self, label: Label) -> str:
        return f"^{self._labels(label)}"

    def _custom(self, op: CustomOp) -> None:
        mark, regions = self._marker(op), iter(op.regions)
        first = op.tokens[0] if op.tokens else None
        is_attached = first is None or (type(first) is Text and first.text.startswith((" ", *ATTACHED)))
        self._new_line(self._results(op.results, mark) + mark("name", None, op.name) + " " * (not is_attached))
        start, pieces = len(self._defined), []
        for value in op.bound:
            self._define(value)
        for position, token in enumerate(op.tokens):
            if type(token) is Value:
                pieces.append(mark("tokens", position, self._use(token)))
            elif type(token) is Target:
                pieces.append(mark("tokens", position, self._label(token.label)))
            elif type(token) is not Slot:
                pieces.append(mark("tokens", position, self._text(token, token=True)))
            elif token.kind == "symbol":
                pieces.append(mark("symbol", None, f"@{bare_or_quoted(op.symbol or '')}"))
            else:
                self._lines[-1] += "".join(pieces)
                region = next(regions)
                self._hide_unused(op.bound if region is not op.regions[0] and region.args else (), region)
                self._region(region)
                pieces = []
        self._lines[-1] += "".join(pieces)
        self._end_scope(start)

    def _hide_unused(self, bound: Sequence[Value], region: Region) -> None:
        """As in `scf.while`, a later region may give its own arguments the same names."""
        if bound and set(map(id, bound)).isdisjoint(map(id, variables(region))):
            self._values.taken.difference_update(map(self._values, bound))

    def _module(self, module: Module) -> None:
        mark, outer, self._module_depth = self._marker(module), self._module_depth, self._depth + 1
        if module.syntax == "generic" or module.properties:
            self._new_line(f'"builtin.module"(){self._properties(module, mark)} (')
            self._region(Region((), module.body or (Block(Label("bb0")),)))
            self._lines[-1] += f"){self._attributes(module, mark)} : () -> ()"
            self._module_depth = outer
            return
        name = "module" if outer == self._depth else "builtin.module"
        symbol = "" if module.symbol is None else " " + mark("symbol", None, f"@{bare_or_quoted(module.symbol)}")
        attributes = self._attributes(module, mark)
        self._new_line(f"{name}{symbol}{attributes and ' attributes'}{attributes} ")
        self._region(Region((), module.body))
        self._module_depth = outer


_NO_REMARKS = Remarks()


def _unmarked(_field: str, _key: object, text: str) -> str:
    return text


def _listed(field: str, texts: Iterable[str], mark: _Mark) -> str:
    if mark is _unmarked:
        return ", ".join(texts)
    return mark(field, None, ", ".join([mark(field, position, text) for position, text in enumerate(texts)]))
