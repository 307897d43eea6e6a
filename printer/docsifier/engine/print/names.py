"""Unique naming: names that are legal, distinct among those visible, and close to their hints.

A name is free again when its frame ends. But a declaration goes above the statement being printed and covers all of
it, so it may not take the `i` of a finished loop within that statement. The clock tells when a name was last used.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable
from functools import partial

from ...syntax.identifiers import legalise
from .recovery import Journal

_ALWAYS_RESERVED = frozenset({"metadata", "float", "complex"})


class NameTable:
    def __init__(self, reserved: Iterable[str], journal: Journal | None = None) -> None:
        self.reserved = frozenset(reserved) | _ALWAYS_RESERVED
        self.taken = set(self.reserved)
        self.given: set[str] = set()
        """Every name that anything has had."""
        self.clock = 0
        self.last_used: dict[str, int] = {}
        """When each name last came into use."""
        self._journal = journal
        self._next_suffix: dict[str, int] = {}
        self._suffixed: dict[str, tuple[str, int]] = {}

    def take(self, hint: str, unused_since: int | None = None) -> str:
        """A free name, such as `x` or `x_1`. With `unused_since`, one that has been out of use from that time on."""
        name = stem = legalise(hint)
        since = self.clock if unused_since is None else unused_since
        if name in self.taken or self.last_used.get(name, -1) >= since:
            suffix = self._next_suffix.get(stem, 1)
            while (name := f"{stem}_{suffix}") in self.taken or self.last_used.get(name, -1) >= since:
                suffix += 1
            self._next_suffix[stem] = suffix + 1
            self._suffixed[name] = (stem, suffix)
        if self._journal is not None:
            self._journal.add(partial(self.last_used.__setitem__, name, self.last_used.get(name, -1)))
        self.taken.add(name)
        self.given.add(name)
        self.touch(name)
        return name

    def touch(self, name: str) -> None:
        """Note that `name` comes into use, for a variable or for something outside the program."""
        self.last_used[name] = self.clock
        self.clock += 1

    def skipped_suffixes(self) -> dict[str, int]:
        """Where the search for a suffix starts after 1, as it does once a hint such as `x_1` has been in the way."""
        self._next_suffix = {stem: suffix for stem, suffix in self._next_suffix.items() if suffix > 1}
        return dict(self._next_suffix)

    def skip_suffixes(self, suffixes: dict[str, int]) -> None:
        self._next_suffix = dict(suffixes)

    def release(self, names: Collection[str]) -> None:
        self.taken.difference_update(names)
        for name in self._suffixed.keys() & names if self._suffixed else ():
            stem, suffix = self._suffixed.pop(name)
            self._next_suffix[stem] = min(self._next_suffix[stem], suffix)
