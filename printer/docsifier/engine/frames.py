"""Frames: the scopes of a printout, and the definitions that end with them."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from ..syntax import doc

if TYPE_CHECKING:
    from .scopes import Scopes


class Frame:
    """A context manager, from `IRDocsifier.frame`. Its definitions end when it does, then its callbacks run."""

    __slots__ = ("_scopes", "callbacks", "defined", "depth", "mark", "outer_token", "owner", "scope", "stmts", "token")

    def __init__(self, scopes: Scopes, owner: object, token: str | None, *, scoping: bool = True) -> None:
        self._scopes = scopes
        self.stmts: list[doc.Stmt] = []
        self.owner = owner
        """The node or body whose statements these are. Only a frame that has one takes declarations."""
        self.token = token
        self.outer_token = scopes.token
        self.defined: list[object] = []
        self.callbacks: list[Callable[[], object]] | None = None
        self.depth = len(scopes.frames)
        self.mark = scopes.names.clock
        """The time, on the clock of names, when the statement now being printed began."""
        self.scope: Frame = self if scoping else scopes.frames[-1].scope
        """The frame that holds its definitions: itself, unless it only collects statements."""

    def on_exit(self, callback: Callable[[], object]) -> None:
        """Call `callback` when the frame ends. Callbacks run in the order they were added."""
        if self.callbacks is None:
            self.callbacks = []
        self.callbacks.append(callback)
        self._scopes.on_rollback(self.callbacks.pop)

    def __enter__(self) -> Frame:
        self._scopes.frames.append(self)
        if self.token is not None:
            self._scopes.use_token(self.token)
        return self

    def __exit__(self, *_: object) -> None:
        scopes = self._scopes
        scopes.frames.pop()
        if self.token is not None:
            scopes.use_token(self.outer_token)
        if self.defined:
            scopes._forget(self.defined)
        for callback in self.callbacks or ():
            callback()
        del self.scope  # a reference to itself would keep its statements until the collector ran
