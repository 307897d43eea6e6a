"""Types, attributes and tokens in a script: strings, with values and pooled constants as the fields of an f-string."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from ...authoring import IRDocsifier, Reader, Stored, Unknown, doc, joined
from .aliases import Texts
from .nodes import REGION, SYMBOL, Attributes, Label, Slot, Symbol, Target, Text, Token, Value
from .scanning import STRING

POOL = "mlir.dense"

_LARGE = 200  # characters
_CONSTANT = re.compile(rf'(?<=dense<)(?:[^<>"]++|{STRING})++(?=>)|"0x[0-9A-Fa-f]++"')
_NEW = ["new"]

_Part = str | doc.Field


class ScriptTexts:
    def __init__(self) -> None:
        self.texts = Texts()
        self.printed: dict[int, doc.Expr] = {}

    def string(self, expr: doc.Expr, r: Reader) -> str:
        """An omitted constant is written as MLIR elides one."""
        parts = strings_in(expr)
        values = [part if isinstance(part, str) else _pooled(r(part.value)) for part in parts or ()]
        if parts is None or not all(type(each) in (str, Unknown) for each in values):
            raise r.error(expr, "expected a string")
        return "".join(each if isinstance(each, str) else f'"__elided_{each.index}__"' for each in values)


def strings_in(expr: doc.Expr) -> Sequence[_Part] | None:
    """The parts of a string or an f-string."""
    if type(expr) is doc.Literal and type(expr.value) is str:
        return [expr.value]
    return expr.parts if type(expr) is doc.FString else None


def _pooled(value: Any) -> Any:
    return value.data if type(value) is Stored and value.type_key == POOL else value


def _parts(text: str, d: IRDocsifier) -> list[_Part]:
    parts: list[_Part] = []
    done = 0
    for match in _CONSTANT.finditer(text) if len(text) > _LARGE else ():
        if len(match[0]) > _LARGE:
            parts += [text[done : match.start()], doc.Field(d.metadata(Stored(POOL, match[0])))]
            done = match.end()
    return [*parts, text[done:]]


def _string(parts: list[_Part]) -> doc.Expr:
    texts = [part for part in parts if isinstance(part, str)]
    return doc.Literal("".join(texts)) if len(texts) == len(parts) else doc.FString(joined(parts))


def print_text(text: object, d: IRDocsifier) -> doc.Expr:
    """For whatever stands where a type or an attribute may."""
    if type(text) is Text and d.is_plain(text):
        state = d.state(ScriptTexts)
        if id(text) in state.printed and not d.options.path_to_annotate:
            return state.printed[id(text)]
        if (spelling := state.texts.spelled(text)) is not None:
            printed = _string(_parts(spelling, d))
            return state.printed.setdefault(id(text), printed) if type(printed) is doc.Literal else printed
    elif type(text) is str:
        return _string(_parts(text, d))
    elif type(text) is Symbol and d.absorb(text):
        return doc.Call(d.symbol("mlir.ref"), [doc.Literal(text.name)])
    elif type(text) is Slot and text.kind == SYMBOL.kind:
        return d.symbol("mlir.symbol")
    return d(text)


def read_text(expr: doc.Expr, r: Reader) -> Any:
    parts = strings_in(expr)
    if parts is not None:
        fields = (r(part.value) for part in parts if isinstance(part, doc.Field))
        omitted = next((each for each in fields if type(each) is Unknown), None)
        state = r.state(ScriptTexts)
        return omitted or state.texts(state.string(expr, r))
    match expr:
        case doc.Call(callee, [doc.Literal(str(name))]) if r.symbol(callee) == "mlir.ref":
            return Symbol(name)
    return SYMBOL if r.symbol(expr) == "mlir.symbol" else r(expr)


def print_entries(entries: Attributes, d: IRDocsifier) -> doc.Expr:
    return doc.Dict([(d(key), print_text(value, d)) for key, value in entries.items()])


def read_entries(expr: doc.Dict, r: Reader) -> Attributes:
    entries = {r.state(ScriptTexts).string(key, r): read_text(value, r) for key, value in expr.entries}
    if len(entries) < len(expr.entries):
        raise r.error(expr, "this dict has the same key twice")
    return entries


def print_tokens(tokens: Sequence[Token], introduced: Sequence[Value], d: IRDocsifier) -> doc.Expr:
    """A region is `{...}`, and the first mention of a value that the tokens introduce is `{i:new}`."""
    texts, new, parts = d.state(ScriptTexts).texts, set(map(id, introduced)), list[_Part]()
    previous: object = None
    for token in tokens:
        is_text = type(token) is Text and type(previous) is not Text and d.is_plain(token)
        if is_text and (spelling := texts.spelled(token, token=True)) is not None:  # type: ignore[arg-type]
            parts += _parts(spelling, d)
        elif id(token) in new:
            new.remove(id(token))
            parts.append(doc.Field(d(token), spec=_NEW))
        elif type(token) is Target and type(token.label) is Label and d.absorb(token):
            parts.append(doc.Field(d(token.label)))
        elif type(token) is Slot and token.kind == REGION.kind:
            parts.append(doc.Field(doc.Literal(...)))
        else:
            parts.append(doc.Field(d(token) if type(token) is Text else print_text(token, d)))
        previous = token
    return _string(parts)


def read_tokens(expr: doc.Expr, r: Reader) -> tuple[tuple[Token, ...], tuple[Value, ...]]:
    """The tokens, and the values that they introduce."""
    tokens, introduced = list[Any](), list[Value]()
    for part in strings_in(expr) or ():
        if isinstance(part, str):
            token: Any = part
        elif part.conversion or (part.spec and list(part.spec) != _NEW):
            raise r.error(expr, "a field takes no format but ':new'")
        elif part.spec:
            introduced.append(token := r.define(part.value, Value(r.name_of(part.value))))
        elif type(part.value) is doc.Literal and part.value.value is ...:
            token = REGION
        else:
            token = _pooled(read_text(part.value, r))
        if type(token) is str and tokens and type(tokens[-1]) is str:
            tokens[-1] += token
        elif type(token) is not str or token:
            tokens.append(Target(token) if type(token) is Label else token)
    texts = r.state(ScriptTexts).texts
    return tuple([texts.token(each) if type(each) is str else each for each in tokens]), tuple(introduced)
