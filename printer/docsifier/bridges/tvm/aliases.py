"""Placing the statements that introduce buffers which TVM uses without declaring them."""

from __future__ import annotations

from collections.abc import Sequence

from ...dialects.tvmscript import Allocate, Lambda, Stmt
from ...dialects.tvmscript.base import Body
from ...ir.nodes import replace
from ...ir.stack import deeper
from ...ir.traverse import bodies_of, children, walk
from .converter import Converter


def with_aliases(body: Body, c: Converter) -> Body:
    """The body with each alias before its first use, in the innermost body that has all its uses."""
    if not c.aliases:
        return body
    placement = _Placement(c.aliases, () if c.captures else (Lambda,))
    return placement.placed(body, frozenset(id(alias.var) for alias in c.aliases))


class _Placement:
    def __init__(self, aliases: Sequence[Allocate], closed: tuple[type, ...]) -> None:
        self._closed = closed
        self._aliases = {id(alias.var): alias for alias in aliases}
        self._headers: dict[int, frozenset[int]] = {}
        self._uses: dict[int, frozenset[int]] = {}

    def _mentioned(self, parts: object) -> frozenset[int]:
        """With the aliases that those mention in turn."""
        found = [self._aliases[id(var)] for var in walk(parts, outside=self._closed) if id(var) in self._aliases]
        inner = [self._mentioned(alias.keywords) for alias in found]
        return frozenset(id(alias.var) for alias in found).union(*inner)

    def _in_header(self, stmt: Stmt) -> frozenset[int]:
        if id(stmt) not in self._headers:
            bodies = set(map(id, bodies_of(stmt).values()))
            self._headers[id(stmt)] = self._mentioned([part for part in children(stmt) if id(part) not in bodies])
        return self._headers[id(stmt)]

    def _in_body(self, body: Body) -> frozenset[int]:
        return frozenset().union(*map(self._in_statement, body))

    def _in_statement(self, stmt: Stmt) -> frozenset[int]:
        if id(stmt) not in self._uses:
            inner = [deeper(self._in_body, body) for body in bodies_of(stmt).values()]
            self._uses[id(stmt)] = self._in_header(stmt).union(*inner)
        return self._uses[id(stmt)]

    def placed(self, body: Body, pending: frozenset[int]) -> Body:
        uses = [self._in_statement(stmt) & pending for stmt in body]
        last = {key: position for position, used in enumerate(uses) for key in used}
        stmts: list[Stmt] = []
        for position, (stmt, used) in enumerate(zip(body, uses, strict=True)):
            if used := used & pending:
                inner = {name: self._in_body(each) & used for name, each in bodies_of(stmt).items()}
                header = self._in_header(stmt)
                here = {
                    key
                    for key in used
                    if last[key] > position or key in header or sum(key in each for each in inner.values()) > 1
                }
                stmts += [alias for key, alias in self._aliases.items() if key in here]
                pending -= used
                for name, keys in inner.items():
                    if keys - here:
                        stmt = replace(stmt, **{name: deeper(self.placed, getattr(stmt, name), keys - here)})
            stmts.append(stmt)
        return tuple(stmts)
