"""Names that are legal, unique among those visible, and close to their hints."""

from __future__ import annotations

import keyword
import unicodedata
from collections.abc import Callable, Collection, Iterable
from functools import partial

from ..syntax import doc

_KEYWORDS = frozenset({*keyword.kwlist, "__debug__"})
ALWAYS_RESERVED = frozenset({"metadata", "float", "complex"})


def is_legal(name: object) -> bool:
    """Whether Python reads `name` as an identifier, and as this very one."""
    if not isinstance(name, str) or not name.isidentifier() or name in _KEYWORDS:
        return False
    return name.isascii() or unicodedata.is_normalized("NFKC", name)


def legalise(hint: str) -> str:
    if is_legal(hint):
        return hint
    name = "".join(char if f"_{char}".isidentifier() else "_" for char in unicodedata.normalize("NFKC", hint))
    if name in _KEYWORDS:
        return name + "_"
    return next((candidate for candidate in (name, "_" + name) if name and is_legal(candidate)), "v")


class Names:
    def __init__(self, reserved: Iterable[str]) -> None:
        self.reserved = frozenset(reserved) | ALWAYS_RESERVED
        self.taken = set(self.reserved)
        self.given: set[str] = set()
        """Every name that anything has had."""
        self.clock = 0
        self.last_used: dict[str, int] = {}
        """When each name last came into use."""
        self._next_suffix: dict[str, int] = {}
        self._docs: dict[str, doc.Id] = {}
        self._suffixed: dict[str, tuple[str, int]] = {}

    def take(self, hint: str, unused_since: int | None = None, undo: list[Callable[[], object]] | None = None) -> str:
        """A free name. With `unused_since`, one that has also been out of use from that time on."""
        name = stem = hint if hint.isascii() and hint.isidentifier() and hint not in _KEYWORDS else legalise(hint)
        if name in self.taken or (unused_since is not None and self.last_used.get(name, -1) >= unused_since):
            since = self.clock if unused_since is None else unused_since
            suffix = self._next_suffix.get(stem, 1)
            while (name := f"{stem}_{suffix}") in self.taken or self.last_used.get(name, -1) >= since:
                suffix += 1
            self._next_suffix[stem] = suffix + 1
            self._suffixed[name] = (stem, suffix)
        if undo is not None:
            undo.append(partial(self.last_used.__setitem__, name, self.last_used.get(name, -1)))
        self.taken.add(name)
        self.given.add(name)
        self.last_used[name] = self.clock
        self.clock += 1
        return name

    def take_doc(self, hint: str) -> doc.Id:
        """`take`, as a Doc. Most hints come again and again, and are free each time."""
        known = self._docs.get(hint)
        if hint in self.taken or (known is None and not is_legal(hint)):
            return doc.Id(self.take(hint))
        if known is None:
            known = self._docs[hint] = doc.Id(hint)
            self.given.add(hint)
        self.taken.add(hint)
        self.last_used[hint] = self.clock
        self.clock += 1
        return known

    def touch(self, name: str) -> None:
        """Note that `name` is being used for something outside the program."""
        self.last_used[name] = self.clock
        self.clock += 1

    def release(self, names: Collection[str]) -> None:
        self.taken.difference_update(names)
        for name in self._suffixed.keys() & names if self._suffixed else ():
            stem, suffix = self._suffixed.pop(name)
            self._next_suffix[stem] = min(self._next_suffix[stem], suffix)
