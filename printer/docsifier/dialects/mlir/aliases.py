"""Aliases. MLIR numbers them afresh in each dump, or writes none, so texts are compared with them expanded."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from hashlib import blake2b

from ...authoring import ParseError, deeper
from .nodes import Text
from .scanning import STRING, SUFFIX, after_brackets

_ALIAS = rf"[#!]{SUFFIX}(?!<)"
_MENTION = re.compile(rf"{STRING}|({_ALIAS})")
_UNTIDY = re.compile(rf"{STRING}|{_ALIAS}|\s++,\s*|,(?! \S)\s*|[(\[]\s+|\s++[)\]]|\s{{2,}}|[^\S ]")
_ARGUMENT_LOCATION = re.compile(rf"{STRING}|(?<=[\w>)}}\]])\s+loc\(")
_LONGEST = 8192  # characters; aliases of aliases can double at each step


class Texts:
    """Makes one Text for each spelling, under a table of aliases that may still grow."""

    def __init__(self, aliases: Mapping[str, str] | None = None) -> None:
        self.aliases = {} if aliases is None else aliases
        self._expanded: dict[str, str] = {}
        self._texts: dict[str, Text] = {}
        self._tokens: dict[str, Text] = {}

    def __call__(self, spelling: str) -> Text:
        return self._texts.get(spelling) or self._texts.setdefault(spelling, self._text(spelling, spelling))

    def token(self, spelling: str) -> Text:
        """Among tokens, the location of an argument does not count."""
        known = self._tokens.get(spelling)
        if known is None:
            known = self._tokens[spelling] = self._text(_without_locations(spelling), spelling)
        return known

    def spelled(self, text: Text, *, token: bool = False) -> str | None:
        """What reads back as `text` under these aliases, if anything does."""
        read = self.token if token else self
        return next((each for each in (text.spelling, text.text) if each and read(each).text == text.text), None)

    def _text(self, counted: str, spelling: str) -> Text:
        text = _UNTIDY.sub(self._tidied, counted)
        return Text(text, None if text == spelling else spelling)

    def _tidied(self, match: re.Match[str]) -> str:
        found = match[0]
        if found[0] not in '"#!':
            return ", " if "," in found else found.strip() or " "
        if found not in self.aliases:
            return found
        if found not in self._expanded:
            self._expanded[found] = found  # until it is finished, which ends a cycle
            own = self.aliases[found]
            text = deeper(_UNTIDY.sub, self._tidied, own)
            if len(text) > _LONGEST + 2 * len(own):
                text = f"{found[0]}digest_{blake2b(text.encode('utf-8', 'surrogatepass'), digest_size=20).hexdigest()}"
            self._expanded[found] = text
        return self._expanded[found]


def _without_locations(text: str) -> str:
    pieces, done = [], 0
    for match in _ARGUMENT_LOCATION.finditer(text) if "loc(" in text else ():
        if match[0][0] != '"' and match.start() >= done:
            try:
                end = after_brackets(text, match.end() - 1)
            except ParseError:
                break
            pieces.append(text[done : match.start()])
            done = end
    return "".join([*pieces, text[done:]])


def mentions(text: str) -> Iterator[str]:
    """What may be aliases: with a dot, it is a dialect's own attribute or type."""
    return (each for each in _MENTION.findall(text) if each and "." not in each)


def needed(aliases: Mapping[str, str], texts: Iterable[str]) -> dict[str, str]:
    """The aliases that some texts use, directly or not."""
    pending, used = list(texts), set[str]()
    for text in pending:
        fresh = {name for name in mentions(text) if name in aliases} - used
        used |= fresh
        pending += map(aliases.__getitem__, fresh)
    return {name: text for name, text in aliases.items() if name in used}
