"""The search: rounds of erasing, then rewriting, until a round changes nothing.

Outer regions come before inner ones. A dialect's patterns are tried on ranges, and then node by node. Constants shrink
once nothing else changes: all occurrences of a number together, then each number and string. Metadata goes with its
last use.

The ranges of a region form a tree of variants. `single-path` follows the first interesting variant at each step.
`multi-path` also follows each branch that keeps a range which that path erased, and takes the smallest end.
"""

from __future__ import annotations

import string
from collections.abc import Iterator
from itertools import islice
from typing import Any, Literal, TypeAlias

from ...ir.schema import name_hint
from .editing import Edit, Editor
from .moves import Move, Moves, Ranges, is_region, ranges, renaming
from .rules import Rules
from .sites import Site, root_site, sites
from .trials import Trials
from .variant import Variant

Traversal: TypeAlias = Literal["single-path", "multi-path"]
Path: TypeAlias = tuple[int, ...]

_LARGE = 3_000  # nodes


def _bulk(variant: Variant) -> Iterator[Site]:
    """The sites that hold more than half of a program, from the outside in."""
    site, seen = root_site(variant.ir), set[int]()
    while id(site.value) not in seen:
        yield site
        seen.add(id(site.value))
        heavy = (
            each for each in site.children() if 2 * variant.weights.get(id(each.value), (0,))[0] > variant.size.nodes
        )
        site = next(heavy, site)


class Search:
    def __init__(self, ir: object, rules: Rules, trials: Trials, traversal: Traversal) -> None:
        self._editor = Editor(ir, rules)
        self._moves = Moves(rules)
        self._trials = trials
        self._traversal = traversal

    def run(self, variant: Variant) -> None:
        """The trials keep what it finds."""
        moves, previous, variant = self._moves, None, self._erase_bulk(variant)
        while variant is not previous:
            previous = variant
            variant = self._erase(self._drop_passes(variant))
            variant = self._sweep(self._sweep(variant, moves.rewrite_ranges), moves.simplify)
            # Numbers take many tests each, so they wait until there are as few as there will be.
            for move in (moves.shrink_together, moves.shrink) if variant is previous else ():
                variant = self._sweep(variant, move)
        self._tidy_names(variant)

    def _sweep(self, variant: Variant, move: Move) -> Variant:
        """Try a move at every site, keeping each edit that stays interesting."""
        path: Path = ()
        state = None
        while found := self._trials.first(self._proposals(variant, move, path, state)):
            variant, edit = found
            path, state = (*edit.site.path, *edit.resume), edit.state
        return variant

    def _proposals(
        self, variant: Variant, move: Move, path: Path, state: Any, most_sites: int | None = None
    ) -> Iterator[tuple[Variant, Edit]]:
        """The candidates from `path` on, as they would come if each one failed."""
        for site in islice(sites(variant.ir, variant.definers, path), most_sites):
            for edit in move(variant, site, state if state is not None and site.path == path else None):
                for candidate in self._editor.candidates(variant, edit):
                    yield candidate, edit
            state = None

    def _erase_bulk(self, variant: Variant) -> Variant:
        """Each candidate costs as much as the program is large, so a body that is most of a large one goes first."""
        levels = sum(map(is_region, _bulk(variant))) if variant.size.nodes > _LARGE else 0
        for depth in range(levels) if levels > 1 else ():  # the sweep begins with the outermost anyway
            paths, pending = [site.path for site in _bulk(variant) if is_region(site)], None
            while depth < len(paths) and variant.size.nodes > _LARGE:
                found = self._trials.first(self._proposals(variant, self._moves.erase, paths[depth], pending, 1))
                if found is None:
                    break
                variant, pending = found[0], found[1].state
        return variant

    def _erase(self, variant: Variant) -> Variant:
        if self._traversal == "single-path":
            return self._sweep(variant, self._moves.erase)
        remaining = sites(variant.ir, variant.definers)
        while (region := next(filter(is_region, remaining), None)) is not None:
            smallest = self._explore(variant, region.path)
            if smallest is not variant:
                variant, remaining = smallest, islice(sites(smallest.ir, smallest.definers, region.path), 1, None)
        return variant

    def _explore(self, variant: Variant, path: Path) -> Variant:
        """Follow the single path through one region, then each branch that keeps a range which that path erased."""
        smallest, forks = self._descend(variant, path, None)
        for fork, pending in forks:
            other = self._descend(fork, path, pending)[0]
            if other is not fork:  # erasing that range was not the only way forward
                other = self._descend(other, path, None)[0]
                smallest = other if other.size < smallest.size else smallest
        return smallest

    def _descend(
        self, variant: Variant, path: Path, pending: Ranges | None
    ) -> tuple[Variant, list[tuple[Variant, Ranges]]]:
        forks = []
        while found := self._trials.first(self._proposals(variant, self._moves.erase, path, pending, 1)):
            pending = found[1].state
            forks.append((variant, found[1].state))
            variant = found[0]
        return variant, forks

    def _drop_passes(self, variant: Variant) -> Variant:
        pending = None
        while found := self._trials.first(
            (Variant(variant.ir, variant.passes[:start] + variant.passes[end:]), rest)
            for start, end, rest in ranges(len(variant.passes), pending)
        ):
            variant, pending = found
        return variant

    def _tidy_names(self, variant: Variant) -> None:
        """Call the variables a, b, c and so on, apart from those whose names matter."""
        letters = string.ascii_lowercase
        names = [letters[i] if i < len(letters) else f"v{i}" for i in range(len(variant.variables))]

        def proposals(variant: Variant, pending: Ranges | None) -> Iterator[tuple[Variant, Ranges]]:
            for start, end, rest in ranges(len(names), pending):
                variables, wanted = variant.variables[start:end], names[start:end]
                if list(map(name_hint, variables)) != wanted:
                    edit = renaming(variant, variables, wanted)
                    yield from ((each, rest) for each in self._editor.candidates(variant, edit, must_shrink=False))

        pending = None
        while found := self._trials.first(proposals(variant, pending)):
            variant, pending = found
