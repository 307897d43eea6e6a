"""Going on after a rule fails: undoing what it did, telling what is wrong with its result, and starting again.

A journal undoes what a rule did before it declined or raised. What an attempt learns (a failing rule, a name that
clashes, a shared part) goes in a plan, and printing starts again, which keeps nested failures linear.
"""

from __future__ import annotations

import copy
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from itertools import repeat
from typing import Any, TypeAlias

from ...syntax import doc
from ...syntax.render import render

Result: TypeAlias = doc.Expr | list[doc.Stmt]

_RENDERED_WITH_PARENT = (doc.Param, doc.Field, doc.ForClause)


class Journal(list[Callable[[], object]]):
    """How to undo each change to names, frames and metadata so far."""

    def add(self, undo: Callable[[], object]) -> None:
        self.append(undo)

    def roll_back(self, length: int) -> None:
        while len(self) > length:
            self.pop()()


@dataclass(slots=True)
class Plan:
    """What one attempt to print teaches the next. Most IR needs only one."""

    changed: bool = False
    """Whether this attempt has learnt something, and so is not the last."""
    check_docs: bool = False
    """Look inside each rule's result, since some rule made a Doc that cannot be rendered."""
    explicit_unknowns: bool = False
    """Unknown constants would share indices with known ones, so spell them out."""
    pinned: set[int] = field(default_factory=set)
    """Variables to declare at the top, since they escape the frames that the rules give them."""
    reserved: set[str] = field(default_factory=set)
    hints: dict[int, str] = field(default_factory=dict)
    """Name hints to use in place of the variables' own."""
    shared: set[int] = field(default_factory=set)
    failed: dict[tuple[int, object], str | None] = field(default_factory=dict)
    """Rules not to try again on a node, with the fault to report; None if the rule merely declined."""
    statement_rules: set[object] = field(default_factory=set)
    """Rules found to give statements, which are of no use inside an expression."""
    keep_alive: list[object] = field(default_factory=list)
    """Nodes that a rule may have made, whose `id` must not pass to others."""


def as_result(returned: object) -> Result | None:
    if isinstance(returned, doc.Stmt):
        return [returned]
    if isinstance(returned, doc.Expr):
        return returned
    if not isinstance(returned, (list, tuple)):
        return None
    stmts = [doc.ExprStmt(each) if isinstance(each, doc.Expr) else each for each in returned]
    return stmts if all(map(isinstance, stmts, repeat(doc.Stmt))) else None


def flaw_in(returned: object, checked: dict[int, object] | None) -> str | None:
    """What is wrong with a rule's result. With `checked`, the Docs known to be sound, it looks inside."""
    result = as_result(returned)
    if result is None:
        return f"a {type(returned).__name__}, not a Doc"
    if checked is None:
        return None
    pending: list[doc.Doc] = [result] if isinstance(result, doc.Expr) else list(result)
    fresh: dict[int, object] = {}
    while pending:
        each = pending.pop()
        if id(each) in checked or id(each) in fresh:
            continue
        fresh[id(each)] = each
        try:
            if not isinstance(each, _RENDERED_WITH_PARENT):
                render(_stubbed(each, top=True))
        except MemoryError:
            raise
        except Exception:
            held = [f"{part.name}={type(getattr(each, part.name)).__name__}" for part in fields(each) if part.repr]  # type: ignore[arg-type]
            return f"a {type(each).__name__} that holds the wrong kind of thing: {', '.join(held)}"
        pending += doc.parts(each)
    checked |= fresh
    return None


def _stubbed(value: Any, *, top: bool = False) -> Any:
    """A copy whose inner Docs are the smallest of their sort, so that rendering it tries one level only."""
    if isinstance(value, _RENDERED_WITH_PARENT) or (top and isinstance(value, doc.Doc)):
        twin = copy.copy(value)
        for each in fields(twin):  # type: ignore[arg-type]
            setattr(twin, each.name, _stubbed(getattr(twin, each.name)))
        return twin
    if isinstance(value, doc.For | doc.While | doc.Function | doc.Clause | doc.Async):  # what others may begin with
        return doc.For(doc.Id("_"), doc.Id("_"), [])
    if isinstance(value, doc.Doc):
        return doc.Id("_") if isinstance(value, doc.Expr) else doc.Pass()
    if isinstance(value, dict):
        return {key: _stubbed(item) for key, item in value.items()}
    return [_stubbed(item) for item in value] if isinstance(value, list | tuple) else value
