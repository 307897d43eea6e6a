"""Picking among the programs of a file, with `FILE:N` or `FILE:LABEL`."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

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


def pick(snippets: Sequence[Snippet], choice: str, name: str) -> list[Snippet]:
    """Those with a label or title, or the one with a number: from 1, or from -1 for the last."""
    if re.fullmatch(r"-?[0-9]{1,9}", choice):
        number = int(choice)
        chosen = [snippets[number - (number > 0)]] if 0 < abs(number) <= len(snippets) else []
    else:
        chosen = [each for each in snippets if choice in (each.label, each.title)]
    if not chosen:
        raise InputError(f"{name}: there is no program '{choice}' here. It holds:\n{_listing(snippets, snippets)}")
    return chosen


def only(snippets: Sequence[Snippet], path: str, choice: str | None = None) -> Snippet:
    """The one program, of all or of those that `choice` picks."""
    name = name_of(path)
    chosen = snippets if choice is None else pick(snippets, choice, name)
    if len(chosen) == 1:
        return chosen[0]
    advice = f"Pick one by its number or its label, as in {path}:{snippets.index(chosen[-1]) + 1}"
    raise InputError(f"{name}: {len(chosen)} programs, where one is needed:\n{_listing(snippets, chosen)}\n{advice}")


def _listing(snippets: Sequence[Snippet], shown: Sequence[Snippet]) -> str:
    wanted, one_file = set(shown), len({each.filename for each in snippets}) == 1
    rows = [
        f"{number:>4}  {each.title} ({f'line {each.line}' if one_file else os.path.basename(each.filename)})"
        for number, each in enumerate(snippets, 1)
        if each in wanted
    ]
    more = [f"      and {len(rows) - _MOST_LISTED} more"] if len(rows) > _MOST_LISTED else []
    return "\n".join(rows[:_MOST_LISTED] + more)
