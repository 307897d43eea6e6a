"""Picking among the programs of a file, with `FILE:N` or `FILE:LABEL`."""

from __future__ import annotations

import os
import re
from collections import deque
from collections.abc import Iterable, Iterator

from ..files import STDIN, InputError, name_of
from .snippet import Snippet

_MOST_LISTED = 200


def split_choice(argument: str) -> tuple[str, str | None]:
    """The path, and what follows its colon. A file that has a colon in its name is taken as it is."""
    if not os.path.lexists(argument):
        for colon in reversed([match.start() for match in re.finditer(":", argument)]):
            path, choice = argument[:colon], argument[colon + 1 :]
            if choice and (path == STDIN or os.path.exists(path)):
                return path, choice
    return argument, None


def pick(snippets: Iterable[Snippet], choice: str, name: str) -> Iterator[Snippet]:
    """Those with a label or title, or the one with a number: from 1, or from -1 for the last. No others are kept."""
    return (snippet for _, snippet in _chosen(snippets, choice, name))


def only(snippets: Iterable[Snippet], path: str, choice: str | None = None) -> Snippet:
    """The one program, of all or of those that `choice` picks."""
    name, listing = name_of(path), _Listing(name_of(path))
    for number, snippet in enumerate(snippets, 1) if choice is None else _chosen(snippets, choice, name):
        listing.add(number, snippet)
    if listing.count == 1:
        return snippet
    advice = f"Pick one by its number or its label, as in {path}:{number}"
    raise InputError(f"{name}: {listing.count} programs, where one is needed:\n{listing}\n{advice}")


def _chosen(snippets: Iterable[Snippet], choice: str, name: str) -> Iterator[tuple[int, Snippet]]:
    wanted = int(choice) if re.fullmatch(r"-?[0-9]{1,9}", choice) else None
    last = deque[tuple[int, Snippet]](maxlen=max(0, -(wanted or 0)))
    listing, found = _Listing(name), False
    for number, snippet in enumerate(snippets, 1):
        listing.add(number, snippet)
        last.append((number, snippet))
        if number == wanted or (wanted is None and choice in _names(snippet)):
            found = True
            yield number, snippet
            if number == wanted:
                return
    if last and len(last) == last.maxlen:
        yield last[0]
    elif not found:
        raise InputError(f"{name}: there is no program '{choice}' here. It holds:\n{listing}")


def _names(snippet: Snippet) -> list[str | None]:
    """A label such as `CSE (cse)` is two names as well."""
    both = re.fullmatch(r"(.+) \(([\w-]+)\)", snippet.label or "")
    return [snippet.label, snippet.title, snippet.stream, *(both.groups() if both else ())]


class _Listing:
    """The first programs of a file or folder, for a message, and how many there are."""

    def __init__(self, name: str) -> None:
        self._name, self._rows, self.count = name, list[str](), 0

    def add(self, number: int, snippet: Snippet) -> None:
        self.count += 1
        if self.count <= _MOST_LISTED:
            place = f"line {snippet.line}" if snippet.filename == self._name else os.path.basename(snippet.filename)
            self._rows.append(f"{number:>4}  {snippet.title} ({place})")

    def __str__(self) -> str:
        more = [f"      and {self.count - _MOST_LISTED} more"] if self.count > _MOST_LISTED else []
        return "\n".join(self._rows + more)
