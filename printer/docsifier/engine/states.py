"""What the rules of a dialect share while one text is printed or read."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any


class States(dict[Callable[[], Any], Any]):
    """One instance of each class, made when it is first asked for."""

    def __missing__(self, cls: Callable[[], Any]) -> Any:
        made = self[cls] = cls()
        return made
