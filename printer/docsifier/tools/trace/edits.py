"""What `docsifier run` is to do differently: the passes to leave out, and the results to replace."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ...bridges import adopt, is_live
from ...bridges.replaying import builder_like
from ...engine.options import did_you_mean
from ...ir.modules import REST, put_together, take_apart
from ..files import InputError


class Edits:
    def __init__(self, skipped: Sequence[str] = (), replaced: Mapping[int, tuple[str, Any]] | None = None) -> None:
        """`skipped` has numbers and names. `replaced` has, by step, a file's name and its program."""
        self.replaced = dict(replaced or {})
        self._skipped = skipped
        self._done: set[str | int] = set()
        self._seen: dict[str, None] = {}

    def skips(self, number: int, name: str) -> bool:
        self._seen[name] = None
        found = {str(number), name, name.rpartition(".")[2]}.intersection(self._skipped)
        self._done |= found
        return bool(found)

    def result(self, number: int, module: Any) -> Any:
        """A function on its own takes the place of the module's function of that name. Raises InputError."""
        filename, ir = self.replaced[number]
        old, new = take_apart(adopt(module)), take_apart(ir)
        if old.table is not None and REST in old.parts and REST not in new.parts:
            for name in new.parts.keys() - old.parts.keys():
                raise InputError(
                    f"{filename}: step {number} has no function '{name}'{did_you_mean(name, list(old.parts))}"
                )
            ir = put_together(old.parts | new.parts, old.table)
        try:
            replacement = builder_like(module)(ir) if is_live(module) else ir
        except (TypeError, ValueError) as error:
            raise InputError(f"{filename}: {error}") from None
        self._done.add(number)
        return replacement

    def not_done(self, steps: int) -> Iterator[str]:
        for each in self._skipped:
            if each not in self._done and each.isdigit():
                yield f"--skip {each} skipped nothing: " + (
                    "it is not a pass that can be" if int(each) <= steps else f"the last step is {steps}"
                )
            elif each not in self._done:
                yield f"--skip {each} skipped nothing: no such pass{did_you_mean(each, list(self._seen))}"
        for number in self.replaced.keys() - self._done:
            yield f"--replace {number} replaced nothing: " + (
                "that step gave no module" if number <= steps else f"the last step is {steps}"
            )
