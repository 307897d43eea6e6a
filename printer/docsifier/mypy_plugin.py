"""Lets mypy see the constructors that `@dialect.node` makes. Enable it with `plugins = ["docsifier.mypy_plugin"]`.

`Dialect.node` is a `dataclass_transform`, but mypy looks for those before it knows the types of variables, so it
misses one that is reached through an instance. This tells it which function `anything.node` is.
"""

from __future__ import annotations

from collections.abc import Callable

from mypy.nodes import CallExpr, MemberExpr, NameExpr, TypeInfo, Var
from mypy.plugin import ClassDefContext, Plugin

_DIALECT = "docsifier.engine.dialect.Dialect"


class DialectPlugin(Plugin):
    def get_customize_class_mro_hook(self, fullname: str) -> Callable[[ClassDefContext], None]:
        return self._resolve_decorators

    def _resolve_decorators(self, context: ClassDefContext) -> None:
        for decorator in context.cls.decorators:
            member = decorator.callee if isinstance(decorator, CallExpr) else decorator
            if isinstance(member, MemberExpr) and member.name == "node" and isinstance(member.expr, NameExpr):
                owner = context.api.lookup_qualified(member.expr.name, member, suppress_errors=True)
                dialect = self.lookup_fully_qualified(_DIALECT)
                if owner and isinstance(owner.node, Var) and dialect and isinstance(dialect.node, TypeInfo):
                    member.node = dialect.node.names["node"].node
                    member.fullname = f"{_DIALECT}.node"


def plugin(_version: str) -> type[Plugin]:
    return DialectPlugin
