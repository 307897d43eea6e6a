"""Setting aside the functions that have not changed, which takes a fraction of the time that their shapes would."""

from __future__ import annotations

from typing import Any

from ...ir.copies import Lockstep
from ...ir.equality import Digester
from ...ir.modules import with_functions
from ...ir.schema import name_hint
from .pairing import Pairing


def surely_differ(pairing: Pairing, roots: tuple[object, object], tables: tuple[dict[str, Any], ...]) -> bool:
    """Find the shapes of both sides, and say whether they surely differ. `tables` has their functions by name."""
    sides = left, right = pairing.left, pairing.right
    lockstep = Lockstep()
    found = {name: lockstep.copies(old, tables[1][name]) for name, old in tables[0].items() if name in tables[1]}
    unchanged = {name: copies for name, copies in found.items() if copies}
    if not unchanged:
        return left.of(roots[0]) != right.of(roots[1]) and left.conclusive and right.conclusive

    rest = [[function for name, function in table.items() if name not in unchanged] for table in tables]
    shapes = [sorted(map(side.of, functions)) for side, functions in zip(sides, rest, strict=True)]
    shapes_differ = shapes[0] != shapes[1] and left.conclusive and right.conclusive

    aside = [each for each in unchanged.values() if id(each.old) not in left.known and id(each.new) not in right.known]
    for number, each in enumerate(aside):
        left.assume(each.old, number)
        right.assume(each.new, number)
    for side, root in zip(sides, roots, strict=True):
        side.of(root)
    for each in aside:  # only variables that the rest mentions are left to pair
        shared = [(u, v) for u, v in each.variables if id(u) in left.known or id(v) in right.known]
        left.varying[id(each.old)], right.varying[id(each.new)] = [u for u, _ in shared], [v for _, v in shared]
        for u, v in [*shared, *zip(each.omitted, each.omitted, strict=True)]:
            left.of(u)
            right.of(v)
        for u, v in shared:
            # No definitions will pair these. Under another name, it may be this function that uses another variable.
            if id(u) not in left.definers and id(v) not in right.definers and name_hint(u) == name_hint(v):
                pairing.bind(u, v)
    # Equal programs have equal functions, in some order, and still do once equal pairs have been taken away. But a
    # member with no name, such as a digest in its place, keeps its whole table from being listed.
    if len(rest[0]) != len(rest[1]):
        return False
    if shapes_differ or _digests_differ(*rest):
        return True
    try:
        emptied = [[with_functions(root, dict.fromkeys(table))] for root, table in zip(roots, tables, strict=True)]
    except MemoryError:
        raise
    except Exception:  # a module's class may refuse to be empty
        return False
    return _digests_differ(*emptied)


def _digests_differ(old: list[object], new: list[object]) -> bool:
    """Whether the parts differ, each taken alone. False also where that cannot be told without the others."""
    digests = []
    for part in (*old, *new):
        digester = Digester()
        digests.append(digester.digest(part))
        if not digester.settled:
            return False
    return sorted(digests[: len(old)]) != sorted(digests[len(old) :])
